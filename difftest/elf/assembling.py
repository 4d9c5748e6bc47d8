"""Assembly text to an object, by whichever llvm-mc, clang or GNU as is installed."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from difftest.architecture import Architecture
from difftest.elf.reader import ObjectFile, read_object
from ir.errors import InputError, Location, UnsupportedError

_TIMEOUT_SECONDS = 60
_TRIPLES = {"x86-64": "x86_64-unknown-linux-gnu", "aarch64": "aarch64-unknown-linux-gnu"}
_ERROR = re.compile(r"(?mi)^.*?\berror: (.*)")
_PLACE = re.compile(r"(?m)^(?:<stdin>|-|\{standard input\}):(\d+):(?:(\d+):)? (?!warning)")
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


class Rejected(InputError):
    """The text is at fault, and not the assembler."""

    def __init__(self, name: str, complaints: list[tuple[int, int, str]]) -> None:
        super().__init__(f"cannot assemble {name}: {complaints[0][2]}")
        self.complaints = complaints
        """Each line, column and message. They count from 1, and the line is 0 if none is named."""


def assemble_object(text: str, architecture: Architecture, name: str) -> ObjectFile:
    """`name` stands for the text in errors, which have a location if the assembler gave one."""
    command = assembler_for(architecture)
    if command is None:
        raise no_assembler(architecture)
    try:
        return _assemble(command, text, name)
    except Rejected as error:
        (line, column, message), lines = error.complaints[0], text.split("\n")
        if 0 < line <= len(lines):
            raise InputError(message, Location(name, line, column, lines[line - 1])) from None
        raise InputError(f"{command[0]} cannot assemble {name}: {message}") from None


def assemble_any(text: str, architecture: Architecture, name: str) -> ObjectFile:
    """For a user's file, some of which only GNU as can read. The errors are the first program's."""
    errors = []
    for find in (assembler_for, _gnu_assembler_for):
        if command := find(architecture):
            try:
                return _assemble((*command, "-I", os.path.dirname(name) or "."), text, name)
            except Rejected as error:
                errors.append(error)
    raise errors[0] if errors else no_assembler(architecture)


def preprocess(
    text: str, architecture: Architecture, name: str, features: Sequence[str], folder: str
) -> str:
    """With line markers. The macros that name the target's features are defined."""
    clang = next(filter(shutil.which, installed("clang")), None)
    if clang is None:
        raise UnsupportedError(f"{name} needs the C preprocessor, and there is no clang on PATH")
    flags = [x for each in features for x in ("-Xclang", "-target-feature", "-Xclang", f"+{each}")]
    flags += [f"--target={_TRIPLES[architecture]}", "-I", folder or "."]
    done = _run((clang, *flags, "-E", "-x", "assembler-with-cpp", "-"), text)
    if done.returncode:
        (line, column, message), lines = _complaints(done)[0], text.split("\n")
        place = Location(name, line, column, lines[line - 1]) if 0 < line <= len(lines) else None
        raise InputError(message if place else f"cannot preprocess {name}: {message}", place)
    return done.stdout.decode(errors="surrogateescape")


def _assemble(command: tuple[str, ...], text: str, name: str) -> ObjectFile:
    with TemporaryDirectory() as folder:  # GNU as cannot write to a pipe.
        done = _run((*command, "-o", f"{folder}/out.o"), text)
        if done.returncode:
            raise Rejected(name, _complaints(done))
        return read_object(Path(folder, "out.o").read_bytes(), name)


def _complaints(done: subprocess.CompletedProcess[bytes]) -> list[tuple[int, int, str]]:
    """An error in a macro is placed by the note that follows it."""
    errors = done.stderr.decode(errors="replace")
    found, starts = [], list(_ERROR.finditer(errors))
    for error, stop in zip(starts, [*(each.start() for each in starts[1:]), len(errors)]):
        place = _PLACE.search(errors, error.start(), stop)
        line, column = (int(place[1]), int(place[2] or 1)) if place else (0, 1)
        found.append((line, column, error[1]))
    return found or [(0, 1, errors.strip().partition("\n")[0] or "no message")]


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
        for program in installed(tool):
            if _works((program, *words), architecture):
                return (program, *words)
    return None


@cache
def _gnu_assembler_for(architecture: Architecture) -> tuple[str, ...] | None:
    flags = [_AARCH64_EXTENSIONS["clang"]] * (architecture == "aarch64")
    programs = (_TRIPLES[architecture].replace("-unknown", "") + "-as", "as")
    return next((x for x in ((each, *flags) for each in programs) if _works(x, architecture)), None)


def _works(command: tuple[str, ...], architecture: Architecture) -> bool:
    try:
        return _assemble(command, "nop", "a test").architecture == architecture
    except (InputError, OSError):
        return False


def installed(tool: str) -> Iterator[str]:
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
