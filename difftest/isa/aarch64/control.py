"""Branches, traps and hints."""

from __future__ import annotations

import bv
from bv import Term
from difftest.isa.aarch64.flags import CONDITIONS
from difftest.isa.aarch64.step import Rules, Step, spell

RULES = Rules()
HINTS = frozenset(
    ["nop", "bti", "yield", "dmb", "dsb", "isb", "prfm", "prfum"]
    + spell("pac aut", "iasp ibsp").split()
)
"""These do nothing that one thread can see, on a processor with no pointer authentication."""


def _target(step: Step) -> Term:
    return step.read(step.operands[-1], 64) if step.operands else step.cpu.registers["x30"]


@RULES.add("b br ret")
def jump(step: Step) -> None:
    step.cpu.jump(_target(step))


@RULES.add("bl blr")
def call(step: Step) -> None:
    target = _target(step)
    step.cpu.registers["x30"] = bv.constant(step.address + 4, 64)
    step.cpu.jump(target)


@RULES.add(spell("b.", " ".join(CONDITIONS)))
def branch_on_flags(step: Step) -> None:
    step.cpu.jump(_target(step), step.holds(step.mnemonic[2:]))


@RULES.add("cbz cbnz tbz tbnz")
def branch_on_bits(step: Step) -> None:
    tested = step[0] if step.mnemonic[0] == "c" else step[0][step.number(1)]
    step.cpu.jump(_target(step), bv.eq(tested, 0) ^ ("n" in step.mnemonic))


@RULES.add("brk udf")
def trap(step: Step) -> None:
    step.cpu.fault("trap")
