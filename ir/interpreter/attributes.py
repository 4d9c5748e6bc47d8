"""What attributes and metadata promise about a value, and what a broken promise does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import and_

import numpy as np

from bv.arrays import Array, ones, wrap
from ir.interpreter import floats, integers
from ir.interpreter.context import Context
from ir.interpreter.lanes import Datum, Lanes, each_leaf, leaves_of
from ir.intervals import pairs
from ir.types import Type, allocation_size
from ir.values import Attributes

_FLOAT_CLASSES = {"snan": 1, "qnan": 2, "nan": 3, "all": 1023}
for _rank, _name in enumerate(("zero", "sub", "norm", "inf")):
    _negative, _positive = 32 >> _rank, 64 << _rank
    _FLOAT_CLASSES |= {f"n{_name}": _negative, f"p{_name}": _positive, _name: _negative | _positive}


def enforce(at: Context, value: Datum, attributes: Attributes, what: str) -> Datum:
    if not attributes:
        return value
    return each_leaf(lambda leaf: _enforce(at, leaf, attributes, what), value)


def _enforce(at: Context, value: Lanes, attributes: Attributes, what: str) -> Lanes:
    for name in ("range", "intervals"):
        if isinstance(bounds := attributes.get(name), tuple):
            outside = (_may_lie_outside(value, *interval) for interval in pairs(bounds))
            value = value.poisoned(reduce(and_, outside))
    if "nonnull" in attributes:
        value = value.poisoned(value.may_be(0))
    if isinstance(classes := attributes.get("nofpclass"), int | str):
        value = value.poisoned(floats.in_classes(value, class_mask(classes)).greatest != 0)
    align = attributes.get("align")
    align = align if isinstance(align, int) else 1
    if isinstance(size := attributes.get("dereferenceable"), int):
        _promise(at, value, size, align)
    if isinstance(size := attributes.get("dereferenceable_or_null"), int):
        _promise(at, value, size, align, value.bits[:, 0] != 0)
    if align > 1:
        value = value.poisoned(value.greatest % align != 0)
    if "noundef" in attributes:
        at.require_defined(value, what)
    return value


def _promise(at: Context, pointer: Lanes, size: Array, align: int, active: Array = True) -> None:
    """Code may read these bytes at will, so their ends count as needed, and no guard cuts them."""
    for contents, rows, offsets in at.reach(pointer, size, align, active):
        sizes = np.broadcast_to(size, len(at.inputs))[rows].astype(np.intp)
        for edge in (offsets, offsets + sizes - 1):
            contents.promised[at.inputs[rows][sizes > 0], edge[sizes > 0]] = True


def enforce_bundles(at: Context, operands: Sequence[Datum]) -> None:
    """Those of `llvm.assume`. Unlike an attribute, one that is broken is undefined at once."""
    for tag, bundled in at.instruction.bundled(operands):
        values = [leaf for each in bundled for leaf in leaves_of(each)]
        for value in values if tag == "noundef" else ():
            at.require_defined(value, "the assumed value")
        if tag not in _ASSUMPTIONS:
            continue
        for value in values:
            at.require_known(value, "the assumed value")
        pointer, *others = values
        _ASSUMPTIONS[tag](at, pointer, *(integers.resize(each, 64).bits for each in others))


def _assume_aligned(at: Context, pointer: Lanes, align: Array, offset: Array = 0) -> None:
    """Only null is aligned to what is no power of two."""
    address, below = pointer.bits - offset, align - 1
    is_broken = np.where(align & below, address, address & below) != 0
    at.stop(is_broken, "the pointer is not aligned as assumed")


def _assume_bytes(at: Context, pointer: Lanes, size: Array, may_be_null: bool = False) -> None:
    exempt = (size == 0) | (may_be_null & (pointer.bits == 0))
    _promise(at, pointer, size[:, 0], 1, ~exempt[:, 0])


def _assume_apart(at: Context, pointer: Lanes, other: Array) -> None:
    first, second = at.memory.find(pointer.bits)[0], at.memory.find(other)[0]
    at.stop((first == second) & (first != 0), "the pointers share their storage")


_ASSUMPTIONS: dict[str, Callable[..., None]] = {
    "align": _assume_aligned,
    "nonnull": lambda at, pointer: at.stop(pointer.bits == 0, "the pointer is null"),
    "dereferenceable": _assume_bytes,
    "dereferenceable_or_null": partial(_assume_bytes, may_be_null=True),
    "separate_storage": _assume_apart,
}


def _may_lie_outside(value: Lanes, low: int, high: int) -> Array:
    first, last = (wrap(bits - low, value.width) for bits in (value.least, value.greatest))
    return (last >= (high - low) & ones(value.width)) | (first > last)


def class_mask(classes: int | str) -> int:
    if isinstance(classes, int):
        return classes
    mask = 0
    for word in classes.split():
        mask |= int(word) if word.isdigit() else _FLOAT_CLASSES.get(word, 0)
    return mask


def copied_size(attributes: Attributes) -> int:
    """The bytes of a `byval` argument, of which the callee has its own copy."""
    type_ = attributes.get("byval")
    return allocation_size(type_) if isinstance(type_, Type) else 0
