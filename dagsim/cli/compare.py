"""`dagsim compare`: two columns of code for each function, and what llc missed."""

from __future__ import annotations

import json
from argparse import Action, ArgumentParser, Namespace
from collections import Counter
from functools import partial

import dagsim
from dagsim.api.compare import Comparison, default_llc, llc_source, ratios
from dagsim.cli.common import flags as shared
from dagsim.cli.common.files import only_module
from dagsim.cli.common.messages import Reporter
from dagsim.cli.common.progress import progress
from dagsim.cli.common.status import status_of
from dagsim.escaping import printable
from dagsim.files import write_output
from dagsim.render.comparisons import columns, cost
from ir.errors import InputError
from ir.printer import quote_name

_OUTCOMES = {
    "cheaper": "dagsim is cheaper",
    "dearer": "llc is cheaper",
    "equal": "they cost the same",
    "mixed": "one is shorter, and the other faster",
    "unranked": "a call or a loop hides the cost",
}


class _Source(Action):
    """Notes the order of the flags, which tells old from new."""

    def __call__(self, _: ArgumentParser, flags: Namespace, value: object, *rest: object) -> None:
        setattr(flags, self.dest, [*getattr(flags, self.dest), value])
        flags.kinds = [*flags.kinds, self.dest]


def add_flags(parser: ArgumentParser) -> None:
    shared.add_basics(parser)
    shared.add_inputs(parser)
    shared.add_seed(parser)
    shared.add_no_prove(parser)
    shared.add_json(parser)
    add = partial(parser.add_argument, action=_Source, default=[], metavar="FILE")
    add("--llc", metavar="COMMAND", help="by default, the newest on PATH")
    add("--object", help="the code in this ELF object")
    add("--asm", help="the code in this file of assembly")
    parser.epilog = "Of two sources of code, the first is the old one, and the second the new."
    parser.set_defaults(default_llc=default_llc, kinds=[])
    shared.add_engine(parser)
    shared.add_passes(parser)


def run(flags: Namespace, reporter: Reporter) -> None:
    if len(flags.kinds) > 1 or flags.object or flags.asm:
        from dagsim.cli.changes import old_beside_new

        old_beside_new(flags, reporter)
        return
    module, options, found = only_module(flags), shared.options_of(flags), []
    compiler = llc_source(module, options).compiler
    reporter.warn(compiler.warnings())
    total = len(compiler.functions())
    comparisons = dagsim.compare_module(
        module, options, inputs=flags.inputs, seed=flags.seed, prove=flags.prove
    )
    with progress() as advance:
        for each in comparisons:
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


def _side_by_side(each: Comparison) -> str:
    assert each.ours and each.theirs
    titles = f"dagsim: {cost(each.ours)}", f"llc {each.llc_version}: {cost(each.theirs)}"
    rows = columns(titles, each.ours, each.theirs)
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
            f"  @{quote_name(each.function)}: {cost(each.ours)}; llc has {cost(each.theirs)}"
        )
    return "\n".join([*lines, ""])
