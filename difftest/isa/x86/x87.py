"""The x87 moves with which llc returns a third and fourth float or double."""

from __future__ import annotations

import bv
from difftest.isa.x86.floats import converted
from difftest.isa.x86.registers import X87
from difftest.isa.x86.step import Definitions, Step

define = Definitions()

_CONSTANTS = {"fldz": 0, "fld1": 0x3FF << 52}


@define("fld fldz fld1")
def push(step: Step) -> None:
    """A signalling NaN becomes quiet. It is assumed that the stack has room."""
    x = step.source() if step.operands else bv.constant(_CONSTANTS[step.name], 64)
    top = step.processor.assumed(converted(x, 64) if x.width == 32 else bv.with_nan(x, x))
    step.registers.update(zip(X87, [top, *(step.registers[name] for name in X87)]))


@define("fstp")
def pop(step: Step) -> None:
    top = step.registers["st0"]
    step.result(converted(top, 32) if step.width == 32 else top)
    rest = [step.registers[name] for name in X87[1:]]
    step.registers.update(zip(X87, [*rest, step.processor.unspecified(64)]))


@define("fxch")
def exchange(step: Step) -> None:
    top, other = step.registers["st0"], step.source()
    step.registers["st0"] = other
    step.write(step.operands[-1], top)


@define("fchs")
def negate(step: Step) -> None:
    step.registers["st0"] = bv.fneg(step.registers["st0"])
