"""`optimize_module`: runs IR passes, and verifies what they did."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dagsim.driver.compiler import Compiler, chosen_functions
from dagsim.driver.passes import pipeline_for
from dagsim.options import DEFAULT_INPUTS, DEFAULT_VSCALE, Options
from dagsim.output import Failure, InternalError, Output
from dagsim.targets import check_names
from difftest.findings import Verdict
from ir.errors import InputError, UnsupportedError
from ir.layout import require_layout
from ir.printer import quote_name
from ir.reprinter import reprint_module
from ir.values import Function, Module
from transforms.passes import Step

if TYPE_CHECKING:
    from dagsim.blame.passes import Verified


@dataclass(frozen=True)
class Optimized(Output):
    remarks: tuple[str, ...] = ()
    """Such as why a loop was not vectorised."""
    verified: tuple[Verified, ...] = ()


def optimize_module(
    module: Module,
    options: Options | None = None,
    *,
    verify: bool = False,
    inputs: int = DEFAULT_INPUTS,
    seed: int = 0,
    vscale: int = DEFAULT_VSCALE,
    jobs: int = 1,
) -> Optimized:
    """The whole file again, after `options.passes`. The module itself is not changed."""
    if min(inputs, vscale, jobs) < 1 or seed < 0:
        raise InputError("inputs, vscale and jobs must be at least 1, and the seed at least 0")
    options = options or Options()
    check_names(options.target, module)
    pipeline, chosen = pipeline_for(module, options), set(chosen_functions(module, options))
    if verify and all(each.name == "verify" for each in pipeline.passes):
        raise InputError("there is nothing to verify without a pass; name some with --passes")
    if verify and not chosen:
        raise InputError(f"there is nothing to verify: {module.file} defines no function")
    histories: list[tuple[Function, list[Step]]] = []
    obstacles: dict[Function, str] = {}
    failures, warnings, remarks = list[Failure](), list[str](), list[str]()
    if any(each.name == "loop-vectorize" for each in pipeline.passes):
        warnings += Compiler(module, options).warnings()
    for function in (each for each in module.functions.values() if each.is_definition):
        name, steps = f"@{quote_name(function.name)}", []
        try:
            if obstacle := _obstacle(module, function):
                obstacles[function] = obstacle
                warnings += [f"{name} is left as it is: {obstacle}"] * (function in chosen)
            else:
                result = pipeline.upgraded(function)
                steps = list(pipeline.steps(result)) if function in chosen else []
                pipeline.module.functions[function.name] = steps[-1].after if steps else result
        except InputError as error:
            failures.append(Failure(function.name, error))
            continue
        except Exception as error:
            failures.append(Failure(function.name, InternalError.of(error)))
            continue
        if function in chosen and pipeline.passes and "optnone" in function.attributes:
            remarks.append(f"{name} is left as it is, because it is optnone")
        remarks += (f"{name}: {remark}" for step in steps for remark in step.remarks)
        histories += [(function, steps)] * (verify and function in chosen)
    text = reprint_module(pipeline.module)
    verified: list[Verified] = []
    if histories:  # Only verifying needs NumPy.
        from dagsim.blame.passes import Verified, Verifier
        from dagsim.parallel.processes import in_order

        verifier, count = Verifier(pipeline, inputs, seed, vscale), len(histories)

        def judge(number: int) -> Verified:
            function, steps = histories[number]
            if reason := obstacles.get(function):
                return Verified(Verdict(function.name, "", "unsupported", reason=reason))
            return verifier(function, steps)

        verified += in_order(judge, range(count), min(jobs, count))
    return Optimized(text, tuple(failures), tuple(warnings), tuple(remarks), tuple(verified))


def _obstacle(module: Module, function: Function) -> str | None:
    """Why a function that is valid cannot be rewritten."""
    try:
        if function.error is not None:
            raise function.error
        require_layout(function, module.data_layout)
    except UnsupportedError as error:
        return error.message
    obstacle = function.spelling and function.spelling.obstacle
    return f"passes would lose what it says with {obstacle}" if obstacle else None
