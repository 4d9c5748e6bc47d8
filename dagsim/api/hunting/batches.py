"""The part of a campaign that runs in another process: making some functions, and checking them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from random import Random
from typing import NamedTuple

from dagsim.api.check import Checks
from dagsim.api.hunting.rules import times_fired
from dagsim.api.hunting.setups import scope_of
from dagsim.api.reduce import Checker
from dagsim.options import Options
from difftest.findings import Verdict
from difftest.fuzz import traces
from difftest.fuzz.functions import FILE, random_function
from difftest.fuzz.mutation import mutated
from difftest.fuzz.steering import Parent
from difftest.llvm.command import split
from difftest.llvm.process import impatiently, in_scratch_folder
from difftest.program import Program
from difftest.reduce import Reduced, reduce_function
from difftest.reduce.edits import COARSE_EDITS, Edits
from ir.errors import InputError
from ir.parser import parse_module
from ir.values import Function, Module

_INPUTS = 1024
_CHECKS, _CHECKS_IF_SLOW = 150, 25


class Settings(NamedTuple):
    seed: int
    proves: bool
    rule: str | None
    focus: tuple[str, ...]
    has_seeds: bool

    @contextmanager
    def running(self, options: Options) -> Iterator[None]:
        """A campaign meets the same hang again and again, and so cannot wait long for it. The
        flags of a stranger's RUN line may write files."""
        with ExitStack() as stack:
            if self.has_seeds:
                stack.enter_context(in_scratch_folder())
            for command in (*options.llcs, *options.opts):
                stack.enter_context(impatiently(split(command)))
            yield

    def checker(self, options: Options, verdict: Verdict | None = None) -> Checker:
        """With a verdict, it does only as much as it takes to find that again."""
        proves = self.proves and (verdict is None or verdict.by_solver)
        guides = self.proves and (verdict is None or verdict.guided > 0)
        return Checker(options, _INPUTS, self.seed, proves, guides)


class Recipe(NamedTuple):
    number: int
    parents: tuple[Parent, Parent] | None
    """What to mutate, and what may be spliced into it. With none, the function is generated."""

    @property
    def origin(self) -> str:
        return next((each.origin for each in self.parents or () if each.origin), "")


class Batch(NamedTuple):
    options: Options
    family: str
    """Its functions are steered together with those of other batches that have the same."""
    recipes: list[Recipe]


class Attempt(NamedTuple):
    number: int
    made: Parent
    verdict: Verdict
    features: frozenset[int]
    fired: int
    rough: Reduced | None
    """For an error, the function. For a mismatch, the instructions that matter."""


def run_batch(settings: Settings, batch: Batch) -> tuple[Batch, list[Attempt]]:
    """Depends on no other batch, so that they can be run in any order and on any machine."""
    modules = {each.number: _module(settings, batch.options, each) for each in batch.recipes}
    made = {x.number: Parent(modules[x.number].text, x.origin) for x in batch.recipes}
    found: dict[int, tuple[Verdict, frozenset[int]]] = {}
    with settings.running(batch.options):
        for module, numbers in _joined(modules):
            found |= zip(numbers, _checked(settings.checker(batch.options), module, numbers))
        attempts = [_attempt(settings, batch.options, n, x, *found[n]) for n, x in made.items()]
    return batch._replace(recipes=[]), attempts


def shrunk(found: Reduced, checker: Checker, edits: Sequence[Edits]) -> Reduced:
    """Within a budget, which is smaller where each check is slow. `reduce` can take it further."""
    module, verdict = found.module, found.verdict
    most = _CHECKS_IF_SLOW if verdict.most_steps or "hangs" in (verdict.reason or "") else _CHECKS
    return reduce_function(module, module.functions["f"], verdict, checker, edits, most)


def _module(settings: Settings, options: Options, recipe: Recipe) -> Module:
    scope = replace(scope_of(options), focus=settings.focus)
    if recipe.parents is None:
        return parse_module(random_function(settings.seed, recipe.number, scope), FILE)
    parent, donor = recipe.parents
    return mutated(parent.text, donor.text, Random(f"{settings.seed} {recipe.number}"), scope)


def _joined(modules: dict[int, Module]) -> list[tuple[Module, list[int]]]:
    """As few modules as can hold them, in which function N is `@f.N`."""
    groups: list[tuple[Module, list[int]]] = []
    for number, module in modules.items():
        function = module.functions.pop("f")
        if function.error is not None:
            raise AssertionError(f"function {number} is not valid: {function.error}")
        function.name, module.text = f"f.{number}", ""
        group = next((x for x in groups if _fit_together(x[0], module)), None)
        if group is None:
            groups.append(group := (module, []))
        group[0].functions |= {**module.functions, function.name: function}
        group[1].append(number)
    return groups


def _fit_together(group: Module, module: Module) -> bool:
    def is_alike(old: Function, new: Function) -> bool:
        is_plain = new.name.startswith("llvm.") or not (
            old.blocks or new.blocks or old.attributes or new.attributes
        )
        return is_plain and old.signature == new.signature

    return (
        (group.triple, group.data_layout) == (module.triple, module.data_layout)
        and not (group.variables or module.variables or group.flags or module.flags)
        and all(
            is_alike(group.functions[x], y)
            for x, y in module.functions.items()
            if x in group.functions
        )
    )


def _checked(
    checker: Checker, module: Module, numbers: Sequence[int]
) -> Iterator[tuple[Verdict, frozenset[int]]]:
    names, features = [f"f.{number}" for number in numbers], dict[str, frozenset[int]]()

    def observe(function: Function, program: Program) -> None:
        features[function.name] = traces.of_code(traces.mnemonics(program))

    try:
        checks = checker.checks(module, *names)
    except InputError as error:  # A seed may name a target that cannot be had.
        return ((Verdict("f", "", "unsupported", reason=error.message), frozenset()) for _ in names)
    if isinstance(checks, Checks):
        checks = replace(checks, observer=observe)
    else:
        for each in checks.rewrites:
            if not isinstance(each.after, Exception):
                features[each.before.name] = traces.of_rewrite(each.before, each.after[1])
    verdicts = {each.verdict.function: each.verdict for each in checks}
    return ((replace(verdicts[x], function="f"), features.get(x, frozenset())) for x in names)


def _attempt(
    settings: Settings,
    options: Options,
    number: int,
    made: Parent,
    verdict: Verdict,
    features: frozenset[int],
) -> Attempt:
    fired, rough = 0, None
    if settings.rule:
        fired = times_fired(settings.rule, parse_module(made.text, FILE), options)
    if verdict.verdict in ("mismatch", "error"):
        # A finding has to repeat from its own file, and under its own name.
        module = parse_module(made.text, FILE)
        function, checker = module.functions["f"], settings.checker(options, verdict)
        verdict = verdict if verdict.is_foreign else checker(module, function)
        if verdict.verdict == "mismatch":
            rough = shrunk(Reduced(made.text, verdict), checker, COARSE_EDITS)
        elif verdict.verdict == "error":
            rough = Reduced(made.text, verdict)
    return Attempt(number, made, verdict, features, fired, rough)
