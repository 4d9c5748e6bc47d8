"""Adds up what came of a check's batches."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from difftest.check.compare import JudgedBatch, describe_stop
from difftest.check.coverage import Coverage
from difftest.findings import Verdict


@dataclass
class Tally:
    function: str
    target: str
    coverage: Coverage
    inputs: int = 0
    guided: int = 0
    """They count towards nothing else, unless no generated input was compared."""
    guided_compared: float = 0
    finished: int = 0
    total: int = 0
    compared: int = 0
    most_steps: int = 0
    watches_memory: bool = False
    stops: Counter[str] = field(default_factory=Counter)

    is_all_free: bool = True
    """Whether each input had undefined behaviour for sure, or results that IR leaves free."""
    rests_on_math: bool = False

    def add(self, judged: JudgedBatch, is_guided: bool = False) -> JudgedBatch:
        self.coverage.add(judged)
        if judged.expected.steps.any():
            steps = judged.expected.steps[judged.rows][judged.compared > 0]
            self.most_steps = max(self.most_steps, int(steps.max(initial=0)))
        self.rests_on_math |= judged.rests_on_math
        if is_guided:
            self.guided += judged.inputs.count
            self.guided_compared += float((judged.compared / judged.total.clip(1)).sum())
            return judged
        self.inputs += judged.inputs.count
        self.finished += len(judged.rows)
        self.total += int(judged.total.sum())
        self.compared += int(judged.compared.sum())
        self.watches_memory |= bool(judged.inputs.buffers)
        if not self.compared:
            stops = map(judged.expected.stop, range(min(judged.inputs.count, 64)))
            self.stops.update(describe_stop(stop) for stop in stops if stop)
            self.is_all_free &= judged.is_free() and all(
                x.is_certain for x in judged.expected.stops()
            )
        return judged

    @property
    def has_compared(self) -> bool:
        return bool(self.compared or self.guided_compared)

    def verdict(self) -> Verdict:
        skipped = self.inputs - self.finished
        # A function that is meant to leave its buffers alone can be seen to do so.
        share = self.compared / self.total if self.total else self.watches_memory and not skipped
        compared = share * self.finished / self.inputs
        compared = compared or self.guided_compared / (self.inputs + self.guided)
        return Verdict(
            self.function,
            self.target,
            "pass" if compared else "inconclusive",
            self.inputs,
            compared,
            None if compared else self._why_nothing(),
            skipped=skipped,
            most_steps=self.most_steps,
            guided=self.guided,
            unreached=tuple(self.coverage.unreached_blocks()) if compared else (),
            allows_anything=not compared and self.is_all_free and self.coverage.has_entered_all,
        )

    def _why_nothing(self) -> str:
        if self.rests_on_math:
            return "the machine code makes other calls to libm, and every result rests on those"
        if self.total and self.is_all_free:
            return "all that it returns or stores is poison or undef"
        if self.total:
            return "all that it returns or stores is poison, undef, or has too many right values"
        if not self.stops:
            return "it returns nothing and stores nothing"
        which = "every input that could store something" if self.finished else "every input"
        return f"{which} is skipped, most for {self.stops.most_common(1)[0][0]}"
