"""Which parameters a pointer is based on, of those that promise something about their memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ir.types import PTR, Type, element_of, leaves
from ir.values import Argument, Function, Instruction, Value

_NO_CAPTURE = ("memcpy", "memmove", "memset", "memcmp", "bcmp", "strlen", "memchr")
_PROMISES = {"noalias", "readonly", "readnone"}


class Basis(NamedTuple):
    surely: frozenset[Argument] = frozenset()
    perhaps: frozenset[Argument] = frozenset()
    """It comes from each of these, or else from another argument or a variable."""
    unknowably: frozenset[Argument] = frozenset()
    """It comes from each of these, or else from memory or an integer."""

    @property
    def possibly(self) -> frozenset[Argument]:
        return self.surely | self.perhaps | self.unknowably


class _Sources(NamedTuple):
    """Sets of parameters, as bits: those that the value may come from, those that it may not come
    from because of a named source, and likewise because of an unknown one."""

    own: int = 0
    named: int = 0
    unknown: int = 0

    def union(self, other: _Sources) -> _Sources:
        return _Sources(*(a | b for a, b in zip(self, other)))


class Provenance:
    def __init__(self, functions: Sequence[Function]) -> None:
        """The first function is called from outside."""
        self.parameters = [
            each for x in functions for each in x.arguments if each.attributes.keys() & _PROMISES
        ]
        self._bits = {each: 1 << number for number, each in enumerate(self.parameters)}
        self._found: dict[Value, _Sources] = {}
        self._escaped, self._changed = 0, bool(self.parameters)
        if not self.parameters:
            return
        code = [(x, each) for x in functions for block in x.blocks for each in block.instructions]
        self._slots = _slots([each for _, each in code])
        self._held: dict[Value, _Sources] = {}
        for argument in functions[0].arguments:
            self._pass(argument, _Sources(named=-1))
        while self._changed:
            self._changed = False
            for function, instruction in code:
                self._propagate(function, instruction)

    def basis(self, pointers: Iterable[Value]) -> Basis:
        """Of an access through any of these."""
        if not self.parameters:
            return Basis()
        own, named, unknown = self._union(pointers)
        masks = own & ~named & ~unknown, own & named & ~unknown, own & unknown
        return Basis(*(frozenset(x for x, bit in self._bits.items() if bit & m) for m in masks))

    def _union(self, values: Iterable[Value]) -> _Sources:
        found = _Sources()
        for value in values:
            is_local = isinstance(value, Instruction | Argument)
            found = found.union(self._found.get(value, _Sources(named=0 if is_local else -1)))
        return found

    def _add(self, table: dict[Value, _Sources], key: Value, sources: _Sources) -> None:
        old = table.get(key, _Sources())
        table[key] = old.union(sources)
        self._changed |= table[key] != old

    def _pass(self, parameter: Argument, given: _Sources, is_recursive: bool = False) -> None:
        bit = self._bits.get(parameter, 0)
        # To the call that is already under way, the inner call's parameter is another pointer.
        kept = -1 if is_recursive else ~bit
        sources = _Sources(given.own | bit, given.named & kept, given.unknown & kept)
        self._add(self._found, parameter, sources)

    def _escape(self, values: Iterable[Value]) -> None:
        new = self._union(values).own & ~self._escaped
        self._escaped, self._changed = self._escaped | new, self._changed or bool(new)

    def _propagate(self, function: Function, instruction: Instruction) -> None:
        operands, callee = instruction.operands, instruction.callee
        sources = _Sources(self._escaped, 0, -1)
        match instruction.opcode:
            case "alloca":
                sources = _Sources(named=-1)
            case "getelementptr":
                sources = self._union(operands[:1])
            case "select":
                sources = self._union(operands[1:])
            case "phi" | "bitcast" | "freeze" | "shufflevector":
                sources = self._union(operands)
            case "insertelement" | "extractelement" | "insertvalue" | "extractvalue":
                sources = self._union(operands[: 1 + instruction.opcode.startswith("insert")])
            case "load" if operands[0] in self._slots:
                sources = self._held.get(operands[0], _Sources())
            case "store" if operands[1] in self._slots:
                self._add(self._held, operands[1], self._union(operands[:1]))
            case "store" | "ptrtoint":
                self._escape(operands[:1] if has_pointers(operands[0].type) else ())
            case "ret":
                self._add(self._held, function, self._union(operands))
            case "call" if isinstance(callee, Function) and callee.blocks:
                for parameter, operand in zip(callee.arguments, operands):
                    self._pass(parameter, self._union([operand]), callee is function)
                sources = self._held.get(callee, _Sources())
            case "call":
                sources = sources.union(self._union(operands))
                self._escape(_captured(instruction))
        self._add(self._found, instruction, sources)


def has_pointers(type_: Type) -> bool:
    return any(element_of(leaf) == PTR for _, leaf in leaves(type_))


def _captured(call: Instruction) -> Iterator[Value]:
    """Of an intrinsic, only a masked store of pointers keeps any."""
    name = call.callee.name if isinstance(call.callee, Function) else ""
    if not name.startswith("llvm.") and name not in _NO_CAPTURE:
        yield from call.operands
    elif "store" in name or "scatter" in name:
        yield from (each for each in call.operands[:1] if has_pointers(each.type))


def _slots(instructions: list[Instruction]) -> set[Value]:
    """The allocas that are only loaded and stored, as each variable is at -O0."""
    slots: set[Value] = {each for each in instructions if each.opcode == "alloca"}
    for each in instructions:
        slots.difference_update(each.operands[: {"load": 0, "store": 1}.get(each.opcode)])
    return slots
