"""Allocation across blocks: the registers that a block starts with, and the moves on its edges."""

from __future__ import annotations

from collections import Counter

from isel.mir.machine import NOTHING, Block, Function, Instruction, RegisterFile, Virtual
from isel.regalloc.block import BlockAllocator, Homes, Shared
from isel.regalloc.hints import Hints
from isel.regalloc.liveness import Liveness
from isel.regalloc.moves import Move, Mover
from isel.regalloc.straight import with_fewer_copies
from isel.target import Target

_MOVES_FOR_A_JUMP = 2


def allocate(function: Function, target: Target) -> None:
    """Every block but the entry must come after one of its predecessors."""
    first, code = function.blocks[0], function.blocks[0].instructions
    _Allocator(function, target).run()
    if len(function.blocks) == 1:
        better = with_fewer_copies(code, first.instructions, target, target.reserved(function))
        first.instructions = better or first.instructions


class _Allocator:
    def __init__(self, function: Function, target: Target) -> None:
        self._function, self._target = function, target
        self._live = Liveness(function.blocks)
        self._hints = Hints(function.blocks, self._live, target.reserved(function))
        self._mover = Mover(target)
        self._shared = Shared(self._mover, self._hints)
        self._loops = function.loops()
        self._starts: dict[Block, Homes] = {}
        self._ends: dict[Block, Homes] = {}

    def run(self) -> None:
        function = self._function
        for block, sources in function.predecessors().items():
            done = [source for source in sources if source in self._ends]
            start = self._starts[block] = self._start(block, done) if done else {}
            allocator = BlockAllocator(self._shared, block, start, self._live.at_end[block])
            top = Instruction(NOTHING)
            block.instructions, self._ends[block] = [top, *allocator.code], allocator.homes
            self._shared.made_by |= {phi: top for phi in block.phis if phi in start}
        function.blocks = [each for block in function.blocks for each in self._connect(block)]
        self._store_spilled()

    def _start(self, block: Block, sources: list[Block]) -> Homes:
        """Much as one predecessor leaves them. A phi that gets no register lives in its slot."""
        live = self._live.at_start[block]

        def merit(source: Block) -> tuple[int, bool]:
            held = sum(value in live for value in self._ends[source])
            # Moves cost a jump on an edge from a block that also leads elsewhere.
            return held, len(source.successors) > 1

        source = max(reversed(sources), key=merit)
        before = self._ends[source]
        passing = {x: name for x, name in before.items() if x in live and x not in block.phis}
        phis = {phi: before.get(block.phis[phi][source]) for phi in block.phis if phi in live}
        if block in self._loops:
            homes = self._enter_loop(block, passing, phis)
        else:
            homes = passing
            self._place(phis, homes)
        self._hints.first_register |= {phi: homes[phi] for phi in phis if phi in homes}
        return homes

    def _place(
        self, values: dict[Virtual, str | None], homes: Homes, loop: Block | None = None
    ) -> None:
        """Each value stays in the register that it comes with, if the loop's calls let it."""
        taken = set(homes.values())
        unsafe = {x: self._live.unsafe_for(x, loop) if loop else () for x in values}
        for value, name in values.items():
            if name is not None and name not in taken and name not in unsafe[value]:
                if self._hints.allows(value, name):
                    taken.add(homes.setdefault(value, name))
        for value in (value for value in values if value not in homes):
            if name := self._hints.choose(value, taken, unsafe[value]):
                taken.add(homes.setdefault(value, name))

    def _enter_loop(self, header: Block, passing: Homes, phis: dict[Virtual, str | None]) -> Homes:
        """What the loop reads is loaded before it, and what will not fit is evicted before it."""
        live, body = self._live.at_start[header], self._loops[header]
        read = dict.fromkeys(x for b in body for each in b.instructions for x in each.reads())
        candidates = [value for value in read | passing if value in live and value not in phis]
        excess: Counter[RegisterFile] = Counter()
        for block in body:
            excess |= self._live.pressure[block]
        # The other values that are alive stay in their slots.
        excess.subtract(live.counts())
        excess.update(value.file for value in (*candidates, *phis))
        for file in excess:
            # One to spare, for the copy that an instruction which overwrites its operand may need.
            excess[file] -= len(set(file.names) - self._hints.reserved) - 1

        def need(value: Virtual) -> tuple[bool, bool, int]:
            return value in read, value not in self._mover.constants, -live.distance(value)

        kept = []
        for value in sorted(candidates, key=need):
            excess[value.file] -= 1
            is_cheap = value in self._mover.constants and self._live.unsafe_for(value, header)
            if excess[value.file] < 0 and not is_cheap:
                kept.append(value)
        homes: Homes = {}
        wanted = phis | {value: passing.get(value) for value in reversed(kept)}
        self._place(wanted, homes, header)
        self._place({phi: name for phi, name in phis.items() if phi not in homes}, homes)
        return homes

    def _connect(self, block: Block) -> list[Block]:
        """Adds the moves on the block's edges. Gives it, and the new blocks that hold some."""
        blocks, successors = [block], block.successors
        edges = {successor: self._edge(block, successor) for successor in successors}
        first_jump, may_go_first = len(block.instructions) - len(block.jumps), True
        for successor in sorted(successors, key=lambda each: -len(each.loops)):
            moves = self._mover.at_once(edges[successor], self._hints.reserved)
            others = [move for x in successors if x is not successor for move in edges[x]]
            # Before the branch they save a jump, but run on the other edge too.
            stays = all(loop in successor.loops for loop in block.loops)
            pays = stays and (successor in block.loops or len(moves) <= _MOVES_FOR_A_JUMP)
            if len(successors) == 1 or (
                may_go_first and pays and _can_go_first(moves, others, block)
            ):
                block.instructions[first_jump:first_jump] = moves
                may_go_first = not moves
            elif moves:
                jump = Instruction(
                    self._target.jump, targets=[successor], origin=block.jumps[0].origin
                )
                blocks.append(Block("", [*moves, jump]))
                block.redirect(successor, blocks[-1])
        return blocks

    def _edge(self, source: Block, block: Block) -> list[Move]:
        start, end, moves = self._starts[block], self._ends[source], []
        for value in dict.fromkeys([*start, *block.phis]):
            if value in self._live.at_start[block]:
                incoming = block.phis[value][source] if value in block.phis else value
                to = start.get(value) or self._mover.slot(value)
                moves.append(
                    Move(incoming, to, end.get(incoming), value if value in block.phis else None)
                )
        return moves

    def _store_spilled(self) -> None:
        stores: dict[Instruction, list[Instruction]] = {}
        for value, slot in self._mover.spilled.items():
            if value in self._shared.made_by:
                store = self._mover.copy(value, slot, self._hints.first_register[value])
                stores.setdefault(self._shared.made_by[value], []).append(store)
        for block in self._function.blocks:
            block.instructions = [
                instruction
                for maker in block.instructions
                for instruction in (maker, *stores.get(maker, ()))
                if instruction.row.asm
            ]


def _can_go_first(moves: list[Instruction], others: list[Move], block: Block) -> bool:
    """Whether the moves of one edge disturb neither the branch nor the other edge."""
    needed = [move.register for move in others]
    needed += [x for jump in block.jumps for x in jump.operands if isinstance(x, str)]
    return all(move.result is not None and move.result not in needed for move in moves)
