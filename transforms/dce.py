"""Dead-code elimination."""

from __future__ import annotations

from ir.values import Function
from transforms.body import Body
from transforms.editing import instructions


def eliminate_dead_code(function: Function) -> None:
    body = Body(function)
    body.erase_dead(instructions(function))
    body.commit()
