"""Checks that the order of the instructions keeps to the chains of the right DAG."""

from __future__ import annotations

from collections.abc import Sequence

from dag.dump import format_operand
from dag.node import Bits, Node
from dag.types import CHAIN, FLAGS
from difftest.blame.instructions import case_of, operands_of
from difftest.blame.machine import Recorded, Visit
from difftest.blame.steps import Moment, Run
from difftest.blame.values import Values
from difftest.findings import Blame

SCHEDULING = "Scheduling"


def blame_order(code: Sequence[Recorded], run: Run) -> Blame | None:
    for recorded in code:
        for block, history in enumerate(recorded.blocks):
            selections = history.selections()
            for number, visit in enumerate(run.visits(history)):
                if (found := _misplaced(visit)) is not None:
                    late, store = (selections[node] for node in found)
                    values = Values(visit)
                    shown = [values.shown(" ", x) for x in (store.before, *late.removed)]
                    names = [format_operand(node) for node in found]
                    summary = f"{names[0]} and {names[1]} use the same memory, in the wrong order"
                    site = Moment(recorded, block, history.steps.index(late)).site(number)
                    return Blame(SCHEDULING, None, summary, None, site, tuple(shown))
    return None


def _misplaced(visit: Visit) -> tuple[Node, Node] | None:
    """An instruction that finds other bytes than it should, and one that stores there."""
    history = visit.history
    selections, entry = history.selections(), visit.state(history.entry)
    order = [x for x in history.schedule if x in selections and x.type is not FLAGS]
    stores = {x: visit.state(selections[x].before).stored for x in order if x.type is CHAIN}
    memory: dict[int, Bits] = {}
    for node in order:
        step = selections[node]
        case = case_of(step, operands_of(step, selections), visit) if step.rule else None
        expected = dict(case.read if case else {})
        if stores.get(node):
            before = visit.state(step.before.operands[0])
            expected |= {at: before.byte(at).value for at in stores[node]}
        for address, value in expected.items():
            if (memory.get(address) or entry.byte(address)).value != value:
                others = [x for x in stores if x is not node and address in stores[x]]
                return node, min(others, key=lambda x: abs(order.index(x) - order.index(node)))
        memory |= stores.get(node, {})
    return None
