"""The instructions that call or break."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from aarch64.registers import CALLER_SAVED
from aarch64.table import Table
from dag import ops
from dag.node import Node
from dag.types import CHAIN
from isel.mir.frames import direct_callee
from isel.patterns import ANY, Row, breakpoint_mark


def _is_call(is_tail: bool) -> Callable[[Node], bool]:
    return lambda node: node.call.is_tail == is_tail


def add_call_rows(t: Table) -> None:
    for is_tail, name in ((False, "bl"), (True, "b")):
        call = partial(Row, type=CHAIN, when=_is_call(is_tail), clobbers=CALLER_SAVED)
        t.rows += [
            call((ops.CALL, direct_callee), asm=f"{name} {{0}}"),
            call((ops.CALL, ANY), asm=f"{name}r {{0:x}}", fixed={0: "x17"}),
        ]
    t.add((ops.TRAP, breakpoint_mark), CHAIN, "brk #0xf000")
