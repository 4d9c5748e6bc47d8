"""Gives one form to the calls that print the same, since passes swap them for each other."""

from __future__ import annotations

from typing import NamedTuple

from ir.types import I8, ArrayType
from ir.values import Aggregate, Function, Instruction, Scalar, Value, Variable, Zero
from transforms.editing import instructions


class Output(NamedTuple):
    what: str
    operands: list[Value]


def canonical_output(call: Instruction, callee: Function, caller: Function) -> Output | None:
    """The functions differ in their results, so none may be used."""
    if (output := _output(callee.name, call.operands)) is None:
        return None
    return None if any(call in each.operands for each in instructions(caller)) else output


def _output(name: str, operands: list[Value]) -> Output | None:
    match name, operands:
        case "printf", [pattern, *rest]:
            return _formatted(_string(pattern), rest, [])
        case "fprintf", [stream, pattern, *rest]:
            return _formatted(_string(pattern), rest, [stream])
        case "puts", [text]:
            return _formatted(b"%s\n", [text], [])
        case "fputs", [text, stream]:
            return _formatted(b"%s", [text], [stream])
        case "putchar" | "fputc" | "putc", [character, *streams]:
            return _formatted(b"%c", [character], streams)
        case "fwrite", [text, Scalar(bits=size), Scalar(bits=count), stream]:
            data = _bytes(text)
            return (
                _literal(data[: size * count], [stream])
                if data and size * count <= len(data)
                else None
            )
    return None


def _formatted(pattern: bytes | None, values: list[Value], streams: list[Value]) -> Output | None:
    match pattern, values:
        case b"%c", [Scalar(bits=bits)]:
            return _literal(bytes([bits % 256]), streams)
        case b"%s" | b"%s\n", [value] if (text := _string(value)) is not None:
            return _literal(text + pattern[2:], streams)
        case b"%c" | b"%s" | b"%s\n", [value]:
            return Output(repr(pattern)[1:], [value, *streams])
        case bytes(), [] if b"%" not in pattern.replace(b"%%", b""):
            return _literal(pattern.replace(b"%%", b"%"), streams)
    return None


def _literal(text: bytes, streams: list[Value]) -> Output:
    return Output(f"the text {repr(text)[1:]}", streams)


def _string(pointer: Value) -> bytes | None:
    text, end, _ = (_bytes(pointer) or b"").partition(b"\0")
    return text if end else None


def _bytes(pointer: Value) -> bytes | None:
    if not (isinstance(pointer, Variable) and pointer.constant):
        return None
    match pointer.initializer:
        case Zero(type=ArrayType(element, count)) if element == I8:
            return bytes(count)
        case Aggregate(type=ArrayType(element), elements=elements) if element == I8:
            return bytes(getattr(each, "bits", 0) for each in elements)
    return None
