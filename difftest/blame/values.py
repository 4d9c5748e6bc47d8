"""The values of nodes, as they are shown to a reader."""

from __future__ import annotations

from collections.abc import Iterable

from dag.analysis.value_tracking import known_masks
from dag.dump import format_lanes, format_node
from dag.node import Bits, Node, postorder
from dag.types import CHAIN, ValueType
from difftest.blame.machine import GARBAGE, Stopped, Visit
from difftest.findings import NodeValue


class Values:
    """A runner takes a whole lane for undef once any of its operands' bits are. Here a bit is
    undef only if it also changes with the garbage."""

    def __init__(self, visit: Visit) -> None:
        self._visits = [visit, *map(visit.again, GARBAGE)]

    def of(self, node: Node) -> Bits | None:
        """None for a chain, or if the node faults."""
        if node.type is CHAIN:
            return None
        try:
            bits, *others = (visit.value(node) for visit in self._visits)
        except Stopped:
            return None
        varies = 0
        for other in others:
            varies |= other.value ^ bits.value
        return bits._replace(undef=bits.undef & varies)

    def shown(self, mark: str, node: Node, wrong: Iterable[int] = ()) -> NodeValue:
        bits = self.of(node)
        lanes = () if bits is None else format_lanes(node.type, bits)
        return NodeValue(mark, format_node(node), tuple(lanes), tuple(wrong))

    def belied(self, root: Node) -> Node | None:
        """The first node whose value is not what the analyses say of it."""
        for node in postorder(root):
            if (bits := self.of(node)) is not None:
                zero, one, alike, poison, _ = known_masks(node)
                value, is_open = bits.value, bits.undef | bits.poison
                differs = (value ^ value >> 1) & node.type.mask >> 1 & ~(is_open >> 1)
                if (value & zero | ~value & one | differs & alike) & ~is_open:
                    return node
                if bits.poison & ~poison:
                    return node
        return None


def changed_lanes(type_: ValueType, old: Bits, new: Bits, demanded: int = -1) -> list[int]:
    """Those with defined bits that have another value now, or none."""
    changed = (old.value ^ new.value | new.undef | new.poison) & ~old.undef & ~old.poison
    return [lane for lane, bits in enumerate(type_.split(changed & demanded)) if bits]


def describe_change(type_: ValueType, old: Bits, new: Bits, lane: int) -> str:
    was, becomes = (format_lanes(type_, bits)[lane] for bits in (old, new))
    if was == becomes:
        was, becomes = (hex(type_.split(bits.value)[lane]) for bits in (old, new))
    return f"{f'lane {lane}' if type_.is_vector else 'the value'} was {was}, and becomes {becomes}"
