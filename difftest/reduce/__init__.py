"""Shrinks a function for as long as it goes on failing in the same way."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from difftest.findings import Verdict
from difftest.inputs.endless import seems_endless
from difftest.reduce.edits import EDITS, Edits
from difftest.reduce.tidy import size, tidy
from ir.errors import InputError
from ir.parser import parse_module
from ir.printer import print_module
from ir.values import Function, Module
from ir.walk import isolated

Check = Callable[[Module, Function], Verdict]
"""Compiles one function of a module, and checks it."""

_MOST_CHECKS = 1500


class Reduced(NamedTuple):
    text: str
    verdict: Verdict

    @property
    def module(self) -> Module:
        return parse_module(self.text, "<reduced>")

    @property
    def function(self) -> Function:
        return self.module.functions[self.verdict.function]


def symptom_of(verdict: Verdict) -> str:
    """With the numbers left out, since types and places change as the function shrinks."""
    if verdict.counterexample and verdict.counterexample.mismatch:
        kind = verdict.counterexample.mismatch.kind
        # Passes take liberties with undef, and a graver fault must not be traded for one of those.
        has_undef = any(re.search(r" undef\b", each) for each in verdict.counterexample.args)
        return ("wrong value" if kind in ("lane", "memory") else kind) + " for undef" * has_undef
    first_line = (verdict.reason or "").partition("\n")[0]
    return f"{verdict.verdict}: {re.sub(r'(v[0-9]+)?[if]?[0-9]+', 'N', first_line)[:60]}"


def reduce_function(
    module: Module,
    function: Function,
    verdict: Verdict,
    check: Check,
    kinds: Sequence[Edits] = EDITS,
    most_checks: int = _MOST_CHECKS,
) -> Reduced:
    """`verdict` is what `check` says of the function as it stands: a mismatch or an error."""
    reducer = _Reducer(
        Reduced(print_module(isolated(module, function)), verdict), check, most_checks
    )
    while any([reducer.apply(edits) for edits in kinds]):  # noqa: C419, for every kind has a turn
        pass
    reducer.drop_module_flags()
    return reducer.best


class _Reducer:
    def __init__(self, start: Reduced, check: Check, most_checks: int) -> None:
        self.best, self._check = start, check
        self._name, self._symptom = start.verdict.function, symptom_of(start.verdict)
        self._size = self._size_of(start.module)
        self._rejects_endless = start.verdict.verdict == "mismatch" and not seems_endless(
            module := start.module, module.functions[self._name]
        )
        self._seen = {start.text}
        self._checks_left = most_checks

    def apply(self, edits: Edits) -> bool:
        """Tries each edit of a kind in turn, and says whether any was kept."""
        position, before = 0, self.best
        while self._checks_left:
            module = self.best.module
            function = module.functions[self._name]
            edit = next(islice(edits(function), position, None), None)
            if edit is None:
                break
            edit()
            tidy(function)
            position += not self._keep(print_module(isolated(module, function)))
        return self.best is not before

    def drop_module_flags(self) -> None:
        for index in reversed(range(len(self.best.module.flags))):
            module = self.best.module
            del module.flags[index]
            self._keep(print_module(module))

    def _keep(self, text: str) -> bool:
        """An edit need not leave valid IR: the verifier sorts that out."""
        if text in self._seen or not self._checks_left:
            return False
        self._seen.add(text)
        try:
            module = parse_module(text, "<reduced>")
        except InputError:
            return False
        function = module.functions[self._name]
        if function.error is not None or self._size_of(module) >= self._size:
            return False
        # A check is slow to give up on a loop that an edit has made endless.
        if self._rejects_endless and seems_endless(module, function):
            return False
        self._checks_left -= 1
        verdict = self._check(module, function)
        if symptom_of(verdict) != self._symptom:
            return False
        self.best, self._size = Reduced(text, verdict), self._size_of(module)
        return True

    def _size_of(self, module: Module) -> tuple[int, ...]:
        return (*size(module.functions[self._name]), len(module.flags))
