"""dagsim's public API. The other packages that it installs are its own business.

module = dagsim.read_module("kernel.ll")
options = dagsim.Options(dagsim.TargetFlags(features="avx2"))
print(dagsim.compile_module(module, options).text)
for checked in dagsim.check_module(module, options):
    print(checked.verdict.to_json())
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagsim.api.changes import compare_sources
    from dagsim.api.check import check_module
    from dagsim.api.compare import compare_module
    from dagsim.api.compile import compile_module
    from dagsim.api.cost import cost_module
    from dagsim.api.dump import dump_module
    from dagsim.api.explore import explore_module
    from dagsim.api.fuzz import fuzz
    from dagsim.api.lit import check_tests
    from dagsim.api.optimize import optimize_module
    from dagsim.api.prove import prove_module
    from dagsim.api.prove_rules import prove_rules
    from dagsim.api.read import read_module
    from dagsim.api.reduce import reduce_function
    from dagsim.api.rules import list_rules
    from dagsim.api.run import run_function
    from dagsim.api.shorten import shorten_modules
    from dagsim.api.trace import trace_function
    from dagsim.api.triage import triage_function
    from dagsim.api.tv import validate_module
    from dagsim.options import Options, TargetFlags
    from dagsim.output import InternalError, Output
    from ir.errors import InputError, UnsupportedError
    from ir.parser import parse_module

_HOMES = {
    "InputError": "ir.errors",
    "InternalError": "dagsim.output",
    "Options": "dagsim.options",
    "Output": "dagsim.output",
    "TargetFlags": "dagsim.options",
    "UnsupportedError": "ir.errors",
    "check_module": "dagsim.api.check",
    "check_tests": "dagsim.api.lit",
    "compare_module": "dagsim.api.compare",
    "compare_sources": "dagsim.api.changes",
    "compile_module": "dagsim.api.compile",
    "cost_module": "dagsim.api.cost",
    "dump_module": "dagsim.api.dump",
    "explore_module": "dagsim.api.explore",
    "fuzz": "dagsim.api.fuzz",
    "list_rules": "dagsim.api.rules",
    "optimize_module": "dagsim.api.optimize",
    "parse_module": "ir.parser",
    "prove_module": "dagsim.api.prove",
    "prove_rules": "dagsim.api.prove_rules",
    "read_module": "dagsim.api.read",
    "reduce_function": "dagsim.api.reduce",
    "run_function": "dagsim.api.run",
    "shorten_modules": "dagsim.api.shorten",
    "trace_function": "dagsim.api.trace",
    "triage_function": "dagsim.api.triage",
    "validate_module": "dagsim.api.tv",
}
"""Each name is loaded when it is first used, so that a command pays only for what it does."""

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "InternalError",
    "Options",
    "Output",
    "TargetFlags",
    "UnsupportedError",
    "check_module",
    "check_tests",
    "compare_module",
    "compare_sources",
    "compile_module",
    "cost_module",
    "dump_module",
    "explore_module",
    "fuzz",
    "list_rules",
    "optimize_module",
    "parse_module",
    "prove_module",
    "prove_rules",
    "read_module",
    "reduce_function",
    "run_function",
    "shorten_modules",
    "trace_function",
    "triage_function",
    "validate_module",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'dagsim' has no attribute '{name}'")
        return getattr(import_module(_HOMES[name]), name)
