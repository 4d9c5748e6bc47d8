"""The `llvm.aarch64.neon` intrinsics, as generic nodes wherever those say the same."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from aarch64 import extensions, nodes
from aarch64.floats import ROUNDINGS
from aarch64.intrinsics.memory import structure_accesses
from aarch64.rules.reductions import across, add_pairs
from aarch64.rules.widening import EXTENSIONS
from dag import ops
from dag.analysis.pattern_match import signed_splat, splat_value
from dag.machine import Intrinsic
from dag.node import Node, Op
from dag.types import ValueType
from ir.errors import UnsupportedError

Builder = Callable[..., Node]


def _count(node: Node, least: int, most: int) -> int:
    value = splat_value(node)
    if value is None or not least <= value <= most:
        raise UnsupportedError(f"the last operand must be a constant from {least} to {most}")
    return value


def _node(op: Op) -> Builder:
    return lambda type_, *operands: operands[0].dag.node(op, type_, *operands)


def _look_up(op: Op) -> Builder:
    """The node reads its whole table, where the intrinsic has the poison of only what it picks."""
    return lambda type_, *operands: _node(op)(type_, *(x.dag.freeze(x) for x in operands))


def _by_lanes(build: Builder | Op, vectors: int = 3) -> Builder:
    """A single lane is worked on in a vector. Only so many operands have lanes."""
    make = _node(build) if isinstance(build, Op) else build

    def wrapped(type_: ValueType, *operands: Node) -> Node:
        dag = operands[0].dag
        if type_.lanes > 1:
            return make(type_, *operands)
        lanes = (x if x.type.is_vector else dag.splat(x, 1) for x in operands[:vectors])
        result = make(
            type_.with_lanes(2), *(dag.subvector(x, 0, 2) for x in lanes), *operands[vectors:]
        )
        return dag.subvector(result, 0, 1) if type_.is_vector else dag.extract(result, 0)

    return wrapped


def _on_floats(build: Builder | Op, from_integers: bool = False) -> Builder:
    make = _node(build) if isinstance(build, Op) else build

    def wrapped(type_: ValueType, *operands: Node) -> Node:
        if not (type_ if from_integers else operands[0].type).is_float:
            raise UnsupportedError("NEON intrinsics that compute on halves are not supported")
        return make(type_, *operands)

    return wrapped


def _shift(is_signed: bool) -> Builder:
    def build(type_: ValueType, x: Node, counts: Node) -> Node:
        count = signed_splat(counts)
        if count is None or abs(count) >= type_.bits:
            return x.dag.apply(nodes.SHL[is_signed], x, counts)
        return x << count if count >= 0 else x.sra(-count) if is_signed else x >> -count

    return build


def _shift_and_narrow(narrow: Op, is_signed: bool, rounds: bool) -> Builder:
    def build(type_: ValueType, x: Node, count: Node) -> Node:
        dag, amount = x.dag, _count(count, 1, type_.bits)
        if rounds:
            return dag.node(narrow, type_, dag.apply(nodes.RSHL[is_signed], x, -amount))
        return dag.node(narrow, type_, x.sra(amount) if is_signed else x >> amount)

    return _by_lanes(build, 1)


def _shift_and_insert(op: Op) -> Builder:
    def build(type_: ValueType, old: Node, x: Node, count: Node) -> Node:
        dag, amount = x.dag, _count(count, op is ops.SRL, type_.bits - (op is ops.SHL))
        if amount % type_.bits == 0:
            return old if amount else x
        filled, shifted = (dag.apply(op, y, amount) for y in (dag.constant(type_, -1), x))
        return dag.apply(nodes.BSL, filled, shifted, old)

    return build


def _rounded_high_half(op: Op) -> Builder:
    def build(type_: ValueType, a: Node, b: Node) -> Node:
        exact = a.dag.apply(op, a, b)
        return a.dag.node(nodes.XTN, type_, exact + type_.sign_bit >> type_.bits)

    return build


def _by_element(op: Op) -> Builder:
    def build(type_: ValueType, a: Node, b: Node, lane: Node) -> Node:
        element = a.dag.permute([b], [_count(lane, 0, b.type.lanes - 1)] * type_.lanes)
        return a.dag.apply(op, a, element)

    return build


def _accumulate_high_half(op: Op) -> Builder:
    def build(type_: ValueType, total: Node, a: Node, b: Node) -> Node:
        dag, bits = a.dag, type_.bits
        product = dag.node(nodes.MULL[True], type_.with_bits(2 * bits), a, b)
        high = dag.apply(op, dag.constant(product.type, 1 << bits - 2), product).sra(bits - 1)
        exact = high + dag.resize(total, 2 * bits, ops.SIGN_EXTEND)
        return dag.node(ops.TRUNCATE_SSAT_S, type_, exact)

    return _by_lanes(build)


def _dot_product(*signs: bool) -> Builder:
    def build(type_: ValueType, total: Node, *factors: Node) -> Node:
        dag = total.dag
        if "dotprod" in dag.features and signs[0] == signs[1]:
            return dag.apply(nodes.DOT[signs[0]], total, *factors)
        a, b = (dag.resize(x, 16, EXTENSIONS[sign]) for x, sign in zip(factors, signs))
        pairs = add_pairs(a * b, any(signs))
        halves = (dag.subvector(pairs, start, type_.lanes) for start in (0, type_.lanes))
        return total + dag.apply(nodes.PAIRWISE[ops.ADD], *halves)

    return build


def _reduction(op: Op, is_signed: bool, is_long: bool = False) -> Builder:
    def build(type_: ValueType, x: Node) -> Node:
        dag, extension = x.dag, EXTENSIONS[is_signed]
        x = dag.resize(x, min(x.type.bits << is_long, type_.bits), extension)
        total = dag.node(ops.VECREDUCE, x.type.scalar, x, attr=op)
        return dag.resize(total, type_.bits, extension)

    return build


def _real_reduction(op: Op) -> Builder:
    return _on_floats(lambda type_, x: x.dag.extract(across(op, x), 0))


def _to_integer(is_signed: bool, rounding: Op | None = None) -> Builder:
    """With a second operand, it keeps so many bits of the fraction."""

    def build(type_: ValueType, x: Node, *fraction: Node) -> Node:
        dag, op = x.dag, ops.FP_TO_SINT_SAT if is_signed else ops.FP_TO_UINT_SAT
        for bits in fraction:
            x = dag.apply(ops.FMUL, x, dag.real(x.type, 2.0 ** _count(bits, 1, type_.bits)))
        x = x if rounding in (None, ops.FTRUNC) else dag.apply(rounding, x)
        return dag.node(op, type_, x, attr=type_.bits)

    return _on_floats(build)


def _from_fixed_point(op: Op) -> Builder:
    def build(type_: ValueType, x: Node, fraction: Node) -> Node:
        scale = x.dag.real(type_, 2.0 ** -_count(fraction, 1, x.type.bits))
        return x.dag.apply(ops.FMUL, x.dag.node(op, type_, x), scale)

    return _on_floats(build, from_integers=True)


def _compare_sizes(condition: str) -> Builder:
    def build(type_: ValueType, *operands: Node) -> Node:
        dag = operands[0].dag
        mask = dag.compare(condition, *(dag.apply(ops.FABS, x) for x in operands))
        return dag.resize(mask, type_.bits, ops.SIGN_EXTEND)

    return _on_floats(_by_lanes(build))


def _with_sign(is_signed: bool) -> dict[str, Builder]:
    """The intrinsics that have a signed and an unsigned form."""
    s = "us"[is_signed]
    saturate = ops.TRUNCATE_SSAT_S if is_signed else ops.TRUNCATE_USAT_U
    generic = {
        "abd": (ops.ABDU, ops.ABDS),
        "hadd": (ops.AVGFLOORU, ops.AVGFLOORS),
        "rhadd": (ops.AVGCEILU, ops.AVGCEILS),
        "hsub": nodes.HSUB,
        "qadd": (ops.UADDSAT, ops.SADDSAT),
        "qsub": (ops.USUBSAT, ops.SSUBSAT),
        "min": (ops.UMIN, ops.SMIN),
        "max": (ops.UMAX, ops.SMAX),
        "mull": nodes.MULL,
        "rshl": nodes.RSHL,
        "qshl": nodes.QSHL,
        "qrshl": nodes.QRSHL,
    }
    table = {s + name: _by_lanes(pair[is_signed]) for name, pair in generic.items()}
    for end in ("min", "max"):
        table[f"{s}{end}p"] = _node(nodes.PAIRWISE[generic[end][is_signed]])
        table[f"{s}{end}v"] = _reduction(generic[end][is_signed], is_signed)
    return table | {
        f"{s}shl": _by_lanes(_shift(is_signed)),
        f"{s}qshrn": _shift_and_narrow(saturate, is_signed, rounds=False),
        f"{s}qrshrn": _shift_and_narrow(saturate, is_signed, rounds=True),
        **dict.fromkeys((f"{s}qxtn", f"scalar.{s}qxtn"), _by_lanes(saturate)),
        f"{s}dot": _dot_product(is_signed, is_signed),
        f"{s}addlp": _node(nodes.ADDLP[is_signed]),
        f"{s}addlv": _reduction(ops.ADD, is_signed, is_long=True),
        f"{s}addv": _reduction(ops.ADD, is_signed),
        **{f"fcvt{key}{s}": _to_integer(is_signed, way) for key, way in ROUNDINGS.items()},
        f"vcvtfp2fx{s}": _to_integer(is_signed),
        f"vcvtfx{s}2fp": _from_fixed_point(ops.SINT_TO_FP if is_signed else ops.UINT_TO_FP),
    }


def _integers() -> dict[str, Builder]:
    own = [nodes.SQABS, nodes.SUQADD, nodes.USQADD, nodes.CLS, nodes.PMUL, nodes.PMULL]
    own += [nodes.SQDMULL, nodes.SQDMULH, nodes.SQRDMULH]
    table = {nodes.mnemonic(op): _by_lanes(op) for op in (ops.ABS, *own)}
    for op in (nodes.SQDMULH, nodes.SQRDMULH):
        table |= {f"{nodes.mnemonic(op)}.lane{q}": _by_element(op) for q in ("", "q")}
    for op in (*nodes.TBL.values(), *nodes.TBX.values()):
        table[nodes.mnemonic(op)] = _look_up(op)
    return table | {
        "sqneg": _by_lanes(lambda t, x: x.dag.apply(ops.SSUBSAT, x.dag.constant(t, 0), x)),
        "addp": _node(nodes.PAIRWISE[ops.ADD]),
        "raddhn": _rounded_high_half(ops.ADD),
        "rsubhn": _rounded_high_half(ops.SUB),
        "usdot": _dot_product(False, True),
        "sqdmulls.scalar": _by_lanes(nodes.SQDMULL),
        "sqrdmlah": _accumulate_high_half(ops.ADD),
        "sqrdmlsh": _accumulate_high_half(ops.SUB),
        "sqshlu": _by_lanes(
            lambda t, x, count: x.dag.apply(nodes.SQSHLU, x, _count(count, 0, t.bits - 1))
        ),
        "rshrn": _shift_and_narrow(nodes.XTN, False, rounds=True),
        "sqshrun": _shift_and_narrow(ops.TRUNCATE_SSAT_U, True, rounds=False),
        "sqrshrun": _shift_and_narrow(ops.TRUNCATE_SSAT_U, True, rounds=True),
        **dict.fromkeys(("sqxtun", "scalar.sqxtun"), _by_lanes(ops.TRUNCATE_SSAT_U)),
        "vsli": _shift_and_insert(ops.SHL),
        "vsri": _shift_and_insert(ops.SRL),
    }


def _floats() -> dict[str, Builder]:
    table = {
        nodes.mnemonic(op): _on_floats(op) for op in (nodes.FMULX, nodes.FRECPS, nodes.FRSQRTS)
    }
    for op, name in nodes.FOLDS.items():
        if name[0] == "f":
            table |= {f"{name}p": _on_floats(nodes.PAIRWISE[op]), f"{name}v": _real_reduction(op)}
            table |= {} if op is ops.FADD else {name: _on_floats(op)}
    return table | {
        "fabd": _on_floats(lambda t, a, b: a.dag.apply(ops.FABS, a.dag.apply(ops.FSUB, a, b))),
        "facge": _compare_sizes("oge"),
        "facgt": _compare_sizes("ogt"),
        "fcvtxn": _by_lanes(nodes.FCVTXN),
        "vcvtfp2hf": _node(ops.FP_TO_FP16),
        "vcvthf2fp": _node(ops.FP16_TO_FP),
    }


@cache
def intrinsics() -> dict[str, Intrinsic]:
    """By their names after `llvm.`."""
    groups = (_with_sign(False), _with_sign(True), _integers(), _floats(), structure_accesses())
    neon = {f"aarch64.neon.{name}": build for group in groups for name, build in group.items()}
    return neon | extensions.INTRINSICS
