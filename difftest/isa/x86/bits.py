"""Shifts, rotations, and the other work on the bits of general registers."""

from __future__ import annotations

from functools import cache, reduce
from operator import xor

import bv
from bv import FALSE, TRUE, Term
from difftest.isa.x86.flags import condition, set_flags, set_only
from difftest.isa.x86.operands import Memory
from difftest.isa.x86.registers import Register
from difftest.isa.x86.step import Definitions, Step

define = Definitions()

_CASTAGNOLI = 0x82F63B78


def _count(step: Step, operands: int = 1) -> Term:
    """It follows so many other operands, and Capstone leaves out some counts of 1."""
    if step.form.immediates or len(step.operands) == operands:
        count = bv.constant(step.immediate if step.form.immediates else 1, 8)
    else:
        count = step.read(step.operands[-1])
    return bv.zext(count[: 6 if step.width == 64 else 5], step.width)


def _set_shift_flags(step: Step, count: Term, result: Term | None, last: Term, o: Term) -> None:
    """A count of 0 changes no flag, and only a count of 1 defines OF."""
    overflow = bv.select(bv.eq(count, 1), o, step.processor.unspecified(1))
    set_flags(step, result, when=bv.ne(count, 0), b=last, o=overflow)


def _shifted(name: str, value: Term, count: Term) -> Term:
    if name.startswith("sar"):
        return bv.ashr(value, count)
    return value >> count if name.startswith("shr") else value << count


@define("shl sal shr sar")
def shift(step: Step) -> None:
    old, count = step.read(step.destination), _count(step)
    new = _shifted(step.name, old, count)
    last = _shifted(step.name, old, count - 1)[0 if step.name.endswith("r") else -1]
    if step.name != "sar":
        last = step.assumed_unless(bv.ult(count, old.width), last)
    _set_shift_flags(step, count, new, last, old[-1] ^ new[-1])
    step.result(new)


@define("shlx shrx sarx")
def shift_without_flags(step: Step) -> None:
    step.result(_shifted(step.name, step.read(step.operands[1]), _count(step, 2)))


@define("shld shrd")
def shift_pair(step: Step) -> None:
    old, filler, count = step.read(step.destination), step.read(step.operands[1]), _count(step, 2)
    if step.name == "shld":
        new, last = bv.funnel_left(old, filler, count), (old << (count - 1))[-1]
    else:
        new, last = bv.funnel_right(filler, old, count), (old >> (count - 1))[0]
    _set_shift_flags(step, count, new, last, old[-1] ^ new[-1])
    if old.width == 16:
        is_too_far = bv.ult(16, count)
        new = bv.select(is_too_far, step.processor.unspecified(16), new)
        set_flags(step, undefined="bosep", when=is_too_far)
    step.result(new)


def _rotated(value: Term, count: Term, is_left: bool) -> Term:
    funnel = bv.funnel_left if is_left else bv.funnel_right
    return funnel(value, value, bv.urem(count, value.width))


@define("rol ror")
def rotate(step: Step) -> None:
    old, count, is_left = step.read(step.destination), _count(step), step.name == "rol"
    new = _rotated(old, count, is_left)
    _set_shift_flags(step, count, None, new[0 if is_left else -1], old[-1] ^ new[-1])
    step.result(new)


@define("rorx")
def rotate_without_flags(step: Step) -> None:
    step.result(_rotated(step.read(step.operands[1]), _count(step), is_left=False))


@define("rcl rcr")
def rotate_through_carry(step: Step) -> None:
    old, count = step.read(step.destination), _count(step)
    ring = _rotated(bv.concat([old, condition(step, "b")]), count, step.name == "rcl")
    _set_shift_flags(step, count, None, ring[-1], old[-1] ^ ring[-2])
    step.result(ring[:-1])


@define("bt bts btr btc")
def test_bit(step: Step) -> None:
    """An offset in a register can reach any distance from a memory operand."""
    offset, width, processor = step.source(), step.width, step.processor
    index_bits = width.bit_length() - 1
    address = None
    if isinstance(step.destination, Memory) and not step.form.immediates:
        address = step.address(bv.sext(offset[index_bits:], 64) * (width // 8))
    old = step.read(step.destination) if address is None else processor.load(address, width // 8)
    index = bv.zext(offset[:index_bits], width)
    set_flags(step, undefined="osp", b=(old >> index)[0])
    if step.name != "bt":
        bit = bv.constant(1, width) << index
        new = old | bit if step.name == "bts" else old & ~bit if step.name == "btr" else old ^ bit
        if address is None:
            step.result(new)
        else:
            processor.store(address, new)


@define("bsf bsr")
def scan_bits(step: Step) -> None:
    """Given zero, it leaves the destination, but some processors clear the upper half of it."""
    value, destination = step.read(step.operands[1], step.width), step.destination
    assert isinstance(destination, Register)
    is_zero, old = bv.eq(value, 0), step.registers[destination.whole]
    if step.name == "bsf":
        found = bv.trailing_zeros(value)
    else:
        found = bv.leading_zeros(value) ^ (value.width - 1)
    step.result(bv.select(is_zero, old[: value.width], found))
    if value.width == 32:
        upper = bv.select(is_zero & step.processor.assumed(TRUE), old[32:], 0)
        step.registers[destination.whole] = bv.concat([step.read(destination), upper])
    set_flags(step, undefined="bosp", e=is_zero)


@define("lzcnt tzcnt")
def count_zeros(step: Step) -> None:
    value, is_leading = step.read(step.operands[1], step.width), step.name == "lzcnt"
    step.result(bv.leading_zeros(value) if is_leading else bv.trailing_zeros(value))
    set_flags(step, undefined="osp", b=bv.eq(value, 0), e=value[-1 if is_leading else 0])


@define("popcnt")
def count_ones(step: Step) -> None:
    value = step.read(step.operands[1], step.width)
    step.result(bv.popcount(value))
    set_only(step, e=bv.eq(value, 0))


def _finish(step: Step, result: Term, carry: Term = FALSE, undefined: str = "p") -> None:
    set_flags(step, result, undefined, b=carry, o=FALSE)
    step.result(result)


@define("andn")
def and_not(step: Step) -> None:
    a, b = step.sources(2)
    _finish(step, ~a & b)


@define("blsi")
def lowest_set_bit(step: Step) -> None:
    value = step.source()
    _finish(step, value & -value, bv.ne(value, 0))


@define("blsr blsmsk")
def around_lowest_set_bit(step: Step) -> None:
    value = step.source()
    result = value & (value - 1) if step.name == "blsr" else value ^ (value - 1)
    _finish(step, result, bv.eq(value, 0))


def low_bits(value: Term, count: Term) -> Term:
    return value & ~(bv.constant(-1, value.width) << count)


@define("bzhi")
def zero_high_bits(step: Step) -> None:
    value, control = step.sources(2)
    _finish(step, low_bits(value, control[:8]), bv.ule(value.width, control[:8]))


@define("bextr")
def extract_field(step: Step) -> None:
    if step.form.immediates:
        step.refuse()  # TBM's
    value, control = step.sources(2)
    _finish(step, low_bits(value >> control[:8], control[8:16]), undefined="sp")


@define("pdep")
def deposit_bits(step: Step) -> None:
    value, mask = step.sources(2)
    deposited = []
    for wanted in bv.lanes(mask, 1):
        deposited.append(wanted & value[0])
        value = value >> wanted
    step.result(bv.concat(deposited))


@define("pext")
def gather_bits(step: Step) -> None:
    value, mask = step.sources(2)
    gathered = bv.constant(0, value.width)
    for bit in reversed(range(value.width)):
        gathered = gathered << mask[bit] | bv.zext(mask[bit] & value[bit], value.width)
    step.result(gathered)


@cache
def _crc_of_bit(steps: int) -> int:
    """What is left of a set bit, so many steps after it reaches the bottom."""
    earlier = _crc_of_bit(steps - 1) if steps > 1 else 1
    return earlier >> 1 ^ _CASTAGNOLI * (earlier & 1)


@define("crc32")
def accumulate_crc(step: Step) -> None:
    """The remainder is linear: each of its bits is the parity of some bits of the input."""
    old, data = step.read(step.destination, 32), step.source()
    inputs = bv.lanes(data ^ bv.zext(old, data.width), 1)
    effects = [(x, _crc_of_bit(data.width - n)) for n, x in enumerate(inputs)]
    remainder = bv.concat(
        reduce(xor, (x for x, effect in effects if effect >> bit & 1), FALSE) for bit in range(32)
    )
    step.result(remainder ^ old >> data.width)
