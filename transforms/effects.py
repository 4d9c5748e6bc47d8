"""Kinds of instruction: which work lane by lane, and which do more than give a result."""

from __future__ import annotations

import re

from ir import keywords
from ir.intrinsics import base_name, is_generic, spellings
from ir.types import I1, VOID, with_element
from ir.values import Function, Instruction, Value

DIVISIONS = ("udiv", "sdiv", "urem", "srem")
BINARY = keywords.INTEGER_BINARY | keywords.FLOAT_BINARY
_LANEWISE_OPCODES = {
    *BINARY,
    *keywords.CASTS,
    *"icmp fcmp fneg freeze select getelementptr".split(),
}
_LANEWISE_INTRINSICS = frozenset(
    spellings(
        """abs bswap bitreverse ctpop ctlz cttz fshl fshr {s,u}{min,max,cmp} {s,u}{add,sub}.sat
        {s,u}mul.fix{,.sat} {s,u}{add,sub,mul}.with.overflow sqrt {,a}{sin,cos,tan} atan2
        {sin,cos,tan}h sincos{,pi} exp{,2,10} log{,2,10} pow{,i} ldexp frexp modf fabs copysign
        {min,max}{num,imum,imumnum} floor ceil trunc rint nearbyint round{,even} fma fmuladd
        canonicalize clmul is.fpclass fpto{s,u}i.sat {l,ll}{rint,round}"""
    )
)
_PURE_FAMILIES = re.compile(
    r"llvm\.(x86\.(sse|ssse3|avx|fma|xop|vcvtp|bmi|pclmul)|aarch64\.(neon\.|crc)|vector\.|ptrmask)"
)


def intrinsic_of(value: Value) -> str:
    """`smax` for a call of `llvm.smax.v4i32`, and nothing for any other kind of value."""
    callee = value.callee if isinstance(value, Instruction) else None
    if isinstance(callee, Function) and callee.name.startswith("llvm."):
        return base_name(callee.name).removeprefix("llvm.")
    return ""


def is_lanewise(instruction: Instruction) -> bool:
    """Whether each lane of the result depends on that lane of the vector operands alone."""
    if instruction.opcode == "bitcast":
        return with_element(instruction.type, I1) == with_element(instruction.operands[0].type, I1)
    if instruction.opcode == "call":
        return intrinsic_of(instruction) in _LANEWISE_INTRINSICS
    return instruction.opcode in _LANEWISE_OPCODES


def is_removable(instruction: Instruction) -> bool:
    """Whether it can go if its result is not used. At most it reads memory."""
    if instruction.opcode == "call":
        return _is_harmless_call(instruction)
    is_ordered = "atomic" in instruction.flags and "unordered" not in instruction.flags
    return instruction.type != VOID and "volatile" not in instruction.flags and not is_ordered


def _is_harmless_call(call: Instruction) -> bool:
    attributes = call.attributes
    if isinstance(call.callee, Function):
        name = call.callee.name
        if call.type != VOID and (is_generic(name) or _PURE_FAMILIES.match(name)):
            return True
        attributes = call.callee.attributes | attributes
    reads_at_most = "write" not in str(attributes.get("memory", "write"))
    reads_at_most |= bool(attributes.keys() & {"readnone", "readonly"})
    return reads_at_most and attributes.keys() >= {"nounwind", "willreturn"}
