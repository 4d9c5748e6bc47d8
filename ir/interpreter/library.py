"""The functions of the C library that compilers know by name."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ir.interpreter import floats
from ir.interpreter.bits import Array
from ir.interpreter.context import Operation, pure
from ir.interpreter.intrinsics import INTRINSICS
from ir.intrinsics import base_name
from ir.types import DOUBLE, FLOAT, I32, PTR, VOID, FunctionType
from ir.values import Function


def _of_each(function: Callable[[float], float]) -> Callable[[Array], Array]:
    def one(number: float) -> float:
        with suppress(ValueError, OverflowError):
            return function(number)
        return math.nan

    return np.vectorize(one, otypes=[float])


_UNARY: dict[str, Callable[..., Array]] = {
    **{name: getattr(np, name) for name in "sin cos tan sinh cosh tanh cbrt".split()},
    **{name: getattr(np, name) for name in "exp exp2 expm1 log log2 log10 log1p".split()},
    **{f"a{name}": getattr(np, f"arc{name}") for name in "sin cos tan sinh cosh tanh".split()},
    "exp10": lambda x: 10.0**x,
    "erf": _of_each(math.erf),
    "tgamma": _of_each(math.gamma),
}
APPROXIMATE = _UNARY | {"pow": np.power, "powi": np.power, "atan2": np.arctan2, "hypot": np.hypot}
"""No standard fixes their last bits. NumPy's values keep what LLVM knows, such as signs."""
SYMMETRIC = frozenset("sin cos tan sinh cosh tanh asin atan asinh atanh cbrt erf".split())

_EXACT: dict[str, Operation] = {
    **{
        name: INTRINSICS[name]
        for name in "sqrt fabs floor ceil trunc round roundeven rint nearbyint copysign fma".split()
    },
    "fmin": INTRINSICS["minnum"],
    "fmax": INTRINSICS["maxnum"],
    "fmod": pure(floats.compute, np.fmod),
}
_ARITIES = dict.fromkeys("pow atan2 hypot copysign fmin fmax fmod".split(), 2) | {"fma": 3}
_UNMODELLED = re.compile(
    r"""(__)?(is(ascii|digit)|toascii|(l|ll|c)?abs|ffsl{0,2}|flsl{0,2}|(hton|ntoh)[ls]|ato\w+|nan
    |b(cmp|copy|zero)|mem\w+|st[rp]\w+|wcs\w+|(small_|v)?(f|s|sn|i|fi|si)?printf|f?put(s|c|char)
    |fwrite|(m|c|re|v|pv|aligned_)alloc(array)?|posix_memalign|free|l{0,2}(rint|round)|ldexp|frexp
    |modf|scalbl?n|i?logb|fdim|rem(ainder|quo)|next(after|toward)|f(min|max)imum(_num)?|(sin|cos)pi
    |abort|_?[eE]xit|atexit|(sig|_)?setjmp|v?fork)[fl]?(_chk|_unlocked)?
    |__\w+_finite|__(cxa|atomic|sync|kmpc|aeabi)_\w+|__\w+[sdth][fi]\d?|_Z(n[aw]|d[al])\w+""",
    re.VERBOSE,
)


class Math(NamedTuple):
    """A call that stands for a function of libm."""

    name: str
    """Without the suffix for its type."""
    exact: Operation | None


def math_function(callee: Function) -> Math | None:
    if callee.name.startswith("llvm."):
        name = base_name(callee.name).removeprefix("llvm.")
        return Math(name, None) if name in APPROXIMATE or name == "sincos" else None
    for name, type_ in ((callee.name, DOUBLE), (callee.name.removesuffix("f"), FLOAT)):
        if callee.signature == signature_of(name, type_.bits) and name != "powi":
            if name in APPROXIMATE or name in _EXACT or name == "sincos":
                return Math(name, _EXACT.get(name))
    return None


def is_known(callee: Function) -> bool:
    """Whether a compiler may put its own idea of the function in place of a call."""
    names = {*APPROXIMATE, *_EXACT, "sincos"}
    is_math = callee.name in names or (callee.name[-1:] in "fl" and callee.name[:-1] in names)
    return is_math or bool(_UNMODELLED.fullmatch(callee.name))


def signature_of(name: str, width: int) -> FunctionType:
    type_ = FLOAT if width == 32 else DOUBLE
    if name == "sincos":
        return FunctionType(VOID, (type_, PTR, PTR))
    return FunctionType(type_, (type_, I32) if name == "powi" else (type_,) * _ARITIES.get(name, 1))


def symbol_of(name: str, width: int) -> str:
    if name == "powi":
        return "__powisf2" if width == 32 else "__powidf2"
    return name + "f" * (width == 32)


SYMBOLS = frozenset(
    symbol_of(name, width) for name in (*APPROXIMATE, *_EXACT, "sincos") for width in (32, 64)
)


def approximate(name: str, *numbers: Array) -> Array:
    """In the type of the first operand."""
    return APPROXIMATE[name](*(each.astype(np.float64) for each in numbers)).astype(
        numbers[0].dtype
    )
