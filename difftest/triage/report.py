"""What triage found, and the Markdown for LLVM's tracker."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from difftest.check.report import format_run
from difftest.findings import Verdict
from difftest.hexadecimal import spell
from difftest.triage.driver import Driver
from difftest.triage.invocation import Invocation, Version
from difftest.triage.passes import Guilt

_WORDS = {"pass": "right", "mismatch": "**wrong**", "error": "**crashes**"}


@dataclass(frozen=True)
class Triage:
    verdict: Verdict
    """On the reduced function."""
    run: Invocation
    release: str
    output: str
    """The wrong code, or how the program crashes."""
    tried: dict[int, tuple[Version, Verdict]]
    guilt: Guilt
    test: str
    driver: Driver | None = None
    note: str = ""
    """Why there is no driver."""
    trace: str = ""
    """The steps that fed the mismatch in llc's code."""

    @property
    def versions(self) -> dict[int, str]:
        """The verdict on the reduced function, for each major version."""
        return {major: verdict.verdict for major, (_, verdict) in self.tried.items()}

    @property
    def guilty_pass(self) -> str | None:
        return self.guilt.name

    @property
    def report(self) -> str:
        return "\n\n".join(self._paragraphs()) + "\n"

    @property
    def files(self) -> dict[str, str]:
        """By the names that the report's commands use."""
        found = {"report.md": self.report, "reduced.ll": self.run.text, "test.ll": self.test}
        return found | ({"driver.c": self.driver.text} if self.driver else {})

    def to_json(self) -> dict[str, Any]:
        driver = self.driver and {
            "text": self.driver.text,
            "commands": list(self.driver.commands),
            "confirmed": self.driver.output is not None,
        }
        return {
            "function": self.verdict.function,
            "versions": {str(major): verdict for major, verdict in self.versions.items()},
            "pass": self.guilty_pass,
            "test": self.test,
            "report": self.report,
            "reduced": self.run.text,
            "command": self._command,
            "driver": driver,
            "check": self.verdict.to_json(),
        }

    @property
    def _command(self) -> str:
        return self.run.plain("reduced.ll", "-o", "-")

    def _paragraphs(self) -> Iterator[str]:
        example, tool = self.verdict.counterexample, self.run.tool
        what = "Miscompile" if example else "Crash"
        where = f" on {self.verdict.target}" * (self.verdict.target != "ir")
        yield f"# [{self.guilty_pass or tool}] {what}{where}"
        yield f"With {self.release}, and this as `reduced.ll`:"
        yield _fenced(self.run.text, "llvm")
        yield _fenced(self._command, "sh")
        yield "gives:"
        yield _fenced(self.output, "text" if not example else "asm" if tool == "llc" else "llvm")
        if example is not None:
            yield "## What is wrong"
            yield _fenced(format_run(example), "text")
            if tool == "opt" and example.buffers:
                yield "Before the call, memory holds these bytes:"
                lines = (f"@{name}: {spell(data)}" for name, data in example.buffers.items())
                yield _fenced("\n".join(lines), "text")
        yield from ("## Where it goes wrong", _fenced(self.trace, "text")) * bool(self.trace)
        yield from ("## Pass", self.guilt.evidence, "## Versions", self._table())
        if self.driver is not None:
            yield from (
                "## To see it run",
                "With this as `driver.c`:",
                _fenced(self.driver.text, "c"),
            )
            yield _fenced("\n".join(self.driver.commands), "sh")
            if self.driver.output is None:
                yield "The driver was not seen to show the fault where this report was made."
            else:
                yield from ("gives:", _fenced(self.driver.output, "text"))
        yield from [self.note] * bool(self.note)
        yield from ("## Test", _fenced(self.test, "llvm"))

    def _table(self) -> str:
        rows = ["| LLVM | Result |", "| --- | --- |"]
        for version, verdict in self.tried.values():
            word = (
                _WORDS.get(verdict.verdict)
                if verdict.verdict != "error" or verdict.is_foreign
                else None
            )
            reason = re.sub(r"[`|\s]+", " ", verdict.reason or "")
            rows.append(f"| {version.number} | {word or f'not judged: `{reason}`'} |")
        return "\n".join(rows)


def _fenced(text: str, language: str) -> str:
    fence = "`" * max(3, *(len(each) + 1 for each in re.findall("`*", text)))
    return f"{fence}{language}\n{text.strip(chr(10))}\n{fence}"
