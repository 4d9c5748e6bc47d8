"""Turns all the values that IR allows a lane into one of them, drawn at random.

The interpreter's sets of values may be too large. That is safe in what a result is compared with,
and in the result itself it would be a false alarm. A run that samples gives only what can happen.
Undef is chosen anew at each use, so it stays undef wherever it is only moved.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from bv.arrays import Array, from_bytes, ones, sign_bit, spread
from ir.interpreter import library
from ir.interpreter.lanes import (
    CONTAGIOUS,
    EITHER,
    NAN,
    POISON,
    UNDEF,
    Datum,
    Lanes,
    each_leaf,
    sparse,
)
from ir.values import Function, Instruction

_MOVED_OPERANDS = {
    **dict.fromkeys(("extractelement", "extractvalue", "load", "freeze"), (0,)),
    **dict.fromkeys(("bitcast", "trunc", "zext"), (0,)),
    **dict.fromkeys(("shufflevector", "insertelement", "insertvalue", "store"), (0, 1)),
    **dict.fromkeys(("and", "or", "xor"), (0, 1)),
    "select": (1, 2),
}
"""With no flags, each undef bit of the result can be 0 or 1, whatever the others are."""


def sample(rng: np.random.Generator, source: Instruction | None, value: Lanes) -> Lanes:
    """`source` made the value, unless it is an argument or a constant. Poison and undef stay."""
    if value.unknown is None:
        return Lanes(value.width, value.bits, None, value.marks)
    width, undef = value.width, value.undef
    marks = None if value.marks is None else sparse(value.marks & CONTAGIOUS)
    if np.array_equal(undef, value.unknown):
        return Lanes(width, value.bits, value.unknown, marks)
    noise, flags = _noise(rng, value), source.flags if source else ()
    is_nan, has_twin = value.marked(NAN), value.marked(EITHER)
    may_change_sign = is_nan & ~has_twin
    if "nsz" in flags:
        may_change_sign |= (value.bits & ones(width - 1)) == 0
    flips = noise & spread(may_change_sign, width) & sign_bit(width)
    flips |= spread(has_twin & ~is_nan & ((noise & 1) != 0), width)
    if "afn" in flags:
        is_ordinary = ((value.bits << 1) & ones(width) != 0) & (value.bits >> (width - 2) & 1 == 0)
        flips |= noise & spread(is_ordinary, width) & 1
    if source is not None and source.opcode == "freeze":
        flips = value.bits ^ _any_value(rng, value)
    return Lanes(width, value.bits ^ flips & value.unknown, sparse(undef), marks)


def resolve_undef(
    rng: np.random.Generator, user: Instruction, operands: list[Datum]
) -> list[Datum]:
    """Gives a value to each undef that the instruction computes with."""
    moved: tuple[int, ...] | range = () if user.flags else _MOVED_OPERANDS.get(user.opcode, ())
    if isinstance(callee := user.callee, Function) and not library.is_known(callee):
        moved = () if callee.name.startswith("llvm.") else range(len(operands))
    # Whatever is added to a lane that can be anything, it can still be anything.
    resolve = partial(_resolved, rng, user.opcode in ("add", "sub") and not user.flags)
    return [x if n in moved else each_leaf(resolve, x) for n, x in enumerate(operands)]


def _resolved(rng: np.random.Generator, keeps_whole: bool, value: Lanes) -> Lanes:
    if value.unknown is None or value.marks is None:
        return value
    is_kept = keeps_whole & (value.unknown == ones(value.width))
    bits = value.bits ^ (value.bits ^ _any_value(rng, value)) & value.unknown
    marks = value.marks & (POISON | is_kept * UNDEF)
    return Lanes(value.width, bits, sparse(spread(is_kept, value.width)), sparse(marks))


def _noise(rng: np.random.Generator, like: Lanes) -> Array:
    rows, count = like.bits.shape
    data = rng.integers(0, 256, (rows, -(-like.width * count // 8)), np.uint8)
    return from_bytes(data, like.width, count)


def _any_value(rng: np.random.Generator, like: Lanes) -> Array:
    """As often a value at some boundary as a random one."""
    top = sign_bit(like.width)
    edges = Lanes.of(like.width, [0, 1, -1, top, top - 1]).bits
    choices = rng.integers(0, 2 * len(edges), like.bits.shape)
    return np.where(choices < len(edges), edges[choices % len(edges)], _noise(rng, like))
