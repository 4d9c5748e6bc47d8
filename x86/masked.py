"""Masked loads and stores, and gathers: their instructions and their intrinsics."""

from __future__ import annotations

from collections.abc import Callable

from dag import ops
from dag.analysis.pattern_match import splat_value
from dag.attributes import Access
from dag.machine import Intrinsic, MissingFeature
from dag.node import Node, Op
from dag.types import CHAIN, ValueType, f32, f64, i32, i64
from ir.errors import UnsupportedError
from isel.patterns import ADDRESS, ANY
from x86.registers import VECTORS, XMM, YMM, view_for
from x86.table import Table, suffix

_GATHER_MASK = VECTORS[15]
"""A gather clears its mask, which may share a register with no other operand."""
_NEEDS = {
    **dict.fromkeys((ops.MLOAD, ops.MSTORE), ("avx", "avx512vl avx512bw")),
    ops.MGATHER: ("avx2", None),
    ops.MSCATTER: ("avx512vl", None),
    **dict.fromkeys((ops.EXPAND_LOAD, ops.COMPRESS_STORE), ("avx512vl", "avx512vl avx512vbmi2")),
}
"""The features for lanes of 32 or 64 bits, and those for narrower ones."""


def indexed_by(type_: ValueType) -> Callable[[Node], bool]:
    return lambda access: access.operands[1 + (access.type is CHAIN)].operands[1].type is type_


def gives_zeros(load: Node) -> bool:
    """In the lanes that are off."""
    return len(load.operands) == 3


def is_native(op: Op, type_: ValueType, features: frozenset[str]) -> bool:
    """Whether a masked access to such lanes has an instruction, at any size."""
    if not type_.has_regular_lanes or type_.bits > 64:
        return False
    needs = _NEEDS[op][type_.bits < 32]
    return needs is not None and features.issuperset(needs.split())


def add_masked_rows(t: Table) -> None:
    for lane in (i32, i64, f32, f64):
        as_integer = not lane.is_float and "avx2" in t.features
        kind = suffix(lane) if as_integer else "p" + suffix(lane.with_bits(lane.bits, True))
        for size in (XMM, YMM):
            type_, name = lane.with_size(size), f"{'p' * as_integer}maskmov{kind}"
            asm = f"{name} {{d:v}}, {{1:v}}, {{0:/v}}"
            t.sse((ops.MLOAD, ADDRESS, ANY), type_, asm, "avx", when=gives_zeros)
            asm = f"{name} {{1:/v}}, {{2:v}}, {{0:v}}"
            t.sse((ops.MSTORE, type_, ADDRESS, ANY), CHAIN, asm, "avx", size)
            for index_lane in (i32, i64):
                lanes = size // max(lane.bits, index_lane.bits)
                result, index = (x.with_size(max(XMM, lanes * x.bits)) for x in (lane, index_lane))
                name = f"{'p' * as_integer}gather{suffix(index_lane)}{kind}"
                t.sse(
                    (ops.MGATHER, ADDRESS, ANY, ANY),
                    result,
                    f"{name} {{d:v}}, {{0:{view_for(index.size)}}}, {{1:v}}",
                    "avx2",
                    when=indexed_by(index),
                    tied=2,
                    writes_early=True,
                    fixed={1: _GATHER_MASK},
                    clobbers=(_GATHER_MASK,),
                )


def _load(type_: ValueType, chain: Node, address: Node, mask: Node) -> Node:
    access = Access(type_.bytes, 1)
    return chain.dag.node(ops.MLOAD, type_, chain, address, mask.as_integer(), attr=access)


def _store(_: ValueType, chain: Node, address: Node, mask: Node, value: Node) -> Node:
    operands = chain, value, address, mask.as_integer()
    return chain.dag.node(ops.MSTORE, CHAIN, *operands, attr=Access(value.type.bytes, 1))


def _gather(
    type_: ValueType, chain: Node, other: Node, base: Node, index: Node, mask: Node, scale: Node
) -> Node:
    dag, factor = chain.dag, splat_value(scale)
    if factor not in (1, 2, 4, 8):
        raise UnsupportedError("the scale of a gather must be 1, 2, 4 or 8")
    address = dag.node(ops.LANE_ADDRESSES, i64, base, index, attr=factor)
    operands = chain, address, mask.as_integer(), other
    return dag.node(ops.MGATHER, type_, *operands, attr=Access(type_.bits // 8, 1))


_INTRINSICS: dict[str, Intrinsic] = {
    "avx2.gather": _gather,
    **dict.fromkeys(("avx.maskload", "avx2.maskload"), _load),
    **dict.fromkeys(("avx.maskstore", "avx2.maskstore"), _store),
}


def find_masked_intrinsic(name: str, features: frozenset[str]) -> Intrinsic | None:
    architecture, feature, family, *_ = *name.split("."), "", ""
    found = _INTRINSICS.get(f"{feature}.{family}") if architecture == "x86" else None
    if found is not None and feature not in features:
        raise MissingFeature(feature)
    return found
