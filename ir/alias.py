"""What metadata promises about which accesses touch the same memory."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ir.values import Function, Instruction, Metadata, Scalar

SCOPE_DECLARATION = "llvm.experimental.noalias.scope.decl"
SCOPE_KINDS = ("!alias.scope", "!noalias")


class Scope(NamedTuple):
    node: Metadata
    domain: Metadata


class _Type(NamedTuple):
    """A node of the type graph. Two are equal just when LLVM holds them to be one."""

    operands: tuple[Metadata | str | int | None, ...]
    distinct_node: Metadata | None = None

    @property
    def is_sized(self) -> bool:
        """The newer format has a parent, a size, a name, and three operands for each field."""
        return len(self.operands) >= 3 and isinstance(self.operands[0], Metadata)


class _Tag(NamedTuple):
    """An access of the type `accessed`, at an offset into an object of the type `base`."""

    base: _Type
    accessed: _Type
    offset: int
    is_constant: bool


class _Malformed(Exception):
    pass


def scopes(instruction: Instruction, kind: str) -> frozenset[Scope]:
    """Those that it is in (`alias.scope`), or that it is apart from (`noalias`)."""
    return _listed(dict(instruction.metadata).get(f"!{kind}"))


def declares_scopes(instruction: Instruction) -> bool:
    return isinstance(instruction.callee, Function) and instruction.callee.name == SCOPE_DECLARATION


def declared_scopes(instruction: Instruction) -> frozenset[Scope]:
    """Those that begin anew each time that this instruction runs."""
    lists = instruction.operands if declares_scopes(instruction) else []
    return frozenset().union(*map(_listed, lists))


def _listed(scope_list: object) -> frozenset[Scope]:
    found = set()
    for each in scope_list.operands or () if isinstance(scope_list, Metadata) else ():
        match each:
            case Metadata(operands=(_, Metadata() as domain, *_)):
                found.add(Scope(each, domain))
    return frozenset(found)


def type_tag(instruction: Instruction) -> Hashable | None:
    return _tag(instruction)


def is_immutable(instruction: Instruction) -> bool:
    """Whether it promises that the memory which it reads never changes."""
    tag = _tag(instruction)
    return "!invariant.load" in dict(instruction.metadata) or bool(tag and tag.is_constant)


def types_may_alias(a: Hashable | None, b: Hashable | None) -> bool:
    """Of two results of `type_tag`."""
    if not isinstance(a, _Tag) or not isinstance(b, _Tag) or a == b:
        return True
    try:
        above_b = set(_ancestors(b.accessed))
        common = next((each for each in _ancestors(a.accessed) if each in above_b), None)
        if common is None:
            return True
        answers = (_overlaps_part(a, b, common), _overlaps_part(b, a, common))
    except _Malformed:
        return True
    return next((answer for answer in answers if answer is not None), False)


def _tag(instruction: Instruction) -> _Tag | None:
    node = dict(instruction.metadata).get("!tbaa")
    if node is None:
        return None
    try:
        match (written := _read(node)).operands:
            case (Metadata() as base, accessed, int(offset), *rest):
                type_ = _read(accessed)
                flag = rest[1:] if type_.is_sized else rest
                return _Tag(_read(base), type_, offset, flag[:1] == [1])
            # The oldest form names a scalar type, and has the flag in that type's node.
            case (str() as name, parent, flag_bit):
                return _Tag(_Type((name, parent)), _Type((name, parent)), 0, flag_bit == 1)
            case (str(), *_):
                return _Tag(written, written, 0, False)
    except _Malformed:
        pass
    return None


def _read(node: object) -> _Type:
    if not isinstance(node, Metadata) or node.operands is None:
        raise _Malformed
    operands = tuple(x.bits if isinstance(x, Scalar) else x for x in node.operands)
    return _Type(operands, node if node.is_distinct else None)


def _ancestors(type_: _Type) -> list[_Type]:
    """From the type itself up to its root."""
    chain = {type_: None}
    while len(type_.operands) > 1:
        type_ = _read(type_.operands[0 if type_.is_sized else 1])
        if type_ in chain:
            raise _Malformed
        chain[type_] = None
    return list(chain)


def _fields(type_: _Type) -> Iterator[tuple[_Type, int]]:
    """With their offsets. In the older format, a scalar's parent counts as its field."""
    first, step = (3, 3) if type_.is_sized else (1, 2)
    operands = type_.operands
    for index in range(first, len(operands), step):
        offset = operands[index + 1] if index + 1 < len(operands) else 0
        if not isinstance(offset, int):
            raise _Malformed
        yield _read(operands[index]), offset


def _overlaps_part(whole: _Tag, part: _Tag, common: _Type) -> bool | None:
    """None if the object of `part` cannot lie within that of `whole`."""
    if whole.base == whole.accessed == common:
        return True
    type_, offset, seen = whole.base, whole.offset, set()
    while type_ != part.base:
        if type_ in seen:
            raise _Malformed
        seen.add(type_)
        if type_ == whole.accessed and type_.is_sized:
            return _holds(type_, part.base) or None
        before = [field for field in _fields(type_) if field[1] <= offset]
        if not before:
            if len(type_.operands) > 1:
                raise _Malformed
            return None
        type_, offset = before[-1][0], offset - before[-1][1]
    return offset == part.offset or type_ == whole.accessed or part.base == part.accessed


def _holds(type_: _Type, wanted: _Type) -> bool:
    pending, inside = [type_], set[_Type]()
    while pending:
        fresh = {field for field, _ in _fields(pending.pop())} - inside
        inside |= fresh
        pending += fresh
    return wanted in inside
