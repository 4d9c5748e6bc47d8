"""Names for addresses."""

from __future__ import annotations

from difftest.check.harness import Harness
from difftest.emulator import PAGE
from difftest.emulator.layout import IMAGE, STACK
from difftest.inputs.batch import RESULT_ADDRESS, Inputs
from ir.interpreter.memory import is_local
from ir.printer import quote_name

CONSTANT = "constant"


class Addresses:
    def __init__(self, harness: Harness, inputs: Inputs) -> None:
        regions = harness.variables.items()
        self._objects = {name: (each.address, each.bytes.count) for name, each in regions}
        self._objects |= {each.name: (each.address, each.size) for each in inputs.buffers}

    def name(self, address: int) -> str:
        """Such as `@p+16`, even a little outside the buffer."""
        distances = {
            name: max(start - address, address - start - size + 1, 0)
            for name, (start, size) in self._objects.items()
        }
        name = min(distances, key=distances.__getitem__, default=None)
        if name is not None and distances[name] <= PAGE:
            offset = address - self._objects[name][0]
            return f"@{quote_name(name)}" + f"{offset:+}" * bool(offset)
        if address in IMAGE:
            return CONSTANT
        if address in STACK:
            return "stack"
        if RESULT_ADDRESS <= address < RESULT_ADDRESS + len(STACK):
            return "result"
        return "local" if is_local(address) else hex(address)
