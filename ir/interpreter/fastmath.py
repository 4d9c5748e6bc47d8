"""Floating-point arithmetic, and the freedom that fast-math flags give it.

A result of `reassoc` arithmetic carries `terms`: a complex number whose real part bounds the size
of anything that another order could compute on the way, and whose imaginary part is a power of two
that divides all such values. While their ratio fits the significand, every order is exact.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bv import ieee
from bv.arrays import Array, ones
from ir.interpreter import floats, vectors
from ir.interpreter.integers import NO_FLAGS, Flags
from ir.interpreter.lanes import Lanes, union

FLUSHES = "flushes"
"""Is no flag of IR. A compiler takes subnormal numbers for zeros, and the processor may not."""
VALUE_FLAGS = frozenset({"nnan", "ninf", "nsz", FLUSHES})


def restrict(value: Lanes, flags: Flags) -> Lanes:
    """Applies `nnan`, `ninf` and `FLUSHES` to an operand or a result."""
    if FLUSHES in flags:
        is_tiny = (value.bits & ieee.FORMATS[value.width].infinity) == 0
        value = value.with_unknown(is_tiny & ((value.bits & ones(value.width - 1)) != 0))
    if "nnan" in flags and "ninf" in flags:
        infinity = ieee.FORMATS[value.width].infinity
        return value.poisoned((value.greatest & infinity) == infinity)
    if "nnan" in flags:
        return value.poisoned(floats.may_satisfy(np.isnan, value))
    if "ninf" in flags:
        return value.poisoned(floats.may_satisfy(np.isinf, value))
    return value


def finish(value: Lanes, flags: Flags) -> Lanes:
    """Applies `VALUE_FLAGS` to a result."""
    value = restrict(value, flags)
    return floats.either_zero(value) if "nsz" in flags else value


def add(a: Lanes, b: Lanes, flags: Flags = NO_FLAGS) -> Lanes:
    if "contract" in flags and (_may_fuse(a, flags) or _may_fuse(b, flags)):
        result = floats.compute(lambda x, y: [x + y, _fused(a, x, y), _fused(b, y, x)], a, b)
        for factors in (a.factors, b.factors):
            if factors is not None:
                result = result.with_unknown(np.isnan(factors))
    else:
        result = floats.compute(np.add, a, b)
    if "reassoc" in flags:
        return _reassociated(result, _sum(_terms(a), _terms(b)), (a, b))
    return result


def subtract(a: Lanes, b: Lanes, flags: Flags = NO_FLAGS) -> Lanes:
    return add(a, floats.negate(b), flags)


def multiply(a: Lanes, b: Lanes, flags: Flags = NO_FLAGS) -> Lanes:
    result = floats.compute(np.multiply, a, b)
    if "contract" in flags:
        x, y = _doubles(a), _doubles(b)
        # Zeros, infinities and NaNs multiply exactly. NaN factors say that they are not known.
        factors = np.where(np.isfinite(x) & np.isfinite(y) & (x != 0) & (y != 0), _pair(x, y), 0)
        unsure = (_varies(a) | _varies(b)) & ~(_is_nan(a) | _is_nan(b))
        result.factors = np.where(unsure, np.nan, factors)
    if "reassoc" in flags:
        return _reassociated(result, _product(_terms(a), _terms(b)), (a, b))
    return result


def divide(a: Lanes, b: Lanes, flags: Flags, by_constant: bool) -> Lanes:
    if "nsz" in flags:
        b = floats.either_zero(b)
    if "arcp" not in flags:
        result = floats.compute(np.divide, a, b)
    else:
        result = floats.compute(lambda x, y: [x / y, x * (1 / y)], a, b)
        # LLVM takes either flag as leave to refine a hardware estimate of the reciprocal.
        if not by_constant and ("afn" in flags or "ninf" in flags):
            return approximate(result)
    if "reassoc" not in flags and "arcp" not in flags:
        return result
    divisor = _terms(b)
    inverse = np.where(divisor.real == divisor.imag, 1 / divisor.real, np.inf)
    terms = _product(_terms(a), _pair(inverse, np.minimum(inverse, 1)))
    return _reassociated(result, terms, (a, b) if "reassoc" in flags else (b,))


def multiply_add(a: Lanes, b: Lanes, c: Lanes, flags: Flags, must_fuse: bool) -> Lanes:
    if "reassoc" not in flags and c.factors is None and _is_exact_product(a, b):
        return floats.compute(lambda x, y, z: x * y + z, a, b, c)
    if must_fuse and "reassoc" not in flags:
        return floats.compute(ieee.fma, a, b, c)
    result = floats.compute(lambda x, y, z: [ieee.fma(x, y, z), x * y + z], a, b, c)
    if "contract" in flags and c.factors is not None:
        # Split in two, its sum may be fused with the other product instead.
        result = result.with_unknown((c.factors != 0) & ~_is_exact(_factor_terms(c), c.width))
    if a.width == 16:
        # Without half arithmetic, the product is kept as a float and the sum is rounded twice.
        twice = floats.compute(lambda x, y, z: (x.astype("f") * y + z).astype("e"), a, b, c)
        result = result.with_unknown((twice.bits ^ result.bits) & ~result.unknown_bits)
    if "reassoc" not in flags:
        return result
    return _reassociated(result, _sum(_product(_terms(a), _terms(b)), _terms(c)), (a, b, c))


def _is_exact_product(a: Lanes, b: Lanes) -> bool:
    """In every lane, so that the slow work of fusing it can be spared."""
    if a.width == 16 or a.unknown is not None or b.unknown is not None:
        return False
    x, y = _doubles(a), _doubles(b)
    parts = (x * y,) if a.width == 32 else (x, y)
    return not any(np.count_nonzero(each.astype(np.float32) != each) for each in parts)


def square_root(a: Lanes, flags: Flags) -> Lanes:
    result = floats.compute(np.sqrt, a)
    if "afn" in flags:
        return approximate(result)
    if "reassoc" not in flags:
        return result
    # Its square may be taken for the operand, so no arithmetic on it counts as exact.
    return replace(result, terms=np.full(a.bits.shape, complex(np.inf, 1)))


def approximate(value: Lanes) -> Lanes:
    return value.with_unknown(np.ones(value.bits.shape, bool))


def accumulate(name: str, start: Lanes, vector: Lanes, flags: Flags) -> Lanes:
    """An `fadd` or `fmul` reduction: in order, unless the flags say `reassoc`."""
    combine = add if name == "fadd" else multiply
    if "reassoc" in flags:
        return vectors.fold(lambda x, y: combine(x, y, flags), vectors.join(vector, start))
    for lane in range(vector.count):
        start = restrict(combine(start, vector[lane : lane + 1], flags), flags)
    return start


def reduce_extreme(name: str, vector: Lanes) -> Lanes:
    result = vectors.fold(lambda x, y: floats.extreme(name, x, y), vector)
    if name.endswith("imum") or vector.count <= 2:
        return result
    # A signalling NaN may swallow whichever lanes it meets first.
    signals = floats.may_satisfy(
        lambda x: ieee.is_signalling(ieee.bits_of(x), vector.width), vector
    )
    return result.with_unknown(signals.any(axis=1, keepdims=True))


def _may_fuse(value: Lanes, flags: Flags) -> bool:
    """In a reassociable chain, which is decided only if exact, fusing makes no difference."""
    if value.factors is None:
        return False
    if "reassoc" not in flags or value.terms is None:
        return True
    return bool((value.factors.astype(bool) & (value.terms.real == 0)).any())


def _fused(product: Lanes, rounded: Array, addend: Array) -> Array:
    if product.factors is None:
        return rounded + addend
    x, y = (part.astype(addend.dtype) for part in (product.factors.real, product.factors.imag))
    return np.where(product.factors == 0, rounded + addend, ieee.fma(x, y, addend))


def _doubles(value: Lanes) -> Array:
    return ieee.floats(value.bits).astype(np.float64)


def _is_nan(value: Lanes) -> Array:
    return ieee.is_nan(value.least, value.width)


def _varies(value: Lanes) -> Array:
    """The lanes in which more is unknown than the sign of a zero."""
    return value.has_unknown & ((value.greatest & ones(value.width - 1)) != 0)


def _pair(real: Array, imaginary: Array) -> Array:
    pair = real.astype(np.complex128)
    pair.imag = imaginary
    return pair


def _own_terms(numbers: Array) -> Array:
    return _pair(abs(numbers), ieee.granule(numbers))


def _factor_terms(value: Lanes) -> Array:
    assert value.factors is not None
    return _product(_own_terms(value.factors.real), _own_terms(value.factors.imag))


def _terms(value: Lanes) -> Array:
    if value.terms is not None and value.terms.all():
        return value.terms
    own = _own_terms(np.where(_varies(value), np.inf, _doubles(value)))
    return own if value.terms is None else np.where(value.terms == 0, own, value.terms)


def _sum(a: Array, b: Array) -> Array:
    return _pair(a.real + b.real, np.minimum(a.imag, b.imag))


def _product(a: Array, b: Array) -> Array:
    """Counts 1 among the factors, so as to bound the product of any few of them too."""
    size = np.maximum(a.real, 1) * np.maximum(b.real, 1)
    return _pair(size, np.minimum(a.imag, 1) * np.minimum(b.imag, 1))


def _is_exact(terms: Array, width: int) -> Array:
    fits = terms.real < terms.imag * 2.0 ** ieee.FORMATS[width].precision
    return fits & (terms.real <= float(np.finfo(f"f{width // 8}").max))


def _reassociated(result: Lanes, terms: Array, operands: Sequence[Lanes]) -> Lanes:
    """One operation alone has no other order. A chain is decided where every order is exact."""
    chained = None
    for operand in operands:
        if operand.terms is not None:
            chained = union(chained, operand.terms != 0)
    if chained is not None:
        result = floats.either_zero(result, chained)
        result = result.with_unknown(chained & ~_is_exact(terms, result.width))
    return replace(result, terms=terms)
