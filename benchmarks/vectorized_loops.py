"""Sets the speed-up that the cost model predicts beside the one measured on this processor.

python benchmarks/vectorized_loops.py [FILE.c | FILE.ll] [--mattr avx2] [--tail-fold] ...

Each pointer parameter gets a buffer of its own, the last integer is the number of iterations, and
any other number is 3. It needs a C compiler to link with, and clang for a C file.
Exit status 1 if a loop that the model chose runs clearly slower than its scalar form.
"""

from __future__ import annotations

import argparse
import platform
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.table import Table

import dagsim
from ir.types import DOUBLE, FLOAT, PTR, IntType, Type
from ir.values import Function, Module

_EXAMPLE = Path(__file__).parent.parent / "examples" / "kernels.c"
_CLEARLY_SLOWER = 0.9
_C_TYPES: dict[Type, str] = {PTR: "void *", FLOAT: "float", DOUBLE: "double"}
_DRIVER = """
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef void Kernel({parameters});
Kernel scalar, vector;
enum {{ LENGTH = 1 << 17 }};
/* A pointer starts in the middle of its row, which leaves room for negative indices. The rows'
   odd length keeps their addresses from agreeing in the low bits, which would slow the loads. */
static _Alignas(64) {element} data[{buffers}][LENGTH + 1344 / sizeof({element})];

static double seconds(Kernel *kernel, long calls) {{
    struct timespec start, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    for (long call = 0; call < calls; call++) kernel({arguments});
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return end.tv_sec - start.tv_sec + 1e-9 * (end.tv_nsec - start.tv_nsec);
}}

int main(void) {{
    for (size_t row = 0; row < sizeof data / sizeof *data; row++)
        for (int i = 0; i < LENGTH; i++) data[row][i] = rand() % 5 ? rand() % 250 + 1 : 0;
    long calls = 1;
    while (seconds(scalar, calls) < 5e-4 && calls < 1 << 20) calls *= 2;
    double least[2] = {{1e9, 1e9}};
    for (int repeat = 0; repeat < 2 * {repeats}; repeat++) {{
        double taken = seconds(repeat % 2 ? vector : scalar, calls) / calls;
        if (taken < least[repeat % 2]) least[repeat % 2] = taken;
    }}
    printf("%g %g", least[0], least[1]);
}}
"""


def tool(*names: str) -> str:
    return next(filter(None, map(shutil.which, names)), None) or sys.exit(f"{names[-1]} is needed")


def read(file: Path) -> Module:
    if file.suffix != ".c":
        return dagsim.read_module(file)
    flags = "-O2 -ffreestanding -ffp-contract=off -fno-vectorize -fno-slp-vectorize"
    flags += " -fno-unroll-loops -S -emit-llvm -o -"
    clang = [tool("clang-22", "clang"), *flags.split(), str(file)]
    return dagsim.parse_module(subprocess.check_output(clang), str(file))


def driver(function: Function, iterations: int, repeats: int) -> str:
    types = function.signature.parameters
    count = max((n for n, type_ in enumerate(types) if isinstance(type_, IntType)), default=None)
    arguments = [
        f"data[{n}] + LENGTH / 2" if type_ == PTR else str(iterations if n == count else 3)
        for n, type_ in enumerate(types)
    ]
    loaded = {x.type for block in function.blocks for x in block.instructions if x.opcode == "load"}
    return _DRIVER.format(
        parameters=", ".join(_C_TYPES.get(type_, "long") for type_ in types) or "void",
        arguments=", ".join(arguments),
        element=next((_C_TYPES[each] for each in (DOUBLE, FLOAT) if each in loaded), "int"),
        buffers=len(types) or 1,
        repeats=repeats,
    )


def assembly(module: Module, options: dagsim.Options, name: str) -> str:
    """The name is the only one that it exports, so that two forms can be linked together."""
    output, [symbol] = dagsim.compile_module(module, options), options.functions
    for failure in output.failures:
        raise failure.error
    text = "".join(line for line in output.text.splitlines(True) if ".globl" not in line)
    return f".text\n.p2align 6\n{text}\n.globl {name}\n.set {name}, {symbol}\n"


def measure(module: Module, options: dagsim.Options, source: str) -> list[float] | None:
    """The least processor time that a call takes, before and after. None if it cannot run."""
    with tempfile.TemporaryDirectory() as folder:
        files = {
            "driver.c": source,
            "scalar.s": assembly(module, replace(options, passes="instcombine"), "scalar"),
            "vector.s": assembly(module, options, "vector"),
        }
        for name, text in files.items():
            Path(folder, name).write_text(text)
        if subprocess.call([tool("gcc", "clang", "cc"), "-O1", *files, "-o", "run"], cwd=folder):
            return None
        run = subprocess.run([Path(folder, "run")], capture_output=True, text=True)
        return None if run.returncode else list(map(float, run.stdout.split()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file", nargs="?", type=Path, default=_EXAMPLE)
    parser.add_argument("--mattr", default="neon" if platform.machine() == "aarch64" else "avx2")
    parser.add_argument("--function", action="append", default=[])
    parser.add_argument("--force-vector-width", type=int)
    parser.add_argument("--tail-fold", action="store_true")
    parser.add_argument("--iterations", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=100)
    flags = parser.parse_args()
    options = dagsim.Options(
        dagsim.TargetFlags(features=tuple(flags.mattr.split(","))),
        tuple(flags.function),
        passes="loop-vectorize,instcombine",
        force_vector_width=flags.force_vector_width,
        tail_fold=flags.tail_fold,
    )
    module, slower = read(flags.file), []
    loops = dagsim.cost_module(module, options).loops
    table = Table("Function", "VF", "Predicted", "Measured", "Scalar ns", "Vector ns", box=None)
    for name in dict.fromkeys(loop.function for loop in loops):
        chosen = [loop for loop in loops if loop.function == name and loop.is_vectorized]
        row = [name, ", ".join(str(loop.width) for loop in chosen) or "1"]
        row.append(", ".join(f"{loop.speedup:.2f}" for loop in chosen))
        source = driver(module.functions[name], flags.iterations, flags.repeats)
        if times := chosen and measure(module, replace(options, functions=(name,)), source):
            row += [f"{times[0] / times[1]:.2f}", *(f"{1e9 * time:.0f}" for time in times)]
            slower += [name] * (times[0] / times[1] < _CLEARLY_SLOWER)
        table.add_row(*row, *["cannot run"] * (times is None))
    Console().print(table)
    print(f"Clearly slower than the scalar loop: {', '.join(slower) or 'none'}")
    return int(bool(slower) and flags.force_vector_width is None)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (dagsim.InputError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
