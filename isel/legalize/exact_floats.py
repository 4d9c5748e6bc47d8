"""`fma` and `frem`, exact and with no branch, where other compilers call a library."""

from __future__ import annotations

from dag import floats, ops
from dag.exponents import exponent_of, normalize, power_of_two, scale
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import f64, i64, ones

rules = Rules()
_FRACTION = floats.FRACTION_BITS[64]
_LEAST_EXPONENT = 1 - floats.exponent_bias(64)
_FAR_APART = 200
"""A term this many binades below another counts only by its sign."""


def _add(x: Node, y: Node) -> Node:
    return x.dag.apply(ops.FADD, x, y)


def _subtract(x: Node, y: Node) -> Node:
    return x.dag.apply(ops.FSUB, x, y)


def _multiply(x: Node, y: Node) -> Node:
    return x.dag.apply(ops.FMUL, x, y)


def _as_double(x: Node) -> Node:
    return x if x.type.bits == 64 else x.dag.node(ops.FP_EXTEND, x.type.with_bits(64, True), x)


def _exact_sum(x: Node, y: Node) -> tuple[Node, Node]:
    """The rounded sum and its error, after Knuth."""
    total = _add(x, y)
    y_part = _subtract(total, x)
    return total, _add(_subtract(x, _subtract(total, y_part)), _subtract(y, y_part))


def _halves(x: Node) -> tuple[Node, Node]:
    """Two numbers of 26 bits that add up to x."""
    high = (x.as_integer() + (1 << 26) & -1 << 27).bitcast(x.type)
    return high, _subtract(x, high)


def _exact_product(x: Node, y: Node) -> tuple[Node, Node]:
    """The rounded product and its error, after Dekker."""
    product = _multiply(x, y)
    first, *others = (_multiply(a, b) for a in _halves(x) for b in _halves(y))
    error = _subtract(first, product)
    for term in others:
        error = _add(error, term)
    return product, error


def _inexact(error: Node) -> Node:
    """1 or 0. An infinite sum has NaN for its error, and is exact."""
    return error.dag.mask("one", error, error.dag.real(error.type, 0)) & 1


def _to_odd(total: Node, error: Node, wanted: Node, even: Node | int = 0) -> Node:
    """Where `wanted` is 1, the odd one of the two numbers around an exact sum, or the even one."""
    raw = total.as_integer()
    toward_zero = raw - ((raw ^ error.as_integer()) >> 63 & wanted)
    return ((toward_zero + even | wanted) - even).bitcast(total.type)


def _sum_to_odd(x: Node, y: Node) -> Node:
    """Its last bit says whether anything was lost, so rounding it again does no harm."""
    total, error = _exact_sum(x, y)
    return _to_odd(total, error, _inexact(error))


@rules.on(ops.FMA, at=Stage.PROMOTE)
def fuse_through_double(dag: Dag, node: Node) -> Node | None:
    """fma of floats → their exact product as a double, and a sum rounded to odd."""
    if dag.machine.has(ops.FMA, node.type):
        return None
    x, y, z = map(_as_double, node.operands)
    if node.type.bits == 32:
        return dag.node(ops.FP_ROUND, node.type, _sum_to_odd(_multiply(x, y), z))
    return _add(_multiply(x, y), z) if x.op is y.op is ops.FP_EXTEND else None


@rules.on(ops.FMA, at=Stage.PROMOTE)
def fuse_doubles(dag: Dag, node: Node) -> Node | None:
    """fma of doubles → exact products and sums of the significands, and one scaling."""
    if dag.machine.has(ops.FMA, node.type):
        return None
    (x, x_exponent), (y, y_exponent), (z, z_exponent) = map(normalize, node.operands)
    exponent = dag.apply(ops.SMAX, x_exponent + y_exponent, z_exponent - _FAR_APART)
    gap = dag.apply(ops.SMAX, z_exponent - exponent, -_FAR_APART)
    product, product_error = _exact_product(x, y)
    total, total_error = _exact_sum(product, _multiply(z, power_of_two(gap, z.type)))
    total, error = _exact_sum(total, _sum_to_odd(total_error, product_error))
    # Scaling rounds a subnormal result again. If that drops one bit, the even neighbour is the
    # answer, and if it drops more, the odd one leads to it.
    dropped = _LEAST_EXPONENT - exponent - exponent_of(total)
    some, one = (dag.resize(dag.mask(c, dropped, n) & 1, 64) for c, n in (("sgt", 0), ("eq", 1)))
    result = scale(_to_odd(total, error, _inexact(error) & some, one), exponent)
    is_special = dag.compare("uno", error, error) | dag.compare("oeq", product, dag.real(z.type, 0))
    return dag.select(is_special, _add(product, node.operands[2]), result)


def _product_modulo(a: Node, b: Node, modulus: Node) -> Node:
    """Congruent to a * b, and within four moduli of zero: the quotient is only estimated."""
    dag = a.dag
    x, y, divisor = (dag.node(ops.SINT_TO_FP, f64, value) for value in (a, b, modulus))
    quotient = dag.node(ops.FP_TO_SINT, i64, dag.apply(ops.FDIV, _multiply(x, y), divisor))
    return a * b - quotient * modulus


@rules.on(ops.FREM, at=Stage.PROMOTE)
def remainder_by_squaring(dag: Dag, node: Node) -> Node | None:
    """frem → that of the significands, times a power of two found by repeated squaring."""
    x, y = (_as_double(dag.freeze(operand)) for operand in node.operands)
    (x_unit, x_exponent), (y_unit, y_exponent) = normalize(x), normalize(y)
    dividend, modulus = (
        unit.as_integer() & ones(_FRACTION) | 1 << _FRACTION for unit in (x_unit, y_unit)
    )
    gap, squarings = dag.resize(x_exponent - y_exponent, 64), 6 if node.type is f64 else 3
    power = dag.constant(i64, 1) << (dag.apply(ops.UMIN, gap >> squarings, _FRACTION - 1))
    for bit in reversed(range(squarings)):
        square = _product_modulo(power, power, modulus)
        power = dag.apply(ops.SREM, square << (gap >> bit & 1), modulus)
    rest = dag.apply(ops.UREM, _product_modulo(dividend, power, modulus) + (modulus << 4), modulus)
    size = scale(dag.node(ops.SINT_TO_FP, f64, rest), y_exponent - _FRACTION)
    is_small = dag.compare("olt", dag.apply(ops.FABS, x), dag.apply(ops.FABS, y))
    result = dag.select(is_small, x, dag.apply(ops.FCOPYSIGN, size, x))
    is_invalid = dag.compare("ueq", y, _subtract(x, x))
    result = dag.select(is_invalid, dag.real(f64, float("nan")), result)
    return result if node.type is f64 else dag.node(ops.FP_ROUND, node.type, result)
