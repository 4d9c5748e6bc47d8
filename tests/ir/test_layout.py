import re
import subprocess

import pytest

from ir.datalayout import read_layout
from ir.errors import InputError, UnsupportedError
from ir.layout import require_layout
from ir.parser import parse_constant, parse_module
from tests.needs import needs

USUAL = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
OLD = USUAL.replace("-i128:128", "")
BIG = "E-i64:64-i128:128"
SMALL = "e-p:32:32-i64:64-i128:128"
GLOBALS = """
@bytes = global [2 x i8] c"ab"
@word = global i16 258
@record = global { i8, i128 } zeroinitializer
define i32 @reads(ptr %p) { %v = load i32, ptr %p ret i32 %v }
declare void @takes(ptr)
"""


def function(body, layout=""):
    pointer = "ptr %p, " * ("%p" in body)
    text = f'target datalayout = "{layout}" define void @f({pointer}i32 %x) {{\n{body}\nret void }}'
    found = parse_module(text + GLOBALS).functions["f"]
    assert found.error is None
    return found


@pytest.mark.parametrize(
    ("layout", "body", "difference"),
    [
        (BIG, "%v = bitcast i32 %x to <2 x i16>", "big-endian"),
        (BIG, "store i32 %x, ptr %p", "how i32 lies"),
        (BIG, "%v = load <8 x i1>, ptr %p", "big-endian"),
        (BIG, "%v = load i8, ptr @word", "how i16 lies"),
        (BIG, "%v = call i32 @reads(ptr %p)", "how i32 lies"),
        (SMALL, "%v = ptrtoint ptr null to i32", "ptr 32 bits, not 64"),
        ("e-p:64:64:64:32", "%v = getelementptr i8, ptr %p, i32 %x", "index of 32 bits"),
        (OLD, "%v = getelementptr { i8, i128 }, ptr %p, i32 0, i32 1", "byte 8, not 16"),
        (OLD, "%v = getelementptr { i128, i8 }, ptr %p, i32 %x", "24 bytes, not 32"),
        (OLD, "%v = load { i8, i128 }, ptr %p", "byte 8, not 16"),
        (OLD, "%v = load i8, ptr @record", "24 bytes, not 32"),
        (OLD, "call void @takes(ptr byval(i128) %p)", "to 8 bytes, not 16"),
        ("e", "%v = alloca { i32, i64 }", "12 bytes, not 16"),
        (USUAL + "-v96:32", "%v = getelementptr <3 x i32>, ptr %p, i32 1", "12 bytes, not 16"),
        (USUAL + "-a:64", "%v = getelementptr { i8 }, ptr %p, i32 1", "8 bytes, not 1"),
        (USUAL + "-i32:64", "store i32 %x, ptr %p", "to 8 bytes, not 4"),
    ],
)
def test_another_meaning_is_refused(layout, body, difference):
    require_layout(function(body), USUAL)
    with pytest.raises(UnsupportedError, match=difference) as raised:
        require_layout(function(body), layout)
    assert raised.value.location.line > 1


@pytest.mark.parametrize(
    ("layout", "body"),
    [
        (BIG, "%v = bitcast i32 %x to float"),
        (BIG, "%v = load <2 x i8>, ptr @bytes"),
        (SMALL, "%v = call i32 @llvm.ctpop.i32(i32 %x)"),
        ("e-p:64:64:64:32", "store i32 %x, ptr %p"),
        (OLD, "%v = load i128, ptr %p"),
        (OLD, "%v = getelementptr i128, ptr %p, i32 %x"),
        (OLD, "%v = getelementptr { i8, i32, i128 }, ptr %p, i32 0, i32 1"),
        (OLD, "%v = insertvalue { i8, i128 } poison, i8 1, 0"),
        ("e-p:64:64:64-i1:8:8-i64:64:64-v128:128:128-a0:0:64-s0:64:64", "store i32 0, ptr %p"),
    ],
)
def test_the_same_meaning_is_accepted(layout, body):
    assert require_layout(function(body), layout) is None


@pytest.mark.parametrize("layout", ["little", "e-", "e-i64", "e-i64:24", "p:0:8", "i8:4"])
def test_a_malformed_layout_is_an_error(layout):
    with pytest.raises(InputError, match="malformed at"):
        require_layout(function("", layout), layout)


@pytest.mark.parametrize(("layout", "align"), [("", 16), (USUAL, 16), (OLD, 8), ("e", 4)])
def test_the_default_alignment_is_that_of_the_file(layout, align):
    assert function("%v = load i128, ptr %p", layout).blocks[0].instructions[0].align == align


@needs("opt-22")
@pytest.mark.parametrize("layout", [USUAL, OLD, SMALL, "e", "e-a:64-i16:32-v96:32-f64:32-v256:128"])
def test_llvm_gives_types_the_same_sizes_and_alignments(layout):
    types = "i1;i24;i64;i65;i200;half;double;ptr;<3 x i32>;<8 x float>;<5 x i1>;<3 x ptr>".split(
        ";"
    )
    types += [f"{{ i8, {each}, i8 }}" for each in types] + ["[3 x { i16 }]", "<{ i8, i64 }>"]
    text = f'target datalayout = "{layout}"\n' + "".join(
        f"""define i32 @f{n}(ptr %p) {{ %v = load volatile {each}, ptr %p
        ret i32 ptrtoint (ptr getelementptr ({each}, ptr null, i32 1) to i32) }}\n"""
        for n, each in enumerate(types)
    )
    command = ["opt-22", "-S", "-passes=instcombine<no-verify-fixpoint>"]
    output = subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout
    shapes = [read_layout(layout).shape(parse_constant(f"{each} poison").type) for each in types]
    assert re.findall(r"align (\d+)\s+ret i32 (\d+)", output) == [
        (str(shape.align), str(shape.size)) for shape in shapes
    ]
