"""Reads operands, constants, and the operations that may also be constant expressions."""

from __future__ import annotations

from collections.abc import Callable

from ir import keywords
from ir.floats import parse_float
from ir.parser.attributes import AttributeReader
from ir.parser.lexer import is_name, name_of, string_bytes
from ir.types import (
    I1,
    I8,
    I32,
    LABEL,
    METADATA,
    VOID,
    ArrayType,
    FloatType,
    FunctionType,
    IntType,
    PointerType,
    ScalarType,
    StructType,
    Type,
    VectorType,
    member_type,
    with_element,
)
from ir.values import (
    Aggregate,
    Alias,
    Aliased,
    Constant,
    Expression,
    Global,
    Instruction,
    Opaque,
    Poison,
    Scalar,
    Undef,
    Value,
    Zero,
)
from ir.verifier import verify_instruction

_BINARY = keywords.INTEGER_BINARY | keywords.FLOAT_BINARY
_OPERAND_COUNTS = {
    **dict.fromkeys(("fneg", "freeze", "extractvalue"), 1),
    **dict.fromkeys(("extractelement", "insertvalue"), 2),
    **dict.fromkeys(("select", "insertelement", "shufflevector"), 3),
}
OPERATIONS = frozenset(
    {*_BINARY, *keywords.CASTS, *keywords.PREDICATES, *_OPERAND_COUNTS, "getelementptr"}
)
_UNRECORDED = ("syncscope", "blockaddress", "dso_local_equivalent", "no_cfi", "ptrauth")
_BYTES: list[Constant] = [Scalar(I8, byte) for byte in range(256)]


class ValueReader(AttributeReader):
    def __init__(self, text: str, file: str, *, typed_by_hand: bool = False) -> None:
        """Floats that are `typed_by_hand` are rounded, and integers that overflow are refused."""
        super().__init__(text, file)
        self.globals: dict[str, Constant] = {}
        self.aliases: dict[str, tuple[Alias, int]] = {}
        """Each with the position of its aliasee."""
        self.unrecorded = set(_UNRECORDED)
        """Words whose meaning the blocks of a function would lose."""
        self._typed_by_hand = typed_by_hand

    def typed_constant(self) -> Constant:
        return self.constant(self.type())

    def constant(self, type_: Type) -> Constant:
        start = self.position
        token = self.tokens[start]
        if isinstance(type_, IntType) and (token[:1].isdigit() or token[:1] == "-"):
            return self._scalar(type_)
        if isinstance(type_, FunctionType) or type_ in (VOID, LABEL, METADATA):
            raise self.error(f"there are no values of type {type_}")
        if token in ("undef", "poison", "zeroinitializer"):
            self.position += 1
            if token == "zeroinitializer":
                return Scalar(type_, 0) if isinstance(type_, ScalarType) else Zero(type_)
            return Undef(type_) if token == "undef" else Poison(type_)
        with self:
            constant = self._compound(type_)
        if constant.type != type_:
            raise self.error(f"this constant has type {constant.type}, not {type_}", start)
        return constant

    def _compound(self, type_: Type) -> Constant:
        token = self.peek()
        if is_name(token, "@"):
            return self._global()
        if token in OPERATIONS:
            return self._expression()
        if token in ("dso_local_equivalent", "no_cfi"):
            self.position += 1
            return self.constant(type_)
        if token in ("blockaddress", "ptrauth"):
            return Opaque(type_, f"{self.take()}({self.bracketed()})")
        if isinstance(type_, ScalarType):
            return self._scalar(type_)
        if isinstance(type_, VectorType | ArrayType | StructType):
            return self._aggregate(type_)
        if token == "none":
            return Opaque(type_, self.take())
        raise self.expected(f"a value of type {type_}")

    def _scalar(self, type_: ScalarType) -> Scalar:
        token = self.peek()
        if isinstance(type_, IntType):
            value, size = self.integer(type_), 1 << type_.bits
            if self._typed_by_hand and not -size // 2 <= value < size:
                raise self.error(f"{token} does not fit in {type_}", self.position - 1)
            return Scalar(type_, value % size)
        if isinstance(type_, FloatType):
            bits = parse_float(token, type_, rounded=self._typed_by_hand)
            if bits is None and parse_float(token, type_, rounded=True) is not None:
                raise self.error(f"{token} is not an exact {type_} literal, such as 1.0 or 0.25")
        else:
            bits = 0 if token == "null" else None
        if bits is None:
            raise self.expected(f"a value of type {type_}")
        self.position += 1
        return Scalar(type_, bits)

    def _global(self) -> Constant:
        """An alias stands for what it points to."""
        name = name_of(self.take())
        if name not in self.globals:
            if name not in self.aliases:
                raise self.error(f"{self.peek(-1)} is not declared", self.position - 1)
            resume, (alias, self.position) = self.position, self.aliases[name]
            target = self.globals[name] = self.aliasee()
            self.position = resume
            if alias.is_replaceable or (isinstance(target, Global) and target.is_replaceable):
                cast = Instruction(target.type, "bitcast", [target])
                self.globals[name] = Aliased(target.type, cast, alias)
                self.unrecorded.add(self.peek(-1))
        return self.globals[name]

    def aliasee(self) -> Constant:
        with self:
            return self._expression() if self.peek() in OPERATIONS else self.typed_constant()

    def _aggregate(self, type_: VectorType | ArrayType | StructType) -> Constant:
        start = self.position
        if isinstance(type_, VectorType) and self.accept("splat"):
            self.expect("(")
            lane = self._element(type_.element)
            self.expect(")")
            return Aggregate(type_, [lane] * (1 if type_.scalable else type_.count))
        if self.peek().startswith('c"') and isinstance(type_, ArrayType):
            data = string_bytes(self.take())
            return Aggregate(ArrayType(I8, len(data)), [_BYTES[byte] for byte in data])
        if isinstance(type_, StructType):
            count, brackets = len(type_.fields), "<{}>" if type_.packed else "{}"
        else:
            count, brackets = type_.count, "[]" if isinstance(type_, ArrayType) else "<>"
        middle = len(brackets) // 2
        scalable = isinstance(type_, VectorType) and type_.scalable
        if scalable or not all(map(self.accept, brackets[:middle])):
            raise self.expected(f"a value of type {type_}")
        elements: list[Constant] = []
        while self.more(brackets[middle], not elements):
            if len(elements) == count:
                raise self.error(f"too many elements for {type_}")
            member = type_.fields[len(elements)] if isinstance(type_, StructType) else type_.element
            elements.append(self._element(member))
        if middle == 2:
            self.expect(">")
        if len(elements) != count:
            raise self.error(f"{type_} needs {count} elements, not {len(elements)}", start)
        return Aggregate(type_, elements)

    def _element(self, wanted: Type) -> Constant:
        start = self.position
        type_ = self.type()
        if type_ is not wanted and type_ != wanted:
            raise self.error(f"this element has type {type_}, not {wanted}", start)
        return self.constant(wanted)

    def _expression(self) -> Expression:
        location = self.location()
        instruction = self.operation(self.constant, bracketed=True)
        instruction.location = location
        verify_instruction(instruction)
        return Expression(instruction.type, instruction)

    def flags(self, opcode: str) -> frozenset[str]:
        allowed = keywords.FLAGS.get(opcode, ())
        found = set()
        while self.peek() in allowed:
            found.add(self.take())
        return keywords.FAST_MATH if "fast" in found else frozenset(found)

    def operation(self, value: Callable[[Type], Value], *, bracketed: bool = False) -> Instruction:
        """Reads one of OPERATIONS. Where operands make no sense, the verifier says so later."""
        opcode = self.take()
        result = Instruction(VOID, opcode, [], flags=self.flags(opcode))
        operands = result.operands
        if opcode in keywords.PREDICATES:
            if self.peek() not in keywords.PREDICATES[opcode]:
                raise self.expected(f"a predicate of {opcode}")
            result.predicate = self.take()
        if self.accept("inrange"):
            self.bracketed()
        if bracketed:
            self.expect("(")
        if opcode == "getelementptr":
            result.element_type = self.type()
            self.expect(",")
        operands.append(value(self.type()))
        result.type = operands[0].type
        if opcode in keywords.CASTS:
            self.expect("to")
            result.type = self.type()
        elif opcode == "getelementptr":
            while self.peek() == "," and not self.at_attachment(1):
                self.position += 1
                self.accept("inrange")
                operands.append(value(self.type()))
        elif opcode in _OPERAND_COUNTS:
            for _ in range(_OPERAND_COUNTS[opcode] - 1):
                self.expect(",")
                operands.append(value(self.type()))
        else:
            self.expect(",")
            operands.append(value(self.type() if bracketed else result.type))
        if opcode not in _BINARY:
            self._finish(result)
        if bracketed:
            self.expect(")")
        return result

    def _finish(self, result: Instruction) -> None:
        """Fills in the indices, and the type if it is not that of the first operand."""
        first = result.operands[0].type
        match result.opcode:
            case "icmp" | "fcmp":
                result.type = with_element(first, I1)
            case "select":
                result.type = result.operands[1].type
            case "extractelement" if isinstance(first, VectorType):
                result.type = first.element
            case "shufflevector":
                mask = result.operands.pop()
                result.indices = self._mask(mask)
                if isinstance(first, VectorType):
                    result.type = with_element(mask.type, first.element)
            case "getelementptr" if isinstance(first, PointerType):
                vectors = [v.type for v in result.operands if isinstance(v.type, VectorType)]
                result.type = with_element(vectors[0], first) if vectors else first
            case "extractvalue" | "insertvalue":
                indices = []
                while self.peek() == "," and not self.at_attachment(1):
                    self.position += 1
                    indices.append(self.number("an index"))
                    first = member_type(first, indices[-1]) or VOID
                result.indices = tuple(indices)
                if result.opcode == "extractvalue":
                    result.type = first

    def _mask(self, mask: Value) -> tuple[int, ...]:
        if isinstance(mask.type, VectorType) and mask.type.element == I32:
            if isinstance(mask, Zero | Undef | Poison):
                return (0 if isinstance(mask, Zero) else -1,) * mask.type.count
            if isinstance(mask, Aggregate) and not any(
                isinstance(lane, Expression | Opaque) for lane in mask.elements
            ):
                lanes = tuple(e.bits if isinstance(e, Scalar) else -1 for e in mask.elements)
                return lanes * (mask.type.count // len(lanes))
        raise self.error("a shuffle mask must be a constant vector of i32", self.position - 1)
