"""The code in an ELF object."""

from __future__ import annotations

from dataclasses import replace

from dagsim.driver.compiler import Compiler
from dagsim.files import read_bytes
from dagsim.options import Options
from dagsim.sources.foreign import ForeignSource
from dagsim.targets import Choice
from difftest.check.extensions import instructions_of
from difftest.elf.reader import MAX_OBJECT_BYTES, read_object
from difftest.program import Program, places_of
from ir.errors import InputError, UnsupportedError
from ir.layout import require_layout
from ir.values import Function, Module
from ir.walk import isolated


class ObjectSource(ForeignSource):
    def __init__(self, module: Module, options: Options) -> None:
        if options.passes:
            raise InputError("--passes cannot change the code in an object")
        [path] = options.object_files
        self._file = read_object(read_bytes(path, MAX_OBJECT_BYTES), path)
        super().__init__(path, options, Compiler(module, options, linux_only=True))

    def _program(self, function: Function, choice: Choice) -> Program:
        if self._file.architecture != choice.architecture:
            raise InputError(
                f"{self.name} is for {self._file.architecture}, and the target is "
                f"{choice.triple}; choose with --mtriple={self._file.architecture}"
            )
        if function.convention != "ccc":
            message = f"in an object, the calling convention {function.convention} is not supported"
            raise UnsupportedError(message, function.location)
        require_layout(function, self.compiler.module.data_layout)
        module, convention = isolated(self.compiler.module, function), choice.target.places
        places = places_of(function, convention)
        program = Program.of_object(self._file, module, function.name, places)
        return replace(program, convention=convention)

    def assembly(self, function: Function) -> str:
        return "".join(f"\t{each}\n" for each in instructions_of(self.program(function)))
