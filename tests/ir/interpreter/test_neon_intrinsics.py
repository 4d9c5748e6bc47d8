"""Every `llvm.aarch64.neon` intrinsic gives what llc's code for it does under qemu."""

import re
from itertools import product

from ir.interpreter import supported_intrinsics
from tests.ir.interpreter import oracle

PREFIX = "llvm.aarch64.neon."

# The elements to try, then a result and operands. `t` is a 128-bit vector of the element and `h` a
# 64-bit one; `w` has the lanes of `h` twice as wide; `e` is
# the element, `x` that widened to at least 32 bits, and `l` twice as wide and at least 32 bits;
# `m` has integers for the lanes of `t`. A digit repeats the word, in a struct for a result.
SIGNATURES = {
    r"ld(\d)lane": r"i8 i32 double: \1t \1t #lane ptr",
    r"ld(?:1x)?(\d)r?": r"i8 i32 double: \1t ptr",
    r"st(\d)lane": r"i8 i32 double: void \1t #lane ptr",
    r"st(?:1x)?(\d)": r"i8 i32 double: void \1t ptr",
    r"tbl(\d)": r"i8: h \1t h",
    r"tbx(\d)": r"i8: t t \1t t",
    r"scalar\..*": "i32: e l",
    r"sqdmulls\.scalar": "i32: l e e",
    r"pmul": "i8: t t t",
    r"pmull": "i8: w h h",
    r"pmull64": "i64: <16xi8> e e",
    r"sqdmull": "i16 i32: w h h",
    r".mull": "i8 i16 i32: w h h",
    r"sqr?dmulh": "i16 i32: t t t",
    r"sqr?dmulh\.lane": "i16 i32: t t h #index",
    r"sqr?dmulh\.laneq": "i16 i32: t t t #index",
    r"sqrdml.h": "i16 i32: t t t t",
    r".*dot": "i8: <4xi32> <4xi32> t t",
    r".*shru?n": "i8 i16 i32: h w #right",
    r".*xtu?n": "i8 i16 i32: h w",
    r".*hn": "i8 i16 i32: h w w",
    r"sqshlu": "i8 i64: t t #splat",
    r"vsli": "i8 i64: t t t #left",
    r"vsri": "i8 i64: t t t #right",
    r".addlp": "i8 i16 i32: w t",
    r".addlv": "i8 i16 i32: l t",
    r"[su](add|min|max)v": "i8 i16 i32: x t",
    r"cls": "i8 i16 i32: t t",
    r"abs|sqabs|sqneg": "i8 i32 i64: t t",
    r"fcvtxn": "float: h <2xdouble>",
    r"vcvtfp2hf": "i16: h <4xfloat>",
    r"vcvthf2fp": "i16: <4xfloat> h",
    r"fcvt..": "half float double: m t",
    r"vcvtfp2fx.": "half float double: m t #right",
    r"vcvtfx.2fp": "half float double: t m #right",
    r"fac..": "half float double: m t t",
    r"f.*v": "float double: e t",
    r"f.*": "half float double: t t t",
    r"[su](abd|r?hadd|hsub|minp?|maxp?)": "i8 i16 i32: t t t",
    r".*": "i8 i16 i32 i64: t t t",
}


def spellings(word, element):
    width = oracle.shape(element)[2]
    return {
        "t": [f"<{128 // width} x {element}>"],
        "h": [f"<{64 // width} x {element}>"],
        "w": [f"<{64 // width} x i{2 * width}>"],
        "m": [f"<{128 // width} x i{width}>"],
        "e": [element],
        "x": [f"i{max(width, 32)}"],
        "l": [f"i{max(2 * width, 32)}"],
        "ptr": ["ptr %scratch"],
        "#lane": ["i64 1"],
        "#index": ["i32 1"],
        "#left": [f"i32 {count}" for count in (0, 3, width - 1)],
        "#right": [f"i32 {count}" for count in (1, 3, width)],
        "#splat": [f"<{128 // width} x {element}> splat ({element} {count})" for count in (0, 3)],
    }.get(word, [word.replace("x", " x ")])


def cases_for(name):
    row = next(
        found.expand(row) for key, row in SIGNATURES.items() if (found := re.fullmatch(key, name))
    )
    elements, (result, *words) = (part.split() for part in row.split(":"))
    words = [each for w in words for each in ([w[1]] * int(w[0]) if w[0].isdigit() else [w])]
    for element in elements:
        [type_] = spellings(result.lstrip("234"), element)
        if result[0].isdigit():
            type_ = f"{{{', '.join([type_] * int(result[0]))}}}"
        for operands in product(*(spellings(word, element) for word in words)):
            yield oracle.call(type_, PREFIX + name, *operands)


def test_neon_under_qemu(tmp_path):
    names = [name.removeprefix(PREFIX) for name in supported_intrinsics() if PREFIX in name]
    cases = [case for name in names for case in cases_for(name)]
    flags = ["-mtriple=aarch64", "-mattr=fullfp16,dotprod,i8mm,rdm,aes"]
    assert oracle.disagreements(cases, tmp_path, flags) == []


def test_checksums_under_qemu(tmp_path):
    names = [name for name in supported_intrinsics() if "aarch64.crc32" in name]
    cases = [oracle.call("i32", name, "i32", "i64" if name[-1] == "x" else "i32") for name in names]
    assert len(cases) == 8
    assert oracle.disagreements(cases, tmp_path, ["-mtriple=aarch64", "-mattr=crc"]) == []
