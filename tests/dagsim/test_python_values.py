"""The Python API takes what a Python programmer would write."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from dagsim import InputError, Options, TargetFlags, compile_module, parse_module, run_function

COPY = """define void @copy(ptr %to, ptr %from) {
  %v = load <2 x i16>, ptr %from, align 2
  %w = add <2 x i16> %v, <i16 1, i16 1>
  store <2 x i16> %w, ptr %to, align 2
  ret void
}"""


def identity(type_):
    return parse_module(
        f"%pair = type {{ i8, float }}\ndefine {type_} @f({type_} %a) {{\nret {type_} %a\n}}"
    )


@pytest.mark.parametrize(
    "given",
    ["+avx2,-fma", " +avx2, -fma,", ["+avx2", "-fma"], ("+avx2,-fma",), iter(["+avx2", "-fma"])],
)
def test_features(given):
    assert TargetFlags(features=given).features == ("+avx2", "-fma")


def test_one_name_stands_for_a_tuple_of_one():
    options = Options(TargetFlags(features="avx2"), "mean", "absorb", ["a", "b,c"])
    spelled = Options(TargetFlags(features=("avx2",)), ("mean",), ("absorb",), ("a", "b", "c"))
    assert options == spelled == pickle.loads(pickle.dumps(options)) == replace(options)
    assert hash(options) == hash(spelled) and Options(functions="a,b").functions == ("a,b",)
    module = parse_module("define void @mean() { ret void }\ndefine void @other() { ret void }")
    text = compile_module(module, replace(options, unsound_rules=None)).text
    assert "mean:" in text and "other" not in text


def test_paths_and_passes():
    options = Options(
        llc=Path("my llvm/llc"), object_file=[Path("a b.o"), "c.o"], passes=["x", "y"]
    )
    assert options.llcs == ("'my llvm/llc'",) and options.object_files == ("a b.o", "c.o")
    assert options.passes == "x,y"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Options("avx2"), "TargetFlags"),
        (lambda: Options(functions=3), "functions must be"),
        (lambda: TargetFlags(features=[b"avx"]), "features must be"),
        (lambda: TargetFlags(["avx"]), "triple must be"),
    ],
)
def test_wrong_options(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


@pytest.mark.parametrize(
    ("type_", "value", "lanes"),
    [
        ("i8", -128, [128]),
        ("i8", np.uint8(255), [255]),
        ("i32", 3.0, [3]),
        ("i32", np.array(9), [9]),
        ("i32", "i32 7", [7]),
        ("i1", True, [1]),
        ("i128", 1 << 127, [1 << 127]),
        ("float", 0.1, [0x3DCCCCCD]),
        ("float", 2, [0x40000000]),
        ("float", np.uint32(0x7FA00001).view(np.float32), [0x7FA00001]),
        ("half", 65504.0, [0x7BFF]),
        ("double", -0.0, [1 << 63]),
        ("double", float("-inf"), [0xFFF << 52]),
        ("ptr", None, [0]),
        ("ptr", 4096, [4096]),
        ("<2 x i32>", [1, -7], [1, 2**32 - 7]),
        ("<2 x i32>", (5, "poison"), [5, None]),
        ("<4 x i16>", range(4), [0, 1, 2, 3]),
        ("<2 x i8>", b"\x01\xff", [1, 255]),
        ("<2 x i16>", np.array([-1, 9, 2])[::2], [65535, 2]),
        ("<2 x i64>", np.array([2**64 - 1, 0], np.uint64), [2**64 - 1, 0]),
        ("<2 x i1>", np.array([True, False]), [1, 0]),
        ("<2 x float>", np.array([1.5, -2]), [0x3FC00000, 0xC0000000]),
        ("%pair", (-1, 1.0), [255, 0x3F800000]),
        ("[2 x <2 x i32>]", np.array([[1, 2], [3, 4]]), [1, 2, 3, 4]),
    ],
)
def test_an_argument_is_read_by_its_type(type_, value, lanes):
    result = run_function(identity(type_), [value])
    assert result.to_json()["expected"] == lanes and result.mismatch is None


@pytest.mark.parametrize(
    ("type_", "args", "cause"),
    [
        ("i8", [256], "256 does not fit"),
        ("i8", [-129], "-129 does not fit"),
        ("i8", [1.5], "1.5 is not a whole number"),
        ("i8", [float("nan")], "not a whole number"),
        ("i8", [[1]], "give a number, not a value of type list"),
        ("i8", [None], "not None"),
        ("i8", [1, 2], "takes 1 argument"),
        ("i8", 1, "must be a list"),
        ("half", [70000], "too large"),
        ("float", [1e39], "too large"),
        ("double", [10**400], "too large"),
        ("double", [1j], "give a number"),
        ("<2 x i8>", [[1, 2, 3]], "give 2 lanes, not 3"),
        ("<2 x i8>", [1], "give 2 lanes"),
        ("<2 x i8>", [[1, 300]], "lane 1 of argument 1 has type i8"),
        ("<4 x i8>", [np.zeros((2, 2))], r"shape \(2, 2\)"),
        ("ptr", [[1, 2]], "give a NumPy array"),
        ("ptr", [np.array(["a"])], "array of numbers"),
    ],
)
def test_a_wrong_argument_names_its_cause(type_, args, cause):
    with pytest.raises(InputError, match=cause):
        run_function(identity(type_), args)


def test_arrays_are_buffers():
    module, source = parse_module(COPY), np.array([0x102, 7, 0x304], ">u2")[::2]
    named = run_function(module, ["@to", "ptr @from"], buffers={"to": [0] * 4, "from": source})
    assert named.to_json()["buffers"]["to"]["got"] == [3, 1, 5, 3]
    direct = run_function(module, [bytearray(4), source])
    assert direct.to_json()["buffers"]["arg1"]["got"] == [3, 1, 5, 3]
    in_place = run_function(module, [source, source]).to_json()["buffers"]
    assert list(in_place) == ["arg1"] and in_place["arg1"]["got"] == [3, 1, 5, 3]
    assert list(source) == [0x102, 0x304]
    with pytest.raises(InputError, match="buffer to must be bytes"):
        run_function(module, ["@to", "@to"], buffers={"to": [1000]})
