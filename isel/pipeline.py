"""The phases of code generation, in the order in which they run."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from dag import ops
from dag.abi import Places
from dag.analysis.value_tracking import known_bits
from dag.attributes import LiveBits
from dag.builder import FunctionBuilder
from dag.combiner import combine
from dag.combines import COMBINES
from dag.graph import Dag
from dag.node import Node, side_effects
from dag.rules import SELECTED, Rewriter, Rule, Stage
from ir import values as ir
from isel.legalize import LOWERINGS, shuffles
from isel.legalize.halve import halve_wide_lanes
from isel.legalize.operations import cover, lower_operations
from isel.legalize.promote import promote, promoted
from isel.legalize.split import becomes_shuffle, split
from isel.mir import machine
from isel.mir.frame_policy import Policy
from isel.passes.branch_folding import drop_needless_jumps
from isel.passes.cleanup import clean_up
from isel.regalloc import allocate
from isel.select.emit import Emitter
from isel.select.matcher import select
from isel.select.schedule import schedule
from isel.target import Target

if TYPE_CHECKING:
    from isel.recording import Recording

PHASES = (
    "Initial",
    "Optimized lowered",
    "Type-legalized",
    "Optimized type-legalized",
    "Legalized",
    "Optimized legalized",
    SELECTED,
)
EMITTED = "Emitted"
BEFORE_ALLOCATION, AFTER_ALLOCATION = "Before register allocation", "After register allocation"
MACHINE_PHASES = (BEFORE_ALLOCATION, AFTER_ALLOCATION)
"""Those that are shown."""


class Compiled(NamedTuple):
    function: machine.Function
    places: Places


def rules_for(target: Target) -> list[Rule]:
    return [*target.rules, *COMBINES, *LOWERINGS, *shuffles.rules]


def compile_function(
    function: ir.Function,
    target: Target,
    rewriter: Rewriter,
    recording: Recording | None = None,
    policy: Policy | None = None,
) -> Compiled:
    if recording is not None:
        recording.source = function
    builder = FunctionBuilder(function, target)
    emitter = Emitter(target, (block.name for block in builder.blocks))
    live: LiveBits = {}
    for number, (_, dag) in enumerate(builder.dags(with_history=recording is not None)):
        builder.merge_at_phis(number, live)
        order = _select_block(_phases(dag, target, rewriter, live), dag, recording)
        emitter.emit(number, order, recording.registers if recording else {})
    emitter.connect(builder.phis)
    result = machine.Function(function, emitter.blocks, builder.outgoing, policy or Policy())
    keep = recording.keep if recording else lambda phase, function: None
    keep(EMITTED, result)
    clean_up(result, target)
    keep(BEFORE_ALLOCATION, result)
    allocate(result, target)
    keep(AFTER_ALLOCATION, result)
    drop_needless_jumps(result, target)
    target.finish(result, builder.places)
    return Compiled(result, builder.places)


def _select_block(
    phases: list[Callable[[], None]], dag: Dag, recording: Recording | None
) -> list[Node]:
    if recording is None or dag.history is None:
        for run in phases:
            run()
        return schedule(dag.root)
    recording.blocks.append(history := dag.history)
    try:
        for phase, run in zip(PHASES, phases):
            history.record_phase(phase, run)
        history.schedule = schedule(dag.root)
    finally:
        history.renumber()
    return history.schedule


def _phases(
    dag: Dag, target: Target, rewriter: Rewriter, live: LiveBits
) -> list[Callable[[], None]]:
    def has_legal_lanes(node: Node) -> bool:
        return promoted(node.type) is node.type and node.type.bits <= 64

    def has_legal_type(node: Node) -> bool:
        return target.is_legal_type(node.type) and not becomes_shuffle(node)

    def legalize_types() -> None:
        promote(dag, rewriter)
        halve_wide_lanes(dag, rewriter)
        combine(dag, rewriter, Stage.PROMOTED, has_legal_lanes)
        split(dag, rewriter, live)

    def optimize_legal() -> None:
        combine(
            dag, rewriter, Stage.LEGAL, lambda node: has_legal_type(node) and target.is_legal(node)
        )
        # A node can lose its instruction when an operand changes under it.
        lower_operations(dag, rewriter)
        for copy in side_effects(dag.root):
            if (
                copy.op is ops.COPY_TO_REG
                and copy.register.is_virtual
                and not copy.operands[1].type.is_float
            ):
                live.setdefault(copy.register.name, {})[copy.register.part] = known_bits(
                    copy.operands[1]
                )
        shuffles.lower_shuffles(dag, rewriter)
        cover(dag, rewriter)

    return [
        lambda: None,
        lambda: combine(dag, rewriter, Stage.INITIAL, lambda _: True),
        legalize_types,
        lambda: combine(dag, rewriter, Stage.TYPED, has_legal_type),
        lambda: lower_operations(dag, rewriter),
        optimize_legal,
        lambda: select(dag, target),
    ]
