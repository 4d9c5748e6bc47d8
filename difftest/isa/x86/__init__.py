"""What each x86-64 instruction means, with MXCSR at its default and the direction flag clear.

`decoding` reads the bytes, and `step` gives a definition its operands. The definitions are in the
other modules, by family. Those on vectors are functions on lanes or blocks, which `vectors` wraps.
"""

from __future__ import annotations

from difftest.isa.processor import InstructionSet, Meaning, NotModelled
from difftest.isa.x86 import (
    bits,
    control,
    floats,
    integer,
    moves,
    packed,
    products,
    shuffles,
    x87,
    xop,
)
from difftest.isa.x86.decoding import decode
from difftest.isa.x86.registers import REGISTERS, views
from difftest.isa.x86.step import Step

__all__ = ["DEFINITIONS", "INSTRUCTION_SET"]

DEFINITIONS = {
    mnemonic: definition
    for family in (integer, bits, control, moves, packed, products, shuffles, floats, xop, x87)
    for mnemonic, definition in family.define.items()
}


def _meaning(encoding: bytes, address: int) -> Meaning:
    form = decode(encoding)
    if form.evex or (definition := DEFINITIONS.get(form.mnemonic)) is None:
        raise NotModelled(form.text)
    return lambda processor: definition(Step(processor, form, address))


INSTRUCTION_SET = InstructionSet(
    registers=REGISTERS,
    views=views(REGISTERS),
    stack_pointer="rsp",
    link_register=None,
    callee_saved=("rbx", "rbp", "r12", "r13", "r14", "r15"),
    meaning=_meaning,
    unchanging=("stack_guard",),
)
