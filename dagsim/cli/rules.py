"""`dagsim rules`: a line for each rewrite rule."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import dagsim
from dagsim.cli.common import flags as shared
from dagsim.cli.common.messages import Reporter
from dagsim.files import write_output


def add_flags(parser: ArgumentParser) -> None:
    shared.add_target_and_output(parser)


def run(flags: Namespace, reporter: Reporter) -> None:
    is_chosen = flags.mtriple or flags.march or flags.mattr or flags.mcpu
    rules = dagsim.list_rules(shared.target_of(flags) if is_chosen else None)
    width = max(len(rule.name) for rule in rules)
    lines = (
        f"{r.name:{width}}  {'' if r.is_sound else '(unsound) '}{r.description}\n" for r in rules
    )
    write_output("".join(lines), flags.output)
