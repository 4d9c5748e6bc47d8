"""Fast-math that comes from a function's attributes, or that reaches through memory."""

import numpy as np
import pytest

from tests.ir.interpreter.running import BUFFER, answers, evaluate, run, show

NEGATIVE_ZERO, NAN, ONE = 0x8000_0000, 0x7FC0_0000, 0x3F80_0000


def bits(number):
    return int(np.float32(number).view(np.uint32))


@pytest.mark.parametrize(
    ("attribute", "value", "usual", "relaxed"),
    [
        ('"no-signed-zeros-fp-math"="true"', NEGATIVE_ZERO, 0, "?" + "0" * 31),
        ('"no-nans-fp-math"="true"', NAN, "?" + "1" * 9 + "?" * 22, "poison"),
        ('"no-infs-fp-math"="true"', 0x7F80_0000, 0x7F80_0000, "poison"),
        ('"denormal-fp-math"="preserve-sign,preserve-sign"', 1, 1, "?" * 32),
    ],
)
def test_attributes_relax_arithmetic(attribute, value, usual, relaxed):
    text = "define float @f(float %x) {} {{ %r = fadd float %x, 0.0  ret float %r }}"
    assert answers(run(text.format(""), [value, ONE])) == [usual, ONE]
    assert answers(run(text.format(attribute), [value, ONE])) == [relaxed, ONE]
    assert answers(run(text.format(attribute.replace("true", "false")), [ONE])) == [ONE]


def test_a_chain_goes_on_past_a_store_and_reload():
    text = """define float @f(ptr %p, float %a, float %b) {
      %sum = fadd reassoc nsz float %a, %b
      store float %sum, ptr %p
      %again = load float, ptr %p
      %r = fsub reassoc nsz float %again, %a
      ret float %r
    }"""
    outcome = run(text, [BUFFER] * 2, [bits(2**30), bits(5)], [ONE] * 2, memory=bytes(4))
    assert answers(outcome) == ["?" * 32, ONE]


def test_a_product_may_be_fused_past_a_store_and_reload():
    text = """define float @f(float %a) {
      %slot = alloca float
      %product = fmul contract float %a, %a
      store float %product, ptr %slot
      %again = load float, ptr %slot
      %r = fsub contract float %again, 1.0
      ret float %r
    }"""
    [result] = run(text, [ONE + 0x801]).result
    x = 1 + 0x801 * 2.0**-23
    for allowed in (np.float32(x * x) - np.float32(1), x * x - 1):
        assert result.judge([[bits(allowed)]]).allowed.all()
    assert not result.exact.any()


def test_lanes_of_a_vector_have_no_padding():
    body = "%p = getelementptr <4 x i24>, ptr null, i64 0, i64 2; ptrtoint ptr %p to i64"
    assert show(evaluate("i64", body).result[0]) == [6]


def test_masked_lanes_share_bytes():
    text = """define <4 x i4> @f(ptr %p, <4 x i1> %m) {
      %r = call <4 x i4> @llvm.masked.load(ptr %p, <4 x i1> %m, <4 x i4> splat (i4 7))
      call void @llvm.masked.store(<4 x i4> zeroinitializer, ptr %p, <4 x i1> %m)
      ret <4 x i4> %r
    }"""
    outcome = run(text, [BUFFER], [[0, 1, 0, 0]], memory=b"\x21")
    assert show(outcome.result[0]) == [7, 2, 7, 7] and show(outcome.memory[0].bytes) == [1]
