"""Python expressions for the scalar operations, where nothing unusual happens.

An integer or pointer is an unsigned `int`, and a float or double is a `float` that is no NaN. Any
other value is a `Lanes`, on which each of these expressions raises `TypeError`. That, or a guard
that fails, leaves the instruction to the operation that defines it.
"""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence
from typing import NamedTuple

from bv.arrays import ones, sign_bit
from ir.interpreter.memory import LOCALS
from ir.intrinsics import base_name
from ir.types import DOUBLE, FLOAT, PTR, FloatType, IntType, PointerType, Type
from ir.values import Function, Instruction

_SIGNS = {"add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^"}
_SIGNS |= {"fadd": "+", "fsub": "-", "fmul": "*", "fdiv": "/"}
_RELATIONS = {"eq": "==", "ne": "!=", "gt": ">", "ge": ">=", "lt": "<", "le": "<="}
_cell = array("f", [0.0])


def single(number: float) -> float:
    _cell[0] = number
    return _cell[0]


def quotient(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


HELPERS = {"single": single, "quotient": quotient, "inf": math.inf}


class Shortcut(NamedTuple):
    value: str
    guards: Sequence[str] = ()
    """They are tested first."""


def is_plain(type_: Type) -> bool:
    return isinstance(type_, IntType | PointerType) or (
        isinstance(type_, FloatType) and type_.bits > 16
    )


def signed(name: str, width: int) -> str:
    return f"(({name} ^ {sign_bit(width)}) - {sign_bit(width)})"


def shortcut(instruction: Instruction, operands: Sequence[str]) -> Shortcut | None:
    types = [instruction.type, *(each.type for each in instruction.operands)]
    name = instruction.opcode
    if isinstance(instruction.callee, Function):
        name = base_name(instruction.callee.name)
    if name == "select" and is_plain(types[1]) and not instruction.flags:
        return Shortcut("{1} if +{0} else {2}".format(*operands))
    if not all(map(is_plain, types)) or len(types) == 1:
        return None
    width, source = (getattr(each, "bits", 0) for each in types[:2])
    flags = instruction.flags - {"tail"}
    if FLOAT in types or DOUBLE in types:
        return None if flags else _of_floats(name, instruction.predicate, width, source, *operands)
    if name == "icmp":
        return _compare(instruction, source, *operands)
    if len(operands) == 2 and name in _SIGNS.keys() | {"shl"}:
        return _wrapping(name, flags, width, *operands)
    return _of_integers(name, flags, width, source, *operands)


def _fits(number: str, width: int, is_signed: bool) -> str:
    low = -sign_bit(width) if is_signed else 0
    return f"{low} <= {number} <= {low + ones(width)}"


def _wrapping(name: str, flags: frozenset[str], width: int, a: str, b: str) -> Shortcut:
    sign, guards = _SIGNS.get(name, "<<"), [f"{b} < {width}"] * (name == "shl")
    if "nuw" in flags:
        guards.append(_fits(f"{a} {sign} {b}", width, False))
    if "nsw" in flags:
        second = b if name == "shl" else signed(b, width)
        guards.append(_fits(f"{signed(a, width)} {sign} {second}", width, True))
    guards += [f"not {a} & {b}"] * ("disjoint" in flags)
    return Shortcut(f"({a} {sign} {b}) & {ones(width)}", guards)


def _compare(instruction: Instruction, width: int, a: str, b: str) -> Shortcut:
    predicate, guards = instruction.predicate, []
    if "samesign" in instruction.flags:
        guards.append(f"{a} ^ {b} < {sign_bit(width)}")
    if instruction.operands[0].type == PTR and len(predicate) == 3:
        guards.append(f"{a} < {LOCALS.start}")
    x, y = (f"{each} ^ {sign_bit(width)}" if predicate[0] == "s" else f"+{each}" for each in (a, b))
    return Shortcut(f"1 if {x} {_RELATIONS[predicate[-2:]]} {y} else 0", guards)


def _of_integers(
    name: str, flags: frozenset[str], width: int, source: int, a: str, b: str = "", c: str = ""
) -> Shortcut | None:
    mask, x, y = ones(width), signed(a, source), signed(b, source)
    match name:
        case "lshr" | "ashr":
            guards = [f"{b} < {width}"] + [f"not {a} & (1 << {b}) - 1"] * ("exact" in flags)
            return Shortcut(f"{a if name == 'lshr' else x} >> {b} & {mask}", guards)
        case "udiv" | "urem" | "sdiv" | "srem":
            top, bottom = (x, y) if name[0] == "s" else (a, b)
            whole = f"quotient({top}, {bottom})"
            guards = [f"{bottom} not in (0, -1)"] + [f"not {top} % {bottom}"] * ("exact" in flags)
            value = whole if name.endswith("div") else f"({top} - {bottom} * {whole})"
            return Shortcut(f"{value} & {mask}", guards)
        case "trunc":
            kept = (("nuw", a, False), ("nsw", x, True))
            return Shortcut(f"{a} & {mask}", [_fits(n, width, s) for f, n, s in kept if f in flags])
        case "zext" | "freeze":
            return Shortcut(f"+{a}", [f"{a} < {sign_bit(source)}"] * ("nneg" in flags))
        case "sext":
            return Shortcut(f"{x} & {mask}")
        case "ptrtoint":
            return Shortcut(f"{a} & {mask}", [f"{a} < {LOCALS.start}"])
        case "llvm.umin" | "llvm.umax":
            return Shortcut(f"{name[-3:]}({a}, {b})")
        case "llvm.smin" | "llvm.smax":
            return Shortcut(f"{name[-3:]}({x}, {y}) & {mask}")
        case "llvm.abs":
            return Shortcut(f"abs({x})", [f"{a} != {sign_bit(width)}"])
        case "llvm.uadd.sat":
            return Shortcut(f"min({a} + {b}, {mask})")
        case "llvm.usub.sat":
            return Shortcut(f"max({a} - {b}, 0)")
        case "llvm.sadd.sat" | "llvm.ssub.sat":
            exact = f"{x} {_SIGNS[name[6:9]]} {y}"
            return Shortcut(f"min(max({exact}, {-sign_bit(width)}), {mask >> 1}) & {mask}")
        case "llvm.fshl":
            return Shortcut(f"({a} << {width} | {b}) << {c} % {width} >> {width} & {mask}")
        case "llvm.fshr":
            return Shortcut(f"({a} << {width} | {b}) >> {c} % {width} & {mask}")
        case "llvm.ctpop":
            return Shortcut(f"(+{a}).bit_count()")
        case "llvm.ctlz":
            return Shortcut(f"{width} - {a}.bit_length()", [f"+{a}"])
        case "llvm.cttz":
            return Shortcut(f"({a} & -{a}).bit_length() - 1", [f"+{a}"])
        case "llvm.bswap":
            return Shortcut(f"int.from_bytes((+{a}).to_bytes({width // 8}, 'little'), 'big')")
    return None


def _of_floats(
    name: str, predicate: str, width: int, source: int, a: str, b: str = "", c: str = ""
) -> Shortcut | None:
    def rounded(exact: str, *guards: str) -> Shortcut:
        """A double has room enough that rounding to it first does not change a float."""
        return Shortcut("single(t)" if width == 32 else "t", [*guards, f"(t := {exact}) == t"])

    match name:
        case "fadd" | "fsub" | "fmul" | "fdiv":
            return rounded(f"{a} {_SIGNS[name]} {b}", *[f"+{b}"] * (name == "fdiv"))
        case "llvm.fmuladd" | "llvm.fma":
            # Fusing makes no difference if the product is exact.
            factors = [f"single(+{each}) == {each}" for each in (a, b)]
            fits = f"single({a} * {b}) == {a} * {b}"
            return rounded(f"{a} * {b} + {c}", *([fits] if width == 32 else factors))
        case "fneg":
            return Shortcut(f"-{a}")
        case "llvm.fabs":
            return Shortcut(f"abs({a})")
        case "fpext" | "fptrunc":
            return rounded(f"+{a}")
        case "fcmp" if predicate[1:] in _RELATIONS:
            return Shortcut(f"1 if +{a} {_RELATIONS[predicate[1:]]} +{b} else 0")
        case "sitofp" | "uitofp":
            number = signed(a, source) if name[0] == "s" else f"+{a}"
            return rounded(f"float({number})", _fits(number, 53, True))
        case "fptosi" | "fptoui":
            return Shortcut(f"int({a}) & {ones(width)}", [_fits(a, width, name[4] == "s")])
    return None
