"""`dump_module`: the DAG after each phase, the rewrites between, and the machine code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

from dag.dump import phase_name
from dagsim.driver.compiler import Compiler
from dagsim.options import Options
from dagsim.output import Failure, InternalError, Output
from dagsim.render.dot import dot, svg
from dagsim.render.sections import Section, sections_of
from dagsim.render.text import as_json, as_text
from ir.errors import InputError
from ir.values import Module
from isel.pipeline import MACHINE_PHASES, PHASES
from isel.recording import Recording

Format = Literal["text", "json", "dot", "svg"]
_WRITERS: dict[str, Callable[[Sequence[Section]], str]] = {
    "text": as_text,
    "json": as_json,
    "dot": dot,
    "svg": svg,
}


def dump_module(
    module: Module,
    options: Options | None = None,
    *,
    phases: Sequence[str] = (),
    known_bits: bool = False,
    trace: bool = False,
    format: Format = "text",
) -> Output:
    """With no phases named, all of them. A function that fails is shown as far as it got."""
    if format not in _WRITERS:
        raise InputError(f"there is no format '{format}'; there are {', '.join(_WRITERS)}")
    compiler, titles = Compiler(module, options or Options()), _titles(phases)
    sections, failures = list[Section](), []
    for function in compiler.functions():
        recording = Recording()
        try:
            compiler.compile(function, recording)
        except (InputError, InternalError) as error:
            failures.append(Failure(function.name, error))
        for section in sections_of(function.name, recording, trace):
            if section.phase in titles:
                sections.append(replace(section, shows_known=known_bits))
    return Output(_WRITERS[format](sections), tuple(failures), compiler.warnings())


def _titles(phases: Sequence[str]) -> set[str]:
    titles = {phase_name(title): title for title in (*PHASES, *MACHINE_PHASES)}
    names = [name for phase in phases for name in phase.split(",")]
    for name in (name for name in names if phase_name(name) not in titles):
        raise InputError(f"there is no phase '{name}'; there are {', '.join(titles)}")
    return {titles[phase_name(name)] for name in names or titles}
