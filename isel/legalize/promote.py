"""Widens integer lanes to a power of two that the machine has. The new bits hold garbage.

A vector of i1 takes the width of whatever made it, so that a comparison's mask stays as it is.
"""

from __future__ import annotations

from collections.abc import Callable

from dag import ops
from dag.analysis.value_tracking import is_mask, known_bits
from dag.graph import Dag
from dag.machine import COMMON_VECTOR
from dag.node import Bits, Node, Op
from dag.rules import Rewriter, Rule, Stage
from dag.types import CHAIN, FLAGS, ValueType, i1, i32, next_power_of_two, ones, signed
from isel.translate import Plan, Work, instead, translate

_ANY, _ZERO, _SIGN = ops.ANY_EXTEND, ops.ZERO_EXTEND, ops.SIGN_EXTEND
_OPERANDS: dict[Op, tuple[Op, ...]] = {
    **dict.fromkeys((ops.ADD, ops.SUB, ops.MUL, *ops.LOGIC, ops.FREEZE), (_ANY, _ANY)),
    **dict.fromkeys((ops.UDIV, ops.UREM, ops.SRL, ops.UMIN, ops.UMAX, ops.CTPOP), (_ZERO, _ZERO)),
    **dict.fromkeys((ops.USUBSAT, ops.ABDU, ops.AVGFLOORU, ops.AVGCEILU), (_ZERO, _ZERO)),
    **dict.fromkeys((ops.SDIV, ops.SREM, ops.SMIN, ops.SMAX, ops.ABS, ops.ABDS), (_SIGN, _SIGN)),
    **dict.fromkeys((ops.AVGFLOORS, ops.AVGCEILS, ops.ASSERT_SEXT), (_SIGN, _SIGN)),
    ops.SHL: (_ANY, _ZERO),
    ops.SRA: (_SIGN, _ZERO),
    ops.ASSERT_ZEXT: (_ZERO,),
    ops.SIGN_EXTEND_INREG: (_ANY,),
}
"""How the operands must be extended for an operation to work as it is."""


def promoted(type_: ValueType) -> ValueType:
    if type_.is_float or type_ in (CHAIN, FLAGS):
        return type_
    if type_.is_vector and type_.bits == 1:
        return type_.with_bits(min(64, max(8, COMMON_VECTOR // next_power_of_two(type_.lanes))))
    return type_.with_bits(max(8 if type_.is_vector else 32, next_power_of_two(type_.bits)))


def promote(dag: Dag, rewriter: Rewriter) -> None:
    prepare, expand = rewriter.table(Stage.PROMOTE), rewriter.table(Stage.EXPAND)

    def plan(node: Node) -> Plan[Node]:
        replacement = rewriter.apply(prepare, node)
        if replacement is not None:
            return instead(replacement)
        if all(promoted(value.type) is value.type for value in (node, *node.operands)):
            return node.operands, lambda operands: dag.rebuild(node, operands)
        if replacement := _in_wider_lanes(dag, node):
            if dag.history is not None:
                dag.history.record(Rule.step(_PROMOTION.name, _in_wider_lanes), node, replacement)
            return instead(replacement)
        if node.op not in _OPERANDS and node.op not in _MIXED:
            return instead(rewriter.apply(expand, node) or node)
        return node.operands, lambda operands: _Promotion(dag, node, operands).result()

    if any(prepare[node.op] or promoted(node.type) is not node.type for node in dag.order()):
        dag.root = translate(dag.root, plan, _PROMOTION)


def _in_wider_lanes(dag: Dag, node: Node) -> Node | None:
    """For operations that depend on the width of their lanes."""
    op, bits, wide = node.op, node.type.bits, promoted(node.type).bits
    spare = wide - bits

    def extended(extension: Op, width: int = wide) -> list[Node]:
        return [dag.resize(operand, width, extension) for operand in node.operands]

    if op is ops.CTLZ:
        result = dag.apply(op, *extended(_ZERO)) - spare
    elif op is ops.CTTZ:
        result = dag.apply(op, extended(_ANY)[0] | 1 << bits)
    elif op in (ops.BSWAP, ops.BITREVERSE):
        result = dag.apply(op, *extended(_ANY)) >> spare
    elif op in (ops.MULHU, ops.MULHS):
        a, b = extended(_ZERO if op is ops.MULHU else _SIGN, max(wide, next_power_of_two(2 * bits)))
        result = a * b >> bits
    elif op is ops.UADDSAT:
        result = dag.apply(ops.UMIN, dag.apply(ops.ADD, *extended(_ZERO)), ones(bits))
    elif op in (ops.SADDSAT, ops.SSUBSAT):
        exact = dag.apply(ops.ADD if op is ops.SADDSAT else ops.SUB, *extended(_SIGN))
        result = dag.apply(ops.SMAX, dag.apply(ops.SMIN, exact, ones(bits - 1)), -1 << bits - 1)
    else:
        return None
    return dag.resize(result, bits)


class _Promotion:
    def __init__(self, dag: Dag, node: Node, operands: list[Node]) -> None:
        self.dag, self.node, self.operands = dag, node, operands
        self.type = promoted(node.type)
        if node.type.is_vector and node.type.bits == 1:
            masks = [
                new.type.bits
                for old, new in zip(node.operands[node.op.selects :], operands[node.op.selects :])
                if old.type.is_vector and new.op is not ops.CONSTANT
            ]
            self.type = node.type.with_bits(min(masks, default=self.type.bits))

    def operand(self, index: int, extension: Op, bits: int | None = None) -> Node:
        dag, value, kept = self.dag, self.operands[index], self.node.operands[index].type.bits
        bits = bits or self.type.bits
        if value.type.is_float:
            return value
        if extension is _ANY and kept == 1 and value.type.is_vector and is_mask(value):
            extension = _SIGN
        if kept >= bits or kept == value.type.bits or extension is _ANY:
            return dag.resize(value, bits, extension)
        if extension is _ZERO:
            return dag.resize(dag.resize(value, min(bits, value.type.bits)) & ones(kept), bits)
        if not known_bits(value).fits_signed(kept):
            value = dag.sign_extend_in_register(dag.resize(value, min(bits, value.type.bits)), kept)
        return dag.resize(value, bits, _SIGN)

    def scalar(self, index: int) -> Node:
        """As a lane of the result takes it."""
        return self.operand(index, _ANY, promoted(self.type.scalar).bits)

    def make(self, *operands: Node) -> Node:
        return self.dag.node(self.node.op, self.type, *operands, attr=self.node.attr)

    def result(self) -> Node:
        if self.node.op in _MIXED:
            return _MIXED[self.node.op](self)
        extensions = _OPERANDS[self.node.op][: len(self.operands)]
        return self.make(*(self.operand(*pair) for pair in enumerate(extensions)))


def _constant(p: _Promotion) -> Node:
    old = p.node.type
    value, undef, poison = map(old.split, p.node.constant)
    if old is not i1:
        value = [signed(lane, old.bits) for lane in value]
    whole = ([-(lane == old.lane_mask) for lane in plane] for plane in (undef, poison))
    return p.dag.bits(p.type, Bits(p.type.join(value), *map(p.type.join, whole)))


def _resize(p: _Promotion) -> Node:
    return p.operand(0, _ANY if p.node.op is ops.TRUNCATE else p.node.op)


def _compare(p: _Promotion) -> Node:
    dag, kept, condition = p.dag, p.node.operands[0].type.bits, p.node.condition
    bits = max(operand.type.bits for operand in p.operands)
    # Sign extension keeps the unsigned order too.
    is_signed = condition[0] == "s" or all(known_bits(x).fits_signed(kept) for x in p.operands)
    result = dag.compare(
        condition, *(p.operand(i, _SIGN if is_signed else _ZERO, bits) for i in (0, 1))
    )
    if not result.type.is_vector:
        return dag.resize(result, p.type.bits)
    return result if p.node.type.bits == 1 else dag.resize(result, p.type.bits, _SIGN)


def _select(p: _Promotion) -> Node:
    condition = p.operand(0, _SIGN) if p.type.is_vector else p.operand(0, _ZERO, i32.bits)
    return p.make(condition, p.operand(1, _ANY), p.operand(2, _ANY))


def _extract(p: _Promotion) -> Node:
    lane = promoted(p.operands[0].type.scalar)
    return p.dag.resize(p.dag.node(p.node.op, lane, *p.operands, attr=p.node.attr), p.type.bits)


def _copy_from(p: _Promotion) -> Node:
    if p.dag.machine.is_legal_type(p.node.type):
        mask = p.dag.rebuild(p.node, p.operands)
        return p.dag.bit_lanes(p.type, p.dag.sign_mask(mask))
    value = p.make(*p.operands)
    if p.type.is_vector and p.node.type.bits == 1:
        return p.dag.apply(ops.ASSERT_SEXT, value, attr=1)
    return value


def _copy_to(p: _Promotion) -> Node:
    old = p.node.operands[1].type
    if p.dag.machine.is_legal_type(old):
        # It goes from block to block in a mask register.
        lanes = p.operand(1, _SIGN, min(64, p.operands[1].type.bits))
        return p.make(p.operands[0], p.dag.bit_lanes(old, p.dag.sign_mask(lanes)))
    extension = _SIGN if old.is_vector and old.bits == 1 else _ANY
    return p.make(p.operands[0], p.operand(1, extension, promoted(old).bits))


_MIXED: dict[Op, Callable[[_Promotion], Node]] = {
    ops.CONSTANT: _constant,
    **dict.fromkeys((ops.TRUNCATE, *ops.EXTENSIONS), _resize),
    ops.SETCC: _compare,
    **dict.fromkeys((ops.SELECT, ops.VSELECT), _select),
    **dict.fromkeys((ops.EXTRACT, ops.EXTRACT_AT), _extract),
    ops.COPY_FROM_REG: _copy_from,
    ops.COPY_TO_REG: _copy_to,
    ops.SHUFFLE: lambda p: p.make(*(p.operand(i, _ANY) for i in range(len(p.operands)))),
    ops.BUILD_VECTOR: lambda p: p.make(*map(p.scalar, range(len(p.operands)))),
    ops.INSERT: lambda p: p.make(p.operand(0, _ANY), p.scalar(1)),
    ops.SIGN_MASK: lambda p: p.make(p.operand(0, _SIGN, min(64, p.operands[0].type.bits))),
    ops.BIT_LANES: lambda p: p.make(*p.operands),
    ops.BRCOND: lambda p: p.make(p.operands[0], p.operand(1, _ZERO, i32.bits)),
    **dict.fromkeys(
        (ops.LOAD, ops.STORE, ops.KEEP, ops.FP16_TO_FP, ops.FP_TO_FP16),
        lambda p: p.make(*p.operands),
    ),
}
"""Operations whose operands and result differ in type."""
_PROMOTION = Work(
    "promote", lambda node: _MIXED.get(node.op, _Promotion.result), lambda x: ([x], x.type.lanes)
)
