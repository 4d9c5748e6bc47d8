"""The instructions that only an intrinsic asks for."""

from __future__ import annotations

from dag.node import Node
from dag.types import CHAIN, f32, f64, i16, i32, i64
from isel.patterns import ADDRESS, ANY, Immediate, has_immediate
from x86.intrinsics import nodes as own
from x86.registers import XMM, vector_sizes, view_for
from x86.table import BINARY, FLOATS, UNARY, Table, suffix


def _control(bits: int) -> Immediate:
    def immediate(node: Node) -> int:
        return node.immediate % (1 << bits)

    return immediate


def add_intrinsic_rows(t: Table) -> None:
    _add_float_rows(t)
    _add_integer_rows(t)
    t.add((own.FENCE,), CHAIN, "{0}", immediate=lambda node: node.attr_as(str))
    t.add((own.CLFLUSH, ADDRESS), CHAIN, "clflush {0:/1}")
    t.sse((own.MASKMOVDQU, ANY, ANY, ANY), CHAIN, "maskmovdqu {0:x}, {1:x}", fixed={2: "rdi"})


def _add_float_rows(t: Table) -> None:
    for lane in FLOATS:
        type_, operands = lane.with_size(XMM), f"{{d:x}}, {{0:x!}}, {{1:x/{lane.bytes}}}"
        for op, name in ((own.FMINS, "min"), (own.FMAXS, "max")):
            t.sse((op, ANY, ANY), type_, f"{name}s{suffix(lane)} {operands}")
        for op, name, feature in ((own.FSETCC, "cmp", "sse2"), (own.ROUNDS, "round", "sse4.1")):
            asm = f"{name}s{suffix(lane)} {operands}, {{2}}"
            t.sse((op, ANY, ANY), type_, asm, feature, immediate=_control(4))
    singles = f32.with_lanes(4)
    t.sse((own.VFPROUNDS, ANY, ANY), singles, "cvtsd2ss {d:x}, {0:x!}, {1:x/8}")
    t.sse((own.VFPROUND, ANY), singles, f"cvtpd2ps {UNARY}")
    for op, name in ((own.CVTPD2DQ, "cvtpd2dq"), (own.CVTTPD2DQ, "cvttpd2dq")):
        t.sse((op, ANY), i32.with_lanes(4), f"{name} {UNARY}")
    for size in vector_sizes(t.features):
        halves = i16.with_size(max(XMM, size // 2))
        asm = f"cvtps2ph {{d:{view_for(halves.size)}}}, {{0:v}}, {{1}}"
        t.sse((own.CVTPS2PH, f32.with_size(size)), halves, asm, "f16c", size, immediate=_control(3))
    t.packed(own.DPP, f32, f"dpps {BINARY}, {{2}}", "sse4.1", immediate=_control(8))
    asm = f"dppd {BINARY}, {{2}}"
    t.sse((own.DPP, ANY, ANY), f64.with_lanes(2), asm, "sse4.1", immediate=_control(8))
    t.packed(own.VFRCZ, FLOATS, f"frczp# {UNARY}", "xop")


def _add_integer_rows(t: Table) -> None:
    t.packed(own.MPSADBW, i16, f"mpsadbw {BINARY}, {{2}}", "sse4.1", immediate=_control(8))
    for op, name in ((own.EXTRQ, "extrq"), (own.INSERTQ, "insertq")):
        t.add((op, ANY, ANY), i64.with_lanes(2), f"{name} {{d:x}}, {{1:x}}", "sse4a", tied=0)
    for view, bits in zip("bwdq", (8, 16, 32, 64)):
        type_ = i64 if bits == 64 else i32
        t.add(
            (own.CRC32, ANY, ANY),
            type_,
            f"crc32 {{d:{suffix(type_)}}}, {{1:{view}/{bits // 8}}}",
            "crc32" if "crc32" in t.features else "sse4.2",
            tied=0,
            when=has_immediate(bits),
        )
    asm = f"pclmulqdq {BINARY}, {{2}}"
    t.packed(own.PCLMULQDQ, i64, asm, "pclmul", wide="vpclmulqdq", immediate=_control(8))
    for type_ in (i32, i64):
        view, memory = suffix(type_), f"{suffix(type_)}/{type_.bytes}"
        for name, op in own.BIT_FIELDS.items():
            first, second = (view, memory) if op in (own.PDEP, own.PEXT) else (memory, view)
            asm = f"{name} {{d:{view}}}, {{0:{first}}}, {{1:{second}}}"
            t.add((op, ANY, ANY), type_, asm, "bmi" if op is own.BEXTR else "bmi2")
    for op, lane, name in (
        (own.VPMACS_ODD, i32, "pmacswd"),
        (own.VPMACS_ODD, i64, "pmacsdqh"),
        (own.VPMACSS, i16, "pmacssww"),
        (own.VPMACSS, i32, "pmacssdd"),
        (own.VPMACSS, i64, "pmacssdql"),
        (own.VPMACSS_ODD, i32, "pmacsswd"),
        (own.VPMACSS_ODD, i64, "pmacssdqh"),
        (own.VPMADCSS, i32, "pmadcsswd"),
    ):
        asm = f"{name} {{d:x}}, {{0:x}}, {{1:x/16}}, {{2:x}}"
        t.sse((op, ANY, ANY, ANY), lane.with_size(XMM), asm, "xop", commutes=True)
