import json
import platform
import subprocess
import sys
from pathlib import Path

import pytest

import dagsim
from dagsim.cli import main
from tests.needs import needs

ROOT = Path(__file__).parents[3]
ADDRESSES = ROOT / "examples/address-costs.ll"
DIVISIONS = ROOT / "examples/predicated-division.ll"
KERNELS = ROOT / "examples/kernels.c"
CLANG, OPT = "clang-22", "opt-22"
needs_llvm = needs(CLANG, OPT)


@pytest.fixture
def cost(capsys):
    def run(*words):
        assert main(["cost", "--json", *map(str, words)]) == 0
        return {x["function"]: x for x in map(json.loads, capsys.readouterr().out.splitlines())}

    return run


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    file = tmp_path_factory.mktemp("kernels") / "kernels.ll"
    flags = "-O2 -ffreestanding -fno-vectorize -fno-slp-vectorize -fno-unroll-loops -S -emit-llvm"
    subprocess.check_call([CLANG, "--target=x86_64-linux-gnu", *flags.split(), KERNELS, "-o", file])
    return file


def rows(loop):
    [plan] = (plan for plan in loop["plans"] if plan["vf"] == loop["chosen_vf"])
    return {row["text"].split()[0]: row for row in plan["instructions"]}


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--mattr=sse2", [10, 1, 0, 0, 0]),
        ("--mattr=avx", [10, 1, 0, 0, 0]),
        ("--mattr=avx2", [0, 0, 0, 0, 0]),
        ("--mattr=neon", [10, 10, 10, 1, 1]),
        ("--mtriple=armv7", [10, 10, 10, 1, 1]),
        ("--mtriple=armv7-linux-gnueabihf --mattr=+neon", [10, 10, 10, 1, 1]),
        ("--mtriple=armv7 --mattr=-neon", [0, 0, 0, 0, 0]),
    ],
)
def test_what_addresses_cost(cost, flags, expected):
    found = rows(cost(ADDRESSES, "--force-vector-width=4", *flags.split())["checksum"])
    loads = [found[name] for name in ("%indexed", "%column", "%far", "%near", "%same")]
    assert [load["address_cost"] for load in loads] == expected
    assert [load["decision"] for load in loads] == ["scalarize"] * 4 + ["uniform"]
    assert [load["address_type"] for load in loads] == ["<4 x ptr>"] * 4 + ["ptr"]


def test_a_single_use_operand_is_sunk_only_if_that_is_no_dearer(cost, tmp_path):
    found = rows(cost(DIVISIONS, "--force-vector-width=2")["percentages"])
    assert found["%scaled"]["decision"] == "predicate" and found["%ratio"]["discount"] > 0
    (cheap := tmp_path / "cheap.ll").write_text(DIVISIONS.read_text().replace("mul i64", "xor i64"))
    found = rows(cost(cheap, "--force-vector-width=4", "--mattr=avx2")["percentages"])
    assert found["%scaled"]["decision"] == "widen" and found["%ratio"]["discount"] < 0


LOOKUP = """
define void @lookup(ptr noalias %out, ptr %keys, ptr %table, i64 %n) {{
entry:
  br label %next
next:
  %i = phi i64 [ 0, %entry ], [ %i.next, %next ]
  %key.at = getelementptr inbounds i32, ptr %keys, i64 %i
  %key = load i32, ptr %key.at
  %low = and i32 %key, {mask}
  %index = zext i32 %low to i64
  %entry.at = getelementptr inbounds i32, ptr %table, i64 %index
  %found = load i32, ptr %entry.at
  %sum = add i32 %found, {addend}
  %out.at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %sum, ptr %out.at
  %i.next = add nuw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %next
exit:
  ret void
}}
"""


@pytest.mark.parametrize(
    ("mask", "addend", "is_free"), [(255, 1, True), (254, 1, False), (255, "%key", False)]
)
def test_a_mask_that_narrows_a_scalar_load_is_free(cost, tmp_path, mask, addend, is_free):
    (file := tmp_path / "lookup.ll").write_text(LOOKUP.format(mask=mask, addend=addend))
    [scalar] = (x for x in cost(file, "--mattr=sse2")["lookup"]["plans"] if x["vf"] == 1)
    [row] = (x for x in scalar["instructions"] if x["text"].startswith("%low"))
    assert (row["cost"] == 0) == is_free


@pytest.mark.parametrize("target", ["sse2", "avx2", "neon"])
def test_a_scalar_division_has_no_discount_and_its_block_is_predicated(cost, target):
    loop = cost(DIVISIONS, "--force-vector-width=4", f"--mattr={target}")["fill_gaps"]
    assert loop["plans"][0]["predicated_blocks"] == ["divide"]
    assert rows(loop)["%share"]["decision"] == "predicate"
    assert "discount" not in rows(loop)["%share"]


@needs_llvm
@pytest.mark.parametrize("target", ["sse2", "avx2", "neon"])
def test_the_cheapest_plan_wins(cost, kernels, target):
    loops = cost(kernels, f"--mattr={target}")
    assert [name for name in loops if not loops[name]["plans"]] == ["checksum", "first_negative"]
    for loop in (loop for loop in loops.values() if loop["plans"]):
        assert loop["chosen_vf"] == min(loop["plans"], key=lambda x: x["cost"] / x["vf"])["vf"]
        for plan in loop["plans"]:
            assert plan["cost"] == sum(row["cost"] for row in plan["instructions"])
    assert all(loops[name]["chosen_vf"] > 1 for name in ("mix_samples", "damp", "count_above"))
    assert "interleave" in {row["decision"] for row in rows(loops["to_mono"]).values()}


@needs_llvm
@pytest.mark.parametrize(
    ("name", "features", "decision"),
    [
        ("keep_nearer", "sse2", "predicate"),
        ("keep_nearer", "avx", "masked"),
        ("apply_curve", "avx2", "scalarize"),
        ("apply_curve", "avx2,fast-gather", "gather-scatter"),
    ],
)
def test_decisions_follow_the_features(cost, kernels, name, features, decision):
    loop = cost(kernels, "--force-vector-width=8", f"--mattr={features}", "--function", name)[name]
    assert {x["decision"] for x in rows(loop).values() if "address_cost" in x} == {
        "widen",
        decision,
    }


@needs_llvm
def test_a_tail_that_is_dear_to_fold_gets_an_epilogue(cost, kernels):
    for target, is_folded in (("avx2", True), ("sse2", False)):
        loop = cost(kernels, "--tail-fold", f"--mattr={target}", "--function=mirror")["mirror"]
        assert loop["chosen_vf"] > 1 and loop["plans"][-1]["tail_folded"] == is_folded


@needs_llvm
@pytest.mark.parametrize(
    "flags",
    [
        "--mattr=avx2,fast-gather --tail-fold --force-vector-width=8",
        "--mattr=neon",
        "--mattr=sse2 --force-vector-width=2",
    ],
)
def test_llvm_accepts_the_loops_and_their_code_is_right(kernels, tmp_path, flags):
    words, output = [str(kernels), "--passes=loop-vectorize", *flags.split()], tmp_path / "out.ll"
    assert main(["opt", *words, "-o", str(output)]) == 0
    subprocess.check_call([OPT, "-passes=verify", "-disable-output", output])
    assert main(["check", *words, "--inputs=48"]) == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("cost --force-vector-width=6", "a power of two up to 64, not 6"),
        ("cost --mtriple=armv7 --mattr=neno", "did you mean 'neon'?"),
        ("opt --passes=loop-vectorize --mtriple=armv7", "'armv7' is not supported"),
        ("compile --mtriple=armv7", "'armv7' is not supported"),
    ],
)
def test_bad_flags(capsys, words, message):
    assert main([*words.split(), str(ADDRESSES)]) == 2
    assert message in capsys.readouterr().err


def test_the_function_gives_what_the_command_prints(cost):
    report = dagsim.cost_module(dagsim.read_module(DIVISIONS))
    assert {loop.function: loop.to_json() for loop in report.loops} == cost(DIVISIONS)


@needs_llvm
@needs("cc")
@pytest.mark.skipif(sys.platform != "linux", reason="the host is not Linux")
@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")
def test_the_benchmark_runs():
    script = [sys.executable, ROOT / "benchmarks/vectorized_loops.py", "--function=damp"]
    flags = ["--mattr=sse2", "--force-vector-width=4", "--repeats=1"]
    row = subprocess.check_output([*script, *flags], text=True, cwd=ROOT).splitlines()[1].split()
    assert row[:2] == ["damp", "4"] and len(row) == 6


def counted(body, phis="", result="ret void"):
    return f"""
define {result.split()[1]} @f(ptr noalias %out, ptr %a, ptr %b, i8 %count) {{
entry:
  %n = zext i8 %count to i64
  br label %next
next:
  %i = phi i64 [ 0, %entry ], [ %i.next, %next ]
  {phis}
  {body}
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %next, label %exit
exit:
  {result}
}}
"""


def pairs_going_down(reads):
    loads = {
        "x": "%x = load i32, ptr %a.0",
        "y": "%a.1 = getelementptr inbounds i32, ptr %a.0, i64 1\n%y = load i32, ptr %a.1",
    }
    lines = "\n".join(loads.get(x) if x in reads else f"%{x} = trunc i64 %i to i32" for x in "xy")
    return counted(f"""
  %back = sub nsw i64 0, %i
  %a.0 = getelementptr inbounds [2 x i32], ptr %a, i64 %back
  {lines}
  %difference = sub i32 %x, %y
  %out.0 = getelementptr inbounds [2 x i32], ptr %out, i64 %back
  %out.1 = getelementptr inbounds i32, ptr %out.0, i64 1
  store i32 %difference, ptr %out.0
  store i32 %x, ptr %out.1""")


@pytest.mark.parametrize(("reads", "decision"), [("xy", "interleave"), ("x", "scalarize")])
def test_a_group_may_go_down_unless_it_ends_in_a_gap(cost, tmp_path, reads, decision):
    (file := tmp_path / "pairs.ll").write_text(pairs_going_down(reads))
    flags = ["--mattr=avx2", "--force-vector-width=8"]
    found = rows(cost(file, *flags)["f"])
    assert (found["%x"]["decision"], found["store"]["decision"]) == (decision, "interleave")
    assert main(["check", str(file), "--passes=loop-vectorize", *flags, "--inputs=64"]) == 0


def summing(type_, body, add="add"):
    body = f"""
  %a.i = getelementptr inbounds {type_}, ptr %a, i64 %i
  %b.i = getelementptr inbounds {type_}, ptr %b, i64 %i
  %x = load {type_}, ptr %a.i
  %y = load {type_}, ptr %b.i
  {body}"""
    total = "i32" if add == "add" else type_
    phi = f"%sum = phi {total} [ zeroinitializer, %entry ], [ %added, %next ]"
    return counted(f"{body}\n%added = {add} {total} %sum, %term", phi, f"ret {total} %added")


def test_an_idiom_is_priced_as_a_whole(cost, tmp_path):
    product = "%p = sext i16 %x to i32\n%q = sext i16 %y to i32\n%term = mul i32 %p, %q"
    (file := tmp_path / "dot.ll").write_text(summing("i16", product))
    found = rows(cost(file, "--mattr=sse2", "--force-vector-width=8")["f"])
    # Two loads, pmaddwd, and at most an addition for each half.
    assert sum(found[x]["cost"] for x in ("%x", "%y", "%p", "%q", "%term", "%added")) <= 5


@pytest.mark.parametrize(
    ("text", "features", "width"),
    [
        (summing("float", "%term = fmul float %x, %y", "fadd reassoc"), "avx2", 16),
        (summing("i32", "%term = xor i32 %x, %y"), "avx2", 8),
        (summing("i32", "%term = xor i32 %x, %y"), "avx", 4),
    ],
    ids=["floats", "integers", "integers in halves"],
)
def test_the_width_heeds_how_long_a_reduction_takes(cost, tmp_path, text, features, width):
    (file := tmp_path / "sum.ll").write_text(text)
    assert cost(file, f"--mattr={features}")["f"]["chosen_vf"] == width
