"""Fits a sum of nodes to base + index * scale + offset."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import base_and_offset, signed_splat, splat_value
from dag.node import Node
from isel.target import Address

_MAX_OFFSET = 1 << 30
"""Leaves room in 32 bits for the position of a stack slot."""


def address_of(node: Node) -> Address:
    if node.op is ops.LANE_ADDRESSES:
        base, offset = base_and_offset(node.operands[0])
        if abs(offset) >= _MAX_OFFSET:
            base, offset = node.operands[0], 0
        return Address(base, node.operands[1], node.immediate, offset)
    for depth in (3, 2, 1):
        terms = _terms(node, depth)
        offset = sum(signed_splat(term) or 0 for term in terms)
        variables = [term for term in terms if term.op is not ops.CONSTANT]
        if abs(offset) < _MAX_OFFSET and (address := _fit(variables, offset)):
            return address
    return Address(node)


def is_far_symbol(node: Node) -> bool:
    """Whether it is an address that only the global offset table has."""
    return node.op is ops.GLOBAL_ADDRESS and node.symbol.is_preemptible


def is_worth_lea(node: Node) -> bool:
    """Whether the address does more than one addition."""
    address = address_of(node)
    if address.base is node:
        return False
    parts = (address.base, address.index, address.offset or None)
    return address.symbol is not None or address.scale > 1 or None not in parts


def _terms(node: Node, depth: int) -> list[Node]:
    if node.op is not ops.ADD or not depth:
        return [node]
    return [term for operand in node.operands for term in _terms(operand, depth - 1)]


def _scale(node: Node) -> int:
    amount = splat_value(node.operands[1]) if node.op is ops.SHL else None
    return 1 << amount if amount in (1, 2, 3) and amount else 1


def _fit(terms: list[Node], offset: int) -> Address | None:
    if len(terms) == 1 and terms[0].op is ops.GLOBAL_ADDRESS and not is_far_symbol(terms[0]):
        return Address(offset=offset, symbol=terms[0])
    if not 1 <= len(terms) <= 2:
        return None
    base, *others = sorted(terms, key=lambda term: (term.op is not ops.FRAME_INDEX, _scale(term)))
    address = (
        Address(offset=offset, symbol=base)
        if base.op is ops.FRAME_INDEX
        else Address(base, offset=offset)
    )
    for index in others:
        scale = _scale(index)
        if scale > 1:
            index, step = base_and_offset(index.operands[0])
            if abs(offset + step * scale) >= _MAX_OFFSET:
                index, step = others[0].operands[0], 0
            offset += step * scale
        address = address._replace(index=index, scale=scale, offset=offset)
    return address
