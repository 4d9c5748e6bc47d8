"""Branches, the stack, string moves, traps, and what does nothing."""

from __future__ import annotations

import bv
from bv import TRUE, Term
from difftest.isa.x86.decoding import ADDRESS_SIZE, OPERAND_SIZE, REPEAT
from difftest.isa.x86.flags import CONDITIONS, condition
from difftest.isa.x86.registers import Register
from difftest.isa.x86.step import Definitions, Step

define = Definitions()


@define("nop endbr64 pause cld {l,m,s}fence prefetch{t0,t1,t2,nta,w}")
def do_nothing(step: Step) -> None:
    pass


@define("clflush")
def flush(step: Step) -> None:
    """It faults as a load of a byte does."""
    step.read(step.destination, 8)


@define("ud2 int3")
def trap(step: Step) -> None:
    step.processor.fault("trap")


def _push(step: Step, value: Term) -> None:
    top = step.registers["rsp"] - value.width // 8
    step.processor.store(top, value)
    step.registers["rsp"] = top


def _pop(step: Step, width: int) -> Term:
    top = step.registers["rsp"]
    step.registers["rsp"] = top + width // 8
    return step.processor.load(top, width // 8)


def _stack_width(step: Step) -> int:
    return 16 if OPERAND_SIZE in step.form.prefixes else 64


@define("push")
def push(step: Step) -> None:
    width = _stack_width(step)
    if step.operands:
        _push(step, step.read(step.destination, width))
    else:
        _push(step, bv.constant(step.form.immediates[0], width))


@define("pop")
def pop(step: Step) -> None:
    """An address is worked out from the new stack pointer."""
    step.result(_pop(step, _stack_width(step)))


@define("leave")
def leave(step: Step) -> None:
    step.registers["rsp"], width = step.registers["rbp"], _stack_width(step)
    step.write(Register("rbp", width), _pop(step, width))


def _require_64_bits(step: Step) -> None:
    """Intel and AMD differ on a branch with the prefix for 16 bits."""
    if OPERAND_SIZE in step.form.prefixes or step.operands and step.width != 64:
        step.refuse()


@define(f"jmp call j{CONDITIONS}")
def branch(step: Step) -> None:
    _require_64_bits(step)
    if step.operands:
        target = step.source()
    else:
        target = bv.constant(step.start + step.form.immediates[0], 64)
    if step.name == "call":
        _push(step, bv.constant(step.end, 64))
    is_taken = TRUE if step.name in ("jmp", "call") else condition(step, step.name[1:])
    step.processor.jump(target, is_taken)


@define("ret")
def return_(step: Step) -> None:
    _require_64_bits(step)
    target = _pop(step, 64)
    step.registers["rsp"] += sum(step.form.immediates) & 0xFFFF
    step.processor.jump(target)


@define("movs{b,w,q} stos{b,w,d,q}")
def move_string(step: Step) -> None:
    """With `rep`, it moves one element and then jumps to itself."""
    registers, processor, size = step.registers, step.processor, step.width // 8
    if ADDRESS_SIZE in step.form.prefixes:
        step.refuse()
    repeats = REPEAT in step.form.prefixes
    moves = bv.ne(registers["rcx"], 0) if repeats else TRUE
    distance = bv.zext(moves, 64) * size
    if step.name.startswith("movs"):
        value = processor.load(registers["rsi"], size, moves)
        registers["rsi"] += distance
    else:
        value = registers["rax"][: step.width]
    processor.store(registers["rdi"], value, moves)
    registers["rdi"] += distance
    if repeats:
        registers["rcx"] -= bv.zext(moves, 64)
        processor.jump(bv.constant(step.start, 64), bv.ne(registers["rcx"], 0))
