"""What an operation can see and do besides computing: stop inputs, and reach memory."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from bv.arrays import Array
from ir.interpreter import vectors
from ir.interpreter.aliasing import Tracker
from ir.interpreter.lanes import POISON, Datum, Lanes, rearrange
from ir.interpreter.memory import Contents, Memory, is_local
from ir.interpreter.progress import Progress, Status, Stop
from ir.interpreter.trace import Trace
from ir.semantics import REFERENCE, Semantics
from ir.site import Site
from ir.types import PTR
from ir.values import Instruction, Poison, Scalar, Undef, Zero


@dataclass(slots=True)
class Context(Site):
    """Some inputs of a batch, which are all at the same instruction."""

    progress: Progress
    memory: Memory
    inputs: Array
    """Which input each row of a value belongs to."""
    instruction: Instruction
    depth: int = 0
    """How many calls are under way."""
    semantics: Semantics = REFERENCE
    tracker: Tracker | None = None
    trace: Trace | None = None

    def only(self, rows: Array) -> Context:
        return replace(self, inputs=self.inputs[rows])

    def stop(self, mask: Array, reason: str, status: Status = Status.UNDEFINED) -> None:
        """Stops the inputs in whose row any element of the mask is set."""
        if np.count_nonzero(mask):
            rows = mask if mask.ndim == 1 else mask.any(axis=1)
            is_certain = status == Status.UNDEFINED and _fails_on_constants(self.instruction)
            why = Stop(status, reason, self.instruction.location, is_certain)
            self.progress.stop(self.inputs[rows], why)

    def stop_all(self, reason: str, status: Status = Status.UNDEFINED) -> None:
        self.stop(np.ones(len(self.inputs), bool), reason, status)

    def require_defined(self, value: Lanes, what: str, active: Array = True) -> None:
        if value.marks is not None:
            self.stop(value.poison & active, f"{what} is poison")
            self.stop((value.undef != 0) & active, f"{what} is undef")

    def require_known(self, value: Lanes, what: str, active: Array = True) -> None:
        self.require_defined(value, what, active)
        if value.unknown is not None:
            self.stop(value.has_unknown & active, f"{what} has several values", Status.UNDECIDED)

    def reach(
        self, pointer: Lanes, size: Array, align: int, active: Array = True
    ) -> list[tuple[Contents, Array, Array]]:
        """Checks an access by the active rows. Gives each object, its rows, and their offsets."""
        addresses = pointer.bits[:, 0]
        self.progress.work += 1
        if pointer.unknown is pointer.marks is None and active is True and isinstance(size, int):
            if found := self._reach_one_object(addresses, size, align):
                return [found]
        active = active & self.progress.running(self.inputs)
        if pointer.unknown is not None:
            self.require_known(
                pointer, "the address", (active & pointer.has_unknown[:, 0])[:, None]
            )
            active &= self.progress.running(self.inputs)
        numbers, offsets, sizes = self.memory.find(addresses)
        outside = (offsets > sizes) | (sizes - offsets < size)
        misaligned = addresses % align != 0
        bad = active & (outside | misaligned | pointer.poison[:, 0])
        if bad.any():
            inputs = self.inputs[bad]
            self.progress.bad_address[inputs] = addresses[bad]
            self.progress.bad_size[inputs] = np.broadcast_to(size, bad.shape)[bad]
            self.progress.bad_alignment[inputs] = align
            self.stop(bad & outside, "the access is out of bounds")
            self.stop(bad & misaligned, "the access is misaligned")
            self.stop(bad, "the address is poison")
        reached = []
        for contents, rows in self.memory.objects(numbers, active & ~bad):
            contents.alignment = max(contents.alignment, align)
            dead = ~contents.alive[self.inputs[rows]]
            if dead.any():
                self.only(rows).stop(dead, "the object's lifetime is over")
            reached.append((contents, rows, offsets[rows].astype(np.intp)))
        return reached

    def _reach_one_object(
        self, addresses: Array, size: int, align: int
    ) -> tuple[Contents, Array, Array] | None:
        """Most often each input makes a valid access to the same object, which is quick to see."""
        contents = self.memory.object_around(int(addresses[0])) if len(addresses) else None
        if contents is None or np.count_nonzero(self.progress.status[self.inputs]):
            return None
        offsets = addresses - contents.address
        if int(offsets.max()) + size > contents.size or np.count_nonzero(addresses & align - 1):
            return None
        if is_local(contents.address) and not contents.alive[self.inputs].all():
            return None
        contents.alignment = max(contents.alignment, align)
        return contents, np.arange(len(addresses)), offsets.view(np.intp)

    def read(self, pointer: Lanes, size: int, align: int, active: Array = True) -> Lanes:
        """Bytes, which mean nothing in the rows that are inactive or stopped."""
        data = None
        for contents, rows, offsets in self.reach(pointer, size, align, active):
            self._keep_promises(contents, rows, offsets, size, is_write=False)
            self._tell(rows, pointer, size, is_write=False)
            part = contents.load(self.inputs[rows], offsets, size)
            if len(rows) == len(self.inputs):
                return part
            data = with_rows(data or Lanes.blank(8, (len(self.inputs), size)), rows, part)
        return data or Lanes.blank(8, (len(self.inputs), size))

    def write(
        self,
        pointer: Lanes,
        data: Lanes,
        align: int,
        active: Array = True,
        shown: Lanes | None = None,
    ) -> None:
        """Writes bytes; or `shown` in their place, to an object that outlives the function."""
        for contents, rows, offsets in self.reach(pointer, data.count, align, active):
            if not contents.writable:
                self.only(rows).stop_all("the memory is constant")
                continue
            self._keep_promises(contents, rows, offsets, data.count, is_write=True)
            self._tell(rows, pointer, data.count, is_write=True)
            source = data if shown is None or is_local(contents.address) else shown
            contents.store(self.inputs[rows], offsets, rows_of(source, rows))

    def _tell(self, rows: Array, pointer: Lanes, size: int, *, is_write: bool) -> None:
        if self.trace and self.trace.observer:
            self.trace.observer.accessed(self.inputs[rows], rows_of(pointer, rows), size, is_write)

    def _keep_promises(
        self, contents: Contents, rows: Array, offsets: Array, size: int, *, is_write: bool
    ) -> None:
        if self.tracker is None:
            return
        if claims := self.tracker.promises.claims(self.instruction, is_write):
            for broken, why in self.tracker.note(
                claims, contents, self.inputs[rows], offsets, size
            ):
                self.only(rows).stop(broken, why)

    def allocate(self, owner: Hashable, size: int) -> Lanes:
        contents = self.memory.allocate((self.depth, owner), size, self.inputs)
        self.forget(contents, self.inputs)
        return Lanes(64, np.full((len(self.inputs), 1), contents.address, np.uint64))

    def forget(self, contents: Contents, inputs: Array) -> None:
        """An object that begins a new life may hold other types."""
        if self.tracker is not None:
            self.tracker.forget(contents, inputs)


def _fails_on_constants(instruction: Instruction) -> bool:
    """Whether the operand that can make it undefined is the same for every input."""
    if instruction.opcode in ("udiv", "sdiv", "urem", "srem"):
        lanes = getattr(instruction.operands[1], "elements", instruction.operands[1:])
        return any(
            isinstance(x, Undef | Poison | Zero) or getattr(x, "bits", 1) == 0 for x in lanes
        )
    pointers = [each for each in instruction.operands if each.type == PTR]
    deciding = pointers[-1:] if instruction.opcode in ("load", "store") else instruction.operands
    return all(isinstance(each, Undef | Poison | Scalar) for each in deciding)


Operation: TypeAlias = Callable[..., Datum | None]
"""Takes a `Context`, then the operands."""


def pure(function: Callable[..., Datum], *arguments: Any, **keywords: Any) -> Operation:
    """An operation that needs no context. The arguments come before its operands."""
    return lambda at, *operands: function(*arguments, *operands, **keywords)


def flagged(function: Callable[..., Datum], *arguments: Any) -> Operation:
    """An operation that takes the instruction's flags after its operands."""
    return lambda at, *operands: function(*arguments, *operands, at.instruction.flags)


def nothing(at: Context, *operands: Datum) -> None:
    """An operation with no effect on values or memory."""


def immediate(value: Lanes) -> int:
    """An operand that IR requires to be a constant."""
    return int(value.bits[0, 0])


def rows_of(value: Lanes, rows: Array) -> Lanes:
    return value.moved(lambda plane: plane.take(rows, axis=0))


def with_rows(value: Lanes, rows: Array, part: Lanes) -> Lanes:
    def put(whole: Array, new: Array) -> Array:
        whole = whole.copy()
        whole[rows] = new
        return whole

    return rearrange(put, value, part)


def spread_rows(count: int, rows: Array, *parts: Lanes) -> Lanes:
    """A batch that has the parts' rows at the given places, and poison elsewhere."""
    whole = Lanes.blank(parts[0].width, (count, parts[0].count), POISON)
    return with_rows(whole, rows, vectors.stack(*parts))
