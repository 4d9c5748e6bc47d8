"""What is made of RUN lines, before any program is run."""

import subprocess

import pytest

from difftest.llvm.lit.conditions import features_of, holds
from difftest.llvm.lit.script import Omission, read_script
from difftest.llvm.lit.sed import read_sed
from ir.errors import InputError
from tests.needs import needs

FEATURES = features_of(
    "Optimized build.\n  Default target: x86_64-pc-linux-gnu\n    x86-64  - 64-bit X86\n"
)


def script(text):
    """A step as its line, its command and what feeds it; an omission as its line and reason."""
    return [
        (each.line, each.reason)
        if isinstance(each, Omission)
        else (
            each.line,
            " ".join([each.tool.program, *each.tool.flags]),
            *each.input.producers("opt"),
        )
        for each in read_script("dir/t.ll", text, FEATURES, lambda file: "")
    ]


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("llc < %s -O2 | FileCheck %s --check-prefixes=A,B", "llc -O2"),
        ("llc<%s -O2|FileCheck %s", "llc -O2"),
        ("< %s llc -O2", "llc -O2"),
        ("llc -O2 %s -o - 2>&1 | FileCheck %s", "llc -O2"),
        ("llc -O2 -o %t.s %s 2> %t.err && FileCheck %s < %t.s", "llc -O2"),
        ("llc -o=- -O2 %/s > /dev/null", "llc -O2"),
        ("llc - -O2 < %s # why", "llc -O2"),
        ("%llc_dwarf -filetype obj < %s | llvm-objdump -d -", "llc"),
        ("llc -filetype=null --mtriple arm64 -mattr +neon %s", "llc --mtriple=arm64 -mattr=+neon"),
        ("llc -debug -debug-only isel -print-after-all -stats -view-isel-dags < %s", "llc"),
        ("cat %s | llvm-as | llvm-dis -o - | llc -O1", "llc -O1"),
        ("opt -S -p 'function(a<b;c>)' -x-limit -2 %s", "opt -p=function(a<b;c>) -x-limit=-2"),
        ('opt -p="a,print<b>" -data-layout="E-p:8" <%s', "opt -p=a,print<b> -data-layout=E-p:8"),
        ("opt -O2 -disable-output %s -pass-remarks-output %t -pass-remarks=.*", "opt -O2"),
        ("llc %s %if x86-registered-target %{ -O1 %} %else %{ -O2 %}", "llc -O1"),
        ("llc %s %if asserts %{ -O1 %} %else %{ %if !a %{ -O2 %} %}", "llc -O2"),
    ],
)
def test_spellings(line, command):
    assert script(f"; RUN: {line}\n") == [(1, command)]


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("not llc < %s", "expected to fail"),
        ("not --crash opt -O1 < %s", "expected to fail"),
        ("env LD_PRELOAD=x.so llc < %s", "through env"),
        ("llc -stop-after finalize-isel < %s", "only a part"),
        ("llc -run-pass=x %s", "only a part"),
        ("llc -mattr=help", "makes no code"),
        ("opt -passes='function(print<scalar-evolution>)' -S %s", "only analyses"),
        ("opt -passes=verify -disable-output %s", "only analyses"),
        ("opt -load-pass-plugin=x.so -passes=x %s", "other than opt's"),
        ("llc --load x.so %s", "other than llc's"),
        ("opt -exec-on-ir-change=true -O1 %s", "other than opt's"),
        ("opt -passes=dot-cfg %s", "writes files"),
        ("opt -passes=insert-gcov-profiling %s", "writes files"),
        ("opt -lowertypetests-write-summary=../x %s", "names a file"),
        ("opt -lowertypetests-write-summary /x %s", "names a file"),
        ("llc -rewrite-map-file=%t %s", "names a file"),
        ("llc @flags %s", "response file"),
        ("opt %loadbye %s", "%loadbye is not known"),
        ("llc -O2", "no input"),
        ("llc %t.ll", "makes %t.ll"),
        ("llc /etc/passwd.ll", "makes /etc/passwd.ll"),
        ("grep -v x %s | llc", "comes from grep"),
        ("sed 's/a/b/e' %s | llc", "only s/"),
        ("sed -n 'w x' %s | llc", "flag -n"),
        ("llc '%s", "not complete"),
        ("lli %s", "runs lli"),
        ("rm -rf %t; FileCheck %s", "only prepares"),
    ],
)
def test_reasons(line, why):
    [(number, reason)] = script(f"\n; RUN: {line}\n")
    assert number == 2 and why in reason


def test_continuations_definitions_and_the_end():
    assert script(
        """; DEFINE: %{cpu} = -mcpu=a
        ; DEFINE: %{run} = llc %{cpu} \\
        ; DEFINE:   < %s
        ; RUN: %{run} \\
        ; CHECK: x
        ; RUN:   -O1 | \\
        ; RUN: FileCheck %s
        ; REDEFINE: %{cpu} = -mcpu=b
        ; RUN: %{run}
        ; END.
        ; RUN: %{run}
        """
    ) == [(4, "llc -mcpu=a -O1"), (9, "llc -mcpu=b")]


def test_definitions_cannot_grow_without_bound():
    doubling = [f"; DEFINE: %{{a{n + 1}}} = %{{a{n}}} %{{a{n}}}\n" for n in range(60)]
    [(_, reason)] = script("".join(doubling) + "; RUN: llc %{a60}\n")
    assert "longer than" in reason


def test_ir_is_followed_through_pipes_and_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dir/Inputs").mkdir(parents=True)
    (tmp_path / "dir/Inputs/other.ll").touch()
    found = script(
        """; RUN: opt -O1 %s -o %t.bc
        ; RUN: sed -e s/iX/i32/g < %t.bc | opt -O2 -S > %t.ll; llc %t.ll
        ; RUN: llc %S/Inputs/other.ll | opt -O3
        """
    )
    assert found == [
        (1, "opt -O1"),
        (2, "opt -O2", "opt -O1 -S < dir/t.ll", "sed -e s/iX/i32/g"),
        (2, "llc", "opt -O1 -S < dir/t.ll", "sed -e s/iX/i32/g", "opt -O2 -S"),
        (3, "llc"),
        (3, "its input comes from llc"),
    ]


def test_split_file():
    text = "; RUN: split-file %s %t && cd %t\n; RUN: llc a.ll; llc < %t/b/c.ll\n"
    text += ";--- a.ll\none\ntwo\n//--- b/c.ll\nthree"
    _, first, second = read_script("t.ll", text, FEATURES, str)
    assert (first.input.text, first.input.producers("")) == ("one\ntwo\n", ["sed -n 4,5p < t.ll"])
    assert (second.input.text, second.input.lines) == ("three", range(7, 8))


@pytest.mark.parametrize(
    ("directive", "runs"),
    [
        ("REQUIRES: asserts, x86-registered-target", True),
        ("REQUIRES: !asserts", True),
        ("REQUIRES: x86-registered-target, aarch64-registered-target", False),
        ("UNSUPPORTED: asserts, system-windows", True),
        ("UNSUPPORTED: target={{.*}}-linux{{.*}}", False),
        ("XFAIL: *", False),
        ("XFAIL: target=powerpc{{.*}}", True),
        ("REQUIRES: (", False),
    ],
)
def test_conditions_hold_for_the_whole_file(directive, runs):
    assert (script(f"; RUN: llc %s\n; {directive}\n") == [(1, "llc")]) == runs


def test_precedence_in_conditions():
    assert holds("a || b && c", {"a"}) and not holds("(a || b) && c", {"a"})
    assert not holds("!a && b", {"a"})
    for bad in ("a b", "a &&", "{{(}}", "!" * 5000 + "a"):
        with pytest.raises(InputError, match="cannot read"):
            holds(bad, {"a"})


@needs("sed")
@pytest.mark.parametrize(
    "words",
    [
        ["s/iX/i32/"],
        ["-e", "s/iX/i32/g", "-e", "s|^;T1:||"],
        [r"s/f(\(i.\) \(%a\))/[\2 \1 &]/;s/a+b/\&/"],
        ["-E", r"s/(i[[:alpha:]])+ %(a|b)/\2\/\1/g"],
        [r"s/\<i.\>/x/g"],
    ],
)
def test_substitutions_are_those_of_sed(words):
    text = ";T1: f(iX %a) a+b iX %b\n aab fix ;T1:\n"
    real = subprocess.run(["sed", *words], input=text, text=True, capture_output=True).stdout
    assert read_sed(words).apply(text) == real != text
