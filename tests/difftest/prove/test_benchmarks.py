"""The benchmarks of the prover are tests of it too, on real output of llc and of dagsim."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.needs import needs

ROOT = Path(__file__).parents[3]


def benchmark(name, *flags):
    words = [sys.executable, ROOT / "benchmarks" / name, ROOT / "tests/codegen", *flags]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@needs("llc-22", "llvm-mc-22")
@pytest.mark.parametrize("target", ["avx2", "neon"])
def test_no_mutant_that_testing_refutes_is_proved(target):
    output = benchmark("mutants.py", f"--target={target}", "--every=12")
    row = re.search(
        r"(?m)^all +tests: mismatch +(\d+) refuted +(\d+) .* (\d+) proved +(\d+)", output
    )
    refuted, by_one_input, proved, neither = map(int, row.groups())
    assert proved == 0 and refuted > 4 * (by_one_input + neither), output


def test_most_of_dagsims_own_code_is_proved():
    """These functions were written to be awkward, and many have loops."""
    output = benchmark("proofs.py", "--target=avx2", "--every=12", "--overhead")
    assert float(re.search(r"([\d.]+)% proved", output)[1]) > 60, output
