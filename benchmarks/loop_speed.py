"""Times dagsim's code beside llc's on this processor, for C loops as clang optimised them.

Exit status 1 if the two give different results, where the order of arithmetic is not free.
"""

from __future__ import annotations

import argparse
import shlex
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

from racing import KERNELS, clang_ir, own_assembly, race

import dagsim
from dagsim.api.compare import default_llc
from ir.types import VectorType
from ir.values import Function, Instruction

_SLOW = 1.25


def instructions(function: Function) -> list[Instruction]:
    return [each for block in function.blocks for each in block.instructions]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=KERNELS / "tuned.c")
    parser.add_argument("--cflags", default="-O2 -mavx2", help="they choose the target too")
    parser.add_argument("--llc", help="by default, the newest on PATH")
    parser.add_argument("--function", action="append", default=[])
    parser.add_argument("--iterations", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--summary", action="store_true", help="names no function")
    flags = parser.parse_args()
    text = clang_ir(flags.file, flags.cflags)
    module = dagsim.parse_module(text, str(flags.file))
    functions = [
        x for x in module.functions.values() if x.is_definition and x.linkage == "external"
    ]
    functions = [x for x in functions if x.name in flags.function or not flags.function]
    llc = [*shlex.split(flags.llc or default_llc()), "-relocation-model=pic", "-addrsig=0"]
    theirs = subprocess.check_output(llc, input=text, text=True)
    ours = own_assembly(module, dagsim.Options(functions=tuple(flags.function)))
    ratios: dict[str, list[float]] = {"vectorised": [], "scalar": []}
    rows, wrong = [], []
    for function, run in zip(
        functions, race(functions, theirs, ours, flags.iterations, flags.rounds)
    ):
        code = instructions(function)
        if run is None or not (run.agree or any("reassoc" in each.flags for each in code)):
            wrong.append(function.name)
            continue
        kind = "vectorised" if any(isinstance(x.type, VectorType) for x in code) else "scalar"
        ratios[kind].append(ratio := run.second / run.first)
        rows.append((ratio, function.name, kind, 1e9 * run.first, 1e9 * run.second))
    if not flags.summary:
        print(f"{'':36}{'llc, ns':>9}{'dagsim':>9}{'ratio':>7}")
        for ratio, name, kind, first, second in sorted(rows):
            print(f"{name:24}{kind:12}{first:9.0f}{second:9.0f}{ratio:7.2f}")
    for kind, found in ratios.items():
        if found:
            spread = f"from {min(found):.2f} to {max(found):.2f}"
            spread += f", {sum(ratio > _SLOW for ratio in found)} over {_SLOW}"
            print(f"{len(found)} {kind}: geometric mean {geometric_mean(found):.3f}, {spread}")
    print(f"Crashed, or gave different results: {', '.join(wrong) or 'none'}")
    return int(bool(wrong))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (dagsim.InputError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
