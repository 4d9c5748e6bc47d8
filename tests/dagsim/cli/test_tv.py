"""`dagsim tv`, and `--opt` in the other commands."""

import json
import re
import shlex
from pathlib import Path

import pytest

import dagsim
from difftest.llvm import process
from tests.needs import needs

EXAMPLES = Path(__file__).parents[3] / "examples"
PAIRS, TAGGED = EXAMPLES / "pairs.ll", EXAMPLES / "tagged-halves.ll"
IDENTITY = "define i8 @{}(i8 %x) {{\n  %r = add i8 %x, 0\n  ret i8 %r\n}}\n"
STORE = "define void @f(ptr %p, i8 %x) {{\n  store i8 {}, ptr %p\n  ret void\n}}\n"
COMBINE = "opt-22 -passes=instcombine"


@pytest.fixture
def tv(cli):
    """The exit status, and each verdict by its function."""

    def run(*words):
        status, output, _ = cli("tv", *words, "--json", "--inputs=256")
        return status, {each["function"]: each for each in map(json.loads, output.splitlines())}

    return run


def verdicts(found):
    return {name: each["verdict"] for name, each in found.items()}


def repeated(cli, output):
    """The exit status of each command that a report prints."""
    commands = re.findall(r"(?m)^;? +dagsim (.*)", output)
    return [cli(*shlex.split(command))[0] for command in commands]


def test_pairs_in_one_file(tv):
    status, found = tv(PAIRS)
    assert (status, verdicts(found)) == (
        1,
        {"src_drops_flag": "pass", "src_keeps_flag": "mismatch"},
    )
    assert found["src_keeps_flag"]["counterexample"]["kind"] == "undefined"
    for name in ("drops_flag", "src_drops_flag", "@tgt_drops_flag"):
        assert tv(PAIRS, "--function", name)[0] == 0


def test_half_a_pair_is_named(tv, file):
    status, found = tv(file("".join(map(IDENTITY.format, ("src", "tgt", "src_a", "tgt_b")))))
    assert status == 2 and found["src"]["verdict"] == "pass"
    assert "@tgt_a" in found["src_a"]["reason"] and "@src_b" in found["tgt_b"]["reason"]


def test_a_counterexample_is_repeated_by_run(cli, tv, file):
    old, new = file(STORE.format("%x"), "old.ll"), file(STORE.format(1), "new file.ll")
    assert tv(old, new)[1]["f"]["counterexample"]["kind"] == "memory"
    assert repeated(cli, cli("tv", old, new)[1]) == [1]
    assert repeated(cli, cli("tv", PAIRS)[1]) == [1]


def test_run_takes_poison_and_undef_lanes(cli):
    args = ["--arg=<2 x i8> <i8 1, i8 poison>", "--arg=<2 x i8> <i8 2, i8 undef>", "--json"]
    status, output, _ = cli("run", PAIRS, "--function=drops_flag", *args)
    assert (status, json.loads(output)) == (0, {"expected": [3, None], "got": [3, None]})


def test_a_static_function_may_be_gone_from_the_second_file(cli, file):
    static = IDENTITY.format("g").replace("define", "define internal")
    old = file(IDENTITY.format("f") + static + IDENTITY.format("h"), "old.ll")
    status, output, errors = cli("tv", old, file(IDENTITY.format("f")))
    assert status == 2 and "@h: unsupported" in output
    assert "@g" not in output and "@g is gone" in errors


def test_passes_without_opt_are_dagsims_own(cli):
    words = ["--passes=instcombine", "--unsound=select-negative-zero-attribute"]
    status, output, _ = cli("tv", EXAMPLES / "masked-sum.ll", *words)
    assert status == 1 and repeated(cli, output) == [1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([EXAMPLES / "average.ll"], "has no @src and @tgt"),
        ([PAIRS, PAIRS, PAIRS], "one file or two"),
        ([PAIRS, "--function=keep_flag"], "did you mean 'keeps_flag'"),
        ([PAIRS, "--opt=no-such-opt"], "cannot run no-such-opt"),
        ([PAIRS, "--opt= "], "--opt needs a command"),
        ([PAIRS, "--opt=opt-22 other.ll"], "must see all its input"),
        ([PAIRS, "--opt=opt-22 -o out"], "takes the IR away"),
        pytest.param([PAIRS, "--opt=opt-22", "-passes=none"], "'none'", marks=needs("opt-22")),
    ],
)
def test_a_bad_command_is_explained(cli, words, message):
    status, output, errors = cli("tv", *words)
    assert (status, output) == (2, "") and message in errors


@needs("opt-19", "opt-22")
def test_each_opt_gets_the_other_flags_and_a_verdict(cli):
    opts = ["--opt=opt-19", "--opt=no-such-opt", "--opt=opt-22"]
    status, output, _ = cli("tv", *opts, "-S", "-passes=vector-combine", "--json", TAGGED)
    assert status == 1
    assert [json.loads(x)["verdict"] for x in output.splitlines()] == ["pass", "error", "mismatch"]


@pytest.mark.parametrize(
    "version", [pytest.param(n, marks=needs(f"opt-{n}")) for n in (13, 14, 15, 16, 19, 22)]
)
def test_every_version_gets_its_own_dialect(tv, file, version):
    text = """@g = global i32 0
    define <4 x i32> @f(ptr captures(none) %p, <4 x i1> %m) {
      %v = call <4 x i32> @llvm.masked.load(ptr align 4 %p, <4 x i1> %m, <4 x i32> splat (i32 1))
      %w = or disjoint <4 x i32> %v, zeroinitializer
      store i32 1, ptr @g
      ret <4 x i32> %w
    }
    define <vscale x 2 x i8> @scalable(<vscale x 2 x i8> %x) vscale_range(4, 4) {
      %n = call i8 @llvm.vscale()
      %v = insertelement <vscale x 2 x i8> splat (i8 3), i8 %n, i64 0
      %r = add <vscale x 2 x i8> %v, zeroinitializer
      ret <vscale x 2 x i8> %r
    }"""
    status, found = tv(file(text), f"--opt=opt-{version} -passes=instcombine")
    assert status == 0 and not any("unchanged" in each for each in found.values())


@needs("opt-22")
def test_a_whole_pipeline_may_change_static_functions_and_variables(tv, file):
    text = """@calls = internal global i32 0
    @step = internal global i8 3
    define internal i8 @add(i8 %x, i8 %unused) noinline {
      store i32 1, ptr @calls
      %step = load i8, ptr @step
      %r = add i8 %x, %step
      ret i8 %r
    }
    define i8 @f(i8 %x) {
      %r = call i8 @add(i8 %x, i8 0)
      ret i8 %r
    }"""
    status, found = tv(file(text), "--opt=opt-22", "-O2")
    assert (status, verdicts(found)) == (0, {"add": "pass", "f": "pass"})


@needs("opt-22")
def test_flags_that_relax_floating_point_hold_for_the_old_function(tv, file):
    text = "define float @f(float %x) {\n  %r = fmul float %x, 2.0\n  ret float %r\n}"
    assert tv(file(text), f"--opt={COMBINE}", "-enable-no-nans-fp-math")[0] == 0


@needs("opt-22")
@pytest.mark.parametrize(("action", "word"), [("kill -SEGV $$", "crashes"), ("sleep 5", "hangs")])
def test_a_function_that_stops_opt_stops_no_other(tv, file, monkeypatch, action, word):
    monkeypatch.setattr(process, "TIMEOUT_SECONDS", 2)
    script = f"""#!/bin/sh
        text=$(cat); case "$text" in *@bad*) exec sh -c '{action}';; esac
        echo "$text" | exec opt-22 "$@"\n"""
    (wrapper := file(script, "opt")).chmod(0o755)
    source = file(IDENTITY.format("bad") + IDENTITY.format("good"))
    status, found = tv(source, f"--opt={wrapper} -passes=instcombine")
    assert (status, verdicts(found)) == (2, {"bad": "error", "good": "pass"})
    assert word in found["bad"]["reason"]


@needs("opt-22")
def test_reduce_keeps_the_fault_and_says_how_to_repeat_it(cli, tmp_path):
    out = tmp_path / "out.ll"
    assert (
        cli("reduce", TAGGED, "--opt=opt-22 -passes=vector-combine", "-o", out, "--inputs=256")[0]
        == 1
    )
    assert "%extra" not in out.read_text() and repeated(cli, out.read_text()) == [1, 1]


@needs("opt-22")
def test_fuzz_saves_what_an_opt_gets_wrong(cli, file, tmp_path):
    script = '#!/bin/sh\nopt-22 "$@" | sed "s/ = xor / = or /"\n'
    (wrapper := file(script, "opt")).chmod(0o755)
    campaign = dagsim.fuzz(dagsim.Options(opt=wrapper), count=60, out=tmp_path / "found")
    finding = next(each for each in campaign if each.file)
    assert "xor" in finding.cause and repeated(cli, finding.file.read_text()) == [1, 1]
    assert cli("fuzz", f"--opt={COMBINE}", "--count=5", "--out", tmp_path / "none")[0] == 0
