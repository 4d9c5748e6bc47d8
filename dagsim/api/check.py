"""Running and checking: compiled code against the interpreter."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from dagsim.driver.compiler import InternalError
from dagsim.options import Options, TargetFlags
from dagsim.sources import Source, only_source, sources_of
from dagsim.targets import ALL_TARGETS, exactly
from ir.errors import InputError
from ir.values import Function, Module

if TYPE_CHECKING:
    from difftest.findings import RunResult, Verdict

DEFAULT_INPUTS = 4096


class Checked(NamedTuple):
    verdict: Verdict
    options: Options
    """With these, `run_function` compiles the same code."""
    error: Exception | None = None
    """What stopped the function from compiling, if anything did."""
    warnings: tuple[str, ...] = ()


def command_line(command: str, file: str, options: Options) -> str:
    """The command that stands for these options, quoted for a shell."""
    triple, cpu, features = options.target.triple, options.target.cpu, options.target.features
    settings = [
        ("mtriple", triple),
        ("march", options.target.arch),
        ("mcpu", cpu),
        ("mattr", None if features is None else ",".join(features)),
        *(("llc", command) for command in options.llcs),
        *(("object", path) for path in options.object_files),
        ("engine", None if options.engine == "unicorn" else options.engine),
        ("passes", options.passes),
        ("force-vector-width", options.force_vector_width),
    ]
    settings += [("function", name) for name in options.functions]
    settings += [("disable-rule", name) for name in options.disabled_rules]
    settings += [("unsound", name) for name in options.unsound_rules]
    words = [f"--{flag}={value}" for flag, value in settings if value is not None]
    words += ["--tail-fold"] * options.tail_fold
    return shlex.join(["dagsim", command, f"./{file}" if file[:1] == "-" != file else file, *words])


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
    from dagsim.python_values import spell
    from difftest.check import one_input
    from difftest.emulator import EmulatorError
    from difftest.emulator.encoders import encoder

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


@dataclass(frozen=True)
class Checks:
    """One check for each function, target and source of code. Iterating runs them."""

    pairs: list[tuple[Source, Function]]
    inputs: int
    seed: int
    jobs: int
    warnings: tuple[str, ...]
    blames: bool

    def __len__(self) -> int:
        return len(self.pairs)

    def __iter__(self) -> Iterator[Checked]:
        if self.jobs > 1 and len(self) > 1:
            from dagsim.parallel.processes import in_order

            return in_order(self._check, range(len(self)), min(self.jobs, len(self)))
        return map(self._check, range(len(self)))

    def _check(self, index: int) -> Checked:
        source, function = self.pairs[index]
        verdict, error = self._verdict(source, function)
        if verdict.verdict == "mismatch" and self.blames:
            from dagsim.blame.backend import with_blame

            verdict = with_blame(verdict, source, function)
        options = replace(source.options, functions=(function.name,))
        return Checked(replace(verdict, source=source.name), options, error, source.warnings())

    def _verdict(self, source: Source, function: Function) -> tuple[Verdict, Exception | None]:
        from difftest.check.function import check_function
        from difftest.findings import CompilerCrash, Verdict

        name, target = function.name, source.label(function)
        try:
            verdict = check_function(
                source.compiler.module,
                function,
                source.program(function),
                inputs=self.inputs,
                seed=self.seed,
                target=target,
                engine=source.options.engine,
            )
        except CompilerCrash as error:
            return Verdict(name, target, "error", reason=str(error), is_foreign=True), error
        except InputError as error:
            return Verdict(name, target, "unsupported", reason=str(error)), error
        except Exception as error:
            fault = error if isinstance(error, InternalError) else InternalError.of(error)
            return Verdict(name, target, "error", reason=str(fault)), fault
        return verdict, None


def check_module(
    module: Module,
    options: Options | None = None,
    *,
    inputs: int = DEFAULT_INPUTS,
    seed: int = 0,
    all_targets: bool = False,
    jobs: int = 1,
    blame: bool = True,
) -> Checks:
    """Verdicts come in the order of the file, and do not depend on `jobs`."""
    from difftest.emulator.encoders import encoder

    if inputs < 1 or jobs < 1 or seed < 0:
        raise InputError("inputs and jobs must be at least 1, and the seed must not be negative")
    encoder().require()
    given = options or Options()

    @cache
    def sources(target: TargetFlags) -> list[Source]:
        return sources_of(module, replace(given, target=target))

    first = sources(TargetFlags() if all_targets else given.target)
    if all_targets and any(each.compiler.options.target != TargetFlags() for each in first):
        raise InputError("--all-targets cannot be combined with an --llc that names a target")
    pairs = [
        (source, function)
        for function in first[0].compiler.functions()
        for target in (
            [exactly(x, module, function) for x in ALL_TARGETS] if all_targets else [given.target]
        )
        for source in sources(target)
    ]
    used = dict.fromkeys(source for source, _ in pairs) or first
    warnings = (warning for source in used for warning in source.compiler.warnings())
    return Checks(pairs, inputs, seed, jobs, tuple(dict.fromkeys(warnings)), blame)
