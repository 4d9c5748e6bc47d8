import json

import pytest

from dagsim.cli import main
from tests.needs import needs
from tests.transforms.optimizing import EXAMPLES, llvm_opt

MASKED_SUM = EXAMPLES / "masked-sum.ll"
UNSOUND = ["--passes=instcombine", "--unsound=select-negative-zero-attribute"]
RICH = """source_filename = "a;b.c"
target triple = "riscv64-unknown-linux-gnu"
module asm ".globl marker"
$shared = comdat any
@text = private unnamed_addr constant [2 x i8] c";\\00", section "words"
@other = alias i64 (ptr), ptr @shared

define linkonce_odr i64 @shared(ptr %p) unnamed_addr #0 comdat {
  %v = load i64, ptr %p, !tbaa !0 ; A comment.
  %w = add i64 %v, 0
  ret i64 %w
}

define <2 x i8> @atomic(ptr %p, <2 x i1> %m) #0 {
  %old = atomicrmw add ptr %p, i32 1 seq_cst
  %v = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, i32 1, <2 x i1> %m, <2 x i8> undef)
  ret <2 x i8> %v
}

define <2 x i8> @older(<2 x i8>* %p, <2 x i1> %m) {
  %v = call <2 x i8> @llvm.masked.load.v2i8.p0(<2 x i8>* %p, i32 2, <2 x i1> %m, <2 x i8> undef)
  store i8 zext (i1 icmp eq (i8* null, i8* null) to i8), i8* %p
  ret <2 x i8> %v
}

define i64 @stack() {
  %unused = add i8 1, 1
  %r = call i64 @llvm.read_register.i64(metadata !3)
  ret i64 %r
}

declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr, i32, <2 x i1>, <2 x i8>)
declare i64 @llvm.read_register.i64(metadata)
attributes #0 = { nounwind "frame-pointer"="all" }
!0 = !{!1, !1, i64 0}
!1 = !{!"long", !2, i64 0}
!2 = !{!"root"}
!3 = !{!"sp"}
"""


@pytest.fixture
def opt(capsys, tmp_path):
    def run(source, *flags, command="opt"):
        if isinstance(source, str):
            (tmp_path / "in.ll").write_text(source)
        path = tmp_path / "in.ll" if isinstance(source, str) else source
        return (main([command, str(path), *map(str, flags)]), *capsys.readouterr())

    return run


def test_what_no_pass_touches_is_kept(opt):
    status, out, err = opt(RICH, "-S", "-passes=instcombine")
    lost = [line for line in RICH.splitlines() if line not in out.splitlines()]
    assert [line.split()[0] for line in lost] == [
        *("%v", "%w", "ret", "define", "%v", "store", "declare")
    ]
    assert "%v = load i64, ptr %p, !tbaa !0\n  ret i64 %v" in out
    assert status == 0 and "@atomic is left as it is" in err and "@stack is left" in err


@needs("opt-22")
@pytest.mark.parametrize("passes", ["", "instcombine,scalarizer<load-store>,dce"])
def test_llvm_accepts_older_forms_once_they_are_printed(opt, passes):
    assert "ptr align 2 %p" in llvm_opt(opt(RICH, f"--passes={passes}")[1])


def test_verify_names_the_pass_and_the_rule(opt, tmp_path):
    status, _, err = opt(MASKED_SUM, *UNSOUND, "--verify", "-o", tmp_path / "out.ll")
    assert status == 1 and not (tmp_path / "out.ll").exists()
    assert "@pad after instcombine, by the rule select-negative-zero-attribute" in err
    assert "@sum_step" not in err
    assert opt(MASKED_SUM, "--passes=instcombine", "--verify", "--jobs=2")[0] == 0


def test_the_guilty_rule_is_found_among_others(opt):
    busy = "  %a = add i8 1, 2\n  %b = add i8 %a, 3\n  store i8 %b, ptr %to\n"
    text = MASKED_SUM.read_text().replace("  %padded =", busy + "  %padded =")
    text = text.replace("  ret void", "  %c = add i8 1, 2\n  store i8 %c, ptr %from\n  ret void")
    assert "by the rule select-negative-zero-attribute" in opt(text, *UNSOUND, "--verify")[2]


def test_verify_names_what_it_cannot_run(opt):
    text = """declare i8 @elsewhere() returns_twice
    define i8 @calls() { %r = call i8 @elsewhere() ret i8 %r }
    define fp128 @wide(fp128 %x) { ret fp128 %x }
    define i8 @plain(i8 %x) { ret i8 %x }"""
    status, _, err = opt(text, "--passes=dce", "--verify")
    assert status == 2 and "verified 1 of 3" in err and "@plain" not in err
    assert "@calls could not be run" in err and "@wide could not be run" in err


def test_dce_keeps_effects(opt):
    text = """declare i8 @pure() nounwind willreturn memory(read)
    declare i8 @endless() nounwind memory(none)
    define void @f(ptr %p) {
      %a = load i8, ptr %p
      %b = udiv i8 1, %a
      %c = call i8 @pure()
      %kept = load volatile i8, ptr %p
      %also = call i8 @endless()
      ret void
    }"""
    body = opt(text, "--passes=dce")[1].partition("{\n")[2]
    assert [line.split()[0] for line in body.splitlines()] == ["%kept", "%also", "ret", "}"]


@pytest.mark.parametrize(
    ("passes", "message"),
    [
        ("instcombin", "did you mean 'instcombine'"),
        ("default<O2>", "there is no pass 'default'"),
        ("scalarizer<min-bits=x>", "must be a whole number"),
        ("scalarizer<loads>", "has no parameter 'loads'"),
        ("function(dce", "closing bracket at the end"),
        ("dce)", "expected ',' at ')'"),
        ("dce,,dce", "expected the name of a pass"),
        ("loop(dce)", "'loop(…)' is not supported"),
    ],
)
def test_a_bad_pipeline_is_explained(opt, passes, message):
    status, out, err = opt(MASKED_SUM, f"--passes={passes}")
    assert (status, out) == (2, "") and message in err


def test_a_run_line_for_opt_can_be_pasted(capsys):
    flags = "-p instcombine -S -verify-each -debug-only=instcombine -force-vector-interleave 1"
    assert main(["opt", *flags.split(), str(MASKED_SUM)]) == 0
    assert "%kept = fadd" in capsys.readouterr().out
    assert main(["opt", *flags.split(), "-disable-output", str(MASKED_SUM)]) == 0
    assert capsys.readouterr() == ("", "")


def test_groups_only_group(opt):
    nested = "module(function<eager-inv>(instcombine<no-verify-fixpoint>), function(dce)),verify"
    assert opt(MASKED_SUM, f"--passes={nested}") == opt(MASKED_SUM, "--passes=instcombine")


def test_invalid_ir_is_an_error(opt):
    status, out, err = opt("define i8 @f(i16 %x) {\n  ret i8 %x\n}")
    assert (status, out) == (2, "") and "in @f" in err


def test_check_compares_with_the_function_as_it_was_written(opt):
    status, out, _ = opt(MASKED_SUM, *UNSOUND, "--function=pad", "--json", command="check")
    blame = json.loads(out)["blame"]
    assert status == 1
    assert (blame["phase"], blame["rule"]) == ("instcombine", "select-negative-zero-attribute")
    assert "--passes=instcombine" in opt(MASKED_SUM, *UNSOUND, command="check")[1]
    assert opt(MASKED_SUM, "--passes=instcombine,scalarizer", command="check")[0] == 0


def test_a_function_can_call_itself_after_the_passes(opt):
    text = """define i8 @f(i2 %n) {
      %done = icmp eq i2 %n, 0
      br i1 %done, label %end, label %more
    more:
      %less = sub i2 %n, 1
      %inner = call i8 @f(i2 %less)
      %r = mul i8 %inner, 2
      ret i8 %r
    end:
      ret i8 3
    }"""
    status, out, _ = opt(text, "--passes=instcombine", command="check")
    assert status == 0 and "pass" in out


def test_compile_runs_the_passes_first(opt):
    flags = ["--mattr=avx2", "--function=sum_step"]
    assert "blendv" in opt(MASKED_SUM, *flags, command="compile")[1]
    assert "blendv" not in opt(MASKED_SUM, *flags, "--passes=instcombine", command="compile")[1]


def test_scalable_vectors_are_optimised_and_run_but_not_compiled(opt):
    text = MASKED_SUM.read_text().replace("<4 x", "<vscale x 4 x").replace(".v4f32", ".nxv4f32")
    status, out, err = opt(text, "--passes=instcombine", "--verify", "--vscale=3")
    assert status == 0 and "select" not in out and "verified 2 of 2" in err
    assert opt(text, *UNSOUND, "--verify", "--vscale=3")[0] == 1
    status, _, err = opt(text, command="compile")
    assert status == 2 and "scalable vector" in err
