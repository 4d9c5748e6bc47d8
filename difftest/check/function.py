"""Checks one function's machine code against the interpreter, on generated inputs."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import chain

from difftest.check.batches import batches
from difftest.check.counterexample import counterexample
from difftest.check.coverage import Coverage
from difftest.check.harness import Harness
from difftest.check.proof import Attempt, Effort
from difftest.check.tally import Tally
from difftest.emulator import EmulatorError, HostCannotRun, UnsupportedInstruction
from difftest.emulator.layout import IMAGE
from difftest.findings import RunResult, Verdict
from difftest.program import Engine, Program
from ir.errors import InputError, UnsupportedError
from ir.interpreter.provenance import has_pointers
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
    engine: Engine = None,
    effort: Effort | None = None,
    guides: bool = True,
) -> Verdict:
    """`target` only labels the verdict. What cannot be run gives a verdict too, with a reason."""
    if inputs < 1 or seed < 0:
        raise InputError("there must be at least one input, and the seed must not be negative")
    target = target or program.architecture
    try:
        harness = Harness(module, function, program, engine)
        tally = Tally(function.name, target, Coverage(harness.interpreter, harness.probes))
        proof = Attempt(harness.claim, effort)
        tested = batches(module, harness, tally, inputs, seed, guides)
        for judged in chain(tested, proof.batches(harness, tally, seed)):
            if judged.wrong.any():
                _require_same_addresses(function, program)
                _require_any_caller(function, program)
                confirmed, example = harness.confirm(judged), counterexample(harness, judged)
                _require_no_own_variables(program, example)
                return replace(
                    tally.verdict(),
                    verdict="mismatch",
                    reason=None,
                    counterexample=example,
                    confirmed=confirmed,
                    unreached=(),
                    allows_anything=False,
                    by_solver=proof.has_begun,
                )
    except (InputError, UnsupportedInstruction, HostCannotRun) as error:
        return Verdict(function.name, target, "unsupported", reason=str(error))
    except EmulatorError as error:
        return Verdict(function.name, target, "error", reason=str(error))
    if (verdict := proof.noted(tally.verdict())).verdict != "pass":
        return verdict
    code = tally.coverage.unreached_code(
        harness.image, {function.name: program.entry} | program.labels
    )
    return replace(verdict, unreached=(*verdict.unreached, *code))


def _require_any_caller(function: Function, program: Program) -> None:
    """A compiler may fit a static function to the arguments that its callers pass."""
    symbols = program.file.symbols if program.file else []
    is_local = any(each.name == program.entry and each.is_local for each in symbols)
    if is_local and function.linkage in ("internal", "private"):
        raise UnsupportedError(
            "the results differ, but the code of a static function need only be right for its "
            "callers in the object; check those, or use --llc"
        )


def _require_no_own_variables(program: Program, example: RunResult) -> None:
    """The `.data` of an assembly file is loaded as constants, which may be why a write faults."""
    sections = program.file.sections.values() if program.file else ()
    has_data = any(each.name == ".data" and not each.is_writable for each in sections)
    write = example.mismatch and re.search(r"invalid write at (0x\w+)", example.mismatch.reason)
    if has_data and write and int(write[1], 16) in IMAGE:
        raise UnsupportedError("the code writes to data of its own, which is no variable of the IR")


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
