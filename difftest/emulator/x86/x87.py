"""The x87 stack, as far as llc uses it to return a third and fourth float or double.

Nothing is computed there, so each register is kept as a double.
"""

from __future__ import annotations

from difftest.emulator.errors import UnsupportedInstruction
from difftest.emulator.x86.emitter import Emitter, Rules
from difftest.emulator.x86.operands import Operand, x87_register
from difftest.emulator.x86.scratch import (
    splat,
)

RULES = Rules()

_TOP = x87_register(0)
_ONE = 0x3FF << 52


def _move_registers(e: Emitter, sources: range, distance: int) -> None:
    for n in sources:
        e.emit(f"movq xmm0, {x87_register(n)}; movq {x87_register(n + distance)}, xmm0")


def _float_or_double(e: Emitter) -> Operand:
    if e.source.size not in (4, 8):
        raise UnsupportedInstruction(str(e.instruction))
    return e.source


@RULES.add("fld fldz fld1")
def push(e: Emitter) -> None:
    """As on hardware, a signalling NaN becomes quiet."""
    if e.operands:
        e.load("xmm1", _float_or_double(e))
        quieten = f"{splat('xmm2', _ONE, 8)}; mulsd xmm1, xmm2"
        e.emit("cvtss2sd xmm1, xmm1" if e.source.size == 4 else quieten)
    else:
        e.emit(splat("xmm1", _ONE if e.name == "fld1" else 0, 8))
    _move_registers(e, range(6, -1, -1), 1)
    e.store(_TOP, "xmm1")


@RULES.add("fstp")
def pop(e: Emitter) -> None:
    e.load("xmm1", _TOP)
    e.emit("cvtsd2ss xmm1, xmm1" if _float_or_double(e).size == 4 else "")
    e.store(e.destination, "xmm1")
    _move_registers(e, range(1, 8), -1)


@RULES.add("fxch")
def exchange(e: Emitter) -> None:
    e.emit(f"movq xmm0, {_TOP}; movq xmm1, {e.source}; movq {_TOP}, xmm1; movq {e.source}, xmm0")


@RULES.add("fchs")
def negate(e: Emitter) -> None:
    e.emit(f"{splat('xmm1', 1 << 63, 8)}; movq xmm0, {_TOP}; pxor xmm0, xmm1; movq {_TOP}, xmm0")
