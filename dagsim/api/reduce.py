"""`reduce_function`: shrinks what goes wrong to a bug report."""

from __future__ import annotations

from dataclasses import dataclass, replace

from dagsim.api.check import Checked, Checks, check_module
from dagsim.api.tv import Validations, validate_module
from dagsim.blame.verdict import with_blame
from dagsim.driver.compiler import chosen_functions
from dagsim.escaping import printable
from dagsim.host_cpu import without_native
from dagsim.options import DEFAULT_INPUTS, Options, command_line
from dagsim.sources import only_source
from dagsim.sources.rewrites import only_rewrite, require_one_opt
from difftest import reduce
from difftest.check.report import blame_lines, confirmation, format_run
from difftest.findings import Verdict
from difftest.reduce import Reduced
from ir.errors import InputError
from ir.printer import print_function
from ir.values import Function, Module


@dataclass(frozen=True)
class Checker:
    options: Options
    inputs: int
    seed: int
    proves: bool = True
    guides: bool = True

    def __call__(self, module: Module, function: Function) -> Verdict:
        return self.checked(module, function).verdict

    def checked(self, module: Module, function: Function) -> Checked:
        [checked] = self.checks(module, function.name)
        return checked

    def checks(self, module: Module, *names: str) -> Checks | Validations:
        options = replace(self.options, functions=names)
        inputs, seed, prove = self.inputs, self.seed, self.proves
        if options.opts:
            pairs = validate_module(module, options, inputs=inputs, seed=seed, prove=prove)
            return replace(pairs, guides=self.guides)
        checks = check_module(module, options, inputs=inputs, seed=seed, prove=prove, blame=False)
        return replace(checks, guides=self.guides)

    def report(self, reduced: Reduced, file: str, origin: str) -> str:
        """IR, with all else that a bug report needs in comments."""
        verdict, example = reduced.verdict, reduced.verdict.counterexample
        options = replace(self.options, functions=(verdict.function,))
        check = command_line("tv" if options.opts else "check", file, options)
        where = f"after {verdict.source}" if options.opts else f"on {verdict.target}"
        header = [
            f"{verdict.verdict.capitalize()} {where}. To repeat it:",
            f"  {check} --inputs={self.inputs} --seed={self.seed}",
            *([f"  {command_line('run', file, options)} {example.flags()}"] if example else []),
            origin,
        ]
        if example is None:
            notes = [verdict.reason or ""]
        elif options.opts:
            after = only_rewrite(reduced.module, options, None, "reduce").after
            assert not isinstance(after, Exception)
            notes = [f"It becomes:\n\n{print_function(after[1])}", format_run(example)]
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


def one_source(module: Module, options: Options, command: str) -> Options:
    """Options that select one compiler or one opt, on any machine."""
    if not options.opts:
        return only_source(module, options, command).options
    require_one_opt(options, command)
    return replace(options, target=without_native(options.target))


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
    checker, verdicts = Checker(one_source(module, options, "reduce"), inputs, seed), []
    for function in chosen_functions(module, options):
        verdicts.append(checker(module, function))
        if verdicts[-1].verdict in ("mismatch", "error"):
            checker = replace(checker, proves=verdicts[-1].by_solver)
            reduced = reduce.reduce_function(module, function, verdicts[-1], checker)
            return reduced.verdict, checker.report(reduced, file, f"Reduced from {module.file}.")
    reasons = [f"; @{each.function}: {each.reason}" for each in verdicts if each.reason]
    raise InputError("there is nothing to reduce: no mismatch was found" + "".join(reasons[:3]))
