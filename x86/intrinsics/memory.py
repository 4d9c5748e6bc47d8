"""The intrinsics that take the chain. A pointer is an `i64`."""

from __future__ import annotations

from functools import partial

from dag.attributes import Access
from dag.node import Node
from dag.types import ValueType
from x86.intrinsics import nodes as own
from x86.intrinsics.entries import Line, as_node


def _load(type_: ValueType, chain: Node, address: Node) -> Node:
    return chain.dag.load(type_, chain, address, Access(type_.bytes, 1))


def _fence(name: str, type_: ValueType, chain: Node) -> Node:
    return chain.dag.node(own.FENCE, type_, chain, attr=name)


def _flush(type_: ValueType, chain: Node, address: Node) -> Node:
    return chain.dag.node(own.CLFLUSH, type_, chain, address, attr=Access(1, 1))


TABLE: list[Line] = [
    ("sse3.ldu.dq avx.ldu.dq.256", "b ch i64", _load),
    ("sse2.maskmov.dqu", "ch ch b b i64", as_node(own.MASKMOVDQU)),
    ("sse2.clflush", "ch ch i64", _flush),
    ("sse.sfence", "ch ch", partial(_fence, "sfence")),
    *((f"sse2.{name}", "ch ch", partial(_fence, name)) for name in ("lfence", "mfence", "pause")),
    # IR cannot see registers, and the epilogue clears their upper halves where that is needed.
    ("avx.vzero{all,upper}", "ch ch", lambda _, chain: chain),
]
