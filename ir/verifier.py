"""Checks that IR is well formed, so that no later stage has to."""

from __future__ import annotations

from collections import Counter

from ir import intrinsics, keywords
from ir.cfg import Dominators, predecessors
from ir.errors import InputError, Location, UnsupportedError
from ir.intervals import exact_bounds
from ir.limits import MAX_VALUE_LANES
from ir.printer import format_value
from ir.types import (
    I1,
    I32,
    LABEL,
    METADATA,
    VOID,
    ArrayType,
    FloatType,
    FunctionType,
    IntType,
    LaneType,
    PointerType,
    StructType,
    Type,
    VectorType,
    element_of,
    is_sized,
    lane_count,
    member_type,
    with_element,
)
from ir.values import (
    Aggregate,
    Attributes,
    Block,
    Function,
    Instruction,
    Poison,
    Scalar,
    Undef,
    Value,
    Zero,
)

_Kind = type[IntType] | type[FloatType] | type[PointerType]
_KIND_NAMES = {IntType: "integers", FloatType: "floating-point values", PointerType: "pointers"}
_CASTS: dict[str, tuple[_Kind, _Kind]] = {
    **dict.fromkeys(("trunc", "zext", "sext"), (IntType, IntType)),
    **dict.fromkeys(("fptrunc", "fpext"), (FloatType, FloatType)),
    **dict.fromkeys(("fptoui", "fptosi"), (FloatType, IntType)),
    **dict.fromkeys(("uitofp", "sitofp"), (IntType, FloatType)),
    **dict.fromkeys(("ptrtoint", "ptrtoaddr"), (PointerType, IntType)),
    "inttoptr": (IntType, PointerType),
    "addrspacecast": (PointerType, PointerType),
}
_BUNDLES: dict[str, list[tuple[type[Type], ...]]] = {
    "align": [(PointerType, IntType), (PointerType, IntType, IntType)],
    "nonnull": [(PointerType,)],
    "dereferenceable": [(PointerType, IntType)],
    "dereferenceable_or_null": [(PointerType, IntType)],
    "separate_storage": [(PointerType, PointerType)],
}


def verify_signature(function: Function) -> None:
    values = [(argument.type, argument.attributes) for argument in function.arguments]
    if function.signature.result != VOID:
        values.append((function.signature.result, function.result_attributes))
    for type_, attributes in values:
        _verify_value_type(type_, attributes, function.location)


def verify_instruction(instruction: Instruction) -> None:
    """Checks what can be told from the instruction alone."""
    if problem := _problem(instruction):
        raise InputError(problem, instruction.location)
    if instruction.type != VOID or instruction.opcode == "phi":
        _verify_value_type(instruction.type, instruction.attributes, instruction.location)
    for operand in instruction.operands:
        if not isinstance(operand.type, LaneType) and operand.type != METADATA:
            _verify_value_type(operand.type, {}, instruction.location)
    if isinstance(instruction.callee, Function):
        _verify_call(instruction, instruction.callee)
    for tag, operands in instruction.bundled(instruction.operands) if instruction.bundles else ():
        kinds = tuple(type(operand.type) for operand in operands)
        if kinds not in _BUNDLES.get(tag, [kinds]):
            raise InputError(f'these operands do not suit a "{tag}" bundle', instruction.location)


def _verify_value_type(type_: Type, attributes: Attributes, location: Location | None) -> None:
    if not isinstance(type_, LaneType):
        if isinstance(type_, FunctionType) or type_ in (VOID, LABEL, METADATA):
            raise InputError(f"there are no values of type {type_}", location)
        if _total_lanes(type_) > MAX_VALUE_LANES:
            message = f"a value of type {type_} is over the limit of {MAX_VALUE_LANES} lanes"
            raise UnsupportedError(message, location)
    if bounds := exact_bounds(attributes):
        element = element_of(type_) if isinstance(type_, LaneType) else None
        if not isinstance(element, IntType) or max(bounds) >> element.bits:
            raise InputError(f"this range does not suit type {type_}", location)


def _total_lanes(type_: Type) -> int:
    if isinstance(type_, StructType):
        return max(1, sum(map(_total_lanes, type_.fields)))
    if isinstance(type_, ArrayType):
        return max(1, type_.count * _total_lanes(type_.element))
    return lane_count(type_) if isinstance(type_, LaneType) else 1


def _holds(type_: Type, kind: _Kind) -> bool:
    return isinstance(type_.element if isinstance(type_, VectorType) else type_, kind)


def _same_lanes(first: Type, second: Type) -> bool:
    return with_element(first, I1) == with_element(second, I1)


def _problem(instruction: Instruction) -> str | None:
    opcode, types = instruction.opcode, [operand.type for operand in instruction.operands]
    if opcode in keywords.INTEGER_BINARY or opcode == "icmp":
        pointers = opcode == "icmp" and _holds(types[0], PointerType)
        return _uniform_problem(opcode, types, PointerType if pointers else IntType)
    if opcode in keywords.FLOAT_BINARY or opcode in ("fcmp", "fneg"):
        return _uniform_problem(opcode, types, FloatType)
    if opcode in keywords.CASTS:
        reason = _cast_problem(opcode, types[0], instruction.type)
        return reason and f"cannot {opcode} {types[0]} to {instruction.type}: {reason}"
    match opcode:
        case "select":
            if types[1] != types[2]:
                return f"the arms of select differ in type: {types[1]} and {types[2]}"
            if types[0] not in (I1, with_element(types[1], I1)):
                return f"select of {types[1]} cannot have a condition of type {types[0]}"
        case "extractelement" | "insertelement" | "shufflevector":
            return _vector_problem(instruction, types)
        case "extractvalue" | "insertvalue":
            member = types[0]
            for index in instruction.indices:
                member = member_type(member, index) or VOID
            if member == VOID or not instruction.indices:
                return f"{types[0]} has no member at {list(instruction.indices)}"
            if types[1:] not in ([], [member]):
                return f"cannot insert {types[1]} into a member of type {member}"
        case "load" | "store":
            accessed = instruction.type if opcode == "load" else types[0]
            if not isinstance(types[-1], PointerType):
                return f"{opcode} needs a pointer, not {types[-1]}"
            if not is_sized(accessed):
                return f"cannot {opcode} {accessed}, which has no size"
        case "alloca" | "getelementptr":
            return _address_problem(instruction, types)
        case "br" if types not in ([], [I1]):
            return f"a branch needs a condition of type i1, not {types[0]}"
        case "switch":
            cases = {case.bits for case in instruction.operands[1:] if isinstance(case, Scalar)}
            if not isinstance(types[0], IntType) or any(type_ != types[0] for type_ in types):
                return "a switch needs a condition and cases of one integer type"
            if len(cases) != len(types) - 1:
                return "the cases of a switch must be distinct constants"
    return None


def _uniform_problem(opcode: str, types: list[Type], kind: _Kind) -> str | None:
    if not _holds(types[0], kind):
        return f"{opcode} needs {_KIND_NAMES[kind]}, not {types[0]}"
    if types[0] != types[-1]:
        return f"the operands of {opcode} differ in type: {types[0]} and {types[-1]}"
    return None


def _cast_problem(opcode: str, source: Type, result: Type) -> str | None:
    if not isinstance(source, LaneType) or not isinstance(result, LaneType):
        return "it works on scalars and vectors only"
    if opcode == "bitcast":
        has_pointers = _holds(source, PointerType) or _holds(result, PointerType)
        if has_pointers and element_of(source) != element_of(result):
            return "pointers need ptrtoint, inttoptr or addrspacecast"
        sizes = {(t.bits, isinstance(t, VectorType) and t.scalable) for t in (source, result)}
        return "their sizes differ" if len(sizes) > 1 else None
    before, after = _CASTS[opcode]
    if not _holds(source, before) or not _holds(result, after):
        return f"it turns {_KIND_NAMES[before]} into {_KIND_NAMES[after]}"
    if not _same_lanes(source, result):
        return "their numbers of lanes differ"
    if opcode.endswith("trunc") and result.bits >= source.bits:
        return "the result must be narrower"
    if opcode.endswith("ext") and result.bits <= source.bits:
        return "the result must be wider"
    return None


def _vector_problem(instruction: Instruction, types: list[Type]) -> str | None:
    opcode, vector = instruction.opcode, types[0]
    if not isinstance(vector, VectorType):
        return f"{opcode} needs a vector, not {vector}"
    if opcode != "shufflevector":
        if not isinstance(types[-1], IntType):
            return f"the index of {opcode} must be an integer, not {types[-1]}"
        if opcode == "insertelement" and types[1] != vector.element:
            return f"cannot insert {types[1]} into {vector}"
        return None
    if types[1] != vector:
        return f"the operands of shufflevector differ in type: {vector} and {types[1]}"
    if (index := max(instruction.indices)) >= 2 * vector.count:
        return f"mask index {index} is out of range for two vectors of {vector.count} lanes"
    scalable = isinstance(instruction.type, VectorType) and instruction.type.scalable
    if scalable != vector.scalable or (scalable and index > 0):
        return "a scalable vector can be shuffled only by a scalable mask of zeros or poison"
    return None


def constant_index(value: Value) -> int | None:
    """The value of an integer constant, or of a vector that has it in every lane."""
    lanes = value.elements if isinstance(value, Aggregate) else [value]
    values = {lane.bits if isinstance(lane, Scalar) else None for lane in lanes}
    return 0 if isinstance(value, Zero) else values.pop() if len(values) == 1 else None


def _address_problem(instruction: Instruction, types: list[Type]) -> str | None:
    indexed = instruction.element_type or VOID
    if not is_sized(indexed):
        return f"{instruction.opcode} needs a type with a size, not {indexed}"
    if instruction.opcode == "alloca":
        return None if isinstance(types[0], IntType) else "the count of alloca must be an integer"
    if not _holds(types[0], PointerType):
        return f"getelementptr needs a pointer, not {types[0]}"
    if not all(_holds(type_, IntType) for type_ in types[1:]):
        return "the indices of getelementptr must be integers"
    if not all(_same_lanes(t, instruction.type) for t in types if isinstance(t, VectorType)):
        return "the vector operands of getelementptr differ in their numbers of lanes"
    for index in instruction.operands[2:]:
        if isinstance(indexed, ArrayType | VectorType):
            indexed = indexed.element
            continue
        if not isinstance(indexed, StructType):
            return f"getelementptr cannot index into {indexed}"
        field = constant_index(index) if index.type == with_element(index.type, I32) else None
        member = None if field is None else member_type(indexed, field)
        if member is None:
            return f"an index into {indexed} must be an i32 constant that names a field"
        indexed = member
    return None


def _verify_call(call: Instruction, callee: Function) -> None:
    used = FunctionType(call.type, tuple(operand.type for operand in call.call_arguments))
    is_intrinsic = callee.name.startswith("llvm.")
    if not intrinsics.accepts(callee.signature, used):
        # This is valid IR for a plain function, though running it is undefined behaviour.
        error = InputError if is_intrinsic else UnsupportedError
        message = f"@{callee.name} has type {callee.signature}, but is called as {used}"
        raise error(message, call.location)
    if not is_intrinsic or not intrinsics.is_generic(callee.name):
        return
    name, found = intrinsics.base_name(callee.name), intrinsics.match(callee.name, used)
    if found is None or (name == "llvm.bswap" and _lane_bits(call.type) % 16):
        raise InputError(f"{name} cannot have the type {used}", call.location)
    for index in found.constants:
        if not isinstance(call.operands[index], Scalar):
            raise InputError(f"operand {index + 1} of {name} must be a constant", call.location)
    scale = constant_index(call.operands[-1]) if found.constants else None
    if problem := intrinsics.misuse(name, used, scale):
        raise InputError(problem, call.location)
    if name in ("llvm.vector.extract", "llvm.vector.insert"):
        whole, part = used.parameters[0], call.type if "extract" in name else used.parameters[1]
        assert isinstance(whole, VectorType) and isinstance(part, VectorType)
        start = constant_index(call.operands[-1]) or 0
        outside = whole.scalable == part.scalable and start + part.count > whole.count
        if outside or start % part.count:
            raise InputError(f"{whole} has no part {part} at lane {start}", call.location)


def _lane_bits(type_: Type) -> int:
    return element_of(type_).bits if isinstance(type_, LaneType) else 0


def verify_flow(function: Function) -> None:
    """Checks terminators and phis, and that each definition dominates its uses."""
    places: dict[Value, tuple[Block, int]] = {}
    for block in function.blocks:
        _verify_terminator(function, block)
        places.update((value, (block, index)) for index, value in enumerate(block.instructions))
    sources, dominators = predecessors(function), Dominators(function)
    if entering := sources[function.blocks[0]]:
        location = entering[0].instructions[-1].location
        raise InputError("the entry block cannot be the target of a branch", location)
    for block in function.blocks:
        for index, user in enumerate(block.instructions):
            if user.opcode == "phi":
                if index and block.instructions[index - 1].opcode != "phi":
                    raise InputError("a phi must come first in its block", user.location)
                _verify_phi(user, block, sources[block])
            elif "musttail" in user.flags:
                _verify_tail_call(function, user, block.instructions[index + 1 :])
            for number, operand in enumerate((*user.operands, user.callee)):
                if not isinstance(operand, Instruction):
                    continue
                if operand not in places:
                    raise InputError(f"%{operand.name} is not in this function", user.location)
                home, place = places[operand]
                where = user.blocks[number] if user.opcode == "phi" else block
                early = user.opcode != "phi" and home is block and place >= index
                if not dominators.dominates(home, where) or (
                    early and dominators.is_reachable(block)
                ):
                    message = f"the definition of %{operand.name} does not dominate this use"
                    raise InputError(message, user.location)


def _verify_terminator(function: Function, block: Block) -> None:
    ends = [instruction.opcode in keywords.TERMINATORS for instruction in block.instructions]
    if sum(ends) != 1 or not ends[-1]:
        message = f"block %{block.name} must have one terminator, at its end"
        raise InputError(message, function.location)
    last, wanted = block.instructions[-1], function.signature.result
    if last.opcode == "ret":
        returned = last.operands[0].type if last.operands else VOID
        if returned != wanted:
            raise InputError(f"@{function.name} returns {wanted}, not {returned}", last.location)


def _verify_tail_call(function: Function, call: Instruction, rest: list[Instruction]) -> None:
    result: Value = call
    if rest[0].opcode == "bitcast" and rest[0].operands[0] is call:
        result, rest = rest[0], rest[1:]
    if rest[0].opcode != "ret" or any(
        x is not result and not isinstance(x, Undef | Poison) for x in rest[0].operands
    ):
        raise InputError("a musttail call must be followed by a ret of its result", call.location)
    used = FunctionType(call.type, tuple(operand.type for operand in call.operands))
    is_free = function.convention in ("tailcc", "swifttailcc")
    if not is_free and used != function.signature:
        message = f"a musttail call must have the type of its caller, {function.signature}"
        raise InputError(message, call.location)


def _verify_phi(phi: Instruction, block: Block, sources: list[Block]) -> None:
    if Counter(phi.blocks) != Counter(sources):
        names = ", ".join(f"%{source.name}" for source in sources) or "none"
        message = f"a phi needs one value for each edge into %{block.name} ({names})"
        raise InputError(message, phi.location)
    values: dict[Block, Value] = {}
    for source, value in zip(phi.blocks, phi.operands):
        first = values.setdefault(source, value)
        if first is not value and format_value(first) != format_value(value):
            raise InputError(f"this phi has two different values for %{source.name}", phi.location)
