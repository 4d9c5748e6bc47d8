"""Wraps a selected instruction in just enough code to run it alone."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from dag import ops
from dag.attributes import Slot
from dag.lone_instruction import LoneInstruction
from dag.node import Node
from dag.types import CHAIN, FLAGS, i64
from ir.types import PTR
from ir.values import Global
from isel.asm import assembly
from isel.mir.layout import place_slots
from isel.mir.machine import Block, Function, Instruction, Memory, Virtual
from isel.regalloc.spill_all import home, spill_all_values
from isel.select.emit import Emitter
from isel.selected import MEMORY, Selected
from isel.target import Target

Writer = Callable[[Sequence[Function], assembly.Printer], tuple[str, dict[str, str]]]
"""Gives text that the emulator can assemble, and the label of each global."""
_NAME = "\0lone"


def lone_instructions(node: Node, target: Target, write: Writer) -> Iterator[LoneInstruction]:
    """One for each order of the operands that the row allows. Calls and returns get none."""
    if not isinstance(node.attr, Selected):
        return
    row = node.attr.row
    if node.type is FLAGS or row.root in (ops.CALL, ops.RET, ops.BR, ops.TRAP):
        return
    yield _alone(node, target, write, is_swapped=False)
    if row.commutes and not any(x.op is MEMORY or x.op.is_leaf for x in node.operands[:2]):
        yield _alone(node, target, write, is_swapped=True)


def _registers_read(node: Node) -> Iterator[Node]:
    for operand in node.operands:
        if operand.op is MEMORY or operand.type is FLAGS:
            yield from _registers_read(operand)
        elif operand.type is not CHAIN and not operand.op.is_leaf:
            yield operand


def _alone(node: Node, target: Target, write: Writer, is_swapped: bool) -> LoneInstruction:
    general = target.register_file(i64)
    emitter = Emitter(target, [""] * (1 + max((0, *node.attr_as(Selected).targets))))
    inputs: dict[Node | Slot, Virtual] = {}
    values = {x: inputs.setdefault(x, emitter.fresh(x.type)) for x in _registers_read(node)}
    emitter.emit(0, [node], values)
    code = [x for x in emitter.blocks[0].instructions if x.row is not target.jump]
    if is_swapped:
        code[-1].operands[:2] = code[-1].operands[1::-1]
    for step in code:
        for index, operand in enumerate(step.operands):
            if isinstance(operand, Memory) and isinstance(operand.symbol, Slot):
                base = inputs.setdefault(operand.symbol, emitter.fresh(i64))
                step.operands[index] = operand._replace(base=base, symbol=None)
    record = next(name for name in reversed(general.names) if name not in general.callee_saved)
    result, [ret] = values.get(node) or emitter.fresh(i64), target.table[ops.RET, CHAIN]
    blocks = [Block("", [*code, Instruction(ret)])]
    taken = Block("", [target.move(result, home(result), record), Instruction(ret)])
    function = Function(Global(PTR, _NAME), blocks)
    spill_all_values(function, target, (record,))
    tested = [step for step in blocks[0].instructions if step.row in (x.row for x in code)]
    if tested[-1].targets:
        tested[-1].targets = [taken]
        blocks.append(taken)
    cell = target.vector_sizes[-1] // 8
    cells = {home(value).symbol: cell * i for i, value in enumerate([*inputs.values(), result])}
    place_slots(function, lambda slot: (record, cells.get(slot, cell * len(cells))))
    text, labels = write([function], target.printer)
    lines = (
        f"{line.mnemonic} {line.operands}"
        for step in tested
        for line in target.printer.lines(step, "default", _placeholder)
    )
    return LoneInstruction(
        text, labels, labels[_NAME], record, cell, tuple(inputs), "; ".join(lines)
    )


def _placeholder(symbol: assembly.Symbol) -> str:
    return assembly.symbol_name(symbol) if isinstance(symbol, Global) else "label"
