"""What a trace shows of a mismatch, in a few sentences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from difftest.findings import Mismatch
from difftest.llvm.caller import CALLER
from difftest.trace.links import columns_of
from difftest.trace.parting import Difference, below, differences, maker, moved_from
from difftest.trace.suspects import Suspects, branches_before, inputs_of
from difftest.trace.values import Cell, Link, Marks, Side, Step, Value

_MOST_NAMED, _MOST_SUSPECTS_NAMED = 3, 4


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
        self._noun = "lane"
        self.suspects: list[Step] = []
        """In the order of the run."""

    def remarks(self, mismatch: Mismatch) -> Iterator[Remark]:
        """What is wrong, where to look, and then the evidence."""
        reason = mismatch.reason[0].upper() + mismatch.reason[1:]
        if self._ir_start:
            [(got, mask)], [expected] = self._start.items(), self._ir_start
            [lane] = got.lanes_in(mask)
            yield Remark(f"{reason}: it is {got.text(lane)}, and should be {expected.text(lane)}.")
            self._noun = "byte" if mismatch.kind == "memory" else "lane"
            evidence = [] if self._code.is_cut else [*self._about_bits(expected, got, mask)]
            yield from [self._advice(), *evidence] if self.suspects else evidence
        else:
            yield Remark(f"{reason}.")
            for value, mask in self._start.items():
                self.suspects = [self._steps[value]]
                yield self._at("It goes wrong at", value)
                yield from self._agreements(below(self._code, value, mask)[0])
                for branch in branches_before(value):
                    taken = "it jumps" if branch.bits else "it does not jump"
                    yield self._at("The last branch before that is at", branch, taken)
        yield from islice(self._garbage(), _MOST_NAMED)

    def _at(self, what: str, value: Value, detail: str = "") -> Remark:
        """The last word of `what` is a preposition, and "on entry" has its own."""
        step = self._steps[value]
        line = self._code.lines[step.line]
        visit = f" (visit {step.visit + 1})" * (self._code.visits.get(step.line, 1) > 1)
        if line.function:
            text = f"{what} {self._quoted(step)}{visit}"
        else:
            text = f"{what.rpartition(' ')[0]} {line.text}"
        return Remark(f"{text}{': ' * bool(detail)}{detail}.", step)

    def _quoted(self, step: Step) -> str:
        return f"`{self._code.lines[step.line].text.strip()}`"

    def _advice(self) -> Remark:
        *others, last = {step.line: self._quoted(step) for step in self.suspects}.values()
        if len(others) >= _MOST_SUSPECTS_NAMED:
            where = f"{len(others) + 1} instructions, from {others[0]} to {last}"
        else:
            where = f"{', '.join(others)} or {last}" if others else last
        return Remark(f"Look for the fault in {where}.", self.suspects[-1])

    def _about_bits(self, expected: Value, got: Value, mask: int) -> Iterator[Remark]:
        is_memory = self._noun == "byte"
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
            yield from self._agreements(below(self._code, got, mask)[0])
            yield Remark("No instruction of the function makes it.")
            return
        last = (first.value, first.cell.mask) if first else (own[-1], self._fed[own[-1]])
        value, mask, is_made = maker(*last, helpers)
        value.wrong |= mask
        yield from self._agreements(below(self._code, value, mask)[0])
        if first is None or self._steps[value] is not self._steps[first.value]:
            lanes = value.lanes_in(mask)
            detail = f"{value.part(lanes)} is {' '.join(map(value.text, lanes[:8]))}"
            what = f"The wrong bits {'come out of' if is_made else 'are put in place by'}"
            what = what if self._steps[value].line else "The wrong bits are there on"
            yield self._at(what, value, detail)
        if first is not None:
            yield self._at("A difference shows after", first.value, _differs(first))
        self._suspect(value, *last)
        if inputs_of(self._code).isdisjoint(self._fed):
            yield Remark("Only constants feed it, on this path.")

    def _shown(self, marks: Marks) -> list[Value]:
        """In the order of the run."""
        return [x for x in self._steps if x.is_shown and x.lanes_in(marks.get(x, 0))]

    def _suspect(self, made: Value, last: Value, mask: int) -> None:
        """Of the steps up to these bits. The one that made them counts even if it is a constant
        or a copy."""
        finder, (linked, between) = Suspects(self._code), below(self._code, last, mask)
        strays = {x: bits for x, bits in linked.items() if self._is_stray(x, bits)}
        steps = {self._steps[each] for each in finder.among(linked, between, strays)}
        steps = {each for each in steps if each.line and not self._is_helper(each)}
        if made not in finder.varying or moved_from(made, self._fed[made]) or not steps:
            steps.add(self._steps[made if self._steps[made].line else last])
        self.suspects = [each for each in self._code.steps if each in steps]

    def _is_helper(self, step: Step) -> bool:
        """The last step, and a caller, only pass lanes on."""
        is_caller = self._code.lines[step.line].function.startswith(CALLER)
        return is_caller or step is self._code.steps[-1]

    def _agreements(self, linked: Marks) -> Iterator[Remark]:
        """For the last few steps, and first of all for those that have a stray lane."""
        by_step: dict[Step, Marks] = {}
        for value, mask in linked.items():
            by_step[self._steps[value]] = {value: mask} | by_step.get(self._steps[value], {})
        strays = {self._steps[x] for x, mask in linked.items() if self._is_stray(x, mask)}
        named = sorted(by_step, key=lambda step: step not in strays)[:_MOST_NAMED]
        for step in (each for each in reversed(by_step) if each in named):
            marks = by_step[step]
            parts = [self._holds(x, link) for x in marks for link in _links_in(x, marks[x])]
            what = "Still right after"
            if step in strays:
                what = f"The wrong {self._noun} depends on" + " what is set by" * (not step.line)
            yield self._at(what, next(iter(marks)), "; ".join(parts[: 2 * _MOST_NAMED]))

    def _is_stray(self, value: Value, mask: int) -> bool:
        return any(map(self._is_unused, _links_in(value, mask)))

    def _is_unused(self, link: Link) -> bool:
        """Whether the IR makes the wrong lane without these lanes, or any that equal them."""
        columns = columns_of(link.to, [cell.lane for cell in link.cells])
        return bool(self._ir_fed) and self._needed.isdisjoint(x.signature for x in columns)

    def _holds(self, value: Value, link: Link) -> str:
        text, to = f"{_place(value, link.cells)} holds {link.label}", link.to
        if words := sorted({to.words[x.lane] for x in link.cells if x.lane in to.words}):
            text += f" ({' or '.join(words)} here)"
        return text + ", which the IR does not use for it" * self._is_unused(link)

    def _garbage(self) -> Iterator[Remark]:
        for value, fed in self._fed.items():
            if mask := fed & value.garbage & ~value.made:
                value.is_shown |= not value.is_read and bool(value.name)
                low, high = (mask & -mask).bit_length() - 1, mask.bit_length() - 1
                bits = f"bit {low}" if low == high else f"bits {low} to {high}"
                yield self._at(
                    "Garbage comes in at", value, f"{bits} of {value.name or 'the result'}"
                )


def _links_in(value: Value, mask: int) -> Iterator[Link]:
    """Cut down to these bits, or else to the lanes that they are in."""
    whole_lanes = sum(map(value.mask, value.lanes_in(mask)))
    for to, every in value.links:
        cells = tuple(each for each in every if each.mask & whole_lanes)
        if cells := tuple(each for each in cells if each.mask & mask) or cells:
            yield Link(to, cells)


def _place(value: Value, cells: Sequence[Cell]) -> str:
    """A narrow lane of IR says nothing of the rest of the register's lane."""
    mask = sum(each.mask for each in cells)
    lanes = value.lanes_in(mask)
    is_whole = mask == sum(map(value.mask, lanes)) or cells[0].width == 1
    return "part of " * (not is_whole) + value.part(lanes)


def _differs(difference: Difference) -> str:
    value, to, cell = difference
    spell = to.spelled if cell.width == to.lane else "{:x}".format
    own, label = value.part(value.lanes_in(cell.mask)), Link(to, (cell,)).label
    return f"{own} has {spell(difference.got)}, but {label} is {spell(difference.wanted)}"
