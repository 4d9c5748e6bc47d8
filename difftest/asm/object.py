"""Assembles a file, and finds the functions that it does not declare."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from difftest.architecture import Architecture
from difftest.asm.constants import with_constants_apart
from difftest.asm.dialect import Assembler, is_bare_intel, without_semicolon_comments
from difftest.asm.text import architecture_of, read_text, unwrapped
from difftest.elf.reader import ObjectFile, Symbol
from difftest.emulator import UnsupportedInstruction, decode
from ir.values import Module

_GOES_NO_FURTHER = re.compile(r"(\w+ )?(ret\w*|jmp|call|ud2|int3|hlt|bl?r?|brk|udf)")


def assemble_file(
    data: bytes,
    name: str,
    module: Module,
    wanted: Sequence[str],
    default: Architecture,
    features: Sequence[str],
) -> ObjectFile:
    """A label with the name of one of the module's functions starts that function. If just one is
    `wanted`, it needs no label. `features` are for the preprocessor."""
    whole, origins = unwrapped(data, name)
    architecture = architecture_of(whole) or default
    text = read_text(whole, origins, architecture, features if architecture == default else ())
    is_intel = architecture == "x86-64" and is_bare_intel(text)
    labels = set(re.findall(r"(?m)^\s*([\w.$]+):", "\n".join(text.lines)))
    # A local variable would be known only by its section.
    shared = (x for x, each in module.variables.items() if x in labels and not each.constant)
    prologue = [".intel_syntax noprefix"] * is_intel + [f".globl {x}" for x in shared]
    assemble = Assembler(name, architecture, tuple(prologue))
    text = without_semicolon_comments(text, assemble, is_intel)
    functions = {each.removeprefix("\x01") for each in module.functions}
    file = assemble.checked(text)
    file = with_constants_apart(text.lines, functions, assemble) or file
    symbols = [_as_function(x, file) if x.name in functions else x for x in file.symbols]
    file = _with_data_as_constants(replace(file, symbols=symbols), module)
    file = replace(file, symbols=[*symbols, *_openings(file, wanted)])
    return replace(file, symbols=[_with_size(each, file) for each in file.symbols])


def _as_function(symbol: Symbol, file: ObjectFile) -> Symbol:
    is_code = symbol.section is not None and file.sections[symbol.section].is_code
    return symbol._replace(is_function=is_code)


def _with_data_as_constants(file: ObjectFile, module: Module) -> ObjectFile:
    """People keep tables in `.data`. The variables that the IR has are placed by their names."""
    sections = {
        index: each._replace(is_writable=False) if each.data and each.name == ".data" else each
        for index, each in file.sections.items()
    }
    variables = {name for name, each in module.variables.items() if not each.constant}
    is_hidden = any(each.name in variables and each.is_local for each in file.symbols)
    return file if is_hidden else replace(file, sections=sections)


def _openings(file: ObjectFile, wanted: Sequence[str]) -> Iterator[Symbol]:
    """A function for the code that comes before the first one: a helper, or a bare body."""
    for index, section in file.sections.items():
        inside = [x for x in file.symbols if x.section == index and x.name[:1] not in ("", "$")]
        if section.is_code and section.data and all(x.offset for x in inside if x.is_function):
            label = next((x.name for x in inside if not x.offset and x.name[0] != "."), None)
            is_bare = len(wanted) == 1 and not any(x.is_function for x in file.symbols)
            yield Symbol(label or (wanted[0] if is_bare else section.name), index, 0, 0, True, True)


def _with_size(symbol: Symbol, file: ObjectFile) -> Symbol:
    """Without the padding after it, and with any function that it runs on into."""
    if not symbol.is_function or symbol.size or symbol.section is None:
        return symbol
    code = file.sections[symbol.section].data
    starts = (x.offset for x in file.symbols if x.is_function and x.section == symbol.section)
    with suppress(UnsupportedInstruction):  # It is reported if the function is checked.
        for stop in sorted(x for x in {*starts, len(code)} if x > symbol.offset):
            body = decode(file.architecture, code[symbol.offset : stop])
            last = next((each for each in reversed(body) if each.mnemonic != "nop"), None)
            if last and _GOES_NO_FURTHER.fullmatch(last.mnemonic):
                return symbol._replace(size=last.end)
    return symbol
