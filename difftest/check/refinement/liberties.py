"""Takes the liberties that fast-math flags give, to see whether the old function allowed them."""

from __future__ import annotations

from collections.abc import Iterator

from difftest.check.refinement.reading import copies_of, definitions
from ir.interpreter.assumptions import assumed_flags
from ir.keywords import FLOAT_BINARY
from ir.values import Function, Instruction, Module, Value
from transforms.builder import Builder
from transforms.constants import floating
from transforms.editing import instructions
from transforms.effects import intrinsic_of

_REORDERING = frozenset({"reassoc", "contract", "arcp", "afn"})
_ORDERED = ("vector.reduce.fadd", "vector.reduce.fmul")
_MATTERS_TO = {
    "reassoc": ("fadd", "fsub", "fmul", *_ORDERED),
    "contract": ("fadd", "fsub", "fmul"),
    "arcp": ("fdiv",),
    "afn": ("sqrt",),
}


def variants(before: Function, after: Function) -> Iterator[Function]:
    """The new function as it is written, which its flags allow too. Then, for each flag that the
    old one lacks somewhere, a function that makes use of it."""
    yield _variant(after, "")
    for flag in _MATTERS_TO:
        if not all(_has(before, flag)) and any(_has(after, flag)):
            yield _variant(after, flag)


def _has(entry: Function, flag: str) -> Iterator[bool]:
    for function in definitions(entry):
        for each in instructions(function):
            if _kind(each) in _MATTERS_TO[flag]:
                yield flag in each.flags | assumed_flags(function)


def _kind(each: Value) -> str:
    return intrinsic_of(each) or getattr(each, "opcode", "")


def _variant(entry: Function, flag: str) -> Function:
    functions = copies_of(entry)
    for function in functions:
        builder = Builder(Module(""), function)
        free = (
            {x for x in instructions(function) if flag in x.flags and _kind(x) in _MATTERS_TO[flag]}
            if flag
            else set()
        )
        for block in function.blocks:
            written, block.instructions = block.instructions, []
            builder.at_end(block)
            for each in written:
                is_kept = each in free and each.opcode not in FLOAT_BINARY
                each.flags -= _REORDERING - {flag} if is_kept else _REORDERING
                if each in free and not is_kept:
                    _take(flag, each, free, builder)
                block.instructions.append(each)
    return functions[0]


def _take(flag: str, each: Instruction, free: set[Instruction], builder: Builder) -> None:
    """New instructions have no flags, so they make no poison of their own."""
    a, b = each.operands
    if flag == "arcp":
        each.opcode, each.operands = "fmul", [a, builder.binary("fdiv", floating(b.type, 1), b)]
        return
    inner_opcode = "fmul" if flag == "contract" else each.opcode
    inner = next((x for x in (a, b) if x in free and _kind(x) == inner_opcode), None)
    if not isinstance(inner, Instruction):
        return
    (x, y), other = inner.operands, b if inner is a else a
    if flag == "reassoc" and each.opcode != "fsub":
        each.operands = [x, builder.binary(each.opcode, y, other)]
    elif flag == "contract" and each.opcode != "fmul":
        if each.opcode == "fsub" and inner is a:
            other = builder.add(Instruction(other.type, "fneg", [other]))
        elif each.opcode == "fsub":
            x = builder.add(Instruction(x.type, "fneg", [x]))
        each.opcode, each.operands = "call", [x, y, other]
        each.callee = builder.declare("llvm.fma", each.type, each.operands)
        each.argument_attributes = [{}, {}, {}]
