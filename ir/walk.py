"""What a function refers to."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ir.values import (
    Aggregate,
    Aliased,
    Expression,
    Function,
    Global,
    Instruction,
    Metadata,
    Module,
    Scalar,
    Value,
    Variable,
)


def reachable(function: Function) -> Iterator[Value]:
    """Each value once: the function, what is in it, and so on through callees and initialisers."""
    pending: list[Value] = [function]
    seen: set[Value] = {function}
    while pending:
        yield (value := pending.pop())
        for part in _parts(value):
            if part is not None and part not in seen:
                seen.add(part)
                pending.append(part)


def _parts(value: Value) -> list[Value | None]:
    match value:
        case Instruction():
            return [*value.operands, value.callee]
        case Scalar():
            return []
        case Function():
            return [*value.arguments, *(x for block in value.blocks for x in block.instructions)]
        case Variable():
            return [value.initializer]
        case Aggregate():
            return [*value.elements]
        case Expression():
            return [value.instruction]
    return []


def symbols_in(constant: Value) -> Iterator[Global]:
    """Those whose addresses it is made of."""
    pending = [constant]
    while pending:
        match value := pending.pop():
            case Global():
                yield value
            case Aliased():
                yield value.alias
            case Aggregate():
                pending += value.elements
            case Expression():
                pending += value.instruction.operands


def metadata_in(module: Module) -> list[Metadata]:
    """Each node once, but for the attachments that only their own file can give a meaning."""
    attached, passed = [*module.flags], list[Metadata]()
    attached += [node for each in module.variables.values() for _, node in each.metadata]
    for function in module.functions.values():
        attached += [node for _, node in function.metadata if function.blocks]
        for block in function.blocks:
            for each in block.instructions:
                attached += [node for _, node in each.metadata]
                passed += [operand for operand in each.operands if isinstance(operand, Metadata)]
    found = list(dict.fromkeys([*(x for x in attached if x.operands is not None), *passed]))
    seen = set(found)
    for node in found:
        for operand in node.operands or ():
            if isinstance(operand, Metadata) and operand not in seen:
                seen.add(operand)
                found.append(operand)
    return found


def isolated(module: Module, *roots: Function) -> Module:
    """A module with just these functions and what they need. They share their values."""
    needed = [value for function in roots for value in reachable(function)]
    kept = set(needed)
    functions = {name: each for name, each in module.functions.items() if each in kept}
    functions |= {each.name: each for each in needed if isinstance(each, Function)}
    # A root may be a changed copy of a function that calls itself.
    functions |= {root.name: root for root in roots}
    variables = {name: each for name, each in module.variables.items() if each in kept}
    return replace(module, functions=functions, variables=variables)
