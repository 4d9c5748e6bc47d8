"""The order in which blocks run, and the values that they need."""

from __future__ import annotations

from ir import cfg
from ir.values import Argument, Block, Function, Instruction, Value


def loops_around(function: Function) -> dict[Block, list[Block]]:
    """The reachable blocks in reverse postorder, with their loops' headers, outermost first."""
    loops: dict[Block, list[Block]] = {block: [] for block in cfg.reverse_postorder(function)}
    rank = {block: position for position, block in enumerate(loops)}
    predecessors = cfg.predecessors(function)
    for header in loops:
        pending = list(predecessors[header])
        while pending:
            block = pending.pop()
            if rank.get(block, -1) >= rank[header] and header not in loops[block]:
                loops[block].append(header)
                pending += predecessors[block] if block is not header else []
    return loops


def running_order(loops: dict[Block, list[Block]]) -> list[Block]:
    """Puts a loop before its exits, so that inputs which leave early wait there for the rest."""
    rank = {block: position for position, block in enumerate(loops)}
    return sorted(loops, key=lambda block: [rank[each] for each in (*loops[block], block)])


def variables_in(values: list[Value]) -> set[Value]:
    return {value for value in values if isinstance(value, Instruction | Argument)}


def phi_sources(source: Block, target: Block) -> dict[Instruction, Value]:
    phis = (each for each in target.instructions if each.opcode == "phi")
    return {phi: phi.operands[phi.blocks.index(source)] for phi in phis}


def liveness(order: list[Block]) -> tuple[dict[Block, set[Value]], dict[Block, set[Value]]]:
    """The values live into each block, its own phis aside, and those live out of it."""
    live_in: dict[Block, set[Value]] = {block: set() for block in order}
    live_out: dict[Block, set[Value]] = {block: set() for block in order}
    for block in order:
        for instruction in block.instructions:
            if instruction.opcode != "phi":
                live_in[block] |= variables_in(instruction.operands)
        for successor in block.successors:
            live_out[block] |= variables_in(list(phi_sources(block, successor).values()))
    changed = True
    while changed:
        changed = False
        for block in reversed(order):
            live_out[block].update(*(live_in[successor] for successor in block.successors))
            needed = (live_in[block] | live_out[block]).difference(block.instructions)
            changed |= needed != live_in[block]
            live_in[block] = needed
    return live_in, live_out
