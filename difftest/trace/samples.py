"""What the values of the machine code are on other inputs, as far as those take the same path."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from bv.arrays import ones
from difftest.emulator.model.state import State
from difftest.trace.code_run import Event
from difftest.trace.code_side import CodeSide
from difftest.trace.values import Value


class Samples:
    def __init__(self, code: CodeSide, count: int) -> None:
        self._count, self._arguments = count, code.state.arguments
        self._readers = {
            number: [(value, read) for value, read in readers if value.is_shown]
            for number, readers in code.readers.items()
        }
        self._found = defaultdict[Value, dict[int, int]](dict)

    def take(self, row: int, state: State, run: Iterable[tuple[int, Event]]) -> None:
        """Each event comes with the address at which the traced input was then."""
        for whole, value in self._arguments.items():
            self._found[value][row] = state.number(whole, 0)
        for number, (address, event) in enumerate(run):
            if event.address != address:
                return
            for value, read in self._readers.get(number, ()):
                if (bits := read(event)) is not None:
                    self._found[value][row] = bits

    def attach(self) -> None:
        for value, rows in self._found.items():
            size, mask = -(-value.width // 8), ones(value.width)
            data = b"".join([(bits & mask).to_bytes(size, "little") for bits in rows.values()])
            value.samples = np.zeros((self._count, size), np.uint8)
            value.samples[list(rows)] = np.frombuffer(data, np.uint8).reshape(-1, size)
            value.is_sampled = np.zeros(self._count, bool)
            value.is_sampled[list(rows)] = True
