"""Sets the speed-up that the cost model predicts beside the one measured on this processor.

python benchmarks/vectorized_loops.py [FILE.c | FILE.ll] [--mattr avx2] [--tail-fold] ...

Exit status 1 if a loop that the model chose runs clearly slower than its scalar form.
"""

from __future__ import annotations

import argparse
import platform
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from statistics import median

from racing import clang_ir, own_assembly, race
from rich.console import Console
from rich.table import Table

import dagsim
from ir.values import Module

_EXAMPLE = Path(__file__).parent.parent / "examples" / "kernels.c"
_CLEARLY_SLOWER = 0.9
_SCALAR = "-O2 -ffp-contract=off -fno-vectorize -fno-slp-vectorize -fno-unroll-loops"


def read(file: Path) -> Module:
    if file.suffix != ".c":
        return dagsim.read_module(file)
    return dagsim.parse_module(clang_ir(file, _SCALAR), str(file))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file", nargs="?", type=Path, default=_EXAMPLE)
    parser.add_argument("--mattr", default="neon" if platform.machine() == "aarch64" else "avx2")
    parser.add_argument("--function", action="append", default=[])
    parser.add_argument("--force-vector-width", type=int)
    parser.add_argument("--tail-fold", action="store_true")
    parser.add_argument("--iterations", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--summary", action="store_true", help="leaves out the table")
    flags = parser.parse_args()
    options = dagsim.Options(
        dagsim.TargetFlags(features=tuple(flags.mattr.split(","))),
        tuple(flags.function),
        passes="loop-vectorize,instcombine",
        force_vector_width=flags.force_vector_width,
        tail_fold=flags.tail_fold,
    )
    module, slower, errors = read(flags.file), [], []
    loops = dagsim.cost_module(module, options).loops
    names = tuple(dict.fromkeys(loop.function for loop in loops if loop.is_vectorized))
    vector = replace(options, functions=names)
    before = own_assembly(module, replace(vector, passes="instcombine"))
    after = own_assembly(module, vector)
    functions = [module.functions[name] for name in names]
    runs = race(functions, before, after, flags.iterations, flags.repeats) if names else []
    table = Table("Function", "VF", "Predicted", "Measured", "Scalar ns", "Vector ns", box=None)
    for name, run in zip(names, runs):
        chosen = [loop for loop in loops if loop.function == name and loop.is_vectorized]
        row = [name, ", ".join(str(loop.width) for loop in chosen)]
        row.append(", ".join(f"{loop.speedup:.2f}" for loop in chosen))
        if run is not None:
            measured = run.first / run.second
            row += [f"{measured:.2f}", *(f"{1e9 * time:.0f}" for time in run[:2])]
            slower += [name] * (measured < _CLEARLY_SLOWER)
            errors += [abs(loop.speedup / measured - 1) for loop in chosen]
        table.add_row(*row, *["cannot run"] * (run is None))
    if not flags.summary:
        Console().print(table)
    if errors:
        print(f"Median error of {len(errors)} predictions: {median(errors):.0%}")
    print(f"Clearly slower than the scalar loop: {', '.join(slower) or 'none'}")
    return int(bool(slower) and flags.force_vector_width is None)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (dagsim.InputError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
