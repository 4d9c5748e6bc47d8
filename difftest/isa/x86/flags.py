"""Setting the flags, and the conditions that read them. Nothing that is defined reads AF."""

from __future__ import annotations

from functools import reduce
from operator import xor

import bv
from bv import FALSE, TRUE, Term
from difftest.isa.x86.step import Step

_OPPOSITES = {
    "no": "o",
    "ae": "b",
    "ne": "e",
    "a": "be",
    "ns": "s",
    "np": "p",
    "ge": "l",
    "g": "le",
}
CONDITIONS = "{" + ",".join([*_OPPOSITES, *_OPPOSITES.values()]) + "}"
"""As a pattern for the end of a mnemonic."""


def condition(step: Step, name: str) -> Term:
    if name in _OPPOSITES:
        return ~condition(step, _OPPOSITES[name])
    if name == "o":
        return step.registers["s"] ^ step.registers["l"]
    if name == "p":
        return ~reduce(xor, bv.lanes(step.registers["parity_byte"], 1))
    return step.registers[name]


def set_flags(
    step: Step, result: Term | None = None, undefined: str = "", when: Term = TRUE, **given: Term
) -> None:
    """SF, ZF and PF follow a result. Flags are named by the conditions `b`, `o`, `s`, `e` and `p`,
    and those that are not named stay. The other conditions follow, unless they too are given."""
    if when is FALSE:
        return
    registers, new = step.registers, given
    for name in undefined:
        new[name] = step.processor.unspecified(1)
    if "p" in new:
        new["parity_byte"] = bv.zext(~new.pop("p"), 8)
    if result is not None:
        new = {"s": result[-1], "parity_byte": result[:8], **new}
        if "e" not in new:
            new["e"] = bv.eq(result, 0)

    def flag(name: str) -> Term:
        return new[name] if name in new else condition(step, name)

    if "l" not in new and ("s" in new or "o" in new):
        new["l"] = flag("s") ^ flag("o")
    new.pop("o", None)
    for strict, loose in (("b", "be"), ("l", "le")):
        if loose not in new and (strict in new or "e" in new):
            new[loose] = flag(strict) | flag("e")
    for name, value in new.items():
        registers[name] = value if when is TRUE else bv.select(when, value, registers[name])


def set_only(step: Step, **given: Term) -> None:
    """Clears the flags that are not given."""
    set_flags(step, None, "", TRUE, **{**dict.fromkeys("bosep", FALSE), **given})
