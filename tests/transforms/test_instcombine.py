from pathlib import Path

import pytest

import dagsim
from dagsim.driver.passes import pipeline_for
from ir.printer import print_function
from tests.needs import needs
from tests.transforms.optimizing import EXAMPLES, lines_of, llvm_opt, optimize
from transforms.instcombine import RULES

CASES = Path(__file__).with_name("instcombine.ll").read_text()
MODULE = dagsim.parse_module(CASES)
NAMES = [name for name, function in MODULE.functions.items() if function.is_definition]
MASKED_SUM = (EXAMPLES / "masked-sum.ll").read_text()


@pytest.mark.parametrize("name", NAMES)
def test_case(name):
    pipeline = pipeline_for(MODULE, dagsim.Options(passes="instcombine,instcombine"))
    first, second = pipeline.steps(pipeline.upgraded(MODULE.functions[name]))
    if name.startswith("keeps."):
        assert print_function(first.after) == print_function(first.before)
    else:
        assert name.partition(".")[0] in first.rules
    assert not second.rules


def test_every_rule_has_a_case_and_a_name_of_its_own():
    assert {name.partition(".")[0] for name in NAMES} >= {x.name for x in RULES if x.is_sound}
    names = [rule.name for rule in dagsim.list_rules()]
    assert len(set(names)) == len(names) > len(RULES)


def test_every_case_is_refined():
    assert optimize(CASES, "instcombine", inputs=2048).count(" = ") < CASES.count(" = ")


@needs("opt-22")
def test_llvm_accepts_the_result():
    assert "select-into-operator" in llvm_opt(optimize(CASES, "instcombine", inputs=64))


def test_a_tail_folded_sum_becomes_one_load_and_one_fadd():
    load, add, _ = lines_of(optimize(MASKED_SUM, "instcombine"), "sum_step")
    assert "@llvm.masked.load" in load and load.endswith("zeroinitializer)")
    assert add == "%kept = fadd fast <4 x float> %sum, %values"


def test_negative_zero_moves_unchanged_whatever_the_attribute_says():
    load, store, _ = lines_of(optimize(MASKED_SUM, "instcombine"), "pad")
    assert load.count("-0.0") == 4 and store.startswith("store <4 x float> %values")


def test_a_rule_can_be_turned_off():
    text = optimize(MASKED_SUM, "instcombine", disabled_rules=("select-into-operator",))
    assert any("select" in line for line in lines_of(text, "sum_step"))


@pytest.mark.parametrize(
    ("opcode", "flags", "identity", "kept"),
    [
        ("fadd", "nnan", "-0.000000e+00", "reassoc nnan arcp contract afn"),
        ("fadd", "nnan nsz", "0.000000e+00", "reassoc nnan nsz arcp contract afn"),
        ("fsub", "nnan ninf", "0.000000e+00", "reassoc nnan ninf arcp contract afn"),
        ("fmul", "fast", "1.000000e+00", "fast"),
    ],
)
def test_the_identity_and_the_flags_follow_the_select(opcode, flags, identity, kept):
    text = f"""define float @f(i1 %m, float %a, float %x) {{
      %b = {opcode} fast float %a, %x
      %r = select {flags} i1 %m, float %b, float %a
      ret float %r
    }}"""
    select, operation, _ = lines_of(optimize(text, "instcombine"))
    assert select.endswith(f"i1 %m, float %x, float {identity}")
    assert operation.startswith(f"%r = {opcode} {kept} float %a, ")


def test_it_cleans_up_after_the_scalarizer():
    text = """define <8 x i8> @f(<8 x i8> %v) {
      %a = add <8 x i8> %v, zeroinitializer
      ret <8 x i8> %a
    }"""
    for bits in (0, 32):
        cleaned = optimize(text, f"scalarizer<min-bits={bits}>,instcombine")
        assert lines_of(cleaned) == ["ret <8 x i8> %v"]


def test_a_bitcast_is_not_folded_for_a_big_endian_layout():
    text = """target datalayout = "E"
    define i16 @f() {
      %r = bitcast <2 x i8> <i8 1, i8 2> to i16
      ret i16 %r
    }"""
    output = dagsim.optimize_module(dagsim.parse_module(text), dagsim.Options(passes="instcombine"))
    assert "bitcast" in output.text and "big-endian" in output.warnings[0]
