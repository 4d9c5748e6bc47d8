"""Faults are planted all through the compiler, and each must be blamed on its own step."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import dagsim
from dag import known_bits, ops
from dag.attributes import Branch
from dag.builder import instructions
from dag.rules import Rule, Stage
from dag.types import i64
from dagsim.blame.backend import Backend
from dagsim.cli import main
from dagsim.driver.compiler import Compiler
from dagsim.targets import choose
from difftest.blame import machine
from difftest.check.counterexample import examples
from difftest.check.harness import Harness
from difftest.inputs.generator import InputMaker
from isel.legalize import halve, promote, split
from isel.passes import cleanup
from isel.patterns import ANY, Row
from isel.pipeline import rules_for
from isel.recording import Recording
from isel.regalloc.moves import Mover
from isel.select import schedule

TESTS = Path(__file__).parents[2]
MODULE = dagsim.read_module(TESTS / "difftest/blame/faults.ll")
FPTOUI_SHUFFLE = """
define <16 x i8> @fptoui_shuffle(<4 x float> %x) {
  %bytes = fptoui <4 x float> %x to <4 x i8>
  %r = shufflevector <4 x i8> %bytes, <4 x i8> zeroinitializer, <16 x i32> <
      i32 0, i32 4, i32 4, i32 4, i32 1, i32 4, i32 4, i32 4,
      i32 2, i32 4, i32 4, i32 4, i32 3, i32 4, i32 4, i32 4>
  ret <16 x i8> %r
}
"""


def flags_for(feature):
    return dagsim.TargetFlags(features=(feature,))


def target(feature):
    return choose(flags_for(feature), MODULE).target


def blamed(function, feature="sse2"):
    options = dagsim.Options(flags_for(feature), (function,))
    [checked] = dagsim.check_module(MODULE, options, inputs=512)
    assert checked.verdict.verdict == "mismatch", checked.verdict
    return checked.verdict.to_json()["blame"]


def step_of(blame):
    return blame["phase"], blame["rule"]


@pytest.fixture
def plant(monkeypatch):
    """Puts a rule before all the others."""

    def plant_rule(op, stage, function):
        rule = Rule("planted", function, (op,), stage, True)
        monkeypatch.setattr(
            "dagsim.driver.compiler.rules_for", lambda each: [rule, *rules_for(each)]
        )

    return plant_rule


@pytest.fixture
def misspell(monkeypatch):
    def misspell_rows(feature, right, wrong):
        for row in (row for row in target(feature).rows() if row.asm.startswith(right)):
            assert row.op  # Its name is remembered, and must be the true one.
            monkeypatch.setattr(row, "asm", row.asm.replace(right, wrong))

    return misspell_rows


@pytest.mark.parametrize("feature", ["sse2", "avx2", "neon"])
def test_the_unsound_blend_is_named_in_text_and_json(feature, tmp_path, capsys):
    (file := tmp_path / "f.ll").write_text(FPTOUI_SHUFFLE)
    command = ["check", str(file), f"--mattr={feature}", "--unsound=blend-zero-known-bits"]
    assert main(command) == 1
    text = capsys.readouterr().out
    assert "Blame: blend-zero-known-bits (dag/combines/shuffles.py:" in text
    assert "and becomes poison" in text and "for line 4: %r = shufflevector" in text
    assert main([*command, "--json"]) == 1
    blame = json.loads(capsys.readouterr().out)["blame"]
    assert blame["rule"] == "blend-zero-known-bits"
    was, becomes = (blame[key][-1]["lanes"].count("poison") for key in ("before", "after"))
    assert becomes > was


@pytest.mark.parametrize(
    ("function", "feature", "stage", "phase", "place"),
    [
        ("difference", "sse2", Stage.INITIAL, "optimized-lowered", ("difference", 0)),
        ("difference", "avx2", Stage.PROMOTED, "type-legalized", ("difference", 0)),
        ("difference", "neon", Stage.LEGAL, "optimized-legalized", ("difference", 0)),
        ("running_sum", "sse2", Stage.TYPED, "optimized-type-legalized", ("running_sum", 1)),
        ("running_sum", "neon", Stage.INITIAL, "optimized-lowered", ("running_sum", 1)),
        ("calling", "sse2", Stage.INITIAL, "optimized-lowered", ("difference", 0)),
        ("picked", "sse2", Stage.INITIAL, "optimized-lowered", ("picked", 0)),
    ],
)
def test_a_combine(function, feature, stage, phase, place, plant):
    plant(ops.SUB, stage, lambda dag, node: node.operands[0] + node.operands[1])
    blame = blamed(function, feature)
    assert step_of(blame) == (phase, "planted")
    assert (blame["function"], blame["block"]) == place
    assert blame["before"][-1]["lanes"] != blame["after"][-1]["lanes"]


def test_a_real_rule_that_forgets_the_sign(monkeypatch):
    def spoiled(rule):
        if ops.SDIV not in rule.ops:
            return rule
        return replace(
            rule, function=lambda *args: rule.function(*args) and args[1].operands[0] >> 1
        )

    monkeypatch.setattr(
        "dagsim.driver.compiler.rules_for", lambda each: list(map(spoiled, rules_for(each)))
    )
    assert blamed("halved")["rule"] == "signed-divide-by-constant"


def test_a_branch_whose_targets_are_swapped(plant):
    def swapped(dag, node):
        taken, other = node.branch.targets
        if taken > other:
            return None
        return dag.node(ops.BRCOND, node.type, *node.operands, attr=Branch((other, taken)))

    plant(ops.BRCOND, Stage.INITIAL, swapped)
    blame = blamed("rotating")
    assert (blame["rule"], blame["summary"]) == ("planted", "the branch goes the other way")


def test_a_rule_for_demanded_bits(plant):
    plant(ops.XOR, Stage.DEMANDED, lambda dag, node, demanded: node.operands[0])
    assert step_of(blamed("low_byte")) == ("optimized-lowered", "planted")


def test_a_rule_that_makes_undef(plant):
    plant(ops.SUB, Stage.INITIAL, lambda dag, node: dag.undef(node.type))
    assert "becomes undef" in blamed("difference")["summary"]


def test_a_rule_that_drops_a_store(plant):
    plant(ops.STORE, Stage.TYPED, lambda dag, node: node.operands[0])
    blame = blamed("exchanged")
    assert blame["rule"] == "planted" and "the byte at" in blame["summary"]


def test_a_rule_that_reads_too_much(plant):
    def widen(dag, node):
        if node.attr.bytes == 12:
            whole = node.type.with_lanes(4)
            return dag.subvector(dag.load(whole, *node.operands, node.attr.part(0, 16)), 0, 3)
        return None

    plant(ops.LOAD, Stage.INITIAL, widen)
    blame = blamed("three")
    assert blame["rule"] == "planted" and "invalid read" in blame["summary"]


def test_a_lowering(plant):
    plant(ops.SMIN, Stage.LOWER, lambda dag, node: dag.apply(ops.UMIN, *node.operands))
    assert step_of(blamed("least")) == ("legalized", "planted")


def test_known_bits_that_forget_a_carry(monkeypatch):
    monkeypatch.setattr(ops.ADD, "known", lambda node, a, b: known_bits.or_(a, b))
    assert "the known bits of t" in blamed("masked")["summary"]


def test_promotion(monkeypatch):
    monkeypatch.setitem(promote._OPERANDS, ops.SMIN, (ops.ANY_EXTEND, ops.SIGN_EXTEND))
    assert step_of(blamed("least")) == ("type-legalized", "promote")


def test_halving_with_no_carry(monkeypatch):
    monkeypatch.setitem(halve._HALVINGS, ops.ADD, halve._each_half)
    assert step_of(blamed("long_sum", "neon")) == ("type-legalized", "halve")


@pytest.mark.parametrize(
    ("op", "function"), [(ops.ZERO_EXTEND, "widened"), (ops.COPY_TO_REG, "running_sum")]
)
def test_splitting(op, function, monkeypatch):
    real = split._SPLITS[op]

    def backwards(parts):
        return split.Parts(parts.nodes[::-1], parts.each)

    def spoiled(dag, node, *operands):
        return real(dag, node, *operands[:-1], backwards(operands[-1]))

    wrong = spoiled if op is ops.COPY_TO_REG else lambda *args: backwards(real(*args))
    monkeypatch.setitem(split._SPLITS, op, wrong)
    assert step_of(blamed(function)) == ("type-legalized", "split")


def test_building(monkeypatch):
    monkeypatch.setitem(instructions._INTEGER, "ashr", ops.SRL)
    assert step_of(blamed("shifted")) == ("initial", None)


@pytest.mark.parametrize(
    ("function", "feature", "right", "wrong", "says"),
    [
        ("difference", "sse2", "psubd", "psubw", "it gives"),
        ("shifted", "neon", "sshr", "ushr", "it gives"),
        ("interleaved", "neon", "zip1", "zip2", "it gives"),
        ("running_sum", "avx2", "vpsubd", "vpaddd", "it gives"),
        ("running_sum", "avx512vl", "vpsubd", "vpaddd", "it gives"),
        ("unaligned", "sse2", "movdqu", "movdqa", "it faults"),
        ("exchanged", "neon", "str {0:w}", "strh {0:w}", "other bytes in memory"),
        ("rotating", "sse2", "j{1}", "jle", "the other way"),
    ],
)
def test_a_row(function, feature, right, wrong, says, misspell):
    misspell(feature, right, wrong)
    blame = blamed(function, feature)
    assert step_of(blame) == ("selection", right.split()[0].replace("{1}", "cc"))
    assert says in blame["summary"] and wrong.split()[0] in blame["summary"]


def test_a_row_that_emits_nothing(monkeypatch):
    key = ops.SIGN_EXTEND, i64
    monkeypatch.setitem(target("sse2").table, key, [Row((ops.SIGN_EXTEND, ANY), i64, "")])
    assert step_of(blamed("extended")) == ("selection", "sign_extend")


def test_scheduling(monkeypatch):
    monkeypatch.setattr(schedule, "_may_overlap", lambda reader, writer: False)
    assert step_of(blamed("exchanged")) == ("scheduling", None)


def test_hoisting(monkeypatch):
    real = cleanup._can_move
    monkeypatch.setattr(cleanup, "_can_move", lambda x: real(x) or x.op is ops.LOAD)
    assert step_of(blamed("running_sum", "neon")) == ("machine-cleanup", None)


@pytest.mark.parametrize("feature", ["sse2", "neon"])
def test_register_allocation(feature, monkeypatch):
    real = Mover.at_once

    def one_by_one(self, moves, busy):
        return [step for move in moves for step in real(self, [move], busy)]

    monkeypatch.setattr(Mover, "at_once", one_by_one)
    assert step_of(blamed("rotating", feature)) == ("register-allocation", None)


def test_a_peephole(monkeypatch):
    real = type(target("sse2")).finish

    def finish(self, function, places):
        function.blocks[0].instructions.pop(0)
        real(self, function, places)

    monkeypatch.setattr(type(target("sse2")), "finish", finish)
    assert step_of(blamed("difference")) == ("finishing", None)


@pytest.mark.parametrize("failure", [machine.TooLong, ZeroDivisionError])
def test_a_failure_of_blame_leaves_the_mismatch(failure, monkeypatch, misspell):
    def fail(*_):
        raise failure

    misspell("sse2", "psubd", "psubw")
    monkeypatch.setattr(machine.DagMachine, "call", fail)
    assert step_of(blamed("difference")) == (None, None)


@pytest.mark.parametrize(
    ("file", "feature"), [("calls", "avx"), ("control", "neon"), ("masked", "avx2")]
)
def test_right_code_gets_no_blame(file, feature):
    module, tried = dagsim.read_module(TESTS / f"codegen/{file}.ll"), 0
    compiler = Compiler(module, dagsim.Options(flags_for(feature)))
    for function in compiler.functions()[::2]:
        backend = Backend(compiler, function, Recording())
        assert backend.program == compiler.program(function)
        try:
            harness = Harness(module, function, backend.program)
        except dagsim.UnsupportedError:
            continue
        maker = InputMaker(module, harness, 0)
        if example := next(examples(harness, maker, 0), None):
            assert backend.blame(example)[0] is None, function.name
            tried += 1
    assert tried
