"""Exploring: one page that shows all that was done to each function."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from dagsim.api.check import DEFAULT_INPUTS
from dagsim.driver.compiler import Compiler, Failure
from dagsim.options import Options
from ir.errors import InputError
from ir.values import Module

if TYPE_CHECKING:
    from dagsim.render.explorer import Page


def explore_module(
    module: Module,
    options: Options | None = None,
    *,
    args: Iterable[object] = (),
    buffers: Mapping[str, object] | None = None,
    inputs: int = DEFAULT_INPUTS,
    seed: int = 0,
) -> Page:
    """HTML that needs no other file. It shows the values for these arguments, as `run_function`
    takes them. With none, each function is checked, and shown with an input that fails if any does.
    """
    from dagsim.render.explorer import Given, Page, describe_function, render, study

    compiler = Compiler(module, options or Options())
    if compiler.options.llcs or compiler.options.object_files:
        raise InputError("only dagsim's own code can be explored")
    if not (functions := compiler.functions()):
        raise InputError(f"there is nothing to explore: {module.file} defines no function")
    given = Given([args] if isinstance(args, str) else list(args), buffers or {}, inputs, seed)
    studies = [study(compiler, function, given) for function in functions]
    return Page(
        render(module.file, [describe_function(each) for each in studies]),
        tuple(Failure(each.function.name, each.error) for each in studies if each.error),
        compiler.warnings(),
        tuple(each.function.name for each in studies if each.example and each.example.mismatch),
    )
