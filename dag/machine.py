"""What the DAG needs to know about the machine that it is bound for."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from dag.abi import Places
from dag.node import Node, Op
from dag.types import ValueType
from ir.types import FunctionType
from ir.values import Attributes

INSTRUCTION = 10
"""The cost of one plain instruction. Smaller differences break ties."""

COMMON_VECTOR = 128
"""The size in bits of the vectors that every target has. Instructions on a wider one mostly keep
within such parts of it. All other sizes come from the `Machine`."""

Intrinsic = Callable[..., Node | list[Node]]
"""From the type of the result and the arguments to the result.

One that takes a pointer or has no result gets the chain first. With no result, it gives the next.
"""
Improvement = Callable[..., Node | None]
"""From the arguments of a generic intrinsic to its result, or to None for the usual expansion."""
TERMS_OF_SUM = "terms of a sum"
"""Names the improvement of a vector of which only the total matters: any other with that total."""


class MissingFeature(Exception):
    """An intrinsic needs the feature that is the argument."""


class Machine(Protocol):
    architecture: str
    """As the names of its intrinsics have it."""
    improvements: Mapping[str, Improvement]
    features: frozenset[str]
    vector_sizes: tuple[int, ...]
    """The sizes of its vector types in bits, smallest first."""
    returned_pointer: str | None
    """The register in which a function hands back the address of its result, if it does."""

    def places(
        self, signature: FunctionType, parameters: Sequence[Attributes], result: Attributes
    ) -> Places: ...

    def is_vector_register(self, name: str) -> bool: ...

    def whole_register(self, name: str) -> str:
        """The one name of a register that has a name for each width."""

    def intrinsic(self, name: str) -> Intrinsic | None:
        """How to build a call of one of the target's own intrinsics."""

    def is_legal_type(self, type_: ValueType) -> bool: ...

    def is_legal(self, node: Node) -> bool:
        """Whether the node can be selected as it is."""

    def has(self, op: Op, type_: ValueType) -> bool:
        """Whether an instruction does this operation on lanes of this type."""

    def shuffle_cost(self, sizes: Sequence[int], mask: Sequence[int], limit: int | None) -> int:
        """The cost of picking bytes from vectors of these sizes in bytes, laid end to end.

        Any answer past the limit only means "too much".
        """
