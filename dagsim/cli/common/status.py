"""The exit statuses."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from difftest.findings import Verdict

MISMATCH, FAULT, BAD_INPUT, SUCCESS = 1, 3, 2, 0
STATUSES = {
    "pass": SUCCESS,
    "mismatch": MISMATCH,
    "inconclusive": BAD_INPUT,
    "unsupported": BAD_INPUT,
    "error": FAULT,
}


def status_of(verdict: Verdict, insists: bool = False) -> int:
    if insists and verdict.verdict == "pass" and not verdict.proved:
        return BAD_INPUT
    if verdict.verdict == "inconclusive" and verdict.allows_anything:
        return SUCCESS
    return BAD_INPUT if verdict.is_foreign else STATUSES[verdict.verdict]
