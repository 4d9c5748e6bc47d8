"""The instructions on vectors that have no VEX form. Permutes are in `shuffles`."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations, product

from dag import ops
from dag.analysis.pattern_match import is_sole_use
from dag.node import Node
from dag.types import CHAIN, ValueType, i8, i16, i32, i64
from isel.patterns import ADDRESS, ANY, RowOptions, accesses, lane_of
from x86 import nodes as x86
from x86.avx512 import float_nodes, nodes
from x86.avx512.mask_rows import masked_move, masked_types, zero
from x86.instructions import all_ones, has_varying_count, shift_count, wrapped_count
from x86.masked import gives_zeros, indexed_by
from x86.moves import vector_types
from x86.registers import MASKS, XMM, vector_sizes, view_for
from x86.table import FLOATS, INTEGERS, UNARY, Table, suffix

_WIDE, _FROM_16 = INTEGERS[2:], INTEGERS[1:]
_ACCUMULATING = "{d:v}, {1:v}, {2:v/v}"
_CLEARED_MASK = MASKS[-1]
"""A gather or scatter clears its mask."""


def add_integer_rows(t: Table) -> None:
    for op in (ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX):
        t.packed_evex(op, i64, f"p{op.name[1:]}{op.name[0]}q")
    t.packed_evex(ops.ABS, i64, f"pabsq {UNARY}")
    t.packed_evex(ops.MUL, i64, "pmullq", cost=30)
    t.packed_evex((ops.SRA, ANY, shift_count), i64, "psraq {d:v}, {0:v/v}, {1}")
    t.packed_evex(x86.SHIFT_ALL_BY[ops.SRA], i64, "psraq {d:v}, {0:v}, {1:x/16}")
    for op, name in ((ops.SHL, "sll"), (ops.SRL, "srl"), (ops.SRA, "sra")):
        lanes = (i16, i64) if op is ops.SRA else (i16,)
        t.packed_evex(x86.SHIFT_EACH_BY[op], lanes, f"p{name}v#")
        t.packed_evex(op, lanes, f"p{name}v#", when=has_varying_count)
    t.packed_evex((ops.ROTL, ANY, wrapped_count), _WIDE, f"prol# {UNARY}, {{1}}")
    t.packed_evex(ops.ROTL, _WIDE, "prolv#")
    t.packed_evex((ops.ROTL, ANY, (ops.SUB, zero, ANY)), _WIDE, "prorv# {d:v}, {0:v}, {2:v/v}")
    for op, name, kept in ((ops.FSHL, "pshld", 0), (ops.FSHR, "pshrd", 1)):
        operands = f"{{d:v}}, {{{kept}:v}}, {{{1 - kept}:v/v}}, {{2}}"
        t.packed_evex((op, ANY, ANY, wrapped_count), _FROM_16, f"{name}# {operands}")
        asm = f"{name}v# {{d:v}}, {{{1 - kept}:v}}, {{2:v/v}}"
        t.packed_evex((op, ANY, ANY, ANY), _FROM_16, asm, tied=kept)
    t.packed_evex(ops.CTLZ, _WIDE, f"plzcnt# {UNARY}")
    t.packed_evex(ops.CTPOP, INTEGERS, f"popcnt# {UNARY}")
    t.packed_evex(nodes.CONFLICT, _WIDE, f"pconflict# {UNARY}", cost=100)
    t.packed_evex(nodes.MULTISHIFT, i8, "pmultishiftqb")
    asm = f"pternlogd {_ACCUMULATING}, {{3}}"
    t.packed_evex((nodes.VPTERNLOG, ANY, ANY, ANY), i32, asm, tied=0, immediate=lane_of)
    t.packed_evex((ops.XOR, ANY, all_ones), INTEGERS, "pternlogd {d:v}, {d:v}, {0:v/v}, 85")
    for lane, each in ((i32, nodes.DOT_PRODUCTS), (i64, nodes.PRODUCTS_OF_52_BITS)):
        for name, op in each.items():
            t.packed_evex((op, ANY, ANY, ANY), lane, f"{name} {_ACCUMULATING}", tied=0)
    for lane in INTEGERS:
        kind = suffix(lane)
        asm = f"pbroadcast{kind} {{d:v}}, {{0:{'q' if lane is i64 else 'd'}/{lane.bytes}}}"
        t.packed_evex((x86.BROADCAST, ANY), lane, asm)
        for size in vector_sizes(t.features)[lane in _WIDE :]:
            asm = f"perm{kind} {{d:v}}, {{1:v}}, {{0:v/v}}"
            t.evex((x86.VPERMV, ANY, ANY), lane.with_size(size), asm)
        for asm, more in two_source_forms(kind):
            t.packed_evex((nodes.VPERMV3, ANY, ANY, ANY), lane, asm, **more)


def two_source_forms(kind: str) -> list[tuple[str, RowOptions]]:
    """One overwrites the first source, and the other the indices."""
    return [
        (
            f"permt2{kind} {{d:v}}, {{2:v}}, {{1:v/v}}",
            {"tied": 0, "when": lambda node: is_sole_use(node.operands[0])},
        ),
        (f"permi2{kind} {{d:v}}, {{0:v}}, {{1:v/v}}", {"tied": 2}),
    ]


def add_float_rows(t: Table) -> None:
    t.packed_evex(float_nodes.SCALEF, FLOATS, "scalefp#")
    t.packed_evex(float_nodes.FGETEXP, FLOATS, f"getexpp# {UNARY}")
    for op, name in ((float_nodes.VGETMANT, "getmant"), (float_nodes.VRNDSCALE, "rndscale")):
        t.packed_evex((op, ANY), FLOATS, f"{name}p# {UNARY}, {{1}}", immediate=lane_of)


def add_conversion_rows(t: Table) -> None:
    for real, whole, sign in product(FLOATS, _WIDE, ("", "u")):
        to_float, to_integer = (
            (ops.UINT_TO_FP, ops.FP_TO_UINT) if sign else (ops.SINT_TO_FP, ops.FP_TO_SINT)
        )
        kind, view = suffix(real), suffix(whole)
        if sign or whole is i64:
            t.converting(to_float, whole, real, f"cvt{sign}{view}q2p{kind}", "avx512f")
            t.converting(to_integer, real, whole, f"cvttp{kind}2{sign}{view}q", "avx512f")
        if sign:
            asm = f"cvtusi2s{kind} {{d:x}}, {{d:x}}, {{0:{view}/{whole.bytes}}}"
            t.sse((to_float, whole), real, asm, "avx512f")
            asm = f"cvtts{kind}2usi {{d:{view}}}, {{0:x/{real.bytes}}}"
            t.sse((to_integer, real), whole, asm, "avx512f")
    for op, name, wholes in (
        (x86.CVTTP2SI, "cvttp#2", [i64]),
        (x86.CVTP2SI, "cvtp#2", [i64]),
        (float_nodes.CVTTP2UI, "cvttp#2u", _WIDE),
        (float_nodes.CVTP2UI, "cvtp#2u", _WIDE),
    ):
        for real, whole in product(FLOATS, wholes):
            mnemonic = f"{name.replace('#', suffix(real))}{suffix(whole)}q"
            t.converting(op, real, whole, mnemonic, "avx512f")
    for (narrow, wide), size in product(combinations(INTEGERS, 2), vector_sizes(t.features)):
        source, stored = wide.with_size(size), size // wide.bits * narrow.bytes
        result = narrow.with_size(max(XMM, 8 * stored))
        for op, clamp in ((ops.TRUNCATE_SSAT_S, "s"), (ops.TRUNCATE_USAT_U, "us")):
            name = f"pmov{clamp}{suffix(wide)}{suffix(narrow)}"
            t.evex((op, source), result, f"{name} {{d:{view_for(result.size)}}}, {{0:v}}", size)
            asm, when = f"{name} {{1:/{stored}}}, {{0:v}}", _stores(result, stored)
            t.evex((ops.STORE, (op, source), ADDRESS), CHAIN, asm, size, when=when)


def _stores(type_: ValueType, size: int) -> Callable[[Node], bool]:
    return lambda store: accesses(size)(store) and store.operands[1].type is type_


def add_memory_rows(t: Table) -> None:
    for type_, mask in masked_types(t):
        kind, size = suffix(type_.scalar), type_.size
        compress, expand = (
            f"{name}p{kind}" if type_.is_float else f"p{name}{kind}"
            for name in ("compress", "expand")
        )
        for op, name in ((ops.MLOAD, masked_move(type_)), (ops.EXPAND_LOAD, expand)):
            asm = f"{name} {{d:v}}{{1:m}}{{z}}, {{0:/v}}"
            t.evex((op, ADDRESS, mask), type_, asm, when=gives_zeros)
            asm = asm.replace("{z}", "")
            t.evex((op, ADDRESS, mask, ANY), type_, asm, when=lambda x: not gives_zeros(x), tied=2)
        for op, name in ((ops.MSTORE, masked_move(type_)), (ops.COMPRESS_STORE, compress)):
            t.evex((op, type_, ADDRESS, mask), CHAIN, f"{name} {{1:/v}}{{2:m}}, {{0:v}}", size)
        for op, name in ((nodes.COMPRESS, compress), (nodes.EXPAND, expand)):
            t.evex((op, ANY, mask, zero), type_, f"{name} {{d:v}}{{1:m}}{{z}}, {{0:v}}")
            t.evex((op, ANY, mask, ANY), type_, f"{name} {{d:v}}{{1:m}}, {{0:v}}", tied=2)
    for type_ in (type_ for type_ in vector_types(t) if type_.bits >= 32):
        _add_indexed_rows(t, type_, type_.with_bits(1))


def _add_indexed_rows(t: Table, type_: ValueType, mask: ValueType) -> None:
    kind = f"p{suffix(type_.scalar)}" if type_.is_float else suffix(type_.scalar)
    for lane, size in product(_WIDE, vector_sizes(t.features)):
        lanes = size // max(lane.bits, type_.bits)
        if type_.size != max(XMM, lanes * type_.bits):
            continue
        index = lane.with_size(max(XMM, lanes * lane.bits))
        prefix, view = "p" * (not type_.is_float), view_for(index.size)
        t.evex(
            (ops.MGATHER, ADDRESS, mask, ANY),
            type_,
            f"{prefix}gather{suffix(lane)}{kind} {{d:v}}{{1:m}}, {{0:{view}}}",
            when=indexed_by(index),
            tied=2,
            writes_early=True,
            fixed={1: _CLEARED_MASK},
            clobbers=(_CLEARED_MASK,),
        )
        t.evex(
            (ops.MSCATTER, type_, ADDRESS, mask),
            CHAIN,
            f"{prefix}scatter{suffix(lane)}{kind} {{1:{view}}}{{2:m}}, {{0:v}}",
            type_.size,
            when=indexed_by(index),
            fixed={2: _CLEARED_MASK},
            clobbers=(_CLEARED_MASK,),
        )
