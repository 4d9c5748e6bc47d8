"""Division by constants, as multiplication. Each lane may have its own divisor."""

from __future__ import annotations

from collections.abc import Iterable

from dag import ops
from dag.analysis.pattern_match import constant_lanes, is_zero
from dag.analysis.value_tracking import known_bits
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import is_power_of_two, signed

rules = Rules()


def _divisors(node: Node) -> list[int] | None:
    """Dividing by zero or undef is undefined behaviour, so any divisor can stand in there."""
    lanes = constant_lanes(node.operands[1])
    if lanes is None:
        return None
    stand_in = next((lane for lane in lanes if lane), 1)
    return [lane or stand_in for lane in lanes]


def _reciprocal(divisor: int, bits: int, dividend_bits: int) -> tuple[int, int]:
    """The least shift, with its multiplier m, for which x * m >> bits + shift is x // divisor."""
    shift = 0
    while (-(1 << bits + shift) % divisor) << dividend_bits > 1 << bits + shift:
        shift += 1
    return -(-(1 << bits + shift) // divisor), shift


def _like(model: Node, lanes: Iterable[int]) -> Node:
    return model.dag.constant(model.type, lanes)


def _keep_lanes(value: Node, kept: list[bool], otherwise: Node) -> Node:
    if all(kept) or not any(kept):
        return value if kept[0] else otherwise
    return value.dag.select(_like(value, (-keep for keep in kept)), value, otherwise)


@rules.on(*ops.DIVISIONS, at=Stage.INITIAL)
def trivial_division(dag: Dag, node: Node) -> Node | None:
    """x / x → 1; 0 / x → 0; a division of i1 → x; x / (1 << y) → a shift."""
    (x, y), is_quotient = node.operands, node.op in (ops.UDIV, ops.SDIV)
    if node.type.bits == 1 or is_zero(x):
        return x & -is_quotient
    if x is y:
        return dag.constant(node.type, int(is_quotient))
    match y:
        case Node(ops.SHL | ops.SRL as shift, [power, count]) if node.op in (ops.UDIV, ops.UREM):
            lanes = constant_lanes(power)
            if lanes and all(is_power_of_two(lane or 0) for lane in lanes):
                start = dag.apply(ops.CTTZ, power)
                if not is_quotient:
                    return x & y - 1
                return x >> (start + count if shift is ops.SHL else start - count)
    return None


@rules.on(ops.SDIV, ops.SREM, at=Stage.INITIAL)
def divide_non_negative(dag: Dag, node: Node) -> Node | None:
    """sdiv x, y → udiv x, y, if neither is negative."""
    if all(known_bits(operand).is_non_negative for operand in node.operands):
        return dag.apply(ops.UDIV if node.op is ops.SDIV else ops.UREM, *node.operands)
    return None


@rules.on(ops.UDIV, at=Stage.INITIAL | Stage.PROMOTE)
def unsigned_divide_by_constant(dag: Dag, node: Node) -> Node | None:
    """udiv x, c → a shift, or the high half of a product."""
    x, bits, divisors = node.operands[0], node.type.bits, _divisors(node)
    if divisors is None:
        return None
    if all(map(is_power_of_two, divisors)):
        return x >> _like(x, (divisor.bit_length() - 1 for divisor in divisors))
    used = bits - known_bits(x).leading_zeros
    stand_in = max(divisors)
    magic = [_reciprocal(divisor if divisor > 1 else stand_in, bits, used) for divisor in divisors]
    high = dag.apply(ops.MULHU, x, _like(x, (multiplier for multiplier, _ in magic)))
    # A multiplier with one bit too many adds x once more, halving first so as not to overflow.
    overlong = [bool(multiplier >> bits) for multiplier, _ in magic]
    if any(overlong):
        high += (x - high) >> 1 & _like(x, (-flag for flag in overlong))
    quotient = high >> _like(x, (shift - flag for (_, shift), flag in zip(magic, overlong)))
    return _keep_lanes(quotient, [divisor > 1 for divisor in divisors], x)


@rules.on(ops.SDIV, at=Stage.INITIAL | Stage.PROMOTE)
def signed_divide_by_constant(dag: Dag, node: Node) -> Node | None:
    """sdiv x, c → shifts, or the high half of a product, rounded towards zero."""
    x, bits, divisors = node.operands[0], node.type.bits, _divisors(node)
    if divisors is None:
        return None
    sizes = [abs(signed(divisor, bits)) for divisor in divisors]
    if max(sizes) == 1:
        quotient = x
    elif all(map(is_power_of_two, sizes)):
        bias = x.sra(bits - 1) & _like(x, (size - 1 for size in sizes))
        if min(sizes) == max(sizes) and dag.machine.has(ops.SRL, x.type):
            bias = x.sra(bits - 1) >> bits + 1 - sizes[0].bit_length()
        quotient = (x + bias).sra(_like(x, (size.bit_length() - 1 for size in sizes)))
    else:
        magic = [_signed_reciprocal(size if size > 1 else max(sizes), bits) for size in sizes]
        high = dag.apply(ops.MULHS, x, _like(x, (multiplier for multiplier, _ in magic)))
        high += x & _like(x, (-(multiplier >> bits - 1) for multiplier, _ in magic))
        quotient = high.sra(_like(x, (shift for _, shift in magic))) + (x >> bits - 1)
        quotient = _keep_lanes(quotient, [size > 1 for size in sizes], x)
    return _keep_lanes(quotient, [not divisor >> bits - 1 for divisor in divisors], -quotient)


def _signed_reciprocal(size: int, bits: int) -> tuple[int, int]:
    """A negative dividend is corrected by one, so the product must never come out exact."""
    if is_power_of_two(size):
        return (1 << bits - 1) + 1, size.bit_length() - 2
    return _reciprocal(size, bits, bits - 1)


@rules.on(ops.SETCC, at=Stage.EARLY)
def divisibility_test(dag: Dag, node: Node) -> Node | None:
    """x % c == r → a product with the inverse of c, which maps its multiples to a range."""
    remainder, wanted = node.operands
    if remainder.op not in (ops.UREM, ops.SREM) or node.condition not in ("eq", "ne"):
        return None
    x, bits, divisors = remainder.operands[0], wanted.type.bits, _divisors(remainder)
    if divisors is None or wanted.op is not ops.CONSTANT or not dag.has_one_use(remainder):
        return None
    rests = wanted.type.split(wanted.constant.value)
    if any(rest >= (1 if remainder.op is ops.SREM else c) for rest, c in zip(rests, divisors)):
        return None
    if any(rests) and x.type.is_vector and not dag.machine.has(ops.UMIN, x.type):
        return None
    is_signed = remainder.op is ops.SREM
    sizes = [abs(signed(divisor, bits)) if is_signed else divisor for divisor in divisors]
    evens = [size & -size for size in sizes]
    if sizes == evens:
        return dag.rebuild(node, [x & _like(x, sizes) - 1, wanted])
    below = [(1 << bits - 1) // size * is_signed for size in sizes]
    above = [((1 << bits - is_signed) - 1 - rest) // size for size, rest in zip(sizes, rests)]
    inverses = (pow(size // even, -1, 1 << bits) for size, even in zip(sizes, evens))
    scaled = (x - _like(x, rests)) * _like(x, inverses)
    scaled += _like(x, (count * even for count, even in zip(below, evens)))
    # A multiple has its low bits clear, and the rest no greater than the number of multiples.
    limit = _like(x, ((low + high) * even for low, high, even in zip(below, above, evens)))
    is_within, has = "ule" if node.condition == "eq" else "ugt", dag.machine.has
    lacks_unsigned = not dag.machine.is_legal(dag.compare("ule", scaled, limit))
    if max(evens) == 1 and not (lacks_unsigned and has(ops.UMIN, x.type)):
        return dag.node(ops.SETCC, node.type, scaled, limit, attr=is_within)
    if x.type.is_vector and has(ops.ROTL, x.type):
        zeros = dag.apply(ops.CTTZ, _like(x, evens))
        turned = dag.apply(ops.ROTL, scaled, -zeros & bits - 1)
        return dag.node(ops.SETCC, node.type, turned, limit >> zeros, attr=is_within)
    if x.type.is_vector and not has(ops.UMIN, x.type):
        beyond = dag.compare("ugt", scaled, limit) | scaled & _like(x, evens) - 1
        return dag.rebuild(node, [beyond, dag.constant(x.type, 0)])
    nearest = dag.apply(ops.UMIN, scaled, limit) & -_like(x, evens)
    return dag.rebuild(node, [nearest, scaled])


@rules.on(ops.UREM, ops.SREM, at=Stage.PROMOTE)
def remainder_by_constant(dag: Dag, node: Node) -> Node | None:
    """rem x, c → a mask, or x - (x / c) * c."""
    x, divisors = node.operands[0], _divisors(node)
    if divisors is None:
        return None
    divisor = _like(x, divisors)
    if node.op is ops.UREM and all(map(is_power_of_two, divisors)):
        return x & divisor - 1
    return x - dag.apply(ops.UDIV if node.op is ops.UREM else ops.SDIV, x, divisor) * divisor
