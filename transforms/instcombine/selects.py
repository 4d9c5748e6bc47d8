"""Selects. One hides poison in the arm that it passes over, and so must what replaces it."""

from __future__ import annotations

from ir import keywords
from ir.types import I1, VectorType, with_element
from ir.values import Constant, Instruction, Poison, Scalar, Undef, Value
from transforms.constants import integer, lanes_of, splat_bits
from transforms.effects import BINARY, DIVISIONS, is_lanewise
from transforms.instcombine.operators import (
    COMMUTATIVE,
    identity_bits,
    is_identity,
    opposite,
    other_operand,
)
from transforms.instcombine.rules import Rules, Site
from transforms.value_tracking import (
    has_integers,
    inverted,
    is_all_ones,
    is_never_nan,
    is_same,
    is_well_defined,
    width_of,
)

rules = Rules()
_SPECULATED = BINARY - {*DIVISIONS, "fdiv", "frem"}
_ABOUT_VALUES = frozenset({"nnan", "ninf", "nsz"})


@rules.on("select")
def select_on_constant(at: Site, select: Instruction) -> Value | None:
    """select true, x, y → x, and likewise for false, undef and poison."""
    condition, chosen, other = select.operands
    if isinstance(condition, Undef | Poison):
        return Poison(select.type) if isinstance(condition, Poison) else other
    bits = splat_bits(condition)
    return None if bits is None else chosen if bits else other


@rules.on("select")
def select_of_equal_arms(at: Site, select: Instruction) -> Value | None:
    """select c, x, x → x."""
    _, chosen, other = select.operands
    return chosen if is_same(chosen, other) else None


@rules.on("select")
def select_of_undefined_arm(at: Site, select: Instruction) -> Value | None:
    """select c, x, poison → x. An undef arm goes only if x cannot be poison."""
    for kept, lost in (select.operands[1:], select.operands[:0:-1]):
        if isinstance(lost, Poison) or (isinstance(lost, Undef) and is_well_defined(kept)):
            return kept
    return None


@rules.on("select")
def select_on_inverse(at: Site, select: Instruction) -> Value | None:
    """select (not c), x, y → select c, y, x."""
    plain = inverted(select.operands[0])
    return None if plain is None or _is_logical(select) else _turned(at, select, plain)


def _is_logical(select: Instruction) -> bool:
    """`select c, x, false` and `select c, true, x` are LLVM's and and or that stop poison."""
    condition, chosen, other = select.operands
    return select.type == condition.type and (splat_bits(other) == 0 or is_all_ones(chosen))


def _turned(at: Site, select: Instruction, opposite_condition: Value) -> Instruction:
    select.metadata = tuple(pair for pair in select.metadata if pair[0] != "!prof")
    return at.update(select, opposite_condition, *select.operands[:0:-1])


@rules.on("select")
def select_on_constant_mask(at: Site, select: Instruction) -> Value | None:
    """A select whose mask is a constant → a shuffle."""
    condition, chosen, other = select.operands
    lanes = lanes_of(condition)
    if not lanes or not isinstance(condition.type, VectorType) or condition.type.scalable:
        return None
    if not all(isinstance(lane, Scalar | Undef | Poison) for lane in lanes):
        return None
    mask = (n if splat_bits(lane) == 1 else n + len(lanes) for n, lane in enumerate(lanes))
    return at.shuffle(chosen, other, mask)


@rules.on("select")
def select_of_one_and_zero(at: Site, select: Instruction) -> Value | None:
    """select c, 1, 0 → zext c, and select c, -1, 0 → sext c, in either order."""
    condition, chosen, other = select.operands
    if not has_integers(select) or condition.type != with_element(select.type, I1):
        return None
    for one, nought in ((chosen, other), (other, chosen)):
        if splat_bits(nought) == 0 and (splat_bits(one) == 1 or is_all_ones(one)):
            source = condition if one is chosen else at.invert(condition)
            return at.cast("zext" if splat_bits(one) == 1 else "sext", source, select.type)
    return None


@rules.on("select")
def logical_select_as_bitwise(at: Site, select: Instruction) -> Value | None:
    """select c, x, false → and c, x; select c, true, x → or c, x; if x cannot be poison."""
    condition, chosen, other = select.operands
    if select.type != condition.type:
        return None
    if splat_bits(other) == 0 and is_well_defined(chosen):
        return at.binary("and", condition, chosen)
    if splat_bits(chosen) == 1 and is_well_defined(other):
        return at.binary("or", condition, other)
    return None


@rules.on("select")
def select_within_select(at: Site, select: Instruction) -> Value | None:
    """select c, (select c, x, y), z → select c, x, z, and likewise in the other arm."""
    operands = list(select.operands)
    for side in (1, 2):
        match operands[side]:
            case Instruction(_, "select", inner) if inner[0] is operands[0]:
                operands[side] = inner[side]
                return at.update(select, *operands)
    return None


@rules.on("select")
def select_of_compared_values(at: Site, select: Instruction) -> Value | None:
    """select (x < y), x, y → min x, y, and so on; select (x == y), x, y → y."""
    condition, chosen, other = select.operands
    if not isinstance(condition, Instruction) or condition.opcode != "icmp":
        return None
    (x, y), predicate = condition.operands, condition.predicate
    if not has_integers(select) or x.type != select.type:
        return None
    if x is other and x is not chosen:
        chosen, other, predicate = other, chosen, opposite(condition)
    if x is not chosen or not _is_bound(predicate, y, other):
        return None
    if predicate in ("eq", "ne"):
        return other if predicate == "eq" else chosen
    name = f"llvm.{predicate[0]}{'min' if predicate[1] == 'l' else 'max'}"
    return at.intrinsic(name, select.type, [x, other])


def _is_bound(predicate: str, compared: Value, arm: Value) -> bool:
    """x < 8 may have been written for x <= 7."""
    limit, bound = splat_bits(compared), splat_bits(arm)
    if limit is None or bound is None or predicate in ("eq", "ne"):
        return compared is arm or (is_same(compared, arm) and is_well_defined(arm))
    bias = 1 << width_of(arm) - 1 if predicate[0] == "s" else 0
    step = -1 if predicate[1:] in ("lt", "ge") else 1
    return is_well_defined(arm) and (bound ^ bias) - (limit ^ bias) in (0, step)


@rules.on("select")
def select_on_identity(at: Site, select: Instruction) -> Value | None:
    """select (x == 0), (y + x), z → select (x == 0), y, z, for any operator's identity."""
    operands = list(select.operands)
    match operands[0]:
        case Instruction(_, "icmp" | "fcmp", [x, constant], predicate="eq" | "oeq"):
            side = 1
        case Instruction(_, "icmp" | "fcmp", [x, constant], predicate="ne" | "une"):
            side = 2
        case _:
            return None
    operation = operands[side]
    if not isinstance(operation, Instruction) or operation.opcode not in BINARY:
        return None
    left, right = operation.operands
    if right is not x and (left is not x or operation.opcode not in COMMUTATIVE):
        return None
    # The two zeros are equal, and only one of them is the identity.
    if not is_identity(operation, constant) or (
        operation.opcode in ("fadd", "fsub") and "nsz" not in operation.flags
    ):
        return None
    operands[side] = left if right is x else right
    return at.update(select, *operands)


@rules.on("select")
def select_of_like_operations(at: Site, select: Instruction) -> Value | None:
    """select c, (op a, x), (op a, y) → op a, (select c, x, y), and likewise for casts."""
    condition, first, second = select.operands
    if not isinstance(first, Instruction) or not isinstance(second, Instruction):
        return None
    if first.opcode != second.opcode or first.opcode not in {*_SPECULATED, *keywords.CASTS, "fneg"}:
        return None
    if not (is_lanewise(first) and at.body.has_one_use(first) and at.body.has_one_use(second)):
        return None
    for others in [second.operands, second.operands[::-1]][: 1 + (first.opcode in COMMUTATIVE)]:
        pairs = list(zip(first.operands, others))
        if sum(not is_same(x, y) for x, y in pairs) == 1 and pairs[0][0].type == pairs[0][1].type:
            operands = [x if is_same(x, y) else at.select(condition, x, y) for x, y in pairs]
            made = at.like(first, select.type, operands)
            made.flags, made.metadata = first.flags & second.flags, ()
            return made
    return None


@rules.on("select")
def select_into_operator(at: Site, select: Instruction) -> Value | None:
    """select m, (op a, x), a → op a, (select m, x, identity), but not for division."""
    mask, chosen, other = select.operands
    for operation, kept in ((chosen, other), (other, chosen)):
        if not isinstance(operation, Instruction) or operation.opcode not in _SPECULATED:
            continue
        x, bits = other_operand(operation, kept), identity_bits(operation)
        if x is None or bits is None or isinstance(kept, Constant):
            continue
        if not at.body.has_one_use(operation) or not _is_worth_selecting(x, bits):
            continue
        flags, select_flags = operation.flags, frozenset[str]()
        if width_of(select) == 1:
            flags -= {"nsw"}  # As a signed number, the identity of mul is -1 there.
        if operation.opcode in keywords.FLOAT_BINARY:
            # Arithmetic may change the bits of a NaN, which the select would have kept.
            if "nnan" not in select.flags and not is_never_nan(kept):
                continue
            flags -= _ABOUT_VALUES - select.flags
            select_flags = _flags_for_operand(select, operation)
            bits = 0 if operation.opcode == "fadd" and "nsz" in select.flags else bits
        arms = [x, integer(select.type, bits)][:: 1 if operation is chosen else -1]
        inner = at.select(mask, arms[0], arms[1], operation.name, select_flags)
        return at.binary(operation.opcode, kept, inner, flags=flags)
    return None


def _is_worth_selecting(operand: Value, identity: int) -> bool:
    """Between two constants, only if that select will become an extension of the mask."""
    if not isinstance(operand, Constant):
        return True
    both = {splat_bits(operand), identity}
    return has_integers(operand) and both in ({0, 1}, {0, (1 << width_of(operand)) - 1})


def _flags_for_operand(select: Instruction, operation: Instruction) -> frozenset[str]:
    """An infinite operand may give a NaN, so a finite result alone does not rule one out."""
    is_finite = "ninf" in operation.flags or select.flags >= {"nnan", "ninf"}
    return select.flags | {"ninf"} if is_finite else select.flags - {"ninf"}


@rules.on("select")
def select_on_strict_comparison(at: Site, select: Instruction) -> Value | None:
    """select (a != b), x, y → select (a == b), y, x, and likewise for <= and >=."""
    match select.operands[0]:
        case Instruction(_, "icmp", predicate="ne" | "ule" | "uge" | "sle" | "sge") as compare:
            if at.body.has_one_use(compare) and not _is_logical(select):
                compare.predicate = opposite(compare)
                return _turned(at, select, compare)
    return None
