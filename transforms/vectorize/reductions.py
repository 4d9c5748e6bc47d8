"""Recognises a phi that gathers one result from all the iterations.

Each lane then gathers a share of its own, and the shares are combined after the loop.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import nan

from ir.keywords import FAST_MATH
from ir.types import I1, FloatType, IntType
from ir.values import Instruction, Scalar, Value
from transforms.constants import floating, integer
from transforms.effects import intrinsic_of
from transforms.vectorize.flatten import FlatBody
from transforms.vectorize.loops import Refusal, mention

_KINDS = {
    **{name: name for name in "add mul and or xor fadd fmul smin smax umin umax".split()},
    **{"sub": "add", "fsub": "fadd", "fmuladd": "fadd", "fma": "fadd"},
    **{"minnum": "fmin", "maxnum": "fmax", "minimum": "fminimum", "maximum": "fmaximum"},
}
"""From an operation to the `llvm.vector.reduce` that combines its lanes."""
_ACCUMULATORS = {"sub": 0, "fsub": 0, "fmuladd": 2, "fma": 2}
"""Which operand must be the running result, where it matters."""
LAST = "last"
"""The kind of a phi that is only ever overwritten, so that the last assignment counts."""


@dataclass(eq=False)
class Reduction:
    phi: Instruction
    kind: str
    chain: list[Instruction]
    """The steps from the phi to its next value."""
    flags: frozenset[str] = frozenset()
    """The fast-math flags that all of the chain has."""
    store: Instruction | None = None
    """One of each result to a fixed address, which can wait until the loop is over."""
    stamps: Reduction | None = None
    """For `LAST`: when each lane was last assigned to, or 0."""
    assigned: Value | None = None
    """For `LAST`: the invariant that it is set to, if there is no other. Stamps are then 0 or 1."""

    @property
    def start(self) -> Value:
        return self.phi.operands[0]

    @property
    def result(self) -> Value:
        return self.phi.operands[1]

    @property
    def carried(self) -> list[Reduction]:
        """Those that need a vector phi."""
        return [self] * (self.assigned is None) + ([self.stamps] if self.stamps else [])


def dependents(body: FlatBody, phi: Instruction) -> set[Value]:
    """The phi, and the steps of the same iteration that need it."""
    found: set[Value] = {phi}
    for step in body.steps:
        if step.opcode != "phi" and not found.isdisjoint([*step.operands, body.guards.get(step)]):
            found.add(step)
    return found


def recognize(body: FlatBody, phi: Instruction) -> Reduction:
    """For a phi whose next value depends on it."""
    partial, result = dependents(body, phi), phi.operands[1]
    chain = [step for step in body.leading_to(result) if step in partial and step is not phi]
    kinds = {_kind(phi, step, partial) for step in chain} - {""}
    if not chain or len(kinds) > 1:
        raise _serial(phi)
    reduction = Reduction(phi, kinds.pop() if kinds else LAST, chain)
    for step in body.steps:
        if step.opcode == "phi" and step is not phi and step.operands[1] in partial:
            raise _serial(phi, step)
        if step.opcode == "store" and step in partial:
            value, address = step.operands
            can_wait = value is result and body.is_invariant(address) and step not in body.guards
            if not can_wait or reduction.store is not None:
                raise _serial(phi, body.origins[step])
            reduction.store = step
    if isinstance(phi.type, FloatType) and reduction.kind != LAST:
        reduction.flags = FAST_MATH.intersection(*(step.flags for step in chain))
    for step in chain:
        # A lane's share may overflow where the running total does not.
        step.flags -= {"nsw", "nuw", "disjoint"}
        if intrinsic_of(step) in ("minnum", "maxnum") and "nnan" not in step.flags:
            index = step.operands[0] in partial
            for each in quieting(step.operands[index]):
                step.operands[index] = body.add(body.origins[step], each, before=step)
    return reduction


def _serial(phi: Instruction, user: Instruction | None = None) -> Refusal:
    needs = f"each iteration needs {mention(phi)} from the one before"
    if user is None:
        return Refusal(f"{needs}, and it is neither an induction nor a reduction")
    return Refusal(f"{needs}, and it is no reduction, since {mention(user)} depends on it")


def quieting(value: Value) -> list[Instruction]:
    """Steps that make any NaN a quiet one, which `minnum` and `maxnum` ignore in any order."""
    is_nan = Instruction(I1, "fcmp", [value, value], "is.nan", predicate="uno")
    operands = [is_nan, floating(value.type, nan), value]
    return [is_nan, Instruction(value.type, "select", operands, "quiet")]


def _kind(phi: Instruction, step: Instruction, partial: set[Value]) -> str:
    """Empty for a step that suits any kind."""
    running = [index for index, operand in enumerate(step.operands) if operand in partial]
    name = intrinsic_of(step) or step.opcode
    if name in ("icmp", "fcmp") and phi.type != I1:
        return ""  # Only a select can use it, and that is checked.
    if step.type != phi.type:
        raise _serial(phi)
    if name == "select" and 0 not in running:
        return "" if len(running) == 2 else LAST
    if name == "select":
        return _select_kind(phi, step, running)
    if name not in _KINDS or len(running) != 1 or running[0] != _ACCUMULATORS.get(name, running[0]):
        raise _serial(phi)
    if _KINDS[name] in ("fadd", "fmul") and "reassoc" not in step.flags:
        raise Refusal(f"the reduction {mention(phi)} cannot be reordered without `reassoc`")
    return _KINDS[name]


def _select_kind(phi: Instruction, select: Instruction, running: list[int]) -> str:
    """That of a select whose condition depends on the running result."""
    match select.operands:
        case [_, Scalar(bits=1), _] if phi.type == I1 and running == [0]:
            return "or"
        case [_, _, Scalar(bits=0)] if phi.type == I1 and running == [0]:
            return "and"
        case [Instruction(opcode="icmp" | "fcmp") as test, *arms] if len(running) == 2:
            order = test.predicate[1:2]
            is_number = isinstance(phi.type, IntType | FloatType)
            if is_number and order in ("l", "g") and test.operands in (arms, arms[::-1]):
                end = "min" if (order == "l") == (test.operands == arms) else "max"
                if test.opcode == "icmp":
                    return test.predicate[0] + end
                if "nsz" in select.flags and "nnan" in test.flags:
                    return "f" + end
                raise Refusal(
                    f"the reduction {mention(phi)} cannot be reordered without `nnan` and `nsz`"
                )
    raise _serial(phi)


def only_assigned(body: FlatBody, reduction: Reduction) -> Value | None:
    """The one invariant that a `LAST` reduction is set to, if that is all that happens to it."""
    running = {reduction.phi, *reduction.chain}
    arms = {arm for step in reduction.chain for arm in step.operands[1:] if arm not in running}
    return arms.pop() if len(arms) == 1 and all(map(body.is_invariant, arms)) else None


def add_stamps(body: FlatBody, reduction: Reduction, stamp: Value) -> None:
    """Repeats the selects of a `LAST` reduction, with the stamp in place of what they assign."""
    origin = body.origins[reduction.phi]
    phi = body.add(origin, Instruction(stamp.type, "phi", [integer(stamp.type, 0)], "stamps"))
    shadows: dict[Value, Instruction] = {reduction.phi: phi}
    for select in reduction.chain:
        condition, *arms = select.operands
        # A poison condition spoils the result only until the next assignment, in whatever lane.
        frozen = body.add(origin, Instruction(I1, "freeze", [condition], "assigns"))
        operands = [frozen, *(shadows.get(arm, stamp) for arm in arms)]
        shadows[select] = body.add(origin, Instruction(stamp.type, "select", operands, "stamps"))
    phi.operands.append(shadows[reduction.result])
    reduction.stamps = Reduction(phi, "umax", list(shadows.values())[1:])
