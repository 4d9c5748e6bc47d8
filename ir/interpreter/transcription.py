"""Writes a prepared function as Python source, which runs one input. It holds no text of the IR."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType
from typing import TypeAlias

import numpy as np

from bv import ieee
from bv.arrays import dtype_of
from ir.interpreter.accesses import stride_in
from ir.interpreter.fastmath import VALUE_FLAGS
from ir.interpreter.lanes import Datum, Lanes
from ir.interpreter.program import Edge, Program, Stage, Step
from ir.interpreter.shortcuts import Shortcut, is_plain, shortcut, signed
from ir.types import (
    PTR,
    ArrayType,
    FloatType,
    IntType,
    StructType,
    Type,
    VectorType,
    field_offsets,
)
from ir.values import Constant, Function, Instruction, Scalar, Value

Plain: TypeAlias = int | float | Datum
_IDLE_ATTRIBUTES = {"noundef", "nounwind", "immarg"}
"""A plain value cannot break these."""


def plain(value: Datum, type_: Type) -> Plain:
    if not (isinstance(value, Lanes) and is_plain(type_)):
        return value
    planes = value.unknown, value.marks, value.terms, value.factors
    if any(plane is not None and plane[0, 0] for plane in planes):
        return value
    if not isinstance(type_, FloatType):
        return int(value.bits[0, 0])
    number = float(ieee.floats(value.bits)[0, 0])
    return number if number == number else value


def as_lanes(value: Plain, type_: Type) -> Datum:
    if isinstance(value, Lanes | tuple):
        return value
    width = getattr(type_, "bits", 0)
    if isinstance(value, float):
        return Lanes(width, ieee.bits_of(np.array([[value]], dtype_of(width, "f"))))
    return Lanes(width, np.array([[value]], dtype_of(width)))


@dataclass
class Script:
    """The code defines `body`, which takes the arguments and gives the position of the block that
    returns, with the result. It needs the names that `Solo` provides."""

    code: CodeType
    steps: list[Step]
    constants: dict[str, object]
    accesses: list[int]
    """The steps that have a quick way to memory, each by the name `access` and its number."""


class Transcriber:
    def __init__(self, program: Program, function: Function) -> None:
        self._program, self._function = program, function
        self._stages = program.stages[function]
        self._names: dict[Value, str] = {}
        self._steps: list[Step] = []
        self._constants: dict[str, object] = {}
        self._accesses: list[int] = []
        self._extents: list[str] = []

    def script(self) -> Script:
        parameters = ", ".join(map(self._name, self._function.arguments))
        blocks = list(self._blocks(0, len(self._stages)))
        lines = [f"{name} = ()" for name in self._extents]
        lines += ["block = steps = 0", "allowed = tick(0)", "while True:", *_indented(blocks)]
        source = "\n".join([f"def body({parameters}):", *_indented(lines)])
        code = compile(source, "<transcription>", "exec")
        return Script(code, self._steps, self._constants, self._accesses)

    def _name(self, value: Value) -> str:
        if value not in self._names:
            self._names[value] = name = f"v{len(self._names)}"
            if isinstance(value, Constant):
                self._constants[name] = plain(self._program.constants[value], value.type)
                if (
                    isinstance(value, Scalar)
                    and isinstance(value.type, IntType)
                    and value.bits < 2**64
                ):
                    self._names[value] = f"({value.bits})"
        return self._names[value]

    def _blocks(self, first: int, stop: int) -> Iterator[str]:
        """A forward branch falls through a search for its block. A backward one starts again."""
        middle = (first + stop) // 2
        if stop - first > 1:
            yield f"if block < {middle}:"
            yield from _indented(list(self._blocks(first, middle)))
            yield from self._blocks(middle, stop)
            return
        stage = self._stages[first]
        lines = [line for step in stage.steps for line in self._step(step)]
        yield f"if block == {first}:"
        yield from _indented([*lines, *self._terminator(stage, first)])

    def _step(self, step: Step) -> list[str]:
        instruction, number = step.instruction, len(self._steps)
        self._steps.append(step)
        result, operands = self._name(step.value), list(map(self._name, instruction.operands))
        general = f"{result} = evaluate({number}, {', '.join(operands)})"
        quick = None
        if step.operation is not None:
            quick = self._shortcut(instruction, number, operands)
        stated = [instruction.attributes, *instruction.argument_attributes]
        if quick is None or any(each.keys() - _IDLE_ATTRIBUTES - {"range"} for each in stated):
            return [general]
        if any(stated) and not is_plain(instruction.type) or any("range" in x for x in stated[1:]):
            return [general]
        lines = [f"if not ({guard}): raise TypeError" for guard in quick.guards]
        lines.append(f"t = {quick.value}")
        if isinstance(bounds := instruction.attributes.get("range"), tuple):
            size = 1 << getattr(instruction.type, "bits", 0)
            span = (bounds[1] - bounds[0]) % size
            lines.append(f"if (t - {bounds[0]}) % {size} >= {span}: raise TypeError")
        return ["try:", *_indented([*lines, f"{result} = t"]), "except TypeError:", f" {general}"]

    def _shortcut(
        self, instruction: Instruction, number: int, operands: list[str]
    ) -> Shortcut | None:
        if instruction.opcode in ("load", "store"):
            self._accesses.append(number)
            return Shortcut(f"access{number}({', '.join(operands)})")
        if instruction.opcode == "getelementptr":
            return self._address(instruction, operands) if instruction.type == PTR else None
        return shortcut(instruction, operands)

    def _address(self, instruction: Instruction, operands: list[str]) -> Shortcut | None:
        """No flag can be broken while each sum on the way stays in the base's object."""
        assert instruction.element_type is not None
        base, extent = operands[0], f"extent{len(self._extents)}"
        self._extents.append(extent)
        lookup = f"extent({base}, {'inbounds' in instruction.flags})"
        guards = [f"(t := +{base}) in {extent} or t in ({extent} := {lookup})"]
        type_: Type = ArrayType(instruction.element_type, 0)
        for index, name in zip(instruction.operands[1:], operands[1:]):
            if isinstance(type_, StructType) and isinstance(index, Scalar):
                offset, type_ = str(field_offsets(type_)[index.bits]), type_.fields[index.bits]
            elif isinstance(type_, ArrayType | VectorType) and isinstance(index.type, IntType):
                stride, type_ = stride_in(type_, self._program.semantics), type_.element
                if not stride:
                    return None
                offset = f"{signed(name, index.type.bits)} * {stride}"
            else:
                return None
            guards += [f"{offset} >= 0"] * ("nuw" in instruction.flags)
            guards.append(f"(t := t + {offset}) in {extent}")
        return Shortcut("t", guards)

    def _terminator(self, stage: Stage, position: int) -> list[str]:
        last = stage.terminator
        operands = list(map(self._name, last.operands[:1]))
        if last.opcode == "ret":
            return ["tick(steps)", f"return {position}, {operands[0] if operands else '()'}"]
        if last.opcode == "unreachable":
            return ["tick(steps)", f"unreachable({position})"]
        ways = [self._edge(edge, position) for edge in stage.edges]
        if not operands:
            return ways[0]
        lines = [f"t = {operands[0]}", f"if type(t) is not int: t = decided({position}, t)"]
        if last.opcode == "switch":
            cases = (each.bits for each in last.operands[1:] if isinstance(each, Scalar))
            table = f"cases{position}"
            self._constants[table] = {bits: number for number, bits in enumerate(cases, 1)}
            return [*lines, f"t = {table}.get(t, 0)", *_searched(ways, 0)]
        return [*lines, "if t:", *_indented(ways[0]), "else:", *_indented(ways[1])]

    def _edge(self, edge: Edge, position: int) -> list[str]:
        phis = {to: source for to, source in edge.sources.items() if to is not source}
        lines = [f"edges[{edge.number}] += 1", f"block = {edge.target}"]
        if phis:
            targets, sources = (", ".join(map(self._name, x)) for x in (phis, phis.values()))
            lines.append(f"{targets} = {sources}")
        for phi in phis:
            if isinstance(phi, Instruction) and phi.flags & VALUE_FLAGS:
                self._steps.append(Step(phi, phi, None, []))
                lines.append(
                    f"{self._name(phi)} = flagged({len(self._steps) - 1}, {self._name(phi)})"
                )
        if edge.target <= position:
            lines += [
                "steps += 1",
                "if steps > allowed: steps, allowed = 0, tick(steps)",
                "continue",
            ]
        return lines


def _searched(ways: list[list[str]], first: int) -> list[str]:
    """Takes the way whose number is `t`."""
    if len(ways) == 1:
        return ways[0]
    half = len(ways) // 2
    low, high = _searched(ways[:half], first), _searched(ways[half:], first + half)
    return [f"if t < {first + half}:", *_indented(low), "else:", *_indented(high)]


def _indented(lines: list[str]) -> list[str]:
    return [f" {line}" for line in lines]
