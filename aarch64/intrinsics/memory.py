"""The intrinsics that load and store several vectors at once, as plain accesses and shuffles."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from dag.analysis.pattern_match import splat_value
from dag.attributes import Access
from dag.machine import Intrinsic
from dag.node import Node
from dag.types import ValueType
from ir.errors import UnsupportedError


def _read(type_: ValueType, lanes: int, chain: Node, address: Node) -> Node:
    whole = type_.with_lanes(lanes)
    return chain.dag.load(whole, chain, address, Access(whole.bytes, 1))


def _lane(index: Node, type_: ValueType) -> int:
    lane = splat_value(index)
    if lane is None or lane >= type_.lanes:
        raise UnsupportedError(f"the lane must be a constant below {type_.lanes}")
    return lane


def _load(
    ways: int, each: Callable[[int], int], place: Callable[[int, int, int], int]
) -> Intrinsic:
    """`each` gives how many lanes are read for a vector, and `place` where one of them lies."""

    def build(type_: ValueType, chain: Node, address: Node) -> list[Node]:
        lanes = type_.lanes
        data = _read(type_, ways * each(lanes), chain, address)
        return [
            chain.dag.permute([data], (place(way, lane, lanes) for lane in range(lanes)))
            for way in range(ways)
        ]

    return build


def _load_lanes(type_: ValueType, chain: Node, *operands: Node) -> list[Node]:
    *vectors, index, address = operands
    data, lane, lanes = _read(type_, len(vectors), chain, address), _lane(index, type_), type_.lanes
    return [
        chain.dag.permute([old, data], (lanes + way if i == lane else i for i in range(lanes)))
        for way, old in enumerate(vectors)
    ]


def _write(chain: Node, address: Node, vectors: Sequence[Node], mask: Sequence[int]) -> Node:
    data = chain.dag.permute(vectors, mask)
    return chain.dag.store(chain, data, address, Access(data.type.bytes, 1))


def _store(interleaves: bool) -> Intrinsic:
    def build(_: ValueType, chain: Node, *operands: Node) -> Node:
        *vectors, address = operands
        ways, lanes = len(vectors), vectors[0].type.lanes
        mask = [i % ways * lanes + i // ways if interleaves else i for i in range(ways * lanes)]
        return _write(chain, address, vectors, mask)

    return build


def _store_lanes(_: ValueType, chain: Node, *operands: Node) -> Node:
    *vectors, index, address = operands
    type_ = vectors[0].type
    mask = range(_lane(index, type_), len(vectors) * type_.lanes, type_.lanes)
    return _write(chain, address, vectors, mask)


def _of(ways: int) -> dict[str, Intrinsic]:
    return {
        f"ld{ways}": _load(ways, lambda lanes: lanes, lambda way, lane, _: lane * ways + way),
        f"ld{ways}r": _load(ways, lambda _: 1, lambda way, *_: way),
        f"ld1x{ways}": _load(ways, lambda lanes: lanes, lambda way, lane, n: way * n + lane),
        f"ld{ways}lane": _load_lanes,
        f"st{ways}": _store(interleaves=True),
        f"st1x{ways}": _store(interleaves=False),
        f"st{ways}lane": _store_lanes,
    }


def structure_accesses() -> dict[str, Intrinsic]:
    return _of(2) | _of(3) | _of(4)
