"""The table of `llvm.x86` intrinsics. `generated_x86` has a call of each, to be run."""

import re

import pytest

from dagsim.driver.compiler import Compiler
from dagsim.options import Options
from ir.errors import UnsupportedError
from ir.interpreter import supported_intrinsics
from ir.parser import parse_module
from x86.intrinsics import intrinsics


def test_the_table_covers_the_interpreter():
    names = {name.removeprefix("llvm.") for name in supported_intrinsics() if ".x86." in name}
    missing = {name for name in names - set(intrinsics()) if not re.search("mask[ls]|gather", name)}
    # Those of AVX-512 are in a table of their own there, and the codegen tests run each one.
    assert not missing and {name for name, x in intrinsics().items() if not x.needs} <= names


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("avx.vpermilvar.ps(<4 x float> %x, <4 x i32> zeroinitializer)", r"lacks avx; .*=\+avx"),
        ("avx.maskload.ps(ptr null, <4 x i32> zeroinitializer)", "lacks avx;"),
        ("sse.rcp.ps(<4 x float> %x)", "dagsim does not support the intrinsic @llvm.x86.sse.rcp"),
        ("sse.min.ps(<4 x float> %x)", "with these types"),
        ("sse.cmp.ps(<4 x float> %x, <4 x float> %x, i8 %n)", "operand 3 .* must be a constant"),
    ],
)
def test_a_bad_call_is_refused_with_its_line(call, message):
    body = f"  %r = call <4 x float> @llvm.x86.{call}\n  ret <4 x float> %r\n"
    text = f"define <4 x float> @f(<4 x float> %x, i8 %n) {{\n{body}}}"
    compiler = Compiler(parse_module(text.encode(), "test.ll"), Options())
    with pytest.raises(UnsupportedError, match=f"test.ll:2:.*{message}"):
        compiler.compile(*compiler.functions())
