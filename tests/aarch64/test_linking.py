"""Compiled code trades calls with llc's under qemu: indirect, with stack arguments, and byval."""

import subprocess

import dagsim
from tests.needs import needs

TOOLS = ("llc-22", "llvm-mc-22", "ld.lld-22", "qemu-aarch64")
WEIGH = "[7 x i64], i128, i8 signext, ptr byval({i64, i64, i64}), <3 x i8>"
OURS = f"""
@bias = external global i64
declare i64 @weigh({WEIGH})

define i64 @work(ptr %callback, ptr byval({{i64, i64, i64}}) %big, <2 x i64> %kept, i64 %x) {{
  %y = call i64 %callback(i64 %x)
  %w = call i64 @weigh([7 x i64] zeroinitializer, i128 3, i8 signext -7,
                       ptr byval({{i64, i64, i64}}) %big, <3 x i8> <i8 0, i8 0, i8 5>)
  %high = extractelement <2 x i64> %kept, i32 1
  %bias = load i64, ptr @bias
  %a = add i64 %y, %w
  %b = add i64 %high, %bias
  %c = add i64 %a, %b
  %r = add i64 %c, %x
  ret i64 %r
}}
"""
THEIRS = """
@bias = global i64 40
@big = global {i64, i64, i64} {i64 0, i64 0, i64 20}
declare i64 @work(ptr, ptr byval({i64, i64, i64}), <2 x i64>, i64)

define i64 @double(i64 %x) {
  call void asm sideeffect "movi v0.2d, 0; movi v8.2d, 0", "~{v0},~{v8}"()
  %r = shl i64 %x, 1
  ret i64 %r
}

define i64 @weigh([7 x i64] %all, i128 %wide, i8 signext %small, ptr byval({i64, i64, i64}) %big,
                  <3 x i8> %odd) {
  %at = getelementptr i64, ptr %big, i64 2
  %last = load i64, ptr %at
  %lane = extractelement <3 x i8> %odd, i32 2
  %bytes = add i8 %small, %lane
  %a = sext i8 %bytes to i64
  %b = trunc i128 %wide to i64
  %c = add i64 %a, %b
  %r = add i64 %c, %last
  ret i64 %r
}

define void @_start() {
  %r = call i64 @work(ptr @double, ptr byval({i64, i64, i64}) @big, <2 x i64> <i64 0, i64 100>, i64 4)
  call void asm sideeffect "svc 0", "{x8},{x0}"(i64 93, i64 %r)
  unreachable
}
"""  # noqa: E501


@needs(*TOOLS)
def test_calls_to_and_from_llc(tmp_path):
    options = dagsim.Options(dagsim.TargetFlags(triple="aarch64"))
    ours = dagsim.compile_module(dagsim.parse_module(OURS, "ours"), options).text
    for command, text in (
        ("llvm-mc-22 -triple=aarch64 -filetype=obj -o ours.o", ours),
        ("llc-22 -mtriple=aarch64 -filetype=obj -o theirs.o", THEIRS),
        ("ld.lld-22 ours.o theirs.o -o run", ""),
    ):
        subprocess.run(command.split(), input=text, text=True, cwd=tmp_path, check=True)
    status = subprocess.run(["qemu-aarch64", tmp_path / "run"]).returncode
    assert status == 2 * 4 + (3 - 7 + 5 + 20) + 100 + 40 + 4
