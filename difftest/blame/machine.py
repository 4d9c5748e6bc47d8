"""Runs a function's DAGs in place of its machine code, with the same inputs and outputs."""

from __future__ import annotations

import random
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from dag import floats, ops
from dag.abi import Places
from dag.analysis.demanded_bits import demanded_bits
from dag.attributes import Slot
from dag.eval.runner import Memo, Runner
from dag.history import History
from dag.machine import Machine
from dag.node import Bits, Node, postorder
from dag.state import State
from dag.types import ValueType, ones
from difftest.blame.carried import Carried
from difftest.emulator import BUFFERS, GLOBALS, PAGE, Batch, Bytes, Fault, Outcome, Status
from ir.types import align_up
from ir.values import Function, Global

GARBAGE = ("zeros", "ones", "noise")
"""What undef and poison bits may hold. A bit that matters is wrong with one of the first two."""
_FRAME, _LOCALS, _DEEPEST = 1 << 26, 1 << 20, 66
STACK = range(BUFFERS.start, BUFFERS.start + _FRAME * (_DEEPEST + 1))
_MOST_NODES = 3_000_000


@dataclass(frozen=True)
class Recorded:
    """What the compiler did to a function."""

    function: Function
    places: Places
    blocks: Sequence[History]

    @property
    def machine(self) -> Machine:
        return self.blocks[0].entry.dag.machine

    @cached_property
    def carried(self) -> Carried:
        return Carried.of(self.blocks)


class Forced(NamedTuple):
    """A value that a node is to have, on one among all the visits of a run."""

    visit: int
    node: Node
    value: Bits


class TooLong(Exception):
    """All the runs together have taken more work than they are worth."""


class Stopped(Exception):
    def __init__(self, fault: Fault | None) -> None:
        """With no fault, it does not end."""
        self.fault = fault


@dataclass
class Setting:
    """What the runs on one input have in common."""

    code: Sequence[Recorded]
    """The function to call comes first."""
    addresses: Mapping[str, int]
    is_strict: bool
    """Whether to fault wherever a processor may."""
    most_visits: int = _MOST_NODES
    memo: Memo = field(default_factory=dict)
    nodes_left: int = _MOST_NODES


@lru_cache(maxsize=4096)
def noise(key: Hashable, size: int) -> int:
    return random.Random(repr(key)).getrandbits(size)


@dataclass
class Frame:
    depth: int
    slots: dict[int, int] = field(default_factory=dict)
    used: int = _LOCALS

    def address(self, slot: Slot) -> int:
        base = STACK.start + self.depth * _FRAME
        if slot.area != "local":
            return base - _FRAME * (slot.area == "incoming") + slot.position
        if slot.position not in self.slots:
            self.slots[slot.position] = align_up(self.used, slot.align)
            self.used = self.slots[slot.position] + slot.bytes
        return base + self.slots[slot.position]


class Visit(Runner):
    """One run of one block. It can go on to give the value of any node that the block ever had."""

    def __init__(
        self,
        machine: DagMachine,
        history: History,
        frame: Frame,
        carried: Carried,
        entry: State,
        garbage: str,
    ) -> None:
        super().__init__(self._garbage_for, machine.setting.memo)
        self.history, self.frame = history, frame
        self._machine, self._carried, self._garbage = machine, carried, garbage
        self._divided_by_zero: dict[Node, int] = {}
        self.give({history.entry: entry})

    def again(self, garbage: str | None = None) -> Visit:
        """In the same surroundings, with no node run yet."""
        entry, garbage = self.state(self.history.entry), garbage or self._garbage
        return Visit(self._machine, self.history, self.frame, self._carried, entry, garbage)

    def register(self, copy: Node) -> Bits:
        """All of the machine register that a CopyFromReg reads."""
        machine = copy.dag.machine
        name = machine.whole_register(copy.register.physical)
        unwritten = Bits(noise(name, machine.vector_sizes[-1]))
        return self.state(copy.operands[0]).registers.get(name, unwritten)

    def _garbage_for(self, key: Hashable, type_: ValueType) -> int:
        self._machine.has_used_garbage = True
        if self._garbage not in GARBAGE[:2]:
            return noise((self._garbage, key), type_.size)
        return type_.mask * (self._garbage == "ones")

    def _input(self, node: Node) -> Bits:
        if node.op is ops.FRAME_INDEX:
            return Bits(self.frame.address(node.slot))
        if node.op is ops.GLOBAL_ADDRESS:
            return Bits(self._machine.setting.addresses.get(node.symbol.name, GLOBALS.stop - PAGE))
        if node.register.is_virtual:
            return self._with_garbage(node, *self._carried.read(node.register, node.type))
        value, undef, poison = (plane & node.type.mask for plane in self.register(node))
        return Bits(value, undef | poison)

    def _effect(self, node: Node) -> State:
        state = super()._effect(node)
        if node.op is ops.COPY_TO_REG and not node.register.is_virtual:
            value = node.operands[1]
            _fill(
                node.dag.machine, state, node.register.physical, self.value(value), value.type.size
            )
        elif node.op is ops.CALL:
            callee = node.operands[1].attr
            if not isinstance(callee, Global):
                raise Stopped(Fault("fetch", 0))
            state = self._machine.run(callee, self.frame.depth + 1, state).next(earlier=state)
        elif node.op is ops.TRAP:
            raise Stopped(Fault("trap", 0))
        else:
            self._machine.check_store(state.stored)
            self._check_access(node, state.stored)
        return state

    def _compute(self, node: Node) -> Bits:
        setting = self._machine.setting
        setting.nodes_left -= 1
        bits = super()._compute(node)
        self._check_access(node, self.reads.get(node, ()))
        if setting.is_strict and node.op in ops.DIVISIONS:
            divisors = node.type.split(self.value(node.operands[1]).value)
            self._divided_by_zero[node] = node.type.join([-(x == 0) for x in divisors])
        return bits

    def finish(self, root: Node) -> State:
        state = self.state(root)
        # A division that nothing reads may lose its operands just before it goes itself.
        if any(self._divided_by_zero.values()):
            demands = demanded_bits(list(postorder(root)))
            if any(demands[node] & lanes for node, lanes in self._divided_by_zero.items()):
                raise Stopped(Fault("divide", 0))
        return state

    def _check_access(self, node: Node, addresses: Iterable[int]) -> None:
        if self._machine.setting.is_strict and node.op in (ops.LOAD, ops.STORE):
            if (first := min(addresses, default=0)) % node.access.align:
                raise Stopped(Fault("alignment", first))

    def onward(self, root: Node, successor: int) -> Carried:
        phis = (phi for phi in self.history.phis if phi.block == successor)
        return self._carried.after(((x, self.value(x.operands[1])) for x in _copies(root)), phis)


def _copies(chain: Node) -> Iterator[Node]:
    while chain.operands:
        if chain.op is ops.COPY_TO_REG and chain.register.is_virtual:
            yield chain
        chain = chain.operands[0]


def _fill(machine: Machine, state: State, name: str, bits: Bits, size: int) -> None:
    above = noise(name, machine.vector_sizes[-1]) & -1 << size
    state.write(machine.whole_register(name), bits._replace(value=bits.value | above))


class DagMachine:
    """Is called as the emulator's `Machine` is, but once, and with one input."""

    def __init__(
        self, setting: Setting, roots: Mapping[History, Node], garbage: str, forced: Forced | None
    ) -> None:
        self.setting, self.garbage, self._forced = setting, garbage, forced
        self.visits: list[Visit] = []
        self.has_used_garbage = False
        self._code, self._roots = {each.function.name: each for each in setting.code}, roots
        self._pages: set[int] = set()
        self._regions: list[tuple[range, bytes, bool]] = []
        self._has_returned = False

    def _initial_byte(self, address: int) -> int:
        for extent, data, _ in self._regions:
            if address in extent:
                return data[address - extent.start]
        if address not in STACK and address // PAGE not in self._pages:
            raise Stopped(Fault("read", address))
        return noise(address % 251, 8)

    def check_store(self, addresses: Iterable[int]) -> None:
        for address in (address for address in addresses if address not in STACK):
            if not any(address in extent and writable for extent, _, writable in self._regions):
                raise Stopped(Fault("write", address))

    def call(self, entry: str, batch: Batch, results: Sequence[str]) -> Outcome:
        for region in batch.regions:
            extent = range(region.address, region.address + region.data.shape[1])
            self._regions.append((extent, region.data[0].tobytes(), region.writable))
            self._pages.update(range(extent.start // PAGE, (extent.stop - 1) // PAGE + 1))
        state, first = State(self._initial_byte), self.setting.code[0]
        if batch.stack is not None:
            state.store(_bits(batch.stack), STACK[: batch.stack.shape[1]])
        for name, data in batch.registers.items():
            _fill(first.machine, state, name, _bits(data), 8 * data.shape[1])
        status, faults = Status.FINISHED, dict[int, Fault]()
        try:
            state = self.run(first.function, 1, state)
        except Stopped as stop:
            status, faults = (Status.FAULT, {0: stop.fault}) if stop.fault else (Status.TIMEOUT, {})
        self._has_returned = True
        registers = {name: _result(state, name, first) for name in results}
        memory = [region.data[:1].copy() for region in batch.regions]
        written = state.differences(State(self._initial_byte))
        for (extent, _, _), data in zip(self._regions, memory):
            for address in (address for address in written if address in extent):
                data[0, address - extent.start] = state.byte(address).value
        return Outcome(np.array([status], np.uint8), registers, memory, faults, {})

    def run(self, function: Global, depth: int, state: State) -> State:
        if function.name not in self._code or depth >= _DEEPEST:
            raise Stopped(Fault("fetch", 0))
        recorded, frame = self._code[function.name], Frame(depth)
        history, carried = recorded.blocks[0], recorded.carried
        while len(self.visits) < self.setting.most_visits:
            if self.setting.nodes_left < 0:
                raise TooLong
            root, visit = (
                self._roots[history],
                Visit(self, history, frame, carried, state, self.garbage),
            )
            if self._forced is not None and self._forced.visit == len(self.visits):
                visit.give({self._forced.node: self._forced.value})
            self.visits += [visit] * (not self._has_returned)
            state, self.setting.nodes_left = visit.finish(root), self.setting.nodes_left - 1
            if (successor := state.successor(root)) is None:
                return state
            history, carried = recorded.blocks[successor], visit.onward(root, successor)
        raise Stopped(None)


def _bits(data: Bytes) -> Bits:
    return Bits(int.from_bytes(data[0].tobytes(), "little"))


def _result(state: State, name: str, code: Recorded) -> Bytes:
    value = state.registers.get(code.machine.whole_register(name), Bits(0)).value
    pieces = [piece for place in code.places.result for piece in place if piece.where == name]
    if any(piece.is_x87 and piece.bits == 32 for piece in pieces):
        value = floats.encode(floats.decode(value & ones(32), 32), 64)  # As the emulator gives it.
    size = max([64, *(piece.bits for piece in pieces)])
    return np.frombuffer((value & ones(size)).to_bytes(size // 8, "little"), np.uint8)[None]
