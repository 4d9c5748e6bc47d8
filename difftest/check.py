"""Checks one function's machine code against the interpreter, on generated inputs."""

from __future__ import annotations

from dataclasses import replace

from difftest.batches import Tally, trials
from difftest.counterexample import counterexample
from difftest.emulator import EmulatorError, HostCannotRun, UnsupportedInstruction
from difftest.findings import Verdict
from difftest.generate import InputMaker
from difftest.harness import Harness
from difftest.program import Engine, Program
from ir.errors import InputError
from ir.values import Function, Module

__all__ = ["Verdict", "check_function"]


def check_function(
    module: Module,
    function: Function,
    program: Program,
    *,
    inputs: int = 4096,
    seed: int = 0,
    target: str = "",
    engine: Engine = "unicorn",
) -> Verdict:
    """`target` only labels the verdict. What cannot be run gives a verdict too, with a reason."""
    if inputs < 1 or seed < 0:
        raise InputError("there must be at least one input, and the seed must not be negative")
    tally = Tally(function.name, target or program.architecture)
    try:
        harness = Harness(module, function, program, engine)
        maker = InputMaker(module, harness.interpreter, harness.survey, seed)
        for trial in trials(harness, maker, inputs, seed):
            tally.add(trial)
            if trial.wrong.any():
                confirmed, example = harness.confirm(trial), counterexample(harness, trial)
                return replace(
                    tally.verdict(),
                    verdict="mismatch",
                    reason=None,
                    counterexample=example,
                    confirmed=confirmed,
                )
    except (InputError, UnsupportedInstruction, HostCannotRun) as error:
        return Verdict(tally.function, tally.target, "unsupported", reason=str(error))
    except EmulatorError as error:
        return Verdict(tally.function, tally.target, "error", reason=str(error))
    return tally.verdict()
