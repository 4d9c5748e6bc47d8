"""Comparisons, selects and branches."""

from __future__ import annotations

from dag import conditions, ops
from dag.analysis.pattern_match import constant_lanes, is_all_ones, is_zero, negated, splat_value
from dag.analysis.value_tracking import known_bits
from dag.attributes import Access
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import CHAIN, FLAGS, i32, ones
from isel.legalize.unroll import to_vector
from x86 import nodes

rules = Rules()
_CODES = {"eq": "e", "ne": "ne", "slt": "l", "sle": "le", "sgt": "g", "sge": "ge"}
_CODES |= {"ult": "b", "ule": "be", "ugt": "a", "uge": "ae"}
_FLOAT_CODES = {"ogt": "a", "oge": "ae", "ult": "b", "ule": "be", "ueq": "e", "one": "ne"}
_FLOAT_CODES |= {"uno": "p", "ord": "np"}


def _on_integer_vectors(node: Node) -> bool:
    return node.type.is_vector and not node.operands[0].type.is_float


@rules.on(ops.SETCC, at=Stage.LOWER)
def compare_unsigned(dag: Dag, node: Node) -> Node | None:
    """An unsigned comparison → equality with a minimum, or a signed one with the signs flipped."""
    (x, y), condition = node.operands, node.condition
    if not _on_integer_vectors(node) or condition[0] != "u":
        return None
    if x.type.bits == 64 and "sse4.2" not in dag.features:
        return None
    lanes, step = constant_lanes(y), 1 if condition == "ugt" else -1
    has_minimum = dag.machine.has(ops.UMIN, x.type)
    if (
        condition[2] == "t"
        and lanes
        and has_minimum
        and -(step > 0) & x.type.lane_mask not in lanes
    ):
        if None not in lanes or splat_value(y):
            condition, y = condition[:2] + "e", dag.constant(x.type, splat_value(y) or lanes) + step
    if condition[2] == "e" and has_minimum:
        return dag.compare("eq", dag.apply(ops.UMIN if condition == "ule" else ops.UMAX, x, y), x)
    if condition[2] == "e" and dag.machine.has(ops.USUBSAT, x.type):
        return dag.compare(
            "eq", dag.apply(ops.USUBSAT, *((x, y) if condition == "ule" else (y, x))), 0
        )
    return dag.compare("s" + condition[1:], x ^ x.type.sign_bit, y ^ x.type.sign_bit)


@rules.on(ops.SETCC, at=Stage.LOWER)
def compare_by_inverting(dag: Dag, node: Node) -> Node | None:
    """ne, le and ge → the complement of eq, gt and lt."""
    if not _on_integer_vectors(node) or node.condition[-2:] not in ("ne", "le", "ge"):
        return None
    return ~dag.compare(conditions.inverted(node.condition, False), *node.operands)


def _sign_if_less(a: Node, b: Node, is_signed: bool) -> Node | None:
    """Lanes that are negative just where a < b, if it takes no comparison to make them."""
    first, second = known_bits(a), known_bits(b)
    if is_signed and is_zero(b):
        return a
    if first.is_non_negative and second.is_non_negative:
        return a - b
    if second.is_non_negative:
        return a | a - b if is_signed else ~a & a - b
    if first.is_non_negative:
        return ~b & a - b if is_signed else b | a - b
    if second.smax < 0:
        return a & a - b if is_signed else ~a | a - b
    if first.smax < 0:
        return ~b | a - b if is_signed else b & a - b
    return None if is_signed else (a - b ^ b) & (a ^ b) ^ a - b


@rules.on(ops.SETCC, at=Stage.LOWER)
def compare_quadwords(dag: Dag, node: Node) -> Node | None:
    """A comparison of 64-bit lanes → comparisons of their halves, or the sign of a difference."""
    if not _on_integer_vectors(node) or node.condition[-2:] not in ("eq", "lt", "gt"):
        return None
    a, b = node.operands[::-1] if node.condition[1:] == "gt" else node.operands

    def spread(dwords: Node, *lanes: int) -> Node:
        return dag.permute([dwords.recut(32)], lanes).bitcast(node.type)

    def halves(condition: str) -> Node:
        return dag.compare(condition, a.recut(32), b.recut(32)).bitcast(node.type)

    known, is_signed = [known_bits(a), known_bits(b)], node.condition[0] != "u"
    if all(x.fits_signed(32) and (is_signed or x.is_non_negative) for x in known):
        return spread(halves("eq" if node.condition == "eq" else "slt"), 0, 0, 2, 2)
    if node.condition == "eq":
        return halves("eq") & spread(halves("eq"), 1, 0, 3, 2)
    if is_signed and is_all_ones(a):
        return spread(halves("slt"), 1, 1, 3, 3)
    if (signs := _sign_if_less(a, b, is_signed)) is not None:
        return spread(signs, 1, 1, 3, 3).recut(32).sra(31).bitcast(node.type)
    # Where the upper halves are equal, that of the difference is the borrow from the lower ones.
    return spread(halves("slt") | halves("eq") & a - b, 1, 1, 3, 3)


@rules.on(ops.SETCC, at=Stage.LOWER)
def compare_floats_twice(dag: Dag, node: Node) -> Node | None:
    """A floating-point condition with no predicate of its own → two comparisons."""
    x, y = node.operands
    if not x.type.is_float:
        return None
    if node.type.is_vector:
        if node.condition == "ueq":
            return dag.compare("oeq", x, y) | dag.compare("uno", x, y)
        return dag.compare("une", x, y) & dag.compare("ord", x, y)
    if node.condition not in ("oeq", "une"):
        return None
    mask = dag.compare(node.condition, to_vector(x), to_vector(y))
    return dag.resize(dag.extract(mask.recut(32), 0) & 1, node.type.bits)


def _as_narrow(x: Node, y: Node, condition: str) -> tuple[Node, Node]:
    """Bytes and words compare in place under a sign extension, which keeps their order."""
    kept = splat_value(x.operands[1]) if x.op is ops.AND and condition[0] != "s" else None
    if kept not in (0xFF, 0xFFFF) or x.type is not i32:
        return x, y
    if y.op is ops.AND and y.operands[1] is x.operands[1]:
        sides = x.operands[0], y.operands[0]
    elif y.op is ops.CONSTANT and 0 < y.constant.value <= kept:
        sides = x.operands[0], y
    else:
        return x, y
    a, b = (x.dag.sign_extend_in_register(side, kept.bit_length()) for side in sides)
    return a, b


def _flags_for(condition: Node) -> tuple[Node, str]:
    """Flags, and the code that holds of them if the condition is not zero."""
    dag = condition.dag
    bit, is_inverted = condition, False
    while bit.op in (ops.AND, ops.XOR) and splat_value(bit.operands[1]) == 1:
        bit, is_inverted = bit.operands[0], is_inverted ^ (bit.op is ops.XOR)
    if bit.op in (nodes.SETCC, nodes.SETCC_BYTE) and known_bits(condition).umax == 1:
        return bit.operands[0], nodes.OPPOSITES[bit.condition] if is_inverted else bit.condition
    if condition.op is ops.SETCC:
        (x, y), name = condition.operands, condition.condition
        if x.op is ops.SIGN_MASK and name in ("eq", "ne") and dag.has_one_use(x):
            [vector], is_none = x.operands, is_zero(y)
            others = vector if is_none else dag.constant(vector.type, -1)
            flags = dag.node(nodes.TESTP, FLAGS, vector, others)
            if dag.machine.is_legal(flags) and splat_value(y) in (0, ones(vector.type.lanes)):
                return flags, _CODES[name] if is_none else {"eq": "b", "ne": "ae"}[name]
        if not x.type.is_float:
            return dag.node(nodes.CMP, FLAGS, *_as_narrow(x, y, name)), _CODES[name]
        if name not in _FLOAT_CODES:
            x, y, name = y, x, conditions.swapped(name)
        if name in _FLOAT_CODES:
            return dag.node(nodes.CMP, FLAGS, x, y), _FLOAT_CODES[name]
    return dag.node(nodes.CMP, FLAGS, condition, dag.constant(condition.type, 0)), "ne"


@rules.on(ops.SETCC, at=Stage.LOWER)
def compare_through_flags(dag: Dag, node: Node) -> Node | None:
    """A scalar comparison → cmp and setcc."""
    flags, code = _flags_for(node)
    return dag.resize(dag.node(nodes.SETCC, i32, flags, attr=code), node.type.bits)


@rules.on(ops.SELECT, at=Stage.LOWER)
def select_through_flags(dag: Dag, node: Node) -> Node | None:
    """A scalar select → cmov; of floats, → a blend in the vector registers."""
    condition, a, b = node.operands
    if not node.type.is_float:
        flags, code = _flags_for(condition)
        return dag.node(nodes.CMOV, node.type, flags, a, b, attr=code)
    if condition.op is ops.SETCC and condition.operands[0].type is node.type:
        mask = dag.compare(condition.condition, *map(to_vector, condition.operands))
    else:
        if not known_bits(condition).fits_unsigned(1):
            condition = dag.compare("ne", condition, 0)
        mask = to_vector(-dag.resize(condition, node.type.bits))
    return dag.extract(dag.select(mask, to_vector(a), to_vector(b)), 0)


@rules.on(ops.BRCOND, at=Stage.LOWER)
def branch_on_flags(dag: Dag, node: Node) -> Node | None:
    """A conditional branch → cmp and jcc."""
    flags, code = _flags_for(node.operands[1])
    return dag.node(
        nodes.BRCOND, CHAIN, node.operands[0], flags, attr=node.branch._replace(condition=code)
    )


@rules.on(ops.VSELECT, at=Stage.LOWER)
def select_with_blendv(dag: Dag, node: Node) -> Node | None:
    """vselect → blendv, which reads only the sign of each lane of the mask."""
    type_ = node.type if node.type.bits >= 32 else node.type.recut(8)
    blend = dag.node(
        nodes.BLENDV,
        type_,
        node.operands[0].bitcast(type_.integer),
        *(x.bitcast(type_) for x in node.operands[1:]),
    )
    return blend.bitcast(node.type) if dag.machine.is_legal(blend) else None


@rules.on(ops.COPY_TO_REG, at=Stage.LOWER)
def return_on_x87_stack(dag: Dag, node: Node) -> Node | None:
    """A third or fourth floating-point result → a store, and fld. The one for st1 goes first."""
    chain, copies = node, []
    while chain.op is ops.COPY_TO_REG and not dag.machine.is_legal(chain):
        chain, value = chain.operands
        copies.append(value)
    for value in copies:
        slot, access = dag.stack_slot(value.type.bytes), Access(value.type.bytes, value.type.bytes)
        chain = dag.node(nodes.FLD, CHAIN, dag.store(chain, value, slot, access), slot, attr=access)
    return chain


@rules.on(ops.SETCC, at=Stage.TYPED)
def sign_by_shifting(dag: Dag, node: Node) -> Node | None:
    """x < 0 → sra x, which needs no register of zeros."""
    x, y = node.operands
    if node.condition == "slt" and is_zero(y) and x.type.is_vector and x.type.bits in (16, 32):
        return x.sra(x.type.bits - 1)
    return None


@rules.on(ops.ABS, at=Stage.LOWER)
def blend_with_negation(dag: Dag, node: Node) -> Node | None:
    """abs of 64-bit lanes → blendv x, -x, x."""
    [x] = node.operands
    blend = dag.apply(nodes.BLENDV, x, -x, x)
    return blend if x.type.bits == 64 and x.type.is_vector and dag.machine.is_legal(blend) else None


@rules.on(nodes.SETCC, nodes.SETCC_BYTE, nodes.CMOV, at=Stage.LEGAL)
def compare_without_flipping(dag: Dag, node: Node) -> Node | None:
    """(x ^ c1) == c2 → x == (c1 ^ c2), as is left of a test of an inverted mask."""
    flags, *arms = node.operands
    match flags:
        case Node(nodes.CMP, [Node(ops.XOR, [x, c]), y]) if c.op is y.op is ops.CONSTANT:
            if node.condition in ("e", "ne"):
                return dag.rebuild(node, [dag.rebuild(flags, [x, y ^ c]), *arms])
    return None


@rules.on(ops.SUB, at=Stage.LEGAL)
def mask_from_carry(dag: Dag, node: Node) -> Node | None:
    """0 - (x < y), unsigned → sbb. Likewise x > y, x == 0 and x != 0."""
    bit = negated(node)
    if bit is not None and bit.op is ops.ZERO_EXTEND:
        [bit] = bit.operands
    if bit is None or bit.op is not nodes.SETCC or bit.operands[0].op is not nodes.CMP:
        return None
    (x, y), condition = bit.operands[0].operands, bit.condition
    if x.type.is_float or condition not in ("b", "a", "e", "ne"):
        return None
    if condition in ("e", "ne") and not is_zero(y):
        return None
    sides = {"b": (x, y), "e": (x, dag.constant(x.type, 1))}.get(condition, (y, x))
    return dag.node(nodes.SETCC_CARRY, node.type, dag.node(nodes.CMP, FLAGS, *sides))
