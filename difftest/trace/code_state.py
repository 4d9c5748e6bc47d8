"""Which value each register and byte holds, from the arguments on."""

from __future__ import annotations

from bv.arrays import ones
from dag.abi import Piece
from difftest.check.convention import defined_bits
from difftest.check.harness import Harness
from difftest.emulator.layout import STACK
from difftest.emulator.model.state import State
from difftest.trace.values import Shadow, Step, Value
from ir.types import element_of, leaves


class CodeState:
    def __init__(self, harness: Harness, state: State, entry: Step) -> None:
        self._isa, self._state = state.code.isa, state
        self.registers: dict[str, Value] = {}
        self.shadow = Shadow()
        self._entry = self._since = entry
        self._stack_garbage: dict[int, int] = {}
        """In each byte of the stack arguments."""
        places = harness.program.places
        for argument, parts in zip(harness.function.arguments, places.arguments):
            for (_, type_), place in zip(leaves(argument.type), parts):
                for piece in place:
                    self._pass(piece, defined_bits(element_of(type_).bits, piece))
        if places.result_pointer:
            self._pass(Piece(places.result_pointer, 64, 0, 1, 64), 64)
        for _, offset, size, _ in places.copies:
            self._stack_garbage |= enumerate(bytes(size), self._state.stack.address + offset)
        self.arguments = dict(self.registers)

    def _pass(self, piece: Piece, used: int) -> None:
        defined = sum(ones(used) << lane * piece.stride for lane in range(piece.lanes))
        if isinstance(piece.where, int):
            garbage = (ones(piece.bits) & ~defined).to_bytes(-(-piece.bits // 8), "little")
            self._stack_garbage |= enumerate(garbage, self._state.stack.address + piece.where)
            return
        whole = self.whole(piece.where)
        value = Value(piece.where, self._state.number(whole, 0), piece.bits)
        value.garbage = ones(self._isa.registers[whole]) & ~defined
        value.lane = piece.bits if self._isa.registers[whole] == 64 else 0
        self.registers[whole] = value
        self._entry.values.append(value)

    def whole(self, name: str) -> str:
        return self._state.view(name)[0]

    def forget(self, step: Step) -> None:
        """There is a gap before this step."""
        self.registers, self._since = {}, step
        self.shadow.forget()

    def unnamed(self, whole: str, bits: int) -> Value:
        """A hidden value, for a register that no operand names."""
        width = min(self._isa.registers[whole], 128)
        name = f"flag {whole}" if width <= 8 else whole.replace("vector", "xmm")
        return Value(name, bits, width, width * (width <= 64), is_shown=False)

    def register(self, whole: str, bits: int) -> Value:
        """One that no step wrote has garbage, or was written in a gap."""
        if whole not in self.registers:
            value = self.registers[whole] = self.unnamed(whole, bits)
            is_given = whole in (self._isa.link_register, *self._isa.unchanging)
            if self._since is self._entry and not is_given:
                value.garbage = ones(self._isa.registers[whole])
            self._since.values.insert(0, value)
        return self.registers[whole]

    def result(self, name: str) -> Value:
        return self.register(self.whole(name), self._state.number(self.whole(name), 0))

    def load(self, address: int, value: Value) -> None:
        """Joins it to what was stored there."""
        size = -(-value.width // 8)
        value.draw_on(*self.shadow.load(address, size))
        if address in STACK and self._since is self._entry:
            garbage = bytes(self._stack_garbage.get(address + n, 0xFF) for n in range(size))
            value.garbage |= int.from_bytes(garbage, "little") & ~value.made
