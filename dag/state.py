"""What a chain stands for when a DAG is run, and what the nodes on it do to that."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable

from dag.node import Bits, Node

_ADDRESSES = 1 << 64


class State:
    """The bytes that have been stored, the registers written, and the way that a branch went."""

    def __init__(
        self,
        initial: Callable[[int], int],
        memory: dict[int, Bits] | None = None,
        registers: dict[Hashable, Bits] | None = None,
    ) -> None:
        self._initial = initial
        self.memory = memory or {}
        self.registers = registers or {}
        self.stored: dict[int, Bits] = {}
        """What the node that made this state added to memory."""
        self.is_taken = True

    def next(self) -> State:
        """One for a node to change. The two share whatever it leaves alone."""
        return State(self._initial, self.memory, self.registers)

    def byte(self, address: int) -> Bits:
        address %= _ADDRESSES
        return self.memory.get(address) or Bits(self._initial(address))

    def load(self, addresses: Iterable[int]) -> Bits:
        planes = [*zip(*map(self.byte, addresses))] or [()] * 3
        return Bits(*(int.from_bytes(bytes(plane), "little") for plane in planes))

    def store(self, value: Bits, addresses: Iterable[int | None]) -> None:
        """Each byte goes to its address, unless that is None."""
        for index, address in enumerate(addresses):
            if address is not None:
                byte = Bits(*(plane >> 8 * index & 255 for plane in value))
                self.stored[address % _ADDRESSES] = byte
        self.memory = self.memory | self.stored

    def write(self, register: Hashable, value: Bits) -> None:
        self.registers = self.registers | {register: value}


def store(node: Node, state: State, value: Bits, address: Bits) -> None:
    state.store(value, range(address.value, address.value + node.attr.bytes))


def store_masked(node: Node, state: State, value: Bits, address: Bits, mask: Bits) -> None:
    type_ = node.operands[1].type
    width, lanes = type_.bits // 8, type_.split(mask.value)
    are_on = (lanes[byte // width] & type_.sign_bit for byte in range(type_.bytes))
    state.store(value, (address.value + i if is_on else None for i, is_on in enumerate(are_on)))


def branch_if(holds: Callable[[str, int], bool]) -> Callable[[Node, State, Bits], None]:
    def branch(node: Node, state: State, condition: Bits) -> None:
        state.is_taken = holds(node.attr.condition, condition.value)

    return branch
