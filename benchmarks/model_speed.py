"""Measures the model engine against the Unicorn engine, on the same code and inputs."""

from __future__ import annotations

import sys
import time
from typing import NamedTuple

import numpy as np

from difftest.emulator import (
    BUFFERS,
    Architecture,
    Batch,
    Machine,
    ModelMachine,
    Outcome,
    Region,
    assemble,
)

BATCH, SECONDS, ELEMENTS = 4096, 0.5, 66_000

AVX2 = """
    vpaddd ymm2, ymm0, ymm1; vpmulld ymm3, ymm2, ymm0; vpsrld ymm4, ymm3, 7; vpxor ymm4, ymm4, ymm1
    vpshufd ymm5, ymm4, 177; vpminsd ymm5, ymm5, ymm2; vpsubd ymm5, ymm5, ymm3; vpslld ymm5, ymm5, 3
    vpor ymm4, ymm5, ymm4; vpmaxud ymm0, ymm4, ymm0; vpcmpgtd ymm2, ymm0, ymm3
    vblendvps ymm0, ymm0, ymm1, ymm2; vpaddw ymm0, ymm0, ymm4; vpermq ymm1, ymm0, 78
    vpavgw ymm0, ymm0, ymm1; vpunpcklwd ymm1, ymm0, ymm3; vpabsd ymm1, ymm1; vcvtdq2ps ymm1, ymm1
    vpandn ymm0, ymm0, ymm1; ret
"""
NEON = """
    add v2.4s, v0.4s, v1.4s; mul v3.4s, v2.4s, v0.4s; ushr v4.4s, v3.4s, #7
    eor v4.16b, v4.16b, v1.16b; rev64 v5.4s, v4.4s; smin v5.4s, v5.4s, v2.4s
    sub v5.4s, v5.4s, v3.4s
    shl v5.4s, v5.4s, #3; orr v4.16b, v5.16b, v4.16b; umax v0.4s, v4.4s, v0.4s
    cmgt v2.4s, v0.4s, v3.4s; bit v0.16b, v1.16b, v2.16b; add v0.8h, v0.8h, v4.8h
    ext v1.16b, v0.16b, v0.16b, #8; urhadd v0.8h, v0.8h, v1.8h; zip1 v1.8h, v0.8h, v3.8h
    abs v1.4s, v1.4s; scvtf v1.4s, v1.4s; bic v0.16b, v1.16b, v0.16b; ret
"""
LOOP = """
    xor eax, eax; xor ecx, ecx
    again: mov edx, [rdi + 4*rcx]; imul edx, edx; add eax, edx; mov [rdi + 4*rcx], eax
    inc rcx; cmp rcx, rsi; jb again; ret
"""


class Case(NamedTuple):
    name: str
    architecture: Architecture
    text: str
    batch: Batch
    result: str


def cases() -> list[Case]:
    rng = np.random.default_rng(0)

    def vectors(prefix: str, size: int) -> Batch:
        values = rng.integers(0, 256, (2, BATCH, size), np.uint8)
        return Batch(BATCH, {f"{prefix}{n}": each for n, each in enumerate(values)})

    words = np.array([[[BUFFERS.start]], [[ELEMENTS]]], np.uint64).view(np.uint8)
    buffer = Region(BUFFERS.start, rng.integers(0, 256, (1, 4 * ELEMENTS), np.uint8))
    long = Batch(1, dict(zip(("rdi", "rsi"), words)), regions=[buffer])
    return [
        Case("20 AVX2 instructions", "x86-64", AVX2, vectors("ymm", 32), "ymm0"),
        Case("20 NEON instructions", "aarch64", NEON, vectors("v", 16), "v0"),
        Case(f"a loop of {ELEMENTS:,} turns", "x86-64", LOOP, long, "rax"),
    ]


def measure(engine: type[Machine | ModelMachine], case: Case) -> tuple[float, Outcome]:
    """Inputs a second, in processor time, with setting up included."""
    image = assemble(case.architecture, "f:" + case.text.replace(";", "\n"))
    engine(image).call("f", case.batch)  # Loads the modules.
    start, calls = time.process_time(), 0
    machine = engine(image)
    while True:
        outcome, calls = machine.call("f", case.batch, [case.result]), calls + 1
        if (spent := time.process_time() - start) > SECONDS:
            return calls * case.batch.count / spent, outcome


def main() -> None:
    print(f"{'inputs a second':24} {'model':>12} {'Unicorn':>12} {'ratio':>7}")
    for case in cases():
        (model, got), (unicorn, expected) = measure(ModelMachine, case), measure(Machine, case)
        if (
            got.status.any()
            or (got.registers[case.result] != expected.registers[case.result]).any()
        ):
            sys.exit(f"the engines disagree on {case.name}")
        print(f"{case.name:24} {model:12,.0f} {unicorn:12,.0f} {model / unicorn:7.2f}")


if __name__ == "__main__":
    main()
