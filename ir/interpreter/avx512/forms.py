"""Finds an intrinsic in the table, and wraps its definition in its mask and rounding."""

from __future__ import annotations

import re
from functools import cache

from ir.errors import UnsupportedError
from ir.interpreter.avx512 import table
from ir.interpreter.avx512.expansion import Definition, Expansion, Vector, join
from ir.intrinsics import base_name, spellings
from ir.values import Function, Instruction

_NAME = re.compile(r"llvm\.x86\.(?:avx512\.|(?=vgf2p8|pclmulqdq\.512))(.*?)(?:\.(?:128|256|512))?")
_AS_AT_THE_START = {4: "roundeven", 8: "roundeven"}
_ROUNDINGS = {
    "r": _AS_AT_THE_START | {9: "floor", 10: "ceil", 11: "trunc"},
    "s": _AS_AT_THE_START | {12: "roundeven"},
}


@cache
def forms() -> dict[str, tuple[list[str], Definition]]:
    return {
        name: (layout.split(), definition)
        for names, layout, definition in table.rows()
        for name in spellings(names)
    }


def table_name(name: str) -> str | None:
    found = _NAME.fullmatch(name)
    return found and base_name(f"llvm.{found[1]}").removeprefix("llvm.")


def expansion_of(call: Instruction) -> Expansion | None:
    """None for anything but an intrinsic of the table."""
    if not isinstance(call.callee, Function):
        return None
    if (name := table_name(call.callee.name)) is None or name not in forms():
        return None
    try:
        expansion = Expansion(call)
        _spell_out(expansion, *forms()[name])
    except (TypeError, ValueError, LookupError, ArithmeticError):
        # A file may declare an intrinsic with any signature.
        message = f"@{call.callee.name} is not supported with these operands"
        raise UnsupportedError(message, call.location) from None
    return expansion


def _spell_out(expansion: Expansion, layout: list[str], definition: Definition) -> None:
    if len(expansion.operands) == len(layout) - 1 and layout[-1] in _ROUNDINGS:
        layout = layout[:-1]
    words = list(zip(layout, expansion.operands, strict=True))
    roles = {role: operand for word, operand in words for role in word}
    for role in roles.keys() & _ROUNDINGS:
        expansion.rounding = _rounding(roles[role], _ROUNDINGS[role])
    lanes = slice(1 if "u" in roles else None)
    operands = (
        each.recut(1) if word == "m" else each if each.count == 1 else each[lanes]
        for word, each in words
        if word == "m" or "x" in word
    )
    result = definition(*operands)
    if "k" in roles:
        result = _masked(result, roles["k"].recut(1)[: result.count], roles.get("o"))
    if "u" in roles:
        result = join(result, roles["u"][1:])
    if expansion.count or result.count:
        count = expansion.count * expansion.width // result.width
        expansion.result = result.zero_padded(count).recut(expansion.width).value


def _rounding(operand: Vector, known: dict[int, str]) -> str:
    if operand.immediate not in known:
        call = operand.expansion.call
        assert isinstance(call.callee, Function)
        message = f"{operand.immediate} is not a rounding operand of @{call.callee.name}"
        raise UnsupportedError(message, call.location)
    return known[operand.immediate]


def _masked(result: Vector, mask: Vector, old: Vector | None) -> Vector:
    if result.width == 1:
        return result & mask
    return mask.select(result, 0 if old is None else old[: result.count])
