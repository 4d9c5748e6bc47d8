"""Respells a module for one version of LLVM. It loses only promises that it cannot read."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from ir.addresses import constant_offset
from ir.errors import UnsupportedError
from ir.intervals import exact_bounds
from ir.intrinsics import EXPERIMENTAL_BEFORE, base_name, current_name, full_name, spellings
from ir.printer import format_constant, format_value
from ir.types import (
    I8,
    I32,
    I64,
    PTR,
    ArrayType,
    FunctionType,
    PointerType,
    Type,
    VectorType,
)
from ir.values import (
    Aggregate,
    Argument,
    Attachments,
    Attributes,
    Constant,
    Expression,
    Function,
    Instruction,
    Module,
    Opaque,
    Scalar,
    Value,
    Variable,
)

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
_NEW_ATTRIBUTES = {
    14: "disable_sanitizer_instrumentation",
    15: "allocalign allockind allocptr fn_ret_thunk_extern nosanitize_bounds presplitcoroutine",
    16: "memory skipprofile",
    17: "nofpclass",
    18: "coro_only_destroy_when_complete dead_on_unwind optdebug writable",
    19: "hybrid_patchable initializes range sanitize_numerical_stability",
    20: """coro_elide_safe nodivergencesource noext sanitize_realtime sanitize_realtime_blocking
        sanitize_type""",
    21: "captures dead_on_return",
    22: "nocreateundeforpoison sanitize_alloc_token",
}
_ATTRIBUTES_SINCE = {
    name: version for version, names in _NEW_ATTRIBUTES.items() for name in names.split()
}
_NEW_INTRINSICS = {
    14: "aarch64.neon.sqrdml{a,s}h",
    15: "is.fpclass memset.inline",
    17: "ldexp frexp vector.{,de}interleave2 vector.reduce.f{min,max}imum",
    18: "experimental.cttz.elts",
    19: "{s,u}cmp experimental.vector.compress vector.partial.reduce.add",
    20: "{min,max}imumnum",
    21: "vector.{,de}interleave{3,4,5,6,7,8}",
    22: "clmul",
}
_INTRINSICS_SINCE = {
    f"llvm.{name}": version
    for version, names in _NEW_INTRINSICS.items()
    for name in spellings(names)
}
_FRAME_POINTERS_SINCE = {"reserved": 19, "non-leaf-no-reserve": 22}
_MEMORY_SINCE = {"errnomem": 21, "target_mem0": 22, "target_mem1": 22}
_MEMORY_WORDS = {"none": "readnone", "read": "readonly", "write": "writeonly"}
_PLACE_WORDS = {
    ("argmem",): "argmemonly",
    ("inaccessiblemem",): "inaccessiblememonly",
    ("argmem", "inaccessiblemem"): "inaccessiblemem_or_argmemonly",
}
_FLAG_MAX, _FLAG_MIN = 7, 8
"""How a linker merges two values of a module flag."""
_TARGET_ATTRIBUTES = ("target-cpu", "target-features")
_ALIGNMENT_OPERANDS = {
    "llvm.masked.load": 1,
    "llvm.masked.gather": 1,
    "llvm.masked.store": 2,
    "llvm.masked.scatter": 2,
}
_OPAQUE_POINTERS = {13: "-force-opaque-pointers", 14: "-opaque-pointers"}


@dataclass(frozen=True)
class _TypedPointer(PointerType):
    pointee: Type | None = None

    def __str__(self) -> str:
        return f"{self.pointee}*"


def pointer_flags(text: str, version: int) -> list[str]:
    needs_flag = version in _OPAQUE_POINTERS and re.search(r"(?<![%@.])\bptr\b", text)
    return [_OPAQUE_POINTERS[version]] if needs_flag else []


def has_intrinsic(name: str, version: int) -> bool:
    return version >= _INTRINSICS_SINCE.get(current_name(name), 0)


def layout_of(triple: str, version: int) -> str:
    """What llc puts in place of the file's data layout, for x86-64 or AArch64 Linux."""
    spaces = "-p270:32:32-p271:32:32-p272:64:64"
    if triple.startswith(("aarch64", "arm64")):
        integers = "-i8:8:32-i16:16:32-i64:64-i128:128-n32:64"
        return f"e-m:e{spaces * (version >= 20)}{integers}-S128{'-Fn32' * (version >= 19)}"
    return f"e-m:e{spaces}-i64:64{'-i128:128' * (version >= 18)}-f80:128-n8:16:32:64-S128"


def adapt(module: Module, version: int) -> None:
    """The target is left to llc's flags, and each definition gets a symbol that can be found."""
    module.triple = module.data_layout = None
    for symbol in (*module.variables.values(), *module.functions.values()):
        # Otherwise llc would reach it through the GOT or the PLT, which it did not have to.
        if symbol.linkage in ("private", "internal"):
            symbol.scope = "dso_local"
        symbol.linkage = "external"
    for function in module.functions.values():
        for name in _TARGET_ATTRIBUTES:
            function.attributes.pop(name, None)
    respell(module, version)


def respell(module: Module, version: int) -> None:
    for symbol in (*module.variables.values(), *module.functions.values()) if version < 18 else ():
        symbol.placement.pop("code_model", None)
    for function in module.functions.values() if version < _CURRENT else ():
        _adapt_function(function, version)
    _rename_intrinsics(module, version)
    if version < 14:
        _cast_typed_pointers(module)
    for flag in module.flags if version < 15 else ():
        match flag.operands:
            case (Scalar(bits=merge), *rest) if merge == _FLAG_MIN:
                flag.operands = (Scalar(I32, _FLAG_MAX), *rest)


def drop_unnamed_features(attributes: Attributes, version: int) -> None:
    """LLVM 13 has these two, but as part of every AArch64 and of SSE4.2, and with no name."""
    if version < 14 and isinstance(listed := attributes.get("target-features"), str):
        features = listed.split(",")
        unnamed = ["+v8a", *["+crc32"] * ("+sse4.2" in features)]
        attributes["target-features"] = ",".join(x for x in features if x not in unnamed)


def _rename_intrinsics(module: Module, version: int) -> None:
    """An llc takes a name that it does not know for that of an ordinary function."""
    calls = (
        each
        for function in list(module.functions.values())
        for block in function.blocks
        for each in block.instructions
    )
    replaced = set()
    for call in calls:
        if not isinstance(callee := call.callee, Function):
            continue
        name = current_name(callee.name)
        suffix = full_name(callee.name, callee.signature).removeprefix(base_name(callee.name))
        if not has_intrinsic(name, version):
            raise UnsupportedError(
                f"LLVM {version} lacks {name}, which came in version {_INTRINSICS_SINCE[name]}",
                call.location,
            )
        if name.startswith("llvm.vector.splice."):
            if not isinstance(call.operands[2], Scalar) and version <= 22:
                raise UnsupportedError(f"LLVM {version} splices only by a constant", call.location)
            if version < 22:
                name = _to_signed_splice(call, name.endswith("left"))
        if version < EXPERIMENTAL_BEFORE.get(name, 0):
            name = name.replace("llvm.", "llvm.experimental.")
        if name != base_name(callee.name):
            renamed = replace(callee, name=name + suffix, spelling=None)
            call.callee = module.functions.setdefault(renamed.name, renamed)
            replaced.add(callee.name)
    for name in replaced:
        del module.functions[name]


def _to_signed_splice(call: Instruction, is_left: bool) -> str:
    """Before LLVM 22 a negative offset counted from the end, and none gave the second vector."""
    first, second, offset = call.operands
    assert isinstance(offset, Scalar) and isinstance(call.type, VectorType)
    start = offset.bits if is_left else call.type.count - offset.bits
    if not 0 <= start <= call.type.count:
        raise UnsupportedError("an older LLVM takes no splice past a whole vector", call.location)
    if start == call.type.count and not (is_left and call.type.scalable):
        call.operands = [second, first, Scalar(I32, 0)]
        call.argument_attributes[:2] = call.argument_attributes[1::-1]
    elif not is_left:
        call.operands[2] = Scalar(I32, 2**32 - offset.bits)
    return "llvm.vector.splice"


def _cast_typed_pointers(module: Module) -> None:
    """In LLVM 13 a global or an `alloca` has a typed pointer, even where all others are opaque."""

    def cast(value: Constant) -> Constant:
        if isinstance(value, Variable | Function) and value.type == PTR:
            pointee = value.value_type if isinstance(value, Variable) else value.signature
            return Opaque(PTR, f"bitcast ({pointee}* {format_value(value)} to ptr)")
        if isinstance(value, Aggregate):
            value.elements = list(map(cast, value.elements))
        elif isinstance(value, Expression):
            _flatten_address(value.instruction)
            cast_operands(value.instruction)
        return value

    def cast_operands(user: Instruction) -> None:
        user.operands = [cast(x) if isinstance(x, Constant) else x for x in user.operands]

    # It has no way to write `ptr*`, so a lone pointer is put in an array.
    boxed = ArrayType(PTR, 1)
    for variable in (each for each in module.variables.values() if each.value_type == PTR):
        variable.value_type = boxed
        variable.initializer = variable.initializer and Aggregate(boxed, [variable.initializer])
    for variable in module.variables.values():
        variable.initializer = variable.initializer and cast(variable.initializer)
    for function in module.functions.values():
        for block in function.blocks:
            written, block.instructions = block.instructions, []
            for each in written:
                cast_operands(each)
                if each.opcode == "alloca" and each.type == PTR:
                    held = boxed if each.element_type == PTR else each.element_type
                    typed = replace(
                        each, type=_TypedPointer(pointee=held), element_type=held, name=""
                    )
                    block.instructions.append(typed)
                    each.opcode, each.operands, each.align = "bitcast", [typed], 0
                block.instructions.append(each)


def _flatten_address(address: Instruction) -> None:
    """LLVM 13 crashes on a constant `getelementptr` with several indices into a cast."""
    base, *indices = address.operands
    if address.opcode == "getelementptr" and address.element_type is not None:
        if (offset := constant_offset(address.element_type, indices)) is not None:
            address.element_type, address.operands = I8, [base, Scalar(I64, offset % 2**64)]


def _adapt_function(function: Function, version: int) -> None:
    tables = [function.attributes, function.result_attributes]
    tables += [argument.attributes for argument in function.arguments]
    function.metadata = _readable(function.metadata, version)
    for each in (each for block in function.blocks for each in block.instructions):
        if version < _FLAGS_SINCE.get(each.opcode, 0):
            each.flags = frozenset()
        if each.opcode == "getelementptr" and version < 19:
            each.flags &= {"inbounds"}
        each.metadata = _readable(each.metadata, version)
        if version < 18:
            each.operands = list(map(_spelled_out_splat, each.operands))
        _respell_range(each, version)
        _drop_newer_bundles(each, version)
        if isinstance(each.callee, Function):
            _restore_operand(each, each.callee)
        if each.opcode == "call":
            tables += [each.attributes, *each.argument_attributes]
    for table in tables:
        _respell_attributes(table, version)


def _spelled_out_splat(value: Value) -> Value:
    """A scalable constant was a shuffle, before it had the word `splat`."""
    type_ = value.type
    if not (isinstance(value, Aggregate) and isinstance(type_, VectorType) and type_.scalable):
        return value
    first = f"{type_} insertelement ({type_} poison, {format_constant(value.elements[0])}, i64 0)"
    mask = f"{replace(type_, element=I32)} zeroinitializer"
    return Opaque(type_, f"shufflevector ({first}, {type_} poison, {mask})")


def _readable(metadata: Attachments, version: int) -> Attachments:
    kept = []
    for kind, node in metadata:
        match kind, node.operands:
            case "!prof", ("unknown", *_):
                continue
            case "!annotation", _ if version < 17:
                continue
            case "!prof", ("branch_weights", "expected", *weights) if version < 19:
                node.operands = ("branch_weights", *weights)
        kept.append((kind, node))
    return tuple(kept)


def _drop_newer_bundles(call: Instruction, version: int) -> None:
    """Every version passes over a bundle with the tag `ignore`."""
    bundles = []
    for tag, operands in call.bundled(call.operands):
        is_varying = tag.startswith("dereferenceable") and not isinstance(operands[1], Scalar)
        is_newer = (is_varying and version < 21) or (tag == "separate_storage" and version < 16)
        bundles.append(("ignore" if is_newer else tag, len(operands)))
    call.bundles = tuple(bundles)


def _respell_range(instruction: Instruction, version: int) -> None:
    """`!range` is older than the attribute, and was for scalars only at first."""
    attributes = instruction.attributes
    if version < 17 and isinstance(instruction.type, VectorType):
        attributes.pop("range", None)
        attributes.pop("intervals", None)
    elif version < _ATTRIBUTES_SINCE["range"] and len(set(bounds := exact_bounds(attributes))) > 1:
        attributes["intervals"] = bounds


def _respell_attributes(attributes: Attributes, version: int) -> None:
    if isinstance(effects := attributes.get("memory"), str):
        attributes.update(_memory_attributes(effects, version))
    if attributes.get("captures") == "none" and version < _ATTRIBUTES_SINCE["captures"]:
        attributes["nocapture"] = None
    if version < _FRAME_POINTERS_SINCE.get(str(attributes.get("frame-pointer")), 0):
        attributes["frame-pointer"] = "non-leaf"
    if "uwtable" in attributes and version < 15:
        attributes["uwtable"] = None
    for name in list(attributes):
        if version < _ATTRIBUTES_SINCE.get(name, 0):
            del attributes[name]


def _memory_attributes(effects: str, version: int) -> Attributes:
    """The most that this version can say, which never promises more than `memory(effects)`."""
    parts = (part.rpartition(":") for part in effects.replace(" ", "").split(","))
    stated = {place: access for place, _, access in parts}
    default = stated.get("", "none")
    by_place = {"": default} | dict.fromkeys(("argmem", "inaccessiblemem"), default) | stated
    for place, since in _MEMORY_SINCE.items():
        if version < since and place in by_place:
            wider = "" if place == "errnomem" else "inaccessiblemem"
            by_place[wider] = _either(by_place[wider], by_place.pop(place))
    if version >= _ATTRIBUTES_SINCE["memory"]:
        words = (f"{place}: {access}" if place else access for place, access in by_place.items())
        return {"memory": ", ".join(words)}
    touched = tuple(place for place, access in by_place.items() if access != "none")
    older = _MEMORY_WORDS.get(_either(*by_place.values())), _PLACE_WORDS.get(touched)
    return dict.fromkeys(filter(None, older))


def _either(*accesses: str) -> str:
    return "".join(word for word in ("read", "write") if word in " ".join(accesses)) or "none"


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
