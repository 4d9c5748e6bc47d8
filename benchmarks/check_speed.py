"""Measures `check` against a plain loop that enters Unicorn once for each input.

Unicorn cannot run AVX2, so the loop runs the same function compiled for SSE4.1. It only passes
arguments, runs and fetches results; `check` also compiles, generates, interprets and compares.
"""

from __future__ import annotations

import argparse
import random
import resource
import sys
import time

from unicorn import UC_ARCH_X86, UC_MODE_64, x86_const
from unicorn.unicorn_py3.unicorn import Uc

import dagsim
from dagsim.driver.compiler import Compiler
from dagsim.targets import flags_of
from difftest.emulator import PAGE, assemble

SOURCE = """
define <8 x i32> @mix(<8 x i32> %a, <8 x i32> %b) {
  %sum = add <8 x i32> %a, %b
  %product = mul <8 x i32> %sum, %a
  %high = lshr <8 x i32> %product, splat (i32 7)
  %mixed = xor <8 x i32> %high, %b
  %swapped = shufflevector <8 x i32> %mixed, <8 x i32> poison,
      <8 x i32> <i32 1, i32 0, i32 3, i32 2, i32 5, i32 4, i32 7, i32 6>
  %least = call <8 x i32> @llvm.smin(<8 x i32> %swapped, <8 x i32> %sum)
  %difference = sub <8 x i32> %least, %product
  %low = shl <8 x i32> %difference, splat (i32 3)
  %both = or <8 x i32> %low, %mixed
  %result = call <8 x i32> @llvm.umax(<8 x i32> %both, <8 x i32> %a)
  ret <8 x i32> %result
}
"""
MANY_INPUTS = 1_000_000
STACK = 0x1000_0000


def options(feature: str) -> dagsim.Options:
    return dagsim.Options(flags_of(feature))


def check_rate(inputs: int) -> float:
    start = time.process_time()
    (checked,) = dagsim.check_module(
        dagsim.parse_module(SOURCE), options("avx2"), inputs=inputs, prove=False
    )
    if checked.verdict.verdict != "pass":
        sys.exit(f"the check did not pass: {checked.verdict.to_json()}")
    return checked.verdict.inputs / (time.process_time() - start)


def plain_rate(inputs: int) -> float:
    module = dagsim.parse_module(SOURCE)
    program = Compiler(module, options("sse4.1")).program(module.functions["mix"])
    image = assemble(program.architecture, program.text)
    end = image.address + PAGE - 1
    engine = Uc(UC_ARCH_X86, UC_MODE_64)
    engine.mem_map(image.address, PAGE)
    engine.mem_write(image.address, image.code + image.data)
    engine.mem_map(STACK - PAGE, PAGE)
    engine.mem_write(STACK - 8, end.to_bytes(8, "little"))
    arguments, results = (
        [getattr(x86_const, f"UC_X86_REG_{piece.where}".upper()) for piece in pieces]
        for pieces in (
            [piece for (place,) in program.places.arguments for piece in place],
            program.places.result[0],
        )
    )
    rng = random.Random(0)
    start = time.process_time()
    for _ in range(inputs):
        engine.reg_write(x86_const.UC_X86_REG_RSP, STACK - 8)
        for register in arguments:
            engine.reg_write(register, rng.getrandbits(128))
        engine.emu_start(image.symbols[program.entry], end)
        for register in results:
            engine.reg_read(register)
    return inputs / (time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=int, default=MANY_INPUTS, help="for check")
    inputs = parser.parse_args().inputs
    check_rate(1)  # Loads the modules.
    plain, batched = plain_rate(20_000), check_rate(inputs)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"one emu_start for each input  {plain:12,.0f} inputs a second")
    print(f"dagsim check                  {batched:12,.0f} inputs a second")
    print(f"ratio                         {batched / plain:12.1f}")
    print(
        f"peak memory                   {peak >> (20 if sys.platform == 'darwin' else 10):12} MiB"
    )


if __name__ == "__main__":
    main()
