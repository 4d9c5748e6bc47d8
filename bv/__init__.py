"""Terms over bit vectors: simplified as they are built, run on NumPy batches, or solved.

    a, b = bv.variable("a", 128), bv.variable("b", 128)
    sums = bv.concat(x + y for x, y in zip(bv.lanes(a, 32), bv.lanes(b, 32)))
    assert sums[32:40] is a[32:40] + b[32:40]

    values = bv.Values(count)
    values.assign(a, rows_of_bytes), values.assign(b, more_rows)
    values.bytes(sums), values.numbers(bv.ult(sums[:32], 7))

A truth value is one bit, and a float is its bits. Terms have `& | ^ ~ + - * << >>`, with a plain
integer allowed on the right, and `x[3]`, `x[-1]` and `x[8:16]` for bits from the lowest. `==` and
`is` compare structure; `bv.eq` is the term that compares values. `x.value` is the unsigned number
of a constant, and otherwise None.
"""

from bv.arithmetic import absolute, ashr, sdiv, sext, srem, total, udiv, urem, zext
from bv.comparisons import eq, ne, select, sle, slt, smax, smin, ule, ult, umax, umin
from bv.evaluation import Values
from bv.floats import (
    fabs,
    fadd,
    fconvert,
    fdiv,
    feq,
    fits_int,
    fle,
    flt,
    fma,
    fmul,
    fneg,
    from_int,
    fround,
    fsqrt,
    fsub,
    is_infinite,
    is_nan,
    is_signalling,
    is_zero,
    quiet_nan,
    to_int,
    with_nan,
)
from bv.logic import all_of, any_of, conjuncts, implies
from bv.ops import Rounding
from bv.slices import base_and_offset, concat, read, repeat
from bv.term import FALSE, TRUE, Term, constant, substitute, variable, variables_of, walk
from bv.words import (
    add_overflows,
    add_saturated,
    carryless_product,
    difference,
    extend,
    funnel_left,
    funnel_right,
    lanes,
    leading_zeros,
    mul_overflows,
    multiply_high,
    pick,
    popcount,
    reverse,
    saturate,
    sub_overflows,
    sub_saturated,
    trailing_zeros,
)

__all__ = [
    "FALSE",
    "Rounding",
    "TRUE",
    "Term",
    "Values",
    "absolute",
    "add_overflows",
    "add_saturated",
    "all_of",
    "any_of",
    "ashr",
    "base_and_offset",
    "carryless_product",
    "concat",
    "conjuncts",
    "constant",
    "difference",
    "eq",
    "extend",
    "fabs",
    "fadd",
    "fconvert",
    "fdiv",
    "feq",
    "fits_int",
    "fle",
    "flt",
    "fma",
    "fmul",
    "fneg",
    "from_int",
    "fround",
    "fsqrt",
    "fsub",
    "funnel_left",
    "funnel_right",
    "implies",
    "is_infinite",
    "is_nan",
    "is_signalling",
    "is_zero",
    "lanes",
    "leading_zeros",
    "mul_overflows",
    "multiply_high",
    "ne",
    "pick",
    "popcount",
    "quiet_nan",
    "read",
    "repeat",
    "reverse",
    "saturate",
    "sdiv",
    "select",
    "sext",
    "sle",
    "slt",
    "smax",
    "smin",
    "srem",
    "sub_overflows",
    "sub_saturated",
    "substitute",
    "to_int",
    "total",
    "trailing_zeros",
    "udiv",
    "ule",
    "ult",
    "umax",
    "umin",
    "urem",
    "variable",
    "variables_of",
    "walk",
    "with_nan",
    "zext",
]
