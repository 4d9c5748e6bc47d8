"""Functions that call others with no body: right code passes, and wrong code is caught."""

from dataclasses import replace

import pytest

import dagsim
from tests.difftest.objects import TARGETS, build, verdict_of
from tests.needs import needs

pytestmark = needs("clang-22")
DECLARATIONS = """
int g(int), h(int); void note(int), fill(int *), show(const int *), say(const char *, ...);
__attribute__((const)) int same(int); __attribute__((pure)) int peek(const int *);
__attribute__((pure)) int state(void);
float sinf(float), cosf(float), expf(float), powf(float, float), sqrtf(float), fmodf(float, float);
double log(double); long lrintf(float); void sincosf(float, float *, float *);
int memcmp(const void *, const void *, size_t); size_t strlen(const char *);
void *memchr(const void *, int, size_t); void *malloc(size_t);
int shared;
"""
# The source, and the kind of mismatch that its fault gives.
CASES = {
    "a result": ("int f(int x) { return g(x) * PICK(3, 5); }", "lane"),
    "an argument": ("void f(int x) { note(x + PICK(1, 2)); }", "call"),
    "another callee": ("int f(int x) { return PICK(g, h)(x) - PICK(h, g)(x); }", "call"),
    "a dropped call": ("void f(int x) { note(x); PICK(note(x), ); }", "call"),
    "an extra call": ("int f(int x) { if (PICK(x > 9, x > 8)) note(1); return x; }", "call"),
    "the order": ("void f(int x) { note(PICK(1, x)); note(PICK(x, 1)); }", "call"),
    "two calls taken for one": ("int f(int x) { return PICK(g(x) - g(x), 0 * g(x)); }", "call"),
    "a store sunk past a call": ("void f(int *p) { PICK(p[9] = 1, ); note(0); p[9] = 2; }", "call"),
    "a load kept across a call": (
        "int f(void) { int x = shared; note(0); return x + PICK(shared, x); }",
        "lane",
    ),
    "a local that is filled": ("int f(void) { int a[4]; fill(a); return a[PICK(2, 3)]; }", "lane"),
    "a local that is read": (
        "void f(int x) { int a[9] = {[7] = x + PICK(0, 1)}; show(a); }",
        "call",
    ),
    "a local that holds a local's address": (
        "void f(int x) { struct { int *p; int y; } s = {&x, PICK(x, 1)}; show((int *)&s); }",
        "call",
    ),
    "a string and variadic arguments": (
        'void f(double x, int y) { say(PICK("%f %d", "%f %x"), x, y); }',
        "call",
    ),
    "stack arguments": (
        "long many(long, long, long, long, long, long, long, long, long, short);\n"
        "long f(long x) { return many(1, 2, 3, 4, 5, 6, 7, 8, x, x >> PICK(3, 4)) + 1; }",
        "call",
    ),
    "vectors and structs": (
        "typedef float V __attribute__((vector_size(16))); typedef struct { long a, b, c; } S;\n"
        "V twist(V, V); S make(V); long f(V a, V b) { return make(twist(a, b)).PICK(b, c); }",
        "lane",
    ),
    "a pure function": ("int f(int x, int y) { return same(x) - same(PICK(y, x + 1)); }", "lane"),
    "what a pure function reads": (
        "int f(int *p) { int x = peek(p); *p += 1; return x - PICK(peek(p), x); }",
        "lane",
    ),
    "hidden state": (
        "int f(void) { int x = state(); note(0); return x - PICK(state(), x); }",
        "lane",
    ),
    "a call in a loop": (
        "int f(int *a, int n) { int s = 0; while (n-- > 0) s ^= g(a[n]) >> PICK(1, 2); return s; }",
        "lane",
    ),
    "libm": ("float f(float x, float y) { return sinf(x) * PICK(2, 4) - expf(y); }", "lane"),
    "beside libm": (
        "float f(float x, int *p) { *p = PICK(1, 2); return PICK(sinf, cosf)(x); }",
        "memory",
    ),
    "exact functions": ("long f(float x) { return lrintf(fmodf(sqrtf(x), PICK(3, 5))); }", "lane"),
    "a keyword": (
        'int f(char *p) { return memcmp(p, "content-type", 12) ? 0 : p[PICK(12, 13)]; }',
        "lane",
    ),
    "bytes in order": (
        "int f(char *p, char *q, size_t n) { return memcmp(p, q, n) PICK(<, <=) 0; }",
        "lane",
    ),
    "a search": ("char *f(char *p) { return memchr(p + PICK(0, 1), 7, strlen(p)); }", "lane"),
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", CASES)
def test_calls_are_held_to_the_ir(name, target, tmp_path):
    source, kind = DECLARATIONS + CASES[name][0], CASES[name][1]
    module, options = build(tmp_path, source, target)
    for each in (options, replace(options, object_file=None)):
        verdict = verdict_of(module, each, 256)
        assert verdict.verdict == "pass" and verdict.compared > 0.3, verdict
    verdict = verdict_of(*build(tmp_path, source, target, object_flags=["-DWRONG"]), 1024)
    assert verdict.verdict == "mismatch" and verdict.counterexample.mismatch.kind == kind


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    "body",
    [
        "float f(float x) { return cosf(-x) + sinf(-x); }",
        "float f(float x) { return powf(x, 2) + powf(2, x); }",
        "float f(float x) { return sinf(x) * cosf(x); }",
        "float f(float x) { float s, c; sincosf(x, &s, &c); return s - c; }",
        "float f(float x) { return x + sinf(0.5f) + (expf(x) < 0); }",
        "void f(float x) { note(powf(x, 2) * 3 + powf(x, 0.5f)); }",
        "int f(int x, int y) { same(y); return same(x) + same(x) + (x ? peek(&y) : 0); }",
    ],
)
def test_what_llvm_knows_of_a_callee_is_no_mismatch(body, target, tmp_path):
    flags = ["-O0", "-fno-math-errno"], ["-fno-math-errno"]
    verdict = verdict_of(*build(tmp_path, DECLARATIONS + body, target, *flags), 1024)
    assert verdict.verdict in ("pass", "inconclusive") and not verdict.allows_anything, verdict


def test_other_calls_to_libm_are_no_pass_either(tmp_path):
    source = DECLARATIONS + "float f(float x) { return PICK(sinf, expf)(x) + 1; }"
    verdict = verdict_of(*build(tmp_path, source, object_flags=["-DWRONG"]))
    assert verdict.verdict == "inconclusive" and "libm" in verdict.reason


def test_a_call_that_cannot_be_modelled_is_skipped(tmp_path):
    verdict = verdict_of(*build(tmp_path, DECLARATIONS + "void *f(int n) { return malloc(n); }"))
    assert verdict.verdict == "inconclusive" and "@malloc" in verdict.reason
    assert not verdict.allows_anything


@pytest.mark.parametrize("feature", ["sse2", "neon"])
def test_intrinsics_equal_their_libm_names(feature):
    module = dagsim.parse_module("""
    define <4 x float> @both(<4 x float> %x) {
      %s = call <4 x float> @llvm.sin.v4f32(<4 x float> %x)
      %c = call <4 x float> @llvm.cos.v4f32(<4 x float> %x)
      %r = fsub <4 x float> %s, %c
      ret <4 x float> %r
    }
    define { double, double } @pair(double %x) {
      %r = call { double, double } @llvm.sincos.f64(double %x)
      ret { double, double } %r
    }
    define <2 x half> @halves(<2 x half> %x, <2 x half> %y, i32 %n) {
      %p = call <2 x half> @llvm.pow.v2f16(<2 x half> %x, <2 x half> %y)
      %r = call <2 x half> @llvm.powi.v2f16.i32(<2 x half> %p, i32 %n)
      ret <2 x half> %r
    }""")
    options = dagsim.Options(dagsim.TargetFlags(features=(feature,)), llc="llc-22")
    for checked in dagsim.check_module(module, options, inputs=512):
        assert checked.verdict.verdict == "pass" and checked.verdict.compared > 0.9, checked.verdict
