"""Runs a single input, about a hundred times as fast as a batch of one.

NumPy takes microseconds to start on an array, which a loop of a million steps cannot afford. So the
function becomes Python source that keeps ordinary scalars as Python numbers. Whatever is not
ordinary goes to the same operations that batches use.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import mul
from typing import Any

import numpy as np

from bv.arrays import Array
from ir.interpreter.context import Context
from ir.interpreter.direct import direct_access
from ir.interpreter.execution import Execution, phi_or_call_result
from ir.interpreter.lanes import Datum, Lanes
from ir.interpreter.outside import Outside
from ir.interpreter.program import Program
from ir.interpreter.progress import Limits
from ir.interpreter.shortcuts import HELPERS
from ir.interpreter.trace import Trace
from ir.interpreter.transcription import Plain, Script, Transcriber, as_lanes, plain
from ir.types import Type
from ir.values import Function, Value

_SHORTCUTS_IN_AN_OPERATION = 40
_STEPS_BETWEEN_TICKS = 256


class _Stopped(Exception):
    pass


class Solo(Execution):
    def __init__(
        self,
        program: Program,
        limits: Limits,
        rng: np.random.Generator | None,
        outside: Outside,
        trace: Trace,
        scripts: dict[Function, Script],
    ) -> None:
        super().__init__(program, limits, rng, outside, trace)
        self._scripts = scripts
        self._bodies: dict[tuple[Function, int], tuple[Context, Callable[..., Any]]] = {}
        self._edges = [0] * len(program.destinations)
        self._sizes = [len(block.instructions) for _, block in program.destinations]
        self._shortcuts = 0

    def _body(
        self, at: Context, function: Function, values: dict[Value, Datum]
    ) -> list[tuple[Array, Datum]]:
        if (function, at.depth) not in self._bodies:
            self._bodies[function, at.depth] = at, self._load(at, function)
        at, body = self._bodies[function, at.depth]
        try:
            position, result = body(*(plain(values[x], x.type) for x in function.arguments))
        except _Stopped:
            return []
        finally:
            if at.depth == 1:
                self._trace.edges[0] += Lanes.of(32, self._edges).bits
        at.instruction = self._program.stages[function][position].terminator
        result = self._one(result, function.signature.result)
        return [(at.inputs, self._returned(at, function, result))]

    def _one(self, value: Plain, type_: Type) -> Datum:
        return self._sampled(None, as_lanes(value, type_))

    def _load(self, at: Context, function: Function) -> Any:
        if function not in self._scripts:
            self._scripts[function] = Transcriber(self._program, function).script()
        script, stages, progress = (
            self._scripts[function],
            self._program.stages[function],
            at.progress,
        )

        def require_running() -> None:
            if progress.status[0]:
                raise _Stopped

        def evaluate(number: int, *operands: Plain) -> Plain:
            step = script.steps[number]
            values = [self._one(x, y.type) for x, y in zip(operands, step.instruction.operands)]
            result = self._evaluate(at, step, values)
            require_running()
            return plain(result, step.value.type)

        def flagged(number: int, value: Plain) -> Plain:
            phi = script.steps[number].value
            progress.work += 1
            return plain(phi_or_call_result(phi, as_lanes(value, phi.type)), phi.type)

        def decided(position: int, condition: Lanes) -> int:
            at.instruction = stages[position].terminator
            at.require_known(condition, "the condition")
            require_running()
            return int(condition.bits[0, 0])

        def unreachable(position: int) -> None:
            at.instruction = stages[position].terminator
            self._branch(at, stages[position], position, {})
            raise _Stopped

        def tick(steps: int) -> int:
            """Gives how many more steps may be taken before the next."""
            if steps:
                done = sum(map(mul, self._edges, self._sizes)) // _SHORTCUTS_IN_AN_OPERATION
                progress.work, self._shortcuts = progress.work + done - self._shortcuts, done
                self._count_step(at, steps)
            require_running()
            return min(_STEPS_BETWEEN_TICKS, self._limits.steps - int(progress.steps[0]))

        def extent(base: int, is_inbounds: bool) -> range:
            if not is_inbounds:
                return at.memory.zone_around(base)
            found = at.memory.object_around(base)
            return range(found.address, found.address + found.size + 1) if found else range(0)

        functions = evaluate, flagged, decided, unreachable, tick, extent
        names: dict[str, object] = {**HELPERS, **script.constants, "edges": self._edges}
        names |= {each.__name__: each for each in functions}
        for number in script.accesses:
            names[f"access{number}"] = direct_access(at, script.steps[number].value)
        exec(script.code, names)
        return names["body"]
