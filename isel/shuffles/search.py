"""The search itself. Its answer depends on the mask alone, so it is remembered."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from dag.graph import Dag
from dag.machine import INSTRUCTION
from dag.node import UNDEF, ZERO, Node
from dag.types import i8
from isel.shuffles import masks
from isel.shuffles.catalog import ZERO_VECTOR, Catalog, Plan, Step
from isel.shuffles.masks import Mask, inputs_of
from isel.shuffles.splits import EITHER, Split, is_widened_bytes, last_resorts, splits
from isel.translate import CodegenError

Solver = Callable[[Mask], Plan | None]
_TWO_STEPS = 2 * INSTRUCTION - 2
"""No sequence of two instructions costs less."""
_BEAM = 5
"""How many of the most promising splits of a mask are followed to the end."""
_NOTHING = Plan(0, UNDEF)
_OR = Plan(INSTRUCTION - 1, -5)


class ShuffleSearch:
    def __init__(self, catalogs: Sequence[Catalog]) -> None:
        self._catalogs = {catalog.width: catalog for catalog in catalogs}
        self._single = self._remembered(self._one_step)
        self._shallow = self._remembered(self._one_split)
        self._deep = self._remembered(self._any_depth)

    def plan(self, sizes: Sequence[int], mask: Sequence[int]) -> Plan:
        """For indices into vectors of these sizes, laid end to end."""
        width = min(width for width in self._catalogs if width >= max(len(mask), *sizes))
        every = [index * width + byte for index, size in enumerate(sizes) for byte in range(size)]
        goal = [every[entry] if entry >= 0 else ZERO if entry == ZERO else UNDEF for entry in mask]
        plan = self._deep((*goal, *[UNDEF] * (width - len(goal))))
        if plan is None:
            raise CodegenError(f"no instructions for the byte shuffle {goal}")
        return plan

    def _remembered(self, solve: Solver) -> Solver:
        """Also settles trivial masks, and hands `solve` the narrowest form of the others."""
        known: dict[Mask, Plan | None] = {}

        def solver(goal: Mask) -> Plan | None:
            if goal not in known:
                # A mask that is met again while it is being solved is no help with itself.
                known[goal] = None
                known[goal] = reduced(goal)
            return known[goal]

        def reduced(goal: Mask) -> Plan | None:
            width, half, inputs = len(goal), len(goal) // 2, inputs_of(goal)
            if not inputs:
                return ZERO_VECTOR if ZERO in goal else _NOTHING
            if inputs != list(range(len(inputs))):
                plan = solver(
                    tuple(
                        inputs.index(e // width) * width + e % width if e >= 0 else e for e in goal
                    )
                )
                return plan and Plan(plan.cost, plan, tuple(Plan(0, source) for source in inputs))
            if all(entry in (index, UNDEF) for index, entry in enumerate(goal)):
                return Plan(0, 0)
            if half in self._catalogs and set(goal[half:]) == {UNDEF}:
                if all(entry % width < half for entry in goal if entry >= 0):
                    plan = solver(masks.rescaled(goal, width, half))
                    return plan if half >= 16 else _cheapest([plan, solve(goal)])
            return solve(goal)

        return solver

    def _one_step(self, goal: Mask) -> Plan | None:
        return self._catalogs[len(goal)].single(goal, len(inputs_of(goal)))

    def _one_split(self, goal: Mask) -> Plan | None:
        best = self._single(goal)
        if best is not None and best.cost <= _TWO_STEPS:
            return best
        options = splits(goal, self._catalogs[len(goal)])
        return _cheapest([best, *(_assemble(split, self._single) for split in options)])

    def _any_depth(self, goal: Mask) -> Plan | None:
        best, catalog = self._shallow(goal), self._catalogs[len(goal)]
        if best is not None and best.cost <= 3 * INSTRUCTION:
            return best
        rank = _difficulty(goal)

        def solve_part(part: Mask) -> Plan | None:
            return self._deep(part) if _difficulty(part) < rank else self._shallow(part)

        def estimate(part: Mask) -> Plan:
            return self._single(part) or Plan(_guess(part), UNDEF)

        options = [*splits(goal, catalog), *last_resorts(goal, catalog)]
        guesses = [(_assemble(split, estimate) or _NOTHING).cost for split in options]
        tried = 0
        for index in sorted(range(len(options)), key=guesses.__getitem__):
            if best is not None and (tried >= _BEAM or guesses[index] >= best.cost + INSTRUCTION):
                break
            plan = _assemble(options[index], solve_part)
            best, tried = _cheapest([best, plan]), tried + (plan is not None)
        return best


def _cheapest(plans: Sequence[Plan | None]) -> Plan | None:
    return min((plan for plan in plans if plan), key=lambda plan: plan.cost, default=None)


def _difficulty(goal: Mask) -> tuple[int, ...]:
    """A part is searched in depth only if this is less for it, and so the search ends."""
    width, inputs = len(goal), len(inputs_of(goal))
    reach = max((max(i, e % width) for i, e in enumerate(goal) if e >= 0), default=0) >= 16
    crosses = not masks.stays_within(goal, 16)
    fineness = 0 if masks.in_units(goal, 2) else 1 if is_widened_bytes(goal) else 2
    return crosses, reach, fineness, inputs, ZERO in goal, not masks.stays_within(goal, 8)


def _guess(goal: Mask) -> int:
    """The likely cost of a mask that no single instruction makes."""
    crosses, _, fineness, inputs, _, _ = _difficulty(goal)
    return (
        _TWO_STEPS
        + 2 * fineness
        + 4 * crosses
        + INSTRUCTION * max(0, inputs - 2)
        + 3 * (inputs > 1)
    )


def _assemble(goal: Mask | Split, solve: Solver) -> Plan | None:
    if not isinstance(goal, Split):
        return solve(goal) if goal is not EITHER else _OR
    head = goal.outer if isinstance(goal.outer, Step) else _assemble(goal.outer, solve)
    if head is None:
        return None
    cost, inputs = head.permute.cost if isinstance(head, Step) else head.cost, []
    used = None if isinstance(goal.outer, Step | Split) or not goal.outer else inputs_of(goal.outer)
    for index, inner in enumerate(goal.inners):
        plan = _NOTHING if used is not None and index not in used else _assemble(inner, solve)
        if plan is None:
            return None
        cost += plan.cost
        inputs.append(plan)
    return Plan(cost, head, tuple(inputs))


def build(dag: Dag, plan: Plan, inputs: Sequence[Node], is_float: bool) -> Node:
    """The nodes for a plan. Their vectors are cut or widened as each step needs."""
    head = plan.head
    if plan is _OR:
        width = max(node.type.bytes for node in inputs)
        return fitted(inputs[0], width) | fitted(inputs[1], width)
    if isinstance(head, int):
        widest = i8.with_size(dag.machine.vector_sizes[-1])
        return (
            inputs[head]
            if head >= 0
            else dag.constant(widest, 0)
            if head == ZERO
            else dag.undef(widest)
        )
    operands = [build(dag, inner, inputs, is_float) for inner in plan.inputs]
    if isinstance(head, Plan):
        return build(dag, head, operands, is_float)
    return head.permute.build(dag, head, [fitted(x, len(head.mask)) for x in operands], is_float)


def fitted(vector: Node, width: int) -> Node:
    return vector.dag.subvector(vector.recut(8), 0, width)
