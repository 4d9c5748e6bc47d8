"""The System V calling convention, as llc applies it to every IR type."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from dag.abi import Copy, Piece, Place, Places
from dag.types import is_power_of_two, next_power_of_two
from ir import types
from ir.values import Attributes
from isel.convention import check_attributes, extension_of, in_registers
from x86.registers import WIDTHS, XMM, view_for

_INTEGER, _FLOAT, _VECTOR = "integer", "float", "vector"
_ARGUMENT_REGISTERS = ("rdi", "rsi", "rdx", "rcx", "r8", "r9")
_RESULT_REGISTERS = ("rax", "rdx", "rcx")


class Sizes(NamedTuple):
    vector: int
    """The bits in the widest vector register."""
    mask: int
    """The most lanes of i1 that are passed as a vector."""

    @staticmethod
    def of(vector: int, features: Set[str]) -> Sizes:
        return Sizes(vector, 64 if "avx512bw" in features else 32)


def places(
    signature: types.FunctionType,
    parameters: Sequence[Attributes],
    result: Attributes,
    sizes: Sizes,
) -> Places:
    results = _results(signature.result, result, sizes)
    integers = list(_ARGUMENT_REGISTERS[results is None :])
    vectors, stack = list(range(8)), 0
    arguments: list[tuple[Place, ...]] = []
    copies = []
    for type_, attributes in zip(signature.parameters, parameters):
        check_attributes(attributes)
        if copy := Copy.of(len(arguments), attributes, stack):
            copies.append(copy)
            arguments.append(((),))
            stack = types.align_up(copy.offset + copy.bytes, 8)
            continue
        leaves = []
        for _, leaf in types.leaves(type_):
            # An i128 goes wholly in registers, or wholly on the stack.
            in_memory = leaf == types.IntType(128) and len(integers) < 2
            stack = types.align_up(stack, 16) if in_memory else stack
            place = []
            for piece in _pieces(leaf, attributes, sizes, 32):
                where: str | int
                if piece.where == _INTEGER and integers and not in_memory:
                    where = integers.pop(0)
                elif (
                    piece.where != _INTEGER
                    and vectors
                    and not (signature.variadic and piece.bits > XMM)
                ):
                    where = _vector_register(vectors.pop(0), piece)
                else:
                    slot = max(8, piece.bits // 8 if piece.where == _VECTOR else 0)
                    where = types.align_up(stack, slot)
                    stack = where + slot
                    piece = piece if piece.where == _VECTOR else replace(piece, bits=piece.stride)
                place.append(replace(piece, where=where))
            leaves.append(tuple(place))
        arguments.append(tuple(leaves))
    pointer, count = "rdi" if results is None else None, ("rax", 8 - len(vectors))
    return Places(tuple(arguments), results or (), stack, pointer, tuple(copies), count)


def _results(type_: types.Type, attributes: Attributes, sizes: Sizes) -> tuple[Place, ...] | None:
    """None if there are too few registers."""
    integers, vectors, x87 = list(_RESULT_REGISTERS), list(range(4)), ["st0", "st1"]
    leaves = []
    for _, leaf in types.leaves(type_):
        place = []
        for piece in _pieces(leaf, attributes, sizes, 8):
            if piece.where == _INTEGER and integers:
                where = integers.pop(0)
            elif piece.where == _FLOAT and piece.stride > 16 and vectors[:1] not in ([0], [1]):
                if not x87:
                    return None
                where = x87.pop(0)
            elif piece.where != _INTEGER and vectors:
                where = _vector_register(vectors.pop(0), piece)
            else:
                return None
            place.append(replace(piece, where=where))
        leaves.append(tuple(place))
    return tuple(leaves)


def _vector_register(number: int, piece: Piece) -> str:
    return f"{view_for(piece.bits)}mm{number}"


def _pieces(
    leaf: types.LaneType, attributes: Attributes, sizes: Sizes, least: int
) -> Iterator[Piece]:
    """With the kind of register in place of its name. A scalar is extended to `least` bits."""
    element, lanes = types.element_of(leaf), types.lane_count(leaf)
    bits = element.bits
    layout = _in_vectors(bits, lanes, element == types.HALF, sizes)
    if layout is not None:
        yield from in_registers(_VECTOR, lanes, *layout)
        return
    extension = extension_of(leaf, attributes)
    for lane in range(lanes):
        if isinstance(element, types.FloatType):
            yield Piece(_FLOAT, XMM if bits == 16 else bits, lane, 1, bits)
            continue
        stride = min(64, max(least, next_power_of_two(bits)))
        for shift in range(0, bits, stride):
            yield Piece(_INTEGER, stride, lane, 1, stride, shift, extension)


def _in_vectors(bits: int, lanes: int, is_half: bool, sizes: Sizes) -> tuple[int, int] | None:
    """The size of the registers and the stride of the lanes, unless each lane goes alone."""
    if lanes == 1 or bits > 64 or bits == 1 and lanes > sizes.mask:
        return None
    legal = [each for each in WIDTHS if each <= sizes.vector]
    is_regular = bits >= 8 and is_power_of_two(bits)
    total = next_power_of_two(lanes) * bits
    if not is_power_of_two(lanes):
        total = max(total, XMM) if is_half else total
        return (total, bits) if is_regular and total in legal else None
    if is_regular:
        return max(XMM, min(total, sizes.vector)), bits
    if bits == 1 and lanes == 64:
        return sizes.vector, 8
    strides = (stride for stride in (8, 16, 32, 64) if stride > bits)
    return next(((lanes * s, s) for s in strides if lanes * s in legal), None)
