"""Rewrites printed instructions in the little that Keystone reads, for the emulator to run.

Keystone has no relocations and no linker, and lacks a few instructions. All that follows from that
is here: the targets print for GNU as only. Each line stays one instruction, so the two correspond.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ir.errors import UnsupportedError
from ir.values import Alias, Expression, Global, Value
from isel.asm.assembly import Printer, Symbol, jump_targets, pool_lines
from isel.mir.frames import GUARD
from isel.mir.layout import instructions_of
from isel.mir.machine import Function, Instruction


class _TableEntry(NamedTuple):
    """A word that holds a symbol's address, in place of the linker's table of them."""

    symbol: Symbol


class _StandIn(NamedTuple):
    text: str
    encoding: bytes
    """Of the real instruction."""


_Namer = Callable[[Symbol | _TableEntry], str]
_MARK = "\0"
"""Where a line names a symbol."""
_GUARD_VALUE = bytes.fromhex("005ac31e7b94e62d")
"""Stands for the word that the C library would fill."""
_STAND_INS = {
    real: _StandIn(text, bytes.fromhex(encoding))
    for real, text, encoding in (
        ("notrack call r11", "call r11", "3e41ffd3"),
        ("notrack jmp r11", "jmp r11", "3e41ffe3"),
        ("endbr64 ", "nop ", "f30f1efa"),
        ("mov r10, qword ptr fs:[40]", "mov r10, 0x3b5ac300", "644c8b142528000000"),
        ("sub r10, qword ptr fs:[40]", "sub r10, 0x3b5ac300", "644c2b142528000000"),
    )
}
"""On x86, it can spell neither the tracking of branches nor the C library's stack guard."""


def keystone_text(functions: Sequence[Function], printer: Printer) -> tuple[str, dict[str, str]]:
    """The text, and the label of each global."""
    labels: dict[Symbol | _TableEntry, str] = {}
    by_name: dict[str, Global] = {}

    def name(symbol: Symbol | _TableEntry) -> str:
        if symbol is GUARD:
            symbol = _GUARD_VALUE
        elif isinstance(symbol, Global):
            symbol = by_name.setdefault(meant_by(symbol).name, meant_by(symbol))
        return labels.setdefault(symbol, f"label_{len(labels)}")

    text = []
    for function in functions:
        targets = jump_targets(function)
        text.append(f"{name(function.symbol)}:")
        for block in function.blocks:
            text += [f"{name(block)}:"] if block in targets else []
            for line, symbol in _printed(block.instructions, printer):
                if symbol is not None:
                    text.append(_without_relocation(line, symbol, name))
                else:
                    text.append(_STAND_INS[line].text if line in _STAND_INS else line)
    for entry in [symbol for symbol in labels if isinstance(symbol, _TableEntry)]:
        text += ["\t.p2align\t3", f"{name(entry)}:", f"\t.quad\t{name(entry.symbol)}"]
    text += pool_lines([symbol for symbol in labels if isinstance(symbol, bytes)], name)
    return "\n".join(text), {
        key.name: label for key, label in labels.items() if isinstance(key, Global)
    }


def real_encodings(function: Function, printer: Printer, assembled: Sequence[bytes]) -> list[bytes]:
    """From those of `keystone_text`."""
    return [
        _STAND_INS[line].encoding if line in _STAND_INS else code
        for (line, _), code in zip(_printed(instructions_of(function), printer), assembled)
    ]


def meant_by(symbol: Global) -> Global:
    """With no linker, nothing parts an alias from its aliasee."""
    if not isinstance(symbol, Alias):
        return symbol
    aliasee: Value | None = symbol.aliasee
    while isinstance(aliasee, Expression) and aliasee.instruction.opcode == "bitcast":
        aliasee = aliasee.instruction.operands[0]
    if not isinstance(aliasee, Global):
        raise UnsupportedError(
            "a weak alias into the middle of a global cannot be run", symbol.location
        )
    return aliasee


def _printed(code: Sequence[Instruction], printer: Printer) -> Iterator[tuple[str, Symbol | None]]:
    """Each line, and the symbol that it names. No instruction names two."""
    named: dict[Symbol, str] = {}
    for step in code:
        named.clear()
        for line in printer.lines(step, "intel", lambda symbol: named.setdefault(symbol, _MARK)):
            text = f"{line.mnemonic} {line.operands}"
            [symbol] = named if _MARK in text else [None]
            yield text, symbol


def _without_relocation(line: str, symbol: Symbol, name: _Namer) -> str:
    if "@GOTPCREL" in line:
        return line.replace(f"{_MARK}@GOTPCREL", name(_TableEntry(symbol)))
    label = name(symbol)
    # AArch64 makes a page's address and then adds to it. Here the first step does both.
    if line.startswith("adrp "):
        register = line.removeprefix("adrp ").partition(",")[0]
        if isinstance(symbol, bytes):  # Only a constant is near enough for `adr`.
            return f"adr {register}, {label}"
        return f"ldr {register}, {name(_TableEntry(symbol))}"
    if f", :lo12:{_MARK}]" in line:
        return line.replace(f", :lo12:{_MARK}]", "]")
    if "lo12:" in line:
        return "nop "
    return line.replace("@PLT", "").replace(_MARK, label)
