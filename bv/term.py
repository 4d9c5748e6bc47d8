"""Interned terms: two with the same structure are the same object."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, NoReturn
from weakref import WeakValueDictionary
from zlib import crc32

from bv import ops
from bv.ops import Detail, Op

_TALLEST = 40
"""Simplification looks through no more levels than this at once, which bounds its recursion."""


class Term:
    """Some bits. A truth value is one bit, and a floating-point number is its bits."""

    __slots__ = (
        "__weakref__",
        "detail",
        "height",
        "memo",
        "name",
        "op",
        "operands",
        "rank",
        "width",
    )

    def __init__(
        self, op: Op, width: int, operands: tuple[Term, ...], detail: Detail, name: str
    ) -> None:
        self.op, self.width, self.operands, self.detail = op, width, operands, detail
        self.name = name
        self.memo: dict[Any, Any] = {}
        height = 1 + max([x.height for x in operands]) if op.is_sliced or op is ops.SLICE else 0
        self.height: int = height if height <= _TALLEST or op is ops.CONCAT else 0
        """Zero if simplification does not look inside."""
        is_lane = op is ops.SLICE and not operands[0].operands or op is ops.CONSTANT
        shape = op.number, width, () if is_lane else detail, *[x.rank[0] for x in operands]
        self.rank: tuple[int, int] = hash(shape), hash((detail, *[x.rank[1] for x in operands]))
        """Orders operands by structure alone, and as far as possible alike in every lane."""

    @property
    def value(self) -> int | None:
        """Of a constant, unsigned."""
        return self.detail[0] if self.op is ops.CONSTANT else None

    def __bool__(self) -> NoReturn:
        raise TypeError("a term is not known to be true or false")

    def __getitem__(self, bits: int | slice) -> Term:
        """A bit, or a range of bits, counted from the lowest."""
        if isinstance(bits, int):
            low, high = bits + self.width * (bits < 0), None
        else:
            low, high = bits.start or 0, self.width if bits.stop is None else bits.stop
            low, high = low + self.width * (low < 0), high + self.width * (high < 0)
        return build(ops.SLICE, 1 if high is None else high - low, (self,), (low,))

    def __and__(self, other: Term | int) -> Term:
        return build(ops.AND, self.width, alike(self, other))

    def __or__(self, other: Term | int) -> Term:
        return build(ops.OR, self.width, alike(self, other))

    def __xor__(self, other: Term | int) -> Term:
        return build(ops.XOR, self.width, alike(self, other))

    def __invert__(self) -> Term:
        return self ^ -1

    def __add__(self, other: Term | int) -> Term:
        return build(ops.SUM, self.width, alike(self, other), (0, 1, 1))

    def __sub__(self, other: Term | int) -> Term:
        return build(ops.SUM, self.width, alike(self, other), (0, 1, -1))

    def __rsub__(self, other: int) -> Term:
        return build(ops.SUM, self.width, (self,), (other, -1))

    def __neg__(self) -> Term:
        return 0 - self

    def __mul__(self, other: Term | int) -> Term:
        return build(ops.PRODUCT, self.width, alike(self, other))

    def __lshift__(self, amount: Term | int) -> Term:
        return shifted(ops.SHL, self, amount)

    def __rshift__(self, amount: Term | int) -> Term:
        """Shifts zeros in."""
        return shifted(ops.LSHR, self, amount)

    def __repr__(self) -> str:
        return self._spelled(6)

    def _spelled(self, depth: int) -> str:
        if not self.operands:
            return self.name or f"{self.detail[0]:#x}:{self.width}"
        if not depth:
            return "…"
        inner = [each._spelled(depth - 1) for each in self.operands]
        if self.op is ops.SLICE:
            low = self.detail[0] - 8 * ops.MIDDLE * (self.operands[0].op is ops.MEMORY)
            return f"{inner[0]}[{low}:{low + self.width}]"
        detail = list(self.detail) if self.detail and self.op is not ops.CONCAT else ""
        return f"{self.op}{detail}({', '.join(inner)})"


_terms = WeakValueDictionary[tuple[Op, int, tuple[Term, ...], Detail, str], Term]()
_Builder = Callable[[int, Sequence[Term], Detail], Term]


def make(
    op: Op, width: int, operands: tuple[Term, ...], detail: Detail = (), name: str = ""
) -> Term:
    """The term as it is written. Only the simplifier calls this."""
    key = op, width, operands, detail, name
    if (term := _terms.get(key)) is None:
        term = _terms[key] = Term(op, width, operands, detail, name)
    return term


def build(op: Op, width: int, operands: Sequence[Term], detail: Detail = ()) -> Term:
    """The simplified term. The rules of different operations call each other through this."""
    term: Term = op.build(width, operands, detail)
    return term


def builds(op: Op) -> Callable[[_Builder], _Builder]:
    def register(builder: _Builder) -> _Builder:
        op.build = builder
        return builder

    return register


def constant(value: int, width: int) -> Term:
    """The low bits of any integer."""
    return make(ops.CONSTANT, width, (), (int(value) & ((1 << width) - 1),))


def variable(name: str, width: int) -> Term:
    """The same name and width always give the same variable."""
    return make(ops.VARIABLE, width, (), (crc32(name.encode(errors="replace")),), name)


FALSE, TRUE = constant(0, 1), constant(1, 1)


def alike(a: Term | int, b: Term | int) -> tuple[Term, Term]:
    """An integer takes the width of the other."""
    if not isinstance(a, Term):
        assert isinstance(b, Term)
        return constant(a, b.width), b
    if not isinstance(b, Term):
        return a, constant(b, a.width)
    if a.width != b.width:
        raise ValueError(f"terms of {a.width} and {b.width} bits cannot be combined")
    return a, b


def shifted(op: Op, term: Term, amount: Term | int) -> Term:
    if not isinstance(amount, Term):
        if amount < 0:
            raise ValueError(f"cannot shift by {amount}")
        amount = constant(min(amount, term.width), term.width)
    return build(op, term.width, (term, amount))


def in_order(terms: Iterable[Term]) -> tuple[Term, ...]:
    """A constant goes last."""
    return tuple(sorted(terms, key=lambda term: (term.op is ops.CONSTANT, term.rank)))


def walk(roots: Iterable[Term], known: Container[Term] = ()) -> Iterator[Term]:
    """Each term once, after its operands. It passes over what is known, and what lies below."""
    seen = set[Term]()
    stack = [(iter(roots), FALSE)]
    while stack:
        for term in stack[-1][0]:
            if term not in seen and term not in known:
                seen.add(term)
                if term.operands:
                    stack.append((iter(term.operands), term))
                    break
                yield term
        else:
            _, term = stack.pop()
            if stack:
                yield term


def rebuilt(term: Term, operands: Sequence[Term]) -> Term:
    if all(new is old for new, old in zip(operands, term.operands)):
        return term
    return build(term.op, term.width, operands, term.detail)


def substitute(roots: Sequence[Term], replacements: Mapping[Term, Term]) -> list[Term]:
    """Replaces any terms at once, and simplifies what is above them."""
    done = dict(replacements)
    for term in walk(roots, replacements):
        done[term] = rebuilt(term, [done[each] for each in term.operands])
    return [done[each] for each in roots]


def variables_of(roots: Iterable[Term]) -> list[Term]:
    return [term for term in walk(roots) if term.op is ops.VARIABLE]
