"""Faults that only a long or a rare input shows, and what a pass says that it did not reach."""

import pytest

import dagsim
from difftest.check.report import format_verdict
from tests.difftest.check.test_function import build as by_hand
from tests.difftest.check.test_function import check_function, define
from tests.difftest.objects import TARGETS, build, verdict_of
from tests.needs import needs

FAULTS = {
    "a length that only the object has": """
        void f(short *o, const short *a, int n) {
          for (int i = 0; i < n; i++) o[i] = a[i] - PICK(0, (n == 3000));
        }""",
    "a late element": """
        void f(char *a, size_t n) {
          for (size_t i = 0; i < n; i++) a[i] ^= i < 5000 ? 1 : PICK(2, 3);
        }""",
    "a narrow sum": """
        unsigned f(const uint16_t *a, const uint16_t *end) {
          PICK(uint64_t, uint32_t) sum = 0;
          while (a != end) sum += *a++;
          return sum >> 1;
        }""",
    "a narrow index, with the length in memory": """
        struct span { int count; const uint8_t *bytes; };
        int f(const struct span *s) {
          int last = 0;
          for (int i = 0; i < s->count; i++) last = s->bytes[PICK(i, (uint16_t)i)] + (last >> 1);
          return last;
        }""",
    "a long string": """
        int f(const char *s) { PICK(int, int16_t) n = 0; while (*s++ > 9) n++; return n; }""",
    "a sequence of bytes": """
        int f(const uint8_t *p, int n) {
          for (int i = 0; i + 3 < n; i++)
            if (p[i] == 0xf4 && p[i + 1] >> 4 == 8 && p[i + 2] == 0x9c && p[i + 3] - p[i + 2] == 17)
              return PICK(i, 0x7000);
          return -1;
        }""",
    "a computed value that only the object compares": """
        void note(void);
        int f(int x, int y) { PICK(, if (x - y == 0x5eed1234 && (y ^ x >> 31) == 77777) note());
          if (x == 1) note(); return x; }""",
}


@needs("clang-22")
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", FAULTS)
def test_the_fault_is_found_by_default(name, target, tmp_path):
    verdict = verdict_of(*build(tmp_path, FAULTS[name], target, object_flags=["-DWRONG"]))
    assert verdict.verdict == "mismatch" and verdict.guided, format_verdict(verdict)
    assert len(verdict.counterexample.flags()) < 1 << 16, "it has to fit on a command line"


@needs("clang-22")
@pytest.mark.parametrize("name", list(FAULTS)[1::2])
def test_long_runs_accuse_no_right_code(name, tmp_path):
    verdict = verdict_of(*build(tmp_path, FAULTS[name]))
    assert verdict.verdict == "pass" and verdict.most_steps > 300, format_verdict(verdict)


@needs("clang-22")
def test_a_function_of_many_steps_gets_a_verdict(tmp_path):
    source = """void f(int *restrict c, const int *a) {
      for (int i = 0; i < 128; i++) for (int j = 0; j < 128; j++)
        c[i] = (c[i] & 255) * 3 + (a[i * 128 + j] & 1) * PICK(1, 1 + (i == 127));
    }"""
    assert verdict_of(*build(tmp_path, source), 64).verdict == "pass"
    assert verdict_of(*build(tmp_path, source, object_flags=["-DWRONG"]), 64).verdict == "mismatch"


@needs("clang-22")
@pytest.mark.parametrize("target", TARGETS)
def test_types_and_restrict_keep_pointers_apart(target, tmp_path):
    source = """
    static void mix(long *restrict a, const long *restrict b) { a[0] += b[1]; a[1] -= b[0]; }
    void f(short *s, const int *i, long *a, long *b) {
      s[0] = i[0] * 3; s[1] = i[0] + i[1]; s[2] = i[0]; mix(a, b);
    }"""
    for flags in (["-O1", "-Xclang", "-disable-llvm-passes"], ["-O2"]):
        module, options = build(tmp_path, source, target, flags)
        assert verdict_of(module, options).verdict == "pass"
    module, options = build(tmp_path, source, target, ["-O0", "-fno-strict-aliasing"])
    assert verdict_of(module, options).verdict == "mismatch"


HASHED = define(
    "i32 @f(i32 %x)",
    "%square = mul i32 %x, %x  %odd = icmp eq i32 %square, 2",
    "br i1 %odd, label %never, label %usual",
    "never: ret i32 0",
    "usual: ret i32 %x",
)


@pytest.mark.parametrize("engine", ["unicorn", "model", "native"])
def test_a_pass_lists_what_it_did_not_reach(engine):
    code = "mov eax, edi; imul edi, edi; cmp edi, 3; jne done; neg eax; inc eax; done: nop"
    verdict = check_function(*by_hand(HASHED, code), engine=engine)
    if engine == "native" and verdict.verdict == "unsupported":
        pytest.skip(verdict.reason)
    assert verdict.to_json()["unreached"] == ["%never", "f+0xa: neg eax, and 1 more"]
    assert "unreached: %never" in format_verdict(verdict)


def test_a_function_with_no_branch_gets_no_more_inputs():
    module = dagsim.parse_module(define("i32 @f(i32 %x)", "%r = mul i32 %x, 77777  ret i32 %r"))
    [checked] = dagsim.check_module(module)
    found = checked.verdict.to_json()
    assert found["unreached"] == [] and found["inputs"] == 4096 and "guided" not in found


@needs("clang-22")
def test_a_static_function_need_only_suit_its_callers(tmp_path):
    source = """static __attribute__((noinline)) int f(int x) { return x / 4; }
    int g(unsigned char x) { return f(x); }"""
    unoptimised = ["-O1", "-Xclang", "-disable-llvm-passes"]
    verdict = verdict_of(*build(tmp_path, source, "avx2", unoptimised))
    assert verdict.verdict == "unsupported" and "static function" in verdict.reason
