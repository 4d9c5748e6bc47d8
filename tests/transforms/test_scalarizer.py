import re
from collections import Counter
from pathlib import Path

import pytest

import dagsim
from tests.needs import needs
from tests.transforms.optimizing import EXAMPLES, lines_of, llvm_opt, optimize

STRUCTS = (EXAMPLES / "struct-results.ll").read_text()
CASES = Path(__file__).with_name("scalarizer.ll").read_text() + STRUCTS
PIPELINES = ["scalarizer", "scalarizer<no-variable-insert-extract>,dce"]
PIPELINES += [f"function(scalarizer<load-store;min-bits={bits}>,dce)" for bits in (0, 8, 16, 32)]


def fragments(text):
    """The instructions of each function, names and order aside."""
    names = [name for name, each in dagsim.parse_module(text).functions.items() if each.blocks]
    return {x: Counter(re.sub(r"%[\w.]+", "%", line) for line in lines_of(text, x)) for x in names}


def types_of(lines, opcode):
    return [m[1] for line in lines if (m := re.search(rf"= {opcode} (<.*?>|{{.*?}}|\w+)", line))]


@pytest.mark.parametrize("passes", PIPELINES)
def test_the_result_is_a_refinement(passes):
    assert fragments(optimize(CASES, passes)) != fragments(CASES)


@needs("opt-22")
@pytest.mark.parametrize("passes", PIPELINES)
def test_the_fragments_are_those_of_llvm(passes):
    ours = dagsim.optimize_module(dagsim.parse_module(CASES), dagsim.Options(passes=passes))
    assert fragments(llvm_opt(ours.text)) == fragments(llvm_opt(CASES, passes))


@pytest.mark.parametrize(
    ("bits", "types"),
    [
        (15, ["i8"] * 5),
        (16, ["<2 x i8>", "<2 x i8>", "i8"]),
        (31, ["<3 x i8>", "<2 x i8>"]),
        (40, ["<5 x i8>"]),
    ],
)
def test_min_bits_sets_the_size_of_a_fragment(bits, types):
    text = optimize(CASES, f"scalarizer<min-bits={bits}>", functions=("arithmetic",))
    assert types_of(lines_of(text, "arithmetic"), "add nsw") == types


@pytest.mark.parametrize(("bits", "exponents", "carries"), [(0, 4, 4), (16, 4, 1), (32, 1, 1)])
def test_a_struct_splits_only_if_its_fields_pack_alike(bits, exponents, carries):
    text = optimize(STRUCTS, f"scalarizer<min-bits={bits}>")
    for name, count in (("exponents", exponents), ("carries", carries)):
        lines = lines_of(text, name)
        assert len(types_of(lines, "call")) == len(types_of(lines, "extractvalue")) == count


def test_fragments_of_three_bytes_lie_three_bytes_apart():
    text = optimize(CASES, "scalarizer<load-store;min-bits=24>", functions=("memory",))
    assert "getelementptr i8, ptr %p, i32 3" in text


def test_an_index_too_narrow_for_some_lanes_names_only_the_others():
    text = """define i8 @f(<4 x i8> %v, i8 %x, i1 %i, i1 %j) {
      %w = insertelement <4 x i8> %v, i8 %x, i1 %i
      %a = extractelement <4 x i8> %w, i1 %j
      %b = extractelement <4 x i8> %w, i64 3
      %r = xor i8 %a, %b
      ret i8 %r
    }"""
    assert len(types_of(lines_of(optimize(text, "scalarizer", inputs=4096)), "icmp eq")) == 4
