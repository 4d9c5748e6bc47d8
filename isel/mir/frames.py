"""What the prologues and epilogues of all targets have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from dag import ops
from dag.attributes import Call, Slot
from dag.node import Node
from ir.types import I64, PTR, VOID, FunctionType
from ir.values import Function as IrFunction
from ir.values import Global, Variable
from isel.mir.layout import CANARY, instructions_of
from isel.mir.machine import Block, Function, Instruction, Memory
from isel.selected import Selected

CANARY_SLOT = Memory(symbol=CANARY)
GUARD = Variable(PTR, "__stack_chk_guard", value_type=I64)
SMASHED = IrFunction(PTR, "__stack_chk_fail", signature=FunctionType(VOID, ()), arguments=[])


def direct_callee(node: Node) -> Global | None:
    """The `Immediate` of a call by name. With `nonlazybind`, the address is loaded instead."""
    if node.op is not ops.GLOBAL_ADDRESS:
        return None
    symbol = node.symbol
    is_bound_early = isinstance(symbol, IrFunction) and "nonlazybind" in symbol.attributes
    return None if is_bound_early and symbol.is_preemptible else symbol


def call_of(step: Instruction) -> Call | None:
    return step.origin.attr_as(Selected).call if step.op is ops.CALL and step.origin else None


def is_tail_call(step: Instruction) -> bool:
    call = call_of(step)
    return call is not None and call.is_tail


def calls_of(function: Function) -> list[Instruction]:
    """Those that come back."""
    return [x for x in instructions_of(function) if x.op is ops.CALL and not is_tail_call(x)]


def exits_of(function: Function) -> list[Block]:
    """The blocks that leave. After this, the last instruction of each is what does so."""
    exits = []
    for block in function.blocks:
        code = block.instructions
        if code and code[-1].op is ops.RET:
            del code[next((i + 1 for i, x in enumerate(code) if is_tail_call(x)), len(code)) :]
            exits.append(block)
    return exits


def handed_over(exit_: Instruction) -> Iterator[tuple[Memory, Memory]]:
    """Each word of a tail call's stack arguments, and the word of the caller's that it replaces.

    They are built in the frame first, since one may be made from another.
    """
    if call := call_of(exit_):
        for offset in range(0, call.stack.bytes, 8):
            yield (
                Memory(symbol=Slot("outgoing", offset, 8, 8)),
                Memory(symbol=Slot("incoming", offset, 8, 8)),
            )


def mark_second_returns(function: Function, mark: Callable[[], Instruction]) -> None:
    """`longjmp` comes back by an indirect branch."""
    for block in function.blocks:
        code = []
        for step in block.instructions:
            code.append(step)
            if (call := call_of(step)) and call.returns_twice:
                code.append(mark())
        block.instructions[:] = code


def add_epilogues(
    function: Function, exits: list[Block], epilogue: Callable[[Instruction], list[Instruction]]
) -> None:
    """The code that follows an exit still has the frame, so the unwinder's rules are put back."""
    for block in exits:
        code = block.instructions
        steps = epilogue(code[-1])
        first = next((step for step in steps if step.unwinding), None)
        if first is not None and block is not function.blocks[-1]:
            first.unwinding = ("remember_state", *first.unwinding)
            code[-1] = replace(code[-1], unwinding=("restore_state",))
        code[-1:-1] = steps


def unwinding(step: Instruction, *rules: str) -> Instruction:
    step.unwinding += rules
    return step
