"""Moves and arithmetic on general registers."""

from __future__ import annotations

import operator

import bv
from bv import FALSE, TRUE, Term
from difftest.isa.x86.flags import CONDITIONS, condition, set_flags
from difftest.isa.x86.operands import Memory
from difftest.isa.x86.registers import PARTS, Register
from difftest.isa.x86.step import Definitions, Step

define = Definitions()


@define("mov movabs movnti")
def move(step: Step) -> None:
    step.result(step.source())


@define("movzx movsx movsxd")
def extend(step: Step) -> None:
    if step.name == "movsxd" and step.width == 16:
        step.refuse()  # Intel and AMD read different numbers of bytes
    step.result(bv.extend(step.source(), step.width, step.name != "movzx"))


@define("movbe bswap")
def swap_bytes(step: Step) -> None:
    width = next(each.width for each in step.operands if isinstance(each, Register))
    if step.name == "bswap" and width == 16:
        step.result(step.processor.unspecified(16))
    else:
        step.result(bv.reverse(step.read(step.operands[-1], width), 8))


@define("lea")
def load_address(step: Step) -> None:
    if not isinstance(step.operands[1], Memory):
        step.refuse()
    step.result(step.address()[: step.width])


@define("xchg xadd")
def exchange(step: Step) -> None:
    a, b = step.sources(2)
    step.write(step.operands[1], a)
    step.result(_sum(step, a, b) if step.name == "xadd" else b)


@define(f"cmov{CONDITIONS}")
def move_if(step: Step) -> None:
    """It reads memory, and clears the upper half, whatever the condition."""
    old, new = step.sources(2)
    step.result(bv.select(condition(step, step.name[4:]), new, old))


@define(f"set{CONDITIONS}")
def set_if(step: Step) -> None:
    step.result(bv.zext(condition(step, step.name[3:]), 8))


@define("cbw cwde cdqe")
def widen_accumulator(step: Step) -> None:
    width = {"cbw": 16, "cwde": 32, "cdqe": 64}[step.name]
    step.write(Register("rax", width), bv.sext(step.registers["rax"][: width // 2], width))


@define("cwd cdq cqo")
def spread_sign(step: Step) -> None:
    width = {"cwd": 16, "cdq": 32, "cqo": 64}[step.name]
    step.write(Register("rdx", width), bv.repeat(step.registers["rax"][width - 1], width))


@define("clc stc cmc")
def change_carry(step: Step) -> None:
    set_flags(step, b={"clc": FALSE, "stc": TRUE, "cmc": ~condition(step, "b")}[step.name])


def _sum(step: Step, a: Term, b: Term) -> Term:
    total = a + b
    set_flags(step, total, b=bv.add_overflows(a, b, False), o=bv.add_overflows(a, b, True))
    return total


def _difference(step: Step, a: Term, b: Term) -> Term:
    rest = a - b
    set_flags(
        step, rest, e=bv.eq(a, b), b=bv.ult(a, b), be=bv.ule(a, b), l=bv.slt(a, b), le=bv.sle(a, b)
    )
    return rest


@define("add")
def add(step: Step) -> None:
    step.result(_sum(step, step.read(step.destination), step.source()))


@define("sub cmp")
def subtract(step: Step) -> None:
    rest = _difference(step, step.read(step.destination), step.source())
    if step.name == "sub":
        step.result(rest)


@define("neg")
def negate(step: Step) -> None:
    step.result(_difference(step, bv.constant(0, step.width), step.source()))


@define("adc")
def add_with_carry(step: Step) -> None:
    a, b, carry = step.read(step.destination), step.source(), condition(step, "b")
    total = a + b + bv.zext(carry, a.width)
    carries = bv.select(carry, bv.ule(total, a), bv.ult(total, a))
    set_flags(step, total, b=carries, o=~(a ^ b)[-1] & (a ^ total)[-1])
    step.result(total)


@define("sbb")
def subtract_with_borrow(step: Step) -> None:
    a, b, borrow = step.read(step.destination), step.source(), condition(step, "b")
    rest = a - b - bv.zext(borrow, a.width)
    below = bv.select(borrow, bv.ule(a, b), bv.ult(a, b))
    set_flags(step, rest, b=below, l=bv.select(borrow, bv.sle(a, b), bv.slt(a, b)))
    step.result(rest)


@define("inc")
def increment(step: Step) -> None:
    old = step.source()
    set_flags(step, old + 1, o=bv.add_overflows(old, bv.constant(1, old.width), True))
    step.result(old + 1)


@define("dec")
def decrement(step: Step) -> None:
    old = step.source()
    set_flags(step, old - 1, e=bv.eq(old, 1), l=bv.slt(old, 1), le=bv.sle(old, 1))
    step.result(old - 1)


@define("and or xor test")
def combine_bits(step: Step) -> None:
    operation = {"or": operator.or_, "xor": operator.xor}.get(step.name, operator.and_)
    value = operation(step.read(step.destination), step.source())
    set_flags(step, value, b=FALSE, o=FALSE, le=bv.sle(value, 0))
    if step.name != "test":
        step.result(value)


@define("not")
def invert(step: Step) -> None:
    step.result(~step.source())


def _accumulators(width: int) -> tuple[Register, Register]:
    """Where the low half and the high half of a double-width number are."""
    return Register("rax", width), PARTS["ah"] if width == 8 else Register("rdx", width)


@define("mul imul")
def multiply(step: Step) -> None:
    is_signed = step.name == "imul"
    if len(step.operands) == 1:
        low, high = _accumulators(step.width)
        a, b = step.read(low), step.source()
        step.write(low, a * b)
        step.write(high, bv.multiply_high(a, b, is_signed))
    else:
        a, b = step.read(step.operands[bool(step.form.immediates)]), step.source()
        step.result(a * b)
    overflows = bv.mul_overflows(a, b, is_signed)
    set_flags(step, undefined="sep", b=overflows, o=overflows)


@define("mulx")
def multiply_without_flags(step: Step) -> None:
    a, b = step.registers["rdx"][: step.width], step.source()
    step.write(step.operands[1], a * b)
    step.result(bv.multiply_high(a, b, False))


@define("div idiv")
def divide(step: Step) -> None:
    is_signed, width, places = step.name == "idiv", step.width, _accumulators(step.width)
    divisor, (low, high) = step.source(), map(step.read, places)
    over, modulo = (bv.sdiv, bv.srem) if is_signed else (bv.udiv, bv.urem)
    if high is (bv.repeat(low[-1], width) if is_signed else bv.constant(0, width)):
        quotient, remainder = over(low, divisor), modulo(low, divisor)
        overflows = bv.eq(low, 1 << (width - 1)) & bv.eq(divisor, -1) if is_signed else FALSE
    else:
        whole = over(bv.concat([low, high]), bv.extend(divisor, 2 * width, is_signed))
        quotient, remainder = whole[:width], low - whole[:width] * divisor
        overflows = bv.ne(whole, bv.extend(quotient, 2 * width, is_signed))
    step.processor.fault("divide", bv.eq(divisor, 0) | overflows)
    step.write(places[0], quotient)
    step.write(places[1], remainder)
    set_flags(step, undefined="bosep")
