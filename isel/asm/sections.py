"""The ELF section that each definition goes to."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from ir import values as ir
from ir.errors import UnsupportedError
from ir.types import PTR
from ir.walk import symbols_in
from isel.asm.assembly import symbol_name

_BY_NAME = {
    ".text": ("ax", "progbits"),
    ".data": ("aw", "progbits"),
    ".bss": ("aw", "nobits"),
    ".tdata": ("awT", "progbits"),
    ".tbss": ("awT", "nobits"),
    ".rodata": ("a", "progbits"),
    ".note": ("a", "note"),
    **{f".{name}_array": ("aw", f"{name}_array") for name in ("init", "fini", "preinit")},
}
"""Assemblers and linkers know these, with or without a suffix."""
_PRAGMAS = {
    ".bss": "bss-section",
    ".data": "data-section",
    ".data.rel.ro": "relro-section",
    ".rodata": "rodata-section",
}


class _Section(NamedTuple):
    name: str
    group: ir.Comdat | None


def is_zero(constant: ir.Constant) -> bool:
    if isinstance(constant, ir.Aggregate):
        return all(map(is_zero, constant.elements))
    if isinstance(constant, ir.Scalar):
        return not constant.bits
    return isinstance(constant, ir.Zero | ir.Undef | ir.Poison)


def _usual(symbol: ir.Global) -> str:
    if not isinstance(symbol, ir.Variable) or symbol.initializer is None:
        return ".text"
    if symbol.constant and not symbol.thread_local:
        return ".data.rel.ro" if any(symbols_in(symbol.initializer)) else ".rodata"
    return "." + "t" * symbol.thread_local + ("bss" if is_zero(symbol.initializer) else "data")


def _known(name: str) -> tuple[str, str]:
    """The flags and the type that a name implies."""
    return _BY_NAME.get(".".join(name.split(".")[:2]), ("a", "progbits"))


def _named(symbol: ir.Global, usual: str) -> str:
    implied = symbol.properties.get(_PRAGMAS.get(usual, ""))
    if isinstance(symbol, ir.Function):
        implied = symbol.attributes.get("implicit-section-name")
    return symbol.placement.get("section") or str(implied or "")


def section_directive(name: str, flags: str = "", group: ir.Comdat | None = None) -> str:
    if not (name.isascii() and name.isprintable()) or '"' in name or "\\" in name:
        raise UnsupportedError(f"assemblers do not agree on how to spell the section {name!r}")
    implied, kind = _known(name)
    letters = "".join(x for x in "awxTR" if x in flags + implied) + "G" * bool(group)
    spelled = name if re.fullmatch(r"[A-Za-z_.][\w.]*", name) else f'"{name}"'
    text = f'\t.section\t{spelled},"{letters}",@{kind}'
    if group is None:
        return text
    signature = symbol_name(ir.Global(PTR, group.name))
    return f"{text},{signature}" + ",comdat" * (group.selection == "any")


class Sections:
    """A section has one set of flags, so it gets all that any of its members needs."""

    def __init__(self, symbols: Iterable[ir.Global], retained: Collection[ir.Global]) -> None:
        self._sections: dict[ir.Global, _Section] = {}
        self._flags: dict[_Section, str] = {}
        for symbol in symbols:
            usual, is_kept = _usual(symbol), symbol in retained
            name = _named(symbol, usual) or usual
            # The standard sections cannot take other flags, or join a group.
            if name in (*_BY_NAME, ".data.rel.ro") and name == usual:
                name += ".retained" * is_kept + ".group" * bool(symbol.comdat)
            section = self._sections[symbol] = _Section(name, symbol.comdat)
            flags = _known(usual)[0] + "R" * (is_kept and name not in _BY_NAME)
            self._flags[section] = "".join({*self._flags.get(section, ""), *flags})

    def directive(self, symbol: ir.Global) -> str:
        name, group = section = self._sections[symbol]
        holds_data = not isinstance(symbol, ir.Variable) or not is_zero(
            symbol.initializer or symbol
        )
        if holds_data and _known(name)[1] == "nobits":
            raise UnsupportedError(f"the section {name} can hold only zeros")
        if group is None and name in (".text", ".data", ".bss", ".rodata"):
            if not set(self._flags[section]) <= set(_known(name)[0]):
                raise UnsupportedError(f"the section {name} cannot hold all that is put in it")
            return "\t.text" if name == ".text" else f"\t.section\t{name}"
        return section_directive(name, self._flags[section], group)
