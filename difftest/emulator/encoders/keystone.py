"""Encodes with Keystone, and avoids the spellings that it gets wrong."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from itertools import count
from typing import Any

import keystone

from difftest.architecture import Architecture
from difftest.emulator.encoders import evex
from difftest.emulator.encoders.twins import twin_of
from difftest.emulator.errors import AssemblyError

_NAME = re.compile(r"\b[A-Za-z_]\w*")
_RSP_AS_INDEX = re.compile(r"\[\s*(\w+)\s*\+\s*rsp\b")
# Keystone gives these an EVEX prefix. Each has a twin whose opcode is one less.
_EVEX_TWINS = {"vcvtss2si": "vcvttss2si", "vcvtsd2si": "vcvttsd2si", "vextractps": "vpextrd"}
_NEED_WIDTH_SUFFIX = ("vcvtpd2ps", "vcvtpd2dq", "vcvttpd2dq")


def require() -> None:
    """It needs nothing but itself."""


def encode(architecture: Architecture, lines: Sequence[str], address: int) -> bytes:
    encoded = _attempt(architecture, lines, address)
    if encoded is None:
        raise _first_error(architecture, lines)
    return encoded


def mend(statement: str, encoding: bytes) -> bytes:
    if evex.is_avx512(statement):
        return encoding
    if twin := twin_of(statement):
        return twin.mend(encoding)
    if statement.partition(" ")[0] not in _EVEX_TWINS:
        return encoding
    mended = bytearray(encoding)
    mended[2 if encoding[0] == 0xC5 else 3] += 1
    return bytes(mended)


@cache
def _assembler(architecture: Architecture) -> Any:
    # Setting `syntax` or `sym_resolver` would make it read every number as hexadecimal.
    if architecture == "x86-64":
        return keystone.Ks(keystone.KS_ARCH_X86, keystone.KS_MODE_64)
    return keystone.Ks(keystone.KS_ARCH_ARM64, keystone.KS_MODE_LITTLE_ENDIAN)


def _attempt(architecture: Architecture, lines: Sequence[str], address: int) -> bytes | None:
    lines = [twin.statement if (twin := twin_of(line)) else line for line in lines]
    text = "\n".join(map(_respell, lines, count()) if architecture == "x86-64" else lines)
    try:
        encoded, _ = _assembler(architecture).asm(text, address, as_bytes=True)
    except keystone.KsError:
        return None
    return bytes(encoded or b"")


def _respell(statement: str, number: int) -> str:
    if evex.is_avx512(statement):
        return "\n".join(evex.directives(statement, f"__end_{number}"))
    mnemonic, _, operands = statement.partition(" ")
    if mnemonic in _NEED_WIDTH_SUFFIX and "xmmword" in operands:
        mnemonic += "x"
    if "rsp" in operands:
        operands = _RSP_AS_INDEX.sub(r"[rsp + \1", operands)
    return f"{_EVEX_TWINS.get(mnemonic, mnemonic)} {operands}"


def _first_error(architecture: Architecture, lines: Sequence[str]) -> AssemblyError:
    """Keystone does not say where it failed, so each statement is tried alone."""
    definitions = [line for line in lines if line.endswith(":") or line.startswith(".set ")]
    labels = {_NAME.findall(line.removeprefix(".set "))[0] for line in definitions}
    skipped = set(definitions)
    for statement in (line for line in lines if line not in skipped):
        used = sorted(labels.intersection(_NAME.findall(statement.partition(" ")[2])))
        if _attempt(architecture, [*(f"{label}:" for label in used), statement], 0) is None:
            return AssemblyError(f"cannot assemble `{statement}`")
    return AssemblyError("cannot assemble: a label is out of reach")
