"""Compiled code links into a shared library, and trades calls with a C compiler's code."""

import platform
import subprocess

import pytest

import dagsim
from tests.needs import needs

LIBRARY = """
%big = type { i64, i64, i64 }

@format = private constant [12 x i8] c"%d %.1f %s\\0A\\00"
@calls = global i32 40
@name = external global [0 x i8]

declare i32 @printf(ptr, ...)
declare i64 @weigh(i64, i64, i64, i64, i64, i64, i8 signext, ptr byval(%big) align 8)

define i64 @work(ptr byval(%big) align 8 %big, ptr %callback, double %x) {
  %half = call double %callback(double %x)
  %count = load i32, ptr @calls
  call i32 (ptr, ...) @printf(ptr @format, i32 %count, double %half, ptr @name)
  %r = call i64 @weigh(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i8 -7, ptr byval(%big) align 8 %big)
  ret i64 %r
}
"""  # noqa: E501
PROGRAM = """
#include <stdio.h>
struct big { long a, b, c; };
extern int calls;
char name[] = "linked";
long work(struct big, double (*)(double), double);
long weigh(long a, long b, long c, long d, long e, long f, signed char g, struct big h) {
  return a + b + c + d + e + f + 100 * g + h.a - h.c;
}
static double halve(double x) { calls += 2; return x / 2; }
int main(void) { printf("%ld\\n", work((struct big){9000, 0, 1000}, halve, 5)); }
"""


@needs("gcc")
@pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"),
    reason="the host is not x86-64 Linux",
)
@pytest.mark.parametrize("intel_syntax", [False, True])
def test_calls_to_and_from_c(tmp_path, intel_syntax):
    output = dagsim.compile_module(dagsim.parse_module(LIBRARY, "lib"), intel_syntax=intel_syntax)
    (tmp_path / "library.s").write_text(output.text)
    (tmp_path / "program.c").write_text(PROGRAM)
    library = tmp_path / "library.so"
    for command in (["-shared", "library.s", "-o", library], ["program.c", library, "-o", "run"]):
        subprocess.run(["gcc", *command], cwd=tmp_path, check=True)
    result = subprocess.run([tmp_path / "run"], capture_output=True, text=True, check=True)
    assert result.stdout == "42 2.5 linked\n7321\n"


def test_a_variable_that_cannot_be_emitted_stops_only_what_needs_it():
    text = """
    @x = global i8 0
    @odd = global i64 xor (i64 ptrtoint (ptr @x to i64), i64 1)
    @to_odd = global ptr @odd
    define ptr @needs() { ret ptr @to_odd }
    define ptr @does_not() { ret ptr @x }
    """
    output = dagsim.compile_module(dagsim.parse_module(text, "variables"))
    assert [failure.function for failure in output.failures] == ["needs", "odd", "to_odd"]
    assert all("@odd cannot be emitted" in str(failure.error) for failure in output.failures)
    assert "does_not:" in output.text and "odd" not in output.text
