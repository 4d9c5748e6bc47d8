"""What each machine instruction means, as a function on terms.

The model engine runs these on NumPy batches, and the prover on symbols. They are reached from the
bytes of an instruction, and share nothing with the compiler.
"""

from __future__ import annotations

from importlib import import_module

from difftest.architecture import Architecture
from difftest.isa.processor import InstructionSet, NotModelled, Processor

__all__ = ["InstructionSet", "NotModelled", "Processor", "instruction_set"]


def instruction_set(architecture: Architecture, has_avx512: bool = False) -> InstructionSet:
    name = "x86.avx512" if has_avx512 else architecture.removesuffix("-64")
    package = import_module(f"difftest.isa.{name}")
    found: InstructionSet = package.INSTRUCTION_SET
    return found
