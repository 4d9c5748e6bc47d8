"""All of a module's assembly but its functions: data, aliases, and words for the linker."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ir import types
from ir import values as ir
from ir.errors import UnsupportedError
from ir.walk import symbols_in
from isel.asm.assembly import linkage_lines, symbol_name
from isel.asm.sections import Sections, section_directive
from isel.asm.variables import address_text, variable_text
from isel.vetting import flags_of, vet_module, vet_symbol
from isel.vocabulary import SPECIAL_GLOBALS

_ARRAYS = {"llvm.global_ctors": ".init_array", "llvm.global_dtors": ".fini_array"}
_LAST_PRIORITY = 65535
_X86_NOTE = 0xC000_0002, ("cf-protection-branch", "cf-protection-return")
_AARCH64_NOTE = (
    0xC000_0000,
    ("branch-target-enforcement", "sign-return-address", "guarded-control-stack"),
)
"""The type of a property, and the module flag behind each of its bits."""


class _Structor(NamedTuple):
    section: str
    function: ir.Constant
    key: ir.Global | None
    """It runs only if the linker keeps this."""


def _is_defined(symbol: ir.Global) -> bool:
    if symbol.linkage == "available_externally":
        return False
    if isinstance(symbol, ir.Variable):
        return symbol.initializer is not None
    return not isinstance(symbol, ir.Function) or symbol.is_definition


def _contents(symbol: ir.Global) -> list[ir.Global]:
    if isinstance(symbol, ir.Variable) and symbol.initializer:
        return list(symbols_in(symbol.initializer))
    if isinstance(symbol, ir.Alias) and symbol.aliasee:
        return list(symbols_in(symbol.aliasee))
    return []


class Unit:
    """A definition that cannot be written is left out, and so is any that points to it."""

    def __init__(self, module: ir.Module, is_aarch64: bool) -> None:
        vet_module(module)
        self.errors: dict[ir.Global, UnsupportedError] = {}
        self._module, self._note = module, _AARCH64_NOTE if is_aarch64 else _X86_NOTE
        self._texts: dict[ir.Global, str] = {}
        self._structors: list[_Structor] = []
        self._emitted: set[ir.Global] = set()
        self._mentioned: dict[ir.Global, None] = {}
        data = [x for x in module.variables.values() if _is_defined(x)]
        data = [x for x in data if x.name in _ARRAYS or "llvm.metadata" not in x.placement.values()]
        code = [x for x in module.functions.values() if _is_defined(x)]
        used = module.variables.get("llvm.used")
        retained = set(_contents(used) if used else ())
        self._sections = Sections([*code, *data], retained)
        definitions: list[ir.Variable | ir.Alias] = [*data, *module.aliases.values()]
        for symbol in definitions:
            try:
                self._define(symbol)
            except UnsupportedError as error:
                message = f"@{symbol.name} cannot be emitted: {error.message}"
                self.errors[symbol] = UnsupportedError(message, symbol.location)
        self._spread_errors()

    def _define(self, symbol: ir.Variable | ir.Alias) -> None:
        if not symbol.name.startswith("llvm.") or symbol.linkage in ("private", "internal"):
            vet_symbol(symbol)
            if isinstance(symbol, ir.Alias):
                self._texts[symbol] = _alias_text(symbol)
            else:
                self._texts[symbol] = variable_text(symbol, self._sections)
        elif not SPECIAL_GLOBALS.allows(symbol.name):
            raise UnsupportedError("this special global is not supported")
        elif symbol.name in _ARRAYS and isinstance(symbol, ir.Variable):
            self._structors += _structors(symbol)

    def _spread_errors(self) -> None:
        users: dict[ir.Global, list[ir.Global]] = {}
        for user in self._texts if self.errors else ():
            for symbol in _contents(user):
                users.setdefault(symbol, []).append(user)
        pending = list(self.errors)
        for symbol in pending:
            for user in (user for user in users.get(symbol, ()) if user not in self.errors):
                self.errors[user] = self.errors[symbol]
                pending.append(user)

    def admit(self, function: ir.Function, symbols: Iterable[ir.Global]) -> str:
        """Takes a function that refers to these, and gives the directive for its section."""
        vet_symbol(function)
        symbols = dict.fromkeys(symbols)
        for symbol in symbols:
            if symbol in self.errors:
                raise self.errors[symbol]
            if symbol.placement.get("code_model", "small") != "small":
                message = f"the code model of @{symbol.name} is not supported"
                raise UnsupportedError(message, symbol.location)
        try:
            directive = self._sections.directive(function)
        except UnsupportedError as error:
            raise UnsupportedError(error.message, function.location) from None
        self._emitted.add(function)
        self._mentioned |= symbols
        return directive

    def _lacks(self, symbol: ir.Global) -> bool:
        """Whether it is a function of this module that was refused, or not asked for."""
        return (
            isinstance(symbol, ir.Function) and _is_defined(symbol) and symbol not in self._emitted
        )

    def opening(self) -> str:
        return "".join(f"{text}\n" for text in self._module.assembly)

    def ending(self) -> str:
        """Once every function has been admitted."""
        texts = []
        for symbol, text in self._texts.items():
            contents = _contents(symbol)
            is_dangling = isinstance(symbol, ir.Alias) and any(map(self._lacks, contents))
            if symbol not in self.errors and not is_dangling:
                texts.append(text)
                self._mentioned |= dict.fromkeys(contents)
        lines = [*self._structor_lines(), *self._reference_lines(), *self._note_lines()]
        lines.append('\t.section\t.note.GNU-stack,"",@progbits')
        return "".join([*texts, *(line + "\n" for line in lines)])

    def _structor_lines(self) -> Iterator[str]:
        for section, function, key in self._structors:
            symbols = list(symbols_in(function))
            if not any(map(self._lacks, symbols)) and (key is None or _is_defined(key)):
                self._mentioned |= dict.fromkeys(symbols)
                yield section_directive(section, group=key.comdat if key else None)
                yield from ("\t.p2align\t3", f"\t.8byte\t{address_text(function)}")

    def _reference_lines(self) -> Iterator[str]:
        for symbol in (each for each in self._mentioned if not _is_defined(each)):
            if symbol.linkage == "extern_weak":
                yield f"\t.weak\t{symbol_name(symbol)}"
            if symbol.scope in ("hidden", "protected"):
                yield f"\t.{symbol.scope}\t{symbol_name(symbol)}"

    def _note_lines(self) -> Iterator[str]:
        """The linker turns a protection on only if every object says that it is ready for it."""
        flags, (kind, names) = flags_of(self._module), self._note
        if bits := sum(bool(flags.get(name, [0])[0]) << bit for bit, name in enumerate(names)):
            yield from (section_directive(".note.gnu.property"), "\t.p2align\t3")
            yield from (
                "\t.4byte\t4, 16, 5",
                '\t.asciz\t"GNU"',
                f"\t.4byte\t{kind:#x}, 4, {bits}, 0",
            )


def _alias_text(alias: ir.Alias) -> str:
    assert alias.aliasee is not None
    if alias.is_ifunc and alias.linkage == "private":
        raise UnsupportedError("a private ifunc is not supported")
    name, is_code = symbol_name(alias), isinstance(alias.value_type, types.FunctionType)
    kind = "gnu_indirect_function" if alias.is_ifunc else "function" if is_code else "object"
    if any(isinstance(x, ir.Variable) and x.thread_local for x in _contents(alias)):
        kind = "tls_object"
    lines = [*linkage_lines(alias, kind), f"\t.set\t{name}, {address_text(alias.aliasee)}"]
    if not is_code and types.is_sized(alias.value_type):
        lines.append(f"\t.size\t{name}, {types.allocation_size(alias.value_type)}")
    return "".join(line + "\n" for line in lines)


def _structors(array: ir.Variable) -> list[_Structor]:
    """The linker sorts the sections by the priority in their names. A null ends the list."""
    found = []
    for entry in array.initializer.elements if isinstance(array.initializer, ir.Aggregate) else ():
        match entry:
            case ir.Zero() | ir.Aggregate(elements=[_, ir.Scalar(bits=0), *_]):
                break
            case ir.Aggregate(elements=[ir.Scalar(bits=priority), function, key]):
                address_text(function)
                suffix = f".{priority:05}" * (priority < _LAST_PRIORITY)
                found.append(
                    _Structor(_ARRAYS[array.name] + suffix, function, next(symbols_in(key), None))
                )
            case _:
                raise UnsupportedError("each entry needs a priority, a function and a key")
    return found
