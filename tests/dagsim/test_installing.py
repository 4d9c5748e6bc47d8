"""dagsim on a machine for which Keystone has no wheel."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from difftest.elf import assemble_object
from difftest.elf.assembling import assembler_for
from ir.errors import InputError
from tests.needs import first_of, lacks

ROOT = Path(__file__).parents[2]
PIXELS = ROOT / "examples/pixels.ll"
CALLS = """
@total = global i32 5
declare i32 @outside(i32)
define <4 x i32> @f(<4 x i32> %v, i32 %n) {
  %got = call i32 @outside(i32 %n)
  store i32 %got, ptr @total
  %sum = add <4 x i32> %v, <i32 1, i32 20, i32 300, i32 4000>
  ret <4 x i32> %sum
}
"""
MAIN = "import sys; sys.modules['keystone'] = None; from dagsim.cli import main; sys.exit(main())"


@pytest.fixture
def assembler():
    if not assembler_for("x86-64"):
        lacks("llvm-mc or clang")


@pytest.fixture
def folder(tmp_path):
    """All that is on PATH."""
    (tmp_path / "bin").mkdir()
    return tmp_path / "bin"


@pytest.fixture
def without_keystone(folder):
    def run(*words):
        command = [sys.executable, "-c", MAIN, *map(str, words)]
        environment = os.environ | {"PATH": str(folder)}
        return subprocess.run(command, capture_output=True, text=True, env=environment)

    return run


def offer(folder, tool, name):
    found = first_of(f"{tool}-22", tool)
    script(folder / name, f'exec "{found}" "$@"')


def script(path, line):
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("system", "machine", "is_required"),
    [
        ("linux", "x86_64", True),
        ("darwin", "x86_64", True),
        ("win32", "AMD64", True),
        ("linux", "aarch64", False),
        ("darwin", "arm64", False),
    ],
)
def test_keystone_is_required_only_where_it_has_a_wheel(system, machine, is_required):
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    [marker] = [x.marker for x in map(Requirement, listed) if x.name == "keystone-engine"]
    assert marker.evaluate({"sys_platform": system, "platform_machine": machine}) == is_required


@pytest.mark.parametrize(("tool", "name"), [("clang", "clang"), ("llvm-mc", "llvm-mc-22")])
def test_verdicts_are_the_same(tool, name, folder, without_keystone, cli, file):
    offer(folder, tool, name)
    words = ["check", file(CALLS), "--all-targets", "--inputs=64", "--json"]
    done = without_keystone(*words)
    assert (done.returncode, done.stdout) == cli(*words)[:2]
    assert [json.loads(line)["verdict"] for line in done.stdout.splitlines()] == ["pass"] * 8


def test_blame_and_encodings(folder, without_keystone):
    offer(folder, "clang", "clang-22")
    script(folder / "llvm-mc", "exit 1")  # One that does not work is passed over.
    rule, example = "blend-zero-known-bits", ROOT / "examples/known-zero.ll"
    flags = ["--mattr=avx", "--function=from_floats"]
    done = without_keystone("check", example, *flags, "--unsound", rule, "--json")
    assert (done.returncode, json.loads(done.stdout)["blame"]["rule"]) == (1, rule)
    shown = without_keystone("compile", example, *flags, "--show-mc-encoding").stdout
    assert "vcvttps2dq\t%xmm0, %xmm0 # encoding: [0xc5,0xfa,0x5b,0xc0]" in shown


@pytest.mark.parametrize(
    "words",
    [
        ["check", PIXELS],
        ["run", PIXELS, "--function=blend"],
        ["reduce", PIXELS],
        ["explore", PIXELS],
        ["fuzz", "--count=1"],
        ["compile", PIXELS, "--show-mc-encoding"],
    ],
    ids=lambda words: words[0],
)
def test_with_no_assembler_it_says_what_to_install(words, folder, without_keystone):
    script(folder / "clang", "echo no developer tools were found >&2; exit 1")
    done = without_keystone(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert "llvm-mc or clang" in done.stderr and "xcode-select --install" in done.stderr


@pytest.mark.parametrize(
    "words", [["compile"], ["dump"], ["opt", "--passes=instcombine", "--verify", "--inputs=16"]]
)
def test_the_other_commands_need_no_assembler(words, without_keystone, cli):
    done = without_keystone(*words, PIXELS)
    assert (done.returncode, done.stdout) == (0, cli(*words, PIXELS)[1])


@pytest.mark.usefixtures("assembler")
def test_text_becomes_an_object():
    file = assemble_object(".globl f\nf: movl $7, %eax\njmp g", "x86-64", "f.s")
    [function] = [symbol for symbol in file.symbols if symbol.is_function]
    code = file.sections[function.section]
    assert (function.name, code.data[:6]) == ("f", b"\xb8\x07\0\0\0\xe9")
    assert [each.symbol.name for each in code.relocations] == ["g"]


@pytest.mark.usefixtures("assembler")
def test_an_error_in_the_text_has_its_place():
    with pytest.raises(InputError, match=r"^f\.s:2:3: .*frobnicate"):
        assemble_object("nop\n  frobnicate %eax\n", "x86-64", "f.s")
