"""Rewrites instructions by small rules until none applies, and removes what that leaves dead."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from ir.cfg import reverse_postorder
from ir.types import VOID
from ir.values import Function, Instruction, Module, Value
from transforms.effects import intrinsic_of
from transforms.instcombine import arithmetic, casts, general, masked, selects, vectors
from transforms.instcombine.rules import Rule, Site

RULES = [
    rule for part in (general, masked, selects, arithmetic, casts, vectors) for rule in part.rules
]
_REWRITES_PER_INSTRUCTION = 200
"""Far more than the rules need. It ends the pass if some should undo each other."""


def combine(
    module: Module, function: Function, rules: Sequence[Rule], limit: int | None = None
) -> list[str]:
    """Gives the name of the rule behind each rewrite, and stops after `limit` of them."""
    site, applied = Site(module, function), list[str]()
    body, reached = site.body, dict.fromkeys(reverse_postorder(function))
    pending = dict.fromkeys(reversed([each for block in reached for each in block.instructions]))
    limit = _REWRITES_PER_INSTRUCTION * (len(pending) + 50) if limit is None else limit
    ordered = sorted(rules, key=lambda rule: rule.is_sound)

    @cache
    def rules_for(kind: str) -> list[Rule]:
        return [rule for rule in ordered if kind in rule.kinds or not rule.kinds]

    body.erase_dead(pending)
    body.touched.clear()
    while pending and len(applied) < limit:
        each, _ = pending.popitem()
        body.erase_dead([each])
        for rule in rules_for(f"llvm.{name}" if (name := intrinsic_of(each)) else each.opcode):
            if body.block_of.get(each) not in reached:
                break
            site.output = []
            if (result := rule.function(site, each)) is not None:
                _install(site, each, result)
                applied.append(rule.name)
                break
        # What is already waiting keeps its turn, so that operands come before their users.
        pending.update(dict.fromkeys(reversed(body.touched)))
        body.touched.clear()
    body.commit()
    return applied


def _install(site: Site, old: Instruction, new: Value) -> None:
    body, operands = site.body, old.operands
    for made in site.output:
        made.location = old.location
        made.metadata = made.metadata or tuple(pair for pair in old.metadata if pair[0] == "!dbg")
    body.insert_before(old, site.output)
    if new is old:
        body.touched += [old, *body.users(old)]
        body.erase_dead(body.touched)
        return
    if old.type != VOID:
        if site.output and new is site.output[-1]:
            site.output[-1].name = old.name
        body.replace(old, new)
    body.erase(old)
    body.erase_dead(operands)
