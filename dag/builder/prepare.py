"""Rewrites a copy of a function, so that each of its blocks makes one good DAG.

It does the work of LLVM's CodeGenPrepare and ScalarizeMaskedMemIntrin.
"""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import NamedTuple

from dag.builder import long_arithmetic, masked, transfers
from dag.builder.sinking import sink
from dag.builder.strides import reduce_addresses
from dag.builder.values import intrinsic_name
from dag.builder.writer import Writer
from dag.machine import Machine
from ir import cfg
from ir.errors import UnsupportedError
from ir.types import I1
from ir.values import Block, Function, Instruction, Scalar, Value

Expansion = Callable[[Writer, Instruction], Value | None]
_CASES_IN_A_ROW = 3


def prepare(function: Function, machine: Machine) -> list[Block]:
    """The reachable blocks, each after those that dominate it. They end in no `switch`."""
    blocks = cfg.reverse_postorder(function)
    expansions = {
        instruction: expansion
        for block in blocks
        for instruction in block.instructions
        if (expansion := _expansion(instruction, machine))
    }
    if not expansions and not blocks[0].successors:
        return blocks
    loops = cfg.loops_around(_copied(blocks, expansions))
    reduce_addresses(loops)
    sink(loops, machine)
    return cfg.loops_before_exits(loops)


def _expansion(instruction: Instruction, machine: Machine) -> Expansion | None:
    name = intrinsic_name(instruction)
    try:
        if name in masked.NAMES and masked.needs_branches(instruction, machine):
            return masked.branch_per_lane
    except UnsupportedError as error:
        raise UnsupportedError(error.message, instruction.location) from None
    if name in transfers.NAMES and transfers.needs_loop(instruction):
        return transfers.write_loops
    if long_arithmetic.needs_loop(instruction, machine):
        return long_arithmetic.write_loops
    if instruction.opcode == "switch":
        return _switch
    return _branch if instruction.opcode == "br" and instruction.operands else None


def _copied(blocks: list[Block], expansions: dict[Instruction, Expansion]) -> Block:
    heads = {block: Block(block.name) for block in blocks}
    values: dict[Value, Value] = {}
    edges: dict[Block, list[tuple[Block, Block]]] = {}
    """For each new block, the new blocks that lead to it, with the old ones they are part of."""
    for block in blocks:
        writer = Writer(heads[block])
        for old in block.instructions:
            new = values[old] = copy(old)
            if old.opcode != "phi":
                # A bundle must not keep a value in a register.
                new.operands, new.bundles = [values.get(x, x) for x in old.call_arguments], ()
                new.callee = old.callee and values.get(old.callee, old.callee)
                new.blocks = [heads[successor] for successor in old.blocks]
            if old in expansions:
                writer.location = old.location
                values[old] = expansions[old](writer, new) or new
            else:
                writer.block.instructions.append(new)
        for part in writer.blocks:
            for successor in dict.fromkeys(part.successors):
                edges.setdefault(successor, []).append((part, block))
    for head in heads.values():
        for phi in (each for each in head.instructions if each.opcode == "phi"):
            incoming = {old: values.get(x, x) for old, x in zip(phi.blocks, phi.operands)}
            phi.blocks = [part for part, _ in edges.get(head, ())]
            phi.operands = [incoming[old] for _, old in edges.get(head, ())]
    return heads[blocks[0]]


def _branch(writer: Writer, branch: Instruction) -> None:
    """`a && b` and `a || b` become two branches, so that each fuses with its comparison."""
    [condition], (taken, other) = branch.operands, branch.blocks
    first, local = writer.block, set(writer.block.instructions)
    while condition in local and (parts := _short_circuit(condition)):
        condition, second, is_or = parts
        writer.block = writer.new_block("or" if is_or else "and")
        writer.branch(second, taken, other)
        taken, other = (taken, writer.block) if is_or else (writer.block, other)
    writer.block = first
    writer.branch(condition, taken, other)


def _short_circuit(condition: Value) -> tuple[Value, Value, bool] | None:
    match condition:
        case Instruction(_, "and" | "or" as opcode, [a, b]):
            is_or = opcode == "or"
        case Instruction(_, "select", [a, b, Scalar(_, 0)]):
            is_or = False
        case Instruction(_, "select", [a, Scalar(_, 1), b]):
            is_or = True
        case _:
            return None
    is_compare = isinstance(b, Instruction) and b.opcode in ("icmp", "fcmp")
    return (a, b, is_or) if is_compare and a.type == I1 else None


class _Case(NamedTuple):
    low: int
    high: int
    block: Block


def _switch(writer: Writer, switch: Instruction) -> None:
    """A binary search over the runs of values that lead to one block."""
    (value, *labels), (default, *targets) = switch.operands, switch.blocks
    by_label = {x.bits: block for x, block in zip(labels, targets) if isinstance(x, Scalar)}
    runs: list[_Case] = []
    for label, block in sorted(by_label.items()):
        if runs and runs[-1][1:] == (label - 1, block):
            runs[-1] = runs[-1]._replace(high=label)
        elif block is not default:
            runs.append(_Case(label, label, block))
    # Every comparison must see the same value, even if some of its bits are undef.
    value = writer.add("freeze", value.type, value)
    pending = [(writer.block, runs)]
    while pending:
        writer.block, runs = pending.pop()
        if not runs:
            writer.jump(default)
        elif len(runs) > _CASES_IN_A_ROW:
            middle, below, above = len(runs) // 2, *map(writer.new_block, ["switch"] * 2)
            writer.branch(writer.compare("ult", value, runs[middle].low), below, above)
            pending += [(below, runs[:middle]), (above, runs[middle:])]
        else:
            (low, high, block), *rest = runs
            other = writer.new_block("switch") if rest else default
            if low == high:
                inside = writer.compare("eq", value, low)
            else:
                inside = writer.compare("ule", writer.binary("sub", value, low), high - low)
            writer.branch(inside, block, other)
            pending += [(other, rest)] if rest else []
