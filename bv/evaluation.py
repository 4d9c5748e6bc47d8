"""Works out terms on NumPy batches."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce
from itertools import accumulate

import numpy as np

from bv import ieee, ops
from bv.arrays import Array, dtype_of, from_bytes, ones, signed, spread, wrap
from bv.ops import ROUNDINGS, Op
from bv.slices import parts
from bv.term import Term, walk

_Rule = Callable[..., Array]
"""From a term, and an array for each operand."""


_WORDS = "words"


class Values:
    """Terms on a batch of inputs. What is worked out once is kept."""

    def __init__(self, count: int, memory: Callable[[Array], Array] | None = None) -> None:
        """`memory` gives the bytes at an array of inputs x addresses, for `read`."""
        self.count, self._memory = count, memory
        self._numbers: dict[Term, Array] = {}
        self._bytes: dict[Term, Array] = {}

    def assign(self, variable: Term, values: Array) -> None:
        """Numbers of `dtype_of(width)`, or rows of bytes. A single one serves every input."""
        if values.ndim == 2:
            self._bytes[variable] = values
            self._numbers[variable] = None
        else:
            self._numbers[variable] = values

    def numbers(self, term: Term) -> Array:
        """One for each input, unsigned. The array must not be changed."""
        self.work_out([term])
        found = self._whole(term)
        return found if len(found) == self.count else np.broadcast_to(found, self.count)

    def bytes(self, term: Term) -> Array:
        """A new row for each input, for a term of whole bytes."""
        data = np.empty((self.count, term.width // 8), np.uint8)
        pieces = words(term)
        self.work_out([piece for _, piece in pieces])
        for start, piece in pieces:
            columns = data[:, start // 8 : (start + piece.width) // 8]
            columns.view(dtype_of(piece.width))[:, 0] = self._whole(piece)
        return data

    def work_out(self, terms: Iterable[Term]) -> None:
        known, whole = self._numbers, self._whole
        with np.errstate(all="ignore"):
            for term in walk(terms, known):
                op = term.op
                if op is ops.SLICE and known[term.operands[0]] is None:
                    known[term] = self._from_bytes(term.operands[0], term.detail[0], term.width)
                elif op is ops.MEMORY:
                    known[term] = None
                elif op is ops.VARIABLE:
                    raise KeyError(f"{term.name} has no value")
                else:
                    known[term] = RULES[op](term, *[whole(each) for each in term.operands])

    def _whole(self, term: Term) -> Array:
        found = self._numbers[term]
        if found is None:
            found = self._numbers[term] = self._from_bytes(term, 0, term.width)
        return found

    def _from_bytes(self, term: Term, low: int, width: int) -> Array:
        first, end = low // 8, -(-(low + width) // 8)
        if term.op is ops.MEMORY:
            assert self._memory is not None
            start = self._whole(term.operands[0]) + np.uint64((first - ops.MIDDLE) & ones(64))
            addresses = start[:, None] + np.arange(end - first, dtype=np.uint64)
            data = self._memory(np.broadcast_to(addresses, (self.count, end - first)))
        else:
            data = self._bytes[term][:, first:end]
        return bits_in(data, low % 8, width)


def bits_in(data: Array, low: int, width: int) -> Array:
    """A number from each row of bytes."""
    size = data.shape[1]
    if size in (1, 2, 4, 8) and data.strides[1] == 1:
        numbers = data.view(dtype_of(8 * size))[:, 0].copy()
    else:
        numbers = from_bytes(data, 8 * size, 1)[:, 0]
    return wrap(numbers >> low if low else numbers, width)


def words(term: Term) -> list[tuple[int, Term]]:
    """Aligned pieces of 8, 16, 32 or 64 bits, cut where the term is, and where they start."""
    if _WORDS not in term.memo:
        found, start = list[tuple[int, Term]](), 0
        cuts = set(accumulate(part.width for part in parts(term)))
        while start < term.width:
            fitting = [x for x in (8, 16, 32, 64) if start % x == 0 and start + x <= term.width]
            width = next((x for x in fitting if start + x in cuts), max(fitting))
            found.append((start, term[start : start + width]))
            start += width
        term.memo[_WORDS] = found
    known: list[tuple[int, Term]] = term.memo[_WORDS]
    return known


def _concat(term: Term, *pieces: Array) -> Array:
    dtype = dtype_of(term.width)
    placed = [
        piece.astype(dtype, copy=False) << start if start else piece.astype(dtype, copy=False)
        for part, piece, start in zip(term.operands, pieces, term.detail)
        if part.value != 0
    ]
    return reduce(np.bitwise_or, placed)


def _sum(term: Term, *operands: Array) -> Array:
    offset, *weights = term.detail
    total, minus_one = offset or None, ones(term.width)
    for operand, weight in zip(operands, weights):
        if weight == minus_one:
            total = -operand if total is None else total - operand
        else:
            scaled = operand if weight == 1 else operand * weight
            total = scaled if total is None else total + scaled
    return wrap(total, term.width)


def _shift(term: Term, value: Array, amount: Array) -> Array:
    width = term.width
    count = np.minimum(amount, width - 1)
    if term.op is ops.ASHR:
        number = signed(value, width)
        return wrap(number >> count.astype(number.dtype), width)
    moved = wrap(value << count, width) if term.op is ops.SHL else value >> count
    return moved & spread(amount < width, width)


def _select(term: Term, condition: Array, yes: Array, no: Array) -> Array:
    """`np.where` branches, which random conditions make several times as slow."""
    return no ^ (yes ^ no) & spread(condition, term.width)


def _truth(test: Array) -> Array:
    return test.view(np.uint8)


def _float(operation: _Rule) -> _Rule:
    def rule(term: Term, *operands: Array) -> Array:
        bits = ieee.bits_of(operation(term, *map(ieee.floats, np.broadcast_arrays(*operands))))
        _, infinity, quiet = ieee.FORMATS[term.width]
        return _select(term, ieee.is_nan(bits, term.width), infinity | quiet, bits)

    return rule


def _convert(term: Term, values: Array) -> Array:
    rounding = ROUNDINGS[term.detail[0]]
    if rounding == "roundeven":
        return values.astype(dtype_of(term.width, "f"))
    return ieee.narrow_to_odd(values) if rounding == "odd" else ieee.narrow_with(values, rounding)


def _with_nan(term: Term, value: Array, like: Array) -> Array:
    _, infinity, quiet = ieee.FORMATS[term.width]
    return _select(term, ieee.is_nan(value, term.width), like | (infinity | quiet), value)


RULES: dict[Op, _Rule] = {
    ops.CONSTANT: lambda term: np.array(term.detail, dtype_of(term.width)),
    ops.SLICE: lambda term, x: wrap(x >> term.detail[0] if term.detail[0] else x, term.width),
    ops.CONCAT: _concat,
    ops.REPEAT: lambda term, bit: spread(bit, term.width),
    ops.AND: lambda term, *xs: reduce(np.bitwise_and, xs),
    ops.OR: lambda term, *xs: reduce(np.bitwise_or, xs),
    ops.XOR: lambda term, *xs: reduce(np.bitwise_xor, xs),
    ops.SELECT: _select,
    ops.EQUAL: lambda term, a, b: _truth(a == b),
    ops.BELOW: lambda term, a, b: _truth(a < b),
    ops.MINIMUM: lambda term, *xs: reduce(np.minimum, xs),
    ops.SUM: _sum,
    ops.PRODUCT: lambda term, *xs: wrap(reduce(np.multiply, xs), term.width),
    ops.QUOTIENT: lambda term, a, b: a // np.maximum(b, 1) & spread(b != 0, term.width),
    ops.SHL: _shift,
    ops.LSHR: _shift,
    ops.ASHR: _shift,
    ops.FADD: _float(lambda term, a, b: a + b),
    ops.FMUL: _float(lambda term, a, b: a * b),
    ops.FDIV: _float(lambda term, a, b: a / b),
    ops.FMA: _float(lambda term, a, b, c: ieee.fma(a, b, c)),
    ops.FSQRT: _float(lambda term, x: np.sqrt(x)),
    ops.FROUND: _float(lambda term, x: ieee.ROUNDINGS[ROUNDINGS[term.detail[0]]](x)),
    ops.FCONVERT: _float(_convert),
    ops.FROM_INT: lambda term, x: ieee.bits_of(
        ieee.from_integer(x, term.operands[0].width, bool(term.detail[0]), term.width)
    ),
    ops.TO_INT: lambda term, x: ieee.to_integer(
        np.trunc(ieee.floats(x)), term.width, bool(term.detail[0])
    )[0],
    ops.FLESS: lambda term, a, b: _truth(ieee.floats(a) < ieee.floats(b)),
    ops.FEQUAL: lambda term, a, b: _truth(ieee.floats(a) == ieee.floats(b)),
    ops.IS_NAN: lambda term, x: _truth(ieee.is_nan(x, term.operands[0].width)),
    ops.WITH_NAN: _with_nan,
    ops.SEALED: lambda term, x: x,
}
