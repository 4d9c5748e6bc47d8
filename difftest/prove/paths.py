"""The conditions under which control takes a path."""

from __future__ import annotations

import bv
from bv import Term, conjuncts


def join(one: Term, other: Term) -> tuple[Term, Term]:
    """For two paths that exclude each other: the condition of being on either, and, given that,
    the condition of being on the first."""
    theirs = set(conjuncts(other))
    shared = dict.fromkeys(each for each in conjuncts(one) if each in theirs)
    first, second = (bv.all_of(x for x in conjuncts(y) if x not in shared) for y in (one, other))
    either = bv.TRUE if first is ~second else first | second
    return bv.all_of([*shared, either]), first


def given(condition: Term, path: Term) -> Term:
    """The condition, without what is plain from being on the path."""
    known = set(conjuncts(path))
    rest = [each for each in conjuncts(condition) if each not in known]
    is_excluded = ~condition in known or any(~each in known for each in rest)
    return bv.FALSE if is_excluded else bv.all_of(rest)
