"""A pointer is its address and, above that, a tag for the object that it is based on.

So whatever moves or selects lanes keeps track of both. A byte of a stored pointer has the tag too.
"""

from __future__ import annotations

import bv
from bv import Term
from difftest.prove.behaviour import Lane
from ir.types import PointerType, ScalarType

TAG_BITS = 16
UNTAGGED = bv.constant(0, TAG_BITS)
"""Of a pointer that came from an integer, or from the caller's memory."""
LOCAL = 1 << (TAG_BITS - 1)


def lane_width(element: ScalarType) -> int:
    return element.bits + TAG_BITS * isinstance(element, PointerType)


def tagged(lane: Lane, tag: Term = UNTAGGED) -> Lane:
    return Lane(bv.concat([lane.bits, tag]), lane.poison)


def address_of(pointer: Lane) -> Lane:
    return type(pointer)(pointer.bits[:64], pointer.poison)


def tag_of(pointer: Lane) -> Term:
    return pointer.bits[-TAG_BITS:]


def is_local(tag: Term) -> Term:
    return tag[-1]


def share_memory(one: Term, other: Term) -> Term:
    """Whether the addresses of pointers with these tags can be compared."""
    return bv.eq(one, other) | ~(is_local(one) | is_local(other))


def advanced(pointer: Lane, distance: Term | int) -> Lane:
    return tagged(Lane(pointer.bits[:64] + distance, pointer.poison), tag_of(pointer))


def is_misaligned(address: Term, alignment: int) -> Term:
    return bv.ne(address[: alignment.bit_length() - 1], 0) if alignment > 1 else bv.FALSE


def overlap(one: Term, size: int, other: Term, other_size: int) -> Term:
    return bv.ult(one - other + (size - 1), size + other_size - 1)
