"""Tells cheaply whether a function's loops seem never to end. A check is slow to find that out."""

from __future__ import annotations

from difftest.inputs.generator import InputMaker
from difftest.inputs.usage import Usage
from ir.errors import InputError
from ir.interpreter import Interpreter
from ir.values import Function, Module

_WORK = 2_000


class _Alone:
    def __init__(self, function: Function) -> None:
        self.interpreter, self.usage = Interpreter(function), Usage(function)

    def world(self, seed: int) -> None:
        """An input ends at its first call of an outside function."""


def seems_endless(module: Module, function: Function) -> bool:
    try:
        return InputMaker(module, _Alone(function), 0, _WORK).seems_endless
    except InputError:
        return False
