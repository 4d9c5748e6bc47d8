"""Follows machine code on symbols, along every path at once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import bv
from bv import FALSE, TRUE, Term
from bv.solver import Facts, Solver
from difftest.emulator import Image, Instruction
from difftest.isa import NotModelled, instruction_set
from difftest.prove.behaviour import Unproved
from difftest.prove.machine import order, routines
from difftest.prove.machine.frames import Misplaced
from difftest.prove.machine.state import State

RETURN_ADDRESS = bv.variable("return address", 64)
_RED_ZONES = {"x86-64": 128, "aarch64": 0}
_MOST_ROUNDS = 5
"""Of a loop that may end in any of them."""
_MOST_TARGETS = 64
_WORK_OF_AN_INSTRUCTION = 15


class Code(NamedTuple):
    image: Image
    entry: int
    outside: Mapping[int, str]
    """The functions that it calls and that are not under test, by address."""
    without_red_zone: Sequence[range]
    returned_pointer: str | None
    """The register whose value has to come back in rax."""


class Execution:
    def __init__(self, code: Code, solver: Solver, facts: Facts) -> None:
        self._code, self._solver, self._facts = code, solver, facts
        self._isa = instruction_set(code.image.architecture, code.image.has_avx512)
        self._instructions = {each.address: each for each in code.image.instructions}
        self._waiting: dict[tuple[tuple[int, ...], Term], State] = {}
        self._depths: dict[tuple[int, ...], int] = {}
        self._rounds = Counter[tuple[int, ...]]()
        self.returned: State | None = None
        self.unfinished = FALSE
        """When a loop was left running."""
        self.paths: dict[int, list[Term]] = {}
        """When each instruction runs."""

    def run(self, state: State) -> None:
        self._wait(state)
        while self._waiting:
            key = (
                min(self._waiting, key=self._rank)
                if len(self._waiting) > 1
                else [*self._waiting][0]
            )
            for each in self._step(self._waiting.pop(key)):
                self._wait(each)

    @cached_property
    def _ranks(self) -> dict[int, int]:
        return order.ranks(self._code.image, self._code.entry)

    def _rank(self, key: tuple[tuple[int, ...], Term]) -> list[int]:
        return [self._ranks.get(each, 0) for each in key[0]]

    def _wait(self, state: State) -> None:
        key = (*state.calls, state.address), state.registers[self._isa.stack_pointer]
        if key in self._waiting:
            self._waiting[key].absorb(state)
        elif state.path is not FALSE:
            self._waiting[key] = state

    def _step(self, state: State) -> Iterator[State]:
        self._solver.budget.spend(_WORK_OF_AN_INSTRUCTION)
        self.paths.setdefault(state.address, []).append(state.path)
        instruction = self._instructions.get(state.address)
        if state.address in self._code.outside:
            self._call_outside(state, self._code.outside[state.address])
            following, returns = 0, True
        elif instruction is None or state.address not in self._code.image.tested:
            state.record.never("the target of a jump", state.path)
            return
        else:
            self._execute(state, instruction)
            following, returns = instruction.end, instruction.mnemonic == "ret"
            state.calls += (state.address,) * (instruction.mnemonic in order.CALLS)
        state.calls = state.calls[:-1] if returns else state.calls
        self._watch_stack(state)
        jumps, state.jumps = state.jumps, []
        for target, when in jumps:
            if when is TRUE:
                yield from self._jump(state, target)
                return
            if when is not FALSE:
                if self._has_gone_round_enough(state):
                    self.unfinished |= state.path
                    return
                yield from self._jump(state.fork(when, state.address), target)
                state.path &= ~when
        state.address = following
        yield state

    def _execute(self, state: State, instruction: Instruction) -> None:
        try:
            self._isa.meaning(instruction.encoding, instruction.address)(state)
        except NotModelled:
            raise Unproved(f"`{instruction}` is not modelled") from None

    def _call_outside(self, state: State, name: str) -> None:
        isa, pointer = self._isa, state.registers[self._isa.stack_pointer]
        if isa.link_register is None:
            back, pointer = state.load(pointer, 8), pointer + 8
        else:
            back = state.registers[isa.link_register]
        state.require_aligned(pointer, 16)
        routines.call(name, state, self._code.image.architecture, isa)
        state.registers[isa.stack_pointer] = pointer
        state.set_floor(self._top(state))
        state.jump(back)

    def _top(self, state: State) -> int:
        offset = state.record.stack.offset(state.registers[self._isa.stack_pointer])
        if offset is None:
            raise Misplaced
        return offset

    def _watch_stack(self, state: State) -> None:
        is_bare = any(state.address in span for span in self._code.without_red_zone)
        state.set_floor(
            self._top(state) - _RED_ZONES[self._code.image.architecture] * (not is_bare)
        )

    def _has_gone_round_enough(self, state: State) -> bool:
        """A branch inside a loop leaves the path as it was, and one out of it narrows the path."""
        site, depth = (*state.calls, state.address), len(bv.conjuncts(state.path))
        self._rounds[site] += depth > self._depths.get(site, depth)
        self._depths[site] = depth
        return self._rounds[site] >= _MOST_ROUNDS

    def _jump(self, state: State, target: Term) -> Iterator[State]:
        if target.value is not None:
            state.address = target.value
            yield state
            return
        ways, is_return = list[Term](), bv.eq(target, RETURN_ADDRESS)
        if self._solver.solve([state.path, ~is_return], self._facts) is None:
            if self.returned is None:
                self.returned = state
            else:
                self.returned.absorb(state)
            return
        while model := self._solver.solve([state.path, ~bv.any_of(ways)], self._facts):
            [address] = model.numbers([target])
            if address not in self._instructions or len(ways) == _MOST_TARGETS:
                break
            ways.append(bv.eq(target, address))
            yield state.fork(ways[-1], address)
        state.record.never("the target of a jump", state.path & ~bv.any_of(ways))
