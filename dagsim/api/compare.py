"""`compare_module`: dagsim's code beside llc's."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from statistics import geometric_mean
from typing import Any, TypeVar

from dagsim.driver.compiler import Compiler
from dagsim.options import DEFAULT_INPUTS, Options
from dagsim.output import InternalError
from dagsim.sources.llc import LlcSource
from dagsim.targets import Choice
from difftest.compare.cycles import Model, find_mca
from difftest.compare.listings import Listing
from difftest.compare.strides import element_bytes
from difftest.findings import CompilerCrash, Verdict
from difftest.llvm.llc import find_llc
from ir.errors import InputError
from ir.values import Function, Module
from isel.asm import assembly

_Item = TypeVar("_Item")
BATCH = 200
"""Starting a program costs more than a function does, so each run takes this many."""
_MODELS = {"neon": "neoverse-n1", "xop": "bdver2", "fma4": "bdver2", "sse4a": "bdver2"}
_MODELS |= {"avx512f": "skylake-avx512"}


@dataclass(frozen=True)
class Comparison:
    function: str
    target: str
    llc_version: int
    cpu: str
    """The processor that the cycles are for."""
    ours: Listing | None = None
    theirs: Listing | None = None
    error: Exception | None = None
    """What kept one of the two from compiling it."""
    verdict: Verdict | None = None
    """On dagsim's code, if that is the cheaper."""

    @property
    def outcome(self) -> str:
        """`cheaper` is no worse by either measure, and better by one."""
        if self.ours is None or self.theirs is None:
            return "failed"
        return self.ours.rank(self.theirs)

    @property
    def is_missed_by_llc(self) -> bool:
        return self.verdict is not None and self.verdict.verdict == "pass"

    def to_json(self) -> dict[str, Any]:
        result: dict[str, Any] = {"function": self.function, "target": self.target}
        result |= {"outcome": self.outcome, "llc_version": self.llc_version, "cpu": self.cpu}
        for name, code in (("dagsim", self.ours), ("llc", self.theirs)):
            if code is not None:
                result[name] = code.to_json()
        if self.error is not None:
            result["reason"] = str(self.error)
        return result | ({"check": self.verdict.to_json()} if self.verdict else {})


def ratios(found: Sequence[Comparison]) -> tuple[float | None, float | None]:
    """The geometric means of dagsim's instructions and cycles over llc's."""
    pairs = [(each.ours, each.theirs) for each in found if each.ours and each.theirs]
    counts = [(len(a.instructions), len(b.instructions)) for a, b in pairs]
    shares = [[a / b for a, b in counts if a and b]]
    shares += [[a.cycles / b.cycles for a, b in pairs if a.cycles and b.cycles]]
    instructions, cycles = (geometric_mean(each) if each else None for each in shares)
    return instructions, cycles


def default_llc() -> str:
    """The newest of `llc` and the `llc-N` on PATH."""
    paths = (path for folder in os.get_exec_path() for path in Path(folder).glob("llc*"))
    names = sorted({path.name for path in paths if re.fullmatch(r"llc(-\d+)?", path.name)})
    if not (names := [name for name in names if shutil.which(name)]):
        raise InputError("there is no llc on PATH; install LLVM, or name one with --llc")
    return max(names, key=lambda name: int(name[4:] or find_llc(name).version))


def llc_source(module: Module, options: Options) -> LlcSource:
    if len(options.llcs) > 1 or options.code_files:
        raise InputError("compare_module takes one llc; compare_sources takes any two sources")
    return LlcSource(module, replace(options, llc=options.llcs or default_llc()))


def compare_module(
    module: Module,
    options: Options | None = None,
    *,
    inputs: int | None = DEFAULT_INPUTS,
    seed: int = 0,
    prove: bool = True,
) -> Iterator[Comparison]:
    """In the order of the file. Where dagsim is cheaper it is checked, unless `inputs` is None."""
    options = options or Options()
    source = llc_source(module, options)
    options = replace(options, llc=None, target=source.compiler.options.target)
    compiler = Compiler(module, options, linux_only=True)
    functions = compiler.functions()
    for start in range(0, len(functions), BATCH):
        batch = functions[start : start + BATCH]
        for choice, group in groupby(batch, lambda function: _choice(compiler, function)):
            for found in _compare(compiler, list(group), choice, source):
                if inputs is not None and found.outcome == "cheaper":
                    # Only this needs NumPy and the emulator.
                    from dagsim.api.check import check_module

                    alone = replace(options, functions=(found.function,))
                    [checked] = check_module(module, alone, inputs=inputs, seed=seed, prove=prove)
                    found = replace(found, verdict=checked.verdict)
                yield found


def _choice(compiler: Compiler, function: Function) -> Choice | InputError:
    try:
        return compiler.choice(function)
    except InputError as error:
        return error


def _compare(
    compiler: Compiler, functions: list[Function], choice: Choice | InputError, source: LlcSource
) -> Iterator[Comparison]:
    llc = source.llc
    if isinstance(choice, InputError):
        for each in functions:
            yield Comparison(each.name, source.label(each), llc.version, "", error=choice)
        return
    cpu, request = _cpu(choice), source.request(choice)
    errors: dict[Function, Exception] = {}
    code: dict[tuple[Function, str], Listing] = {}
    for function in functions:
        try:
            compiled = compiler.compile(function).function
            text = assembly.function_text(compiled, 0, choice.target.printer, "default")
            code[function, "dagsim"] = Listing.of(text, element_bytes(function))
        except (InputError, InternalError) as error:
            errors[function] = error

    def run_llc(some: Sequence[Function]) -> None:
        texts = llc.bodies(compiler.module, some, request)
        code.update({(x, "llc"): Listing.of(texts[x.name], element_bytes(x)) for x in some})

    errors |= _all_that_work(run_llc, [each for each in functions if each not in errors])
    model = model_for(choice, find_mca(llc))
    code = with_cycles({key: (listing, model) for key, listing in code.items()})
    for function in functions:
        ours, theirs = code.get((function, "dagsim")), code.get((function, "llc"))
        failure = errors.get(function)
        yield Comparison(function.name, choice.label, llc.version, cpu, ours, theirs, failure)


def model_for(choice: Choice, mca: str | None) -> Model | None:
    return Model(mca, choice.machine.linux, _cpu(choice)) if mca else None


def with_cycles(code: Mapping[_Item, tuple[Listing, Model | None]]) -> dict[_Item, Listing]:
    """Code that its model does not cover is left with no cycles."""
    found = {key: listing for key, (listing, _) in code.items()}

    def run_mca(keys: Sequence[_Item]) -> None:
        if model := code[keys[0]][1]:
            found.update(zip(keys, model.with_cycles([found[key] for key in keys])))

    for model in dict.fromkeys(each for _, each in code.values()):
        _all_that_work(run_mca, [key for key in code if code[key][1] == model])
    return found


def _cpu(choice: Choice) -> str:
    generic = (cpu for feature, cpu in _MODELS.items() if feature in choice.features)
    return next(generic, "skylake") if re.match("generic|x86-64", choice.cpu) else choice.cpu


def _all_that_work(
    run: Callable[[Sequence[_Item]], None], items: Sequence[_Item]
) -> dict[_Item, Exception]:
    """Runs the items together, and in halves if that fails. Gives those that fail alone."""
    try:
        if items:
            run(items)
    except (InputError, CompilerCrash) as error:
        if len(items) == 1:
            return {items[0]: error}
        half = len(items) // 2
        return _all_that_work(run, items[:half]) | _all_that_work(run, items[half:])
    return {}
