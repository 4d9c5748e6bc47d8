"""The instructions that may be to blame for wrong bits, of those since the last agreement."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from difftest.trace.addresses import CONSTANT
from difftest.trace.code_side import JUMPS
from difftest.trace.parting import moved_from, visits_before
from difftest.trace.values import Kind, Marks, Side, Value


def inputs_of(code: Side) -> set[Value]:
    """The values that are neither constants nor made by a step that is seen."""
    return {
        value
        for step in code.steps
        for value in step.values
        if not step.line
        or step.follows_gap
        or value.name.startswith("arguments")
        or (value.is_read and not value.sources and value.name != CONSTANT)
    }


def branches_before(value: Value) -> list[Value]:
    """The last that had a choice, if any did."""
    return [each for each, _ in value.steers if each.name == JUMPS]


class Suspects:
    def __init__(self, code: Side) -> None:
        self._code, self.varying = code, inputs_of(code)
        """The values that are made from more than constants."""
        for value in code.values():
            if not self.varying.isdisjoint(value.shown_sources):
                self.varying.add(value)

    def among(self, linked: Marks, between: Marks, strays: Marks) -> set[Value]:
        """`linked` and `between` are as `below` gives them. `strays` are the linked lanes that the
        IR does not use. If those or garbage come in, only what brings them counts."""
        garbage = [x for x, mask in between.items() if mask & x.garbage & ~x.made]
        if strays or garbage:
            marks = self._code.fed(strays)
            found = {x for x, mask in marks.items() if self._passes_on(x, mask)}
            found.update(filter(_is_from_buffer, marks), self._users(between, [*strays, *garbage]))
            marks |= between
        else:
            marks = between | {x: mask for x, mask in linked.items() if mask & ~x.held}
            found = marks.keys() & self.varying or set(marks)
        found = {each for each in found if not _is_plain_copy(each, marks[each])}
        return found.union(*(branches_before(x) for x in found if self._runs_over(x)))

    def _runs_over(self, value: Value) -> bool:
        """Whether it is a load that matched the IR on the trip before, as in a loop too long."""
        if value.links or not _is_from_buffer(value):
            return False
        before = next(visits_before(self._code, value), None)
        return before is not None and bool(before.links)

    def _passes_on(self, value: Value, mask: int) -> bool:
        """Whether these bits are those of one value, and at most constants choose or mask them."""
        flows = [x for x in value.flows if x.back(mask) and value.sources[x.source] in self.varying]
        return len({x.source for x in flows}) == 1 and all(x.kind == Kind.COPY for x in flows)

    def _users(self, between: Marks, sources: Iterable[Value]) -> Iterator[Value]:
        """Those that pass them on, and the first that work on them."""
        carriers = set(sources)
        for value, mask in reversed(between.items()):
            if any(value.sources[x.source] in carriers and x.back(mask) for x in value.flows):
                yield value
                if self._passes_on(value, mask):
                    carriers.add(value)


def _is_plain_copy(value: Value, mask: int) -> bool:
    """It leaves the bits where they were, and has no address in a buffer that could be wrong."""
    source = moved_from(value, mask)
    return source is not None and source[1] == mask and not _is_from_buffer(value)


def _is_from_buffer(value: Value) -> bool:
    """And was there before the call."""
    loads = [value] if value.is_read else value.sources if value.origin else []
    return any(each.name.startswith("@") and not each.sources for each in loads)
