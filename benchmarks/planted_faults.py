"""Measures `check` on C kernels: the false alarms that it raises, and the faults that it finds.

Each kernel's IR is checked against clang's object and against llc, which are right, and against
an object with a planted fault. kernels/fault.h says how a kernel is written.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import dagsim

CLANG, LLC = "clang-22", "llc-22"
KERNELS = Path(__file__).parent / "kernels"
LEVELS = ("O2", "O3")
TARGETS = {
    "avx2": ("--target=x86_64-linux-gnu", "-march=x86-64-v3"),
    "neon": ("--target=aarch64-linux-gnu",),
}
CHECKS = ("object", "llc", "fault")
HEADING = re.compile(r"^// (Common|Long|Rare): .*\n[^(]*?(\w+)\(", re.MULTILINE)
YARDSTICK = "unsigned mix(unsigned a, unsigned b) { return (a + b) * a ^ b >> 7; }\n"


class Kernel(NamedTuple):
    source: Path
    name: str
    is_hard: bool
    """Whether its fault needs a long or a rare input."""


class Build(NamedTuple):
    ir: Path
    right: Path
    faulty: Path


class Task(NamedTuple):
    kernel: Kernel
    build: Build
    check: str
    seed: int


class Result(NamedTuple):
    task: Task
    verdict: str
    reason: str
    seconds: float

    @property
    def went_wrong(self) -> bool:
        return self.verdict != ("mismatch" if self.task.check == "fault" else "pass")

    def __str__(self) -> str:
        columns = f"{self.task.kernel.name:24} {self.task.check:6} {self.verdict:12}"
        return f"{columns} {self.seconds:6.2f} s  {self.reason}".rstrip()


def kernels_in(folder: Path) -> Iterator[Kernel]:
    for source in sorted(folder.glob("*.c")):
        for kind, name in HEADING.findall(source.read_text()):
            yield Kernel(source, name, kind != "Common")


def build(source: Path, level: str, target: str, folder: Path) -> Build:
    built = Build(*(folder / f"{source.stem}.{end}" for end in ("ll", "o", "faulty.o")))
    # -ffreestanding would also stop clang from knowing what libm's functions do.
    command = [CLANG, *TARGETS[target], f"-{level}", "-nostdlibinc", f"-I{KERNELS}", str(source)]
    for output, flags in zip(built, (["-S", "-emit-llvm"], ["-c"], ["-c", "-DFAULTY"])):
        if subprocess.run([*command, *flags, "-o", str(output)]).returncode:
            sys.exit(f"{CLANG} could not compile {source}")
    return built


def processor_time() -> float:
    """With that of child processes: llc, and the host's confirmation of a mismatch."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def run(task: Task) -> Result:
    objects = {"object": str(task.build.right), "fault": str(task.build.faulty)}
    options = dagsim.Options(
        functions=(task.kernel.name,),
        object_file=objects.get(task.check),
        llc=LLC if task.check == "llc" else None,
    )
    start = processor_time()
    try:
        module = dagsim.read_module(str(task.build.ir))
        (checked,) = dagsim.check_module(module, options, seed=task.seed)
    except dagsim.InputError as error:
        return Result(task, "refused", str(error), processor_time() - start)
    verdict, seconds = checked.verdict, processor_time() - start
    mismatch = verdict.counterexample.mismatch if verdict.counterexample else None
    reason = mismatch.reason if mismatch else verdict.reason or ""
    return Result(task, verdict.verdict, reason.partition("\n")[0], seconds)


@cache
def yardstick(level: str, target: str) -> float:
    """The seconds that a small function with no loop takes, once the modules are loaded."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "mix.c")
        source.write_text(YARDSTICK)
        built = build(source, level, target, Path(folder))
        results = [run(Task(Kernel(source, "mix", False), built, "object", 0)) for _ in range(5)]
    if results[0].went_wrong:
        sys.exit(f"a function with no loop did not pass: {results[0]}")
    return statistics.median(result.seconds for result in results)


def run_all(tasks: Sequence[Task], jobs: int, level: str, target: str) -> Iterator[Result]:
    # The yardstick is run first so that no kernel is charged for loading the modules.
    if jobs == 1:
        yardstick(level, target)
        yield from map(run, tasks)
    else:
        with ProcessPoolExecutor(jobs, initializer=yardstick, initargs=(level, target)) as pool:
            yield from pool.map(run, tasks)


def summary(results: Sequence[Result], unit: float) -> Iterator[str]:
    def share(some: Sequence[Result]) -> str:
        return f"{sum(not each.went_wrong for each in some)} of {len(some)}"

    if right := [each for each in results if each.task.check != "fault"]:
        alarms = sum(each.verdict == "mismatch" for each in right)
        unjudged = sum(each.went_wrong for each in right) - alarms
        yield f"right code    {alarms} false alarms and {unjudged} not judged, of {len(right)}"
    if faulty := [each for each in results if each.task.check == "fault"]:
        hard = [each for each in faulty if each.task.kernel.is_hard]
        yield f"faults found  {share(faulty)}; long or rare {share(hard)}"
    for check in CHECKS:
        if some := [each for each in results if each.task.check == check]:
            median = statistics.median(each.seconds for each in some)
            worst = max(some, key=lambda each: each.seconds)
            yield (
                f"time, {check:7} median {median:.2f} s ({median / unit:.0f}x), worst "
                f"{worst.seconds:.2f} s ({worst.seconds / unit:.0f}x, {worst.task.kernel.name})"
            )
    yield f"time, no loop {unit:.3f} s (1x)"


def measure(kernels: Sequence[Kernel], level: str, target: str, flags: argparse.Namespace) -> None:
    print(f"-{level} {target}", flush=True)
    results = []
    with tempfile.TemporaryDirectory() as folder:
        sources = dict.fromkeys(kernel.source for kernel in kernels)
        builds = {source: build(source, level, target, Path(folder)) for source in sources}
        tasks = [
            Task(kernel, builds[kernel.source], check, flags.seed)
            for kernel, check in product(kernels, flags.check or CHECKS)
        ]
        for result in run_all(tasks, flags.jobs, level, target):
            results.append(result)
            if flags.verbose or result.went_wrong:
                print("!" if result.went_wrong else " ", result, flush=True)
    for line in summary(results, yardstick(level, target)):
        print(" ", line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=KERNELS, help="of C files")
    parser.add_argument("--kernel", type=re.compile, default="", metavar="REGEX", help="of names")
    parser.add_argument("--level", choices=LEVELS, action="append")
    parser.add_argument("--target", choices=TARGETS, action="append")
    parser.add_argument("--check", choices=CHECKS, action="append")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument(
        "--verbose", action="store_true", help="also list the checks that went well"
    )
    flags = parser.parse_args()
    kernels = [each for each in kernels_in(flags.folder) if flags.kernel.search(each.name)]
    if not kernels:
        parser.error(f"no kernel in {flags.folder} matches")
    if flags.jobs < 1 or flags.seed < 0:
        parser.error("--jobs must be at least 1, and --seed must not be negative")
    for program in (CLANG, LLC):
        if not shutil.which(program):
            sys.exit(f"{program} is not installed")
    for level, target in product(flags.level or LEVELS, flags.target or TARGETS):
        measure(kernels, level, target, flags)


if __name__ == "__main__":
    main()
