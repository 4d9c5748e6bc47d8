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
from difftest.survey import has_pointers
from ir.errors import InputError, UnsupportedError
from ir.values import Function, Instruction, Module, Variable
from ir.walk import reachable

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
                _require_same_addresses(function, program)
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


def _require_same_addresses(function: Function, program: Program) -> None:
    """A constant with no symbol in an object lies at another address in the interpreter."""
    if program.file is None:
        return
    values, symbols = list(reachable(function)), {each.name for each in program.file.symbols}
    shows_address = any(
        each.opcode in ("ret", "store", "ptrtoint") and has_pointers(operand.type)
        for each in values
        if isinstance(each, Instruction)
        for operand in each.operands[:1]
    )
    for each in values if shows_address else ():
        if isinstance(each, Variable) and each.linkage == "private" and each.name not in symbols:
            raise UnsupportedError(
                f"the results differ, but may hold the address of @{each.name}, which has no "
                f"symbol in {program.file.name}; --llc can check this"
            )
