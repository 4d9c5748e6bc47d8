"""Runs a prepared function. Inputs part at a branch, and join again where their paths meet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import NamedTuple

import numpy as np

from bv.arrays import Array
from ir.interpreter import fastmath, vectors
from ir.interpreter.attributes import copied_size, enforce
from ir.interpreter.constants import blank
from ir.interpreter.context import Context, rows_of, spread_rows
from ir.interpreter.lanes import POISON, Datum, Lanes, each_leaf, leaves_of
from ir.interpreter.outside import Outside
from ir.interpreter.partial_sums import opened
from ir.interpreter.program import Edge, Program, Stage, Step
from ir.interpreter.progress import Limits, Status
from ir.interpreter.sampling import resolve_undef, sample
from ir.interpreter.trace import Trace
from ir.types import PTR, FloatType, Type, element_of, leaves
from ir.values import Argument, Function, Instruction, Scalar, Value

_DEEPEST_CALL = 64
_WORK_OF_A_CALL = 4


class _Group(NamedTuple):
    """Inputs that are at the same place, with their live values."""

    inputs: Array
    values: dict[Value, Datum]


class Execution:
    def __init__(
        self,
        program: Program,
        limits: Limits,
        rng: np.random.Generator | None,
        outside: Outside,
        trace: Trace,
    ) -> None:
        self._program, self._limits, self._rng = program, limits, rng
        self._outside, self._trace = outside, trace
        self._repeated: dict[Value, tuple[int, Datum]] = {}

    def call(self, caller: Context, function: Function, arguments: Sequence[Datum]) -> Datum:
        """The result has the caller's rows. It means nothing for the inputs that have stopped."""
        at = replace(caller, depth=caller.depth + 1)
        assumed = self._program.assumed[function]
        values: dict[Value, Datum] = {
            parameter: _relaxed(_receive(at, parameter, argument), parameter.type, assumed)
            for parameter, argument in zip(function.arguments, arguments)
        }
        changes = self._begin_promises(at, function, values)
        self._trace.edges[at.inputs, self._program.entrances[function]] += 1
        if self._trace.observer:
            self._trace.observer.entered(at.inputs, at.instruction, values)
        returns = self._body(at, function, values)
        for array, before in changes:
            array[caller.inputs] = before
        at.memory.release(at.depth, caller.inputs)
        return _collect(caller, function, returns)

    def _begin_promises(
        self, at: Context, function: Function, values: dict[Value, Datum]
    ) -> list[tuple[Array, Array]]:
        if at.tracker is None:
            return []
        objects = {}
        for parameter in function.arguments:
            for leaf, (_, type_) in zip(leaves_of(values[parameter]), leaves(parameter.type)):
                if element_of(type_) == PTR:
                    objects[parameter] = leaf.bits - at.memory.find(leaf.bits)[1]
        variables = [self._program.symbols.addresses[x.name] for x in self._program.variables]
        homes = {parameter: starts[:, 0] for parameter, starts in objects.items()}
        shared = {x: np.isin(home, np.array(variables, np.uint64)) for x, home in homes.items()}
        for one, other in permutations(objects, 2):
            shared[one] |= (objects[other] == homes[one][:, None]).any(axis=1)
        return at.tracker.enter(function, homes, shared, at.inputs)

    def _body(
        self, at: Context, function: Function, values: dict[Value, Datum]
    ) -> list[tuple[Array, Datum]]:
        """The inputs that reach each `ret`, with their results."""
        stages, observer = self._program.stages[function], self._trace.observer
        waiting = {0: [_Group(at.inputs, values)]}
        returns: list[tuple[Array, Datum]] = []
        while waiting:
            position = min(waiting)
            stage, group = stages[position], _merge(waiting.pop(position))
            at.inputs, values = group
            work = at.progress.work
            for step in stage.steps:
                operands = [self._fetch(at, each, values) for each in step.instruction.operands]
                values[step.value] = self._evaluate(at, step, operands)
                if observer:
                    observer.ran(at.inputs, step.value, operands, values[step.value])
                for value in step.last_uses:
                    del values[value]
            at.instruction = stage.terminator
            at.progress.work += 2
            at.progress.shares[at.inputs] += (at.progress.work - work) / len(at.inputs)
            if stage.terminator.opcode == "ret":
                operands = [self._fetch(at, each, values) for each in at.instruction.operands]
                returns.append((at.inputs, self._returned(at, function, *operands)))
                if observer:
                    observer.ran(at.inputs, at.instruction, operands, returns[-1][1])
                continue
            for edge, rows in self._branch(at, stage, position, values):
                waiting.setdefault(edge.target, []).append(self._cross(at, edge, rows, group))
        return returns

    def _returned(self, at: Context, function: Function, result: Datum = ()) -> Datum:
        if at.instruction in self._program.lane_readers:
            result = opened(result, keeps_sum=at.depth == 1)
        result = _relaxed(result, function.signature.result, self._program.assumed[function])
        return enforce(at, result, function.result_attributes, "the result")

    def _fetch(self, at: Context, operand: Value, values: dict[Value, Datum]) -> Datum:
        value = values.get(operand)
        if value is None:
            count, value = self._repeated.get(operand, (0, ()))
            if count != len(at.inputs):
                value = repeated(self._program.constants[operand], len(at.inputs))
                self._repeated[operand] = len(at.inputs), value
        return self._sampled(None, value)

    def _sampled(self, source: Instruction | None, value: Datum) -> Datum:
        return value if self._rng is None else each_leaf(partial(sample, self._rng, source), value)

    def _evaluate(self, at: Context, step: Step, operands: list[Datum]) -> Datum:
        instruction = at.instruction = step.instruction
        at.progress.work += step.work
        for position in self._program.lane_readers.get(step.value, ()):
            operands[position] = self._sampled(None, opened(operands[position]))
        for position, attributes in enumerate(instruction.argument_attributes):
            if step.operation is not None and "align" in attributes:
                # On an intrinsic it describes the access, which may not take place.
                attributes = {name: each for name, each in attributes.items() if name != "align"}
            operands[position] = enforce(at, operands[position], attributes, "an argument")
        if self._rng is not None:
            operands = resolve_undef(self._rng, instruction, operands)
        result = step.operation(at, *operands) if step.operation else self._call(at, operands)
        if result is None:
            return ()
        if instruction.predicate and step.value in self._trace.watched:
            a, b, held = (leaves_of(each)[0] for each in (*operands, result))
            self._trace.compared(step.value, at.inputs, a, b, held.bits)
        if instruction.attributes:
            result = enforce(at, result, instruction.attributes, "the result")
        return self._sampled(instruction, result)

    def _call(self, at: Context, arguments: list[Datum]) -> Datum:
        callee, result = at.instruction.callee, None
        assert isinstance(callee, Function)
        if at.depth > _DEEPEST_CALL:
            at.stop_all("calls are nested too deeply", Status.STEP_LIMIT)
        if not callee.name.startswith("llvm."):
            self._count_step(at)
        if not at.progress.running(at.inputs).any():
            pass
        elif callee.blocks:
            at.progress.work += _WORK_OF_A_CALL
            result = self.call(at, callee, arguments)
        else:
            result = self._outside.call(at, arguments)
        if result is None:
            return blank(at.instruction.type, len(at.inputs), POISON)
        return phi_or_call_result(at.instruction, result)

    def _count_step(self, at: Context, taken: Array = True) -> None:
        at.progress.steps[at.inputs] += taken * at.progress.running(at.inputs)
        exhausted = at.progress.steps[at.inputs] > self._limits.steps
        # A batch lasts as long as its slowest input, so one that holds up the others has to go.
        count = len(at.progress.steps)
        spent = (
            at.progress.work
            if count == 1
            else at.progress.shares[at.inputs] * count / min(count, 3)
        )
        exhausted |= (spent > self._limits.work) & (taken != 0)
        at.stop(exhausted, "the step limit is reached", Status.STEP_LIMIT)

    def _branch(
        self, at: Context, stage: Stage, position: int, values: dict[Value, Datum]
    ) -> list[tuple[Edge, Array]]:
        """The edges that running inputs take, each with its rows."""
        terminator = stage.terminator
        if terminator.opcode == "unreachable":
            at.stop_all("'unreachable' is reached")
            return []
        masks: list[Array] = [True]
        if terminator.operands:
            condition = self._fetch(at, terminator.operands[0], values)
            assert isinstance(condition, Lanes)
            at.require_known(condition, "the condition")
            bits = condition.bits[:, 0]
            if terminator.opcode == "br":
                masks = [bits != 0, bits == 0]
            else:
                cases = (case for case in terminator.operands[1:] if isinstance(case, Scalar))
                masks = [bits == case.bits for case in cases]
                masks.insert(0, ~np.any(masks, axis=0))
        taken = []
        for edge, mask in zip(stage.edges, masks):
            if edge.target <= position:
                self._count_step(at, mask)
            rows = (mask & at.progress.running(at.inputs)).nonzero()[0]
            if len(rows):
                taken.append((edge, rows))
        return taken

    def _cross(self, at: Context, edge: Edge, rows: Array, group: _Group) -> _Group:
        values, inputs = {}, group.inputs[rows]
        self._trace.edges[inputs, edge.number] += 1
        for target, source in edge.sources.items():
            value = self._fetch(at, source, group.values)
            if len(rows) < len(group.inputs):
                value = each_leaf(lambda leaf: rows_of(leaf, rows), value)
            if target is not source and isinstance(target, Instruction):
                value = self._sampled(target, phi_or_call_result(target, value))
            values[target] = value
        for total in edge.totals if self._trace.watched else ():
            self._trace.left_loop(inputs, leaves_of(values[total])[0])
        if self._trace.observer:
            phis = {x: (source, values[x]) for x, source in edge.sources.items() if x is not source}
            self._trace.observer.crossed(inputs, at.instruction, phis)
        return _Group(inputs, values)


def repeated(value: Datum, count: int) -> Datum:
    """Turns a single row into one for each input."""
    return each_leaf(lambda leaf: leaf.moved(lambda plane: plane.repeat(count, axis=0)), value)


def phi_or_call_result(instruction: Instruction, value: Datum) -> Datum:
    """Applies the fast-math flags of a phi or a call."""
    if instruction.flags & fastmath.VALUE_FLAGS:
        return each_leaf(lambda leaf: fastmath.finish(leaf, instruction.flags), value)
    return value


def _relaxed(value: Datum, type_: Type, flags: frozenset[str]) -> Datum:
    """What holds for all of a function holds for its arguments and its result."""
    if not flags & fastmath.VALUE_FLAGS:
        return value
    parts = tuple(
        fastmath.finish(part, flags) if isinstance(element_of(leaf), FloatType) else part
        for part, (_, leaf) in zip(leaves_of(value), leaves(type_))
    )
    return parts[0] if isinstance(value, Lanes) else parts


def _receive(at: Context, parameter: Argument, value: Datum) -> Datum:
    value = enforce(at, value, parameter.attributes, f"%{parameter.name}")
    if size := copied_size(parameter.attributes):
        assert isinstance(value, Lanes)
        data, value = at.read(value, size, 1), at.allocate(parameter, size)
        at.write(value, data, 1)
    return value


def _merge(groups: list[_Group]) -> _Group:
    if len(groups) == 1:
        return groups[0]
    values = {
        value: each_leaf(vectors.stack, *(group.values[value] for group in groups))
        for value in groups[0].values
    }
    return _Group(np.concatenate([group.inputs for group in groups]), values)


def _collect(caller: Context, function: Function, returns: list[tuple[Array, Datum]]) -> Datum:
    count = len(caller.inputs)
    if not returns:
        return blank(function.signature.result, count, POISON)
    inputs, results = zip(*returns)
    if len(returns) == 1 and np.array_equal(inputs[0], caller.inputs):
        return returns[0][1]
    row_of_input = np.empty(len(caller.progress.status), np.intp)
    row_of_input[caller.inputs] = np.arange(count)
    rows = row_of_input[np.concatenate(inputs)]
    return each_leaf(lambda *parts: spread_rows(count, rows, *parts), *results)
