"""Finds the inputs on which a function breaks a promise that its attributes newly make.

The interpreter itself enforces those on values, `noalias`, and that nothing is written.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from bv.arrays import Array
from difftest.check.refinement.outside import argument_attributes, effects, stated, title
from difftest.check.refinement.stand_ins import KNOWN_TO_PASSES
from difftest.emulator import BUFFERS
from difftest.inputs.batch import Buffer, Inputs
from ir.interpreter import Contents, Lanes, Outcome, Status, vectors
from ir.interpreter.calls import Call
from ir.interpreter.effects import READ, WRITE, allowed_access, effects_of
from ir.interpreter.memory import windows
from ir.interpreter.provenance import has_pointers
from ir.printer import quote_name
from ir.types import PTR
from ir.values import Attributes, Function, Instruction

Broken = Iterator[tuple[Array, str]]
"""Masks of inputs, each with what they show."""


class Promises:
    def __init__(self, before: Function, after: Function) -> None:
        self._before, self._after = before, after
        self._added = after.attributes.keys() - before.attributes.keys()

    def broken(self, inputs: Inputs, new: Outcome, calls: Sequence[Call], rows: Array) -> Broken:
        """`calls` are the old function's, of whose inputs these are the `rows`."""
        returned = new.status == Status.FINISHED
        if "noreturn" in self._added:
            yield returned, "it is now noreturn, and returns"
        if "willreturn" in self._added:
            yield new.status == Status.TRAPPED, "it is now willreturn, and does not return"
        pointers = {
            number: vectors.join(*(leaf for leaf in parts if leaf.width == 64))
            for number, parts in enumerate(inputs.arguments)
            if has_pointers(self._after.arguments[number].type)
        }
        for contents in new.memory:
            homes = {number: _points_into(x, contents) for number, x in pointers.items()}
            yield from self._accesses(contents, homes)
            for number in (n for n in homes if self._is_newly_kept(n)):
                yield from self._captures(number, _alone(homes, number), contents, inputs, new)
        for number, parts in enumerate(inputs.arguments):
            if self._is_new(number, "returned"):
                for given, got in zip(parts, new.result):
                    differs = (given.exact & got.exact & (given.bits != got.bits)).any(axis=1)
                    yield differs, f"{self._name(number)} is now marked as returned, and is not"
        sites = dict[Instruction, list[Call]]()
        for call in calls:
            sites.setdefault(call.instruction, []).append(call)
        for some in sites.values():
            for why in self._broken_by(some[0]):
                yield np.isin(rows, np.concatenate([each.inputs for each in some])), why

    def _is_new(self, number: int, name: str) -> bool:
        old, new = (x.arguments[number].attributes for x in (self._before, self._after))
        return name in new and name not in old

    def _is_newly_kept(self, number: int) -> bool:
        old, new = (x.arguments[number].attributes for x in (self._before, self._after))
        return _is_not_captured(new) and not _is_not_captured(old)

    def _name(self, number: int) -> str:
        return f"%{quote_name(self._after.arguments[number].name)}"

    def _accesses(self, contents: Contents, homes: dict[int, Array]) -> Broken:
        old, new = (effects_of(x.attributes) for x in (self._before, self._after))
        is_passed = np.any([np.zeros(len(contents.read), bool), *homes.values()], axis=0)
        for access, used, verb in (
            (READ, contents.read, "read"),
            (WRITE, contents.written, "write"),
        ):
            if old.arguments & ~new.arguments & access and contents.writable:
                yield (
                    used.any(axis=1) & is_passed,
                    f"it is now said not to {verb} through its arguments, and does",
                )
            if old.other & ~new.other & access and contents.writable:
                yield (
                    used.any(axis=1) & ~is_passed,
                    f"it is now said not to {verb} other memory, and does",
                )
        for number in homes:
            old_access, new_access = (
                allowed_access(x.arguments[number].attributes) for x in (self._before, self._after)
            )
            if old_access & ~new_access & READ:
                is_read = contents.read.any(axis=1) & _alone(homes, number)
                yield is_read, f"{self._name(number)} is now said not to be read through, and is"

    def _captures(
        self, number: int, rows: Array, home: Contents, inputs: Inputs, new: Outcome
    ) -> Broken:
        if not rows.any():
            return
        why = f"{self._name(number)} is now said not to be captured, and is "
        if self._after.signature.result == PTR:
            yield rows & _points_into(new.result[0], home), why + "returned"
        for contents in (x for x in new.memory if x.size >= 8 and x.written.any()):
            words = np.ascontiguousarray(windows(contents.bytes.bits, 8)).view(np.uint64)[:, :, 0]
            is_stored = windows(contents.written, 8).all(axis=2)
            yield (
                rows & (is_stored & (words == inputs.arguments[number][0].bits[:, :1])).any(axis=1),
                why + "stored",
            )

    def _broken_by(self, call: Call) -> Iterator[str]:
        words, callee = stated(call.instruction), title(call.instruction)
        if KNOWN_TO_PASSES in words or not callee.startswith("@") or not call.is_required:
            return
        its = effects(call.instruction)
        old, new = (effects_of(x.attributes) for x in (self._before, self._after))
        if any(x & was & ~now for x, was, now in list(zip(its, old, new))[1:]):
            yield f"it is now said to leave alone memory that {callee} may use"
        # A function that must make progress, and writes nothing, has to return.
        for promise in sorted(self._added & {"nounwind", *["willreturn"] * its.writes} - words):
            yield f"it is now {promise}, and calls {callee}, which is not"
        passed = zip(call.instruction.operands, argument_attributes(call.instruction))
        for operand, attributes in passed if its.writes else ():
            if operand in self._before.arguments and not _is_not_captured(attributes):
                number = self._before.arguments.index(operand)
                if self._is_newly_kept(number):
                    name = self._name(number)
                    yield f"{name} is now said not to be captured, and {callee} may keep it"


def _is_not_captured(attributes: Attributes) -> bool:
    return "nocapture" in attributes or attributes.get("captures") == "none"


def _points_into(pointer: Lanes, contents: Contents) -> Array:
    """It may lie outside, and be brought back by an offset."""
    if contents.address in BUFFERS:
        is_near = Buffer("", contents.address, contents.bytes.bits).is_near(pointer.bits)
    else:
        is_near = pointer.bits - contents.address <= contents.size
    return (is_near & ~pointer.poison).any(axis=1)


def _alone(homes: dict[int, Array], number: int) -> Array:
    """The inputs in which no other argument leads to the object."""
    return homes[number] & (np.sum(list(homes.values()), axis=0) == 1)
