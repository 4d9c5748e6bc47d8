"""Checks code for Apple's systems and for Windows, by way of llc's `-elf` triples.

Such a triple keeps the system's calling convention and writes an object that dagsim can link. But
it may reach a symbol, or lay out a frame, in another way. So it stands for the user's triple only
where llc prints the same instructions for both.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from dag.abi import Places
from difftest.elf import ObjectFile
from difftest.program import Convention
from ir.errors import UnsupportedError
from ir.types import I64, FunctionType
from ir.values import Attributes, Module

LISTING_FLAGS = ("-show-mc-encoding", "-asm-verbose")

_FUNCTION = re.compile(r"-- Begin function .*")
_ITEM = re.compile(
    r"(?m)encoding: (?P<bytes>\[.*\])|fixup .*value: (?P<symbol>.*), kind|^\.?L(?P<label>BB\w+):"
)
_DECORATION = re.compile(r""":\w+:|@[A-Z]+|["()]|\$local""")
_CONSTANT = re.compile(r"\.?[Ll]CPI\w+|__(?:real|[xyz]mm)@\w+")
_HALF_ROUTINE = re.compile(r"__(\w*[hb]f\w*|gnu_\w+_ieee)")


def elf_triple(triple: str) -> str:
    return re.sub(r"(-(macho|coff|unknown|none|))+$", "", triple) + "-elf"


def bind_locally(module: Module, triple: str) -> None:
    """Says in the IR what the system's own object format takes for granted."""
    is_apple = not re.search(r"win32|windows|mingw|cygwin|msvc", triple)
    for variable in module.variables.values():
        if variable.initializer is not None or not is_apple:
            variable.scope = variable.scope or "dso_local"
    for function in module.functions.values():
        if function.is_definition or not (is_apple or function.name.startswith("llvm.")):
            function.scope = function.scope or "dso_local"


def instructions(listing: str) -> list[list[str]]:
    """For each function, its encodings, labels and references, as no object format spells them."""
    return [list(map(_plain, _ITEM.finditer(text))) for text in _FUNCTION.split(listing)[1:]]


def _plain(item: re.Match[str]) -> str:
    if item["symbol"] is None:
        return item["bytes"] or item["label"]
    symbol = _DECORATION.sub("", _CONSTANT.sub("constant", item["symbol"]))
    return re.sub(r"(?<![\w.])(?:[._]|L|l(?=_|JTI))+", "", symbol)


def require_usual_routines(file: ObjectFile, triple: str) -> None:
    for each in file.symbols if file.architecture == "x86-64" else ():
        if each.section is None and _HALF_ROUTINE.fullmatch(each.name):
            raise UnsupportedError(f"on '{triple}', `{each.name}` has a convention of its own")


def as_on_linux(signature: FunctionType, places: Places, parameters: Sequence[Attributes]) -> bool:
    """On AArch64, Apple packs the stack arguments, and each system has its own variadic calls."""
    is_packed = places.stack_bytes and set(signature.parameters) != {I64}
    return not (signature.variadic or is_packed or any("inreg" in each for each in parameters))


def narrowed(convention: Convention, triple: str) -> Convention:
    """For calls to outside functions on AArch64. It refuses what Linux would pass otherwise."""

    def places(
        signature: FunctionType, parameters: Sequence[Attributes], result: Attributes
    ) -> Places:
        found = convention(signature, parameters, result)
        if not as_on_linux(signature, found, parameters):
            raise UnsupportedError(
                f"on '{triple}', an outside function that is variadic or has arguments on the "
                "stack is not supported"
            )
        return found

    return places
