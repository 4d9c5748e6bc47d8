"""Where the code under test comes from. Each kind of source is a class behind `Source`."""

from __future__ import annotations

from dataclasses import replace

from dagsim.options import Options
from dagsim.sources.base import Source
from dagsim.sources.own import OwnSource
from ir.errors import InputError
from ir.values import Module

__all__ = ["OwnSource", "Source", "only_source", "sources_of"]


def sources_of(module: Module, options: Options) -> list[Source]:
    """Each llc, and then each object; with neither, dagsim."""
    if options.engine not in ("unicorn", "native"):
        raise InputError(f"there is no engine '{options.engine}'; there are unicorn and native")
    if not options.llcs and not options.object_files:
        return [OwnSource(module, options)]
    from dagsim.sources.llc import LlcSource
    from dagsim.sources.objects import ObjectSource

    if (options.disabled_rules or options.unsound_rules) and not options.passes:
        raise InputError("dagsim's rules cannot change the code of --llc or --object")
    plain = replace(options, llc=None, object_file=None)
    return [
        *(LlcSource(module, replace(plain, llc=each)) for each in options.llcs),
        *(ObjectSource(module, replace(plain, object_file=x)) for x in options.object_files),
    ]


def only_source(module: Module, options: Options, command: str) -> Source:
    if (count := len(options.llcs) + len(options.object_files)) > 1:
        raise InputError(
            f"{command} takes one source of code, and was given {count}; check takes more"
        )
    return sources_of(module, options)[0]
