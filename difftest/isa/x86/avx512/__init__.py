"""x86-64 with AVX-512: wider registers, more mnemonics, and masks for the definitions that exist.

It is an instruction set of its own, so that other code does not pay for the larger registers.
"""

from __future__ import annotations

from dataclasses import replace

from difftest.isa import x86
from difftest.isa.processor import Meaning, NotModelled
from difftest.isa.x86.avx512 import floats, masks, moves, packed
from difftest.isa.x86.avx512.step import MaskedStep
from difftest.isa.x86.decoding import decode
from difftest.isa.x86.registers import AVX512_REGISTERS, views
from difftest.isa.x86.step import Step

__all__ = ["DEFINITIONS", "INSTRUCTION_SET"]

DEFINITIONS = x86.DEFINITIONS | masks.define | moves.define | packed.define | floats.define


def _meaning(encoding: bytes, address: int) -> Meaning:
    form = decode(encoding)
    if (definition := DEFINITIONS.get(form.mnemonic)) is None:
        raise NotModelled(form.text)
    kind = MaskedStep if form.evex else Step
    return lambda processor: definition(kind(processor, form, address))


INSTRUCTION_SET = replace(
    x86.INSTRUCTION_SET, registers=AVX512_REGISTERS, views=views(AVX512_REGISTERS), meaning=_meaning
)
