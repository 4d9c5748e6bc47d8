"""Runs single operations in the interpreter and as compiled code, and compares the two.

Each case is a function on a record of bytes: its operands lie in slots, then comes a scratch area
for pointer operands, and then its result.
"""

import platform
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from ir.interpreter import Interpreter, Lanes, Region, from_bytes, to_bytes
from ir.parser import parse_module
from ir.types import leaves
from tests.needs import require

SLOT, SCRATCH, RESULT, RECORD = 64, 384, 512, 640
INPUTS = 256
ADDRESS = 0x10000
FLOAT_WIDTHS = {"half": 16, "float": 32, "double": 64}

FREESTANDING = """
.globl _start, write
_start: bl main; mov x8, 93; svc 0
write: mov x8, 64; svc 0; ret
"""


@dataclass
class Case:
    result: str
    operands: list[str]
    """The types of `%0`, `%1` and so on."""
    text: str
    small: int = 0
    """Which operand, counting from 1, is an index and has to be small."""
    prelude: str = ""

    def function(self, name):
        lines = [f"define {self.result} @{name}(ptr %record) noinline {{", "entry:"]
        for index, type_ in enumerate(self.operands):
            lines.append(f"%p{index} = getelementptr i8, ptr %record, i64 {index * SLOT}")
            lines.append(f"%a{index} = load {type_}, ptr %p{index}, align 1")
        lines.append(f"%scratch = getelementptr i8, ptr %record, i64 {SCRATCH + 32}")
        prelude, text = (re.sub(r"%(\d)", r"%a\1", part) for part in (self.prelude, self.text))
        lines.append(prelude)
        if self.result == "void":
            return "\n".join([*lines, text, "ret void\n}\n"])
        lines += [f"%r = {text}", f"%out = getelementptr i8, ptr %record, i64 {RESULT}"]
        lines += [f"store {self.result} %r, ptr %out, align 1", f"ret {self.result} %r\n}}\n"]
        return "\n".join(lines)


def call(result, name, *operands, small=0, flags=""):
    """An operand is a type, or a type with its value."""
    types, texts = [], []
    for operand in operands:
        if re.fullmatch(r"\w+|<[^>]*>", operand):
            texts.append(f"{operand} %{len(types)}")
            types.append(operand)
        else:
            texts.append(operand)
    return Case(result, types, f"call {flags} {result} @{name}({', '.join(texts)})", small)


def shape(type_):
    count, element = re.fullmatch(r"(?:<(\d+) x )?(\w+)>?", type_).groups()
    return int(count or 1), element, FLOAT_WIDTHS.get(element) or int(element[1:])


def interesting(type_, rng):
    """Rows of random, small and boundary lanes."""
    count, element, width = shape(type_)
    size = (INPUTS, count)
    top = 1 << (width - 1)
    noise = from_bytes(rng.integers(0, 256, (INPUTS, SLOT), np.uint8), width, count)
    if element in FLOAT_WIDTHS:
        dtype = np.dtype(f"f{width // 8}")
        info = np.finfo(dtype)
        numbers = [0, 0.5, 1, 1.5, 2.5, 127.5, 2.0**15, 2.0**31, 2.0**32, 2.0**63, 2.0**64]
        numbers += [np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal]
        with np.errstate(over="ignore"):
            exact = np.array(numbers, dtype).view(noise.dtype).tolist()
        edges = [
            bits + step + sign for bits in exact for step in (-1, 0, 0, 1) for sign in (0, top)
        ]
        modest = rng.normal(0, 100, size).astype(dtype).view(noise.dtype)
    else:
        edges = [0, 0, 1, -1, top, top, top - 1, top + 1, width, width - 1, top >> 1]
        modest = Lanes.of(width, rng.integers(-width // 2 - 2, width + 2, size)).bits
    boundary = Lanes.of(width, [edges]).bits[0][rng.integers(len(edges), size=size)]
    kinds = np.where(
        rng.random((INPUTS, 1)) < 0.5, rng.integers(3, size=size), rng.integers(3, size=(INPUTS, 1))
    )
    lanes = np.where(kinds == 0, noise, np.where(kinds == 1, modest, boundary))
    # Whole small numbers serve as shift counts, and whole zeros and ones as masks.
    lanes[:32, 1:] = 0
    lanes[32:48] = Lanes.of(width, -rng.integers(2, size=(16, 1))).bits
    if element in FLOAT_WIDTHS:
        # On these, arithmetic is exact in any order.
        lanes[48:96] = rng.integers(-9, 10, (48, count)).astype(dtype).view(noise.dtype)
    return to_bytes(lanes, width)


def records_for(case, rng):
    records = rng.integers(0, 256, (INPUTS, RECORD), np.uint8)
    for index, type_ in enumerate(case.operands):
        data = interesting(type_, rng)
        if index + 1 == case.small:
            count, _, width = shape(type_)
            data = to_bytes(Lanes.of(width, rng.integers(-4, 8, (INPUTS, count))).bits, width)
        records[:, index * SLOT : index * SLOT + data.shape[1]] = data
    return records


def require_host(*features):
    info = Path("/proc/cpuinfo")
    if platform.machine() != "x86_64" or not info.exists():
        pytest.skip("the host is not x86-64 Linux")
    if missing := set(features) - set(info.read_text().split()):
        pytest.skip(f"the processor lacks {', '.join(sorted(missing))}")


def driver(cases, size, in_c):
    lines = [
        'module asm ".data; .balign 64; records: .incbin \\22records.bin\\22; .text"',
        "@records = external dso_local global i8",
        "declare i64 @write(i32, ptr, i64)",
        "define void @each(ptr %f, i64 %start) noinline {",
        "entry: br label %loop",
        "loop: %n = phi i64 [0, %entry], [%next, %loop]",
        "%offset = add i64 %start, %n",
        "%record = getelementptr i8, ptr @records, i64 %offset",
        "call void %f(ptr %record)",
        f"%next = add i64 %n, {RECORD}",
        f"%more = icmp ult i64 %next, {INPUTS * RECORD}",
        "br i1 %more, label %loop, label %done",
        "done: ret void }",
        "define i32 @main() {",
        *(f"call void @each(ptr @g{n}, i64 {n * INPUTS * RECORD})" for n in range(len(cases))),
        f"call i64 @write(i32 1, ptr @records, i64 {size})",
        "ret i32 0 }",
    ]
    for n, case in enumerate(cases):
        result = "void" if in_c else case.result
        lines.append(f"define void @g{n}(ptr %p) {{ call {result} @f{n}(ptr %p) ret void }}")
    return "\n".join(lines)


def run_compiled(cases, records, folder, flags, c_source, runner):
    """With C source, that defines the functions in place of their IR."""

    def run(*command, **options):
        subprocess.run(command, cwd=folder, check=True, **options)

    on_arm = "-mtriple=aarch64" in flags
    runner = ["qemu-aarch64"] if on_arm else runner
    require("llc-22", "ld.lld-22" if on_arm else "gcc", *runner[:1])
    parts = [driver(cases, records.size, bool(c_source))]
    for n, case in enumerate(cases):
        parts.append(f"declare void @f{n}(ptr)" if c_source else case.function(f"f{n}"))
    if on_arm:
        parts += [f'module asm "{line}"' for line in FREESTANDING.strip().splitlines()]
    records.tofile(folder / "records.bin")
    (folder / "cases.ll").write_text("\n".join(parts))
    (folder / "more.c").write_text(c_source)
    run("llc-22", "cases.ll", "-filetype=obj", *flags)
    if on_arm:
        run("ld.lld-22", "cases.o", "-o", "cases")
    else:
        run("gcc", "-w", "-Wno-psabi", "-no-pie", "cases.o", "more.c", "-lm", "-o", "cases")
    with open(folder / "records.bin", "wb") as output:
        run(*runner, "./cases", stdout=output)
    return np.fromfile(folder / "records.bin", np.uint8).reshape(records.shape)


def disagreements(cases, folder, flags, c_source="", runner=()):
    rng = np.random.default_rng(0)
    records = np.stack([records_for(case, rng) for case in cases])
    found = []
    for case, before, after in zip(
        cases, records, run_compiled(cases, records, folder, flags, c_source, runner)
    ):
        function = parse_module(case.function("f")).functions["f"]
        pointer = Lanes.of(64, [[ADDRESS]])
        outcome = Interpreter(function).run(INPUTS, [pointer], [Region(ADDRESS, before)])
        finished = (outcome.status == 0)[:, None]
        pairs = [(outcome.memory[0].bytes[:RESULT].poisoned(~finished), after[:, :RESULT])]
        for leaf, (offset, _) in zip(outcome.result, leaves(function.signature.result)):
            pairs.append((leaf, from_bytes(after[:, RESULT + offset :], leaf.width, leaf.count)))
        for expected, actual in pairs:
            allowed, compared = expected.judge(actual)
            if compared.mean() < 0.1:
                found.append(f"{case.text}: only {compared.mean():.0%} compared")
            for row, lane in np.argwhere(~allowed)[:1]:
                operands = [
                    list(map(hex, from_bytes(before[row : row + 1, n * SLOT :], width, count)[0]))
                    for n, (count, _, width) in enumerate(map(shape, case.operands))
                ]
                found.append(
                    f"{case.text}: lane {lane} is {actual[row, lane]:#x}, "
                    f"not {expected.bits[row, lane]:#x}, on {operands}"
                )
    return found
