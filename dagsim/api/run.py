"""`run_function`: one input, in the interpreter and as machine code."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from dagsim.options import Options
from dagsim.output import InternalError
from dagsim.python_values import spell
from dagsim.sources import only_source
from difftest.check import one_input
from difftest.emulator import EmulatorError
from difftest.emulator.encoders import encoder
from difftest.findings import RunResult
from ir.errors import InputError
from ir.values import Module


def run_function(
    module: Module,
    args: Iterable[object] = (),
    options: Options | None = None,
    *,
    buffers: Mapping[str, object] | None = None,
    seed: int = 0,
) -> RunResult:
    """Each argument is a number, a list or an array, which is read by its parameter's type; or a
    typed constant, such as `<2 x i32> <i32 1, i32 -7>` or `ptr @NAME`. Buffers are bytes or arrays.
    """
    source = only_source(module, options or Options(), "run")
    functions = source.compiler.functions()
    if len(functions) != 1:
        names = ", ".join(f"@{function.name}" for function in functions[:5]) + ", …" * (
            len(functions) > 5
        )
        raise InputError(f"choose one function with --function: {names or 'the file defines none'}")
    encoder().require()
    program, engine = source.program(functions[0]), source.options.engine
    texts, memory = spell(functions[0], args, buffers or {})
    try:
        return one_input.run_function(module, functions[0], program, texts, memory, seed, engine)
    except EmulatorError as error:
        raise InternalError.of(error) from error
