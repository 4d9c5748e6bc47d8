"""What a target may do to the caller's memory, given what its source does."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import bv
from bv import FALSE, TRUE, Term, ops
from bv.solver import Budget
from difftest.emulator import PAGE
from difftest.prove.behaviour import Access, Lane, Obligation
from difftest.prove.memory import Memory, Run, Written, choose
from difftest.prove.paths import given
from difftest.prove.statics import Statics

_PAGE_BITS = PAGE.bit_length() - 1
_WHAT = "the memory that is written"


class _Byte(NamedTuple):
    expected: Lane
    got: Lane
    when: Term = TRUE


def content_obligations(source: Memory, target: Memory) -> Iterator[Obligation]:
    """That each byte ends as the source leaves it, unless that is poison."""
    sizes = _lane_ends(source)
    if [run.base for run in source.runs] == [run.base for run in target.runs]:
        before = Memory(target.initial, target.has_constants, target.separation, target.budget)
        # If each run keeps the two memories alike, it does not matter which runs overlap.
        for ours, theirs in zip(source.runs, target.runs):
            found = {x: _overlaid(ours, theirs, x, before) for x in {*ours.bytes, *theirs.bytes}}
            yield from _by_lanes(found, sizes.get(ours.base, set()))
            before.runs.append(theirs)
        return
    written: dict[Term, set[int]] = {}
    for run in (*source.runs, *target.runs):
        written.setdefault(run.base, set()).update(run.bytes)
    for base, offsets in written.items():
        found = {x: _Byte(source.byte(base + x), target.byte(base + x)) for x in offsets}
        yield from _by_lanes(found, sizes.get(base, set()))


def _lane_ends(memory: Memory) -> dict[Term, set[int]]:
    ends: dict[Term, set[int]] = {}
    for access in memory.accesses:
        base, offset = bv.base_and_offset(access.address)
        ends.setdefault(base, set()).update({offset % 2**64, (offset + access.size) % 2**64})
    return ends


def _overlaid(ours: Run, theirs: Run, offset: int, before: Memory) -> _Byte:
    sides = [run.bytes.get(offset, []) for run in (ours, theirs)]
    if all(len(each) == 1 for each in sides) and sides[0][0].when is sides[1][0].when:
        return _Byte(sides[0][0].byte, sides[1][0].byte, sides[0][0].when)
    is_replaced = all(any(each.when is TRUE for each in side) for side in sides)
    old = Lane(bv.constant(0, 8)) if is_replaced else before.byte(ours.base + offset)
    return _Byte(_latest(sides[0], old), _latest(sides[1], old))


def _latest(stores: Iterable[Written], old: Lane) -> Lane:
    for when, byte in stores:
        old = choose(when, byte, old)
    return old


def _by_lanes(found: dict[int, _Byte], ends: set[int]) -> Iterator[Obligation]:
    """Bytes that were cut from one lane are compared together, so that it is whole again."""
    groups: list[list[_Byte]] = []
    for offset, byte in sorted(found.items(), key=lambda item: item[0]):
        if byte.expected.poison is TRUE:
            continue
        last = groups[-1][-1] if groups and offset not in ends else None
        follows = last is not None and last is found.get(offset - 1) and last.when is byte.when
        if last and follows and last.expected.poison is byte.expected.poison:
            if _are_of_one_lane(last.expected.bits, byte.expected.bits):
                groups[-1].append(byte)
                continue
        groups.append([byte])
    for group in groups:
        when = group[0].when & ~group[0].expected.poison
        expected, got = (bv.concat(side.bits for side in each) for each in list(zip(*group))[:2])
        yield Obligation(_WHAT, when, expected, got, is_result=True)
        yield Obligation(_WHAT, when, FALSE, bv.any_of(each.got.poison for each in group))


def _are_of_one_lane(low: Term, high: Term) -> bool:
    while high.op is ops.SELECT and high.height:
        high = high.operands[1]
    return high.op is ops.SLICE and high.detail[0] > 0 and bool(high.operands[0].operands)


class _Extent(NamedTuple):
    base: Term
    low: int
    high: int
    when: Term

    @staticmethod
    def of(access: Access, is_padded: bool = False) -> _Extent:
        base, low = bv.base_and_offset(access.address)
        # An aligned block lies on one page.
        size = access.size + (-access.size % min(access.alignment, PAGE) if is_padded else 0)
        return _Extent(base, low, low + size, access.when)

    def holds(self, address: Term, size: int = 1) -> Term:
        spare = self.high - self.low - size
        return bv.ule(address - self.base - self.low, spare) if spare >= 0 else FALSE


def access_obligations(
    allowed: Sequence[Access], made: Iterable[Access], statics: Statics, budget: Budget
) -> Iterator[Obligation]:
    """That the target writes only bytes that the source writes, and reads only their pages and
    those of the bytes that it reads."""
    readable = list(dict.fromkeys(_Extent.of(each, is_padded=True) for each in allowed))
    readable += (_Extent.of(each.access, is_padded=True) for each in statics.every)
    writable = list(dict.fromkeys(_Extent.of(each) for each in allowed if each.is_write))
    for access in dict.fromkeys(made):
        base, low = bv.base_and_offset(access.address)
        if access.is_write:
            bad = _written_outside(base, range(low, low + access.size), access.when, writable)
            budget.spend(access.size * (1 if bad is FALSE else 5 * len(writable)))
            yield Obligation.never("the bytes that are written", access.when & bad)
            continue
        # Where a variable lies on its page is only how it was linked here.
        by_pages = statics.around(access.address) is None
        for offset in dict.fromkeys([*range(low, low + access.size, PAGE), low + access.size - 1]):
            bad = _read_outside(base, offset, access.when, readable, by_pages)
            budget.spend(len(readable) * (0.2 if bad is FALSE else 25))
            yield Obligation.never("the pages that are read", access.when & bad)


def alignment_obligations(
    promised: Sequence[Access], required: Iterable[Access], statics: Statics
) -> Iterator[Obligation]:
    """That no access relies on a variable's being better aligned than it has to be."""
    for access in required:
        if (static := statics.around(access.address)) and static.alignment < access.alignment:
            enough = (
                each.when
                for each in promised
                if each.alignment >= access.alignment and statics.around(each.address) is static
            )
            yield Obligation.never(
                f"the alignment of @{static.name}", access.when & ~bv.any_of(enough)
            )


def _written_outside(base: Term, offsets: range, path: Term, extents: Sequence[_Extent]) -> Term:
    near = [x for x in extents if x.base is base and x.low < offsets.stop and offsets[0] < x.high]
    whens = [(each, given(each.when, path)) for each in near]
    outside = []
    for at in offsets:
        inside = bv.any_of(when for each, when in whens if each.low <= at < each.high)
        if inside is not TRUE:
            far = (x.when & x.holds(base + at) for x in extents if x.base is not base)
            outside.append(~inside & ~bv.any_of(far))
    return bv.any_of(outside)


def _read_outside(
    base: Term, offset: int, path: Term, extents: Sequence[_Extent], by_pages: bool
) -> Term:
    near = [(each, given(each.when, path)) for each in extents if each.base is base]
    # A byte between two that are less than a page apart shares a page with one of them.
    reach = PAGE // 2 if by_pages else 0
    below = bv.any_of(when for x, when in near if x.low <= offset < x.high + reach)
    above = bv.any_of(when for x, when in near if x.low - reach <= offset < x.high)
    if (between := below & above) is TRUE:
        return FALSE
    address, safe = base + offset, [between]
    for each in extents:
        ends = (each.base + each.low, each.base + (each.high - 1)) if by_pages else ()
        pages = [bv.eq(end[_PAGE_BITS:], address[_PAGE_BITS:]) for end in ends]
        safe.append(
            each.when & bv.any_of([each.holds(address), *(pages * (each.base.value is None))])
        )
    return ~bv.any_of(safe)
