"""The permuting instructions, by the bytes that they pick. The search does the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from dag import ops
from dag.byte_shuffles import zero_bytes
from dag.graph import Dag
from dag.node import ZERO, Node
from dag.types import CHAIN, f32, i8
from isel.patterns import ADDRESS, ANY, accesses
from isel.shuffles.catalog import ELSEWHERE, Catalog, Step
from isel.shuffles.masks import Mask, in_units, of_units, stays_within
from x86 import nodes
from x86.permutes import (
    BY_IMMEDIATE,
    WITH_IMMEDIATE,
    XMM_BYTES,
    YMM_BYTES,
    ZMM_BYTES,
    Builder,
    Units,
    choice,
    is_in_place,
    permuting,
    twins,
)
from x86.registers import view_for
from x86.table import BINARY, SUFFIXES, Table

_SHIFT = "{d:v}, {0:v!}, {1}"


def catalog(table: Table, width: int, more: Iterable[Callable[[Builder], None]]) -> Catalog:
    """Also adds the rows of these instructions to the table."""
    builder = Builder(table, width)
    for add in (
        _blends,
        _unpacks,
        _immediates,
        _shifts,
        _rotations,
        _extensions,
        _packs,
        _signed_packs,
        _steered,
        *more,
    ):
        add(builder)
    words = [(16, 2)] * (
        table.features >= {"avx512bw", "avx512vl" if width < ZMM_BYTES else "avx512f"}
    )
    if width == ZMM_BYTES:
        return Catalog(width, builder.permutes, [(16, 16), (16, 8), (16, 4), *words])
    if width == YMM_BYTES:
        # The processors with XOP work on one half at a time.
        for permute in builder.permutes if "xop" in table.features else ():
            permute.cost += 1
        _across_halves(builder)
        return Catalog(
            width,
            builder.permutes,
            [(16, 8), (16, 4), *words] if builder.has("avx2") else [(16, 16)],
        )
    warm_ups = [] if builder.has("ssse3") else _warm_ups()
    return Catalog(width, builder.permutes, [(8, 4)], warm_ups, 1 if builder.has("avx") else 16)


def _warm_ups() -> list[list[Mask]]:
    """The three ways to pair up the words of each half, after the three to pair up dwords."""
    pairings = ((0, 1, 2, 3), (0, 2, 1, 3), (0, 3, 1, 2))
    return [
        [of_units(2, (*low, *(4 + word for word in high))), of_units(4, dwords)]
        for dwords in pairings
        for low in pairings
        for high in pairings
    ]


def _loads_low_half(b: Builder, name: str, immediate: int, kept: int) -> None:
    """`movlps`, for a node that keeps the upper half of one operand."""
    asm = f"movlps {{d:x}}, {{{kept}:x!}}, {{{1 - kept}:/8}}"
    for type_ in (i8.with_lanes(16), f32.with_lanes(4)) if b.width == XMM_BYTES else ():
        b.table.sse(
            (permuting(name), ANY, ANY),
            type_,
            asm,
            when=lambda x: x.permutation.immediate == immediate,
        )


def _blend_fields(lanes: int) -> list[Units]:
    return [choice(lanes, lane, lane, (lane, lanes + lane)) for lane in range(lanes)]


def _blends(b: Builder) -> None:
    if b.width == ZMM_BYTES:
        return
    if b.has("sse4.1", "avx"):
        _loads_low_half(b, "BLENDI", 0b0011, kept=0)
        _loads_low_half(b, "BLENDI", 0b1100, kept=1)
        names = ("pblendd" if b.has("avx2") else "blendps", "blendps")
        b.either_domain("BLENDI", 4, names, WITH_IMMEDIATE, _blend_fields(b.width // 4), cost=9)
    if b.has("sse4.1"):
        b.add("PBLENDW", 2, f"pblendw {WITH_IMMEDIATE}", _blend_fields(8))
    if b.width == YMM_BYTES:
        return
    b.add("VZEXT_MOVL", 8, "movq {d:x}, {0:x/8}", [{0: (0, ZERO)}], cost=9)
    if not b.has("avx"):
        # It is punpckhqdq, but for the operand that it overwrites.
        b.add("MOVHLPS", 8, "movhlps {d:x}, {0:x!}, {1:x}", [{0: (3, 1)}], cost=11)
    if not b.has("sse4.1"):
        b.add("MOVSS", 4, "movss {d:x}, {0:x!}, {1:x}", [{0: (4, 1, 2, 3)}])
        _loads_low_half(b, "MOVSD", 0, kept=0)
        b.add("MOVSD", 8, "movsd {d:x}, {0:x!}, {1:x}", [{0: (2, 1)}], cost=9)
        return
    for lane in range(4):
        insert = {
            bits | lane << 4: units for bits, units in choice(4, lane, 6, range(4, 8)).items()
        }
        zeros = [choice(4, other, other, (other, ZERO)) for other in range(4) if other != lane]
        if lane == 0:
            pattern, asm = (permuting("INSERTPS"), ANY, ANY), "insertps {d:x}, {0:x!}, {1:/4}, {2}"
            b.table.sse(pattern, i8.with_lanes(16), asm, immediate=_first_lane_only)
        rows = len(b.table.rows)
        b.add("INSERTPS", 4, "insertps {d:x}, {0:x!}, {1:x}, {2}", [insert, *zeros], cost=11)
        b.permutes[-1].folds = 1
        del b.table.rows[rows + (lane == 0) :]


def _first_lane_only(node: Node) -> int | None:
    """From memory, `insertps` reads one float, whatever the immediate says."""
    return node.permutation.immediate if node.permutation.immediate < 64 else None


def _unpacks(b: Builder) -> None:
    if b.width == XMM_BYTES:
        for type_ in (i8.with_lanes(16), f32.with_lanes(4)):
            asm = "movhps {d:x}, {0:x!}, {1:/8}"
            b.table.sse((permuting("PUNPCKLQDQ"), ANY, ANY), type_, asm, immediate=lambda _: 0)
    for unit, kind in ((8, "qdq"), (4, "dq"), (2, "wd"), (1, "bw")):
        lanes = 16 // unit
        for side, start in (("l", 0), ("h", lanes // 2)):
            field = {0: [start + lane // 2 + lane % 2 * lanes for lane in range(lanes)]}
            name = f"punpck{side}{kind}"
            if unit >= 4:
                twin = f"unpck{side}p{'s' if unit == 4 else 'd'}"
                b.either_domain(name.upper(), unit, (name, twin), BINARY, [field])
            elif b.has("sse2"):
                b.add(name.upper(), unit, f"{name} {BINARY}", [field])


def _immediates(b: Builder) -> None:
    # Without VEX, an instruction that leaves its source alone may save a copy.
    copying = 10 if b.has("avx", "avx") else 9
    dwords = [choice(4, lane, 2 * lane, range(4)) for lane in range(4)]
    names = ("pshufd", "permilps" if b.has("avx", "avx") else "pshufd")
    b.either_domain("PSHUFD", 4, names, BY_IMMEDIATE, dwords, copying)
    b.permutes.insert(0, b.permutes.pop())
    for name, start in (("pshuflw", 0), ("pshufhw", 4)) if b.has("sse2") else ():
        words = [choice(8, start + lane, 2 * lane, range(start, start + 4)) for lane in range(4)]
        kept = {0: [lane if lane // 4 != start // 4 else ELSEWHERE for lane in range(8)]}
        b.add(name.upper(), 2, f"{name} {BY_IMMEDIATE}", [*words, kept], copying)
    halves = [
        choice(4, lane, 2 * lane, range(lane // 2 * 4, lane // 2 * 4 + 4)) for lane in range(4)
    ]
    # With XOP, one vpperm is preferred to a pair that has one of these in it.
    two_sources = 12 if b.has("xop") else 10
    b.add("SHUFP", 4, f"shufps {WITH_IMMEDIATE}", halves, two_sources)
    if b.width > XMM_BYTES:
        lanes = b.width // 8
        quads = [
            choice(lanes, i, i, (i % 2 * lanes + i // 2 * 2 + k for k in (0, 1)))
            for i in range(lanes)
        ]
        b.add("SHUFPD", 8, f"shufpd {WITH_IMMEDIATE}", quads)
    if b.has("ssse3"):
        rotations = {n: [(16 + n + byte) % 32 for byte in range(16)] for n in range(1, 16)}
        b.add("PALIGNR", 1, f"palignr {WITH_IMMEDIATE}", [rotations], two_sources)


def _shifts(b: Builder) -> None:
    if not b.has("sse2"):
        return
    for size, kind in ((2, "w"), (4, "d"), (8, "q"), (16, "dq")):
        # Intel's processors shuffle on one port, and shift on others.
        cost = 9 if size < 16 and not b.has("xop", "xop") else 10
        for name, direction in (("psll", -1), ("psrl", 1)):
            options = {
                n * (1 if size == 16 else 8): [
                    byte + direction * n if 0 <= byte % size + direction * n < size else ZERO
                    for byte in range(16)
                ]
                for n in range(1, size)
            }
            b.add(f"{name}{kind}".upper(), 1, f"{name}{kind} {_SHIFT}", [options], cost)


def _rotations(b: Builder) -> None:
    for size in (2, 4, 8):
        options = {
            8 * n: [byte - byte % size + (byte - n) % size for byte in range(16)]
            for n in range(1, size)
        }
        if b.has("xop") and b.width == XMM_BYTES:
            name = f"prot{SUFFIXES[size]}"
            b.add(name.upper(), 1, f"{name} {BY_IMMEDIATE}", [options], cost=11)
        elif b.has("avx512f"):
            name = f"prol{SUFFIXES[size]}"
            b.add(name.upper(), 1, f"{name} {BY_IMMEDIATE}", [options], is_evex=True)


def _extensions(b: Builder) -> None:
    for unit, kind in SUFFIXES.items():
        lanes = b.width // unit
        for size in (size for size in SUFFIXES if size > unit and b.has("sse4.1")):
            ratio, name = size // unit, f"pmovzx{kind}{SUFFIXES[size]}"
            field = {0: [ZERO if lane % ratio else lane // ratio for lane in range(lanes)]}
            source = f"{{0:{view_for(8 * b.width // ratio)}/{b.width // ratio}}}"
            b.add(name.upper(), unit, f"{name} {{d:v}}, {source}", [field])
        if b.has("avx2") and (unit < 4 or b.width > XMM_BYTES):
            operands = f"{{d:v}}, {{0:x/{unit}}}"
            twin = f"broadcasts{'s' if unit == 4 else 'd'} {operands}" if unit >= 4 else None
            name = f"pbroadcast{kind}"
            b.add(name.upper(), unit, f"{name} {operands}", [{0: [0] * lanes}], float_asm=twin)


def _packs(b: Builder) -> None:
    for unit, feature in ((1, "sse2"), (2, "sse4.1")):

        def build(dag: Dag, step: Step, sources: list[Node], _: bool, unit: int = unit) -> Node:
            wide = (source.recut(16 * unit) for source in sources)
            return dag.node(nodes.PACKUS, sources[0].type.recut(8 * unit), *wide)

        if b.has(feature) and b.has_narrow_lanes:
            field = b.field(unit, {0: range(0, 32 // unit, 2)})
            upper = frozenset(byte for byte in range(2 * b.width) if byte // unit % 2)
            b.permute("PACKUS", 2, 10, build, [field], needs_zero=upper)


def _signed_packs(b: Builder) -> None:
    """Before `packusdw`, words are sign-extended in place so that `packssdw` keeps them."""
    for half, cost in ((1, 30), (0, 48)) if not b.has("sse4.1") and b.width == XMM_BYTES else ():

        def build(dag: Dag, step: Step, sources: list[Node], _: bool, half: int = half) -> Node:
            moved = (dag.freeze(x).recut(32) << 16 * (1 - half) for x in sources)
            return dag.node(nodes.PACKSS, sources[0].type.recut(16), *(x.sra(16) for x in moved))

        b.permute("PACKSS", 2, cost, build, [b.field(2, {0: range(half, 16, 2)})])


def _steered(b: Builder) -> None:
    width = b.width
    # On the processors with XOP, a loaded mask takes longer than two immediate forms.
    is_bulldozer = "xop" in b.table.features

    def keep(dag: Dag, step: Step, sources: list[Node], is_float: bool) -> Node:
        lanes = [x.recut(32, is_float).as_integer() for x in sources]
        masks = ([-(entry // width == i) for entry in step.mask] for i in range(len(sources)))
        first, *others = (dag.constant(sources[0].type, mask).recut(32) for mask in masks)
        if not others:
            is_clear = (e != ZERO or zero for e, zero in zip(step.mask, zero_bytes(sources[0])))
            return lanes[0] if all(is_clear) else lanes[0] & first
        if ZERO in step.mask or any(x.op is ops.CONSTANT for x in lanes):
            return lanes[0] & first | lanes[1] & others[0]
        return (lanes[0] ^ lanes[1]) & first ^ lanes[1]

    def dwords(mask: Mask) -> Iterable[int]:
        return (max(entry, 0) for entry in in_units(mask, 4) or ())

    def two_source_selectors(mask: Mask) -> Iterable[int]:
        return (e // 8 * 4 + e % 4 if e >= 0 else 8 for e in in_units(mask, 4) or ())

    def moves_dwords(mask: Mask) -> bool:
        return ZERO not in mask and in_units(mask, 4) is not None

    b.permute("AND", 1, 18 if is_bulldozer else 12, keep, accepts=is_in_place)
    b.permute("AND-OR", 2, 28, keep, accepts=is_in_place)
    if b.has("ssse3"):
        b.add(
            "PSHUFB", 1, f"pshufb {BINARY}", cost=21 if is_bulldozer else 13,
            accepts=lambda mask: stays_within(mask, 16),
            control=lambda mask: (entry % 16 if entry >= 0 else 128 for entry in mask),
        )  # fmt: skip
    if b.has("avx") and width < ZMM_BYTES:
        b.add(
            "PBLENDVB", 1, "pblendvb {d:v}, {0:v}, {1:v/v}, {2:v}", cost=24 if is_bulldozer else 19,
            accepts=lambda mask: is_in_place(mask) and ZERO not in mask,
            control=lambda mask: (-(entry >= width) for entry in mask),
        )  # fmt: skip
    if b.has("xop") and width == XMM_BYTES:
        b.add(
            "VPPERM", 1, "pperm {d:v}, {0:v}, {1:v}, {2:v/v}", cost=21,
            accepts=lambda mask: True,
            control=lambda mask: (entry if entry >= 0 else 128 for entry in mask),
        )  # fmt: skip
    if width > XMM_BYTES:
        b.add(
            "VPERMILPV", 4, f"permilps {BINARY}", cost=12,
            accepts=lambda mask: moves_dwords(mask) and stays_within(mask, 16),
            control=dwords,
        )  # fmt: skip
    if b.has("xop", "xop") and width == YMM_BYTES:
        b.add(
            "VPERMIL2", 4, "permil2ps {d:v}, {0:v}, {1:v}, {2:v/v}, 2", cost=23,
            accepts=lambda mask: in_units(mask, 4) is not None and stays_within(mask, 16),
            control=two_source_selectors,
        )  # fmt: skip
        b.add(
            "PCMOV", 1, "pcmov {d:v}, {0:v}, {1:v}, {2:v/v}", cost=23,
            accepts=lambda mask: is_in_place(mask) and ZERO not in mask,
            control=lambda mask: (-(entry < width) for entry in mask),
        )  # fmt: skip
    if b.has("avx2") and width == YMM_BYTES and "avx512vl" not in b.table.features:
        asm = "{d:v}, {1:v}, {0:v/v}"
        b.add("VPERMV", 4, f"permd {asm}", (), 19, f"permps {asm}", moves_dwords, dwords)


def _across_halves(b: Builder) -> None:
    b.add("ZERO_UPPER", 16, "movaps {d:x}, {0:x}", [{0: (0, ZERO)}], cost=7)
    b.either_domain("VEXTRACT128", 16, twins("extract?128"), "{d:x}, {0:y}, 1", [{0: (1, ZERO)}])
    asm = "extractf128 {1:/16}, {0:y}, 1"
    b.table.sse(
        (ops.STORE, (permuting("VEXTRACT128"), ANY), ADDRESS), CHAIN, asm, when=accesses(16)
    )
    for type_ in (i8.with_lanes(32), f32.with_lanes(8)):
        b.table.sse((permuting("SUBV_BROADCAST"), ANY), type_, "broadcastf128 {d:y}, {0:/16}")
    operands = "{d:y}, {0:y}, {0:x}, 1"
    b.either_domain("SUBV_BROADCAST", 16, twins("insert?128"), operands, [{0: (0, 0)}])
    b.permutes[-1].folds = 0
    operands = "{d:y}, {0:y}, {1:x/16}, 1"
    b.either_domain("VINSERT128", 16, twins("insert?128"), operands, [{0: (0, 2)}])
    halves = [choice(2, half, 4 * half, range(4)) for half in (0, 1)]
    halves = [
        {**f, 8 << 4 * i: [ZERO if k == i else ELSEWHERE for k in (0, 1)]}
        for i, f in enumerate(halves)
    ]
    cost = 19 if b.has("xop", "xop") else 12
    b.either_domain("VPERM2X128", 16, twins("perm2?128"), WITH_IMMEDIATE, halves, cost)
    if b.has("avx2"):
        quads = [choice(4, lane, 2 * lane, range(4)) for lane in range(4)]
        b.either_domain("VPERMI", 8, ("permq", "permpd"), BY_IMMEDIATE, quads, cost=11)
