"""Finds the step of compilation after which the DAGs give a wrong result."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from dag.dump import format_operand, results_of, step_lines
from dag.history import History, Step
from dag.node import Node
from dag.rules import SELECTED
from dag.types import CHAIN
from difftest.blame.machine import GARBAGE, DagMachine, Forced, Recorded, Setting, Stopped, Visit
from difftest.blame.values import Values, changed_lanes, describe_change
from difftest.check.compare import JudgedBatch
from difftest.check.harness import Harness
from difftest.findings import Blame, NodeValue, RunResult, Site
from ir.values import Instruction

_MORE_GARBAGE = [f"noise {number}" for number in range(8)]


class Moment(NamedTuple):
    """Just before a step."""

    recorded: Recorded
    block: int
    step: int

    @property
    def history(self) -> History:
        return self.recorded.blocks[self.block]

    def site(self, visit: int) -> Site:
        origin = self.history.origins[self.history.steps[self.step].before]
        location = origin.location if isinstance(origin, Instruction) else None
        return Site(self.recorded.function.name, self.block, self.step, visit, location)


def moments(code: Sequence[Recorded]) -> Iterator[tuple[Moment, Step]]:
    for recorded in code:
        for block, history in enumerate(recorded.blocks):
            for index, step in enumerate(history.steps):
                yield Moment(recorded, block, index), step


class Run(NamedTuple):
    machine: DagMachine
    result: RunResult

    def visits(self, history: History) -> list[Visit]:
        return [visit for visit in self.machine.visits if visit.history is history]


class Timeline:
    """Blocks are compiled one after another. At any moment, those before one are finished, and
    those after it are as they were built."""

    def __init__(self, harness: Harness, judged: JudgedBatch, code: Sequence[Recorded]) -> None:
        self._harness, self._judged = harness, judged
        mismatch = judged.describe(0).mismatch
        is_strict = mismatch is not None and mismatch.kind == "fault"
        self.setting = Setting(code, harness.interpreter.addresses, is_strict)
        self.moments = [at for at, step in moments(code) if step.rule and step.phase != SELECTED]
        self.end = len(self.moments)

    def run(self, time: int, garbage: str = GARBAGE[0], forced: Forced | None = None) -> Run:
        """The DAGs as they were after so many steps."""
        now, roots = self.moments[time] if time < self.end else None, dict[History, Node]()
        is_finished = time > 0 or now is None
        for history in (block for each in self.setting.code for block in each.blocks):
            roots[history] = history.legal_root if is_finished else history.root_after(0)
            if now is not None and history is now.history and time:
                roots[history], is_finished = history.root_after(now.step), False
        machine = DagMachine(self.setting, roots, garbage, forced)
        return Run(machine, self._harness.repeat(self._judged, machine).describe(0))

    def wrong_run(self, time: int, kinds: Sequence[str] = GARBAGE) -> Run | None:
        for garbage in kinds:
            run = self.run(time, garbage)
            if run.result.mismatch is not None:
                return run
            if time == 0:
                self.setting.most_visits = 2 * len(run.machine.visits) + 16
            if not run.machine.has_used_garbage:
                break
        return None

    def blame(self) -> tuple[Blame, Run] | None:
        """With a run in which the step can be seen. None if the last DAGs are right."""
        if run := self.wrong_run(0):
            first = next(iter(self.setting.code[0].blocks[0].roots))
            return Blame(first, None, f"the DAG is wrong as it is built: {_symptom(run)}"), run
        # Garbage can happen to be right, so more is tried before a moment is taken for right.
        time, wrong = self.end + 1, None
        while time > 1 and (run := self.wrong_run(time - 1, (*GARBAGE, *_MORE_GARBAGE))):
            kinds = tuple(dict.fromkeys([run.machine.garbage, *GARBAGE]))
            time = self._first_wrong(time - 1, kinds)
            wrong = self.wrong_run(time, kinds)
        if wrong is None:
            return None
        run = self.run(time - 1, wrong.machine.garbage)
        return _accuse(self._first_to_change(time - 1, run), run, _symptom(wrong)), run

    def _first_wrong(self, last: int, kinds: Sequence[str]) -> int:
        """A right step keeps a right result right, so the search cannot end on one."""
        return bisect_left(range(last), True, 1, key=lambda t: bool(self.wrong_run(t, kinds)))

    def _first_to_change(self, time: int, run: Run) -> Moment:
        """A step that changes no value can only have settled an undef that an earlier one made."""
        last = self.moments[time]
        visits = run.visits(last.history)
        if last.history.steps[last.step].before.type is CHAIN:
            return last
        for moment in takewhile(lambda x: x.history is last.history, self.moments[time::-1]):
            step = moment.history.steps[moment.step]
            if any(_change(step, visit, only_demanded=moment is not last) for visit in visits):
                return moment
        return last


def _symptom(run: Run) -> str:
    assert run.result.mismatch is not None
    return run.result.mismatch.reason.replace("the machine code", "it")


def _accuse(moment: Moment, run: Run, symptom: str) -> Blame:
    step, visits = moment.history.steps[moment.step], run.visits(moment.history)
    assert step.rule is not None
    changes = ((number, _change(step, visit)) for number, visit in enumerate(visits))
    number, change = next((pair for pair in changes if pair[1]), (0, None))
    summary, lanes = change or (f"after it, {symptom}", [])
    nodes: list[NodeValue] = []
    if visits:
        values = Values(visits[number])
        nodes = _shown(step, values, lanes)
        if belied := values.belied(step.before):
            summary += f"; the known bits of {format_operand(belied)} are wrong"
    site = moment.site(number)
    return Blame(step.phase, step.rule.name, summary, step.rule.source, site, tuple(nodes))


def _change(step: Step, visit: Visit, only_demanded: bool = False) -> tuple[str, list[int]] | None:
    type_, values = step.before.type, Values(visit)
    try:
        if type_ is CHAIN:
            return _change_of_state(step, visit)
        visit.value(step.after)
    except Stopped as stop:
        return f"the new nodes fault: {stop.fault or 'they do not finish'}", []
    old, new = values.of(step.before), values.of(step.after)
    if old is None or new is None:
        return None
    if lanes := changed_lanes(type_, old, new, step.demanded):
        return describe_change(type_, old, new, lanes[0]), lanes
    if not only_demanded and (lanes := changed_lanes(type_, old, new)):
        change = describe_change(type_, old, new, lanes[0])
        return f"{change}, in bits that were taken to be unread", lanes
    return None


def _change_of_state(step: Step, visit: Visit) -> tuple[str, list[int]] | None:
    old, new = visit.state(step.before), visit.state(step.after)
    if old.successor(step.before) != new.successor(step.after):
        return "the branch goes the other way", []
    for address in old.differences(new):
        was, becomes = old.byte(address), new.byte(address)
        if (was.value ^ becomes.value | becomes.poison) & ~was.undef & ~was.poison:
            now = "poison" if becomes.poison else f"{becomes.value:#04x}"
            return f"the byte at {address:#x} was {was.value:#04x}, and becomes {now}", []
    return None


def _shown(step: Step, values: Values, lanes: list[int]) -> list[NodeValue]:
    lines = step_lines(step)
    used = dict.fromkeys(x for _, node in lines for x in node.operands)
    inputs = (x for x in used if x.type is not CHAIN and not x.op.is_leaf)
    lines = [(" ", x) for x in inputs if all(x is not node for _, node in lines)] + lines
    if step.after not in results_of(step):
        lines.append(("+", step.after))
    ends = (step.before, step.after)
    return [values.shown(mark, x, lanes if x in ends else ()) for mark, x in lines]
