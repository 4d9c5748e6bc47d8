"""The floating-point instructions."""

from __future__ import annotations

from aarch64 import nodes
from aarch64.instructions import SIGNS, by_element
from aarch64.table import BINARY, FLOATS, UNARY, Table, vector_types
from dag import floats, ops
from dag.analysis.pattern_match import splat_value
from dag.node import Node
from dag.types import f32, f64, i16, i32, i64
from isel.patterns import ANY, Pattern, Subpattern, lane_of

ROUNDINGS = {"m": ops.FFLOOR, "p": ops.FCEIL, "z": ops.FTRUNC, "a": ops.FROUND, "n": ops.FROUNDEVEN}
_NEGATED = (ops.FNEG, ANY)
_ELEMENT = (ops.EXTRACT, ANY, lane_of)


def add_float_rows(t: Table) -> None:
    for op in (ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV):
        t.real(op, op.name)
    for op in (ops.FMINNUM, ops.FMAXNUM, ops.FMINIMUM, ops.FMAXIMUM):
        t.real(op, nodes.FOLDS[op])
    for op, name in ((nodes.FMULX, "fmulx"), (nodes.FRECPS, "frecps"), (nodes.FRSQRTS, "frsqrts")):
        t.real(op, name)
    for op in (ops.FNEG, ops.FABS, ops.FSQRT):
        t.real(op, f"{op} {UNARY}")
    for letter, op in ROUNDINGS.items():
        t.real(op, f"frint{letter} {UNARY}")
    t.real((ops.FABS, (ops.FSUB, ANY, ANY)), f"fabd {BINARY}")
    for lane in FLOATS:
        t.add((ops.FNEG, (ops.FMUL, ANY, ANY)), lane, "fnmul {d:S}, {0:S}, {1:S}")
        for op, name in ((ops.FMUL, "fmul"), (nodes.FMULX, "fmulx")):
            asm = f"{name} {UNARY}, {{1:E}}[{{2}}]"
            t.packed((op, ANY, by_element(lane)), [lane], asm)
            t.add((op, ANY, _ELEMENT), lane, asm.replace(":V", ":S"))


def _by_element(element: Pattern) -> list[tuple[Pattern, str]]:
    """Fused forms with an element as either factor. The addend is leaf 3."""
    forms: list[tuple[Pattern, str]] = []
    for name, other, picked in (
        ("fmla", ANY, element),
        ("fmls", _NEGATED, element),
        ("fmls", ANY, (ops.FNEG, element)),
        ("fmls", ANY, (element[0], _NEGATED, element[2]) if element is _ELEMENT else None),
    ):
        if picked is not None:
            forms.append(((ops.FMA, other, picked, ANY), f"{name} {UNARY}, {{1:E}}[{{2}}]"))
            forms.append(
                ((ops.FMA, picked, other, ANY), f"{name} {{d:V}}, {{2:V}}, {{0:E}}[{{1}}]")
            )
    return forms


def add_fused_rows(t: Table) -> None:
    factors: list[tuple[Subpattern, Subpattern]] = [(ANY, ANY), (_NEGATED, ANY), (ANY, _NEGATED)]
    addends: list[Subpattern] = [ANY, _NEGATED]
    for lane in FLOATS:
        for pattern, asm in _by_element(by_element(lane)):
            t.packed(pattern, [lane], asm, tied=3)
        for pattern, asm in _by_element(_ELEMENT):
            t.add(pattern, lane, asm.replace(":V", ":S"), tied=3)
        for pair in factors:
            subtracts = _NEGATED in pair
            t.packed((ops.FMA, *pair, ANY), [lane], "fmls" if subtracts else "fmla", tied=2)
            names = ("fmsub", "fnmadd") if subtracts else ("fmadd", "fnmsub")
            for name, addend in zip(names, addends):
                t.add((ops.FMA, *pair, addend), lane, f"{name} {{d:S}}, {{0:S}}, {{1:S}}, {{2:S}}")


def _saturates_fully(node: Node) -> bool:
    return node.attr in (None, node.type.bits)


def _fraction_bits(node: Node, direction: int) -> int | None:
    """n, for the constant 2^n, or 2^-n, that scales a fixed-point number."""
    bits, value = node.type.bits, splat_value(node) or 0
    exponent, fraction = divmod(value, 1 << floats.FRACTION_BITS[bits])
    count = (exponent - floats.exponent_bias(bits)) * direction
    return count if not fraction and 0 < count <= bits else None


def add_conversion_rows(t: Table) -> None:
    pairs = [(type_, type_.integer, "{d:V}, {0:V}") for type_ in vector_types(FLOATS)]
    pairs += [(real, whole, "") for real in FLOATS for whole in (i32, i64)]
    for real, whole, operands in pairs:
        general = "x" if whole is i64 else "w"
        to_whole = operands or f"{{d:{general}}}, {{0:S}}"
        to_real = operands or f"{{d:S}}, {{0:{general}}}"
        for is_signed, s in SIGNS:
            op = ops.SINT_TO_FP if is_signed else ops.UINT_TO_FP
            t.add((op, whole), real, f"{s}cvtf {to_real}")
            forms: list[tuple[Subpattern, str]] = [(real, f"z{s} {to_whole}")]
            forms += [((way, real), f"{letter}{s} {to_whole}") for letter, way in ROUNDINGS.items()]
            if real.bits == whole.bits:
                pattern = (ops.FMUL, (op, whole), lambda node: _fraction_bits(node, -1))
                t.add(pattern, real, f"{s}cvtf {to_real}, #{{1}}")
                scaled = (ops.FMUL, real, lambda node: _fraction_bits(node, 1))
                forms.append((scaled, f"z{s} {to_whole}, #{{1}}"))
            plain = ops.FP_TO_SINT if is_signed else ops.FP_TO_UINT
            for op in (plain, ops.FP_TO_SINT_SAT if is_signed else ops.FP_TO_UINT_SAT):
                for source, asm in forms:
                    t.add((op, source), whole, "fcvt" + asm, real, when=_saturates_fully)
    t.add((ops.FP_EXTEND, ANY), f64, "fcvt {d:d}, {0:s}")
    t.add((ops.FP_ROUND, ANY), f32, "fcvt {d:s}, {0:d}")
    t.long(lambda x: (ops.FP_EXTEND, x), [f64], "fcvtl {d:Q}, {0:N}")
    t.long(lambda x: (ops.FP16_TO_FP, x), [f32], "fcvtl {d:Q}, {0:N}")
    t.narrow((ops.FP_ROUND, ANY), [f32], "fcvtn {d:D}, {0:W}")
    t.narrow((nodes.FCVTXN, ANY), [f32], "fcvtxn {d:D}, {0:W}")
    t.narrow((ops.FP_TO_FP16, ANY), [i16], "fcvtn {d:D}, {0:W}")
