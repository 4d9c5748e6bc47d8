"""Python's and NumPy's values as arguments and buffers, read by the type of the parameter."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real

import numpy as np

from difftest.inputs.notation import spelled_out
from ir.errors import InputError
from ir.parser import parse_constant
from ir.printer import format_constant
from ir.types import (
    DOUBLE,
    FLOAT,
    HALF,
    ArrayType,
    FloatType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
)
from ir.values import Function, Scalar

_NUMPY_FLOATS = (HALF, FLOAT, DOUBLE)
_BYTES = (bytes, bytearray, memoryview)


def spell(
    function: Function, args: Iterable[object], buffers: Mapping[str, object]
) -> tuple[list[str], dict[str, bytes]]:
    """As the command line has them. Memory that is given for a pointer becomes a buffer."""
    if not isinstance(buffers, Mapping):
        raise InputError("buffers must be a dict from names to bytes or arrays")
    memory = {name: _bytes(data, f"buffer {name}") for name, data in buffers.items()}
    values = [args] if isinstance(args, str) else _items(args)
    if values is None:
        raise InputError("the arguments must be a list, with one for each parameter")
    if len(values) != len(function.arguments):
        return [""] * len(values), memory  # The reader of the texts says what is wanted.
    texts, names = [], dict[int, str]()
    for number, (value, parameter) in enumerate(zip(values, function.arguments), 1):
        where = f"argument {number}"
        if isinstance(parameter.type, PointerType) and isinstance(value, (np.ndarray, *_BYTES)):
            # One object that is passed twice is one piece of memory.
            if id(value) not in names:
                name = names[id(value)] = f"arg{number}"
                if name in memory:
                    raise InputError(f"{where} becomes the buffer {name}, and that name is taken")
                memory[name] = _bytes(value, where)
            value = f"@{names[id(value)]}"
        is_typed = isinstance(value, str) and not value.startswith("@")
        texts.append(str(value) if is_typed else _typed(value, parameter.type, where))
    return texts, memory


def _bytes(data: object, where: str) -> bytes:
    if isinstance(data, _BYTES):
        return bytes(data)
    if isinstance(data, np.ndarray) and data.dtype.kind in "biufc":
        return data.astype(data.dtype.newbyteorder("<")).tobytes()
    items = _items(data)
    if items is None or not all(isinstance(x, Integral) and 0 <= int(x) < 256 for x in items):
        raise InputError(f"{where} must be bytes, or a NumPy array of numbers, which has a width")
    return bytes(int(x) for x in items if isinstance(x, Integral))


def _items(value: object) -> list[object] | None:
    if isinstance(value, np.ndarray):
        return list(value) if value.ndim else None
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping | set):
        return list(value)
    return None


def _typed(value: object, type_: Type, where: str) -> str:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, str):
        return value if " " in value else f"{spelled_out(type_)} {value}"
    match type_:
        case VectorType(element, count) | ArrayType(element, count):
            parts = _parts(value, [element] * count, type_, where)
            inner = f"<{parts}>" if isinstance(type_, VectorType) else f"[{parts}]"
            return f"{spelled_out(type_)} {inner}"
        case StructType(fields, packed):
            inner = f"{{ {_parts(value, fields, type_, where)} }}"
            return f"{spelled_out(type_)} {f'<{inner}>' if packed else inner}"
        case PointerType() if value is None:
            return f"{type_} null"
        case PointerType() if isinstance(value, Integral):
            return f"{type_} inttoptr (i64 {_integer(value, IntType(64), where)} to {type_})"
        case PointerType():
            wanted = "a NumPy array, bytes, '@BUFFER', an address or None"
            raise InputError(f"{where} is a pointer: give {wanted}, not {_kind(value)}")
    if isinstance(value, np.bool_):
        value = bool(value)
    if not isinstance(value, Real) or not isinstance(type_, IntType | FloatType):
        raise InputError(f"{where} has type {type_}: give a number, not {_kind(value)}")
    if isinstance(type_, IntType):
        return format_constant(Scalar(type_, _integer(value, type_, where)))
    return _float(value, type_, where)


def _parts(value: object, types: Sequence[Type], whole: Type, where: str) -> str:
    items, word = _items(value), "lane" if isinstance(whole, VectorType) else "member"
    if items is None or len(items) != len(types):
        given = _kind(value) if items is None or isinstance(value, np.ndarray) else len(items)
        wanted = f"{len(types)} {word}{'s' * (len(types) != 1)}"
        raise InputError(f"{where} has type {whole}: give {wanted}, not {given}")
    places = (f"{word} {index} of {where}" for index in range(len(types)))
    return ", ".join(map(_typed, items, types, places))


def _integer(value: Real, type_: IntType, where: str) -> int:
    """Signed or unsigned, as in IR."""
    if not isinstance(value, Integral) and not (math.isfinite(value) and value % 1 == 0):
        raise InputError(f"{where} has type {type_}, and {value} is not a whole number")
    number = int(value)  # type: ignore[call-overload]
    if not -(1 << type_.bits - 1) <= number < 1 << type_.bits:
        shown = number if number.bit_length() <= 256 else "the number"
        raise InputError(f"{where} has type {type_}, and {shown} does not fit")
    return int(number % (1 << type_.bits))


def _float(value: Real, type_: FloatType, where: str) -> str:
    """Rounded to the nearest. A NumPy float of the same format keeps its bits, even as a NaN."""
    if type_ not in _NUMPY_FLOATS:
        return format_constant(parse_constant(f"{type_} {float(value)!r}", f"<{where}>"))
    try:
        with np.errstate(over="raise", invalid="ignore"):
            rounded = np.array(value, f"f{type_.bits // 8}")
    except (OverflowError, FloatingPointError):
        raise InputError(f"{where} has type {type_}, and the number is too large for it") from None
    return format_constant(Scalar(type_, int(rounded.view(f"u{type_.bits // 8}"))))


def _kind(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    return "None" if value is None else f"a value of type {type(value).__name__}"
