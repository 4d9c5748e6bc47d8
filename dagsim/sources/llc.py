"""The code of some llc."""

from __future__ import annotations

from dataclasses import replace

from dagsim.driver.compiler import Compiler
from dagsim.host_cpu import without_native
from dagsim.options import Options, TargetFlags
from dagsim.sources.foreign import ForeignSource
from dagsim.targets import Choice
from difftest.llvm.dialect import layout_of
from difftest.llvm.llc import Request, find_llc
from difftest.program import Program
from ir.layout import require_layout
from ir.values import Function, Module


class LlcSource(ForeignSource):
    def __init__(self, module: Module, options: Options) -> None:
        [command] = options.llcs
        self.llc = find_llc(command)
        self._warnings: dict[str, None] = {}
        target = TargetFlags.of(self.llc.command.target).then(options.target)
        if target.cpu == "native":
            target = without_native(target, command)
            options = replace(options, target=target)
        compiler = Compiler(module, replace(options, target=target), linux_only=True)
        super().__init__(command, options, compiler)

    def request(self, choice: Choice) -> Request:
        return Request(
            choice.llc_flags,
            lambda function: dict(self.compiler.choice(function).attributes),
            choice.target.places,
            self._warnings.setdefault,
        )

    def _program(self, function: Function, choice: Choice) -> Program:
        # llc puts its own layout in place of the file's.
        require_layout(function, layout_of(choice.triple, self.llc.version))
        source = self.compiler.optimized(function)
        return self.llc.program(self.compiler.module, source, self.request(choice))

    def assembly(self, function: Function) -> str:
        request = self.request(self.compiler.choice(function))
        return self.llc.assembly(self.compiler.module, self.compiler.optimized(function), request)

    def warnings(self) -> tuple[str, ...]:
        return tuple(self._warnings)
