"""The intrinsics of AVX-512, under the names that clang 22 gives them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations, product

from dag import ops
from dag.analysis.pattern_match import splat_value
from dag.attributes import Access
from dag.machine import Intrinsic
from dag.node import ZERO, Node, Op
from dag.types import CHAIN, ValueType, f32, f64, i1, i8, i16, i32, i64, integer
from ir.errors import UnsupportedError
from x86 import nodes as x86
from x86.avx512 import float_nodes, nodes
from x86.controls import PREDICATES, rounding
from x86.intrinsics.entries import Entry, as_node, frozen
from x86.intrinsics.floats import holds
from x86.intrinsics.integers import shift_all, shift_each, steer
from x86.intrinsics.nodes import CVTPS2PH
from x86.registers import HAS_ZMM, WIDTHS, XMM, YMM, ZMM
from x86.table import FLOATS, INTEGERS, suffix

Word = ValueType | str
_CURRENT, _TO_NEAREST = 4, 8
_PERMUTED = {i8: "qi", i16: "hi", i32: "si", i64: "di", f32: "sf", f64: "df"}
_SHIFTS = {"psll": ops.SHL, "psrl": ops.SRL, "psra": ops.SRA}


def _entry(name: str, size: int, feature: str, build: Intrinsic, *words: Word) -> Entry:
    """`{}` in the name is the size. The first word is the type of the result."""
    needs = f"avx512{feature}", HAS_ZMM if size == ZMM else "avx512vl"
    return Entry(f"x86.avx512.{name.format(size)}", list(map(str, words)), build, needs)


def _kind(lane: ValueType) -> str:
    return f"p{suffix(lane)}" if lane.is_float else suffix(lane)


def _for(lane: ValueType) -> str:
    return "f" if lane.bits >= 32 else "bw"


def _bits(type_: ValueType) -> ValueType:
    """The integer that masks such a vector."""
    return integer(max(8, type_.lanes))


def _lanes_on(bits: Node, lanes: int) -> Node:
    return bits.dag.subvector(bits.bitcast(i1.with_lanes(bits.type.size)), 0, lanes)


def _merged(result: Node, other: Node, bits: Node, type_: ValueType) -> Node:
    """A result with too few lanes for a register is filled up with zeros."""
    dag, lanes = result.dag, result.type.lanes
    merged = dag.select(_lanes_on(bits, lanes), result, dag.subvector(other, 0, lanes))
    return dag.permute([merged], (i if i < lanes else ZERO for i in range(type_.lanes)))


def _masked(build: Callable[..., Node], count: int) -> Intrinsic:
    """For operands, then the lanes to keep and the mask, and perhaps a rounding."""

    def masked(type_: ValueType, *operands: Node) -> Node:
        other, bits = operands[count : count + 2]
        return _merged(build(type_, *operands[:count], *operands[count + 2 :]), other, bits, type_)

    return masked


def _nearest(op: Op) -> Callable[..., Node]:
    """For an operation whose last operand, if it is a number, is its rounding."""

    def build(type_: ValueType, *operands: Node | int) -> Node:
        values = [x for x in operands if isinstance(x, Node)]
        if operands[len(values) :] not in ((), (_CURRENT,), (_TO_NEAREST,)):
            raise UnsupportedError("dagsim compiles this intrinsic only with rounding to nearest")
        return values[0].dag.node(op, type_, *values)

    return build


def _controlled(op: Op, bits: int, type_: ValueType, x: Node, control: int, *_: int) -> Node:
    if op is float_nodes.VRNDSCALE and not control & 0xF0:
        return x.dag.apply(rounding(control), x)
    return x.dag.apply(op, x, attr=control % (1 << bits))


def _to_integers(
    ops_: tuple[Op, Op], truncates: bool, type_: ValueType, x: Node, mode: int = _CURRENT
) -> Node:
    dag, lanes = x.dag, min(x.type.lanes, type_.lanes)
    x = dag.subvector(x, 0, lanes)
    if mode > _TO_NEAREST and not truncates:
        x = dag.apply(rounding(mode & 3), x)
    return dag.node(ops_[truncates], type_.with_lanes(lanes), x)


def _narrowed(op: Op, bits: int, x: Node) -> Node:
    dag = x.dag
    if op is ops.TRUNCATE_SSAT_S:
        x = dag.apply(ops.SMIN, dag.apply(ops.SMAX, x, -1 << bits - 1), (1 << bits - 1) - 1)
    elif op is ops.TRUNCATE_USAT_U:
        x = dag.apply(ops.UMIN, x, (1 << bits) - 1)
    return dag.resize(x, bits)


def _store_narrowed(
    op: Op, bits: int, _: ValueType, chain: Node, to: Node, x: Node, on: Node
) -> Node:
    dag, narrow = chain.dag, _narrowed(op, bits, x)
    type_, lanes = dag.vector_holding(narrow.type, narrow.type.size), narrow.type.lanes
    if splat_value(on) == on.type.mask:
        return dag.store(chain, narrow, to, Access(narrow.type.bytes, 1))
    mask = dag.resize(_lanes_on(on, lanes), bits, ops.SIGN_EXTEND)
    mask = dag.permute([mask], (i if i < lanes else ZERO for i in range(type_.lanes)))
    if not dag.machine.has(ops.MSTORE, type_):
        raise UnsupportedError("a masked, truncating store needs --mattr=+avx512vl,+avx512bw")
    value = dag.subvector(narrow, 0, type_.lanes)
    return dag.node(ops.MSTORE, CHAIN, chain, value, to, mask, attr=Access(type_.bytes, 1))


def _ternary_logic(type_: ValueType, a: Node, b: Node, c: Node, table: int) -> Node:
    """An operand that the table ignores brings no poison."""
    operands = (x.dag.freeze(x).recut(32) for x in (a, b, c))
    return a.dag.apply(nodes.VPTERNLOG, *operands, attr=table & 255).bitcast(type_)


def _compare(type_: ValueType, a: Node, b: Node, control: int, mask: Node, *_: int) -> Node:
    return holds(PREDICATES[control & 15], a, b) & mask


def _scale(factor: int) -> int:
    if factor not in (1, 2, 4, 8):
        raise UnsupportedError("the scale of a gather or scatter must be 1, 2, 4 or 8")
    return factor


def _indexed(base: Node, index: Node, mask: Node, scale: int, like: ValueType) -> tuple[Node, Node]:
    """The addresses, and a mask for a whole register of such lanes."""
    dag, wide = base.dag, base.dag.resize(mask, like.bits, ops.SIGN_EXTEND)
    enabled = dag.permute([wide], (i if i < mask.type.lanes else ZERO for i in range(like.lanes)))
    return dag.node(ops.LANE_ADDRESSES, i64, base, index, attr=_scale(scale)), enabled


def _gather(
    type_: ValueType, chain: Node, other: Node, base: Node, index: Node, mask: Node, scale: int
) -> Node:
    operands = chain, *_indexed(base, index, mask, scale, type_), other
    return chain.dag.node(ops.MGATHER, type_, *operands, attr=Access(type_.bits // 8, 1))


def _scatter(
    _: ValueType, chain: Node, base: Node, mask: Node, index: Node, value: Node, scale: int
) -> Node:
    operands = chain, value, *_indexed(base, index, mask, scale, value.type)
    return chain.dag.node(ops.MSCATTER, CHAIN, *operands, attr=Access(value.type.bits // 8, 1))


def move_lanes(op: Op, vector: Node, mask: Node, other: Node) -> Node:
    """A compress or an expand, by a vector of i1."""
    dag = vector.dag
    wide = dag.resize(dag.freeze(mask), vector.type.bits, ops.SIGN_EXTEND)
    return dag.apply(op, dag.freeze(vector), wide, dag.freeze(other))


def _add_masks(type_: ValueType, a: Node, b: Node) -> Node:
    return (a.bitcast(integer(type_.lanes)) + b.bitcast(integer(type_.lanes))).bitcast(type_)


def _test_masks(inverts: bool, type_: ValueType, a: Node, b: Node) -> Node:
    shared = ((~a if inverts else a) & b).bitcast(integer(a.type.lanes))
    return a.dag.node(ops.SETCC, type_, shared, a.dag.constant(shared.type, 0), attr="eq")


def _longer_forms() -> Iterator[Entry]:
    """Of what AVX2 has."""
    b, w, d, q = (lane.with_size(ZMM) for lane in INTEGERS)
    for name, op, result, source in (
        *(("pavg.b", ops.AVGCEILU, b, b), ("pavg.w", ops.AVGCEILU, w, w)),
        *(("pmulh.w", ops.MULHS, w, w), ("pmulhu.w", ops.MULHU, w, w)),
        *(("pmul.hr.sw", x86.MULHRS, w, w), ("psad.bw", x86.PSADBW, q, b)),
        *(("pmaddw.d", x86.VPMADDWD, d, w), ("pmaddubs.w", x86.VPMADDUBSW, w, b)),
        *(("packsswb", x86.PACKSS, b, w), ("packssdw", x86.PACKSS, w, d)),
        *(("packuswb", x86.PACKUS, b, w), ("packusdw", x86.PACKUS, w, d)),
    ):
        yield _entry(name + ".{}", ZMM, "bw", as_node(op), result, source, source)
    yield _entry("pshuf.b.{}", ZMM, "bw", partial(steer, x86.PSHUFB), b, b, b)
    for t in (lane.with_size(ZMM) for lane in FLOATS):
        build = partial(steer, x86.VPERMILPV)
        yield _entry(f"vpermilvar.{_kind(t.scalar)}.{{}}", ZMM, "f", build, t, t, t.integer)
    for (name, op), lane, size in product(_SHIFTS.items(), INTEGERS[1:], WIDTHS):
        t, kind, is_new = lane.with_size(size), suffix(lane), (op, lane) == (ops.SRA, i64)
        if size == ZMM or is_new:
            build = partial(shift_all, op)
            yield _entry(f"{name}i.{kind}.{{}}", size, _for(lane), build, t, t, i32)
            yield _entry(f"{name}.{kind}.{{}}", size, _for(lane), build, t, t, lane.with_size(XMM))
        if size == ZMM or is_new or lane is i16:
            yield _entry(f"{name}v.{kind}.{{}}", size, _for(lane), partial(shift_each, op), t, t, t)


def _on_integers(size: int) -> Iterator[Entry]:
    b, w, d, q = (lane.with_size(size) for lane in INTEGERS)
    for t in (d, q):
        kind = suffix(t.scalar)
        yield _entry(f"pternlog.{kind}.{{}}", size, "f", _ternary_logic, t, t, t, t, "#i32")
        yield _entry(f"conflict.{kind}.{{}}", size, "cd", frozen(as_node(nodes.CONFLICT)), t, t)
    yield _entry("pmultishift.qb.{}", size, "vbmi", as_node(nodes.MULTISHIFT), b, b, b)
    for name, op in nodes.DOT_PRODUCTS.items():
        factors = [b if "bu" in name else w] * 2
        yield _entry(f"v{name}.{{}}", size, "vnni", as_node(op), d, d, *factors)
    for name, op in nodes.PRODUCTS_OF_52_BITS.items():
        yield _entry(f"v{name[:-2]}.uq.{{}}", size, "ifma", as_node(op), q, q, q, q)
    clamps = {"": ops.TRUNCATE, "s": ops.TRUNCATE_SSAT_S, "us": ops.TRUNCATE_USAT_U}
    for (narrow, wide), (clamp, op) in product(combinations(INTEGERS, 2), clamps.items()):
        t, name = wide.with_size(size), f"mask.pmov{clamp}.{suffix(wide)}{suffix(narrow)}"
        result = narrow.with_size(max(XMM, t.lanes * narrow.bits))
        build = _masked(lambda _, x, op=op, bits=narrow.bits: _narrowed(op, bits, x), 1)
        yield _entry(name + ".{}", size, _for(wide), build, result, t, result, _bits(t))
        build = partial(_store_narrowed, op, narrow.bits)
        yield _entry(name + ".mem.{}", size, _for(wide), build, CHAIN, CHAIN, i64, t, _bits(t))


def _permutes(size: int) -> Iterator[Entry]:
    for lane, letters in _PERMUTED.items():
        t, feature = lane.with_size(size), "vbmi" if lane is i8 else _for(lane)
        if lane.bits < 32 or size == ZMM or (size, lane.bits) == (YMM, 64):
            build = partial(steer, x86.VPERMV)
            yield _entry(f"permvar.{letters}.{{}}", size, feature, build, t, t, t.integer)
        name = f"vpermi2var.{letters if lane.bits < 32 else _kind(lane)}.{{}}"
        yield _entry(name, size, feature, _two_sources, t, t, t.integer, t)
        for name, op in (("compress", nodes.COMPRESS), ("expand", nodes.EXPAND)):
            build = partial(lambda op, _, x, other, mask: move_lanes(op, x, mask, other), op)
            feature = "vbmi2" if lane.bits < 32 else "f"
            yield _entry(f"mask.{name}.{t}", size, feature, build, t, t, t, t.with_bits(1))


def _two_sources(type_: ValueType, a: Node, indices: Node, b: Node) -> Node:
    return steer(nodes.VPERMV3, type_, a, b, indices)


def _on_floats(size: int, lane: ValueType) -> Iterator[Entry]:
    t, kind, mode = lane.with_size(size), _kind(lane), ["#i32"] * (size == ZMM)
    on = t.with_bits(1)
    merging: list[Word] = [t, _bits(t), *mode]
    yield _entry(f"mask.cmp.{kind}.{{}}", size, "f", _compare, on, t, t, "#i32", on, *mode)
    for name, op, sources in (
        ("scalef", float_nodes.SCALEF, 2),
        ("getexp", float_nodes.FGETEXP, 1),
    ):
        build = _masked(_nearest(op), sources)
        yield _entry(f"mask.{name}.{kind}.{{}}", size, "f", build, t, *[t] * sources, *merging)
    for name, op, bits in (
        ("rndscale", float_nodes.VRNDSCALE, 8),
        ("getmant", float_nodes.VGETMANT, 4),
    ):
        build = _masked(partial(_controlled, op, bits), 2)
        yield _entry(f"mask.{name}.{kind}.{{}}", size, "f", build, t, t, "#i32", *merging)
    for whole, sign, truncates in product((i32, i64), ("", "u"), (False, True)):
        if size == ZMM or sign or whole is i64 or (lane, size) == (f64, XMM):
            lanes = size // max(lane.bits, whole.bits)
            source, result = (x.with_size(max(XMM, lanes * x.bits)) for x in (lane, whole))
            kinds = (
                (float_nodes.CVTP2UI, float_nodes.CVTTP2UI) if sign else (x86.CVTP2SI, x86.CVTTP2SI)
            )
            name = f"mask.cvt{'t' * truncates}{kind}2{sign}{suffix(whole)}q.{{}}"
            build = _masked(partial(_to_integers, kinds, truncates), 1)
            feature, mask = "dq" if whole is i64 else "f", integer(max(8, lanes))
            yield _entry(name, size, feature, build, result, source, result, mask, *mode)


def _with_rounding(lane: ValueType) -> Iterator[Entry]:
    t, kind = lane.with_size(ZMM), _kind(lane)
    for name, op, count in (
        *(("add", ops.FADD, 2), ("sub", ops.FSUB, 2), ("mul", ops.FMUL, 2), ("div", ops.FDIV, 2)),
        *(("min", x86.FMIN, 2), ("max", x86.FMAX, 2), ("sqrt", ops.FSQRT, 1)),
        *(("vfmadd", ops.FMA, 3), ("vfmaddsub", x86.FMADDSUB, 3)),
    ):
        yield _entry(f"{name}.{kind}.{{}}", ZMM, "f", _nearest(op), t, *[t] * count, "#i32")
    other = f32.with_lanes(8) if lane is f64 else f64.with_lanes(8)
    name, op = ("pd2ps", ops.FP_ROUND) if lane is f64 else ("ps2pd", ops.FP_EXTEND)
    build = _masked(_nearest(op), 1)
    yield _entry(
        f"mask.cvt{name}.{{}}", ZMM, "f", build, other, lane.with_lanes(8), other, i8, "#i32"
    )


def _to_halves(type_: ValueType, x: Node, control: int) -> Node:
    lanes = x.dag.node(CVTPS2PH, type_, x.dag.freeze(x), attr=control & 7)
    return x.dag.subvector(lanes, 0, x.type.lanes)


def _indexed_forms(size: int) -> Iterator[Entry]:
    for lane, index_lane in product((i32, i64, f32, f64), (i32, i64)):
        lanes = size // max(lane.bits, index_lane.bits)
        t, index = (x.with_size(max(XMM, lanes * x.bits)) for x in (lane, index_lane))
        on, ending = i1.with_lanes(lanes), {i32: "i", i64: "q", f32: "s", f64: "d"}[lane]
        long = f".{suffix(index_lane)}p{ending}.{{}}"
        short = f"{'siv' if index_lane is i32 else 'div'}{size // lane.bits}.{_PERMUTED[lane]}"
        name = "mask.gather" + (long if size == ZMM else "3" + short)
        yield _entry(name, size, "f", _gather, t, CHAIN, t, i64, index, on, "#i32")
        name = "mask.scatter" + (long if size == ZMM else short)
        yield _entry(name, size, "f", _scatter, CHAIN, CHAIN, i64, on, index, t, "#i32")


def _on_masks() -> Iterator[Entry]:
    for lanes, kind in ((8, "b"), (16, "w"), (32, "d"), (64, "q")):
        on = i1.with_lanes(lanes)
        for name, build, result in (
            ("kadd", _add_masks, on),
            ("ktestz", partial(_test_masks, False), i32),
            ("ktestc", partial(_test_masks, True), i32),
        ):
            words = list(map(str, (result, on, on)))
            yield Entry(f"x86.avx512.{name}.{kind}", words, build, ("avx512f",))


def evex_entries() -> Iterator[Entry]:
    yield from (*_longer_forms(), *_on_masks())
    for lane in FLOATS:
        yield from _with_rounding(lane)
    for size in WIDTHS:
        yield from (*_on_integers(size), *_permutes(size), *_indexed_forms(size))
        yield from (entry for lane in FLOATS for entry in _on_floats(size, lane))
        t, halves = f32.with_size(size), i16.with_size(max(XMM, size // 2))
        words = halves, t, "#i32", halves, _bits(t)
        yield _entry("mask.vcvtps2ph.{}", size, "f", _masked(_to_halves, 2), *words)
