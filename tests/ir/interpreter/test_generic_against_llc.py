"""Instructions and generic intrinsics give what llc's code for them gives."""

from itertools import product

import pytest

from ir.intrinsics import spellings
from tests.ir.interpreter.oracle import Case, call, disagreements, require_host, shape

INTEGERS = [
    "<8 x i1>",
    "<4 x i8>",
    "<2 x i12>",
    "<3 x i16>",
    "<4 x i32>",
    "<2 x i64>",
    "i72",
    "i128",
]
FLOATS = ["<4 x half>", "<4 x float>", "<2 x double>"]
FLAGS = ["-mtriple=x86_64-linux", "-mattr=avx2,fma,f16c"]


def with_element(type_, element):
    return f"<{shape(type_)[0]} x {element}>" if "<" in type_ else element


def binary(opcode, type_, result=None):
    return Case(result or type_, [type_, type_], f"{opcode} {type_} %0, %1")


def cast(opcode, source, element):
    target = with_element(source, element)
    return Case(target, [source], f"{opcode} {source} %0 to {target}")


def division(opcode, type_):
    """Sets bit 1 and clears bit 0 of the divisor, so that the machine code does not trap."""
    two, even = (f"splat ({shape(type_)[1]} {n})" if "<" in type_ else n for n in (2, -2))
    prelude = f"%x = or {type_} %1, {two}\n%y = and {type_} %x, {even}"
    return Case(type_, [type_, type_], f"{opcode} {type_} %0, %y", prelude=prelude)


def integer_cases(t):
    count, element, width = shape(t)
    mask = with_element(t, "i1")
    for opcode in ("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr"):
        yield binary(opcode, t)
    for predicate in ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"):
        yield binary(f"icmp {predicate}", t, mask)
    yield Case(t, [mask, t, t], f"select {mask} %0, {t} %1, {t} %2")
    for other in {1, 8, 24, 64, 128} - {width}:
        if count * other <= 512:
            for opcode in ("zext", "sext") if other > width else ("trunc",):
                yield cast(opcode, t, f"i{other}")
    for sign in "su":
        for float_ in ("half", "float", "double"):
            yield cast(f"{sign}itofp", t, float_)
        for name in ("min", "max", "add.sat", "sub.sat", "shl.sat"):
            yield call(t, f"llvm.{sign}{name}", t, t)
        for name in ("add", "sub", "mul"):
            yield call(f"{{{t}, {mask}}}", f"llvm.{sign}{name}.with.overflow", t, t)
        if width > 1:
            yield call(with_element(t, "i8"), f"llvm.{sign}cmp", t, t)
            yield from (division(sign + name, t) for name in ("div", "rem"))
    yield from (call(t, f"llvm.{name}", t, "i1 false") for name in ("abs", "ctlz", "cttz"))
    yield from (call(t, f"llvm.{name}", t) for name in ("ctpop", "bitreverse"))
    yield from (call(t, f"llvm.{name}", t, t, t) for name in ("fshl", "fshr"))
    if width % 16 == 0:
        yield call(t, "llvm.bswap", t)
    if count > 1:
        for name in ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"):
            yield call(element, f"llvm.vector.reduce.{name}", t)
        yield Case(f"i{count * width}", [t], f"bitcast {t} %0 to i{count * width}")


def float_cases(t):
    _, element, width = shape(t)
    mask, words = with_element(t, "i1"), with_element(t, "i32")
    yield from (binary(opcode, t) for opcode in ("fadd", "fsub", "fmul", "fdiv", "frem"))
    yield Case(t, [t], f"fneg {t} %0")
    for predicate in [
        order + test for order in "ou" for test in ("eq", "ne", "lt", "le", "gt", "ge")
    ]:
        yield binary(f"fcmp {predicate}", t, mask)
    yield from (binary(f"fcmp {test}", t, mask) for test in ("ord", "uno", "true", "false"))
    for other in {"half", "float", "double"} - {element}:
        yield cast("fpext" if shape(other)[2] > width else "fptrunc", t, other)
    for sign in "su":
        for integer in ("i8", "i24", "i32", "i64", "i128"):
            yield cast(f"fpto{sign}i", t, integer)
            yield call(with_element(t, integer), f"llvm.fpto{sign}i.sat", t)
    for name in (
        "sqrt",
        "fabs",
        "floor",
        "ceil",
        "trunc",
        "rint",
        "nearbyint",
        "round",
        "roundeven",
    ):
        yield call(t, f"llvm.{name}", t)
    for name in [end + kind for end in ("min", "max") for kind in ("num", "imum", "imumnum")]:
        yield call(t, f"llvm.{name}", t, t)
    yield call(t, "llvm.copysign", t, t)
    yield call(t, "llvm.fmuladd", t, t, t)
    yield call(t, "llvm.ldexp", t, words)
    # Scalar, because llc 22 stores the wrong register for the exponents of a <2 x double>.
    yield call(f"{{{element}, i32}}", "llvm.frexp", element)
    yield from (call(mask, "llvm.is.fpclass", t, f"i32 {1 << bit}") for bit in range(10))
    for name in ("fmin", "fmax", "fminimum", "fmaximum"):
        yield call(element, f"llvm.vector.reduce.{name}", t)
    yield from (
        call(element, f"llvm.vector.reduce.{name}", element, t) for name in ("fadd", "fmul")
    )
    if width > 16:
        yield call(t, "llvm.fma", t, t, t)
        for name in ("lrint", "llrint", "lround", "llround"):
            yield call("i64", f"llvm.{name}", element)


def vector_cases():
    t, half, mask = "<4 x i16>", "<2 x i16>", "<4 x i1>"
    yield Case("i16", [t, "i32"], f"extractelement {t} %0, i32 %1", small=2)
    yield Case(t, [t, "i16", "i32"], f"insertelement {t} %0, i16 %1, i32 %2", small=3)
    yield Case(half, [t, t], f"shufflevector {t} %0, {t} %1, <2 x i32> <i32 6, i32 1>")
    yield call(t, "llvm.vector.reverse", t)
    yield call(t, "llvm.vector.insert", t, half, "i64 2")
    yield call(half, "llvm.vector.extract", t, "i64 2")
    yield from (call(t, "llvm.vector.splice", t, t, f"i32 {offset}") for offset in (1, -1))
    yield from (call(t, f"llvm.vector.splice.{way}", t, t, "i32 1") for way in ("left", "right"))
    yield call(t, "llvm.experimental.vector.compress", t, mask, t)
    yield call("<4 x i32>", "llvm.vector.partial.reduce.add", "<4 x i32>", "<8 x i32>")
    yield call(t, "llvm.clmul", t, t)
    for name, scale in product(spellings("llvm.{s,u}mul.fix{,.sat}"), (0, 7, 15)):
        yield call(t, name, t, t, f"i32 {scale}")
    yield call(t, "llvm.vector.interleave2", half, half)
    yield call(f"{{{half}, {half}}}", "llvm.vector.deinterleave2", t)
    yield call(t, "llvm.stepvector")
    yield call(mask, "llvm.get.active.lane.mask", "i32", "i32")
    for load, store in (("load", "store"), ("expandload", "compressstore")):
        yield call(t, f"llvm.masked.{load}", "ptr %scratch", mask, t)
        yield call("void", f"llvm.masked.{store}", t, "ptr %scratch", mask)
    prelude = f"%each = getelementptr i16, ptr %scratch, {t} %PLACE"
    for case, place in (
        (call(t, "llvm.masked.gather", "<4 x ptr> %each", mask, t), 1),
        (call("void", "llvm.masked.scatter", t, "<4 x ptr> %each", mask), 0),
    ):
        case.prelude, case.small = prelude.replace("PLACE", str(place)), place + 1
        yield case


def relaxed_cases():
    """Chains that llc does rewrite, when the flags let it."""
    chains = [
        "%x = fmul F T %0, %1; fadd F T %x, %2",
        "%x = fmul F T %0, %1; fsub F T %2, %x",
        "%x = fmul F T %0, %1; %y = fneg T %x; fsub F T %y, %2",
        "%x = fmul F T %0, %1; %y = fmul F T %1, %2; fadd F T %x, %y",
        "%x = fadd F T %0, %1; fsub F T %x, %0",
        "%x = fadd F T %0, %1; %y = fadd F T %x, %2; fadd F T %y, %3",
        "%x = fadd F T %0, splat (E 3.0); fadd F T %x, splat (E -2.5)",
        "%x = fmul F T %0, splat (E 3.0); fmul F T %x, splat (E 5.0)",
        "%x = fmul F T %0, splat (E 3.0); fadd F T %x, %0",
        "fmul F T %0, zeroinitializer",
        "fsub F T zeroinitializer, %0",
        "fdiv F T %0, splat (E 3.0)",
        "%x = fcmp F olt T %0, %1; select F <4 x i1> %x, T %0, T %1",
    ]
    flag_sets = ["contract", "nsz", "arcp", "nnan ninf", "reassoc nsz", "fast"]
    for chain, flags, element in product(chains, flag_sets, ("float", "double")):
        t = f"<4 x {element}>"
        *prelude, text = chain.replace("F", flags).replace("T", t).replace("E", element).split(";")
        yield Case(t, [t] * 4, text, prelude="\n".join(prelude))
    for name, flags in product(("fadd", "fmul"), flag_sets):
        yield call("float", f"llvm.vector.reduce.{name}", "float", "<4 x float>", flags=flags)


@pytest.mark.parametrize(
    "cases",
    [
        pytest.param([c for t in INTEGERS for c in integer_cases(t)], id="integers"),
        pytest.param([c for t in FLOATS for c in float_cases(t)], id="floats"),
        pytest.param(list(vector_cases()), id="vectors"),
    ],
)
def test_on_the_host(cases, tmp_path):
    require_host("avx2", "fma", "f16c")
    assert disagreements(sorted(cases, key=lambda case: case.text), tmp_path, FLAGS) == []


def test_fast_math_raises_no_false_alarm(tmp_path):
    require_host("avx2", "fma", "f16c")
    assert disagreements(list(relaxed_cases()), tmp_path, FLAGS) == []


def test_half_fma_under_qemu(tmp_path):
    cases = [call("<8 x half>", f"llvm.{name}", *["<8 x half>"] * 3) for name in ("fma", "fmuladd")]
    assert disagreements(cases, tmp_path, ["-mtriple=aarch64", "-mattr=fullfp16"]) == []
