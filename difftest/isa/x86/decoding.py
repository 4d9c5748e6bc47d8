"""From the bytes of an instruction to its mnemonic and operands, by way of Capstone's text."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import capstone

from difftest.isa.processor import NotModelled
from difftest.isa.x86.registers import PARTS, STACK_GUARD, VECTORS, Register


class Memory(NamedTuple):
    width: int
    terms: tuple[tuple[Register, int], ...]
    """Each register that the address adds, and its scale."""
    displacement: int = 0
    is_relative: bool = False
    """To the end of the instruction."""


Operand: TypeAlias = Register | Memory


class Form(NamedTuple):
    encoding: bytes
    text: str
    mnemonic: str
    """Without prefixes. The predicate of a comparison is an immediate."""
    operands: tuple[Operand, ...]
    immediates: tuple[int, ...]
    """A branch's is the distance from its start."""
    prefixes: bytes
    """Without REX."""
    is_vex: bool
    """XOP counts."""


OPERAND_SIZE, ADDRESS_SIZE, REPEAT = 0x66, 0x67, 0xF3
_FS, _GS, _LOCK, _REPEAT_UNEQUAL = 0x64, 0x65, 0xF0, 0xF2
_WIDE = 8
"""The bit of REX that asks for 64 bits."""

_DECODER = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
_PREFIXES = re.compile(rb"([\x26\x2e\x36\x3e\x64-\x67\xf0\xf2\xf3]*)([\x40-\x4f]?)")
_VEX, _XOP, _EVEX = (0xC4, 0xC5), 0x8F, 0x62
_PREFIX_WORDS = re.compile(r"^((lock|rep|repz|notrack|bnd) )+")
_COMPARISON = re.compile(r"(v?cmp)[a-z_]*([ps][sd])|(vpcom)(?:[lg][te]|n?eq|false|true)?(u?[bwdq])")
_MEMORY = re.compile(r"(?:(\w+) ptr )?(?:[cdes]s:)?\[(.*)\]")
_WIDTHS = {None: 0, "byte": 8, "word": 16, "dword": 32, "qword": 64, "xmmword": 128, "ymmword": 256}
_LOCKABLE = re.compile(r"ad[dc]|sub|sbb|and|x?or|inc|dec|neg|not|bt[src]|xadd|xchg")
_TAKE_REPEAT = {
    REPEAT: re.compile(r"(mov|sto)s[bwdq]|(pop|lz|tz)cnt|pause|endbr64|ret"),
    _REPEAT_UNEQUAL: re.compile(r"crc32|j\w+|call|ret"),
}


def is_vector(operand: Operand) -> bool:
    return isinstance(operand, Register) and operand.whole in VECTORS


@lru_cache(maxsize=1 << 15)
def decode(encoding: bytes) -> Form:
    words, operand_text = _text(encoding)
    text = f"{words} {operand_text}".strip()
    if not text:
        raise NotModelled(".byte " + ", ".join(map(hex, encoding)))
    mnemonic = _PREFIX_WORDS.sub("", words)
    parsed = [_operand(each, text) for each in operand_text.split(", ") if each]
    operands = tuple(each for each in parsed if not isinstance(each, int))
    immediates = tuple(each for each in parsed if isinstance(each, int))
    if comparison := _COMPARISON.fullmatch(mnemonic):
        mnemonic, immediates = "".join(filter(None, comparison.groups())), (encoding[-1],)
    head = _PREFIXES.match(encoding)
    assert head is not None
    (prefixes, rex), body = head.groups(), encoding[head.end() :]
    is_vex = body[0] in _VEX or body[0] == _XOP and mnemonic != "pop"
    form = Form(encoding, text, mnemonic, operands, immediates, prefixes, is_vex)
    is_string_compare = comparison and not is_vector(operands[0])
    is_misread = _PREFIXES.fullmatch(body[:1]) or not _has_plain_prefixes(form, rex)
    if body[0] == _EVEX or is_string_compare or is_misread:
        raise NotModelled(text)
    return form


def _text(encoding: bytes) -> tuple[str, str]:
    """Empty unless the bytes are just one instruction."""
    for _, size, mnemonic, operands in _DECODER.disasm_lite(encoding, 0, 1):
        if size == len(encoding):
            return mnemonic, operands
    return "", ""


def _has_plain_prefixes(form: Form, rex: bytes) -> bool:
    """Given one that is out of place, Capstone may give a wrong width or immediate, or pass over
    it where it makes the instruction invalid, or another one."""
    prefixes, encoding = form.prefixes, form.encoding
    if STACK_GUARD in form.operands:
        return prefixes == bytes([_FS])
    if _FS in prefixes or _GS in prefixes:
        return False
    if _LOCK in prefixes:
        if not _LOCKABLE.fullmatch(form.mnemonic) or not isinstance(form.operands[0], Memory):
            return False
    choosers = [each for each in prefixes if each in (OPERAND_SIZE, REPEAT, _REPEAT_UNEQUAL)]
    if form.is_vex:
        return not choosers and not rex
    if any(map(is_vector, form.operands)) or form.mnemonic.startswith("cvt"):
        if len(choosers) != 1:
            return not choosers
        return _text(encoding.replace(bytes(choosers), b"", 1)) != _text(encoding)
    if OPERAND_SIZE in prefixes and rex and rex[0] & _WIDE:
        return False
    repeats = {*choosers} - {OPERAND_SIZE}
    return len(repeats) < 2 and all(_TAKE_REPEAT[x].fullmatch(form.mnemonic) for x in repeats)


def _operand(text: str, instruction: str) -> Operand | int:
    if register := PARTS.get(re.sub(r"^st\((\d)\)", r"st\1", text)):
        return register
    if re.fullmatch(r"-?(0x[0-9a-f]+|\d+)", text):
        return int(text, 0)
    if text == "qword ptr fs:[0x28]":
        return STACK_GUARD
    memory = _MEMORY.fullmatch(text)
    if not memory or memory[1] not in _WIDTHS:
        raise NotModelled(instruction)
    terms, displacement = [], 0
    for term in memory[2].replace(" - ", " + -").split(" + "):
        name, _, scale = term.partition("*")
        if name in PARTS:
            terms.append((PARTS[name], int(scale or 1)))
        elif name.lstrip("-")[0].isdigit():
            displacement = int(name, 0)
        elif name not in ("rip", "riz", "eiz"):
            raise NotModelled(instruction)
    return Memory(_WIDTHS[memory[1]], tuple(terms), displacement, "rip" in memory[2])
