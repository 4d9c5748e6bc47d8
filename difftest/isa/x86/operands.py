"""What an instruction's operands can be."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from difftest.isa.x86.registers import MASKS, VECTORS, Register


class Memory(NamedTuple):
    width: int
    terms: tuple[tuple[Register, int], ...]
    """Each register that the address adds, and its scale."""
    displacement: int = 0
    is_relative: bool = False
    """To the end of the instruction."""
    copies: int = 1
    """A broadcast fills the width with so many copies of what is at the address."""


Operand: TypeAlias = Register | Memory

_VECTORS = frozenset(VECTORS)


def is_vector(operand: Operand) -> bool:
    return isinstance(operand, Register) and operand.whole in _VECTORS


def is_mask(operand: Operand) -> bool:
    return isinstance(operand, Register) and operand.whole in MASKS
