"""The operations that terms are made of. There are few, so that equal values look alike."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, Literal, TypeAlias, get_args

Detail: TypeAlias = tuple[int, ...]
Builder: TypeAlias = Callable[[int, Sequence[Any], Detail], Any]
"""From a width, operands and a detail to a simplified term."""

_numbers = count()


class Op:
    __slots__ = ("build", "commutes", "is_sliced", "name", "number")
    build: Builder

    def __init__(self, name: str, *, commutes: bool = False, is_sliced: bool = False) -> None:
        self.name, self.number, self.commutes = name, next(_numbers), commutes
        self.is_sliced = is_sliced
        """Whether some slices of its result are worked out from slices of its operands."""

    def __repr__(self) -> str:
        return self.name


CONSTANT = Op("constant")
VARIABLE = Op("variable")
MEMORY = Op("memory")
"""All the bytes of one unknown memory, with the operand as the address of the middle one. It is
only ever sliced."""
SLICE = Op("slice")
"""The detail is the lowest bit."""
CONCAT = Op("concat", is_sliced=True)
"""From the lowest part up. The detail has the bit at which each starts."""
REPEAT = Op("repeat")
"""Copies of one bit."""

AND = Op("and", commutes=True, is_sliced=True)
OR = Op("or", commutes=True, is_sliced=True)
XOR = Op("xor", commutes=True, is_sliced=True)
SELECT = Op("select", is_sliced=True)
EQUAL = Op("equal", commutes=True)
BELOW = Op("below")
"""Unsigned. Signed comparisons flip the top bits."""
MINIMUM = Op("minimum", commutes=True)
"""Unsigned. The other three extremes flip bits."""

SUM = Op("sum", is_sliced=True)
"""The detail has a constant, and then a weight for each operand."""
PRODUCT = Op("product", commutes=True, is_sliced=True)
QUOTIENT = Op("quotient")
"""Unsigned, and zero if the divisor is."""
SHL, LSHR, ASHR = Op("shl"), Op("lshr"), Op("ashr")
"""An amount of the width or more shifts every bit out."""

# Every NaN that these give is the positive quiet one with no payload.
FADD, FMUL = Op("fadd", commutes=True), Op("fmul", commutes=True)
FDIV, FMA, FSQRT = Op("fdiv"), Op("fma"), Op("fsqrt")
FROUND, FCONVERT = Op("fround"), Op("fconvert")
"""The detail is an index into `ROUNDINGS`."""
ARITHMETIC = (FADD, FMUL, FDIV, FMA, FSQRT, FROUND, FCONVERT)
FROM_INT, TO_INT = Op("from_int"), Op("to_int")
"""The detail says whether the integer is signed."""
FLESS, FEQUAL, IS_NAN = Op("fless"), Op("fequal", commutes=True), Op("is_nan")
WITH_NAN = Op("with_nan")
"""The first operand, or if that is a NaN, the quiet NaN with the second's sign and payload."""

SEALED = Op("sealed")
"""Its operand, which simplification does not see. It is only ever evaluated."""

Rounding: TypeAlias = Literal["roundeven", "floor", "ceil", "trunc", "round", "odd"]
ROUNDINGS: tuple[Rounding, ...] = get_args(Rounding)

MIDDLE = 1 << 63
"""How many bytes of a `MEMORY` lie below its operand."""
