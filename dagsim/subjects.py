"""Whose code is tested: dagsim's own, an llc's, or that in an object file."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from dagsim.compiling import Compiler, Options, compile_module
from ir.errors import InputError, UnsupportedError
from ir.values import Function, Module
from ir.walk import isolated, reachable

if TYPE_CHECKING:
    from dag.places import Places
    from difftest.elf import ObjectFile
    from difftest.program import Program


class Subject:
    def __init__(self, module: Module, options: Options) -> None:
        if options.engine not in ("unicorn", "native"):
            raise InputError(f"there is no engine '{options.engine}'; there are unicorn and native")
        others = [each for each in (options.llc, options.object_file) if each is not None]
        chooses_rules = bool(options.disabled_rules or options.unsound_rules) and not options.passes
        if len(others) + chooses_rules > 1:
            raise InputError("only one of --llc, --object and dagsim's own rules can be chosen")
        if options.passes and options.object_file is not None:
            raise InputError("--passes cannot change the code in an object")
        self._llc = self._file = None
        if options.llc is not None:
            from difftest.llc import find_llc

            self._llc = find_llc(options.llc)
        if options.object_file is not None:
            self._file = _read_object(options.object_file)
        self.module, self.options, self.compiler = module, options, Compiler(module, options)

    def program(self, function: Function) -> Program:
        convention = self.compiler.choice(function).target.places
        return replace(self._program(function), convention=convention)

    def _program(self, function: Function) -> Program:
        from difftest.program import Program

        for each in reachable(function) if self._llc or self._file else ():
            if isinstance(each, Function) and each.error is not None:
                raise each.error
        choice = self.compiler.choice(function)
        places = partial(self._places, function)
        if self._llc is not None:
            return self._llc.program(
                self.module, self.compiler.optimized(function), choice.llc_flags, places
            )
        if self._file is None:
            return self.compiler.program(function)
        if self._file.architecture != choice.architecture:
            raise InputError(
                f"{self._file.name} is for {self._file.architecture}, and the target is "
                f"{choice.triple}; choose with --mtriple"
            )
        if function.convention != "ccc":
            message = f"in an object, the calling convention {function.convention} is not supported"
            raise UnsupportedError(message, function.location)
        module = isolated(self.module, function)
        return Program.of_object(self._file, module, function.name, places(function))

    def _places(self, tested: Function, function: Function) -> Places:
        parameters = [argument.attributes for argument in function.arguments]
        target = self.compiler.choice(tested).target
        return target.places(function.signature, parameters, function.result_attributes)

    def assembly(self, function: Function) -> str:
        if self._llc is not None:
            flags = self.compiler.choice(function).llc_flags
            source = self.compiler.optimized(function)
            return self._llc.assembly(self.module, source, flags, partial(self._places, function))
        return compile_module(self.module, replace(self.options, functions=())).text


def _read_object(path: str) -> ObjectFile:
    from difftest.elf.reader import MAX_OBJECT_BYTES, read_object

    try:
        with open(path, "rb") as file:
            return read_object(file.read(MAX_OBJECT_BYTES + 1), path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
