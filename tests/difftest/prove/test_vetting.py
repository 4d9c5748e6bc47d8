"""Changes that no run of the two functions can show, and that are wrong all the same."""

import pytest

from bv.solver import Budget, Solver
from difftest.check.refinement import Pair
from difftest.prove.behaviour import Unproved
from difftest.prove.settling import settle
from ir.parser import parse_module
from ir.printer import print_module
from tests.difftest.check.test_function import define

LOAD = define("i32 @f()", "%r = load i32, ptr @g", "ret i32 %r")
FLOAT_CALL = define("float @f(float %a)", "%r = call $ float @g(float %a)", "ret float %r")
SCOPES = "!0 = distinct !{!0}\n!1 = distinct !{!1, !0}\n!2 = !{!1}"
CALL, BRANCH = "%r = call i32 @g()\n", "br i1 %c, label %a, label %b\na: "

# A module, what stands for its `$` before and after, and part of the reason.
CHANGES = [
    (
        "@a = global i32 0\n@c = weak alias i32, ptr @a\n" + LOAD.replace("@g", "$"),
        "@c",
        "@a",
        "may replace @c",
    ),
    (
        "@c = externally_initialized constant i32 5\n" + define("i32 @f()", "$", "ret i32 %r"),
        "%r = load i32, ptr @c",
        "%r = add i32 5, 0",
        "set from outside",
    ),
    ("@g = $ global i32 0\n" + LOAD, "thread_local", "", "@g has changed"),
    (
        "@g = $ global i32\n" + define("i1 @f()", "%r = icmp eq ptr @g, null", "ret i1 %r"),
        "extern_weak",
        "external",
        "@g has changed",
    ),
    (
        define("i8 @f(ptr %p)", "$", "ret i8 %r"),
        "%w = load volatile i32, ptr %p\n%r = trunc i32 %w to i8",
        "%r = load volatile i8, ptr %p",
        "another width",
    ),
    (
        "declare ptr @strncpy(ptr, ptr, i64)\n"
        + define(
            "ptr @f(ptr %p, ptr %q, i64 %n)",
            "%r = call ptr @strncpy(ptr %p, ptr $ %q, i64 %n)",
            "ret ptr %r",
        ),
        "",
        "dereferenceable(100)",
        "dereferenceable is not modelled",
    ),
    (
        'declare i64 @llvm.read_register.i64(metadata)\n!0 = !{!"$"}\n'
        + define("i64 @f()", "%r = call i64 @llvm.read_register.i64(metadata !0)", "ret i64 %r"),
        "sp",
        "rbp",
        "not every operand",
    ),
    (define("float @g(float %x)", "ret float 1.0") + FLOAT_CALL, "", "nnan", "nnan"),
    ("declare nofpclass(nan) float @g(float)\n" + FLOAT_CALL, "", "nnan", "nnan"),
    (
        "declare i32 @g() convergent memory(none) nounwind willreturn\n"
        + define("i32 @f(i1 noundef %c)", "$ ret i32 %r", "b: ret i32 0"),
        CALL + BRANCH,
        BRANCH + CALL,
        "convergent",
    ),
    (
        "!0 = !{}\n"
        + define(
            "i8 @f(ptr %p, ptr %q)",
            "%a = load i8, ptr %p, !invariant.load !0",
            "%b = load i8, ptr %q $",
            "%r = add i8 %a, %b",
            "ret i8 %r",
        ),
        "",
        ", !invariant.load !0",
        "constant memory",
    ),
    (
        f"declare void @g(ptr)\n{SCOPES}\n"
        + define(
            "i8 @f(ptr %p)",
            "call void @g(ptr %p) $",
            "%r = load i8, ptr %p, !alias.scope !2",
            "ret i8 %r",
        ),
        "",
        ", !noalias !2",
        "!noalias on a call",
    ),
]


@pytest.mark.parametrize("text, old, new, reason", CHANGES, ids=[each[-1] for each in CHANGES])
def test_a_change_that_terms_do_not_say_is_not_proved(text, old, new, reason):
    pair = Pair(*(parse_module(text.replace("$", each)).functions["f"] for each in (old, new)))
    solver = Solver(Budget(100_000))
    with pytest.raises(Unproved, match=reason):
        list(settle(pair.claim(solver), solver))


def test_a_variable_that_is_set_from_outside_is_printed_so():
    text = "@c = externally_initialized constant i32 5\n"
    assert text in print_module(parse_module(text))
