"""Hand-written machine code, right and wrong, for each thing that the checker looks at."""

import json
import pickle
import shlex

import pytest

from dag.abi import Piece, Places
from difftest.check import batches
from difftest.check.function import check_function
from difftest.check.one_input import run_function
from difftest.check.report import format_run, format_verdict
from difftest.program import Program
from ir.errors import InputError
from ir.parser import parse_module
from ir.types import IntType, PointerType, element_of, lane_count, leaves


def places_of(function, integers, results, vectors):
    """Enough of a calling convention for values that fit in a register or two."""

    def place(type_, attributes, integers, vectors):
        width = element_of(type_).bits
        if not isinstance(type_, IntType | PointerType):
            return (Piece(next(vectors), 128, 0, lane_count(type_), width),)
        for name, extension in (("zeroext", "zero"), ("signext", "sign")):
            if name in attributes:
                return (Piece(next(integers), 64, 0, 1, 32, extension=extension),)
        return tuple(Piece(next(integers), 64, 0, 1, 64, shift) for shift in range(0, width, 64))

    def placed(values, *registers):
        free = [iter(names.split()) for names in registers]
        return tuple(
            tuple(place(leaf, attributes, *free) for _, leaf in leaves(type_))
            for type_, attributes in values
        )

    arguments = placed([(a.type, a.attributes) for a in function.arguments], integers, vectors)
    (result,) = placed([(function.signature.result, function.result_attributes)], results, vectors)
    return Places(arguments, result, 0)


def build(source, code, architecture="x86-64", places=None):
    module = parse_module(source)
    function = module.functions["f"]
    assert function.error is None
    registers = ("rdi rsi rdx rcx", "rax rdx", "xmm0 xmm1 xmm2")
    if architecture == "aarch64":
        registers = ("x0 x1 x2", "x0 x1", "v0 v1 v2")
    labels = {name: f"g_{name}" for name in (*module.variables, *module.functions) if name != "f"}
    text = "f:\n" + code.replace("; ", "\n").replace(": ", ":\n") + "\nret\n"
    places = places or places_of(function, *registers)
    return module, function, Program(architecture, text, "f", places, labels)


def define(head, *lines):
    return f"define {head} {{\n" + "\n".join(lines) + "\n}\n"


V = "<4 x i32>"
ADD = define(f"{V} @f({V} %a, {V} %b)", f"%r = add {V} %a, %b", f"ret {V} %r")
LOAD3 = define("<3 x i32> @f(ptr %p)", "%r = load <3 x i32>, ptr %p, align 4", "ret <3 x i32> %r")
STORE = define("void @f(ptr %p, i16 %x)", "store i16 %x, ptr %p", "ret void")
RELOAD = define(
    "i32 @f(ptr %p, ptr %q)", "store i32 7, ptr %p", "%r = load i32, ptr %q", "ret i32 %r"
)
SUM = define(
    "i32 @f(ptr %p, i32 %n)",
    "entry: %any = icmp sgt i32 %n, 0  br i1 %any, label %loop, label %done",
    "loop: %i = phi i32 [0, %entry], [%j, %loop]  %s = phi i32 [0, %entry], [%t, %loop]",
    "%at = getelementptr inbounds i32, ptr %p, i32 %i  %x = load i32, ptr %at",
    "%t = add i32 %s, %x  %j = add i32 %i, 1",
    "%more = icmp slt i32 %j, %n  br i1 %more, label %loop, label %done",
    "done: %r = phi i32 [0, %entry], [%t, %loop]  ret i32 %r",
)
SUM_CODE = (
    "xor eax, eax; test esi, esi; jle done; "
    "again: add eax, [rdi]; add rdi, 4; {}dec esi; jnz again; done: nop"
)
RANGE_SUM = define(
    "i32 @f(ptr %p, ptr %end)",
    "entry: br label %loop",
    "loop: %at = phi ptr [%p, %entry], [%next, %loop]  %s = phi i32 [0, %entry], [%t, %loop]",
    "%x = load i32, ptr %at  %t = add i32 %s, %x  %next = getelementptr i32, ptr %at, i64 1",
    "%last = icmp eq ptr %next, %end  br i1 %last, label %done, label %loop",
    "done: ret i32 %t",
)
RANGE_CODE = "xor eax, eax; again: {} eax, [rdi]; add rdi, 4; cmp rdi, rsi; jne again"
PANIC = "declare void @panic()\n" + define(
    "i32 @f(i32 %x)",
    "%ok = icmp ult i32 %x, 100  br i1 %ok, label %yes, label %no",
    "yes: ret i32 %x",
    "no: call void @panic()  unreachable",
)

# IR, right code, wrong code, and the kind of mismatch.
CASES = {
    "lane": (ADD, "paddd xmm0, xmm1", "paddw xmm0, xmm1", "lane"),
    "clobber": (ADD, "paddd xmm0, xmm1", "paddd xmm0, xmm1; xor ebx, ebx", "clobber"),
    "timeout": (ADD, "paddd xmm0, xmm1", "spin: jmp spin", "timeout"),
    "garbage above an argument": (
        define("i32 @f(i8 %x)", "%r = zext i8 %x to i32", "ret i32 %r"),
        *("movzx eax, dil", "mov eax, edi", "lane"),
    ),
    "garbage in spare lanes": (
        define("i64 @f(<1 x i32> %x)", "%s = bitcast <1 x i32> %x to i32")[:-2]
        + "%r = zext i32 %s to i64  ret i64 %r }",
        *("movd eax, xmm0", "movq rax, xmm0", "lane"),
    ),
    "extensions": (
        define("zeroext i8 @f(i8 signext %x)", "%r = ashr i8 %x, 1", "ret i8 %r"),
        *("sar edi, 1; movzx eax, dil", "sar edi, 1; mov eax, edi", "lane"),
    ),
    "i128": (
        define("i128 @f(i128 %a, i128 %b)", "%r = add i128 %a, %b", "ret i128 %r"),
        "add rdi, rdx; adc rsi, rcx; mov rax, rdi; mov rdx, rsi",
        "add rdi, rdx; add rsi, rcx; mov rax, rdi; mov rdx, rsi",
        "lane",
    ),
    "half": (
        define("half @f(half %x)", "%r = fneg half %x", "ret half %r"),
        "movd eax, xmm0; xor eax, 0x8000; movd xmm0, eax",
        "movd eax, xmm0; or eax, 0x8000; movd xmm0, eax",
        "lane",
    ),
    "struct": (
        define(
            "{i32, i1} @f(i32 %a, i32 %b)",
            "%r = call {i32, i1} @llvm.sadd.with.overflow(i32 %a, i32 %b)  ret {i32, i1} %r",
        ),
        *("mov eax, edi; add eax, esi; seto dl", "mov eax, edi; add eax, esi; setc dl", "lane"),
    ),
    "the function's constants": (
        define("i1 @f(i32 %x)", "%r = icmp ult i32 %x, 123456789", "ret i1 %r"),
        *("cmp edi, 123456789; setb al", "cmp edi, 123456789; setbe al", "lane"),
    ),
    "all lanes equal but one": (
        define(
            "i1 @f(<16 x i8> %a, <16 x i8> %b)",
            "%c = icmp eq <16 x i8> %a, %b",
            "%r = call i1 @llvm.vector.reduce.and(<16 x i1> %c)  ret i1 %r",
        ),
        "pcmpeqb xmm0, xmm1; pmovmskb eax, xmm0; cmp eax, 0xffff; sete al",
        "pcmpeqb xmm0, xmm1; pmovmskb eax, xmm0; or eax, 0x200; cmp eax, 0xffff; sete al",
        "lane",
    ),
    "double rounding": (
        define("float @f(i64 %x)", "%r = sitofp i64 %x to float", "ret float %r"),
        *("cvtsi2ss xmm0, rdi", "cvtsi2sd xmm0, rdi; cvtsd2ss xmm0, xmm0", "lane"),
    ),
    "zeros beside poison": (
        define(
            f"<8 x i16> @f({V} range(i32 0, 256) %a)",
            f"%h = bitcast {V} %a to <8 x i16>",
            "%r = insertelement <8 x i16> %h, i16 0, i32 1  ret <8 x i16> %r",
        ),
        *("xor eax, eax; pinsrw xmm0, eax, 1", "nop", "lane"),
    ),
    "read past the end": (
        LOAD3,
        *("movq xmm0, [rdi]; pinsrd xmm0, [rdi + 8], 2", "movups xmm0, [rdi]", "fault"),
    ),
    "read before the start": (
        define("i8 @f(ptr %p)", "%r = load i8, ptr %p", "ret i8 %r"),
        *("mov al, [rdi]", "mov ax, [rdi - 1]; shr eax, 8", "fault"),
    ),
    "alignment": (
        define(f"{V} @f(ptr %p)", f"%r = load {V}, ptr %p, align 8", f"ret {V} %r"),
        *("movups xmm0, [rdi]", "movaps xmm0, [rdi]", "fault"),
    ),
    "masked lanes beside a guard": (
        define(
            f"{V} @f(ptr %p, {V} %m)",
            f"%on = icmp slt {V} %m, zeroinitializer",
            f"%r = call {V} @llvm.masked.load(ptr %p, i32 4, <4 x i1> %on, {V} zeroinitializer)",
            f"ret {V} %r",
        ),
        "vpmaskmovd xmm0, xmm0, [rdi]",
        "psrad xmm0, 31; movups xmm1, [rdi]; pand xmm0, xmm1",
        "fault",
    ),
    "a wide store": (STORE, "mov [rdi], si", "mov [rdi], esi", "memory"),
    "overlap": (
        RELOAD,
        *(
            "mov dword ptr [rdi], 7; mov eax, [rsi]",
            "mov eax, [rsi]; mov dword ptr [rdi], 7",
            "lane",
        ),
    ),
    "a pointer in memory": (
        define("i32 @f(ptr %p)", "%q = load ptr, ptr %p", "%r = load i32, ptr %q", "ret i32 %r"),
        *("mov rax, [rdi]; mov eax, [rax]", "mov rax, [rdi]; movzx eax, word ptr [rax]", "lane"),
    ),
    "a vector of pointers": (
        define(
            "i8 @f(<2 x ptr> %v)",
            "%p = extractelement <2 x ptr> %v, i32 1  %r = load i8, ptr %p  ret i8 %r",
        ),
        *("pextrq rax, xmm0, 1; mov al, [rax]", "movq rax, xmm0; mov al, [rax]", "lane"),
    ),
    "a far index": (
        define(
            "i8 @f(ptr %p, i8 %i)",
            "%at = getelementptr [400 x i8], ptr %p, i8 %i, i8 1",
            "%r = load i8, ptr %at  ret i8 %r",
        ),
        "movsx rsi, sil; imul rsi, rsi, 400; mov al, [rdi + rsi + 1]",
        "movsx rsi, sil; imul rsi, rsi, 399; mov al, [rdi + rsi + 1]",
        "lane",
    ),
    "globals": (
        "@g = global i32 0\n@k = constant i32 5\n"
        + define(
            "void @f()",
            "%x = load i32, ptr @g  %y = load i32, ptr @k",
            "%r = add i32 %x, %y  store i32 %r, ptr @g  ret void",
        ),
        "mov eax, [rip + g_k]; add [rip + g_g], eax",
        "mov eax, [rip + g_k]; mov [rip + g_g], eax",
        "memory",
    ),
    "a long trip": (SUM, SUM_CODE.format(""), SUM_CODE.format("cmp esi, 33; je done; "), "lane"),
    "a range of pointers": (RANGE_SUM, RANGE_CODE.format("add"), RANGE_CODE.format("mov"), "lane"),
    "an undefined callee": (
        PANIC,
        *(f"cmp edi, {limit}; jb fine; call g_panic; fine: mov eax, edi" for limit in (100, 99)),
        "fault",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_right_code_passes(name):
    source, right, _, _ = CASES[name]
    verdict = check_function(*build(source, right))
    assert (verdict.verdict, verdict.inputs) == ("pass", 4096), format_verdict(verdict)
    assert verdict.compared > 0.2


@pytest.mark.parametrize("name", CASES)
def test_wrong_code_is_caught_and_its_command_repeats_it(name):
    source, _, wrong, kind = CASES[name]
    built = build(source, wrong)
    verdict = pickle.loads(pickle.dumps(check_function(*built, seed=3)))
    assert verdict.verdict == "mismatch", format_verdict(verdict)
    example = json.loads(json.dumps(verdict.to_json()))["counterexample"]
    assert example["kind"] == kind
    buffers = {name: bytes.fromhex(data) for name, data in example["buffers"].items()}
    again = run_function(*built, example["args"], buffers, example["seed"])
    assert again == verdict.counterexample
    words = shlex.split(format_verdict(verdict).splitlines()[-1])
    assert [words[i + 1] for i, word in enumerate(words) if word == "--arg"] == example["args"]


def test_aarch64():
    right, wrong = (build(ADD, f"add v0.{t}, v0.{t}, v1.{t}", "aarch64") for t in ("4s", "2d"))
    assert check_function(*right).verdict == "pass"
    assert check_function(*wrong).verdict == "mismatch"


def test_stack_arguments_and_a_result_in_memory():
    source = define("<2 x i16> @f(<2 x i16> %v)", "ret <2 x i16> %v")
    slots = (Piece(0, 64, 0, 1, 16), Piece(8, 64, 1, 1, 16))
    places = Places(((slots,),), (), 16, result_pointer="rdi")
    code = "mov ax, [rsp + 8]; mov [rdi], ax; mov ax, [rsp + {}]; mov [rdi + 2], ax; mov rax, rdi"
    assert check_function(*build(source, code.format(16), places=places)).verdict == "pass"
    assert check_function(*build(source, code.format(10), places=places)).verdict == "mismatch"


def test_noalias_pointers_never_overlap():
    source = RELOAD.replace("ptr %p,", "ptr noalias %p,")
    assert check_function(*build(source, CASES["overlap"][2])).verdict == "pass"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("%r = shl i32 %x, 32  ret i32 %r", "poison"),
        ("%r = udiv i32 %x, 0  ret i32 %r", "undefined behaviour"),
        ("%r = call i32 @elsewhere()  ret i32 %r", "@elsewhere"),
    ],
)
def test_no_empty_pass(body, reason):
    source = "declare i32 @elsewhere()\n" + define("i32 @f(i32 %x)", body)
    verdict = check_function(*build(source, "nop"))
    assert verdict.verdict == "inconclusive" and reason in verdict.reason


def test_inputs_adapt_to_what_is_defined():
    source = define(f"{V} @f({V} %a, {V} %b)", f"%r = shl {V} %a, %b", f"ret {V} %r")
    built = build(source, "vpsllvd xmm0, xmm0, xmm1")
    first, later = (check_function(*built, inputs=n).compared for n in (1024, 8192))
    assert first + 0.1 < later < 0.95


def test_an_instruction_that_cannot_be_emulated_is_named():
    verdict = check_function(*build(ADD, "pcmpestri xmm0, xmm1, 0"))
    assert verdict.verdict == "unsupported" and "pcmpestri" in verdict.reason


@pytest.mark.parametrize("inputs", [1, 2, 5, 1025])
def test_the_number_of_inputs_is_kept_to(inputs):
    assert check_function(*build(RELOAD, CASES["overlap"][1]), inputs=inputs).inputs == inputs


def test_run_shows_lanes_side_by_side():
    args = [f"{V} <i32 65535, i32 poison, i32 undef, i32 -2>", f"{V} splat (i32 1)"]
    result = run_function(*build(ADD, "paddw xmm0, xmm1"), args, {}, 0)
    assert result.to_json()["expected"] == [65536, None, None, 2**32 - 1]
    assert [line.split() for line in format_run(result).splitlines()[4:7]] == [
        ["0", "i32", "65536", "(0x00010000)", "0", "(0x00000000)", "<--", "wrong"],
        ["1", "i32", "poison", "1", "(0x00000001)"],
        ["2", "i32", "undef", "1", "(0x00000001)"],
    ]


def test_run_with_a_buffer():
    built = build(STORE, "mov [rdi], esi")
    result = run_function(*built, ["ptr @b+2", "i16 258"], {"b": bytes(8)}, 0)
    assert result.to_json()["buffers"]["b"]["expected"] == [0, 0, 2, 1, 0, 0, 0, 0]
    assert "^^" in format_run(result)
    outside = run_function(*built, ["ptr @b+8", "i16 1"], {"b": bytes(8)}, 0)
    assert outside.mismatch is None and "out of bounds" in outside.skipped


@pytest.mark.parametrize(
    ("args", "message"),
    [(["ptr null"], "takes 2"), (["ptr @x", "i16 1"], "no buffer @x"), (["i8 1"] * 2, "type ptr")],
)
def test_run_refuses_bad_arguments(args, message):
    with pytest.raises(InputError, match=message):
        run_function(*build(STORE, "nop"), args, {}, 0)


def counting(start, step, bound):
    return define(
        "i32 @f(i32 %n)",
        "br label %loop",
        f"loop: %i = phi i32 [ {start}, %0 ], [ %next, %loop ]",
        f"%next = add i32 %i, {step}",
        f"%more = icmp ne i32 %next, {bound}",
        "br i1 %more, label %loop, label %done",
        "done: ret i32 %n",
    )


@pytest.mark.parametrize("source", [counting(0, -1, "%n"), counting("%n", 1, 0)])
def test_a_loop_over_negative_numbers_gets_negative_counts(source):
    verdict = check_function(*build(source, "mov eax, edi"))
    assert (verdict.verdict, verdict.inputs) == ("pass", 4096) and verdict.compared > 0.5
    wrong = "mov eax, edi; cmp edi, -33; jne done; inc eax; done:"
    assert check_function(*build(source, wrong)).verdict == "mismatch"


def test_a_long_loop_gets_fewer_inputs(monkeypatch):
    monkeypatch.setattr(batches, "_LEAST_WORK", 8000)
    monkeypatch.setattr(batches, "_LARGEST_BATCH", 8)
    verdict = check_function(*build(counting(0, 1, 1000), "mov eax, edi"), inputs=100)
    assert (verdict.verdict, verdict.inputs) == ("pass", 32)


def test_floats_are_drawn_where_a_product_crosses_a_constant():
    body = "%p = fmul float %x, 3.0", "%r = fcmp ogt float %p, 1000.0", "ret i1 %r"
    product = "mov eax, 0x40400000; movd xmm1, eax; mulss xmm0, xmm1"
    code = f"{product}; mov eax, 0x447a0000; movd xmm1, eax; ucomiss xmm0, xmm1; set{{}} al"
    source = define("i1 @f(float %x)", *body)
    assert check_function(*build(source, code.format("a"))).verdict == "pass"
    assert check_function(*build(source, code.format("ae"))).verdict == "mismatch"


@pytest.mark.parametrize(
    ("body", "allows_anything"),
    [
        ("%r = shl i32 %x, 32", True),
        ("%r = freeze i32 poison", True),
        ("%r = udiv i32 %x, 0", True),
        ("%f = freeze i32 poison  %r = sub i32 %f, %f", False),
        (
            "%h = mul i32 %x, %x  %c = icmp eq i32 %h, 2  call void @llvm.assume(i1 %c) "
            "%r = or i32 %x, 1",
            False,
        ),
        (
            "%f = uitofp i32 %x to float  %s = call afn float @llvm.sqrt(float %f) "
            "%r = bitcast float %s to i32",
            False,
        ),
    ],
)
def test_only_the_ir_itself_excuses_comparing_nothing(body, allows_anything):
    verdict = check_function(*build(define("i32 @f(i32 %x)", body, "ret i32 %r"), "nop"))
    assert (verdict.verdict, verdict.allows_anything) == ("inconclusive", allows_anything)
