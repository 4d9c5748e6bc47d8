"""What a compiler made of a function, as the names of its instructions."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Sequence
from itertools import pairwise

from difftest.check.extensions import functions_of
from difftest.program import Program
from difftest.reduce.tidy import instructions
from ir.intrinsics import base_name
from ir.types import LaneType, VectorType, element_of
from ir.values import Function, Instruction


def mnemonics(program: Program) -> list[str]:
    """In order, without those of a caller that was added for the check."""
    if program.file is None:
        return re.findall(r"(?m)^\s*([a-z][\w.]*)(?![\w.]*:)", program.text)
    own = (code for symbol, code in functions_of(program) if not symbol.name.startswith("call."))
    return [each.mnemonic for code in own for each in code]


def operation(instruction: Instruction) -> str:
    callee = instruction.callee
    if isinstance(callee, Function) and callee.name.startswith("llvm."):
        return base_name(callee.name).removeprefix("llvm.").removeprefix("experimental.")
    return instruction.opcode


def of_code(names: Sequence[str]) -> frozenset[int]:
    return _hashed([*names, *map(" ".join, pairwise(names))])


def of_rewrite(before: Function, after: Function) -> frozenset[int]:
    """Each instruction, and each with its user, that a pass made or did away with."""
    old, new = _uses(before), _uses(after)
    return _hashed([*(f"-{each}" for each in old - new), *(f"+{each}" for each in new - old)])


def _uses(function: Function) -> set[str]:
    def name(each: Instruction) -> str:
        is_bool = isinstance(each.type, LaneType) and element_of(each.type).bits == 1
        shape = "v" * isinstance(each.type, VectorType) + "1" * is_bool
        return f"{operation(each)}{each.predicate}{shape}"

    body = instructions(function)
    used = ((x, each) for each in body for x in each.operands if isinstance(x, Instruction))
    return {*map(name, body), *(f"{name(x)} {name(user)}" for x, user in used)}


def _hashed(names: Iterable[str]) -> frozenset[int]:
    return frozenset(zlib.crc32(name.encode()) for name in names)
