"""Casts, and the operations between them."""

from __future__ import annotations

from ir.values import Constant, Instruction, Value
from transforms.constants import integer, splat_bits
from transforms.instcombine.rules import Rules, Site
from transforms.value_tracking import width_of

rules = Rules()
_EXTENSIONS = ("zext", "sext")


@rules.on("bitcast")
def bitcast_chain(at: Site, cast: Instruction) -> Value | None:
    """bitcast (bitcast x) → bitcast x, and a bitcast to the same type → x."""
    match cast.operands:
        case [x] if x.type == cast.type:
            return x
        case [Instruction(_, "bitcast", [x])]:
            return at.cast("bitcast", x, cast.type)
    return None


@rules.on("bitcast")
def load_as_its_bitcast(at: Site, cast: Instruction) -> Value | None:
    """bitcast (load p) → a load of that type, if nothing else uses the load."""
    match cast.operands:
        case [Instruction(_, "load", [pointer]) as load] if at.body.has_one_use(load):
            if not load.flags and width_of(load) % 8 == 0 == width_of(cast) % 8:
                made = at.like(load, cast.type, [pointer], cast.name)
                made.attributes = {}
                at.body.insert_before(load, [at.output.pop()])
                return made
    return None


@rules.on(_EXTENSIONS, "trunc", "fpext")
def cast_in_two_steps(at: Site, cast: Instruction) -> Value | None:
    """Two extensions of one kind, two truncations, or sext (zext x) → one cast."""
    match cast.opcode, cast.operands:
        case "sext", [Instruction(_, "zext", [x])]:
            return at.cast("zext", x, cast.type)
        case _, [Instruction(_, cast.opcode, [x])]:
            return at.cast(cast.opcode, x, cast.type)
    return None


@rules.on("sitofp", "uitofp")
def convert_an_extension(at: Site, cast: Instruction) -> Value | None:
    """sitofp (sext x) → sitofp x; sitofp (zext x) and uitofp (zext x) → uitofp x."""
    match cast.opcode, cast.operands:
        case _, [Instruction(_, "zext", [x])]:
            return at.cast("uitofp", x, cast.type)
        case "sitofp", [Instruction(_, "sext", [x])]:
            return at.cast("sitofp", x, cast.type)
    return None


@rules.on(_EXTENSIONS)
def extend_a_sign_test(at: Site, cast: Instruction) -> Value | None:
    """sext (x < 0) → ashr x, 31, and zext (x < 0) → lshr x, 31, if that has the type of x."""
    match cast.operands:
        case [Instruction(_, "icmp", [x, bound], predicate="slt")] if splat_bits(bound) == 0:
            if x.type == cast.type:
                shift = "ashr" if cast.opcode == "sext" else "lshr"
                return at.binary(shift, x, integer(x.type, width_of(x) - 1))
    return None


@rules.on("trunc", "fptrunc")
def truncate_an_extension(at: Site, cast: Instruction) -> Value | None:
    """trunc (ext x) → x, or one cast of x."""
    match cast.operands:
        case [Instruction(_, "zext" | "sext" | "fpext" as extension, [x])]:
            # half and bfloat are equally wide, and no cast leads from one to the other.
            if x.type == cast.type or width_of(x) != width_of(cast):
                opcode = extension if width_of(x) < width_of(cast) else cast.opcode
                return at.cast(opcode, x, cast.type)
    return None


@rules.on("zext")
def extend_a_truncation(at: Site, cast: Instruction) -> Value | None:
    """zext (trunc x) → x & mask, if that has the type of x."""
    match cast.operands:
        case [Instruction(_, "trunc", [x]) as narrow] if x.type == cast.type:
            if "nuw" in narrow.flags:
                return x
            return at.binary("and", x, integer(x.type, (1 << width_of(narrow)) - 1))
    return None


@rules.on("trunc")
def truncate_an_operation(at: Site, cast: Instruction) -> Value | None:
    """trunc (op (ext x), y) → op x, (trunc y), where high bits do not reach low ones."""

    def narrows_freely(value: Value) -> bool:
        if isinstance(value, Instruction) and value.opcode in _EXTENSIONS:
            return value.operands[0].type == cast.type
        return isinstance(value, Constant)

    match cast.operands:
        case [Instruction(_, "add" | "sub" | "mul" | "and" | "or" | "xor") as wide]:
            if at.body.has_one_use(wide) and any(map(narrows_freely, wide.operands)):
                left, right = (at.cast("trunc", x, cast.type) for x in wide.operands)
                return at.binary(wide.opcode, left, right)
    return None


@rules.on("icmp")
def compare_extended_mask(at: Site, compare: Instruction) -> Value | None:
    """(ext m) != 0 and (sext m) < 0 → m; (ext m) == 0 → not m; for m of i1."""
    match compare.operands:
        case [Instruction(_, "zext" | "sext" as extension, [mask]), constant]:
            if mask.type == compare.type and splat_bits(constant) == 0:
                if compare.predicate == "ne" or (compare.predicate, extension) == ("slt", "sext"):
                    return mask
                return at.invert(mask) if compare.predicate == "eq" else None
    return None
