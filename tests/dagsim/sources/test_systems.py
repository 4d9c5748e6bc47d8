"""llc's code for Apple's systems and for Windows."""

import pytest

from difftest.llvm.systems import instructions
from tests.needs import needs

ON_THE_STACK = """define i8 @f(i64, i64, i64, i64, i64, i64, i64, i64, i8 %a, i8 %b) {
  %r = sub i8 %a, %b
  ret i8 %r
}"""
SYMBOLS = """@g = global float 0.0
define float @f(float %a) {
  %v = load float, ptr @g
  %r = fmul float %v, 0x3FD5555560000000
  ret float %r
}"""
CALL = """declare void @use(i32, ...)
define void @f(i32 %a) {
  call void (i32, ...) @use(i32 %a, i32 %a)
  ret void
}"""
HALF = """define half @f(half %a) {
  %r = fadd half %a, %a
  ret half %r
}"""


@needs("llc-22")
@pytest.mark.parametrize(
    ("triple", "text", "why"),
    [
        ("arm64-apple-ios", ON_THE_STACK, None),
        ("arm64-darwin-unknown", SYMBOLS, None),
        ("aarch64-pc-windows-msvc", SYMBOLS, None),
        ("x86_64-apple-macosx10.15", SYMBOLS, None),
        ("x86_64-apple-darwin", CALL, None),
        ("arm64-apple-ios", CALL, "differs from that for 'arm64-apple-ios-elf'"),
        ("aarch64-pc-windows-msvc", CALL, "variadic"),
        ("x86_64-apple-darwin", HALF, "a convention of its own"),
        ("x86_64-pc-windows-msvc", SYMBOLS, "conventions"),
        ("arm64e-apple-ios", SYMBOLS, "conventions"),
    ],
    ids=lambda value: str(value).partition(" ")[0][:24],
)
def test_the_real_convention_is_checked_or_nothing_is(check, triple, text, why):
    _, found = check(text, "--llc=llc-22", f"--mtriple={triple}")
    assert found["verdict"] == ("unsupported" if why else "pass")
    assert why is None or why in found["reason"]


@needs("llc-22")
def test_there_is_no_warning_of_linux(cli, file):
    status, _, errors = cli("check", file(SYMBOLS), "--llc=llc-22", "--mtriple=arm64-apple-ios")
    assert (status, errors) == (0, "")


def test_listings_differ_by_what_they_refer_to_and_not_by_its_spelling():
    def listing(label, symbol):
        fixup = f"# fixup A - offset: 1, value: {symbol}, kind: k"
        return instructions(f"# -- Begin function f\n{label}:\n jmp # encoding: [0xeb,A]\n{fixup}")

    assert listing("LBB0_1", "_g@PAGE") == listing(".LBB0_1", ":lo12:.Lg$local")
    assert listing("LBB0_1", "_g") != listing(".LBB0_1", "h")
    assert listing("LBB0_1", "LBB0_1") != listing(".LBB0_1", ".LBB0_2")
    assert listing("LBB0_1", "_g") != listing(".LBB0_2", "g")
