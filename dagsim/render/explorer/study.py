"""What the page shows of one function."""

from __future__ import annotations

from dataclasses import dataclass, field

from dagsim.output import InternalError
from difftest.blame import Run
from difftest.findings import Blame, RunResult, Verdict
from difftest.trace import Trace
from ir.errors import InputError
from ir.values import Function
from isel.asm.assembly import Printer
from isel.mir import machine
from isel.recording import Recording


@dataclass
class Study:
    """It is filled in as far as the function allows."""

    function: Function
    recording: Recording = field(default_factory=Recording)
    target: str = ""
    error: InputError | InternalError | None = None
    code: tuple[machine.Function, Printer] | None = None
    verdict: Verdict | None = None
    example: RunResult | None = None
    blame: Blame | None = None
    run: Run | None = None
    interpreted: dict[int, list[str]] = field(default_factory=dict)
    """Where the DAGs cannot be run to the end, the first lanes of each line of IR."""
    trace: Trace | None = None
    """Another compiler's code has this in place of a recording."""
