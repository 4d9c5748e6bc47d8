"""What a straight run of instructions does, as terms over the registers at its start."""

from __future__ import annotations

from collections import UserDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import bv
from bv import TRUE, Term
from bv.plan import Plan, sealed
from difftest.emulator.batch import Cause
from difftest.isa import Processor

_UNSPECIFIED = int.from_bytes(b"\xa5" * 64)
"""Its lowest bit is set, so an exclusive store that may succeed does."""


class Load(NamedTuple):
    address: Term
    value: Term
    """A variable."""
    when: Term


class Store(NamedTuple):
    address: Term
    value: Term
    when: Term


class Fail(NamedTuple):
    address: Term
    cause: Cause
    when: Term


Effect: TypeAlias = Load | Store | Fail


@dataclass
class Block:
    reads: dict[str, Term]
    """The variable for each register that it needs."""
    effects: list[Effect]
    writes: dict[str, Term]
    flags: dict[str, Term]
    """These are written too, but are only worked out where what follows may read them."""
    target: Term
    jumps: Term
    end: int
    """Where control goes unless it jumps."""
    takes_step: bool
    """Whether the jump counts against the step limit."""
    live: tuple[dict[str, Term], dict[str, Term]] = field(default_factory=lambda: ({}, {}))
    """The flags that may be read if it does not jump, and if it does."""
    runs: int = 0
    on_arrays: Plan | None = None
    on_integers: Callable[..., int] | None = None
    """Made once it has run often."""


class Registers(UserDict[str, Term]):
    def __init__(self, widths: Mapping[str, int]) -> None:
        super().__init__()
        self._widths = widths
        self.initial: dict[str, Term] = {}

    def __missing__(self, name: str) -> Term:
        if name not in self.initial:
            self.initial[name] = bv.variable(name, self._widths[name])
        return self.initial[name]

    def __setitem__(self, name: str, value: Term) -> None:
        self.data[name] = sealed(value) if value.width > 64 else value


class Recorder(Processor):
    registers: Registers

    def __init__(self, widths: Mapping[str, int], constants: bytes, constants_start: int) -> None:
        self.registers = Registers(widths)
        self._constants, self._constants_start = constants, constants_start
        self.effects: list[Effect] = []
        self.leaves: tuple[Term, Term] | None = None
        """The target and condition of the jump that ends the block."""
        self.address = 0
        """Of the current instruction."""
        self.lowest_stack: Term | None = None
        """If it is set, the next access must not lie up to 4 GiB below this."""
        self.loaded = bv.FALSE
        """What the last load gave."""

    def load(self, address: Term, size: int, when: Term = TRUE) -> Term:
        self._require_own_stack(address, when)
        offset = (address.value or 0) - self._constants_start
        if 0 <= offset <= len(self._constants) - size or when is bv.FALSE:
            number = int.from_bytes(self._constants[offset : offset + size], "little")
            self.loaded = bv.constant(number, 8 * size)
        else:
            self.loaded = bv.variable(f"load {len(self.effects)}", 8 * size)
            self._add(Load(address, self.loaded, when))
        return self.loaded

    def store(self, address: Term, value: Term, when: Term = TRUE) -> None:
        self._require_own_stack(address, when)
        self._add(Store(address, value, when))

    def require_aligned(self, address: Term, alignment: int, when: Term = TRUE) -> None:
        if alignment > 1:
            is_misaligned = bv.ne(address[: alignment.bit_length() - 1], 0)
            self._add(Fail(address, "alignment", is_misaligned & when))

    def fault(self, cause: Literal["divide", "trap"], when: Term = TRUE) -> None:
        self._add(Fail(bv.constant(self.address, 64), cause, when))

    def jump(self, target: Term, when: Term = TRUE) -> None:
        self.leaves = target, when

    def unspecified(self, width: int) -> Term:
        return bv.constant(_UNSPECIFIED, width)

    def assumed(self, value: Term) -> Term:
        return value

    def _require_own_stack(self, address: Term, when: Term) -> None:
        if self.lowest_stack is not None:
            is_low = bv.eq((self.lowest_stack - 1 - address)[32:], 0)
            self._add(Fail(address, "stack", is_low & when))
            self.lowest_stack = None

    def _add(self, effect: Effect) -> None:
        if effect.when is not bv.FALSE:
            self.effects.append(effect)
