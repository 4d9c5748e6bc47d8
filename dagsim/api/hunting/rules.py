"""Aiming at one of dagsim's own rules."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from types import CodeType, FunctionType

from dag import ops
from dag.node import Op
from dag.rules import Rewrite, Rule
from dagsim.driver.compiler import Compiler
from dagsim.driver.passes import pipeline_for
from dagsim.driver.rules import known_rules
from dagsim.options import Options
from dagsim.output import InternalError
from difftest.fuzz.expressions import OPERATIONS
from ir.errors import InputError
from ir.suggestions import nearest
from ir.values import Module

_SPELLINGS = {
    "srl": "lshr",
    "sra": "ashr",
    "xor": "xor not",
    "sub": "sub neg",
    "truncate": "trunc",
    "zero_extend": "zext",
    "any_extend": "zext",
    "sign_extend": "sext",
    "sign_extend_inreg": "sext",
    "setcc": "icmp both",
    "vselect": "select",
    "rotl": "fshl",
    "fsqrt": "sqrt",
    "fcopysign": "copysign",
    "fp_to_sint": "fptosi",
    "fp_to_uint": "fptoui",
    **{f"f{name}": name for name in "minnum maxnum minimum maximum floor ceil".split()},
    **{f"{sign}{name}sat": f"{sign}{name}.sat" for sign in "su" for name in ("add", "sub")},
}
"""The operations of IR that lead to a node, where they have another name."""


def aimed_at(
    name: str, options: Options, is_for_one_target: bool
) -> tuple[Options, tuple[str, ...]]:
    """Options with which the rule can fire, and the operations that it looks for."""
    if options.llcs or options.opts:
        raise InputError(
            "--rule names a rule of dagsim's, so it cannot be combined with --llc or --opt"
        )
    rules = {rule.name: rule for rule in known_rules(options.target if is_for_one_target else None)}
    if name not in rules:
        where = " for this target" * any(rule.name == name for rule in known_rules())
        raise InputError(f"there is no rule '{name}'{where}{'' if where else nearest(name, rules)}")
    if name in options.disabled_rules:
        raise InputError(f"--rule cannot aim at '{name}' while it is disabled")
    rule = rules[name]
    if not rule.is_sound and name not in options.unsound_rules:
        options = replace(options, unsound_rules=(*options.unsound_rules, name))
    assert isinstance(rule.function, FunctionType)
    words = _words(rule.function)
    if isinstance(rule, Rule):
        nodes = [*rule.ops, *(x for word in words if isinstance(x := vars(ops).get(word), Op))]
        words = [word for op in nodes for word in _SPELLINGS.get(op.name, op.name).split()]
    else:
        words = [word.removeprefix("llvm.") for word in (*rule.kinds, *words)]
        options = replace(options, passes=options.passes or "instcombine")
    return options, tuple(word for word in dict.fromkeys(words) if word in OPERATIONS)


def _words(function: FunctionType) -> list[str]:
    """The names and strings in its code, and in that of the helpers beside it."""
    found, pending = list[str](), [function.__code__]
    for code in pending:
        found += [*code.co_names, *(x for x in code.co_consts if isinstance(x, str))]
        named = (function.__globals__.get(name) for name in code.co_names)
        helpers = (
            x.__code__
            for x in named
            if isinstance(x, FunctionType) and x.__module__ == function.__module__
        )
        inner = (x for x in code.co_consts if isinstance(x, CodeType))
        pending += [each for each in (*helpers, *inner) if each not in pending]
    return found


def times_fired(name: str, module: Module, options: Options) -> int:
    """In compiling `@f`. If that fails, the check says why."""
    function, rewrites, steps = module.functions["f"], list[Rewrite](), list[str]()
    with suppress(InputError, InternalError, AssertionError):
        if options.passes:
            pipeline = pipeline_for(module, options)
            steps += (x for step in pipeline.steps(pipeline.upgraded(function)) for x in step.rules)
        Compiler(module, options, rewrites.append).compile(function)
    return steps.count(name) + sum(each.rule.name == name for each in rewrites)
