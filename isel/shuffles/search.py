"""The search itself. Its answer depends on the mask alone, so it is remembered.

It has four degrees of effort, each built on those before: one instruction; one split into single
instructions; the most promising split, over and over; and several splits at the top.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import chain, product
from operator import or_

from dag.graph import Dag
from dag.machine import INSTRUCTION
from dag.node import UNDEF, ZERO, Node
from dag.types import i8
from isel.shuffles import masks
from isel.shuffles.catalog import OR, ZERO_VECTOR, Catalog, Plan, Step
from isel.shuffles.copies import COPY, Registers, cost_of_copies
from isel.shuffles.masks import BLOCK, Mask, inputs_of
from isel.shuffles.splits import EITHER, Split, is_widened_bytes, last_resorts, splits
from isel.translate import CodegenError

Solver = Callable[[Mask], Plan | None]
_TWO_STEPS, _THREE_STEPS = 2 * INSTRUCTION - 2, 3 * INSTRUCTION
_MOST_WEIGHED = 36
"""In a longer plan, a copy is not worth another search."""
_BEAM = 4
"""How many of the most promising splits of a mask are followed to the end."""
_SLACK = 1.3
"""A split is followed if its estimate is less than so many times the best cost yet."""
_REMEMBERED = 100_000
_NOTHING = Plan(0, UNDEF)


class ShuffleSearch:
    def __init__(self, catalogs: Sequence[Catalog]) -> None:
        self.catalogs = catalogs
        self._catalogs = {catalog.width: catalog for catalog in catalogs}
        most = max(permute.operands for catalog in catalogs for permute in catalog.permutes)
        self._single = self._remembered(self._one_step, most)
        self._shallow = self._remembered(self._one_split)
        self._greedy = self._remembered(lambda goal: self._any_depth(goal, 1))
        self._deep = self._remembered(lambda goal: self._any_depth(goal, _BEAM))
        self._variants = lru_cache(_REMEMBERED)(self._list_variants)
        self._with_fewest_copies = lru_cache(_REMEMBERED)(self._weigh_copies)
        self._splits = lru_cache(256)(self._list_splits)
        self._estimate = lru_cache(_REMEMBERED)(self._guess)

    def plan(
        self, sizes: Sequence[int], mask: Sequence[int], registers: Registers | None = None
    ) -> Plan:
        """For indices into vectors of these sizes, laid end to end."""
        goal = self._goal(sizes, mask)
        plan = self._deep(goal)
        if plan is None:
            raise CodegenError(f"no instructions for the byte shuffle {goal}")
        return plan if registers is None else self._with_fewest_copies(goal, plan, registers)

    def can_fold(self, size: int, align: int) -> bool:
        """Whether a load of a whole vector can be an operand."""
        return size in self._catalogs and align >= self._catalogs[size].alignment

    def cost(self, sizes: Sequence[int], mask: Sequence[int], limit: int | None) -> int:
        """Spares the effort where the result is unlikely to be within the limit."""
        goal, plan = self._goal(sizes, mask), None
        # Combining weighs many masks that it never makes, and those of many inputs are slow.
        thorough = self._deep if len(sizes) <= 2 else self._greedy
        if limit is None:
            return (thorough(goal) or self.plan(sizes, mask)).cost
        # With many inputs, the search seldom does much better than the estimate.
        hope = 2 * limit if len(sizes) <= 4 else limit + INSTRUCTION
        if limit < _TWO_STEPS:
            plan = self._single(goal)
        elif self._estimate(goal).cost <= hope and (len(sizes) - 1) * OR.cost <= limit:
            plan = self._shallow(goal) if limit < _THREE_STEPS else thorough(goal)
        return limit + 1 if plan is None else plan.cost

    def _goal(self, sizes: Sequence[int], mask: Sequence[int]) -> Mask:
        width = min(width for width in self._catalogs if width >= max([len(mask), *sizes]))
        every = [index * width + byte for index, size in enumerate(sizes) for byte in range(size)]
        goal = [every[entry] if entry >= 0 else ZERO if entry == ZERO else UNDEF for entry in mask]
        return (*goal, *[UNDEF] * (width - len(goal)))

    def _remembered(self, solve: Solver, most_inputs: float = math.inf) -> Solver:
        """Also settles trivial masks, and hands `solve` the narrowest form of the others."""

        @lru_cache(_REMEMBERED)
        def solver(goal: Mask) -> Plan | None:
            width, half, inputs = len(goal), len(goal) // 2, inputs_of(goal)
            if not inputs:
                return ZERO_VECTOR if ZERO in goal else _NOTHING
            if len(inputs) > most_inputs:
                return None
            if inputs[-1] != len(inputs) - 1 or inputs != sorted(inputs):
                plan = solver(masks.renumbered(goal, inputs))
                return plan and _on(plan, inputs)
            if len(inputs) == 1 and all(entry in (i, UNDEF) for i, entry in enumerate(goal)):
                return Plan(0, 0)
            is_narrow = half in self._catalogs and goal[half:].count(UNDEF) == half
            if is_narrow and all(entry % width < half for entry in goal if entry >= 0):
                plan = solver(masks.rescaled(goal, width, half))
                return plan if half >= BLOCK else _cheapest([plan, solve(goal)])
            return solve(goal)

        return solver

    def _list_splits(self, goal: Mask) -> list[Split]:
        return list(splits(goal, self._catalogs[len(goal)]))

    def _one_step(self, goal: Mask) -> Plan | None:
        inputs = max(goal) // len(goal) + 1
        plans = self._catalogs[len(goal)].singles(goal, inputs)
        return min(plans, key=_cost) if plans else None

    def _one_split(self, goal: Mask) -> Plan | None:
        best = self._single(goal)
        if best is not None and best.cost <= _TWO_STEPS:
            return best
        return _improved(best, self._splits(goal), self._single)

    def _any_depth(self, goal: Mask, beam: int) -> Plan | None:
        best = self._shallow(goal)
        if beam > 1 and (best is None or best.cost > _THREE_STEPS) and _has_few_lanes(goal):
            best = _improved(best, self._splits(goal), self._shallow)
        if best is not None and best.cost <= _THREE_STEPS + (beam == 1) * INSTRUCTION // 2:
            return best
        rank = _difficulty(goal)

        def solve(part: Mask) -> Plan | None:
            return self._greedy(part) if _difficulty(part) < rank else self._shallow(part)

        def estimate(part: Mask) -> Plan | None:
            single = self._single(part)
            if (single and single.cost <= _TWO_STEPS) or _difficulty(part) < rank:
                return single or self._estimate(part)
            # This part gets one more split at most, and most are not solved by that.
            return Plan(self._estimate(part).cost + INSTRUCTION, UNDEF) if beam > 1 else single

        options = [*self._splits(goal), *last_resorts(goal, self._catalogs[len(goal)])]
        limit = math.inf if best is None else _SLACK * best.cost
        guesses = [
            (plan.cost, i)
            for i, split in enumerate(options)
            if (plan := _assemble(split, estimate, limit))
        ]
        solved = 0
        for tried, (guess, index) in enumerate(sorted(guesses)):
            if best is not None and (
                solved >= beam or tried >= 3 * beam or guess >= _SLACK * best.cost
            ):
                break
            plan = _assemble(options[index], solve)
            best, solved = _cheapest([best, plan]), solved + (plan is not None)
        return best

    def _weigh_copies(self, goal: Mask, best: Plan, registers: Registers) -> Plan:
        if best.cost > _MOST_WEIGHED:
            return best
        least = best.cost + cost_of_copies(best, registers)
        if least == best.cost:
            return best
        # A copy is never traded for one more instruction.
        limit = min(least, best.cost + COPY)
        depth = int(limit > _THREE_STEPS)
        by_splits = self._ways_by_splits(goal, depth) if limit > _TWO_STEPS else ()
        for plan in chain(self._all_ways(goal, depth), by_splits):
            if plan.cost < limit and (cost := plan.cost + cost_of_copies(plan, registers)) < least:
                best, least = plan, cost
        return best

    def _list_variants(self, goal: Mask) -> list[Plan]:
        inputs, single = inputs_of(goal), self._single(goal)
        if single is None or len(inputs) != 2:
            return [single] if single else []
        plans = self._catalogs[len(goal)].singles(masks.renumbered(goal, inputs), 2)
        return [single, *(_on(plan, inputs) for plan in plans)]

    def _ways_by_splits(self, goal: Mask, depth: int) -> Iterator[Plan]:
        inputs = inputs_of(goal)
        for split in self._splits(masks.renumbered(goal, inputs)):
            yield from (_on(plan, inputs) for plan in self._all_ways(split, depth))

    def _all_ways(self, goal: Mask | Split, depth: int) -> Iterator[Plan]:
        """Where `_assemble` takes the cheapest way for each part, this takes each in turn."""
        if not isinstance(goal, Split):
            ways = [OR] if goal is EITHER else self._variants(goal)
            if not ways and depth and _has_few_lanes(goal) and self._shallow(goal):
                ways = list(self._ways_by_splits(goal, depth - 1))
            yield from ways
            return
        outer = goal.outer
        heads: Iterable[Step | Plan] = (
            [outer] if isinstance(outer, Step) else self._all_ways(outer, depth)
        )
        for head, inputs in product(
            heads, product(*(self._all_ways(x, depth) for x in goal.inners))
        ):
            cost = head.permute.cost if isinstance(head, Step) else head.cost
            yield Plan(cost + sum(map(_cost, inputs)), head, inputs)

    def _guess(self, goal: Mask) -> Plan:
        """The single instruction, or a stand-in with the likely cost."""
        if plan := self._single(goal):
            return plan
        width, inputs = len(goal), inputs_of(goal)
        if len(inputs) > 1:
            alone = (
                tuple([e % width if e >= 0 and e // width == i else UNDEF for e in goal])
                for i in inputs
            )
            blend = tuple(
                [e if e < 0 else i + width * (e // width != inputs[0]) for i, e in enumerate(goal)]
            )
            joining = min(
                self._single(blend) or OR,
                OR if self._moves_bytes(width) else Plan(25, UNDEF),
                key=_cost,
            )
            cost = sum(self._estimate(part).cost for part in alone) + joining.cost * (
                len(inputs) - 1
            )
            return Plan(max(_TWO_STEPS + 2, cost - 2), UNDEF)
        crosses, _, fineness, _, has_zero, crosses_quads = _difficulty(goal)
        steps = 2.0 + bool(crosses) * (fineness > 0 or not masks.in_units(goal, 4))
        if not self._moves_bytes(width):
            variety = len(set(goal)) / width
            steps += has_zero / 2 + variety * (crosses_quads + (0, 4, 6)[fineness])
        return Plan(int(steps * INSTRUCTION), UNDEF)

    @lru_cache  # noqa: B019 (there is one search for each target, and it lives as long)
    def _moves_bytes(self, width: int) -> bool:
        return self._single(tuple([byte ^ 5 for byte in range(width)])) is not None


def _cost(plan: Plan) -> int:
    return plan.cost


def _on(plan: Plan, inputs: Sequence[int]) -> Plan:
    return Plan(plan.cost, plan, tuple(Plan(0, source) for source in inputs))


def _has_few_lanes(goal: Mask) -> bool:
    """Such masks are few and common, and have few splits, so none is passed over."""
    return len(goal) <= 4 * masks.widest_unit(goal) and max(goal) < 2 * len(goal)


def _cheapest(plans: Sequence[Plan | None]) -> Plan | None:
    return min((plan for plan in plans if plan), key=_cost, default=None)


@lru_cache(_REMEMBERED)
def _difficulty(goal: Mask) -> tuple[int, ...]:
    """A part is searched in depth only if this is less for it, and so the search ends."""
    width, inputs = len(goal), len(inputs_of(goal))
    places = [i | e for i, e in enumerate(goal) if e >= 0] if width > BLOCK else ()
    reach = (reduce(or_, places, 0) % width // BLOCK).bit_length()
    crosses = reach > 0 and not masks.stays_within(goal, BLOCK)
    fineness = 0 if masks.in_units(goal, 2) else 1 if is_widened_bytes(goal) else 2
    return (
        max(1, reach) if crosses else 0,
        reach,
        fineness,
        inputs,
        ZERO in goal,
        not masks.stays_within(goal, 8),
    )


def _improved(best: Plan | None, options: Iterable[Split], solve: Solver) -> Plan | None:
    for split in options:
        best = _assemble(split, solve, math.inf if best is None else best.cost) or best
    return best


def _assemble(goal: Mask | Split, solve: Solver, limit: float = math.inf) -> Plan | None:
    """Gives up as soon as the parts so far cost as much as the limit."""
    if not isinstance(goal, Split):
        return solve(goal) if goal else OR
    outer, inners = goal
    head: Step | Plan | None
    if isinstance(outer, Step):
        head, cost, used = outer, outer.permute.cost, None
    elif head := _assemble(outer, solve, limit):
        cost, used = head.cost, inputs_of(outer) if outer and type(outer) is tuple else None
    else:
        return None
    inputs = []
    for index, inner in enumerate(inners):
        if used is not None and index not in used:
            inputs.append(_NOTHING)
        elif cost < limit and (plan := _assemble(inner, solve, limit - cost)):
            cost += plan.cost
            inputs.append(plan)
        else:
            return None
    return Plan(cost, head, tuple(inputs)) if cost < limit else None


def build(dag: Dag, plan: Plan, inputs: Sequence[Node], is_float: bool) -> Node:
    """The nodes for a plan. Their vectors are cut or widened as each step needs."""
    head = plan.head
    if plan is OR:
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
