"""Copies a module, so that the copy can be changed."""

from __future__ import annotations

from typing import Any, TypeVar, cast

from ir.values import (
    Aggregate,
    Argument,
    Attachments,
    Block,
    Expression,
    Function,
    Instruction,
    Metadata,
    Module,
    Scalar,
    Value,
    Variable,
)

_T = TypeVar("_T")


def copied(module: Module) -> Module:
    """All that `print_module` reads of it. A function that has an error becomes a declaration."""
    return _Copier(module).copy()


class _Copier:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._by_name: dict[str, Value] = {**module.functions, **module.variables}
        self._copies: dict[object, Any] = {}
        self._shallow: list[object] = []

    def copy(self) -> Module:
        module = self._module
        functions = {name: self._of(each) for name, each in module.functions.items()}
        variables = {name: self._of(each) for name, each in module.variables.items()}
        flags = self._all(module.flags)
        while self._shallow:
            self._deepen(self._shallow.pop())
        return Module(module.file, module.triple, module.data_layout, functions, variables, flags)

    def _of(self, part: _T) -> _T:
        if isinstance(part, Scalar) or not isinstance(part, (Value, Block)):
            return part
        # As in the text, a name means the module's symbol, though that may be a changed copy.
        key = self._by_name.get(part.name, part) if isinstance(part, (Function, Variable)) else part
        if (found := self._copies.get(key)) is None:
            found = self._copies[key] = object.__new__(type(key))
            vars(found).update(vars(key))
            self._shallow.append(found)
        return cast(_T, found)

    def _all(self, parts: list[_T]) -> list[_T]:
        return list(map(self._of, parts))

    def _attached(self, metadata: Attachments) -> Attachments:
        return tuple((kind, self._of(node)) for kind, node in metadata)

    def _deepen(self, part: object) -> None:
        match part:
            case Instruction():
                part.operands, part.blocks = self._all(part.operands), self._all(part.blocks)
                part.callee, part.attributes = self._of(part.callee), dict(part.attributes)
                part.argument_attributes = list(map(dict, part.argument_attributes))
                part.metadata = self._attached(part.metadata)
            case Argument():
                part.attributes = dict(part.attributes)
            case Aggregate():
                part.elements = self._all(part.elements)
            case Block():
                part.instructions = self._all(part.instructions)
            case Function():
                part.arguments, part.blocks = self._all(part.arguments), self._all(part.blocks)
                part.attributes, part.placement = dict(part.attributes), dict(part.placement)
                part.result_attributes = dict(part.result_attributes)
                part.metadata, part.error, part.spelling = self._attached(part.metadata), None, None
            case Variable():
                part.initializer, part.placement = self._of(part.initializer), dict(part.placement)
                part.metadata = self._attached(part.metadata)
            case Expression():
                part.instruction = self._of(part.instruction)
            case Metadata(operands=tuple(operands)):
                part.operands = tuple(map(self._of, operands))
