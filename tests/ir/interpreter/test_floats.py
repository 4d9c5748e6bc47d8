"""Exact rounding, and the results that IR leaves open."""

import struct
from fractions import Fraction

import numpy as np
import pytest

from bv import ieee
from tests.ir.interpreter.running import answers, evaluate

QUIET, SIGNALLING, INFINITY = "0x7FF8000000000000", "0x7FF4000000000000", "0x7FF0000000000000"
NAN = "%n = fdiv float 0.0, 0.0;"
# The square of 1 + 2**-12 is 1 + 2**-11 + 2**-24, which rounds to 1 + 2**-11.
NEAR_ONE = "1.000244140625"
FUSED, UNFUSED = 2.0**-11 + 2.0**-24, 2.0**-11
NANS = [0x7FC00000, 0xFFC00001]

# The body, results that must be allowed, and results that must be refused. An integer is bits.
CHOICES = [
    ("fdiv float 0.0, 0.0", NANS, [0x7F800000, 0x7F800001, 0.0]),
    (f"fadd float {SIGNALLING}, 1.0", [*NANS, 0x7FA00000], [0x7F800000]),
    (f"fneg float {SIGNALLING}", [0xFFA00000], NANS),
    (f"{NAN} call float @llvm.fabs(float %n)", [0x7FC00001], [0xFFC00000]),
    (f"{NAN} call float @llvm.copysign(float 2.0, float %n)", [2.0, -2.0], [1.0]),
    (f"{NAN} %c = fcmp uno float %n, 0.0; uitofp i1 %c to float", [1.0], [0.0]),
    (
        f"{NAN} %p = alloca float; store float %n, ptr %p;"
        "%v = load float, ptr %p; fadd float %v, 1.0",
        NANS,
        [1.0],
    ),
    (f"{NAN} call float @llvm.minnum(float %n, float 1.0)", [1.0], NANS),
    (f"call float @llvm.minnum(float {SIGNALLING}, float 1.0)", [1.0, *NANS], [2.0]),
    ("call float @llvm.maxnum(float 0.0, float -0.0)", [0.0, -0.0], [1]),
    ("call float @llvm.maximum(float -0.0, float 0.0)", [0.0], [-0.0]),
    (f"call float @llvm.minimum(float {QUIET}, float 1.0)", NANS, [1.0]),
    (f"call float @llvm.minimumnum(float {SIGNALLING}, float 1.0)", [1.0], NANS),
    ("fadd float 1.0, -1.0", [0.0], [-0.0]),
    ("fadd nsz float 1.0, -1.0", [0.0, -0.0], [1]),
    ("%z = fadd nsz float 1.0, -1.0; fadd float %z, 3.0", [3.0], [-3.0]),
    ("fdiv nsz float 1.0, 0.0", [np.inf, -np.inf], [0.0]),
    (f"call float @llvm.fma(float {NEAR_ONE}, float {NEAR_ONE}, float -1.0)", [FUSED], [UNFUSED]),
    (
        f"call float @llvm.fmuladd(float {NEAR_ONE}, float {NEAR_ONE}, float -1.0)",
        [FUSED, UNFUSED],
        [UNFUSED + 2.0**-25],
    ),
    (f"%p = fmul float {NEAR_ONE}, {NEAR_ONE}; fsub contract float %p, 1.0", [UNFUSED], [FUSED]),
    (
        f"%p = fmul contract float {NEAR_ONE}, {NEAR_ONE}; fsub contract float 1.0, %p",
        [-FUSED, -UNFUSED],
        [FUSED],
    ),
    ("fdiv arcp float 5.0, 3.0", [0x3FD55555, 0x3FD55556], [0x3FD55554, 0x3FD55557]),
    ("fadd reassoc float 16777216.0, 1.0", [16777216.0], [16777218.0]),
    ("%s = fadd reassoc float 1000.0, 0.25; fadd reassoc float %s, -1000.0", [0.25], [0.0]),
]


def bits(number):
    return number if isinstance(number, int) else struct.unpack("I", struct.pack("f", number))[0]


@pytest.mark.parametrize(("body", "right", "wrong"), CHOICES)
def test_choices(body, right, wrong):
    [result] = evaluate("float", body).result
    judged = [result.judge([[bits(number)]]) for number in right + wrong]
    assert [each.allowed.item() for each in judged] == [True] * len(right) + [False] * len(wrong)
    assert all(each.compared.item() for each in judged)


@pytest.mark.parametrize(
    "body",
    [
        # Each step is exact in this order, but not in another.
        "%s = fadd reassoc float 0x4400000000000000, 0xC400000000000000;fadd reassoc float %s, 1.0",
        "call reassoc float @llvm.vector.reduce.fadd(float 1.0,"
        "<2 x float> <float 16777216.0, float 1.0>)",
        "call afn float @llvm.sqrt(float 4.0)",
        "fadd float undef, 1.0",
        f"call float @llvm.vector.reduce.fmax(<3 x float>"
        f"<float {SIGNALLING}, float 2.0, float 1.0>)",
    ],
)
def test_undecided(body):
    allowed, compared = evaluate("float", body).result[0].judge([[12345]])
    assert allowed.item() and not compared.item()


@pytest.mark.parametrize(
    ("type_", "body", "expected"),
    [
        ("float", f"sitofp i64 {2**60 + 2**36 + 1} to float", bits(2.0**60 + 2.0**37)),
        ("float", f"uitofp i64 {2**63 + 2**39 + 1} to float", bits(2.0**63 + 2.0**40)),
        ("float", f"sitofp i128 {-(2**100 + 2**76 + 1)} to float", bits(-(2.0**100 + 2.0**77))),
        ("half", "fptrunc double 0x3FF0020000000001 to half", 0x3C01),
        (
            "i32",
            f"%r = call {{float, i32}} @llvm.frexp(float {INFINITY});"
            "extractvalue {float, i32} %r, 1",
            "?" * 32,
        ),
        ("i32", f"{NAN} bitcast float %n to i32", "?" + "1" * 9 + "?" * 22),
    ],
)
def test_conversions(type_, body, expected):
    assert answers(evaluate(type_, body)) == [expected]


def nearest(exact, dtype):
    """Rounds a fraction to even, in whole units of the last place."""
    info = np.finfo(dtype)
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    exponent -= abs(exact) < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    rounded = round(exact / unit) * unit
    return (
        float(rounded)
        if abs(rounded) <= Fraction(float(info.max))
        else np.inf * (1 if exact > 0 else -1)
    )


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_fma_rounds_once(dtype):
    rng, info, count = np.random.default_rng(1), np.finfo(dtype), 4000

    def sparse_numbers(exponents):
        """Few set bits make ties, and near ties, common."""
        low = rng.integers(-2, 3, count) * 2.0 ** -rng.integers(1, info.nmant + 1, count)
        return np.ldexp(rng.choice([-1, 1], count) * (1 + low), exponents).astype(dtype)

    with np.errstate(all="ignore"):
        target = rng.choice([info.minexp - 3, info.minexp, 0, info.maxexp - 2], count)
        gap = rng.integers(-2, 3, count) + rng.integers(-2, 3, count) * info.nmant
        a, b, c = map(sparse_numbers, (target // 2, target - target // 2, target + gap))
        a, b, c = (each[np.isfinite(c)] for each in (a, b, c))
        results = ieee.fma(a, b, c).tolist()
    operands = zip(*(map(Fraction, each.tolist()) for each in (a, b, c)))
    assert results == [nearest(x * y + z, dtype) for x, y, z in operands]
