"""The text around instructions: labels, constants and directives, for GNU as and for Keystone."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from ir.values import Global
from isel.layout import instructions_of
from isel.machine import Block, Function, Instruction, Memory

Syntax = Literal["default", "intel", "keystone"]


class TableEntry(NamedTuple):
    """A word that holds a symbol's address. Keystone has no linker to make a table of them."""

    symbol: Global


Symbol = Global | Block | bytes | TableEntry
Namer = Callable[[Symbol], str]
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w.$]*", re.ASCII)


class Line(NamedTuple):
    mnemonic: str
    operands: str
    comment: str = ""


class Printer(Protocol):
    comment: str
    """What starts a comment."""

    def lines(self, instruction: Instruction, syntax: Syntax, name: Namer) -> list[Line]: ...


def constants_of(function: Function) -> list[bytes]:
    operands = (
        operand for instruction in instructions_of(function) for operand in instruction.operands
    )
    symbols = (operand.symbol for operand in operands if isinstance(operand, Memory))
    return list(dict.fromkeys(symbol for symbol in symbols if isinstance(symbol, bytes)))


def globals_of(function: Function) -> list[Global]:
    operands = (operand for step in instructions_of(function) for operand in step.operands)
    symbols = (operand.symbol if isinstance(operand, Memory) else operand for operand in operands)
    return list(dict.fromkeys(symbol for symbol in symbols if isinstance(symbol, Global)))


def symbol_name(symbol: Global) -> str:
    """Quoted unless it is plain, so that no name can end its line or its string."""
    name = (".L" if symbol.linkage == "private" else "") + symbol.name.removeprefix("\x01")
    if _PLAIN_NAME.fullmatch(name.removeprefix(".L")):
        return name
    escaped = (c if c.isprintable() and c not in '"\\' else f"_{ord(c):02x}_" for c in name)
    return f'"{"".join(escaped)}"'


def data_lines(data: bytes) -> Iterator[str]:
    size, directive = next(
        pair for pair in ((8, ".quad"), (4, ".long"), (1, ".byte")) if len(data) % pair[0] == 0
    )
    for row in range(0, len(data), 4 * size):
        words = (
            data[start : start + size] for start in range(row, min(row + 4 * size, len(data)), size)
        )
        yield f"\t{directive}\t" + ", ".join(f"0x{word[::-1].hex()}" for word in words)


def _pool_lines(constants: Sequence[bytes], name: Namer) -> Iterator[str]:
    for data in constants:
        yield from (
            f"\t.p2align\t{(len(data) - 1).bit_length()}",
            f"{name(data)}:",
            *data_lines(data),
        )


def _targets(function: Function) -> set[Block]:
    return {block for instruction in instructions_of(function) for block in instruction.targets}


def linkage_lines(symbol: Global, kind: str) -> Iterator[str]:
    name = symbol_name(symbol)
    if symbol.linkage not in ("private", "internal"):
        yield f"\t{'.globl' if symbol.linkage == 'external' else '.weak'}\t{name}"
    if symbol.scope in ("hidden", "protected"):
        yield f"\t.{symbol.scope}\t{name}"
    yield f"\t.type\t{name},@{kind}"


def function_text(
    function: Function,
    number: int,
    printer: Printer,
    syntax: Syntax,
    encodings: Sequence[bytes] = (),
    origins: dict[int, Instruction] | None = None,
) -> str:
    """`encodings` has the bytes of each instruction, if they are to be shown. `origins` is filled
    with the instruction on each line."""
    constants, targets, own = (
        constants_of(function),
        _targets(function),
        symbol_name(function.symbol),
    )
    labels: dict[Symbol, str] = {data: f".LCPI{number}_{i}" for i, data in enumerate(constants)}
    labels |= {block: f".LBB{number}_{i}" for i, block in enumerate(function.blocks)}

    def name(symbol: Symbol) -> str:
        return symbol_name(symbol) if isinstance(symbol, Global) else labels[symbol]

    text = ["\t.section\t.rodata", *_pool_lines(constants, name)] if constants else []
    text += ["\t.text", *linkage_lines(function.symbol, "function"), "\t.p2align\t4", f"{own}:"]
    codes = iter(encodings)
    for block in function.blocks:
        text += [f"{labels[block]}:"] * (block in targets)
        lines = ((x, line) for x in block.instructions for line in printer.lines(x, syntax, name))
        for step, line in lines:
            if origins is not None:
                origins[len(text)] = step
            comments = [line.comment] * bool(line.comment)
            if encodings:
                comments.append(f"encoding: [{','.join(f'0x{byte:02x}' for byte in next(codes))}]")
            statement = f"\t{line.mnemonic}\t{line.operands}".rstrip()
            text.append(
                " ".join([statement, *(f"{printer.comment} {comment}" for comment in comments)])
            )
    text += [f".Lfunc_end{number}:", f"\t.size\t{own}, .Lfunc_end{number}-{own}"]
    return "\n".join(text) + "\n"


def keystone_text(functions: Sequence[Function], printer: Printer) -> tuple[str, dict[str, str]]:
    """The same instructions in the little that Keystone reads, and the label of each global."""
    labels: dict[Symbol, str] = {}

    def name(symbol: Symbol) -> str:
        return labels.setdefault(symbol, f"label_{len(labels)}")

    text = []
    for function in functions:
        targets = _targets(function)
        text.append(f"{name(function.symbol)}:")
        for block in function.blocks:
            text += [f"{name(block)}:"] if block in targets else []
            lines = (
                line
                for step in block.instructions
                for line in printer.lines(step, "keystone", name)
            )
            text += [f"{line.mnemonic} {line.operands}" for line in lines]
    text += _pool_lines([symbol for symbol in labels if isinstance(symbol, bytes)], name)
    for entry in [symbol for symbol in labels if isinstance(symbol, TableEntry)]:
        text += ["\t.p2align\t3", f"{name(entry)}:", f"\t.quad\t{name(entry.symbol)}"]
    return "\n".join(text), {
        key.name: label for key, label in labels.items() if isinstance(key, Global)
    }
