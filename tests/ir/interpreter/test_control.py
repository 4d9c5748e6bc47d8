"""Branches and calls, with inputs that take different paths in one batch."""

import pytest

from ir.errors import InputError, UnsupportedError
from ir.interpreter import Status, supported_intrinsics
from tests.ir.interpreter.running import answers, evaluate, interpreter, run

COLLATZ = """define i32 @f(i32 %start) {
entry:
    br label %loop
loop:
    %n = phi i32 [%start, %entry], [%half, %even], [%more, %odd]
    %steps = phi i32 [0, %entry], [%next, %even], [%next, %odd]
    %next = add i32 %steps, 1
    %done = icmp eq i32 %n, 1
    br i1 %done, label %exit, label %body
exit:
    ret i32 %steps
body:
    %low = trunc i32 %n to i1
    br i1 %low, label %odd, label %even
even:
    %half = lshr i32 %n, 1
    br label %loop
odd:
    %triple = mul nuw i32 %n, 3
    %more = add i32 %triple, 1
    br label %loop
}"""


def test_inputs_leave_a_loop_at_different_times():
    outcome = run(COLLATZ, [27, 1, 0, 6, -1], step_limit=200)
    assert answers(outcome) == [111, 0, "the step limit is reached", 8, "the condition is poison"]
    assert outcome.steps.tolist()[:2] == [111, 0]
    assert outcome.status[2] == Status.STEP_LIMIT


def test_phis_change_together():
    text = """define i8 @f(i8 %n) {
    entry: br label %loop
    loop:
        %a = phi i8 [1, %entry], [%b, %loop]
        %b = phi i8 [2, %entry], [%a, %loop]
        %i = phi i8 [%n, %entry], [%less, %loop]
        %less = sub i8 %i, 1
        %again = icmp ne i8 %i, 0
        br i1 %again, label %loop, label %exit
    exit: ret i8 %a }"""
    assert answers(run(text, [0, 1, 2, 3])) == [1, 2, 1, 2]


def test_each_way_to_end():
    text = """declare void @panic()
    define i8 @f(i8 %x) {
        switch i8 %x, label %other [i8 0, label %one  i8 1, label %one  i8 2, label %never
                                    i8 3, label %fail i8 4, label %trap i8 5, label %toss]
    one: ret i8 1
    never: unreachable
    fail: call void @panic() unreachable
    trap: call void @llvm.trap() unreachable
    toss: %coin = freeze i1 poison br i1 %coin, label %one, label %other
    other: ret i8 %x }"""
    outcome = run(text, [9, 0, 1, 2, 3, 4, 5])
    assert answers(outcome)[:5] == [9, 1, 1, "'unreachable' is reached", "panic"]
    stopped = [Status.UNDEFINED, Status.CALLED, Status.TRAPPED, Status.UNDECIDED]
    assert outcome.status.tolist()[3:] == stopped


def test_recursion_keeps_each_call_s_locals():
    text = """define i64 @f(i64 %n) {
        %slot = alloca i64
        store i64 %n, ptr %slot
        %last = icmp eq i64 %n, 0
        br i1 %last, label %base, label %more
    base: ret i64 1
    more:
        %less = sub i64 %n, 1
        %rest = call i64 @f(i64 %less)
        %own = load i64, ptr %slot
        %product = mul i64 %own, %rest
        ret i64 %product }"""
    assert answers(run(text, [5, 0, -1, 3])) == [120, 1, "calls are nested too deeply", 6]


def test_a_local_does_not_outlive_its_call():
    text = """define ptr @leak() { %p = alloca i8 ret ptr %p }
    define i8 @f() { %p = call ptr @leak() %v = load i8, ptr %p ret i8 %v }"""
    assert answers(run(text)) == ["the object's lifetime is over"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("%r = call i64 @llvm.readcyclecounter()", "@llvm.readcyclecounter"),
        ("%r = fpext float 1.0 to fp128", "fp128"),
        ("%r = add <vscale x 2 x i8> zeroinitializer, zeroinitializer", "vscale"),
        ("%r = alloca i8, i32 %n", "varying size"),
        ("%r = alloca [100000000 x i8]", "larger than"),
        ("call void %p()", "indirect"),
        ("%r = call i32 @llvm.x86.sse2.pavg.b(i32 %n)", "with these types"),
    ],
)
def test_the_unsupported_is_refused_up_front_with_its_line(line, message):
    with pytest.raises(UnsupportedError, match=message) as caught:
        interpreter(f"define void @f(i32 %n, ptr %p) {{\n{line}\nret void }}")
    assert caught.value.location.line == 2


def test_arguments_are_checked():
    with pytest.raises(InputError, match="not of type i8"):
        run("define void @f(i8 %x) { ret void }", [[1, 2]])


def test_markers_do_nothing():
    body = "call void @llvm.experimental.noalias.scope.decl(metadata !{}); add i8 1, 1"
    assert answers(evaluate("i8", body)) == [2]


def test_the_list_of_intrinsics():
    assert {"llvm.fshl", "llvm.x86.xop.vpperm", "llvm.aarch64.neon.ld3"} < {*supported_intrinsics()}
