"""The instructions that call or break."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from aarch64.frame import CALLER_SAVED
from aarch64.table import Table
from dag import ops
from dag.node import Node
from dag.types import CHAIN
from isel.mir.frames import direct_callee
from isel.patterns import ANY, Row


def _is_call(is_tail: bool) -> Callable[[Node], bool]:
    return lambda call: call.attr.is_tail == is_tail


def add_call_rows(t: Table) -> None:
    for is_tail, name in ((False, "bl"), (True, "b")):
        kind: dict[str, Any] = {"when": _is_call(is_tail), "clobbers": CALLER_SAVED}
        t.rows += [
            Row((ops.CALL, direct_callee), CHAIN, f"{name} {{0}}", **kind),
            Row((ops.CALL, ANY), CHAIN, f"{name}r {{0:x}}", fixed={0: "x17"}, **kind),
        ]
    t.add((ops.TRAP, lambda trap: trap.attr), CHAIN, "brk #0xf000")
