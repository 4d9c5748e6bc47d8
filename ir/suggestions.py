"""The end of a message about a name that is not known."""

from __future__ import annotations

from collections.abc import Iterable

_LONGEST, _MOST_EDITS, _CANDIDATES = 100, 2, 8


def nearest(name: str, known: Iterable[str]) -> str:
    """Offers a name that is a slip of the fingers away, or that has this one in it; or nothing."""
    from difflib import get_close_matches  # Only an error needs it, and start-up time matters.

    wanted = _letters(name)
    spellings = {_letters(each): each for each in sorted(known, reverse=True)}
    close = get_close_matches(wanted, spellings, _CANDIDATES, cutoff=0.4)
    edits = {each: _edits(wanted, each) for each in close}
    limit = min(len(wanted) // 3, _MOST_EDITS)
    near = sorted((each for each in close if edits[each] <= limit), key=edits.__getitem__)
    if len(wanted) >= 3:
        near += sorted((each for each in spellings if wanted in each), key=lambda x: (len(x), x))
    return f"; did you mean '{spellings[near[0]]}'?" if near else ""


def _letters(name: str) -> str:
    """Case and punctuation are easily mistaken, and dashes would make all flags look alike."""
    return "".join(filter(str.isalnum, name[:_LONGEST].lower()))


def _edits(a: str, b: str) -> int:
    """How many letters must be added, dropped, replaced, or swapped with the next."""
    rows = [list(range(len(b) + 1))]
    for i, x in enumerate(a):
        row = [i + 1]
        for j, y in enumerate(b):
            costs = [row[j] + 1, rows[i][j + 1] + 1, rows[i][j] + (x != y)]
            if i and j and (x, a[i - 1]) == (b[j - 1], y):
                costs.append(rows[i - 1][j - 1] + 1)
            row.append(min(costs))
        rows.append(row)
    return rows[-1][-1]
