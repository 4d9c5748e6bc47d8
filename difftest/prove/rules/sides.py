"""What has to hold for the new side of a rewrite to do what the old one did."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import combinations
from typing import NamedTuple

import bv
from bv import FALSE, TRUE, Term
from bv import ops as term_ops
from bv.floats import number
from bv.slices import aligned_pieces, flipped, repeated_bit
from dag import ops
from dag.node import Node
from dag.terms.integers import Unmodelled
from dag.terms.lanes import Meanings, real
from dag.terms.runner import TermRunner, is_input
from dag.terms.state import Effects, Touch, Value
from dag.types import CHAIN
from difftest.prove.behaviour import Obligation
from difftest.prove.rules.cuts import Cut

_PAGE_BITS = 12
_ANY_ORDER = "floats are combined in any order"
_IN_ANY_ORDER = {ops.FADD: (term_ops.FADD, -0.0), ops.FMUL: (term_ops.FMUL, 1.0)}
"""The operation on terms, and the number that changes nothing."""


class Question(NamedTuple):
    what: str
    bad: Term


class Sides:
    """What the new side leaves open may be anything. What the old one does is for us to choose."""

    def __init__(self, cut: Cut, demanded: int, meanings: Meanings) -> None:
        self.cut, (before, after) = cut, cut.roots
        self.unknowns: dict[Hashable, Term] = {}
        self.old, self.new = (TermRunner(name, meanings, self.unknowns) for name in ("old", "new"))
        if not _is_in_any_order(before):
            if any(_is_in_any_order(x) and not cut.is_leaf(x) for x in cut.below(after)):
                raise Unmodelled(_ANY_ORDER)
        self.pairs: list[Obligation] = []
        """What should be equal, which suggests what to choose."""
        for leaf, given in cut.inputs.items():
            self.old.give(leaf, given)
            self.new.give(leaf, given)
        for node in cut.below(before):
            # Its other users see one value, so only a rewrite of the freeze itself may choose.
            if node.op is ops.FREEZE and node is not before and not cut.is_leaf(node):
                self.old.give(node, self.new.value(node))
        self._slots = {x: self.new.value(x).bits for x in cut.leaves if x.op is ops.FRAME_INDEX}
        self._scratch = [x for x in self._slots if x.slot.area == "local" and cut.is_made(x)]
        if before.type is CHAIN:
            self.questions = list(
                self._of_chains(self.old.effects(before), self.new.effects(after))
            )
        else:
            self.questions = list(self._of_root(before, after, demanded))
        self.questions += self._of_touches()
        self.facts = [~self.old.undefined, *cut.facts(), *self._layout()]

    def _of_root(self, before: Node, after: Node, demanded: int) -> Iterator[Question]:
        if is_input(before):
            raise Unmodelled("where a register's value comes from is not modelled")
        old, new = self.old.value(before), self.new.value(after)
        if _is_in_any_order(before):
            old = old._replace(bits=self._reordered(before, new.bits))
        width = before.type.bits
        lanes = zip(old.lanes(width), new.lanes(width), before.type.split(demanded))
        for was, is_now, read in lanes:
            yield from self._compare("a lane", was, is_now, read)

    def _reordered(self, node: Node, got: Term) -> Term:
        """The new result, if it takes in each lane once."""
        op, neutral = _IN_ANY_ORDER[node.reduction]
        lanes = Counter(map(number, bv.lanes(self.old.value(node.operands[0]).bits, got.width)))
        lanes.pop(real(neutral, got.width), None)
        found, stack = Counter[Term](), [number(got)]
        while stack and len(stack) < 1000:
            if (term := stack.pop()).op is op and term not in lanes:
                stack += term.operands
            elif term is not real(neutral, got.width):
                found[term] += 1
        if stack or found != lanes:
            raise Unmodelled(_ANY_ORDER)
        return got

    def _compare(
        self, what: str, old: Value, new: Value, read: int, when: Term = TRUE
    ) -> Iterator[Question]:
        mask = bv.constant(read, old.bits.width)
        self.pairs.append(Obligation(what, when, old.bits, new.bits))
        yield Question(f"poison in {what}", when & bv.ne(new.poison & ~old.poison & mask, 0))
        if (is_poison := repeated_bit(old.poison)) is None and old.poison.value == 0:
            is_poison = FALSE
        if is_poison is not None and (~mask).value == 0:
            yield Question(what, when & _both(~is_poison, ~self._allows(old.bits, new.bits)))
            return
        for counts, expected, got in aligned_pieces((mask & ~old.poison, old.bits, new.bits)):
            if (bit := repeated_bit(counts)) is not None:
                yield Question(what, when & _both(bit, bv.ne(expected, got)))
            else:
                yield Question(what, when & bv.ne(expected & counts, got & counts))

    def _allows(self, expected: Term, got: Term, depth: int = 4) -> Term:
        """Where arithmetic gives a NaN, any will do, even one that signals."""
        plain, mask = flipped(expected)
        if plain.op is term_ops.WITH_NAN and plain.operands[1] in self.old.open:
            if mask in (0, 1 << (got.width - 1)):
                exact = number(expected)
                if exact is number(got):
                    return TRUE
                return bv.select(bv.is_nan(exact), bv.is_nan(got), bv.eq(exact, number(got)))
        if expected.op is term_ops.SELECT and depth and number(expected) is not expected:
            condition, *arms = expected.operands
            return bv.select(condition, *(self._allows(arm, got, depth - 1) for arm in arms))
        return bv.eq(expected, got)

    def _of_chains(self, old: Effects, new: Effects) -> Iterator[Question]:
        if old.origin is not new.origin:
            if self.cut.is_complete:
                raise Unmodelled("calls, returns and volatile loads are not modelled")
            yield Question("the order of effects", TRUE)
            return
        if (old.successor is None) != (new.successor is None):
            yield Question("the branch", TRUE)
        elif old.successor is not None and new.successor is not None:
            yield Question("the branch", bv.ne(old.successor, new.successor))
        for register in {**old.registers, **new.registers}:
            if register not in old.registers or register not in new.registers:
                raise Unmodelled("which registers hold a value is not modelled")
            was, is_now = old.registers[register], new.registers[register]
            if is_now.bits.width < was.bits.width:
                raise Unmodelled("which registers hold a value is not modelled")
            is_now = is_now.resized(was.bits.width)
            yield from self._compare("a register", was, is_now, register.used)
        stores = (*old.stores, *new.stores)
        places = (x.address + at for x in stores for at in range(x.data.bits.width // 8))
        for address in dict.fromkeys(places):
            counts = ~bv.any_of(self._holds(slot, Touch(address, 1)) for slot in self._scratch)
            yield from self._compare("memory", old.byte(address), new.byte(address), 255, counts)

    def _holds(self, slot: Node, touch: Touch) -> Term:
        if touch.size > slot.slot.bytes:
            return FALSE
        return bv.ule(touch.address - self._slots[slot], slot.slot.bytes - touch.size)

    def _of_touches(self) -> Iterator[Question]:
        """The new side must not fault where the old one did not."""
        yield Question("an address, a mask or a condition", self.new.undefined)
        for touch in dict.fromkeys(self.new.touches):
            if touch in self.old.touches:
                continue
            yield Question("an alignment", touch.when & ~_is_aligned(touch))
            others = [each for each in self.old.touches if each.is_write or not touch.is_write]
            if any(_covers(each, touch) for each in others):
                continue
            in_slot = bv.any_of(self._holds(slot, touch) for slot in self._slots)
            for page in _pages(touch):
                known = (x.when & bv.eq(page, each) for x in others for each in _pages(x))
                yield Question("what memory is touched", touch.when & ~in_slot & ~bv.any_of(known))

    def _layout(self) -> Iterator[Term]:
        yield from (bv.implies(x.when, _is_aligned(x)) for x in self.old.touches)
        extents = {node: Touch(start, node.slot.bytes) for node, start in self._slots.items()}
        for one, other in combinations(extents, 2):
            if one.slot.area != other.slot.area or one.slot.area == "local":
                if (one.slot.area, one.slot.position) != (other.slot.area, other.slot.position):
                    yield _are_apart(extents[one], extents[other])
        for slot in self._scratch:
            yield from (_are_apart(extents[slot], touch) for touch in self.old.touches)


def _both(condition: Term, rest: Term) -> Term:
    """Simplified by the condition. That nothing is poison, say, makes a freeze do nothing."""
    known: dict[Term, Term] = {}
    for each in bv.conjuncts(condition) if condition.value is None and rest.value is None else ():
        known |= {each: TRUE, ~each: FALSE}
        if each.op is term_ops.EQUAL and each.operands[1].value is not None:
            known[each.operands[0]] = each.operands[1]
    return condition & (bv.substitute([rest], known)[0] if known else rest)


def _is_in_any_order(node: Node) -> bool:
    return node.op is ops.VECREDUCE and node.reduction in _IN_ANY_ORDER


def _is_aligned(touch: Touch) -> Term:
    return bv.eq(touch.address & (touch.align - 1), 0)


def _covers(whole: Touch, part: Touch) -> bool:
    start = (part.address - whole.address).value
    return start is not None and start + part.size <= whole.size and whole.when in (TRUE, part.when)


def _pages(touch: Touch) -> list[Term]:
    if touch.size > 1 << _PAGE_BITS:
        raise Unmodelled("a load or store is larger than a page")
    return [(touch.address + at)[_PAGE_BITS:] for at in dict.fromkeys((0, touch.size - 1))]


def _are_apart(a: Touch, b: Touch) -> Term:
    return bv.ule(a.size, b.address - a.address) & bv.ule(b.size, a.address - b.address)
