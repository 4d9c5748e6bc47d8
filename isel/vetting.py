"""Refuses what the code generator neither honours nor knows to be harmless."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache

from ir.errors import Location, UnsupportedError
from ir.keywords import ATTRIBUTES
from ir.values import Attributes, Function, Global, Instruction, Module, Scalar
from isel import vocabulary
from isel.vocabulary import FUNCTION_ATTRIBUTES, STRING_ATTRIBUTES, VALUE_ATTRIBUTES


def vet_function(function: Function, conventions: Collection[str]) -> None:
    """All that bears on its instructions."""
    _vet_signature(function, conventions, function.location, is_callee=False)
    if "gc" in function.properties:
        raise UnsupportedError("garbage collection is not supported", function.location)
    for block in function.blocks:
        for call in (each for each in block.instructions if each.callee is not None):
            _vet_convention(call, conventions, call.location)
            for attributes in (call.attributes, *call.argument_attributes):
                _vet_attributes(attributes, call.location, is_callee=True)
            if isinstance(call.callee, Function):
                _vet_signature(call.callee, conventions, call.location, is_callee=True)


def _vet_signature(
    function: Function, conventions: Collection[str], location: Location | None, is_callee: bool
) -> None:
    _vet_convention(function, conventions, location)
    parameters = (argument.attributes for argument in function.arguments)
    for attributes in (function.attributes, function.result_attributes, *parameters):
        _vet_attributes(attributes, location, is_callee)


def _vet_convention(
    value: Function | Instruction, conventions: Collection[str], location: Location | None
) -> None:
    if value.convention not in conventions:
        message = f"the calling convention {value.convention} is not supported"
        raise UnsupportedError(message, location)


def _vet_attributes(attributes: Attributes, location: Location | None, is_callee: bool) -> None:
    for name, value in attributes.items():
        text = value if isinstance(value, str) and name not in ATTRIBUTES else ""
        # `intervals` is how the parser keeps `!range`.
        if name != "intervals" and not _is_allowed(name, text, is_callee):
            spelled = f"'{name}'" if name in ATTRIBUTES else f'"{name}"' + f'="{text}"' * bool(text)
            raise UnsupportedError(f"the attribute {spelled} is not supported", location)


@cache
def _is_allowed(name: str, value: str, is_callee: bool) -> bool:
    lists = [VALUE_ATTRIBUTES, FUNCTION_ATTRIBUTES, STRING_ATTRIBUTES]
    lists += [vocabulary.CALLEE_ATTRIBUTES] * is_callee
    return any(words.allows(name, value) for words in lists)


def vet_symbol(symbol: Global) -> None:
    """What bears only on how a definition is linked."""

    def refuse(what: str) -> UnsupportedError:
        return UnsupportedError(f"{what} is not supported", symbol.location)

    if not vocabulary.LINKAGES.allows(symbol.linkage):
        raise refuse(f"the linkage '{symbol.linkage}'")
    if symbol.comdat and not vocabulary.SELECTIONS.allows(symbol.comdat.selection):
        raise refuse(f"the comdat selection '{symbol.comdat.selection}', which ELF lacks,")
    for name, value in (*symbol.placement.items(), *symbol.properties.items()):
        if not vocabulary.PROPERTIES.allows(name, value):
            raise refuse(f"'{name} {value}'" if value else f"'{name}'")
    for kind, _ in symbol.metadata:
        if kind in vocabulary.ATTACHMENTS_FOR_LINKER:
            raise refuse(f"the attachment {kind}")
    if isinstance(symbol, Function):
        if (probe := symbol.attributes.get("probe-stack", "inline-asm")) != "inline-asm":
            raise refuse(f'probing the stack by a call of "{probe}"')


def flags_of(module: Module) -> dict[str, tuple[int | str | None, Location | None]]:
    """The value of each module flag, if it is a number or a string, and where it is written."""
    found: dict[str, tuple[int | str | None, Location | None]] = {}
    for flag in module.flags:
        match flag.operands:
            # Behaviour 3 only demands a value of another flag.
            case (Scalar(bits=behaviour), str(name), value) if behaviour != 3:
                text = value if isinstance(value, str) else None
                plain = value.bits if isinstance(value, Scalar) else text
                found[name] = plain, module.locations.get(flag)
    return found


def vet_module(module: Module) -> None:
    """What bears on the whole of its assembly."""
    for name, (value, location) in flags_of(module).items():
        is_by_call = name == "probe-stack" and value != "inline-asm"
        if is_by_call or not vocabulary.MODULE_FLAGS.allows(name, value):
            shown = "" if value is None else f" = {value}"
            raise UnsupportedError(f'the module flag "{name}"{shown} is not supported', location)
    for name in vocabulary.METADATA_FOR_LINKER:
        if name in module.locations:
            raise UnsupportedError(f"{name} is not supported", module.locations[name])
