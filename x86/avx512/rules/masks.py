"""Moves the masks that vectors of wide lanes stood for into mask registers, where that pays.

A user asks for the `signs` of its operand, and the rules here push that down to a comparison.
"""

from __future__ import annotations

from dag import conditions, ops
from dag.analysis.pattern_match import (
    both_ways,
    constant_lanes,
    inverted,
    is_all_ones,
    is_sole_use,
    is_undefined,
    is_zero,
    splat_value,
    without_bitcast,
)
from dag.analysis.value_tracking import is_mask
from dag.floats import encode
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import ValueType
from isel.target import Target
from x86 import nodes as x86
from x86.avx512 import nodes
from x86.avx512.folding import can_be_masked
from x86.evex import has_mask_for
from x86.registers import ZMM
from x86.rules.compares import compare_by_inverting, compare_unsigned

rules = Rules()
_MASK_AT = {
    **dict.fromkeys(ops.MASKED_LOADS, 2),
    **dict.fromkeys(ops.MASKED_STORES, 3),
    **dict.fromkeys((x86.BLENDV, ops.SIGN_MASK), 0),
    **dict.fromkeys((nodes.COMPRESS, nodes.EXPAND), 1),
}
"""The operand of which only the signs are read."""
_REACH = 4


def _can_be_mask(value: Node) -> bool:
    return has_mask_for(value.type, value.dag.features)


def awaits_mask(node: Node) -> bool:
    """Whether it will have an instruction once the rules here have run."""
    if node.op in _MASK_AT:
        mask = node.operands[_MASK_AT[node.op]]
        indices = (x.operands[1] for x in node.operands if x.op is ops.LANE_ADDRESSES)
        return mask.type.bits > 1 and any(map(_can_be_mask, (mask, *indices)))
    return node.op in (ops.SETCC, ops.BIT_LANES) and _can_be_mask(node)


def _has_row(node: Node) -> bool:
    assert isinstance(node.dag.machine, Target)
    return any(True for _ in node.dag.machine.matches(node))


def _takes_mask(value: Node, type_: ValueType) -> bool:
    assert isinstance(value.dag.machine, Target)
    return has_mask_for(type_, value.dag.features) and can_be_masked(
        value.dag.machine, value, type_
    )


def _spreads_sign(node: Node) -> bool:
    is_full = node.op is ops.SRA and splat_value(node.operands[1]) == node.type.bits - 1
    return is_full and is_sole_use(node)


def _sources(mask: Node, depth: int = _REACH) -> list[Node]:
    """The comparisons and scalars that it is made of."""
    if mask.op in (ops.SETCC, ops.BIT_LANES) or _spreads_sign(mask):
        return [mask] * _can_be_mask(mask)
    if depth and (mask.op in ops.LOGIC or mask.op is ops.FREEZE and is_sole_use(mask)):
        return [source for x in mask.operands for source in _sources(x, depth - 1)]
    return []


def starts_as_mask(vector: Node) -> bool:
    """Whether it can be had in a mask register with no instruction more."""
    return bool(_sources(vector))


def _only_starts_as_mask(vector: Node) -> bool:
    return not all(map(_has_row, _sources(vector)))


def signs(vector: Node) -> Node:
    dag, lanes = vector.dag, vector.as_integer()
    if not _can_be_mask(lanes):
        # Without VL, a gather by 512 bits of indices may still have a shorter mask.
        longer = dag.subvector(dag.freeze(lanes), 0, ZMM // lanes.type.bits)
        return dag.subvector(signs(longer), 0, lanes.type.lanes)
    zero = dag.constant(lanes.type, 0)
    return dag.node(ops.SETCC, lanes.type.with_bits(1), lanes, zero, attr="slt")


def _widened(mask: Node, type_: ValueType) -> Node:
    return mask.dag.node(ops.SIGN_EXTEND, type_.integer, mask).bitcast(type_)


@rules.on(ops.VSELECT, at=Stage.LOWER)
def select_by_signs(dag: Dag, node: Node) -> Node | None:
    """vselect → a blend that reads only the sign of each lane, and keeps their width."""
    mask = node.operands[0]
    if _can_be_mask(mask) and (starts_as_mask(mask) or node.type.size == ZMM):
        return dag.node(x86.BLENDV, node.type, *node.operands)
    return None


@rules.on(ops.SETCC, at=Stage.COVER)
def signs_at_source(dag: Dag, node: Node) -> Node | None:
    """The signs of a comparison, of a scalar's bits, or of logic on those → a mask at once."""
    x, y = node.operands
    if node.type.bits != 1 or node.condition != "slt" or not is_zero(y):
        return None
    if x.op in (ops.SETCC, ops.BIT_LANES):
        return dag.node(x.op, node.type, *x.operands, attr=x.attr)
    if _spreads_sign(x):
        return signs(x.operands[0])
    if not starts_as_mask(x):
        return None
    parts = list(map(signs, x.operands))
    dag.uses.update((new, dag.uses.get(old, 1)) for new, old in zip(parts, x.operands))
    return dag.node(x.op, node.type, *parts)


@rules.on(ops.SETCC, at=Stage.COVER)
def compare_into_mask(dag: Dag, node: Node) -> Node | None:
    """A comparison that only AVX-512 has → one into a mask, and the lanes of that."""
    if node.type.bits == 1 or not awaits_mask(node) or _has_row(node):
        return None
    if node.type.size < ZMM and node.condition not in ("ult", "ugt"):
        # Two instructions either way, and these do not wait for the one port that makes masks.
        return compare_unsigned(dag, node) or compare_by_inverting(dag, node)
    return _widened(signs(node), node.type)


@rules.on(ops.BIT_LANES, at=Stage.COVER)
def bits_through_mask(dag: Dag, node: Node) -> Node | None:
    """The bits of a scalar, as lanes → those of a mask."""
    return None if node.type.bits == 1 else _widened(signs(node), node.type)


def as_select(node: Node) -> tuple[Node, Node, Node] | None:
    """A mask and both arms, for a blend or for what `select_as_logic` made of one."""
    dag = node.dag
    if node.op is x86.BLENDV:
        mask, a, b = node.operands
        return (mask, a, b) if _can_be_mask(mask) else None
    for x, y in both_ways(node) if node.op in (ops.AND, ops.OR) else ():
        mask = without_bitcast(x)
        if starts_as_mask(mask) and is_mask(mask):
            arm, fixed = y.bitcast(mask.type), dag.constant(mask.type, -(node.op is ops.OR))
            dag.uses.setdefault(arm, dag.uses.get(y, 1))
            return (mask, arm, fixed) if node.op is ops.AND else (mask, fixed, arm)
    return None


def _select(mask: Node, a: Node, b: Node) -> Node:
    """With the arm that an instruction can mask first, if that takes no more."""
    dag, opposite = mask.dag, inverted(mask)
    is_backwards = not is_zero(b) and (
        is_zero(a) or _takes_mask(b, b.type) > _takes_mask(a, a.type)
    )
    if is_backwards and mask.op is ops.SETCC and dag.has_one_use(mask):
        condition = conditions.inverted(mask.condition, mask.operands[0].type.is_float)
        opposite = dag.node(ops.SETCC, mask.type, *mask.operands, attr=condition)
    elif is_backwards and mask.op is ops.CONSTANT:
        opposite = ~mask
    if opposite is not None and not is_zero(b):
        mask, a, b = opposite, b, a
    return dag.select(signs(mask), dag.freeze(a), dag.freeze(b))


def _in_wider_lanes(blend: Node) -> list[Node]:
    """A blend by a constant, at each width of lanes that says the same."""
    dag, (mask, a, b), found = blend.dag, blend.operands, []
    picks = [None if x is None else x >> mask.type.bits - 1 for x in constant_lanes(mask) or ()]
    for bits in (bits for bits in (8, 16, 32, 64) if bits >= mask.type.bits):
        each = bits // mask.type.bits
        groups = [set(picks[i : i + each]) - {None} for i in range(0, len(picks), each)]
        if all(len(group) < 2 for group in groups):
            wide = dag.constant(mask.type.recut(bits), (-(1 in group) for group in groups))
            found.append(dag.apply(x86.BLENDV, wide, a.recut(bits), b.recut(bits)))
    return found


@rules.on(x86.BLENDV, at=Stage.COVER)
def blend_by_constant(dag: Dag, node: Node) -> Node | None:
    """A blend by a constant → a mask on the instruction that makes an arm, or else logic."""
    if node.operands[0].op is not ops.CONSTANT:
        return None
    forms = _in_wider_lanes(node)
    for form in reversed(forms):
        if any(is_sole_use(x) and _takes_mask(x, form.type) for x in node.operands[1:]):
            return _select(*form.operands).bitcast(node.type)
    mask, a, b = map(dag.freeze, forms[0].operands)
    return ((a ^ b) & mask ^ b).bitcast(node.type)


@rules.on(x86.BLENDV, at=Stage.COVER)
def blend_by_mask(dag: Dag, node: Node) -> Node | None:
    """blendv → a select on a mask register, if the mask starts there or blendv has no such form."""
    mask = node.operands[0]
    return _select(*node.operands) if starts_as_mask(mask) or not _has_row(node) else None


@rules.on(*ops.LOGIC, at=Stage.COVER)
def logic_of_masks(dag: Dag, node: Node) -> Node | None:
    """Logic on masks that start in mask registers → logic there, and the lanes of its result."""
    if node.type.bits == 1 or not _only_starts_as_mask(node) or not is_mask(node):
        return None
    return _widened(signs(node), node.type)


@rules.on(ops.AND, at=Stage.COVER)
def zero_by_mask(dag: Dag, node: Node) -> Node | None:
    """and with a mask → a select of zero, if that joins another instruction or saves one."""
    if node.type.bits == 1 or (select := as_select(node)) is None:
        return None
    mask, arm, _ = select
    if _only_starts_as_mask(mask) or _takes_mask(arm, mask.type):
        return _select(*select).bitcast(node.type)
    return None


def _is_identity(node: Node, constant: Node) -> bool:
    value = splat_value(constant.bitcast(node.type))
    if node.type.is_float:
        wanted = {ops.FADD: -0.0, ops.FSUB: 0.0}.get(node.op, 1.0)
        return value == encode(wanted, node.type.bits)
    return node.op.identity is not None and value == node.op.identity & node.type.lane_mask


@rules.on(
    *(ops.ADD, ops.SUB, ops.MUL, ops.OR, ops.XOR, *ops.SHIFTS),
    *(ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV),
    at=Stage.COVER,
)
def operate_where_selected(dag: Dag, node: Node) -> Node | None:
    """x op (select m, y, the identity) → select m, x op y, x."""
    for x, other in both_ways(node)[: 1 + node.op.commutes] if _can_be_mask(node) else ():
        select = as_select(without_bitcast(other)) if is_sole_use(other) else None
        if select is None or select[0].type is not node.type.integer or x.op is ops.CONSTANT:
            continue
        mask, a, b = select
        if starts_as_mask(mask) and _is_identity(node, b) and _takes_mask(node, node.type):
            changed = dag.apply(node.op, x, a.bitcast(node.type))
            if _has_row(changed):
                return dag.select(signs(mask), changed, x)
    return None


@rules.on(*ops.MASKED_LOADS, *ops.MASKED_STORES, nodes.COMPRESS, nodes.EXPAND, at=Stage.COVER)
def access_by_mask(dag: Dag, node: Node) -> Node | None:
    """A masked access, a compress or an expand → the same, with a mask register."""
    operands, place = list(node.operands), _MASK_AT[node.op]
    if not awaits_mask(node):
        return None
    if node.op is ops.MGATHER and is_all_ones(operands[place]) and is_undefined(operands[-1]):
        # Otherwise it would wait for whatever its register held.
        operands[-1] = dag.constant(node.type, 0)
    operands[place] = signs(operands[place])
    return dag.rebuild(node, operands)
