"""Operations on addresses and memory."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial

import bv
from bv import FALSE, TRUE, Term
from bv.arithmetic import used_bits
from difftest.prove.behaviour import Datum, Lane
from difftest.prove.ir import integers, lanes
from difftest.prove.ir.context import Context, Operation
from difftest.prove.ir.lanes import Row, immediate
from difftest.prove.ir.objects import byte_tag
from difftest.prove.ir.pointers import UNTAGGED, address_of, advanced, share_memory, tag_of, tagged
from ir import alias
from ir.interpreter.accesses import stride_in
from ir.types import (
    ArrayType,
    LaneType,
    PointerType,
    ScalarType,
    StructType,
    Type,
    VectorType,
    allocation_size,
    element_of,
    field_offsets,
    lane_count,
    leaves,
    store_size,
)

_LONGEST_BLOCK = 4096
_LONGEST_VARYING_BLOCK = 32


def encoded(at: Context, row: Row, element: ScalarType | None = None) -> Row:
    """The bytes that a store writes. The bits left over in the last one are unspecified."""
    row = at.run.refreshed(row)
    if isinstance(element, PointerType):
        return tuple(
            tagged(byte, tag_of(pointer))
            for pointer in at.run.settled(row)
            for byte in lanes.recut([address_of(pointer)], 8)
        )
    data = [lanes.joined(at.run.settled(parts)) for parts in lanes.pieces(row, 8)]
    if spare := 8 - data[-1].bits.width:
        data[-1] = lanes.joined([data[-1], Lane(at.run.padding(spare))])
    return tuple(data)


def decoded(at: Context, data: Row, element: ScalarType, count: int, when: Term = TRUE) -> Row:
    """What a load reads. Code may rely on the bits left over being as its own stores leave them."""
    if isinstance(element, PointerType):
        return tuple(_decoded_pointer(at, each, when) for each in lanes.groups(data, 8))
    data = tuple([at.objects.plain(byte, when) for byte in data])
    row = lanes.recut(data, element.bits)[:count]
    if not (spare := -count * element.bits % 8):
        return row
    [rest] = bv.substitute([data[-1].bits[-spare:]], at.run.paddings)
    return tuple(lanes.poisoned(lane, bv.ne(rest, 0)) for lane in row)


def _decoded_pointer(at: Context, data: Row, when: Term) -> Lane:
    tag, *others = map(byte_tag, data)
    address = lanes.joined([lanes.field(byte, 0, 8) for byte in data])
    is_torn = bv.any_of(bv.ne(tag, other) for other in others)
    at.run.give_up("a pointer is made of parts", when & is_torn & ~address.poison)
    if (is_untagged := bv.eq(tag, UNTAGGED)) is FALSE:
        return tagged(address, tag)
    return lanes.chosen(is_untagged, at.objects.from_address(address), tagged(address, tag))


def load(at: Context, pointer: Row) -> Row | Datum:
    type_ = at.instruction.type
    data = at.objects.read(pointer[0], store_size(type_), at.instruction.align or 1)
    rows = tuple(
        decoded(at, data[offset : offset + store_size(leaf)], element_of(leaf), lane_count(leaf))
        for offset, leaf in leaves(type_)
    )
    return rows[0] if isinstance(type_, LaneType) else rows


def bytes_of(at: Context, value: Datum, type_: Type) -> Row:
    data = [lanes.undef(8)] * store_size(type_)
    for row, (offset, leaf) in zip(value, leaves(type_)):
        data[offset : offset + store_size(leaf)] = encoded(at, row, element_of(leaf))
    return at.run.settled(tuple(data))


def store(at: Context, value: Row | Datum, pointer: Row) -> None:
    type_ = at.instruction.operands[0].type
    rows: Datum = (value,) if isinstance(type_, LaneType) else value  # type: ignore[assignment]
    at.objects.write(pointer[0], bytes_of(at, rows, type_), at.instruction.align or 1)


def alloca(at: Context, count: Row | None = None) -> Row:
    assert at.instruction.element_type is not None
    size = allocation_size(at.instruction.element_type) * (immediate(count) if count else 1)
    return (at.objects.allocate(size, at.instruction.align or 1),)


def element_address(at: Context, base: Row, *indices: Row) -> Row:
    return tuple(_address(at, pointer, rest) for pointer, *rest in lanes.across(base, *indices))


def _address(at: Context, base: Lane, indices: Sequence[Lane]) -> Lane:
    has_signed_range = bool(at.flags & {"inbounds", "nusw"})
    flags = at.flags & {"nuw"} | ({"nsw"} if has_signed_range else set())
    places, total = [base.bits[:64]], lanes.number(0, 64)
    spoiled, is_bounded = [base.poison], "inbounds" in at.flags and at.objects.knows_bounds
    for offset in _offsets(at, indices, flags):
        spoiled.append(offset.poison)
        if offset.bits.value == 0:
            continue
        is_first = len(places) == 1
        add = partial(integers.arithmetic, "add", flags)
        total = offset if is_first else lanes.apply(add, total, offset)
        places.append(places[-1] + offset.bits)
        # No object reaches around the end of the addresses.
        carries = offset.bits[-1] if is_bounded or not flags else bv.ult(places[-1], places[-2])
        spoiled += [total.poison, *[carries] * ("nuw" in flags)]
        spoiled += [carries ^ offset.bits[-1]] if has_signed_range else []
    if "inbounds" in at.flags and len(places) > 1:
        moves = bv.any_of(bv.ne(place, places[0]) for place in places[1:])
        for each, is_meant in at.objects.candidates(base):
            spoiled += [is_meant & moves & each.excludes(place, 0) for place in places]
    return tagged(Lane(places[-1], bv.any_of(spoiled)), tag_of(base))


def _offsets(at: Context, indices: Sequence[Lane], flags: frozenset[str]) -> Iterator[Lane]:
    assert at.instruction.element_type is not None
    type_: Type = ArrayType(at.instruction.element_type, 0)
    for index in indices:
        if isinstance(type_, StructType):
            yield lanes.number(field_offsets(type_)[immediate((index,))], 64)
            type_ = type_.fields[immediate((index,))]
            continue
        assert isinstance(type_, ArrayType | VectorType)
        if index.bits.width > 64:
            index = lanes.apply(partial(integers.truncate, flags, 64), index)
        index = Lane(bv.sext(index.bits, 64), index.poison)
        if (stride := stride_in(type_, at.semantics)) != 1:
            scale = partial(integers.arithmetic, "mul", flags)
            index = lanes.apply(scale, index, lanes.number(stride, 64))
        yield index
        type_ = type_.element


def gather(
    at: Context, pointers: Row, mask: Row, other: Row, alignments: Sequence[int] = ()
) -> Row:
    """Reads the lanes that are switched on, and touches no other."""
    found, element = [], at.element
    for pointer, lane, old, alignment in zip(pointers, mask, other, alignments or [1] * len(mask)):
        is_on = at.run.defined(lane)
        data = at.objects.read(pointer, store_size(element), alignment, is_on)
        found.append(lanes.chosen(is_on, decoded(at, data, element, 1, is_on)[0], old))
    return tuple(found)


def scatter(
    at: Context, row: Row, pointers: Row, mask: Row, alignments: Sequence[int] = ()
) -> None:
    element = at.operand_element(0) if lanes.width_of(row) == 80 else None
    for new, pointer, lane, alignment in zip(row, pointers, mask, alignments or [1] * len(mask)):
        at.objects.write(pointer, encoded(at, (new,), element), alignment, at.run.defined(lane))


def consecutive(pointer: Lane, count: int, size: int) -> Row:
    return tuple(advanced(pointer, size * index) for index in range(count))


def _stated_alignment(at: Context, position: int) -> int:
    attributes = at.instruction.argument_attributes
    alignment = attributes[position].get("align") if position < len(attributes) else None
    return alignment if isinstance(alignment, int) else 1


def _masked(layout: str, is_load: bool, at: Context, *operands: Row) -> Row | None:
    """`layout` says where lanes lie: at their own `pointers`, `consecutive`, or `packed`."""
    rest = list(operands)
    row = rest.pop() if is_load else rest.pop(0)
    element = at.element if is_load else at.operand_element(0)
    assert element is not None
    (pointers, *stated, mask), size = rest, store_size(element)
    alignment = (immediate(stated[0]) or size) if stated else _stated_alignment(at, not is_load)
    alignments = [alignment] * len(row)
    if layout != "pointers":
        are_on = [at.run.defined(lane) for lane in mask]
        pointer = Lane(at.run.defined(pointers[0], bv.any_of(are_on)))
        at.objects.require_aligned(pointer, alignment, bv.any_of(are_on))
        mask = tuple(map(Lane, are_on))
        if element.bits % 8 and layout == "consecutive":
            return _masked_bits(at, pointer, are_on, row, element if is_load else None)
        if layout == "consecutive":
            pointers = consecutive(pointer, len(row), size)
            alignments = [math.gcd(alignment, size * index) for index in range(len(row))]
        else:
            at.run.give_up(
                "such lanes have no layout", bv.constant(element.bits.bit_count() > 1, 1)
            )
            pointers, alignments = _packed(pointer, are_on, size), []
    if is_load:
        return gather(at, pointers, mask, row, alignments)
    scatter(at, row, pointers, mask, alignments)
    return None


def _packed(pointer: Lane, are_on: list[Term], size: int) -> Row:
    found = [pointer]
    for is_on in are_on[:-1]:
        found.append(advanced(found[-1], bv.zext(is_on, 64) * size))
    return tuple(found)


def _masked_bits(
    at: Context, pointer: Lane, are_on: list[Term], row: Row, loaded: ScalarType | None
) -> Row | None:
    """Lanes that share bytes. Only the bytes that hold an active one are touched."""
    width, objects = lanes.width_of(row), at.objects
    spread = lanes.pieces([Lane(bv.repeat(is_on, width)) for is_on in are_on], 8)
    wanted = [bv.any_of(part.bits[0] for part in parts) for parts in spread]
    places = consecutive(pointer, len(wanted), 1)
    held = tuple(
        lanes.chosen(when, objects.plain(objects.read(x, 1, 1, when)[0], when), lanes.number(0, 8))
        for x, when in zip(places, wanted)
    )
    if loaded is not None:
        return tuple(map(lanes.chosen, are_on, decoded(at, held, loaded, len(row)), row))
    merged = tuple(map(lanes.chosen, are_on, row, lanes.recut(held, width)))
    for place, byte, when in zip(places, encoded(at, merged), wanted):
        objects.write(place, (byte,), 1, when)
    return None


def _spans(at: Context, length: Row, *pointers: Row) -> list[tuple[int, int, Term]]:
    """Each part of a block: where it starts, its size, and when it is there."""
    size = bv.zext(at.run.defined(length[0]), 64)
    for position, (pointer,) in enumerate(pointers):
        at.objects.require_aligned(pointer, _stated_alignment(at, position), bv.ne(size, 0))
    if size.value is not None and size.value <= _LONGEST_BLOCK:
        return [(0, size.value, TRUE)]
    most = min((1 << used_bits(size)) - 1, _LONGEST_VARYING_BLOCK)
    at.run.give_up("a block of memory may be long", bv.ult(most, size))
    return [(offset, 1, bv.ult(offset, size)) for offset in range(most)]


def _copy(may_overlap: bool, at: Context, target: Row, source: Row, length: Row, *_: Row) -> None:
    spans, objects = _spans(at, length, target, source), at.objects
    if not may_overlap:
        size, distance = bv.zext(length[0].bits, 64), target[0].bits[:64] - source[0].bits[:64]
        is_near = bv.ne(distance, 0) & (bv.ult(distance, size) | bv.ult(-distance, size))
        at.run.forbid(is_near & share_memory(tag_of(target[0]), tag_of(source[0])))
    alignments = [_stated_alignment(at, position) for position in (0, 1)]
    parts = [
        objects.read(advanced(source[0], start), size, math.gcd(alignments[1], start), when)
        for start, size, when in spans
    ]
    for (start, _size, when), data in zip(spans, parts):
        objects.write(
            advanced(target[0], start), at.run.refreshed(data), math.gcd(alignments[0], start), when
        )


def _fill(at: Context, target: Row, byte: Row, length: Row, *_: Row) -> None:
    for start, size, when in _spans(at, length, target):
        data = at.run.settled(at.run.refreshed(byte * size))
        alignment = math.gcd(_stated_alignment(at, 0), start)
        at.objects.write(advanced(target[0], start), data, alignment, when)


def read_lanes(at: Context, pointer: Lane, count: int, alignment: int = 1) -> Row:
    """Of the result's type."""
    data = at.objects.read(pointer, count * at.width // 8, alignment)
    return decoded(at, data, at.element, count)


def _load_relative(at: Context, table: Row, offset: Row) -> Row:
    entry = advanced(lanes.poisoned(table[0], offset[0].poison), bv.sext(offset[0].bits, 64))
    distance = lanes.joined([at.objects.plain(x) for x in at.objects.read(entry, 4, 4)])
    address = lanes.apply(lambda x, y: x + bv.sext(y, 64), at.objects.exposed(table[0]), distance)
    return (at.objects.from_address(address),)


def _declare_scopes(at: Context, *_: object) -> None:
    at.objects.promises.beginnings.update(alias.declared_scopes(at.instruction))


INTRINSICS: dict[str, Operation] = {
    "masked.load": partial(_masked, "consecutive", True),
    "masked.store": partial(_masked, "consecutive", False),
    "masked.gather": partial(_masked, "pointers", True),
    "masked.scatter": partial(_masked, "pointers", False),
    "masked.expandload": partial(_masked, "packed", True),
    "masked.compressstore": partial(_masked, "packed", False),
    "memcpy{,.inline}": partial(_copy, False),
    "memmove": partial(_copy, True),
    "memset{,.inline}": _fill,
    "noalias.scope.decl": _declare_scopes,
    "load.relative": _load_relative,
    "lifetime.start": lambda at, *operands: at.objects.mark_lifetime(operands[-1][0], True),
    "lifetime.end": lambda at, *operands: at.objects.mark_lifetime(operands[-1][0], False),
}
