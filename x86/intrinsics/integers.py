"""The intrinsics that work on integers, or only move and test bits."""

from __future__ import annotations

from functools import partial

from dag import ops
from dag.analysis.pattern_match import splat_value
from dag.analysis.value_tracking import known_bits
from dag.byte_shuffles import byte_picks, shuffle_bytes
from dag.node import UNDEF, ZERO, Node, Op
from dag.types import FLAGS, ValueType
from x86 import nodes
from x86.intrinsics import nodes as own
from x86.intrinsics.entries import Line, as_node, frozen


def shift_all(op: Op, type_: ValueType, x: Node, count: Node) -> Node:
    """Unlike a generic shift, it is defined for a count past the width."""
    dag = x.dag
    if not count.type.is_vector:
        count = dag.permute([dag.splat(count, 4)], (0, ZERO, UNDEF, UNDEF))
    known = known_bits(count.recut(64), [0])
    if known.umin >= type_.bits:
        return x.sra(type_.bits - 1) if op is ops.SRA else dag.constant(type_, 0)
    if known.umin == known.umax:
        return dag.apply(op, x, known.umin)
    return dag.apply(nodes.SHIFT_ALL_BY[op], _emptiable(op, x), count.recut(64))


def shift_each(op: Op, type_: ValueType, x: Node, counts: Node) -> Node:
    dag = x.dag
    if op is ops.SRA and counts.op is ops.CONSTANT:
        counts = dag.apply(ops.UMIN, counts, type_.bits - 1)
    if known_bits(counts).umax < type_.bits:
        return dag.apply(op, x, counts)
    return dag.apply(nodes.SHIFT_EACH_BY[op], _emptiable(op, x), counts)


def _emptiable(op: Op, x: Node) -> Node:
    """A lane whose bits are all shifted out is zero, even if it was poison."""
    return x if op is ops.SRA else x.dag.freeze(x)


def _shifts(name: str, op: Op, lanes: str, lanes_for_each: str) -> list[Line]:
    return [
        (f"{{sse2,avx2}}.{name}i.{lanes}", "t t i32", partial(shift_all, op)),
        (f"{{sse2,avx2}}.{name}.{lanes}", "t t T", partial(shift_all, op)),
        (f"avx2.{name}v.{lanes_for_each}{{,.256}}", "t t t", partial(shift_each, op)),
    ]


def steer(op: Op, type_: ValueType, *operands: Node | int) -> Node:
    """With a constant control it is a shuffle, which keeps poison to its lanes with no freeze."""
    vectors = [x.as_integer() for x in operands if isinstance(x, Node)]
    dag, mode = vectors[0].dag, next((x & 3 for x in operands if isinstance(x, int)), None)
    picks = byte_picks(dag.intern(op, type_.integer, tuple(vectors), mode))
    if picks is not None:
        return shuffle_bytes(dag, type_, picks)
    return dag.apply(op, *map(dag.freeze, vectors), attr=mode).bitcast(type_)


def _insert_float(type_: ValueType, a: Node, b: Node, control: int) -> Node:
    mask = [4 + (control >> 6) if lane == control >> 4 & 3 else lane for lane in range(4)]
    return a.dag.permute([a, b], (ZERO if control >> i & 1 else x for i, x in enumerate(mask)))


def _blend(type_: ValueType, a: Node, b: Node, mask: Node) -> Node:
    return a.dag.node(nodes.BLENDV, type_, mask.as_integer(), b, a)


def _sign_mask(type_: ValueType, x: Node) -> Node:
    return x.dag.node(ops.SIGN_MASK, type_, x.as_integer())


def _test(op: Op, condition: str, type_: ValueType, a: Node, b: Node) -> Node:
    flags = a.dag.node(op, FLAGS, a.as_integer(), b.as_integer())
    return a.dag.node(nodes.SETCC, type_, flags, attr=condition)


def _tests(flag: str, condition: str) -> list[Line]:
    return [
        (
            f"sse41.ptest{flag} avx.ptest{flag}.256",
            "i32 q q",
            partial(_test, nodes.PTEST, condition),
        ),
        (f"avx.vtest{flag}.{{ps,pd}}{{,.256}}", "i32 t t", partial(_test, nodes.TESTP, condition)),
    ]


def _minimum_and_position(type_: ValueType, x: Node) -> Node:
    return x.dag.node(nodes.PHMINPOS, type_.recut(32), x).bitcast(type_)


def _extract_field(type_: ValueType, a: Node, length: int, start: int) -> Node:
    return a.dag.permute([a >> (start & 63) & own.field_mask(length)], (0, UNDEF))


def _insert_field(type_: ValueType, a: Node, b: Node, length: int, start: int) -> Node:
    mask = own.field_mask(length) << (start & 63)
    return a.dag.permute([a & ~mask | b << (start & 63) & mask], (0, UNDEF))


def _checksum(type_: ValueType, start: Node, data: Node) -> Node:
    dag = start.dag
    return dag.apply(own.CRC32, start, dag.resize(data, type_.bits), attr=data.type.bits)


def _carryless_product(type_: ValueType, a: Node, b: Node, control: int) -> Node:
    dag = a.dag
    each = type_.lanes if "vpclmulqdq" in dag.features else 2
    parts = ([dag.subvector(x, i, each) for x in (a, b)] for i in range(0, type_.lanes, each))
    return dag.concat(*(dag.apply(own.PCLMULQDQ, x, y, attr=control & 0x11) for x, y in parts))


TABLE: list[Line] = [
    ("{sse2,avx2}.pavg.{b,w}", "t t t", as_node(ops.AVGCEILU)),
    ("{sse2,avx2}.pmulh.w", "w w w", as_node(ops.MULHS)),
    ("{sse2,avx2}.pmulhu.w", "w w w", as_node(ops.MULHU)),
    ("ssse3.pmul.hr.sw.128 avx2.pmul.hr.sw", "w w w", as_node(nodes.MULHRS)),
    ("ssse3.psign.{b,w,d}.128 avx2.psign.{b,w,d}", "t t t", as_node(nodes.PSIGN)),
    ("{sse2,avx2}.pmadd.wd", "d w w", as_node(nodes.VPMADDWD)),
    ("ssse3.pmadd.ub.sw.128 avx2.pmadd.ub.sw", "w b b", as_node(nodes.VPMADDUBSW)),
    ("{sse2,avx2}.psad.bw", "q b b", as_node(nodes.PSADBW)),
    ("{sse41,avx2}.mpsadbw", "w b b #i8", as_node(own.MPSADBW)),
    ("sse41.phminposuw", "w w", frozen(_minimum_and_position)),
    ("ssse3.phadd.{w,d}.128 avx2.phadd.{w,d}", "t t t", as_node(nodes.HADD)),
    ("ssse3.phsub.{w,d}.128 avx2.phsub.{w,d}", "t t t", as_node(nodes.HSUB)),
    ("ssse3.phadd.sw.128 avx2.phadd.sw", "w w w", as_node(nodes.HADDS)),
    ("ssse3.phsub.sw.128 avx2.phsub.sw", "w w w", as_node(nodes.HSUBS)),
    ("sse2.packsswb.128 avx2.packsswb", "b w w", as_node(nodes.PACKSS)),
    ("sse2.packssdw.128 avx2.packssdw", "w d d", as_node(nodes.PACKSS)),
    ("sse2.packuswb.128 avx2.packuswb", "b w w", as_node(nodes.PACKUS)),
    ("{sse41,avx2}.packusdw", "w d d", as_node(nodes.PACKUS)),
    *_shifts("psll", ops.SHL, "{w,d,q}", "{d,q}"),
    *_shifts("psrl", ops.SRL, "{w,d,q}", "{d,q}"),
    *_shifts("psra", ops.SRA, "{w,d}", "d"),
    ("ssse3.pshuf.b.128 avx2.pshuf.b", "b b b", partial(steer, nodes.PSHUFB)),
    ("avx.vpermilvar.{ps,pd}{,.256}", "t t m", partial(steer, nodes.VPERMILPV)),
    ("avx2.perm{d,ps}", "t t m", partial(steer, nodes.VPERMV)),
    ("sse41.insertps", "f f f #i8", _insert_float),
    ("{sse41,avx2}.pblendvb sse41.blendv{ps,pd} avx.blendv.{ps,pd}.256", "t t t t", _blend),
    ("sse.movmsk.ps sse2.movmsk.pd avx.movmsk.{ps,pd}.256", "i32 t", _sign_mask),
    ("sse2.pmovmskb.128 avx2.pmovmskb", "i32 b", _sign_mask),
    *_tests("z", "e"),
    *_tests("c", "b"),
    *_tests("nzc", "a"),
    ("sse4a.extrqi", "q q #i8 #i8", _extract_field),
    ("sse4a.extrq", "q q b", as_node(own.EXTRQ)),
    ("sse4a.insertqi", "q q q #i8 #i8", _insert_field),
    ("sse4a.insertq", "q q q", as_node(own.INSERTQ)),
    *((f"sse42.crc32.32.{bits}", f"i32 i32 i{bits}", _checksum) for bits in (8, 16, 32)),
    ("sse42.crc32.64.64", "i64 i64 i64", _checksum),
    ("pclmulqdq{,.256}", "q q q #i8", _carryless_product),
    *(
        (f"bmi.{name}.{bits}", f"i{bits} i{bits} i{bits}", as_node(op))
        for name, op in own.BIT_FIELDS.items()
        for bits in (32, 64)
    ),
]


def _shift_either_way(op: Op, right: Op, type_: ValueType, x: Node, counts: Node) -> Node:
    count = splat_value(counts)
    if count is not None and count < type_.bits:
        return x << count
    if count is not None and -count & type_.lane_mask < type_.bits:
        return x.dag.apply(right, x, -count)
    return x.dag.apply(op, x, counts)


def _accumulate(op: Op, type_: ValueType, a: Node, b: Node, total: Node) -> Node:
    if op is nodes.PMULDQ:
        a, b = (a.dag.freeze(x).bitcast(type_) for x in (a, b))
    return a.dag.node(op, type_, a, b) + total


def _across(name: str, op: Op, shapes: str) -> list[Line]:
    return [(f"xop.{name}{x}{y}", f"{y} {x}", as_node(op)) for x, y in map(tuple, shapes.split())]


XOP_TABLE: list[Line] = [
    ("xop.vpperm", "b b b b", partial(steer, nodes.VPPERM)),
    ("xop.vpermil2{ps,pd}{,.256}", "t t t m #i8", partial(steer, nodes.VPERMIL2)),
    ("xop.vpshl{b,w,d,q}", "t t t", partial(_shift_either_way, nodes.VPSHL, ops.SRL)),
    ("xop.vpsha{b,w,d,q}", "t t t", partial(_shift_either_way, nodes.VPSHA, ops.SRA)),
    *_across("vphadd", nodes.VPHADD, "bw bd bq wd wq dq"),
    *_across("vphaddu", nodes.VPHADDU, "bw bd bq wd wq dq"),
    *_across("vphsub", nodes.VPHSUB, "bw wd dq"),
    ("xop.vpmacs{ww,dd}", "t t t t", partial(_accumulate, ops.MUL)),
    ("xop.vpmacsdql", "q d d q", partial(_accumulate, nodes.PMULDQ)),
    ("xop.vpmadcswd", "d w w d", partial(_accumulate, nodes.VPMADDWD)),
    ("xop.vpmacswd", "d w w d", as_node(own.VPMACS_ODD)),
    ("xop.vpmacsdqh", "q d d q", as_node(own.VPMACS_ODD)),
    ("xop.vpmacss{ww,dd}", "t t t t", as_node(own.VPMACSS)),
    ("xop.vpmacssdql", "q d d q", as_node(own.VPMACSS)),
    ("xop.vpmacsswd", "d w w d", as_node(own.VPMACSS_ODD)),
    ("xop.vpmacssdqh", "q d d q", as_node(own.VPMACSS_ODD)),
    ("xop.vpmadcsswd", "d w w d", as_node(own.VPMADCSS)),
]
