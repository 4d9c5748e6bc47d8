"""Ways to take a shuffle apart into easier ones. None of them names an instruction."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from dag.node import UNDEF, ZERO
from isel.shuffles import masks
from isel.shuffles.catalog import Catalog, Step
from isel.shuffles.masks import BLOCK, Mask, express, identity, inputs_of, of_units


class Split(NamedTuple):
    """`outer` takes the results of `inners` as its inputs."""

    outer: Mask | Step | Split
    inners: Sequence[Mask | Split]


def splits(goal: Mask, catalog: Catalog) -> Iterator[Split]:
    """Right only for a mask whose inputs are numbered from 0, in the order of their first use."""
    unit = min(4, masks.widest_unit(goal))
    yield from _last_steps(goal, catalog.rigid_steps(unit))
    yield from _first_steps(goal, catalog, unit)
    yield from _by_input(goal)
    yield from _by_distance(goal)
    if len(goal) > BLOCK and not masks.stays_within(goal, BLOCK):
        yield from _across_halves(goal)
    elif len(goal) <= BLOCK:
        yield from _local(goal)
    elif (half := masks.folded(goal)) is not None:
        yield from (_unfolded(split) for split in _local(half))
    if len(goal) > BLOCK:
        yield _half_by_half(goal)
    for regrouping in catalog.regroupings:
        yield from _regrouped(goal, *regrouping)


def last_resorts(goal: Mask, catalog: Catalog) -> Iterator[Split]:
    """Longer ways, for a machine that cannot move bytes freely."""
    yield from _through_wider_lanes(goal)
    if (BLOCK, 2) in catalog.regroupings and not masks.stays_within(goal, BLOCK):
        yield _by_parity(goal)
    if len(inputs_of(goal)) > 1 or ZERO in goal:
        return
    for group, unit in catalog.regroupings if catalog.warm_ups else ():
        for chain in catalog.warm_ups:
            start: Mask | Split = chain[-1]
            held = chain[-1]
            for mask in reversed(chain[:-1]):
                start, held = Split(mask, [start]), tuple(held[entry] for entry in mask)
            rest = express(goal, [held])
            for split in _coarse_then_fine(rest, group, unit) if rest else ():
                yield Split(split, [start])
        width = len(goal)
        far = [e >= 0 and e // group != i // group for i, e in enumerate(goal)]
        near = tuple(UNDEF if is_far else e for e, is_far in zip(goal, far))
        across = tuple(e ^ group if is_far else UNDEF for e, is_far in zip(goal, far))
        blend = tuple(UNDEF if e == UNDEF else i + width * far[i] for i, e in enumerate(goal))
        yield Split(blend, [near, Split(across, [tuple(i ^ group for i in range(width))])])


def _by_parity(goal: Mask) -> Split:
    """The even bytes of a block come from few enough words to fit it, and so do the odd ones."""
    parts = [tuple(e if i % 2 == odd else UNDEF for i, e in enumerate(goal)) for odd in (0, 1)]
    blend = tuple(UNDEF if e == UNDEF else i + i % 2 * len(goal) for i, e in enumerate(goal))
    return Split(blend, [next(_coarse_then_fine(part, BLOCK, 2)) for part in parts])


def _unfolded(split: Split) -> Split:
    def unfold(part: Mask | Step | Split) -> Mask:
        assert not isinstance(part, Step | Split)
        return masks.unfolded(part, len(part))

    return Split(unfold(split.outer), [unfold(inner) for inner in split.inners])


def _last_steps(goal: Mask, steps: list[Step]) -> Iterator[Split]:
    """Works back from an instruction to what its operands must hold."""
    width = len(goal)
    wanted = [(position, entry) for position, entry in enumerate(goal) if entry != UNDEF]
    (start, first), (end, last), has_few_inputs = wanted[0], wanted[-1], max(goal) < 2 * width
    for step in steps:
        mask = step.mask
        # Every amount of a rotation fits any goal. It helps if it spares some bytes a move.
        if step.permute.rotates and (mask[start] - first) % BLOCK and (mask[end] - last) % BLOCK:
            continue
        needs = _blank(step.permute.needs_zero, width).copy()
        for position, entry in wanted:
            source = mask[position]
            if source >= 0 and needs[source] == UNDEF:
                needs[source] = entry
            elif (source if source < 0 else needs[source]) != entry:
                break
        else:
            operands = [tuple(needs[:width]), tuple(needs[width:])][: step.permute.operands]
            if step.permute.needs_zero:
                operands = [_without_idle_zeros(operand) for operand in operands]
            yield Split(step, operands)
            if len(operands) == 2 and has_few_inputs and (both := masks.merged(*operands)):
                yield Split(Split(step, [identity(width)] * 2), [both])


@cache
def _blank(zeros: frozenset[int], width: int) -> list[int]:
    return [ZERO if byte in zeros else UNDEF for byte in range(2 * width)]


def _without_idle_zeros(operand: Mask) -> Mask:
    """A pack needs zeros only above the bytes that it is to deliver."""
    unit = 2 if operand[1] == ZERO and operand[3] == ZERO and set(operand[1::2]) == {ZERO} else 4
    kept, idle = list(operand), (UNDEF,) * unit
    for start in range(0, len(operand), unit):
        if operand[start] == UNDEF == operand[start + unit // 2 - 1]:
            kept[start : start + unit] = idle
    return tuple(kept)


def _first_steps(goal: Mask, catalog: Catalog, unit: int) -> Iterator[Split]:
    """Lets one instruction gather all the bytes, and shuffles its result."""
    width, inputs = len(goal), len(inputs_of(goal))
    if inputs > 2:
        return
    needed = {entry for entry in goal if entry >= 0}
    for holder, held in catalog.gatherings(inputs, ZERO in goal, unit):
        if needed <= held and (rest := express(goal, [holder])):
            yield Split(rest, [holder])
    if inputs == 2:
        in_place = [UNDEF] * width
        for entry in needed:
            in_place[entry % width] = entry
        if rest := express(goal, [tuple(in_place)]):
            yield Split(rest, [tuple(in_place)])


def _by_input(goal: Mask) -> Iterator[Split]:
    """Shuffles some inputs into place apart from the others, and blends."""
    width, inputs = len(goal), inputs_of(goal)
    if ZERO in goal:
        yield Split(_blend(goal, lambda _: False), [_only(goal, lambda _: True, UNDEF)])
    if len(inputs) == 1 and ZERO in goal:
        yield from _zero_first(goal)
    groups = [set(inputs[len(inputs) // 2 :])] if len(inputs) > 1 else []
    groups += [{inputs[-1]}] if len(inputs) > 2 else []
    for group in groups:

        def is_second(entry: int, group: set[int] = group) -> bool:
            return entry // width in group

        first = tuple(e if e < 0 or not is_second(e) else UNDEF for e in goal)
        blend = _blend(tuple(0 if e == ZERO else e for e in goal), is_second)
        yield Split(blend, [first, _only(goal, is_second, UNDEF)])
        if ZERO in goal:
            yield Split(
                _blend(goal, is_second),
                [_only(goal, lambda e: not is_second(e), UNDEF), _only(goal, is_second, UNDEF)],
            )
        yield Split(
            EITHER, [_only(goal, lambda e: not is_second(e), ZERO), _only(goal, is_second, ZERO)]
        )
    for source in dict.fromkeys(inputs[:2] + inputs[-1:]) if len(inputs) > 1 else ():
        # The last instruction may be able to fetch this input's bytes by itself.
        outer = tuple(
            e if e < 0 else width + e % width if e // width == source else i
            for i, e in enumerate(goal)
        )
        others = tuple(UNDEF if e < 0 or e // width == source else e for e in goal)
        yield Split(outer, [others, identity(width, source)])


def _by_distance(goal: Mask) -> Iterator[Split]:
    """Bytes that move by one of two distances may be two shifts, as in a rotation."""
    distances = {entry - position for position, entry in enumerate(goal) if entry >= 0}
    if len(distances) == 2 and max(goal) < len(goal):
        parts = [
            tuple(e if e < 0 or e - i == distance else ZERO for i, e in enumerate(goal))
            for distance in sorted(distances)
        ]
        yield Split(EITHER, parts)


EITHER: Mask = ()
"""As an outer mask: the bitwise or of two shuffles, each zero where the other is not."""


def _blend(goal: Mask, is_second: Callable[[int], bool]) -> Mask:
    return tuple([e if e < 0 else i + len(goal) * is_second(e) for i, e in enumerate(goal)])


def _only(goal: Mask, keeps: Callable[[int], bool], rest: int) -> Mask:
    return tuple([e if e == UNDEF or (e >= 0 and keeps(e)) else rest for e in goal])


def _zero_first(goal: Mask) -> Iterator[Split]:
    """Clears whatever the goal does not pick, so that its zeros can be picked too."""
    needed = set(goal)
    cleared = tuple(byte if byte in needed else ZERO for byte in range(len(goal)))
    if ZERO in cleared and (rest := express(goal, [cleared])):
        yield Split(rest, [cleared])


def _local(goal: Mask) -> Iterator[Split]:
    """For instructions that fill each half of their result from one operand."""
    width, half, inputs = len(goal), len(goal) // 2, inputs_of(goal)
    halves = goal[:half], goal[half:]
    if len(inputs) == 1 and masks.stays_within(goal, half):
        kept = identity(width)
        yield Split(kept[:half] + halves[1], [halves[0] + kept[half:]])
    units = masks.in_units(goal, 4) if len(inputs) > 1 else None
    if units is None or width != BLOCK:
        return

    def gathered(wanted: Sequence[int]) -> Iterator[Mask]:
        sources = [[e for e in dict.fromkeys(wanted) if e >= 0 and e // 4 == i] for i in inputs]
        sources = [found for found in sources if found]
        if len(sources) == 2 and max(map(len, sources)) <= 2:
            for pair in (sources, sources[::-1]):
                yield of_units(4, [e for found in pair for e in (*found, UNDEF)[:2]])

    for holder in gathered(units):
        yield Split(express(goal, [holder]) or goal, [holder])
    choices = [list(gathered(part)) for part in (units[:2], units[2:])]
    for turn in (0, 1) if any(choices) else ():
        holders = [
            found[turn] if found else identity(width, max(0, *part) // width)
            for found, part in zip(choices, halves)
        ]
        low, high = (express(part + part, [holder]) or () for part, holder in zip(halves, holders))
        yield Split(low[:half] + tuple(e + width if e >= 0 else e for e in high[half:]), holders)


def _half_of(width: int, index: int) -> Mask:
    half = width // 2
    return (*range(index * half, (index + 1) * half), *[UNDEF] * half)


def _half_by_half(goal: Mask) -> Split:
    """Makes each half from the halves of the inputs, and joins them."""
    width, half = len(goal), len(goal) // 2
    sources = list(dict.fromkeys(entry // half for entry in goal if entry >= 0))
    local = [sources.index(e // half) * width + e % half if e >= 0 else e for e in goal]
    low, high = ((*part, *[UNDEF] * half) for part in (local[:half], local[half:]))
    join = [
        part[:half] if max(part) < 0 else identity(width, slot)[:half]
        for slot, part in enumerate((low, high))
    ]
    return Split(
        Split(join[0] + join[1], [low, high]), [_half_of(width, index) for index in sources]
    )


def _across_halves(goal: Mask) -> Iterator[Split]:
    """Brings whole halves to where they are needed, so that the rest stays within halves."""
    width, half = len(goal), len(goal) // 2
    low, high = (
        list(dict.fromkeys(entry // half for entry in part if entry >= 0))
        for part in (goal[:half], goal[half:])
    )
    count = max(len(low), len(high))
    low, high = ([*found, *[UNDEF] * (count - len(found))] for found in (low, high))
    for turn in range(count if count > 1 else 0):
        holders = [of_units(half, pair) for pair in zip(low, high[turn:] + high[:turn])]
        if rest := express(goal, holders):
            yield Split(rest, holders)
    # Or bring one set of halves for the even quarters, and one for the odd.
    if (quarters := masks.in_units(goal, half // 2)) and ZERO not in quarters:
        holders = [
            of_units(half, (e // 2 if e >= 0 else e for e in quarters[i::2])) for i in (0, 1)
        ]
        picked = (e if e < 0 else i % 2 * 4 + i // 2 * 2 + e % 2 for i, e in enumerate(quarters))
        yield Split(of_units(half // 2, picked), holders)
    # Or shuffle within halves first, with every byte in the column where it ends up.
    far = [e >= 0 and e % width // half != i // half for i, e in enumerate(goal)]
    near = tuple(UNDEF if is_far else e for e, is_far in zip(goal, far))
    crossing = tuple(goal[i ^ half] if far[i ^ half] else UNDEF for i in range(width))
    if max(near) >= 0:
        swap = tuple(i ^ half if is_far else UNDEF for i, is_far in enumerate(far))
        blend = tuple(UNDEF if e == UNDEF else i + width * far[i] for i, e in enumerate(goal))
        yield Split(blend, [near, Split(swap, [crossing])])


def _regrouped(goal: Mask, group: int, unit: int) -> Iterator[Split]:
    if not masks.stays_within(goal, group):
        yield from _coarse_then_fine(goal, group, unit)
        yield from _fine_then_coarse(goal, group, unit)


def _placed(wanted: dict[int, int], slots: int) -> list[int] | None:
    """Gives each key the slot that it wants, or else a free one."""
    if len(wanted) > slots:
        return None
    placed = [UNDEF] * slots
    for key, slot in wanted.items():
        if placed[slot] == UNDEF:
            placed[slot] = key
    for key in wanted:
        if key not in placed:
            placed[placed.index(UNDEF)] = key
    return placed


def _coarse_then_fine(goal: Mask, group: int, unit: int) -> Iterator[Split]:
    slots, seen = group // unit, set()
    for near_use in (True, False):
        coarse: list[int] = []
        for start in range(0, len(goal), group):
            wanted: dict[int, int] = {}
            for offset, entry in enumerate(goal[start : start + group]):
                if entry >= 0:
                    wanted.setdefault(
                        entry // unit, (offset if near_use else entry) // unit % slots
                    )
            if (placed := _placed(wanted, slots)) is None:
                return
            coarse += placed
        if (holder := of_units(unit, coarse)) not in seen:
            seen.add(holder)
            fine = (e if e < 0 else holder.index(e, i - i % group) for i, e in enumerate(goal))
            yield Split(tuple(fine), [holder])


def _fine_then_coarse(goal: Mask, group: int, unit: int) -> Iterator[Split]:
    width, slots = len(goal), group // unit
    units = [goal[start : start + unit] for start in range(0, width, unit)]
    homes = [{entry % width // group for entry in part if entry >= 0} for part in units]
    if any(len(home) > 1 for home in homes):
        return
    # A unit goes to the slot that it ends up in; or else in order, as a pack would leave it.
    for in_order in (False, True)[: 1 + (max(goal) >= width > BLOCK)]:
        fine: list[int] = []
        coarse = [ZERO if ZERO in part else UNDEF for part in units]
        for home in range(width // group):
            members = [(i, part) for i, part in enumerate(units) if homes[i] == {home}]
            wanted = {units.index(part): 0 if in_order else i % slots for i, part in members}
            if (placed := _placed(wanted, slots)) is None:
                return
            fine += [e for key in placed for e in (units[key] if key >= 0 else [UNDEF] * unit)]
            for index, part in members:
                coarse[index] = home * slots + placed.index(units.index(part))
        yield Split(of_units(unit, coarse), [tuple(fine)])


def is_widened_bytes(goal: Mask) -> bool:
    return max(goal[1::2]) < 0


def _through_wider_lanes(goal: Mask) -> Iterator[Split]:
    """Bytes that each fill a 16-bit lane are extended first, and then moved as such lanes."""
    width = len(goal)
    if not is_widened_bytes(goal) or masks.widest_unit(goal) > 1:
        return
    fill = ZERO if ZERO in goal[1::2] else UNDEF
    for parts in (
        (slice(0, width // 2), slice(width // 2, None)),
        (slice(0, None, 2), slice(1, None, 2)),
    ):
        groups = [identity(width, source)[part] for source in inputs_of(goal) for part in parts]
        words = {byte: word for word, byte in enumerate(byte for group in groups for byte in group)}
        outer = [
            words[low] if low >= 0 else ZERO if ZERO in (low, high) else UNDEF
            for low, high in zip(goal[::2], goal[1::2])
        ]
        holders = [tuple(entry for byte in group for entry in (byte, fill)) for group in groups]
        yield Split(of_units(2, outer), holders)
