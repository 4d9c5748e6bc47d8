"""`cost_module`: asks the loop vectoriser to explain its choices."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from dagsim.driver.compiler import Compiler
from dagsim.driver.costs import costs_for, selection_costs
from dagsim.options import Options, TargetFlags
from dagsim.output import Failure, InternalError
from ir.errors import InputError
from ir.layout import require_layout
from ir.suggestions import nearest
from ir.values import Function, Module
from transforms.vectorize import LoopReport, check_width, explain

_ARM = re.compile(r"(arm|thumb)v7(a|ve|s|k|l|hl|-a)?(-|$)")
_ARM_FEATURES = re.compile(r"neon|vfp.*|fp.*|d32|dsp|aclass|armv7.*|thumb.*|hwdiv.*|strict-align")
"""Only `neon` changes a cost."""


@dataclass(frozen=True)
class CostReport:
    loops: tuple[LoopReport, ...]
    failures: tuple[Failure, ...]
    warnings: tuple[str, ...]


def cost_module(module: Module, options: Options | None = None) -> CostReport:
    """Why the vectoriser would do what it does to each loop. The target may also be `armv7`."""
    options = options or Options()
    check_width(options.force_vector_width)
    is_arm = _is_arm(options.target, module)
    flags = TargetFlags("aarch64") if is_arm else options.target
    compiler = Compiler(module, replace(options, target=flags))
    loops, failures = [], []
    for function in compiler.functions():
        try:
            if function.error is not None:
                raise function.error
            require_layout(function, module.data_layout)
            if is_arm:
                features = _arm_features(options.target, function)
                costs = selection_costs(compiler.choice(None).target, "aarch64", features)
            else:
                costs = costs_for(options, module, function)
            loops += explain(module, function, costs, options.force_vector_width, options.tail_fold)
        except InputError as error:
            failures.append(Failure(function.name, error))
        except Exception as error:
            failures.append(Failure(function.name, InternalError.of(error)))
    return CostReport(tuple(loops), tuple(failures), () if is_arm else compiler.warnings())


def _is_arm(flags: TargetFlags, module: Module) -> bool:
    if not _ARM.match(flags.triple_for(module) or ""):
        return False
    for name in (change.lstrip("+-").lower() for change in flags.features or ()):
        if not _ARM_FEATURES.fullmatch(name):
            raise InputError(f"unknown feature '{name}' for armv7{nearest(name, ['neon'])}")
    return True


def _arm_features(flags: TargetFlags, function: Function) -> frozenset[str]:
    """ARMv7-A has NEON unless it is turned off."""
    listed = str(function.attributes.get("target-features") or "").split(",")
    changes = (*listed, *flags.changes)
    last = ["neon", *(change for change in changes if change.lstrip("+-") == "neon")][-1]
    return frozenset() if last[0] == "-" else frozenset({"neon"})
