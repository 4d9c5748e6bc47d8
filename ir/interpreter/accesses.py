"""Operations on addresses and memory."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise, starmap

import numpy as np

from bv.arrays import Array, sign_bit, signed, spread
from ir import alias
from ir.interpreter import integers, vectors
from ir.interpreter.context import Context, Operation, immediate, rows_of
from ir.interpreter.lanes import UNDEF, Datum, Lanes, leaves_of
from ir.interpreter.memory import is_local
from ir.interpreter.progress import Status
from ir.semantics import Semantics
from ir.types import (
    ArrayType,
    LaneType,
    PointerType,
    StructType,
    Type,
    VectorType,
    allocation_size,
    element_of,
    element_stride,
    field_offsets,
    lane_count,
    leaves,
    store_size,
)


def hide_locals(pointer: Lanes) -> Lanes:
    """An address as the outside sees it: that of an alloca could be anything."""
    return pointer.with_unknown(is_local(pointer.bits))


def observable(value: Datum, type_: Type) -> tuple[Lanes, ...]:
    return tuple(
        hide_locals(leaf) if isinstance(element_of(leaf_type), PointerType) else leaf
        for leaf, (_, leaf_type) in zip(leaves_of(value), leaves(type_))
    )


def encode(value: Datum, type_: Type, rows: int) -> Lanes:
    """The bytes of a value in memory, with undef for padding."""
    if isinstance(type_, LaneType):
        return vectors.as_bytes(leaves_of(value)[0])
    parts, end = [], 0
    for leaf, (offset, leaf_type) in zip(leaves_of(value), leaves(type_)):
        parts += [Lanes.blank(8, (rows, offset - end), UNDEF), vectors.as_bytes(leaf)]
        end = offset + store_size(leaf_type)
    return vectors.join(*parts, Lanes.blank(8, (rows, store_size(type_) - end), UNDEF))


def load(at: Context, pointer: Lanes) -> Datum:
    type_ = at.instruction.type
    data = at.read(pointer, store_size(type_), at.instruction.align or 1)
    if isinstance(type_, LaneType):
        return vectors.from_stored(data, at.width, at.count)
    return tuple(
        vectors.from_stored(
            data[offset : offset + store_size(leaf)], element_of(leaf).bits, lane_count(leaf)
        )
        for offset, leaf in leaves(type_)
    )


def store(at: Context, value: Datum, pointer: Lanes) -> None:
    type_, rows = at.instruction.operands[0].type, len(at.inputs)
    shown = encode(observable(value, type_), type_, rows) if at.memory.locals else None
    at.write(pointer, encode(value, type_, rows), at.instruction.align or 1, shown=shown)


def alloca(at: Context, count: Lanes | None = None) -> Lanes:
    assert at.instruction.element_type is not None
    size = allocation_size(at.instruction.element_type)
    return at.allocate(at.instruction, size * (1 if count is None else immediate(count)))


def element_address(at: Context, base: Lanes, *indices: Lanes) -> Lanes:
    if (address := _address_in_one_object(at, base, indices)) is not None:
        return address
    inbounds = "inbounds" in at.flags
    no_signed_wrap = inbounds or "nusw" in at.flags
    flags = at.flags & {"nuw"} | ({"nsw"} if no_signed_wrap else set())
    address = base = vectors.splat(base, at.count)
    if inbounds:
        numbers, start, size = at.memory.find(base.bits)
        # Of an address in no known object, one may suppose that it lies in a large one.
        bounded = (start <= size) & ((numbers != 0) | (base.bits == 0))
    total = None
    for offset in _offsets(at, indices, flags):
        offset = vectors.splat(offset, at.count)
        total = offset if total is None else integers.arithmetic("add", total, offset, flags)
        moved = integers.arithmetic("add", address, offset, flags & {"nuw"})
        if no_signed_wrap:
            wraps = (moved.bits < address.bits) != (offset.bits >= sign_bit(64))
            moved = moved.poisoned(wraps | moved.has_unknown | total.poison)
        if inbounds:
            moved = moved.poisoned(bounded & (moved.bits - base.bits + start > size))
            # No object reaches down to null.
            moved = moved.poisoned((moved.bits == 0) & (base.bits != 0))
        address = moved
    if inbounds and bounded.all():
        return address
    # Machine code has the objects at other distances, and may take them to be out of reach.
    start, end = (at.memory.zones(each.bits) for each in (base, address))
    return address.with_unknown((start != end) & (end % 2 == 1))


def _address_in_one_object(at: Context, base: Lanes, indices: tuple[Lanes, ...]) -> Lanes | None:
    """No flag is broken while each sum on the way stays in the object, which is quick to see."""
    contents = at.memory.object_around(int(base.bits[0, 0]))
    if contents is None or any(
        x.unknown is not None or x.marks is not None or x.width > 64 for x in (base, *indices)
    ):
        return None
    offset = base.bits - contents.address
    for index, (stride, is_field) in zip(indices, _strides(at, indices)):
        numbers = signed(index.bits, index.width).astype(np.int64, copy=False)
        least = 0 if "nuw" in at.flags else -contents.size
        if (
            offset.max() > contents.size
            or numbers.min() < least
            or numbers.max() > contents.size
            or stride >> 32
        ):
            return None
        offset = offset + (stride if is_field else numbers.view(np.uint64) * stride)
    if offset.max() > contents.size or offset.shape[1] != at.count:
        return None
    return Lanes(64, offset + contents.address)


def _strides(at: Context, indices: tuple[Lanes, ...]) -> Iterator[tuple[int, bool]]:
    """For each index, what it is multiplied by; or for a field of a struct, its offset."""
    assert at.instruction.element_type is not None
    type_: Type = ArrayType(at.instruction.element_type, 0)
    for index in indices:
        if isinstance(type_, StructType):
            yield field_offsets(type_)[immediate(index)], True
            type_ = type_.fields[immediate(index)]
        else:
            assert isinstance(type_, ArrayType | VectorType)
            yield stride_in(type_, at.semantics), False
            type_ = type_.element


def _offsets(at: Context, indices: tuple[Lanes, ...], flags: frozenset[str]) -> Iterator[Lanes]:
    for index, (stride, is_field) in zip(indices, _strides(at, indices)):
        if index.width > 64:
            index = integers.truncate(index, 64, flags)
        elif index.width < 64:
            index = integers.resize(index, 64, is_signed=True)
        if is_field:
            yield index.like(stride)
        else:
            yield (
                index
                if stride == 1
                else integers.arithmetic("mul", index, index.like(stride), flags)
            )


def stride_in(type_: ArrayType | VectorType, semantics: Semantics) -> int:
    return allocation_size(type_.element) if semantics.pads_lanes else element_stride(type_)


def advance(pointer: Lanes, offsets: Array) -> Lanes:
    """Pointers at some distances from a scalar one."""
    lanes = vectors.splat(pointer, offsets.shape[-1])
    distances = np.broadcast_to(offsets.astype(np.uint64), lanes.bits.shape)
    return integers.add(lanes, Lanes(64, distances))


def consecutive(pointer: Lanes, like: Lanes) -> Lanes:
    return advance(pointer, np.arange(like.count) * _lane_size(like))


def _lane_size(value: Lanes) -> int:
    return (value.width + 7) // 8


def _runs(active: Array, are_adjacent: bool) -> Iterator[slice]:
    """Lanes that lie side by side, and are on for the same inputs, take one access."""
    differs = (active[:, 1:] != active[:, :-1]).any(axis=0) | (not are_adjacent)
    return starmap(slice, pairwise([0, *(differs.nonzero()[0] + 1).tolist(), active.shape[1]]))


def gather(
    at: Context,
    pointers: Lanes,
    mask: Lanes,
    other: Lanes,
    align: int = 1,
    are_adjacent: bool = False,
) -> Lanes:
    """Reads the lanes that are switched on, and touches no other."""
    at.require_known(mask, "the mask")
    active, size = mask.bits != 0, _lane_size(other)
    parts = []
    for run in _runs(active, are_adjacent):
        first, count = run.start, run.stop - run.start
        data = at.read(pointers[first : first + 1], size * count, align, active[:, first])
        parts.append(vectors.from_stored(data, other.width, count))
    return vectors.where(active, vectors.join(*parts), other)


def scatter(
    at: Context,
    value: Lanes,
    pointers: Lanes,
    mask: Lanes,
    align: int = 1,
    are_adjacent: bool = False,
) -> None:
    at.require_known(mask, "the mask")
    shown = observable(value, at.instruction.operands[0].type)[0] if at.memory.locals else None
    active = mask.bits != 0
    for run in _runs(active, are_adjacent):
        outside = None if shown is None else vectors.as_bytes(shown[run])
        pointer = pointers[run.start : run.start + 1]
        at.write(pointer, vectors.as_bytes(value[run]), align, active[:, run.start], outside)


def _stated_alignment(at: Context, position: int) -> int:
    attributes = at.instruction.argument_attributes
    align = attributes[position].get("align") if position < len(attributes) else None
    return align if isinstance(align, int) else 1


def _masked(layout: str, is_load: bool) -> Operation:
    """`layout` says where lanes lie: at their own `pointers`, `consecutive`, or `packed`."""

    def operation(at: Context, *operands: Lanes) -> Lanes | None:
        position, rest = 0 if is_load else 1, list(operands)
        value = rest.pop() if is_load else rest.pop(0)
        pointer, *alignment_operand, mask = rest
        align = _stated_alignment(at, position)
        if alignment_operand:
            align = immediate(alignment_operand[0]) or _lane_size(value)
        if layout != "pointers":
            active = mask.bits != 0
            at.require_known(mask, "the mask")
            _require_aligned(at, pointer, align, active.any(axis=1))
            if layout == "consecutive" and value.width % 8:
                return _masked_bits(at, pointer, active, value, is_load)
            if layout == "packed" and value.width.bit_count() != 1:
                # IR does not say whether such lanes lie as in a vector or as in an array.
                at.stop(active.sum(axis=1) > 1, "the distance between lanes", Status.UNDECIDED)
            slots = active.cumsum(axis=1) - active if layout == "packed" else np.arange(mask.count)
            pointer, align = advance(pointer, slots * _lane_size(value)), 1
        are_adjacent = layout != "pointers" and value.width % 8 == 0
        if is_load:
            return gather(at, pointer, mask, value, align, are_adjacent)
        scatter(at, value, pointer, mask, align, are_adjacent)
        return None

    return operation


def _masked_bits(
    at: Context, pointer: Lanes, active: Array, value: Lanes, is_load: bool
) -> Lanes | None:
    """Lanes that share bytes. Only the bytes that hold an active one are touched."""
    wanted = vectors.as_bytes(Lanes(value.width, spread(active, value.width))).bits
    mask, zeros = Lanes.of(1, wanted != 0), Lanes.blank(8, wanted.shape)
    pointers = consecutive(pointer, zeros)
    held = gather(at, pointers, mask, zeros)
    if is_load:
        return vectors.where(active, vectors.from_stored(held, value.width, value.count), value)
    merged = vectors.where(active, value, vectors.bitcast(held, value.width, value.count))
    scatter(at, vectors.as_bytes(merged), pointers, mask)
    return None


def _require_aligned(at: Context, pointer: Lanes, align: int, active: Array) -> None:
    """The first lanes may be switched off, so the pointer itself need not be in bounds."""
    addresses = pointer.bits[:, 0]
    for contents, _ in at.memory.objects(at.memory.find(addresses)[0], active):
        contents.alignment = max(contents.alignment, align)
    at.reach(pointer, 1, align, active & (addresses % align != 0))


def lengths(at: Context, length: Lanes, *pointers: Lanes) -> Array:
    """Checks the bounds of a block operation. An empty one may have any pointers."""
    at.require_known(length, "the length")
    sizes = length.bits[:, 0].astype(np.uint64)
    for position, pointer in enumerate(pointers):
        at.reach(pointer, sizes, _stated_alignment(at, position), sizes != 0)
    return sizes


def rows_by_size(at: Context, sizes: Array) -> Iterator[tuple[Array, int]]:
    sizes = sizes * at.progress.running(at.inputs)
    at.progress.copied[at.inputs] += sizes
    for size in np.unique(sizes[sizes != 0]):
        yield (sizes == size).nonzero()[0], int(size)


def _copy(may_overlap: bool) -> Operation:
    def operation(at: Context, target: Lanes, source: Lanes, length: Lanes, _: Lanes) -> None:
        sizes = lengths(at, length, target, source)
        if not may_overlap:
            distance = np.minimum(target.bits - source.bits, source.bits - target.bits)[:, 0]
            at.stop((distance != 0) & (distance < sizes), "the blocks of a memcpy overlap")
        for rows, size in rows_by_size(at, sizes):
            group = at.only(rows)
            group.write(rows_of(target, rows), group.read(rows_of(source, rows), size, 1), 1)

    return operation


def _fill(at: Context, target: Lanes, byte: Lanes, length: Lanes, _: Lanes) -> None:
    for rows, size in rows_by_size(at, lengths(at, length, target)):
        at.only(rows).write(rows_of(target, rows), vectors.splat(rows_of(byte, rows), size), 1)


def _load_relative(at: Context, table: Lanes, offset: Lanes) -> Lanes:
    entry = integers.add(table, integers.resize(offset, 64, is_signed=True))
    distance = vectors.from_stored(at.read(entry, 4, 4), 32, 1)
    return integers.add(table, integers.resize(distance, 64, is_signed=True))


def _lifetime(starts: bool) -> Operation:
    def operation(at: Context, *operands: Lanes) -> None:
        addresses = operands[-1].bits[:, 0]
        numbers, offsets, _ = at.memory.find(addresses)
        for contents, rows in at.memory.objects(numbers, is_local(addresses) & (offsets == 0)):
            if starts:
                contents.renew(at.inputs[rows])
                at.forget(contents, at.inputs[rows])
            else:
                contents.alive[at.inputs[rows]] = False

    return operation


def _declare_scopes(at: Context, *_: Datum) -> None:
    if at.tracker is not None:
        at.tracker.begin(list(alias.declared_scopes(at.instruction)), at.inputs)


INTRINSICS: dict[str, Operation] = {
    "masked.load": _masked("consecutive", is_load=True),
    "masked.store": _masked("consecutive", is_load=False),
    "masked.gather": _masked("pointers", is_load=True),
    "masked.scatter": _masked("pointers", is_load=False),
    "masked.expandload": _masked("packed", is_load=True),
    "masked.compressstore": _masked("packed", is_load=False),
    "memcpy": _copy(may_overlap=False),
    "memcpy.inline": _copy(may_overlap=False),
    "memmove": _copy(may_overlap=True),
    "memset": _fill,
    "memset.inline": _fill,
    "noalias.scope.decl": _declare_scopes,
    "load.relative": _load_relative,
    "lifetime.start": _lifetime(starts=True),
    "lifetime.end": _lifetime(starts=False),
}
