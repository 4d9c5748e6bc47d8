"""The spellings of floating-point constants, to bits and back."""

from __future__ import annotations

import math
import re
import struct

from ir.types import FloatType

_FRACTION_BITS = {"half": 10, "bfloat": 7, "float": 23, "double": 52, "fp128": 112}
_HEX_LETTERS = {"half": "H", "bfloat": "R", "x86_fp80": "K", "fp128": "L", "ppc_fp128": "M"}
_DECIMAL = re.compile(r"[-+]?\d+\.\d*(?:[eE][-+]?\d+)?")
_RAW = re.compile(r"(0x[HRKLM]?|f0x)([0-9a-fA-F]{1,32})")
_LOW_WORD = (1 << 64) - 1


def parse_float(text: str, type_: FloatType, *, rounded: bool = False) -> int | None:
    """The bits of a literal, or None if it is no value of this type.

    IR wants literals to be exact. With `rounded`, whatever Python reads as a number will do.
    """
    if raw := _RAW.fullmatch(text):
        prefix, bits = raw[1], int(raw[2], 16)
        if prefix == "0x":
            return None if bits >> 64 else _from_double(bits, type_, rounded)
        if prefix not in ("f0x", "0x" + _HEX_LETTERS.get(type_.name, "")) or bits >> type_.bits:
            return None
        return _swap_words(bits) if prefix in ("0xL", "0xM") else bits
    if not rounded and not _DECIMAL.fullmatch(text):
        return None
    try:
        number = float.fromhex(text) if "x" in text else float(text)
    except (ValueError, OverflowError):
        return None
    return _from_double(int.from_bytes(struct.pack("<d", number), "little"), type_, rounded)


def format_float(bits: int, type_: FloatType) -> str:
    """As LLVM prints it: in decimal if six digits are exact, and else in hexadecimal."""
    if letter := _HEX_LETTERS.get(type_.name):
        return f"0x{letter}{_swap_words(bits) if letter in 'LM' else bits:0{type_.bits // 4}X}"
    number = float_value(bits, type_)
    if math.isfinite(number) and float(text := f"{number:.6e}") == number:
        return text
    if math.isnan(number):
        fraction_bits = _FRACTION_BITS[type_.name]
        payload = (bits & (1 << fraction_bits) - 1) << (52 - fraction_bits)
        return f"0x{bits >> (type_.bits - 1) << 63 | 0x7FF << 52 | payload:016X}"
    return "0x" + struct.pack(">d", number).hex().upper()


def float_value(bits: int, type_: FloatType) -> float:
    """The number that the bits of a half, bfloat, float or double stand for."""
    if type_.name == "bfloat":
        code, data = "<f", (bits << 16).to_bytes(4, "little")
    else:
        code = {16: "<e", 32: "<f", 64: "<d"}[type_.bits]
        data = bits.to_bytes(type_.bits // 8, "little")
    return float(struct.unpack(code, data)[0])


def _swap_words(bits: int) -> int:
    """128-bit literals are written with the low word first."""
    return (bits & _LOW_WORD) << 64 | bits >> 64


def _from_double(bits: int, type_: FloatType, rounded: bool) -> int | None:
    """Converts on integers, because the processor would quieten a signalling NaN."""
    fraction_bits = _FRACTION_BITS.get(type_.name)
    if fraction_bits is None:
        return None
    sign = bits >> 63 << (type_.bits - 1)
    top_exponent = (1 << (type_.bits - 1 - fraction_bits)) - 1
    infinity = top_exponent << fraction_bits
    exponent, fraction = bits >> 52 & 0x7FF, bits & (1 << 52) - 1
    if exponent == 0x7FF:
        payload, lost = divmod(fraction << fraction_bits, 1 << 52)
        return None if lost else sign | infinity | payload
    significand = fraction | bool(exponent) << 52
    if significand == 0:
        return sign
    scale = max(exponent, 1) - 1075
    biased = max(scale + significand.bit_length() - 1 + top_exponent // 2, 1)
    shift = biased - top_exponent // 2 - fraction_bits - scale
    unit = 1 << max(shift, 0)
    kept, lost = divmod(significand << max(-shift, 0), unit)
    kept += 2 * lost + (kept & 1) > unit
    magnitude = ((biased - 1) << fraction_bits) + kept
    if not rounded and (lost or magnitude >= infinity):
        return None
    return sign | min(magnitude, infinity)
