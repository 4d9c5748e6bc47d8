"""Encodes the AVX-512 instructions that dagsim writes, which Keystone gets wrong in silence."""

from __future__ import annotations

import re
from typing import NamedTuple

from difftest.emulator.encoders.evex_opcodes import Opcode, opcodes
from difftest.emulator.errors import AssemblyError

_GENERAL = {
    name: (number, size)
    for size, names in (
        (8, [f"r{x}" for x in "ax cx dx bx sp bp si di 8 9 10 11 12 13 14 15".split()]),
        (4, "eax ecx edx ebx esp ebp esi edi r8d r9d r10d r11d r12d r13d r14d r15d".split()),
    )
    for number, name in enumerate(names)
}
_BYTES = {"byte": 1, "word": 2, "dword": 4, "qword": 8, "xmmword": 16, "ymmword": 32, "zmmword": 64}
_ONLY_EVEX = re.compile(
    r"\bzmm|mm(1[6-9]|[23]\d)\b|\{|\bk[0-7]\b"
    r"|^vps(ll|rl|ra). [^,]+, [^,]+\], \d|^vpbroadcast. \w+, [er]|^vperm(q|pd) \w+, \w+, \D"
)
"""Operands that VEX lacks. The last shift memory, broadcast an integer, or take indices."""
_OPERAND = re.compile(
    r"(?:(?:(\w+) ptr )?\[(.+)\]|(-?\w+))(?: \{k(\d)\})?( \{z\})?(?:\{1to(\d+)\})?"
)
_PACKED = re.compile(r"vp?(compress|expand|gather|scatter).*")
"""These scale a short displacement by the size of one lane."""


class _Operand(NamedTuple):
    kind: str
    """`vector`, `mask`, `general`, `memory` or `immediate`."""
    number: int = 0
    bytes: int = 0
    address: str = ""
    mask: int = 0
    zeroes: bool = False
    repeats: int = 0


class _Address(NamedTuple):
    base: int | None = None
    scaled: _Operand | None = None
    scale: int = 1
    offset: int = 0
    label: str = ""


def is_avx512(statement: str) -> bool:
    if not statement.startswith(("v", "k")) or statement.endswith(":"):
        return False
    known = opcodes().get(statement.partition(" ")[0], {})
    return bool(_ONLY_EVEX.search(statement)) or any(not x.has_vex for x in known.values())


def _register(name: str) -> _Operand | None:
    if name in _GENERAL:
        return _Operand("general", *_GENERAL[name])
    if found := re.fullmatch(r"([xyz]mm)([12]?\d|3[01])", name):
        return _Operand("vector", int(found[2]), _BYTES[found[1] + "word"])
    return _Operand("mask", int(name[1])) if re.fullmatch("k[0-7]", name) else None


def _operand(text: str) -> _Operand:
    found = _OPERAND.fullmatch(text)
    if found is None:
        raise ValueError(text)
    size, address, name, mask, zeroes, repeats = found.groups()
    if address:
        plain = _Operand("memory", 0, _BYTES[size] if size else 0, address)
    else:
        plain = _register(name) or _Operand("immediate", int(name, 0))
    return plain._replace(mask=int(mask or 0), zeroes=bool(zeroes), repeats=int(repeats or 0))


def _address(text: str) -> _Address:
    address = _Address()
    for sign, scale, name in re.findall(r"([+-]?)\s*(?:(\d)\*)?(\w+)", text):
        register = _register(name)
        if name[0].isdigit():
            address = address._replace(offset=address.offset + int(sign + name, 0))
        elif register is None:
            address = address._replace(label=name if name != "rip" else address.label)
        elif register.kind == "general" and not scale and address.base is None:
            address = address._replace(base=register.number)
        else:
            address = address._replace(scaled=register, scale=int(scale or 1))
    return address


def _variant(operands: list[_Operand]) -> str:
    """What tells the opcodes of one mnemonic apart."""
    first, last = operands[0].kind, operands[-1].kind
    if first in ("memory", "general"):
        return "store" if first == "memory" else "out"
    return {"immediate": "immediate", "general": "in", "memory": "load"}.get(last, "")


def _location(address: _Address, reg: int, unit: int) -> bytes:
    """ModRM, SIB and the displacement, which is short if it is a small multiple of `unit`."""
    if address.label:
        return bytes([reg << 3 | 5])
    if address.base is None:
        raise ValueError("no base")
    base, (steps, rest) = address.base & 7, divmod(address.offset, unit)
    mode = 0 if not address.offset and base != 5 else 1 if not rest and -128 <= steps < 128 else 2
    shift = (0, steps, address.offset)[mode].to_bytes((0, 1, 4)[mode], "little", signed=True)
    if address.scaled is None and base != 4:
        return bytes([mode << 6 | reg << 3 | base]) + shift
    index = address.scaled.number & 7 if address.scaled else 4
    sib = address.scale.bit_length() - 1 << 6 | index << 3 | base
    return bytes([mode << 6 | reg << 3 | 4, sib]) + shift


def _vex_prefix(opcode: Opcode, reg: int, other: int, x: int, b: int, is_long: bool) -> bytes:
    tail = (~other & 15) << 3 | is_long << 2 | opcode.prefix
    if not (x or b or opcode.wide) and opcode.map == 1:
        return bytes([0xC5, (~reg & 8) << 4 | tail])
    return bytes(
        [
            0xC4,
            (~reg & 8) << 4 | (3 ^ (x << 1 | b)) << 5 | opcode.map,
            bool(opcode.wide) << 7 | tail,
        ]
    )


def _encoded(mnemonic: str, operands: list[_Operand]) -> tuple[bytes, _Address, bytes]:
    """What comes before a label's distance, the address, and what comes after."""
    variants = opcodes()[mnemonic]
    opcode = variants.get(_variant(operands)) or variants[""]
    immediate = bytes(x.number & 255 for x in operands if x.kind == "immediate")
    first, *middle, last = (x for x in operands if x.kind != "immediate")
    reg, other, place = first.number, middle[0].number if middle else 0, last
    if opcode.digit is not None:
        reg, other = opcode.digit, first.number
    elif opcode.writes_place:
        reg, place = last.number, first
    if opcode.wide is None:
        opcode = opcode._replace(wide=_scalar(operands).bytes == 8)
    address = _address(place.address)
    index = address.scaled.number if address.scaled else 0
    x, b = (
        (index >> 3 & 1, (address.base or 0) >> 3)
        if place.address
        else divmod(place.number >> 3, 2)
    )
    if mnemonic[0] == "k":
        prefix, unit = _vex_prefix(opcode, reg, other, x, b, bool(middle)), 1
    else:
        sizes = (each.bytes * (each.repeats or 1) for each in (*operands, address.scaled or first))
        length = max(0, max(sizes).bit_length() - 5)
        decorations = first.zeroes << 7 | length << 5 | bool(place.repeats) << 4 | first.mask
        prefix = bytes(
            [
                0x62,
                (~reg & 8) << 4 | (3 ^ (x << 1 | b)) << 5 | ~reg & 16 | opcode.map,
                bool(opcode.wide) << 7 | (~other & 15) << 3 | 4 | opcode.prefix,
                decorations | (~(other | index) & 16) >> 1,
            ]
        )
        unit = _lane_bytes(mnemonic) if _PACKED.fullmatch(mnemonic) else place.bytes
    where = bytes([0xC0 | (reg & 7) << 3 | place.number & 7])
    where = _location(address, reg & 7, unit) if place.address else where
    return prefix + bytes([opcode.byte]) + where, address, immediate


def _scalar(operands: list[_Operand]) -> _Operand:
    """The integer of a conversion, whose size decides the W bit."""
    return operands[0] if operands[0].kind == "general" else operands[-1]


def _lane_bytes(mnemonic: str) -> int:
    return 8 if mnemonic.endswith(("pd", "q")) else {"b": 1, "w": 2}.get(mnemonic[-1], 4)


def directives(statement: str, end: str) -> list[str]:
    """Data that spells the instruction. `end` is a label that nothing else has."""
    mnemonic, _, rest = statement.partition(" ")
    try:
        head, address, tail = _encoded(mnemonic, [_operand(x) for x in rest.split(", ")])
    except (KeyError, ValueError):
        raise AssemblyError(f"cannot assemble `{statement}`") from None
    if not address.label:
        return [_as_data(head + tail)]
    distance = f".long {address.label} + {address.offset} - {end}"
    return [_as_data(head), distance, *[_as_data(tail)] * bool(tail), f"{end}:"]


def _as_data(code: bytes) -> str:
    return ".byte " + ", ".join(map(str, code))
