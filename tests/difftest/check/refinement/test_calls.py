import pytest

AROUND = """
@g = global i32 0
@text = private constant [3 x i8] c"ab\\00"
@other = private constant [3 x i8] c"ac\\00"
@same = private constant [3 x i8] c"ab\\00"
declare void @use(i32)
declare void @touch(ptr)
declare i32 @get()
declare ptr @find()
declare i32 @pure(i32) memory(none) nounwind willreturn
declare i32 @safe(i32) memory(none) nounwind willreturn speculatable
declare i32 @spin(i32) memory(none)
declare i32 @peek(ptr) memory(argmem: read) nounwind willreturn
declare void @die(i32) noreturn
declare i32 @rand_r(ptr)
declare i32 @atoi(ptr)
declare double @llvm.sin.f64(double)
"""
HEAD = "i32 @f(i32 %x, i32 %y, ptr %p, ptr %fp)"
X, Y, RET = "call void @use(i32 %x);", "call void @use(i32 %y);", "ret i32 0"
PURE = "%a = call i32 @pure(i32 %x);"
PEEK, STORE = "%a = call i32 @peek(ptr %p);", "store i32 %x, ptr %p;"
TOUCH, LOAD = "call void @touch(ptr %p);", "%a = load i32, ptr %p;"
LOCAL = "%m = alloca i32; store i32 {}, ptr %m; call void @touch(ptr %m); %a = load i32, ptr %m;"
GUARDED = "%c = icmp eq i32 %y, 0; br i1 %c, label %t, label %e; t:; {} ret i32 %a; e:; ret i32 0"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"%s = add nsw i32 %x, %x; call void @use(i32 %s); {RET}",
         f"%s = shl i32 %x, 1; call void @use(i32 %s); {RET}"),
        (PURE + RET, RET),
        (f"{PURE} %b = call i32 @pure(i32 %x); %r = sub i32 %a, %b; ret i32 %r", RET),
        (f"{PURE} {Y} ret i32 %a", f"{Y} {PURE} ret i32 %a"),
        ("%a = call i32 @spin(i32 %x); %b = call i32 @spin(i32 %x); ret i32 %b",
         "%a = call i32 @spin(i32 %x); ret i32 %a"),
        (GUARDED.format("%a = call i32 @safe(i32 %x);"),
         "%a = call i32 @safe(i32 %x);" + GUARDED.format("")),
        (LOCAL.format("%x") + "ret i32 %a", "%n = alloca i64;" + LOCAL.format("%x") + "ret i32 %a"),
        (f"call void @touch(ptr @text); {RET}", f"call void @touch(ptr @same); {RET}"),
        ("call void @die(i32 %x); ret i32 1", "call void @die(i32 %x); unreachable"),
        ("%a = call i32 %fp(i32 %x); %r = add i32 %a, 0; ret i32 %r",
         "%a = call i32 %fp(i32 %x); ret i32 %a"),
        ("%q = call ptr @find(); store i32 %x, ptr %q; %a = load i32, ptr %q; ret i32 %a",
         "%q = call ptr @find(); store i32 %x, ptr %q; ret i32 %x"),
    ],
)  # fmt: skip
def test_calls_may_change_as_their_attributes_allow(judge, before, after):
    assert judge(HEAD, before, after, AROUND) == "pass"


@pytest.mark.parametrize(
    ("before", "after", "found"),
    [
        (X + RET, RET, "call: it no longer makes a call to @use"),
        (X + X + RET, X + RET, "call: it no longer makes"),
        (RET, X + RET, "call: it now makes a call to @use"),
        (X + Y + RET, Y + X + RET, "call: argument 1 of @use was"),
        (X + TOUCH + RET, TOUCH + X + RET, "call: it used to call @use, and now calls @touch"),
        (f"%s = add i32 %x, 1; call void @use(i32 %s); {RET}",
         f"%s = add nsw i32 %x, 1; call void @use(i32 %s); {RET}", "and is now poison"),
        (X + RET, f"call void @use(i32 noundef %x); {RET}", "undefined: it used to return"),
        (X + RET, f"call void @use(i32 %x) memory(none); {RET}", "said to leave alone"),
        (f"%a = call i32 @spin(i32 %x); {RET}", RET, "no longer makes a call to @spin"),
        (GUARDED.format(PURE), PURE + GUARDED.format(""), "now makes a call to @pure"),
        (f"{PEEK} {STORE} ret i32 %a", f"{STORE} {PEEK} ret i32 %a", "@peek may read memory"),
        (STORE + TOUCH + RET, TOUCH + STORE + RET, "@touch may read memory"),
        (f"{TOUCH} {LOAD} ret i32 %a", f"{LOAD} {TOUCH} ret i32 %a", "lane: lane 0"),
        (f"store i32 1, ptr @g; {X} store i32 2, ptr @g; {RET}",
         f"{X} store i32 2, ptr @g; {RET}", "@use may read memory"),
        (LOCAL.format("%x") + RET, LOCAL.format("%y") + RET, "memory through argument 1"),
        (LOCAL.format("%x") + "ret i32 %a", LOCAL.format("%x") + "ret i32 %x", "lane: lane 0"),
        (f"call void @touch(ptr @text); {RET}", f"call void @touch(ptr @other); {RET}", "may read"),
        ("call void @die(i32 %x); unreachable", "call void @die(i32 %y); unreachable", "of @die"),
        ("call void @llvm.trap(); unreachable", RET, "used to end in a trap, and now returns"),
        ("%a = call i32 @get(); %r = freeze i32 %a; ret i32 %r",
         "%a = call i32 @get(); ret i32 %a", "is now poison"),
        ("%a = call i32 @get(); ret i32 %a",
         "%a = call range(i32 0, 9) i32 @get(); ret i32 %a", "is now poison"),
        (f"call void %fp(i32 %x); {RET}", f"call void %p(i32 %x); {RET}", "%p(i32 %x)"),
        (f"%a = load volatile i32, ptr %p; {RET}", RET, "a volatile load"),
        (f"%q = call ptr @find(); store i32 %x, ptr %q; {RET}",
         f"%q = call ptr @find(); {RET}", "memory: "),
        (RET, f"store i32 0, ptr @g; {RET}", "memory: byte"),
    ],
)  # fmt: skip
def test_a_change_that_the_outside_can_see_is_found(judge, before, after, found):
    assert found in judge(HEAD, before, after, AROUND)


def test_a_library_function_that_is_folded_proves_nothing(judge):
    verdict = judge(HEAD, "%a = call i32 @atoi(ptr @text); ret i32 %a", RET, AROUND)
    assert verdict.startswith("inconclusive") and "@atoi" in verdict


@pytest.mark.parametrize(
    ("before", "after", "found"),
    [
        ("%r = call double @llvm.pow(double 2.0, double %x)",
         "%r = call double @llvm.exp2(double %x)", "pass"),
        ("%r = call double @llvm.pow(double %x, double -1.0)", "%r = fdiv double 1.0, %x", "pass"),
        ("%r = call double @llvm.sin(double %x)", "%r = call double @llvm.cos(double %x)", "lane"),
        ("%s = call double @llvm.sin(double %x); %r = fadd double %s, 1.0",
         "%s = call double @llvm.sin(double %x); %r = fadd double %s, 2.0", "lane"),
        ("%s = call double @llvm.sin(double %x); %r = fadd double %s, 1.0",
         "%s = call double @llvm.cos(double %x); %r = fadd double %s, 1.0", "inconclusive"),
    ],
)  # fmt: skip
def test_only_the_last_bits_of_libm_are_left_open(judge, before, after, found):
    bodies = (f"{each}; ret double %r" for each in (before, after))
    assert judge("double @f(double %x)", *bodies).startswith(found)


LIBC = """
@line = private constant [4 x i8] c"ab\\0A\\00"
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
declare i32 @abs(i32)
declare i32 @strcmp(ptr, ptr)
declare ptr @strcpy(ptr, ptr)
"""
PRINT = "call i32 (ptr, ...) @printf(ptr @line, i32 {}); ret i32 0"
COMPARE = "%c = call i32 @strcmp(ptr @text, ptr @other); %r = lshr i32 %c, 31; ret i32 %r"
COPY = f"call ptr @strcpy(ptr %p, ptr @text); {RET}"


@pytest.mark.parametrize(
    ("before", "right", "wrong", "found"),
    [
        (f"call i32 (ptr, ...) @printf(ptr @line); {RET}", f"call i32 @puts(ptr @text); {RET}",
         f"call i32 @puts(ptr @other); {RET}", "inconclusive"),
        (PRINT.format("%x"), "%z = or i32 %x, 0;" + PRINT.format("%z"), PRINT.format("%y"), "call"),
        ("%r = call i32 @abs(i32 %x); ret i32 %r",
         "%r = call i32 @llvm.abs(i32 %x, i1 true); ret i32 %r", "ret i32 %x", "lane"),
        (COMPARE, "ret i32 1", RET, "lane"),
        (COPY, f"store i24 25185, ptr %p, align 1; {RET}",
         f"store i16 25185, ptr %p, align 1; {RET}", "memory"),
    ],
)  # fmt: skip
def test_library_calls_may_be_rewritten(judge, before, right, wrong, found):
    assert judge(HEAD, before, right, AROUND + LIBC) == "pass"
    assert judge(HEAD, before, wrong, AROUND + LIBC).startswith(found)


def test_equal_constants_may_be_merged(judge):
    before, right, wrong = (f"store ptr @{x}, ptr %p; {RET}" for x in ("same", "text", "other"))
    assert judge(HEAD, before, right, AROUND) == "pass"
    assert judge(HEAD, before, wrong, AROUND).startswith("memory")


def test_a_callee_does_not_write_what_it_gets_by_value(judge):
    call = "call void @touch(ptr byval(i32) %{}); ret i32 0"
    copy = f"%m = alloca i32; {LOAD} store i32 %a, ptr %m;"
    assert (
        judge("i32 @f(ptr noalias %p)", copy + call.format("m"), call.format("p"), AROUND) == "pass"
    )
