"""Builds and runs programs for either architecture, with dagsim or clang as the back end."""

import platform
import subprocess
from pathlib import Path

import pytest

import dagsim
from tests.needs import needs

CROSS = Path("/usr/aarch64-linux-gnu")
_ON_ANY = [
    needs("clang-22", "ld.lld-22", "g++"),
    pytest.mark.skipif(
        (platform.system(), platform.machine()) != ("Linux", "x86_64"),
        reason="the host is not x86-64 Linux",
    ),
]
ARCHITECTURES = [
    pytest.param("x86_64", marks=_ON_ANY),
    pytest.param("aarch64", marks=[*_ON_ANY, needs("qemu-aarch64", f"{CROSS}/lib/libstdc++.so.6")]),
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
