"""Bytes in, lanes out: assembles x86-64 or AArch64 text, and calls it on a batch of inputs.

    image = assemble("x86-64", "f:\\n vpaddd xmm0, xmm0, xmmword ptr [rdi]\\n ret")
    machine = Machine(image)
    outcome = machine.call(
        "f",
        Batch(count, registers={"xmm0": a, "rdi": pointers}, regions=[Region(BUFFERS.start, b)]),
        results=["xmm0"],
    )
    outcome.status == Status.FINISHED, outcome.registers["xmm0"], outcome.memory[0]

Assembling
    `assemble(architecture, text, externals)` takes one statement a line, in Intel syntax on x86:
    instructions and labels (letters, digits and `_`; not the name of a register), then constants
    (`.p2align`, `.byte`, `.short`, `.long`, `.quad`, `.zero`). x86 reaches a label by
    `[rip + label]`; AArch64 by `adr`, a literal load, or `.quad label`. `externals` gives the
    addresses of labels that the text does not define. `Image.instructions` lists what the code
    decodes to, one `Instruction` for each instruction of the text, and `decode` does the same for
    any bytes.

Calling
    `Machine(image)` translates, and raises `UnsupportedInstruction` if it cannot. `call` may be
    used any number of times, from one thread. All values are `uint8` arrays of inputs x bytes.
    Registers go by their full names: `rdi`, `xmm0`, `ymm0`, `x0`, `v0`. The results `st0` and `st1`
    are read as doubles. Every other register, and the stack, holds garbage that depends on the
    seed alone, so an input behaves the same in any batch. Two others are called in the same way:
    `ModelMachine(image)` runs the definitions of `difftest.isa`, and `NativeMachine(image)` runs
    the untranslated bytes on the host. Only those two run AVX-512, and know `zmm0` and `k0` if the
    image `has_avx512`.

Memory
    A `Region` lies anywhere in `BUFFERS`, or in `GLOBALS` if code refers to it by name. Only the
    pages that regions touch are mapped, so leave a page free between regions, and put a region at
    the start or end of its page to have a guard there. The rest of such a page reads as garbage,
    and changing it is a `write` fault. Give an undefined function an address in `GLOBALS` that no
    region covers: a call to it is a `fetch` fault at that address.

Each input ends with a `Status` of its own, and has no effect on the others.
"""

from difftest.architecture import Architecture
from difftest.emulator.assembler import assemble
from difftest.emulator.batch import Batch, Bytes, Fault, Outcome, Region, Status
from difftest.emulator.errors import (
    AssemblyError,
    EmulatorError,
    HostCannotRun,
    UnsupportedInstruction,
)
from difftest.emulator.image import Image, Instruction, decode
from difftest.emulator.layout import BUFFERS, GLOBALS, PAGE
from difftest.emulator.machine import Machine
from difftest.emulator.model import ModelMachine
from difftest.emulator.native import NativeMachine

__all__ = [
    "BUFFERS",
    "GLOBALS",
    "PAGE",
    "Architecture",
    "AssemblyError",
    "Batch",
    "Bytes",
    "EmulatorError",
    "Fault",
    "HostCannotRun",
    "Image",
    "Instruction",
    "Machine",
    "ModelMachine",
    "NativeMachine",
    "Outcome",
    "Region",
    "Status",
    "UnsupportedInstruction",
    "assemble",
    "decode",
]
