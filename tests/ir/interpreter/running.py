"""Runs snippets of IR, and shows the results in a form that is easy to write down."""

import numpy as np

from ir.interpreter import Interpreter, Lanes, Region
from ir.parser import parse_module
from ir.types import element_of

BUFFER = 0x5A00_0000_0000


def interpreter(text):
    return Interpreter(parse_module(text).functions["f"])


def run(text, *arguments, memory=None, **options):
    """Each argument is a list with a number, or a list of lanes, for each input."""
    prepared = interpreter(text)
    values = [
        Lanes.of(element_of(parameter.type).bits, [x if isinstance(x, list) else [x] for x in rows])
        for parameter, rows in zip(prepared.function.arguments, arguments)
    ]
    regions = [] if memory is None else [Region(BUFFER, np.array([list(memory)], np.uint8))]
    return prepared.run(max(map(len, arguments), default=1), values, regions, **options)


def evaluate(type_, body):
    """Runs instructions, separated by `;`, and returns the last one's value."""
    *first, last = body.split(";")
    lines = "\n".join([*first, f"%result = {last}"])
    return run(f"define {type_} @f() {{\n{lines}\nret {type_} %result\n}}")


def show(value, row=0):
    """Each lane as a number, as `poison`, or as its bits with `u` for undef and `?` for unknown."""
    lanes = []
    for lane in range(value.count):
        bits, unknown, undef = (
            int(x[row, lane]) for x in (value.bits, value.unknown_bits, value.undef)
        )
        if value.poison[row, lane]:
            lanes.append("poison")
        elif not unknown:
            lanes.append(bits)
        else:
            digits = (
                "u" if undef >> n & 1 else "?" if unknown >> n & 1 else str(bits >> n & 1)
                for n in range(value.width)
            )
            lanes.append("".join(digits)[::-1])
    return lanes


def answers(outcome):
    """For each input, its scalar result, or why it has none."""
    return [
        stop.reason if (stop := outcome.stop(row)) else show(outcome.result[0], row)[0]
        for row in range(len(outcome.status))
    ]
