"""`compare_sources`: old code beside new."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from dagsim.api.check import check_module
from dagsim.api.compare import BATCH, model_for, with_cycles
from dagsim.options import DEFAULT_INPUTS, Options
from dagsim.output import InternalError
from dagsim.sources import Source, only_source
from dagsim.sources.llc import LlcSource
from difftest.compare.cycles import Model, find_mca
from difftest.compare.disassembly import Disassembly
from difftest.compare.listings import Listing
from difftest.compare.strides import element_bytes
from difftest.findings import Verdict
from ir.errors import InputError
from ir.values import Function, Module
from isel.asm import assembly

_WORST_FIRST = ("mismatch", "error", "unsupported", "inconclusive", "pass")


@dataclass(frozen=True)
class Side:
    options: Options
    """With these, `run_function` runs the same code."""
    verdict: Verdict
    code: Listing | None
    """None if the function could not be compiled or linked."""
    warnings: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        summary = {"source": self.verdict.source, "verdict": self.verdict.verdict}
        return (
            summary | (self.code.to_json() if self.code else {}) | {"check": self.verdict.to_json()}
        )


@dataclass(frozen=True)
class Change:
    function: str
    old: Side
    new: Side
    cpu: str | None = None
    """The processor that the cycles are for."""

    @property
    def outcome(self) -> str:
        """How the new code ranks beside the old."""
        return self.new.code.rank(self.old.code) if self.old.code and self.new.code else "failed"

    @property
    def verdict(self) -> str:
        """The worse of the two."""
        return min(self.old.verdict.verdict, self.new.verdict.verdict, key=_WORST_FIRST.index)

    def to_json(self) -> dict[str, Any]:
        found = {"function": self.function, "target": self.new.verdict.target}
        found |= {"verdict": self.verdict, "outcome": self.outcome}
        return {**found, "cpu": self.cpu, "old": self.old.to_json(), "new": self.new.to_json()}


def compare_sources(
    module: Module,
    old: Options,
    new: Options,
    *,
    inputs: int = DEFAULT_INPUTS,
    seed: int = 0,
    prove: bool = True,
) -> Iterator[Change]:
    """The functions whose code, callees or constants differ, in the order of the file, and those
    that a side cannot compile. Each of the options names one source of code, or none for dagsim."""
    sources = [only_source(module, each, "each side of compare") for each in (old, new)]
    functions = sources[1].compiler.functions()
    if functions != sources[0].compiler.functions():
        raise InputError("the old and the new options must choose the same functions")
    llcs = [each.llc for each in sources if isinstance(each, LlcSource)]
    mca = find_mca(max(llcs, key=lambda llc: llc.version, default=None))

    def side(source: Source, function: Function, code: Listing | None) -> Side:
        options = replace(source.options, functions=(function.name,))
        [checked] = check_module(module, options, inputs=inputs, seed=seed, prove=prove)
        return Side(options, checked.verdict, code, checked.warnings)

    for start in range(0, len(functions), BATCH):
        changed: dict[Function, Model | None] = {}
        code: dict[tuple[Function, int], tuple[Listing, Model | None]] = {}
        for function in functions[start : start + BATCH]:
            (_, before), (_, after) = found = [_code(each, function) for each in sources]
            if before is None or before != after:
                model = changed[function] = _model(sources[1], function, mca)
                code |= {(function, n): (x, model) for n, (x, _) in enumerate(found) if x}
        costed = with_cycles(code)
        for function, model in changed.items():
            a, b = (side(x, function, costed.get((function, n))) for n, x in enumerate(sources))
            yield Change(function.name, a, b, model.cpu if model else None)


def _model(source: Source, function: Function, mca: str | None) -> Model | None:
    """Costs can be compared only on one processor, which is the new side's."""
    try:
        return model_for(source.compiler.choice(function), mca)
    except InputError:
        return None


def _code(source: Source, function: Function) -> tuple[Listing | None, object]:
    """With what tells it from other code. A failure is left for the check to explain."""
    try:
        program = source.program(function)
        if program.file is None:
            compiled, choice = source.compiler.compile(function), source.compiler.choice(function)
            text = assembly.function_text(compiled.function, 0, choice.target.printer, "default")
            return Listing.of(text, element_bytes(function)), program
        code = Disassembly(program)
        text = code.text(program.labels[function.name])
        return Listing.of(text, element_bytes(function)), (code.fingerprint, program.places)
    except (InputError, InternalError):
        return None, None
