"""What a function does, for all inputs at once."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from bv import FALSE, TRUE, Term


class Unproved(Exception):
    """Says why there is no proof. Whatever is not modelled ends here, and is never assumed."""


class Lane(NamedTuple):
    """A scalar, a lane of a vector, or a byte of memory."""

    bits: Term
    poison: Term = FALSE


Datum: TypeAlias = tuple[tuple[Lane, ...], ...]
"""The lanes of each of a type's `ir.types.leaves`."""


@dataclass(frozen=True)
class Choice:
    """Something that IR leaves open. A proof has to say, for each input, what was chosen."""

    variable: Term
    guesses: tuple[Term, ...] = ()
    """What a compiler is likely to choose."""
    condition: Term = TRUE
    """What must hold of the variable. For every input, some value meets it."""
    has_form: Callable[[Term], bool] | None = None
    """If no condition can say it: whether this term may stand for it. Each guess may."""
    precedes: Mapping[Term, Term] | None = None
    """Unknowns of the target that it may not depend on, each with a value to take in its place."""


class Access(NamedTuple):
    address: Term
    size: int
    when: Term
    is_write: bool = False
    alignment: int = 1
    """What the address is promised, or required, to be a multiple of."""


class Obligation(NamedTuple):
    """For every input that is assumed, `when` must imply that the two are equal."""

    what: str
    """A noun phrase, such as `lane 3`."""
    when: Term
    expected: Term
    got: Term
    is_result: bool = False
    """Whether it is about what is returned or stored."""

    @staticmethod
    def never(what: str, bad: Term) -> Obligation:
        return Obligation(what, TRUE, FALSE, bad)
