"""Does arithmetic in the lanes, or in the registers, that take the fewest conversions."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import splat_value
from dag.analysis.value_tracking import known_bits
from dag.combines.idioms import narrowed
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import integer

rules = Rules()
_WRAPPING = (ops.ADD, ops.SUB, ops.MUL, *ops.LOGIC)
"""The low bits of their results depend only on the low bits of their operands."""
_EXTENDS = {ops.SHL: ops.ANY_EXTEND, ops.SRL: ops.ZERO_EXTEND, ops.SRA: ops.SIGN_EXTEND}
_CASTS = (ops.TRUNCATE, *ops.EXTENSIONS)


def extend_after(node: Node) -> Node | None:
    """(ext x) op (ext y), as an extension of the operation in lanes twice as wide as x and y."""
    if not node.type.is_vector or node.op not in (ops.ADD, ops.SUB, ops.MUL):
        return None
    for bits in (bits for bits in (8, 16) if 2 * bits < node.type.bits):
        a, b = (narrowed(x, bits, False) or narrowed(x, bits, True) for x in node.operands)
        if a and b:
            is_signed = node.op is ops.SUB or not all(
                known_bits(x).fits_unsigned(bits) for x in node.operands
            )
            halves = (narrowed(x, 2 * bits, True) or x for x in node.operands)
            extension = ops.SIGN_EXTEND if is_signed else ops.ZERO_EXTEND
            return node.dag.resize(node.dag.apply(node.op, *halves), node.type.bits, extension)
    return None


def _before_truncating(value: Node, bits: int, depth: int = 3) -> Node | None:
    """The same low bits in wider lanes, if all that it is made of was that wide."""
    dag = value.dag
    if value.op is ops.CONSTANT:
        return dag.resize(value, bits)
    if value.op is ops.TRUNCATE and value.operands[0].type.bits == bits:
        return value.operands[0]
    if value.op not in (*_WRAPPING, *_EXTENDS, ops.SIGN_EXTEND_INREG):
        return None
    if not depth or not dag.has_one_use(value):
        return None
    wide = [x for each in value.operands if (x := _before_truncating(each, bits, depth - 1))]
    if len(wide) < len(value.operands):
        return None
    if value.op in _EXTENDS:
        narrow = (dag.resize(x, value.type.bits) for x in wide)
        wide = [
            dag.resize(x, bits, op) for x, op in zip(narrow, (_EXTENDS[value.op], ops.ZERO_EXTEND))
        ]
    return dag.apply(value.op, *wide, attr=value.attr)


@rules.on(ops.ANY_EXTEND, at=Stage.INITIAL)
def stay_in_wide_lanes(dag: Dag, node: Node) -> Node | None:
    """any_extend ((trunc x) op (trunc y)) → x op y."""
    [narrow] = node.operands
    if not node.type.is_vector or not narrow.type.has_regular_lanes:
        return None
    if narrow.type.size >= dag.machine.vector_sizes[0] or not dag.machine.is_legal_type(node.type):
        return None
    return _before_truncating(narrow, node.type.bits)


@rules.on(ops.VECREDUCE, at=Stage.INITIAL)
def reduce_before_truncating(dag: Dag, node: Node) -> Node | None:
    """A reduction of (trunc x) → trunc of that of x, if x is in one of the smallest registers."""
    [narrow] = node.operands
    if narrow.op is not ops.TRUNCATE or node.reduction not in _WRAPPING:
        return None
    [x] = narrow.operands
    if x.type.size != dag.machine.vector_sizes[0] or not node.type.has_regular_lanes:
        return None
    return dag.resize(dag.node(node.op, x.type.scalar, x, attr=node.attr), node.type.bits)


def _as_scalar(vector: Node, lane: int, depth: int = 2) -> Node | None:
    dag = vector.dag
    if vector.op is ops.BUILD_VECTOR:
        return vector.operands[lane]
    if vector.op is ops.CONSTANT:
        return dag.extract(vector, lane)
    if not depth or vector.op not in (*_WRAPPING, *_CASTS, ops.SIGN_EXTEND_INREG):
        return None
    scalars = [x for each in vector.operands if (x := _as_scalar(each, lane, depth - 1))]
    if len(scalars) < len(vector.operands):
        return None
    return dag.node(vector.op, vector.type.scalar, *scalars, attr=vector.attr)


@rules.on(ops.EXTRACT, at=Stage.INITIAL)
def stay_in_scalars(dag: Dag, node: Node) -> Node | None:
    """Extracting from an operation on a few scalars → the operation on those of that lane."""
    [vector] = node.operands
    return _as_scalar(vector, node.immediate) if vector.type.lanes <= 4 else None


@rules.on(ops.EXTRACT, at=Stage.INITIAL)
def extract_by_shifting(dag: Dag, node: Node) -> Node | None:
    """Extracting from a bitcast of an integer, or of a mask → a shift of that integer."""
    match node.operands:
        case [Node(ops.BITCAST, [x])] if not node.type.is_float and not x.type.is_float:
            if x.type.size <= 64 and (not x.type.is_vector or x.type.bits == 1):
                whole = dag.freeze(x).bitcast(integer(x.type.size))
                return dag.resize(whole >> node.immediate * node.type.bits, node.type.bits)
    return None


@rules.on(ops.BUILD_VECTOR, at=Stage.INITIAL)
def splat_mask_in_whole_words(dag: Dag, node: Node) -> Node | None:
    """A splat of (sext c) in narrow lanes → one in lanes of 32 bits, as a register holds it."""
    first, type_ = node.operands[0], node.type
    if first.op is not ops.SIGN_EXTEND or first.operands[0].type.bits != 1:
        return None
    if type_.bits not in (8, 16) or type_.size % 64 or any(x is not first for x in node.operands):
        return None
    word = dag.resize(first.operands[0], 32, ops.SIGN_EXTEND)
    return dag.splat(word, type_.size // 32).bitcast(type_)


@rules.on(ops.BUILD_VECTOR, at=Stage.INITIAL)
def compare_floats_in_place(dag: Dag, node: Node) -> Node | None:
    """A splat of (sext (x < y)), for floats → one of a lane of their comparison as vectors."""
    first = node.operands[0]
    if first.op is not ops.SIGN_EXTEND or (compare := first.operands[0]).op is not ops.SETCC:
        return None
    x, y = compare.operands
    if not x.type.is_float or node.type.bits not in (8, 16, 32, 64) or len(set(node.operands)) > 1:
        return None
    type_, nothing = dag.vector_holding(x.type, x.type.bits), dag.undef(x.type)
    sides = (dag.build_vector(type_, [side, *[nothing] * (type_.lanes - 1)]) for side in (x, y))
    mask = dag.compare(compare.condition, *sides).recut(min(x.type.bits, node.type.bits))
    each = max(1, x.type.bits // node.type.bits)
    lanes = (lane % each for lane in range(node.type.size // mask.type.bits))
    return dag.permute([mask], lanes).bitcast(node.type)


@rules.on(ops.SIGN_EXTEND)
def extend_before_negating(dag: Dag, node: Node) -> Node | None:
    """sext (0 - x) → 0 - (zext x), for a scalar that is not negative."""
    match node.operands:
        case [Node(ops.SUB, [zero, x]) as negation] if splat_value(zero) == 0:
            if not node.type.is_vector and known_bits(x).is_non_negative:
                return -dag.resize(x, node.type.bits) if dag.has_one_use(negation) else None
    return None
