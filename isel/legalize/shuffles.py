"""Turns each shuffle into the target's own nodes, once nothing more can be combined."""

from __future__ import annotations

from collections.abc import Sequence

from dag import ops
from dag.analysis.pattern_match import (
    constant_lanes,
    is_plain_load,
    is_sole_use,
    is_zero,
    without_bitcast,
)
from dag.byte_shuffles import byte_picks, flatten, sources_of
from dag.graph import Dag, Lane
from dag.node import UNDEF, ZERO, Node, count_uses, side_effects
from dag.rules import Rewriter, Rules, Stage
from isel.patterns import is_same_register
from isel.shuffles import catalog
from isel.shuffles.copies import ANOTHER, Registers
from isel.shuffles.search import ShuffleSearch, build, fitted
from isel.target import Target
from isel.translate import Plan, translate

rules = Rules()
_REACH = 8


@rules.on(ops.SHUFFLE, at=Stage.FINISH)
def lower_shuffle(dag: Dag, node: Node) -> Node | None:
    """A shuffle → the cheapest sequence of permuting instructions that the search finds."""
    if is_same_register(node):
        return None
    picks = byte_picks(node) or []
    plan = _search(node, picks)
    # The search sees no values, so it cannot tell that an or puts in a constant's bytes.
    if fixed := _constant_bytes(picks):
        holes = {place: UNDEF if byte == 0xFF else ZERO for place, byte in fixed.items()}
        rest = [holes.get(place, pick) for place, pick in enumerate(picks)]
        if (apart := _search(node, rest)).cost + catalog.OR.cost < plan.cost:
            fill = dag.constant(node.type.recut(8), [fixed.get(i, 0) for i in range(len(picks))])
            return (_built(node, rest, apart) | fill).bitcast(node.type)
    return _built(node, picks, plan).bitcast(node.type)


def _search(shuffle: Node, picks: Sequence[Lane]) -> catalog.Plan:
    assert isinstance(shuffle.dag.machine, Target)
    sources, mask = flatten(picks)
    sizes, search = [source.type.bytes for source in sources], shuffle.dag.machine.shuffles
    return search.plan(sizes, mask, _registers(shuffle, sources, search))


def _built(shuffle: Node, picks: Sequence[Lane], plan: catalog.Plan) -> Node:
    # The instructions may copy any byte to where the mask has undef.
    sources = [shuffle.dag.freeze(source) for source in sources_of(picks)]
    return fitted(build(shuffle.dag, plan, sources, shuffle.type.is_float), shuffle.type.bytes)


def _constant_bytes(picks: Sequence[Lane]) -> dict[int, int]:
    """By their places in the result."""
    known = {x: constant_lanes(x.recut(8)) for x in sources_of(picks) if x.op is ops.CONSTANT}
    return {
        place: lanes[pick[1]] or 0
        for place, pick in enumerate(picks)
        if not isinstance(pick, int) and (lanes := known.get(pick[0]))
    }


def lowered(vector: Node) -> Node:
    """For a shuffle that a rule makes while shuffles are lowered, perhaps under a bitcast."""
    shuffle = without_bitcast(vector)
    result = lower_shuffle(vector.dag, shuffle) if shuffle.op is ops.SHUFFLE else None
    return vector if result is None else result.bitcast(vector.type)


def origin(node: Node) -> Node:
    """The value whose register this one takes over, if each step overwrites its first operand."""
    for _ in range(_REACH):
        if not node.operands or not node.operands[0].type.is_vector:
            break
        node = node.operands[0]
    return node


def _registers(shuffle: Node, sources: list[Node], search: ShuffleSearch) -> Registers:
    starts = [origin(source) for source in sources]
    names = [x.register.name if x.op is ops.COPY_FROM_REG else None for x in starts]
    goal, wanted = shuffle.dag.bound_for.get(shuffle), None
    if goal is not None and goal in names:
        wanted = names.index(goal)
    elif goal is not None and all(isinstance(name, str) for name in names):
        wanted = ANOTHER
    kept, in_memory = set(), set()
    for operand in shuffle.operands:
        if (source := without_bitcast(operand)) in sources:
            if _can_stay_in_memory(source, search) and is_sole_use(operand):
                in_memory.add(sources.index(source))
            # The scheduler puts the other readers of the wanted register first, if it can.
            elif not is_sole_use(operand) and sources.index(source) != wanted:
                kept.add(sources.index(source))
    return Registers(frozenset(kept), wanted, frozenset(in_memory))


def _can_stay_in_memory(node: Node, search: ShuffleSearch) -> bool:
    if node.op is ops.CONSTANT:
        return not is_zero(node)
    return is_plain_load(node) and search.can_fold(node.access.bytes, node.access.align)


def _destinations(root: Node) -> dict[Node, str]:
    found: dict[Node, str] = {}
    for copy in side_effects(root):
        if copy.op is ops.COPY_TO_REG and not copy.register.is_virtual:
            node = copy.operands[1]
            while node.type.is_vector and node.operands and node not in found:
                found[node], node = copy.register.physical, node.operands[0]
    return found


def lower_shuffles(dag: Dag, rewriter: Rewriter) -> None:
    table = rewriter.table(Stage.FINISH)
    if not any(table[node.op] for node in dag.order()):
        return
    dag.bound_for = _destinations(dag.root)
    dag.uses = count_uses(dag.order())

    def plan(node: Node) -> Plan[Node]:
        def finish(operands: list[Node]) -> Node:
            rebuilt = dag.rebuild(node, operands)
            dag.uses[rebuilt] = uses = dag.uses.get(node, 1)
            if node in dag.bound_for:
                dag.bound_for[rebuilt] = dag.bound_for[node]
            result = rewriter.apply(table, rebuilt) or rebuilt
            dag.uses[result] = max(uses, dag.uses.get(result, 1))
            return result

        return node.operands, finish

    dag.root = translate(dag.root, plan)
