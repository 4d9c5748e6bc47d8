"""Stands in for functions with no body as the old function runs, and records each call."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bv.arrays import Array
from difftest.check.refinement.stand_ins import KNOWN_TO_PASSES
from ir.interpreter import Lanes, Region, Status, World, library
from ir.interpreter.calls import Call
from ir.interpreter.choices import mixed, stream
from ir.interpreter.context import Context
from ir.interpreter.effects import WRITE, Effects, effects_of
from ir.interpreter.lanes import Datum, leaves_of
from ir.interpreter.outside import Outside
from ir.interpreter.program import Program
from ir.printer import quote_name
from ir.types import PTR
from ir.values import Attributes, Function, Instruction

HEAP, _HEAP_BYTES = 0x6000_0000_0000, 512
"""Where most of the pointers that callees return lead."""
_POISON_RESULTS = 32
"""One in so many."""
_PRINTING = frozenset("printf puts putchar fprintf fputs fputc putc fwrite".split())
"""A pass may put one in place of another, and assumes nothing about their results."""


def callee_of(call: Instruction) -> Function:
    assert isinstance(call.callee, Function)
    return call.callee


def only_prints(callee: Function) -> bool:
    return callee.name in _PRINTING or callee.name.startswith("(a function that prints")


def stated(call: Instruction) -> set[str]:
    return {*call.attributes, *callee_of(call).attributes}


def title(call: Instruction) -> str:
    name = callee_of(call).name
    return name[1:-1] if name[:1] == "(" else name if name[:4] == "asm " else f"@{quote_name(name)}"


@dataclass(frozen=True)
class Recording(World):
    """It is filled in as the old function runs."""

    made: list[Recorder] = field(default_factory=list)

    def outside(self, program: Program, at: Context, arguments: Sequence[Datum]) -> Outside:
        self.made[:] = [Recorder(program, self, at, arguments)]
        return self.made[0]


class Recorder(Outside):
    def __init__(
        self, program: Program, world: World, at: Context, arguments: Sequence[Datum]
    ) -> None:
        super().__init__(program, world, at, arguments)
        self.count = len(at.inputs)
        self.vague: dict[str, Array] = {}
        """The inputs with a call that is not recorded, as its arguments are not wholly known."""
        self.doubts: dict[str, Array] = {}
        """The inputs that called each function of which a pass knows more than is modelled."""
        self.sites = program.outside_calls
        self.has_known = any(
            KNOWN_TO_PASSES in stated(x) or library.math_function(callee_of(x)) for x in self.sites
        )
        self.heap: Region | None = None
        if world.callees and any(each.type == PTR for each in program.outside_calls):
            words = stream(self._salt, _HEAP_BYTES // 8)
            words &= np.where(words % 2, np.uint64(0x7_0000_0007), ~np.uint64(0))
            words = np.where(words >> 1 & 3 == 0, HEAP + (words >> 59 << 3), words)
            self.heap = Region(HEAP, np.ascontiguousarray(words).view(np.uint8))
            at.memory.add(self.heap)

    @cached_property
    def unknown_calls(self) -> list[Call]:
        return [each for each in self.calls if isinstance(each, Call)]

    def _unknown(self, at: Context, callee: Function, arguments: list[Datum]) -> Datum:
        words = stated(at.instruction)
        if KNOWN_TO_PASSES in words and not only_prints(callee):
            self._note(self.doubts, title(at.instruction), at.inputs)
        if "returns_twice" in words:
            at.stop_all(callee.name, Status.CALLED)
        value = super()._unknown(at, callee, arguments)
        call = self.calls[-1]
        assert isinstance(call, Call)
        if len(call.inputs) < len(at.inputs):
            self._note(self.vague, callee.name, np.setdiff1d(at.inputs, call.inputs))
        ends = "willreturn" in words or "mustprogress" in words
        if ends and "nounwind" in words:
            call.is_required = bool(effects(at.instruction)[1] & WRITE)
        if "noreturn" in words:
            at.stop_all(f"a call to {title(at.instruction)}", Status.TRAPPED)
        return value

    def _note(self, table: dict[str, Array], name: str, inputs: Array) -> None:
        table.setdefault(name, np.zeros(self.count, bool))[inputs] = True

    def _result(
        self, at: Context, callee: Function, arguments: list[Datum], state: Array
    ) -> list[Lanes]:
        call = at.instruction
        for attributes, value in zip(argument_attributes(call), arguments):
            if "returned" in attributes:
                return list(leaves_of(value))
        result = super()._result(at, callee, arguments, state)
        words, choice = {*stated(call), *callee.result_attributes}, mixed(state, 7)[:, None]
        if "noalias" in words:
            at.stop_all(callee.name, Status.CALLED)
        if call.type == PTR:
            is_inside = (choice % 8 != 0) | bool(words & {"dereferenceable", "nonnull"})
            inside = HEAP + (choice >> 8) % 2 * 64
            result = [Lanes(64, np.where(is_inside, inside, result[0].bits * (choice >> 63)))]
        if words & {"noundef", KNOWN_TO_PASSES}:
            return result
        return [leaf.poisoned((choice >> 16) % _POISON_RESULTS == 0) for leaf in result]


def effects(call: Instruction) -> Effects:
    return effects_of(callee_of(call).attributes, call.attributes)


def argument_attributes(call: Instruction) -> list[Attributes]:
    declared = [each.attributes for each in callee_of(call).arguments] + [{}] * len(call.operands)
    return [own | given for own, given in zip(declared, call.argument_attributes)]
