"""Masked loads and stores, and the selects that follow them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice

from ir.types import VectorType
from ir.values import Instruction, Poison, Undef, Value
from transforms.constants import splat_bits, zero
from transforms.effects import intrinsic_of, is_removable
from transforms.instcombine.operators import is_negative_zero
from transforms.instcombine.rules import Rules, Site
from transforms.value_tracking import implies, is_same, width_of

rules = Rules()
_LOADS = ("masked.load", "masked.gather")
_FURTHEST_MOVE = 256


def _alignment(access: Instruction, pointer_position: int) -> int:
    align = access.argument_attributes[pointer_position].get("align")
    return align if isinstance(align, int) else 1


def _hidden_loads(select: Instruction) -> Iterator[tuple[Instruction, Value]]:
    """Each arm that is a load and reads nothing where the other arm is chosen, with that other."""
    condition, chosen, other = select.operands
    for load, rest, holds in ((chosen, other, True), (other, chosen, False)):
        if isinstance(load, Instruction) and intrinsic_of(load) in _LOADS:
            if implies(load.operands[1], condition, holds):
                yield load, rest


def _passing_through(at: Site, load: Instruction, value: Value) -> Instruction:
    """What was promised of the old pass-through need not hold for the new one."""
    load.flags, load.attributes, load.argument_attributes[2] = frozenset(), {}, {}
    return at.update(load, *load.operands[:2], value)


def _zeroing_load(at: Site, select: Instruction, is_zero: Callable[[Value], bool]) -> Value | None:
    for load, other in _hidden_loads(select):
        old = load.operands[2]
        # Other users of the load lose nothing when undef becomes zero.
        if is_zero(other) and (isinstance(old, Undef | Poison) or splat_bits(old) == 0):
            return _passing_through(at, load, zero(load.type))
    return None


@rules.on("select", sound=False)
def select_negative_zero_attribute(at: Site, select: Instruction) -> Value | None:
    """As select-negative-zero-nsz, but on the word of "no-signed-zeros-fp-math".

    The attribute speaks of arithmetic. A select only moves bits, which may be stored as they are.
    """
    if at.function.attributes.get("no-signed-zeros-fp-math") != "true":
        return None
    return _zeroing_load(at, select, is_negative_zero)


@rules.on("select")
def select_zero_into_load(at: Site, select: Instruction) -> Value | None:
    """select m, (masked load or gather on m), 0 → that load, with a zero pass-through."""
    return _zeroing_load(at, select, lambda value: splat_bits(value) == 0)


@rules.on("select")
def select_negative_zero_nsz(at: Site, select: Instruction) -> Value | None:
    """The same as select-zero-into-load for -0.0, if the select has nsz."""
    return _zeroing_load(at, select, is_negative_zero) if "nsz" in select.flags else None


@rules.on("select")
def select_arm_into_load(at: Site, select: Instruction) -> Value | None:
    """select m, (masked load on m), x → that load with pass-through x, if it has one use."""
    mask, load, other = select.operands
    if not isinstance(load, Instruction) or intrinsic_of(load) != "masked.load":
        return None
    if not is_same(load.operands[1], mask) or not at.body.has_one_use(load):
        return None
    if isinstance(other, Instruction):
        following = list(islice(at.body.following(load), _FURTHEST_MOVE))
        if select not in following:
            return None
        between = following[: following.index(select)]
        if other in between:
            # The load has to move down to where x is known, and must pass no write.
            if not all(map(is_removable, between)):
                return None
            at.body.erase(load)
            at.body.insert_before(select, [load])
    return _passing_through(at, load, other)


@rules.on("llvm.masked.load", "llvm.masked.gather")
def load_of_no_lanes(at: Site, load: Instruction) -> Value | None:
    """A masked load or gather with every lane off → its pass-through."""
    return load.operands[2] if splat_bits(load.operands[1]) == 0 else None


@rules.on("llvm.masked.store", "llvm.masked.scatter")
def store_of_no_lanes(at: Site, store: Instruction) -> Value | None:
    """A masked store or scatter with every lane off → nothing."""
    return Poison(store.type) if splat_bits(store.operands[2]) == 0 else None


@rules.on("llvm.masked.gather")
def gather_from_one_address(at: Site, gather: Instruction) -> Value | None:
    """A gather of every lane from a splat of one address → a splat of one load."""
    pointers, mask, _ = gather.operands
    match pointers:
        case Instruction(_, "shufflevector", [source, _]) if set(pointers.indices) == {0}:
            if splat_bits(mask) == 1 and isinstance(gather.type, VectorType):
                value = at.load(gather.type.element, at.extract(source, 0), _alignment(gather, 0))
                return at.splat(value, gather.type)
    return None


@rules.on("llvm.masked.load", "llvm.masked.store")
def access_of_every_lane(at: Site, access: Instruction) -> Value | None:
    """A masked load or store with every lane on → a plain one."""
    position = 0 if intrinsic_of(access) == "masked.load" else 1
    pointer, mask = access.operands[position : position + 2]
    data = access.operands[0 if position else 2]
    # Where lanes are not whole bytes, a plain store would not keep the rest of the last byte.
    if splat_bits(mask) != 1 or width_of(data) % 8:
        return None
    align = _alignment(access, position)
    return at.store(data, pointer, align) if position else at.load(data.type, pointer, align)
