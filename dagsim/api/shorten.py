"""`shorten_modules`: searches the code of some functions for instructions that could be fewer."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from aarch64 import nodes as aarch64
from dag.node import Node
from dagsim.api.prove_rules import MEANINGS, functions_of
from dagsim.driver.compiler import Compiler
from dagsim.options import Options
from dagsim.output import Failure, InternalError
from difftest.superopt.expressions import Instruction
from difftest.superopt.findings import Findings, Shortening
from difftest.superopt.search import Machine
from ir.errors import InputError
from ir.values import Module
from isel.patterns import PLACEHOLDER, RESULT
from isel.pipeline import PHASES
from isel.recording import Recording
from isel.target import Target
from x86 import nodes as x86

LENGTHS = range(1, 4)
_OWN = (
    *((op, 1) for op in (aarch64.CLS, aarch64.SQABS)),
    *((op, 2) for op in (*aarch64.HSUB, *aarch64.SHL, aarch64.SQDMULH)),
    *((op, 2) for op in (x86.PSIGN, x86.MULHRS, x86.PMULUDQ, x86.PMULDQ)),
    *((op, 2) for op in (x86.VPSHL, x86.VPSHA, *x86.SHIFT_EACH_BY.values())),
    *((op, 3) for op in (aarch64.BSL, x86.BLENDV, x86.VPCMOV)),
)


@dataclass(frozen=True)
class Shortenings:
    found: tuple[Shortening, ...]
    """Those that save the most in all come first."""
    searched: int
    """How many different expressions."""
    failures: tuple[Failure, ...]
    warnings: tuple[str, ...]


def shorten_modules(
    modules: Module | Iterable[Module],
    options: Options | None = None,
    *,
    length: int = 2,
    progress: Callable[[float], None] | None = None,
) -> Shortenings:
    """Looks at what dagsim's code does to integer vectors, lane by lane.

    `length` is the most instructions in a replacement. `progress` is told what share of the
    functions is done.
    """
    if length not in LENGTHS:
        raise InputError(f"the length must be from {LENGTHS[0]} to {LENGTHS[-1]}, and is {length}")
    options = options or Options()
    work = functions_of([modules] if isinstance(modules, Module) else list(modules), options)
    findings, failures, warnings = Findings(length), list[Failure](), list[str]()
    done, total = 0, sum(len(functions) for _, functions in work)
    for module, functions in work:
        compiler = Compiler(module, replace(options, functions=()))
        for function in functions:
            try:
                compiler.compile(function, recording := Recording())
            except (InputError, InternalError) as error:
                failures.append(Failure(function.name, error))
            else:
                machine = Machine(
                    partial(_select, compiler.choice(function).target), MEANINGS, _OWN
                )
                for block in recording.blocks:
                    findings.add(function.name, block.roots[PHASES[-2]], machine)
            if progress is not None:
                progress((done := done + 1) / total)
        warnings += compiler.warnings()
    found = tuple(findings.ranked())
    return Shortenings(found, findings.searched, tuple(failures), tuple(dict.fromkeys(warnings)))


def _select(target: Target, node: Node) -> Instruction | None:
    """With its operands in the order of Intel's and Arm's manuals."""
    for row, leaves in target.matches(node):
        if row.asm and ";" not in row.asm:
            named = [int(leaf) for leaf, _, _ in PLACEHOLDER.findall(row.asm) if leaf != RESULT]
            order = (index for index in (row.tied, *named) if index is not None)
            return Instruction(row.op.name.lower(), [leaves[index] for index in order])
    return None
