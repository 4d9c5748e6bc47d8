"""Takes floating-point numbers apart by their bits, and scales them by powers of two."""

from __future__ import annotations

from itertools import groupby

from dag import floats, ops
from dag.node import Node
from dag.types import ValueType, ones


def exponent_of(x: Node) -> Node:
    """That of a normal number, as 32 bits."""
    bits, fraction = x.type.bits, floats.FRACTION_BITS[x.type.bits]
    field = x.dag.resize(x.as_integer() >> fraction, 32) & ones(bits - 1 - fraction)
    return field - floats.exponent_bias(bits)


def power_of_two(exponent: Node, type_: ValueType) -> Node:
    """For the exponent of a normal number."""
    biased = exponent.dag.resize(exponent + floats.exponent_bias(type_.bits), type_.bits)
    return (biased << floats.FRACTION_BITS[type_.bits]).bitcast(type_)


def normalize(x: Node) -> tuple[Node, Node]:
    """A number of size 1 to 2, and the exponent that makes x of it.

    Zeros, infinities and NaN stay as they are. The exponent of zero is below any other.
    """
    dag, type_, bits = x.dag, x.type, x.type.bits
    size, least = dag.apply(ops.FABS, x), 2.0 ** (1 - floats.exponent_bias(bits))
    boost = dag.resize(dag.mask("olt", size, dag.real(type_, least)), 32) & bits
    normal = dag.apply(ops.FMUL, x, power_of_two(boost, type_))
    unit = (normal.as_integer() & ~floats.infinity(bits) | floats.encode(1, bits)).bitcast(type_)
    is_plain = dag.compare("olt", size, dag.apply(ops.FADD, size, size))
    return dag.select(is_plain, unit, x), exponent_of(normal) - boost


def clamp(x: Node, low: int, high: int) -> Node:
    return x.dag.apply(ops.SMIN, x.dag.apply(ops.SMAX, x, low), high)


def scale(x: Node, exponent: Node) -> Node:
    """`ldexp`, in three steps. The longest is the last, so only that one's rounding shows."""
    dag, bias = x.dag, floats.exponent_bias(x.type.bits)
    if exponent.type.bits > 32:
        exponent = clamp(exponent, -3 * bias, 3 * bias)
    rest, steps = dag.resize(exponent, 32, ops.SIGN_EXTEND), []
    for _ in range(3):
        steps.append(clamp(rest, 1 - bias, bias))
        rest -= steps[-1]
    for step in reversed(steps):
        x = dag.apply(ops.FMUL, x, power_of_two(step, x.type))
    return x


def is_in_classes(x: Node, classes: int) -> Node:
    """`is.fpclass`. Each class is a range of bit patterns."""
    dag, raw, bits = x.dag, x.as_integer(), x.type.bits
    normal, infinity = 1 << floats.FRACTION_BITS[bits], floats.infinity(bits)
    edges = [0, 1, normal, infinity, infinity + 1, infinity + normal // 2, x.type.sign_bit]
    positive, negative = (
        [classes >> place & 1 for place in (*places, 0, 1)]
        for places in ((6, 7, 8, 9), (5, 4, 3, 2))
    )
    if positive == negative:
        raw, wanted = raw & ~x.type.sign_bit, positive
    else:
        edges, wanted = edges + [x.type.sign_bit + edge for edge in edges[1:]], positive + negative
    result, first = dag.constant(x.type.with_bits(1), 0), 0
    for is_wanted, run in groupby(wanted):
        end = first + len(list(run))
        if is_wanted:
            last = dag.constant(raw.type, edges[end] - edges[first] - 1)
            result |= dag.node(ops.SETCC, result.type, raw - edges[first], last, attr="ule")
        first = end
    return result
