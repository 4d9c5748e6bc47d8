"""One selected instruction as a function of its own: for the compiler and the checker alike."""

from __future__ import annotations

from typing import NamedTuple

from dag.attributes import Slot
from dag.node import Node


class LoneInstruction(NamedTuple):
    """It is called with the address of a record, which has a cell for each input and then one for
    the result. A branch that is taken puts the record's address there."""

    text: str
    labels: dict[str, str]
    entry: str
    register: str
    """Holds the record's address."""
    cell: int
    """The bytes of each cell."""
    inputs: tuple[Node | Slot, ...]
    """Selected nodes, and stack slots whose addresses are needed."""
    instruction: str
    """As it would be written."""
