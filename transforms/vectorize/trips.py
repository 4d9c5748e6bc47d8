"""How many times a loop runs."""

from __future__ import annotations

from functools import partial, reduce
from typing import NamedTuple

from ir.values import Instruction, Scalar, Value
from transforms.vectorize.evolution import Affine, Evolution, NoWrap, bits_of
from transforms.vectorize.flatten import FlatBody
from transforms.vectorize.loops import Refusal
from transforms.vectorize.sums import Hazard, Sum, extended, extreme, limits, quotient, wrapped

_OPPOSITES = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}
_MIRRORED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
_UNKNOWN = "its trip count is not known before it starts"
_MAX_TESTS = 8


class Trips(NamedTuple):
    last: Sum
    """The number of the iteration that leaves, from 0. Unlike a count, it cannot overflow."""
    hazards: list[Hazard]
    assumptions: tuple[NoWrap, ...] = ()


def count_trips(body: FlatBody, evolution: Evolution) -> Trips:
    jump = body.loop.exiting.instructions[-1]
    if jump.opcode != "br":
        raise Refusal(f"{_UNKNOWN}: it leaves through a switch")
    tests = _tests(body.twin(jump.operands[0]), jump.blocks[1] is body.loop.exit)
    counts = [_count(test, stays_if, evolution) for test, stays_if in tests]
    last = reduce(partial(extreme, "umin"), (count.last for count in counts))
    hazards = [hazard for count in counts for hazard in count.hazards]
    return Trips(last, hazards, tuple(each for count in counts for each in count.assumptions))


def _tests(condition: Value, stays_if: bool) -> list[tuple[Instruction, bool]]:
    """The comparisons that must all have a certain result for the loop to go on."""
    pending = [(condition, stays_if)]
    tests: list[tuple[Instruction, bool]] = []
    while pending:
        test, wanted = pending.pop()
        if not isinstance(test, Instruction) or len(tests) == _MAX_TESTS:
            raise Refusal(f"{_UNKNOWN}: its exit does not test a counter")
        match test.opcode, wanted, test.operands:
            case "icmp", _, _:
                tests.append((test, wanted))
            case "xor", _, [inner, Scalar(bits=1)]:
                pending.append((inner, not wanted))
            case ("and", True, [a, b]) | ("or", False, [a, b]):
                pending += [(a, wanted), (b, wanted)]
            case ("select", True, [a, b, Scalar(bits=0)]) | (
                "select",
                False,
                [a, Scalar(bits=1), b],
            ):
                pending += [(a, wanted), (b, wanted)]
            case _:
                raise Refusal(f"{_UNKNOWN}: its exit does not test a counter")
    return tests


def _count(test: Instruction, stays_if: bool, evolution: Evolution) -> Trips:
    (counter, bound), bits = map(evolution.of, test.operands), bits_of(test.operands[0])
    if counter is None or bound is None or bits is None:
        raise Refusal(
            f"{_UNKNOWN}: its exit tests something other than a counter and a fixed bound"
        )
    relation = test.predicate[-2:] if stays_if else _OPPOSITES[test.predicate[-2:]]
    if relation == "ne":
        trips = _until_zero(counter.plus(bound.scaled(-1)), bits)
    elif relation == "eq" or bool(counter.step) == bool(bound.step):
        raise Refusal(f"{_UNKNOWN}: its exit does not test one counter against a limit")
    else:
        if bound.step:
            counter, bound, relation = bound, counter, _MIRRORED[relation]
        trips = _until_past(counter, bound.start, relation, bits, test.predicate[0] == "s")
    return trips._replace(assumptions=counter.assumptions + bound.assumptions)


def _until_zero(difference: Affine, bits: int) -> Trips:
    step = wrapped(difference.step.constant or 0, bits)
    if not step:
        raise Refusal(f"{_UNKNOWN}: its exit tests for equality, with no constant step")
    distance = extended(difference.start * (-1 if step > 0 else 1), bits, False)
    last = quotient(distance, Sum.of(abs(step)))
    if abs(step).bit_count() == 1 and difference.start.is_multiple_of(abs(step)):
        return Trips(last, [])
    return Trips(last, [Hazard(last * abs(step), distance, "its counter steps over its bound")])


def _until_past(counter: Affine, bound: Sum, relation: str, bits: int, is_signed: bool) -> Trips:
    direction, is_inclusive = 1 if relation[0] == "l" else -1, relation[1] == "e"
    start, bound = extended(counter.start, bits, is_signed), extended(bound, bits, is_signed)
    stride = extended(counter.step, bits, True) * direction
    least, most = limits(bits, is_signed)
    room = -bound + most if direction > 0 else bound - least
    longest = Sum.of(limits(bits, True)[1])
    hazards = [
        Hazard(longest - 1, stride - 1, "its counter does not move towards its bound"),
        Hazard(
            room, stride - 1 + is_inclusive, "its counter could wrap before it passes its bound"
        ),
    ]
    low, high = (start, bound + is_inclusive) if direction > 0 else (bound - is_inclusive, start)
    distance = extreme("smax" if is_signed else "umax", high, low) - low
    return Trips(quotient(distance + stride - 1, extreme("umax", stride, Sum.of(1))), hazards)
