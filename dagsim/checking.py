"""Running and checking: compiled code against the interpreter."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from dagsim.compiling import InternalError, Options
from dagsim.subjects import Subject
from dagsim.targets import ALL_TARGETS, TargetFlags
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
        ("mcpu", cpu),
        ("mattr", None if features is None else ",".join(features)),
        ("llc", options.llc),
        ("object", options.object_file),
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
    args: Sequence[str] = (),
    options: Options | None = None,
    *,
    buffers: Mapping[str, bytes] | None = None,
    seed: int = 0,
) -> RunResult:
    """Each argument is a typed constant, such as `<2 x i32> <i32 1, i32 -7>` or `ptr @NAME`."""
    from difftest import run
    from difftest.emulator import EmulatorError

    subject = Subject(module, options or Options())
    functions = subject.compiler.functions()
    if len(functions) != 1:
        names = ", ".join(f"@{function.name}" for function in functions[:5]) + ", …" * (
            len(functions) > 5
        )
        raise InputError(f"choose one function with --function: {names or 'the file defines none'}")
    program, engine = subject.program(functions[0]), subject.options.engine
    try:
        return run.run_function(module, functions[0], program, args, buffers, seed, engine)
    except EmulatorError as error:
        raise InternalError.of(error) from error


@dataclass(frozen=True)
class Checks:
    """The checks of a module, one for each function and target. Iterating runs them."""

    pairs: list[tuple[Subject, Function]]
    inputs: int
    seed: int
    jobs: int
    warnings: tuple[str, ...]
    blames: bool

    def __len__(self) -> int:
        return len(self.pairs)

    def __iter__(self) -> Iterator[Checked]:
        if self.jobs > 1 and len(self) > 1:
            from dagsim.workers import in_order

            return in_order(self._check, range(len(self)), min(self.jobs, len(self)))
        return map(self._check, range(len(self)))

    def _check(self, index: int) -> Checked:
        from difftest.check import check_function
        from difftest.findings import CompilerCrash, Verdict

        subject, function = self.pairs[index]
        compiler = subject.compiler
        options = replace(compiler.options, functions=(function.name,))
        target = compiler.choice(None).label
        try:
            target = compiler.choice(function).label
            program = subject.program(function)
            verdict = check_function(
                compiler.module,
                function,
                program,
                inputs=self.inputs,
                seed=self.seed,
                target=target,
                engine=options.engine,
            )
        except CompilerCrash as error:
            crash = Verdict(function.name, target, "error", reason=str(error), is_foreign=True)
            return Checked(crash, options, error)
        except InputError as error:
            return Checked(
                Verdict(function.name, target, "unsupported", reason=str(error)), options, error
            )
        except Exception as error:
            fault = error if isinstance(error, InternalError) else InternalError.of(error)
            return Checked(
                Verdict(function.name, target, "error", reason=str(fault)), options, fault
            )
        if verdict.verdict == "mismatch" and self.blames:
            from dagsim.blaming import with_blame

            verdict = with_blame(verdict, compiler, function)
        return Checked(verdict, options, warnings=compiler.loops())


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
    if inputs < 1 or jobs < 1 or seed < 0:
        raise InputError("inputs and jobs must be at least 1, and the seed must not be negative")
    options = options or Options()
    targets = (
        [TargetFlags(features=(name,)) for name in ALL_TARGETS] if all_targets else [options.target]
    )
    subjects = [Subject(module, replace(options, target=target)) for target in targets]
    functions = subjects[0].compiler.functions()
    pairs = [(subject, function) for function in functions for subject in subjects]
    warnings = (warning for subject in subjects for warning in subject.compiler.warnings())
    return Checks(pairs, inputs, seed, jobs, tuple(dict.fromkeys(warnings)), blame)
