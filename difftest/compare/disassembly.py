"""A function of an object as text, and all that it is made of, wherever it happens to lie."""

from __future__ import annotations

import re
from collections.abc import Iterator

import capstone

from difftest.check.extensions import functions_of
from difftest.elf.reader import ObjectFile, Relocation, Symbol
from difftest.emulator import Instruction
from difftest.program import Program

_TARGET = re.compile(r"#?(0x[\da-f]+|\d+)$")
_BRANCH = re.compile(r"j\w+|loop\w*|callq?|bl?|b\.\w\w|[ct]bn?z|adr")
_RIP_RELATIVE = re.compile(r"(-?\w*)\(%rip\)")
_MERGED = re.compile(r"\.rodata\.cst(\d+)")


class Disassembly:
    def __init__(self, program: Program) -> None:
        assert program.file is not None
        self._file: ObjectFile = program.file
        self._functions = {each.name: (each, code) for each, code in functions_of(program)}
        self._named = set(program.labels.values())

    def text(self, name: str) -> str:
        """In AT&T's syntax on x86, with labels for blocks."""
        return "".join(line + "\n" for line, _ in self._lines(name))

    @property
    def fingerprint(self) -> object:
        """Equal for two objects only if the function, its callees and their constants are."""
        return {
            name: [(line, [*map(self._referent, refers)]) for line, refers in self._lines(name)]
            for name in self._functions
        }

    def _lines(self, name: str) -> Iterator[tuple[str, list[tuple[Relocation, int]]]]:
        """Each with its relocations, and the offsets in their sections that those mean."""
        function, decoded = self._functions[name]
        assert function.section is not None
        code = self._in_att(decoded) if self._file.architecture == "x86-64" else decoded
        relocations = {x.offset: x for x in self._file.sections[function.section].relocations}
        own = {
            each: [relocations[at] for at in range(each.address, each.end) if at in relocations]
            for each in code
        }
        targets = {each: _target(each) for each in code if not own[each]}
        starts = sorted({each.address for each in code} & {*targets.values()})
        labels = {start: f".LBB_{number}" for number, start in enumerate(starts, 1)}
        for each in code:
            if each.address in labels:
                yield f"{labels[each.address]}:", []
            operands, refers = each.operands, []
            if (target := targets.get(each)) is not None:
                is_call = re.fullmatch("callq?|bl", each.mnemonic)
                label = None if is_call else labels.get(target)
                operands = _with_name(each, label or self._place(function.section, target))
            for relocation in own[each]:
                past = (each.end - relocation.offset) * bool(
                    re.match(r"R_X86_64_\w*P", relocation.kind)
                )
                refers.append((relocation, relocation.symbol.offset + relocation.addend + past))
                operands = _with_name(each, self._spelling(*refers[-1]))
            if not each.mnemonic.startswith("nop"):
                yield f"\t{each.mnemonic} {operands}".rstrip(), refers

    @staticmethod
    def _in_att(code: tuple[Instruction, ...]) -> tuple[Instruction, ...]:
        decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
        decoder.syntax = capstone.CS_OPT_SYNTAX_ATT
        texts = decoder.disasm_lite(b"".join(each.encoding for each in code), code[0].address)
        return tuple(x._replace(mnemonic=a, operands=b) for x, (_, _, a, b) in zip(code, texts))

    def _place(self, section: int | None, offset: int) -> str:
        """Code goes by its function, and by no name if it is not reached."""
        for name, (function, code) in self._functions.items():
            if function.section == section and function.offset <= offset < code[-1].end:
                return name + f"+{offset - function.offset}" * (offset != function.offset)
        return "elsewhere"

    def _spelling(self, relocation: Relocation, offset: int) -> str:
        symbol = relocation.symbol
        if symbol.section is not None and self._file.sections[symbol.section].is_code:
            return self._place(symbol.section, offset)
        return symbol.name if symbol.section is None or symbol.name in self._named else ".Lconstant"

    def _referent(self, reference: tuple[Relocation, int]) -> object:
        (_, kind, symbol, _), offset = reference
        if symbol.section is None:
            return kind, symbol.name, offset
        section = self._file.sections[symbol.section]
        if section.is_code:
            return kind, self._place(symbol.section, offset)
        start, stop, owner = self._extent(symbol, offset)
        inside = [
            (x.offset - start, x.kind, self._entry(x, offset))
            for x in section.relocations
            if start <= x.offset < stop
        ]
        alignment = min(section.align, start & -start or section.align)
        return (
            kind,
            owner,
            offset - start,
            section.data[start:stop],
            inside,
            min(alignment, _widest(stop - start)),
        )

    def _entry(self, relocation: Relocation, table: int) -> object:
        """What a word of a constant points at. An entry of a jump table counts from its start."""
        symbol = relocation.symbol
        offset = symbol.offset + relocation.addend
        if symbol.section is None:
            return symbol.name, offset
        if not (section := self._file.sections[symbol.section]).is_code:
            return section.data, offset
        is_relative = re.search("PC|PREL", relocation.kind)
        return self._place(
            symbol.section, offset - (relocation.offset - table if is_relative else 0)
        )

    def _extent(self, symbol: Symbol, offset: int) -> tuple[int, int, str]:
        """The constant that a reference may read, or else all its section; and its name in IR."""
        assert symbol.section is not None
        section = self._file.sections[symbol.section]
        if merged := _MERGED.match(section.name):
            start = offset - offset % int(merged[1])
            return start, start + int(merged[1]), ""
        for each in self._file.symbols:
            if each.section == symbol.section and each.offset <= offset < each.offset + each.size:
                if not symbol.name or each == symbol:
                    return (
                        each.offset,
                        each.offset + each.size,
                        each.name * (each.name in self._named),
                    )
        return 0, len(section.data), symbol.name * (symbol.name in self._named)


def _widest(size: int) -> int:
    """The most alignment that an access to so many bytes can need."""
    return min(64, 1 << max(size, 1).bit_length() - 1)


def _target(each: Instruction) -> int | None:
    if near := _RIP_RELATIVE.search(each.operands):
        return each.end + int(near[1] or "0", 0)
    is_direct = _BRANCH.fullmatch(each.mnemonic) and "*" not in each.operands
    last = _TARGET.fullmatch(each.operands.rpartition(" ")[2]) if is_direct else None
    return int(last[1], 0) if last else None


def _with_name(each: Instruction, name: str) -> str:
    """Where the field that is filled in later is not plain to see, it stays a number."""
    if _RIP_RELATIVE.search(each.operands):
        return _RIP_RELATIVE.sub(lambda _: f"{name}(%rip)", each.operands)
    if _target(each) is not None or each.mnemonic == "adrp":
        return _TARGET.sub(lambda _: name, each.operands)
    return each.operands
