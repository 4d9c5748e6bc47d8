"""Text to bytes. An encoder can be wrong in silence, so Capstone checks what it gives."""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from difftest.architecture import Architecture
from difftest.emulator.encoders import encoder
from difftest.emulator.encoders.evex import is_avx512
from difftest.emulator.errors import AssemblyError
from difftest.emulator.image import Image, Instruction, decode, padded
from difftest.emulator.layout import IMAGE

_LABEL = re.compile(r"([A-Za-z_]\w*):\s*")
_NUMBER = re.compile(r"([+-]?)\s*\b(0x[0-9a-fA-F]+|[1-9]\d*)\b")
_COMMENT = {"x86-64": "#", "aarch64": "//"}
_DATA_DIRECTIVES = (".p2align", ".byte", ".short", ".long", ".quad", ".zero")
_ENCODED = ".encoded "
"""One instruction follows, in hexadecimal."""
_START, _CODE_END = "__image_start", "__code_end"


@dataclass
class _Source:
    code: list[str] = field(default_factory=list)
    """Instructions and their labels."""
    data: list[str] = field(default_factory=list)
    instructions: list[str] = field(default_factory=list)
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
    encoded = encoder().encode(architecture, lines, start)
    table = len(encoded) - 8 * len(asked)
    *addresses, code_end = struct.unpack_from(f"<{len(asked)}Q", encoded, table)
    symbols = {**dict(zip(source.labels, addresses)), **outside}
    size = code_end - start
    decoded = _decode_each(architecture, encoded[:size], start, source.instructions)
    for written, instruction in zip(source.instructions, decoded):
        _check_target(written, instruction, symbols)
    code = b"".join(_encodings(source.instructions, decoded))
    return Image(
        architecture, prelude + code, encoded[size:table], symbols, tested=range(start, code_end)
    )


def encode_each(architecture: Architecture, instructions: Sequence[str]) -> list[bytes]:
    """The bytes of each instruction, the first being at address 0. There are no labels."""
    encoded = encoder().encode(architecture, instructions, 0)
    return _encodings(instructions, _decode_each(architecture, encoded, 0, instructions))


def _encodings(written: Sequence[str], decoded: Sequence[Instruction]) -> list[bytes]:
    return [encoder().mend(text, each.encoding) for text, each in zip(written, decoded)]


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
        if statement.startswith(".") and not statement.startswith(_ENCODED):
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
        _check_address(architecture, statement)
        source.instructions.append(statement)
        source.code.append(_as_bytes(statement) if statement.startswith(_ENCODED) else statement)
    if len(set(source.labels)) < len(source.labels):
        raise AssemblyError("a label is defined twice")
    return source


def _as_bytes(statement: str) -> str:
    return ".byte " + ", ".join(map(str, bytes.fromhex(statement.removeprefix(_ENCODED))))


def _check_address(architecture: Architecture, statement: str) -> None:
    """Keystone gets these wrong or dies on them. They are refused everywhere, for one dialect."""
    mnemonic, _, operands = statement.partition(" ")
    if architecture == "aarch64":
        if mnemonic == "adrp" or ":" in operands:
            raise AssemblyError(f"`{statement}`: use `adr` or a literal load for an address")
    elif address := re.search(r"\[(.*)\]", operands):
        displacement = sum(int(sign + digits, 0) for sign, digits in _NUMBER.findall(address[1]))
        if not -(2**31) <= displacement < 2**31 and mnemonic != "movabs":
            raise AssemblyError(f"`{statement}`: the displacement does not fit in 32 bits")


def _decode_each(
    architecture: Architecture, code: bytes, address: int, written: Sequence[str]
) -> tuple[Instruction, ...]:
    decoded = decode(architecture, code, address)
    if len(decoded) != len(written):
        raise AssemblyError(f"{len(written)} instructions were assembled into {len(decoded)}")
    for statement, instruction in zip(written, decoded):
        is_evex = architecture == "x86-64" and instruction.encoding[0] == 0x62
        if is_evex and not statement.startswith(_ENCODED) and not is_avx512(statement):
            raise AssemblyError(f"`{statement}` was given an AVX-512 encoding")
    return decoded


def _check_target(written: str, instruction: Instruction, symbols: Mapping[str, int]) -> None:
    """A branch or literal load must reach its label: Keystone rounds a misaligned one down."""
    label = written.replace(",", " ").split()[-1]
    target = instruction.operands.rpartition(" ")[2].lstrip("#")
    if label in symbols and target.startswith("0x") and int(target, 16) != symbols[label]:
        raise AssemblyError(f"`{written}` cannot reach its label, which may be misaligned")
