"""Gives the globals of both functions their addresses."""

from __future__ import annotations

from collections import defaultdict

from difftest.emulator import PAGE
from ir.interpreter.constants import FIRST_GLOBAL
from ir.printer import format_constant
from ir.types import align_up, allocation_size
from ir.values import Function, Global, Variable
from ir.walk import reachable


def place_globals(before: Function, after: Function) -> tuple[dict[str, int], dict[str, int]]:
    """Those with one name share a place, unless a pass was free to give one another size."""
    old, new = ([x for x in reachable(each) if isinstance(x, Global)] for each in (before, after))
    merged = _merged_constants(old, new)
    sized = {*merged.values(), *(each.name for each in old if each.is_discardable)}

    def key(each: Global) -> object:
        return merged.get(each, each.name), _size(each) if each.name in sized else 0

    sizes, aligns = defaultdict[object, int](int), defaultdict[object, int](lambda: PAGE)
    for each in (*old, *new):
        sizes[key(each)] = max(sizes[key(each)], _size(each))
        aligns[key(each)] = max(aligns[key(each)], getattr(each, "align", 1))
    places, free = {}, FIRST_GLOBAL
    for place, size in sizes.items():
        places[place] = align_up(free, aligns[place])
        free = places[place] + size + PAGE
    return {x.name: places[key(x)] for x in old}, {x.name: places[key(x)] for x in new}


def _size(each: Global) -> int:
    return allocation_size(each.value_type) if isinstance(each, Variable) else 0


def _merged_constants(old: list[Global], new: list[Global]) -> dict[Global, str]:
    """For a static constant that a pass has merged with another or renamed, that one's name."""
    texts: dict[Global, str] = {
        each: format_constant(each.initializer)
        for each in (*old, *new)
        if isinstance(each, Variable) and each.constant and each.initializer
    }
    kept = {each.name for each in new}
    heirs = {texts[each]: each.name for each in new if each in texts}
    gone = (x for x in old if x in texts and x.is_discardable and x.name not in kept)
    return {each: heirs[texts[each]] for each in gone if texts[each] in heirs}
