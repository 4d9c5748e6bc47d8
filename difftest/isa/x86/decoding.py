"""From the bytes of an instruction to its mnemonic and operands, by way of Capstone's text."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from difftest.isa.processor import NotModelled
from difftest.isa.x86.disassembly import disassemble
from difftest.isa.x86.evex import DECORATIONS, Evex, Prefix
from difftest.isa.x86.operands import Memory, Operand, is_vector
from difftest.isa.x86.registers import PARTS, STACK_GUARD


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
    """XOP and EVEX count."""
    evex: Evex | None = None


OPERAND_SIZE, ADDRESS_SIZE, REPEAT = 0x66, 0x67, 0xF3
_FS, _GS, _LOCK, _REPEAT_UNEQUAL = 0x64, 0x65, 0xF0, 0xF2
_WIDE = 8
"""The bit of REX that asks for 64 bits."""

_PREFIXES = re.compile(rb"([\x26\x2e\x36\x3e\x64-\x67\xf0\xf2\xf3]*)([\x40-\x4f]?)")
_VEX, _XOP, _EVEX = (0xC4, 0xC5), 0x8F, 0x62
_PREFIX_WORDS = re.compile(r"^((lock|rep|repz|notrack|bnd) )+")
_COMPARISON = re.compile(r"(v?cmp)[a-z_]*([ps][sd])|(vpcom)(?:[lg][te]|n?eq|false|true)?(u?[bwdq])")
_MEMORY = re.compile(r"(?:(\w+) ptr )?(?:[cdes]s:)?\[(.*)\]")
_SIZES = "byte word dword qword xmmword ymmword zmmword".split()
_WIDTHS = {None: 0} | {size: 8 << n for n, size in enumerate(_SIZES)}
_LOCKABLE = re.compile(r"ad[dc]|sub|sbb|and|x?or|inc|dec|neg|not|bt[src]|xadd|xchg")
_TAKE_REPEAT = {
    REPEAT: re.compile(r"(mov|sto)s[bwdq]|(pop|lz|tz)cnt|pause|endbr64|ret"),
    _REPEAT_UNEQUAL: re.compile(r"crc32|j\w+|call|ret"),
}


@lru_cache(maxsize=1 << 15)
def decode(encoding: bytes) -> Form:
    words, operand_text = _text(encoding)
    text = f"{words} {operand_text}".strip()
    if not text:
        raise NotModelled(".byte " + ", ".join(map(hex, encoding)))
    mnemonic = _PREFIX_WORDS.sub("", words)
    parts = DECORATIONS.sub("", operand_text).split(", ")
    parsed = [_operand(each, text) for each in parts if each]
    operands = tuple(each for each in parsed if not isinstance(each, int))
    immediates = tuple(each for each in parsed if isinstance(each, int))
    if comparison := _COMPARISON.fullmatch(mnemonic):
        mnemonic, immediates = "".join(filter(None, comparison.groups())), (encoding[-1],)
    head = _PREFIXES.match(encoding)
    assert head is not None
    (prefixes, rex), body = head.groups(), encoding[head.end() :]
    is_vex = body[0] in (*_VEX, _EVEX) or body[0] == _XOP and mnemonic != "pop"
    form = Form(encoding, text, mnemonic, operands, immediates, prefixes, is_vex)
    is_string_compare = comparison and not is_vex and not is_vector(operands[0])
    if is_string_compare or _PREFIXES.fullmatch(body[:1]) or not _has_plain_prefixes(form, rex):
        raise NotModelled(text)
    return _with_evex(form, Prefix(body)) if body[0] == _EVEX else form


def _with_evex(form: Form, prefix: Prefix) -> Form:
    if not prefix.is_valid(form.operands[0]):
        raise NotModelled(form.text)
    if comparison := prefix.comparison():
        form = form._replace(mnemonic=comparison, immediates=(form.encoding[-1],))
    operands = tuple(
        prefix.memory(form.mnemonic, each.width) if isinstance(each, Memory) else each
        for each in form.operands
    )
    return form._replace(operands=operands, evex=prefix.evex(form.text))


def _text(encoding: bytes) -> tuple[str, str]:
    """Empty unless the bytes are just one instruction."""
    text = disassemble(encoding)
    return (text.mnemonic, text.operands) if text and text.size == len(encoding) else ("", "")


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
