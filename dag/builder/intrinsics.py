"""Calls of LLVM's generic intrinsics."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from dag import carryless, exponents, floats, ops
from dag.analysis.pattern_match import signed_splat, splat_value
from dag.builder import lane_moves
from dag.builder.instructions import BlockBuilder
from dag.builder.values import leaf_types, to_format, to_real
from dag.graph import Dag
from dag.machine import MissingFeature
from dag.node import Node, Op
from dag.reductions import partial_sum, reduce_booleans, reduce_by_halves
from dag.types import CHAIN, ValueType, integer, ones
from ir import values as ir
from ir.errors import UnsupportedError
from ir.intrinsics import current_name
from ir.types import PointerType

_TRIPLES = {"x86": "x86_64", "aarch64": "aarch64"}


class Call(NamedTuple):
    dag: Dag
    types: list[ValueType]
    """Those of the result's leaves."""
    flags: frozenset[str]


Builder = Callable[..., Node | list[Node]]
INTRINSICS: dict[str, Builder] = {}


def build_call(block: BlockBuilder, instruction: ir.Instruction) -> list[Node]:
    callee, machine = instruction.callee, block.dag.machine
    assert isinstance(callee, ir.Function)
    name = current_name(callee.name).removeprefix("llvm.")
    call = Call(block.dag, leaf_types(instruction.type), instruction.flags)
    if name not in INTRINSICS:
        try:
            return _build_target_call(block, instruction, name, call.types)
        except MissingFeature as missing:
            raise UnsupportedError(
                f"the intrinsic @{callee.name} is not supported on this target, which lacks "
                f"{missing}; add --mattr=+{missing}"
            ) from None
    operands, improve = list(map(block.one, instruction.operands)), machine.improvements.get(name)
    result = (improve and improve(*operands)) or INTRINSICS[name](call, *operands)
    return result if isinstance(result, list) else [result]


def _build_target_call(
    block: BlockBuilder, instruction: ir.Instruction, name: str, types: list[ValueType]
) -> list[Node]:
    machine, family = block.dag.machine, name.partition(".")[0]
    if family in _TRIPLES and family != machine.architecture:
        raise UnsupportedError(
            f"the intrinsic @llvm.{name} is not supported on this target, which is "
            f"{_TRIPLES[machine.architecture]}; it needs --mtriple={_TRIPLES[family]}"
        )
    if (build := machine.intrinsic(name)) is None:
        raise UnsupportedError(f"dagsim does not support the intrinsic @llvm.{name} on any target")
    takes_chain = not types or any(map(_is_pointer, instruction.operands))
    operands = [block.chain] * takes_chain + list(map(block.one, instruction.operands))
    result = build(types[0] if types else CHAIN, *operands)
    if not types:
        block.chain, result = _one(result), []
    return result if isinstance(result, list) else [result]


def _is_pointer(value: ir.Value) -> bool:
    return isinstance(value.type, PointerType)


def _intrinsic(*names: str) -> Callable[[Builder], Builder]:
    def register(builder: Builder) -> Builder:
        INTRINSICS.update(dict.fromkeys(names, builder))
        return builder

    return register


def _on_integers(op: Op, arity: int) -> Builder:
    """Any further operand only allows poison."""
    return lambda call, *operands: call.dag.apply(op, *operands[:arity])


def _on_reals(op: Op, half_as: int = 32) -> Builder:
    def build(call: Call, *operands: Node) -> Node:
        attr = "nnan" in call.flags if op in _EXTREMES.values() else None
        result = call.dag.apply(op, *(to_real(x, half_as) for x in operands), attr=attr)
        return to_format(result, call.types[0].bits)

    return build


_EXTREMES = {
    "minnum": ops.FMINNUM,
    "maxnum": ops.FMAXNUM,
    "minimum": ops.FMINIMUM,
    "maximum": ops.FMAXIMUM,
}
_ROUNDINGS = {"floor": ops.FFLOOR, "ceil": ops.FCEIL, "trunc": ops.FTRUNC, "round": ops.FROUND}
_ROUNDINGS |= dict.fromkeys(("roundeven", "rint", "nearbyint"), ops.FROUNDEVEN)

for _op in (ops.ABS, ops.CTPOP, ops.CTLZ, ops.CTTZ, ops.BSWAP, ops.BITREVERSE):
    INTRINSICS[_op.name] = _on_integers(_op, 1)
for _op in (ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX, ops.FSHL, ops.FSHR):
    INTRINSICS[_op.name] = _on_integers(_op, 3)
for _op in (ops.UADDSAT, ops.SADDSAT, ops.USUBSAT, ops.SSUBSAT):
    INTRINSICS[_op.name.replace("sat", ".sat")] = _on_integers(_op, 2)
for _name, _op in (_EXTREMES | _ROUNDINGS | {"sqrt": ops.FSQRT}).items():
    INTRINSICS[_name] = _on_reals(_op)
INTRINSICS["ptrmask"] = _on_integers(ops.AND, 2)
INTRINSICS["fma"] = _on_reals(ops.FMA, half_as=64)


def _truth(condition: str, a: Node, b: Node | int) -> Node:
    other = a.dag.constant(a.type, b) if isinstance(b, int) else b
    return a.dag.node(ops.SETCC, a.type.with_bits(1), a, other, attr=condition)


@_intrinsic("fabs")
def _absolute(call: Call, x: Node) -> Node:
    return call.dag.apply(ops.FABS, x) if x.type.is_float else x & 0x7FFF


@_intrinsic("copysign")
def _copy_sign(call: Call, x: Node, y: Node) -> Node:
    return call.dag.apply(ops.FCOPYSIGN, x, y) if x.type.is_float else x & 0x7FFF | y & 0x8000


@_intrinsic("fmuladd")
def _multiply_add(call: Call, a: Node, b: Node, c: Node) -> Node:
    dag, bits = call.dag, a.type.bits
    if a.type.is_float and dag.machine.has(ops.FMA, a.type):
        return dag.apply(ops.FMA, a, b, c)
    product = to_format(dag.apply(ops.FMUL, to_real(a), to_real(b)), bits)
    return to_format(dag.apply(ops.FADD, to_real(product), to_real(c)), bits)


def _extreme_number(of_numbers: Op) -> Builder:
    def build(call: Call, a: Node, b: Node) -> Node:
        dag, x, y = call.dag, to_real(a), to_real(b)
        x = dag.select(_truth("uno", x, x), y, x)
        y = dag.select(_truth("uno", y, y), x, y)
        return to_format(dag.apply(of_numbers, x, y, attr=False), a.type.bits)

    return build


def _to_integer(op: Op, rounding: Op | None = None) -> Builder:
    def build(call: Call, x: Node) -> Node:
        [type_], x = call.types, to_real(x)
        if rounding is None:
            return call.dag.node(op, type_, x, attr=type_.bits)
        return call.dag.freeze(call.dag.node(op, type_, call.dag.apply(rounding, x)))

    return build


def _with_overflow(result: Op, overflows: Callable[[Node, Node, Node], Node]) -> Builder:
    def build(call: Call, a: Node, b: Node) -> list[Node]:
        value = call.dag.apply(result, a, b)
        return [value, overflows(a, b, value)]

    return build


def _saturating_shift(is_signed: bool) -> Builder:
    def build(call: Call, x: Node, amount: Node) -> Node:
        shifted = x << amount
        back = shifted.sra(amount) if is_signed else shifted >> amount
        limit = x.sra(x.type.bits - 1) ^ x.type.sign_bit - 1 if is_signed else -1
        return call.dag.select(_truth("eq", x, back), shifted, limit)

    return build


def _fixed_product(is_signed: bool, saturates: bool) -> Builder:
    """It rounds down."""

    def build(call: Call, a: Node, b: Node, fraction: Node) -> Node:
        dag, bits, scale = call.dag, a.type.bits, splat_value(fraction) or 0
        high = dag.apply(ops.MULHS if is_signed else ops.MULHU, a, b)
        if scale == bits:
            return high
        result = high << bits - scale | a * b >> scale if scale else a * b
        if not saturates:
            return result
        if not is_signed:
            return dag.select(_truth("eq", high >> scale, 0), result, -1)
        fits = _truth("eq", high.sra(scale), result.sra(bits - 1))
        return dag.select(fits, result, high.sra(bits - 1) ^ ones(bits - 1))

    return build


def _three_way(sign: str) -> Builder:
    def build(call: Call, a: Node, b: Node) -> Node:
        below, above = (_truth(sign + relation, a, b) for relation in ("lt", "gt"))
        bits = call.types[0].bits
        return call.dag.resize(below, bits, ops.SIGN_EXTEND) - call.dag.resize(
            above, bits, ops.SIGN_EXTEND
        )

    return build


INTRINSICS |= {
    "minimumnum": _extreme_number(ops.FMINIMUM),
    "maximumnum": _extreme_number(ops.FMAXIMUM),
    "fptosi.sat": _to_integer(ops.FP_TO_SINT_SAT),
    "fptoui.sat": _to_integer(ops.FP_TO_UINT_SAT),
    **dict.fromkeys(("lrint", "llrint"), _to_integer(ops.FP_TO_SINT, ops.FROUNDEVEN)),
    **dict.fromkeys(("lround", "llround"), _to_integer(ops.FP_TO_SINT, ops.FROUND)),
    "uadd.with.overflow": _with_overflow(ops.ADD, lambda a, b, r: _truth("ult", r, a)),
    "usub.with.overflow": _with_overflow(ops.SUB, lambda a, b, r: _truth("ult", a, b)),
    "sadd.with.overflow": _with_overflow(
        ops.ADD, lambda a, b, r: _truth("slt", r, a) ^ _truth("slt", b, 0)
    ),
    "ssub.with.overflow": _with_overflow(
        ops.SUB, lambda a, b, r: _truth("slt", r, a) ^ _truth("sgt", b, 0)
    ),
    "umul.with.overflow": _with_overflow(
        ops.MUL, lambda a, b, r: _truth("ne", a.dag.apply(ops.MULHU, a, b), 0)
    ),
    "smul.with.overflow": _with_overflow(
        ops.MUL, lambda a, b, r: _truth("ne", a.dag.apply(ops.MULHS, a, b), r.sra(r.type.bits - 1))
    ),
    "sshl.sat": _saturating_shift(True),
    "ushl.sat": _saturating_shift(False),
    "smul.fix": _fixed_product(True, saturates=False),
    "umul.fix": _fixed_product(False, saturates=False),
    "smul.fix.sat": _fixed_product(True, saturates=True),
    "umul.fix.sat": _fixed_product(False, saturates=True),
    "clmul": lambda call, a, b: carryless.by_multiplying(a, b),
    "vector.partial.reduce.add": lambda call, total, terms: partial_sum(total, terms),
    "vector.splice.left": lambda call, a, b, n: lane_moves.splice(a, b, n, is_left=True),
    "vector.splice.right": lambda call, a, b, n: lane_moves.splice(a, b, n, is_left=False),
    "experimental.vector.compress": lambda call, *operands: lane_moves.compress(*operands),
    "scmp": _three_way("s"),
    "ucmp": _three_way("u"),
}


@_intrinsic("frexp")
def _split_exponent(call: Call, value: Node) -> list[Node]:
    dag, x = call.dag, to_real(value)
    bits = x.type.bits
    fraction, bias = floats.FRACTION_BITS[bits], floats.exponent_bias(bits)
    size = dag.apply(ops.FABS, x)
    is_tiny = _truth("olt", size, dag.real(x.type, 2.0 ** (1 - bias)))
    normal = dag.select(
        is_tiny, dag.apply(ops.FMUL, x, dag.real(x.type, 2.0**bits)), x
    ).as_integer()
    field = ones(bits - 1 - fraction)
    exponent = (normal >> fraction & field) - dag.select(
        is_tiny, dag.constant(normal.type, bias - 1 + bits), bias - 1
    )
    mantissa = (normal & ~(field << fraction) | bias - 1 << fraction).bitcast(x.type)
    is_plain = _truth("ult", size.as_integer() - 1, floats.infinity(bits) - 1)
    return [
        to_format(dag.select(is_plain, mantissa, x), value.type.bits),
        dag.resize(dag.select(is_plain, exponent, 0), call.types[1].bits, ops.SIGN_EXTEND),
    ]


@_intrinsic("ldexp")
def _scale(call: Call, x: Node, exponent: Node) -> Node:
    if x.type.is_vector and not exponent.type.is_vector:
        exponent = call.dag.splat(exponent, x.type.lanes)
    return to_format(exponents.scale(to_real(x), exponent), x.type.bits)


@_intrinsic("is.fpclass")
def _classify(call: Call, x: Node, classes: Node) -> Node:
    return exponents.is_in_classes(x, splat_value(classes) or 0)


def _lanes(vector: Node) -> list[Node]:
    return [vector.dag.extract(vector, lane) for lane in range(vector.type.lanes)]


def _integer_reduction(op: Op, of_booleans: Op) -> Builder:
    def build(call: Call, vector: Node) -> Node:
        if vector.type.bits > 1:
            return call.dag.node(ops.VECREDUCE, call.types[0], vector, attr=op)
        return reduce_booleans(vector, of_booleans)

    return build


def _real_reduction(op: Op) -> Builder:
    def build(call: Call, *operands: Node) -> Node:
        dag, (*start, vector) = call.dag, operands
        combine = _on_reals(op)
        if start and ("reassoc" not in call.flags or not vector.type.is_float):
            terms = _lanes(vector)
        elif "nnan" in call.flags and not dag.machine.has(ops.VECREDUCE, vector.type):
            terms = [reduce_by_halves(vector, lambda a, b: _one(combine(call, a, b)))]
        else:
            real = to_real(vector)
            total = dag.node(ops.VECREDUCE, real.type.scalar, real, attr=op)
            terms = [to_format(total, vector.type.bits)]
        return reduce(lambda a, b: _one(combine(call, a, b)), start + terms)

    return build


def _one(result: Node | list[Node]) -> Node:
    assert isinstance(result, Node)
    return result


for _op, _of_booleans in (
    *((op, ops.XOR) for op in (ops.ADD, ops.XOR)),
    *((op, ops.AND) for op in (ops.MUL, ops.AND, ops.UMIN, ops.SMAX)),
    *((op, ops.OR) for op in (ops.OR, ops.UMAX, ops.SMIN)),
):
    INTRINSICS[f"vector.reduce.{_op.name}"] = _integer_reduction(_op, _of_booleans)
for _op in (ops.FADD, ops.FMUL, *_EXTREMES.values()):
    INTRINSICS[f"vector.reduce.{_op.name.removesuffix('num')}"] = _real_reduction(_op)


@_intrinsic("experimental.cttz.elts")
def _first_set_lane(call: Call, vector: Node, _: Node) -> Node:
    packed = _truth("ne", vector, 0).bitcast(integer(vector.type.lanes))
    return call.dag.resize(call.dag.apply(ops.CTTZ, packed), call.types[0].bits)


@_intrinsic("vector.reverse")
def _reverse(call: Call, vector: Node) -> Node:
    return call.dag.permute([vector], reversed(range(vector.type.lanes)))


@_intrinsic("vector.extract")
def _extract(call: Call, vector: Node, index: Node) -> Node:
    return call.dag.subvector(vector, splat_value(index) or 0, call.types[0].lanes)


@_intrinsic("vector.insert")
def _insert(call: Call, vector: Node, part: Node, index: Node) -> Node:
    start, lanes = splat_value(index) or 0, vector.type.lanes
    inside = range(start, start + part.type.lanes)
    return call.dag.permute(
        [vector, part], (lanes + i - start if i in inside else i for i in range(lanes))
    )


@_intrinsic("vector.splice")
def _splice(call: Call, a: Node, b: Node, offset: Node) -> Node:
    start, lanes = signed_splat(offset), a.type.lanes
    if start is None or not -lanes <= start < lanes:
        raise UnsupportedError("the offset of a splice must be a constant within the vector")
    return call.dag.permute([a, b], (start % lanes + i for i in range(lanes)))


@_intrinsic(*(f"vector.interleave{ways}" for ways in range(2, 9)))
def _interleave(call: Call, *vectors: Node) -> Node:
    ways, lanes = len(vectors), vectors[0].type.lanes
    return call.dag.permute(vectors, (i // ways + i % ways * lanes for i in range(ways * lanes)))


@_intrinsic(*(f"vector.deinterleave{ways}" for ways in range(2, 9)))
def _deinterleave(call: Call, vector: Node) -> list[Node]:
    ways = len(call.types)
    return [call.dag.permute([vector], range(i, vector.type.lanes, ways)) for i in range(ways)]


@_intrinsic("canonicalize")
def _canonicalize(call: Call, value: Node) -> Node:
    """Only a signalling NaN is not canonical."""
    x, raw = to_real(value), value.as_integer()
    quiet = raw | 1 << floats.FRACTION_BITS[raw.type.bits] - 1
    return call.dag.select(_truth("uno", x, x), quiet, raw).bitcast(value.type)


@_intrinsic("stepvector")
def _steps(call: Call) -> Node:
    return call.dag.constant(call.types[0], range(call.types[0].lanes))
