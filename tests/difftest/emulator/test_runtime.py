"""The runtime routines against exact arithmetic, and as llc calls them."""

import math
import operator
import platform
import random
from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np
import pytest

import dagsim
from difftest.emulator import (
    BUFFERS,
    Batch,
    HostCannotRun,
    Image,
    Machine,
    ModelMachine,
    NativeMachine,
    Region,
)
from difftest.emulator.layout import IMAGE
from difftest.emulator.runtime import routine
from tests.needs import require

INTEGER_ARGUMENTS = {"x86-64": "rdi rsi rdx rcx r8", "aarch64": "x0 x1 x2 x3 x4"}
RESULTS = {"x86-64": ("rax", "rdx", "xmm0"), "aarch64": ("x0", "x1", "v0")}
VECTORS = {"x86-64": "xmm", "aarch64": "v"}
# Sixty-four lanes then take less than 16,000.
MOST_STEPS = 200

each_c_type = pytest.mark.parametrize(("dtype", "f"), [(np.float32, "f"), (np.float64, "")])
each_format = pytest.mark.parametrize(
    ("dtype", "mode"), [(np.float16, "hf"), (np.float32, "sf"), (np.float64, "df")]
)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


class Call:
    """Arrays of floats are passed in vector registers, and lists of integers in general ones."""

    def __init__(self, architecture, engine, name, *arguments, memory=None):
        general, vector = iter(INTEGER_ARGUMENTS[architecture].split()), iter(range(8))
        registers = {}
        for values in arguments:
            if isinstance(values, list):
                register, values = next(general), np.array([n % 2**64 for n in values], np.uint64)
            elif values.dtype.kind == "f":
                register = f"{VECTORS[architecture]}{next(vector)}"
            else:
                register = next(general)
            registers[register] = np.ascontiguousarray(values[:, None]).view(np.uint8)
        regions = [] if memory is None else [Region(BUFFERS.start, memory.view(np.uint8)[None])]
        batch = Batch(len(arguments[0]), registers, regions=regions, step_limit=MOST_STEPS)
        image = Image(architecture, routine(architecture, name), symbols={"f": IMAGE.start})
        try:
            outcome = engine(image).call("f", batch, RESULTS[architecture])
        except HostCannotRun as error:
            pytest.skip(str(error))
        assert not outcome.status.any(), name
        self.low, self.high, self.vector = (outcome.registers[x] for x in RESULTS[architecture])
        self.memory = outcome.memory[0] if regions else None

    def floats(self, dtype):
        return self.vector.view(dtype)[:, 0]

    def wide(self):
        return [int.from_bytes(row, "little") for row in np.hstack([self.low, self.high])]


@pytest.fixture(
    params=[*product(["x86-64", "aarch64"], [Machine, ModelMachine]), ("x86-64", NativeMachine)],
    ids=lambda pair: f"{pair[0]}-{pair[1].__name__}",
)
def call(request):
    if NativeMachine in request.param and (platform.system(), platform.machine()) != (
        "Linux",
        "x86_64",
    ):
        pytest.skip("the host is not x86-64 Linux")
    return partial(Call, *request.param)


def edges(dtype):
    """Both signs of zero, subnormals, ties, the greatest number, infinity and both NaNs."""
    info, bits = np.finfo(dtype), f"u{np.dtype(dtype).itemsize}"
    numbers = [0, info.smallest_subnormal * 3, info.tiny, 0.5, 1, 1.5, 2.5, 360, 2.0**info.nmant]
    middle = np.array([*numbers, np.inf], dtype).view(bits)
    positive = np.concatenate([middle, middle + 1, middle[1:] - 1]).view(dtype)
    positive = np.append(positive, dtype(np.nan))
    return np.concatenate([positive, -positive])


def any_bits(dtype, count, seed=0):
    return np.frombuffer(random.Random(seed).randbytes(count * np.dtype(dtype).itemsize), dtype)


def samples(dtype):
    moderate = np.random.default_rng(0).standard_normal(130) * 2.0 ** np.arange(-3, 127)
    return np.concatenate([edges(dtype), any_bits(dtype, 200), moderate.astype(dtype)])


def pairs(dtype):
    first, second = (each.ravel() for each in np.meshgrid(edges(dtype), edges(dtype)))
    return np.append(first, any_bits(dtype, 400, 1)), np.append(second, any_bits(dtype, 400, 2))


def rounded(exact, dtype):
    """To nearest, with ties to even."""
    info, size = np.finfo(dtype), abs(Fraction(exact))
    # Every denominator is a power of two.
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    last_place = Fraction(2) ** (max(exponent, int(info.minexp)) - int(info.nmant))
    nearest = round(size / last_place) * last_place
    return (math.inf if nearest > float(info.max) else float(nearest)) * (-1 if exact < 0 else 1)


def assert_same(got, expected):
    """`hex` tells the zeros apart, and not the NaNs."""
    assert [x.hex() for x in got.tolist()] == [float(x).hex() for x in expected]


def signed(number):
    return (number + 2**127) % 2**128 - 2**127


def halves(numbers):
    return [n % 2**64 for n in numbers], [n >> 64 for n in numbers]


def wide_numbers(count):
    rng = random.Random(count)
    ends = [2**n + step for n in (0, 63, 64, 126, 127) for step in (-1, 0, 1)]
    numbers = ends + [rng.getrandbits(rng.randint(1, 128)) for _ in range(count)]
    return numbers + [-n % 2**128 for n in numbers]


def half_away(x):
    return int(Fraction(x) + Fraction(1 if x > 0 else -1, 2))


@each_c_type
def test_rounding(call, dtype, f):
    x = samples(dtype)
    ways = {"floor": math.floor, "ceil": math.ceil, "trunc": int, "round": half_away}
    for name, whole in (ways | dict.fromkeys(("rint", "nearbyint", "roundeven"), round)).items():
        expected = [math.copysign(whole(v), v) if math.isfinite(v) else v for v in x.tolist()]
        assert_same(call(name + f, x).floats(dtype), expected)
    x = x[abs(x) < 2**63]
    for long, (name, whole) in product(("l", "ll"), (("round", half_away), ("rint", round))):
        got = call(long + name + f, x).low.view(np.int64)[:, 0]
        assert got.tolist() == list(map(whole, x.tolist()))


@each_c_type
def test_square_root_and_fused_multiply_add(call, dtype, f):
    assert_same(call(f"sqrt{f}", samples(dtype)).floats(dtype), np.sqrt(samples(dtype)))
    a, b = np.random.default_rng(0).standard_normal((2, 50)).astype(dtype)
    c = -a * b
    exact = [Fraction(x) * Fraction(y) + Fraction(z) for x, y, z in np.array([a, b, c]).T.tolist()]
    assert_same(call(f"fma{f}", a, b, c).floats(dtype), [rounded(x, dtype) for x in exact])


@each_c_type
def test_fmod(call, dtype, f):
    def remainder(x, y):
        if not math.isfinite(x) or math.isnan(y) or y == 0:
            return math.nan
        return x if math.isinf(y) else math.copysign(Fraction(abs(x)) % Fraction(abs(y)), x)

    x, y = pairs(dtype)
    assert_same(call(f"fmod{f}", x, y).floats(dtype), map(remainder, x.tolist(), y.tolist()))


@each_c_type
@pytest.mark.parametrize("end", [min, max])
def test_minimum_and_maximum(call, dtype, f, end):
    def number(*both):
        numbers = [x for x in both if not math.isnan(x)]
        return end(numbers, key=lambda x: (x, math.copysign(1, x)), default=math.nan)

    x, y = pairs(dtype)
    expected = np.array(list(map(number, x.tolist(), y.tolist())))
    assert_same(call(f"f{end.__name__}imum_num{f}", x, y).floats(dtype), expected)
    # The older function may give either zero, and a NaN for a signalling one, which `* 1` quietens.
    got = call(f"f{end.__name__}{f}", x * 1, y * 1).floats(dtype)
    assert np.array_equal(got, expected, equal_nan=True)


@each_c_type
def test_ldexp_rounds_once(call, dtype, f):
    def scaled(x, n):
        if x == 0 or not math.isfinite(x):
            return x
        return rounded(Fraction(x) * Fraction(2) ** max(-3000, min(n, 3000)), dtype)

    info = np.finfo(dtype)
    least, span = info.minexp - info.nmant, info.maxexp - info.minexp + info.nmant
    by = [0, 1, -1, -2, 2**31 - 1, -(2**31), info.maxexp, info.minexp - 1, span - 2, -span]
    by += range(least - 2, least + 2)
    x, n = (each.ravel() for each in np.meshgrid(edges(dtype), np.array(by, np.int32)))
    x, n = np.append(x, any_bits(dtype, 300)), np.append(n, any_bits(np.int32, 300) % span + least)
    got = call(f"ldexp{f}", x, n.astype(np.int32)).floats(dtype)
    assert_same(got, map(scaled, x.tolist(), n.tolist()))


@each_c_type
def test_frexp_and_modf(call, dtype, f):
    x = samples(dtype)
    for name, split, stored in (("frexp", math.frexp, np.int32), ("modf", math.modf, dtype)):
        result = call(name + f, x, [BUFFERS.start] * len(x), memory=np.ones(1, stored))
        fractions, others = zip(*map(split, x.tolist()))
        assert_same(result.floats(dtype), fractions)
        assert_same(result.memory.view(stored)[:, 0].astype(np.float64), others)


@each_format
def test_i128_to_floating_point(call, dtype, mode):
    precision = np.finfo(dtype).nmant + 1
    ties = [2**precision + odd << at for odd in (1, 3, 2**precision - 1) for at in range(0, 128, 3)]
    near = [sign * (tie + step) for tie in ties for step in (-1, 0, 1) for sign in (1, -1)]
    numbers = [n % 2**128 for n in [*near, 65519, 65520, *wide_numbers(100)]]
    for name, values in (("floatunti", numbers), ("floatti", map(signed, numbers))):
        got = call(f"__{name}{mode}", *halves(numbers)).floats(dtype)
        assert_same(got, [rounded(n, dtype) for n in values])


@each_format
def test_floating_point_to_i128(call, dtype, mode):
    ends = np.array([2.0**63, 2.0**64, 2.0**127, 2.0**128]).astype(dtype)
    x = np.concatenate([samples(dtype), ends, -ends, np.nextafter(ends, dtype(0))])
    for name, fitting in (("fix", range(-(2**127), 2**127)), ("fixuns", range(2**128))):
        for value, got in zip(x.tolist(), call(f"__{name}{mode}ti", x).wide()):
            if math.isfinite(value) and int(value) in fitting:
                assert got == int(value) % 2**128, value


@pytest.mark.parametrize("engine", [Machine, ModelMachine])
def test_double_to_half_rounds_once(engine):
    ties = np.array([1 + 2**-11, 1 + 3 * 2**-11, 65520, 2**-25, 1e300, 1e-300])
    x = np.concatenate([ties, np.nextafter(ties, 0), -np.nextafter(ties, np.inf)])
    got = Call("x86-64", engine, "__truncdfhf2", x).floats(np.float16)
    assert_same(got, x.astype(np.float16))


def test_wide_shifts(call):
    x, by = zip(*product(wide_numbers(4), (0, 1, 31, 63, 64, 65, 127)))
    for name, shift in (
        ("ashl", operator.lshift),
        ("lshr", operator.rshift),
        ("ashr", lambda a, n: signed(a) >> n),
    ):
        got = call(f"__{name}ti3", *halves(x), np.array(by, np.int32)).wide()
        assert got == [shift(a, n) % 2**128 for a, n in zip(x, by)]


def test_wide_multiplication_says_when_it_overflows(call):
    x, y = zip(*product(wide_numbers(20), repeat=2))
    flag = [BUFFERS.start] * len(x)
    result = call("__muloti4", *halves(x), *halves(y), flag, memory=np.array([-1], np.int32))
    products = [signed(a) * signed(b) for a, b in zip(x, y)]
    assert result.wide() == [n % 2**128 for n in products]
    assert result.memory.view(np.int32)[:, 0].tolist() == [n != signed(n) for n in products]


@pytest.mark.parametrize("name", ["udiv", "umod", "div", "mod"])
def test_wide_division(call, name):
    x, y = zip(*product(wide_numbers(6), filter(None, wide_numbers(5))))
    for a, b, got in zip(x, y, call(f"__{name}ti3", *halves(x), *halves(y)).wide()):
        a, b = (a, b) if name[0] == "u" else (signed(a), signed(b))
        quotient = int(Fraction(a, b))
        assert got == (quotient if "div" in name else a - quotient * b) % 2**128


def test_block_routines(call):
    at = BUFFERS.start
    for name, values, expected in (
        ("memmove", (at + 1, at, 4), [0, 0, 1, 2, 3, 5, 6, 7]),
        ("memmove", (at, at + 1, 4), [1, 2, 3, 4, 4, 5, 6, 7]),
        ("memcpy", (at, at + 4, 3), [4, 5, 6, 3, 4, 5, 6, 7]),
        ("memset", (at + 6, 9, 2), [0, 1, 2, 3, 4, 5, 9, 9]),
    ):
        result = call(name, *([each] for each in values), memory=np.arange(8, dtype=np.uint8))
        assert result.memory.tolist() == [expected]


def function(result, parameters, operation, attributes=""):
    return f"{result} @NAME({parameters}) {attributes} {{ %r = {operation}\n ret {result} %r }}"


def library_calls(version):
    yield function("<16 x double>", "<16 x double> %a", "frem <16 x double> %a, splat (double 1.0)")
    for real in ("half", "float", "double"):
        yield function(real, f"{real} %a, {real} %b", f"frem {real} %a, %b")
        for sign in "su":
            yield function(real, "i128 %a", f"{sign}itofp i128 %a to {real}")
            yield function("i128", f"{real} %a", f"fpto{sign}i {real} %a to i128")
        if version >= 19:
            both, operands = f"{{{real}, i32}}", f"{real} %a, i32 %n"
            yield function(real, operands, f"call {real} @llvm.ldexp({operands})")
            yield function(both, f"{real} %a", f"call {both} @llvm.frexp({real} %a)")
    operands = "i128 %a, i128 %b"
    for shift in ("shl", "lshr", "ashr"):
        yield function("i128", operands, f"{shift} i128 %a, %b", "minsize")
    yield function(
        "{i128, i1}", operands, f"call {{i128, i1}} @llvm.smul.with.overflow({operands})"
    )


@pytest.mark.parametrize("version", [13, 16, 22])
@pytest.mark.parametrize("target", ["sse2", "neon"])
def test_what_llc_calls_is_supplied(version, target):
    require(f"llc-{version}")
    functions = enumerate(library_calls(version))
    text = "\n".join(f"define {each.replace('NAME', f'f{n}')}" for n, each in functions)
    options = dagsim.Options(dagsim.TargetFlags(features=(target,)), llc=f"llc-{version}")
    for checked in dagsim.check_module(dagsim.parse_module(text), options, inputs=256):
        verdict = checked.verdict
        assert (verdict.verdict, verdict.reason) == ("pass", None), verdict.function
