"""Instructions that move the bits of vectors about, or treat all bits alike."""

from __future__ import annotations

import operator
from collections.abc import Callable

import bv
from bv import Term
from difftest.isa.aarch64.integer import reversed_within
from difftest.isa.aarch64.step import Rules, Step, spell

RULES = Rules()


def _spread(step: Step, index: int) -> Term:
    """An operand as wide as the destination. A constant or an element goes in every lane."""
    value, size = step[index], step.width * step.operands[0].lanes
    if step.operands[index].kind == "vector" and step.operands[index].lanes > 1:
        return value
    return bv.concat([bv.extend(value, step.width, step.mnemonic == "smov")] * (size // step.width))


@RULES.add("mov fmov movi dup umov smov")
def move(step: Step) -> None:
    step.give(_spread(step, 1))


@RULES.add("mvn mvni")
def invert(step: Step) -> None:
    step.give(~_spread(step, 1))


def _bitwise(mnemonic: str, function: Callable[[Term, Term], Term]) -> None:
    """With a constant, the destination is the first source."""
    RULES.add(mnemonic)(lambda step: step.give(function(step[-2], _spread(step, -1))))


_bitwise("and", operator.and_)
_bitwise("orr", operator.or_)
_bitwise("eor", operator.xor)
_bitwise("bic", lambda a, b: a & ~b)
_bitwise("orn", lambda a, b: a | ~b)
RULES.whole("eor3", lambda a, b, c: a ^ b ^ c)
RULES.whole("bcax", lambda a, b, c: a ^ b & ~c)


@RULES.add("bsl bit bif")
def select_bits(step: Step) -> None:
    order = {"bsl": (0, 1, 2), "bit": (2, 1, 0), "bif": (2, 0, 1)}[step.mnemonic]
    mask, yes, no = (step[index] for index in order)
    step.give(mask & yes | ~mask & no)


@RULES.add("rev16 rev32 rev64")
def reverse_lanes(step: Step) -> None:
    step.give(reversed_within(step[1], int(step.mnemonic[3:]), step.width))


@RULES.add("ext")
def extract_from_pair(step: Step) -> None:
    step.give(bv.concat([step[1], step[2]])[8 * step.number(3) :][: step[1].width])


@RULES.add(spell("zip uzp trn", "1 2"))
def permute(step: Step) -> None:
    a, b, part = step.lanes(1), step.lanes(2), int(step.mnemonic[3]) - 1
    if step.mnemonic.startswith("uzp"):
        step.give((a + b)[part::2])
        return
    half = len(a) // 2
    taken = (
        slice(part, None, 2) if step.mnemonic[0] == "t" else slice(part * half, (part + 1) * half)
    )
    step.give(lane for pair in zip(a[taken], b[taken]) for lane in pair)


@RULES.add("tbl tbx")
def look_up(step: Step) -> None:
    table = [byte for each in step.operands[1].parts for byte in bv.lanes(step.read(each), 8)]
    indices = step.lanes(2)
    others = step.lanes(0) if step.mnemonic == "tbx" else [bv.constant(0, 8)] * len(indices)
    step.give(bv.pick(index, table, other) for index, other in zip(indices, others))
