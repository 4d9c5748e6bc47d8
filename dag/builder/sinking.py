"""Repeats an instruction in the block that uses it, where selection folds it into its user."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy

from dag import ops
from dag.builder.values import intrinsic_name, lane_type
from dag.machine import Machine
from ir.errors import UnsupportedError
from ir.types import I1, I64, PTR, VectorType, allocation_size
from ir.values import Block, Constant, Instruction, Value

SCALES = (1, 2, 4, 8)
_MAX_ADDRESS_STEPS = 4
_SHIFTS = {"shl": ops.SHL, "lshr": ops.SRL, "ashr": ops.SRA}


def sink(loops: dict[Block, list[Block]], machine: Machine) -> None:
    """Originals stay where they are. A DAG drops them if nothing reads them any more."""
    homes = {value: block for block in loops for value in block.instructions}
    for block in loops:
        _Sinker(block, homes, loops).run(machine)


def _is_splat(value: Value) -> bool:
    match value:
        case Instruction(_, "shufflevector", indices=indices):
            return not any(indices)
    return False


def _shifts_each_lane(shift: Instruction, machine: Machine) -> bool:
    try:
        return machine.has(_SHIFTS[shift.opcode], lane_type(shift.type))
    except UnsupportedError:  # It is reported when the block is built.
        return False


def _foldable(user: Instruction, machine: Machine) -> Iterator[tuple[int, str]]:
    """The operands that the user may absorb, and as what."""
    if user.opcode in ("br", "select") and user.operands:
        # A choice between vectors takes a mask, and not flags.
        if not isinstance(user.type, VectorType):
            yield 0, "condition"
    elif user.opcode in _SHIFTS and isinstance(user.type, VectorType):
        # A count for each lane is as quick as one for all, or quicker.
        if not _shifts_each_lane(user, machine):
            yield 1, "splat"
    elif user.opcode == "load":
        yield 0, "address"
    elif user.opcode == "store":
        yield 1, "address"
    elif (name := intrinsic_name(user)).startswith("masked."):
        yield int(name.endswith(("store", "scatter"))), "address"


class _Sinker:
    def __init__(
        self, block: Block, homes: dict[Instruction, Block], loops: dict[Block, list[Block]]
    ) -> None:
        self._block, self._homes, self._loops = block, homes, loops
        self._code: list[Instruction] = []

    def run(self, machine: Machine) -> None:
        for user in self._block.instructions:
            for index, role in _foldable(user, machine):
                value = user.operands[index]
                if role == "address":
                    user.operands[index] = self._address(value, _MAX_ADDRESS_STEPS, True)
                elif self._is_near(value) and isinstance(value, Instruction):
                    is_compare = value.opcode in ("icmp", "fcmp") and value.type == I1
                    if is_compare if role == "condition" else _is_splat(value):
                        user.operands[index] = self._repeated(value, value.operands)
            self._code.append(user)
        self._block.instructions = self._code

    def _loops_of(self, value: Instruction) -> list[Block]:
        return self._loops[self._homes[value]]

    def _is_near(self, value: Value) -> bool:
        """Whether it is made in another block, and not in a loop that has ended since."""
        if not isinstance(value, Instruction) or self._homes[value] is self._block:
            return False
        around = self._loops_of(value)
        return self._loops[self._block][: len(around)] == around

    def _repeated(self, value: Instruction, operands: list[Value]) -> Instruction:
        twin = copy(value)
        twin.operands = list(operands)
        self._homes[twin] = self._block
        self._code.append(twin)
        return twin

    def _address(self, value: Value, steps: int, may_index: bool) -> Value:
        """As much of a chain of getelementptr as one addressing mode holds."""
        if not isinstance(value, Instruction) or value.opcode != "getelementptr" or not steps:
            return value
        base, *indices = value.operands
        varying = [index for index in indices if not isinstance(index, Constant)]
        is_local = self._homes[value] is self._block
        if not is_local and (not self._is_near(value) or (varying and not may_index)):
            return value
        if varying and not is_local and not self._has_scaled_index(value):
            return value
        inner = self._address(base, steps - 1, may_index and not varying)
        return value if is_local and inner is base else self._repeated(value, [inner, *indices])

    def _has_scaled_index(self, address: Instruction) -> bool:
        """Outside a loop, an index is added once, which is better than keeping it in a register."""
        assert address.element_type is not None
        if self._loops_of(address) != self._loops[self._block]:
            return False
        if isinstance(address.type, VectorType):
            return address.operands[0].type == PTR
        types = [index.type for index in address.operands[1:]]
        return types == [I64] and allocation_size(address.element_type) in SCALES
