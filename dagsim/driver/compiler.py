"""Compiles a module's functions, each for its own target."""

from __future__ import annotations

import gc
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from dag.abi import Places
from dag.rules import Rewrite, Rewriter
from dagsim.driver.keystone import keystone_text, meant_by
from dagsim.driver.rules import enabled_rules
from dagsim.options import Options
from dagsim.output import Failure, InternalError, Output
from dagsim.targets import Choice, check_names, choose
from ir.errors import InputError, UnsupportedError
from ir.layout import require_layout
from ir.suggestions import nearest
from ir.values import Function, Module
from isel.asm import assembly
from isel.mir import machine
from isel.mir.frame_policy import policy_of
from isel.pipeline import Compiled, compile_function, rules_for
from isel.translate import CodegenError
from isel.vetting import vet_function

if TYPE_CHECKING:
    from difftest.program import Program
    from isel.recording import Recording


def chosen_functions(module: Module, options: Options) -> list[Function]:
    defined = {name: found for name, found in module.functions.items() if found.is_definition}
    names = [name if name in defined else name.removeprefix("@") for name in options.functions]
    for name in (name for name in names if name not in defined):
        raise InputError(f"{module.file} defines no function @{name}{nearest(name, defined)}")
    return [function for name, function in defined.items() if not names or name in names]


class Compiler:
    def __init__(
        self,
        module: Module,
        options: Options,
        observer: Callable[[Rewrite], None] | None = None,
        *,
        linux_only: bool = False,
    ) -> None:
        """An Apple or Windows triple can be read as Linux only if no code enters or leaves."""
        self.module, self.options = module, options
        self._observer, self._linux_only = observer, linux_only
        self._rewriters: dict[Choice, Rewriter] = {}
        check_names(options.target, module)
        with suppress(UnsupportedError):  # It is reported for each function.
            self._rewriter(self.choice(None))
        self.pipeline = None
        if options.passes:
            from dagsim.driver.passes import pipeline_for

            self.pipeline = pipeline_for(module, options)

    def functions(self) -> list[Function]:
        return chosen_functions(self.module, self.options)

    def choice(self, function: Function | None) -> Choice:
        choice = choose(self.options.target, self.module, function)
        if self._linux_only:
            choice.require_linux(function.location if function else None)
        return choice

    def warnings(self) -> tuple[str, ...]:
        found = list[str]()
        for function in (None, *self.functions()):
            with suppress(InputError):  # It is reported when that function is compiled.
                found += self.choice(function).warnings
        return tuple(dict.fromkeys([*found, *self.loops()]))

    def loops(self) -> tuple[str, ...]:
        """Warnings about what has been compiled so far."""
        loops = (loop for rewriter in self._rewriters.values() for loop in rewriter.loops)
        return tuple(f"these rules undo each other: {', '.join(loop)}" for loop in loops)

    def _rewriter(self, choice: Choice) -> Rewriter:
        if choice not in self._rewriters:
            rules = enabled_rules(self.options, rules_for(choice.target))
            self._rewriters[choice] = Rewriter(rules, self._observer)
        return self._rewriters[choice]

    def optimized(self, function: Function) -> Function:
        """A copy after the IR passes, if there are any."""
        return function if self.pipeline is None else self.pipeline.result(function)

    def compile(self, function: Function, recording: Recording | None = None) -> Compiled:
        if function.error is not None:
            raise function.error
        choice = self.choice(function)
        choice.refuse(choice.machine.features.demands, "is not obeyed", function.location)
        require_layout(function, self.module.data_layout)
        vet_function(function, choice.target.conventions)
        # Nothing is freed until the end, and scanning it all again and again is not linear.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            source = self.optimized(function)
            rewriter, policy = self._rewriter(choice), policy_of(source, self.module)
            compiled = compile_function(source, choice.target, rewriter, recording, policy)
            compiled.function.symbol = function  # Calls name the function, and not its copy.
            return compiled
        except InputError:
            raise
        except CodegenError as error:
            if recording is None:
                from isel.recording import Recording

                # It fails in the same way again, and this time leaves the means to say why.
                return self.compile(function, Recording())
            raise InternalError(recording.explain(error)) from error
        except Exception as error:
            raise InternalError.of(error) from error
        finally:
            if was_collecting:
                gc.enable()

    def with_callees(
        self, function: Function, compile_: Callable[[Function], Compiled]
    ) -> dict[Function, Compiled]:
        """The function, and then the others that its code refers to."""
        found, pending = {}, [function]
        for each in pending:
            found[each] = compile_(each)
            for callee in map(meant_by, assembly.globals_of(found[each].function)):
                if isinstance(callee, Function) and callee.is_definition and callee not in pending:
                    pending.append(callee)
        return found

    def link(self, function: Function, code: list[machine.Function], places: Places) -> Program:
        from difftest.program import Program

        choice = self.choice(function)
        text, labels = keystone_text(code, choice.target.printer)
        entry, convention = labels[function.name], choice.target.places
        return Program(choice.architecture, text, entry, places, labels, convention=convention)

    def program(self, function: Function, compiled: Compiled | None = None) -> Program:
        own = compiled or self.compile(function)
        every = self.with_callees(function, lambda x: own if x is function else self.compile(x))
        return self.link(function, [each.function for each in every.values()], own.places)

    def each(self, make: Callable[[int, Function], str]) -> Output:
        texts, failures = [], []
        for number, function in enumerate(self.functions()):
            try:
                texts.append(make(number, function))
            except (InputError, InternalError) as error:
                failures.append(Failure(function.name, error))
        return Output("".join(texts), tuple(failures), self.warnings())
