"""`shorten`, on functions that dagsim has no rule for."""

import json
from pathlib import Path

import pytest

import dagsim
from dagsim.cli import main

EXAMPLE = str(Path(__file__).parents[3] / "examples" / "roundabout.ll")


def found_in(body):
    text = f"define <4 x i32> @f(<4 x i32> %x, <4 x i32> %y) {{\n{body}\nret <4 x i32> %r\n}}"
    return dagsim.shorten_modules(dagsim.parse_module(text)).found


@pytest.mark.parametrize(("target", "after"), [("avx2", "vpmaxsw(x, y)"), ("neon", "smax(x, y)")])
def test_the_greatest_saving_comes_first(capsys, target, after):
    assert main(["shorten", EXAMPLE, f"--mattr={target}", "--json"]) == 0
    first = json.loads(capsys.readouterr().out.splitlines()[0])
    assert (first["after"], first["saving"], first["functions"]) == (after, 2, ["rest"])


def test_a_kind_of_expression_is_searched_once():
    module = dagsim.read_module(EXAMPLE)
    once, twice = dagsim.shorten_modules(module), dagsim.shorten_modules([module, module])
    assert twice.searched == once.searched
    assert [found.functions for found in twice.found] == [["rest"] * 2, ["smear"] * 2]


def test_a_replacement_is_no_longer_than_asked():
    result = dagsim.shorten_modules(dagsim.read_module(EXAMPLE), length=1)
    assert [found.functions for found in result.found] == [["rest"]]


def test_what_is_known_of_the_inputs_is_stated():
    [found] = found_in("""
      %a = lshr <4 x i32> %x, splat (i32 20)
      %sum = add <4 x i32> %a, %y
      %both = and <4 x i32> %a, %y
      %r = sub <4 x i32> %sum, %both""")
    assert (found.after, found.given) == ("por(x, y)", ["x & 0xfffff000 is clear"])


def test_what_is_wrong_for_one_rare_input_is_not_reported():
    """Only the proof tells this from zero."""
    assert not found_in("""
      %a = lshr <4 x i32> %x, splat (i32 7)
      %b = xor <4 x i32> %x, %a
      %rare = icmp eq <4 x i32> %b, splat (i32 305419896)
      %r = sext <4 x i1> %rare to <4 x i32>""")


def test_a_length_out_of_range_is_refused(capsys):
    assert main(["shorten", EXAMPLE, "--length", "4"]) == 2
    assert "from 1 to 3" in capsys.readouterr().err


def test_a_function_that_cannot_be_compiled_does_not_hide_the_others(tmp_path, capsys):
    refused = "define <vscale x 4 x i32> @scalable() { ret <vscale x 4 x i32> poison }\n"
    (tmp_path / "in.ll").write_text(refused + Path(EXAMPLE).read_text())
    assert main(["shorten", str(tmp_path / "in.ll")]) == 2
    out, err = capsys.readouterr()
    assert "Shortened: 2." in out
    assert "@scalable" in err
