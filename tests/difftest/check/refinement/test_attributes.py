from itertools import permutations

import pytest

AROUND = "@g = global ptr null\ndeclare void @use(ptr)"
LOAD = "%r = load i8, ptr %p; ret i8 %r"
USE = "call void @use(ptr %p); ret i8 0"


@pytest.mark.parametrize(
    ("new_head", "keeps", "breaks", "found"),
    [
        ("i8 @f(ptr %p, i8 noundef %x)", "%r = udiv i8 1, %x; ret i8 %r", "ret i8 0", "%x is"),
        ("noundef i8 @f(ptr %p, i8 %x)", "ret i8 1", "ret i8 undef", "the result is undef"),
        ("range(i8 0, 4) i8 @f(ptr %p, i8 %x)", "%r = and i8 %x, 3; ret i8 %r",
         "%r = and i8 %x, 4; ret i8 %r", "is now poison"),
        ("i8 @f(ptr nonnull %p, i8 %x)", LOAD, USE, "is now poison"),
        ("i8 @f(ptr align 2 %p, i8 %x)", "ret i8 0", LOAD, "poison"),
        ("i8 @f(ptr dereferenceable(1) %p, i8 %x)", LOAD, "ret i8 0", "out of bounds"),
        ("i8 @f(ptr readonly %p, i8 %x)", LOAD, "store i8 0, ptr %p; ret i8 0", "readonly"),
        ("i8 @f(ptr writeonly %p, i8 %x)", "store i8 0, ptr %p; ret i8 0", LOAD, "not to be read"),
        ("i8 @f(ptr captures(none) %p, i8 %x)", LOAD, f"store ptr %p, ptr @g; {LOAD}", "stored"),
        ("i8 @f(ptr nocapture %p, i8 %x)", LOAD, USE, "@use may keep it"),
        ("i8 @f(ptr %p, i8 returned %x)", "ret i8 %x", "ret i8 0", "marked as returned"),
        ("i8 @f(ptr %p, i8 %x) memory(none)", "ret i8 %x", LOAD, "not to read through"),
        ("i8 @f(ptr %p, i8 %x) memory(argmem: read)", LOAD,
         "%r = load i8, ptr @g; ret i8 %r", "not to read other memory"),
        ("i8 @f(ptr %p, i8 %x) memory(read)", LOAD, USE, "@use may use"),
        ("i8 @f(ptr %p, i8 %x) willreturn", LOAD, USE, "now willreturn"),
        ("i8 @f(ptr %p, i8 %x) nounwind", LOAD, USE, "now nounwind"),
        ("i8 @f(ptr %p, i8 %x) noreturn", "call void @llvm.trap(); unreachable", LOAD, "noreturn"),
    ],
)  # fmt: skip
def test_a_new_attribute_must_hold(judge, new_head, keeps, breaks, found):
    head = "i8 @f(ptr %p, i8 %x)"
    assert judge(head, keeps, keeps, AROUND, new_head) == "pass"
    assert found in judge(head, breaks, breaks, AROUND, new_head)


@pytest.mark.parametrize(
    ("flag", "body"),
    [
        ("nsz", "%r = fadd {} float %x, %y"),
        ("nnan", "%r = fadd {} float %x, %y"),
        ("ninf", "%r = fadd {} float %x, %y"),
        ("reassoc", "%s = fadd {0} float %x, %y; %r = fadd {0} float %s, %z"),
        ("reassoc", "%r = call {} float @llvm.vector.reduce.fadd(float %x, <4 x float> %v)"),
        ("contract", "%s = fmul {0} float %x, %y; %r = fsub {0} float %z, %s"),
        ("arcp", "%r = fdiv {} float %x, %y"),
        ("afn", "%r = call {} float @llvm.sqrt(float %x)"),
    ],
)
def test_a_fast_math_flag_may_be_dropped_and_not_added(judge, flag, body):
    head = "float @f(float %x, float %y, float %z, <4 x float> %v)"
    strict, loose = (body.format(each) + "; ret float %r" for each in ("", flag))
    assert judge(head, loose, strict) == "pass"
    assert "lane 0 was" in judge(head, strict, loose)


def test_a_flag_that_allows_nothing_more_may_be_added(judge):
    strict, loose = (f"%r = fadd {x} float %x, %y; ret float %r" for x in ("", "reassoc contract"))
    assert judge("float @f(float %x, float %y)", strict, loose) == "pass"


@pytest.mark.parametrize(
    ("before", "after", "found"),
    [
        ("%a = add i8 %x, 1; %r = mul i8 %a, 2; ret i8 %r",
         "%a = add i8 %x, 1; %r = add i8 %a, %a; ret i8 %r", "undef"),
        ("%a = and i8 undef, 1; %r = freeze i8 %a; ret i8 %r",
         "%r = and i8 undef, 1; ret i8 %r", "is now 0 (0x00) with undef"),
        ("ret i8 0", "br i1 undef, label %t, label %t; t:; ret i8 0", "the condition is undef"),
    ],
)  # fmt: skip
def test_undef_is_chosen_anew_at_each_use(judge, before, after, found):
    assert found in judge("i8 @f(i8 %x)", before, after)


def test_a_table_that_a_pass_adds_is_read_from_its_module(judge):
    head, table = "i8 @f(i1 noundef %c)", "@t = private constant [2 x i8] [i8 9, i8 {}]"
    before = "%r = select i1 %c, i8 7, i8 9; ret i8 %r"
    after = """%i = zext i1 %c to i64; %q = getelementptr i8, ptr @t, i64 %i
        %r = load i8, ptr %q; ret i8 %r"""
    assert judge(head, before, after, new_around=table.format(7)) == "pass"
    assert "was 7" in judge(head, before, after, new_around=table.format(8))


def test_a_static_variable_may_be_folded_away_and_a_public_one_not(judge):
    load, variable = "%r = load i8, ptr @g; ret i8 %r", "@g = {} global i8 5"
    assert judge("i8 @f()", load, "ret i8 5", variable.format("internal"), None, ";") == "pass"
    assert "lane 0" in judge("i8 @f()", load, "ret i8 5", variable.format(""), None, ";")


def test_a_changed_callee_is_run_as_it_now_is(judge):
    call, callee = "%r = call i8 @g(); ret i8 %r", "define internal i8 @g() {{ ret i8 {} }}"
    assert "was 1" in judge("i8 @f()", call, call, callee.format(1), None, callee.format(2))


def test_a_pointer_just_outside_its_buffer_still_leads_to_an_argument(judge):
    body = "%q = getelementptr i8, ptr %p, i64 1; %r = load i8, ptr %q; ret i8 %r"
    assert judge("i8 @f(ptr %p)", body, body, "", "i8 @f(ptr %p) memory(argmem: read)") == "pass"


def test_accesses_of_a_parallel_loop_are_not_made_to_overlap(judge):
    head, load = "i8 @f(ptr %p, ptr %q)", "%r = load i8, ptr %p, !llvm.access.group !0"
    before, after = (f"{x}; {y}; ret i8 %r" for x, y in permutations([load, "store i8 1, ptr %q"]))
    assert judge(head, before, after, "!0 = distinct !{}") == "pass"


def test_bytes_that_are_only_dereferenceable_are_not_read(judge):
    head = "i8 @f(ptr dereferenceable(4) %p)"
    assert judge(head, "ret i8 0", "ret i8 0", "", f"{head} memory(none)") == "pass"
