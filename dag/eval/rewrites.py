"""Runs both sides of a rewrite on made-up registers and memory, to see whether they differ."""

from __future__ import annotations

from collections.abc import Hashable

from dag import floats, ops
from dag.attributes import Register, Slot
from dag.eval.evaluate import evaluate
from dag.eval.runner import Runner
from dag.node import Bits, Node, postorder, side_effects
from dag.rules import Rewrite
from dag.state import State
from dag.types import CHAIN, ValueType, i64, ones

_AREAS = {"outgoing": 0x7100 << 32, "incoming": 0x7200 << 32, "local": 0x7300 << 32}
_LOCAL_BYTES = 1 << 24
_X87_RESULTS = ("st0", "st1")


class RewriteRunner(Runner):
    """It sees one block, so it makes up what comes from arguments, callees and other blocks."""

    def difference(self, rewrite: Rewrite) -> str | None:
        """How the new node fails to do what the old one did, if it does."""
        _, before, after, demanded = rewrite
        if before.type is not CHAIN:
            old, new = self.value(before), self.value(after)
            return _difference(old, new, demanded) or _lost_nan(before.type, old, new, demanded)
        if _events(before) != _events(after):
            return "the calls, traps, returns or volatile loads are not the same"
        return (
            self._other_successor(before, after)
            or self._changed_memory(before, after)
            or self._changed_register(before, after)
            or self._lost_result(before, after)
        )

    def _compute(self, node: Node) -> Bits:
        bits = super()._compute(node)
        if node.op in (ops.SHL, ops.SRL, ops.SRA) and bits.undef:
            # A shift only moves undef bits. If they spread, no wide argument could be compared,
            # since its upper half is an any_extend that is shifted into place.
            shifted, amount = map(self.value, node.operands)
            moved = evaluate(node, [Bits(shifted.undef), amount])
            return bits._replace(undef=bits.undef & (moved.value | moved.undef | moved.poison))
        if node.op is ops.VSELECT:
            type_, (value, undef, _) = node.operands[0].type, self.value(node.operands[0])
            lanes = zip(type_.split(value), type_.split(undef))
            mixed = node.type.join([-(0 < x < type_.lane_mask and not open_) for x, open_ in lanes])
            return bits._replace(poison=bits.poison | mixed)
        return bits

    def _input(self, node: Node) -> Bits:
        if node.op is ops.FRAME_INDEX:
            return Bits(_address(node.slot))
        if node.op is ops.COPY_FROM_REG:
            if (
                held := self.state(node.operands[0]).registers.get(_key(node.register))
            ) is not None:
                return Bits(*(plane & node.type.mask for plane in held))
        return super()._input(node)

    def _effect(self, node: Node) -> State:
        state = super()._effect(node)
        if node.op is ops.COPY_TO_REG:
            state.write(_key(node.register), self.value(node.operands[1]))
        elif node.op is ops.CALL:
            state.registers = {k: x for k, x in state.registers.items() if not isinstance(k, str)}
            # A call that has been lowered no longer lists these, and the nodes after it pop them.
            for name in _X87_RESULTS:
                state.write(name, Bits(self._source(("result", name), i64)))
        return state

    def _other_successor(self, before: Node, after: Node) -> str | None:
        old, new = self.state(before).successor(before), self.state(after).successor(after)
        if old is not None and new is not None:
            if any(x.undef | x.poison for x in map(self.value, before.operands[1:])):
                return None  # Such a branch is undefined, and may go anywhere.
            if any(x.poison for x in map(self.value, after.operands[1:])):
                return "the condition became poison"
        return None if old == new else f"it went to block {old}, and goes to block {new}"

    def _changed_memory(self, before: Node, after: Node) -> str | None:
        old, new = self.state(before), self.state(after)
        scratch = [(self.value(x).value, x.slot.bytes) for x in _scratch(before, after)]
        for address in old.differences(new):
            if not any((address - start) % 2**64 < size for start, size in scratch):
                if found := _difference(old.byte(address), new.byte(address), 255):
                    return f"at address {address:#x}, {found}"
        return None

    def _changed_register(self, before: Node, after: Node) -> str | None:
        old, new = self.state(before).registers, self.state(after).registers
        for copy in side_effects(before):
            if copy.op is ops.COPY_TO_REG and (key := _key(copy.register)) in old:
                if key not in new:
                    return f"{copy.register} is no longer written"
                if found := _difference(old[key], new[key], copy.operands[1].type.mask):
                    return f"in {copy.register}, {found}"
        return None

    def _lost_result(self, before: Node, after: Node) -> str | None:
        """What a call no longer lists on the x87 stack, the nodes after it must save, in order."""
        if before.op is not ops.CALL:
            return None
        state, saved = self.state(after), list[tuple[int, int]]()
        while after.op is not ops.CALL:
            if addresses := self.state(after).stored:
                saved.insert(0, (8 * len(addresses), state.load(addresses).value))
            after = after.operands[0]
        registers = self.state(before).registers
        due = [
            (piece.bits, registers[piece.where].value & ones(piece.bits))
            for piece in before.call.results
            if piece.is_x87 and piece not in after.call.results
        ]
        return None if saved == due else f"the widths and values of results {due} became {saved}"


def _key(register: Register) -> Hashable:
    return (register.name, register.part) if register.is_virtual else register.name


def _address(slot: Slot) -> int:
    return _AREAS[slot.area] + slot.position * (_LOCAL_BYTES if slot.area == "local" else 1)


def _events(chain: Node) -> list[Hashable]:
    """The nodes on a chain whose effects are not modelled, and that must therefore stay."""
    return [
        (x.op, x.operands[1:], x.call._replace(results=()) if x.op is ops.CALL else x.attr)
        for x in side_effects(chain)
        if x.op.effect is None and x.op not in (ops.COPY_TO_REG, ops.BR)
    ]


def _scratch(before: Node, after: Node) -> set[Node]:
    """What a rewrite may write as it likes: its own slots, and the arguments of a finished call."""
    old, new = ({x for x in postorder(y) if x.op is ops.FRAME_INDEX} for y in (before, after))
    free = {x for x in new - old if x.slot.area == "local"}
    return free | {x for x in new if x.slot.area == "outgoing" and before.op is ops.CALL}


def _difference(old: Bits, new: Bits, demanded: int) -> str | None:
    if poisoned := new.poison & ~old.poison & demanded:
        return f"the bits {poisoned:#x} became poison"
    if changed := (old.value ^ new.value) & ~old.undef & ~old.poison & demanded:
        return f"{old.value:#x} became {new.value:#x}, which differs in {changed:#x}"
    return None


def _lost_nan(type_: ValueType, old: Bits, new: Bits, demanded: int) -> str | None:
    if not type_.is_float:
        return None
    exponent = floats.infinity(type_.bits)
    lanes = map(type_.split, (old.value, old.undef | old.poison, new.value, demanded))
    for was, undefined, is_now, read in zip(*lanes):
        must_be_nan = floats.is_nan(was, type_.bits) and not undefined & exponent
        if must_be_nan and read == type_.lane_mask and not floats.is_nan(is_now, type_.bits):
            return f"a NaN became {is_now:#x}"
    return None
