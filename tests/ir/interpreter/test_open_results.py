"""Intrinsics that have several right results, or that move lanes by a run-time amount."""

import pytest

from ir.errors import InputError
from ir.parser import parse_module
from tests.ir.interpreter.running import answers, evaluate, run, show

PAIR, FOUR = "<2 x i8>", "<4 x i8>"
PARTIAL = f"call {PAIR} @llvm.vector.partial.reduce.add"
TERMS = f"{FOUR} <i8 1, i8 2, i8 4, i8 8>"
SUM = f"%p = {PARTIAL}({PAIR} <i8 16, i8 32>, {TERMS})"
ANY = "?" * 8


def lanes(type_, body):
    return show(evaluate(type_, body).result[0])


def allowed(type_, body, *candidates):
    result = evaluate(type_, body).result[0]
    judged = [result.judge([each]) for each in candidates]
    assert all(each.compared.all() for each in judged)
    return [bool(each.allowed.all()) for each in judged]


def test_a_returned_partial_sum_is_judged_by_its_total():
    body = SUM.removeprefix("%p = ")
    assert allowed(PAIR, body, [21, 42], [19, 44], [64, 255], [21, 43]) == [True] * 3 + [False]


@pytest.mark.parametrize(
    ("step", "total"),
    [
        (f"add {PAIR} %p, %p", 126),
        (f"sub {PAIR} zeroinitializer, %p", 193),
        (f"mul {PAIR} %p, splat (i8 3)", 189),
        (f"select i1 true, {PAIR} %p, {PAIR} zeroinitializer", 63),
        (f"{PARTIAL}({PAIR} %p, {TERMS})", 78),
        (f"mul {PAIR} %p, <i8 1, i8 3>", ANY),
        (f"lshr {PAIR} %p, zeroinitializer", ANY),
        (f"select <2 x i1> <i1 1, i1 0>, {PAIR} %p, {PAIR} zeroinitializer", ANY),
        (f"add nuw {PAIR} %p, splat (i8 1)", "poison"),
    ],
)
def test_the_total_is_known_while_no_lane_is_singled_out(step, total):
    assert lanes("i8", f"{SUM}; %q = {step}; call i8 @llvm.vector.reduce.add({PAIR} %q)") == [total]


def test_one_lane_of_a_partial_sum_is_open_and_may_get_any_poison():
    assert lanes("i8", f"{SUM}; extractelement {PAIR} %p, i32 0") == [ANY]
    spoiled = SUM.replace("i8 8", "i8 poison")
    assert lanes("i8", f"{spoiled}; extractelement {PAIR} %p, i32 0") == ["poison"]


@pytest.mark.parametrize("trips", [[3], [1, 4]], ids=["alone", "batch"])
def test_a_loop_of_partial_sums_has_an_exact_reduction(trips):
    text = f"""define i8 @f(i8 %n) {{
    entry:
      br label %loop
    loop:
      %i = phi i8 [%n, %entry], [%left, %loop]
      %sums = phi {PAIR} [zeroinitializer, %entry], [%next, %loop]
      %next = {PARTIAL}({PAIR} %sums, {TERMS})
      %left = add i8 %i, -1
      %more = icmp ne i8 %left, 0
      br i1 %more, label %loop, label %done
    done:
      %r = call i8 @llvm.vector.reduce.add({PAIR} %next)
      ret i8 %r
    }}"""
    assert answers(run(text, trips)) == [15 * n for n in trips]


def test_a_fixed_point_product_may_round_either_way():
    body = "call i8 @llvm.smul.fix(i8 -3, i8 5, i32 1)"
    assert allowed("i8", body, [248], [249], [247], [250]) == [True, True, False, False]
    body = "call i8 @llvm.umul.fix(i8 5, i8 3, i32 1)"
    assert allowed("i8", body, [7], [8], [0], [15]) == [True, True, False, False]


@pytest.mark.parametrize(
    ("call", "result"),
    [
        ("smul.fix(i8 -6, i8 5, i32 1)", 241),
        ("smul.fix(i8 -128, i8 -128, i32 7)", "poison"),
        ("smul.fix.sat(i8 -128, i8 -128, i32 7)", 127),
        ("smul.fix.sat(i8 -100, i8 101, i32 2)", 128),
        ("umul.fix.sat(i8 73, i8 7, i32 1)", 255),
        ("umul.fix(i8 128, i8 128, i32 8)", 64),
        ("clmul(i8 7, i8 135)", 0x95),
    ],
)
def test_products(call, result):
    assert lanes("i8", f"call i8 @llvm.{call}") == [result]


@pytest.mark.parametrize(
    ("way", "results"),
    [("left", [[1, 2], [2, 3], [3, 4]]), ("right", [[3, 4], [2, 3], [1, 2]])],
)
def test_a_splice_slides_by_up_to_a_whole_vector(way, results):
    call = (
        f"call {PAIR} @llvm.vector.splice.{way}({PAIR} <i8 1, i8 2>, {PAIR} <i8 3, i8 4>, i32 %n)"
    )
    text = f"define {PAIR} @f(i32 %n) {{\n%r = {call}\nret {PAIR} %r\n}}"
    [result] = run(text, [0, 1, 2, 3]).result
    assert [show(result, row) for row in range(4)] == [*results, ["poison"] * 2]


@pytest.mark.parametrize(
    ("mask", "result"),
    [
        ("0 1 0 1", [2, 8, 30, "poison"]),
        ("1 1 1 1", [1, 2, 4, 8]),
        ("1 0 0 poison", ["poison"] * 4),
    ],
)
def test_compress_keeps_the_rest_in_place(mask, result):
    bits = ", ".join(f"i1 {bit}" for bit in mask.split())
    operands = f"{TERMS}, <4 x i1> <{bits}>, {FOUR} <i8 10, i8 20, i8 30, i8 poison>"
    assert lanes(FOUR, f"call {FOUR} @llvm.experimental.vector.compress({operands})") == result


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("call i8 @llvm.smul.fix(i8 1, i8 1, i32 8)", "at most 7"),
        (f"{PARTIAL}({PAIR} undef, <3 x i8> undef)", "do not divide"),
    ],
)
def test_impossible_operands_are_errors(call, message):
    error = parse_module(f"define void @f() {{\n%r = {call}\nret void\n}}").functions["f"].error
    assert isinstance(error, InputError) and message in error.message
