"""The instructions that make, combine and obey masks."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from dag import conditions, ops
from dag.analysis.pattern_match import is_all_ones, is_zero, without_bitcast
from dag.node import Node
from dag.types import CHAIN, FLAGS, ValueType, i1, i32, i64, ones
from isel.patterns import ADDRESS, ANY, Immediate, Pattern, accesses, lane_of
from isel.selected import bytes_moved
from x86 import evex
from x86 import nodes as x86
from x86.avx512 import nodes
from x86.controls import PREDICATES
from x86.instructions import all_ones
from x86.moves import vector_types
from x86.table import Table, suffix, suffix_for

_INTEGER_PREDICATES = {"eq": 0, "lt": 1, "le": 2, "ne": 4, "ge": 5, "gt": 6}
_COMPARED = "{d:k}, {0:v}, {1:v/v}"


def mask_types(features: frozenset[str]) -> list[ValueType]:
    most = 64 if "avx512bw" in features else 16 if "avx512f" in features else 0
    return [i1.with_lanes(lanes) for lanes in (2, 4, 8, 16, 32, 64) if lanes <= most]


def least_lanes(features: frozenset[str]) -> int:
    """Those of the narrowest instruction on masks."""
    return 8 if "avx512dq" in features else 16


def masked_types(t: Table) -> Iterator[tuple[ValueType, ValueType]]:
    """Each vector that can have a mask, and the type of that."""
    return ((x, x.with_bits(1)) for x in vector_types(t) if evex.has_mask_for(x, t.features))


def zero(node: Node) -> int | None:
    return 0 if is_zero(node) else None


def _is_clean(mask: Node, depth: int = 4) -> bool:
    """Whether its register is zero above its lanes."""
    if mask.op in (ops.AND, ops.FREEZE):
        return depth > 0 and any(_is_clean(x, depth - 1) for x in mask.operands)
    if mask.op in ops.LOGIC:
        return depth > 0 and all(_is_clean(x, depth - 1) for x in mask.operands)
    return mask.op is ops.SETCC


def _of_clean(node: Node) -> bool:
    return _is_clean(node.operands[0])


def _stores_all(lanes: int, size: int) -> Callable[[Node], bool]:
    def holds(store: Node) -> bool:
        value = store.operands[1]
        is_exact = lanes == 8 * size or value.op is ops.SIGN_MASK and _of_clean(value)
        return store.access.bytes == size and is_exact

    return holds


def add_mask_rows(t: Table) -> None:
    for type_ in mask_types(t.features):
        lanes = max(type_.lanes, least_lanes(t.features))
        _add_logic(t, type_, suffix_for(lanes // 8))
        _add_moves(t, type_, lanes)
    for type_, mask in masked_types(t):
        _add_comparisons(t, type_, mask)
        _add_selects(t, type_, mask)


def _add_logic(t: Table, type_: ValueType, kind: str) -> None:
    def add(pattern: Pattern, name: str, operands: str) -> None:
        t.add(pattern, type_, f"k{name}{kind} {{d:k}}, {operands}", keeps_flags=True)

    add((ops.XOR, (ops.XOR, ANY, ANY), all_ones), "xnor", "{0:k}, {1:k}")
    add((ops.AND, (ops.XOR, ANY, all_ones), ANY), "andn", "{0:k}, {2:k}")
    add((ops.XOR, ANY, all_ones), "not", "{0:k}")
    for op in ops.LOGIC:
        add((op, ANY, ANY), op.name, "{0:k}, {1:k}")
    for name, when in (("xor", is_zero), ("xnor", is_all_ones)):
        t.add((ops.CONSTANT,), type_, f"k{name}{kind} {{d:k}}, k0, k0", keeps_flags=True, when=when)


def _add_moves(t: Table, type_: ValueType, lanes: int) -> None:
    """`lanes` is what the narrowest instruction that can hold the type works on."""
    size, scalar = lanes // 8, i64 if lanes == 64 else i32
    kind, view = suffix_for(size), suffix(scalar)
    move, loaded = f"kmov{kind}", bytes_moved(type_)
    load = f"kmov{suffix_for(loaded)} {{d:k}}, {{0:/{loaded}}}"
    t.add((ops.LOAD, ADDRESS), type_, load, keeps_flags=True, when=accesses(loaded))
    t.add((ops.BIT_LANES, ANY), type_, f"{move} {{d:k}}, {{0:{view}/{size}}}", keeps_flags=True)
    out, is_exact = f"{move} {{d:{view}}}, {{0:k}}", type_.lanes == lanes
    t.add(
        (ops.SIGN_MASK, type_), scalar, out, keeps_flags=True, when=None if is_exact else _of_clean
    )
    pattern, asm = (ops.STORE, (ops.SIGN_MASK, type_), ADDRESS), f"{move} {{1:/{size}}}, {{0:k}}"
    t.add(pattern, CHAIN, asm, keeps_flags=True, when=_stores_all(type_.lanes, size))
    spare = lanes - type_.lanes
    clear = f"kshiftl{kind} {{d:k}}, {{0:k}}, {spare}; kshiftr{kind} {{d:k}}, {{d:k}}, {spare}"
    for wider in (x for x in mask_types(t.features) if x.lanes > type_.lanes):
        t.add((nodes.KEXTEND, type_), wider, "", when=_of_clean)
        asm = f"{move} {{d:k}}, {{0:k}}" if is_exact else clear
        t.add((nodes.KEXTEND, type_), wider, asm, keeps_flags=True)
    if not is_exact:
        t.add((ops.SIGN_MASK, type_), scalar, f"{out}; and {{d:d}}, {ones(type_.lanes)}")
        return
    t.add((nodes.KORTEST, type_), FLAGS, f"kortest{kind} {{0:k}}, {{0:k}}")
    for op, name in ((nodes.KSHIFTL, "kshiftl"), (nodes.KSHIFTR, "kshiftr")):
        asm = f"{name}{kind} {{d:k}}, {{0:k}}, {{1}}"
        t.add((op, ANY), type_, asm, keeps_flags=True, immediate=lane_of)
    if lanes > 8:
        asm = f"kunpck{suffix_for(size // 2)}{kind} {{d:k}}, {{1:k}}, {{0:k}}"
        t.add((nodes.KUNPCK, ANY, ANY), type_, asm, keeps_flags=True)


def _is(condition: str, type_: ValueType) -> Callable[[Node], bool]:
    return lambda node: node.condition == condition and node.operands[0].type is type_


def _predicate(sign: str, swaps: bool) -> Immediate:
    """For floats, or for the integer instruction with such a letter in its name."""

    def immediate(node: Node) -> int | None:
        condition = conditions.swapped(node.condition) if swaps else node.condition
        if node.operands[0].type.is_float:
            return PREDICATES.index(condition)
        return _INTEGER_PREDICATES[condition[-2:]] if (condition[0] == "u") == bool(sign) else None

    return immediate


def _loads_first(node: Node) -> bool:
    first, second = (without_bitcast(x).op in (ops.LOAD, x86.BROADCAST) for x in node.operands)
    return first and not second


def _add_comparisons(t: Table, type_: ValueType, mask: ValueType) -> None:
    kind, size, compare = suffix(type_.scalar), type_.size, (ops.SETCC, type_, ANY)
    names = {"": f"cmpp{kind}"} if type_.is_float else {x: f"pcmp{x}{kind}" for x in ("", "u")}
    for sign, name in names.items():
        asm = f"{name} {{d:k}}, {{1:v}}, {{0:v/v}}, {{2}}"
        t.evex(compare, mask, asm, size, when=_loads_first, immediate=_predicate(sign, True))
    if not type_.is_float:
        _add_integer_tests(t, type_, mask)
    for sign, name in names.items():
        t.evex(compare, mask, f"{name} {_COMPARED}, {{2}}", size, immediate=_predicate(sign, False))


def _add_integer_tests(t: Table, type_: ValueType, mask: ValueType) -> None:
    kind, size, compare = suffix(type_.scalar), type_.size, (ops.SETCC, type_, ANY)
    t.evex(
        (ops.SETCC, type_, zero),
        mask,
        f"pmov{kind}2m {{d:k}}, {{0:v}}",
        size,
        when=_is("slt", type_),
    )
    for name, condition in (("ptestm", "ne"), ("ptestnm", "eq")):
        pattern, when = (ops.SETCC, (ops.AND, ANY, ANY), zero), _is(condition, type_)
        t.evex(pattern, mask, f"{name}{kind} {_COMPARED}", size, when=when, commutes=True)
        asm = f"{name}{kind} {{d:k}}, {{0:v}}, {{0:v}}"
        t.evex((ops.SETCC, type_, zero), mask, asm, size, when=when)
    t.evex(compare, mask, f"pcmpeq{kind} {_COMPARED}", size, when=_is("eq", type_), commutes=True)
    t.evex(compare, mask, f"pcmpgt{kind} {_COMPARED}", size, when=_is("sgt", type_))


def masked_move(type_: ValueType) -> str:
    """Of any alignment."""
    return f"movup{suffix(type_.scalar)}" if type_.is_float else f"movdqu{type_.bits}"


def _add_selects(t: Table, type_: ValueType, mask: ValueType) -> None:
    kind = suffix(type_.scalar)
    blend = f"blendmp{kind}" if type_.is_float else f"pblendm{kind}"
    t.evex((ops.VSELECT, mask, ANY, ANY), type_, f"{blend} {{d:v}}{{0:m}}, {{2:v}}, {{1:v/v}}")
    if type_.is_float:
        return
    zeroing = "{d:v}{0:m}{z}"
    t.evex((ops.VSELECT, mask, ANY, zero), type_, f"{masked_move(type_)} {zeroing}, {{1:v/v}}")
    t.evex((ops.SIGN_EXTEND, mask), type_, f"pmovm2{kind} {{d:v}}, {{0:k}}")
    if "avx512dq" not in t.features:
        t.evex((ops.SIGN_EXTEND, mask), type_, f"pternlog{kind} {zeroing}, {{d:v}}, {{d:v}}, 255")
