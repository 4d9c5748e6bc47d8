"""Reads the blocks and instructions of one function."""

from __future__ import annotations

from dataclasses import dataclass

from ir import intrinsics, keywords
from ir.alias import SCOPE_DECLARATION
from ir.intervals import exact_bounds
from ir.limits import MAX_ALIGNMENT
from ir.parser.lexer import is_name, name_of
from ir.parser.metadata import MetadataReader
from ir.parser.values import OPERATIONS
from ir.suggestions import nearest
from ir.types import (
    I32,
    METADATA,
    PTR,
    VOID,
    FunctionType,
    PointerType,
    Type,
)
from ir.values import (
    Aliased,
    Argument,
    Attributes,
    Block,
    Function,
    Instruction,
    Metadata,
    Module,
    Opaque,
    Scalar,
    Value,
)
from ir.verifier import verify_flow, verify_instruction, verify_signature

_DEBUG_CALLS = "llvm.dbg."
_OPCODES = sorted({*OPERATIONS, *keywords.TERMINATORS, "load", "store", "alloca", "phi", "call"})


@dataclass(eq=False)
class _Forward(Value):
    """Stands for a value that is defined further down."""

    name: str
    position: int


def _is_node(value: Value) -> bool:
    return isinstance(value, Metadata)


class BodyReader:
    def __init__(self, reader: MetadataReader, module: Module, function: Function) -> None:
        self.reader = reader
        self.module = module
        self.function = function
        self.values: dict[str, Value] = {}
        self.blocks: dict[str, Block] = {}
        self.awaited_blocks: dict[str, int] = {}
        self.has_forwards = False
        self.next_number = 0
        self.obstacle = ""
        """Something in the body that its blocks do not record."""

    def read(self) -> None:
        """Reads from `{` to `}`, and verifies the function."""
        reader, function = self.reader, self.function
        verify_signature(function)
        for argument in function.arguments:
            argument.name = self._new_name(argument.name, reader.position)
            self.values[argument.name] = argument
        reader.expect("{")
        if reader.peek() == "}":
            raise reader.error("a function body needs at least one block")
        while not reader.accept("}"):
            if reader.accept("uselistorder"):
                self._operand()
                reader.expect(",")
                reader.bracketed()
            else:
                function.blocks.append(self._block())
        for name, position in self.awaited_blocks.items():
            raise reader.error(f"there is no block named %{name}", position)
        if self.has_forwards:
            for block in function.blocks:
                for instruction in block.instructions:
                    instruction.operands = list(map(self._resolved, instruction.operands))
                    instruction.callee = instruction.callee and self._resolved(instruction.callee)
        verify_flow(function)

    def _new_name(self, name: str, position: int) -> str:
        name = name or str(self.next_number)
        if name in self.values or (name in self.blocks and name not in self.awaited_blocks):
            raise self.reader.error(f"%{name} is defined twice", position)
        if name.isascii() and name.isdigit() and len(name) < 20:
            self.next_number = int(name) + 1
        return name

    def _value(self, type_: Type) -> Value:
        reader = self.reader
        token = reader.peek()
        if not is_name(token, "%"):
            return reader.constant(type_)
        name, position = name_of(token), reader.position
        reader.position += 1
        if name in self.values:
            return self._defined(name, type_, position)
        self.has_forwards = True
        return _Forward(type_, name, position)

    def _defined(self, name: str, type_: Type, position: int) -> Value:
        value = self.values.get(name)
        if value is None:
            raise self.reader.error(f"%{name} is not defined", position)
        if value.type is not type_ and value.type != type_:
            raise self.reader.error(f"%{name} has type {value.type}, not {type_}", position)
        return value

    def _resolved(self, value: Value) -> Value:
        if isinstance(value, _Forward):
            return self._defined(value.name, value.type, value.position)
        return value

    def _operand(self) -> Value:
        return self._value(self.reader.type())

    def _block_named(self) -> Block:
        reader = self.reader
        if not is_name(reader.peek(), "%"):
            raise reader.expected("the name of a block")
        name = name_of(reader.take())
        if name not in self.blocks:
            self.blocks[name] = Block(name)
            self.awaited_blocks[name] = reader.position - 1
        return self.blocks[name]

    def _label(self) -> Block:
        self.reader.expect("label")
        return self._block_named()

    def _block(self) -> Block:
        reader = self.reader
        start = reader.position
        name = self._new_name(name_of(reader.take()) if self._at_label() else "", start)
        self.awaited_blocks.pop(name, None)
        block = self.blocks.setdefault(name, Block(name))
        while True:
            if reader.peek().startswith("#dbg_"):
                reader.take()
                reader.bracketed()
                continue
            if reader.peek() == "}" or self._at_label():
                raise reader.error(f"block %{name} does not end in a terminator, such as ret or br")
            instruction = self._statement()
            callee = instruction.callee
            if not (isinstance(callee, Function) and callee.name.startswith(_DEBUG_CALLS)):
                block.instructions.append(instruction)
            elif instruction.type != VOID:
                raise reader.error(f"@{callee.name} has no result", start)
            if instruction.opcode in keywords.TERMINATORS:
                return block

    def _at_label(self) -> bool:
        token = self.reader.peek()
        return len(token) > 1 and token[-1] == ":"

    def _statement(self) -> Instruction:
        reader = self.reader
        start, name = reader.position, ""
        if is_name(reader.peek(), "%"):
            name = name_of(reader.take())
            reader.expect("=")
        instruction = self._instruction()
        instruction.location = reader.location(start)
        while reader.accept(","):
            if not reader.at_attachment():
                raise reader.expected("metadata after the comma")
            self._attach(instruction)
        verify_instruction(instruction)
        if instruction.type is not VOID:
            instruction.name = self._new_name(name, start)
            self.values[instruction.name] = instruction
        elif name:
            raise reader.error(f"this {instruction.opcode} has no result to name", start)
        return instruction

    def _attach(self, instruction: Instruction) -> None:
        position = self.reader.position + 1
        kind, node = self.reader.attachment()
        # A call may have the attribute `range` as well, and then both hold.
        is_call_range = instruction.opcode == "call" and kind == "!range"
        promises = instruction.opcode == "load" or is_call_range
        if not promises or not (promised := self.reader.promise(kind, node, position)):
            instruction.metadata += ((kind, node),)
        elif "range" in instruction.attributes and is_call_range:
            instruction.attributes["intervals"] = exact_bounds(promised)
        else:
            instruction.attributes.update(promised)

    def _instruction(self) -> Instruction:
        reader = self.reader
        opcode = reader.peek()
        if opcode in OPERATIONS:
            return reader.operation(self._value)
        if opcode == "call" or opcode in keywords.TAIL_MARKERS:
            return self._call()
        if what := keywords.UNSUPPORTED_OPCODES.get(opcode):
            raise reader.unsupported(f"'{opcode}' ({what}) is not supported")
        if opcode not in _OPCODES:
            raise reader.error(
                reader.expected("an instruction").message + nearest(opcode, _OPCODES)
            )
        reader.position += 1
        result = Instruction(VOID, opcode, [], flags=reader.flags(opcode))
        match opcode:
            case "load" | "store":
                self._access(result)
            case "alloca":
                self._alloca(result)
            case "phi":
                self._phi(result)
            case "ret":
                type_ = reader.type()
                result.operands = [] if type_ is VOID else [self._value(type_)]
            case "br" if reader.peek() == "label":
                result.blocks.append(self._label())
            case "br":
                result.operands.append(self._operand())
                for _ in range(2):
                    reader.expect(",")
                    result.blocks.append(self._label())
            case "switch":
                self._case(result)
                reader.expect("[")
                while not reader.accept("]"):
                    self._case(result)
        return result

    def _case(self, switch: Instruction) -> None:
        switch.operands.append(self._operand())
        self.reader.expect(",")
        switch.blocks.append(self._label())

    def _option(self, word: str) -> bool:
        """Takes the comma, if this word follows it."""
        return self.reader.peek(1) == word and self.reader.accept(",")

    def _alignment(self, result: Instruction, type_: Type) -> None:
        if self._option("align"):
            self.reader.expect("align")
            result.align = self.reader.alignment()
        else:
            result.align, result.has_default_align = self.reader.default_alignment(type_), True

    def _access(self, result: Instruction) -> None:
        reader = self.reader
        type_ = reader.type()
        if result.opcode == "load":
            result.type = type_
        else:
            result.operands.append(self._value(type_))
        reader.expect(",")
        result.operands.append(self._operand())
        if "atomic" in result.flags:
            if reader.accept("syncscope"):
                reader.bracketed()
            if reader.peek() not in keywords.ORDERINGS:
                raise reader.expected("an atomic ordering")
            result.flags |= {reader.take()}
        self._alignment(result, type_)

    def _alloca(self, result: Instruction) -> None:
        reader = self.reader
        result.element_type = reader.type()
        has_count = reader.peek(1) not in ("align", "addrspace") and not reader.at_attachment(1)
        result.operands = [self._operand() if has_count and reader.accept(",") else Scalar(I32, 1)]
        self._alignment(result, result.element_type)
        result.type = PointerType(reader.address_space()) if self._option("addrspace") else PTR

    def _phi(self, result: Instruction) -> None:
        reader = self.reader
        result.type = reader.type()
        while reader.accept("["):
            result.operands.append(self._value(result.type))
            reader.expect(",")
            result.blocks.append(self._block_named())
            reader.expect("]")
            if not self._option("["):
                break

    def _call(self) -> Instruction:
        reader = self.reader
        marker = {reader.take()} if reader.peek() in keywords.TAIL_MARKERS else set()
        reader.expect("call")
        call = Instruction(VOID, "call", [], flags=reader.flags("call") | marker)
        call.convention = reader.convention()
        call.attributes = reader.attributes()
        space = reader.address_space()
        written = reader.type()
        call.type = written.result if isinstance(written, FunctionType) else written
        start, token = reader.position, reader.peek()
        name = name_of(token) if is_name(token, "@") else ""
        if name.startswith("llvm."):
            reader.position += 1
        else:
            call.callee = self._assembly() if token == "asm" else self._value(PointerType(space))
        if isinstance(call.callee, Aliased):
            call.alias, [call.callee] = call.callee.alias, call.callee.instruction.operands
        reader.expect("(")
        while reader.more(")", not call.operands):
            if reader.peek() == "...":
                raise reader.unsupported("forwarding variadic arguments is not supported")
            type_ = reader.type()
            call.argument_attributes.append(reader.attributes())
            call.operands.append(self._metadata() if type_ is METADATA else self._value(type_))
        call.attributes.update(reader.attributes())
        signature = FunctionType(call.type, tuple(operand.type for operand in call.operands))
        if reader.peek() == "[":
            if name != "llvm.assume":
                raise reader.unsupported("operand bundles are not supported")
            self._bundles(call)
        if isinstance(written, FunctionType):
            if not intrinsics.accepts(written, signature):
                raise reader.error(f"the arguments do not match the type {written}", start)
            signature = written
        call.callee = call.callee or self._intrinsic(name, signature, start)
        if signature.variadic and not isinstance(call.callee, Function):
            call.variadic_type = signature
        if space:
            self.obstacle = "a call into another address space"
        elif not name.startswith((_DEBUG_CALLS, SCOPE_DECLARATION)) and any(
            map(_is_node, call.operands)
        ):
            self.obstacle = "a call with a metadata node for an argument"
        return call

    def _bundles(self, call: Instruction) -> None:
        """What one says of a pointer in constants is also noted as an attribute of that operand."""
        reader = self.reader
        reader.expect("[")
        while reader.more("]", not call.bundles):
            tag, operands = reader.string(), list[Value]()
            reader.expect("(")
            while reader.more(")", not operands):
                operands.append(self._operand())
            attributes: list[Attributes] = [{} for _ in operands]
            match tag, operands:
                case "align", [_, Scalar(bits=align)] if align.bit_count() == 1:
                    attributes[0][tag] = min(align, MAX_ALIGNMENT)
                case "dereferenceable", [Value(PointerType()), Scalar(bits=size)] if size:
                    attributes[0][tag] = size
            call.bundles += ((tag, len(operands)),)
            call.operands += operands
            call.argument_attributes += attributes

    def _intrinsic(self, name: str, signature: FunctionType, position: int) -> Value:
        """An intrinsic needs no declaration, and one name with no suffix may serve many types."""
        declared = self.reader.globals.get(name)
        if declared is not None:
            return declared
        name = intrinsics.full_name(name, signature)
        earlier = self.module.functions.get(name)
        if earlier is not None and earlier.signature != signature:
            name = intrinsics.overload_name(name, signature)
        if name not in self.module.functions:
            self.module.functions[name] = Function(
                PTR,
                name,
                location=self.reader.location(position),
                signature=signature,
                arguments=[
                    Argument(type_, str(index)) for index, type_ in enumerate(signature.parameters)
                ],
            )
        return self.module.functions[name]

    def _assembly(self) -> Opaque:
        reader = self.reader
        start = reader.position
        while reader.peek() in ("asm", "sideeffect", "alignstack", "inteldialect", "unwind"):
            reader.position += 1
        reader.string()
        reader.expect(",")
        reader.string()
        return Opaque(
            PTR, " ".join(reader.tokens[start : reader.position]).replace('" , "', '", "')
        )

    def _metadata(self) -> Value:
        reader = self.reader
        if reader.peek().startswith('!"'):
            return Opaque(METADATA, reader.take())
        if reader.peek()[:1] == "!":
            return reader.node()
        self._operand()
        return Metadata(METADATA, "!{}")
