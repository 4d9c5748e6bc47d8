"""Measures how many functions are proved, how soon, and why the others are not.

A function's time is the processor time of its check with one input, once it has been compiled.
"""

from __future__ import annotations

import argparse
import re
import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import corpus

from dagsim.options import DEFAULT_INPUTS, DEFAULT_TIMEOUT
from difftest.check.function import check_function
from difftest.check.proof import Effort
from difftest.findings import Verdict


class Result(NamedTuple):
    verdict: Verdict
    seconds: float


def checked(item: corpus.Compiled, inputs: int, effort: Effort | None) -> Result:
    start, module = time.process_time(), item.source.compiler.module
    verdict = check_function(module, item.function, item.program, inputs=inputs, effort=effort)
    return Result(verdict, time.process_time() - start)


def why_not(verdict: Verdict) -> str:
    reason = (verdict.unproved or verdict.reason or "").partition("\n")[0]
    general = re.sub(r"^.*?error: | \(line \d+\)|(?<=lane )\d+", "", reason)
    return f"{verdict.verdict}: {general[:90]}".rstrip(": ")


def summary(results: Sequence[Result], timeout: float) -> Iterator[str]:
    """Of the functions that can be run."""
    counted = [each for each in results if each.verdict.verdict != "unsupported"]
    yield f"{len(counted)} functions, and {len(results) - len(counted)} that are unsupported"
    for limit in sorted({min(1, timeout), timeout}):
        proved = sum(each.verdict.proved and each.seconds <= limit for each in counted)
        yield f"proved within {limit:g} s: {proved} ({proved / len(counted):.1%})"
    yield f"median {1000 * statistics.median(each.seconds for each in counted):.1f} ms"
    reasons = Counter(why_not(each.verdict) for each in counted if not each.verdict.proved)
    yield from (f"{count:5} {reason}" for reason, count in reasons.most_common())


def overhead(items: Iterator[corpus.Compiled]) -> Iterator[str]:
    """Compiling is left out of both, which makes the ratio larger than that of the commands."""
    pairs = [[checked(x, DEFAULT_INPUTS, y) for y in (None, Effort())] for x in items]
    without, with_ = (sum(each.seconds for each in side) for side in zip(*pairs))
    verdicts = [each.verdict for _, each in pairs if each.verdict.verdict != "unsupported"]
    yield f"{len(verdicts)} functions, {statistics.mean(x.proved for x in verdicts):.1%} proved"
    yield f"--no-prove {without:.0f} s, by default {with_:.0f} s: {with_ / without:.2f} times"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_flags(parser)
    parser.add_argument("--llc", help="prove this llc's code, and not dagsim's")
    parser.add_argument("--timeout", type=float, default=DEFAULT_TIMEOUT, metavar="SECONDS")
    parser.add_argument(
        "--overhead", action="store_true", help="compare a default check with --no-prove"
    )
    parser.add_argument("--verbose", action="store_true", help="list what is slow or not proved")
    flags = parser.parse_args()
    for target in flags.target or corpus.TARGETS:
        print(f"{target}, {flags.llc or 'dagsim'}", flush=True)
        items = corpus.compiled(flags, target)
        results = []
        for item in () if flags.overhead else items:
            results.append(result := checked(item, 1, Effort.of(True, flags.timeout)))
            if flags.verbose and (result.seconds > 1 or not result.verdict.proved):
                outcome = "proved" if result.verdict.proved else why_not(result.verdict)
                print(f"{item.name} {result.seconds:.2f} {outcome}", flush=True)
        for line in overhead(items) if flags.overhead else summary(results, flags.timeout):
            print(" ", line, flush=True)


if __name__ == "__main__":
    main()
