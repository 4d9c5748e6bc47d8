import re

import pytest

import dagsim
from ir.printer import print_function
from tests.transforms.vectorize.random_loops import BUFFER, EvenCosts, assert_refines, vectorized

LOOP = """
@table = constant [64 x i32] zeroinitializer
declare void @log(i32)
define {type} @f(ptr {alias} %out, ptr {alias} %in, i64 %n, {type} %x) {{
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %s = phi {type} [ %x, %entry ], [ %r, %latch ]
  %from = getelementptr {type}, ptr %in, i64 %i
  %to = getelementptr {type}, ptr %out, i64 %i
  %v = load {type}, ptr %from
  {body}
  br label %latch
latch:
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, {count}
  br i1 %more, label %loop, label %exit {hint}
exit:
  ret {type} %r
away:
  ret {type} %x
never:
  unreachable
}}
!0 = distinct !{{!0, !1}}
!1 = !{{!"llvm.loop.isvectorized", i32 1}}
"""


def loop(body, type="i32", alias="noalias", count="%n", hint=""):
    """Lines are separated by `;`. `%r` is carried round the loop as `%s`, and returned."""
    body = body if "%r =" in body else f"%r = freeze {type} %v; {body}"
    fields = {"type": type, "alias": alias, "count": count, "hint": hint}
    module = dagsim.parse_module(LOOP.format(body=body.replace(";", "\n"), **fields))
    assert module.functions["f"].error is None
    return module


def widened(module, width=4, tail_fold=False):
    after, report = vectorized(module, EvenCosts(), width, tail_fold)
    return print_function(after), report


def run_both(module, width=4, tail_fold=False, gaps=(2048,)):
    """For 0 to 19 iterations, with `%out` so many bytes after `%in`."""
    after, report = vectorized(module, EvenCosts(), width, tail_fold)
    rows = [(BUFFER + 1024 + gap, BUFFER + 1024, n, 7) for gap in gaps for n in range(20)]
    assert assert_refines(module.functions["f"], after, list(zip(*rows))) == len(rows)
    return report


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("call void @log(i32 %v)", "calls @log"),
        ("store volatile i32 %v, ptr %to", "is volatile"),
        ("%c = icmp eq i32 %v, 0; br i1 %c, label %away, label %on; on:", "it has 2 exits"),
        ("%w = bitcast i32 %v to <4 x i8>", "works on <4 x i8>"),
        ("%r = sub i32 %v, %s", "neither an induction nor a reduction"),
        ("%t = add i32 %s, %v; %r = xor i32 %t, 5", "neither an induction nor a reduction"),
        ("%t = add i32 %s, %v; %r = add i32 %t, %s", "neither an induction nor a reduction"),
        ("%r = add i32 %s, %v; store i32 %r, ptr %to", "no reduction, since `store i32 %r"),
        ("%p = getelementptr i32, ptr %from, i64 1; store i32 %v, ptr %p", "1 iteration apart"),
        ("%p = getelementptr i32, ptr %in, i32 %v; store i32 0, ptr %p", "not known before"),
        ("%p = getelementptr i64, ptr %in, i64 %i; store i32 0, ptr %p", "distance that varies"),
        ("br label %spin; spin:; br i1 undef, label %spin, label %on; on:", "another loop"),
    ],
)
def test_a_forced_width_does_not_override_a_refusal(body, reason):
    module = loop(body)
    [report, *_] = dagsim.cost_module(module, dagsim.Options(force_vector_width=4)).loops
    assert reason in report.reason and report.width == 1 and not report.plans


def test_a_bound_that_is_loaded_in_the_loop_is_no_trip_count():
    module = loop("%bound = load i64, ptr %out", count="%bound")
    assert "trip count is not known" in widened(module)[1].reason


def test_metadata_holds_back_the_cost_model_but_not_a_forced_width():
    module = loop("store i32 %v, ptr %to", hint=", !llvm.loop !0")
    assert "vectorised already" in widened(module, None)[1].reason
    assert widened(module, 4)[1].width == 4


@pytest.mark.parametrize(("distance", "width"), [(2, 2), (3, 2), (4, 4), (7, 4), (8, 8), (-1, 8)])
def test_a_dependence_limits_the_width(distance, width):
    module = loop(f"%p = getelementptr i32, ptr %from, i64 {distance}; store i32 %v, ptr %p")
    report = run_both(module, 8)
    assert report.width == width and not report.checks
    assert (f"{distance} iterations apart" in report.reason) == (width < 8)


@pytest.mark.parametrize("tail_fold", [False, True])
def test_pointers_that_may_overlap_are_checked(tail_fold):
    module = loop("%r = add i32 %v, 1; store i32 %r, ptr %to", alias="")
    [check] = run_both(module, 4, tail_fold, gaps=range(-20, 24, 4)).checks
    assert "less than a vector apart" in check


def test_a_sum_that_is_stored_each_time_is_stored_once():
    module = loop("%r = add i32 %s, %v; store i32 %r, ptr %out", alias="")
    assert run_both(module, gaps=(-4, 0, 8, 40, 400)).width == 4


@pytest.mark.parametrize("tail_fold", [False, True])
@pytest.mark.parametrize(
    "body",
    [
        *(f"%r = {opcode} i32 %s, %v" for opcode in "add sub mul and or xor".split()),
        *(f"%r = call i32 @llvm.{x}.i32(i32 %v, i32 %s)" for x in "smin smax umin umax".split()),
        "%c = icmp sgt i32 %v, 2000000000; %r = select i1 %c, i32 3, i32 %s",
        "%c = icmp sgt i32 %v, 0; %r = select i1 %c, i32 %v, i32 %s",
        "%r = mul i32 %v, 3; %d = sub i32 %r, %s; store i32 %d, ptr %to",
        "%k = and i32 %v, 1; switch i32 %k, label %never [ i32 0, label %a i32 1, label %b ]; "
        "a:; store i32 %v, ptr %to; br label %b; b:",
    ],
)
def test_each_kind_of_phi(body, tail_fold):
    assert run_both(loop(body), 4, tail_fold).width == 4


@pytest.mark.parametrize("tail_fold", [False, True])
@pytest.mark.parametrize(
    "body",
    [
        "%r = fadd fast float %s, %v",
        "%r = fmul reassoc float %v, %s",
        "%r = call reassoc float @llvm.fmuladd.f32(float %v, float 2.0, float %s)",
        "%c = fcmp olt float %v, 0.0; %t = fsub reassoc float %s, %v; "
        "%r = select i1 %c, float %t, float %s",
        "%r = call float @llvm.maxnum.f32(float %s, float %v)",
        "%r = call float @llvm.minimum.f32(float %s, float %v)",
        "%c = fcmp nnan ogt float %v, %s; %r = select nsz i1 %c, float %v, float %s",
        "store float %s, ptr %to; %r = fadd reassoc float %s, 0.5",
    ],
)
def test_each_kind_of_float_phi(body, tail_fold):
    options = dagsim.Options(passes="loop-vectorize", force_vector_width=4, tail_fold=tail_fold)
    output = dagsim.optimize_module(loop(body, "float"), options, verify=True, inputs=128)
    assert "<4 x float>" in output.text
    assert [each.verdict.verdict for each in output.verified] == ["pass"]


@pytest.mark.parametrize(
    "body",
    [
        "%r = fadd nsz float %s, %v",
        "%c = fcmp ogt float %v, %s; %r = select i1 %c, float %v, float %s",
    ],
)
def test_floats_are_not_reordered_without_leave(body):
    assert "cannot be reordered" in widened(loop(body, "float"))[1].reason


def test_a_folded_tail_keeps_the_flags_of_a_sum_and_needs_no_scalar_loop():
    module = loop("%r = fadd fast float %s, %v", "float")
    text, _ = widened(module, tail_fold=True)
    assert "select fast <4 x i1> %active" in text and "load float" not in text
    options = dagsim.Options(
        passes="loop-vectorize,instcombine", force_vector_width=4, tail_fold=True
    )
    text = dagsim.optimize_module(module, options).text
    found = re.findall(r"= (fadd|select|call <4 x float> @llvm.masked.load)", text)
    assert found == ["call <4 x float> @llvm.masked.load", "fadd"]


@pytest.mark.parametrize(("divisor", "branches"), [("%v", 4), ("-1", 4), ("%x", 4), ("7", 0)])
def test_a_division_that_could_trap_keeps_a_branch_in_each_lane(divisor, branches):
    body = "%c = icmp sgt i32 %v, 0; br i1 %c, label %then, label %on; then:; "
    module = loop(f"{body}%d = sdiv i32 %v, {divisor}; store i32 %d, ptr %to; br label %on; on:")
    assert len(re.findall(r"(?m)^pred.sdiv.if", widened(module)[0])) == branches
    run_both(module)


@pytest.mark.parametrize(("count", "is_masked"), [(64, False), (68, True)])
def test_a_load_that_stays_in_a_global_needs_no_mask(count, is_masked):
    body = "%c = icmp ult i64 %i, %n; br i1 %c, label %then, label %on; then:; "
    body += "%p = getelementptr i32, ptr @table, i64 %i; %t = load i32, ptr %p; "
    module = loop(f"{body}store i32 %t, ptr %to; br label %on; on:", count=count)
    assert ("masked.load" in widened(module)[0]) == is_masked
    run_both(module)


@pytest.mark.parametrize("count", [2, 3, 4, 7, 8])
@pytest.mark.parametrize("tail_fold", [False, True])
def test_a_constant_trip_count(count, tail_fold):
    module = loop("%r = add i32 %s, %v; store i32 %v, ptr %to", count=count)
    width = run_both(module, 4, tail_fold).width
    assert width == (4 if tail_fold or count >= 4 else 2)
    has_epilogue = "load i32" in widened(module, 4, tail_fold)[0]
    assert has_epilogue == (not tail_fold and count % width != 0)


def test_a_machine_that_scatters_gets_a_scatter():
    module = loop(
        "%k = and i32 %v, 3; %p = getelementptr i32, ptr %out, i32 %k; store i32 %v, ptr %p"
    )
    assert "llvm.masked.scatter" in widened(module)[0]
    run_both(module)


def test_scopes_go_when_the_vector_loop_loses_their_declaration():
    scopes = '!{!{!"scope", !{!"domain"}}}'
    declaration = f"call void @llvm.experimental.noalias.scope.decl(metadata {scopes})"
    module = loop(f"{declaration}; store i32 %v, ptr %to, !alias.scope {scopes}")
    after, _ = vectorized(module, EvenCosts(), 4, False)
    assert "store <4 x i32>" in print_function(after)
    assert not any(each.metadata for block in after.blocks for each in block.instructions)
