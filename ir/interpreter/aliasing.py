"""Finds the inputs that break `noalias`, `readonly`, alias scopes or type-based alias metadata.

Accesses that claim the same share a plane for each object, which holds when each byte was last
touched. A clock ticks wherever a claim begins anew, so that older marks stop counting.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bv.arrays import Array
from ir import alias
from ir.interpreter.effects import WRITE, allowed_access, effects_of
from ir.interpreter.memory import Contents, is_local, windows
from ir.interpreter.provenance import Basis, Provenance, has_pointers
from ir.values import Argument, Function, Instruction

_NEVER = np.iinfo(np.uint32).max
_ADDRESS_OPERANDS = {"load": (0, 0), "store": (1, 1), "memcpy": (1, 0), "memmove": (1, 0)}
"""The pointer that is read through, and the one that is written through."""


class Claims(NamedTuple):
    """What some accesses promise."""

    is_write: bool
    tag: Hashable | None
    scopes: frozenset[alias.Scope]
    apart_from: frozenset[alias.Scope]
    is_immutable: bool
    basis: Basis
    is_forbidden: bool
    """Whether it writes in a function that says that it does not."""


class _Clash(NamedTuple):
    """Why two accesses must not meet, and whose beginnings say since when."""

    reason: str
    since: frozenset[Hashable] = frozenset()
    home: Argument | None = None
    """If it holds only in the object that this points into."""


def _clashes(a: Claims, b: Claims) -> Iterator[_Clash]:
    if not (a.is_write or b.is_write):
        return
    if a.tag is not None and b.tag is not None and not alias.types_may_alias(a.tag, b.tag):
        yield _Clash("accesses that !tbaa keeps apart overlap")
    for one, other in ((a, b), (b, a)):
        if one.is_immutable and not one.is_write:
            yield _Clash("memory that is said to be constant is written")
        for domain in {scope.domain for scope in one.scopes}:
            inside = frozenset(scope for scope in one.scopes if scope.domain == domain)
            if inside <= other.apart_from:
                yield _Clash("accesses that alias scopes keep apart overlap", inside)
        for parameter in one.basis.possibly - other.basis.surely:
            if "noalias" in parameter.attributes:
                needs_rival = any(parameter in each.basis.perhaps for each in (a, b)) and not any(
                    parameter in each.basis.unknowably for each in (a, b)
                )
                since = (parameter, "shared") if needs_rival else parameter
                reason = f"the memory of noalias %{parameter.name} is reached in another way"
                yield _Clash(reason, frozenset([since]), parameter)


class Promises:
    """All the claims in some functions, of which the first is called from outside."""

    def __init__(self, functions: Sequence[Function]) -> None:
        self.provenance = Provenance(functions)
        self.scopes: dict[Function, set[alias.Scope]] = {}
        self._owners: dict[Instruction, Function] = {}
        self._claims: dict[tuple[Instruction, bool], Claims] = {}
        self._clashes: dict[tuple[Claims, Claims], list[_Clash]] = {}
        self.has_constant_memory = declares = has_tags = False
        for function in functions:
            scopes = self.scopes[function] = set()
            for each in (x for block in function.blocks for x in block.instructions):
                self._owners[each] = function
                if each.metadata or each.callee:
                    scopes |= alias.scopes(each, "alias.scope")
                    declares |= bool(alias.declared_scopes(each))
                    has_tags |= alias.type_tag(each) is not None
                    self.has_constant_memory |= alias.is_immutable(each)
        self._writers = {each for each in functions if effects_of(each.attributes).writes}
        self.has_inner_noalias = any(
            "noalias" in each.attributes for x in functions[1:] for each in x.arguments
        )
        self.has_clock = declares or len(functions) > 1
        self.exist = (
            has_tags
            or self.has_constant_memory
            or any(self.scopes.values())
            or bool(self.provenance.parameters)
            or len(self._writers) < len(functions)
        )

    def claims(self, access: Instruction, is_write: bool) -> Claims | None:
        if (access, is_write) not in self._claims and access in self._owners:
            name = access.callee.name if isinstance(access.callee, Function) else access.opcode
            positions = _ADDRESS_OPERANDS.get(name.removeprefix("llvm.").partition(".")[0])
            pointers = [x for x in access.operands if has_pointers(x.type)]
            self._claims[access, is_write] = Claims(
                is_write,
                alias.type_tag(access),
                alias.scopes(access, "alias.scope"),
                alias.scopes(access, "noalias"),
                alias.is_immutable(access),
                self.provenance.basis(
                    [access.operands[positions[is_write]]] if positions else pointers
                ),
                is_write and self._owners[access] not in self._writers,
            )
        return self._claims.get((access, is_write))

    def clashes(self, a: Claims, b: Claims) -> list[_Clash]:
        if (a, b) not in self._clashes:
            self._clashes[a, b] = sorted(set(_clashes(a, b)), key=lambda clash: clash.reason)
        return self._clashes[a, b]


def read_only_parameters(basis: Basis) -> list[Argument]:
    found = (each for each in basis.possibly if not allowed_access(each.attributes) & WRITE)
    return sorted(found, key=lambda each: each.name)


@dataclass
class Watch:
    """One kind of access to one object."""

    plane: Array
    rivals: list[tuple[Array, _Clash]]


class Tracker:
    """The state of the promises in one run of a batch."""

    def __init__(self, promises: Promises, count: int) -> None:
        self.promises, self._count = promises, count
        self.clock = np.ones(count, np.uint32)
        self._beginnings: dict[Hashable, Array] = {}
        self._homes: dict[Argument, Array] = {}
        for parameter in promises.provenance.parameters:
            self._homes[parameter] = np.zeros(count, np.uint64)
            for key in (parameter, (parameter, "shared")):
                self._beginnings[key] = np.full(count, _NEVER, np.uint32)
        for scope in (scope for scopes in promises.scopes.values() for scope in scopes):
            self._beginnings[scope] = np.ones(count, np.uint32)
        self._watches: dict[Contents, dict[Claims, Watch]] = {}

    def begin(self, scopes: Sequence[Hashable], inputs: Array) -> None:
        self.clock[inputs] += self.promises.has_clock
        for scope in scopes:
            if scope in self._beginnings:
                self._beginnings[scope][inputs] = self.clock[inputs]

    def enter(
        self,
        function: Function,
        homes: dict[Argument, Array],
        shared: dict[Argument, Array],
        inputs: Array,
    ) -> list[tuple[Array, Array]]:
        """Takes the address of each pointer's object, and whether another pointer leads there too.
        Gives the arrays that it has changed, each with what to put back when the call ends."""
        self.begin(list(self.promises.scopes[function]), inputs)
        changes, now = [], self.clock[inputs]
        for parameter in homes.keys() & self._homes:
            whole, partial = (self._beginnings[x] for x in (parameter, (parameter, "shared")))
            changes += [(each, each[inputs]) for each in (whole, partial, self._homes[parameter])]
            self._homes[parameter][inputs] = homes[parameter]
            whole[inputs] = np.minimum(whole[inputs], now)
            partial[inputs] = np.minimum(partial[inputs], np.where(shared[parameter], now, _NEVER))
        return changes

    def forget(self, contents: Contents, inputs: Array) -> None:
        for watch in self._watches.get(contents, {}).values():
            watch.plane[inputs] = 0

    def watch(self, claims: Claims, contents: Contents) -> Watch:
        """Its list of rivals grows as others come to the object."""
        watches = self._watches.setdefault(contents, {})
        if claims not in watches:
            dtype = np.uint32 if self.promises.has_clock else np.uint8
            new = watches[claims] = Watch(np.zeros((self._count, contents.size), dtype), [])
            for other, old in watches.items():
                for clash in self.promises.clashes(claims, other):
                    new.rivals.append((old.plane, clash))
                    old.rivals += [(new.plane, clash)] * (old is not new)
        return watches[claims]

    def may_forbid(self, claims: Claims, contents: Contents) -> bool:
        is_forbidden = claims.is_forbidden and not is_local(contents.address)
        return is_forbidden or bool(claims.is_write and read_only_parameters(claims.basis))

    def _forbidden(
        self, claims: Claims, contents: Contents, inputs: Array
    ) -> Iterator[tuple[Array, str]]:
        if claims.is_forbidden and not is_local(contents.address):
            yield np.ones(len(inputs), bool), "a function that only reads memory writes it"
        for parameter in read_only_parameters(claims.basis) if claims.is_write else ():
            is_home = self._homes[parameter][inputs] == contents.address
            is_under_way = self._beginnings[parameter][inputs] != _NEVER
            yield is_home & is_under_way, f"readonly %{parameter.name} is written through"

    def note(
        self, claims: Claims, contents: Contents, inputs: Array, offsets: Array, size: int
    ) -> Iterator[tuple[Array, str]]:
        """Records an access. Gives masks of the inputs for which it breaks a promise, and why."""
        yield from self._forbidden(claims, contents, inputs)
        watch = self.watch(claims, contents)
        for plane, clash in watch.rivals:
            latest = windows(plane, size)[inputs, offsets]
            if latest.any():
                broken = latest.max(axis=1) >= np.max(
                    [self._beginnings[key][inputs] for key in clash.since], axis=0, initial=1
                )
                if clash.home is not None:
                    broken &= self._homes[clash.home][inputs] == contents.address
                yield broken, clash.reason
        windows(watch.plane, size)[inputs, offsets] = self.clock[inputs][:, None]
