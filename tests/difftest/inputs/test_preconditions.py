"""Inputs keep what the IR assumes of them, and still come up to its very limits."""

import operator
import subprocess

import numpy as np
import pytest

import dagsim
from difftest.inputs.allowed import Allowed, floats_where, integers_where
from tests.needs import needs

DECLARATIONS = """
declare void @llvm.assume(i1)
declare i32 @llvm.ctpop.i32(i32)
declare i1 @llvm.vector.reduce.and.v8i1(<8 x i1>)
"""
SUM = """
define i32 @f(ptr {p} %p, i32 {n} %n) {{
entry:
  {body}
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %goes = icmp ult i32 %i, %n
  br i1 %goes, label %loop, label %done
loop:
  %at = getelementptr i32, ptr %p, i32 %i
  %x = load i32, ptr %at, align 4
  %more = add i32 %sum, %x
  %next = add i32 %i, 1
  br label %test
done:
  ret i32 %sum
}}
"""
ASSUME = "\n call void @llvm.assume(i1 %c)\n"
BUNDLE = "call void @llvm.assume(i1 true) [ {} ]\n"
MULTIPLE = f"%low = and i32 %n, 3\n %c = icmp eq i32 %low, 0 {ASSUME}"
BY_FOURS = """
f: pxor %xmm0, %xmm0
1: paddd (%rdi), %xmm0
  addq $16, %rdi
  subl $4, %esi
  ja 1b
  pshufd $0x4e, %xmm0, %xmm1
  paddd %xmm1, %xmm0
  pshufd $0xb1, %xmm0, %xmm1
  paddd %xmm1, %xmm0
  movd %xmm0, %eax
  ret
"""


def check(text, inputs=512, **options):
    module = dagsim.parse_module(text + DECLARATIONS)
    [checked] = dagsim.check_module(module, dagsim.Options(**options), inputs=inputs, prove=False)
    return checked.verdict


@pytest.mark.parametrize(
    "body",
    [
        "%d = add i32 %a, -1000\n %c = icmp ult i32 %d, 3",
        "%d = urem i32 %a, 1009\n %c = icmp eq i32 %d, 7",
        "%d = and i32 %a, 65535\n %e = icmp eq i32 %d, 4660\n %g = icmp sgt i32 -9, %b\n"
        "%c = select i1 %e, i1 %g, i1 false",
        "%d = call i32 @llvm.ctpop.i32(i32 %a)\n %e = icmp eq i32 %d, 1\n"
        "%g = icmp ugt i32 %b, %a\n %c = and i1 %e, %g",
        "%d = fcmp oge <8 x float> %v, splat (float 0.25)\n"
        "%e = fcmp olt <8 x float> %v, splat (float 0.375)\n %g = and <8 x i1> %d, %e\n"
        "%c = call i1 @llvm.vector.reduce.and.v8i1(<8 x i1> %g)",
        "%d = load i32, ptr %p\n %g = add i32 %d, -77\n %c = icmp ult i32 %g, 2",
        "%d = ptrtoint ptr %p to i64\n %e = and i64 %d, 255\n %c = icmp eq i64 %e, 0",
        BUNDLE.format('"align"(ptr %p, i64 128, i64 4)') + "%c = icmp eq i32 0, 0",
        BUNDLE.format('"dereferenceable"(ptr %p, i64 5000)') + "%c = icmp eq i32 0, 0",
    ],
    ids=range(9),
)
def test_few_inputs_are_skipped(body):
    text = f"""define i32 @f(i32 %a, i32 %b, <8 x float> %v, ptr %p) {{
      {body} {ASSUME}
      %x = load i32, ptr %p
      %r = add i32 %x, %a
      ret i32 %r
    }}"""
    verdict = check(text)
    assert verdict.verdict == "pass" and verdict.skipped < 0.1 * verdict.inputs


@needs("llvm-mc-22")
@pytest.mark.parametrize(
    ("p", "n", "body", "wanted"),
    [
        ("align 16", "range(i32 1, 100000)", MULTIPLE, "pass"),
        ("", "range(i32 1, 100000)", MULTIPLE + BUNDLE.format('"align"(ptr %p, i64 16)'), "pass"),
        ("align 8", "range(i32 1, 100000)", MULTIPLE, "mismatch"),
        ("align 16", "range(i32 0, 100000)", MULTIPLE, "mismatch"),
        ("align 16", "range(i32 1, 100000)", "", "mismatch"),
        ("align 16", "range(i32 300, 305)", MULTIPLE, "pass"),
    ],
    ids=range(6),
)
def test_a_kernel_is_right_only_under_all_that_it_assumes(p, n, body, wanted, tmp_path):
    (tmp_path / "f.s").write_text(BY_FOURS)
    verdict = check(SUM.format(p=p, n=n, body=body), 64, asm_file=tmp_path / "f.s")
    assert verdict.verdict == wanted
    assert wanted == "mismatch" or verdict.compared > 0.6


@needs("llvm-mc-22")
@pytest.mark.parametrize(("reads", "wanted"), [(15, "pass"), (16, "mismatch")])
def test_a_buffer_ends_where_its_length_says(reads, wanted, tmp_path):
    text = f"""define i8 @f(ptr %p, i64 %n) {{
      %padded = add nuw i64 %n, 16
      {BUNDLE.format('"dereferenceable"(ptr %p, i64 %padded)')}
      %x = load i8, ptr %p
      ret i8 %x
    }}"""
    (tmp_path / "f.s").write_text(f"f: movb {reads}(%rdi,%rsi), %al\n movb (%rdi), %al\n ret")
    verdict = check(text, asm_file=tmp_path / "f.s")
    assert verdict.verdict == wanted
    assert wanted == "mismatch" or verdict.compared > 0.6


@needs("llvm-mc-22")
def test_long_runs_keep_the_assumptions_too(tmp_path):
    """The count is cut to 16 bits, and only multiples of 4 are allowed."""
    (tmp_path / "f.s").write_text(BY_FOURS.replace("subl $4, %esi", "subw $4, %si"))
    text = SUM.format(p="align 16", n="range(i32 1, 100000)", body=MULTIPLE)
    assert check(text, 2048, asm_file=tmp_path / "f.s").verdict == "mismatch"


@needs("clang-22")
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_what_c_assumes(level):
    source = """struct S { int n; };
    int f(struct S *s, unsigned a, int b, int c) {
      __builtin_assume(a % 64 == 0 && a > 0 && a <= 4096);
      if (b < 4 || b > 9 || c != b + 1) __builtin_unreachable();
      __builtin_assume(s->n >= 1000);
      __builtin_assume(s->n < 1010);
      return s->n + a + b * c;
    }"""
    words = ["clang-22", level, "-S", "-emit-llvm", "-xc", "-", "-o", "-"]
    text = subprocess.run(words, input=source, capture_output=True, text=True, check=True).stdout
    [checked] = dagsim.check_module(dagsim.parse_module(text), inputs=256, prove=False)
    assert checked.verdict.verdict == "pass" and checked.verdict.compared > 0.8


RELATIONS = {name: getattr(operator, name) for name in "eq ne lt le gt ge".split()}


@pytest.mark.parametrize("name", RELATIONS)
def test_spans_are_exactly_what_a_comparison_allows(name):
    octets, halves = np.arange(256, dtype="u1"), np.arange(65536, dtype="u2")
    for sign, kind in (("u", "u1"), ("s", "i1")):
        for constant in (0, 1, 127, 128, 255):
            spans = integers_where(sign * (name not in ("eq", "ne")) + name, constant, 8, 3)
            wanted = RELATIONS[name]((octets + 3).view(kind), octets[constant].view(kind))
            assert (Allowed.anything(8).within(spans).has(octets) == wanted).all()
    floats = halves.view("f2")
    for constant in (0, 0x8000, 0x3C00, 0xC500, 0x7C00):
        wanted = RELATIONS[name](floats, floats[constant]) & ~np.isnan(floats)
        spans = floats_where(f"o{name}", constant, 16)
        assert (Allowed.anything(16).within(spans).has(halves) == wanted).all()


def test_mending_keeps_what_is_allowed_and_reaches_both_ends():
    allowed = Allowed.anything(16).within(((100, 9000),)).with_residue(3, 0).with_residue(8, 0)
    values = np.arange(65536, dtype="u2")
    mended = allowed.mended(values, np.random.default_rng(0))
    assert set(mended.tolist()) == set(range(120, 9001, 24))
    assert (mended[120:9001:24] == values[120:9001:24]).all()
    assert [allowed.nearest(each) for each in (5, 143, 60000)] == [120, 120, 9000]
