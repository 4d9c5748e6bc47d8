"""What IR asks of a function besides its result and the memory that it leaves.

No test can see these and terms do not say them, so a function that has one is not proved.
"""

from __future__ import annotations

from collections.abc import Iterator

from ir.values import Function, Global, Instruction, Scalar, Variable
from ir.walk import reachable


def unseen(function: Function) -> Iterator[str]:
    """The reasons, for machine code."""
    for each in reachable(function):
        if isinstance(each, Instruction):
            yield from unseen_in(each)
            if "volatile" in each.flags:
                yield "a volatile access is not modelled"
            if _callee_name(each).startswith("llvm.x86.") and _callee_name(each).endswith("fence"):
                yield "threads are not modelled"
        elif isinstance(each, Variable) and each.constant and each.is_replaceable:
            yield f"the linker may replace @{each.name}"
        elif isinstance(each, Global) and each.linkage == "extern_weak":
            yield f"the linker may leave @{each.name} null"


def unseen_in(each: Instruction) -> Iterator[str]:
    """Those that hold for a pair of IR functions too."""
    name = _callee_name(each)
    if "atomic" in each.flags or each.opcode == "fence":
        yield "threads are not modelled"
    last = each.operands[-1] if name.startswith(("llvm.memc", "llvm.memm", "llvm.mems")) else None
    if isinstance(last, Scalar) and last.bits:
        yield "a volatile block of memory is not modelled"
    if name.startswith("llvm.experimental.constrained."):
        yield "floating-point exceptions are not modelled"
    if isinstance(each.callee, Function) and each.callee.blocks and each.callee.is_replaceable:
        yield f"the linker may replace @{name}"


def _callee_name(each: Instruction) -> str:
    return each.callee.name if isinstance(each.callee, Function) else ""
