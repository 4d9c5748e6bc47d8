"""`dagsim rules --prove`, and with it a sample of the rules themselves."""

import json
from pathlib import Path

import pytest

import dagsim
from transforms.instcombine import RULES as IR_RULES

ROOT = Path(dagsim.__file__).parents[1]
CODEGEN = ROOT / "tests/codegen"
MASKED = """define <16 x i8> @f(<16 x i8> %x) {
  %a = and <16 x i8> %x, splat (i8 15)
  %r = and <16 x i8> %a, splat (i8 31)
  ret <16 x i8> %r
}"""


@pytest.fixture
def prove(cli):
    """The exit status, and the record of each rule."""

    def run(*words):
        status, output, errors = cli("rules", "--prove", "--json", *words)
        assert not errors
        return status, {each["rule"]: each for each in map(json.loads, output.splitlines())}

    return run


@pytest.mark.parametrize("features", ["sse4.1", "neon"])
def test_a_sample_of_the_rewrites_is_proved(features):
    names = ("found", "known_bits", "known_zero", "restricted", "shuffles")
    modules = [dagsim.read_module(CODEGEN / f"{name}.ll") for name in names]
    target = dagsim.TargetFlags(features=features)
    rules = [x.name for x in dagsim.list_rules(target) if x.is_sound and x not in IR_RULES]
    found = dagsim.prove_rules(
        modules, dagsim.Options(target), rules=[*rules, "promote", "halve", "split"]
    )
    assert [x.to_json() for x in found.proofs if x.verdict in ("wrong", "not proved")] == []
    assert sum(each.verdict == "proved" for each in found.proofs) > 40


@pytest.mark.parametrize(
    "rule", [each for each in dagsim.list_rules() if not each.is_sound], ids=lambda x: x.name
)
def test_each_unsound_rule_is_refuted(prove, rule):
    file = (
        ROOT / "tests/transforms/instcombine.ll" if rule in IR_RULES else CODEGEN / "known_zero.ll"
    )
    status, proofs = prove(file, "--rule", rule.name, "--mattr=sse4.1")
    assert (status, proofs[rule.name]["verdict"]) == (1, "wrong")
    assert proofs[rule.name]["counterexample"]["text"]


def test_a_counterexample_shows_the_value_of_each_node(cli):
    flags = "--rule=blend-zero-known-bits", "--mattr=sse4.1"
    _, output, _ = cli("rules", "--prove", CODEGEN / "known_zero.ll", *flags)
    assert output.startswith("blend-zero-known-bits  wrong")
    assert "= AssertZext t1" in output and "is <poison" in output and "became poison" in output


def test_a_file_is_proved_for_every_target_with_its_known_bits(prove, file):
    status, proofs = prove(file(MASKED))
    assert status == 0
    assert {each["verdict"] for each in proofs.values()} == {"proved", "never fired"}
    assert proofs["known-bits:and"]["for_all_claims"] == {"i8": True}
    assert proofs["redundant-logic"]["types"] == ["v16i8"]


def test_what_is_not_proved_has_a_reason_and_a_case(prove):
    words = CODEGEN / "exact_floats.ll", "--function=frem_double", "--mattr=avx2"
    status, proofs = prove(*words, "--rule=remainder-by-squaring")
    [unproved] = proofs["remainder-by-squaring"]["unproved"]
    assert (status, unproved["function"]) == (2, "frem_double")
    assert unproved["reason"] == "what frem gives is not modelled"


@pytest.mark.parametrize(
    ("rule", "file", "function", "features"),
    [
        ("form-horizontal", "idioms.ll", "pairwise", "avx2"),
        ("expand-min-max", "combines.ll", "at_most_a_constant", "sse2"),
        ("compare-quadwords", "found.ll", "undef_in_a_splat", "sse2"),
        ("select-through-flags", "exact_floats.ll", "fma_double", "sse2"),
    ],
)
def test_a_rule_is_right_for_cases_that_no_test_has(prove, rule, file, function, features):
    """Each of these was wrong for a near miss, or for weaker operands."""
    flags = f"--function={function}", f"--rule={rule}", f"--mattr={features}"
    status, proofs = prove(CODEGEN / file, *flags)
    assert status == 0 and proofs[rule]["obligations"] > 1


def test_a_rule_that_was_asked_for_must_fire(prove, file):
    status, proofs = prove(file(MASKED), "--rule=redundant-abs", "--mattr=sse2")
    assert (status, proofs["redundant-abs"]["verdict"]) == (2, "never fired")


def test_in_a_checkout_it_takes_the_tests(prove, monkeypatch):
    monkeypatch.chdir(ROOT)
    status, proofs = prove("--rule=poison-operand")
    assert (status, proofs["poison-operand"]["verdict"]) == (0, "proved")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--prove"], "needs a FILE"),
        (["in.ll"], "takes a FILE only with --prove"),
        (["--rule=redundant-abs"], "takes --rule only with --prove"),
        (["--prove", "in.ll", "--rule=redundant-ab"], "redundant-abs"),
        (["--prove", "in.ll", "--rule=multiply-bytes", "--mattr=neon"], "for this target"),
        (["--prove", "in.ll", "--function=g"], "@g"),
        (["--prove", "bad.ll", "--mattr=sse2"], "bad.ll:"),
    ],
)
def test_bad_input(cli, file, monkeypatch, tmp_path, words, message):
    file(MASKED), file(MASKED.replace("%a,", "%b,"), "bad.ll")
    monkeypatch.chdir(tmp_path)
    status, _, errors = cli("rules", *words)
    assert status == 2 and message in errors


def test_the_list_can_be_json(cli):
    _, output, _ = cli("rules", "--json")
    rules = [json.loads(line)["rule"] for line in output.splitlines()]
    assert rules == [each.name for each in dagsim.list_rules()]
