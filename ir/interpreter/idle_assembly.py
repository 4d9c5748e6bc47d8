"""Inline assembly that does nothing. Tests use it to force spills, and programs to hide a value."""

from __future__ import annotations

import re

import numpy as np

from ir.interpreter.context import Context, Operation
from ir.interpreter.lanes import Datum, Lanes
from ir.types import LaneType, element_of, lane_count, leaves
from ir.values import Instruction, Opaque

_IDLE = re.compile(r'asm (?:sideeffect )?"(?:nop| |\\0[9A]|(?:#|//)[^"\\]*+)*+", "([^"]*)"')


def idle_operation(call: Instruction) -> Operation | None:
    """An output is the input that is tied to it, or else whatever its register held."""
    found = _IDLE.fullmatch(call.callee.text) if isinstance(call.callee, Opaque) else None
    if found is None:
        return None
    constraints = [each for each in found[1].split(",") if each[:1] not in ("", "~")]
    outputs = [n for n, each in enumerate(constraints) if each[0] == "=" and "*" not in each]
    passed = [each for n, each in enumerate(constraints) if n not in outputs]
    types = [leaf for _, leaf in leaves(call.type)]
    if (len(outputs), len(passed)) != (len(types), len(call.operands)):
        return None
    tied = [passed.index(str(n)) if str(n) in passed else None for n in outputs]
    if any(n is not None and call.operands[n].type != type_ for n, type_ in zip(tied, types)):
        return None

    def operation(at: Context, *operands: Lanes) -> Datum | None:
        results = tuple(_held(at, x) if n is None else operands[n] for n, x in zip(tied, types))
        return results[0] if isinstance(call.type, LaneType) else results or None

    return operation


def _held(at: Context, type_: LaneType) -> Lanes:
    shape = len(at.inputs), lane_count(type_)
    return Lanes.blank(element_of(type_).bits, shape).with_unknown(np.ones(shape, bool))
