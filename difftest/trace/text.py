"""A trace as text, and as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from difftest.trace import Trace
from difftest.trace.values import Marks, Side, Step, Value

_LINE_WIDTH = 100
_MOST_IN_AN_EXCERPT = 24
_KEY = "Lanes are lowest first, and integers are hexadecimal."
_MARKS = "Lanes in [brackets] fed the mismatch, and ! marks a wrong one."


def format_trace(trace: Trace, only_what_fed: bool = False) -> str:
    """Each step of the IR and then of the machine code, and the remarks."""
    sections = [[_KEY, *[_MARKS] * bool(trace.code_start)]]
    for title, side, start in _sides(trace):
        fed = side.fed(start)
        steps = _that_fed(side, fed, {*trace.suspects}) if only_what_fed else side.steps
        sections += [[f"{title}:", *_listing(side, steps, fed)]] * bool(steps)
    sections.append([remark.text for remark in trace.remarks])
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def trace_to_json(trace: Trace) -> dict[str, Any]:
    found: dict[str, Any] = {"remarks": [remark.text for remark in trace.remarks]}
    for key, (_, side, start) in zip(("ir", "code"), _sides(trace)):
        fed = side.fed(start)
        found[key] = [
            {
                "text": side.lines[step.line].text.strip(),
                "visit": step.visit + 1,
                "values": [_value_to_json(each, fed) for each in step.values if each.is_shown],
            }
            for step in side.steps
        ]
    return found


def _value_to_json(value: Value, fed: Marks) -> dict[str, Any]:
    return {
        "name": value.name,
        "lanes": [value.text(lane) for lane in range(value.count)],
        "fed": value.lanes_in(fed.get(value, 0)),
        "wrong": value.lanes_in(value.wrong),
        "holds": [link.label for link in value.links],
    }


def _sides(trace: Trace) -> list[tuple[str, Side, Marks]]:
    return [("IR", trace.ir, trace.ir_start), ("Machine code", trace.code, trace.code_start)]


def _is_fed(value: Value, fed: Marks) -> bool:
    return value.is_shown and bool(value.lanes_in(fed.get(value, 0)))


def _that_fed(side: Side, fed: Marks, suspects: set[Step]) -> list[Step]:
    """If they are many, those around the last suspect, and the last."""
    steps = [x for x in side.steps if x in suspects or any(_is_fed(y, fed) for y in x.values)]
    middle = max((n for n, step in enumerate(steps) if step in suspects), default=len(steps))
    first = max(0, min(middle - _MOST_IN_AN_EXCERPT * 2 // 3, len(steps) - _MOST_IN_AN_EXCERPT))
    return list(dict.fromkeys([*steps[first : first + _MOST_IN_AN_EXCERPT], *steps[-1:]]))


def _listing(side: Side, steps: Sequence[Step], fed: Marks) -> Iterator[str]:
    positions = {step: number for number, step in enumerate(side.steps)}
    is_excerpt, function = len(steps) < len(side.steps), ""
    for before, step in zip([None, *steps], steps):
        if step.follows_gap or positions[step] > (positions[before] + 1 if before else 0):
            yield "  ..."
        if (own := side.lines[step.line].function) != function and (function := own):
            yield f"  {function}:"
        visit = f"  (visit {step.visit + 1})" * (side.visits.get(step.line, 1) > 1)
        mark = "*" if any(_is_fed(each, fed) for each in step.values) else " "
        yield f"  {mark} {side.lines[step.line].text.strip()}{visit}"
        for value in step.values:
            if _is_fed(value, fed) or value.is_shown and not is_excerpt:
                yield from _lanes(value, fed.get(value, 0))


def _lanes(value: Value, fed: int) -> Iterator[str]:
    def cell(lane: int) -> str:
        text = value.text(lane) + "!" * bool(value.wrong & value.mask(lane))
        return f"[{text}]" if fed & value.mask(lane) else f" {text}{' ' * bool(fed)}"

    cells = [cell(lane) for lane in range(value.count)]
    cells = [each.rjust(max(map(len, cells))) for each in cells]
    head = f"        {value.name} {'has' if value.is_read else '='}"
    each = 1 << max(0, ((_LINE_WIDTH - len(head)) // max(map(len, cells))).bit_length() - 1)
    rows = ["".join(cells[at : at + each]) for at in range(0, len(cells), each)]
    notes = [f"from {value.origin}"] * bool(value.origin) + [x.label for x in value.links]
    for number, row in enumerate(rows):
        note = f"  ; {', '.join(notes)}" * bool(notes and not number)
        yield f"{' ' * len(head) if number else head}{' ' * bool(fed)}{row.rstrip()}{note}"
