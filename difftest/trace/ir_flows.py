"""Which lanes of its operands each lane of an IR instruction came from, on one input."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from difftest.trace.values import Flow, Kind
from ir.errors import InputError
from ir.interpreter.context import Context
from ir.interpreter.lanes import Datum, Lanes, leaves_of
from ir.interpreter.memory import Memory
from ir.interpreter.operations import is_intrinsic, operation_for
from ir.interpreter.progress import Progress
from ir.types import Type, leaves, member_type
from ir.values import Instruction

_MOVES_LANES = ("shufflevector", "insertelement", "extractelement", "select")
_MOST_PROBES = 1024


def flows_of(
    instruction: Instruction, operands: Sequence[Datum], result: Sequence[Lanes]
) -> list[list[Flow]]:
    """For each leaf of the result. Sources count through the leaves of all operands. There is one
    row, and the instruction touches no memory."""
    parts = [leaf for each in operands for leaf in leaves_of(each)]
    if (copied := _copied(instruction, len(parts), len(result))) is not None:
        return [[Flow.copy(n, 0, 0, x.width * x.count)] for n, x in zip(copied, result)]
    if instruction.opcode == "call" and not is_intrinsic(instruction):
        return [list(everything(parts, each.width * each.count)) for each in result]
    found = [list(lane_by_lane(parts, each.width, each.count)) for each in result]
    if len(parts) == len(operands) and instruction.opcode in (*_MOVES_LANES, "call"):
        return _probed(instruction, parts, found) or found
    return found


def _copied(instruction: Instruction, sources: int, results: int) -> Sequence[int] | None:
    """The leaf that each of the result's is, if it is only that."""
    if instruction.opcode in ("phi", "freeze", "bitcast", "ret"):
        return range(results)
    if instruction.opcode not in ("extractvalue", "insertvalue"):
        return None
    first = _first_leaf(instruction.operands[0].type, instruction.indices)
    if instruction.opcode == "extractvalue":
        return range(first, first + results)
    return [*range(first), *range(results, sources), *range(first + sources - results, results)]


def _first_leaf(type_: Type, indices: Sequence[int]) -> int:
    first = 0
    for index in indices:
        members = [member_type(type_, each) or type_ for each in range(index + 1)]
        type_ = members.pop()
        first += sum(len(leaves(each)) for each in members)
    return first


def everything(parts: Sequence[Lanes], width: int) -> Iterator[Flow]:
    return (Flow(n, 0, x.width * x.count, 0, width, Kind.MIX) for n, x in enumerate(parts))


def _between(source: int, part: Lanes, source_lane: int, width: int, lane: int) -> Flow:
    return Flow(source, source_lane * part.width, part.width, lane * width, width, Kind.MIX)


def lane_by_lane(parts: Sequence[Lanes], width: int, count: int) -> Iterator[Flow]:
    """Into `count` lanes. An operand with another number goes into all of them."""
    for source, part in enumerate(parts):
        if part.count == count:
            yield from (_between(source, part, n, width, n) for n in range(count))
        else:
            yield Flow(source, 0, part.width * part.count, 0, width * count, Kind.MIX)


def _probed(
    instruction: Instruction, parts: Sequence[Lanes], guesses: list[list[Flow]]
) -> list[list[Flow]] | None:
    """Poisons one lane at a time, and sees where that goes, so no intrinsic needs a rule here."""
    probes = [(n, lane) for n, part in enumerate(parts) for lane in range(part.count)]
    count, operands = len(probes) + 1, []
    if count > _MOST_PROBES:
        return None
    for n, part in enumerate(parts):
        poison = np.eye(count, part.count, -1 - probes.index((n, 0)), bool)
        operands.append(Lanes(part.width, part.bits.repeat(count, axis=0)).poisoned(poison))
    at = Context(Progress(count), Memory([], count), np.arange(count), instruction)
    try:
        with np.errstate(all="ignore"):
            result = operation_for(instruction)(at, *operands)
    except InputError:  # It stands for a function of libm.
        return None
    found = []
    for leaf, guess in zip(leaves_of(result or ()), guesses):
        always, poisoned = leaf.poison[0], leaf.poison[1:]
        pairs = ((*probes[row], lane) for row, lane in np.argwhere(poisoned & ~always).tolist())
        flows = [_between(n, parts[n], old, leaf.width, new) for n, old, new in pairs]
        if instruction.opcode == "call":
            flows += [x for x in guess if always[x.low // leaf.width] or not poisoned.any()]
        found.append(flows)
    return found
