"""Hand-written machine code that is right, and code that is wrong on few inputs."""

import pytest

from difftest.check.function import check_function
from difftest.check.one_input import run_function
from difftest.check.proof import Effort
from tests.difftest.check.test_function import build, define

ADD = define("i32 @f(i32 %a, i32 %b)", "%r = add i32 %a, %b", "ret i32 %r")
LESS = define("i1 @f(i64 %a, i64 %b)", "%r = icmp ult i64 %a, %b", "ret i1 %r")
NARROW = define("i32 @f(i8 %a)", "%r = zext i8 %a to i32", "ret i32 %r")
PROMISE = define("zeroext i8 @f(i32 %a)", "%r = trunc i32 %a to i8", "ret i8 %r")
SHIFT = define("i32 @f(i32 %a, i32 %n)", "%r = shl i32 %a, %n", "ret i32 %r")
DIVIDE = define("i32 @f(i32 %a, i32 %b)", "%r = sdiv i32 %a, %b", "ret i32 %r")
LOAD = define("<2 x i32> @f(ptr %p)", "%r = load <2 x i32>, ptr %p, align 4", "ret <2 x i32> %r")
WIDE = define("<4 x i32> @f(ptr %p)", "%r = load <4 x i32>, ptr %p, align 8", "ret <4 x i32> %r")
STORE = define("void @f(ptr %p, i16 %a)", "store i16 %a, ptr %p", "ret void")
OVERLAP = define(
    "i32 @f(ptr %p, ptr %q)", "store i32 7, ptr %p", "%r = load i32, ptr %q", "ret i32 %r"
)
ORDER = define("void @f(ptr %p, ptr %q)", "store i32 7, ptr %p", "store i8 9, ptr %q", "ret void")
BESIDE = define(
    "i32 @f(ptr noalias %p, ptr %q)",
    "store i32 7, ptr %p",
    "%from = ptrtoint ptr %p to i64",
    "%to = ptrtoint ptr %q to i64",
    "%distance = sub i64 %to, %from",
    "%based = getelementptr i8, ptr %p, i64 %distance",
    "%r = load i32, ptr %based",
    "ret i32 %r",
)
OVERWRITTEN = define(
    "i32 @f(ptr noalias %p, i64 %i)",
    "store i32 0, ptr %p",
    "%q = getelementptr i32, ptr %p, i64 %i",
    "store i32 1, ptr %q",
    "%x = load i32, ptr %p",
    "%r = udiv i32 9, %x",
    "ret i32 %r",
)
FROZEN = define(
    "i32 @f(i32 %a)",
    "%p = add nuw i32 %a, 1",
    "%f = freeze i32 %p",
    "%r = sub i32 %f, %f",
    "ret i32 %r",
)
HALF_UNDEF = define("i32 @f(i32 %a)", "%r = and i32 %a, undef", "ret i32 %r")
FADD = define("float @f(float %a, float %b)", "%r = fadd float %a, %b", "ret float %r")
GLOBAL = "@g = global <4 x i32> zeroinitializer, align 4\n" + define(
    "<4 x i32> @f()", "%r = load <4 x i32>, ptr @g, align 4", "ret <4 x i32> %r"
)
LOW_BITS = "@g = global i32 0, align 4\n" + define(
    "i64 @f()", "%a = ptrtoint ptr @g to i64", "%r = and i64 %a, 12", "ret i64 %r"
)
SOME_LANE = define(
    "<4 x i32> @f(i32 %a, i32 %i)",
    "%r = insertelement <4 x i32> undef, i32 %a, i32 %i",
    "ret <4 x i32> %r",
)
LANE = define(
    "i32 @f(<4 x i32> %v, i32 %i)", "%r = extractelement <4 x i32> %v, i32 %i", "ret i32 %r"
)
THRICE = define(
    "i32 @f(i32 %a)",
    "entry: br label %loop",
    "loop: %i = phi i32 [0, %entry], [%j, %loop]",
    "%s = phi i32 [0, %entry], [%t, %loop]",
    "%t = add i32 %s, %a",
    "%j = add i32 %i, 1",
    "%done = icmp eq i32 %j, 3",
    "br i1 %done, label %end, label %loop",
    "end: ret i32 %t",
)
COUNT = THRICE.replace("i32 %a)", "i32 %a, i32 %n)").replace("%j, 3", "%j, %n")
TRAPS = "declare void @llvm.trap()\n" + define(
    "i32 @f(i32 %a, ptr %p)",
    "%c = icmp eq i32 %a, 5",
    "br i1 %c, label %bad, label %good",
    "bad: call void @llvm.trap()",
    "unreachable",
    "good: store i32 %a, ptr %p",
    "ret i32 %a",
)
VOLATILE = define("i32 @f(ptr %p, i32 %a)", "%x = load volatile i32, ptr %p", "ret i32 %a")
WEAK = "@c = weak constant i32 5\n" + define("i32 @f()", "%r = load i32, ptr @c", "ret i32 %r")
CALLS_WEAK = define("weak i32 @g()", "ret i32 5") + define(
    "i32 @f()", "%r = call i32 @g()", "ret i32 %r"
)
IS_ABSENT = "@c = extern_weak global i32\n" + define(
    "i1 @f()", "%r = icmp eq ptr @c, null", "ret i1 %r"
)
NEVER_NAN = "declare float @llvm.fabs.f32(float)\n" + define(
    "noundef nofpclass(nan) float @f(float %a, i32 %n)",
    "%c = fcmp ord float %a, %a",
    "%s = select i1 %c, float %a, float 1.0",
    "%r = call nsz float @llvm.fabs.f32(float %s)",
    "ret float %r",
)
RARELY = "cmp edi, 0x12345678; jne on; {}; on: lea eax, [rdi + rsi]"
SPILL = "movaps [rsp - 24], xmm0; and edi, 3; mov eax, [rsp + 4*rdi - {}]"
REALIGNED = (
    "push rbp; mov rbp, rsp; and rsp, -32; vmovaps [rsp - {}], ymm0; mov rsp, rbp; pop rbp; "
)


def checked(source, code, architecture="x86-64", effort=Effort()):  # noqa: B008
    return check_function(*build(source, code, architecture), inputs=1, effort=effort)


@pytest.mark.parametrize(
    "source, code",
    [
        (ADD, "lea eax, [rdi + rsi]"),
        (
            ADD,
            "push rbx; mov ebx, edi; xor ebx, esi; and edi, esi; lea eax, [rbx + 2*rdi]; pop rbx",
        ),
        (ADD, "mov [rsp - 128], edi; mov eax, esi; add eax, [rsp - 128]"),
        (ADD, REALIGNED.format(32) + "lea eax, [rdi + rsi]"),
        (ADD, "test esi, esi; je same; add edi, esi; same: mov eax, edi"),
        (LESS, "cmp rdi, rsi; setb al"),
        (NARROW, "movzx eax, dil"),
        (PROMISE, "movzx eax, dil"),
        (SHIFT, "mov ecx, esi; shl rdi, cl; mov eax, edi"),
        (DIVIDE, "mov eax, edi; cdq; idiv esi"),
        (LOAD, "movq xmm0, [rdi]"),
        (LOAD.replace("align 4", "align 16"), "movaps xmm0, [rdi]"),
        (STORE, "mov [rdi], sil; shr esi, 8; mov [rdi + 1], sil"),
        (OVERLAP, "mov dword ptr [rdi], 7; mov eax, [rsi]"),
        (OVERLAP.replace("ptr %q)", "ptr noalias %q)"), "mov eax, [rsi]; mov dword ptr [rdi], 7"),
        (FROZEN, "xor eax, eax"),
        (TRAPS, "push rbx; cmp edi, 5; jne on; ud2; on: mov [rsi], edi; mov eax, edi; pop rbx"),
        (HALF_UNDEF, "mov eax, edi; and eax, ecx"),
        (FADD, "addss xmm1, xmm0; movaps xmm0, xmm1"),
        (GLOBAL, "movups xmm0, [rip + g_g]"),
        (LANE, SPILL.format(24)),
        (SOME_LANE, "movd xmm0, edi; pshufd xmm0, xmm0, 0"),
        (THRICE, "lea eax, [rdi + 2*rdi]"),
        (THRICE, "xor eax, eax; mov ecx, 3; more: add eax, edi; dec ecx; jne more"),
    ],
)
def test_right_code_is_proved(source, code):
    verdict = checked(source, code)
    assert verdict.proved, verdict
    assert verdict.to_json()["proved"] and "reason" not in verdict.to_json()


@pytest.mark.parametrize(
    "source, code, kind",
    [
        (ADD, RARELY.format("inc esi"), "lane"),
        (ADD, RARELY.format("xor ebx, ebx"), "clobber"),
        (ADD, RARELY.format("ud2"), "fault"),
        (ADD, RARELY.format("mov [rsp - 132], edi"), "fault"),
        (ADD, RARELY.format("mov [rsp + 8], edi"), "fault"),
        (ADD, RARELY.format("movaps [rsp - 16], xmm0"), "fault"),
        (ADD, RARELY.format(REALIGNED.format(48) + "nop"), "fault"),
        (ADD, RARELY.format("mov dword ptr [rsp], 0"), "fault"),
        (ADD, RARELY.format("mov eax, [rsi]"), "fault"),
        (LESS, "shr rdi, 1; shr rsi, 1; cmp rdi, rsi; setb al", "lane"),
        (NARROW, "movzx eax, dil; cmp al, 77; cmove eax, edi", "lane"),
        (LESS, "cmp rdi, rsi; setb al; cmp rdi, 4321; cmove eax, ecx", "lane"),
        (PROMISE, "movzx eax, dil; cmp edi, 0x7654321; cmove eax, edi", "lane"),
        (DIVIDE, "mov eax, edi; neg eax; neg esi; cdq; idiv esi", None),
        (LOAD, "movups xmm0, [rdi]", "fault"),
        (LOAD, "movups xmm0, [rdi - 8]; psrldq xmm0, 8", "fault"),
        (WIDE, "movaps xmm0, [rdi]", "fault"),
        (STORE, "cmp si, 999; jne on; mov byte ptr [rdi + 2], 5; on: mov [rdi], si", None),
        (OVERLAP, "mov eax, [rsi]; mov dword ptr [rdi], 7", "lane"),
        (BESIDE, "mov eax, [rsi]; mov dword ptr [rdi], 7", "lane"),
        (OVERWRITTEN, "mov dword ptr [rdi], 0; mov dword ptr [rdi + 4*rsi], 1; mov eax, 8", "lane"),
        (VOLATILE, "mov eax, [rdi]; imul ecx, esi, 1000003; cmp ecx, 77; cmovne eax, esi", "lane"),
        (ORDER, "mov byte ptr [rsi], 9; mov dword ptr [rdi], 7", "memory"),
        (HALF_UNDEF, "xor eax, eax; cmp edi, 0x1234; sete al", "lane"),
        (FADD, "xorps xmm2, xmm2; addss xmm0, xmm2; addss xmm0, xmm1", "lane"),
        (LANE, "cmp edi, 3; adc edi, -1; " + SPILL.format(24), "lane"),
        (
            COUNT,
            "mov eax, edi; imul eax, esi; cmp esi, 2; jne on; cmp edi, 1234; cmove eax, esi; on: ",
            "lane",
        ),
    ],
)
def test_wrong_code_is_refuted_by_an_input_that_repeats(source, code, kind):
    verdict = checked(source, code)
    assert verdict.verdict == "mismatch", verdict
    example = verdict.counterexample
    assert example.mismatch.kind == (kind or example.mismatch.kind)
    again = run_function(*build(source, code), example.args, example.buffers, example.seed)
    assert again.mismatch == example.mismatch


@pytest.mark.parametrize(
    "source, code, reason",
    [
        (COUNT, "mov eax, edi; imul eax, esi", "loop"),
        (
            ADD,
            "mov eax, edi; mov ecx, esi; and ecx, 63; sub esi, ecx; add eax, esi; "
            "test ecx, ecx; je end; more: inc eax; dec ecx; jne more; end: nop",
            "loop",
        ),
        # No run shows these, but the code is wrong somewhere else, or at another moment.
        (GLOBAL, "movaps xmm0, [rip + g_g]", "alignment of @g"),
        (GLOBAL, "movups xmm0, [rip + g_g]; mov eax, [rip + g_g + 16]", "pages that are read"),
        (
            ADD,
            "sub rsp, 256; mov [rsp], edi; add rsp, 256; sub rsp, 256; "
            "mov eax, [rsp]; add rsp, 256; add eax, esi",
            "lane 0",
        ),
        (
            STORE.replace("%p\n", "%p, align 4\n"),
            "mov al, [rdi + 2]; mov [rdi + 2], al; mov [rdi], si",
            "bytes that are written",
        ),
        (LOW_BITS, "xor eax, eax", "address of @g"),
        (FROZEN, "xor eax, eax; cmp edi, -1; sete al", "lane 0"),
        (TRAPS, "mov [rsi], edi; mov eax, edi", "whether it traps"),
        (VOLATILE, "mov eax, esi", "volatile"),
        (
            STORE.replace("store", "store atomic").replace("%p\n", "%p seq_cst, align 2\n"),
            "mov [rdi], sil; shr esi, 8; mov [rdi + 1], sil",
            "threads",
        ),
        (WEAK, "mov eax, 5", "may replace @c"),
        (CALLS_WEAK, "mov eax, 5", "may replace @g"),
        (IS_ABSENT, "xor eax, eax", "leave @c null"),
        # It gives a NaN only after a long loop. The source cannot be said to have chosen that.
        (
            NEVER_NAN,
            "movd eax, xmm0; and eax, 0x7fffffff; mov ecx, 0x3f800000; cmp eax, 0x7f800000; "
            "cmova eax, ecx; imul edi, edi, 1000003; mov ecx, -1; cmp edi, 77; cmove eax, ecx; "
            "movd xmm0, eax; jne out; and esi, 255; add esi, 100; more: dec esi; jne more; out: ",
            "loop",
        ),
    ],
)
def test_what_is_in_doubt_is_not_proved(source, code, reason):
    verdict = checked(source, code)
    assert not verdict.proved and reason in verdict.unproved, verdict


def test_aarch64_has_no_red_zone_and_keeps_the_low_half_of_some_vectors():
    assert checked(ADD, "mov v8.d[1], x0; add w0, w0, w1", "aarch64").proved
    rarely = "mov w9, #12345; cmp w0, w9; b.ne on; {}; on: add w0, w0, w1"
    for wrong in ("fmov d8, x0", "stur x0, [sp, #-16]", "mov x30, x0"):
        assert checked(ADD, rarely.format(wrong), "aarch64").verdict == "mismatch"


def test_a_function_that_may_give_anything_gets_no_empty_proof():
    for body in ("ret i32 poison", "ret i32 undef", "unreachable"):
        assert checked(define("i32 @f()", body), "nop").verdict == "inconclusive"


def test_locals_that_overflow_the_stack_are_no_mismatch():
    source = define(
        "i32 @f(i32 %a)", "%m = alloca [400000 x i32]", "store i32 %a, ptr %m", "ret i32 %a"
    )
    verdict = checked(source, "sub rsp, 1600008; mov [rsp], edi; add rsp, 1600008; mov eax, edi")
    assert verdict.verdict == "unsupported" and "may not fit" in verdict.reason


def test_the_solver_reaches_what_the_tests_did_not():
    source = COUNT.replace(
        "entry: br label %loop",
        "first: %m = mul i32 %a, 1000003\n%c = icmp eq i32 %m, 77\n"
        "br i1 %c, label %rare, label %entry\nrare: ret i32 0\nentry: br label %loop",
    )
    code = "imul ecx, edi, 1000003; imul edi, esi; xor eax, eax; cmp ecx, 77; cmovne eax, edi"
    assert "%rare" in checked(source, code, effort=None).unreached
    assert "%rare" not in checked(source, code).unreached


def test_a_store_to_any_of_many_places_on_the_stack_counts_as_work():
    code = "sub rsp, 1024; lea eax, [rdi + rsi]; and esi, 255; {}add rsp, 1024"
    assert checked(ADD, code.format("movups [rsp + rsi], xmm0; ")).proved
    assert "default effort" in checked(ADD, code.format("movups [rsp + rsi], xmm0; " * 40)).unproved


def test_running_out_of_work_or_of_time_is_no_proof():
    code = "mov eax, edi; xor eax, esi; and edi, esi; lea eax, [rax + 2*rdi]"
    assert "default effort" in checked(ADD, code, effort=Effort(100)).unproved
    assert "1e-06 s" in checked(ADD, code, effort=Effort.of(True, 1e-6)).unproved
