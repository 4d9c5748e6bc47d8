"""Reads types."""

from __future__ import annotations

import re

from ir import types
from ir.datalayout import DataLayout
from ir.limits import MAX_INTEGER_BITS, MAX_NESTING, MAX_TYPE_PARTS, MAX_VECTOR_LANES
from ir.parser.lexer import Cursor, is_name, name_of
from ir.printer import quote_name
from ir.types import (
    ArrayType,
    FloatType,
    FunctionType,
    IntType,
    OpaqueType,
    PointerType,
    ScalarType,
    StructType,
    Type,
    VectorType,
)

_INTEGER = re.compile(r"i[1-9][0-9]{0,19}")
_WORDS: list[Type] = [
    *(types.I1, types.I8, types.I16, types.I32, types.I64, types.PTR),
    *(types.HALF, types.FLOAT, types.DOUBLE, FloatType("bfloat", 16)),
    *(FloatType("x86_fp80", 80), FloatType("fp128", 128), FloatType("ppc_fp128", 128)),
    *(types.VOID, types.LABEL, types.METADATA, OpaqueType("token"), OpaqueType("x86_amx")),
]
_SIMPLE: dict[str, Type] = {str(type_): type_ for type_ in _WORDS}
_SIMPLE["x86_mmx"] = VectorType(types.I64, 1)


class TypeReader(Cursor):
    """Named types are read in two steps, because they may refer to each other in any order.

    First each definition is read with names left as they are, which drops those behind a typed
    pointer. Any cycle that is left when the names are then filled in is an error.
    """

    def __init__(self, text: str, file: str) -> None:
        super().__init__(text, file)
        self._definitions: dict[str, Type] = {}
        self._named: dict[str, tuple[Type, int, int]] = {}
        self._open: list[str] = []
        self._saw_name = False
        self.layout: DataLayout | None = None

    def default_alignment(self, type_: Type) -> int:
        return self.layout.shape(type_).align if self.layout else types.alignment(type_)

    def define_type(self) -> None:
        """Reads `%name = type ...`."""
        name = "%" + quote_name(name_of(self.peek()))
        if name in self._definitions:
            raise self.error(f"type {name} is defined twice")
        self.position += 3
        if self.accept("opaque"):
            self._named[name] = OpaqueType(name), 1, 1
            self._definitions[name] = OpaqueType(name)
        else:
            self._definitions[name] = self._written_type()

    def type(self) -> Type:
        start, self._saw_name = self.position, False
        written = self._written_type()
        return self._fill_in(written, start, 0)[0] if self._saw_name else written

    def address_space(self) -> int:
        if not self.accept("addrspace"):
            return 0
        self.expect("(")
        space = self.number("an address space")
        self.expect(")")
        return space

    def _fill_in(self, type_: Type, start: int, level: int) -> tuple[Type, int, int]:
        """The type with its names resolved, how deep it is, and how many parts it has."""
        too_deep = f"types nest deeper than the limit of {MAX_NESTING} levels"
        if level > 2 * MAX_NESTING:
            raise self.unsupported(too_deep, start)
        if isinstance(type_, OpaqueType) and type_.name[0] == "%":
            return self._resolve(type_.name, start, level + 1)
        filled = [self._fill_in(part, start, level + 1) for part in _parts(type_)]
        parts = tuple(part for part, _, _ in filled)
        depth = 1 + max((depth for _, depth, _ in filled), default=0)
        size = 1 + sum(size for _, _, size in filled)
        if depth > MAX_NESTING:
            raise self.unsupported(too_deep, start)
        if size > MAX_TYPE_PARTS:
            raise self.unsupported(f"a type has more than {MAX_TYPE_PARTS} parts", start)
        if isinstance(type_, ArrayType):
            type_ = ArrayType(parts[0], type_.count)
        elif isinstance(type_, StructType):
            type_ = StructType(parts, type_.packed)
        elif isinstance(type_, FunctionType):
            type_ = FunctionType(parts[0], parts[1:], type_.variadic)
        return type_, depth, size

    def _resolve(self, name: str, start: int, level: int) -> tuple[Type, int, int]:
        if name not in self._named:
            if name not in self._definitions:
                raise self.error(f"type {name} is not defined", start)
            if name in self._open:
                raise self.error(f"type {name} contains itself", start)
            self._open.append(name)
            try:
                type_, depth, size = self._fill_in(self._definitions[name], start, level)
            finally:
                self._open.pop()
            if isinstance(type_, StructType):
                type_ = StructType(type_.fields, type_.packed, name)
            self._named[name] = type_, depth, size
        return self._named[name]

    def _written_type(self) -> Type:
        type_ = _SIMPLE.get(self.tokens[self.position])
        if type_ is None:
            with self:
                type_ = self._compound_type()
        else:
            self.position += 1
        while (token := self.tokens[self.position]) in ("*", "addrspace", "("):
            if token == "(":
                type_ = self._function_type(type_)
                continue
            opaque = self.tokens[self.position - 1] == "ptr" and token == "addrspace"
            type_ = PointerType(self.address_space())
            if not opaque:
                self.expect("*")
        return type_

    def _compound_type(self) -> Type:
        token = self.peek()
        if token == "<" and self.peek(1) != "{":
            return self._vector_type()
        if token in ("<", "{"):
            return self._struct_type()
        if self.accept("["):
            count = self.number("the length of the array")
            self.expect("x")
            array = ArrayType(self._member_type(), count)
            self.expect("]")
            return array
        if _INTEGER.fullmatch(token):
            if int(token[1:]) > MAX_INTEGER_BITS:
                raise self.unsupported(f"{token} is wider than the limit, i{MAX_INTEGER_BITS}")
            return IntType(int(self.take()[1:]))
        if is_name(token, "%"):
            self._saw_name = True
            return OpaqueType("%" + quote_name(name_of(self.take())))
        if self.accept("target"):
            return OpaqueType(f"target({self.bracketed()})")
        raise self.expected("a type")

    def _vector_type(self) -> VectorType:
        start = self.position
        self.position += 1
        if scalable := self.accept("vscale"):
            self.expect("x")
        count = self.number("the number of lanes")
        self.expect("x")
        element = self._written_type()
        self.expect(">")
        if count == 0:
            raise self.error("a vector needs at least one lane", start)
        if count > MAX_VECTOR_LANES:
            message = f"a vector of {count} lanes is wider than the limit of {MAX_VECTOR_LANES}"
            raise self.unsupported(message, start)
        if not isinstance(element, ScalarType):
            raise self.error(f"a vector cannot have lanes of type {element}", start)
        return VectorType(element, count, scalable)

    def _struct_type(self) -> StructType:
        packed = self.accept("<")
        self.expect("{")
        fields: list[Type] = []
        while self.more("}", not fields):
            fields.append(self._member_type())
        if packed:
            self.expect(">")
        return StructType(tuple(fields), packed)

    def _member_type(self) -> Type:
        start = self.position
        type_ = self._written_type()
        if isinstance(type_, FunctionType) or type_ in (types.VOID, types.LABEL, types.METADATA):
            raise self.error(f"a struct or array cannot hold {type_}", start)
        return type_

    def _function_type(self, result: Type) -> FunctionType:
        if isinstance(result, FunctionType):
            raise self.error("a function cannot return a function")
        self.expect("(")
        parameters: list[Type] = []
        with self:
            while self.more(")", not parameters):
                if self.accept("..."):
                    self.expect(")")
                    return FunctionType(result, tuple(parameters), variadic=True)
                parameters.append(self._written_type())
        return FunctionType(result, tuple(parameters))


def _parts(type_: Type) -> tuple[Type, ...]:
    if isinstance(type_, FunctionType):
        return (type_.result, *type_.parameters)
    if isinstance(type_, ArrayType):
        return (type_.element,)
    return type_.fields if isinstance(type_, StructType) else ()
