"""Builds and runs programs for either architecture, with dagsim or clang as the back end."""

import platform
import shutil
import subprocess
from pathlib import Path

import pytest

import dagsim

CROSS = Path("/usr/aarch64-linux-gnu")
_IS_HOST = (platform.system(), platform.machine()) == ("Linux", "x86_64")
_HAS_CLANG = _IS_HOST and all(map(shutil.which, ("clang-22", "ld.lld-22", "g++")))
_HAS_CROSS = shutil.which("qemu-aarch64") and (CROSS / "lib/libstdc++.so.6").exists()
ARCHITECTURES = [
    pytest.param(
        "x86_64",
        marks=pytest.mark.skipif(not _HAS_CLANG, reason="needs clang-22, lld-22, g++ and x86-64"),
    ),
    pytest.param(
        "aarch64",
        marks=pytest.mark.skipif(
            not (_HAS_CLANG and _HAS_CROSS),
            reason="needs clang-22, lld-22, qemu-user and libstdc++-12-dev-arm64-cross",
        ),
    ),
]


class Toolchain:
    def __init__(self, architecture, folder):
        self.architecture, self.folder = architecture, folder
        self._count = 0

    def write(self, text, suffix):
        self._count += 1
        path = self.folder / f"part{self._count}{suffix}"
        path.write_text(text)
        return path

    def clang(self, *words):
        command = ["clang-22", f"--target={self.architecture}-linux-gnu", *map(str, words)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0 and not done.stderr, done.stderr
        return done.stdout

    def lower(self, ir):
        """The path of dagsim's assembly."""
        options = dagsim.Options(dagsim.TargetFlags(triple=f"{self.architecture}-linux-gnu"))
        output = dagsim.compile_module(dagsim.parse_module(ir, "in.ll"), options)
        assert not output.failures, [str(failure.error) for failure in output.failures]
        return self.write(output.text, ".s")

    def through_dagsim(self, source, *flags):
        return self.lower(self.clang("-S", "-emit-llvm", "-o", "-", *flags, source))

    def run(self, *words):
        self.clang("-fuse-ld=lld", "-o", "program", *words)
        runner = ["qemu-aarch64", "-L", CROSS] * (self.architecture == "aarch64")
        return subprocess.run([*runner, self.folder / "program"], capture_output=True, text=True)
