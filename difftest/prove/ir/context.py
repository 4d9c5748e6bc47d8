"""What an operation can see and do besides computing, and ways to make one from a formula."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from difftest.prove.behaviour import Datum
from difftest.prove.ir.chains import Chains
from difftest.prove.ir.lanes import Formula, Row, each
from difftest.prove.ir.objects import Objects
from difftest.prove.ir.run import Run
from ir.intrinsics import spellings
from ir.semantics import Semantics
from ir.site import Site
from ir.types import LaneType, ScalarType, element_of
from ir.values import Instruction


@dataclass(slots=True)
class Context(Site):
    run: Run
    objects: Objects
    chains: Chains
    semantics: Semantics
    instruction: Instruction

    def of(self, instruction: Instruction) -> Context:
        return Context(self.run, self.objects, self.chains, self.semantics, instruction)

    def operand_element(self, position: int) -> ScalarType | None:
        type_ = self.instruction.operands[position].type
        return element_of(type_) if isinstance(type_, LaneType) else None


Operation: TypeAlias = Callable[..., Row | Datum | None]
"""Takes a `Context`, then the operands. A scalar or vector is a `Row`, and not a `Datum`."""


def pure(function: Callable[..., Row | Datum], *arguments: Any, **keywords: Any) -> Operation:
    """An operation that needs no context. The arguments come before its operands."""
    return lambda at, *operands: function(*arguments, *operands, **keywords)


def lanewise(formula: Formula, *arguments: Any, **keywords: Any) -> Operation:
    return pure(each, partial(formula, *arguments, **keywords))


def sized(formula: Formula, *arguments: Any) -> Operation:
    """Its formula takes the width of the result's lanes after the arguments."""
    return lambda at, *rows: each(partial(formula, *arguments, at.width), *rows)


def flagged(formula: Formula, *arguments: Any) -> Operation:
    """Its formula takes the instruction's flags after the arguments."""
    return lambda at, *rows: each(partial(formula, *arguments, at.flags), *rows)


def nothing(at: Context, *operands: object) -> None:
    """An operation with no effect on values or memory."""


def named(prefix: str, table: Mapping[str, Operation]) -> dict[str, Operation]:
    """A key lists names, as `spellings` reads them."""
    return {prefix + name: value for names, value in table.items() for name in spellings(names)}
