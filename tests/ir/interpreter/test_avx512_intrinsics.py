"""The AVX-512 intrinsics, held to portable C, to LLVM's own rewriting, and to llc's code."""

import re
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import dagsim
from ir.errors import UnsupportedError
from ir.interpreter.avx512.forms import forms
from tests.ir.interpreter import avx512_cases as cases
from tests.ir.interpreter import avx512_in_c as in_c
from tests.ir.interpreter import oracle
from tests.ir.interpreter.running import BUFFER, answers, evaluate, interpreter, run, show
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


def with_constants(case, first, rng):
    """In place of the vectors from operand `first` on."""

    def constant(found):
        count, element, width = oracle.shape(found[1])
        if int(found[2]) < first:
            return found[0]
        numbers = rng.integers(-width // 2, width + 2, count) * rng.choice([1, 1, 1, 999], count)
        end = "" if element[0] == "i" else ".5"
        lanes = (f"{element} {x if end else int(x) % 2 ** (width - 1)}{end}" for x in numbers)
        return f"{found[1]} <{', '.join(lanes)}>"

    return replace(case, text=re.sub(r"(<\d+ x \w+>) %(\d)", constant, case.text))


FOLDED = r"pternlog|perm|pshuf|pack|pmadd[uw]|pmul[h.]|ps(ll|rl|ra)|(add|sub|mul|div)\."


@needs("opt-22")
def test_what_instcombine_folds(tmp_path):
    rng = np.random.default_rng(0)
    named = {name: calls[:1] for name, calls in CURRENT.items() if re.search(FOLDED, name)}
    chosen = [with_constants(case, first, rng) for case in cases.sample(named) for first in (0, 1)]
    assert failures(tmp_path, "opt -passes=instcombine", chosen) == []


def is_directed(case):
    return cases.form_of(case)[-2] == "r" and re.search(r"i32 (9|10|11)\)", case.text)


@needs("llc-22")
def test_against_the_code_of_llc_on_the_model(tmp_path):
    named = {name: [x for x in calls if not is_directed(x)] for name, calls in CURRENT.items()}
    command = "llc -mtriple=x86_64 -mcpu=icelake-server"
    assert failures(tmp_path, command, cases.sample(named)) == []


def test_on_the_host(tmp_path):
    features = "f vl bw dq cd vbmi _vbmi2 _vnni ifma _bitalg".split()
    oracle.require_host(*(f"avx512{each}" for each in features), "gfni", "vpclmulqdq")
    flags = ["-mtriple=x86_64-linux", "-mcpu=icelake-server"]
    assert oracle.disagreements(cases.sample(CURRENT), tmp_path, flags) == []


def test_ternary_logic_is_its_table():
    operands = ", ".join(f"<4 x i32> splat (i32 {x})" for x in (0xF0, 0xCC, 0xAA))
    call = f"call <4 x i32> @llvm.x86.avx512.pternlog.d.128({operands}, i32 {{}})"
    found = [show(evaluate("<4 x i32>", call.format(x)).result[0])[0] & 255 for x in range(256)]
    assert found == list(range(256))


@pytest.mark.parametrize(
    ("call", "lanes"),
    [
        ("pternlog.q.128(Q <i64 5, i64 poison>, Q poison, Q splat (i64 3), i32 90)", [6, "poison"]),
        ("vpermi2var.q.128(Q poison, Q <i64 6, i64 poison>, Q <i64 7, i64 poison>)", [7, "poison"]),
        ("mask.compress.v2i64(Q <i64 poison, i64 4>, Q splat (i64 9), M <i1 0, i1 1>)", [4, 9]),
        ("mask.expand.v2i64(Q <i64 4, i64 poison>, Q splat (i64 9), M <i1 0, i1 1>)", [9, 4]),
        ("mask.cvtpd2qq.128(<2 x double> poison, Q splat (i64 9), i8 -2)", [9, "poison"]),
        ("mask.cvtpd2qq.128(<2 x double> splat (double 2.5), Q poison, i8 1)", [2, "poison"]),
        ("mask.cvtpd2qq.128(<2 x double> zeroinitializer, Q zeroinitializer, i8 undef)", [0, 0]),
        ("mask.cvtpd2qq.128(<2 x double> zeroinitializer, Q undef, i8 poison)", ["poison"] * 2),
        ("conflict.q.128(Q <i64 1, i64 poison>)", [0, "poison"]),
    ],
)
def test_poison_reaches_only_the_lanes_that_depend_on_it(call, lanes):
    call = call.replace("Q", "<2 x i64>").replace("M", "<2 x i1>")
    outcome = evaluate("<2 x i64>", f"call <2 x i64> @llvm.x86.avx512.{call}")
    assert show(outcome.result[0]) == lanes


def test_lanes_that_are_masked_off_touch_no_memory():
    text = """define i8 @f(ptr %p, i8 %mask) {
      call void @llvm.x86.avx512.mask.pmovs.db.mem.128(ptr %p, <4 x i32> splat (i32 300), i8 %mask)
      %first = load i8, ptr %p
      ret i8 %first
    }"""
    outcome = run(text, [BUFFER] * 3, [0xF3, 2, 4], memory=bytes(2))
    assert answers(outcome) == [127, 0, "the access is out of bounds"]


def test_a_gather_with_no_base_takes_addresses():
    text = """define <2 x i64> @f(<2 x i64> %addresses) {
      %r = call <2 x i64> @llvm.x86.avx512.mask.gather3div2.di(
        <2 x i64> splat (i64 9), ptr null, <2 x i64> %addresses, <2 x i1> <i1 1, i1 0>, i32 1)
      ret <2 x i64> %r
    }"""
    assert show(run(text, [[BUFFER, 0]], memory=[5, *bytes(7)]).result[0]) == [5, 9]


def test_an_access_is_held_to_noalias():
    text = """define i8 @f(ptr noalias %p, ptr %q) {
      call void @llvm.x86.avx512.mask.pmov.db.mem.128(ptr %p, <4 x i32> zeroinitializer, i8 1)
      %r = load i8, ptr %q
      ret i8 %r
    }"""
    same, apart = answers(run(text, [BUFFER] * 2, [BUFFER, BUFFER + 1], memory=[7, 7]))
    assert "noalias" in same and apart == 7


def rounded(exact, dtype, control):
    """Down for 9, up for 10, and inwards for 11."""
    largest = Fraction(float(np.finfo(dtype).max))
    is_up = control == 10 or control == 11 and exact < 0
    near = dtype(float(max(-largest, min(exact, largest))))
    is_past = Fraction(float(near)) < exact if is_up else Fraction(float(near)) > exact
    return np.nextafter(near, dtype(np.inf if is_up else -np.inf)) if is_past else near


@pytest.mark.parametrize("control", [9, 10, 11])
@pytest.mark.parametrize(("type_", "dtype"), [("float", np.float32), ("double", np.float64)])
@np.errstate(all="ignore")
def test_directed_rounding_where_terms_cancel_or_vanish(type_, dtype, control):
    rng, info, count = np.random.default_rng(0), np.finfo(dtype), 2000
    digits = rng.integers(1, info.nmant + 2, (3, count))
    powers = rng.integers(info.minexp - info.nmant, info.maxexp, (3, count))
    a, b, c = np.ldexp(
        np.round(rng.uniform(-1, 1, (3, count)) * 2.0**digits), powers - digits
    ).astype(dtype)
    gaps = rng.choice([0, 1], count) * rng.integers(-3 * info.nmant, 2 * info.nmant, count)
    c = np.where(rng.random(count) < 0.7, np.ldexp(-a * b, gaps), c)
    operands = np.stack([a, b, c])[:, np.isfinite(a * 0 + b * 0 + c)]
    text = f"""define {type_} @f({type_} %a, {type_} %b, {type_} %c) {{
      %r = call {type_} @llvm.x86.avx512.vfmadd.f{info.bits}(
        {type_} %a, {type_} %b, {type_} %c, i32 {control})
      ret {type_} %r
    }}"""
    [found] = run(text, *operands.view(f"u{info.bits // 8}").tolist()).result
    exact = (Fraction(x) * Fraction(y) + Fraction(z) for x, y, z in operands.T.tolist())
    assert found.exact.all()
    assert found.bits.view(dtype)[:, 0].tolist() == [rounded(x, dtype, control) for x in exact]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("avx512.rcp14.ps.128(V %a, V %a, i8 1)", "support @llvm.x86.avx512.rcp14.ps.128"),
        ("avx10.vminmaxps128(V %a, V %a, i32 1)", "support @llvm.x86.avx10.vminmaxps128"),
        ("avx512.mask.sqrt.ss(V %a, V %a, V %a, i8 1, i32 2)", "2 is not a rounding operand"),
        (
            "avx512.mask.sqrt.ss(V %a, V %a, V %a, i8 1, i32 %n)",
            "not supported with these operands",
        ),
        ("avx512.mask.sqrt.ss(V %a)", "not supported with these operands"),
    ],
)
def test_refusals_name_the_intrinsic(call, message):
    text = f"define V @f(V %a, i32 %n) {{\n%r = call V @llvm.x86.{call}\nret V %r\n}}"
    with pytest.raises(UnsupportedError, match=message):
        interpreter(text.replace("V", "<4 x float>"))
