"""What the machine needs of an architecture: a translator, and a driver that loops over inputs.

Each input has a record in guest memory. It starts with two 64-bit words, an `Ending` and an
address, and goes on with the registers and memory that differ from input to input.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from difftest.emulator.code import Code
from difftest.emulator.image import Image
from difftest.emulator.layout import DRIVER, REGISTER_GARBAGE
from difftest.emulator.probes import Probes
from difftest.emulator.red_zone import RedZone
from difftest.emulator.registers import WIDEST

HEADER_BYTES = 16


class Ending(IntEnum):
    RETURNED = 0
    TIMEOUT = 1
    READ = 2
    WRITE = 3
    FETCH = 4
    ALIGNMENT = 5
    DIVIDE = 6
    TRAP = 7
    STACK = 8


class Copy(NamedTuple):
    """Bytes of guest memory, and where in the record they are kept."""

    address: int
    offset: int
    size: int


@dataclass
class Plan:
    """What the driver does around each call."""

    entry: int
    """Where the translation of the function starts."""
    stack_arguments: int
    stack_depth: int
    """This much below `stack_arguments` is restored from `FRESH_STACK`."""
    step_limit: int
    record_bytes: int = HEADER_BYTES
    arguments: dict[str, int] = field(default_factory=dict)
    """Each register's offset in the record."""
    results: dict[str, int] = field(default_factory=dict)
    copies_in: list[Copy] = field(default_factory=list)
    copies_out: list[Copy] = field(default_factory=list)

    def reserve(self, size: int) -> int:
        """Adds room to the record, and gives its offset."""
        offset = self.record_bytes
        self.record_bytes += -(-size // 8) * 8
        return offset


@dataclass(frozen=True)
class Translation:
    code: bytes
    """For `TRANSLATION`."""
    addresses: Mapping[int, int]
    """From each instruction of the image to its translation, in order."""
    jump_table: bytes = b""
    """For `JUMP_TABLE`."""
    registers: frozenset[str] = frozenset()
    """All that the code may read or write. No other needs garbage, or can be spoilt."""
    homes: Mapping[str, str] = field(default_factory=dict)
    """The registers that stand in for places in x86's `VECTOR_FILE`."""


class Driver(NamedTuple):
    code: bytes
    """For `DRIVER`. It starts with a jump that abandons the current input and goes on to the next.
    After that jump comes the code to which the function returns."""
    start: int
    stop: int


def link_driver(code: Code, plan: Plan) -> Driver:
    """`code` defines the label `start`, and jumps to `entry` and `stop`."""
    code.emit("stop:; nop")
    linked, labels = code.link(DRIVER, {"entry": plan.entry})
    return Driver(linked, labels["start"], labels["stop"])


class Register(NamedTuple):
    """The low `size` bytes of the register that the driver knows as `whole`."""

    whole: str
    size: int


@dataclass(frozen=True)
class Backend:
    registers: Mapping[str, Register]
    stack_pointer: str
    callee_saved: tuple[str, ...]
    """Of these, the low 8 bytes must be preserved."""
    translate: Callable[[Image, Probes, RedZone], Translation]
    drive: Callable[[Plan, Translation], Driver]


def garbage_address(registers: Mapping[str, Register], name: str) -> int:
    """Where the value lies that a register starts with, unless it is an argument."""
    return REGISTER_GARBAGE + WIDEST * list(registers).index(name)


def guest_label(address: int) -> str:
    """The label on the translation of the instruction at `address`."""
    return f"at_{address:x}"
