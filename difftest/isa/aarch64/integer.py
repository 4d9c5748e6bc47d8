"""Instructions on general registers."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial, reduce

import bv
from bv import Term
from difftest.isa.aarch64 import flags
from difftest.isa.aarch64.step import SHIFTS, SIGNS, Rules, Step, spell

RULES = Rules()


def leading_signs(a: Term) -> Term:
    """Not counting the sign itself."""
    return bv.leading_zeros(a ^ bv.ashr(a, a.width - 1)) - 1


def reversed_within(a: Term, container: int, width: int) -> Term:
    return bv.concat(bv.reverse(each, width) for each in bv.lanes(a, container))


_PLAIN: dict[str, Callable[..., Term]] = {
    "mov movz adr adrp": lambda a: a,
    "mvn movn": operator.invert,
    "add": operator.add,
    "sub": operator.sub,
    "neg": operator.neg,
    "and": operator.and_,
    "orr": operator.or_,
    "eor": operator.xor,
    "bic": lambda a, b: a & ~b,
    "orn": lambda a, b: a | ~b,
    "eon": lambda a, b: a ^ ~b,
    "sdiv": bv.sdiv,
    "udiv": bv.udiv,
    "smulh": partial(bv.multiply_high, is_signed=True),
    "umulh": partial(bv.multiply_high, is_signed=False),
    "clz": bv.leading_zeros,
    "cls": leading_signs,
    "rbit": lambda a: bv.reverse(a, 1),
    "rev": lambda a: bv.reverse(a, 8),
    "rev16": lambda a: reversed_within(a, 16, 8),
    "rev32": lambda a: reversed_within(a, 32, 8),
}
for _mnemonics, _function in _PLAIN.items():
    RULES.whole(_mnemonics, _function)


def _with_flags(
    mnemonics: str, function: Callable[..., Term], flags_of: Callable[..., flags.Flags]
) -> None:
    """Those that end in `s` have a destination, and the others are comparisons."""

    @RULES.add(mnemonics)
    def rule(step: Step) -> None:
        a, b = step[-2], step[-1]
        step.set_flags(flags_of(a, b))
        if step.mnemonic.endswith("s"):
            step.give(function(a, b))


_with_flags("adds cmn", operator.add, flags.of_sum)
_with_flags("subs cmp", operator.sub, flags.of_difference)
_with_flags("ands tst", operator.and_, lambda a, b: flags.of_logic(a & b))
_with_flags("bics", _PLAIN["bic"], lambda a, b: flags.of_logic(a & ~b))


@RULES.add("negs")
def negate_with_flags(step: Step) -> None:
    step.set_flags(flags.of_difference(bv.constant(0, step.width), step[1]))
    step.give(-step[1])


@RULES.add(spell("adc sbc ngc", "_ s"))
def add_with_carry(step: Step) -> None:
    a, b = [bv.constant(0, step.width), *step.sources()][-2:]
    b, carry = b if step.mnemonic[0] == "a" else ~b, step.holds("hs")
    step.give(a + b + bv.zext(carry, step.width))
    if step.mnemonic.endswith("s"):
        step.set_flags(flags.of_sum_with_carry(a, b, carry))


@RULES.add("ccmp ccmn")
def compare_if(step: Step) -> None:
    flags_of = flags.of_sum if step.mnemonic == "ccmn" else flags.of_difference
    step.set_flags_if(flags_of(step[0], step[1]))


_CHANGES: dict[str, Callable[[Term], Term]] = {
    "el": lambda a: a,
    "inc": lambda a: a + 1,
    "inv": operator.invert,
    "neg": operator.neg,
}


@RULES.add(spell("cs", " ".join(_CHANGES)))
def select(step: Step) -> None:
    step.give(bv.select(step.holds(), step[1], _CHANGES[step.mnemonic[2:]](step[2])))


@RULES.add("cinc cinv cneg")
def change_if(step: Step) -> None:
    step.give(bv.select(step.holds(), _CHANGES[step.mnemonic[1:]](step[1]), step[1]))


@RULES.add("cset csetm")
def set_if(step: Step) -> None:
    step.give(bv.extend(step.holds(), step.width, step.mnemonic == "csetm"))


@RULES.add("rmif")
def rotate_into_flags(step: Step) -> None:
    bits, mask = SHIFTS["ror"](step[0], step.number(1)), step.number(2)
    places = zip((3, 2, 1, 0), ("mi", "eq", "hs", "vs"))
    nzcv = [bits[bit] if mask >> bit & 1 else step.holds(name) for bit, name in places]
    step.set_flags(flags.from_nzcv(*nzcv))


@RULES.add("setf8 setf16")
def set_flags_from_narrow(step: Step) -> None:
    value, width = step[0], int(step.mnemonic[4:])
    sign, is_zero = value[width - 1], bv.eq(value[:width], 0)
    step.set_flags(flags.from_nzcv(sign, is_zero, step.holds("hs"), value[width] ^ sign))


def _multiply(step: Step, is_signed: bool, subtracts: bool) -> None:
    a, b, *addend = step.sources()
    product = bv.extend(a, step.width, is_signed) * bv.extend(b, step.width, is_signed)
    step.give(bv.total([-product if subtracts else product, *addend]))


RULES.add("mul madd")(partial(_multiply, is_signed=False, subtracts=False))
RULES.add("mneg msub")(partial(_multiply, is_signed=False, subtracts=True))
for _s, _signed in SIGNS:
    RULES.add(spell(_s, "mull maddl"))(partial(_multiply, is_signed=_signed, subtracts=False))
    RULES.add(spell(_s, "mnegl msubl"))(partial(_multiply, is_signed=_signed, subtracts=True))


@RULES.add("lsl lsr asr ror")
def shift(step: Step) -> None:
    value, amount = step[1], step[2][: step.width.bit_length() - 1]
    if amount.value is not None:
        step.give(SHIFTS[step.mnemonic](value, amount.value))
    elif step.mnemonic == "ror":
        step.give(bv.funnel_right(value, value, amount))
    else:
        shifts = {"lsl": operator.lshift, "lsr": operator.rshift, "asr": bv.ashr}
        step.give(shifts[step.mnemonic](value, amount))


@RULES.add("extr")
def extract_from_pair(step: Step) -> None:
    step.give(bv.concat([step[2], step[1]])[step.number(3) :][: step.width])


@RULES.add("sxtb sxth sxtw uxtb uxth")
def extend(step: Step) -> None:
    kept = step[1][: {"b": 8, "h": 16, "w": 32}[step.mnemonic[-1]]]
    step.give(bv.extend(kept, step.width, step.mnemonic[0] == "s"))


@RULES.add("sbfx ubfx")
def extract_field(step: Step) -> None:
    field = step[1][step.number(2) :][: step.number(3)]
    step.give(bv.extend(field, step.width, step.mnemonic[0] == "s"))


@RULES.add("sbfiz ubfiz")
def place_field(step: Step) -> None:
    field = step[1][: step.number(3)]
    step.give(bv.extend(field, step.width, step.mnemonic[0] == "s") << step.number(2))


def inserted(whole: Term, field: Term, start: int) -> Term:
    below, above = range(start), range(start + field.width, whole.width)
    low, high = ([whole[x.start : x.stop]] if x else [] for x in (below, above))
    return bv.concat([*low, field, *high])


@RULES.add("bfi")
def insert_field(step: Step) -> None:
    step.give(inserted(step[0], step[1][: step.number(3)], step.number(2)))


@RULES.add("bfc")
def clear_field(step: Step) -> None:
    step.give(inserted(step[0], bv.constant(0, step.number(2)), step.number(1)))


@RULES.add("bfxil")
def insert_low_field(step: Step) -> None:
    step.give(inserted(step[0], step[1][step.number(2) :][: step.number(3)], 0))


@RULES.add("movk")
def insert_constant(step: Step) -> None:
    step.give(inserted(step[0], bv.constant(step.number(1), 16), step.operands[1].amount))


@RULES.add(spell("crc32 crc32c", "b h w x"))
def checksum(step: Step) -> None:
    """Each bit that is shifted out adds a remainder of its own."""
    size = {"b": 8, "h": 16, "w": 32, "x": 64}[step.mnemonic[-1]]
    polynomial = 0x82F63B78 if step.mnemonic[:-1] == "crc32c" else 0xEDB88320
    mixed = bv.zext(step[1], 64) ^ bv.zext(step[2][:size], 64)
    parts, remainder = [(mixed >> size)[:32]], polynomial
    for bit in reversed(range(size)):
        parts.append(bv.select(mixed[bit], bv.constant(remainder, 32), 0))
        remainder = remainder >> 1 ^ polynomial * (remainder & 1)
    step.give(reduce(operator.xor, parts))
