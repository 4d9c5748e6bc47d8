"""Reads metadata. A node is read when something needs it, so debug information is passed over."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from ir.intervals import are_apart, covering
from ir.parser.lexer import is_name, name_of
from ir.parser.values import ValueReader
from ir.types import METADATA, IntType, ScalarType
from ir.values import Attributes, Metadata, MetadataOperand, Scalar

_NUMBERS = ("!align", "!dereferenceable", "!dereferenceable_or_null", "!nofpclass")


class _Reference(NamedTuple):
    position: int
    """Where the node's contents are written; or its name, if they are nowhere."""
    text: str


_Written = list[_Reference | MetadataOperand]


class MetadataReader(ValueReader):
    def __init__(self, text: str, file: str) -> None:
        super().__init__(text, file)
        self.metadata_positions: dict[str, int] = {}
        self._nodes: dict[int, Metadata] = {}
        self._uniqued: dict[Hashable, Metadata] = {}

    def skip_metadata(self) -> None:
        self.accept("distinct")
        if self.peek()[:1] != "!":
            raise self.expected("metadata")
        token = self.take()
        if token == "!" or (token[1].isalpha() and self.peek() == "("):
            self.bracketed()

    def attachment(self) -> tuple[str, Metadata]:
        """Reads `!kind !node`."""
        return self.take(), self.node()

    def node(self) -> Metadata:
        reference = self._reference()
        if reference.position not in self._nodes:
            resume = self.position
            try:
                self._read_from(reference)
            finally:
                self.position = resume
        return self._nodes[reference.position]

    def promise(self, kind: str, node: Metadata, position: int) -> Attributes:
        """What an attachment says about a loaded value, as the attributes that say the same."""
        if kind in ("!noundef", "!nonnull"):
            return {kind[1:]: None}
        if kind != "!range" and kind not in _NUMBERS:
            return {}
        if node.operands is None and node.text not in self.metadata_positions:
            raise self.error(f"metadata {node.text} is not defined", position)
        numbers = tuple(
            each.bits if isinstance(each, Scalar) and isinstance(each.type, IntType) else -1
            for each in node.operands or [None]
        )
        if kind != "!range":
            if len(numbers) != 1 or numbers[0] < 0:
                raise self.error(f"{kind} needs one integer", position)
            if kind == "!align" and numbers[0].bit_count() != 1:
                raise self.error("!align needs a power of two", position)
            return {kind[1:]: numbers[0]}
        if len(numbers) % 2 or -1 in numbers:
            raise self.error("range metadata needs pairs of integer bounds", position)
        if len(numbers) > 2 and not are_apart(numbers):
            raise self.error("the intervals of range metadata overlap, or one is empty", position)
        low, high = covering(numbers)
        promised: Attributes = {"range": (low, high)} if low != high else {}
        return promised | {"intervals": numbers} if len(numbers) > 2 else promised

    def _reference(self) -> _Reference:
        start = self.position
        self.skip_metadata()
        text = self.text(start, self.position)
        return _Reference(self.metadata_positions.get(text, start), text)

    def _read_from(self, root: _Reference) -> None:
        """Operands come first, so that equal nodes can be made one, as they are in LLVM."""
        pending: list[tuple[_Reference, _Written | None]] = [(root, None)]
        fresh: dict[int, Metadata] = {}
        unfinished, cyclic = set[int](), set[int]()
        while pending:
            reference, written = pending.pop()
            position = reference.position
            if written is not None:
                unfinished.remove(position)
                operands = [
                    fresh.get(each.position) or self._nodes[each.position]
                    if isinstance(each, _Reference)
                    else each
                    for each in written
                ]
                fresh[position] = self._finished(fresh[position], operands, position in cyclic)
            elif position in unfinished:
                cyclic.add(position)
            elif position not in fresh and position not in self._nodes:
                node = fresh[position] = Metadata(METADATA, reference.text)
                self.position = position
                node.is_distinct = self.accept("distinct")
                if (written := self._tuple()) is not None:
                    node.operands = ()
                    unfinished.add(position)
                    pending.append((reference, written))
                    pending += [(each, None) for each in written if isinstance(each, _Reference)]
        self._nodes |= fresh

    def _finished(
        self, node: Metadata, operands: list[MetadataOperand], is_cyclic: bool
    ) -> Metadata:
        kept = tuple(x for x in operands if not isinstance(x, Metadata) or x.operands is not None)
        # A loop's node names itself, and means the same without its source locations.
        if len(kept) < len(operands) and operands[0] is not node:
            node.operands = None
            return node
        node.operands = kept
        if node.is_distinct or is_cyclic:
            return node
        key = tuple((x.type, x.bits) if isinstance(x, Scalar) else x for x in kept)
        return self._uniqued.setdefault(key, node)

    def _tuple(self) -> _Written | None:
        """None for any other kind of node, and for a tuple with a constant that is no number."""
        if not (self.accept("!") and self.accept("{")):
            return None
        written: _Written = []
        while self.more("}", not written):
            token = self.peek()
            if self.accept("null"):
                written.append(None)
            elif is_name(token, "!") and token[1] == '"':
                written.append(name_of(self.take()))
            elif token[:1] == "!":
                written.append(self._reference())
            else:
                type_, token = self.type(), self.peek()
                is_number = token[:1] in "+-0123456789" or token[1:3] == "0x"
                if not isinstance(type_, ScalarType) or not (
                    is_number or token in ("true", "false", "null")
                ):
                    return None
                written.append(self._scalar(type_))
        return written
