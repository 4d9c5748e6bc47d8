"""Dumps in each format, and the failures that explain themselves."""

import json
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import pygraphviz
import pytest

import dagsim
from dag import ops
from dag.rules import Rule, Stage
from dagsim.cli import main
from isel.pipeline import rules_for

ROOT = Path(__file__).parents[3]
KNOWN_ZERO = [str(ROOT / "examples/known-zero.ll"), "--function=from_floats", "--mattr=avx"]
FAULTS = str(ROOT / "tests/difftest/blame/faults.ll")
MARKUP = r"""
define i32 @"</script><b>\22\5CN&amp;"(i32 %"<i>") {
"<u>":
  %r = call i32 @"</script><b>\22\5CN&amp;"(i32 %"<i>")
  ret i32 %r
}
"""


@pytest.fixture
def dump(capfd):
    def run(*words):
        assert main(["dump", *words]) == 0
        captured = capfd.readouterr()
        assert not captured.err
        return captured.out

    return run


def sections(dump, *words):
    return json.loads(dump(*words, "--format=json"))["sections"]


def test_machine_code_follows_the_dags(dump):
    before, after = dump(*KNOWN_ZERO).split("Before register allocation")[1].split("After")
    assert re.search(r"%1 = VCVTTPS2DQ %0", before)
    assert "$xmm0 = VCVTTPS2DQ $xmm0" in after
    assert dump(*KNOWN_ZERO, "--phase=after-register-allocation") == "After" + after


@pytest.mark.parametrize("feature", ["sse2", "neon"])
def test_operands_come_first_and_numbers_are_unique(dump, feature):
    for section in sections(dump, FAULTS, f"--mattr={feature}"):
        seen = set()
        for node in section.get("nodes", ()):
            assert {x for x in node["operands"] if re.fullmatch(r"t\d+", x)} <= seen
            assert node["id"] not in seen
            seen.add(node["id"])


def test_a_node_keeps_its_number_when_its_operands_change(dump):
    copies = re.findall(r"(t\d+): ch = CopyToReg .*, (t\d+)", dump(*KNOWN_ZERO))
    assert len(copies) == 7
    assert len({copy for copy, _ in copies}) == 1 < len({value for _, value in copies})


def test_flags_do_not_change_the_numbers(dump):
    assert dump(*KNOWN_ZERO, "--phase=selected") in dump(*KNOWN_ZERO, "--trace")


def test_known_bits_go_lane_by_lane_where_lanes_differ(dump):
    text = dump(*KNOWN_ZERO, "--known-bits")
    assert f"ch:i16  ; known {'0' * 16}{'?' * 16}, sign bits 16, may be poison\n" in text
    assert f"; lanes 1,3,5,7: known {'0' * 16}, sign bits 16, never poison\n" in text
    [initial] = sections(dump, *KNOWN_ZERO, "--known-bits", "--phase=initial")
    [shuffle] = (node for node in initial["nodes"] if node["op"] == "vector_shuffle")
    assert shuffle["known"][1] == {"zero": 65535, "one": 0, "sign_bits": 16, "may_be_poison": False}


def test_the_trace_points_at_each_rule(dump):
    rewrites = [x for x in sections(dump, FAULTS, "--trace") if x["kind"] == "rewrite"]
    assert {"promote", "halve", "split", "select"} <= {each["rule"] for each in rewrites}
    assert all(each["before"] and each["after"] for each in rewrites)
    listed = {rule.name for rule in dagsim.list_rules()}
    for name, source in {(x["rule"], x["source"]) for x in rewrites if x["rule"] in listed}:
        file, line = source.split(":")
        nearby = (ROOT / file).read_text().splitlines()[int(line) - 1 :][:6]
        assert name.replace("-", "_") in "".join(nearby)


def test_a_disabled_rule_leaves_the_trace(dump):
    assert "by shuffle-of-constants" in dump(*KNOWN_ZERO, "--trace")
    disabled = dump(*KNOWN_ZERO, "--trace", "--disable-rule=shuffle-of-constants")
    assert "by shuffle-of-constants" not in disabled


def test_only_a_terminal_gets_colour(dump, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    plain = dump(*KNOWN_ZERO, "--trace")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    coloured = dump(*KNOWN_ZERO, "--trace")
    assert "\x1b" not in plain and coloured != plain == re.sub(r"\x1b\[[\d;]+m", "", coloured)
    monkeypatch.setenv("NO_COLOR", "1")
    assert dump(*KNOWN_ZERO, "--trace") == plain


def test_a_name_stays_text_in_graphs(dump, tmp_path):
    (file := tmp_path / "names.ll").write_text(MARKUP)
    graph = pygraphviz.AGraph(string=(dot := dump(str(file), "--format=dot")))
    assert "<" not in dot and len(graph.subgraphs()) == 9
    svg = ElementTree.fromstring(dump(str(file), "--format=svg"))
    tags = {element.tag.rpartition("}")[2] for element in svg.iter()}
    assert tags <= {"svg", "g", "title", "text", "path", "polygon", "rect"}
    assert """'</script><b>"\\N&amp;:<u>'""" in "".join(svg.itertext())


def test_cannot_select_shows_the_node_and_its_line(capsys):
    words = [FAULTS, "--function=least"]
    lowerings = (x.name for x in dagsim.list_rules() if ops.SMIN in getattr(x, "ops", ()))
    words += [f"--disable-rule={name}" for name in lowerings]
    assert main(["compile", *words]) == 3
    error = capsys.readouterr().err
    node, a, b = re.search(r"cannot select (t\d+: i32 = smin (t\d+), (t\d+))", error).groups()
    assert f"\n  {a}: i32 = " in error and f"\n  {b}: i32 = " in error
    assert re.search(r"faults.ll:\d+:\n  %r = call i8 @llvm.smin.i8", error)
    assert main(["dump", *words]) == 3
    assert node in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "stage", "status"),
    [("compile", Stage.INITIAL, 0), ("check", Stage.INITIAL, 0), ("check", Stage.LOWER, 3)],
)
def test_rules_that_undo_each_other_are_named(command, stage, status, monkeypatch, capsys):
    def there(dag, node):
        a, b = node.operands
        return dag.rebuild(node, [b, a]) if a.number < b.number else None

    def back(dag, node):
        return dag.rebuild(node, node.operands[::-1])

    rules = [Rule(each.__name__, each, (ops.SMIN,), stage, True) for each in (there, back)]
    monkeypatch.setattr(
        "dagsim.driver.compiler.rules_for", lambda target: [*rules, *rules_for(target)]
    )
    assert main([command, FAULTS, "--function=least"]) == status
    assert re.search("undo each other: (back, there|there, back)\n", capsys.readouterr().err)
