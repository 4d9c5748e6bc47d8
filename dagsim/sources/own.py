"""dagsim's own code."""

from __future__ import annotations

from dagsim.driver.compiler import Compiler
from dagsim.options import Options
from dagsim.sources.base import Source
from difftest.program import Program
from ir.values import Function, Module
from isel.asm import assembly


class OwnSource(Source):
    def __init__(self, module: Module, options: Options) -> None:
        super().__init__("dagsim", options, Compiler(module, options))

    def program(self, function: Function) -> Program:
        program = self.compiler.program(function)
        self._require_one_convention(function)
        return program

    def assembly(self, function: Function) -> str:
        printer = self.compiler.choice(function).target.printer
        every = self.compiler.with_callees(function, self.compiler.compile).values()
        return "".join(
            assembly.function_text(each.function, number, printer, "default")
            for number, each in enumerate(every)
        )
