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
    text: str
    mnemonic: str
    """Without prefixes. The predicate of a comparison is an immediate."""
    operands: tuple[Operand, ...]
    immediates: tuple[int, ...]
    """A branch's is the distance from its start."""
    size: int
    prefixes: bytes
    """Without REX."""
    has_rex_w: bool
    is_vex: bool
    """XOP counts."""


OPERAND_SIZE, ADDRESS_SIZE, LOCK, REPEAT, REPEAT_UNEQUAL = b"\x66\x67\xf0\xf3\xf2"

_DECODER = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
_PREFIXES = re.compile(rb"([\x26\x2e\x36\x3e\x64-\x67\xf0\xf2\xf3]*)([\x40-\x4f]?)")
_VEX, _XOP, _EVEX = (0xC4, 0xC5), 0x8F, 0x62
_PREFIX_WORDS = re.compile(r"^((lock|rep|repz|notrack|bnd) )+")
_COMPARISON = re.compile(r"(v?cmp)[a-z_]*([ps][sd])|(vpcom)(?:[lg][te]|n?eq|false|true)?(u?[bwdq])")
_MEMORY = re.compile(r"(?:(\w+) ptr )?(?:[cdes]s:)?\[(.*)\]")
_WIDTHS = {None: 0, "byte": 8, "word": 16, "dword": 32, "qword": 64, "xmmword": 128, "ymmword": 256}
_LOCKABLE = re.compile(r"ad[dc]|sub|sbb|and|x?or|inc|dec|neg|not|bt[src]|xadd|xchg")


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
    has_rex_w = bool(rex and rex[0] & 8)
    is_vex = body[0] in _VEX or body[0] == _XOP and mnemonic != "pop"
    form = Form(text, mnemonic, operands, immediates, len(encoding), prefixes, has_rex_w, is_vex)
    # Capstone passes over a REX that is not the last prefix, and the string `cmpsd` is no float's.
    is_misread = _PREFIXES.fullmatch(body[:1]) or comparison and not is_vector(operands[0])
    if is_misread or body[0] == _EVEX or is_vex and rex or not _has_sound_prefixes(form, encoding):
        raise NotModelled(text)
    return form


def _text(encoding: bytes) -> tuple[str, str]:
    """Empty unless the bytes are just one instruction."""
    for _, size, mnemonic, operands in _DECODER.disasm_lite(encoding, 0, 1):
        if size == len(encoding):
            return mnemonic, operands
    return "", ""


def _has_sound_prefixes(form: Form, encoding: bytes) -> bool:
    """Capstone drops prefixes that make an instruction invalid, or make it another one."""
    prefixes = form.prefixes
    choosers = [each for each in prefixes if each in (OPERAND_SIZE, REPEAT, REPEAT_UNEQUAL)]
    if LOCK in prefixes:
        if not _LOCKABLE.fullmatch(form.mnemonic) or not isinstance(form.operands[0], Memory):
            return False
    if form.is_vex:
        return not choosers
    if not any(map(is_vector, form.operands)):
        choosers = [each for each in choosers if each != OPERAND_SIZE]
    if len(choosers) != 1 or form.mnemonic == "ret":
        return len(choosers) <= 1
    return _text(encoding.replace(bytes(choosers), b"", 1)) != _text(encoding)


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
