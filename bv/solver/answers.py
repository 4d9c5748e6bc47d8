"""What is found out about a formula, which is a term of one bit."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from bv.arrays import Array, dtype_of
from bv.evaluation import Values
from bv.term import Term, variables_of

Assignment: TypeAlias = dict[Term, int]
Answer: TypeAlias = Assignment | Literal["never", "unknown"]
"""Values of its variables that make it true, or that there are none."""


@dataclass
class Model:
    """A variable or a byte that it does not have is zero."""

    variables: Assignment = field(default_factory=dict)
    memory: dict[int, int] = field(default_factory=dict)

    def numbers(self, terms: Iterable[Term]) -> list[int]:
        every, values = list(terms), Values(1, self._bytes)
        for each in variables_of(every):
            values.assign(each, np.array([self.variables.get(each, 0)], dtype_of(each.width)))
        return [int(values.numbers(each)[0]) for each in every]

    def _bytes(self, addresses: Array) -> Array:
        return np.array([[self.memory.get(at, 0) for at in addresses[0].tolist()]], np.uint8)
