"""`reduce_function`: shrinks what goes wrong to a bug report."""

from __future__ import annotations

from dataclasses import dataclass, replace

from dagsim.api.check import check_module
from dagsim.blame.verdict import with_blame
from dagsim.escaping import printable
from dagsim.options import DEFAULT_INPUTS, Options, command_line
from dagsim.sources import only_source
from difftest import reduce
from difftest.check.report import blame_lines, confirmation, format_run
from difftest.findings import Verdict
from difftest.reduce import Reduced
from ir.errors import InputError
from ir.values import Function, Module


@dataclass(frozen=True)
class Checker:
    options: Options
    inputs: int
    seed: int

    def __call__(self, module: Module, function: Function) -> Verdict:
        options = replace(self.options, functions=(function.name,))
        [checked] = check_module(module, options, inputs=self.inputs, seed=self.seed, blame=False)
        return checked.verdict

    def report(self, reduced: Reduced, file: str, origin: str) -> str:
        """IR, with all else that a bug report needs in comments."""
        verdict, example = reduced.verdict, reduced.verdict.counterexample
        options = replace(self.options, functions=(verdict.function,))
        check = command_line("check", file, options)
        header = [
            f"{verdict.verdict.capitalize()} on {verdict.target}. To repeat it:",
            f"  {check} --inputs={self.inputs} --seed={self.seed}",
            *([f"  {command_line('run', file, options)} {example.flags()}"] if example else []),
            origin,
        ]
        if example is None:
            notes = [verdict.reason or ""]
        else:
            module = reduced.module
            source, function = (
                only_source(module, options, "reduce"),
                module.functions[verdict.function],
            )
            blame = blame_lines(with_blame(verdict, source, function).blame)
            lanes = "\n".join([format_run(example), *confirmation(verdict), *blame])
            notes = [source.assembly(function), lanes]
        return "\n".join([_comment("\n".join(header)), reduced.text, *map(_comment, notes)])


def _comment(text: str) -> str:
    lines = printable(text).expandtabs().splitlines()
    return "".join(f"; {line}".rstrip() + "\n" for line in lines)


def reduce_function(
    module: Module,
    options: Options | None = None,
    *,
    inputs: int = DEFAULT_INPUTS,
    seed: int = 0,
    file: str = "reduced.ll",
) -> tuple[Verdict, str]:
    """Shrinks the first function that goes wrong. The text is meant to be saved as `file`."""
    options = options or Options()
    if options.code_files:
        raise InputError(
            "an object or assembly cannot be reduced, since each step has to be compiled"
        )
    source = only_source(module, options, "reduce")
    checker, verdicts = Checker(source.options, inputs, seed), []
    for function in source.compiler.functions():
        verdicts.append(checker(module, function))
        if verdicts[-1].verdict in ("mismatch", "error"):
            reduced = reduce.reduce_function(module, function, verdicts[-1], checker)
            return reduced.verdict, checker.report(reduced, file, f"Reduced from {module.file}.")
    reasons = [f"; @{each.function}: {each.reason}" for each in verdicts if each.reason]
    raise InputError("there is nothing to reduce: no mismatch was found" + "".join(reasons[:3]))
