"""`dagsim lit`: a line for each RUN line, each mismatch in full, and a closing table."""

from __future__ import annotations

import json
import re
import shlex
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import dagsim
from dagsim.cli.common import flags as shared
from dagsim.cli.common.messages import Reporter
from dagsim.cli.common.progress import progress
from dagsim.cli.common.status import BAD_INPUT, STATUSES, status_of
from dagsim.cli.common.verdicts import table
from dagsim.escaping import printable
from dagsim.files import require_writable, write_output
from dagsim.options import Options
from difftest.check.report import format_verdict
from difftest.findings import Verdict
from ir.errors import InputError

if TYPE_CHECKING:
    from dagsim.api.lit import CheckedLine

_MOST_REASONS = 12
_PLACE = re.compile(r"^.*?:\d+:\d+: | \(line \d+\)$| \(in function: .*")
_PARTICULARS = re.compile(
    r"""(?<=(?<!\w)[@%])(?!llvm\.)(?:[-\w$.]+|"[^"]*")  # A name from the file.
    | (?<=\w)(?:\.(?:nx)?(?:v\d+)?(?:[ifp]|bf)\d+)+\b    # The types in an intrinsic's name.
    | (?<=[\w,])\ [^`]*(?=`$)                           # An instruction's operands.
    | (?<=vscale\ x\ )[^>]*""",
    re.VERBOSE,
)


def add_flags(parser: ArgumentParser) -> None:
    shared.add_files(parser, "a test with RUN lines, or a folder of them")
    parser.add_argument(
        "--llvm",
        metavar="VERSION|FOLDER",
        help="such as 22, or build/bin; by default, the newest on PATH",
    )
    shared.add_target_and_output(parser)
    shared.add_inputs(parser)
    shared.add_jobs(parser)
    shared.add_scheduler(parser)
    shared.add_engine(parser)
    shared.add_no_prove(parser)
    shared.add_seed(parser)
    shared.add_json(parser)


def run(flags: Namespace, reporter: Reporter) -> None:
    options = Options(shared.target_of(flags), flags.function, engine=flags.engine)
    settings = {
        name: vars(flags)[name] for name in ("llvm", "inputs", "seed", "jobs", "scheduler", "prove")
    }
    summary, texts, missing = _Summary(), list[str](), dict.fromkeys(options.functions)
    with progress() as advance:
        for line in dagsim.check_tests(
            flags.files or ["-"],
            options,
            on_progress=lambda file, share: advance(printable(file), share),
            **settings,
        ):
            require_writable(flags.output, [line.file])  # It may have come from a folder.
            summary.add(line)
            _note(line, reporter)
            for name in (each.verdict.function for each in line.functions):
                missing = {x: None for x in missing if x.removeprefix("@") != name}
            texts += _json(line) if flags.json else map(printable, _text(line))
            if flags.output == "-":
                write_output("".join(texts), "-")
                texts.clear()
    if summary.lines or summary.omitted:
        write_output(
            "".join(texts) + ("" if flags.json else printable(summary.text())), flags.output
        )
    for name in missing:
        reporter.error(InputError(f"no RUN line gives a function @{name.removeprefix('@')}"))
    if not summary.verdicts and not missing:
        raise InputError("nothing was checked, because no RUN line gives a function")


def _note(line: CheckedLine, reporter: Reporter) -> None:
    if line.reason is not None and not line.is_housekeeping:
        reporter.note(BAD_INPUT)
    for each in line.functions:
        reporter.note(status_of(each.verdict))
        reporter.warn(each.warnings)
        if isinstance(each.error, dagsim.InternalError):
            reporter.error(each.error, each.verdict.function)


def _json(line: CheckedLine) -> Iterator[str]:
    place = {"file": line.file, "run": line.run}
    if line.reason is not None and not line.is_housekeeping:
        nothing = Verdict(
            "", "unknown", "unsupported", reason=line.reason, source=line.program or ""
        )
        yield json.dumps(nothing.to_json() | {"function": None} | place) + "\n"
    for each in line.functions:
        found = each.verdict.to_json() | place | ({"reused": True} if each.is_reused else {})
        if example := each.verdict.counterexample:
            found["repeat"] = f"{each.command} {example.flags()}"
        yield json.dumps(found) + "\n"


def _text(line: CheckedLine) -> Iterator[str]:
    place = line.file if line.run is None else f"{line.file}:{line.run}"
    head = f"{place}: {shlex.join([line.program, *line.flags])}" if line.program else place
    if line.reason is not None:
        yield from [f"{head}: not checked: {line.reason}\n"] * (not line.is_housekeeping)
        return
    counts = Counter[str](each.verdict.verdict for each in line.functions)
    yield f"{head}: {', '.join(f'{counts[x]} {x}' for x in STATUSES if counts[x])}\n"
    alike: dict[tuple[str, str], list[Verdict]] = {}
    for verdict, command in ((each.verdict, each.command) for each in line.functions):
        if verdict.verdict == "mismatch":
            text = format_verdict(verdict, command)
            yield "".join(f"  {row}".rstrip() + "\n" for row in text.split("\n")) + "\n"
        elif verdict.verdict != "pass":
            alike.setdefault((verdict.verdict, _general(verdict.reason)), []).append(verdict)
    for first, *rest in alike.values():
        yield f"  {format_verdict(first)}{f' (and {len(rest)} more like it)' * bool(rest)}\n"


def _general(reason: str | None) -> str:
    """Without the places and names that would keep two of a kind apart."""
    return _PARTICULARS.sub("…", _PLACE.sub("", reason or ""))


@dataclass
class _Summary:
    verdicts: dict[str, Counter[str]] = field(default_factory=dict)
    reasons: Counter[str] = field(default_factory=Counter)
    omitted: Counter[str] = field(default_factory=Counter)
    lines: set[tuple[str, int | None]] = field(default_factory=set)
    reused: int = 0

    def add(self, line: CheckedLine) -> None:
        if line.reason is not None:
            self.omitted[line.reason] += 1
        for verdict in (each.verdict for each in line.functions):
            self.lines.add((line.file, line.run))
            counts = self.verdicts.setdefault(line.program or "", Counter())
            counts.update({verdict.verdict: 1, "proved": int(verdict.proved)})
            if verdict.verdict not in ("pass", "mismatch"):
                self.reasons[f"{verdict.verdict}: {_general(verdict.reason)}"] += 1
        self.reused += sum(each.is_reused for each in line.functions)

    def text(self) -> str:
        parts = []
        if self.verdicts:
            total = sum(counts[x] for counts in self.verdicts.values() for x in STATUSES)
            parts += [
                table(dict(sorted(self.verdicts.items())), "program"),
                f"\nRUN lines with functions: {len(self.lines)}. Verdicts: {total}, "
                f"of which {self.reused} are for code that an earlier line gave too.\n",
            ]
        for title, counts in (
            ("Functions that were not checked", self.reasons),
            ("RUN lines that gave none", self.omitted),
        ):
            rows = [(count, reason) for reason, count in counts.most_common(_MOST_REASONS)]
            if others := counts.total() - sum(count for count, _ in rows):
                rows.append((others, "for other reasons"))
            parts += [f"\n{title}:\n", *(f"{n:6}  {why}\n" for n, why in rows)] if rows else []
        return "".join(parts)
