"""The instructions that call."""

from __future__ import annotations

from aarch64.frame import CALLER_SAVED
from aarch64.table import Table
from dag import ops
from dag.types import CHAIN
from isel.rows import ANY, Row, symbol


def add_call_rows(t: Table) -> None:
    t.rows += [
        Row((ops.CALL, symbol), CHAIN, "bl {0}", clobbers=CALLER_SAVED),
        Row((ops.CALL, ANY), CHAIN, "blr {0:x}", fixed={0: "x17"}, clobbers=CALLER_SAVED),
    ]
