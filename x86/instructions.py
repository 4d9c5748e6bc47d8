"""The vector instructions that compute, `floats` aside. Permutes are in `shuffles`."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations

from dag import ops
from dag.analysis.pattern_match import is_all_ones, splat_value
from dag.node import Node
from dag.types import FLAGS, f32, f64, i8, i16, i32, i64
from isel.patterns import ANY, Fixed, Immediate, Pattern
from x86 import nodes
from x86.registers import XMM, YMM, vector_sizes
from x86.table import BINARY, FLOATS, INTEGERS, TERNARY, UNARY, Table, suffix

_NARROW, _UP_TO_32, _FROM_16 = INTEGERS[:2], INTEGERS[:3], INTEGERS[1:]
_XOP_PREDICATES = {"lt": 0, "le": 1, "gt": 2, "ge": 3, "eq": 4, "ne": 5}
_SHIFT_NAMES = {ops.SHL: "sll", ops.SRL: "srl", ops.SRA: "sra"}


def all_ones(node: Node) -> int | None:
    return -1 if is_all_ones(node) else None


def _one(node: Node) -> int | None:
    return 1 if splat_value(node) == 1 else None


def shift_count(node: Node) -> int | None:
    value = splat_value(node)
    return None if value is None else min(value, 255)


def wrapped_count(node: Node) -> int | None:
    value = splat_value(node)
    return None if value is None else value % node.type.bits


def _on_floats(node: Node) -> bool:
    """Whether logic should stay in the floating-point domain."""
    return any(x.op is ops.BITCAST and x.operands[0].type.is_float for x in node.operands)


def _starts_with_constant(node: Node) -> bool:
    return node.operands[0].op is ops.CONSTANT


def _is(condition: str) -> Callable[[Node], bool]:
    return lambda node: node.condition == condition and not node.operands[0].type.is_float


def add_integer_rows(t: Table) -> None:
    t.packed(ops.ADD, INTEGERS, "padd#")
    t.packed(ops.SUB, INTEGERS, "psub#")
    t.packed(ops.SADDSAT, _NARROW, "padds#")
    t.packed(ops.UADDSAT, _NARROW, "paddus#")
    t.packed(ops.SSUBSAT, _NARROW, "psubs#")
    t.packed(ops.USUBSAT, _NARROW, "psubus#")
    t.packed(ops.AVGCEILU, _NARROW, "pavg#")
    t.packed(ops.ABS, _UP_TO_32, f"pabs# {UNARY}", "ssse3")
    t.packed(nodes.PSIGN, _UP_TO_32, "psign#", "ssse3")
    for op in (ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX):
        for lane in _UP_TO_32:
            is_old = lane is (i16 if op.name[0] == "s" else i8)
            t.packed(op, lane, f"p{op.name[1:]}{op.name[0]}#", "sse2" if is_old else "sse4.1")
    t.packed(ops.MUL, i16, "pmullw")
    t.packed(ops.MUL, i32, "pmulld", "sse4.1", cost=20)
    t.packed(ops.MULHS, i16, "pmulhw")
    t.packed(ops.MULHU, i16, "pmulhuw")
    t.packed(nodes.MULHRS, i16, "pmulhrsw", "ssse3")
    t.packed(nodes.PMULUDQ, i64, "pmuludq")
    t.packed(nodes.PMULDQ, i64, "pmuldq", "sse4.1")
    t.packed(nodes.VPMADDWD, i32, "pmaddwd")
    t.packed(nodes.VPMADDUBSW, i16, "pmaddubsw", "ssse3")
    t.packed(nodes.PSADBW, i64, "psadbw")
    t.packed(nodes.PACKSS, i8, "packsswb")
    t.packed(nodes.PACKSS, i16, "packssdw")
    t.packed(nodes.PACKUS, i8, "packuswb")
    t.packed(nodes.PACKUS, i16, "packusdw", "sse4.1")
    t.packed(nodes.HADD, (i16, i32), "phadd#", "ssse3")
    t.packed(nodes.HSUB, (i16, i32), "phsub#", "ssse3")
    t.packed(nodes.HADDS, i16, "phaddsw", "ssse3")
    t.packed(nodes.HSUBS, i16, "phsubsw", "ssse3")
    t.sse((nodes.PHMINPOS, ANY), i32.with_lanes(4), f"phminposuw {UNARY}", "sse4.1")

    def is_less(node: Node) -> bool:
        """XOP's own comparison can read its second operand from memory."""
        return _is("slt")(node) and not ("xop" in t.features and node.type.size == XMM)

    for lane in INTEGERS:
        is_wide, compare = lane is i64, (ops.SETCC, ANY, ANY)
        equal, greater = ("sse4.1", "sse4.2") if is_wide else ("sse2", "sse2")
        t.packed(compare, lane, "pcmpeq#", equal, when=_is("eq"), commutes=True)
        t.packed(compare, lane, "pcmpgt#", greater, when=_is("sgt"))
        t.packed(compare, lane, "pcmpgt# {d:v}, {1:v!}, {0:v/v}", greater, when=is_less)
    for narrow, wide in combinations(INTEGERS, 2):
        name = f"pmovsx{suffix(narrow)}{suffix(wide)}"
        t.converting(ops.SIGN_EXTEND, narrow, wide, name, "sse4.1")


def add_shift_rows(t: Table) -> None:
    # More units add than shift.
    t.packed((ops.SHL, ANY, _one), _FROM_16, "padd# {d:v}, {0:v!}, {0:v}")
    for op, name in _SHIFT_NAMES.items():
        lanes = _FROM_16[:2] if op is ops.SRA else _FROM_16
        # Only EVEX can shift what is in memory.
        for lane in lanes:
            may_load = t.features >= {"avx512vl", "avx512bw" if lane is i16 else "avx512f"}
            source = "{0:v/v}" if may_load else "{0:v!}"
            t.packed((op, ANY, shift_count), lane, f"p{name}# {{d:v}}, {source}, {{1}}")
        t.packed(nodes.SHIFT_ALL_BY[op], lanes, f"p{name}# {{d:v}}, {{0:v!}}, {{1:x/16}}")
        t.packed(nodes.SHIFT_EACH_BY[op], lanes[1:], f"p{name}v#", "avx2")
        t.packed(op, lanes[1:], f"p{name}v#", "avx2", when=has_varying_count)


def has_varying_count(node: Node) -> bool:
    return splat_value(node.operands[1]) is None


def add_logic_rows(t: Table) -> None:
    and_not: Pattern = (ops.AND, (ops.XOR, ANY, all_ones), ANY)
    patterns: dict[str, Pattern] = {op.name: (op, ANY, ANY) for op in ops.LOGIC}
    for name, pattern in {"andn": and_not, **patterns}.items():
        operands = BINARY.replace("{1", "{2") if pattern is and_not else BINARY
        commutes = pattern is not and_not
        for lane in INTEGERS:
            for size in vector_sizes(t.features):
                type_, has_own = lane.with_size(size), size == XMM or "avx2" in t.features
                when = _on_floats if has_own else None
                if lane.bits >= 32 or not has_own:
                    t.sse(pattern, type_, f"{name}ps {operands}", commutes=commutes, when=when)
                if has_own:
                    t.sse(pattern, type_, f"p{name} {operands}", commutes=commutes)
    blends = {i8: "pblendvb", f32: "blendvps", f64: "blendvpd"}
    for lane, name in (*blends.items(), (i32, blends[f32]), (i64, blends[f64])):
        asm, wide = f"{name} {{d:v}}, {{2:v!}}, {{1:v/v}}, {{0:v}}", "avx2" if lane is i8 else "avx"
        fixed: Fixed = {} if "avx" in t.features else {0: "xmm0"}
        t.packed((nodes.BLENDV, ANY, ANY, ANY), lane, asm, "sse4.1", wide, fixed=fixed)
    t.packed(nodes.PSHUFB, i8, "pshufb", "ssse3")
    t.packed(nodes.VPERMILPV, i32, "permilps", "avx", "avx")
    t.packed(nodes.VPERMILPV, i64, "permilpd", "avx", "avx")
    for name, when in (("permps", _on_floats), ("permd", None)):
        asm = f"{name} {{d:v}}, {{1:v}}, {{0:v/v}}"
        t.sse((nodes.VPERMV, ANY, ANY), i32.with_lanes(8), asm, "avx2", when=when)
    for size, feature in ((XMM, "sse4.1"), (YMM, "avx")):
        for op, lane, name in (
            (nodes.PTEST, i64, "ptest"),
            (nodes.TESTP, i32, "testps"),
            (nodes.TESTP, i64, "testpd"),
        ):
            needs = feature if op is nodes.PTEST else "avx"
            t.sse((op, lane.with_size(size), ANY), FLAGS, f"{name} {{0:v}}, {{1:v/v}}", needs, size)
        for lane, name in ((i8, "pmovmskb"), (i32, "movmskps"), (i64, "movmskpd")):
            needs = "sse2" if size == XMM else "avx2" if lane is i8 else "avx"
            t.sse(
                (ops.SIGN_MASK, lane.with_size(size)), i32, f"{name} {{d:d}}, {{0:v}}", needs, size
            )


def add_xop_rows(t: Table) -> None:
    if "xop" not in t.features:
        return

    def predicate(is_unsigned: bool) -> Immediate:
        return lambda n: (
            _XOP_PREDICATES[n.condition[-2:]]
            if not n.operands[0].type.is_float and (n.condition[0] == "u") == is_unsigned
            else None
        )

    for lane in INTEGERS:
        type_, kind, by_each = lane.with_size(XMM), suffix(lane), "{d:v}, {0:v}, {1:v/v}"
        for sign in ("", "u"):
            asm = f"pcom{sign}{kind} {BINARY}, {{2}}"
            t.sse((ops.SETCC, ANY, ANY), type_, asm, immediate=predicate(bool(sign)))
        t.sse((ops.ROTL, ANY, wrapped_count), type_, f"prot{kind} {UNARY}, {{1}}")
        t.sse((ops.ROTL, ANY, ANY), type_, f"prot{kind} {by_each}")
        for op, name in ((nodes.VPSHL, "pshl"), (nodes.VPSHA, "psha")):
            asm = f"{name}{kind} {UNARY}, {{1:v}}"
            t.sse((op, ANY, ANY), type_, asm, when=_starts_with_constant)
            t.sse((op, ANY, ANY), type_, f"{name}{kind} {by_each}")
    for op, lanes in ((ops.VSELECT, (*INTEGERS, *FLOATS)), (nodes.VPCMOV, INTEGERS)):
        asm = "pcmov {d:v}, {1:v}, {2:v}, {0:v/v}"
        t.packed((op, ANY, ANY, ANY), lanes, asm, wide="avx", when=_starts_with_constant)
        t.packed((op, ANY, ANY, ANY), lanes, "pcmov {d:v}, {1:v}, {2:v/v}, {0:v}", wide="avx")
    for narrow, wide in combinations(INTEGERS, 2):
        sums = {nodes.VPHADD: "add", nodes.VPHADDU: "addu"}
        if wide.bits == 2 * narrow.bits:
            sums[nodes.VPHSUB] = "sub"
        for op, name in sums.items():
            asm = f"ph{name}{suffix(narrow)}{suffix(wide)} {UNARY}"
            t.sse((op, narrow.with_size(XMM)), wide.with_size(XMM), asm)
    t.sse((nodes.VPPERM, ANY, ANY, ANY), i8.with_lanes(16), f"pperm {TERNARY}")
    for lane in FLOATS:
        pattern, asm = (nodes.VPERMIL2, ANY, ANY, ANY), f"permil2p{suffix(lane)} {TERNARY}, {{3}}"
        t.packed(pattern, lane.integer, asm, wide="avx", immediate=lambda node: node.immediate)
    accumulating = ((i16, ops.MUL, "pmacsww"), (i32, ops.MUL, "pmacsdd"))
    for lane, op, name in (
        *accumulating,
        (i64, nodes.PMULDQ, "pmacsdql"),
        (i32, nodes.VPMADDWD, "pmadcswd"),
    ):
        asm = f"{name} {{d:v}}, {{0:v}}, {{1:v/v}}, {{2:v}}"
        t.sse((ops.ADD, (op, ANY, ANY), ANY), lane.with_size(XMM), asm, commutes=True)
