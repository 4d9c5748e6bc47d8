"""Runs each selected instruction alone, on the values that the right DAG gave its operands."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from dag import ops
from dag.attributes import Branch, Slot
from dag.dump import format_lanes, format_node
from dag.history import History, Step
from dag.lone_instruction import LoneInstruction
from dag.node import Bits, Node, postorder
from dag.rules import SELECTED
from dag.state import State
from dag.types import CHAIN, FLAGS, ones
from difftest import emulator
from difftest.blame.machine import STACK, Forced, Setting, Visit, noise
from difftest.blame.steps import Run, moments
from difftest.blame.values import Values, changed_lanes
from difftest.emulator import GLOBALS, PAGE, Batch, Machine, ModelMachine, Region, Status
from difftest.findings import Blame, NodeValue

SELECTION = "Selection"
_RECORD = STACK.stop + PAGE
_FILLER = 0xA5
_VISITS_TO_TRY = 4
Isolator = Callable[[Node], Iterable[LoneInstruction]]
Problem = tuple[int, str, Bits, list[int]]
"""On which visit, what it is, the value that the register got, and the lanes that are wrong."""


class Suspect(NamedTuple):
    blame: Blame
    forced: Forced | None
    """If it gives another value than its node, which need not matter to the result."""


class Case(NamedTuple):
    """What one instruction is given on one visit, and what it has to do."""

    inputs: dict[Node, Bits]
    """By legal node."""
    read: dict[int, int]
    stored: dict[int, Bits]
    result: Bits
    """For a branch, whether it is taken."""


def operands_of(step: Step, selections: dict[Node, Step]) -> list[Node]:
    """The legal nodes that an instruction reads. Flags are made just before it, and count as part
    of it."""
    flags = (selections[x].inputs for x in step.after.operands if x.type is FLAGS)
    every = (*step.inputs, *(x for inputs in flags for x in inputs))
    return [node for node in every if node.type is not FLAGS]


def case_of(step: Step, operands: Sequence[Node], visit: Visit) -> Case | None:
    """None if the instruction works on more than its operands and memory."""
    node, alone = step.before, visit.again()
    # Here undef has been given a value, and the instruction must do as the nodes do with it.
    inputs = {x: visit.value(x)._replace(undef=0) for x in operands if x.type is not CHAIN}
    covered = list(postorder(node, lambda x: x in inputs or (x.type is CHAIN and x is not node)))
    given: dict[Node, Bits | State] = {
        x: visit.state(x) for each in covered for x in each.operands if x.type is CHAIN
    }
    alone.give(given | inputs)
    stored: dict[int, Bits] = {}
    if node.type is CHAIN:
        state = alone.state(node)
        if node.op.effect is None or state.registers is not visit.state(node.operands[0]).registers:
            return None
        stored, result = state.stored, Bits(state.is_taken and isinstance(node.attr, Branch))
    else:
        result = alone.value(node)
    read = {
        address: visit.state(load.operands[0]).byte(address).value
        for load, addresses in alone.reads.items()
        for address in addresses
    }
    return Case(inputs, read, stored, result)


class Selections:
    def __init__(
        self, setting: Setting, architecture: emulator.Architecture, isolate: Isolator
    ) -> None:
        self._setting = setting
        self._architecture, self._isolate = architecture, isolate
        self._machines: dict[tuple[str, ...], Machine | ModelMachine] = {}
        self._held: dict[Node, list[int]] = {}
        """What each instruction left in its register, on each visit."""
        self._selected: dict[Node, Node] = {}

    def suspects(self, run: Run) -> Iterator[Suspect]:
        history: History | None = None
        for moment, step in moments(self._setting.code):
            if moment.history is not history:
                history = moment.history
                visits, selections = run.visits(history), history.selections()
            if step.phase != SELECTED or not visits:
                continue
            self._selected[step.before] = step.after
            operands = operands_of(step, selections) if step.rule else step.before.operands
            problems = (
                self._of_instruction(step, operands, visits)
                if step.rule
                else self._of_nothing(step, visits)
            )
            for number, summary, got, lanes in islice(problems, _VISITS_TO_TRY):
                values = Values(visits[number])
                shown = [
                    values.shown(" ", x)
                    for x in dict.fromkeys(operands)
                    if x.type.size and not x.op.is_leaf
                ]
                shown += (values.shown("-", x, lanes * (x is step.before)) for x in step.removed)
                shown.append(_outcome(step, got, lanes))
                name = (step.after if step.rule else step.before).op.name.lower()
                blame = Blame(SELECTION, name, summary, None, moment.site(number), tuple(shown))
                forced = Forced(run.machine.visits.index(visits[number]), step.before, got)
                # A constant leaves no choice, and a shuffle's node does not read its control.
                yield Suspect(blame, forced if lanes and not step.before.op.is_leaf else None)

    def _of_nothing(self, step: Step, visits: list[Visit]) -> Iterator[Problem]:
        """For a node that is taken to be in its operand's register already."""
        node, source = step.before, step.after
        held = self._held.get(source, [])
        if source.op is ops.COPY_FROM_REG and not source.register.is_virtual:
            copy = node
            while copy.op is not source.op:
                copy = copy.operands[0]
            held = [visit.register(copy).value for visit in visits]
        for number, (visit, contents) in enumerate(zip(visits, held)):
            got = Bits(contents & node.type.mask)
            if lanes := changed_lanes(node.type, visit.value(node), got):
                summary = f"{node.op} gets no instruction, but its operand's register will not do"
                yield number, summary, got, lanes

    def _of_instruction(
        self, step: Step, operands: Sequence[Node], visits: list[Visit]
    ) -> Iterator[Problem]:
        for lone in self._isolate(step.after):
            cases = [case for visit in visits if (case := case_of(step, operands, visit))]
            for number, how, got, lanes in (
                self._problems(step, lone, cases, visits) if cases else ()
            ):
                summary = f"`{lone.instruction}` does not do what it is selected for: {how}"
                yield number, summary, got, lanes

    def _problems(
        self, step: Step, lone: LoneInstruction, cases: list[Case], visits: list[Visit]
    ) -> Iterator[Problem]:
        type_ = step.before.type
        pages = sorted({at // PAGE for case in cases for at in (*case.read, *case.stored)})
        memory = np.full((len(cases), len(pages) * PAGE), _FILLER, np.uint8)

        def column(address: int) -> int:
            return pages.index(address // PAGE) * PAGE + address % PAGE

        for row, case in zip(memory, cases):
            row[list(map(column, case.read))] = list(case.read.values())
        records = b"".join(map(lambda *pair: self._record(lone, *pair), cases, visits))
        regions = [Region(_RECORD, np.frombuffer(records, np.uint8).reshape(len(cases), -1))]
        regions += (Region(x * PAGE, memory[:, column(x * PAGE) :][:, :PAGE]) for x in pages)
        pointer = np.array([[_RECORD]], np.uint64).view(np.uint8)
        batch = Batch(len(cases), {lone.register: pointer}, regions=regions)
        outcome = self._machine(lone).call(lone.entry, batch, [])
        cells = outcome.memory[0][:, lone.cell * len(lone.inputs) :][:, : lone.cell]
        held = self._held[step.after] = [int.from_bytes(x.tobytes(), "little") for x in cells]
        after = np.hstack([memory[:, :0], *outcome.memory[1:]])
        for number, case in enumerate(cases):
            got = Bits(held[number] & type_.mask)
            if outcome.status[number] == Status.FAULT:
                # A masked store may fault on bytes that it leaves alone.
                if type_ is not CHAIN or case.stored:
                    yield number, f"it faults with {outcome.faults[number]}", Bits(0, got[0]), []
            elif type_ is not CHAIN:
                if lanes := changed_lanes(type_, case.result, got):
                    wanted, given = (format_lanes(type_, x)[lanes[0]] for x in (case.result, got))
                    where = f" in lane {lanes[0]}" * type_.is_vector
                    yield number, f"it gives {given} for {wanted}{where}", got, lanes
            elif bool(held[number]) != bool(case.result.value):
                yield number, "the branch goes the other way", got, []
            else:
                for address, (value, undef, poison) in case.stored.items():
                    open_, at = undef | poison, column(address)
                    memory[number, at] = value & ~open_ | int(after[number, at]) & open_
                if not np.array_equal(memory[number], after[number]):
                    yield number, "it leaves other bytes in memory", got, []

    def _record(self, lone: LoneInstruction, case: Case, visit: Visit) -> bytes:
        """Above its value, a register holds garbage."""
        cells = []
        for index, wanted in enumerate(lone.inputs):
            if isinstance(wanted, Slot):
                cells.append(visit.frame.address(wanted))
                continue
            cell = noise(index, 8 * lone.cell)
            # Nodes that need no instruction share a register with their operands.
            sharing = (x for x in case.inputs if self._selected.get(x, x) is wanted)
            for node in sorted(sharing, key=lambda x: -x.type.size):
                cell = cell & ~ones(node.type.size) | case.inputs[node].value
            cells.append(cell)
        return b"".join(cell.to_bytes(lone.cell, "little") for cell in (*cells, 0, 0))

    def _machine(self, lone: LoneInstruction) -> Machine | ModelMachine:
        key = (lone.text, *lone.labels)
        if key not in self._machines:
            externals = {
                label: self._setting.addresses.get(name, GLOBALS.stop - PAGE)
                for name, label in lone.labels.items()
                if label != lone.entry
            }
            image = emulator.assemble(self._architecture, lone.text, externals)
            self._machines[key] = ModelMachine(image) if image.has_avx512 else Machine(image)
        return self._machines[key]


def _outcome(step: Step, got: Bits, lanes: list[int]) -> NodeValue:
    shown = format_lanes(step.before.type, got) if lanes else []
    return NodeValue("+", format_node(step.after), tuple(shown), tuple(lanes))
