"""What every source of code offers to the checker."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from dagsim.driver.compiler import Compiler
from dagsim.host_cpu import without_native
from dagsim.options import Options
from dagsim.targets import label_of
from difftest.program import Program, places_of
from ir.errors import UnsupportedError
from ir.printer import quote_name
from ir.values import Function
from ir.walk import reachable


class Source(ABC):
    def __init__(self, name: str, options: Options, compiler: Compiler) -> None:
        self.name = name
        self.options = replace(options, target=without_native(options.target))
        """They select this source and no other, on any machine."""
        self.compiler = compiler
        """It knows each function's target, and runs the IR passes."""

    @abstractmethod
    def program(self, function: Function) -> Program:
        """The code of the function, and of all that it calls."""

    @abstractmethod
    def assembly(self, function: Function) -> str:
        """The same code, for a report."""

    def compile_ahead(self, functions: Sequence[Function]) -> None:
        """These are asked for next, and the earlier ones no more."""
        return

    def compiles_again(self, function: Function) -> bool:
        """Whether its code was made in company. If so, it is made alone from now on."""
        return False

    def label(self, function: Function) -> str:
        return label_of(self.compiler.options.target, self.compiler.module, function)

    def warnings(self) -> tuple[str, ...]:
        """About what has been compiled so far."""
        return self.compiler.loops()

    def _require_one_convention(self, function: Function) -> None:
        """With other features, a callee may look for its arguments in other registers."""
        for caller in (each for each in reachable(function) if isinstance(each, Function)):
            for call in (each for block in caller.blocks for each in block.instructions):
                if isinstance(callee := call.callee, Function) and callee.blocks:
                    ours, its = self.compiler.choice(caller), self.compiler.choice(callee)
                    if len({places_of(callee, x.places) for x in {ours, its}}) > 1:
                        raise UnsupportedError(
                            f"code for {ours.label} and code for {its.label} disagree on where the "
                            f"vectors of @{quote_name(callee.name)} are passed",
                            call.location,
                        )
