"""What holds for the code of any other compiler."""

from __future__ import annotations

from abc import abstractmethod

from dagsim.sources.base import Source
from dagsim.targets import Choice
from difftest.check.extensions import require_extensions
from difftest.program import Program
from ir.values import Function
from ir.walk import reachable


class ForeignSource(Source):
    @abstractmethod
    def _program(self, function: Function, choice: Choice) -> Program: ...

    def program(self, function: Function) -> Program:
        features = set[str]()
        for each in reachable(function):
            if isinstance(each, Function) and each.is_definition:
                if each.error is not None:
                    raise each.error
                choice = self.compiler.choice(each)
                choice.refuse("sse-unaligned-mem", "is not emulated", each.location)
                features |= choice.features
        self._require_one_convention(function)
        program = self._program(function, self.compiler.choice(function))
        require_extensions(program, features)
        return program
