"""`validate_module`: IR against IR, on many generated inputs and then for all."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from dagsim.api.check import Checked
from dagsim.options import DEFAULT_INPUTS, DEFAULT_VSCALE, Options
from dagsim.output import InternalError
from dagsim.parallel.processes import in_order
from dagsim.sources.rewrites import Rewrite, rewrites_of
from difftest.check.proof import Effort
from difftest.check.refinement import check_refinement
from difftest.findings import CompilerCrash, Verdict
from ir.errors import InputError
from ir.values import Module


@dataclass(frozen=True)
class Validations:
    """One check for each function and source of new IR. Iterating runs them."""

    rewrites: list[Rewrite]
    inputs: int
    seed: int
    vscale: int
    jobs: int
    warnings: tuple[str, ...]
    effort: Effort | None
    guides: bool = True

    def __len__(self) -> int:
        return len(self.rewrites)

    def __iter__(self) -> Iterator[Checked]:
        jobs = max(1, min(self.jobs, len(self)))
        return in_order(lambda index: self.check(self.rewrites[index]), range(len(self)), jobs)

    def check(self, rewrite: Rewrite) -> Checked:
        name = rewrite.before.name
        error: Exception | None = None
        try:
            verdict = self._verdict(rewrite)
        except CompilerCrash as crash:
            verdict, error = Verdict(name, "", "error", reason=str(crash), is_foreign=True), crash
        except InputError as refusal:
            verdict, error = Verdict(name, "", "unsupported", reason=str(refusal)), refusal
        except Exception as fault:
            error = fault if isinstance(fault, InternalError) else InternalError.of(fault)
            verdict = Verdict(name, "", "error", reason=str(error))
        verdict = replace(verdict, target=rewrite.target, source=rewrite.source)
        return Checked(verdict, rewrite.options, error)

    def _verdict(self, rewrite: Rewrite) -> Verdict:
        if isinstance(rewrite.after, Exception):
            raise rewrite.after
        return check_refinement(
            rewrite.module,
            rewrite.before,
            rewrite.after[1],
            inputs=self.inputs,
            seed=self.seed,
            vscale=self.vscale,
            reading=rewrite.reading,
            effort=self.effort,
            guides=self.guides,
        )


def validate_module(
    module: Module,
    options: Options | None = None,
    *,
    after: Module | None = None,
    inputs: int = DEFAULT_INPUTS,
    seed: int = 0,
    vscale: int = DEFAULT_VSCALE,
    jobs: int = 1,
    prove: bool = True,
    timeout: float | None = None,
) -> Validations:
    """Pairs each function with what `options.opt` makes of it, or else `options.passes`; or with
    the one of the same name in `after`. With none of these, `@src_X` is paired with `@tgt_X`.

    With a `timeout`, each proof has so many seconds, in place of a little work.
    """
    if min(inputs, vscale, jobs) < 1 or seed < 0:
        raise InputError("inputs, vscale and jobs must be at least 1, and the seed at least 0")
    warnings, effort = list[str](), Effort.of(prove, timeout)
    rewrites = rewrites_of(module, options or Options(), after, warnings.append)
    return Validations(rewrites, inputs, seed, vscale, jobs, tuple(warnings), effort)
