"""Which instructions the remarks name, where the code has steps that match no value of the IR."""

import json

import pytest

from dagsim.cli import main
from tests.needs import needs

pytestmark = needs("llvm-mc-22")

IR = """define <4 x i16> @f(ptr %p, <4 x i16> %b, float %unused) {
  %a = load <4 x i16>, ptr %p
  %x = zext <4 x i16> %a to <4 x i32>
  %y = zext <4 x i16> %b to <4 x i32>
  %product = mul <4 x i32> %x, %y
  %sum = add <4 x i32> %product, %x
  %high = lshr <4 x i32> %sum, splat (i32 16)
  %r = trunc <4 x i32> %high to <4 x i16>
  ret <4 x i16> %r
}"""
NEON = """ldr d2, [x0], #8
    ushll v3.4s, v2.4h, #0
    umlal v3.4s, v2.4h, v0.4h
    shrn v0.4h, v3.4s, #16"""
SSE = """movq (%rdi), %xmm2
    addss %xmm1, %xmm1
    pxor %xmm1, %xmm1
    punpcklwd %xmm1, %xmm2
    pmovzxwd %xmm0, %xmm0
    pmulld %xmm2, %xmm0
    paddd %xmm2, %xmm0
    psrld $16, %xmm0
    packusdw %xmm0, %xmm0"""


@pytest.fixture
def trace(tmp_path, capsys):
    def run(code, right="", wrong=""):
        (tmp_path / "f.ll").write_text(IR)
        (tmp_path / "f.s").write_text(f".globl f\nf: {code.replace(right, wrong)}\nret\n")
        words = [f"{tmp_path}/f.ll", f"--asm={tmp_path}/f.s", "--buffer=p=01f202e303d404c5"]
        words += ["--arg=ptr @p", "--arg=<4 x i16> <i16 -2, i16 -300, i16 -4000, i16 -9000>"]
        words += ["--arg=float 1.5", f"--mattr={'neon' if code is NEON else 'sse4.1'}"]
        assert main(["run", *words, "--trace", "--json"]) == bool(right)
        return json.loads(capsys.readouterr().out)["trace"]

    return run


@pytest.mark.parametrize(
    ("code", "right", "wrong", "named"),
    [
        (NEON, "umlal", "smlal", ["smlal", "shrn"]),
        (NEON, "v0.4h\n", "v0.h[5]\n", ["umlal"]),
        (NEON, "v0.4h\n", "v0.h[1]\n", ["umlal"]),
        (SSE, "packusdw", "packssdw", ["packssdw"]),
        (SSE, "paddd %xmm2", "paddd %xmm7", ["paddd"]),
    ],
    ids=["unmatched steps", "garbage lane", "other lane", "last step", "garbage register"],
)
def test_the_planted_fault_is_named(trace, code, right, wrong, named):
    advice = trace(code, right, wrong)["remarks"][1]
    assert advice.startswith("Look for the fault in")
    assert [each.split()[0] for each in advice.split("`")[1::2]] == named


def shown(found, mnemonic):
    return next(step["values"] for step in found["code"] if step["text"].startswith(mnemonic))


def test_a_cleared_register_does_not_keep_the_type_of_what_it_held(trace):
    [zero] = shown(trace(SSE), "pxor")
    assert {lane.strip("0") for lane in zero["lanes"]} == {""}


def test_a_load_that_steps_its_pointer_shows_its_lanes_once(trace):
    assert sorted(each["name"] for each in shown(trace(NEON), "ldr")) == ["d2", "x0"]
