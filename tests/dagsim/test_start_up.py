"""A command loads only what it uses, since loading takes most of the time for a small file."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.needs import require_keystone

PIXELS = Path(__file__).parents[2] / "examples/pixels.ll"
SCRIPT = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from dagsim.cli import main
sys.exit(main())
"""
RUNNING = {"numpy", "unicorn", "keystone", "capstone", "difftest.emulator", "ir.interpreter"}


def loaded_by(*words):
    command = [sys.executable, "-c", SCRIPT, *map(str, words)]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


def test_help_loads_no_compiler_and_no_emulator():
    loaded = loaded_by("--help")
    assert "dagsim.cli" in loaded and not loaded & {*RUNNING, "isel", "dagsim.api"}


@pytest.mark.parametrize(
    ("words", "own", "others"),
    [
        (["compile"], "x86.target", {"aarch64.target", "transforms", "dagsim.cli.check"}),
        (["compile", "--mattr=avx2"], "x86.target", {"x86.avx512.rules", "x86.avx512.shuffles"}),
        (["compile", "--mattr=neon"], "aarch64.target", {"x86.target"}),
        (["dump"], "dagsim.render", {"pygraphviz"}),
        (["opt", "--passes=instcombine"], "transforms", {"transforms.vectorize"}),
    ],
)
def test_what_runs_no_code_loads_no_emulator(words, own, others):
    loaded = loaded_by(*words, PIXELS)
    assert own in loaded and not loaded & (RUNNING | others)


def test_checking_own_code_loads_nothing_for_other_compilers():
    require_keystone()  # Without it, LLVM assembles to an object.
    loaded = loaded_by("check", PIXELS, "--inputs=8")
    unused = {"elftools", "difftest.llvm", "dagsim.sources.llc", "dagsim.blame", "multiprocessing"}
    assert "unicorn" in loaded and not loaded & unused
