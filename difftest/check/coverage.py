"""Which blocks of the IR, and which branches of the machine code, compared inputs have run."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from bv.arrays import Array
from difftest.check.compare import JudgedBatch
from difftest.emulator import Image, Instruction
from difftest.emulator.probes import Probes
from ir.interpreter import Interpreter
from ir.printer import quote_name
from ir.values import Block, Function


class Coverage:
    def __init__(self, interpreter: Interpreter, probes: Probes | None) -> None:
        self._interpreter, self._probes = interpreter, probes
        # No input with a defined result takes an edge to a block that only says `unreachable`.
        ends = (block.instructions[0].opcode for _, block in interpreter.destinations)
        self._edges = np.array([opcode == "unreachable" for opcode in ends])
        self._entered = self._edges.copy()
        self._marks = np.zeros(len(probes.exits) if probes else 0, bool)

    def add(self, judged: JudgedBatch) -> None:
        if self.is_complete:
            return
        self._entered |= judged.expected.trace.edges.any(axis=0)
        counts = (judged.compared > 0) | (judged.total == 0)
        self._edges |= judged.expected.trace.edges[judged.rows[counts]].any(axis=0)
        if self._probes and judged.recorded:
            self._marks |= judged.recorded.marks[counts].any(axis=0)[self._probes.exits]

    def add_edges(self, edges: Array) -> None:
        """Those that each of some inputs took."""
        self._edges |= edges.any(axis=0)

    @property
    def reached(self) -> int:
        return int(self._edges.sum() + self._marks.sum())

    @property
    def is_complete(self) -> bool:
        return bool(self._edges.all() and self._marks.all())

    @property
    def has_entered_all(self) -> bool:
        """Whether some input, compared or not, took each edge of the IR."""
        return bool(self._entered.all())

    def missed(self) -> Iterator[Block | int]:
        """Each block, and the address of the first of each run of instructions."""
        yield from (block for _, block in self._missed_blocks())
        yield from (first.address for first, *_ in self._missed_code())

    def _missed_blocks(self) -> Iterator[tuple[Function, Block]]:
        destinations = self._interpreter.destinations
        reached = {block for (_, block), taken in zip(destinations, self._edges) if taken}
        missed = {block for _, block in destinations} - reached
        for function in dict.fromkeys(function for function, _ in destinations):
            yield from ((function, block) for block in function.blocks if block in missed)

    def _missed_code(self) -> Iterator[list[Instruction]]:
        if self._probes is None:
            return
        passed = {mark for mark, taken in zip(self._probes.exits, self._marks) if taken}
        for was_run, blocks in groupby(
            self._probes.blocks, lambda block: not passed.isdisjoint(block[1])
        ):
            if not was_run:
                yield [each for instructions, _ in blocks for each in instructions]

    def unreached_blocks(self) -> Iterator[str]:
        for function, block in self._missed_blocks():
            is_callee = function is not self._interpreter.function
            yield f"%{quote_name(block.name)}" + f" of @{quote_name(function.name)}" * is_callee

    def unreached_code(self, image: Image, names: dict[str, str]) -> Iterator[str]:
        """Each run of instructions, by its offset in a function. `names` has their labels."""
        starts = {
            image.symbols[label]: name for name, label in names.items() if label in image.symbols
        }
        for first, *others in self._missed_code():
            start = max((x for x in starts if x <= first.address), default=image.address)
            more = f", and {len(others)} more" * bool(others)
            yield f"{starts.get(start, '')}+{first.address - start:#x}: {first}{more}"
