"""Reads the functions of test files, and the flags of their RUN lines."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from dagsim.api.hunting.setups import with_flags
from dagsim.api.lit import files_in, read_test
from dagsim.options import Options, TargetFlags
from difftest.fuzz.steering import Parent
from difftest.llvm.lit.script import Step, read_script
from ir.errors import InputError
from ir.parser import parse_module
from ir.printer import print_module
from ir.types import VectorType
from ir.values import Function, Module
from ir.walk import isolated, reachable

_MOST_INSTRUCTIONS = 150
_TARGET_FLAGS = ("mtriple", "march", "mcpu", "mattr")


class SeedFile(NamedTuple):
    parents: list[Parent]
    lines: list[tuple[str, ...]]
    """The flags of each RUN line for the program under test."""
    triple: str | None

    def setup(self, options: Options, flags: Sequence[str]) -> Options:
        """The campaign's own target comes after the line's, and so wins."""
        settings = dict(word.lstrip("-").partition("=")[::2] for word in flags)
        target = TargetFlags(self.triple).then(TargetFlags.of(settings))
        options = replace(options, target=target.then(options.target))
        if not (options.llcs or options.opts):
            return options
        others = [x for x in flags if x.lstrip("-").partition("=")[0] not in _TARGET_FLAGS]
        return with_flags(options, others)


def read_seeds(
    paths: Sequence[str | os.PathLike[str]], program: str, warn: Callable[[str], None]
) -> list[SeedFile]:
    """A file that gives nothing is passed over, unless all do."""
    found, excuse = [], ""
    for file in files_in(paths) if paths else ():
        try:
            found.append(_seed_file(file, program))
        except InputError as error:
            excuse = f"{file} gives no seed: {error.message}"
            warn(excuse)
    if paths and not found:
        raise InputError(f"--from has no function to start from; {excuse}")
    return found


def _seed_file(file: str, program: str) -> SeedFile:
    text = read_test(file)
    module = parse_module(text, file)
    parents = list(_parents(module))
    if not parents:
        raise InputError(
            f"it defines no valid function of at most {_MOST_INSTRUCTIONS} instructions"
        )
    steps = (each for each in read_script(file, text, set(), read_test) if isinstance(each, Step))
    lines = [each.tool.flags for each in steps if each.tool.program == program]
    return SeedFile(parents, list(dict.fromkeys(lines)), module.triple)


def _parents(module: Module) -> Iterator[Parent]:
    for name, function in module.functions.items():
        if not 1 < sum(len(block.instructions) for block in function.blocks) <= _MOST_INSTRUCTIONS:
            continue
        used = list(reachable(function))
        if any(isinstance(x, Function) and x.error for x in used):
            continue
        if any(isinstance(x.type, VectorType) and x.type.scalable for x in used):
            continue
        own = isolated(module, function)
        if name == "f" or "f" not in (*own.functions, *own.variables):
            linkage, function.name, function.linkage = function.linkage, "f", "external"
            yield Parent(print_module(own), f"@{name} in {module.file}")
            function.name, function.linkage = name, linkage
