import pytest

import dagsim
from difftest.check.refinement import check_refinement
from difftest.check.report import summarize_run

INTEGERS = "i8 @f(i8 %x, i8 %y, i1 %c)"
FLOATS = "float @f(float %x, float %y)"
MEMORY = "i8 @f(ptr %p, i1 %c)"


def verdict_of(head, before, after, vscale=2):
    result = head.partition(" @")[0]
    texts = (
        f"define {head} {{ {body.replace(';', ' ')} ret {result} %r }}" for body in (before, after)
    )
    old, new = map(dagsim.parse_module, texts)
    functions = old.functions["f"], new.functions["f"]
    return check_refinement(old, *functions, inputs=2048, seed=0, vscale=vscale)


@pytest.mark.parametrize(
    ("head", "loose", "strict", "reason"),
    [
        (INTEGERS, "%r = add nsw i8 %x, %y", "%r = add i8 %x, %y", "is now poison"),
        (INTEGERS, "%r = add i8 %x, 0", "%r = freeze i8 %x", "is now poison"),
        (INTEGERS, "%r = and i8 %x, 0", "%r = and i8 0, 0", "i8 poison"),
        (INTEGERS, "%r = add i8 %x, %x", "%r = shl i8 %x, 1", "i8 undef"),
        (INTEGERS, "%d = udiv i8 1, %y; %r = or i8 %x, 0", "%r = or i8 %x, 0", "by zero"),
        (FLOATS, "%r = fmul nsz float %x, %y", "%r = fmul float %x, %y", "0.0"),
        (FLOATS, "%r = fadd float %x, -0.0", "%r = bitcast float %x to float", "nan"),
        (
            MEMORY,
            "%q = getelementptr i8, ptr %p, i64 -1; %w = load i8, ptr %q; %r = load i8, ptr %p",
            "%r = load i8, ptr %p",
            "out of bounds",
        ),
        (
            MEMORY,
            "store i8 poison, ptr %p; %r = or i8 0, 0",
            "store i8 1, ptr %p; %r = or i8 0, 0",
            "of @p was 1 (0x01), and is now poison",
        ),
    ],
)
def test_refinement_goes_one_way(head, loose, strict, reason):
    assert verdict_of(head, loose, strict).verdict in ("pass", "inconclusive")
    wrong = verdict_of(head, strict, loose)
    assert wrong.verdict == "mismatch" and reason in summarize_run(wrong.counterexample)


def test_an_argument_that_is_noundef_is_never_poison_or_undef():
    head = "i8 @f(i8 noundef %x)"
    assert verdict_of(head, "%r = freeze i8 %x", "%r = add i8 %x, 0").verdict == "pass"


def test_undef_that_cannot_overflow_raises_no_alarm():
    after = "%r = add nsw i8 %x, 0"
    assert verdict_of(INTEGERS, "%r = or i8 %x, 0", after).verdict == "pass"


@pytest.mark.parametrize("vscale", [1, 3])
def test_scalable_vectors_have_the_length_that_is_asked_for(vscale):
    count = "%r = call i8 @llvm.vector.reduce.add(<vscale x 4 x i8> splat (i8 1))"
    scaled = "%n = call i8 @llvm.vscale(); %r = mul i8 %n, 4"
    assert verdict_of("i8 @f()", count, scaled, vscale).verdict == "pass"
    assert verdict_of("i8 @f()", count, "%r = or i8 4, 0", vscale).verdict == (
        "pass" if vscale == 1 else "mismatch"
    )


def test_the_place_of_a_scalable_part_grows_with_vscale():
    before = """%all = call <vscale x 4 x i8> @llvm.stepvector()
        %part = call <vscale x 2 x i8> @llvm.vector.extract(<vscale x 4 x i8> %all, i64 2)
        %r = extractelement <vscale x 2 x i8> %part, i64 0"""
    assert verdict_of("i8 @f()", before, "%r = or i8 6, 0", vscale=3).verdict == "pass"


def test_a_block_that_only_the_new_function_has_is_named_if_unreached():
    after = """%n = mul i8 %x, %x; %c2 = icmp eq i8 %n, 2; br i1 %c2, label %never, label %on
        never: ret i8 1; on: %r = or i8 0, 0"""
    verdict = verdict_of("i8 @f(i8 noundef %x)", "%r = or i8 0, 0", after)
    assert (verdict.verdict, verdict.unreached) == ("pass", ("%never in the new function",))


RARE = """
define i1 @src(i32 %x) {
  %m = mul i32 %x, 77777
  %c = icmp ult i32 %m, 1900000001
  ret i1 %c
}
define i1 @tgt(i32 %x) {
  %m = mul i32 %x, 77777
  %c = icmp ule i32 %m, BOUND
  ret i1 %c
}
"""


def test_the_solver_settles_what_tests_cannot():
    def verdict(bound, **options):
        module = dagsim.parse_module(RARE.replace("BOUND", str(bound)))
        [checked] = dagsim.validate_module(module, inputs=1, **options)
        return checked.verdict

    assert verdict(1900000000).proved
    assert not verdict(1900000000, prove=False).proved
    assert verdict(1900000001, prove=False).verdict == "pass"
    wrong = verdict(1900000001)
    assert (wrong.verdict, wrong.by_solver) == ("mismatch", True)
