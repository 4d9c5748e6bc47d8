"""`dagsim shorten`: the instructions that could be fewer, with the most useful findings first."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import asdict

import dagsim
from dagsim.cli.common import flags as shared
from dagsim.cli.common.files import finish, require_contents
from dagsim.cli.common.messages import Reporter
from dagsim.cli.common.progress import progress
from dagsim.escaping import printable
from difftest.superopt.findings import Shortening
from ir.printer import quote_name

_MOST_NAMED = 3


def add_flags(parser: ArgumentParser) -> None:
    shared.add_basics(parser)
    shared.add_json(parser)
    text = "the most instructions in a replacement, from 1 to 3 (2)"
    parser.add_argument("--length", type=int, default=2, metavar="N", help=text)


def run(flags: Namespace, reporter: Reporter) -> None:
    modules = [dagsim.read_module(file) for file in flags.files or ["-"]]
    for module in modules:
        require_contents(module)
    with progress() as advance:
        result = dagsim.shorten_modules(
            modules,
            shared.options_of(flags),
            length=flags.length,
            progress=lambda share: advance("searching", share),
        )
    if flags.json:
        text = "".join(json.dumps(asdict(found)) + "\n" for found in result.found)
    else:
        lines = [line for found in result.found for line in _lines(found)]
        lines.append(f"Expressions searched: {result.searched}. Shortened: {len(result.found)}.")
        text = printable("\n".join(lines) + "\n")
    output = dagsim.Output(text, result.failures, result.warnings)
    finish(output, flags, reporter, keep_going=flags.output == "-")


def _lines(found: Shortening) -> Iterator[str]:
    names = [f"@{quote_name(name)}" for name in dict.fromkeys(found.functions)]
    places = ", ".join(names[:_MOST_NAMED]) + ", …" * (len(names) > _MOST_NAMED)
    yield f"{found.type}: saves {found.saving:g} × {len(found.functions)}, in {places}"
    yield f"    {found.before}"
    yield f"  → {found.after}"
    yield from (f"    where {fact}" for fact in found.given)
    yield ""
