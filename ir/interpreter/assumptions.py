"""The fast-math that a function's attributes, or a compiler's flags, add to its instructions."""

from __future__ import annotations

from dataclasses import replace

from ir.keywords import FAST_MATH, FLAGS
from ir.types import FloatType, element_of, leaves
from ir.values import Function, Instruction

_ATTRIBUTES = {
    "no-nans-fp-math": {"nnan"},
    "no-infs-fp-math": {"ninf"},
    "no-signed-zeros-fp-math": {"nsz"},
    "approx-func-fp-math": {"afn"},
    "less-precise-fpmad": {"contract"},
    "unsafe-fp-math": FAST_MATH - {"nnan", "ninf"},
}


def assumed_flags(function: Function) -> frozenset[str]:
    stated = (
        flags for name, flags in _ATTRIBUTES.items() if function.attributes.get(name) == "true"
    )
    return frozenset().union(*stated)


def with_flags(instruction: Instruction, flags: frozenset[str]) -> Instruction:
    """A copy that has the flags, if it works on floating-point numbers."""
    if flags <= instruction.flags or "fast" not in FLAGS.get(instruction.opcode, ()):
        return instruction
    parts = (leaf for x in (instruction, *instruction.operands) for _, leaf in leaves(x.type))
    if not any(isinstance(element_of(leaf), FloatType) for leaf in parts):
        return instruction
    return replace(instruction, flags=instruction.flags | flags)
