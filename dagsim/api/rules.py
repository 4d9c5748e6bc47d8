"""`list_rules`: the rewrite rules, each with its description."""

from __future__ import annotations

from dag.rules import Rule
from dagsim.driver.rules import known_rules
from dagsim.options import TargetFlags
from transforms.instcombine.rules import Rule as PassRule


def list_rules(target: TargetFlags | None = None) -> list[Rule | PassRule]:
    """Those of one target or of all, by name, and then those of the IR passes."""
    return known_rules(target)
