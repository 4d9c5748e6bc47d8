"""The caller's objects, as both sides of a pair see them. Their bounds are unknowns too."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import bv
from bv import FALSE, TRUE, Term
from difftest.prove.behaviour import Lane, Unproved
from difftest.prove.ir import lanes
from difftest.prove.ir.lanes import Row
from difftest.prove.ir.objects import Bounds, Object, Objects, byte_tag
from difftest.prove.ir.pointers import UNTAGGED, is_local, overlap, tag_of, tagged
from difftest.prove.memory import Memory, choose
from difftest.prove.pair.runs import PairedRun
from ir.interpreter.effects import READ, WRITE, allowed_access, effects_of
from ir.types import allocation_size
from ir.values import Argument, Function, Global, Variable

_LARGEST_CONSTANT = 4096
_MOST_CALLS = 200
"""A load may look through the memory of each."""
_POISON = bv.variable("poison of memory", 64)
"""Memory is so large that, at an unknown distance, it serves as another that is unrelated."""


@dataclass
class World:
    addresses: Mapping[str, int]
    alignments: Mapping[str, int]
    may_use_null: bool
    lasting: Sequence[int]
    """The positions of the arguments whose objects no call may free."""
    numbers: dict[Hashable, int] = field(default_factory=dict)
    facts: dict[Term, None] = field(default_factory=dict)
    """What holds of any objects."""
    variables: dict[str, tuple[Term, int, bool]] = field(default_factory=dict)
    """The address and size of each, and whether it is a constant."""

    def assumed(self) -> Term:
        apart = (
            ~overlap(a, a_size, b, b_size)
            for (a, a_size, a_is_constant), (b, b_size, b_is_constant) in combinations(
                self.variables.values(), 2
            )
            if not (a_is_constant and b_is_constant)
        )
        return bv.all_of([*self.facts, *apart])


class Allocations(Objects):
    knows_bounds = True

    def __init__(self, run: PairedRun, world: World, function: Function) -> None:
        self._run, self._world, self._effects = run, world, effects_of(function.attributes)
        super().__init__(run, Memory(self._first_byte, budget=run.budget), world.addresses)
        self.numbers = world.numbers
        self.epochs = [self.memory]
        """A memory for the start, and one for the time after each call."""
        self.stores: list[list[tuple[Term, Row, Term]]] = [[]]
        """For each of those: an address, bytes with their tags, and when they are stored."""
        self.initial_bytes: Callable[[Variable], Row]
        self._lasting: set[Object] = set()
        self._frees = 0
        null = bv.constant(0, 64)
        nothing = Object(UNTAGGED, None if world.may_use_null else Bounds.of(null, 0))
        self.by_tag[UNTAGGED] = self._unknown(nothing, null, self._effects.other)

    def _first_byte(self, address: Term) -> Lane:
        return Lane(self._run.input(bv.read(address, 1)), bv.read(address + _POISON, 1)[0])

    def _unknown(self, made: Object, origin: Term, access: int) -> Object:
        """Only the target is held to the `access` that its attributes allow."""
        if made.bounds is None:
            name = f"object {made.tag.value}"
            low, high = (bv.variable(f"{end} of {name}", 64) for end in ("start", "end"))
            made.bounds = Bounds(origin, low, high)
            made.is_writable &= bv.variable(f"{name} is writable", 1)
            made.is_alive &= TRUE if made in self._lasting else bv.variable(f"{name} is alive", 1)
            is_placed = bv.ne(origin + low, 0) | bv.eq(low, high) | self._world.may_use_null
            facts = bv.sle(low, high), ~(high - low)[-1], bv.ule(origin + low, origin + high)
            self._world.facts |= dict.fromkeys((*facts, is_placed))
        if self.run.is_target:
            made.is_readable &= bool(access & READ)
            made.is_writable &= bool(access & WRITE)
        return made

    def argument(self, parameter: Argument, key: tuple[int, ...], address: Lane) -> Lane:
        attributes, origin = parameter.attributes, self._run.draws.pinned(address.bits)
        access = (
            READ if "byval" in attributes else self._effects.arguments & allowed_access(attributes)
        )
        made = self._unknown(self.named(key), origin, access)
        if key[0] in self._world.lasting:
            self._lasting.add(made)
            if "writable" in attributes and not self.run.is_target:
                self.run.forbid(~made.is_writable)
        return super().argument(parameter, key, address)

    def address_of(self, symbol: Global) -> Term:
        """Anywhere that its alignment allows. Where the interpreter has it is the first guess."""
        shift = bv.variable(f"@{symbol.name}", 64) * self._world.alignments.get(symbol.name, 1)
        return super().address_of(symbol) + shift

    def symbol(self, symbol: Global) -> Lane:
        if (made := self.named(symbol.name)) in self._lasting:
            return tagged(Lane(self.address_of(symbol)), made.tag)
        pointer, start, world = super().symbol(symbol), self.address_of(symbol), self._world
        self._lasting.add(made)
        is_constant = made.is_writable is FALSE
        size = allocation_size(symbol.value_type) if isinstance(symbol, Variable) else 0
        if symbol.linkage != "extern_weak":
            world.facts[bv.ne(start, 0) & bv.ule(start, start + size)] = None
            if size:
                world.variables.setdefault(symbol.name, (start, size, is_constant))
                made.bounds = made.bounds or Bounds(start, start & 0, self._size(symbol.name, size))
        self._unknown(made, start, self._effects.other | READ * is_constant)
        if isinstance(symbol, Variable) and is_constant and symbol.initializer:
            if not symbol.is_replaceable:
                self._fill(made, symbol)
        return pointer

    def _size(self, name: str, least: int) -> Term:
        """Its definition may be larger than it is declared to be."""
        size, start = bv.variable(f"size of @{name}", 64), self._world.variables[name][0]
        self._world.facts[bv.sle(least, size) & bv.ule(start, start + size)] = None
        return size

    def _fill(self, made: Object, constant: Variable) -> None:
        assert made.bounds is not None
        if allocation_size(constant.value_type) > _LARGEST_CONSTANT:
            raise Unproved(f"@{constant.name} is too large")
        made.contents = self.blank_memory()
        self.put(made, made.bounds.origin, self.initial_bytes(constant), TRUE)

    def from_address(self, address: Lane) -> Lane:
        origin = self._run.draws.pinned(address.bits)
        if origin.value == 0:
            return tagged(address)
        access = self._effects.other & self._effects.arguments
        # It may be an address that a call has freed and given out again.
        made = self._unknown(self.named((origin, self._frees)), origin, access)
        self.unsure_tags += [made.tag] * (made.tag not in self.unsure_tags)
        return tagged(address, made.tag)

    def reach(self, pointer: Lane, size: int, alignment: int, when: Term) -> Lane:
        pointer = super().reach(pointer, size, alignment, when)
        if self.run.is_target:
            self.run.forbid(when & ~bv.any_of(x for _, x in self.candidates(pointer)))
        return pointer

    def write(self, pointer: Lane, data: Row, alignment: int = 1, when: Term = TRUE) -> None:
        super().write(pointer, data, alignment, when)
        pinned = Lane(self._run.draws.pinned(pointer.bits))
        if data and (when := when & self.run.path & ~is_local(tag_of(pinned))) is not FALSE:
            self.stores[-1].append((pinned.bits[:64], data, when))

    def basis(self, tag: Term, poison: Term) -> Lane:
        """For the outside to see. Where the source's pointer is based on nothing, any will do."""
        is_baseless = bv.eq(tag, UNTAGGED) & (not self._world.may_use_null)
        return Lane(tag, FALSE if self.run.is_target else poison | is_baseless)

    def bases(self, epoch: int) -> Memory:
        """A memory that has, for the bytes of each stored pointer, what it is based on."""
        found = Memory(budget=self.run.budget)
        for address, data, when in self.stores[epoch] if epoch < len(self.stores) else ():
            tags = (self.basis(byte_tag(x), x.poison | (x.bits.width == 8)) for x in data)
            found.store(address, [lanes.field(x, n % 2 * 8, 8) for n, x in enumerate(tags)], when)
        return found

    def begin_epoch(self, name: str, writes: bool, frees: bool) -> None:
        """After a call, which is made if the path is taken."""
        if len(self.epochs) > _MOST_CALLS:
            raise Unproved(f"it makes more than {_MOST_CALLS} calls")
        old, when = self.memory, self.run.path
        shift = bv.variable(f"memory after {name}", 64)

        def byte(address: Term) -> Lane:
            changed = when & writes
            new = self._first_byte(address + shift) if changed is not FALSE else lanes.poison(8)
            return new if changed is TRUE else choose(changed, new, old.byte(address))

        self.memory = Memory(byte, budget=self.run.budget)
        self.epochs.append(self.memory)
        self.stores.append([])
        if frees:
            self._frees += 1
            if not self.run.is_target:
                # What is freed may come back with other types.
                self.run.faults += self.broken_promises()
                self.promises.forget()
            for each in self.by_tag.values():
                if each.alignment is None and each not in self._lasting:
                    each.is_alive &= ~(when & bv.variable(f"{name} frees {each.tag.value}", 1))
