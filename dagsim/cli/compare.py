"""`dagsim compare`: two columns of code for each function, and what llc missed."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from itertools import zip_longest

import dagsim
from dagsim.api.compare import Comparison, default_llc, llc_source, ratios
from dagsim.cli.common import flags as shared
from dagsim.cli.common.files import only_module
from dagsim.cli.common.messages import Reporter
from dagsim.cli.common.progress import progress
from dagsim.cli.common.status import status_of
from dagsim.escaping import printable
from dagsim.files import write_output
from difftest.llvm.listings import Listing
from ir.errors import InputError
from ir.printer import quote_name

_OUTCOMES = {
    "cheaper": "dagsim is cheaper",
    "dearer": "llc is cheaper",
    "equal": "they cost the same",
    "mixed": "one is shorter, and the other faster",
    "unranked": "a loop or a call hides the cost",
}


def add_flags(parser: ArgumentParser) -> None:
    shared.add_basics(parser)
    shared.add_inputs(parser)
    shared.add_seed(parser)
    shared.add_json(parser)
    shared.add_llc(parser, help="by default, the newest on PATH")
    parser.set_defaults(default_llc=default_llc)
    shared.add_passes(parser)


def run(flags: Namespace, reporter: Reporter) -> None:
    module, options, found = only_module(flags), shared.options_of(flags), []
    compiler = llc_source(module, options).compiler
    reporter.warn(compiler.warnings())
    total = len(compiler.functions())
    with progress() as advance:
        for each in dagsim.compare_module(module, options, inputs=flags.inputs, seed=flags.seed):
            found.append(each)
            advance(printable(module.file), len(found) / total)
            if each.error is not None:
                reporter.error(each.error, each.function)
            if each.verdict is not None:
                reporter.note(status_of(each.verdict))
    compared = [each for each in found if each.error is None]
    if not found:
        raise InputError("nothing was compared, because no function is defined")
    if compared and ratios(compared)[1] is None:
        reporter.warn(["llvm-mca is missing or gave no cycles, so only instructions are counted"])
    if flags.json:
        write_output("".join(json.dumps(each.to_json()) + "\n" for each in found), flags.output)
    elif compared:
        parts = [*map(_side_by_side, compared), *([_summary(compared)] * (len(compared) > 1))]
        write_output(printable("\n".join(parts)), flags.output)


def _cost(code: Listing) -> str:
    count = len(code.instructions)
    return f"{count} instruction{'s' * (count != 1)}" + (
        "" if code.cycles is None else f", {code.cycles} cycles"
    )


def _side_by_side(each: Comparison) -> str:
    assert each.ours and each.theirs
    left, right = (
        [f"{name}: {_cost(code)}", *(x if x[0] == "." else f"  {x}" for x in code.lines)]
        for name, code in (("dagsim", each.ours), (f"llc {each.llc_version}", each.theirs))
    )
    width = max(map(len, left))
    rows = (f"  {a:{width}}    {b}".rstrip() for a, b in zip_longest(left, right, fillvalue=""))
    title = f"@{quote_name(each.function)} on {each.target}: {_OUTCOMES[each.outcome]}"
    if each.verdict is not None:
        title += f", {'and' if each.is_missed_by_llc else 'but'} check says {each.verdict.verdict}"
    return "\n".join([title, *rows, ""])


def _summary(found: list[Comparison]) -> str:
    tally = Counter(each.outcome for each in found)
    lines = [f"{tally[key]:6}  {text}" for key, text in _OUTCOMES.items() if tally[key]]
    instructions, cycles = ratios(found)
    if instructions is not None:
        lines.append(f"\ndagsim over llc, as a geometric mean: {instructions:.3f} in instructions")
    if cycles is not None:
        lines[-1] += f", {cycles:.3f} in cycles on {', '.join(sorted({x.cpu for x in found}))}"
    missed = [each for each in found if each.is_missed_by_llc]
    lines += ["\nMissed by llc (dagsim's code is cheaper, and passed check):"] * bool(missed)
    for each in sorted(missed, key=lambda each: ratios([each])[0] or 1):
        assert each.ours and each.theirs
        lines.append(
            f"  @{quote_name(each.function)}: {_cost(each.ours)}; llc has {_cost(each.theirs)}"
        )
    return "\n".join([*lines, ""])
