"""Reads attributes."""

from __future__ import annotations

import re

from ir.keywords import ATTRIBUTES, NUMBER_ATTRIBUTES, TYPE_ATTRIBUTES
from ir.limits import MAX_ALIGNMENT
from ir.parser.lexer import is_name, is_string, name_of
from ir.parser.types import TypeReader
from ir.types import IntType
from ir.values import Attributes

_DECIMAL = re.compile(r"-?[0-9]{1,4000}")
_HEXADECIMAL = re.compile(r"([su])0x([0-9a-fA-F]{1,4000})")
_CONVENTION = re.compile(r"\w*cc\d*|aarch64_\w+|(?:amdgpu|ptx|spir|riscv)_\w+|intel_ocl_bicc")
_NUMBERED = {"cc0": "ccc", "cc8": "fastcc", "cc78": "x86_64_sysvcc"}


class AttributeReader(TypeReader):
    def __init__(self, text: str, file: str) -> None:
        super().__init__(text, file)
        self.groups: dict[str, Attributes] = {}

    def integer(self, type_: IntType) -> int:
        """An integer literal, of any size and sign."""
        token = self.peek()
        if _DECIMAL.fullmatch(token):
            value = int(token)
        elif token in ("true", "false") and type_.bits == 1:
            value = int(token == "true")
        elif match := _HEXADECIMAL.fullmatch(token):
            value = int(match[2], 16)
            if match[1] == "s" and value:
                value -= 1 << value.bit_length()
        else:
            raise self.expected(f"a value of type {type_}")
        self.position += 1
        return value

    def alignment(self) -> int:
        value = self.number("an alignment")
        if value.bit_count() != 1 or value > MAX_ALIGNMENT:
            message = f"an alignment must be a power of two up to 2^32, and {value} is not"
            raise self.error(message, self.position - 1)
        return value

    def convention(self) -> str:
        if self.accept("cc"):
            name = f"cc{self.number()}"
        else:
            name = self.take() if _CONVENTION.fullmatch(self.peek()) else "ccc"
        return _NUMBERED.get(name, name)

    def attributes(self) -> Attributes:
        found: Attributes = {}
        while True:
            token = self.tokens[self.position]
            if token in ATTRIBUTES:
                self.position += 1
                self._keyword_attribute(token, found)
            elif is_string(token):
                self.position += 1
                value = self.string() if self.accept("=") else ""
                if name_of(token) not in ATTRIBUTES:
                    found[name_of(token)] = value
            elif token[:1] == "#" and token[1:].isdigit():
                # LLVM takes a group that is never defined as empty, and its tests rely on that.
                found.update(self.groups.get(self.take(), {}))
            else:
                return found

    def _keyword_attribute(self, name: str, found: Attributes) -> None:
        if name in NUMBER_ATTRIBUTES:
            bracketed = not self.accept("=") and self.accept("(")
            found[name] = self.alignment() if name == "align" else self.number()
            if bracketed:
                self.expect(")")
        elif name == "range":
            self.expect("(")
            type_ = self._integer_type()
            low = self.integer(type_)
            self.expect(",")
            found[name] = low % (1 << type_.bits), self.integer(type_) % (1 << type_.bits)
            self.expect(")")
        elif name in TYPE_ATTRIBUTES:
            self.expect("(")
            found[name] = self.type()
            self.expect(")")
        else:
            found[name] = self.bracketed() if self.peek() == "(" else None

    def _integer_type(self) -> IntType:
        start = self.position
        type_ = self.type()
        if not isinstance(type_, IntType):
            raise self.error(f"a range needs an integer type, not {type_}", start)
        return type_

    def at_attachment(self, ahead: int = 0) -> bool:
        return is_name(self.peek(ahead), "!") and self.peek(ahead + 1) != "="
