"""Moving values between their IR types and the pieces that a calling convention passes."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from dag import ops
from dag.abi import Piece, Place
from dag.graph import Dag
from dag.node import Node
from dag.types import ValueType, integer, ones, value_type

_EXTENSIONS = {"zero": ops.ZERO_EXTEND, "sign": ops.SIGN_EXTEND, None: ops.ANY_EXTEND}


def _carrier(dag: Dag, piece: Piece, type_: ValueType) -> ValueType:
    """The type of the whole register or stack slot."""
    in_vector = isinstance(piece.where, str) and dag.machine.is_vector_register(piece.where)
    if piece.bits == piece.stride and (type_.is_float or not in_vector):
        return value_type(type_.is_float, piece.bits, None)
    return value_type(type_.is_float, piece.stride, piece.bits // piece.stride)


def assemble(
    dag: Dag, type_: ValueType, place: Place, read: Callable[[Piece, ValueType], Node]
) -> Node:
    parts = [read(piece, _carrier(dag, piece, type_)) for piece in place]
    if (
        type_.is_vector
        and all(part.type.is_vector for part in parts)
        and place[0].bits > place[0].stride * (type_.lanes > 1)
    ):
        lanes = [(part, lane) for piece, part in zip(place, parts) for lane in range(piece.lanes)]
        return dag.resize(dag.shuffle(parts[0].type.with_lanes(type_.lanes), lanes), type_.bits)
    scalars: dict[int, Node] = {}
    for piece, part in zip(place, parts):
        scalar = dag.extract(part, 0) if part.type.is_vector else part
        if piece.extension and type_.bits < piece.stride:
            assertion = ops.ASSERT_ZEXT if piece.extension == "zero" else ops.ASSERT_SEXT
            scalar = dag.apply(assertion, scalar, attr=type_.bits)
        scalar = dag.resize(scalar, type_.bits)
        if piece.shift:
            scalar = scalars[piece.first_lane] | scalar << piece.shift
        scalars[piece.first_lane] = scalar
    return dag.build_vector(type_, scalars.values()) if type_.is_vector else scalars[0]


def take_apart(dag: Dag, value: Node, place: Place) -> Iterator[tuple[Piece, Node, int]]:
    """Each piece with its contents, and the bits of those that matter."""
    type_ = value.type
    for piece in place:
        carrier, extension = _carrier(dag, piece, type_), _EXTENSIONS[piece.extension]
        if type_.is_vector and carrier.is_vector:
            lanes = dag.subvector(value, piece.first_lane, piece.lanes)
            part = dag.subvector(dag.resize(lanes, piece.stride, extension), 0, carrier.lanes)
        else:
            part = dag.extract(value, piece.first_lane) if type_.is_vector else value
            part = dag.resize(part >> piece.shift if piece.shift else part, piece.stride, extension)
            if carrier.is_vector:
                part = dag.subvector(dag.splat(part, 1), 0, carrier.lanes)
        lane = ones(
            piece.stride if piece.extension else min(piece.stride, type_.bits - piece.shift)
        )
        yield piece, part, integer(piece.stride).with_lanes(piece.lanes).repeat(lane)
