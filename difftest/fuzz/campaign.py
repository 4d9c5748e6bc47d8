"""One function of a campaign, from its number to its reduced finding."""

from __future__ import annotations

import hashlib
import re
from typing import NamedTuple

from difftest.findings import Verdict
from difftest.fuzz.functions import random_function
from difftest.reduce import Check, Reduced, reduce_function
from ir.parser import parse_module


class Attempt(NamedTuple):
    number: int
    verdict: Verdict
    reduced: Reduced | None
    """For a mismatch or an error."""


def attempt(seed: int, number: int, check: Check) -> Attempt:
    """Depends on no other attempt, so that they can be made in any order and on any machine."""
    module = parse_module(random_function(seed, number), "<generated>")
    function = module.functions["f"]
    if function.error is not None:
        raise AssertionError(f"function {number} of seed {seed} is not valid: {function.error}")
    verdict = check(module, function)
    if verdict.verdict not in ("mismatch", "error"):
        return Attempt(number, verdict, None)
    return Attempt(number, verdict, reduce_function(module, function, verdict, check))


def file_name(reduced: Reduced, seed: int, number: int) -> str:
    """Findings with one cause sort next to each other."""
    cause = reduced.cause
    words = "-".join(re.findall(r"[a-z0-9]+", cause.lower()))[:48].strip("-")
    return f"{words}-{hashlib.sha256(cause.encode()).hexdigest()[:4]}-{seed}-{number}.ll"
