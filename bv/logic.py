"""Bitwise operations. A mask of copies of one bit becomes a selection."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from functools import partial

from bv import ops
from bv.ops import Detail, Op
from bv.slices import aligned_pieces, concat, flipped, repeat
from bv.term import FALSE, TRUE, Term, build, builds, constant, in_order, make

MOST_OPERANDS = 128
"""Nested operations of one kind become one, up to this size."""
_MOST_EDGES = 6
_FOLD = {ops.AND: operator.and_, ops.OR: operator.or_, ops.XOR: operator.xor}


def all_of(bits: Iterable[Term]) -> Term:
    return _bitwise(ops.AND, 1, [TRUE, *bits])


def any_of(bits: Iterable[Term]) -> Term:
    return _bitwise(ops.OR, 1, [FALSE, *bits])


def conjuncts(condition: Term) -> tuple[Term, ...]:
    """Those of a denied disjunction too."""
    found, stack, seen = list[Term](), [condition], set[Term]()
    while stack:
        if (term := stack.pop()) in seen:
            continue
        seen.add(term)
        plain, is_denied = flipped(term)
        if plain.op is (ops.OR if is_denied else ops.AND):
            stack += [~each if is_denied else each for each in reversed(plain.operands)]
        else:
            found.append(term)
    return tuple(found)


def implies(condition: Term, consequence: Term) -> Term:
    return ~condition | consequence


def edges(width: int, *values: int) -> list[int] | None:
    """Where the runs of equal bits start in any of the values, unless there are many."""
    changes = 0
    for value in values:
        changes |= (value ^ value << 1) & ((1 << width) - 2)
    if changes.bit_count() > _MOST_EDGES:
        return None
    return [bit for bit in range(changes.bit_length()) if changes >> bit & 1]


def flattened(op: Op, terms: Sequence[Term]) -> list[Term]:
    flat: list[Term] = []
    for term in terms:
        if term.op is op and len(term.operands) < MOST_OPERANDS:
            flat += term.operands
        else:
            flat.append(term)
    return flat


def _bitwise(op: Op, width: int, operands: Sequence[Term], _: Detail = ()) -> Term:
    if ops.CONCAT in [each.op for each in operands]:
        return _by_pieces(op, operands)
    ones = (1 << width) - 1
    mask = neutral = ones if op is ops.AND else 0
    terms: dict[Term, None] = {}
    for term in flattened(op, operands):
        if term.op is ops.CONSTANT:
            mask = _FOLD[op](mask, term.detail[0])
        elif op is ops.XOR and term in terms:
            del terms[term]
        else:
            terms[term] = None
    if op is not ops.XOR and (mask == neutral ^ ones or _has_opposites(terms, ones)):
        return constant(neutral ^ ones, width)
    if not terms:
        return constant(mask, width)
    rest = list(terms) if mask == neutral else [*terms, constant(mask, width)]
    if len(rest) == 1:
        return rest[0]
    if width > 1:
        only_masks = all(each.op is ops.REPEAT for each in terms)
        if only_masks and mask in (0, ones):
            bits = [each.operands[0] for each in terms]
            return repeat(_bitwise(op, 1, [*bits, constant(mask, 1)]), width)
        if (op is not ops.XOR or only_masks) and (cuts := edges(width, mask)):
            return _by_pieces(op, rest, cuts)
        if (chosen := _as_selection(op, width, rest)) is not None:
            return chosen
    return make(op, width, in_order(rest))


def _by_pieces(op: Op, operands: Sequence[Term], cuts: Sequence[int] = ()) -> Term:
    return concat([_bitwise(op, each[0].width, each) for each in aligned_pieces(operands, cuts)])


def _has_opposites(terms: dict[Term, None], ones: int) -> bool:
    pairs = (flipped(each) for each in terms if each.op is ops.XOR)
    return any(mask == ones and plain in terms for plain, mask in pairs)


def _as_selection(op: Op, width: int, terms: list[Term]) -> Term | None:
    masks = [each for each in terms if each.op is ops.REPEAT]
    if len(terms) == 2 and all(
        x.op is ops.REPEAT or x.op is ops.SELECT and x.height for x in terms
    ):
        (condition, *first), (other, *second) = map(_arms, terms)
        pairs = list(zip(first, second))
        if condition is other and all(ops.CONSTANT in (a.op, b.op) for a, b in pairs):
            return build(ops.SELECT, width, [condition, *(_bitwise(op, width, x) for x in pairs)])
    others = [each for each in terms if each.op is not ops.REPEAT]
    if op is ops.XOR or not masks or all(each.op is ops.CONSTANT for each in others):
        return None
    condition, rest = _bitwise(op, 1, [x.operands[0] for x in masks]), _bitwise(op, width, others)
    arms = (rest, constant(0, width)) if op is ops.AND else (constant(-1, width), rest)
    return build(ops.SELECT, width, (condition, *arms))


def _arms(term: Term) -> tuple[Term, ...]:
    """A condition that is not inverted, and the values where it holds and where it does not."""
    if term.op is ops.SELECT:
        return term.operands
    condition, is_inverted = flipped(term.operands[0])
    return condition, constant(is_inverted - 1, term.width), constant(-is_inverted, term.width)


for _op in _FOLD:
    builds(_op)(partial(_bitwise, _op))
