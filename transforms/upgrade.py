"""Respells a function that was written for an older LLVM, so that passes meet one form only."""

from __future__ import annotations

from ir.intrinsics import is_generic
from ir.keywords import CONSTANT_OPCODES
from ir.types import LaneType, alignment, element_of
from ir.values import Expression, Function, Instruction, Scalar, Value
from transforms.builder import Builder
from transforms.editing import clone
from transforms.effects import intrinsic_of

_ALIGNMENT_OPERANDS = {"masked.load": 1, "masked.gather": 1, "masked.store": 2, "masked.scatter": 2}


def upgrade(builder: Builder) -> None:
    """The builder's module declares each generic intrinsic anew, under its full name."""
    blocks = builder.function.blocks
    for block in blocks:
        builder.output = []
        for each in block.instructions:
            if each.opcode != "phi":
                each.operands = [_spelled_out(builder, operand) for operand in each.operands]
            if isinstance(each.callee, Function) and is_generic(each.callee.name):
                _drop_old_operand(each)
                each.callee = builder.declare(each.callee.name, each.type, each.call_arguments)
            builder.output.append(each)
        block.instructions = builder.output
    for phi in [each for block in blocks for each in block.instructions if each.opcode == "phi"]:
        incoming = dict(zip(phi.blocks, phi.operands))
        for source, value in incoming.items():
            builder.output = []
            incoming[source] = _spelled_out(builder, value)
            source.instructions[-1:-1] = builder.output
        phi.operands = [incoming[source] for source in phi.blocks]


def _drop_old_operand(call: Instruction) -> None:
    """LLVM 22 moved the alignment of a masked access into an attribute of its pointer."""
    index = _ALIGNMENT_OPERANDS.get(intrinsic_of(call))
    if index is not None and len(call.operands) == 4:
        stated = call.operands.pop(index)
        del call.argument_attributes[index]
        accessed = call.type if index == 1 else call.operands[0].type
        assert isinstance(stated, Scalar) and isinstance(accessed, LaneType)
        call.argument_attributes[index - 1]["align"] = stated.bits or alignment(
            element_of(accessed)
        )


def _spelled_out(builder: Builder, value: Value) -> Value:
    """Most kinds of constant expression are gone, and have to be instructions."""
    if not isinstance(value, Expression):
        return value
    made = clone(value.instruction)
    made.operands = [_spelled_out(builder, operand) for operand in made.operands]
    if made.opcode in CONSTANT_OPCODES and made.operands == value.instruction.operands:
        return value
    return builder.add(made)
