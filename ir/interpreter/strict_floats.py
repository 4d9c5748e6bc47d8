"""`llvm.experimental.constrained.*`, in the environment that a program starts with.

There each gives what the plain operation gives. Its exception flags are not modelled.
"""

from __future__ import annotations

from dataclasses import replace

from ir.errors import UnsupportedError
from ir.intrinsics import base_name
from ir.keywords import CASTS, FLOAT_BINARY, PREDICATES
from ir.values import Function, Instruction, Opaque

_PREFIX = "llvm.experimental.constrained."
_AS_AT_THE_START = ("round.dynamic", "round.tonearest")


def unconstrained(call: Instruction) -> Instruction | None:
    """The plain instruction, if this is a constrained one. It has the first of the operands."""
    if not isinstance(call.callee, Function) or not call.callee.name.startswith(_PREFIX):
        return None
    name = base_name(call.callee.name).removeprefix(_PREFIX)
    words = [each.text.strip('!"') for each in call.operands if isinstance(each, Opaque)]
    for word in (x for x in words if x.startswith("round.") and x not in _AS_AT_THE_START):
        raise UnsupportedError(f"the interpreter does not support {word}", call.location)
    plain = replace(call, operands=call.operands[: len(call.operands) - len(words)])
    if name in ("fcmp", "fcmps") and words and words[0] in PREDICATES["fcmp"]:
        return replace(plain, opcode="fcmp", predicate=words[0], callee=None)
    if name in FLOAT_BINARY or name in CASTS:
        return replace(plain, opcode=name, callee=None)
    return replace(plain, callee=replace(call.callee, name=f"llvm.{name}"))
