"""All that has to be shown for a target to refine its source."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bv import Term, any_of
from difftest.prove.behaviour import Access, Choice, Datum, Obligation
from difftest.prove.statics import Statics
from ir.values import Block


@dataclass(frozen=True)
class Claim:
    arguments: Sequence[Datum]
    accesses: Sequence[Access]
    """The source's, which say what memory an input needs."""
    statics: Statics
    choices: Sequence[Choice]
    """The source's. They may appear anywhere but in what the target gives."""
    assumed: Term
    """That the source has no undefined behaviour."""
    obligations: Sequence[Obligation]
    gaps: Sequence[tuple[str, Term]] = ()
    """Why and when either side was not followed to its end. Nothing is claimed then."""
    reaching: Mapping[Block | int, Term] = field(default_factory=dict)
    """When each block runs, and the instruction at each address."""

    @property
    def unfinished(self) -> Term:
        return any_of(when for _, when in self.gaps)

    @property
    def has_result(self) -> Term:
        """When the source gives something that could be compared."""
        return any_of(each.when for each in self.obligations if each.is_result)
