"""Strided accesses that one wide access and some shuffles can serve together."""

from __future__ import annotations

from dataclasses import dataclass

from ir.values import Instruction, Value
from transforms.builder import Builder
from transforms.vectorize.idioms import width_of
from transforms.vectorize.memory import Access

_MAX_FACTOR = 8


@dataclass(eq=False)
class Group:
    factor: int
    """The length of the stride, in elements."""
    members: dict[int, Access]
    """By their distance in elements from the lowest, in the order in which they run."""

    @property
    def lowest(self) -> Access:
        return self.members[0]

    @property
    def is_reversed(self) -> bool:
        return (self.lowest.stride or 0) < 0

    @property
    def anchor(self) -> Access:
        """Where the wide access goes: at the first load, or at the last store."""
        return list(self.members.values())[-1 if self.lowest.is_store else 0]

    @property
    def reads_ahead(self) -> bool:
        """Whether it ends in a gap, which only the next iteration shows to be readable."""
        return self.factor - 1 not in self.members

    def member(self, builder: Builder, wide: Value, load: Instruction) -> Value:
        """The lanes of one of its loads, out of the wide one."""
        [first] = (place for place, each in self.members.items() if each.step is load)
        lanes = range(first, width_of(wide), self.factor)
        return builder.shuffle(wide, None, lanes[::-1] if self.is_reversed else lanes, load.name)

    def admit(self, access: Access) -> bool:
        lowest = self.lowest
        distance = lowest.distance_to(access)
        if distance is None or (access.type, access.is_store) != (lowest.type, lowest.is_store):
            return False
        place, rest = divmod(distance, access.size)
        places = [*self.members, place]
        if rest or place in self.members or max(places) - min(places) >= self.factor:
            return False
        self.members = {
            x - min(places): y for x, y in zip(places, [*self.members.values(), access])
        }
        return True


def find_groups(
    accesses: list[Access], unconditional: list[Access], ordered: list[tuple[Access, Access]]
) -> list[Group]:
    """Those whose members can all move to the anchor, and whose stores leave no gap."""
    groups: list[Group] = []
    for access in unconditional:
        factor, rest = divmod(abs(access.stride or 0), access.size)
        if access.is_packed and not rest and 2 <= factor <= _MAX_FACTOR:
            if not any(group.admit(access) for group in groups):
                groups.append(Group(factor, {0: access}))
    groups = [x for x in groups if not x.lowest.is_store or len(x.members) == x.factor]
    # Going down, the gap at the top of the first iteration may lie outside the object.
    groups = [x for x in groups if not (x.is_reversed and x.reads_ahead)]
    position = {access: index for index, access in enumerate(accesses)}
    moved = {each: position[group.anchor] for group in groups for each in group.members.values()}
    stuck: set[Access] = set()
    for first, second in ordered:
        latest = max(position[first], moved.get(first, 0))
        if latest > min(position[second], moved.get(second, len(accesses))):
            stuck |= {first, second}
    return [group for group in groups if stuck.isdisjoint(group.members.values())]
