"""A function's text, with a line for each argument and instruction."""

from __future__ import annotations

import re

from ir.printer import format_value, print_function
from ir.values import Function, Instruction, Value

_SPLAT = re.compile(r"<(\w+ [^ ,<>]+)(?:, \1)+>")


class IrListing:
    def __init__(self, function: Function) -> None:
        arguments = [f"    {x.type} {format_value(x)}" for x in function.arguments]
        head = f"define {function.signature.result} {format_value(function)}("
        body = _SPLAT.sub(r"splat (\1)", print_function(function)).splitlines()[1:]
        self.lines = [head, *(f"{x}," for x in arguments[:-1]), *arguments[-1:], ") {", *body]
        self._rows: dict[object, int] = {x: row for row, x in enumerate(function.arguments, 1)}
        first = len(self.lines) - len(body)
        starts = (row for row, x in enumerate(body, first) if x[:2] == "  " and x[2] not in " ]")
        for row, value in zip(starts, (x for block in function.blocks for x in block.instructions)):
            for key in _keys(value):
                self._rows.setdefault(key, row)

    def row_of(self, value: Value) -> int | None:
        return next((self._rows[key] for key in _keys(value) if key in self._rows), None)


def _keys(value: Value) -> list[object]:
    """The DAG's builder may work on a copy of an instruction, or on what that was expanded to."""
    if not isinstance(value, Instruction):
        return [value]
    return [value, (value.location, value.opcode, value.name), *filter(None, [value.location])]
