"""Operands, read from Capstone's text."""

from __future__ import annotations

import re
import struct
from functools import lru_cache
from typing import Literal, NamedTuple

from difftest.isa.aarch64.flags import CONDITIONS
from difftest.isa.processor import NotModelled

LANE_BITS = {"b": 8, "h": 16, "s": 32, "d": 64, "q": 128}
_NICKNAMES = {"fp": "x29", "lr": "x30"}
_OPERAND = re.compile(r"\{[^}]*\}(?:\[\w+\])?|\[[^]]*\]!?|[^,\s][^,]*")
_GENERAL = re.compile(r"([wx])(\d+|zr)|(w?)sp")
_SCALAR = re.compile(r"([bhsdq])(\d+)")
_VECTOR = re.compile(r"(v\d+)\.(\d*)([bhsdq])(?:\[(\w+)\])?")
_INTEGER = re.compile(r"#(-?0x[\da-f]+|-?\d+)")
_REAL = re.compile(r"#(-?\d+\.\d+(?:e[-+]\d+)?)")
_MODIFIER = re.compile(r"(lsl|lsr|asr|ror|msl|[su]xt[bhwx])(?: #(\w+))?")


class Operand(NamedTuple):
    kind: Literal["general", "vector", "list", "integer", "real", "condition", "memory"]
    name: str = ""
    """Of the whole register, which for the zero register is empty; or of the condition."""
    width: int = 0
    """Of a general register, or of one lane."""
    lanes: int = 1
    element: int | None = None
    """Which group of `lanes` lanes is meant, if it is not simply the lowest."""
    number: int = 0
    real: float = 0.0
    modifier: str = ""
    """A shift or an extension, by `amount`. For an address, `!` if it is written back."""
    amount: int = 0
    parts: tuple[Operand, ...] = ()
    """The registers of a list, or the base and offset of an address."""


def float_bits(value: float, width: int) -> int:
    return int.from_bytes(struct.pack({16: "<e", 32: "<f", 64: "<d"}[width], value), "little")


def _number(text: str) -> int:
    return int(text, 16 if "x" in text else 10)


@lru_cache(maxsize=8192)
def parse_operands(text: str) -> tuple[Operand, ...]:
    operands: list[Operand] = []
    for each in _OPERAND.findall(text):
        if found := _MODIFIER.fullmatch(each):
            operands[-1] = operands[-1]._replace(modifier=found[1], amount=_number(found[2] or "0"))
        else:
            operands.append(_operand(each))
    return tuple(operands)


def _operand(text: str) -> Operand:
    if found := _GENERAL.fullmatch(_NICKNAMES.get(text, text)):
        name = "sp" if found[1] is None else "" if found[2] == "zr" else f"x{found[2]}"
        return Operand("general", name, 32 if text[0] == "w" else 64)
    if found := _SCALAR.fullmatch(text):
        return Operand("vector", f"v{found[2]}", LANE_BITS[found[1]])
    if found := _VECTOR.fullmatch(text):
        element = None if found[4] is None else _number(found[4])
        return Operand("vector", found[1], LANE_BITS[found[3]], int(found[2] or 1), element)
    if found := _INTEGER.fullmatch(text):
        return Operand("integer", number=_number(found[1]))
    if found := _REAL.fullmatch(text):
        return Operand("real", real=float(found[1]))
    if text in CONDITIONS:
        return Operand("condition", text)
    if text[0] == "{":
        inside, _, index = text[1:].partition("}")
        parts = tuple(_operand(each.strip() + index) for each in inside.split(","))
        return Operand("list", parts=parts)
    if text[0] == "[":
        inside, _, mark = text[1:].partition("]")
        return Operand("memory", modifier=mark, parts=parse_operands(inside))
    raise NotModelled(text)
