"""dagsim's public API. The other packages that it installs are its own business.

module = dagsim.read_module("kernel.ll")
options = dagsim.Options(dagsim.TargetFlags(features="avx2"))
print(dagsim.compile_module(module, options).text)
for checked in dagsim.check_module(module, options):
    print(checked.verdict.to_json())
"""

from importlib import import_module
from typing import TYPE_CHECKING

from dagsim.driver.compiler import InternalError, Output, compile_module, list_rules
from dagsim.files import read_module
from dagsim.options import Options, TargetFlags
from ir.errors import InputError, UnsupportedError
from ir.parser import parse_module

if TYPE_CHECKING:
    from dagsim.api.check import check_module, run_function
    from dagsim.api.compare import compare_module
    from dagsim.api.cost import cost_module
    from dagsim.api.dump import dump_module
    from dagsim.api.explore import explore_module
    from dagsim.api.fuzz import fuzz, reduce_function
    from dagsim.api.optimize import optimize_module

_LOADED_ON_USE = {
    "check_module": "api.check",
    "run_function": "api.check",
    "compare_module": "api.compare",
    "cost_module": "api.cost",
    "dump_module": "api.dump",
    "explore_module": "api.explore",
    "fuzz": "api.fuzz",
    "reduce_function": "api.fuzz",
    "optimize_module": "api.optimize",
}
"""So that `dagsim compile` starts sooner."""

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "InternalError",
    "Options",
    "Output",
    "TargetFlags",
    "UnsupportedError",
    "check_module",
    "compare_module",
    "compile_module",
    "cost_module",
    "dump_module",
    "explore_module",
    "fuzz",
    "list_rules",
    "optimize_module",
    "parse_module",
    "read_module",
    "reduce_function",
    "run_function",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LOADED_ON_USE:
            raise AttributeError(f"module 'dagsim' has no attribute '{name}'")
        return getattr(import_module(f"dagsim.{_LOADED_ON_USE[name]}"), name)
