"""All that has to be shown for a target to refine its source."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bv import TRUE, Term, any_of
from bv.slices import parts
from bv.solver.renaming import span_of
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
        """When the source gives something that may not be just anything."""
        free = {x.variable for x in self.choices if x.condition is TRUE and x.has_form is None}

        def is_free(term: Term) -> bool:
            return all((span := span_of(x)) and span.base in free for x in parts(term))

        return any_of(x.when for x in self.obligations if x.is_result and not is_free(x.expected))
