"""The code in an ELF object, or in a file of assembly."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Literal

from dagsim.driver.compiler import Compiler
from dagsim.files import read_bytes
from dagsim.options import Options
from dagsim.sources.foreign import ForeignSource
from dagsim.targets import Choice, choose
from difftest.asm import assemble_file
from difftest.check.extensions import instructions_of, require_zmm
from difftest.elf.reader import MAX_OBJECT_BYTES, ObjectFile, read_object
from difftest.program import Program, places_of
from ir.errors import InputError, UnsupportedError
from ir.layout import require_layout
from ir.limits import MAX_FILE_BYTES
from ir.suggestions import nearest
from ir.values import Function, Module
from ir.walk import isolated


class _Targets(Compiler):
    def choice(self, function: Function | None) -> Choice:
        choice = choose(self.options.target, self.module, function)
        choice.require_linux(function.location if function else None)
        return choice


class ObjectSource(ForeignSource):
    def __init__(self, module: Module, options: Options) -> None:
        [path] = (*options.object_files, *options.asm_files)
        if options.passes:
            raise InputError(f"--passes cannot change the code in {path}")
        super().__init__(path, options, _Targets(module, options))
        self.file = self._read()

    def _read(self) -> ObjectFile:
        return read_object(read_bytes(self.name, MAX_OBJECT_BYTES), self.name)

    def _program(self, function: Function, choice: Choice) -> Program:
        if self.file.architecture != choice.architecture:
            raise InputError(
                f"{self.name} is for {self.file.architecture}, and the target is "
                f"{choice.triple}; choose with --mtriple={self.file.architecture}"
            )
        if function.convention != "ccc":
            message = f"in an object, the calling convention {function.convention} is not supported"
            raise UnsupportedError(message, function.location)
        require_layout(function, self.compiler.module.data_layout)
        module, convention = isolated(self.compiler.module, function), choice.places
        places = places_of(function, convention)
        program = Program.of_object(self.file, module, function.name, places)
        names = {each.name for each in self.file.symbols if each.is_function}
        if program.entry not in names:
            hint = nearest(program.entry, names - self.compiler.module.functions.keys())
            raise UnsupportedError(f"{self.name} has no function `{program.entry}`{hint}")
        require_zmm(program)
        return replace(program, convention=convention)

    def assembly(self, function: Function) -> str:
        return "".join(f"\t{each}\n" for each in instructions_of(self.program(function)))


class AssemblySource(ObjectSource):
    def _read(self) -> ObjectFile:
        functions = self.compiler.functions()
        architecture: Literal["x86-64", "aarch64"] = "x86-64"
        features = list[str]()
        with suppress(InputError):  # It is reported for each function.
            choice = self.compiler.choice(next(iter(functions), None))
            architecture, features = choice.architecture, sorted(choice.features)
        data, names = read_bytes(self.name, MAX_FILE_BYTES), [each.name for each in functions]
        return assemble_file(data, self.name, self.compiler.module, names, architecture, features)
