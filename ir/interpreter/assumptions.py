"""The fast-math that a function's attributes, or a compiler's flags, add to its instructions."""

from __future__ import annotations

import re
from dataclasses import replace

from ir.interpreter.fastmath import FLUSHES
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


_MOVING = ("llvm.masked.", "llvm.vector.insert", "llvm.vector.extract")


def assumed_flags(function: Function) -> frozenset[str]:
    attributes = function.attributes
    stated = [flags for name, flags in _ATTRIBUTES.items() if attributes.get(name) == "true"]
    modes = ",".join(str(x) for name, x in attributes.items() if name.startswith("denormal"))
    flushes = re.search("preserve-?sign|positive-?zero", modes)
    return frozenset([FLUSHES] if flushes else []).union(*stated)


def relaxed(function: Function, flags: frozenset[str]) -> dict[Instruction, Instruction]:
    """A copy with the flags, of each instruction that computes with floating-point numbers."""
    code = [each for block in function.blocks for each in block.instructions] if flags else []
    # A select only moves bits, unless a comparison can make it a minimum or the like.
    moving = {"phi"} if any(each.opcode == "fcmp" for each in code) else {"phi", "select"}
    return {
        each: replace(each, flags=each.flags | flags)
        for each in code
        if each.opcode not in moving and _takes_flags(each)
    }


def _takes_flags(instruction: Instruction) -> bool:
    name = instruction.callee.name if isinstance(instruction.callee, Function) else ""
    parts = (leaf for x in (instruction, *instruction.operands) for _, leaf in leaves(x.type))
    return (
        "fast" in FLAGS.get(instruction.opcode, ())
        and not name.startswith(_MOVING)
        and any(isinstance(element_of(leaf), FloatType) for leaf in parts)
    )
