"""What a trace shows of a mismatch, in a few sentences."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from bv.arrays import ones
from difftest.findings import Mismatch
from difftest.trace.code_listing import CALLER
from difftest.trace.links import columns_of
from difftest.trace.parting import Difference, differences, last_agreements, maker
from difftest.trace.values import Link, Marks, Side, Step, Value

_MOST_NAMED = 3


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
        found = differences(self._code, self._fed, self._ir_fed)
        for each in found:
            each.value.wrong |= each.cell.mask
            each.to.wrong |= each.to.mask(each.cell.lane)
        if first := next((each for each in found if each.value not in helpers), None):
            value, mask, what, detail = first.value, first.cell.mask, "They part", _differs(first)
        else:
            value, mask, is_made = maker(self._code, self._fed, helpers)
            what = "The wrong bits are made" if is_made else "The wrong bits are put in place"
            if not self._code.lines[self._steps[value].line].function:
                yield from self._agreements(got, self._start[got])
                yield Remark("No instruction of the function makes it.")
                return
            lanes = value.lanes_in(mask)
            detail = f"{value.part(lanes)} is {' '.join(map(value.text, lanes[:8]))}"
        self.parting = self._steps[value]
        value.wrong |= mask
        yield from self._agreements(value, mask)
        yield self._at(what, value, detail)

    def _is_helper(self, step: Step) -> bool:
        """The last step, and a caller, only pass lanes on."""
        return step is self._code.steps[-1] or self._code.lines[step.line].function.startswith(
            CALLER
        )

    def _agreements(self, value: Value, mask: int) -> Iterator[Remark]:
        by_step: dict[Step, list[tuple[Value, int]]] = {}
        for each, bits in last_agreements(self._code, value, mask).items():
            by_step.setdefault(self._steps[each], []).insert(0, (each, bits))
        for pairs in reversed([*by_step.values()][:_MOST_NAMED]):
            parts = [
                x
                for each, bits in pairs
                for link in each.links
                for x in self._held(each, bits, link)
            ]
            yield self._at("They agree", pairs[0][0], "; ".join(parts[: 2 * _MOST_NAMED]))

    def _held(self, value: Value, mask: int, link: Link) -> Iterator[str]:
        whole_lanes = sum(map(value.mask, value.lanes_in(mask)))
        cells = tuple(each for each in link.cells if each.mask & whole_lanes)
        cells = tuple(each for each in cells if each.mask & mask) or cells
        if not cells:
            return
        lanes, to = [each.lane for each in cells], link.to
        text = (
            f"{value.part(value.lanes_in(sum(x.mask for x in cells)))} is {Link(to, cells).label}"
        )
        if words := sorted({to.words[lane] for lane in lanes if lane in to.words}):
            text += f", which is {' or '.join(words)} here"
        if self._ir_fed and self._needed.isdisjoint(x.signature for x in columns_of(to, lanes)):
            text += f", {'and' if words else 'which'} does not feed that lane in the IR"
        yield text

    def _garbage(self) -> Iterator[Remark]:
        for value, fed in self._fed.items():
            if mask := fed & value.garbage & ~value.made:
                value.is_shown |= not value.is_read and bool(value.name)
                low, high = (mask & -mask).bit_length() - 1, mask.bit_length() - 1
                bits = f"bit {low}" if low == high else f"bits {low} to {high}"
                yield self._at("Garbage comes in", value, f"{bits} of {value.name or 'the result'}")


def _differs(difference: Difference) -> str:
    value, to, cell = difference
    own, bits = value.part(value.lanes_in(cell.mask)), (value.bits & cell.mask) >> cell.low
    label = Link(to, (cell,)).label
    if cell.width == to.lane:
        return f"{own} has {to.spelled(bits)}, where {label} is {to.text(cell.lane)}"
    wanted = to.bits >> cell.lane * to.lane + cell.shift & ones(cell.width)
    return f"{own} has {bits:x}, where {label} is {wanted:x}"
