"""Cuts one function out of an object that has a section for each."""

from __future__ import annotations

import re
from dataclasses import replace

from difftest.elf.reader import ObjectFile, Relocation, Section, Symbol
from ir.errors import UnsupportedError

_POOL = re.compile(r"\.l?rodata\.cst(\d+)")
"""All functions share it, and each of its constants has that many bytes."""


def excerpt(file: ObjectFile, function: str) -> ObjectFile:
    """The function and what it refers to, with no trace of which others were compiled with it."""
    order = [x.section for x in file.symbols if x.name == function and x.section is not None]
    if not order:
        raise UnsupportedError(f"{file.name} has no function `{function}`")
    used: dict[int | None, set[int]] = {}
    for index in order:
        for each in file.sections[index].relocations:
            if each.symbol.section not in (None, *order):
                order.append(each.symbol.section or 0)
            used.setdefault(each.symbol.section, set()).add(_start(each))
    numbers: dict[int | None, int] = {index: number for number, index in enumerate(order)}
    sections = {index: file.sections[index] for index in order}
    moves: dict[int | None, dict[int, int]] = {}
    for index in order:
        if pool := _POOL.fullmatch(sections[index].name):
            sections[index], moves[index] = _thinned(sections[index], int(pool[1]), used[index])

    def renumbered(symbol: Symbol) -> Symbol:
        return symbol._replace(section=numbers.get(symbol.section))

    def moved(each: Relocation) -> Relocation:
        symbol, addend = each.symbol, each.addend
        if symbol.section in moves:
            addend += symbol.offset + moves[symbol.section][_start(each)] - _start(each)
            symbol = symbol._replace(name="", offset=0, size=0)
        return each._replace(symbol=renumbered(symbol), addend=addend)

    kept = [x._replace(relocations=list(map(moved, x.relocations))) for x in sections.values()]
    defined = (x for x in file.symbols if x.section in sections and x.section not in moves)
    needed = (x.symbol for each in kept for x in each.relocations if x.symbol.section is None)
    symbols = [*(renumbered(x) for x in defined if x.is_function), *dict.fromkeys(needed)]
    return replace(file, sections=dict(enumerate(kept)), symbols=symbols)


def _start(relocation: Relocation) -> int:
    """Of a constant in a pool. The assembler names it, unless the addend is just its offset."""
    return relocation.symbol.offset if relocation.symbol.name else relocation.addend


def _thinned(pool: Section, size: int, starts: set[int]) -> tuple[Section, dict[int, int]]:
    """Each constant keeps the alignment that it had, and gets no more."""
    data, moves = bytearray(), {}
    for start in sorted(starts):
        data += bytes((start - len(data)) % pool.align)
        moves[start] = len(data)
        data += pool.data[start : start + size]
    return pool._replace(data=bytes(data)), moves
