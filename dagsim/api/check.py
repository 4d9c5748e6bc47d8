"""`check_module`: machine code against the interpreter, on many generated inputs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from dagsim.options import DEFAULT_INPUTS, Options, TargetFlags
from dagsim.output import InternalError
from dagsim.sources import sources_of
from dagsim.sources.base import Source
from dagsim.targets import ALL_TARGETS, exactly
from difftest.check.function import check_function
from difftest.check.proof import Effort
from difftest.emulator.encoders import encoder
from difftest.findings import CompilerCrash, Verdict
from difftest.program import Program
from ir.errors import InputError
from ir.values import Function, Module

_FUNCTIONS_AT_ONCE = 48
_DIFFERS_ALONE = "llc gives @{} other code when it is alone, so the command may not repeat it"


class Checked(NamedTuple):
    verdict: Verdict
    options: Options
    """With these, `run_function` compiles the same code."""
    error: Exception | None = None
    """What stopped the function from compiling, if anything did."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Checks:
    """One check for each function, target and source of code. Iterating runs them."""

    pairs: list[tuple[Source, Function]]
    inputs: int
    seed: int
    jobs: int
    warnings: tuple[str, ...]
    blames: bool
    effort: Effort | None
    guides: bool = True
    """Whether further inputs go in search of unreached code."""
    observer: Callable[[Function, Program], None] | None = None

    def __len__(self) -> int:
        return len(self.pairs)

    def __iter__(self) -> Iterator[Checked]:
        # The parts do not depend on `jobs`, and so neither does the company that code is made in.
        size = 1
        if any(source.options.llcs for source, _ in self.pairs):
            size = _FUNCTIONS_AT_ONCE * len(self) // len({function for _, function in self.pairs})
        parts = [self.pairs[start : start + size] for start in range(0, len(self), size)]
        if self.jobs > 1 and len(parts) > 1:
            from dagsim.parallel.processes import in_order

            jobs = min(self.jobs, len(parts))
            for found in in_order(lambda n: list(self._part(parts[n])), range(len(parts)), jobs):
                yield from found
        else:
            for part in parts:
                yield from self._part(part)

    def _part(self, pairs: list[tuple[Source, Function]]) -> Iterator[Checked]:
        for source in dict.fromkeys(source for source, _ in pairs):
            source.compile_ahead([function for each, function in pairs if each is source])
        return (self.check(source, function) for source, function in pairs)

    def check(self, source: Source, function: Function) -> Checked:
        verdict, error = self._verdict(source, function)
        warnings = list[str]()
        if verdict.verdict in ("mismatch", "error") and source.compiles_again(function):
            alone = self._verdict(source, function)
            if verdict.verdict == "mismatch" != alone[0].verdict:
                warnings.append(_DIFFERS_ALONE.format(function.name))
            else:
                verdict, error = alone
        if verdict.verdict == "mismatch" and self.blames:
            from dagsim.blame.verdict import with_blame

            verdict = with_blame(verdict, source, function)
        options = replace(source.options, functions=(function.name,))
        verdict = replace(verdict, source=source.name)
        return Checked(verdict, options, error, (*source.warnings(), *warnings))

    def _verdict(self, source: Source, function: Function) -> tuple[Verdict, Exception | None]:
        name, target = function.name, source.label(function)
        try:
            program = source.program(function)
            if self.observer is not None:
                self.observer(function, program)
            verdict = check_function(
                source.compiler.module,
                function,
                program,
                inputs=self.inputs,
                seed=self.seed,
                target=target,
                engine=source.options.engine,
                effort=self.effort,
                guides=self.guides,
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
    prove: bool = True,
) -> Checks:
    """Verdicts come in the order of the file, and do not depend on `jobs`."""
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
    effort = Effort.of(prove, None)
    return Checks(pairs, inputs, seed, jobs, tuple(dict.fromkeys(warnings)), blame, effort)
