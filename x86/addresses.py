"""Fits a sum of nodes to base + index * scale + offset."""

from __future__ import annotations

from dag import ops
from dag.node import Node
from dag.patterns import signed_splat, splat_value
from isel.target import Address

_MAX_OFFSET = 1 << 30
"""Leaves room in 32 bits for the position of a stack slot."""


def address_of(node: Node) -> Address:
    for depth in (3, 2, 1):
        terms = _terms(node, depth)
        offset = sum(signed_splat(term) or 0 for term in terms)
        variables = [term for term in terms if term.op is not ops.CONSTANT]
        if abs(offset) < _MAX_OFFSET and (address := _fit(variables, offset)):
            return address
    return Address(node)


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
    if len(terms) == 1 and terms[0].op is ops.GLOBAL_ADDRESS:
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
        address = address._replace(index=index.operands[0] if scale > 1 else index, scale=scale)
    return address
