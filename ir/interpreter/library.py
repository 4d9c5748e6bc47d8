"""The functions of the C library that compilers know by name."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bv.arrays import Array
from ir.interpreter import strings
from ir.interpreter.context import Operation
from ir.interpreter.operations import operation_for
from ir.intrinsics import base_name
from ir.types import DOUBLE, FLOAT, I32, I64, PTR, VOID, FunctionType
from ir.values import Function, Instruction, Scalar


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

_ARITIES = dict.fromkeys("pow atan2 hypot copysign fmin fmax fmod".split(), 2) | {"fma": 3}
_INTRINSICS = {"fmin": "minnum", "fmax": "maxnum", "fmod": ""} | {
    name: name
    for name in """sqrt fabs floor ceil trunc round roundeven rint nearbyint copysign fma ldexp
    lrint llrint lround llround""".split()
}
"""The functions of libm that have one right result, with the intrinsic that each equals."""
_BYTE_FUNCTIONS = {
    **dict.fromkeys(("memcpy", "memmove"), FunctionType(PTR, (PTR, PTR, I64))),
    **dict.fromkeys(("memset", "memchr"), FunctionType(PTR, (PTR, I32, I64))),
    **dict.fromkeys(("memcmp", "bcmp"), FunctionType(I32, (PTR, PTR, I64))),
    "strlen": FunctionType(I64, (PTR,)),
}
_OTHERS = re.compile(
    r"""(__)?(is(ascii|digit)|toascii|(l|ll|c)?abs|ffsl{0,2}|flsl{0,2}|(hton|ntoh)[ls]|ato(f|i|ll?)
    |b(copy|zero)|mem(cpy|move|set|[cp]cpy|rchr|align|set_pattern\d+)|wcslen|nan|fwrite
    |st[rp][nl]?(len|cpy|cat|cmp|casecmp|dup)|str(r?chr|c?spn|pbrk|str|to(f|d|ld|u?ll?))
    |(small_|v)?(f|s|sn|i|fi|si)?printf|f?put(s|c|char)|(m|c|re|v|pv|aligned_)alloc(array)?
    |posix_memalign|free|frexp|modf|scalbl?n|i?logb|fdim|rem(ainder|quo)|next(after|toward)
    |f(min|max)imum(_num)?|(sin|cos)pi|abort|_?[eE]xit|atexit|(sig|_)?setjmp|v?fork
    )[fl]?(_chk|_unlocked)?
    |__\w+_finite|__(cxa|atomic|sync|kmpc)_\w+|__\w+[sdth][fi]\d?|_Z(n[aw]|d[al])\w+""",
    re.VERBOSE,
)


def _libm_name(callee: Function, names: Container[str]) -> str | None:
    """Without the suffix for its type."""
    for name, width in ((callee.name, 64), (callee.name.removesuffix("f"), 32)):
        if name in names and symbol_of(name, width) == callee.name:
            if callee.signature == signature_of(name, width):
                return name
    return None


def math_function(callee: Function) -> str | None:
    """Which of the approximate functions it stands for."""
    names = {*APPROXIMATE, "sincos"}
    name = base_name(callee.name).removeprefix("llvm.")
    return name if callee.name.startswith("llvm.") and name in names else _libm_name(callee, names)


def intrinsic_for(callee: Function) -> str | None:
    """The one that a function of libm equals, without `llvm.`."""
    name = _libm_name(callee, _INTRINSICS)
    return name and _INTRINSICS[name] or None


def exact_operation(call: Instruction, caller: Function) -> Operation | None:
    """For a function that has no body here, and one right result."""
    callee = call.callee
    if not isinstance(callee, Function) or callee.is_definition:
        return None
    if tuple(each.type for each in call.operands) != callee.signature.parameters:
        return None
    if name := _libm_name(callee, _INTRINSICS):
        intrinsic = replace(callee, name=f"llvm.{_INTRINSICS[name]}") if name != "fmod" else None
        return operation_for(
            replace(call, callee=intrinsic, opcode="call" if intrinsic else "frem")
        )
    if _BYTE_FUNCTIONS.get(callee.name) != callee.signature:
        return None
    # Only the sign of a comparison is fixed, and for bcmp not even that.
    if callee.name.endswith("cmp") and not uses_only_sign(call, caller):
        return None
    return strings.OPERATIONS[callee.name]


def uses_only_sign(comparison: Instruction, caller: Function) -> bool:
    assert isinstance(comparison.callee, Function)
    users = (x for block in caller.blocks for x in block.instructions if comparison in x.operands)
    return all(_tests_sign(each, comparison.callee.name) for each in users)


def _tests_sign(user: Instruction, name: str) -> bool:
    other = user.operands[-1]
    test = user.predicate or user.opcode, other.bits if isinstance(other, Scalar) else None
    signs = [("slt", 0), ("sgt", 0), ("sle", 0), ("sge", 0), ("slt", 1), ("sgt", 2**32 - 1)]
    return test in [("eq", 0), ("ne", 0), *[*signs, ("lshr", 31)] * (name != "bcmp")]


def is_known(callee: Function) -> bool:
    """Whether a compiler may put its own idea of the function in place of a call."""
    name, names = callee.name, {*APPROXIMATE, *_INTRINSICS, "sincos"}
    is_math = name in names or (name[-1:] in "fl" and name[:-1] in names)
    return is_math or name in _BYTE_FUNCTIONS or bool(_OTHERS.fullmatch(name))


def signature_of(name: str, width: int) -> FunctionType:
    type_ = FLOAT if width == 32 else DOUBLE
    if name == "sincos":
        return FunctionType(VOID, (type_, PTR, PTR))
    if name in ("powi", "ldexp"):
        return FunctionType(type_, (type_, I32))
    return FunctionType(I64 if re.match("ll?r", name) else type_, (type_,) * _ARITIES.get(name, 1))


def symbol_of(name: str, width: int) -> str:
    if name == "powi":
        return "__powisf2" if width == 32 else "__powidf2"
    return name + "f" * (width == 32)


SYMBOLS = frozenset(symbol_of(x, width) for x in (*APPROXIMATE, "sincos") for width in (32, 64))


def approximate(name: str, *numbers: Array) -> Array:
    """In the type of the first operand."""
    return APPROXIMATE[name](*(each.astype(np.float64) for each in numbers)).astype(
        numbers[0].dtype
    )
