"""Finds the vector operations and the reductions that IR spells out lane by lane."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import is_all_ones, is_undefined, is_zero
from dag.combines.shuffles import lanes_of
from dag.graph import Dag
from dag.node import Node, Op
from dag.reductions import fold_halves, reduce_booleans
from dag.rules import Rules, Stage
from dag.types import i8, integer

rules = Rules()
_ASSOCIATIVE = (ops.ADD, ops.MUL, *ops.LOGIC, ops.UMIN, ops.UMAX, ops.SMIN, ops.SMAX)
_WORTH_VECTORIZING = (ops.ADD, ops.SUB, ops.FADD, ops.FSUB, ops.FMUL, *ops.LOGIC, *ops.EXTENSIONS)
_MAX_LANES = 128


def _works_on_lanes(scalar: Node) -> bool:
    if scalar.op not in _WORTH_VECTORIZING or not scalar.dag.has_one_use(scalar):
        return False
    return scalar.operands[0].type.has_regular_lanes and all(
        operand.op in (ops.EXTRACT, ops.CONSTANT) for operand in scalar.operands
    )


def _pays_alone(vector: Node, lane: int) -> bool:
    scalar = vector.operands[lane]
    return scalar.op in ops.EXTENSIONS or all(
        x.op is ops.EXTRACT and x.immediate == lane and x.operands[0].type is vector.type
        for x in scalar.operands
    )


@rules.on(ops.BUILD_VECTOR, at=Stage.INITIAL)
def vectorize_lanes(dag: Dag, node: Node) -> Node | None:
    """A BUILD_VECTOR of like operations on extracted lanes → one operation on shuffles."""
    groups: dict[tuple[Op, int], list[int]] = {}
    for lane, scalar in enumerate(node.operands):
        if _works_on_lanes(scalar):
            groups.setdefault((scalar.op, scalar.operands[0].type.bits), []).append(lane)
    chosen = max(groups.values(), key=len, default=[])
    if not chosen or (len(chosen) == 1 and not _pays_alone(node, chosen[0])):
        return None
    model, scalars = node.operands[chosen[0]], node.operands
    vectors = [
        dag.build_vector(
            like.type.with_lanes(len(scalars)),
            (
                x.operands[side] if i in chosen else dag.undef(like.type)
                for i, x in enumerate(scalars)
            ),
        )
        for side, like in enumerate(model.operands)
    ]
    done = dag.node(model.op, node.type, *vectors)
    rest = dag.rebuild(
        node, [dag.undef(x.type) if i in chosen else x for i, x in enumerate(scalars)]
    )
    return dag.shuffle(node.type, [(done if i in chosen else rest, i) for i in range(len(scalars))])


def _terms(start: Node, op: Op) -> list[tuple[Node, int]] | None:
    """The lanes that a scalar combines with one operation, through any shuffles."""
    terms: list[tuple[Node, int]] = []
    pending = [(start, 0)]
    for _ in range(16 * _MAX_LANES):
        if not pending or len(terms) > _MAX_LANES:
            return None if pending else terms
        node, lane = pending.pop()
        if node.op is ops.EXTRACT:
            pending.append((node.operands[0], node.immediate))
        elif node.op is op and (not node.type.is_vector or _folds_itself(node)):
            pending += [(operand, lane) for operand in node.operands]
        elif node.op is ops.SHUFFLE and not isinstance(source := lanes_of(node)[lane], int):
            pending.append(source)
        elif node.type.is_vector and node.op is not ops.SHUFFLE:
            terms.append((node, lane))
        else:
            return None
    return None


def _folds_itself(step: Node) -> bool:
    """Whether both operands of a vector operation are lanes of one vector."""
    a, b = (x.operands if x.op is ops.SHUFFLE else (x,) for x in step.operands)
    return a == b or a == step.operands[1:] or b == step.operands[:1]


@rules.on(ops.EXTRACT, *_ASSOCIATIVE, at=Stage.INITIAL)
def form_reduction(dag: Dag, node: Node) -> Node | None:
    """A tree that combines each lane of a vector once → a reduction."""
    if node.op is ops.EXTRACT:
        op = node.operands[0].op
    elif node.type.is_vector or any(x.op not in (ops.EXTRACT, node.op) for x in node.operands):
        return None
    else:
        op = node.op
    terms = (
        _terms(node, op) if op in _ASSOCIATIVE and node.type.bits > (op not in ops.LOGIC) else None
    )
    if not terms or len(terms) < 2:
        return None
    vector = terms[0][0]
    if sorted(lane for source, lane in terms if source is vector) != list(range(vector.type.lanes)):
        return None
    if len(terms) != vector.type.lanes:
        return None
    return (
        reduce_booleans(vector, op)
        if vector.type.bits == 1
        else dag.node(ops.VECREDUCE, node.type, vector, attr=op)
    )


@rules.on(ops.SETCC, at=Stage.INITIAL)
def compare_reduction(dag: Dag, node: Node) -> Node | None:
    """or of all lanes == 0 → every lane == 0; and of all lanes == -1 → every lane == -1."""
    match node.operands:
        case [Node(ops.VECREDUCE, [vector], ops.OR), constant] if is_zero(constant):
            wanted = 0
        case [Node(ops.VECREDUCE, [vector], ops.AND), constant] if is_all_ones(constant):
            wanted = -1
        case _:
            return None
    if node.condition not in ("eq", "ne") or node.type.bits != 1:
        return None
    if vector.type.size in (16, 32, 64):
        vector = vector.bitcast(integer(vector.type.size))
    expected = dag.constant(vector.type, wanted)
    each = dag.node(ops.SETCC, vector.type.with_bits(1), vector, expected, attr=node.condition)
    if not each.type.is_vector:
        return each
    return reduce_booleans(each, ops.AND if node.condition == "eq" else ops.OR)


@rules.on(ops.SETCC, at=Stage.INITIAL)
def fold_before_testing(dag: Dag, node: Node) -> Node | None:
    """Whether any or all lanes of a long mask are set → the same of its two halves combined."""
    packed, constant = node.operands
    if packed.op is not ops.BITCAST or node.condition not in ("eq", "ne") or node.type.size != 1:
        return None
    [mask], is_all = packed.operands, is_all_ones(constant)
    if mask.type.bits != 1 or mask.type.lanes % 2 or not (is_all or is_zero(constant)):
        return None
    half = mask.type.lanes // 2
    if mask.op not in (ops.SETCC, ops.TRUNCATE, *ops.LOGIC) or is_undefined(constant):
        return None
    if mask_size(mask) <= _integer_size(dag):
        return None

    def halves(vector: Node) -> list[Node]:
        return [dag.subvector(vector, start, half) for start in (0, half)]

    op, type_ = ops.AND if is_all else ops.OR, mask.type.with_lanes(half)
    if mask.op is ops.TRUNCATE:
        folded = dag.resize(dag.apply(op, *halves(mask.operands[0])), 1)
    elif mask.op is ops.SETCC and mask.condition == ("eq" if is_all else "ne"):
        x, y = mask.operands
        if is_all_ones(y):
            sides = dag.apply(ops.AND, *halves(x)), halves(y)[0]
        else:
            sides = dag.apply(ops.OR, *halves(x ^ y)), dag.constant(x.type.with_lanes(half), 0)
        folded = dag.node(ops.SETCC, type_, *sides, attr=mask.condition)
    else:
        folded = dag.apply(op, *halves(mask))
    return dag.rebuild(node, [folded.bitcast(integer(half)), dag.constant(integer(half), -is_all)])


def mask_of_parity(node: Node) -> Node | None:
    """The vector of i1 whose lanes a truncation is the xor of."""
    match node.operands:
        case [Node(ops.CTPOP, [Node(ops.BITCAST, [mask])])] if (
            mask.type.bits == node.type.size == 1
        ):
            return mask if mask.op in (ops.SETCC, ops.TRUNCATE, *ops.LOGIC) else None
    return None


@rules.on(ops.TRUNCATE, at=Stage.INITIAL)
def fold_before_parity(dag: Dag, node: Node) -> Node | None:
    """The xor of the lanes of a long mask → that of its two halves combined."""
    mask = mask_of_parity(node)
    if mask is None or mask.type.lanes % 2 or mask_size(mask) <= _integer_size(dag):
        return None
    lanes = mask.operands[0] if mask.op is ops.TRUNCATE else mask
    if mask.op is ops.SETCC:
        lanes = dag.resize(mask, mask.operands[0].type.bits, ops.SIGN_EXTEND)
    folded, _ = fold_halves(lanes, lambda a, b: a ^ b, mask.type.lanes // 2)
    return reduce_booleans(dag.resize(folded, 1), ops.XOR)


def mask_size(mask: Node) -> int:
    """How many bits a vector of i1 will take, going by what it was made from."""
    source = mask
    for _ in range(12):
        if source.type.bits == 1 and source.operands and source.operands[0].type.is_vector:
            source = source.operands[0]
    return source.type.bits * mask.type.lanes


def _integer_size(dag: Dag) -> int:
    """That of the widest vectors with integer arithmetic."""
    samples = (dag.undef(i8.with_size(size)) for size in dag.machine.vector_sizes)
    sums = (dag.intern(ops.ADD, x.type, (x, x), None) for x in samples)
    return max(node.type.size for node in sums if dag.machine.is_legal(node))
