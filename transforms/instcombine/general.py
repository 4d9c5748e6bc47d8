"""Constants, poison, phis and aggregates."""

from __future__ import annotations

from ir import keywords
from ir.values import Instruction, Poison, Value
from transforms.constants import splat_bits
from transforms.effects import BINARY, DIVISIONS
from transforms.folding import fold
from transforms.instcombine.rules import Rules, Site
from transforms.value_tracking import is_same, is_well_defined

rules = Rules()
_LONGEST_CYCLE = 16
_SAFE_ON_POISON = {*BINARY, *keywords.CASTS, "phi", "select", "getelementptr"} - {*DIVISIONS}


@rules.on()
def constant_operands(at: Site, each: Instruction) -> Value | None:
    """An operation on constants → its result."""
    return fold(at.module, each)


@rules.on(BINARY, keywords.CASTS, "icmp", "fcmp", "fneg", "extractelement", "getelementptr")
def poison_operand(at: Site, each: Instruction) -> Value | None:
    """op x, poison → poison."""
    return Poison(each.type) if any(isinstance(x, Poison) for x in each.operands) else None


@rules.on("freeze")
def freeze_of_defined_value(at: Site, freeze: Instruction) -> Value | None:
    """freeze x → x, if x is never poison or undef."""
    return freeze.operands[0] if is_well_defined(freeze.operands[0]) else None


@rules.on("phi")
def phi_of_one_value(at: Site, phi: Instruction) -> Value | None:
    """phi x, x, … → x."""
    first, *others = [value for value in phi.operands if value is not phi] or [Poison(phi.type)]
    return first if all(is_same(first, other) for other in others) else None


@rules.on("phi")
def phi_that_feeds_only_itself(at: Site, phi: Instruction) -> Value | None:
    """A cycle of instructions that nothing else uses is dead."""
    link = phi
    for _ in range(_LONGEST_CYCLE):
        if not at.body.has_one_use(link):
            break
        [link] = at.body.users(link)
        if link is phi:
            return Poison(phi.type)
        if link.opcode not in _SAFE_ON_POISON:
            break
    return None


@rules.on("getelementptr")
def address_with_no_offset(at: Site, address: Instruction) -> Value | None:
    """getelementptr p, 0 → p."""
    base, *indices = address.operands
    return base if base.type == address.type and all(splat_bits(x) == 0 for x in indices) else None


@rules.on("extractvalue")
def field_of_insertvalue(at: Site, field: Instruction) -> Value | None:
    """extractvalue (insertvalue s, x, i), j → x if i is j, and else that field of s."""
    match field.operands:
        case [Instruction(_, "insertvalue", [struct, member], indices=path)]:
            if path == field.indices:
                return member
            if any(i != j for i, j in zip(path, field.indices)):
                return at.update(field, struct)
    return None
