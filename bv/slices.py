"""Taking terms apart and putting them together, so that lanes and bytes leave no trace.

A slice goes down through bitwise operations and selections, and low bits go through sums and
products too. Neighbouring parts of a concatenation are joined again by the reverse steps.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from bv import ops
from bv.ops import Detail
from bv.term import Term, build, builds, constant, make

_MOST_PAIRED = 8
_MEMORY_BITS = 8 << 64


def parts(term: Term) -> tuple[Term, ...]:
    return term.operands if term.op is ops.CONCAT else (term,)


def flipped(term: Term) -> tuple[Term, int]:
    """The term as another one, and the bits of that which are inverted."""
    if term.op is not ops.XOR or (mask := term.operands[-1].value) is None:
        return term, 0
    rest = term.operands[:-1]
    return rest[0] if len(rest) == 1 else make(ops.XOR, term.width, rest), mask


def repeat(bit: Term, width: int) -> Term:
    """All ones if the bit is set."""
    if bit.width != 1:
        raise ValueError(f"only one bit can be repeated, not {bit.width}")
    if bit.value is not None:
        return constant(-bit.value, width)
    return bit if width == 1 else make(ops.REPEAT, width, (bit,))


def repeated_bit(term: Term) -> Term | None:
    return term.operands[0] if term.op is ops.REPEAT else term if term.width == 1 else None


def extract(term: Term, low: int, width: int) -> Term:
    if low < 0 or width < 1 or low + width > term.width:
        raise IndexError(f"a term of {term.width} bits has no {width} from bit {low}")
    if width == term.width:
        return term
    if term.op is ops.CONSTANT:
        return constant(term.detail[0] >> low, width)
    found: Term | None = term.memo.get((low, width))
    if found is None:
        found = term.memo[low, width] = _extract(term, low, width)
    return found


def _extract(term: Term, low: int, width: int) -> Term:
    op, operands, high = term.op, term.operands, low + width
    if op is ops.SLICE:
        return extract(operands[0], term.detail[0] + low, width)
    if op is ops.REPEAT:
        return repeat(operands[0], width)
    if op is ops.CONCAT:
        starts, pieces = term.detail, []
        for index in range(bisect_right(starts, low) - 1, bisect_right(starts, high - 1)):
            part, start = operands[index], max(low - starts[index], 0)
            pieces.append(extract(part, start, min(high - starts[index], part.width) - start))
        return concat(pieces)
    if term.height:
        if op is ops.SELECT:
            return build(op, width, [operands[0], *[extract(x, low, width) for x in operands[1:]]])
        if low == 0 or op not in (ops.SUM, ops.PRODUCT):
            return build(op, width, [extract(x, low, width) for x in operands], term.detail)
        if high <= 8 and (lowest := extract(term, 0, high)).op is ops.CONSTANT:
            return extract(lowest, low, width)
        if (enough := 1 << (high - 1).bit_length()) < term.width:
            return extract(extract(term, 0, enough), low, width)
    return make(ops.SLICE, width, (term,), (low,))


def concat(terms: Iterable[Term]) -> Term:
    """The first term gives the lowest bits."""
    done: list[Term] = []
    for term in terms:
        for part in parts(term):
            if done and part.op is ops.REPEAT and repeated_bit(done[-1]) is not part.operands[0]:
                # The sign bit belongs with the number below it, and not with its copies.
                if (whole := _joined(done[-1], part.operands[0])) is not None:
                    done.pop()
                    _append(done, whole)
                    part = repeat(part.operands[0], part.width - 1)
            _append(done, part)
    if len(done) == 1:
        return done[0]
    if len(done) == 2 and (moved := _realigned(*done)) is not None:
        return moved
    *starts, width = accumulate([part.width for part in done], initial=0)
    return make(ops.CONCAT, width, tuple(done), tuple(starts))


def _append(done: list[Term], part: Term) -> None:
    while done and (whole := _joined(done[-1], part)) is not None:
        done.pop()
        part = whole
    done.append(part)


def _realigned(low: Term, high: Term) -> Term | None:
    """Replacing the known low bits of a sum, as in aligning a pointer, only adds a constant."""
    if low.value is None or high.op is not ops.SLICE or high.detail[0] != low.width:
        return None
    [whole] = high.operands
    if whole.op is not ops.SUM or whole.width != low.width + high.width:
        return None
    old = extract(whole, 0, low.width).value
    return None if old is None else whole + (low.value - old)


def _joined(low: Term, high: Term) -> Term | None:
    """One term, other than a concatenation, that has both."""
    width = low.width + high.width
    if low.op is ops.CONSTANT and high.op is ops.CONSTANT:
        return constant(low.detail[0] | high.detail[0] << low.width, width)
    if (bit := repeated_bit(low)) is not None and bit is repeated_bit(high):
        return repeat(bit, width)
    if high.op is ops.SLICE and (start := high.detail[0] - low.width) >= 0:
        [base] = high.operands
        if base.height:
            follows = extract(base, start, low.width) is low
        else:
            follows = low.op is ops.SLICE and low.operands[0] is base and low.detail[0] == start
        if follows and (whole := extract(base, start, width)).op is not ops.CONCAT:
            return whole
    is_flipped = low.op is ops.XOR or high.op is ops.XOR
    if not is_flipped and (low.op is not high.op or low.op is ops.SLICE or not low.height):
        return None
    if high not in low.memo:
        merged = _merged(low, high, width)
        low.memo[high] = None if merged is None or merged.op is ops.CONCAT else merged
    found: Term | None = low.memo[high]
    return found


def _merged(low: Term, high: Term, width: int) -> Term | None:
    """One operation for two, if their operands can be joined."""
    (plain_low, low_mask), (plain_high, high_mask) = flipped(low), flipped(high)
    if low_mask or high_mask:
        whole = _joined(plain_low, plain_high)
        if whole is None or whole.op is ops.REPEAT:
            return None
        return whole ^ (low_mask | high_mask << low.width)
    op, lows, highs = low.op, list(low.operands), high.operands
    if op is not high.op or not low.height or not high.height or len(lows) != len(highs):
        return None
    if op is ops.SELECT and lows[0] is highs[0]:
        arms = [concat(pair) for pair in zip(lows[1:], highs[1:])]
        return (
            None if all(x.op is ops.CONSTANT for x in arms) else build(op, width, lows[:1] + arms)
        )
    if op not in (ops.AND, ops.OR, ops.XOR) or len(lows) > _MOST_PAIRED:
        return None
    wholes = []
    for upper in highs:
        for index, lower in enumerate(lows):
            if (whole := _joined(lower, upper)) is not None and whole.op is not ops.REPEAT:
                wholes.append(whole)
                del lows[index]
                break
        else:
            return None
    return build(op, width, wholes)


def aligned_pieces(terms: Sequence[Term], cuts: Iterable[int] = ()) -> list[list[Term]]:
    """The terms, cut wherever one of them is, with a list for each range of bits."""
    inner = (start for term in terms if term.op is ops.CONCAT for start in term.detail)
    edges = sorted({0, terms[0].width, *cuts, *inner})
    return [[extract(x, a, b - a) for x in terms] for a, b in zip(edges, edges[1:])]


def base_and_offset(address: Term) -> tuple[Term, int]:
    """The offset is signed, and the base of a constant is zero."""
    if address.op not in (ops.SUM, ops.CONSTANT):
        return address, 0
    offset = address.detail[0]
    if address.op is ops.SUM and address.detail[1:] == (1,):
        base = address.operands[0]
    else:
        base = address - offset
    return base, offset - (offset >> (address.width - 1) << address.width)


def read(address: Term, size: int) -> Term:
    """So many bytes of one unknown memory that never changes, in little-endian order."""
    base, offset = base_and_offset(address)
    if abs(offset) > ops.MIDDLE // 2:
        base, offset = address, 0
    return extract(_memory(_MEMORY_BITS, (base,), ()), 8 * (ops.MIDDLE + offset), 8 * size)


@builds(ops.MEMORY)
def _memory(width: int, operands: Sequence[Term], _: Detail) -> Term:
    return make(ops.MEMORY, width, tuple(operands))


builds(ops.SLICE)(lambda width, operands, detail: extract(operands[0], detail[0], width))
builds(ops.CONCAT)(lambda width, operands, detail: concat(operands))
builds(ops.REPEAT)(lambda width, operands, detail: repeat(operands[0], width))
