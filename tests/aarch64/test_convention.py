"""llc's code for a function that returns one of its arguments must agree with dagsim's places."""

import random
import re
import subprocess

import pytest

from aarch64.convention import places
from difftest.check.function import check_function
from difftest.program import Program
from ir.parser import parse_module
from tests.needs import needs

TYPES = """
    i1, i8, i16, i24, i32, i64, i96, i128, half, float, double, i8 signext, i16 zeroext, <1 x i8>,
    <1 x i24>, <1 x i64>, <1 x half>, <1 x float>, <1 x double>, <2 x i1>, <3 x i1>, <8 x i1>,
    <2 x i8>, <3 x i8>, <4 x i8>, <6 x i8>, <24 x i8>, <3 x i16>, <7 x i16>, <12 x i16>, <3 x i32>,
    <6 x i32>, <8 x i32>, <3 x i64>, <2 x i128>, <4 x i24>, <4 x i48>, <2 x half>, <5 x half>,
    <12 x half>, <5 x float>, <3 x double>, <16 x double>, <32 x double>, [3 x float], [5 x half],
    [3 x i64], [3 x i32], [2 x i128], [3 x <2 x i32>], [2 x <8 x i32>], [9 x double]
"""
STRUCTS = ["{i8, double, i128}", "{<4 x i32>, half}"]


@needs("llc-22")
def test_arguments_and_results_are_where_llc_has_them():
    rng, types = random.Random(0), [*map(str.strip, TYPES.split(",")), *STRUCTS]
    functions = []
    for number, chosen in enumerate(types * 4):
        parameters = [*rng.choices(types, k=rng.randrange(12)), chosen]
        listed = ", ".join(f"{type_} %{index}" for index, type_ in enumerate(parameters))
        result = re.sub(r" \w+ext", "", chosen)
        body = f"ret {result} %{len(parameters) - 1}"
        functions.append(f"define {result} @f{number}({listed}) nounwind {{\n  {body}\n}}\n")
    text = "\n".join(functions)
    assembly = subprocess.run(
        ["llc-22", "-mtriple=aarch64"], input=text, capture_output=True, text=True, check=True
    ).stdout
    module, wrong = parse_module(text, "generated"), []
    for name, function in module.functions.items():
        code = re.search(rf"^{name}:.*?^\.Lfunc_end", assembly, re.DOTALL | re.MULTILINE)[0]
        lines = [f"{name}:", *re.findall(r"^\t[a-z].*", code, re.MULTILINE)]
        attributes = [argument.attributes for argument in function.arguments]
        where = places(function.signature, attributes, function.result_attributes)
        program = Program("aarch64", "\n".join(lines), name, where, {name: name})
        if check_function(module, function, program, inputs=8).verdict != "pass":
            wrong.append(str(function.signature))
    assert wrong == []


@pytest.mark.parametrize(
    ("array", "stated", "offsets"),
    [
        ("[2 x double]", "", [8, 16]),
        ("[2 x double]", "alignstack(16)", [16, 24]),
        ("[2 x <4 x float>]", "", [16, 32]),
        ("[2 x <4 x float>]", "alignstack(8)", [8, 24]),
    ],
)
def test_alignstack_places_an_array_on_the_stack(array, stated, offsets):
    text = f"declare void @f([8 x double], double, {array} {stated})"
    function = parse_module(text).functions["f"]
    found = places(function.signature, [x.attributes for x in function.arguments], {})
    assert [place[0].where for place in found.arguments[2]] == offsets
