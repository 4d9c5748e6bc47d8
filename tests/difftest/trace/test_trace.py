"""`run --trace` on code with known faults: what is marked, what is linked, and what is said."""

import json
import re
import shlex
from pathlib import Path

import pytest

from dagsim.cli import main
from difftest.trace import excerpt
from tests.difftest.trace.planted import IR, planted, squares
from tests.needs import needs

EXAMPLES = Path(__file__).parents[3] / "examples"
POSITIVE = [
    "--function=positive",
    "--arg=ptr @p",
    "--arg=<8 x i32> <i32 1, i32 0, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1>",
    "--arg=<8 x i32> <i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17>",
    "--buffer=p=ff*32",
]
CALLING = ["--function=calling", "--arg=i32 -1", "--seed=3"]

pytestmark = needs("llvm-mc-22")


@pytest.fixture
def trace(capsys):
    def run(*words, status=1):
        assert main(["run", *words, "--trace", "--json"]) == status
        return json.loads(capsys.readouterr().out)["trace"]

    return run


def values(steps, start):
    """Of each visit to the lines that start so."""
    return [x["values"][-1] for x in steps if x["text"].startswith(start) and x["values"]]


def said(found):
    return "\n".join(found["remarks"])


def test_right_code_is_linked_on_every_visit_and_nothing_is_marked(trace, tmp_path):
    found = trace(*planted(tmp_path), *squares(), status=0)
    assert [each["holds"] for each in values(found["code"], "vpmulld")] == [["%square"]] * 5
    assert values(found["code"], "vpaddd")[-1]["lanes"] == values(found["ir"], "%more")[-1]["lanes"]
    assert values(found["code"], "vpmulld")[0]["lanes"][0] == f"{0x04030201**2 % 2**32:08x}"
    assert found["remarks"] == []
    assert not any(value["fed"] for step in found["code"] for value in step["values"])


def test_one_lane_is_followed_round_a_loop_to_where_it_parts(trace, tmp_path):
    found = trace(*planted(tmp_path, "vpmulld", "vpmullw"), *squares())
    assert [each["fed"] for each in values(found["code"], "vmovdqu")] == [[1]] * 5
    assert [each["fed"] for each in values(found["ir"], "%v =")] == [[1]] * 5
    assert [each["holds"] for each in values(found["code"], "vpmullw")] == [[]] * 5
    assert "right after `vmovdqu (%rdi), %xmm1` (visit 1): xmm1[1] holds %v[1]" in said(found)
    assert re.search(r"shows after `vpmullw .*\(visit 1\).* but %square\[1\]", said(found))
    assert found["remarks"][1] == "Look for the fault in `vpmullw %xmm1, %xmm1, %xmm1`."


def test_a_wrong_shuffle_is_fed_by_another_lane(trace, tmp_path):
    found = trace(*planted(tmp_path, "$27", "$30"), *POSITIVE)
    assert values(found["ir"], "<8 x i32> %b")[0]["fed"] == [7]
    assert values(found["code"], "on entry")[0]["fed"] == [6]
    assert "holds %b[6], which the IR does not use for it" in said(found)


def test_a_store_that_is_masked_off_leads_to_its_mask(trace, tmp_path):
    found = trace(*planted(tmp_path, "%ymm2, %ymm0, %k1", "%ymm0, %ymm2, %k1"), *POSITIVE)
    assert values(found["code"], "vpcmpgtd")[0]["fed"] == [0]
    assert "the mask for @p is 0" in said(found)


@pytest.mark.parametrize(
    ("right", "wrong", "words", "remark"),
    [
        ("vmovdqu\t(", "vmovdqa\t4(", squares(), "It goes wrong at `vmovdqa 4(%rdi), %xmm1`"),
        ("incq\t%rcx", "subq\t$16, %rdi", squares(), "It goes wrong at `jb .LBB_1`"),
        ("jb\t", "jbe\t", squares(4, "01020304*16"), "instructions, from `jbe .LBB_1`"),
        ("\tvpextrd", "\tud2\n\tvpextrd", squares(), "is at `jb .LBB_1` (visit 5): it does not"),
        ("leal\t5", "leal\t6", CALLING, "It goes wrong at `callq outside`"),
        ("popq\t%rbx", "popq\t%rcx", CALLING, "It goes wrong at `movl %edi, %ebx`"),
        ("xorl\t%ebx, %eax", "orl\t%ebx, %eax", CALLING, "Still right after `callq outside`"),
        ("(%rdi) {", "32(%rdi) {", POSITIVE, "It goes wrong at `vmovdqu32"),
        ("vmovdqu32\t%ymm1, (%rdi) {%k1}", "nop", POSITIVE, "No instruction stores it"),
        (" {%k1}", "", POSITIVE, "The IR does not store that byte"),
        ("movzbl\t%dil", "movl\t%edi", ["--function=widened", "--arg=i8 7"], "bits 8 to 31 of rdi"),
        ("movzbl\t%dil", "movl\t%esi", ["--function=widened", "--arg=i8 7"], "fault in `movl %es"),
    ],
)
def test_each_kind_of_mismatch_is_placed(trace, tmp_path, right, wrong, words, remark, monkeypatch):
    monkeypatch.setattr("difftest.trace._STEPS_IF_ENDLESS", 100)
    assert remark in said(trace(*planted(tmp_path, right, wrong), *words))


def test_a_long_run_keeps_its_ends(trace, tmp_path, monkeypatch):
    monkeypatch.setattr(excerpt, "_REPEATS", 20)
    monkeypatch.setattr(excerpt, "LAST", 30)
    found = trace(*planted(tmp_path, "$1,", "$2,"), *squares(40, "01020304050607*100"))
    visits = [step["visit"] for step in found["code"] if step["text"].startswith("vpaddd")]
    assert visits[0] == 1 and visits[-1] == 40 and len(visits) < 10
    assert "The run is long" in said(found) and "%more[2], which the IR does not use" in said(found)


@pytest.mark.parametrize("features", ["sse2", "neon"])
def test_own_code_is_traced_as_text(features, capsys):
    assert main(["run", str(IR), f"--mattr={features}", *squares(2), "--trace"]) == 0
    text = capsys.readouterr().out
    assert re.search(r"%square = mul .*\(visit 2\)\n +%square =( [\da-f]{8}){4}\n", text)
    assert re.search(r"\n +(xmm|[vq])\d+ =( [\da-f]{8}){4}  ; from @p\+16, %v\n", text)


def test_ir_against_ir_is_refused(capsys):
    assert main(["run", str(EXAMPLES / "pairs.ll"), "--tv", "--trace"]) == 2
    assert "--trace follows machine code" in capsys.readouterr().err


@needs("llc-22")
@pytest.mark.parametrize(
    ("name", "remark"),
    [
        ("poison-in-pack", "(poison here), which the IR does not use for it"),
        ("copysign-quiets-half", "shows after `fcvt h0, s0`: h0 has nan:7e01"),
        ("mask-shift-keeps-bits", "k0[7] has 1, but %v4[7] is 0"),
        ("fixed-product-saturates", "part of rax holds bits 64..99 of %a"),
        ("bits-to-bytes", "`vpshufb constant(%rip), %ymm0, %ymm0`, `vpand"),
        ("undef-condition", "Only constants feed it"),
    ],
)
def test_miscompiles_of_llc(trace, name, remark):
    text = (file := EXAMPLES / f"llc-22/{name}.ll").read_text()
    _, *words = shlex.split(re.search(r"dagsim run (.*)", text)[1])
    assert remark in said(trace(str(file), *words))


@needs("llc-22")
def test_a_bit_of_garbage_is_not_linked_to_the_lane_that_it_follows_from(trace):
    file = str(EXAMPLES / "llc-22/reversed-across-lanes.ll")
    lanes = ", ".join(f"i1 {int(lane == 12)}" for lane in range(16))
    found = trace(file, "--mattr=ssse3", "--llc=llc-22", f"--arg=<16 x i1> <{lanes}>")
    assert values(found["code"], "punpcklbw")[1]["holds"] == ["%v2[12,13]"]
