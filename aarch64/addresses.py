"""Fits a sum of nodes to base + offset or base + index * size, and mends what does not fit."""

from __future__ import annotations

from aarch64 import immediates
from dag import ops
from dag.analysis.pattern_match import base_and_offset, splat_value
from dag.node import Node
from dag.types import ones
from isel.target import Address

SCRATCH = "x16"
"""Never allocated: it holds an address that one instruction cannot form."""


def is_scaled_offset(offset: int, size: int) -> bool:
    return offset % size == 0 and 0 <= offset < size << 12


def is_unscaled_offset(offset: int) -> bool:
    return -256 <= offset < 256


def address_of(node: Node, size: int) -> Address:
    """With no size, it is the address itself that is wanted."""
    if not size:
        return Address(symbol=node)
    base, offset = base_and_offset(node)
    if base.op is ops.FRAME_INDEX and abs(offset) < 1 << 30:
        return Address(offset=offset, symbol=base)
    if offset and (is_scaled_offset(offset, size) or is_unscaled_offset(offset)):
        return Address(base, offset=offset)
    if node.op is not ops.ADD:
        return Address(node)
    for base, index in (node.operands, node.operands[::-1]):
        if index.op is ops.SHL and splat_value(index.operands[1]) == size.bit_length() - 1:
            return Address(base, index.operands[0], size)
    return Address(node.operands[0], node.operands[1])


def add_offset(to: str, base: str, offset: int) -> list[str]:
    """Instructions for to = base + offset. Either register may be sp."""
    name, size = "sub" if offset < 0 else "add", abs(offset)
    if not size:
        return [f"mov {to}, {base}"]
    if size >> 24:
        first, *rest = immediates.move_steps(offset & ones(64), 64)
        moves = [f"mov {SCRATCH}, {first}", *(f"movk {SCRATCH}, {step}" for step in rest)]
        return [*moves, f"add {to}, {base}, {SCRATCH}"]
    parts = [part for part in (size & 0xFFF000, size & 0xFFF) if part]
    return [f"{name} {to}, {x}, {immediates.arithmetic(n)}" for x, n in zip((base, to), parts)]
