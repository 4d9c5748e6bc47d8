"""Encodes with llvm-mc or clang, and places the object's one section at an address."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import get_args

from difftest.architecture import Architecture
from difftest.elf.assembling import assemble_object, assembler_for, no_assembler
from difftest.elf.relocations import KINDS
from difftest.emulator.errors import AssemblyError
from ir.errors import InputError

_PROLOGUES = {"x86-64": ".intel_syntax noprefix", "aarch64": ""}


def require() -> None:
    if not any(map(assembler_for, get_args(Architecture))):
        raise no_assembler()


def encode(architecture: Architecture, lines: Sequence[str], address: int) -> bytes:
    try:
        file = assemble_object("\n".join([_PROLOGUES[architecture], *lines]), architecture, "code")
    except InputError as error:
        if error.location is None:
            raise  # The assembler is at fault, and not the text.
        raise AssemblyError(f"cannot assemble `{error.location.text}`: {error.message}") from None
    section = next(each for each in file.sections.values() if each.is_code)
    code = bytearray(section.data)
    for offset, name, symbol, addend in section.relocations:
        word = None
        if symbol.section is not None and (kind := KINDS.get(name)):
            field, target = slice(offset, offset + kind.bytes), address + symbol.offset + addend
            word = kind.patched(int.from_bytes(code[field], "little"), target, address + offset)
        if word is None:
            users = (line for line in lines if symbol.name in re.findall(r"[\w.]+", line)[1:])
            raise AssemblyError(f"cannot assemble `{next(users, name)}`: it reaches no label")
        code[field] = word.to_bytes(field.stop - field.start, "little")
    return bytes(code)


def mend(statement: str, encoding: bytes) -> bytes:
    return encoding
