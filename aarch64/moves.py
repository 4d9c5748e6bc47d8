"""The instructions that load, store, make constants, and move lanes in and out of vectors."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from aarch64 import immediates, nodes
from aarch64.registers import D_BITS, neighbours
from aarch64.table import (
    FLOATS,
    INTEGERS,
    LETTERS,
    NARROW,
    Table,
    arrangement,
    vector_types,
)
from dag import ops
from dag.node import Node
from dag.types import CHAIN, ValueType, i8, i16, i32, i64, ones
from isel.patterns import ADDRESS, ANY, Group, Immediate, Pattern, Subpattern, accesses, lane_of


def _modified(bits: int, ways: Callable[[int, int], Iterable[str | None]]) -> Immediate:
    """`ways` goes from a repeated lane and its free bits to the operands that make it."""

    def leaf(node: Node) -> str | None:
        if node.op is not ops.CONSTANT:
            return None
        value, undef, poison = node.constant
        # The rest of a scalar's register may hold anything.
        size = max(D_BITS, node.type.size)
        free = undef | poison | ones(size) & ~node.type.mask
        lane = immediates.repeated(value, free, size, bits)
        return lane and next(iter(ways(*lane)), None)

    return leaf


def byte_among_zeros(bits: int, inverts: bool) -> Immediate:
    flip = ones(bits) * inverts
    return _modified(bits, lambda value, free: immediates.shifted_bytes(value ^ flip, free, bits))


def _byte_above_ones(inverts: bool) -> Immediate:
    flip = ones(32) * inverts
    return _modified(32, lambda value, free: immediates.bytes_above_ones(value ^ flip, free))


def _small_float(bits: int) -> Immediate:
    return _modified(bits, lambda value, _: [immediates.small_float(value, bits)])


def add_constant_rows(t: Table) -> None:
    forms = [
        ("movi", 64, _modified(64, lambda value, free: [immediates.byte_mask(value, free)])),
        ("movi", 8, byte_among_zeros(8, False)),
    ]
    for name, inverts in (("movi", False), ("mvni", True)):
        forms += [(name, bits, byte_among_zeros(bits, inverts)) for bits in (32, 16)]
        forms.append((name, 32, _byte_above_ones(inverts)))
    forms += [("fmov", bits, _small_float(bits)) for bits in (32, 64)]
    for type_ in (*vector_types(INTEGERS + FLOATS), *FLOATS):
        for name, bits, leaf in forms:
            like = i8.with_size(max(D_BITS, type_.size)).recut(bits)
            t.add((ops.CONSTANT, leaf), type_, f"{name} {{d:V}}, {{0}}", like)


def not_volatile(node: Node) -> int | None:
    return None if node.access.volatile else 0


def add_accesses(t: Table, type_: ValueType, size: int, suffix: str, view: str) -> None:
    """Those that are not volatile have rows of their own, since they may be paired later."""
    load = f"ldr{suffix} {{d:{view}}}, {{0:/{size}}}"
    store = f"str{suffix} {{0:{view}}}, {{1:/{size}}}"
    when = accesses(size)
    t.add((ops.LOAD, ADDRESS, not_volatile), type_, load, when=when)
    t.add((ops.STORE, type_, ADDRESS, not_volatile), CHAIN, store, when=when)
    t.add((ops.LOAD, ADDRESS), type_, load, when=when)
    t.add((ops.STORE, type_, ADDRESS), CHAIN, store, when=when)


def add_memory_rows(t: Table) -> None:
    for type_ in (*vector_types(INTEGERS + FLOATS), *FLOATS):
        for bits, view in LETTERS.items():
            size = bits // 8
            if bits <= type_.size if type_.is_vector else bits == type_.size:
                add_accesses(t, type_, size, "", view)


def add_interleaving_rows(t: Table) -> None:
    for type_ in (type_ for type_ in vector_types(INTEGERS + FLOATS) if type_.lanes > 1):
        for ways, by_way in nodes.LOAD_WAY.items():
            size, choices = ways * type_.bytes, neighbours(ways)
            asm = (
                f"ld{ways} {{ {{d:{arrangement(type_.bits, type_.size)}*{ways}}} }}, {{0:/{size}}}"
            )
            for way, op in enumerate(by_way):
                t.add((op, ADDRESS), type_, asm, group=Group(choices, result=way))
            vectors = ", ".join(f"{{{way}:V}}" for way in range(ways))
            asm = f"st{ways} {{ {vectors} }}, {{{ways}:/{size}}}"
            leaves: tuple[Subpattern, ...] = (*[type_] * ways, ADDRESS)
            pattern: Pattern = (nodes.STORE_WAYS[ways], *leaves)
            t.add(pattern, CHAIN, asm, type_, group=Group(choices, 0))


def _first_lane(node: Node) -> int | None:
    return None if node.immediate else 0


def scalar_for(lane: ValueType) -> ValueType:
    return i32 if lane.bits < 32 else lane


def add_lane_rows(t: Table) -> None:
    for type_ in vector_types(INTEGERS + FLOATS):
        size, scalar = type_.bits // 8, scalar_for(type_.scalar)
        first, any_lane = (ops.EXTRACT, type_, _first_lane), (ops.EXTRACT, type_, lane_of)
        for pattern, asm in (
            (first, f"str {{0:S}}, {{2:/{size}}}"),
            (any_lane, f"st1 {{ {{0:E}} }}[{{1}}], {{2:/{size}}}"),
        ):
            t.add((ops.STORE, pattern, ADDRESS), CHAIN, asm, type_, when=accesses(size))
        if type_.is_float:
            t.add(first, scalar, "")
            t.add(any_lane, scalar, "mov {d:S}, {0:E}[{1}]")
            t.add((ops.SCALAR_TO_VECTOR, ANY), type_, "")
            continue
        if size >= 4:
            t.add(first, scalar, "fmov {d:R}, {0:S}")
            t.add((ops.SCALAR_TO_ZEROED_VECTOR, ANY), type_, "fmov {d:S}, {0:R}")
        t.add(any_lane, scalar, "umov {d:R}, {0:E}[{1}]", type_)
        insert = (ops.INSERT, ANY, ANY, lane_of)
        t.add(insert, type_, f"ld1 {{ {{d:E}} }}[{{2}}], {{1:/{size}}}", tied=0)
        t.add(insert, type_, "mov {d:E}[{2}], {1:R}", tied=0)
        t.add((nodes.DUP, ANY), type_, f"ld1r {{ {{d:V}} }}, {{0:/{size}}}")
        t.add((nodes.DUP, ANY), type_, "dup {d:V}, {0:R}")
    for real in FLOATS:
        t.add((ops.BITCAST, real.integer), real, "fmov {d:S}, {0:R}")
        t.add((ops.BITCAST, real), real.integer, "fmov {d:R}, {0:S}")
    _add_extending_moves(t)


def _add_extending_moves(t: Table) -> None:
    for type_ in vector_types(NARROW):
        lane = (ops.EXTRACT, type_, lane_of)
        t.add((ops.ZERO_EXTEND, lane), i64, "umov {d:w}, {0:E}[{1}]", type_)
        if type_.scalar not in (i8, i16):
            t.add((ops.SIGN_EXTEND, lane), i64, "smov {d:x}, {0:E}[{1}]", type_)
            continue

        def keeps_lane(node: Node, bits: int = type_.bits) -> int | None:
            return 0 if node.immediate == bits else None

        extended = (ops.SIGN_EXTEND_INREG, lane, keeps_lane)
        t.add(extended, i32, "smov {d:w}, {0:E}[{1}]", type_)
        t.add((ops.SIGN_EXTEND, extended), i64, "smov {d:x}, {0:E}[{1}]", type_)
