"""Writes IR as LLVM 22 reads it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from ir import keywords
from ir.floats import format_float
from ir.intervals import covering, exact_bounds
from ir.types import (
    I8,
    I32,
    I64,
    VOID,
    ArrayType,
    FloatType,
    IntType,
    LaneType,
    OpaqueType,
    StructType,
    Type,
    VectorType,
    element_of,
    with_element,
)
from ir.values import (
    Aggregate,
    Argument,
    Attachments,
    Attributes,
    Block,
    Constant,
    Expression,
    Function,
    Global,
    Instruction,
    Metadata,
    MetadataOperand,
    Module,
    Opaque,
    Poison,
    Scalar,
    Undef,
    Value,
    Variable,
    Zero,
)
from ir.walk import metadata_in

_Names = Mapping[Value | Block, str]
_PLAIN_NAME = re.compile(r"[-a-zA-Z$._][-a-zA-Z$._0-9]*|[0-9]+")
_FLAG_ORDER = (
    "atomic volatile inalloca swifterror inbounds nusw nuw nsw exact disjoint nneg samesign "
    "reassoc nnan ninf nsz arcp contract afn"
).split()
_RESULT_ATTRIBUTES = (
    "zeroext signext noext inreg noalias nonnull noundef align range nofpclass "
    "dereferenceable dereferenceable_or_null"
).split()
_KEYWORD_CONSTANTS = {Zero: "zeroinitializer", Undef: "undef", Poison: "poison"}


@lru_cache(maxsize=4096)
def quote_name(name: str) -> str:
    """A name as it is written after `%` or `@`."""
    return name if _PLAIN_NAME.fullmatch(name) else _quote(name.encode())


def _quote(data: bytes) -> str:
    text = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in data)
    return f'"{"".join(text)}"'


def format_constant(constant: Constant) -> str:
    """With its type, as `parse_constant` reads it: `<2 x i32> <i32 1, i32 -7>`."""
    return _typed(constant, {})


def format_value(value: Value, names: _Names | None = None) -> str:
    """An operand, without its type."""
    match value:
        case Argument() | Instruction():
            return _local(value, names or {})
        case Scalar():
            return _scalar(value.bits, value.type)
        case Global():
            return "@" + quote_name(value.name)
        case Aggregate():
            return _aggregate(value)
        case Expression(instruction=operation):
            head, operands = _operation(operation, {}, typed=True)
            return f"{head} ({operands})"
        case Opaque() if value.text.startswith("blockaddress"):
            # Its function has a computed branch, and so no body here. LLVM writes a lost block so.
            return "inttoptr (i64 1 to ptr)"
        case Metadata():
            return (names or {}).get(value, value.text)
        case Opaque():
            return value.text
    return next(word for kind, word in _KEYWORD_CONSTANTS.items() if isinstance(value, kind))


def _scalar(bits: int, type_: Type) -> str:
    if isinstance(type_, FloatType):
        return format_float(bits, type_)
    if not isinstance(type_, IntType):
        return f"inttoptr (i64 {bits} to {type_})" if bits else "null"
    if type_.bits == 1:
        return "true" if bits else "false"
    return str(bits - (bits >> (type_.bits - 1) << type_.bits))


def _local(value: Argument | Instruction | Block, names: _Names) -> str:
    return "%" + quote_name(names.get(value, value.name))


def _typed(value: Value, names: _Names) -> str:
    return f"{value.type} {format_value(value, names)}"


def _aggregate(value: Aggregate) -> str:
    type_ = value.type
    if isinstance(type_, ArrayType) and type_.element == I8:
        data = bytes(element.bits for element in value.elements if isinstance(element, Scalar))
        if len(data) == type_.count:
            return "c" + _quote(data)
    elements = ", ".join(map(format_constant, value.elements))
    if isinstance(type_, VectorType):
        return f"splat ({elements})" if type_.scalable else f"<{elements}>"
    if isinstance(type_, StructType):
        return f"<{{ {elements} }}>" if type_.packed else f"{{ {elements} }}"
    return f"[{elements}]"


def _join(*words: object) -> str:
    return " ".join(filter(None, map(str, words)))


def _range(bounds: tuple[int, ...], type_: Type) -> list[Scalar]:
    return [Scalar(element_of(type_), bound) for bound in bounds if isinstance(type_, LaneType)]


def _attributes(attributes: Attributes, type_: Type = VOID) -> str:
    words = []
    for name, value in attributes.items():
        if name not in keywords.ATTRIBUTES:
            text = f"={_quote(str(value).encode())}" if value else ""
            words.append(_quote(name.encode()) + text)
        elif isinstance(value, tuple):
            if bounds := _range(value, type_):
                words.append(f"range({format_constant(bounds[0])}, {format_value(bounds[1])})")
        elif value is None:
            words.append(name)
        else:
            words.append(f"align {value}" if name == "align" else f"{name}({value})")
    return " ".join(words)


def _opcode(instruction: Instruction) -> str:
    flags = [flag for flag in _FLAG_ORDER if flag in instruction.flags] if instruction.flags else []
    if instruction.flags >= keywords.FAST_MATH:
        flags = ["fast"]
    return _join(instruction.opcode, *flags, instruction.predicate)


def _mask(shuffle: Instruction) -> str:
    type_, indices = with_element(shuffle.type, I32), shuffle.indices
    if set(indices) in ({0}, {-1}):
        return format_constant(Poison(type_) if indices[0] else Zero(type_))
    return f"{type_} <{', '.join(['i32 poison' if i < 0 else f'i32 {i}' for i in indices])}>"


def _operation(instruction: Instruction, names: _Names, *, typed: bool) -> tuple[str, str]:
    """The opcode with its flags, and the operands. Constant expressions have each one `typed`."""
    opcode = instruction.opcode
    parts = [_typed(operand, names) for operand in instruction.operands]
    binary = opcode in keywords.INTEGER_BINARY or opcode in keywords.FLOAT_BINARY
    if (binary or opcode in keywords.PREDICATES) and not typed:
        parts[1] = format_value(instruction.operands[1], names)
    elif opcode in keywords.CASTS:
        parts[0] += f" to {instruction.type}"
    elif opcode == "shufflevector":
        parts.append(_mask(instruction))
    elif opcode in ("extractvalue", "insertvalue"):
        parts += map(str, instruction.indices)
    elif opcode == "load":
        parts.insert(0, str(instruction.type))
    elif opcode in ("getelementptr", "alloca"):
        parts = [str(instruction.element_type), *([] if parts == ["i32 1"] else parts)]
    elif opcode == "br":
        parts += [f"label {_local(block, names)}" for block in instruction.blocks]
    elif opcode == "ret" and not parts:
        parts = ["void"]
    for ordering in instruction.flags & keywords.ORDERINGS:
        parts[-1] += f" {ordering}"
    if instruction.align:
        parts.append(f"align {instruction.align}")
    return _opcode(instruction), ", ".join(parts)


def _promises(instruction: Instruction) -> Iterator[str]:
    """The attributes that have to be written as metadata."""
    attributes = instruction.attributes
    for name, value in attributes.items():
        if instruction.opcode != "load" and name != "intervals":
            continue
        if isinstance(value, tuple):
            if value is exact_bounds(attributes):
                yield f"!range {_tuple(_range(value, instruction.type), {})}"
        else:
            type_ = I32 if name == "nofpclass" else I64
            yield f"!{name} {_tuple([Scalar(type_, value)] if isinstance(value, int) else [], {})}"


def _tuple(operands: Iterable[MetadataOperand], names: _Names) -> str:
    def spelled(operand: MetadataOperand) -> str:
        if isinstance(operand, str):
            return "!" + _quote(operand.encode())
        if isinstance(operand, Scalar):
            return format_constant(operand)
        return "null" if operand is None else names[operand]

    return f"!{{{', '.join(map(spelled, operands))}}}"


def _attachments(metadata: Attachments, nodes: _Names | None) -> list[str]:
    """Those among `nodes`; or with none, all of them as their file names them."""
    if nodes is None:
        return [f"{kind} {node.text}" for kind, node in metadata]
    known = ((kind, node) for kind, node in metadata if node.operands is not None)
    return [f"{kind} {nodes[node]}" for kind, node in known if node in nodes]


def _call(call: Instruction, names: _Names) -> str:
    callee = call.callee
    assert callee is not None
    of_result = {k: v for k, v in call.attributes.items() if k in _RESULT_ATTRIBUTES}
    of_call = {k: v for k, v in call.attributes.items() if k not in (*of_result, "intervals")}
    if "intervals" in call.attributes and of_result.get("range") == covering(
        exact_bounds(call.attributes)
    ):
        del of_result["range"]
    attributes = call.argument_attributes or [{}] * len(call.operands)
    arguments = ", ".join(
        _join(operand.type, _attributes(own, operand.type), format_value(operand, names))
        for operand, own in zip(call.call_arguments, attributes)
    )
    bundles = ", ".join(
        f"{_quote(tag.encode())}({', '.join(_typed(each, names) for each in operands)})"
        for tag, operands in call.bundled(call.operands)
    )
    direct = callee if isinstance(callee, Function) else None
    return _join(
        *call.flags & keywords.TAIL_MARKERS,
        _opcode(call),
        _convention(call) or (_convention(direct) if direct else ""),
        _attributes(of_result, call.type),
        direct.signature
        if direct and direct.signature.variadic
        else call.variadic_type or call.type,
        f"{format_value(callee, names)}({arguments})",
        _attributes(of_call),
        bundles and f"[ {bundles} ]",
    )


def format_instruction(instruction: Instruction, names: _Names | None = None) -> str:
    """Values and blocks go by their own names, but for those in `names`."""
    names = names or {}
    pairs = zip(instruction.operands, (_local(block, names) for block in instruction.blocks))
    if instruction.opcode == "call":
        text = _call(instruction, names)
    elif instruction.opcode == "phi":
        incoming = ", ".join(f"[ {format_value(v, names)}, {block} ]" for v, block in pairs)
        text = _join(_opcode(instruction), instruction.type, incoming)
    elif instruction.opcode == "switch":
        default, *cases = (f"{_typed(value, names)}, label {block}" for value, block in pairs)
        text = "\n    ".join([f"switch {default} [", *cases]) + "\n  ]"
    else:
        text = _join(*_operation(instruction, names, typed=False))
    if instruction.attributes:
        text = ", ".join([text, *_promises(instruction)])
    return text if instruction.type == VOID else f"{_local(instruction, names)} = {text}"


def _unique_names(function: Function) -> _Names:
    """LLVM wants numbers to rise and names to differ, which a pass need not see to."""
    values: list[Argument | Instruction | Block] = [*function.arguments]
    for block in function.blocks:
        values += [block, *(value for value in block.instructions if value.type != VOID)]
    names: dict[Value | Block, str] = {}
    taken, used, number = {value.name for value in values}, set(), 0
    for index, value in enumerate(values):
        name = value.name
        if not name or name.isdigit():
            name, number = str(number), number + 1
        elif name in used:
            while name in taken:
                name += f".{index}"
        used.add(name)
        taken.add(name)
        names[value] = name
    return names


def _convention(value: Function | Instruction) -> str:
    return "" if value.convention == "ccc" else value.convention


def print_function(function: Function) -> str:
    """Without its attachments. One whose body could not be read is printed as a declaration."""
    return _function(function, {})


def _placement(symbol: Global) -> list[str]:
    return [f"{word} {_quote(value.encode())}" for word, value in symbol.placement.items()]


def _function(function: Function, nodes: _Names) -> str:
    names, defined = _unique_names(function), bool(function.blocks)
    shows_linkage = function.linkage != "external" and (defined or function.error is None)
    head = _join(
        "define" if defined else "declare",
        function.linkage if shows_linkage else "",
        function.scope,
        _convention(function),
        _attributes(function.result_attributes, function.signature.result),
        function.signature.result,
        format_value(function) + _parameters(function, names),
        _attributes(function.attributes),
        *_placement(function),
        *_attachments(function.metadata if defined else (), nodes),
    )
    return head + (_body(function, names, nodes) if defined else "\n")


def _parameters(function: Function, names: _Names) -> str:
    named = bool(function.blocks)
    parameters = [
        _join(a.type, _attributes(a.attributes, a.type), _local(a, names) if named else "")
        for a in function.arguments
    ]
    return f"({', '.join(parameters + ['...'] * function.signature.variadic)})"


def _body(function: Function, names: _Names, nodes: _Names | None) -> str:
    blocks = []
    for block in function.blocks:
        lines = [f"  {_line(line, names, nodes)}\n" for line in block.instructions]
        is_implied = block is function.blocks[0] and names[block].isdigit()
        blocks.append("".join(lines if is_implied else [f"{quote_name(names[block])}:\n", *lines]))
    return " {\n" + "\n".join(blocks) + "}\n"


def reprint_function(function: Function) -> str:
    """With the words and metadata of its file, which only the rest of that file gives a meaning."""
    if function.spelling is None:
        return print_function(function)
    before, after, whole, _ = function.spelling
    if whole is not None:
        return whole + "\n"
    names = _unique_names(function)
    return _join(before + _parameters(function, names), after) + _body(function, names, None)


def _line(instruction: Instruction, names: _Names, nodes: _Names | None) -> str:
    """An alignment that was left to the data layout is left to it again."""
    if nodes and any(isinstance(each, Metadata) for each in instruction.operands):
        used = (instruction, *instruction.operands, instruction.callee or instruction)
        names = {each: name for each in used if (name := nodes.get(each) or names.get(each))}
    text = format_instruction(instruction, names)
    if instruction.has_default_align:
        text = "".join(text.rsplit(f", align {instruction.align}", 1))
    attached = _attachments(instruction.metadata, nodes) if instruction.metadata else ()
    return ", ".join([text, *attached])


def _variable(variable: Variable, nodes: _Names) -> str:
    initializer = variable.initializer
    text = _join(
        f"{format_value(variable)} =",
        "" if variable.linkage == "external" and initializer else variable.linkage,
        variable.scope,
        "thread_local" if variable.thread_local else "",
        str(variable.type).removeprefix("ptr").strip(),
        "externally_initialized" if variable.externally_initialized else "",
        "constant" if variable.constant else "global",
        format_constant(initializer) if initializer else variable.value_type,
    )
    align = [] if variable.has_default_align else [f"align {variable.align}"]
    parts = [text, *_placement(variable), *align, *_attachments(variable.metadata, nodes)]
    return ", ".join(parts) + "\n"


def _mentioned_types(module: Module) -> Iterator[object]:
    """Every type that the text names, among other things."""
    values: list[Value] = []
    for variable in module.variables.values():
        yield variable.value_type
        values += [variable.initializer] if variable.initializer else []
    for function in module.functions.values():
        yield function.signature.result
        values += function.arguments
        values += [value for block in function.blocks for value in block.instructions]
    while values:
        value = values.pop()
        yield value.type
        if isinstance(value, Argument):
            yield from value.attributes.values()
        elif isinstance(value, Aggregate):
            values += [each for each in value.elements if not isinstance(each, Scalar)]
        elif isinstance(value, Expression):
            values.append(value.instruction)
        elif isinstance(value, Instruction):
            yield value.element_type
            yield from (each for own in value.argument_attributes for each in own.values())
            values += [operand for operand in value.operands if isinstance(operand, Constant)]


def _type_definitions(mentioned: Iterable[object]) -> str:
    bodies: dict[str, str] = {}
    pending = list(mentioned)
    while pending:
        type_ = pending.pop()
        if isinstance(type_, ArrayType):
            pending.append(type_.element)
        elif isinstance(type_, OpaqueType) and type_.name[0] == "%":
            bodies[type_.name] = "opaque"
        elif isinstance(type_, StructType) and type_.name not in bodies:
            pending += type_.fields
            if type_.name is not None:
                bodies[type_.name] = str(replace(type_, name=None))
    names = sorted(bodies, key=lambda name: (len(name) if name[1:].isdigit() else 0, name))
    return "".join(f"{name} = type {bodies[name]}\n" for name in names)


def _metadata_definitions(module: Module, nodes: _Names) -> str:
    flags = [each for each in module.flags if each.operands is not None]
    lines = [f"!llvm.module.flags = {_tuple(flags, nodes)}\n"] if flags else []
    for node, name in nodes.items():
        assert isinstance(node, Metadata)
        contents = _tuple(node.operands or (), nodes)
        lines.append(f"{name} = {'distinct ' * node.is_distinct}{contents}\n")
    return "".join(lines)


def print_module(module: Module) -> str:
    """With the metadata that it needs, but no debug information."""
    nodes: _Names = {node: f"!{number}" for number, node in enumerate(metadata_in(module))}
    targets = {"datalayout": module.data_layout, "triple": module.triple}
    sections = [
        "".join(f"target {k} = {_quote(v.encode())}\n" for k, v in targets.items() if v),
        _type_definitions(_mentioned_types(module)),
        "".join(_variable(each, nodes) for each in module.variables.values()),
        *(_function(each, nodes) for each in module.functions.values()),
        _metadata_definitions(module, nodes),
    ]
    return "\n".join(section for section in sections if section)
