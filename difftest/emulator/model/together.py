"""Runs one block for many inputs at once."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

import bv
from bv.arrays import Array
from bv.plan import Plan, Run
from difftest.emulator.batch import Status
from difftest.emulator.layout import RETURN_ADDRESS
from difftest.emulator.model.block import Block, Effect, Fail, Load, Store
from difftest.emulator.model.state import State


def _plan(block: Block) -> Plan:
    """A stage for each effect, one for the rest, and one for the flags."""
    plan = Plan()
    for each in block.effects:
        plan.add_stage([each.when, each.address], [each.value] if isinstance(each, Store) else [])
    narrow = [each for each in block.writes.values() if each.width <= 64]
    wide = [each for each in block.writes.values() if each.width > 64]
    plan.add_stage([block.jumps, block.target, *narrow], wide)
    plan.add_stage(block.flags.values(), [])
    return plan


def run_together(state: State, block: Block, rows: Array) -> Iterator[tuple[int, Array]]:
    """Gives each address at which some of them go on."""
    block.on_arrays = block.on_arrays or _plan(block)
    values, failures = Run(block.on_arrays, len(rows)), state.failures
    for name, variable in block.reads.items():
        values.assign(variable, state.read(name, rows))
    for effect in block.effects:
        values.next_stage()
        _apply(state, effect, values, rows)
    values.next_stage()
    for name, term in block.writes.items():
        state.write(name, rows, values.bytes(term) if term.width > 64 else values.numbers(term))
    taken = values.numbers(block.jumps).view(bool)
    if _needs_flags(block, values, taken):
        values.next_stage()
        for name, term in block.flags.items():
            state.write(name, rows, values.numbers(term))
    lives = None if state.failures == failures else state.status[rows] == Status.FINISHED
    jumps = lives
    if block.jumps is not bv.TRUE:
        jumps = taken if lives is None else taken & lives
        yield block.end, rows[~taken if lives is None else ~taken & lives]
    jumping = rows if jumps is None else rows[jumps]
    if block.target.value is not None:
        groups = [(block.target.value, jumping)]
    else:
        targets = values.numbers(block.target)
        groups = _grouped(jumping, targets if jumps is None else targets[jumps])
    for target, group in groups:
        is_step = block.takes_step and target != RETURN_ADDRESS and len(group)
        yield target, _after_step(state, group) if is_step else group


def _needs_flags(block: Block, values: Run, taken: Array) -> bool:
    if block.live[0] and not taken.all():
        return True
    return bool(block.live[1] and (values.numbers(block.target) != RETURN_ADDRESS).any())


def _apply(state: State, effect: Effect, values: Run, rows: Array) -> None:
    chosen: Array = slice(None)
    if effect.when is not bv.TRUE:
        chosen = values.numbers(effect.when).view(bool)
    active = rows[chosen]
    if isinstance(effect, Load):
        size = effect.value.width // 8
        if len(active) == len(rows):
            loaded = state.memory.load(rows, values.numbers(effect.address), size)
        else:
            loaded = np.zeros((len(rows), size), np.uint8)
            if len(active):
                addresses = values.numbers(effect.address)[chosen]
                loaded[chosen] = state.memory.load(active, addresses, size)
        values.assign(effect.value, loaded)
    elif len(active):
        addresses = values.numbers(effect.address)[chosen]
        if isinstance(effect, Fail):
            state.fail(active, effect.cause, addresses)
        else:
            state.memory.store(active, addresses, values.bytes(effect.value)[chosen])


def _grouped(rows: Array, targets: Array) -> list[tuple[int, Array]]:
    if not len(rows) or (targets == targets[0]).all():
        return [(int(target), rows) for target in targets[:1]]
    order = targets.argsort(kind="stable")
    distinct, starts = np.unique(targets[order], return_index=True)
    return list(zip(distinct.tolist(), np.split(rows[order], starts[1:])))


def _after_step(state: State, rows: Array) -> Array:
    """Those that had one left."""
    state.steps_left[rows] = left = state.steps_left[rows] - 1
    if left.min() >= 0:
        return rows
    state.end(rows[left < 0], Status.TIMEOUT)
    return rows[left >= 0]
