"""Poison, undef and undefined behaviour, against the values that the language's rules give."""

import numpy as np
import pytest

from ir.interpreter import Lanes, Status
from tests.ir.interpreter.running import answers, evaluate, interpreter, show

P = "poison"
PART = "%p = and i8 undef, 6;"

SCALARS = [
    ("i8", "add nsw i8 127, 1", P),
    ("i8", "add nsw i8 -1, 1", 0),
    ("i8", "add nuw i8 -1, 1", P),
    ("i8", "sub nuw i8 1, 2", P),
    ("i8", "sub nsw i8 0, -128", P),
    ("i8", "mul nsw i8 -64, 2", 128),
    ("i8", "mul nsw i8 -128, -1", P),
    ("i64", "mul nuw i64 4294967296, 4294967296", P),
    ("i128", "mul nuw i128 4294967296, 4294967296", 1 << 64),
    ("i1", "add nsw i1 true, true", P),
    ("i8", "shl i8 1, 8", P),
    ("i8", "shl nsw i8 64, 1", P),
    ("i8", "shl nuw i8 64, 1", 128),
    ("i8", "shl nuw i8 -128, 1", P),
    ("i8", "lshr exact i8 3, 1", P),
    ("i8", "ashr exact i8 -4, 2", 255),
    ("i8", "udiv exact i8 7, 2", P),
    ("i8", "sdiv exact i8 -6, 2", 253),
    ("i8", "or disjoint i8 3, 1", P),
    ("i8", "or disjoint i8 2, 1", 3),
    ("i16", "zext nneg i8 -1 to i16", P),
    ("float", "uitofp nneg i8 -1 to float", P),
    ("i8", "trunc nuw i16 256 to i8", P),
    ("i8", "trunc nsw i16 128 to i8", P),
    ("i8", "trunc nsw i16 -128 to i8", 128),
    ("i1", "icmp samesign ult i8 1, -1", P),
    ("i1", "icmp samesign ult i8 -2, -1", 1),
    ("i8", "fptoui float 256.0 to i8", P),
    ("i8", "fptoui float -0.5 to i8", 0),
    ("i8", "fptosi float -128.5 to i8", 128),
    ("i8", "fptosi float 0x7FF8000000000000 to i8", P),
    ("float", "fdiv nnan float 0.0, 0.0", P),
    ("float", "fdiv ninf float 1.0, 0.0", P),
    ("float", "fdiv ninf float 1.0, 0x7FF0000000000000", P),
    ("i1", "fcmp nnan oeq float 0x7FF8000000000000, 1.0", P),
    ("float", "select nnan i1 true, float 0.0, float 0x7FF8000000000000", 0),
    ("i8", "call i8 @llvm.abs(i8 -128, i1 true)", P),
    ("i8", "call i8 @llvm.ctlz(i8 0, i1 true)", P),
    ("i8", "call i8 @llvm.ushl.sat(i8 0, i8 8)", P),
    ("i8", "call range(i8 0, 4) i8 @llvm.ctpop(i8 15)", P),
    ("i8", "call range(i8 -1, 5) i8 @llvm.ctpop(i8 15)", 4),
    ("float", "call nofpclass(nan pzero) float @llvm.fabs(float -0.0)", P),
    ("float", "call nofpclass(nzero) float @llvm.fabs(float -0.0)", 0),
    ("ptr", "getelementptr inbounds i8, ptr null, i64 1", P),
    ("ptr", "getelementptr nuw i8, ptr inttoptr (i64 8 to ptr), i64 -1", P),
    ("ptr", "getelementptr nusw i8, ptr inttoptr (i64 8 to ptr), i64 -9", P),
    ("ptr", "getelementptr {i8, [4 x i32]}, ptr null, i64 1, i32 1, i8 -1", 20),
    ("i8", "and i8 poison, 0", P),
    ("i8", "select i1 true, i8 1, i8 poison", 1),
    ("i8", "select i1 poison, i8 1, i8 1", P),
    ("i8", "extractelement <2 x i8> <i8 1, i8 poison>, i32 0", 1),
    ("i8", "extractelement <2 x i8> zeroinitializer, i32 2", P),
    ("i16", "bitcast <2 x i8> <i8 1, i8 poison> to i16", P),
    (
        "i8",
        "%s = insertvalue {i1, [2 x i8]} poison, i8 7, 1, 1; extractvalue {i1, [2 x i8]} %s, 1, 1",
        7,
    ),
    ("i8", "and i8 undef, 0", 0),
    ("i8", "or i8 undef, -16", "1111uuuu"),
    ("i8", "mul i8 undef, 0", 0),
    ("i8", "mul i8 undef, 4", "uuuuuu00"),
    ("i8", "zext i4 undef to i8", "0000uuuu"),
    ("i8", "shl i8 undef, 3", "uuuuu000"),
    ("i8", "shl i8 1, undef", P),
    ("i8", "select i1 undef, i8 4, i8 5", "0000010u"),
    ("i8", "select i1 undef, i8 4, i8 poison", P),
    ("i8", f"{PART} add i8 %p, 1", "uuuuuuu1"),
    ("i1", f"{PART} icmp ult i8 %p, 7", 1),
    ("i1", f"{PART} icmp eq i8 %p, 1", 0),
    ("i1", f"{PART} icmp eq i8 %p, 2", "u"),
    ("i8", f"{PART} freeze i8 %p", "00000??0"),
    ("i8", "freeze i8 poison", "????????"),
    ("i8", "%x = freeze i8 poison; and i8 %x, 1", "0000000?"),
    ("i8", "udiv i8 1, 0", "division by zero"),
    ("i8", "urem i8 1, undef", "division by zero"),
    ("i8", "udiv i8 1, poison", "the divisor is poison"),
    ("i8", "srem i8 -128, -1", "signed division overflows"),
    ("i8", "sdiv i8 poison, -1", "signed division overflows"),
    ("i8", "udiv i8 poison, 1", P),
    ("i8", "call noundef i8 @llvm.ctpop(i8 undef)", "the result is undef"),
    ("i8", "call i8 @llvm.ctpop(i8 noundef poison)", "an argument is poison"),
    ("i8", "call void @llvm.assume(i1 false); add i8 0, 0", "the assumption is false"),
    ("i8", "call void @llvm.assume(i1 true); add i8 0, 0", 0),
    ("i8", "call i8 @llvm.expect.with.probability.i8(i8 3, i8 0, double 0.5)", 3),
]


@pytest.mark.parametrize(("type_", "body", "expected"), SCALARS)
def test_scalar(type_, body, expected):
    assert answers(evaluate(type_, body)) == [expected]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "shufflevector <2 x i4> <i4 1, i4 2>, <2 x i4> undef,"
            "<3 x i32> <i32 1, i32 2, i32 poison>",
            [2, "uuuu", P],
        ),
        ("insertelement <3 x i4> poison, i4 5, i32 1", [P, 5, P]),
        ("insertelement <3 x i4> zeroinitializer, i4 5, i32 3", [P, P, P]),
        ("bitcast <2 x i6> <i6 33, i6 poison> to <3 x i4>", [1, P, P]),
        ("bitcast <2 x i6> <i6 33, i6 undef> to <3 x i4>", [1, "uu10", "uuuu"]),
        ("shl <3 x i4> splat (i4 1), <i4 3, i4 4, i4 0>", [8, P, 1]),
    ],
)
def test_lanes_are_apart(body, expected):
    assert show(evaluate("<3 x i4>", body).result[0]) == expected


def test_target_shuffles_move_poison_without_spreading_it():
    body = """call <4 x float> @llvm.x86.avx.vpermilvar.ps(
        <4 x float> <float 0.0, float poison, float 0.0, float 0.0>,
        <4 x i32> <i32 1, i32 0, i32 poison, i32 6>)"""
    assert show(evaluate("<4 x float>", body).result[0]) == [P, 0, P, 0]


def test_a_stopped_input_is_not_compared():
    outcome = evaluate("i8", "udiv i8 1, 0")
    assert outcome.status.tolist() == [Status.UNDEFINED]
    assert outcome.stop(0).location.line == 2
    assert not outcome.result[0].judge([[0]]).compared.any()


SOUND = [
    *(f"{op} i4 %a, %b" for op in ("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr")),
    *(f"{op} {flag} i4 %a, %b" for op in ("add", "sub", "mul", "shl") for flag in ("nsw", "nuw")),
    *(f"{op} exact i4 %a, %b" for op in ("lshr", "ashr", "udiv", "sdiv")),
    "or disjoint i4 %a, %b",
    "srem i4 %a, %b",
    *(
        f"%c = icmp {test} i4 %a, %b\n%r = sext i1 %c to i4"
        for test in ("eq", "ult", "sge", "samesign ule")
    ),
    *(f"%c = trunc {flag} i4 %a to i2\n%r = sext i2 %c to i4" for flag in ("nsw", "nuw")),
    "%c = trunc i4 %a to i1\n%r = select i1 %c, i4 %a, i4 %b",
    *(f"call i4 @llvm.{name}(i4 %a, i4 %b)" for name in ("smax", "uadd.sat", "sshl.sat")),
    *(f"call i4 @llvm.{name}(i4 %a, i1 true)" for name in ("abs", "ctlz", "cttz")),
    "call range(i4 3, 1) i4 @llvm.bitreverse(i4 %a)",
    "call i4 @llvm.ctpop(i4 %a)",
    "call i4 @llvm.fshl(i4 %a, i4 %b, i4 1)",
    "call i4 @llvm.fshr(i4 %a, i4 5, i4 %b)",
    "extractelement <3 x i4> <i4 1, i4 poison, i4 3>, i4 %a",
]


@pytest.mark.parametrize("body", SOUND)
def test_undef_covers_every_choice(body):
    """Exhaustive at four bits: what any choice for the undef bits gives must be allowed."""
    lines = body if "%r" in body else f"%r = {body}"
    prepared = interpreter(f"define i4 @f(i4 %a, i4 %b) {{\n{lines}\nret i4 %r\n}}")
    a, b, a_undef, b_undef = np.indices((16,) * 4).reshape(4, -1, 1)
    vague = [Lanes.of(4, a & ~a_undef, undef=a_undef), Lanes.of(4, b & ~b_undef, undef=b_undef)]
    loose = prepared.run(len(a), vague).result[0]
    chosen = prepared.run(len(a), [Lanes.of(4, a), Lanes.of(4, b)]).result[0]
    allowed, compared = loose.judge(chosen.bits)
    assert allowed.all()
    assert compared.any()
    assert not (chosen.poison & ~loose.poison).any()
