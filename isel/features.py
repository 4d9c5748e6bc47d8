"""From a processor and a list of `+feature` and `-feature` to the features that hold."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from ir.errors import InputError, UnsupportedError


@dataclass(frozen=True)
class FeatureSet:
    """Several names in one string are separated by white space."""

    baseline: str
    implies: Mapping[str, str]
    others: str
    """Features that imply nothing."""
    processors: Mapping[str, str]
    """From features to the processors that have just those."""
    levels: tuple[str, ...]
    """The vector features that name a target, lowest first."""
    extras: tuple[str, ...]
    """The other features that change the code."""
    beyond: Mapping[str, str]
    """A warning for each feature that dagsim does without."""

    @cached_property
    def names(self) -> list[str]:
        return [*self.implies, *self.others.split(), self.baseline]

    @cached_property
    def cpus(self) -> dict[str, str]:
        return {cpu: found for found, cpus in self.processors.items() for cpu in cpus.split()}

    def closure(self, names: Iterable[str]) -> set[str]:
        found, pending = set(), list(names)
        while pending:
            found.add(name := pending.pop())
            pending += self.implies.get(name, "").split()
        return found

    def resolve(self, cpu: str | None, changes: Iterable[str]) -> frozenset[str]:
        cpus, names = self.cpus, self.names
        if cpu is not None and cpu not in cpus:
            raise InputError(f"unknown processor '{cpu}'{nearest(cpu, cpus)}")
        enabled = self.closure([self.baseline, *cpus.get(cpu or "", "").split()])
        for change in changes:
            name = change.lstrip("+-").lower()
            if name not in names:
                raise InputError(f"unknown feature '{name}'{nearest(name, names)}")
            if change.startswith("-"):
                enabled = {other for other in enabled if name not in self.closure([other])}
            else:
                enabled |= self.closure([name])
        if self.baseline not in enabled:
            raise UnsupportedError(f"code without {self.baseline} is not supported")
        return frozenset(enabled)

    def label(self, features: frozenset[str]) -> str:
        """The top vector feature, and any others that matter."""
        top = [level for level in self.levels if level in features][-1]
        implied = self.closure([top])
        return "+".join([top, *(x for x in self.extras if x in features and x not in implied)])


def nearest(name: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches  # Only an error needs it, and start-up time matters.

    matches = get_close_matches(name, sorted(known), n=1, cutoff=0.4)
    return f"; did you mean '{matches[0]}'?" if matches else ""
