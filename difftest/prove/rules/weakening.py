"""Fires a rule again on operands about which less is known.

A test's operands are often better than the rule asks for: never poison, or narrower than need be. A
rule that forgets to ask is then right for that test, and wrong for the weakest operands it accepts.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from dag import ops
from dag.analysis.value_tracking import known_masks
from dag.known_bits import KnownMasks
from dag.node import Node, Op
from dag.rules import Rewrite, Stage
from dag.types import CHAIN, FLAGS, ValueType
from difftest.prove.rules.cuts import Cut

OPERAND = Op("operand")
"""Any value of which its known masks hold. A lane is poison as a whole."""
_Claims = Mapping[Node, KnownMasks]


def weakened(rewrite: Rewrite, cut: Cut) -> Iterator[Rewrite]:
    """With operands that may be poison, and then with the least that gives the same result."""
    claims = {
        leaf: known_masks(leaf)
        for leaf in cut.below(rewrite.before)
        if cut.is_leaf(leaf) and leaf.type not in (CHAIN, FLAGS) and leaf.op is not ops.FRAME_INDEX
    }
    poisoned = {leaf: known._replace(poison=leaf.type.mask) for leaf, known in claims.items()}
    if poisoned != claims and (found := _with_claims(rewrite, cut, poisoned)[0]):
        yield found
    weakest = None
    for leaf in claims:
        for step in range(leaf.type.bits + 3):
            if (less := _less(claims[leaf], leaf.type, step)) != claims[leaf]:
                found, is_same = _with_claims(rewrite, cut, claims | {leaf: less})
                if is_same:
                    claims[leaf], weakest = less, found
    if weakest is not None:
        yield weakest


def _less(known: KnownMasks, type_: ValueType, step: int) -> KnownMasks:
    if step == 0:
        return known._replace(poison=type_.mask)
    if step == 1:
        return known._replace(zero=0, one=0, alike=0)
    if step == 2:
        return known._replace(zero=0, one=0)
    bits = type_.repeat(1 << (step - 3))
    alike = known.alike & ~bits & ~(bits >> 1)
    return known._replace(zero=known.zero & ~bits, one=known.one & ~bits, alike=alike)


def _with_claims(rewrite: Rewrite, cut: Cut, claims: _Claims) -> tuple[Rewrite | None, bool]:
    """What the rule does then, and whether that is what it did before."""
    before, after = rewrite.before, rewrite.after
    dag, twins = before.dag, dict[Node, Node]()
    for place, node in enumerate(cut.nodes):
        if node in claims:
            twins[node] = dag.intern(OPERAND, node.type, (), (place, claims[node]))
            twins[node].known_masks = claims[node]
        elif cut.is_leaf(node):
            twins[node] = node
        else:
            operands = tuple(twins[each] for each in node.operands)
            twins[node] = dag.intern(node.op, node.type, operands, node.attr)
    if twins[before].op is OPERAND:
        return None, False
    found = fired(rewrite, twins[before])
    return found, found is not None and found.after is twins[after]


def fired(like: Rewrite, node: Node) -> Rewrite | None:
    """The same rule, on another node."""
    rule, demanded = like.rule, like.demanded
    result = rule.function(node.dag, node, *[demanded] * (rule.stages is Stage.DEMANDED))
    return None if result is None or result is node else Rewrite(rule, node, result, demanded)
