"""Adds the blame to a mismatch: an IR pass if one is wrong, and else the back end."""

from __future__ import annotations

from dataclasses import replace

from dagsim.blame.backend import Backend, excuse
from dagsim.blame.passes import blame_passes
from dagsim.sources.base import Source
from dagsim.sources.own import OwnSource
from difftest.findings import Verdict
from ir.values import Function
from isel.recording import Recording


def with_blame(verdict: Verdict, source: Source, function: Function) -> Verdict:
    """Another compiler's code has no steps to look at."""
    if verdict.counterexample is None:
        return verdict
    compiler = source.compiler
    try:
        blame = blame_passes(compiler, function, verdict)
        if blame is None and isinstance(source, OwnSource):
            blame, _ = Backend(compiler, function, Recording()).blame(verdict.counterexample)
    except Exception as error:
        blame = excuse(error)
    return replace(verdict, blame=blame)
