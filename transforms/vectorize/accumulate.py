"""Writes reductions: a share for each lane in the loop, and one result after it."""

from __future__ import annotations

from ir.types import I1, I64, FloatType
from ir.values import Constant, Instruction, Scalar, Value
from transforms.builder import Builder
from transforms.constants import floating, from_lanes, integer, splat
from transforms.vectorize.expander import Expander
from transforms.vectorize.idioms import is_nonzero, vector_of
from transforms.vectorize.reductions import Reduction, quieting
from transforms.vectorize.widen import Widener


def _identity(reduction: Reduction) -> Constant | None:
    """None for a kind to which it makes no difference if every lane has the start."""
    type_ = reduction.phi.type
    match reduction.kind:
        case "add" | "xor" | "mul":
            return integer(type_, reduction.kind == "mul")
        case "fadd":
            return floating(type_, 0.0 if "nsz" in reduction.flags else -0.0)
        case "fmul":
            return floating(type_, 1.0)
    return None


class Accumulators:
    def __init__(self, builder: Builder, expander: Expander, widener: Widener, width: int) -> None:
        self._builder, self._expander, self._widener = builder, expander, widener
        self._width = width
        self._shares: dict[Reduction, Value] = {}

    def start(self, reduction: Reduction) -> None:
        start, identity = reduction.start, _identity(reduction)
        type_ = vector_of(start.type, self._width)
        if reduction.kind in ("fmin", "fmax") and "nnan" not in reduction.flags:
            *_, start = (self._expander.builder.add(each, each.name) for each in quieting(start))
        if identity is None:
            shares = self._expander.splat(start, self._width)
        elif isinstance(start, Constant):
            shares = from_lanes(type_, [start, *[identity] * (self._width - 1)])
        else:
            shares = self._expander.builder.insert(splat(type_, identity), start, 0)
        phi = self._widener.counters.carry(shares, "vec.phi", lambda: self._shares[reduction])
        self._widener.vectors[reduction.phi] = phi

    def end_iteration(self, reduction: Reduction) -> None:
        widener = self._widener
        shares = widener.vector(reduction.result)
        if widener.active is not None:
            # With the reduction's flags, instcombine can move this select to the other operand.
            before = widener.vector(reduction.phi)
            shares = self._builder.select(widener.active, shares, before, "kept", reduction.flags)
        self._shares[reduction] = shares

    def combine(self, reduction: Reduction) -> Value:
        if reduction.stamps is not None:
            return self._last_assigned(reduction, self.combine(reduction.stamps))
        builder, kind, type_ = self._builder, reduction.kind, reduction.phi.type
        operands, flags = [self._shares[reduction]], reduction.flags
        if type_ == I1:
            # A select ignores poison once the result is settled, but another lane does not.
            operands = [builder.add(Instruction(operands[0].type, "freeze", operands))]
        if isinstance(type_, FloatType) and (identity := _identity(reduction)):
            operands, flags = [identity, *operands], flags | {"reassoc"}
        result = builder.intrinsic(f"llvm.vector.reduce.{kind}", type_, operands, "reduced", flags)
        start = reduction.start
        if isinstance(type_, FloatType) and "nnan" not in flags and not isinstance(start, Scalar):
            # A loop that skips the arithmetic every time keeps the very bits of a NaN.
            if any(step.opcode == "select" for step in reduction.chain):
                tests = (Instruction(I1, "fcmp", [x, x], predicate="uno") for x in (start, result))
                was_nan, is_nan = map(builder.add, tests)
                return builder.select(builder.binary("and", was_nan, is_nan), start, result)
        return result

    def _last_assigned(self, reduction: Reduction, stamp: Value) -> Value:
        builder = self._builder
        if reduction.assigned is not None:
            value = self._expander.invariant(reduction.assigned)
        else:
            iteration = builder.binary("sub", builder.cast("zext", stamp, I64), integer(I64, 1))
            lane = builder.binary("and", iteration, integer(I64, self._width - 1))
            value = builder.extract(self._shares[reduction], lane)
        return builder.select(is_nonzero(builder, stamp), value, reduction.start, "reduced")
