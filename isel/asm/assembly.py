"""The text around instructions: labels, constants and directives, for GNU as."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from ir.values import Function as IrFunction
from ir.values import Global
from isel.mir.layout import constants_of, instructions_of
from isel.mir.machine import Block, Function, Instruction, Memory

Syntax = Literal["default", "intel"]


Symbol = Global | Block | bytes
Namer = Callable[[Symbol], str]
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w.$]*", re.ASCII)


class Line(NamedTuple):
    mnemonic: str
    operands: str
    comment: str = ""


class Printer(Protocol):
    comment: str
    """What starts a comment."""
    loop_alignment: int
    """The power of two at which an innermost loop starts."""

    def lines(self, instruction: Instruction, syntax: Syntax, name: Namer) -> list[Line]: ...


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


def pool_lines(constants: Sequence[bytes], name: Namer) -> Iterator[str]:
    for data in constants:
        yield from (
            f"\t.p2align\t{(min(len(data), 64) - 1).bit_length()}",
            f"{name(data)}:",
            *data_lines(data),
        )


def jump_targets(function: Function) -> set[Block]:
    return {block for instruction in instructions_of(function) for block in instruction.targets}


def linkage_lines(symbol: Global, kind: str) -> Iterator[str]:
    name = symbol_name(symbol)
    if symbol.linkage not in ("private", "internal", "common"):
        yield f"\t{'.globl' if symbol.linkage == 'external' else '.weak'}\t{name}"
    if symbol.scope in ("hidden", "protected"):
        yield f"\t.{symbol.scope}\t{name}"
    yield f"\t.type\t{name},@{kind}"


def _entry_lines(function: Function, section: str) -> Iterator[str]:
    symbol = function.symbol
    stated = symbol.attributes.get("align") if isinstance(symbol, IrFunction) else None
    align = max(16, stated) if isinstance(stated, int) else 16
    yield from (section, *linkage_lines(symbol, "function"))
    yield f"\t.p2align\t{align.bit_length() - 1}"
    yield from ["\t.cfi_startproc"] * function.policy.unwinds
    yield f"{symbol_name(symbol)}:"


def function_text(
    function: Function,
    number: int,
    printer: Printer,
    syntax: Syntax,
    encodings: Sequence[bytes] = (),
    origins: dict[int, Instruction] | None = None,
    section: str = "\t.text",
) -> str:
    """`encodings` has the bytes of each instruction, if they are to be shown. `origins` is filled
    with the instruction on each line."""
    constants, targets, own = (
        constants_of(function),
        jump_targets(function),
        symbol_name(function.symbol),
    )
    labels: dict[Symbol, str] = {data: f".LCPI{number}_{i}" for i, data in enumerate(constants)}
    labels |= {block: f".LBB{number}_{i}" for i, block in enumerate(function.blocks)}

    def name(symbol: Symbol) -> str:
        return symbol_name(symbol) if isinstance(symbol, Global) else labels[symbol]

    text = ["\t.section\t.rodata", *pool_lines(constants, name)] if constants else []
    text += _entry_lines(function, section)
    extensions = dict.fromkeys(step.row.extension for step in instructions_of(function))
    text[:0] = (f"\t.arch_extension\t{name}" for name in extensions if name)
    codes, aligned = iter(encodings), function.innermost_loops() if printer.loop_alignment else ()
    for block in function.blocks:
        text += [f"\t.p2align\t{printer.loop_alignment}"] * (block in aligned)
        text += [f"{labels[block]}:"] * (block in targets)
        for step in block.instructions:
            for line in printer.lines(step, syntax, name):
                if origins is not None:
                    origins[len(text)] = step
                text.append(_statement(line, printer, next(codes, None)))
            text += (f"\t.cfi_{rule}" for rule in step.unwinding if function.policy.unwinds)
    text += [f".Lfunc_end{number}:", f"\t.size\t{own}, .Lfunc_end{number}-{own}"]
    text += ["\t.cfi_endproc"] * function.policy.unwinds
    return "\n".join(text) + "\n"


def _statement(line: Line, printer: Printer, encoding: bytes | None) -> str:
    comments = [line.comment] * bool(line.comment)
    if encoding is not None:
        comments.append(f"encoding: [{','.join(f'0x{byte:02x}' for byte in encoding)}]")
    statement = f"\t{line.mnemonic}\t{line.operands}".rstrip()
    return " ".join([statement, *(f"{printer.comment} {comment}" for comment in comments)])
