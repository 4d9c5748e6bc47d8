"""`trace_function`: one input, followed through the IR and through the machine code."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from dagsim.options import Options
from dagsim.output import InternalError
from dagsim.python_values import spell
from dagsim.sources import Source, only_source
from dagsim.sources.rewrites import must_choose
from difftest.check.harness import Harness
from difftest.check.one_input import run_function
from difftest.emulator import EmulatorError
from difftest.emulator.encoders import encoder
from difftest.trace import Trace, trace_input
from ir.values import Function, Module


def trace_function(
    module: Module,
    args: Iterable[object] = (),
    options: Options | None = None,
    *,
    buffers: Mapping[str, object] | None = None,
    seed: int = 0,
) -> Trace:
    """Takes what `run_function` does, and gives its result with the value of every step."""
    source = only_source(module, options or Options(), "a trace")
    functions = source.compiler.functions()
    if len(functions) != 1:
        raise must_choose(functions)
    return traced(source, functions[0], *spell(functions[0], args, buffers or {}), seed)


def traced(
    source: Source, function: Function, args: Sequence[str], buffers: Mapping[str, bytes], seed: int
) -> Trace:
    encoder().require()
    module, program, engine = (
        source.compiler.module,
        source.program(function),
        source.options.engine,
    )
    try:
        # This refuses bad input, and confirms a mismatch on the host.
        run_function(module, function, program, args, buffers, seed, engine)
        return trace_input(Harness(module, function, program, engine), args, buffers, seed)
    except EmulatorError as error:
        raise InternalError.of(error) from error
