"""The names and signatures of the generic intrinsics."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ir.types import (
    I1,
    VOID,
    FloatType,
    FunctionType,
    IntType,
    LaneType,
    PointerType,
    StructType,
    Type,
    VectorType,
    element_of,
    with_element,
)

# A form lists the result, then the parameters. The word with a colon gives the kind of a type T:
# of integer, float or any lanes, or (in capitals) a vector of them. The other words are
#   T  that type          E  its element            M  as many lanes of i1
#   I  as many integers   P  as many pointers       V  any vector of E
#   iN any integer        {T,M}  a struct           !  the operand must be a constant
# A star marks the types that make up the name's suffix.
_FORMS = {
    "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat": "*T:int T T",
    "clmul": "*T:int T T",
    "ctpop bswap bitreverse": "*T:int T",
    "abs ctlz cttz": "*T:int T i1!",
    "fshl fshr": "*T:int T T T",
    "scmp ucmp": "*I *T:int T",
    "smul.fix umul.fix smul.fix.sat umul.fix.sat sdiv.fix udiv.fix": "*T:int T T i32!",
    "sadd.with.overflow uadd.with.overflow ssub.with.overflow usub.with.overflow "
    "smul.with.overflow umul.with.overflow": "{T,M} *T:int T",
    "sqrt fabs floor ceil trunc rint nearbyint round roundeven canonicalize "
    "sin cos tan asin acos atan sinh cosh tanh exp exp2 exp10 log log2 log10": "*T:float T",
    "copysign minnum maxnum minimum maximum minimumnum maximumnum pow atan2": "*T:float T T",
    "sincos sincospi modf": "{T,T} *T:float",
    "fma fmuladd": "*T:float T T T",
    "powi": "*T:float T *iN",
    "ldexp": "*T:float T *I",
    "frexp": "{T,*I} *T:float",
    "fptosi.sat fptoui.sat lrint llrint lround llround": "*I *T:float",
    "is.fpclass": "M *T:float i32!",
    "vector.reduce.add vector.reduce.mul vector.reduce.and vector.reduce.or vector.reduce.xor "
    "vector.reduce.smin vector.reduce.smax vector.reduce.umin vector.reduce.umax": "E *T:INT",
    "vector.reduce.fadd vector.reduce.fmul": "E E *T:FLOAT",
    "vector.reduce.fmin vector.reduce.fmax "
    "vector.reduce.fminimum vector.reduce.fmaximum": "E *T:FLOAT",
    "vector.reverse": "*T:ANY T",
    "vector.splice.left vector.splice.right": "*T:ANY T T i32",
    "experimental.vector.compress": "*T:ANY T M T",
    "vector.partial.reduce.add experimental.vector.partial.reduce.add": "*T:INT T *V",
    "vector.extract": "*T:ANY *V i64!",
    "vector.insert": "*T:ANY T *V i64!",
    "masked.load": "*T:ANY *ptr M T | *T:ANY *ptr i32! M T",
    "masked.store": "void *T:ANY *ptr M | void *T:ANY *ptr i32! M",
    "masked.gather": "*T:ANY *P M T | *T:ANY *P i32! M T",
    "masked.scatter": "void *T:ANY *P M | void *T:ANY *P i32! M",
    "masked.expandload": "*T:ANY ptr M T",
    "masked.compressstore": "void *T:ANY ptr M",
    "get.active.lane.mask": "*bools *T:scalar T",
    "memcpy memmove memcpy.inline": "void *ptr *ptr *iN i1!",
    "memset memset.inline": "void *ptr i8 *iN i1!",
    "lifetime.start lifetime.end": "void *ptr | void i64! *ptr",
    "assume": "void i1",
    "expect": "*T:int T T",
    "vscale": "*iN",
    "stepvector": "*T:INT",
    "trap debugtrap donothing sideeffect": "void",
}
_SIGNATURES = {
    f"llvm.{name}": [form.split() for form in forms.split("|")]
    for names, forms in _FORMS.items()
    for name in names.split()
}
_SUFFIX = re.compile(r"(?:nx)?v\d\w*|[ifp]\d\w*|bf16|ppcf128")


class Match(NamedTuple):
    suffix: str
    constants: list[int]
    """The indices of the operands that must be constants."""


def base_name(name: str) -> str:
    """`llvm.smax.v4i32` → `llvm.smax`."""
    parts = name.split(".")
    while len(parts) > 2 and _SUFFIX.fullmatch(parts[-1]):
        parts.pop()
    return ".".join(parts)


def spellings(names: str) -> Iterator[str]:
    """The names in a list, where `a.{b,c}` stands for `a.b` and `a.c`."""
    for name in names.split():
        choices = [part.split(",") for part in name.replace("}", "{").split("{")]
        yield from map("".join, product(*choices))


_PROMOTIONS = {
    15: "vector.{extract,insert}",
    19: "vector.{reverse,splice,interleave2,deinterleave2}",
    20: "stepvector",
    22: "vector.partial.reduce.add",
}
EXPERIMENTAL_BEFORE = {
    f"llvm.{name}": version for version, names in _PROMOTIONS.items() for name in spellings(names)
}
"""The version of LLVM in which an intrinsic lost `experimental.` from its name."""


def current_name(name: str) -> str:
    """The base name that the latest LLVM has for it."""
    promoted = base_name(name).replace("llvm.experimental.", "llvm.")
    return promoted if promoted in EXPERIMENTAL_BEFORE else base_name(name)


def is_generic(name: str) -> bool:
    return base_name(name) in _SIGNATURES


def full_name(name: str, signature: FunctionType) -> str:
    """The name with the suffix that these types call for, if it is a generic intrinsic."""
    found = match(name, signature)
    return name if found is None else base_name(name) + found.suffix


def overload_name(name: str, signature: FunctionType) -> str:
    """Tells apart the uses of a bare name whose forms are not listed. LLVM mends the suffix."""
    if name != base_name(name) or is_generic(name) or name.startswith("llvm.x86."):
        return name
    types = (signature.result, *signature.parameters)
    members = (x for t in types for x in (t.fields if isinstance(t, StructType) else [t]))
    return ".".join([name, *dict.fromkeys(_mangle(x) for x in members if isinstance(x, LaneType))])


def accepts(declared: FunctionType, used: FunctionType) -> bool:
    """Whether a function of the declared type can be called with these arguments and result."""
    given = used.parameters[: len(declared.parameters)] if declared.variadic else used.parameters
    return declared.result == used.result and declared.parameters == given


def match(name: str, signature: FunctionType) -> Match | None:
    """None unless `name` is a generic intrinsic that can have this signature."""
    types = [signature.result, *signature.parameters]
    for words in _SIGNATURES.get(base_name(name), []):
        if len(words) != len(types) or signature.variadic:
            continue
        pairs = list(zip(words, types))
        key = next((type_ for word, type_ in pairs if ":" in word), VOID)
        if words[0][0] == "{":
            result, members = signature.result, words[0][1:-1].split(",")
            if not isinstance(result, StructType) or len(result.fields) != len(members):
                continue
            pairs = [*pairs[1:], *zip(members, result.fields)]
        if all(_fits(word.strip("*!"), type_, key) for word, type_ in pairs):
            suffix = "".join(f".{_mangle(type_)}" for word, type_ in pairs if word[0] == "*")
            return Match(suffix, [i for i, word in enumerate(words[1:]) if word[-1] == "!"])
    return None


def misuse(name: str, signature: FunctionType, last: int | None) -> str | None:
    """What is wrong with a call whose types `match`. `last` is its last operand, if a constant."""
    result, name = signature.result, current_name(name)
    if name == "llvm.vector.partial.reduce.add":
        terms = signature.parameters[1]
        assert isinstance(terms, VectorType) and isinstance(result, VectorType)
        if terms.count % result.count:
            return f"the lanes of {terms} do not divide among those of {result}"
    elif ".fix" in name and isinstance(result, LaneType):
        most = element_of(result).bits - name.startswith("llvm.s")
        if (last or 0) > most:
            return f"the scale of {name} may be at most {most} for {result}"
    return None


def _fits(word: str, type_: Type, key: Type) -> bool:
    if not isinstance(type_, LaneType):
        return word == "void" and type_ == VOID
    element, is_vector = element_of(type_), isinstance(type_, VectorType)
    key_element = element_of(key) if isinstance(key, LaneType) else None
    match word:
        case "T":
            return type_ == key
        case "E":
            return type_ == key_element
        case "M":
            return type_ == with_element(key, I1)
        case "V":
            return is_vector and element == key_element
        case "I" | "P":
            kind = IntType if word == "I" else PointerType
            return isinstance(element, kind) and type_ == with_element(key, element)
        case "iN" | "T:scalar":
            return isinstance(type_, IntType)
        case "ptr":
            return isinstance(type_, PointerType)
        case "bools":
            return is_vector and element == I1
        case "T:ANY":
            return is_vector
        case "T:int" | "T:INT":
            return isinstance(element, IntType) and (is_vector or word == "T:int")
        case "T:float" | "T:FLOAT":
            return isinstance(element, FloatType) and (is_vector or word == "T:float")
    return str(type_) == word


def _mangle(type_: Type) -> str:
    if isinstance(type_, VectorType):
        return f"{'nx' * type_.scalable}v{type_.count}{_mangle(type_.element)}"
    if isinstance(type_, PointerType):
        return f"p{type_.address_space}"
    if isinstance(type_, FloatType):
        return {"bfloat": "bf16", "ppc_fp128": "ppcf128"}.get(type_.name, f"f{type_.bits}")
    return str(type_)
