"""`run_function`: one input, in the interpreter and as machine code."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from dagsim.options import DEFAULT_VSCALE, Options
from dagsim.output import InternalError
from dagsim.python_values import spell
from dagsim.sources import only_source
from dagsim.sources.rewrites import must_choose, only_rewrite
from difftest.check import one_input
from difftest.check.refinement import Pair, run_refinement
from difftest.emulator import EmulatorError
from difftest.emulator.encoders import encoder
from difftest.findings import RunResult
from ir.values import Module


def run_function(
    module: Module,
    args: Iterable[object] = (),
    options: Options | None = None,
    *,
    buffers: Mapping[str, object] | None = None,
    seed: int = 0,
    tv: bool = False,
    after: Module | None = None,
    vscale: int = DEFAULT_VSCALE,
) -> RunResult:
    """Each argument is a number, a list or an array, which is read by its parameter's type; or a
    typed constant, such as `<2 x i32> <i32 1, i32 -7>` or `ptr @NAME`. Buffers are bytes or arrays.

    With `tv`, `after` or `options.opt`, the function is compared with the one that
    `validate_module` pairs it with, and not with machine code.
    """
    options = options or Options()
    if tv or after is not None or options.opts:
        rewrite = only_rewrite(module, options, after, "run")
        if isinstance(rewrite.after, Exception):
            raise rewrite.after
        pair = Pair(rewrite.before, rewrite.after[1], replace(rewrite.reading, vscale=vscale))
        return run_refinement(pair, *spell(pair.function, args, buffers or {}), seed)
    source = only_source(module, options, "run")
    functions = source.compiler.functions()
    if len(functions) != 1:
        raise must_choose(functions)
    encoder().require()
    program, engine = source.program(functions[0]), source.options.engine
    texts, memory = spell(functions[0], args, buffers or {})
    try:
        return one_input.run_function(module, functions[0], program, texts, memory, seed, engine)
    except EmulatorError as error:
        raise InternalError.of(error) from error
