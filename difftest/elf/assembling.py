"""Assembly text to an object, by whichever llvm-mc or clang is installed."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from difftest.architecture import Architecture
from difftest.elf.reader import ObjectFile, read_object
from ir.errors import InputError, Location, UnsupportedError

_TIMEOUT_SECONDS = 60
_TRIPLES = {"x86-64": "x86_64-unknown-linux-gnu", "aarch64": "aarch64-unknown-linux-gnu"}
_ERROR = re.compile(r"(?m)^(?:<stdin>|-):(\d+):(\d+): error: (.*)")
_FLAGS = {
    "llvm-mc": "-triple={} -filetype=obj",
    "clang": "--target={} -c -x assembler -",
}
"""llvm-mc is first, since it starts sooner."""
_AARCH64_EXTENSIONS = {
    "llvm-mc": "-mattr=+v8.6a,+aes,+sha2,+sha3,+sm4,+fullfp16,+fp16fml,+sve2",
    "clang": "-march=armv8.6-a+aes+sha2+sha3+sm4+fp16+fp16fml+sve2",
}
"""As on x86, whether the target has an instruction is not for the assembler to judge."""


def assemble_object(text: str, architecture: Architecture, name: str) -> ObjectFile:
    """`name` stands for the text in errors, which have a location if the assembler gave one."""
    command = assembler_for(architecture)
    if command is None:
        raise no_assembler(architecture)
    done = _run(command, text)
    if done.returncode == 0:
        return read_object(done.stdout, name)
    errors, lines = done.stderr.decode(errors="replace"), text.split("\n")
    if (error := _ERROR.search(errors)) and 0 < (line := int(error[1])) <= len(lines):
        raise InputError(error[3], Location(name, line, int(error[2]), lines[line - 1]))
    first = errors.strip().partition("\n")[0] or "no message"
    raise InputError(f"{command[0]} cannot assemble {name}: {first}")


def no_assembler(kind: str = "machine") -> UnsupportedError:
    return UnsupportedError(
        f"there is no working llvm-mc or clang on PATH to assemble {kind} code; install one, with "
        "'xcode-select --install' on macOS, or 'apt install clang' on Debian and Ubuntu"
    )


@cache
def assembler_for(architecture: Architecture) -> tuple[str, ...] | None:
    """Each is tried: a build may lack a target, and macOS has a `clang` before it is installed."""
    for tool, flags in _FLAGS.items():
        words = flags.format(_TRIPLES[architecture]).split()
        words += [_AARCH64_EXTENSIONS[tool]] * (architecture == "aarch64")
        for program in _installed(tool):
            command = (program, *words, "-o", "-")
            try:
                if _run(command, "nop").stdout.startswith(b"\x7fELF"):
                    return command
            except InputError:
                continue
    return None


def _installed(tool: str) -> Iterator[str]:
    """Those with a version in their name, the newest first, and then the plain one."""
    paths = (path for folder in os.get_exec_path() for path in Path(folder).glob(f"{tool}-*"))
    suffixes = {path.name.removeprefix(f"{tool}-") for path in paths}
    for version in sorted(filter(str.isdecimal, suffixes), key=int, reverse=True):
        yield f"{tool}-{version}"
    yield tool


def _run(command: tuple[str, ...], text: str) -> subprocess.CompletedProcess[bytes]:
    source = f"{text}\n".encode(errors="surrogateescape")
    try:
        return subprocess.run(command, input=source, capture_output=True, timeout=_TIMEOUT_SECONDS)
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise InputError(f"{command[0]} did not finish in {_TIMEOUT_SECONDS} seconds") from None
