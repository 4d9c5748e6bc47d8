"""Makes new instructions, with their types worked out and names that are not yet taken."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ir.intrinsics import full_name
from ir.types import (
    I1,
    I64,
    PTR,
    VOID,
    FunctionType,
    StructType,
    Type,
    VectorType,
    with_element,
)
from ir.values import Argument, Block, Constant, Function, Instruction, Module, Poison, Value
from transforms.constants import integer, splat
from transforms.editing import clone, instructions

_METADATA_OF_ANY_WIDTH = """!dbg !tbaa !tbaa.struct !fpmath !invariant.load !alias.scope !noalias
    !llvm.mem.parallel_loop_access !llvm.access.group""".split()


class Builder:
    """Appends to `output`, which may be a block's list of instructions or any other."""

    def __init__(self, module: Module, function: Function) -> None:
        self.module = module
        self.function = function
        self.output: list[Instruction] = []
        groups = (function.arguments, function.blocks, instructions(function))
        self._suffixes = {each.name: 0 for group in groups for each in group}

    def fresh(self, name: str = "") -> str:
        """The name itself if it is free, and else with a number after it."""
        stem = "" if name[:1].isdigit() else name
        name = stem or "0"
        while name in self._suffixes:
            self._suffixes[stem] = self._suffixes.get(stem, 0) + 1
            name = f"{stem}{self._suffixes[stem]}"
        self._suffixes[name] = 0
        return name

    def block(self, name: str) -> Block:
        """An empty block, which the caller places in the function."""
        return Block(self.fresh(name))

    def at_end(self, block: Block) -> None:
        self.output = block.instructions

    def add(self, instruction: Instruction, name: str = "") -> Instruction:
        instruction.name = "" if instruction.type == VOID else self.fresh(name)
        self.output.append(instruction)
        return instruction

    def like(
        self, model: Instruction, type_: Type, operands: Sequence[Value], name: str = ""
    ) -> Instruction:
        """The same operation with the same flags, on other operands or of another width."""
        made = clone(model)
        made.type, made.operands, made.has_default_align = type_, list(operands), False
        made.metadata = tuple(pair for pair in model.metadata if pair[0] in _METADATA_OF_ANY_WIDTH)
        if isinstance(model.callee, Function) and model.callee.name.startswith("llvm."):
            made.callee = self.declare(model.callee.name, type_, operands)
        return self.add(made, name)

    def binary(
        self, opcode: str, left: Value, right: Value, name: str = "", flags: Iterable[str] = ()
    ) -> Instruction:
        return self.add(Instruction(left.type, opcode, [left, right], flags=frozenset(flags)), name)

    def icmp(self, predicate: str, left: Value, right: Value, name: str = "") -> Instruction:
        type_ = with_element(left.type, I1)
        return self.add(Instruction(type_, "icmp", [left, right], predicate=predicate), name)

    def invert(self, value: Value, name: str = "") -> Instruction:
        return self.binary("xor", value, integer(value.type, -1), name)

    def cast(self, opcode: str, value: Value, type_: Type, name: str = "") -> Value:
        if value.type == type_:
            return value
        return self.add(Instruction(type_, opcode, [value]), name)

    def select(
        self, mask: Value, chosen: Value, other: Value, name: str = "", flags: Iterable[str] = ()
    ) -> Instruction:
        operands = [mask, chosen, other]
        return self.add(Instruction(chosen.type, "select", operands, flags=frozenset(flags)), name)

    def phi(
        self, type_: Type, incoming: Sequence[tuple[Value, Block]] = (), name: str = ""
    ) -> Instruction:
        values, blocks = [value for value, _ in incoming], [block for _, block in incoming]
        return self.add(Instruction(type_, "phi", values, blocks=blocks), name)

    def extract(self, vector: Value, lane: int | Value, name: str = "") -> Instruction:
        assert isinstance(vector.type, VectorType)
        operands = [vector, _index(lane)]
        return self.add(Instruction(vector.type.element, "extractelement", operands), name)

    def insert(self, vector: Value, value: Value, lane: int | Value, name: str = "") -> Instruction:
        operands = [vector, value, _index(lane)]
        return self.add(Instruction(vector.type, "insertelement", operands), name)

    def shuffle(
        self, first: Value, second: Value | None, mask: Iterable[int], name: str = ""
    ) -> Instruction:
        """-1 in the mask is a poison lane."""
        assert isinstance(first.type, VectorType)
        indices = tuple(mask)
        type_ = VectorType(first.type.element, len(indices), first.type.scalable)
        operands = [first, second or Poison(first.type)]
        return self.add(Instruction(type_, "shufflevector", operands, indices=indices), name)

    def splat(self, value: Value, type_: VectorType, name: str = "") -> Value:
        if isinstance(value, Constant):
            return splat(type_, value)
        first = self.insert(Poison(type_), value, 0, name and f"{name}.first")
        return self.shuffle(first, None, [0] * type_.count, name)

    def field(self, struct: Value, index: int, name: str = "") -> Instruction:
        assert isinstance(struct.type, StructType)
        type_ = struct.type.fields[index]
        return self.add(Instruction(type_, "extractvalue", [struct], indices=(index,)), name)

    def address(
        self, element: Type, base: Value, index: Value, name: str = "", flags: Iterable[str] = ()
    ) -> Instruction:
        """A getelementptr with one index."""
        type_ = base.type
        if isinstance(index.type, VectorType) and not isinstance(type_, VectorType):
            type_ = with_element(index.type, PTR)
        made = Instruction(type_, "getelementptr", [base, index], flags=frozenset(flags))
        made.element_type = element
        return self.add(made, name)

    def load(self, type_: Type, pointer: Value, align: int, name: str = "") -> Instruction:
        return self.add(Instruction(type_, "load", [pointer], align=align), name)

    def store(self, value: Value, pointer: Value, align: int) -> Instruction:
        return self.add(Instruction(VOID, "store", [value, pointer], align=align))

    def intrinsic(
        self,
        callee: str,
        type_: Type,
        operands: Sequence[Value],
        name: str = "",
        flags: Iterable[str] = (),
    ) -> Instruction:
        """The callee needs no suffix: `llvm.smax`."""
        call = Instruction(type_, "call", list(operands), flags=frozenset(flags))
        call.callee = self.declare(callee, type_, operands)
        call.argument_attributes = [{} for _ in operands]
        return self.add(call, name)

    def declare(self, intrinsic: str, result: Type, operands: Sequence[Value]) -> Function:
        signature = FunctionType(result, tuple(operand.type for operand in operands))
        name = full_name(intrinsic, signature)
        if name not in self.module.functions:
            arguments = [Argument(each.type, str(index)) for index, each in enumerate(operands)]
            declared = Function(PTR, name, signature=signature, arguments=arguments)
            self.module.functions[name] = declared
        return self.module.functions[name]

    def jump(self, target: Block) -> Instruction:
        return self.add(Instruction(VOID, "br", [], blocks=[target]))

    def branch(self, condition: Value, taken: Block, otherwise: Block) -> Instruction:
        return self.add(Instruction(VOID, "br", [condition], blocks=[taken, otherwise]))


def _index(lane: int | Value) -> Value:
    return integer(I64, lane) if isinstance(lane, int) else lane
