"""What random inputs do not show: promises, locals, gaps, and what may stand for a choice."""

import pytest

import bv
from bv import FALSE, TRUE
from bv.solver import Budget, GaveUp, Solver
from difftest.prove.behaviour import Unproved
from difftest.prove.ir import meaning
from difftest.prove.memory import Memory
from difftest.prove.passing import unknown_datum
from ir.parser import parse_module

TYPES = """
!0 = !{!"root"}
!1 = !{!"a", !0, i64 0}
!2 = !{!"b", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
declare void @outside()
"""


def run(head, body, memory=None):
    text = f"define {head} {{\n{body.replace(';', chr(10))}\n}}{TYPES}"
    function = parse_module(text).functions["f"]
    arguments = [unknown_datum(each.name, each.type) for each in function.arguments]
    behaviour = meaning(function, arguments, memory or Memory(), {})
    return behaviour, *(each[0][0].bits for each in arguments)


def can_hold(*conditions):
    return Solver(Budget(100_000)).solve(conditions) is not None


@pytest.mark.parametrize(
    ("attribute", "first", "second", "is_promised"),
    [("", "", "", False), ("noalias", "", "", True), ("", ", !tbaa !3", ", !tbaa !4", True)],
)
def test_accesses_that_are_promised_apart(attribute, first, second, is_promised):
    body = f"store i16 0, ptr %p, align 1{first}; load i8, ptr %q{second}; ret void"
    behaviour, p, q = run(f"void @f(ptr {attribute} %p, ptr %q)", body)
    meet = bv.ult(q - p, 2) & is_promised
    assert not can_hold(behaviour.undefined ^ meet)


def test_a_pointer_that_went_through_memory_may_be_based_on_a_noalias_parameter():
    body = (
        "store ptr %p, ptr %q; %r = load ptr, ptr %q; store i8 0, ptr %r; load i8, ptr %p; ret void"
    )
    behaviour, p, q = run("void @f(ptr noalias %p, ptr %q)", body)
    assert can_hold(~behaviour.undefined, bv.eq(p, 64), bv.eq(q, 128))


def test_a_local_may_hold_another_type_in_its_next_life():
    body = """%a = alloca i8; store i8 1, ptr %a, !tbaa !3; call void @llvm.lifetime.end(ptr %a)
    call void @llvm.lifetime.start(ptr %a); store i8 2, ptr %a, !tbaa !4; ret void"""
    assert run("void @f()", body)[0].undefined is FALSE


def test_locals_stay_out_of_the_callers_memory():
    body = """%a = alloca [2 x i8]; %b = alloca ptr; store ptr %a, ptr %b; %c = load ptr, ptr %b
    store i16 513, ptr %c, align 1; %d = getelementptr i8, ptr %c, i64 %i; %r = load i8, ptr %d
    ret i8 %r"""
    behaviour, i = run("i8 @f(i64 %i)", body, memory := Memory())
    assert memory.accesses == []
    assert not can_hold(behaviour.undefined ^ bv.ule(2, i))
    assert not can_hold(bv.ult(i, 2), bv.ne(behaviour.result[0][0].bits, i[:8] + 1))


@pytest.mark.parametrize(
    "use", ["ptrtoint ptr %a to i64", "store ptr %a, ptr %p", "icmp eq ptr %a, %p"]
)
def test_the_address_of_a_local_is_not_made_up(use):
    with pytest.raises(Unproved, match="address of a local"):
        run("void @f(ptr %p)", f"%a = alloca i8; {use}; ret void")


def test_nothing_is_undefined_behind_a_gap():
    body = "br i1 %c, label %a, label %b; a: call void @outside(); unreachable; b: ret void"
    behaviour, c = run("void @f(i1 %c)", body)
    assert (behaviour.undefined, behaviour.gaps) == (FALSE, {"it calls @outside": c})


LOOP = """br label %l; l: %i = phi i32 [0, %0], [%j, %l]; %j = add i32 %i, 1
%c = icmp ult i32 %j, {}; br i1 %c, label %l, label %e; e: ret i32 %j"""


def test_a_loop_is_unrolled_while_its_condition_folds():
    behaviour, _ = run("i32 @f(i32 %n)", LOOP.format(100))
    assert (behaviour.result[0][0].bits.value, behaviour.unmodelled) == (100, FALSE)
    assert list(behaviour.blocks.values()) == [TRUE] * 3
    behaviour, n = run("i32 @f(i32 %n)", LOOP.format("%n"))
    assert not can_hold(behaviour.unmodelled ^ bv.ult(4, n))


def test_a_long_loop_is_charged_to_the_budget():
    with pytest.raises(GaveUp):
        run("i32 @f()", LOOP.format(1000), Memory(budget=Budget(1000)))


def test_unused_undef_costs_nothing():
    body = """%v = insertelement <4 x i8> undef, i8 %x, i8 0
    %s = shufflevector <4 x i8> %v, <4 x i8> undef, <4 x i32> zeroinitializer; ret <4 x i8> %s"""
    assert run("<4 x i8> @f(i8 %x)", body)[0].choices == []


def test_a_chain_may_be_regrouped_and_nothing_more():
    body = """%p = fadd half %a, %b; %s = fadd reassoc half %p, %c; %t = fsub reassoc half %s, %d
    ret half %t"""
    behaviour, a, b, c, d = run("half @f(half %a, half %b, half %c, half %d)", body)
    [has_form] = (each.has_form for each in behaviour.choices if each.has_form)
    fixed = bv.fadd(a, b)
    assert has_form(bv.fadd(fixed, bv.fsub(c, d)))
    assert has_form(bv.fsub(c, bv.fsub(d, fixed)))
    assert not has_form(bv.fadd(a, bv.fadd(b, bv.fsub(c, d))))
    assert not has_form(bv.fadd(fixed, bv.fadd(c, d)))
    assert not has_form(bv.fsub(bv.fadd(bv.fadd(fixed, bv.fsub(c, d)), d), d))


def test_a_trap_is_not_undefined():
    body = "br i1 %c, label %a, label %b; a: call void @llvm.trap(); unreachable; b: ret void"
    behaviour, c = run("void @f(i1 %c)", body)
    assert (behaviour.undefined, behaviour.trapped) == (FALSE, c)


@pytest.mark.parametrize(
    "body",
    [
        "%a = alloca [4000000 x i8]; store i8 0, ptr %a; call void @llvm.lifetime.start(ptr %a)",
        "call <99 x i8> @llvm.experimental.vector.compress"
        "(<99 x i8> %v, <99 x i1> %m, <99 x i8> %v)",
    ],
)
def test_one_large_operation_is_charged_to_the_budget(body):
    with pytest.raises(GaveUp):
        run("void @f(<99 x i8> %v, <99 x i1> %m)", body + "; ret void", Memory(budget=Budget(1000)))
