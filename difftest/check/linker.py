"""Links one function of an object, with the code and constants that it can reach."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from difftest.elf.reader import ObjectFile, Relocation, Symbol
from difftest.elf.relocations import KINDS
from difftest.emulator import GLOBALS, PAGE, Image, decode
from difftest.emulator.image import TRAPS
from difftest.emulator.layout import IMAGE
from difftest.emulator.runtime import routine
from ir.errors import InputError, UnsupportedError
from ir.types import align_up

_CODE_ALIGNMENT = 64
_NOWHERE = GLOBALS.stop - PAGE
_STACK_GUARD = 0x2DE6_947B_1EC3_5A00
_BRANCH = re.compile(r"j\w+|call|bl?|b\.\w\w|[ct]bn?z|adr")
_RIP_RELATIVE = re.compile(r"\[rip ([+-]) (\w+)\]")


class _Span(NamedTuple):
    """A function, or a whole section of constants."""

    section: int
    start: int
    stop: int


def link(
    file: ObjectFile, functions: Sequence[str], externals: Mapping[str, int], prelude: bytes = b""
) -> Image:
    """Variables are not loaded: `externals` places them, and the undefined symbols."""
    return _Linker(file, externals, prelude).link(functions)


def reached_functions(file: ObjectFile, function: str, externals: Mapping[str, int]) -> set[str]:
    """The names of those that `link` would load for it."""
    return set(_Linker(file, externals, b"").reached([function])[1])


class _Linker:
    def __init__(self, file: ObjectFile, externals: Mapping[str, int], prelude: bytes) -> None:
        self._file, self._externals = file, externals
        self._named = {each.name: self._extent(each) for each in file.symbols if each.is_function}
        self._cold = {span for name, span in self._named.items() if ".cold" in name}
        self._contents = bytearray(prelude)
        self._bases: dict[int, int] = {}
        self._routines: dict[str, int] = {}
        self._slots: dict[int, int] = {}

    def _extent(self, function: Symbol) -> _Span:
        assert function.section is not None
        size, stop = (
            len(self._file.sections[function.section].data),
            function.offset + function.size,
        )
        if not function.size:
            others = (
                x for x in self._file.symbols if x.is_function and x.section == function.section
            )
            stop = min((x.offset for x in others if x.offset > function.offset), default=size)
        return _Span(function.section, min(function.offset, size), min(stop, size))

    def link(self, functions: Sequence[str]) -> Image:
        file, (spans, named) = self._file, self.reached(functions)
        code = [span for span in spans if file.sections[span.section].is_code]
        start = IMAGE.start + len(self._contents)
        self._place(code, TRAPS[file.architecture])
        tested = range(start, IMAGE.start + len(self._contents))
        for span in code:
            for relocation in self._relocations(span):
                self._supply(relocation.symbol)
        code_bytes = len(self._contents)
        self._place([span for span in spans if span not in code], b"\0")
        for span in spans:
            for relocation in self._relocations(span):
                self._relocate(span, relocation)
        symbols = {name: self._bases[span.section] + span.start for name, span in named.items()}
        symbols |= self._routines
        contents = bytes(self._contents)
        return Image(
            file.architecture, contents[:code_bytes], contents[code_bytes:], symbols, tested=tested
        )

    def _relocations(self, span: _Span) -> Iterator[Relocation]:
        every = self._file.sections[span.section].relocations
        return (each for each in every if span.start <= each.offset < span.stop)

    def reached(self, functions: Sequence[str]) -> tuple[list[_Span], dict[str, _Span]]:
        """All that they need, and the functions among that by name."""
        if functions[0] not in self._named:
            raise UnsupportedError(f"{self._file.name} has no function `{functions[0]}`")
        spans = list(dict.fromkeys(self._named[x] for x in functions if x in self._named))
        for span in spans:
            spans += [each for each in dict.fromkeys(self._references(span)) if each not in spans]
        return spans, {name: span for name, span in self._named.items() if span in spans}

    def _references(self, span: _Span) -> Iterator[_Span]:
        sections = self._file.sections
        relocations = list(self._relocations(span))
        for _, kind, symbol, addend in relocations:
            if symbol.section is None or self._variable(symbol) is not None:
                continue
            if sections[symbol.section].is_code:
                # An x86 instruction counts from its own end.
                past = 4 * (sections[span.section].is_code and "X86_64_P" in kind)
                offset = symbol.offset if symbol.name else addend + past
                found = self._function_at(symbol.section, offset)
                # A section of constants also holds the jump tables of other functions.
                yield from (x for x in found if sections[span.section].is_code or x in self._cold)
            elif not sections[symbol.section].is_writable:
                yield _Span(symbol.section, 0, len(sections[symbol.section].data))
        others = (x for x in self._named.values() if x.section == span.section and x != span)
        if sections[span.section].is_code and any(others):
            for target in self._local_targets(span, {each.offset for each in relocations}):
                yield from self._function_at(span.section, target)

    def _local_targets(self, span: _Span, relocated: set[int]) -> Iterator[int]:
        """Within a section, an assembler resolves references itself and leaves no relocation."""
        code = self._file.sections[span.section].data[span.start : span.stop]
        for each in decode(self._file.architecture, code, span.start):
            if not relocated.isdisjoint(range(each.address, each.end)):
                continue
            if near := _RIP_RELATIVE.search(each.operands):
                yield each.end + int(near[1] + near[2], 0)
            elif _BRANCH.fullmatch(each.mnemonic):
                last = each.operands.rpartition(" ")[2].lstrip("#")
                yield from [int(last, 0)] if re.fullmatch(r"0x[\da-f]+|\d", last) else []

    def _function_at(self, section: int, offset: int) -> list[_Span]:
        return [
            x for x in self._named.values() if x.section == section and x.start <= offset < x.stop
        ]

    def _pad(self, boundary: int, filler: bytes) -> int:
        """Gives the address that comes next."""
        gap = align_up(len(self._contents), boundary) - len(self._contents)
        self._contents += (filler * gap)[:gap]
        return IMAGE.start + len(self._contents)

    def _place(self, spans: list[_Span], filler: bytes) -> None:
        """Functions keep their distances, and those between that are not needed become traps."""
        for index in dict.fromkeys(span.section for span in spans):
            section, own = self._file.sections[index], [x for x in spans if x.section == index]
            boundary = _CODE_ALIGNMENT if section.is_code else min(section.align, PAGE)
            first = min(span.start for span in own) // boundary * boundary
            # llc gives a function that is only `unreachable` no code at all.
            size = max(max(span.stop, span.start + len(filler)) for span in own) - first
            self._bases[index] = self._pad(boundary, filler) - first
            if len(self._contents) + size > len(IMAGE) // 2:
                raise UnsupportedError(f"the code and constants exceed {len(IMAGE) >> 21} MiB")
            part = bytearray((filler * size)[:size])
            for _, start, stop in own:
                part[start - first : stop - first] = section.data[start:stop]
            self._contents += part

    def _supply(self, symbol: Symbol) -> None:
        is_missing = symbol.section is None and symbol.name not in self._routines
        if is_missing and (code := routine(self._file.architecture, symbol.name)):
            self._routines[symbol.name] = self._pad(4, TRAPS[self._file.architecture])
            self._contents += code

    def _variable(self, symbol: Symbol) -> int | None:
        """The address that the interpreter gave it, if it is one of the IR's variables."""
        if symbol.section is not None and self._file.sections[symbol.section].is_code:
            return None
        if symbol.name or symbol.section is None:
            return self._externals.get(symbol.name)
        # A local variable goes by its section, which says which it is only if it has no other.
        inside = [x for x in self._file.symbols if x.section == symbol.section and x.size]
        is_alone = len(inside) == 1 and inside[0].name in self._externals
        if is_alone and len(self._file.sections[symbol.section].data) <= inside[0].size:
            return self._externals[inside[0].name]
        return None

    def _address(self, symbol: Symbol, from_code: bool) -> int:
        if symbol.section is None and symbol.name in self._routines:
            return self._routines[symbol.name]
        if (address := self._variable(symbol)) is not None:
            return address
        if symbol.section in self._bases:
            return self._bases[symbol.section] + symbol.offset
        if symbol.name == "__stack_chk_guard":
            return self._slot(_STACK_GUARD)
        if symbol.name == "__stack_chk_fail":
            return _NOWHERE  # To get there is a fault.
        if not from_code:
            return _NOWHERE  # A section of constants also holds those of other functions.
        if symbol.section is None:
            raise UnsupportedError(f"the code needs `{symbol.name}`, which dagsim does not supply")
        raise UnsupportedError(
            f"the code refers to `{symbol.name or self._file.sections[symbol.section].name}`, "
            "which is not clearly a variable of the IR; -fdata-sections may help"
        )

    def _slot(self, word: int) -> int:
        """The address of a constant that holds it."""
        if word not in self._slots:
            self._slots[word] = self._pad(8, b"\0")
            self._contents += (word % 2**64).to_bytes(8, "little")
        return self._slots[word]

    def _relocate(self, span: _Span, relocation: Relocation) -> None:
        offset, name, symbol, addend = relocation
        if name not in KINDS:
            raise UnsupportedError(f"the relocation {name}, of `{symbol.name}`, is not supported")
        kind, place = KINDS[name], self._bases[span.section] + offset
        target = self._address(symbol, self._file.sections[span.section].is_code)
        if kind.is_indirect:
            target = self._slot(target)
        field = slice(place - IMAGE.start, place - IMAGE.start + kind.bytes)
        word = kind.patched(int.from_bytes(self._contents[field], "little"), target + addend, place)
        if word is None or offset + kind.bytes > span.stop:
            raise InputError(f"{self._file.name} has a relocation {name} that does not fit")
        self._contents[field] = word.to_bytes(kind.bytes, "little")
