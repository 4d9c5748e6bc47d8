"""Binary operators and comparisons."""

from __future__ import annotations

from ir import keywords
from ir.values import Constant, Instruction, Poison, Undef, Value
from transforms.constants import integer, splat_bits, zero
from transforms.effects import BINARY
from transforms.folding import fold
from transforms.instcombine.operators import (
    COMMUTATIVE,
    is_either_zero,
    is_identity,
    is_negative_zero,
    opposite,
    swapped,
)
from transforms.instcombine.rules import Rules, Site
from transforms.value_tracking import has_integers, inverted, is_all_ones, width_of

rules = Rules()
_SHIFTS = ("shl", "lshr", "ashr")


def _complexity(value: Value) -> int:
    """LLVM's ranks, so that the same operand comes first."""
    if isinstance(value, Constant):
        return 0 if isinstance(value, Undef | Poison) else 1
    if not isinstance(value, Instruction):
        return 3
    is_negation = value.opcode == "sub" and splat_bits(value.operands[0]) == 0
    is_unary = value.opcode in keywords.CASTS or value.opcode == "fneg"
    return 2 if is_unary or is_negation or inverted(value) else 3


@rules.on(COMMUTATIVE, "icmp", "fcmp")
def simpler_operand_last(at: Site, each: Instruction) -> Value | None:
    """op 1, x → op x, 1. A cast, a negation or a not goes last too."""
    left, right = each.operands
    if _complexity(left) >= _complexity(right):
        return None
    each.predicate = swapped(each.predicate)
    return at.update(each, right, left)


@rules.on(BINARY)
def identity_operand(at: Site, each: Instruction) -> Value | None:
    """x + 0, x * 1, x & -1, x + -0.0 and the like → x."""
    return each.operands[0] if is_identity(each, each.operands[1]) else None


@rules.on("and", "mul", "or", _SHIFTS)
def absorbing_operand(at: Site, each: Instruction) -> Value | None:
    """x & 0, x * 0 and a shift of 0 → 0; x | -1 → -1."""
    operand = each.operands[0 if each.opcode in _SHIFTS else 1]
    if each.opcode == "or":
        return integer(each.type, -1) if is_all_ones(operand) else None
    return zero(each.type) if splat_bits(operand) == 0 else None


@rules.on("and", "or", "xor", "sub", "icmp")
def operand_with_itself(at: Site, each: Instruction) -> Value | None:
    """x & x and x | x → x; x ^ x and x - x → 0; x == x → true, and so on."""
    left, right = each.operands
    if left is not right:
        return None
    holds = each.predicate[-2:] in ("eq", "le", "ge")
    return left if each.opcode in ("and", "or") else integer(each.type, holds)


@rules.on("and", "or", "xor", "add")
def operand_with_its_inverse(at: Site, each: Instruction) -> Value | None:
    """x & ~x → 0; x | ~x, x ^ ~x and x + ~x → -1."""
    left, right = each.operands
    if inverted(right) is not left and inverted(left) is not right:
        return None
    return integer(each.type, 0 if each.opcode == "and" else -1)


@rules.on("add", "mul", "and", "or", "xor")
def reassociate_constants(at: Site, each: Instruction) -> Value | None:
    """(x op C) op D → x op (C op D)."""
    match each.operands:
        case [Instruction(_, each.opcode, [x, Constant() as first]) as inner, Constant() as second]:
            if both := fold(at.module, Instruction(each.type, each.opcode, [first, second])):
                each.flags &= inner.flags & {"nuw"} if each.opcode == "add" else frozenset()
                return at.update(each, x, both)
    return None


@rules.on("sub")
def subtract_constant(at: Site, each: Instruction) -> Value | None:
    """x - C → x + -C."""
    x, constant = each.operands
    negated = fold(at.module, Instruction(each.type, "sub", [zero(each.type), constant]))
    if negated is None:
        return None
    has_negation = splat_bits(constant) not in (None, 1 << width_of(x) - 1)
    return at.binary("add", x, negated, flags=each.flags & {"nsw"} if has_negation else ())


@rules.on("mul", "udiv", "urem")
def power_of_two_operand(at: Site, each: Instruction) -> Value | None:
    """x * 8 → x << 3; x udiv 8 → x >> 3; x urem 8 → x & 7."""
    x, bits = each.operands[0], splat_bits(each.operands[1])
    if bits is None or bits.bit_count() != 1:
        return None
    if each.opcode == "urem":
        return at.binary("and", x, integer(each.type, bits - 1))
    flags = each.flags - {"nsw"} if bits.bit_length() == width_of(x) else each.flags
    amount = integer(each.type, bits.bit_length() - 1)
    return at.binary("shl" if each.opcode == "mul" else "lshr", x, amount, flags=flags)


@rules.on("fsub")
def subtract_from_zero(at: Site, each: Instruction) -> Value | None:
    """-0.0 - x → fneg x, and so does 0.0 - x with nsz."""
    left, x = each.operands
    if not (is_either_zero(left) if "nsz" in each.flags else is_negative_zero(left)):
        return None
    return at.add(Instruction(each.type, "fneg", [x], flags=each.flags))


@rules.on("fneg")
def negate_twice(at: Site, each: Instruction) -> Value | None:
    """fneg (fneg x) → x."""
    match each.operands:
        case [Instruction(_, "fneg", [x])]:
            return x
    return None


@rules.on("xor")
def invert_comparison(at: Site, each: Instruction) -> Value | None:
    """not (x < y) → x >= y, if nothing else uses the comparison."""
    match inverted(each):
        case Instruction(_, "icmp" | "fcmp") as compare if at.body.has_one_use(compare):
            compare.predicate = opposite(compare)
            return compare
    return None


@rules.on("icmp")
def compare_with_bound(at: Site, compare: Instruction) -> Value | None:
    """x <= C → x < C + 1, and x >= C → x > C - 1. At the end of the range, a constant."""
    (x, constant), predicate = compare.operands, compare.predicate
    bits = splat_bits(constant)
    if bits is None or predicate in ("eq", "ne") or not has_integers(x):
        return None
    size = 1 << width_of(x)
    rank = bits ^ size // 2 if predicate[0] == "s" else bits
    if rank == (0 if predicate[1:] in ("lt", "ge") else size - 1):
        return integer(compare.type, predicate[2] == "e")
    if predicate[2] == "t":
        return None
    bound = integer(x.type, bits + 1 if predicate[1] == "l" else bits - 1)
    return at.icmp(predicate[:2] + "t", x, bound)
