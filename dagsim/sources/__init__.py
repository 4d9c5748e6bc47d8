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
    """Each llc, each object, and then each file of assembly; with none, dagsim."""
    if options.engine not in (None, "unicorn", "model", "native"):
        raise InputError(
            f"there is no engine '{options.engine}'; there are unicorn, model and native"
        )
    if options.opts:
        raise InputError("an opt makes IR and no machine code; tv checks that")
    if not options.llcs and not options.code_files:
        return [OwnSource(module, options)]
    from dagsim.sources.llc import LlcSource
    from dagsim.sources.objects import AssemblySource, ObjectSource

    if (options.disabled_rules or options.unsound_rules) and not options.passes:
        raise InputError("dagsim's rules cannot change the code of --llc, --object or --asm")
    plain = replace(options, llc=None, object_file=None, asm_file=None)
    return [
        *(LlcSource(module, replace(plain, llc=each)) for each in options.llcs),
        *(ObjectSource(module, replace(plain, object_file=x)) for x in options.object_files),
        *(AssemblySource(module, replace(plain, asm_file=x)) for x in options.asm_files),
    ]


def only_source(module: Module, options: Options, command: str) -> Source:
    if (count := len(options.llcs) + len(options.code_files)) > 1:
        raise InputError(
            f"{command} takes one source of code, and was given {count}; check takes more"
        )
    return sources_of(module, options)[0]
