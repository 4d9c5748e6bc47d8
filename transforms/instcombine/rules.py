"""A rule is a small named function, registered on the opcodes or intrinsics that it looks at."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ir.values import Function, Instruction, Module, Value
from transforms.body import Body
from transforms.builder import Builder


class Site(Builder):
    """What a rule is given. What it builds goes in front of the instruction that it rewrites."""

    def __init__(self, module: Module, function: Function) -> None:
        super().__init__(module, function)
        self.body = Body(function)

    def update(self, instruction: Instruction, *operands: Value) -> Instruction:
        self.body.set_operands(instruction, operands)
        return instruction


RuleFunction = Callable[[Site, Instruction], Value | None]
"""Gives the value that replaces the instruction, or the instruction itself if it was changed."""


@dataclass(frozen=True)
class Rule:
    name: str
    function: RuleFunction
    kinds: tuple[str, ...]
    """Such as `trunc`, or `llvm.trunc`. With none, it looks at every instruction."""
    is_sound: bool

    @property
    def source(self) -> str:
        code = self.function.__code__
        return f"transforms/instcombine/{Path(code.co_filename).name}:{code.co_firstlineno}"

    @property
    def description(self) -> str:
        return "instcombine: " + (self.function.__doc__ or "").partition("\n")[0]


class Rules(list[Rule]):
    """The rules of one module, in the order in which they are tried."""

    def on(
        self, *kinds: str | Iterable[str], sound: bool = True
    ) -> Callable[[RuleFunction], RuleFunction]:
        flat = tuple(x for kind in kinds for x in ([kind] if isinstance(kind, str) else kind))

        def register(function: RuleFunction) -> RuleFunction:
            self.append(Rule(function.__name__.replace("_", "-"), function, flat, sound))
            return function

        return register
