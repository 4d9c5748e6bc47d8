"""Allocation across blocks: the registers that a block starts with, and the moves on its edges."""

from __future__ import annotations

from isel.allocate.block import BlockAllocator, Shared
from isel.allocate.liveness import Distances, live_values, preferences
from isel.allocate.moves import Mover
from isel.machine import Block, Function, Instruction, Memory, Virtual
from isel.target import Target

Homes = dict[Virtual, str]


def allocate(function: Function, target: Target) -> None:
    blocks = function.blocks
    live_in, live_out = live_values(blocks)
    shared = Shared(Mover(target), preferences(blocks), target.reserved(function))
    sources: dict[Block, list[Block]] = {block: [] for block in blocks}
    starts: dict[Block, Homes] = {}
    ends: dict[Block, Homes] = {}
    for block in blocks:
        before = sources[block][-1:]
        starts[block] = (
            _start(shared, block, before[0], ends[before[0]], live_in[block]) if before else {}
        )
        allocator = BlockAllocator(shared, block, starts[block], live_out[block])
        block.instructions, ends[block] = allocator.code, allocator.homes
        for successor in block.successors:
            sources[successor].append(block)
        for phi in block.phis:
            if phi in starts[block]:
                shared.made_by[phi] = block.instructions[0]
    function.blocks = []
    for block in blocks:
        function.blocks.append(block)
        for successor in block.successors:
            moves = _edge_moves(
                shared, block, successor, ends[block], starts[successor], live_in[successor]
            )
            if moves and len(block.successors) == 1:
                first_jump = next(i for i, jump in enumerate(block.instructions) if jump.targets)
                block.instructions[first_jump:first_jump] = moves
            elif moves:
                function.blocks.append(_on_edge(block, successor, moves, target))
    _store_spilled(function, shared)


def _start(shared: Shared, block: Block, source: Block, end: Homes, live: Distances) -> Homes:
    """Much as one predecessor leaves them. A phi that gets no register lives in its slot."""
    homes = {
        value: name for value, name in end.items() if value in live and value not in block.phis
    }
    phis = [phi for phi in block.phis if phi in live]
    for phi in phis:
        if (name := end.get(block.phis[phi][source])) and name not in homes.values():
            homes[phi] = name
    for phi in (phi for phi in phis if phi not in homes):
        taken = {*homes.values(), *shared.reserved}
        if name := next((name for name in phi.file.names if name not in taken), None):
            homes[phi] = name
    shared.first_register.update({phi: homes[phi] for phi in phis if phi in homes})
    return homes


def _edge_moves(
    shared: Shared, source: Block, block: Block, end: Homes, start: Homes, live: Distances
) -> list[Instruction]:
    moves: list[tuple[Virtual, str | Memory, str | None]] = []
    for value in live:
        incoming = block.phis[value][source] if value in block.phis else value
        if value in start or value in block.phis:
            to = start.get(value) or shared.mover.slot(value)
            moves.append((incoming, to, end.get(incoming)))
    return shared.mover.at_once(moves, shared.reserved)


def _on_edge(source: Block, block: Block, moves: list[Instruction], target: Target) -> Block:
    edge = Block("", [*moves, Instruction(target.jump, targets=[block])])
    for jump in source.instructions[-2:]:
        jump.targets = [edge if other is block else other for other in jump.targets]
    return edge


def _store_spilled(function: Function, shared: Shared) -> None:
    stores: dict[Instruction, list[Instruction]] = {}
    for value, slot in shared.mover.spilled.items():
        if value in shared.made_by:
            store = shared.mover.target.move(value, slot, shared.first_register[value])
            stores.setdefault(shared.made_by[value], []).append(store)
    for block in function.blocks:
        block.instructions = [
            instruction
            for maker in block.instructions
            for instruction in (maker, *stores.get(maker, ()))
            if instruction.row.asm
        ]
