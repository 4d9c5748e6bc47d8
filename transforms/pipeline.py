"""Reads a list of passes as LLVM's `opt -passes=` spells it."""

from __future__ import annotations

import re
from typing import NamedTuple

from ir.errors import InputError
from ir.suggestions import nearest

_PARAMETERS = {
    "dce": (),
    "instcombine": ("verify-fixpoint", "use-loop-info", "max-iterations=N"),
    "loop-vectorize": ("interleave-forced-only", "vectorize-forced-only"),
    "scalarizer": ("load-store", "variable-insert-extract", "min-bits=N"),
    "verify": (),
}
_GROUPS = {"module": (), "cgscc": (), "function": ("eager-inv", "no-rerun")}
_ITEM = re.compile(r"\s*([^\s<>(),]*)(?:<([^<>]*)>)?\s*(\(?)")


class Pass(NamedTuple):
    name: str
    parameters: dict[str, int]
    """A switch is 1, or 0 if it was given with `no-`."""
    text: str


def parse_pipeline(text: str) -> list[Pass]:
    """Every pass works on one function at a time, so `function(…)` and its like only group them."""
    passes, depth, position = list[Pass](), 0, 0
    while text.strip():
        item = _ITEM.match(text, position)
        assert item is not None
        name, position = item[1], item.end()
        if not name:
            raise InputError(f"--passes: expected the name of a pass at '{text[item.start() :]}'")
        known = _GROUPS if item[3] else _PARAMETERS
        if name not in known:
            raise InputError(_unknown(name, is_group=bool(item[3])))
        parameters = _parameters(name, item[2] or "", known[name])
        if item[3]:
            depth += 1
            continue
        passes.append(Pass(name, parameters, item[0].strip()))
        while depth and text[position:].lstrip().startswith(")"):
            depth, position = depth - 1, text.index(")", position) + 1
        rest = text[position:].lstrip()
        if not rest and not depth:
            break
        if not rest.startswith(","):
            found = f"'{rest}'" if rest else "the end"
            raise InputError(
                f"--passes: expected ','{' or a closing bracket' * bool(depth)} at {found}"
            )
        position = text.index(",", position) + 1
    return passes


def _unknown(name: str, is_group: bool) -> str:
    if is_group:
        return f"--passes: '{name}(…)' is not supported; passes can be grouped by function(…)"
    return (
        f"there is no pass '{name}'; there are {', '.join(_PARAMETERS)}{nearest(name, _PARAMETERS)}"
    )


def _parameters(name: str, text: str, known: tuple[str, ...]) -> dict[str, int]:
    found = {}
    for word in filter(None, map(str.strip, text.split(";"))):
        key, equals, value = word.partition("=")
        if f"{key}=N" in known:
            if not re.fullmatch(r"[0-9]{1,9}", value):
                raise InputError(f"the {key} of {name} must be a whole number, not '{value}'")
            found[key] = int(value)
        elif not equals and (key in known or key.removeprefix("no-") in known):
            found[key.removeprefix("no-")] = int(key in known)
        else:
            listed = ", ".join(known) or "none"
            raise InputError(f"{name} has no parameter '{word}'; it has {listed}")
    return found
