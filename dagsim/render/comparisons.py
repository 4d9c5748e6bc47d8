"""Two pieces of code side by side, with their costs."""

from __future__ import annotations

from difflib import SequenceMatcher
from itertools import zip_longest

from difftest.compare.listings import Listing, Loop


def cost(code: Listing) -> str:
    """The cycles of the whole would say nothing of code that has a loop."""
    count, each = len(code.instructions), code.cycles_per_element
    cycles = "" if code.cycles is None or code.loops else f", {code.cycles} cycles"
    per_element = f", {each:.3g} cycles per element" if each else ""
    return f"{count} instruction{'s' * (count != 1)}{cycles}{per_element}"


def _loop_cost(loop: Loop) -> str:
    parts = [f"{loop.cycles} cycles"] if loop.cycles else []
    parts += [f"{loop.elements:g} element{'s' * (loop.elements != 1)}"] if loop.elements else []
    each = f", {loop.cycles_per_element:.3g} each" if loop.cycles_per_element else ""
    return f"loop: {' for '.join(parts)}{each}" if parts else "loop"


def _lines(code: Listing | None) -> list[str]:
    notes = {f"{each.label}:": f"  {_loop_cost(each)}" for each in code.loops} if code else {}
    return [x + notes.get(x, "") if x[0] == "." else f"  {x}" for x in (code.lines if code else ())]


def columns(
    titles: tuple[str, str], left: Listing | None, right: Listing | None, aligned: bool = False
) -> list[str]:
    """If they are `aligned`, lines that are the same share a row, and the other rows are marked."""
    a, b = _lines(left), _lines(right)
    whole = [("equal", 0, len(a), 0, len(b))]
    rows = [(titles[0], " ", titles[1])]
    for tag, i, j, k, m in SequenceMatcher(None, a, b).get_opcodes() if aligned else whole:
        pairs = zip_longest(a[i:j], b[k:m], fillvalue="")
        rows += [
            (x, " " if tag == "equal" else "|" if x and y else "<" if x else ">", y)
            for x, y in pairs
        ]
    width = max(len(x) for x, _, _ in rows)
    return [f"  {x:{width}}  {mark} {y}".rstrip() for x, mark, y in rows]
