"""What a trace shows of a mismatch, in a few sentences."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from difftest.findings import Mismatch
from difftest.llvm.caller import CALLER
from difftest.trace.addresses import CONSTANT
from difftest.trace.links import columns_of
from difftest.trace.parting import Difference, below, differences, maker, moved_from
from difftest.trace.values import Link, Marks, Side, Step, Value

_MOST_NAMED = 3
_ASTRAY = "does not feed that lane in the IR"


class Remark(NamedTuple):
    text: str
    step: Step | None = None
    """Of the machine code."""


class Explainer:
    def __init__(self, ir: Side, code: Side, ir_start: Marks, start: Marks) -> None:
        self._ir, self._code, self._ir_start, self._start = ir, code, ir_start, start
        self._fed, self._ir_fed = code.fed(start), ir.fed(ir_start)
        self._steps = {value: step for step in code.steps for value in step.values}
        self._needed = {
            column.signature
            for value, mask in self._ir_fed.items()
            if value.samples is not None
            for column in columns_of(value, value.lanes_in(mask))
        }
        self.parting: Step | None = None

    def remarks(self, mismatch: Mismatch) -> Iterator[Remark]:
        reason = mismatch.reason[0].upper() + mismatch.reason[1:]
        if self._ir_start:
            [(got, mask)], [expected] = self._start.items(), self._ir_start
            [lane] = got.lanes_in(mask)
            yield Remark(f"{reason}: it is {got.text(lane)}, and should be {expected.text(lane)}.")
            if not self._code.is_cut:
                yield from self._about_bits(expected, got, mask, mismatch.kind == "memory")
        else:
            yield Remark(f"{reason}.")
            for value, mask in self._start.items():
                self.parting = self._steps[value]
                yield from self._agreements(value, mask)
                yield self._at("It goes wrong", value)
        yield from islice(self._garbage(), _MOST_NAMED)

    def _at(self, what: str, value: Value, detail: str = "") -> Remark:
        step = self._steps[value]
        text = self._code.lines[step.line].text.strip()
        visit = f" (visit {step.visit + 1})" * (self._code.visits.get(step.line, 1) > 1)
        where = f"at `{text}`{visit}" if self._code.lines[step.line].function else text
        return Remark(f"{what} {where}{': ' * bool(detail)}{detail}.", step)

    def _about_bits(
        self, expected: Value, got: Value, mask: int, is_memory: bool
    ) -> Iterator[Remark]:
        if is_memory and not expected.made & mask and not self._ir.is_cut:
            yield Remark("The IR does not store that byte.")
        if is_memory and not got.made & mask:
            yield Remark("No instruction stores it.")
            return
        helpers = {value for value, step in self._steps.items() if self._is_helper(step)}
        found = differences(self._ir, self._code, self._fed, self._ir_fed)
        for each in found:
            each.value.wrong |= each.cell.mask
            each.to.wrong |= each.to.mask(each.cell.lane)
        first = next((each for each in found if each.value not in helpers), None)
        own = [x for x in self._shown(self._fed) if x not in helpers and self._steps[x].line]
        if first is None and not own:
            yield from self._agreements(got, mask)
            yield Remark("No instruction of the function makes it.")
            return
        last = (first.value, first.cell.mask) if first else (own[-1], self._fed[own[-1]])
        value, mask, is_made = maker(*last, helpers)
        self.parting = self._steps[first.value if first else value]
        value.wrong |= mask
        yield from self._agreements(value, mask)
        if first is None or self._steps[value] is not self.parting:
            yield from self._unmatched(value, mask, helpers)
            lanes = value.lanes_in(mask)
            detail = f"{value.part(lanes)} is {' '.join(map(value.text, lanes[:8]))}"
            what = f"The wrong bits are {'made' if is_made else 'put in place'}"
            yield self._at(what, value, detail)
        if first is not None:
            yield self._at("They part", first.value, _differs(first))
        if not any(self._is_input(each) for each in self._fed):
            yield Remark("Only constants feed it, on this path.")

    def _shown(self, marks: Marks) -> list[Value]:
        """In the order of the run."""
        return [x for x in self._steps if x.is_shown and x.lanes_in(marks.get(x, 0))]

    def _unmatched(self, value: Value, mask: int, helpers: set[Value]) -> Iterator[Remark]:
        """The fault may lie in any step since the last agreement."""
        linked, between = below(self._code, value, mask)
        for each in self._shown(between):
            follows = each not in helpers and any(x in linked for x in each.sources)
            if follows and not moved_from(each, between[each]) or _is_from_buffer(each):
                if self._steps[each] is not self._steps[value]:
                    yield self._at("The first step on the way that matches no IR value is", each)
                return

    def _is_input(self, value: Value) -> bool:
        step = self._steps[value]
        is_loaded = value.is_read and not value.sources and value.name != CONSTANT
        return is_loaded or not step.line or step.follows_gap or value.name.startswith("arguments")

    def _is_helper(self, step: Step) -> bool:
        """The last step, and a caller, only pass lanes on."""
        is_caller = self._code.lines[step.line].function.startswith(CALLER)
        return is_caller or step is self._code.steps[-1]

    def _agreements(self, value: Value, mask: int) -> Iterator[Remark]:
        by_step: dict[Step, list[tuple[Value, int]]] = {}
        for each, bits in below(self._code, value, mask)[0].items():
            by_step.setdefault(self._steps[each], []).insert(0, (each, bits))
        for pairs in reversed([*by_step.values()][:_MOST_NAMED]):
            links = ((each, bits, link) for each, bits in pairs for link in each.links)
            parts = [text for each in links for text in self._held(*each)]
            what = "It is fed" if any(each.endswith(_ASTRAY) for each in parts) else "They agree"
            yield self._at(what, pairs[0][0], "; ".join(parts[: 2 * _MOST_NAMED]))

    def _held(self, value: Value, mask: int, link: Link) -> Iterator[str]:
        whole_lanes = sum(map(value.mask, value.lanes_in(mask)))
        cells = tuple(each for each in link.cells if each.mask & whole_lanes)
        cells = tuple(each for each in cells if each.mask & mask) or cells
        if not cells:
            return
        lanes, to = [each.lane for each in cells], link.to
        own = value.lanes_in(sum(each.mask for each in cells))
        text = f"{value.part(own)} is {Link(to, cells).label}"
        if words := sorted({to.words[lane] for lane in lanes if lane in to.words}):
            text += f", which is {' or '.join(words)} here"
        if self._ir_fed and self._needed.isdisjoint(x.signature for x in columns_of(to, lanes)):
            text += f", {'and' if words else 'which'} {_ASTRAY}"
        yield text

    def _garbage(self) -> Iterator[Remark]:
        for value, fed in self._fed.items():
            if mask := fed & value.garbage & ~value.made:
                value.is_shown |= not value.is_read and bool(value.name)
                low, high = (mask & -mask).bit_length() - 1, mask.bit_length() - 1
                bits = f"bit {low}" if low == high else f"bits {low} to {high}"
                yield self._at("Garbage comes in", value, f"{bits} of {value.name or 'the result'}")


def _is_from_buffer(value: Value) -> bool:
    """And was there before the call."""
    loads = [value] if value.is_read else value.sources if value.origin else []
    return any(each.name.startswith("@") and not each.sources for each in loads)


def _differs(difference: Difference) -> str:
    value, to, cell = difference
    spell = to.spelled if cell.width == to.lane else "{:x}".format
    own, label = value.part(value.lanes_in(cell.mask)), Link(to, (cell,)).label
    return f"{own} has {spell(difference.got)}, where {label} is {spell(difference.wanted)}"
