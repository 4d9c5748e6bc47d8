"""Tells cheaply whether a function's loops seem never to end. A check is slow to find that out."""

from __future__ import annotations

from difftest.inputs.generator import InputMaker, share_ended
from difftest.inputs.usage import Usage
from ir.errors import InputError
from ir.interpreter import Interpreter, Status
from ir.values import Function, Module

_INPUTS, _WORK = 32, 2_000


class _Alone:
    def __init__(self, function: Function) -> None:
        self.interpreter, self.usage = Interpreter(function), Usage(function)

    def world(self, seed: int) -> None:
        """An input ends at its first call of an outside function."""


def seems_endless(module: Module, function: Function) -> bool:
    try:
        subject = _Alone(function)
    except InputError:
        return False
    if not subject.usage.has_loops:
        return False
    maker = InputMaker(module, subject, 0, _WORK)
    outcome = maker.make(_INPUTS, tame=True).interpret(subject.interpreter, maker.limits)
    return bool((outcome.status == Status.STEP_LIMIT).any()) and not share_ended(outcome)
