"""Runs a list of passes on copies of a module's functions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ir.errors import InputError
from ir.intrinsics import is_generic
from ir.values import Function, Module
from ir.verifier import verify_flow, verify_instruction
from transforms.builder import Builder
from transforms.dce import eliminate_dead_code
from transforms.editing import copy_function, instructions
from transforms.instcombine import combine
from transforms.instcombine.rules import Rule
from transforms.pipeline import Pass
from transforms.scalarizer import Settings, scalarize
from transforms.upgrade import upgrade

Vectorizer = Callable[[Module, Function], list[str]]
"""Changes a function in place, and says what it left alone. It is made for a target's costs."""


@dataclass(frozen=True)
class Step:
    """What one pass did to one function."""

    by: Pass
    before: Function
    after: Function
    rules: Sequence[str] = ()
    """The rule behind each rewrite, in order."""
    remarks: Sequence[str] = ()


class Pipeline:
    def __init__(
        self, module: Module, passes: Sequence[Pass], rules: Sequence[Rule], vectorizer: Vectorizer
    ) -> None:
        kept = {name: each for name, each in module.functions.items() if not is_generic(name)}
        self.module = replace(module, functions=kept, variables=dict(module.variables))
        """A copy, which gains the declarations that the new functions need."""
        self.passes, self.rules, self._vectorizer = passes, rules, vectorizer

    def upgraded(self, function: Function) -> Function:
        copy = copy_function(function)
        upgrade(Builder(self.module, copy))
        return copy

    def steps(self, function: Function) -> Iterator[Step]:
        """Takes an upgraded function. As in LLVM, one that is `optnone` is left as it is."""
        for each in self.passes if "optnone" not in function.attributes else ():
            yield (step := self.step(each, function))
            function = step.after

    def result(self, function: Function) -> Function:
        function = self.upgraded(function)
        for step in self.steps(function):
            function = step.after
        return function

    def step(self, by: Pass, before: Function, rewrites: int | None = None) -> Step:
        """A pass that is made of rules stops after so many `rewrites`."""
        step = Step(by, before, copy_function(before))
        match by.name:
            case "dce":
                eliminate_dead_code(step.after)
            case "instcombine":
                step = replace(step, rules=combine(self.module, step.after, self.rules, rewrites))
            case "loop-vectorize" if not by.parameters.get("vectorize-forced-only"):
                step = replace(step, remarks=self._vectorizer(self.module, step.after))
            case "scalarizer":
                settings = Settings(
                    by.parameters.get("min-bits", 0),
                    bool(by.parameters.get("load-store", False)),
                    bool(by.parameters.get("variable-insert-extract", True)),
                )
                scalarize(self.module, step.after, settings)
        try:
            for each in instructions(step.after):
                verify_instruction(each)
            verify_flow(step.after)
        except InputError as error:
            raise AssertionError(f"{by.text} made IR that is not valid: {error}") from error
        return step
