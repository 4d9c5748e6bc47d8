"""The sections, symbols and relocations of an object. Only this file uses pyelftools."""

from __future__ import annotations

import io
from dataclasses import dataclass
from typing import Any, NamedTuple

from elftools.elf.descriptions import describe_reloc_type
from elftools.elf.elffile import ELFFile

from difftest.architecture import Architecture
from ir.errors import InputError, UnsupportedError

MAX_OBJECT_BYTES = 64 << 20
_ARCHITECTURES: dict[str, Architecture] = {"EM_X86_64": "x86-64", "EM_AARCH64": "aarch64"}
_UNNAMED_KINDS = {
    ("EM_X86_64", 41): "R_X86_64_GOTPCRELX",
    ("EM_AARCH64", 299): "R_AARCH64_LDST128_ABS_LO12_NC",
}
"""Relocations for which pyelftools has no name."""
_WRITE, _ALLOCATE, _EXECUTE, _COMPRESSED = 1, 2, 4, 0x800


class Symbol(NamedTuple):
    name: str
    section: int | None
    """None unless it lies in a section that is loaded."""
    offset: int
    size: int
    is_function: bool
    is_local: bool


class Relocation(NamedTuple):
    offset: int
    kind: str
    symbol: Symbol
    addend: int


class Section(NamedTuple):
    name: str
    data: bytes
    align: int
    is_code: bool
    is_writable: bool
    relocations: list[Relocation]


@dataclass(frozen=True)
class ObjectFile:
    name: str
    architecture: Architecture
    sections: dict[int, Section]
    symbols: list[Symbol]


def read_object(data: bytes, name: str) -> ObjectFile:
    if len(data) > MAX_OBJECT_BYTES:
        raise UnsupportedError(f"{name} is larger than {MAX_OBJECT_BYTES >> 20} MiB")
    if not data.startswith(b"\x7fELF"):
        raise InputError(f"{name} is not an ELF object")
    try:
        return _read(ELFFile(io.BytesIO(data)), name, len(data))
    except InputError:
        raise
    except Exception as error:
        # pyelftools lets all kinds of exception out of a damaged file.
        raise InputError(f"{name} is damaged: {error or type(error).__name__}") from None


def _read(elf: Any, name: str, size: int) -> ObjectFile:
    if elf["e_type"] != "ET_REL":
        raise UnsupportedError(f"{name} is not a relocatable object, such as -c makes")
    if elf["e_machine"] not in _ARCHITECTURES or elf.elfclass != 64 or not elf.little_endian:
        raise UnsupportedError(f"{name} is not for 64-bit little-endian x86 or AArch64")
    headers = list(elf.iter_sections())
    sections, symbols = {}, []
    for index, header in enumerate(headers):
        flags, is_empty = header["sh_flags"], header["sh_type"] == "SHT_NOBITS"
        if not is_empty and header["sh_offset"] + header["sh_size"] > size:
            raise ValueError(f"section {index} lies outside the file")
        if flags & _ALLOCATE and not flags & _COMPRESSED:
            # The linker makes .data.rel.ro read-only once it has filled it in.
            is_writable = is_empty or (
                flags & _WRITE and not header.name.startswith(".data.rel.ro")
            )
            sections[index] = Section(
                header.name,
                b"" if is_empty else header.data(),
                max(1, header["sh_addralign"]),
                bool(flags & _EXECUTE),
                bool(is_writable),
                [],
            )
    for header in (each for each in headers if each["sh_type"] == "SHT_SYMTAB"):
        symbols = [_symbol(each, sections) for each in header.iter_symbols()]
    for header in headers:
        if header["sh_type"] in ("SHT_REL", "SHT_RELA") and header["sh_info"] in sections:
            sections[header["sh_info"]].relocations.extend(
                Relocation(
                    each["r_offset"],
                    _kind(each["r_info_type"], elf),
                    symbols[each["r_info_sym"]],
                    each["r_addend"],
                )
                for each in header.iter_relocations()
            )
    return ObjectFile(name, _ARCHITECTURES[elf["e_machine"]], sections, symbols)


def _kind(number: int, elf: Any) -> str:
    name = _UNNAMED_KINDS.get((elf["e_machine"], number)) or describe_reloc_type(number, elf)
    return name if name.startswith("R_") else f"number {number}"


def _symbol(entry: Any, sections: dict[int, Section]) -> Symbol:
    section = entry["st_shndx"] if entry["st_shndx"] in sections else None
    is_local = entry["st_info"]["bind"] == "STB_LOCAL"
    is_function = (
        section is not None
        and sections[section].is_code
        and entry.name[:1] not in ("", "$")
        and (entry["st_info"]["type"] == "STT_FUNC" or not is_local)
    )
    return Symbol(entry.name, section, entry["st_value"], entry["st_size"], is_function, is_local)
