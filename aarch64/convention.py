"""AAPCS64, as llc applies it to every IR type."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from aarch64.registers import D_BITS, Q_BITS, VECTOR_SIZES
from dag.abi import Copy, Piece, Place, Places
from dag.types import is_power_of_two, next_power_of_two
from ir import types
from ir.values import Attributes
from isel.convention import check_attributes, extension_of, in_registers

_GENERAL, _VECTOR = "x", "v"
_REGISTERS = 8
"""Of each kind, for arguments and for results alike."""


def places(
    signature: types.FunctionType, parameters: Sequence[Attributes], result: Attributes
) -> Places:
    returned = _Assigner(aligns_pairs=False)
    results = returned.assign(signature.result, result)
    passed, copies = _Assigner(aligns_pairs=True), []
    arguments: list[tuple[Place, ...]] = []
    for type_, attributes in zip(signature.parameters, parameters):
        check_attributes(attributes)
        if copy := Copy.of(len(arguments), attributes, passed.stack):
            copies.append(copy)
            arguments.append(((),))
            passed.stack = types.align_up(copy.offset + copy.bytes, 8)
        elif "sret" in attributes and "inreg" not in attributes:
            arguments.append(((Piece("x8", 64, 0, 1, 64),),))
        else:
            arguments.append(passed.assign(type_, attributes))
    stack = types.align_up(passed.stack, 8)
    results, pointer = ((), "x8") if returned.stack else (results, None)
    return Places(tuple(arguments), results, stack, pointer, tuple(copies))


class _Assigner:
    def __init__(self, aligns_pairs: bool) -> None:
        self.stack = 0
        self._aligns_pairs = aligns_pairs
        self._next = {_GENERAL: 0, _VECTOR: 0}

    def assign(self, type_: types.Type, attributes: Attributes) -> tuple[Place, ...]:
        leaves = [leaf for _, leaf in types.leaves(type_)]
        pieces = [list(_pieces(leaf, attributes)) for leaf in leaves]
        is_uniform = isinstance(type_, types.ArrayType) and len(set(leaves)) == 1
        if is_uniform and (pieces[0][0].where == _VECTOR or pieces[0][0].bits == 64):
            return self._as_block(leaves[0], pieces, attributes.get("alignstack"))
        return tuple(map(self._as_value, leaves, pieces))

    def _as_value(self, leaf: types.LaneType, pieces: list[Piece]) -> Place:
        is_split = len(pieces) > 1 and pieces[0].where == _GENERAL and pieces[0].bits == 64
        if is_split and self._aligns_pairs:
            self._next[_GENERAL] = types.align_up(self._next[_GENERAL], 2)
            if self._next[_GENERAL] >= _REGISTERS:
                self.stack = types.align_up(self.stack, 16)
        return tuple(self._place(leaf, piece) for piece in pieces)

    def _as_block(
        self, leaf: types.LaneType, members: list[list[Piece]], stated: object
    ) -> tuple[Place, ...]:
        """An array goes wholly in registers, or else packed on the stack."""
        kind = str(members[0][0].where)
        if self._next[kind] + sum(map(len, members)) > _REGISTERS:
            self._next[kind] = _REGISTERS
            align = stated if isinstance(stated, int) else types.alignment(leaf)
            self.stack = types.align_up(self.stack, max(8, min(16, align)))
        return tuple(
            tuple(self._place(leaf, piece, packed=True) for piece in each) for each in members
        )

    def _place(self, leaf: types.LaneType, piece: Piece, packed: bool = False) -> Piece:
        kind = str(piece.where)
        if self._next[kind] < _REGISTERS:
            self._next[kind] += 1
            return replace(piece, where=f"{kind}{self._next[kind] - 1}")
        bits = types.element_of(leaf).bits
        if bits in (1, 8, 16) and _in_vectors(leaf) is None:
            # A caller stores only the value's own bytes, whatever it is to be extended to.
            extension = piece.extension if bits == 1 else None
            piece = replace(piece, bits=max(8, bits), stride=max(8, bits), extension=extension)
        size = max(1 if packed else 8, piece.bits // 8)
        self.stack = types.align_up(self.stack, 1 if packed else size) + size
        return replace(piece, where=self.stack - size)


def _pieces(leaf: types.LaneType, attributes: Attributes) -> Iterator[Piece]:
    """With the kind of register in place of its name."""
    element, lanes = types.element_of(leaf), types.lane_count(leaf)
    bits, extension = element.bits, extension_of(leaf, attributes)
    if layout := _in_vectors(leaf):
        yield from in_registers(_VECTOR, lanes, *layout)
    elif isinstance(element, types.FloatType):
        yield from (Piece(_VECTOR, 64 if bits == 16 else bits, i, 1, bits) for i in range(lanes))
    elif leaf == types.I1 and extension is None:
        yield Piece(_GENERAL, 8, 0, 1, 8, extension="zero")
    else:
        stride = 32 if bits <= 32 else 64
        for lane in range(lanes):
            for shift in range(0, bits, stride):
                yield Piece(_GENERAL, stride, lane, 1, stride, shift, extension)


def _in_vectors(leaf: types.LaneType) -> tuple[int, int] | None:
    """The size of the registers and the stride of the lanes, unless each lane goes alone."""
    if not isinstance(leaf, types.VectorType):
        return None
    bits, lanes, is_half = leaf.element.bits, leaf.count, leaf.element == types.HALF
    total = next_power_of_two(lanes) * bits
    if bits not in (8, 16, 32, 64):
        fits = [(lanes * s, s) for s in (8, 16, 32, 64) if s > bits and lanes * s in VECTOR_SIZES]
        return fits[0] if fits and lanes > 1 else None
    if lanes == 1:
        return None if is_half else (64, bits)
    if not is_power_of_two(lanes):
        return (total, bits) if total in VECTOR_SIZES else (D_BITS, 64) if bits == 64 else None
    if total < 64:
        return D_BITS, bits if is_half else D_BITS // lanes
    return min(total, Q_BITS), bits
