"""Operations that move lanes, whatever they hold."""

from __future__ import annotations

import bv
from difftest.prove.behaviour import Datum, Lane
from difftest.prove.ir import lanes
from difftest.prove.ir.context import Context
from difftest.prove.ir.lanes import Row, Undef, immediate, width_of
from difftest.prove.ir.pointers import UNTAGGED, address_of, lane_width, tag_of, tagged
from ir.types import PTR, ArrayType, LaneType, StructType, element_of, leaves


def shuffle(at: Context, a: Row, b: Row, *_: Row) -> Row:
    table = (*a, *b, lanes.poison(width_of(a)))
    return tuple([table[index] for index in at.instruction.indices])


def extract_element(at: Context, row: Row, index: Row) -> Row:
    at.run.spend(len(row) if index[0].bits.value is None else 0)
    return (lanes.look_up(row, index[0], lanes.poison(width_of(row))),)


def insert_element(row: Row, element: Row, index: Row) -> Row:
    place, spoiled = index[0]
    if spoiled is bv.FALSE and place.value is not None and place.value < len(row):
        return replaced(row, element, place.value)
    place = bv.zext(place, max(place.width, len(row).bit_length()))
    spoiled |= bv.ule(len(row), place)
    return tuple(
        lanes.poisoned(lanes.chosen(bv.eq(place, number), element[0], old), spoiled)
        for number, old in enumerate(row)
    )


def replaced(row: Row, part: Row, start: int = 0) -> Row:
    return row[:start] + part + row[start + len(part) :]


def bitcast(at: Context, row: Row) -> Row:
    """Each lane gets undef bits of its own, so that a proof can choose them one at a time."""
    if (width := lane_width(at.element)) == width_of(row):
        return row
    return tuple(
        lanes.undef(width)
        if all(type(part) is Undef for part in parts)
        else lanes.joined(at.run.settled(parts))
        for parts in lanes.pieces(at.run.apart([(row,)])[0][0], width)
    )


def select(at: Context, condition: Row, yes: Row | Datum, no: Row | Datum) -> Row | Datum:
    def row(a: Row, b: Row) -> Row:
        return tuple([lanes.select(*each) for each in lanes.across(condition, a, b)])

    if isinstance(at.instruction.type, LaneType):
        return row(yes, no)  # type: ignore[arg-type]
    return tuple(map(row, yes, no))  # type: ignore[arg-type]


def freeze(at: Context, value: Row | Datum) -> Row | Datum:
    def frozen(row: Row, type_: LaneType) -> Row:
        if element_of(type_) != PTR:
            return at.run.frozen(row)
        tags = (UNTAGGED if type(x) is Undef else bv.select(x.poison, 0, tag_of(x)) for x in row)
        return tuple(map(tagged, at.run.frozen(tuple(map(address_of, row))), at.run.fixed(tags)))

    if isinstance(type_ := at.instruction.type, LaneType):
        return frozen(value, type_)  # type: ignore[arg-type]
    return tuple(frozen(row, leaf) for row, (_, leaf) in zip(value, leaves(type_)))  # type: ignore[arg-type]


def _member(at: Context) -> slice:
    """Which leaves of the first operand the indices name."""
    type_, start = at.instruction.operands[0].type, 0
    for index in at.instruction.indices:
        assert isinstance(type_, StructType | ArrayType)
        if isinstance(type_, StructType):
            start += sum(len(leaves(each)) for each in type_.fields[:index])
            type_ = type_.fields[index]
        else:
            type_ = type_.element
            start += index * len(leaves(type_))
    return slice(start, start + len(leaves(type_)))


def extract_value(at: Context, whole: Datum) -> Row | Datum:
    member = whole[_member(at)]
    return member[0] if isinstance(at.instruction.type, LaneType) else member


def insert_value(at: Context, whole: Datum, member: Row | Datum) -> Datum:
    place = _member(at)
    new = (member,) if isinstance(at.instruction.operands[1].type, LaneType) else member
    return (*whole[: place.start], *new, *whole[place.stop :])


def splice(a: Row, b: Row, offset: Row) -> Row:
    start = immediate(offset)
    start += len(a) - (1 << width_of(offset)) if offset[0].bits[-1] is bv.TRUE else 0
    return (a + b)[start : start + len(a)]


def slide(is_left: bool, at: Context, a: Row, b: Row, offset: Row) -> Row:
    at.run.spend(len(a) ** 2 if offset[0].bits.value is None else 0)
    both, count, beyond = a + b, len(a), lanes.poison(width_of(a))
    starts = range(count + 1) if is_left else range(count, -1, -1)
    return tuple(
        lanes.look_up([both[start + number] for start in starts], offset[0], beyond)
        for number in range(count)
    )


def compress(at: Context, row: Row, mask: Row, rest: Row) -> Row:
    """From the last lane down, each that is kept pushes the later ones up."""
    at.run.spend(len(row) ** 2)
    packed = rest
    for lane, is_kept in zip(row[::-1], mask[::-1]):
        pushed = (lane, *packed[:-1])
        packed = tuple(lanes.chosen(is_kept.bits, *pair) for pair in zip(pushed, packed))
    kept = bv.total(bv.zext(each.bits, len(row).bit_length()) for each in mask)
    return tuple(
        lanes.select(Lane(bv.ult(number, kept), lanes.any_poison(mask)), new, old)
        for number, (new, old) in enumerate(zip(packed, rest))
    )
