"""The code of some llc."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from dagsim.driver.compiler import Compiler
from dagsim.host_cpu import without_native
from dagsim.options import Options, TargetFlags
from dagsim.sources.foreign import ForeignSource
from dagsim.targets import Choice, choose_for_llc
from difftest.llvm.dialect import layout_of
from difftest.llvm.llc import Request, find_llc
from difftest.program import Program
from ir.errors import InputError, UnsupportedError
from ir.layout import require_layout
from ir.printer import print_module
from ir.values import Function, Module
from ir.walk import isolated

_WITH_EVEX512 = range(18, 22)


class _Targets(Compiler):
    def choice(self, function: Function | None) -> Choice:
        return choose_for_llc(self.options.target, self.module, function)


class LlcSource(ForeignSource):
    def __init__(self, module: Module, options: Options) -> None:
        [command] = options.llcs
        self.llc = find_llc(command)
        self._warnings: dict[str, None] = {}
        self._compiled: dict[Function, Program | InputError] = {}
        self._in_company: set[Function] = set()
        target = TargetFlags.of(self.llc.command.target).then(options.target)
        if target.cpu == "native":
            target = without_native(target, command)
            options = replace(options, target=target)
        super().__init__(command, options, _Targets(module, replace(options, target=target)))

    def request(self, choice: Choice) -> Request:
        return Request(
            choice.llc_flags,
            lambda function: dict(self.compiler.choice(function).attributes),
            choice.places,
            self._warnings.setdefault,
            None if choice.is_linux else choice.triple,
        )

    def compile_ahead(self, functions: Sequence[Function]) -> None:
        """In one run of llc for as many as allow it. Each of the others has a run of its own."""
        choices = {}
        for function in (each for each in functions if each.error is None):
            with suppress(InputError):  # It is reported when that function is checked.
                choices[function] = self.compiler.choice(function)
        conventions = {function: choice.places for function, choice in choices.items()}
        self._compiled = {}
        if choices and self.compiler.pipeline is None:
            with suppress(Exception):  # It is met again for the function that causes it.
                request = self.request(next(iter(choices.values())))
                self._compiled = self.llc.programs(self.compiler.module, conventions, request)
        self._in_company = set(self._compiled)

    def compiles_again(self, function: Function) -> bool:
        if function not in self._in_company:
            return False
        self._in_company.remove(function)
        del self._compiled[function]
        return True

    def fingerprint(self, function: Function) -> bytes:
        """Two sources that agree in this get the same verdict on the function."""
        program, module = self.program(function), isolated(self.compiler.module, function)
        assert program.file is not None
        choice = self.compiler.choice(function)
        # Among other things, these decide where an outside function looks for its vectors.
        calls_out = any(
            not (x.blocks or x.name.startswith("llvm.")) for x in module.functions.values()
        )
        outside = (choice.label, choice.triple, choice.avx512) if calls_out else None
        code = program.file.sections, program.file.symbols
        parts = print_module(module), code, program.places, program.semantics, outside
        return hashlib.sha256(ascii(parts).encode()).digest()

    def _program(self, function: Function, choice: Choice) -> Program:
        if choice.may_lack_evex512 and self.llc.version in _WITH_EVEX512:
            raise UnsupportedError(
                f"AVX-512 without evex512 is not supported, and LLVM {self.llc.version} may not "
                "imply it here; adding --mattr=+evex512 would work",
                function.location,
            )
        # llc puts its own layout in place of the file's.
        require_layout(function, layout_of(choice.triple, self.llc.version))
        if function not in self._compiled:
            source, request = self.compiler.optimized(function), self.request(choice)
            try:
                self._compiled[function] = self.llc.program(self.compiler.module, source, request)
            except InputError as error:
                self._compiled[function] = error
        if isinstance(found := self._compiled[function], InputError):
            raise found
        return found

    def assembly(self, function: Function) -> str:
        request = self.request(self.compiler.choice(function))
        return self.llc.assembly(self.compiler.module, self.compiler.optimized(function), request)

    def warnings(self) -> tuple[str, ...]:
        return tuple(self._warnings)
