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
_UNKNOWN = "its trip count is not known before it starts"
_NO_COUNTER = f"{_UNKNOWN}: its exit does not test a counter against a fixed bound"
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
    while pending and len(tests) < _MAX_TESTS:
        test, wanted = pending.pop()
        match test:
            case Instruction(_, "icmp"):
                tests.append((test, wanted))
            case Instruction(_, "xor", [inner, Scalar(bits=1)]):
                pending.append((inner, not wanted))
            case Instruction(_, opcode, [a, b]) if opcode == ("and" if wanted else "or"):
                pending += [(a, wanted), (b, wanted)]
            case Instruction(_, "select", [a, b, Scalar(bits=0)]) if wanted:
                pending += [(a, wanted), (b, wanted)]
            case Instruction(_, "select", [a, Scalar(bits=1), b]) if not wanted:
                pending += [(a, wanted), (b, wanted)]
            case _:
                raise Refusal(_NO_COUNTER)
    if pending:
        raise Refusal(f"its exit has more than {_MAX_TESTS} tests")
    return tests


def _count(test: Instruction, stays_if: bool, evolution: Evolution) -> Trips:
    (counter, bound), bits = map(evolution.of, test.operands), bits_of(test.operands[0])
    relation = test.predicate[-2:] if stays_if else _OPPOSITES[test.predicate[-2:]]
    if not counter or not bound or not bits or relation == "eq" or counter.step == bound.step:
        raise Refusal(_NO_COUNTER)
    if relation == "ne":
        trips = _until_zero(counter.plus(bound.scaled(-1)), bits)
    else:
        low, high = (counter, bound) if relation[0] == "l" else (bound, counter)
        trips = _until_past(low, high, bits, test.predicate[0] == "s", relation[1] == "e")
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


def _until_past(low: Affine, high: Affine, bits: int, is_signed: bool, may_meet: bool) -> Trips:
    """The loop goes on while `low` is below `high`. One rises, or the other falls, or both."""
    bottom, top = (extended(each.start, bits, is_signed) for each in (low, high))
    rise, fall = extended(low.step, bits, True), -extended(high.step, bits, True)
    least, most = limits(bits, is_signed)
    stride, longest, hazards = rise + fall, Sum.of(limits(bits, True)[1]), []
    if not rise and not fall:
        raise Refusal(_NO_COUNTER)
    for step, room in ((rise, -top + most), (fall, bottom - least)):
        if step:
            hazards.append(Hazard(longest - 1, step - 1, "its counter does not near its bound"))
            hazards.append(Hazard(room, stride - 1 + may_meet, "its counter could wrap"))
    if may_meet:
        bottom, top = (bottom, top + 1) if rise else (bottom - 1, top)
    distance = extreme("smax" if is_signed else "umax", top, bottom) - bottom
    return Trips(quotient(distance + stride - 1, extreme("umax", stride, Sum.of(1))), hazards)
