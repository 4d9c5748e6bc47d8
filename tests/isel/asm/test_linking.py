"""Whole programs print the same through dagsim as through clang's own back end."""

import signal
from pathlib import Path

import pytest

from tests.isel.asm.toolchain import ARCHITECTURES

PROGRAMS = Path(__file__).parent / "programs"
PRINTED = {
    "globals": "44 -1 autumn 0 0\n",
    "constructors": "listed early tied later usual main first last\n",
    "weak": "-1 0 0 0 10 20 30 3 30 3\n",
    "pointers": "9 1 6.25 9.00 back 7\n",
    "structs": "2 1.0 5 12 -7 321 413.5\n",
}
HARDENED = ["-O2", "-g", "-fstack-protector-strong", "-fstack-clash-protection"]
CONTROL_FLOW = {"x86_64": "-fcf-protection", "aarch64": "-mbranch-protection=standard"}


def flags_for(tools, level):
    return [*HARDENED, CONTROL_FLOW[tools.architecture]] if level == "hardened" else [level]


@pytest.mark.parametrize("level", ["-O0", "-O2", "hardened"])
@pytest.mark.parametrize("name", PRINTED)
def test_c_programs(tools, name, level):
    source, other, flags = PROGRAMS / f"{name}.c", PROGRAMS / "other.c", flags_for(tools, level)
    ours = tools.through_dagsim(source, *flags)
    assert tools.run(*flags, source, other).stdout == PRINTED[name]
    assert tools.run(ours, other).stdout == PRINTED[name]
    if tools.architecture == "x86_64":
        assert tools.run("-fno-integrated-as", ours, other).stdout == PRINTED[name]


SHARED = """
extern "C" int printf(const char *, ...);
template <class T> __attribute__((noinline)) T next() { static T count; return ++count; }
inline int once = printf("once ");
struct Shape { virtual int sides() { return 3; } };
"""


def test_two_units_share_their_inline_definitions(tools):
    first = SHARED + "int other(Shape *s) { return next<int>() + s->sides() + once; }"
    second = (
        SHARED + 'int other(Shape *); int main() { Shape s; next<int>(); printf("%d", other(&s)); }'
    )
    units = [tools.write(text, ".cpp") for text in (first, second)]
    ours = [
        tools.through_dagsim(x, "-O1", "-fno-exceptions", "-fno-threadsafe-statics") for x in units
    ]
    assert tools.run(*ours, "-lstdc++").stdout == "once 10"


PASSING = """
typedef long (*Step)(long, void *);
long plain(Step f, long x) { return f(x, 0) + 1; }
long busy(Step f, long x) {
  if (x > 100) return f(0, 0) - x;
  long a = f(0, 0), b = f(0, 0), c = f(0, 0);
  double d = f(0, 0);
  return f(x, 0) * a + b * c + x / d;
}
long aligned(Step f, long x) { _Alignas(128) char room[200]; return f(x, room) + x; }
long large(Step f, long x) { char room[70001]; return f(x, room) + x; }
long both(Step f, long x) { _Alignas(8192) char room[9000]; return f(x, room) + x; }
"""
CATCHING = """
typedef long Passing(long (*)(long, void *), long);
extern "C" { Passing plain, busy, aligned, large, both; int printf(const char *, ...); }
long raise_(long x, void *) { if (x) throw x; return 1; }
volatile long seed = 3;
int main() {
  Passing *all[] = {plain, busy, aligned, large, both};
  for (Passing *each : all) {
    long a = seed, b = seed * 2, c = seed * 3, d = seed * 4, e = seed * 5;
    double f = seed / 2.0;
    try { each(raise_, 7); } catch (long x) { printf("%ld:%ld,%ld,%ld,%ld,%ld,%.1f ", x, a, b, c, d, e, f); }
  }
}
"""  # noqa: E501


@pytest.mark.parametrize("level", ["-O0", "-O2", "hardened"])
def test_an_exception_passes_through_and_registers_are_restored(tools, level):
    ours = tools.through_dagsim(tools.write(PASSING, ".c"), *flags_for(tools, level))
    printed = tools.run("-O2", tools.write(CATCHING, ".cpp"), ours, "-lstdc++").stdout
    assert printed == "7:3,6,9,12,15,1.5 " * 5


def test_the_canary_stops_an_overflow(tools):
    source = """
    void fill(char *, int);
    int main(int count, char **words) { char room[16]; fill(room, 15 + SPILL * count); return 0; }
    """
    filler = tools.write("void fill(char *p, int n) { while (n >= 0) p[n--] = 'x'; }", ".c")
    for spill, status in ((0, 0), (20, -signal.SIGABRT)):
        flags = ["-O2", "-fstack-protector-strong", f"-DSPILL={spill}"]
        ours = tools.through_dagsim(tools.write(source, ".c"), *flags)
        assert tools.run(ours, filler).returncode == status


TAIL_CALLS = """
typedef struct { long v[4]; } Wide;
#define ARGUMENTS long n, long a, long b, long c, long d, long e, long f, long g, long h, long i
Wide even(ARGUMENTS);
Wide (*volatile next)(ARGUMENTS) = even;
Wide odd(ARGUMENTS) { __attribute__((musttail)) return next(n - 1, a, b, c, d, e, f, g, i, h + 1); }
Wide even(ARGUMENTS) {
  if (n <= 0) return (Wide){{a, g, h, i}};
  __attribute__((musttail)) return odd(n - 1, g, b, c, d, e, f, a, h, i);
}
int printf(const char *, ...);
int main(void) {
  Wide w = even(4000002, 1, 2, 3, 4, 5, 6, 7, 0, 50);
  printf("%ld %ld %ld %ld", w.v[0], w.v[1], w.v[2], w.v[3]);
}
"""


@pytest.mark.parametrize("level", ["-O0", "hardened"])
def test_musttail_takes_no_stack(tools, level):
    ours = tools.through_dagsim(tools.write(TAIL_CALLS, ".c"), *flags_for(tools, level))
    assert tools.run(ours).stdout == "7 1 1000050 1000001"


def test_module_assembly_and_thread_local_definitions_reach_the_linker(tools):
    ours = tools.lower("""
        module asm ".data"
        module asm ".globl seven; seven: .byte 7"
        @own = thread_local global i32 35
        define available_externally i32 @elsewhere() { ret i32 1 }
    """)
    user = """
    extern char seven; extern _Thread_local int own;
    __attribute__((weak)) int elsewhere(void);
    int main(void) { return seven + own + (elsewhere ? 100 : 0); }
    """
    assert tools.run(ours, tools.write(user, ".c")).returncode == 42


def test_what_is_used_survives_the_collection_of_sections(tools):
    ours = tools.lower("""
        @mark = internal constant [9 x i8] c"keep-this"
        @litter = internal constant [9 x i8] c"drop-this"
        @llvm.used = appending global [1 x ptr] [ptr @mark], section "llvm.metadata"
        define i32 @main() { ret i32 0 }
    """)
    assert tools.run(ours, "-Wl,--gc-sections").returncode == 0
    program = (tools.folder / "program").read_bytes()
    assert b"keep-this" in program and b"drop-this" not in program


def test_a_call_with_nocf_check_is_not_tracked(tools):
    ours = tools.lower("""
        define i32 @five() nocf_check { ret i32 5 }
        @pointer = global ptr @five
        define i32 @main() {
          %f = load ptr, ptr @pointer
          %r = call i32 %f() nocf_check
          ret i32 %r
        }
        !llvm.module.flags = !{!0}
        !0 = !{i32 8, !"cf-protection-branch", i32 1}
    """)
    marks = [ours.read_text().count(word) for word in ("endbr64", "notrack")]
    assert marks == [tools.architecture == "x86_64"] * 2
    assert tools.run(ours).returncode == 5


STEPPING = """
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <unwind.h>
typedef long Passing(long (*)(long, void *), long);
Passing plain, busy, aligned, large, both;
static int steps, found;
static long one(long x, void *p) { return 1; }
int main(void);
static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *unused) {
  found += _Unwind_GetRegionStart(frame) == (unsigned long)main;
  return _URC_NO_REASON;
}
static void stepped(int number) { steps++; _Unwind_Backtrace(visit, 0); }
static __attribute__((naked)) void toggle(void) {
  asm("pushf; .cfi_adjust_cfa_offset 8; xorq $256, (%rsp); popf; .cfi_adjust_cfa_offset -8; ret");
}
int main(void) {
  Passing *all[] = {plain, busy, aligned, large, both};
  signal(SIGTRAP, stepped);
  toggle();
  for (int i = 0; i < 10; i++) all[i / 2](one, i % 2 * 200);
  toggle();
  printf("%d %d", steps > 200, steps - found);
}
"""


@pytest.mark.parametrize("tools", ARCHITECTURES[:1], indirect=True)
@pytest.mark.parametrize("level", ["-O0", "-O2", "hardened"])
def test_the_stack_unwinds_from_every_instruction(tools, level):
    """x86's trap flag raises a signal after each one."""
    ours = tools.through_dagsim(tools.write(PASSING, ".c"), *flags_for(tools, level))
    assert tools.run(tools.write(STEPPING, ".c"), ours).stdout == "1 0"
