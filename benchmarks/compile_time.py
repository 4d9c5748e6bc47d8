"""Times `dagsim compile` beside llc, and beside another copy of dagsim, with start-up included.

Times are processor times. The commands take turns, and the least of each one's runs counts.
"""

from __future__ import annotations

import argparse
import os
import random
import resource
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from check_speed import options

import dagsim
from dagsim.api.compare import default_llc
from difftest.llvm.dialect import adapt
from difftest.llvm.llc import find_llc
from ir.printer import print_module
from ir.values import Function, Module, Variable
from ir.walk import reachable

TIMED_TARGET = "avx2"
TIMED_FUNCTIONS = 500
SMALL = """
define <4 x i32> @small(<4 x i32> %a, <4 x i32> %b) {
  %sum = add <4 x i32> %a, %b
  %r = shufflevector <4 x i32> %sum, <4 x i32> %b, <4 x i32> <i32 2, i32 4, i32 1, i32 7>
  ret <4 x i32> %r
}
"""


def modules(folder: Path) -> Iterator[Module]:
    for path in sorted(folder.rglob("*.ll")):
        try:
            yield dagsim.read_module(path)
        except dagsim.InputError as error:
            print(f"left out: {error}", file=sys.stderr)


def timed_file(every: Sequence[Module], llc: str) -> tuple[str, int]:
    """A seeded sample of the functions that both compile, and that need nothing but intrinsics."""
    pool = [(x, f) for x in every for f in x.functions.values() if f.is_definition and not f.error]
    merged, count = Module("sample"), 0
    for module, function in random.Random(0).sample(pool, len(pool)):
        needed = [x for x in reachable(function) if isinstance(x, Function | Variable)][1:]
        if count < TIMED_FUNCTIONS and all(x.name.startswith("llvm.") for x in needed):
            alone = replace(options(TIMED_TARGET), functions=(function.name,), llc=llc)
            if next(dagsim.compare_module(module, alone, inputs=None)).error is None:
                merged.functions[f"f{count}"] = replace(function, name=f"f{count}")
                merged.functions |= {x.name: x for x in needed if isinstance(x, Function)}
                count += 1
    adapt(merged, find_llc(llc).version)
    return print_module(merged), count


def seconds(command: Sequence[str], folder: str, copy: Path | None) -> float:
    environment = {**os.environ, **({"PYTHONPATH": str(copy.resolve())} if copy else {})}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True, cwd=folder, env=environment)
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def compile_time(title: str, text: str, llc: str, repeats: int, baseline: Path | None) -> None:
    own = [sys.executable, "-m", "dagsim", "compile"]
    sides = [(own, None), (shlex.split(llc), None), *([(own, baseline)] if baseline else [])]
    flags = ["timed.ll", "-mtriple=x86_64-linux", f"-mattr={TIMED_TARGET}", "-o", "-"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, flags[0]).write_text(text)
        turns = [[seconds([*x, *flags], folder, copy) for x, copy in sides] for _ in range(repeats)]
    ours, *others = map(min, zip(*turns))
    row = "".join(f"{other:10.3f}{ours / other:8.2f}" for other in others)
    print(f"{title:24}{ours:10.3f}{row}", flush=True)


def report(every: Sequence[Module], llc: str, repeats: int, baseline: Path | None = None) -> None:
    others = "".join(f"{name:>10}{'ratio':>8}" for name in [llc, "baseline"][: 1 + bool(baseline)])
    print(f"{'seconds to compile':24}{'dagsim':>10}{others}")
    text, count = timed_file(every, llc)
    compile_time(f"{count} functions", text, llc, repeats, baseline)
    compile_time("one small function", SMALL, llc, 5 * repeats, baseline)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of .ll files")
    parser.add_argument("--llc", help="by default, the newest on PATH")
    parser.add_argument("--baseline", type=Path, help="a checkout of another version of dagsim")
    parser.add_argument("--repeats", type=int, default=5)
    flags = parser.parse_args()
    if flags.baseline and not (flags.baseline / "dagsim/__main__.py").is_file():
        parser.error(f"{flags.baseline} is not a checkout of dagsim")
    if not (every := list(modules(flags.folder))):
        parser.error(f"{flags.folder} has no .ll file that can be read")
    report(every, flags.llc or default_llc(), flags.repeats, flags.baseline)


if __name__ == "__main__":
    try:
        main()
    except dagsim.InputError as error:
        sys.exit(f"error: {error}")
