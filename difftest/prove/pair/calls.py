"""Calls to outside functions, which the two sides of a pair must make alike.

A callee that is given arguments and memory that refine the source's does one of the things that it
could have done for the source. So both get the same unknown result, and the same unknown memory.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import bv
from bv import FALSE, Term
from bv.floats import number
from difftest.prove.behaviour import Datum, Lane, Unproved
from difftest.prove.ir import floats, lanes
from difftest.prove.ir.accesses import bytes_of
from difftest.prove.ir.attributes import enforce
from difftest.prove.ir.context import Context
from difftest.prove.ir.execution import Execution
from difftest.prove.ir.operations import blank, constant, operation_for
from difftest.prove.ir.pointers import is_local, lane_width, tag_of
from difftest.prove.pair.allocations import Allocations
from difftest.prove.pair.runs import PairedRun
from difftest.prove.pair.vetting import require_same_call, stated
from ir.interpreter import library
from ir.interpreter.effects import WRITE, Effects, effects_of
from ir.interpreter.provenance import has_pointers
from ir.intrinsics import base_name
from ir.semantics import REFERENCE
from ir.types import PTR, LaneType, Type, element_of, lane_count, leaves
from ir.values import Function, Instruction, Value, Variable

_TRAPS = ("llvm.trap", "llvm.ubsantrap")
_EVENTS = (*_TRAPS, "llvm.debugtrap", "llvm.sideeffect", "llvm.x86.sse2.clflush")


class Call(NamedTuple):
    instruction: Instruction
    when: Term
    arguments: Sequence[Lane]


@dataclass(eq=False)
class Event:
    name: str
    """Of the callee."""
    target: Call
    result: Datum
    source: Call | None = None

    @property
    def is_pure(self) -> bool:
        return _is_pure(self.target.instruction)


class PairedExecution(Execution):
    def __init__(self, run: PairedRun, objects: Allocations, events: list[Event]) -> None:
        """The target lists its `events`, and the source then finds its own among them."""
        super().__init__(objects, REFERENCE)
        self._run, self._objects, self._events = run, objects, events
        self._marked: set[Value] = set()
        objects.initial_bytes = self._initial_bytes

    def _initial_bytes(self, variable: Variable) -> lanes.Row:
        assert variable.initializer is not None
        return bytes_of(self.at, constant(self.at, variable.initializer), variable.value_type)

    def call(self, function: Function, arguments: Sequence[Datum]) -> Datum:
        code = [each for block in function.blocks for each in block.instructions]
        starts = [x.operands[-1] for x in code if _name(x) == "llvm.lifetime.start"]
        if self.run.is_target and any(getattr(x, "opcode", "") != "alloca" for x in starts):
            raise Unproved("a lifetime starts through a pointer that is no alloca")
        self._marked.update(starts)
        return super().call(function, arguments)

    def shown(self, value: Datum, type_: Type) -> Datum:
        """After the addresses come the objects that they are based on."""
        pointers = (row for row, (_, x) in zip(value, leaves(type_)) if element_of(x) == PTR)
        bases = tuple(
            self._objects.basis(tag_of(x), x.poison | (type(x) is lanes.Undef))
            for x in lanes.flat(pointers)
        )
        return *super().shown(value, type_), bases

    def perform(self, at: Context, operands: list[Datum]) -> Datum:
        each, name = at.instruction, _name(at.instruction)
        if name in _EVENTS or name.endswith("fence") and name.startswith("llvm.x86"):
            assert isinstance(each.callee, Function)
            return self.call_outside(at, each.callee, operands)
        if self.run.is_target and each.flags & {"tail", "musttail"}:
            for value, operand, attributes in zip(
                operands, each.operands, each.argument_attributes
            ):
                if has_pointers(operand.type) and "byval" not in attributes:
                    pointers = (x for x in lanes.flat(value) if x.bits.width == lane_width(PTR))
                    self.run.forbid(bv.any_of(is_local(tag_of(x)) for x in pointers))
        if "volatile" in each.flags and each.opcode == "load":
            self._begin_epoch(writes=True, frees=False)
        result = super().perform(at, operands)
        if each in self._marked and self.run.is_target:
            self.objects.locals[-1].is_alive = FALSE
        if name and operation_for(each) is not None:
            return self.flagged(result, each.type, each.flags)
        return result

    def _begin_epoch(self, writes: bool, frees: bool) -> str:
        name = f"{self._run.shared.name} call {len(self._objects.epochs)}"
        self._objects.begin_epoch(name, writes, frees)
        return name

    def call_outside(self, at: Context, callee: Function, operands: list[Datum]) -> Datum:
        call = at.instruction
        if (math := library.math_function(callee)) and isinstance(call.type, LaneType):
            return (tuple(self._math(at, math, x) for x in self._numbers(at, operands)),)
        for position, parameter in enumerate(callee.arguments):
            operands[position] = enforce(at, operands[position], parameter.attributes)
        shown = (self.shown(value, x.type) for value, x in zip(operands, call.operands))
        own = Call(call, self.run.path, lanes.flat(row for value in shown for row in value))
        if (event := self._event(callee, own)) is None:
            self.run.give_up(f"only the source calls @{callee.name} here")
            return blank(call.type)
        self._take_effect(event.target.instruction, callee)
        passed = zip(call.argument_attributes, [x.attributes for x in callee.arguments], operands)
        for on_call, on_callee, value in passed:
            if "returned" in on_call | on_callee and leaves(call.type):
                return enforce(at, value, callee.result_attributes)
        result = self._received(event.result, call.type)
        return enforce(at, result, callee.result_attributes)

    def _numbers(self, at: Context, operands: list[Datum]) -> list[lanes.Row]:
        return list(lanes.across(*(self.run.settled(row) for [row] in self.run.apart(operands))))

    def _math(self, at: Context, name: str, operands: lanes.Row) -> Lane:
        reals = [floats.restricted(at.flags, x) for x in operands[: 1 if name == "powi" else None]]
        given = [*(Lane(number(x.bits), x.poison) for x in reals), *operands[len(reals) :]]
        bits = self.run.unknown(f"{name}{' with nsz' * ('nsz' in at.flags)}", given, at.width)
        return lanes.poisoned(floats.result(at, reals, bits), lanes.any_poison(given))

    def _event(self, callee: Function, own: Call) -> Event | None:
        events, is_pure = self._events, _is_pure(own.instruction)
        if self.run.is_target:
            events.append(Event(callee.name, own, self._unknown(own.instruction.type)))
            return events[-1]
        waiting = [x for x in events if x.source is None and x.is_pure == is_pure]
        alike = [x for x in (waiting if is_pure else waiting[:1]) if x.name == callee.name]
        if is_pure:
            same = [x for x in events if x.name == callee.name and self._agree(x.target, own)]
            if not (alike := [x for x in alike if x in same] or ([] if same else alike)):
                # The target need not make it.
                return Event(callee.name, own, self._unknown(own.instruction.type))
        if not alike:
            return None
        require_same_call(own.instruction, alike[0].target.instruction)
        alike[0].source = own
        return alike[0]

    def _agree(self, one: Call, other: Call) -> bool:
        pinned = self._run.draws.pinned
        first, second = (
            [pinned(x) for lane in each.arguments for x in lane] for each in (one, other)
        )
        return first == second

    def _take_effect(self, call: Instruction, callee: Function) -> None:
        if _is_pure(call):
            return
        words, effects = stated(call), _effects(call)
        writes = bool((effects.arguments | effects.other) & WRITE)
        name = self._begin_epoch(writes, frees=writes and "nofree" not in words)
        if base_name(callee.name) in _TRAPS or "noreturn" in words:
            self.run.path = FALSE
        elif not {"willreturn", "nounwind"} <= words.keys():
            self.run.path &= bv.variable(f"{name} returns", 1)

    def _unknown(self, type_: Type) -> Datum:
        variable = self._run.shared.variable
        return tuple(
            tuple(Lane(variable(element_of(x).bits), variable(1)) for _ in range(lane_count(x)))
            for _, x in leaves(type_)
        )

    def _received(self, result: Datum, type_: Type) -> Datum:
        rows = (tuple(Lane(self._run.input(x.bits), x.poison) for x in row) for row in result)
        return tuple(
            tuple(map(self.objects.from_address, row)) if element_of(leaf) == PTR else row
            for row, (_, leaf) in zip(rows, leaves(type_))
        )


def _name(each: Instruction) -> str:
    return base_name(each.callee.name) if isinstance(each.callee, Function) else ""


def _effects(call: Instruction) -> Effects:
    assert isinstance(call.callee, Function)
    return effects_of(call.callee.attributes, call.attributes)


def _is_pure(call: Instruction) -> bool:
    """Whether it only gives a result, and may be made at any time or not at all."""
    words = stated(call).keys()
    return (
        not any(_effects(call)) and {"willreturn", "nounwind"} <= words and "noreturn" not in words
    )
