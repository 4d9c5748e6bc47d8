"""What goes into a run, and what comes out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Bytes: TypeAlias = NDArray[np.uint8]
"""Little-endian bytes, with a row for each input."""

Cause: TypeAlias = Literal[
    "read", "write", "fetch", "alignment", "protection", "divide", "trap", "stack"
]


@dataclass(frozen=True)
class Region:
    """Memory at a fixed address in `GLOBALS` or `BUFFERS`. Regions must not overlap."""

    address: int
    data: Bytes
    writable: bool = True
    """A read-only region must not share a page with a writable one."""


@dataclass(frozen=True)
class Batch:
    """The inputs. Each array has `count` rows, or a single row that serves them all."""

    count: int
    registers: Mapping[str, Bytes] = field(default_factory=dict)
    """By full name. Rows shorter than the register fill its low bytes, under garbage."""
    stack: Bytes | None = None
    """The stack arguments, from the lowest address. That is aligned to 16 bytes, and to 32 or 64
    only if there are so many."""
    regions: Sequence[Region] = ()
    seed: int = 0
    """Decides the garbage, which is the same for every input."""
    step_limit: int = 100_000
    """How many backward or indirect branches one input may take."""
    stops_at_timeout: bool = False
    """Whether the inputs after a timeout may get one too, without being run."""

    def require_fit(self, sizes: Mapping[str, int], results: Sequence[str]) -> None:
        """`sizes` has the bytes in each register that can be passed."""
        for name in [*self.registers, *results]:
            if name not in sizes:
                raise ValueError(f"`{name}` is not a register that can be passed")
        stack = [] if self.stack is None else [self.stack]
        for array in [*self.registers.values(), *stack, *(each.data for each in self.regions)]:
            if array.dtype != np.uint8 or array.ndim != 2 or len(array) not in (1, self.count):
                raise ValueError(f"expected {self.count} rows of uint8, or one row")
        for name, array in self.registers.items():
            if array.shape[1] > sizes[name]:
                raise ValueError(f"`{name}` cannot hold {array.shape[1]} bytes")


class Status(IntEnum):
    FINISHED = 0
    FAULT = 1
    TIMEOUT = 2
    CLOBBER = 3


@dataclass(frozen=True)
class Fault:
    cause: Cause
    address: int
    """What was read, written or jumped to; for `divide` and `trap`, the instruction's address.
    Only the host gives `protection`, for which it names no address."""

    def __str__(self) -> str:
        if self.cause == "protection":
            return "misaligned access, or one to an impossible address"
        what = {
            "read": "invalid read at",
            "write": "invalid write at",
            "fetch": "jump to",
            "alignment": "misaligned access at",
            "divide": "division error at",
            "trap": "trap at",
            "stack": "use of stack that a signal may overwrite, below the red zone, at",
        }
        return f"{what[self.cause]} {self.address:#x}"


@dataclass(frozen=True)
class Outcome:
    """Registers and memory mean nothing for an input that faulted or timed out."""

    status: NDArray[np.uint8]
    """A `Status` for each input."""
    registers: Mapping[str, Bytes]
    """Those that were asked for, at their full width."""
    memory: Sequence[Bytes]
    """Each region afterwards, in the batch's order."""
    faults: Mapping[int, Fault]
    """By input, for those with `Status.FAULT`."""
    clobbered: Mapping[int, str]
    """By input, for those with `Status.CLOBBER`: a register that was not preserved."""
    trace: Bytes | None = None
    """What the machine's `probes` read, if it has any."""
