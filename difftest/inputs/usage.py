"""What a function's text suggests about good inputs. A wrong guess costs coverage, never truth."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from difftest.inputs import numbers
from difftest.inputs.immediates import Immediates
from difftest.inputs.preconditions import Preconditions, callee_name
from ir.cfg import loops_around, reverse_postorder
from ir.interpreter import strings
from ir.interpreter.provenance import has_pointers
from ir.intrinsics import base_name
from ir.types import (
    I8,
    IntType,
    LaneType,
    PointerType,
    Type,
    VectorType,
    allocation_size,
    element_of,
    leaves,
    store_size,
)
from ir.values import (
    Attributes,
    Constant,
    Expression,
    Function,
    Instruction,
    Scalar,
    Value,
    Variable,
)

_Origins = dict[Value, int | None]
"""The roots that an address may come from, each with the offset from it, if that is fixed."""

_MOST_CONSTANTS = 256
_MOST_ROOTS = 32
_KEEP_OFFSET = ("bitcast", "freeze", "phi", "select", "ptrtoint", "inttoptr", "ret")
_LOOPING = ("udiv", "sdiv", "urem", "srem", "frem", "call")
_ROUNDING = ("sitofp", "uitofp", "fptrunc")
_BLOCK_OPERATIONS = ("llvm.memcpy", "llvm.memmove", "llvm.memset")
_NO_ACCESS = ("llvm.lifetime", "llvm.assume", "llvm.prefetch")


@dataclass
class Footprint:
    """How memory is used through a root: an argument, a global, or a load of a pointer."""

    low: int = 0
    high: int = 0
    align: int = 1
    phase: int = 0
    """What the pointer must be, modulo `align`."""
    varies: bool = False
    """Whether some access lies at an offset that is known only at run time."""
    loads: dict[tuple[int | None, LaneType], Instruction] = field(default_factory=dict)

    def cover(self, offset: int | None, size: int | None, align: int) -> None:
        start = offset or 0
        self.varies |= offset is None or size is None
        self.low, self.high = min(self.low, start), max(self.high, start + (size or 1))
        if align > self.align:
            self.align, self.phase = align, -start % align


class Usage:
    def __init__(self, entry: Function, immediates: Immediates | None = None) -> None:
        self.immediates = immediates or Immediates()
        """Of the machine code."""
        self._exits: list[Value] = []
        self.instructions: list[Instruction] = []
        self.has_loops = False
        self.footprints: dict[Value, Footprint] = {}
        self.ends: dict[Value, Value] = {}
        """For a pointer that is only compared with those from another root, that root."""
        self._origins: dict[Value, _Origins] = {}
        self._held: dict[Value, _Origins] = {}
        self._changed = True
        self._collect(entry)
        self.preconditions = Preconditions(entry, self.instructions)
        self.apart: set[Value] = set()
        """The roots that are assumed to share no storage with some other."""
        for each in self.instructions:
            # These loop over bytes, and so want the same inputs as a loop does.
            name, last = (
                callee_name(each).removeprefix("llvm.").partition(".")[0],
                each.operands[:3][-1:],
            )
            if name in strings.OPERATIONS and not all(isinstance(x, Scalar) for x in last):
                self.has_loops = True
                self._exits += each.operands[2:3]
            for tag, (*_, size) in _bundles(each):
                if tag.startswith("dereferenceable") and not isinstance(size, Scalar):
                    self.has_loops = True
                    self._exits.append(size)
        for argument in entry.arguments:
            if has_pointers(argument.type):
                self._origins[argument] = {argument: 0}
        while self._changed:
            self._changed = False
            for instruction in self.instructions:
                self._propagate(instruction)
        for argument in entry.arguments:
            self._note_attributes(argument, argument.attributes)
        for instruction in self.instructions:
            self._note_accesses(instruction)
        self._note_assumptions()
        self.compares_pointers = False
        for instruction in self.instructions:
            self._note_comparison(instruction)
        self.constants = list(dict.fromkeys(numbers.constants(entry, self.instructions)))[
            :_MOST_CONSTANTS
        ]
        self.thresholds = list(numbers.thresholds(self.instructions))
        self.divides = any(
            each.opcode in ("udiv", "sdiv", "urem", "srem")
            and not isinstance(each.operands[1], Constant)
            for each in self.instructions
        )
        types = (each.type for each in self.instructions if each.opcode in _LOOPING)
        self.hidden_steps = sum(2 * x.bits for x in types if isinstance(x, LaneType))
        """How often code may loop for the instructions that it does by lanes, or by bits."""
        self.rounds = any(each.opcode in _ROUNDING for each in self.instructions)
        self.bounds = self._bounds(entry) if self._exits else []
        """The arguments, and the loads from fixed offsets, that decide when a loop ends."""
        self.most_trips = max(
            40, 3 * max(numbers.strides(self.instructions), default=0) + 8, *self._assumed_trips()
        )
        """Enough to go round the widest loop three times."""

    def _collect(self, entry: Function) -> None:
        functions = [entry]
        for function in functions:
            order = {block: rank for rank, block in enumerate(reverse_postorder(function))}
            for block, rank in order.items():
                self.instructions += block.instructions
                self.has_loops |= any(order[target] <= rank for target in block.successors)
                for callee in (each.callee for each in block.instructions):
                    if isinstance(callee, Function) and callee.blocks and callee not in functions:
                        functions.append(callee)
            loops = loops_around(function.blocks[0]) if self.has_loops else {}
            for block, around in loops.items():
                if any(loops[target][: len(around)] != around for target in block.successors):
                    self._exits += block.instructions[-1].operands[:1]

    def _bounds(self, entry: Function) -> list[Value]:
        sources: dict[Value, list[Value]] = {}
        for each in self.instructions:
            if isinstance(each.callee, Function) and each.callee.blocks:
                for parameter, operand in zip(each.callee.arguments, each.operands):
                    sources.setdefault(parameter, []).append(operand)
            elif each.opcode == "store" and _is_alloca(each.operands[1]):
                sources.setdefault(each.operands[1], []).append(each.operands[0])
        found = dict.fromkeys(self._exits)
        pending = list(found)
        while pending:
            value = pending.pop()
            parts = sources.get(value, [])
            if isinstance(value, Instruction) and (
                value.opcode != "load" or _is_alloca(value.operands[0])
            ):
                parts = parts + value.operands
            pending += [each for each in parts if each not in found]
            found |= dict.fromkeys(parts)
        fixed = (
            load
            for x in self.footprints.values()
            for (at, _), load in x.loads.items()
            if at is not None
        )
        return [
            each
            for each in dict.fromkeys((*entry.arguments, *fixed))
            if each in found and (isinstance(each.type, IntType) or each in self.ends)
        ]

    def _of(self, value: Value) -> _Origins:
        if isinstance(value, Variable):
            return {value: 0}
        if isinstance(value, Expression):
            self._propagate(value.instruction)
            return self._origins.get(value.instruction, {})
        return self._origins.get(value, {})

    def _flow(self, table: dict[Value, _Origins], to: Value, new: _Origins, by: int | None) -> None:
        for root, offset in list(new.items()):
            known = table.setdefault(to, {})
            moved = None if offset is None or by is None else offset + by
            if root not in known and len(known) < _MOST_ROOTS:
                known[root], self._changed = moved, True
            elif known.get(root) not in (None, moved):
                known[root], self._changed = None, True

    def _propagate(self, instruction: Instruction) -> None:
        opcode, operands, origins = instruction.opcode, instruction.operands, self._origins
        callee = instruction.callee
        if opcode == "alloca":
            self._flow(origins, instruction, {instruction: 0}, 0)
        elif opcode == "store":
            for root in self._of(operands[1]):
                self._flow(self._held, root, self._of(operands[0]), 0)
        elif opcode == "load" or callee_name(instruction).startswith("llvm.masked"):
            for root in list(self._of(operands[0])) if has_pointers(instruction.type) else ():
                self._flow(origins, instruction, self._held.get(root, {}), 0)
                if not _is_alloca(root):
                    self._flow(origins, instruction, {instruction: 0}, 0)
        elif opcode == "getelementptr":
            if base := self._of(operands[0]):
                self._flow(origins, instruction, base, numbers.constant_offset(instruction))
        elif isinstance(callee, Function) and callee.blocks:
            for parameter, operand in zip(callee.arguments, operands):
                self._flow(origins, parameter, self._of(operand), 0)
            for last in (block.instructions[-1] for block in callee.blocks):
                self._flow(origins, instruction, origins.get(last, {}), 0)
        elif opcode == "inttoptr" and not self._of(operands[0]):
            source = operands[0]
            while isinstance(source, Instruction) and source.opcode in ("add", "sub", "and", "or"):
                source = source.operands[0]
            if not isinstance(source, Constant) and _is_address_sized(source.type):
                self._flow(origins, instruction, {source: 0}, 0 if source is operands[0] else None)
        elif opcode != "icmp":
            for operand in operands:
                if found := self._of(operand):
                    self._flow(origins, instruction, found, 0 if opcode in _KEEP_OFFSET else None)

    def _touch(
        self, pointer: Value, size: int | None, align: object, load: Instruction | None = None
    ) -> None:
        for root, offset in self._of(pointer).items():
            if _is_alloca(root):
                continue
            if isinstance(pointer.type, VectorType) or isinstance(root.type, VectorType):
                offset = None
            footprint = self.footprints.setdefault(root, Footprint())
            footprint.cover(offset, size, align if isinstance(align, int) else 1)
            if load is not None:
                for start, leaf in leaves(load.type):
                    key = (None, element_of(leaf)) if offset is None else (offset + start, leaf)
                    self._share_promises(footprint.loads.setdefault(key, load), load)

    def _share_promises(self, first: Instruction, load: Instruction) -> None:
        """Memory is filled to suit the first load of it."""
        allowed = self.preconditions.allowed
        if load in allowed and load.type == first.type:
            allowed[first] = allowed[load] & allowed.get(first, allowed[load])

    def _note_attributes(self, pointer: Value, attributes: Attributes) -> None:
        sizes = [attributes.get(name) for name in ("dereferenceable", "dereferenceable_or_null")]
        sizes += [allocation_size(t) for t in attributes.values() if isinstance(t, Type)]
        for size in sizes + [1] * ("align" in attributes):
            if isinstance(size, int):
                self._touch(pointer, size, attributes.get("align"))

    def _note_accesses(self, instruction: Instruction) -> None:
        operands, name = instruction.operands, callee_name(instruction)
        if instruction.opcode == "load":
            self._touch(operands[0], store_size(instruction.type), instruction.align, instruction)
            self._note_attributes(instruction, instruction.attributes)
        elif instruction.opcode == "store":
            self._touch(operands[1], store_size(operands[0].type), instruction.align)
        elif name.startswith("llvm.") and not name.startswith(_NO_ACCESS):
            for position, attributes in enumerate(instruction.argument_attributes):
                if has_pointers(operands[position].type):
                    self._note_intrinsic(instruction, position, attributes.get("align"))
        elif name in strings.OPERATIONS:
            size = operands[-1].bits if isinstance(operands[-1], Scalar) else None
            for operand in (each for each in operands if isinstance(each.type, PointerType)):
                self._touch(operand, size, 1)
                for root in self._of(operand).keys() & self.footprints:
                    self.footprints[root].loads.setdefault((None, I8), instruction)
        else:
            for operand, attributes in zip(operands, instruction.argument_attributes):
                self._note_attributes(operand, attributes)

    def _note_assumptions(self) -> None:
        for tag, (pointer, *rest) in (x for each in self.instructions for x in _bundles(each)):
            values = [each.bits if isinstance(each, Scalar) else None for each in rest]
            if tag == "align":
                self._align(pointer, values[0] or 1, sum(filter(None, values[1:])))
            elif tag.startswith("dereferenceable"):
                self._touch(pointer, values[0], 1)
            elif tag == "separate_storage":
                self.apart.update(self._of(rest[0]))
        for value, allowed in self.preconditions.allowed.items():
            if isinstance(value, Instruction) and value.opcode == "ptrtoint":
                self._align(value.operands[0], allowed.step, allowed.pattern)

    def _align(self, pointer: Value, align: int, remainder: int) -> None:
        for root, offset in self._of(pointer).items():
            footprint = self.footprints.get(root)
            if footprint and align.bit_count() == 1 and align > footprint.align:
                footprint.align, footprint.phase = align, (remainder - (offset or 0)) % align

    def _assumed_trips(self) -> Iterator[int]:
        """Enough for the first few lengths that the assumptions allow."""
        for allowed in filter(None, map(self.preconditions.allowed.get, self.bounds)):
            yield min(allowed.least + 4 * allowed.step + 8, numbers.LONGEST_STRIDE + 8)

    def _note_intrinsic(self, call: Instruction, position: int, align: object) -> None:
        operands, name, size = call.operands, base_name(callee_name(call)), None
        if name.startswith("llvm.masked."):
            is_load = bool(leaves(call.type))
            if position != (0 if is_load else 1):
                return
            size = store_size(call.type if is_load else operands[0].type)
            if len(operands) == 4 and isinstance(stated := operands[position + 1], Scalar):
                align = stated.bits
        elif name.startswith(_BLOCK_OPERATIONS) and isinstance(operands[2], Scalar):
            size = operands[2].bits
        self._touch(operands[position], size, align, call)

    def _note_comparison(self, instruction: Instruction) -> None:
        if instruction.opcode not in ("icmp", "sub"):
            return
        left, right = map(self._of, instruction.operands)
        self.compares_pointers |= bool(left or right)
        for ends, starts in ((left, right), (right, left)):
            start = next((root for root in starts if root in self.footprints), None)
            if start is not None and self.has_loops:
                self.ends |= {end: start for end in ends if end not in self.footprints}


def _bundles(instruction: Instruction) -> list[tuple[str, Sequence[Value]]]:
    every = instruction.bundled(instruction.operands)
    return [(tag, operands) for tag, operands in every if len(operands) > 1]


def _is_alloca(value: Value) -> bool:
    return isinstance(value, Instruction) and value.opcode == "alloca"


def _is_address_sized(type_: Type) -> bool:
    return isinstance(type_, LaneType) and element_of(type_) == IntType(64)
