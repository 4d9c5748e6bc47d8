"""Reads textual IR, as LLVM 13 to 22 and its front ends write it.

Typed pointers become opaque ones, and a use of an alias becomes what it points to. Debug records
and calls of `llvm.dbg.*` are dropped. Metadata that promises something about a value becomes
attributes.
"""

from __future__ import annotations

from ir.parser.lexer import decode
from ir.parser.module import ModuleReader
from ir.parser.values import ValueReader
from ir.values import Constant, Module

__all__ = ["parse_constant", "parse_module"]


def parse_module(source: str | bytes, file: str = "<string>") -> Module:
    """Parses and verifies. A bad body sets its `Function.error`; other errors are raised."""
    return ModuleReader(decode(source, file), file).read()


def parse_constant(text: str, file: str = "<argument>") -> Constant:
    """Reads a type and a value. Floats may also be written as `0.1`, `3`, `-inf` or `nan`."""
    reader = ValueReader(decode(text, file), file, typed_by_hand=True)
    constant = reader.typed_constant()
    if reader.peek():
        raise reader.expected("the end of the constant")
    return constant
