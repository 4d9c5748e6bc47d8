"""From a processor and a list of `+feature` and `-feature` to the features that hold."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from functools import cached_property

from ir.errors import InputError
from ir.suggestions import nearest


@dataclass(frozen=True)
class FeatureSet:
    """Several names in one string are separated by white space."""

    defaults: tuple[str, ...]
    """What the architecture adds to any processor."""
    required: tuple[str, ...]
    """The calling convention depends on these."""
    tracked: str
    """The features that decide which instructions may be used."""
    implied_by: Mapping[str, str]
    """From features to those that imply them."""
    others: str
    """Features that imply none that is tracked."""
    processors: Mapping[str, str]
    """From features to the processors that have just those."""
    levels: tuple[str, ...]
    """The vector features that name a target, lowest first."""
    extras: tuple[str, ...]
    """The other features that change the code."""
    families: Mapping[str, str]
    """Targets above those, which no one feature names: the feature that makes one, and then the
    others that `--all-targets` gives it."""
    conventions: str
    """A pattern for the other features that change the calling convention."""
    demands: str
    """A pattern for the features that restrict code in ways that dagsim's does not obey."""

    @cached_property
    def implies(self) -> dict[str, str]:
        return _by_member(self.implied_by)

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset([*self.implies, *self.others.split()])

    @cached_property
    def cpus(self) -> dict[str, str]:
        return _by_member(self.processors)

    def closure(self, names: Iterable[str]) -> set[str]:
        found, pending = set(), list(names)
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += self.implies.get(name, "").split()
        return found

    def resolve(self, cpu: str, changes: Iterable[str]) -> frozenset[str]:
        """Each change has a sign."""
        if cpu not in self.cpus:
            raise InputError(f"unknown processor '{cpu}'{nearest(cpu, self.cpus)}")
        enabled = self.closure([*self.defaults, *self.cpus[cpu].split()])
        for change in changes:
            sign, name = change[0], change[1:]
            if sign not in "+-":
                raise InputError(f"the feature '{change}' needs a sign, as in '+{change}'")
            if name not in self.names:
                raise InputError(f"unknown feature '{name}'{nearest(name, self.names)}")
            if sign == "-":
                enabled = {other for other in enabled if name not in self.closure([other])}
            else:
                enabled |= self.closure([name])
        return frozenset(enabled)

    def label(self, features: Set[str]) -> str | None:
        """The top vector feature, and any others that matter."""
        for family in (name for name in self.families if self.members(name)[0] in features):
            return family
        for top in (level for level in reversed(self.levels) if level in features):
            implied = self.closure([top])
            return "+".join([top, *(x for x in self.extras if x in features and x not in implied)])
        return None

    def members(self, level: str) -> list[str]:
        return self.families.get(level, level).split()

    @cached_property
    def labelling(self) -> set[str]:
        """The features that a label depends on."""
        return {*self.levels, *self.extras, *(self.members(name)[0] for name in self.families)}

    def surplus(self, features: Set[str], level: str) -> list[str]:
        """The fewest features to turn off, so that the label is `level`."""
        over = (self.labelling & features) - self.closure(self.members(level))
        return sorted(name for name in over if self.closure([name]) & over == {name})


def _by_member(groups: Mapping[str, str]) -> dict[str, str]:
    return {name: key for key, names in groups.items() for name in names.split()}
