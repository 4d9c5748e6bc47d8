"""What a compiler hands to the checker."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from dag.abi import Places
from difftest.architecture import Architecture
from ir.semantics import REFERENCE, Semantics
from ir.types import DOUBLE, FLOAT, PTR, VOID, FunctionType, IntType, Type, VectorType
from ir.values import Attributes, Function, Module

if TYPE_CHECKING:
    from difftest.elf import ObjectFile

Engine = Literal["unicorn", "model", "native"] | None
"""With none, it is Unicorn, or the model for code that Unicorn cannot run."""
Convention = Callable[[FunctionType, Sequence[Attributes], Attributes], Places]
"""From a signature, and the attributes of its parameters and of its result."""


@dataclass(frozen=True)
class Program:
    architecture: Architecture
    text: str
    """Source for Keystone: code, labels and constant data."""
    entry: str
    """The label to call."""
    places: Places
    labels: dict[str, str]
    """For the IR name of each global variable or function that the code refers to, its label.
    Functions that the module defines are in `text`. The checker gives addresses to the rest."""
    file: ObjectFile | None = None
    """Holds the code in place of `text`."""
    convention: Convention | None = None
    """How the code calls outside functions. Without it, an input that calls one is skipped."""
    semantics: Semantics = REFERENCE

    @staticmethod
    def of_object(file: ObjectFile, module: Module, entry: str, places: Places) -> Program:
        """`module` has only what the function can reach. A leading \\01 is not part of a symbol."""
        # A call to an intrinsic is left only by a compiler that does not know it.
        names = (x for x in (*module.functions, *module.variables) if not x.startswith("llvm."))
        labels = {name: name.removeprefix("\x01") for name in names}
        return Program(file.architecture, "", labels[entry], places, labels, file)


def places_of(function: Function, convention: Convention) -> Places:
    parameters = [argument.attributes for argument in function.arguments]
    return convention(function.signature, parameters, function.result_attributes)


def is_settled(type_: Type) -> bool:
    """Whether every compiler passes it alike."""
    if isinstance(type_, VectorType):
        is_regular = type_.element.bits >= 8 and type_.count > 1 and type_.bits.bit_count() == 1
        return is_regular and is_settled(type_.element)
    return type_ in (VOID, FLOAT, DOUBLE, PTR) or (isinstance(type_, IntType) and type_.bits <= 64)
