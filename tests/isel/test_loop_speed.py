import platform
import subprocess
import sys
from pathlib import Path

import pytest

from tests.needs import needs

ROOT = Path(__file__).parents[2]
KERNEL = "void f(int *restrict o, const int *a, int n) { while (n--) o[n] = a[n] + 5; }"

pytestmark = [
    needs("clang-22", "llc-22", "cc"),
    pytest.mark.skipif(
        (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="needs x86-64 Linux"
    ),
]


def test_the_benchmark_times_both_sides_and_notices_a_difference(tmp_path):
    (file := tmp_path / "kernel.c").write_text(KERNEL)

    def run(llc):
        words = [ROOT / "benchmarks/loop_speed.py", file, "--cflags=-O2", "--rounds=1"]
        return subprocess.run(
            [sys.executable, *words, "--llc", llc], capture_output=True, text=True
        )

    right = run("llc-22")
    assert right.returncode == 0 and "1 vectorised: geometric mean" in right.stdout
    wrong = run("""sh -c 'sed "s/i32 5/i32 6/" | llc-22'""")
    assert wrong.returncode == 1 and "different results: f" in wrong.stdout
