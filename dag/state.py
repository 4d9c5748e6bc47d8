"""What a chain stands for when a DAG is run, and what the nodes on it do to that."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from itertools import accumulate, count

from dag.attributes import Branch
from dag.node import Bits, Node
from dag.types import signed

_ADDRESSES, _CHUNK = 1 << 64, 128


class State:
    """The bytes that have been stored, the registers written, and the way that a branch went."""

    def __init__(self, initial: Callable[[int], int]) -> None:
        self._initial = initial
        self._chunks: dict[int, dict[int, Bits]] = {}
        """A store copies only the chunks that it changes."""
        self.registers: dict[Hashable, Bits] = {}
        self.stored: dict[int, Bits] = {}
        """What the node that made this state added to memory."""
        self.is_taken = True

    def next(self, earlier: State | None = None) -> State:
        """One for a node to change. It counts as having stored all that is new since `earlier`."""
        state = State(self._initial)
        state._chunks, state.registers = self._chunks, self.registers
        state.stored = {at: self.byte(at) for at in self.differences(earlier)} if earlier else {}
        return state

    def successor(self, node: Node) -> int | None:
        """The block that the node which made this state goes to, if it is a branch."""
        if not isinstance(node.attr, Branch):
            return None
        return node.attr.targets[0 if self.is_taken else -1]

    def differences(self, other: State) -> list[int]:
        """The addresses at which the two do not have the very same store."""
        found: list[int] = []
        for number in sorted({*self._chunks, *other._chunks}):
            own, others = self._chunks.get(number, {}), other._chunks.get(number, {})
            if own is not others:
                found += sorted(at for at in {*own, *others} if own.get(at) is not others.get(at))
        return found

    def byte(self, address: int) -> Bits:
        address %= _ADDRESSES
        return self._chunks.get(address // _CHUNK, {}).get(address) or Bits(self._initial(address))

    def load(self, addresses: Iterable[int]) -> Bits:
        planes = [*zip(*map(self.byte, addresses))] or [()] * 3
        return Bits(*(int.from_bytes(bytes(plane), "little") for plane in planes))

    def store(self, value: Bits, addresses: Iterable[int | None]) -> None:
        """Each byte goes to its address, unless that is None."""
        for index, address in enumerate(addresses):
            if address is not None:
                byte = Bits(*(plane >> 8 * index & 255 for plane in value))
                self.stored[address % _ADDRESSES] = byte
        changed = {at // _CHUNK for at in self.stored}
        self._chunks = self._chunks | {x: dict(self._chunks.get(x, {})) for x in sorted(changed)}
        for at, byte in self.stored.items():
            self._chunks[at // _CHUNK][at] = byte

    def write(self, register: Hashable, value: Bits) -> None:
        self.registers = self.registers | {register: value}


def store(node: Node, state: State, value: Bits, address: Bits) -> None:
    state.store(value, range(address.value, address.value + node.access.bytes))


def lanes_on(mask: Node, bits: Bits) -> list[bool]:
    return [lane >= mask.type.sign_bit for lane in mask.type.split(bits.value)]


def indexed(addresses: Node, index: Bits) -> list[int]:
    """The offset of each lane, for LANE_ADDRESSES."""
    type_ = addresses.operands[1].type
    return [signed(each, type_.bits) * addresses.immediate for each in type_.split(index.value)]


def packed(are_on: list[bool], width: int) -> list[int]:
    """The offset of each lane, where those that are off take no room."""
    return [width * before for before in accumulate(are_on, initial=0)]


def store_lanes(
    state: State, value: Bits, width: int, base: Bits, offsets: Iterable[int], are_on: list[bool]
) -> None:
    places = (
        base.value + offset + byte if is_on else None
        for offset, is_on in zip(offsets, are_on)
        for byte in range(width)
    )
    state.store(value, places)


def store_masked(node: Node, state: State, value: Bits, address: Bits, mask: Bits) -> None:
    width, are_on = node.operands[1].type.bits // 8, lanes_on(node.operands[3], mask)
    store_lanes(state, value, width, address, count(0, width), are_on)


def store_packed(node: Node, state: State, value: Bits, address: Bits, mask: Bits) -> None:
    width, are_on = node.operands[1].type.bits // 8, lanes_on(node.operands[3], mask)
    store_lanes(state, value, width, address, packed(are_on, width), are_on)


def scatter(node: Node, state: State, value: Bits, base: Bits, index: Bits, mask: Bits) -> None:
    width, are_on = node.operands[1].type.bits // 8, lanes_on(node.operands[3], mask)
    store_lanes(state, value, width, base, indexed(node.operands[2], index), are_on)


def branch_if(holds: Callable[[str, int], bool]) -> Callable[[Node, State, Bits], None]:
    def branch(node: Node, state: State, condition: Bits) -> None:
        state.is_taken = holds(node.branch.condition, condition.value)

    return branch
