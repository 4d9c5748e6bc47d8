"""`dagsim compare` with two sources of code: what changed, whether it is right, and its cost."""

from __future__ import annotations

import json
from argparse import Namespace
from collections import Counter
from dataclasses import replace

import dagsim
from dagsim.api.changes import Change, Side
from dagsim.cli.common import flags as shared
from dagsim.cli.common.files import only_module
from dagsim.cli.common.messages import Reporter
from dagsim.cli.common.progress import progress
from dagsim.cli.common.status import status_of
from dagsim.driver.compiler import chosen_functions
from dagsim.escaping import printable
from dagsim.files import write_output
from dagsim.options import Options, command_line
from dagsim.render.comparisons import columns, cost
from difftest.check.report import format_verdict
from ir.errors import InputError
from ir.printer import quote_name

_OUTCOMES = {
    "cheaper": "new is cheaper",
    "dearer": "new is dearer",
    "equal": "they cost the same",
    "mixed": "one is shorter, and the other faster",
    "unranked": "a call or a loop hides the cost",
    "failed": "a side has no code",
}


def old_beside_new(flags: Namespace, reporter: Reporter) -> None:
    (old, new), module, found = _sides(flags), only_module(flags), []
    names = [each.name for each in chosen_functions(module, new)]
    if not names:
        raise InputError("nothing was compared, because no function is defined")
    changes = dagsim.compare_sources(
        module, old, new, inputs=flags.inputs, seed=flags.seed, prove=flags.prove
    )
    with progress() as advance:
        for each in changes:
            found.append(each)
            advance(printable(module.file), (names.index(each.function) + 1) / len(names))
            for side in (each.old, each.new):
                reporter.note(status_of(side.verdict))
                reporter.warn(side.warnings)
    if flags.json:
        write_output("".join(json.dumps(each.to_json()) + "\n" for each in found), flags.output)
    else:
        file = flags.files[0] if flags.files else "-"
        parts = [*(_side_by_side(each, file) for each in found), _summary(found, len(names))]
        write_output(printable("\n".join(parts)), flags.output)


def _sides(flags: Namespace) -> tuple[Options, Options]:
    """Beside one source alone stands dagsim's own code, as the old."""
    if len(flags.kinds) > 2:
        raise InputError(f"compare takes two sources of code, and was given {len(flags.kinds)}")
    plain = replace(shared.options_of(flags), llc=None, object_file=None, asm_file=None)
    values = {kind: iter(getattr(flags, kind)) for kind in flags.kinds}
    fields = {"llc": "llc", "object": "object_file", "asm": "asm_file"}
    sides = [replace(plain, **{fields[kind]: next(values[kind])}) for kind in flags.kinds]
    if len(sides) == 1:
        return plain, replace(sides[0], passes=None, disabled_rules=(), unsound_rules=())
    return sides[0], sides[1]


def _title(name: str, side: Side) -> str:
    costs = f", {cost(side.code)}" if side.code else ""
    return f"{name}: {side.verdict.verdict}{costs}" + "; proved" * bool(side.verdict.proved)


def _side_by_side(each: Change, file: str) -> str:
    lines = [
        f"@{quote_name(each.function)} on {each.new.verdict.target}: {_OUTCOMES[each.outcome]}"
    ]
    lines[0] += "; new is wrong" * (each.new.verdict.verdict == "mismatch")
    titles = _title("old", each.old), _title("new", each.new)
    lines += columns(titles, each.old.code, each.new.code, aligned=True)
    if each.old.code and each.new.code and each.old.code.lines == each.new.code.lines:
        lines.append("  They differ in a constant, or in a function that they call.")
    for side in (each.old, each.new):
        if side.verdict.verdict != "pass" or side.verdict.unreached:
            text = format_verdict(side.verdict, command_line("run", file, side.options))
            lines += [
                "",
                *(f"  {x}".rstrip() for x in f"{side.verdict.source}: {text}".split("\n")),
            ]
    return "\n".join([*lines, ""])


def _summary(found: list[Change], total: int) -> str:
    tally = Counter(each.outcome for each in found)
    changed = len(found) - tally["failed"]
    lines = [f"{changed} of {total} function{'s' * (total != 1)} changed."]
    lines += [f"{tally[key]:6}  {text}" for key, text in _OUTCOMES.items() if tally[key]]
    if cpus := sorted({x.cpu for x in found if x.cpu and x.new.code and x.new.code.cycles}):
        lines.append(f"Cycles are llvm-mca's, for {', '.join(cpus)}.")
    for name, sides in (("Old", [x.old for x in found]), ("New", [x.new for x in found])):
        wrong = [
            f"@{quote_name(x.verdict.function)}" for x in sides if x.verdict.verdict == "mismatch"
        ]
        lines += [f"{name} code is wrong in {', '.join(wrong)}."] * bool(wrong)
    return "\n".join([*lines, ""])
