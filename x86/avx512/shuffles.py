"""The permuting instructions that AVX-512 adds."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from itertools import combinations

from dag import ops
from dag.attributes import Permutation
from dag.graph import Dag
from dag.node import ZERO, Node
from dag.types import CHAIN
from isel.patterns import ADDRESS, ANY, accesses
from isel.shuffles.catalog import Step
from isel.shuffles.masks import Mask, in_units
from x86 import nodes
from x86.avx512.instructions import two_source_forms
from x86.permutes import (
    BY_IMMEDIATE,
    WITH_IMMEDIATE,
    XMM_BYTES,
    YMM_BYTES,
    ZMM_BYTES,
    Builder,
    choice,
    is_in_place,
    permuting,
    twins,
)
from x86.registers import view_for
from x86.table import SUFFIXES

_PERMUTE_COSTS = {8: (18, 19), 4: (18, 19), 1: (20, 23), 2: (21, 27)}
"""By the size of a lane, for one source and for two. Each needs its indices in a register."""


def add_permutes(b: Builder) -> None:
    if b.width < ZMM_BYTES and "avx512vl" not in b.table.features:
        return
    _blend(b)
    _alignments(b)
    _truncations(b)
    _by_indices(b)
    if b.width == ZMM_BYTES:
        _across_blocks(b)


def _blend(b: Builder) -> None:
    def build(dag: Dag, step: Step, sources: list[Node], _: bool) -> Node:
        mask = dag.constant(sources[0].type, (None if e < 0 else -(e < b.width) for e in step.mask))
        return dag.apply(nodes.BLENDV, mask, *sources)

    # It becomes the mask of the instruction before it, or else a vpternlog.
    b.permute("BLENDM", 2, 14, build, accepts=lambda mask: is_in_place(mask) and ZERO not in mask)


def _alignments(b: Builder) -> None:
    for unit in (8, 4) if b.width > XMM_BYTES else ():
        lanes, name = b.width // unit, f"align{SUFFIXES[unit]}"
        options = {
            n: [(lanes + n + i) % (2 * lanes) for i in range(lanes)] for n in range(1, lanes)
        }
        b.add(f"V{name.upper()}", unit, f"{name} {WITH_IMMEDIATE}", [options], 11, is_evex=True)


def _truncations(b: Builder) -> None:
    for narrow, wide in combinations(SUFFIXES, 2):
        ratio, name = wide // narrow, f"pmov{SUFFIXES[wide]}{SUFFIXES[narrow]}"
        lanes, size = b.width // narrow, b.width // ratio
        field = {0: [i * ratio if i < lanes // ratio else ZERO for i in range(lanes)]}
        asm = f"{name} {{d:{view_for(8 * size)}}}, {{0:v}}"
        # Only the one that keeps whole dwords is a single operation on Intel's processors.
        b.add(name.upper(), narrow, asm, [field], 12 if narrow == 4 else 17, is_evex=True)
        pattern, asm = (
            (ops.STORE, (permuting(name.upper()), b.types[0]), ADDRESS),
            f"{name} {{1:/{size}}}, {{0:v}}",
        )
        b.table.evex(pattern, CHAIN, asm, 8 * b.width, when=accesses(size))


def _moves(unit: int) -> Callable[[Mask], bool]:
    return lambda mask: ZERO not in mask and in_units(mask, unit) is not None


def _indices(unit: int, mask: Mask) -> Iterable[int]:
    return (max(entry, 0) for entry in in_units(mask, unit) or ())


def _by_indices(b: Builder) -> None:
    for unit, (one, two) in _PERMUTE_COSTS.items():
        kinds = [SUFFIXES[unit], *({4: ["ps"], 8: ["pd"]}.get(unit, []))]
        if b.width > XMM_BYTES:
            asm, *twin = (f"perm{kind} {{d:v}}, {{1:v}}, {{0:v/v}}" for kind in kinds)
            name, control = f"VPERM{kinds[0].upper()}", partial(_indices, unit)
            b.add(name, unit, asm, (), one, next(iter(twin), None), _moves(unit), control, True)
        _from_two_sources(b, unit, kinds, two)


def _from_two_sources(b: Builder, unit: int, kinds: list[str], cost: int) -> None:
    name, known = f"VPERMT2{kinds[0].upper()}", len(b.table.rows)
    for type_, kind in zip(b.types, kinds):
        for asm, more in two_source_forms(kind):
            b.table.evex((permuting(name), ANY, ANY, ANY), type_, asm, **more)

    def build(dag: Dag, step: Step, sources: list[Node], is_float: bool) -> Node:
        indices = dag.constant(b.types[0].recut(8 * unit), _indices(unit, step.mask))
        type_, attr = b.types[is_float and unit >= 4], Permutation(step.mask, unit)
        return dag.node(permuting(name), type_, *sources, indices, attr=attr)

    if len(b.table.rows) > known:
        permute = b.permute(name, 2, cost, build, accepts=_moves(unit))
        permute.overwrites, permute.folds = True, 1


def _across_blocks(b: Builder) -> None:
    for size, kind in ((XMM_BYTES, "32x4"), (YMM_BYTES, "64x4")):
        parts, view, bits = ZMM_BYTES // size, view_for(8 * size), 8 * size
        cleared = [ZERO] * (parts - 1)
        b.add(
            f"ZERO_ABOVE{bits}", size, f"movaps {{d:{view}}}, {{0:{view}}}", [{0: (0, *cleared)}], 7
        )
        name, options = f"VEXTRACT{bits}OF512", {n: (n, *cleared) for n in range(1, parts)}
        b.either_domain(
            name, size, twins(f"extract?{kind}"), f"{{d:{view}}}, {{0:z}}, {{1}}", [options]
        )
        asm = f"extractf{kind} {{1:/{size}}}, {{0:z}}, {{2}}"
        pattern = (ops.STORE, (permuting(name), ANY), ADDRESS)
        b.table.sse(pattern, CHAIN, asm, when=accesses(size), immediate=_extracted_part)
        name = f"BROADCAST{bits}TO512"
        for type_ in b.types:
            b.table.sse((permuting(name), ANY), type_, f"broadcastf{kind} {{d:z}}, {{0:/{size}}}")
        operands = f"{{d:z}}, {{0:z}}, {{0:z}}, {0x44 * (size == YMM_BYTES)}"
        b.either_domain(name, size, twins("shuf?64x2"), operands, [{0: [0] * parts}])
        b.permutes[-1].folds = 0
        options = {n: tuple(parts if i == n else i for i in range(parts)) for n in range(parts)}
        operands = f"{{d:z}}, {{0:z}}, {{1:{view}/{size}}}, {{2}}"
        b.either_domain(f"VINSERT{bits}IN512", size, twins(f"insert?{kind}"), operands, [options])
    blocks = [choice(4, i, 2 * i, range(i // 2 * 4, i // 2 * 4 + 4)) for i in range(4)]
    b.either_domain("SHUF128", 16, twins("shuf?64x2"), WITH_IMMEDIATE, blocks, cost=11)
    quads = [choice(4, lane, 2 * lane, range(4)) for lane in range(4)]
    b.either_domain("VPERMI", 8, ("permq", "permpd"), BY_IMMEDIATE, quads, cost=11)


def _extracted_part(store: Node) -> int:
    value = store.operands[1]
    while not isinstance(value.attr, Permutation):
        value = value.operands[0]
    return value.attr.immediate
