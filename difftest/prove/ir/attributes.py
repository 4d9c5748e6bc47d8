"""What attributes and metadata promise about a value, and what a broken promise does."""

from __future__ import annotations

from collections.abc import Sequence

import bv
from bv import TRUE
from difftest.prove.behaviour import Datum, Lane, Unproved
from difftest.prove.ir import float_bits, lanes
from difftest.prove.ir.context import Context
from difftest.prove.ir.lanes import Row
from difftest.prove.ir.pointers import advanced
from ir.interpreter.attributes import class_mask
from ir.intervals import exact_bounds, pairs
from ir.values import Attributes

ABOUT_VALUES = {
    *("range", "intervals", "nonnull", "nofpclass", "align", "noundef"),
    *("dereferenceable", "dereferenceable_or_null"),
}
_ASSUMED = ("align", "nonnull", "dereferenceable", "dereferenceable_or_null", "noundef")


def enforce(at: Context, value: Datum, attributes: Attributes) -> Datum:
    if ABOUT_VALUES.isdisjoint(attributes):
        return value
    return tuple(tuple(_enforce(at, x, attributes) for x in at.run.settled(row)) for row in value)


def _enforce(at: Context, lane: Lane, attributes: Attributes) -> Lane:
    bits, broken = lane.bits, []
    if bounds := exact_bounds(attributes):
        broken.append(~bv.any_of(bv.ult(bits - low, high - low) for low, high in pairs(bounds)))
    if "nonnull" in attributes:
        broken.append(bv.eq(bits[:64], 0))
    if isinstance(classes := attributes.get("nofpclass"), int | str):
        broken.append(float_bits.in_classes(class_mask(classes), bits))
    alignment = stated if isinstance(stated := attributes.get("align"), int) else 1
    if alignment > 1:
        broken.append(at.objects.is_misaligned(lane, alignment))
    lane = lanes.poisoned(lane, bv.any_of(broken))
    if attributes.keys() & {"noundef", "dereferenceable", "dereferenceable_or_null"}:
        lane = Lane(at.run.defined(lane))
    if isinstance(size := attributes.get("dereferenceable"), int):
        at.objects.require(lane, size, alignment, writes="writable" in attributes)
    if isinstance(size := attributes.get("dereferenceable_or_null"), int):
        at.objects.require(lane, size, alignment, bv.ne(bits[:64], 0))
    return lane


def assume(at: Context, condition: Row, *bundled: Row) -> None:
    """Unlike an attribute, a bundle that is broken is undefined at once."""
    at.run.forbid(~at.run.defined(condition[0]))
    for tag, operands in at.instruction.bundled(bundled):
        if tag in _ASSUMED and all(isinstance(x, Lane) for row in operands for x in row):
            _assume_bundle(at, tag, [Lane(at.run.defined(x)) for row in operands for x in row])
        elif at.run.is_target and tag != "ignore":
            raise Unproved(f"the assumption '{tag}' is not modelled")


def _assume_bundle(at: Context, tag: str, operands: Sequence[Lane]) -> None:
    if tag == "noundef":
        return
    pointer, numbers = operands[0], [bv.zext(each.bits, 64) for each in operands[1:]]
    address = pointer.bits[:64]
    if tag == "nonnull":
        at.run.forbid(bv.eq(address, 0))
    elif (amount := numbers[0].value) is None or (tag == "align" and amount.bit_count() != 1):
        if at.run.is_target:
            raise Unproved(f"the assumption '{tag}' is not modelled")
    elif tag == "align":
        at.objects.require_aligned(
            advanced(pointer, -numbers[1] if numbers[1:] else 0), amount, TRUE
        )
    elif amount:
        at.objects.require(pointer, amount, 1, bv.ne(address, 0) if "null" in tag else TRUE)
