"""What baseline NEON lacks: checksums, long carry-less products and dot products."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from aarch64 import nodes
from aarch64.table import Table
from dag.machine import Intrinsic, MissingFeature
from dag.node import Node, Op
from dag.types import ValueType, i8, i32, i64
from ir.errors import UnsupportedError
from isel.patterns import ANY, has_immediate

_SIZES = dict(zip("bhwx", (8, 16, 32, 64)))


def _checksums() -> Iterator[tuple[str, Op, int]]:
    for op in (nodes.CRC32, nodes.CRC32C):
        yield from ((nodes.mnemonic(op) + letter, op, bits) for letter, bits in _SIZES.items())


def add_extension_rows(t: Table, features: frozenset[str]) -> None:
    for name, op, bits in _checksums() if "crc" in features else ():
        asm = f"{name} {{d:w}}, {{0:w}}, {{1:{'x' if bits == 64 else 'w'}}}"
        t.add((op, ANY, ANY), i32, asm, when=has_immediate(bits), extension="crc")
    for lane, name in enumerate(("pmull", "pmull2") if "aes" in features else ()):
        asm = f"{name} {{d:1q}}, {{0:{lane + 1}d}}, {{1:{lane + 1}d}}"
        pattern = (nodes.PMULL64, ANY, ANY)
        t.add(pattern, i64.with_lanes(2), asm, when=has_immediate(lane), extension="aes")
    for op in nodes.DOT if "dotprod" in features else ():
        asm = f"{nodes.mnemonic(op)} {{d:V}}, {{1:B}}, {{2:B}}"
        t.packed((op, ANY, ANY, ANY), [i32], asm, tied=0, extension="dotprod")


def long_carryless_product(a: Node, b: Node, lane: int) -> Node:
    return a.dag.apply(nodes.PMULL64, a, b, attr=lane)


def _require(feature: str, types: list[ValueType], result: ValueType, *operands: Node) -> None:
    if feature not in operands[0].dag.features:
        raise MissingFeature(feature)
    if [result, *(x.type for x in operands)] != types:
        raise UnsupportedError("the intrinsic is not supported with these types")


def _checksum(op: Op, bits: int, type_: ValueType, *operands: Node) -> Node:
    _require("crc", [i32, i32, i64 if bits == 64 else i32], type_, *operands)
    return operands[0].dag.node(op, type_, *operands, attr=bits)


def _multiply_words(type_: ValueType, *operands: Node) -> Node:
    _require("aes", [i8.with_lanes(16), i64, i64], type_, *operands)
    dag = operands[0].dag
    x, y = (dag.subvector(dag.splat(word, 1), 0, 2) for word in operands)
    return long_carryless_product(x, y, 0).bitcast(type_)


INTRINSICS: dict[str, Intrinsic] = {
    **{f"aarch64.{name}": partial(_checksum, op, bits) for name, op, bits in _checksums()},
    "aarch64.neon.pmull64": _multiply_words,
}
