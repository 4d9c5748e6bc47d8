"""The conditions of `setcc`, by their names in IR."""

from __future__ import annotations

import math
import operator

from dag.types import signed

_RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_OPPOSITES = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}


def holds_for_integers(condition: str, a: int, b: int, bits: int) -> bool:
    if condition[0] == "s":
        a, b = signed(a, bits), signed(b, bits)
    return bool(_RELATIONS[condition[-2:]](a, b))


def holds_for_floats(condition: str, x: float, y: float) -> bool:
    if math.isnan(x) or math.isnan(y):
        return condition[0] == "u"
    if condition in ("ord", "uno"):
        return condition == "ord"
    return bool(_RELATIONS[condition[1:]](x, y))


def swapped(condition: str) -> str:
    """The condition that holds with the operands exchanged."""
    return condition.translate(str.maketrans("lg", "gl"))


def inverted(condition: str, is_float: bool) -> str:
    if not is_float:
        return condition[:-2] + _OPPOSITES[condition[-2:]]
    if condition in ("ord", "uno"):
        return "ord" if condition == "uno" else "uno"
    return ("u" if condition[0] == "o" else "o") + _OPPOSITES[condition[1:]]
