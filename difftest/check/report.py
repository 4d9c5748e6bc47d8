"""Verdicts and runs as plain text."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from dag.dump import phase_name
from difftest.findings import Blame, BufferResult, Lane, NodeValue, RunResult, Verdict
from ir.floats import float_value, parse_float
from ir.printer import quote_name
from ir.types import FloatType, PointerType, ScalarType

_ROW_BYTES = 16
_MOST_ROWS, _MOST_UNREACHED, _MOST_BYTES = 16, 8, 256
_LINE_WIDTH = 88
_MARK = "<-- wrong"


def format_verdict(verdict: Verdict, command: str = "dagsim run") -> str:
    """`command` runs this function on this target; the flags of a counterexample are added."""
    where = "" if verdict.target == "ir" else f" on {verdict.target}"
    head = f"@{quote_name(verdict.function)}{where}: {verdict.verdict}"
    if verdict.counterexample is not None:
        example = verdict.counterexample
        lines = [
            *format_run(example).splitlines(),
            *confirmation(verdict),
            *blame_lines(verdict.blame),
        ]
        lines += ["", "To repeat it:", f"  {command} {example.flags()}"]
        return "\n".join([head, *(f"  {line}".rstrip() for line in lines)])
    if verdict.is_unchanged:
        return f"{head} (unchanged)" + f": {verdict.reason}" * bool(verdict.reason)
    if verdict.reason is not None:
        return f"{head}: {verdict.reason}"
    share = f"{verdict.compared:.0%}" if verdict.compared >= 0.01 else "under 1%"
    guided = f" and {verdict.guided} guided" * bool(verdict.guided)
    head += f" ({verdict.inputs} input{'s' * (verdict.inputs != 1)}{guided}, {share} compared)"
    if verdict.proved:
        return f"{head}, proved"
    head += f"\n  no proof: {verdict.unproved}" * bool(verdict.unproved)
    lines = [f"  unreached: {each}" for each in verdict.unreached[:_MOST_UNREACHED]]
    if more := len(verdict.unreached) - len(lines):
        lines.append(f"  unreached: {more} more, which --json lists")
    return "\n".join([head, *lines])


def confirmation(verdict: Verdict) -> list[str]:
    return ["This processor gives a wrong result too."] * verdict.confirmed


def blame_title(blame: Blame) -> str:
    if blame.phase is None:
        return "no step was found"
    if blame.source is not None:
        return f"{blame.rule} ({blame.source}), in phase {phase_name(blame.phase)}"
    return phase_name(blame.phase).replace("-", " ") + f" of {blame.rule}" * bool(blame.rule)


def blame_lines(blame: Blame | None) -> list[str]:
    if blame is None:
        return []
    lines = ["", f"Blame: {blame_title(blame)}", f"Why: {blame.summary}."]
    if blame.site is not None:
        function, block, _, visit, location = blame.site
        place = f"Where: @{quote_name(function)}, %bb.{block}" + f", on visit {visit + 1}" * bool(
            visit
        )
        source = f", for line {location.line}: {location.text.strip()}" if location else ""
        lines += [place + source, ""]
    for node in blame.nodes:
        lines += [f"{node.mark} {node.text}", *(f"      {row}" for row in _lane_rows(node))]
    return lines


def _lane_rows(node: NodeValue) -> Iterator[str]:
    width = max([len("poison"), *map(len, node.lanes)])
    each = max(1, 1 << (_LINE_WIDTH // (width + 1)).bit_length() >> 1)
    for start in range(0, len(node.lanes), each):
        row = dict(enumerate(node.lanes[start : start + each], start))
        yield " ".join(lane.rjust(width) for lane in row.values())
        if node.mark == "+" and not row.keys().isdisjoint(node.wrong):
            marks = (("^" * len(lane) * (i in node.wrong)).rjust(width) for i, lane in row.items())
            yield f"{' '.join(marks)} {_MARK}"


def format_run(result: RunResult) -> str:
    sections = [[f"argument {number}: {text}" for number, text in enumerate(result.args, 1)]]
    if result.lanes:
        sections.append(list(_lane_table(result.lanes)))
    sections += [list(_buffer_table(buffer)) for buffer in result.memory]
    if result.mismatch is not None:
        sections.append([f"Mismatch: {result.mismatch.reason}."])
    elif result.skipped is not None:
        sections.append([f"Nothing is compared, because of {result.skipped}."])
    elif result.is_undecided:
        sections.append(["Nothing is compared, because the results have too many right values."])
    elif result.is_between_irs:
        sections.append(["The new function does nothing that the old one could not."])
    else:
        sections.append(["The machine code agrees with the interpreter."])
    return "\n\n".join("\n".join(section) for section in sections if section)


def summarize_run(result: RunResult) -> str:
    """What differs, and on further lines for which input."""
    lines = [result.mismatch.reason] if result.mismatch else []
    lines += (f"argument {number}: {text}" for number, text in enumerate(result.args, 1))
    for name, data in result.buffers.items():
        more = " …" * (len(data) > _MOST_BYTES)
        lines.append(f"@{name} held: {data[:_MOST_BYTES].hex(' ')}{more}")
    return "\n".join(lines)


def format_lane(bits: int, type_: ScalarType) -> str:
    """A number that can be read, and its bits."""
    raw = f"0x{bits:0{-(-type_.bits // 4)}x}"
    if isinstance(type_, FloatType):
        return f"{shortest_float(bits, type_)} ({raw})"
    if isinstance(type_, PointerType):
        return raw
    if type_.bits == 1:
        return "true" if bits else "false"
    return f"{bits - (bits >> (type_.bits - 1) << type_.bits)} ({raw})"


def shortest_float(bits: int, type_: FloatType) -> str:
    number = float_value(bits, type_)
    if not math.isfinite(number):
        return str(number)
    texts = (f"{number:.{digits}g}" for digits in range(1, 18))
    return str(float(next(t for t in texts if parse_float(t, type_, rounded=True) == bits)))


def _lane_table(lanes: Sequence[Lane]) -> Iterator[str]:
    rows = [("lane", "type", "expected", "got", "")]
    for number, lane in enumerate(lanes):
        expected = lane.freedom if lane.expected is None else format_lane(lane.expected, lane.type)
        got = (lane.got_freedom or "-") if lane.got is None else format_lane(lane.got, lane.type)
        rows.append((str(number), str(lane.type), expected, got, _MARK * lane.wrong))
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        yield "  ".join(cell.rjust(width) for cell, width in zip(row, widths)).rstrip()


def _buffer_table(buffer: BufferResult) -> Iterator[str]:
    """Shows the rows that are wrong, or else those that were written."""
    starts = sorted({offset - offset % _ROW_BYTES for offset in buffer.wrong or buffer.written})
    if not starts:
        return
    yield f"@{buffer.name}, {len(buffer.expected)} bytes (?? is not wholly defined)"
    wrong = set(buffer.wrong)
    for start in starts[:_MOST_ROWS]:
        offsets = range(start, min(start + _ROW_BYTES, len(buffer.expected)))
        for label, data in ((f"+{start} expected", buffer.expected), ("got", buffer.got)):
            cells = ("??" if data[at] is None else f"{data[at]:02x}" for at in offsets)
            yield f"{label:>16}  {' '.join(cells)}"
        if wrong:
            marks = " ".join("^^" if at in wrong else "  " for at in offsets)
            yield f"{'':>16}  {marks} {_MARK}"
    if len(starts) > _MOST_ROWS:
        yield f"{'':>16}  and {len(starts) - _MOST_ROWS} more rows"
