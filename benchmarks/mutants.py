"""Tests the prover on llc's code with one thing changed. None that testing refutes may be proved.

The prover gets no help from the tests: it is asked about each mutant before any input has run.
"""

from __future__ import annotations

import argparse
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from random import Random
from typing import NamedTuple

import corpus

import dagsim
from dagsim.options import DEFAULT_INPUTS
from difftest.check.coverage import Coverage
from difftest.check.function import check_function
from difftest.check.harness import Harness
from difftest.check.proof import Attempt, Effort
from difftest.check.tally import Tally
from difftest.elf.assembling import assemble_object
from difftest.findings import Verdict

_OUTCOMES = ("refuted", "left to one input", "proved")
_INSTRUCTION = re.compile(r"\t([a-z][\w.]*)\s*([^\n]*?)\s*(?:(?://|# ).*)?")
_IMMEDIATE = re.compile(r"(?<=[$#])-?\d+\b(?!\.)|(?<![\w.])-?\d+(?=\(%r[^i]|\(%rdi|\])")
_REGISTER = re.compile(r"(?:(?<=%[xy]mm)|(?<=\b[vqdshbwx])|(?<=%r))\d+|(?<=%[re])(?:[acd]x|[sd]i)")
_CONSTANT = re.compile(r"\t\.(byte|[sh]hort|hword|long|word|quad|xword)\s+(0x\w+|\d+)")
_ACCESSES = {
    r"\b(v?mov)(?:ups|upd|dqu)(?=\s.*\()": r"\1aps",
    r"\b(v?mov)(?:ss|sd|[dq]|[lh]p[sd])(?=\s.*%xmm)(?=.*\()": r"\1ups",
    r"\bmov[bwl](\s+)%e?([acd])[xl](?=, .*\()": r"movq\1%r\2x",
    r"\b((?:ld|st)u?r\s+)[bhsd](?=\d)": r"\1q",
    r"\b((?:ld|st)u?r)[bh]?(\s+)w(?=\d)": r"\1\2x",
}


class Mutator:
    def __init__(self, seed: int) -> None:
        self._random = Random(seed)
        self._mnemonics: dict[str, list[str]] = {}
        """Those that have been met, by the look of their operands."""
        self._kinds: dict[str, Callable[[str], str | None]] = {
            "immediate": self._immediate,
            "register": self._register,
            "opcode": self._opcode,
            "constant": self._constant,
            "dropped": lambda line: "" if _INSTRUCTION.fullmatch(line) else None,
            "access": self._access,
        }

    def mutant(self, text: str) -> tuple[str, str, str] | None:
        """A kind of change, what it did to one line, and the new text."""
        lines = text.splitlines()
        changes = {
            kind: [(n, new) for n, x in enumerate(lines) if (new := change(x)) not in (None, x)]
            for kind, change in self._kinds.items()
        }
        if not (kinds := [kind for kind, found in changes.items() if found]):
            return None
        number, new = self._random.choice(changes[kind := self._random.choice(kinds)])
        change, lines[number] = " ".join(f"{lines[number]} → {new}".split()), new or ""
        return kind, change, "\n".join(lines) + "\n"

    def _one(self, pattern: re.Pattern[str], line: str, new: Callable[[str], str]) -> str | None:
        parts = _INSTRUCTION.fullmatch(line)
        if parts is None or not (found := list(pattern.finditer(line, *parts.span(2)))):
            return None
        one = self._random.choice(found)
        return line[: one.start()] + new(one[0]) + line[one.end() :]

    def _immediate(self, line: str) -> str | None:
        return self._one(_IMMEDIATE, line, lambda x: str(int(x) ^ 1 << self._random.randrange(5)))

    def _register(self, line: str) -> str | None:
        def other(name: str) -> str:
            if name.isdigit():
                return str(int(name) ^ self._random.choice((1, 2, 8)))
            return self._random.choice(("ax", "bx", "cx", "dx", "si", "di"))

        return self._one(_REGISTER, line, other)

    def _opcode(self, line: str) -> str | None:
        if (parts := _INSTRUCTION.fullmatch(line)) is None:
            return None
        known = self._mnemonics.setdefault(re.sub(r"(?<!\.)\d+", "", parts[2]), [])
        known += [parts[1]] * (parts[1] not in known)
        return f"\t{self._random.choice(known)}\t{parts[2]}"

    def _constant(self, line: str) -> str | None:
        found = _CONSTANT.match(line)
        bit = 1 << self._random.randrange(8)
        return found and f"\t.{found[1]}\t{int(found[2], 0) ^ bit}"

    def _access(self, line: str) -> str | None:
        changed = (re.sub(pattern, new, line) for pattern, new in _ACCESSES.items())
        return next((each for each in changed if each != line), None)


class Trial(NamedTuple):
    what: str
    kind: str
    tested: str
    """The verdict of the tests."""
    solved: str
    """One of the outcomes, or why the prover gave up."""


def by_prover(item: corpus.Compiled, effort: Effort) -> str:
    harness = Harness(item.source.compiler.module, item.function, item.program)
    tally = Tally(item.function.name, "", Coverage(harness.interpreter, harness.probes))
    attempt = Attempt(harness.claim, effort)
    if any(judged.wrong.any() for judged in attempt.batches(harness, tally, 0)):
        return "refuted"
    return attempt.noted(Verdict("", "", "pass")).unproved or "proved"


def _verdict(item: corpus.Compiled, inputs: int) -> str:
    module = item.source.compiler.module
    return check_function(module, item.function, item.program, inputs=inputs).verdict


def trials(items: Iterable[corpus.Compiled], seed: int, effort: Effort) -> Iterator[Trial]:
    """One for each function, if its mutant can be assembled and run."""
    mutator = Mutator(seed)
    for item in items:
        if (found := mutator.mutant(item.source.assembly(item.function))) is None:
            continue
        kind, change, text = found
        with suppress(dagsim.InputError):
            file = assemble_object(text, item.program.architecture, item.name)
            mutant = item._replace(program=replace(item.program, file=file))
            if (verdict := _verdict(mutant, DEFAULT_INPUTS)) in ("pass", "mismatch"):
                what = f"{item.name}: {change}"
                solved = by_prover(mutant, effort)
                if solved not in _OUTCOMES and _verdict(mutant, 1) == "mismatch":
                    solved = "left to one input"
                yield Trial(what, kind, verdict, solved)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_flags(parser)
    parser.add_argument("--llc", default="llc-22")
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    counts = Counter[tuple[str, str, str]]()
    for target in flags.target or corpus.TARGETS:
        items = corpus.compiled(flags, target)
        for what, kind, tested, solved in trials(items, flags.seed, Effort()):
            outcome = solved if solved in _OUTCOMES else "neither"
            counts.update([(kind, tested, outcome), ("all", tested, outcome)])
            if (tested == "mismatch") != (solved == "refuted"):
                print(f"{target} {what}: the tests say {tested}; the prover: {solved}", flush=True)
    for kind in sorted({kind for kind, _, _ in counts}):
        for tested in ("mismatch", "pass"):
            row = (f"{counts[kind, tested, x]:5} {x}" for x in (*_OUTCOMES, "neither"))
            print(f"{kind:10} tests: {tested:9}", *row)
    sys.exit(1 if counts["all", "mismatch", "proved"] else 0)


if __name__ == "__main__":
    main()
