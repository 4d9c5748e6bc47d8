"""Respells a module for one version of llc. What that cannot read only ever adds poison."""

from __future__ import annotations

import re

from ir.intrinsics import base_name
from ir.types import I32, I64, FunctionType
from ir.values import Argument, Attributes, Function, Instruction, Module, Scalar

_FLAGS_SINCE = {
    "or": 18,
    "zext": 18,
    "trunc": 19,
    "uitofp": 19,
    "icmp": 20,
    "fpext": 20,
    "fptrunc": 20,
}
_CURRENT = 22
_ATTRIBUTES_SINCE = {"nofpclass": 17, "range": 19} | dict.fromkeys(
    """align byval cold dereferenceable dereferenceable_or_null immarg inreg minsize noalias
    nobuiltin noimplicitfloat noinline nonnull noredzone noreturn noundef nounwind optnone optsize
    returned signext sret strictfp zeroext""".split(),
    0,
)
_TARGET_ATTRIBUTES = ("target-cpu", "target-features")
_ALIGNMENT_OPERANDS = {
    "llvm.masked.load": 1,
    "llvm.masked.gather": 1,
    "llvm.masked.store": 2,
    "llvm.masked.scatter": 2,
}
_OPAQUE_POINTERS = {13: "-force-opaque-pointers", 14: "-opaque-pointers"}


def pointer_flags(text: str, version: int) -> list[str]:
    needs_flag = version in _OPAQUE_POINTERS and re.search(r"(?<![%@.])\bptr\b", text)
    return [_OPAQUE_POINTERS[version]] if needs_flag else []


def adapt(module: Module, version: int) -> None:
    """The target is left to llc's flags, and each definition gets a symbol that can be found."""
    module.triple = module.data_layout = None
    for variable in module.variables.values():
        variable.linkage = "external"
    for function in module.functions.values():
        function.linkage = "external"
        for name in _TARGET_ATTRIBUTES:
            function.attributes.pop(name, None)
        if version < _CURRENT:
            _adapt_function(function, version)


def _adapt_function(function: Function, version: int) -> None:
    tables = [function.attributes, function.result_attributes]
    tables += [argument.attributes for argument in function.arguments]
    for each in (each for block in function.blocks for each in block.instructions):
        if version < _FLAGS_SINCE.get(each.opcode, 0):
            each.flags = frozenset()
        if each.opcode == "getelementptr" and version < 19:
            each.flags &= {"inbounds"}
        if isinstance(each.callee, Function):
            _restore_operand(each, each.callee)
            tables += [each.attributes, *each.argument_attributes]
    for table in tables:
        _drop_newer(table, version)


def _drop_newer(attributes: Attributes, version: int) -> None:
    for name in list(attributes):
        # Any version reads an attribute that is a string, and only those have hyphens.
        if "-" not in name and version < _ATTRIBUTES_SINCE.get(name, _CURRENT):
            del attributes[name]


def _restore_operand(call: Instruction, callee: Function) -> None:
    """LLVM 22 took the alignment from masked accesses, and the size from lifetime markers."""
    name = base_name(callee.name)
    if name in _ALIGNMENT_OPERANDS and len(call.operands) == 3:
        index = _ALIGNMENT_OPERANDS[name]
        align = call.argument_attributes[index - 1].pop("align", 1)
        operand = Scalar(I32, align if isinstance(align, int) else 1)
    elif name.startswith("llvm.lifetime") and len(call.operands) == 1:
        index, operand = 0, Scalar(I64, 2**64 - 1)
    else:
        return
    call.operands.insert(index, operand)
    call.argument_attributes.insert(index, {})
    callee.arguments = [Argument(each.type, "") for each in call.operands]
    callee.signature = FunctionType(call.type, tuple(each.type for each in call.operands))
