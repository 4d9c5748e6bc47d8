"""Fires a rule on nodes that are nearly the one that it took: the cases that it should refuse."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from dag import conditions, floats, ops
from dag.node import UNDEF, ZERO, Bits, Node, Op
from dag.rules import Rewrite, Stage
from dag.terms.runner import is_input
from difftest.prove.rules.cuts import Cut
from difftest.prove.rules.weakening import fired

_FAMILIES = (
    (ops.ADD, ops.SUB),
    ops.LOGIC,
    ops.SHIFTS,
    ops.DIVISIONS,
    (ops.UMIN, ops.UMAX, ops.SMIN, ops.SMAX),
    (ops.ZERO_EXTEND, ops.SIGN_EXTEND),
    (ops.FADD, ops.FSUB),
)
_MOST_NODES = 8
_Form = tuple[Op, tuple[Node, ...], Hashable]


def near_misses(rewrite: Rewrite, cut: Cut) -> Iterator[Rewrite]:
    """Each has one other constant, condition, mask or operation, or two operands exchanged."""
    rule, before = rewrite.rule, rewrite.before
    dag, nodes = before.dag, [x for x in cut.below(before) if x.operands and not is_input(x)]
    for victim in nodes[-_MOST_NODES:]:
        for op, operands, attr in _forms(victim):
            twins = {victim: dag.node(op, victim.type, *operands, attr=attr)}
            for node in nodes[nodes.index(victim) + 1 :]:
                twins[node] = dag.rebuild(node, [twins.get(x, x) for x in node.operands])
            node = twins.get(before, before)
            is_taken = node.op in rule.ops if rule.ops else bool(node.op.lane or node.op.picks)
            is_lowering = rule.stages & (Stage.LOWER | Stage.EXPAND | Stage.UNROLL) == rule.stages
            if node is not before and is_taken and not (is_lowering and dag.machine.is_legal(node)):
                if (found := fired(rewrite, node)) is not None:
                    yield found


def _forms(node: Node) -> Iterator[_Form]:
    op, operands, attr = node.op, node.operands, node.attr
    for family in (each for each in _FAMILIES if op in each):
        yield from ((other, operands, attr) for other in family)
    if op.lane and len(operands) > 1 and operands[-1].type is operands[-2].type:
        yield op, (*operands[:-2], operands[-1], operands[-2]), attr
    if op is ops.SETCC:
        yield from ((op, operands, each) for each in _conditions(node))
    if op is ops.SHUFFLE:
        for lane in (0, -1):
            for entry in (UNDEF, ZERO, 0, node.mask[lane] - 1 if node.mask[lane] > 0 else 0):
                mask = list(node.mask)
                mask[lane] = entry
                yield op, operands, tuple(mask)
    constants = [place for place, each in enumerate(operands) if each.op is ops.CONSTANT]
    for place in constants[:2]:
        for other in _constants(operands[place]):
            yield op, (*operands[:place], other, *operands[place + 1 :]), attr


def _conditions(node: Node) -> Iterator[str]:
    condition, is_float = node.condition, node.operands[0].type.is_float
    yield conditions.inverted(condition, is_float)
    yield conditions.swapped(conditions.inverted(condition, is_float))
    if len(condition) == 3 and condition not in ("ord", "uno"):
        yield ("u" if condition[0] != "u" else "so"[is_float]) + condition[1:]


def _constants(constant: Node) -> Iterator[Node]:
    dag, type_, (value, undef, poison) = constant.dag, constant.type, constant.constant
    lanes = type_.split(value)
    for change in (1, -1, type_.sign_bit):
        yield dag.bits(type_, Bits(type_.join([x + change for x in lanes]), undef, poison))
    yield dag.bits(type_, Bits(type_.join([2 * x for x in lanes]), undef, poison))
    for each in (0, floats.infinity(type_.bits) if type_.is_float else -1):
        yield dag.constant(type_, each)
    if type_.lanes > 1:
        last = type_.lane_mask << (type_.size - type_.bits)
        yield dag.bits(type_, Bits(value ^ last & -last, undef & ~last, poison & ~last))
        yield dag.bits(type_, Bits(value, undef | last, poison & ~last))
