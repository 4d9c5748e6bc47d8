"""Runs one function on one given input, in the interpreter and as machine code."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from difftest.check.compare import JudgedBatch
from difftest.check.harness import Harness
from difftest.emulator import Bytes, HostCannotRun, UnsupportedInstruction
from difftest.findings import RunResult
from difftest.inputs.batch import MAX_BUFFERS, Buffer, Inputs, buffer_address
from difftest.inputs.notation import parse_arguments
from difftest.program import Engine, Program
from ir.errors import InputError, UnsupportedError
from ir.interpreter import Interpreter, Region
from ir.interpreter.progress import LONGEST, Limits
from ir.values import Function, Module

__all__ = ["RunResult", "run_function"]


class Replayer(Protocol):
    """Compares a function with something that should do the same, on inputs that are given."""

    function: Function
    interpreter: Interpreter
    variables: dict[str, Region]

    def run(
        self, inputs: Inputs, seed: int, limits: Limits, *, run_all: bool = False
    ) -> JudgedBatch: ...


def run_function(
    module: Module,
    function: Function,
    program: Program,
    args: Sequence[str],
    buffers: Mapping[str, bytes] | None = None,
    seed: int = 0,
    engine: Engine = None,
) -> RunResult:
    """A buffer with the name of a global variable gives that variable's bytes."""
    if seed < 0:
        raise InputError("the seed must not be negative")
    try:
        harness = Harness(module, function, program, engine)
        judged = run_in(harness, args, buffers or {}, seed)
        if judged.wrong.any():
            harness.confirm(judged)
        return judged.describe(0)
    except (UnsupportedInstruction, HostCannotRun) as error:
        raise UnsupportedError(str(error), function.location) from None


def run_in(
    harness: Replayer, args: Sequence[str], buffers: Mapping[str, bytes], seed: int
) -> JudgedBatch:
    placed = _place(harness, buffers)
    addresses = harness.interpreter.addresses | {each.name: each.address for each in placed}
    inputs = Inputs(1, parse_arguments(harness.function, args, addresses), placed)
    return harness.run(inputs, seed, LONGEST, run_all=True)


def _place(harness: Replayer, buffers: Mapping[str, bytes]) -> tuple[Buffer, ...]:
    if len(buffers) > MAX_BUFFERS:
        raise InputError(f"there are more than {MAX_BUFFERS} buffers")
    placed: list[Buffer] = []
    for name, data in buffers.items():
        if not data:
            raise InputError(f"buffer {name} is empty")
        if name not in harness.variables:
            placed.append(Buffer(name, buffer_address(len(placed)), _row(data)))
    for name, region in harness.variables.items():
        data = buffers.get(name) or region.bytes.bits.tobytes()
        if len(data) != region.bytes.count:
            raise InputError(f"@{name} has {region.bytes.count} bytes, not {len(data)}")
        if name in buffers or (region.writable and data):
            placed.append(Buffer(name, region.address, _row(data), writable=region.writable))
    return tuple(placed)


def _row(data: bytes) -> Bytes:
    return np.frombuffer(data, np.uint8)[None].copy()
