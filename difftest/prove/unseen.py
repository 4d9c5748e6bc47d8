"""What IR asks of a function besides its result and the memory that it leaves.

No test can see these and terms do not say them, so a function that has one is not proved.
"""

from __future__ import annotations

from collections.abc import Iterator

from ir.values import Aliased, Expression, Function, Global, Instruction, Scalar, Value, Variable
from ir.walk import reachable

INEXACT = "inexact"
"""An attribute of a call that says less than was written, or takes the pass's word. It says how."""
WIDTH = "width"
"""An attribute of the call that stands for a volatile access."""
_THREADS = "threads are not modelled"


def unseen(function: Function) -> Iterator[str]:
    """The reasons why there is no proof of its machine code."""
    yield from _address_as_number(function)
    for each in reachable(function):
        yield from unseen_in(each)
        if isinstance(each, Instruction):
            if "volatile" in each.flags:
                yield "a volatile access is not modelled"
            if _callee_name(each).startswith("llvm.x86.") and _callee_name(each).endswith("fence"):
                yield _THREADS
        elif isinstance(each, Variable) and each.constant and each.is_replaceable:
            yield _replaced(each)
        elif isinstance(each, Global) and each.linkage == "extern_weak":
            yield f"the linker may leave @{each.name} null"


def _address_as_number(function: Function) -> Iterator[str]:
    """Terms have one address for a variable, and a linker may choose any."""
    values = list(reachable(function))
    plain = (each.instruction if isinstance(each, Expression) else each for each in values)
    if any(isinstance(each, Instruction) and each.opcode.startswith("ptrto") for each in plain):
        variables = (each for each in values if isinstance(each, Variable))
        yield from (f"the address of @{each.name} may become a number" for each in variables)


def unseen_in(value: Value) -> Iterator[str]:
    """Those that hold for a pair of IR functions too."""
    if isinstance(value, Instruction):
        yield from _of_instruction(value)
    elif isinstance(value, Aliased):
        yield _replaced(value.alias)
    elif isinstance(value, Variable) and value.constant and value.externally_initialized:
        yield f"@{value.name} may be set from outside"


def _of_instruction(each: Instruction) -> Iterator[str]:
    name, callee = _callee_name(each), each.callee
    if INEXACT in each.attributes:
        yield str(each.attributes[INEXACT])
    if "atomic" in each.flags or each.opcode == "fence":
        yield _THREADS
    last = each.operands[-1] if name.startswith(("llvm.memc", "llvm.memm", "llvm.mems")) else None
    if isinstance(last, Scalar) and last.bits:
        yield "a volatile block of memory is not modelled"
    if name.startswith("llvm.experimental.constrained."):
        yield "floating-point exceptions are not modelled"
    if each.alias is not None:
        yield _replaced(each.alias)
    if isinstance(callee, Function) and callee.blocks and callee.is_replaceable:
        yield _replaced(callee)


def _replaced(symbol: Global) -> str:
    return f"the linker may replace @{symbol.name}"


def _callee_name(each: Instruction) -> str:
    return each.callee.name if isinstance(each.callee, Function) else ""
