"""Runs two builds of the same functions on this processor, in turns, and compares their results.

Each pointer parameter gets a buffer of its own, the last integer is the number of iterations, and
any other number is 3. It needs a C compiler to link with, and clang for a C file.
"""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import dagsim
from ir.types import DOUBLE, FLOAT, PTR, VOID, IntType, Type, VectorType
from ir.values import Function, Module

KERNELS = Path(__file__).parent / "loops"
_C_TYPES: dict[Type, str] = {PTR: "void *", FLOAT: "float", DOUBLE: "double", VOID: "void"}
_C_TYPES |= {IntType(bits): f"int{bits}_t" for bits in (8, 16, 32, 64)}


class Race(NamedTuple):
    first: float
    second: float
    """The least processor time of a call, in seconds."""
    agree: bool


def tool(*names: str) -> str:
    return next(filter(None, map(shutil.which, names)), None) or sys.exit(f"{names[-1]} is needed")


def clang_ir(file: Path, flags: str) -> str:
    command = [tool("clang-22", "clang"), "-ffreestanding", "-fno-math-errno", *flags.split()]
    return subprocess.check_output([*command, "-S", "-emit-llvm", "-o", "-", file], text=True)


def own_assembly(module: Module, options: dagsim.Options) -> str:
    output = dagsim.compile_module(module, options)
    for failure in output.failures:
        raise failure.error
    return output.text


def _exporting(assembly: str, functions: Sequence[Function], side: str) -> str:
    """Under other names, so that the two builds can be linked together."""
    lines = [line for line in assembly.splitlines() if ".globl" not in line]
    for number, function in enumerate(functions):
        lines += [f".globl {side}{number}", f".set {side}{number}, {function.name}"]
    return "\n".join([".text", ".p2align 6", *lines, ""])


def _entry(number: int, function: Function, iterations: int) -> str:
    """The line that declares it to the driver."""
    types, result = function.signature.parameters, function.signature.result
    count = max((n for n, type_ in enumerate(types) if isinstance(type_, IntType)), default=None)
    arguments = ", ".join(
        f"BUFFER({n})" if type_ == PTR else str(iterations if n == count else 3)
        for n, type_ in enumerate(types)
    )
    loads = (x.type for block in function.blocks for x in block.instructions if x.opcode == "load")
    loaded = {type_.element if isinstance(type_, VectorType) else type_ for type_ in loads}
    element = next((_C_TYPES[x] for x in _C_TYPES if x in loaded - {PTR}), "int")
    parameters = ", ".join(_C_TYPES.get(type_, "long") for type_ in types) or "void"
    keep = "" if result == VOID else "result ="
    fields = f"{_C_TYPES.get(result, 'long')}, ({parameters}), {keep}, ({arguments})"
    return f"KERNEL({number}, {element.replace('int8', 'uint8')}, {fields})\n"


def race(
    functions: Sequence[Function], first: str, second: str, iterations: int, rounds: int
) -> list[Race | None]:
    """Takes the assembly of each build. A function that crashes gets None."""
    files = {
        "first.s": _exporting(first, functions, "first"),
        "second.s": _exporting(second, functions, "second"),
        "kernels.inc": "".join(_entry(*each, iterations) for each in enumerate(functions)),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        build = [tool("gcc", "clang", "cc"), "-O1", "-I.", str(KERNELS.resolve() / "driver.c")]
        subprocess.run([*build, "first.s", "second.s", "-lm", "-o", "run"], cwd=folder, check=True)
        commands = ([f"{folder}/run", str(n), str(rounds)] for n in range(len(functions)))
        runs = [subprocess.run(each, capture_output=True).stdout.split() for each in commands]
    return [Race(float(run[0]), float(run[1]), run[2] == b"1") if run else None for run in runs]
