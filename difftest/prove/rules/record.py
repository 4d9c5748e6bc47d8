"""How far each rule is proved."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple


class Case(NamedTuple):
    """Where an obligation arose."""

    file: str
    function: str
    target: str
    """Empty for an IR pass."""
    subject: str
    """The operation and its type."""

    def __str__(self) -> str:
        where = f"{self.subject} in {self.file}: @{self.function}"
        return f"{where}, {self.target}" if self.target else where


@dataclass
class RuleProof:
    """For a rule, a kind of legalisation, or the known bits of one operation."""

    name: str
    obligations: int = 0
    """Those that differ only in what feeds them count once."""
    proved: int = 0
    types: dict[str, None] = field(default_factory=dict)
    """Of those that are proved."""
    reasons: Counter[str] = field(default_factory=Counter)
    """Why the others are not."""
    examples: dict[str, Case] = field(default_factory=dict)
    """The first case for each reason."""
    counterexample: tuple[Case, str] | None = None
    """The shortest."""
    general: dict[str, bool] = field(default_factory=dict)
    """For known bits, by the type of a lane: whether it is proved for all that can be known."""

    @property
    def verdict(self) -> Literal["wrong", "never fired", "proved", "not proved"]:
        if self.counterexample is not None:
            return "wrong"
        if not self.obligations:
            return "never fired"
        return "proved" if self.proved == self.obligations else "not proved"

    def note(self, case: Case, type_: str, reason: str | None, counterexample: str | None) -> None:
        self.obligations += 1
        if counterexample is not None:
            if self.counterexample is None or len(counterexample) < len(self.counterexample[1]):
                self.counterexample = case, counterexample
        elif reason is not None:
            self.reasons[reason] += 1
            self.examples.setdefault(reason, case)
        else:
            self.proved += 1
            self.types[type_] = None

    def to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {"rule": self.name, "verdict": self.verdict}
        found |= {"obligations": self.obligations, "proved": self.proved, "types": [*self.types]}
        found["unproved"] = [
            {"reason": reason, "count": count, **self.examples[reason]._asdict()}
            for reason, count in self.reasons.items()
        ]
        if self.general:
            found["for_all_claims"] = self.general
        if self.counterexample is not None:
            case, text = self.counterexample
            found["counterexample"] = {**case._asdict(), "text": text}
        return found
