"""`prove_rules`: fires the rewrite rules on some IR, and proves each rewrite at its types."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from aarch64 import terms as aarch64_terms
from dag.terms.lanes import GENERIC
from dagsim.driver.compiler import chosen_functions
from dagsim.driver.firing import Combining, Compiling
from dagsim.driver.rules import known_rules
from dagsim.options import Names, Options, TargetFlags
from dagsim.output import Failure, InternalError
from difftest.check.proof import Effort
from difftest.prove.rules.ledger import KNOWN_BITS, Ledger
from difftest.prove.rules.legalization import STEPS
from difftest.prove.rules.record import RuleProof
from ir.errors import InputError
from ir.suggestions import nearest
from ir.values import Function, Module
from transforms.instcombine import RULES as PASS_RULES
from x86 import terms as x86_terms
from x86.avx512 import terms as avx512_terms

MEANINGS = GENERIC | x86_terms.MEANINGS | avx512_terms.MEANINGS | aarch64_terms.MEANINGS
TARGETS = (
    *("sse2", "ssse3", "sse4.1,pclmul", "avx", "avx2,fma,f16c,popcnt,lzcnt,bmi,bmi2,vpclmulqdq"),
    *("xop", "neon", "neon,crc,aes,dotprod"),
)
"""Between them, every rule can fire."""
_EFFORT = Effort(work=200_000)


@dataclass(frozen=True)
class RuleProofs:
    proofs: tuple[RuleProof, ...]
    """Of the rules, then of type legalisation, then of the known bits of each operation."""
    failures: tuple[Failure, ...]
    """Faults in dagsim, and functions on which no rule could be tried."""


def prove_rules(
    modules: Module | Iterable[Module],
    options: Options | None = None,
    *,
    rules: Names = (),
    near_misses: bool = False,
    timeout: float | None = None,
    progress: Callable[[float], None] | None = None,
) -> RuleProofs:
    """With no target in the options, the functions are compiled for every one.

    `rules` may also name `promote`, `halve`, `split` and `known-bits`. One that is unsound is
    turned on. `timeout` is in seconds, for each attempt; with none, a fixed amount of work is done.
    With `near_misses`, rules of the DAG are also fired with other constants, masks and conditions.
    `progress` is told what share of the functions is done.
    """
    options = options or Options()
    modules = [modules] if isinstance(modules, Module) else list(modules)
    effort = _EFFORT if timeout is None else Effort.of(True, timeout) or _EFFORT
    is_chosen = options.target != TargetFlags()
    names, unsound = _wanted(Options(disabled_rules=rules).disabled_rules, options, is_chosen)
    options = replace(options, unsound_rules=unsound)
    targets = [options.target] if is_chosen else [TargetFlags(features=x) for x in TARGETS]
    ledger, failures = Ledger(MEANINGS, *effort, near_misses), list[Failure]()
    work = functions_of(modules, options)
    of_passes = {rule.name for rule in PASS_RULES}
    done, total = 0, sum(len(functions) for _, functions in work)
    for module, functions in work:
        provers: list[Compiling | Combining] = []
        if set(names) - of_passes:
            provers += (
                Compiling(module, replace(options, target=x), names, ledger) for x in targets
            )
        if set(names) & of_passes:
            provers.append(Combining(module, options, names, ledger, effort))
        for function in functions:
            errors = [error for each in provers if (error := each.prove(function))]
            faults = [each for each in errors if isinstance(each, InternalError)]
            if faults or errors and len(errors) == len(provers):
                failures.append(Failure(function.name, (faults or errors)[0]))
            if progress is not None:
                progress((done := done + 1) / total)
    analyses = sorted(
        x for x, found in ledger.proofs.items() if found.obligations and x not in names
    )
    listed = [name for name in names if name != KNOWN_BITS or not analyses] + analyses
    return RuleProofs(tuple(map(ledger.of, listed)), tuple(failures))


def _wanted(
    named: Sequence[str], options: Options, is_chosen: bool
) -> tuple[list[str], tuple[str, ...]]:
    """The names to report on, and the unsound rules to turn on."""
    known = known_rules(options.target if is_chosen else None)
    names = [*(rule.name for rule in known), *STEPS, KNOWN_BITS]
    for name in (name for name in named if name not in names):
        where = " for this target" * is_chosen
        raise InputError(f"there is no rule '{name}'{where}{nearest(name, names)}")
    unsound = [rule.name for rule in known if not rule.is_sound]
    turned_on = (*options.unsound_rules, *(name for name in named if name in unsound))
    off = {*unsound, *options.disabled_rules} - set(turned_on)
    return [x for x in names if (x in named if named else x not in off)], turned_on


def functions_of(
    modules: Sequence[Module], options: Options
) -> list[tuple[Module, list[Function]]]:
    """A function that is named need be in only one of the modules."""
    every = {name: x for each in modules for name, x in each.functions.items() if x.is_definition}
    files = modules[0].file if len(modules) == 1 else "the input"
    names = {each.name for each in chosen_functions(Module(files, functions=every), options)}
    return [(x, [y for y in chosen_functions(x, Options()) if y.name in names]) for x in modules]
