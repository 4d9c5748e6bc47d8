"""Runs a function on terms. Paths part at a branch, and become one where they meet again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import bv
from bv import FALSE, TRUE, Term
from difftest.prove import paths
from difftest.prove.behaviour import Datum, Lane
from difftest.prove.ir import floats, lanes
from difftest.prove.ir.attributes import enforce
from difftest.prove.ir.chains import Chains
from difftest.prove.ir.context import Context
from difftest.prove.ir.objects import Objects
from difftest.prove.ir.operations import blank, constant, operate, operation_for
from ir import alias, cfg
from ir.interpreter import flow
from ir.interpreter.assumptions import assumed_flags, relaxed
from ir.interpreter.attributes import copied_size
from ir.semantics import Semantics
from ir.types import PTR, VOID, FloatType, Type, alignment, element_of, leaves
from ir.values import Argument, Block, Constant, Function, Instruction, Value

TRIPS = 4
"""How often a loop is run if it is not plain when it ends."""
_MOST_WORK = 20_000
"""In lanes. Past it, no loop goes round again and no function is called."""
_DEEPEST_CALL = 16
_ALIGNED_ACCESSES = ("llvm.masked.", "llvm.mem")
"""On these, `align` describes an access, which may not take place."""
_VALUE_FLAGS = frozenset({"nnan", "ninf", "nsz"})


class _State(NamedTuple):
    path: Term
    values: dict[Value, Datum]


class _Plan:
    def __init__(self, function: Function, semantics: Semantics) -> None:
        self.loops = cfg.loops_around(function.blocks[0])
        self.order = cfg.loops_before_exits(self.loops)
        self.positions = {block: position for position, block in enumerate(self.order)}
        live = flow.liveness(self.order)[0] if function.blocks[0].successors else {}
        code = [*function.arguments, *(x for block in self.order for x in block.instructions)]
        ranks = {value: rank for rank, value in enumerate(code)}
        self.live = {block: sorted(values, key=ranks.__getitem__) for block, values in live.items()}
        self.flags = assumed_flags(function) | semantics.fast_math
        self.relaxed = relaxed(function, self.flags)
        self.scopes = {
            scope
            for block in self.order
            for each in block.instructions
            for scope in (alias.scopes(each, "alias.scope") if each.metadata else ())
        }


class Execution:
    def __init__(self, objects: Objects, semantics: Semantics, trips: int = TRIPS) -> None:
        self.run, self.objects, self._trips = objects.run, objects, trips
        self.at = Context(self.run, objects, Chains(), semantics, Instruction(VOID, "call", []))
        self.reached: dict[Block, list[Term]] = {}
        self._plans: dict[Function, _Plan] = {}
        self._constants: dict[Value, Datum] = {}
        self._depth = 0

    def start(self, function: Function, arguments: Sequence[Datum]) -> Datum:
        """As it is called from outside, where a pointer is only an address."""
        objects = self.objects

        def received(position: int, parameter: Argument, value: Datum) -> Iterator[lanes.Row]:
            for leaf, (row, is_pointer) in enumerate(zip(value, _are_pointers(parameter.type))):
                yield tuple(
                    objects.argument(parameter, (position, leaf, index), lane)
                    if is_pointer
                    else lane
                    for index, lane in enumerate(row)
                )

        given = enumerate(zip(function.arguments, arguments, strict=True))
        result = self.call(function, [tuple(received(n, *pair)) for n, pair in given])
        shown = self.shown(result, function.signature.result)
        self.run.faults += objects.broken_promises()
        return shown

    def shown(self, value: Datum, type_: Type) -> Datum:
        """To the outside."""
        return tuple(
            self.run.settled(tuple(map(self.objects.exposed, row)) if is_pointer else row)
            for row, is_pointer in zip(value, _are_pointers(type_))
        )

    def call(self, function: Function, arguments: Sequence[Datum]) -> Datum:
        if function not in self._plans:
            self._plans[function] = _Plan(function, self.at.semantics)
        plan, run, first_local = self._plans[function], self.run, len(self.objects.locals)
        self.objects.promises.beginnings.update(plan.scopes)
        values: dict[Value, Datum] = {
            parameter: self.flagged(self._receive(parameter, value), parameter.type, plan.flags)
            for parameter, value in zip(function.arguments, arguments)
        }
        self._depth += 1
        returns = self._body(function, plan, values)
        self._depth -= 1
        if not returns:
            run.path = FALSE
            return blank(function.signature.result)
        run.path, values = reduce(self._merged, returns)
        for local in self.objects.locals[first_local:]:
            local.is_alive = FALSE
        result = self.flagged(values[function], function.signature.result, plan.flags)
        return enforce(self.at, result, function.result_attributes)

    def _receive(self, parameter: Argument, value: Datum) -> Datum:
        value, attributes = enforce(self.at, value, parameter.attributes), parameter.attributes
        if not (size := copied_size(attributes)):
            return value
        stated, type_ = attributes.get("align"), attributes["byval"]
        assert isinstance(type_, Type)
        copy = self.objects.allocate(size, stated if isinstance(stated, int) else alignment(type_))
        self.objects.write(copy, self.objects.read(value[0][0], size))
        return ((copy,),)

    def flagged(self, value: Datum, type_: Type, flags: frozenset[str]) -> Datum:
        if not flags & _VALUE_FLAGS:
            return value
        at = self.at.of(Instruction(type_, "phi", [], flags=flags))
        return tuple(
            tuple(floats.finished(at, lane) for lane in self.run.settled(row))
            if isinstance(element_of(leaf), FloatType)
            else row
            for row, (_, leaf) in zip(value, leaves(type_))
        )

    def _body(self, function: Function, plan: _Plan, values: dict[Value, Datum]) -> list[_State]:
        """The state at each `ret`, with the result as the function's value."""
        run, returns = self.run, []
        waiting = {0: [_State(run.path, values)]}
        trips, counted = Counter[Block](), set[Block]()
        while waiting:
            block = plan.order[position := min(waiting)]
            run.path, values = reduce(self._merged, waiting.pop(position))
            self.reached.setdefault(block, []).append(run.path)
            *body, end = block.instructions
            for each in body:
                if each.opcode != "phi" and run.path is not FALSE:
                    values[each] = self._step(plan.relaxed.get(each, each), values)
            if run.path is FALSE:
                continue
            if end.opcode == "ret":
                result = self._fetch(end.operands[0], values) if end.operands else ()
                returns.append(_State(run.path, {function: result}))
            edges, path = self._edges(end, values), run.path
            for target, condition in edges.items():
                if condition is FALSE:
                    counted.update(set(plan.loops[block]) - set(plan.loops[target]))
            for target, condition in edges.items():
                run.path = path & condition
                if run.path is not FALSE and plan.positions[target] <= position:
                    # A trip is free if a way out of the loop was plainly not taken.
                    trips[target] += target not in counted
                    counted.discard(target)
                    if trips[target] >= self._trips or run.work > _MOST_WORK:
                        run.give_up("a loop may run for longer than is unrolled")
                elif run.path is not FALSE and target in plan.loops[target]:
                    trips[target] = 0
                if run.path is not FALSE:
                    state = self._crossed(block, target, plan, values)
                    waiting.setdefault(plan.positions[target], []).append(state)
        return returns

    def _edges(self, end: Instruction, values: dict[Value, Datum]) -> dict[Block, Term]:
        self.run.spend(len(end.blocks))
        if end.opcode == "unreachable":
            self.run.forbid(TRUE)
        if end.opcode == "ret" or not end.operands:
            return dict.fromkeys(end.blocks, TRUE)
        [[lane]], *cases = (self._fetch(each, values) for each in end.operands)
        bits = self.run.defined(lane)
        if end.opcode == "br":
            conditions = [bits, ~bits]
        else:
            conditions = [bv.eq(bits, case[0][0].bits) for case in cases]
            conditions.insert(0, ~bv.any_of(conditions))
        edges: dict[Block, Term] = {}
        for target, condition in zip(end.blocks, conditions):
            edges[target] = edges.get(target, FALSE) | paths.given(condition, self.run.path)
        return edges

    def _crossed(
        self, source: Block, target: Block, plan: _Plan, values: dict[Value, Datum]
    ) -> _State:
        needed = {each: values[each] for each in plan.live[target]}
        for phi, operand in flow.phi_sources(source, target).items():
            needed[phi] = self.flagged(self._fetch(operand, values), phi.type, phi.flags)
        return _State(self.run.path, needed)

    def _merged(self, one: _State, other: _State) -> _State:
        path, is_first = paths.join(one.path, other.path)

        def lane(a: Lane, b: Lane) -> Lane:
            return a if a is b else lanes.chosen(is_first, *self.run.settled((a, b)))

        values = dict(one.values)
        for name, value in other.values.items():
            if value is not values[name]:
                values[name] = tuple(tuple(map(lane, *x)) for x in zip(values[name], value))
        return _State(path, values)

    def _fetch(self, operand: Value, values: dict[Value, Datum]) -> Datum:
        if not isinstance(operand, Constant):
            return values[operand]
        if operand not in self._constants:
            self._constants[operand] = constant(self.at, operand)
        return self._constants[operand]

    def _step(self, instruction: Instruction, values: dict[Value, Datum]) -> Datum:
        at = self.at.of(instruction)
        operands = [self._fetch(each, values) for each in instruction.operands]
        for position, attributes in enumerate(instruction.argument_attributes):
            if "align" in attributes and _callee_name(instruction).startswith(_ALIGNED_ACCESSES):
                attributes = {name: x for name, x in attributes.items() if name != "align"}
            operands[position] = enforce(at, operands[position], attributes)
        result = self.perform(at, operands)
        self.run.spend(1 + sum(map(len, result)))
        return enforce(at, result, instruction.attributes) if instruction.attributes else result

    def perform(self, at: Context, operands: list[Datum]) -> Datum:
        each, callee = at.instruction, at.instruction.callee
        if (operation := operation_for(each)) is not None:
            result = operate(at, operation, operands)
            return (
                self.flagged(result, each.type, each.flags) if each.opcode == "select" else result
            )
        assert isinstance(callee, Function)
        if not callee.blocks:
            result = self.call_outside(at, callee, operands)
        elif self._depth < _DEEPEST_CALL and self.run.work <= _MOST_WORK:
            result = self.call(callee, operands)
        else:
            self.run.give_up("calls may go deeper than is followed")
            result = blank(each.type)
        return self.flagged(result, each.type, each.flags)

    def call_outside(self, at: Context, callee: Function, operands: list[Datum]) -> Datum:
        is_intrinsic = callee.name.startswith("llvm.")
        self.run.give_up(
            f"@{callee.name} is not modelled" if is_intrinsic else f"it calls @{callee.name}"
        )
        return blank(at.instruction.type)


def _callee_name(call: Instruction) -> str:
    return call.callee.name if isinstance(call.callee, Function) else ""


def _are_pointers(type_: Type) -> list[bool]:
    return [element_of(leaf) == PTR for _, leaf in leaves(type_)]
