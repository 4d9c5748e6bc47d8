"""`compile_module`: from a module to assembly."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from dagsim.driver.compiler import Compiler
from dagsim.driver.keystone import real_encodings
from dagsim.options import Options
from dagsim.output import Failure, Output
from ir.errors import UnsupportedError
from ir.values import Function, Module
from isel.asm import assembly
from isel.asm.linking import Unit

if TYPE_CHECKING:
    from difftest.program import Program


def compile_module(
    module: Module,
    options: Options | None = None,
    *,
    intel_syntax: bool = False,
    show_encoding: bool = False,
) -> Output:
    """Assembly for GNU as and llvm-mc."""
    compiler = Compiler(module, options or Options(), linux_only=True)
    architecture = None
    try:
        architecture = compiler.choice(None).architecture
    except UnsupportedError:
        if not compiler.functions():  # Otherwise it is reported for each.
            raise
    syntax: assembly.Syntax = "intel" if intel_syntax and architecture == "x86-64" else "default"
    unit = Unit(module, architecture == "aarch64")

    def text(number: int, function: Function) -> str:
        if function.linkage == "available_externally":
            return ""
        compiled, printer = compiler.compile(function), compiler.choice(function).target.printer
        encodings: Sequence[bytes] = ()
        if show_encoding:
            assembled = _encodings(compiler.program(function, compiled))
            encodings = real_encodings(compiled.function, printer, assembled)
        section = unit.admit(function, assembly.globals_of(compiled.function))
        return assembly.function_text(
            compiled.function, number, printer, syntax, encodings, section=section
        )

    output, switch = compiler.each(text), "\t.intel_syntax noprefix\n" * (syntax == "intel")
    output = replace(output, text=unit.opening() + switch + output.text + unit.ending())
    if compiler.options.functions:  # What they do not need was not asked for.
        left_out = dict.fromkeys(error.message for error in unit.errors.values())
        return replace(output, warnings=(*output.warnings, *left_out))
    lost = (Failure(symbol.name, error) for symbol, error in unit.errors.items())
    return replace(output, failures=(*output.failures, *lost))


def _encodings(program: Program) -> list[bytes]:
    from difftest.emulator import GLOBALS, assemble

    externals = {
        label: GLOBALS.start for label in program.labels.values() if f"{label}:" not in program.text
    }
    return [
        step.encoding
        for step in assemble(program.architecture, program.text, externals).instructions
    ]
