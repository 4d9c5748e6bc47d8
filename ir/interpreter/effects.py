"""What attributes say that a function or a call may do to memory."""

from __future__ import annotations

from typing import NamedTuple

from ir.values import Attributes

READ, WRITE = 1, 2
_ACCESSES = {"none": 0, "read": READ, "write": WRITE, "readwrite": READ | WRITE}
_LIMITS = {"readnone": 0, "readonly": READ, "writeonly": WRITE}
_ONLY = {
    "argmemonly": ("argmem",),
    "inaccessiblememonly": ("inaccessiblemem",),
    "inaccessiblemem_or_argmemonly": ("argmem", "inaccessiblemem"),
}
EFFECT_ATTRIBUTES = ("memory", *_LIMITS, *_ONLY)
_PLACES = ("argmem", "inaccessiblemem", "other")


class Effects(NamedTuple):
    """Each is a mask of `READ` and `WRITE`."""

    arguments: int
    inaccessible: int
    other: int

    @property
    def writes(self) -> bool:
        return bool((self.arguments | self.inaccessible | self.other) & WRITE)


def allowed_access(*tables: Attributes) -> int:
    """By `readonly` and its kin, on a parameter or on a whole function."""
    access = READ | WRITE
    for name, limit in _LIMITS.items():
        access &= limit if any(name in table for table in tables) else access
    return access


def effects_of(*tables: Attributes) -> Effects:
    """What all of these allow."""
    found = dict.fromkeys(_PLACES, allowed_access(*tables))
    for table in tables:
        for name in table.keys() & _ONLY:
            found |= {place: 0 for place in _PLACES if place not in _ONLY[name]}
        if isinstance(text := table.get("memory"), str):
            parts = (part.replace(" ", "").rpartition(":") for part in text.split(","))
            stated = {place: _ACCESSES.get(access, 0) for place, _, access in parts}
            found = {x: found[x] & stated.get(x, stated.get("", 0)) for x in _PLACES}
    return Effects(*found.values())
