"""Decides what a difference proves where libm is called, whose last bits no standard fixes."""

from __future__ import annotations

import zlib

import numpy as np

from bv import ieee
from bv.arrays import Array
from ir.interpreter import Lanes, Outcome, library
from ir.interpreter.calls import MathCall
from ir.interpreter.choices import mixed
from ir.keywords import FAST_MATH
from ir.values import Function, Instruction
from transforms.editing import instructions


def strayed(old: Outcome, rows: Array, new: Outcome) -> Array:
    """The inputs for which the new function asks other questions of libm than the old one did."""
    (was, old_inputs), (now, new_inputs) = _questions(old, None), _questions(new, rows)
    differing = np.concatenate([old_inputs[~np.isin(was, now)], new_inputs[~np.isin(now, was)]])
    return np.isin(rows, differing)


def _questions(outcome: Outcome, rows: Array | None) -> tuple[Array, Array]:
    """A key for each lane of each call, and the input that it belongs to."""
    keys, owners = [np.zeros(0, np.uint64)], [np.zeros(0, int)]
    for call in (each for each in outcome.calls if isinstance(each, MathCall)):
        inputs = call.inputs if rows is None else rows[call.inputs]
        key = mixed(inputs.astype(np.uint64)[:, None], zlib.crc32(call.name.encode()) << 32)
        for argument in call.arguments:
            key = mixed(key, argument.bits.astype(np.uint64))
        keys.append(key.ravel())
        owners.append(np.repeat(inputs, key.shape[1]))
    return np.concatenate(keys), np.concatenate(owners)


def is_close(was: Lanes, now: Lanes) -> Array:
    """The floating-point lanes that agree in the first half of their digits, and in their signs."""
    with np.errstate(all="ignore"):
        old, new = (ieee.floats(each.bits) for each in (was, now))
        limits = np.finfo(old.dtype)
        is_near = np.isclose(new, old, float(limits.eps) ** 0.5, float(limits.tiny))
    return is_near & (np.signbit(old) == np.signbit(new)) & now.exact


def returns_one_call(function: Function) -> bool:
    """Whether its result comes straight from its only call, so that no small error can grow."""
    code = instructions(function)
    calls = [
        x
        for x in code
        if isinstance(x.callee, Function) and not x.callee.name.startswith("llvm.") or _is_math(x)
    ]
    returned = [x for each in code if each.opcode == "ret" for x in each.operands]
    is_strict = not any(each.flags & FAST_MATH for each in code)
    return is_strict and len(calls) == 1 and returned == calls and _is_math(calls[0])


def _is_math(each: Instruction) -> bool:
    return isinstance(each.callee, Function) and library.math_function(each.callee) is not None
