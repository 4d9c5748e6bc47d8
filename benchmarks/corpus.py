"""The functions of some files, each with its machine code."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import dagsim
from dagsim.sources import Source, only_source
from dagsim.sources.llc import LlcSource
from dagsim.targets import flags_of
from difftest.program import Program
from ir.values import Function

TARGETS = ("sse2", "avx2", "xop", "neon")


class Compiled(NamedTuple):
    name: str
    source: Source
    function: Function
    program: Program


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="of .ll files")
    parser.add_argument("--target", action="append", help=f"by default, {', '.join(TARGETS)}")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only each Nth function")
    parser.add_argument("--only", type=Path, metavar="FILE", help="lists FOLDER/FILE.ll:FUNCTION")


def compiled(flags: argparse.Namespace, target: str) -> Iterator[Compiled]:
    """Those that cannot be compiled for the target are left out."""
    options, seen = dagsim.Options(flags_of(target), llc=flags.llc), 0
    foreign = "llvm.x86." if target == "neon" else "llvm.aarch64."
    listed = flags.only and set(flags.only.read_text().split())
    for path in sorted(flags.folder.rglob("*.ll")):
        source = only_source(dagsim.read_module(str(path)), options, "a benchmark")
        names = {x: f"{path.parent.name}/{path.name}:{x.name}" for x in source.compiler.functions()}
        functions = [x for x in names if (names[x] in listed if listed else not _calls(x, foreign))]
        chosen = functions[-seen % flags.every :: flags.every]
        seen += len(functions)
        if isinstance(source, LlcSource):
            source.compile_ahead(chosen)
        for function in chosen:
            with suppress(dagsim.InputError):
                yield Compiled(names[function], source, function, source.program(function))


def _calls(function: Function, prefix: str) -> bool:
    callees = (each.callee for block in function.blocks for each in block.instructions)
    return any(isinstance(each, Function) and each.name.startswith(prefix) for each in callees)
