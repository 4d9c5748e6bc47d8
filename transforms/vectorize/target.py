"""What the cost model needs to know about a machine."""

from __future__ import annotations

from typing import Literal, Protocol

from ir.types import Type, VectorType
from ir.values import Function

Stride = int | Literal["run-time", "none"]
"""How an address moves from one iteration to the next: by so many bytes, or by an invariant."""
MaskedAccess = Literal["load", "store", "gather", "scatter"]


class Costs(Protocol):
    """A plain instruction costs 1."""

    @property
    def register_bits(self) -> int:
        """The size of the widest vector register."""

    def price(self, sample: Function) -> float:
        """The cost of the code for the second of three blocks.

        The first makes its operands, and the last uses its results.
        """

    def latency(self, kind: str, type_: Type) -> int:
        """In cycles, from one iteration to the next, of a kind of `llvm.vector.reduce`."""

    def has_masked(self, access: MaskedAccess, type_: VectorType) -> bool: ...

    def address_cost(self, stride: Stride | None) -> int:
        """That of the addresses of a scalarised access, or with no stride, the base cost."""
