"""Does in the mask registers what scalars do to masks on their way from there, or to there."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import both_ways, is_plain_load, splat_value
from dag.analysis.value_tracking import known_bits
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import FLAGS, ValueType, i1, next_power_of_two, ones
from x86 import nodes as x86
from x86.avx512 import nodes
from x86.avx512.mask_rows import least_lanes
from x86.avx512.rules.masks import signs, starts_as_mask
from x86.evex import has_mask_for
from x86.registers import ZMM

rules = Rules()
_CASTS = (ops.TRUNCATE, ops.ANY_EXTEND, ops.ZERO_EXTEND)
_REACH = 6


def _is_made_as_mask(node: Node) -> bool:
    """For a sign mask."""
    [x] = node.operands
    if x.type.bits == 1 or not has_mask_for(x.type, node.dag.features):
        return False
    return starts_as_mask(x) or x.type.size == ZMM or x.type.bits == 16


def _has_masks(scalar: Node, depth: int = _REACH) -> bool:
    """Whether some of its bits start in a mask register."""
    if scalar.op is ops.SIGN_MASK:
        return scalar.operands[0].type.bits == 1 or _is_made_as_mask(scalar)
    if not depth or scalar.op not in (*ops.LOGIC, *_CASTS, ops.SHL, ops.SRL, ops.FREEZE):
        return False
    return scalar.dag.has_one_use(scalar) and any(_has_masks(x, depth - 1) for x in scalar.operands)


def _mask_type(dag: Dag, lanes: int) -> ValueType | None:
    """The narrowest with so many lanes that has instructions of its own."""
    type_ = i1.with_lanes(max(next_power_of_two(lanes), least_lanes(dag.features)))
    return type_ if dag.machine.is_legal_type(type_) else None


def _length(scalar: Node) -> int:
    return known_bits(scalar).umax.bit_length()


def _as_mask(scalar: Node, type_: ValueType) -> Node:
    dag = scalar.dag
    mask = dag.node(ops.BIT_LANES, type_, dag.resize(scalar, max(scalar.type.bits, type_.lanes)))
    dag.uses.setdefault(mask, dag.uses.get(scalar, 1))
    return mask


def _fitted(mask: Node, type_: ValueType) -> Node:
    if mask.type.lanes < type_.lanes:
        return mask.dag.node(nodes.KEXTEND, type_, mask)
    return mask.dag.subvector(mask, 0, type_.lanes)


def _joined(scalar: Node, type_: ValueType) -> Node | None:
    """kunpck, for two halves."""
    dag = scalar.dag
    for low, high in both_ways(scalar):
        each = splat_value(high.operands[1]) if high.op is ops.SHL else None
        if each in (8, 16, 32) and each and _length(low) <= each < type_.lanes:
            if type_.lanes == 2 * each or _length(high) <= 2 * each:
                halves = (_as_mask(x, i1.with_lanes(each)) for x in (low, high.operands[0]))
                return _fitted(dag.node(nodes.KUNPCK, i1.with_lanes(2 * each), *halves), type_)
    return None


def _shifted(scalar: Node, type_: ValueType) -> Node | None:
    dag, (x, count) = scalar.dag, scalar.operands
    amount = splat_value(count)
    if amount is None or amount >= (type_.lanes if scalar.op is ops.SHL else x.type.bits):
        return None
    if scalar.op is ops.SHL:
        wide = _mask_type(dag, type_.lanes) if _has_masks(x) else None
    elif _has_masks(x) or not dag.has_one_use(x):
        wide = _mask_type(dag, min(x.type.bits, max(type_.lanes + amount, _shared_lanes(x))))
    else:
        return None
    op = nodes.KSHIFTL if scalar.op is ops.SHL else nodes.KSHIFTR
    return _fitted(dag.apply(op, _as_mask(x, wide), attr=amount), type_) if wide else None


def _shared_lanes(scalar: Node) -> int:
    """A scalar with several users is moved once, at the width that serves them all."""
    dag = scalar.dag
    is_shared = not dag.has_one_use(scalar) and scalar.op is not ops.SIGN_MASK
    most = 64 if "avx512bw" in dag.features else 16
    return (
        min(most, 8 * scalar.access.bytes if is_plain_load(scalar) else scalar.type.bits)
        * is_shared
    )


@rules.on(ops.BIT_LANES, at=Stage.COVER)
def stay_in_mask_registers(dag: Dag, node: Node) -> Node | None:
    """A mask from a scalar that was made of masks → the same logic and shifts on those."""
    [scalar], type_ = node.operands, node.type
    if type_.bits != 1:
        return None
    if scalar.op is ops.SIGN_MASK:
        [x] = scalar.operands
        if x.type.bits == 1:
            return _fitted(x, type_)
        if has_mask_for(x.type, dag.features):
            mask = signs(x)
            dag.uses.setdefault(mask, max(dag.uses.get(x, 1), dag.uses.get(scalar, 1)))
            return _fitted(mask, type_)
    if scalar.op in _CASTS:
        [x] = scalar.operands
        if x.type.bits >= type_.lanes:
            return _as_mask(x, type_)
        return _fitted(_as_mask(x, i1.with_lanes(32)), type_) if _has_masks(x) else None
    if scalar.op in (ops.SHL, ops.SRL) and (shifted := _shifted(scalar, type_)):
        return shifted
    if scalar.op in (*ops.LOGIC, ops.FREEZE) and any(map(_has_masks, scalar.operands)):
        joined = _joined(scalar, type_) if scalar.op is ops.OR else None
        return joined or dag.node(scalar.op, type_, *(_as_mask(x, type_) for x in scalar.operands))
    if (lanes := _shared_lanes(scalar)) > type_.lanes and (wide := _mask_type(dag, lanes)):
        return _fitted(_as_mask(scalar, wide), type_)
    return None


@rules.on(ops.SIGN_MASK, at=Stage.COVER)
def sign_mask_through_mask(dag: Dag, node: Node) -> Node | None:
    """A sign mask → that of a mask register, if it starts there or movmsk has no such form."""
    return dag.rebuild(node, [signs(node.operands[0])]) if _is_made_as_mask(node) else None


@rules.on(*ops.LOGIC, at=Stage.COVER)
def combine_before_moving(dag: Dag, node: Node) -> Node | None:
    """Logic on two sign masks → on their mask registers, and one move from there."""
    if node.type.is_vector or not all(map(_has_masks, node.operands)):
        return None
    type_ = _mask_type(dag, _length(node))
    return dag.resize(dag.sign_mask(_as_mask(node, type_)), node.type.bits) if type_ else None


@rules.on(x86.SETCC, x86.SETCC_BYTE, x86.CMOV, x86.BRCOND, at=Stage.COVER)
def test_mask_register(dag: Dag, node: Node) -> Node | None:
    """Whether a sign mask is zero, or all ones → kortest."""
    place = int(node.op is x86.BRCOND)
    flags, condition = node.operands[place], node.branch.condition if place else node.condition
    if flags.op is not x86.CMP or condition not in ("e", "ne"):
        return None
    scalar, wanted = flags.operands[0], splat_value(flags.operands[1])
    type_ = _mask_type(dag, _length(scalar)) if _has_masks(scalar) else None
    if type_ is None or wanted not in (0, ones(type_.lanes)):
        return None
    if scalar.op is ops.AND and scalar.operands[1].op is ops.CONSTANT:
        return None
    if wanted:
        condition = "b" if condition == "e" else "ae"
    operands = list(node.operands)
    operands[place] = dag.node(nodes.KORTEST, FLAGS, _as_mask(scalar, type_))
    attr = node.branch._replace(condition=condition) if place else condition
    return dag.node(node.op, node.type, *operands, attr=attr)
