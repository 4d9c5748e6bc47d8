"""The AVX-512 intrinsics, held to portable C, to LLVM's own rewriting, and to llc's code."""

import pytest

import dagsim
from ir.interpreter.avx512.forms import forms
from tests.ir.interpreter import avx512_cases as cases
from tests.ir.interpreter import avx512_in_c as in_c
from tests.ir.interpreter import oracle
from tests.needs import SIMDE, needs, require

CURRENT, RETIRED = cases.current(), cases.retired()


def test_every_definition_is_called():
    called = {cases.form_of(case)[-1] for case in (*cases.sample(CURRENT), *cases.sample(RETIRED))}
    assert [name for name, (_, definition) in forms().items() if definition not in called] == []


def test_against_portable_c(tmp_path):
    oracle.require_host()
    require(SIMDE)
    named = in_c.chosen(CURRENT)
    source = "\n".join([in_c.HEADER, *(in_c.function(n, *each) for n, each in enumerate(named))])
    chosen = [in_c.within_reach(*each) for each in named]
    assert oracle.disagreements(chosen, tmp_path, ["-mtriple=x86_64-linux"], source) == []


def failures(tmp_path, command, chosen):
    (test := tmp_path / "test.ll").write_text(f"; RUN: {command} %s\n{cases.module(chosen)}")
    [line] = dagsim.check_tests(test, llvm=22, inputs=128, prove=False)
    verdicts = [each.verdict for each in line.functions]
    return [
        f"{case.text}: {found.verdict}, {found.reason}"
        for case, found in zip(chosen, verdicts, strict=True)
        if found.verdict != "pass" or found.compared < 0.1
    ]


@needs("opt-22")
@pytest.mark.parametrize("is_masked", [False, True])
def test_a_retired_intrinsic_is_refined_by_the_ir_that_replaces_it(tmp_path, is_masked):
    # In one file, a name with its old types would clash with what its masked twin becomes.
    chosen = [each for each in cases.sample(RETIRED) if (".mask" in each.text) == is_masked]
    assert failures(tmp_path, "opt -passes=verify", chosen) == []
