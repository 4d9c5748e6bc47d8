"""Which rewrite rules there are, and which of them the options turn on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

from dag.rules import Rule
from dagsim.options import Options, TargetFlags
from dagsim.targets import ALL_TARGETS, choose, flags_of
from ir.errors import InputError
from ir.suggestions import nearest
from ir.values import Module
from isel.pipeline import rules_for

if TYPE_CHECKING:
    from transforms.instcombine.rules import Rule as PassRule

AnyRule = TypeVar("AnyRule", bound="Rule | PassRule")


def known_rules(target: TargetFlags | None = None) -> list[Rule | PassRule]:
    from transforms.instcombine import RULES

    every = [target] if target else map(flags_of, ALL_TARGETS)
    rules = {
        rule.name: rule for flags in every for rule in rules_for(choose(flags, Module("")).target)
    }
    return [*(rules[name] for name in sorted(rules)), *sorted(RULES, key=lambda rule: rule.name)]


def enabled_rules(options: Options, rules: Sequence[AnyRule]) -> list[AnyRule]:
    """A rule of another target or pass is accepted, so that one command line serves for all."""
    for kind, names in (("rule", options.disabled_rules), ("unsound rule", options.unsound_rules)):
        for name in names:
            if name not in _names(rules, kind) and name not in (
                known := _names(known_rules(), kind)
            ):
                raise InputError(f"there is no {kind} '{name}'{nearest(name, known)}")
    return [
        rule
        for rule in rules
        if rule.name in options.unsound_rules
        or (rule.is_sound and rule.name not in options.disabled_rules)
    ]


def _names(rules: Sequence[Rule | PassRule], kind: str) -> list[str]:
    return [rule.name for rule in rules if kind == "rule" or not rule.is_sound]
