"""`prove_module`: `check_module`, with a time for each proof in place of a little work."""

from __future__ import annotations

from dataclasses import replace

from dagsim.api.check import Checks, check_module
from dagsim.options import DEFAULT_INPUTS, DEFAULT_TIMEOUT, Options
from difftest.check.proof import Effort
from ir.values import Module


def prove_module(
    module: Module,
    options: Options | None = None,
    *,
    timeout: float = DEFAULT_TIMEOUT,
    inputs: int = DEFAULT_INPUTS,
    seed: int = 0,
    all_targets: bool = False,
    jobs: int = 1,
) -> Checks:
    """`timeout` is in seconds, for each function. A `pass` says whether it is `proved`."""
    effort = Effort.of(True, timeout)
    checks = check_module(
        module, options, inputs=inputs, seed=seed, all_targets=all_targets, jobs=jobs
    )
    return replace(checks, effort=effort)
