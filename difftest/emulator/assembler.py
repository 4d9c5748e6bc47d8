"""Text to bytes. Keystone is often wrong in silence, so Capstone checks what it gives."""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import keystone

from difftest.emulator.errors import AssemblyError
from difftest.emulator.image import Architecture, Image, Instruction, decode, padded
from difftest.emulator.layout import IMAGE

_NAME = re.compile(r"\b[A-Za-z_]\w*")
_LABEL = re.compile(r"([A-Za-z_]\w*):\s*")
_NUMBER = re.compile(r"([+-]?)\s*\b(0x[0-9a-fA-F]+|[1-9]\d*)\b")
_COMMENT = {"x86-64": "#", "aarch64": "//"}
_DATA_DIRECTIVES = (".p2align", ".byte", ".short", ".long", ".quad", ".zero")
_START, _CODE_END = "__image_start", "__code_end"

# Keystone gives these an EVEX prefix. Each has a twin whose opcode is one less.
_EVEX_TWINS = {"vcvtss2si": "vcvttss2si", "vcvtsd2si": "vcvttsd2si", "vextractps": "vpextrd"}
_NEED_WIDTH_SUFFIX = ("vcvtpd2ps", "vcvtpd2dq", "vcvttpd2dq")


@dataclass
class _Source:
    code: list[str] = field(default_factory=list)
    """Instructions and their labels, as Keystone needs them spelled."""
    data: list[str] = field(default_factory=list)
    instructions: list[str] = field(default_factory=list)
    """As they were written."""
    labels: list[str] = field(default_factory=list)


def assemble(
    architecture: Architecture,
    text: str,
    externals: Mapping[str, int] | None = None,
    prelude: bytes = b"",
) -> Image:
    """Assembles instructions followed by constants. `externals` places the undefined labels."""
    source, prelude = _read(architecture, text), padded(architecture, prelude)
    start = IMAGE.start + len(prelude)
    outside = {name: at for name, at in (externals or {}).items() if name not in source.labels}
    # Keystone has no symbol table to ask, so it is made to write one after the data.
    asked = [*source.labels, _CODE_END]
    lines = [
        f"{_START}:",
        *source.code,
        f"{_CODE_END}:",
        *source.data,
        *(f".quad {label}" for label in asked),
        *(f".set {name}, {_START} + {at - start}" for name, at in outside.items()),
    ]
    encoded = _keystone(architecture, lines, start)
    if encoded is None:
        raise _first_error(architecture, source, {*source.labels, *outside})
    table = len(encoded) - 8 * len(asked)
    *addresses, code_end = struct.unpack_from(f"<{len(asked)}Q", encoded, table)
    symbols = {**dict(zip(source.labels, addresses)), **outside}
    size = code_end - start
    decoded = _decode_each(architecture, encoded[:size], start, source.instructions)
    for written, instruction in zip(source.instructions, decoded):
        _check_target(written, instruction, symbols)
    code = b"".join(map(_mend_opcode, source.instructions, decoded))
    return Image(
        architecture, prelude + code, encoded[size:table], symbols, tested=range(start, code_end)
    )


def encode_each(architecture: Architecture, instructions: Sequence[str]) -> list[bytes]:
    """The bytes of each instruction, the first being at address 0. There are no labels."""
    encoded = _keystone(architecture, instructions, 0)
    if encoded is None:
        raise _first_error(architecture, _Source(instructions=list(instructions)), set())
    return [each.encoding for each in _decode_each(architecture, encoded, 0, instructions)]


@cache
def _assembler(architecture: Architecture) -> Any:
    # Setting `syntax` or `sym_resolver` would make it read every number as hexadecimal.
    if architecture == "x86-64":
        return keystone.Ks(keystone.KS_ARCH_X86, keystone.KS_MODE_64)
    return keystone.Ks(keystone.KS_ARCH_ARM64, keystone.KS_MODE_LITTLE_ENDIAN)


def _keystone(architecture: Architecture, lines: Sequence[str], address: int) -> bytes | None:
    try:
        encoded, _ = _assembler(architecture).asm("\n".join(lines), address, as_bytes=True)
    except keystone.KsError:
        return None
    return bytes(encoded or b"")


def _read(architecture: Architecture, text: str) -> _Source:
    source = _Source()
    for line in text.splitlines():
        statement = line.partition(_COMMENT[architecture])[0].strip().replace("\t", " ")
        while label := _LABEL.match(statement):
            source.labels.append(label[1])
            source.data.append(f"{label[1]}:")
            statement = statement[label.end() :]
        if not statement:
            continue
        if not statement.isascii() or re.search(r";|,\s*(,|$)|^\S+\s+,", statement):
            raise AssemblyError(f"`{statement}` is not one well-formed statement")
        if statement.startswith("."):
            if statement.split()[0] not in _DATA_DIRECTIVES:
                raise AssemblyError(
                    f"`{statement}`: only labels without a dot, and data, may be used"
                )
            source.data.append(statement)
            continue
        # What seemed to begin the data lies between instructions. Code needs no alignment.
        for earlier in source.data:
            if earlier.endswith(":"):
                source.code.append(earlier)
            elif not earlier.startswith(".p2align"):
                raise AssemblyError(f"`{earlier}`: data must come after all instructions")
        source.data.clear()
        source.instructions.append(statement)
        source.code.append(_respell(architecture, statement))
    return source


def _respell(architecture: Architecture, statement: str) -> str:
    """Avoids the spellings that Keystone gets wrong or dies on."""
    mnemonic, _, operands = statement.partition(" ")
    if architecture == "aarch64":
        if mnemonic == "adrp" or ":" in operands:
            raise AssemblyError(f"`{statement}`: use `adr` or a literal load for an address")
        return statement
    if mnemonic in _NEED_WIDTH_SUFFIX and "xmmword" in operands:
        mnemonic += "x"
    if address := re.search(r"\[(.*)\]", operands):
        displacement = sum(int(sign + digits, 0) for sign, digits in _NUMBER.findall(address[1]))
        if not -(2**31) <= displacement < 2**31 and mnemonic != "movabs":
            raise AssemblyError(f"`{statement}`: the displacement does not fit in 32 bits")
        operands = re.sub(r"\[\s*(\w+)\s*\+\s*rsp\b", r"[rsp + \1", operands)
    return f"{_EVEX_TWINS.get(mnemonic, mnemonic)} {operands}"


def _mend_opcode(written: str, instruction: Instruction) -> bytes:
    if written.partition(" ")[0] not in _EVEX_TWINS:
        return instruction.encoding
    encoding = bytearray(instruction.encoding)
    encoding[2 if encoding[0] == 0xC5 else 3] += 1
    return bytes(encoding)


def _decode_each(
    architecture: Architecture, code: bytes, address: int, written: Sequence[str]
) -> tuple[Instruction, ...]:
    decoded = decode(architecture, code, address)
    if len(decoded) != len(written):
        raise AssemblyError(f"{len(written)} instructions were assembled into {len(decoded)}")
    for statement, instruction in zip(written, decoded):
        if architecture == "x86-64" and instruction.encoding[0] == 0x62:
            raise AssemblyError(f"`{statement}` was given an AVX-512 encoding")
    return decoded


def _check_target(written: str, instruction: Instruction, symbols: Mapping[str, int]) -> None:
    """A branch or literal load must reach its label: Keystone rounds a misaligned one down."""
    label = written.replace(",", " ").split()[-1]
    target = instruction.operands.rpartition(" ")[2].lstrip("#")
    if label in symbols and target.startswith("0x") and int(target, 16) != symbols[label]:
        raise AssemblyError(f"`{written}` cannot reach its label, which may be misaligned")


def _first_error(architecture: Architecture, source: _Source, labels: set[str]) -> AssemblyError:
    """Keystone does not say where it failed, so each statement is tried alone."""
    for statement in [*source.instructions, *source.data]:
        if statement.endswith(":"):
            continue
        used = sorted(labels.intersection(_NAME.findall(statement.partition(" ")[2])))
        alone = [*(f"{label}:" for label in used), _respell(architecture, statement)]
        if _keystone(architecture, alone, 0) is None:
            return AssemblyError(f"cannot assemble `{statement}`")
    return AssemblyError("cannot assemble: a label is defined twice, or is out of reach")
