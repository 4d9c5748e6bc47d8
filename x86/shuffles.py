"""The permuting instructions, by the bytes that they pick. The search does the rest."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

from dag import ops
from dag.attributes import Permutation
from dag.byte_shuffles import zero_bytes
from dag.graph import Dag
from dag.node import ZERO, Node, Op
from dag.types import CHAIN, f32, i8
from isel.patterns import ADDRESS, ANY, accesses
from isel.shuffles.catalog import ELSEWHERE, Catalog, Field, Permute, Step, permute_op
from isel.shuffles.masks import Mask, in_units, of_units, stays_within, unfolded
from x86 import nodes
from x86.registers import XMM, YMM
from x86.table import BINARY, UNARY, Table

_SIZES = {1: "b", 2: "w", 4: "d", 8: "q"}
_BY_IMMEDIATE, _WITH_IMMEDIATE = f"{UNARY}, {{1}}", f"{BINARY}, {{2}}"
_SHIFT = "{d:v}, {0:v!}, {1}"
Units = Mapping[int, Sequence[int]]
"""A field, in units and not in bytes."""
_XMM_BYTES, _YMM_BYTES = XMM // 8, YMM // 8


@cache
def _node(name: str) -> Op:
    return permute_op(f"X86ISD::{name}")


def _choice(lanes: int, position: int, shift: int, sources: Iterable[int]) -> Units:
    """A field that picks one unit."""
    return {
        number << shift: [source if lane == position else ELSEWHERE for lane in range(lanes)]
        for number, source in enumerate(sources)
    }


def _blend_fields(lanes: int) -> list[Units]:
    return [_choice(lanes, lane, lane, (lane, lanes + lane)) for lane in range(lanes)]


def _in_place(mask: Mask) -> bool:
    return stays_within(mask, 1)


class _Builder:
    def __init__(self, table: Table, width: int) -> None:
        self.table, self.width = table, width
        self.permutes: list[Permute] = []

    def has(self, feature: str, wide: str = "avx2") -> bool:
        return feature in self.table.features and (
            self.width == _XMM_BYTES or wide in self.table.features
        )

    def add(
        self,
        name: str,
        unit: int,
        asm: str,
        fields: Sequence[Units] = (),
        cost: int = 10,
        float_asm: str | None = None,
        accepts: Callable[[Mask], bool] | None = None,
        control: Callable[[Mask], Iterable[int]] | None = None,
    ) -> None:
        """Fields for 16 bytes are repeated in the upper half. `control` gives the lanes of the
        constant that steers the instruction."""
        op, operands = _node(name), sum(f"{{{leaf}:" in asm for leaf in range(3))
        types = [i8.with_lanes(self.width), f32.with_size(8 * self.width)]
        for type_, text in zip(types, filter(None, (asm, float_asm))):
            self.table.sse(
                (op, *[ANY] * operands), type_, text, immediate=lambda n: n.permutation.immediate
            )

        def build(dag: Dag, step: Step, sources: list[Node], is_float: bool) -> Node:
            if control is not None:
                sources = [*sources, dag.constant(types[0].recut(8 * unit), control(step.mask))]
            attr = Permutation(step.mask, unit, step.immediate)
            return dag.node(op, types[is_float and float_asm is not None], *sources, attr=attr)

        in_bytes = [self.field(unit, options) for options in fields]
        permute = self.permute(name, operands - bool(control), cost, build, in_bytes, accepts)
        permute.overwrites &= "!" in asm
        if control is None and (memory := re.search(r"\{(\d):\w?/", asm)):
            permute.folds = int(memory[1])

    def permute(
        self,
        name: str,
        operands: int,
        cost: int,
        build: Callable[[Dag, Step, list[Node], bool], Node],
        fields: Sequence[Field] = (),
        accepts: Callable[[Mask], bool] | None = None,
        needs_zero: frozenset[int] = frozenset(),
    ) -> Permute:
        overwrites = "avx" not in self.table.features
        self.permutes.append(
            Permute(name, operands, cost, build, fields, accepts, needs_zero, overwrites)
        )
        return self.permutes[-1]

    def field(self, unit: int, options: Units) -> Field:
        masks = {bits: of_units(unit, units) for bits, units in options.items()}
        return {
            bits: m if len(m) == self.width else unfolded(m, _XMM_BYTES)
            for bits, m in masks.items()
        }

    def either_domain(
        self,
        name: str,
        unit: int,
        names: tuple[str, str],
        operands: str,
        fields: Sequence[Units],
        cost: int = 10,
    ) -> None:
        """Before AVX2, only the floating-point twin has a 256-bit form."""
        asm, float_asm = (f"{mnemonic} {operands}" for mnemonic in names)
        self.add(name, unit, asm if self.has("sse2") else float_asm, fields, cost, float_asm)


def catalog(table: Table, width: int) -> Catalog:
    """Also adds the rows of these instructions to the table."""
    builder = _Builder(table, width)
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
    ):
        add(builder)
    if width == _YMM_BYTES:
        # The processors with XOP work on one half at a time.
        for permute in builder.permutes if "xop" in table.features else ():
            permute.cost += 1
        _across_halves(builder)
        return Catalog(
            width, builder.permutes, [(16, 8), (16, 4)] if builder.has("avx2") else [(16, 16)]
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


def _loads_low_half(b: _Builder, name: str, immediate: int, kept: int) -> None:
    """`movlps`, for a node that keeps the upper half of one operand."""
    asm = f"movlps {{d:x}}, {{{kept}:x!}}, {{{1 - kept}:/8}}"
    for type_ in (i8.with_lanes(16), f32.with_lanes(4)) if b.width == _XMM_BYTES else ():
        b.table.sse(
            (_node(name), ANY, ANY), type_, asm, when=lambda x: x.permutation.immediate == immediate
        )


def _blends(b: _Builder) -> None:
    if b.has("sse4.1", "avx"):
        _loads_low_half(b, "BLENDI", 0b0011, kept=0)
        _loads_low_half(b, "BLENDI", 0b1100, kept=1)
        names = ("pblendd" if b.has("avx2") else "blendps", "blendps")
        b.either_domain("BLENDI", 4, names, _WITH_IMMEDIATE, _blend_fields(b.width // 4), cost=9)
    if b.has("sse4.1"):
        b.add("PBLENDW", 2, f"pblendw {_WITH_IMMEDIATE}", _blend_fields(8))
    if b.width == _YMM_BYTES:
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
            bits | lane << 4: units for bits, units in _choice(4, lane, 6, range(4, 8)).items()
        }
        zeros = [_choice(4, other, other, (other, ZERO)) for other in range(4) if other != lane]
        if lane == 0:
            pattern, asm = (_node("INSERTPS"), ANY, ANY), "insertps {d:x}, {0:x!}, {1:/4}, {2}"
            b.table.sse(pattern, i8.with_lanes(16), asm, immediate=_first_lane_only)
        rows = len(b.table.rows)
        b.add("INSERTPS", 4, "insertps {d:x}, {0:x!}, {1:x}, {2}", [insert, *zeros], cost=11)
        b.permutes[-1].folds = 1
        del b.table.rows[rows + (lane == 0) :]


def _first_lane_only(node: Node) -> int | None:
    """From memory, `insertps` reads one float, whatever the immediate says."""
    return node.permutation.immediate if node.permutation.immediate < 64 else None


def _unpacks(b: _Builder) -> None:
    if b.width == _XMM_BYTES:
        for type_ in (i8.with_lanes(16), f32.with_lanes(4)):
            asm = "movhps {d:x}, {0:x!}, {1:/8}"
            b.table.sse((_node("PUNPCKLQDQ"), ANY, ANY), type_, asm, immediate=lambda _: 0)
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


def _immediates(b: _Builder) -> None:
    # Without VEX, an instruction that leaves its source alone may save a copy.
    copying = 10 if b.has("avx", "avx") else 9
    dwords = [_choice(4, lane, 2 * lane, range(4)) for lane in range(4)]
    names = ("pshufd", "permilps" if b.has("avx", "avx") else "pshufd")
    b.either_domain("PSHUFD", 4, names, _BY_IMMEDIATE, dwords, copying)
    b.permutes.insert(0, b.permutes.pop())
    for name, start in (("pshuflw", 0), ("pshufhw", 4)) if b.has("sse2") else ():
        words = [_choice(8, start + lane, 2 * lane, range(start, start + 4)) for lane in range(4)]
        kept = {0: [lane if lane // 4 != start // 4 else ELSEWHERE for lane in range(8)]}
        b.add(name.upper(), 2, f"{name} {_BY_IMMEDIATE}", [*words, kept], copying)
    halves = [
        _choice(4, lane, 2 * lane, range(lane // 2 * 4, lane // 2 * 4 + 4)) for lane in range(4)
    ]
    # With XOP, one vpperm is preferred to a pair that has one of these in it.
    two_sources = 12 if b.has("xop") else 10
    b.add("SHUFP", 4, f"shufps {_WITH_IMMEDIATE}", halves, two_sources)
    if b.width == _YMM_BYTES:
        quads = [_choice(4, i, i, (i % 2 * 4 + i // 2 * 2 + k for k in (0, 1))) for i in range(4)]
        b.add("SHUFPD", 8, f"shufpd {_WITH_IMMEDIATE}", quads)
    if b.has("ssse3"):
        rotations = {n: [(16 + n + byte) % 32 for byte in range(16)] for n in range(1, 16)}
        b.add("PALIGNR", 1, f"palignr {_WITH_IMMEDIATE}", [rotations], two_sources)


def _shifts(b: _Builder) -> None:
    if not b.has("sse2"):
        return
    for size, kind in ((2, "w"), (4, "d"), (8, "q"), (16, "dq")):
        for name, direction in (("psll", -1), ("psrl", 1)):
            options = {
                n * (1 if size == 16 else 8): [
                    byte + direction * n if 0 <= byte % size + direction * n < size else ZERO
                    for byte in range(16)
                ]
                for n in range(1, size)
            }
            b.add(f"{name}{kind}".upper(), 1, f"{name}{kind} {_SHIFT}", [options])


def _rotations(b: _Builder) -> None:
    for size in (2, 4, 8) if b.has("xop") and b.width == _XMM_BYTES else ():
        options = {
            8 * n: [byte - byte % size + (byte - n) % size for byte in range(16)]
            for n in range(1, size)
        }
        name = f"prot{_SIZES[size]}"
        b.add(name.upper(), 1, f"{name} {_BY_IMMEDIATE}", [options], cost=11)


def _extensions(b: _Builder) -> None:
    for unit, kind in _SIZES.items():
        lanes = b.width // unit
        for size in (size for size in _SIZES if size > unit and b.has("sse4.1")):
            ratio, name = size // unit, f"pmovzx{kind}{_SIZES[size]}"
            field = {0: [ZERO if lane % ratio else lane // ratio for lane in range(lanes)]}
            b.add(name.upper(), unit, f"{name} {{d:v}}, {{0:x/{b.width // ratio}}}", [field])
        if b.has("avx2") and (unit < 4 or b.width == _YMM_BYTES):
            operands = f"{{d:v}}, {{0:x/{unit}}}"
            twin = f"broadcasts{'s' if unit == 4 else 'd'} {operands}" if unit >= 4 else None
            name = f"pbroadcast{kind}"
            b.add(name.upper(), unit, f"{name} {operands}", [{0: [0] * lanes}], float_asm=twin)


def _packs(b: _Builder) -> None:
    for unit, feature in ((1, "sse2"), (2, "sse4.1")):

        def build(dag: Dag, step: Step, sources: list[Node], _: bool, unit: int = unit) -> Node:
            wide = (source.recut(16 * unit) for source in sources)
            return dag.node(nodes.PACKUS, sources[0].type.recut(8 * unit), *wide)

        if b.has(feature):
            field = b.field(unit, {0: range(0, 32 // unit, 2)})
            upper = frozenset(byte for byte in range(2 * b.width) if byte // unit % 2)
            b.permute("PACKUS", 2, 10, build, [field], needs_zero=upper)


def _signed_packs(b: _Builder) -> None:
    """Before `packusdw`, words are sign-extended in place so that `packssdw` keeps them."""
    for half, cost in ((1, 30), (0, 48)) if not b.has("sse4.1") and b.width == _XMM_BYTES else ():

        def build(dag: Dag, step: Step, sources: list[Node], _: bool, half: int = half) -> Node:
            moved = (dag.freeze(x).recut(32) << 16 * (1 - half) for x in sources)
            return dag.node(nodes.PACKSS, sources[0].type.recut(16), *(x.sra(16) for x in moved))

        b.permute("PACKSS", 2, cost, build, [b.field(2, {0: range(half, 16, 2)})])


def _steered(b: _Builder) -> None:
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

    b.permute("AND", 1, 18 if is_bulldozer else 12, keep, accepts=_in_place)
    b.permute("AND-OR", 2, 32, keep, accepts=_in_place)
    if b.has("ssse3"):
        b.add(
            "PSHUFB", 1, f"pshufb {BINARY}", cost=21 if is_bulldozer else 13,
            accepts=lambda mask: stays_within(mask, 16),
            control=lambda mask: (entry % 16 if entry >= 0 else 128 for entry in mask),
        )  # fmt: skip
    if b.has("avx"):
        b.add(
            "PBLENDVB", 1, "pblendvb {d:v}, {0:v}, {1:v/v}, {2:v}", cost=24,
            accepts=lambda mask: _in_place(mask) and ZERO not in mask,
            control=lambda mask: (-(entry >= width) for entry in mask),
        )  # fmt: skip
    if b.has("xop") and width == _XMM_BYTES:
        b.add(
            "VPPERM", 1, "pperm {d:v}, {0:v}, {1:v}, {2:v/v}", cost=21,
            accepts=lambda mask: True,
            control=lambda mask: (entry if entry >= 0 else 128 for entry in mask),
        )  # fmt: skip
    if width == _YMM_BYTES:
        b.add(
            "VPERMILPV", 4, f"permilps {BINARY}", cost=12,
            accepts=lambda mask: moves_dwords(mask) and stays_within(mask, 16),
            control=dwords,
        )  # fmt: skip
    if b.has("xop", "xop") and width == _YMM_BYTES:
        b.add(
            "VPERMIL2", 4, "permil2ps {d:v}, {0:v}, {1:v}, {2:v/v}, 2", cost=23,
            accepts=lambda mask: in_units(mask, 4) is not None and stays_within(mask, 16),
            control=two_source_selectors,
        )  # fmt: skip
        b.add(
            "PCMOV", 1, "pcmov {d:v}, {0:v}, {1:v}, {2:v/v}", cost=23,
            accepts=lambda mask: _in_place(mask) and ZERO not in mask,
            control=lambda mask: (-(entry < width) for entry in mask),
        )  # fmt: skip
    if b.has("avx2") and width == _YMM_BYTES:
        asm = "{d:v}, {1:v}, {0:v/v}"
        b.add("VPERMV", 4, f"permd {asm}", (), 22, f"permps {asm}", moves_dwords, dwords)


def _across_halves(b: _Builder) -> None:
    def twins(name: str) -> tuple[str, str]:
        return name.replace("?", "i"), name.replace("?", "f")

    b.add("ZERO_UPPER", 16, "movaps {d:x}, {0:x}", [{0: (0, ZERO)}], cost=7)
    b.either_domain("VEXTRACT128", 16, twins("extract?128"), "{d:x}, {0:y}, 1", [{0: (1, ZERO)}])
    asm = "extractf128 {1:/16}, {0:y}, 1"
    b.table.sse((ops.STORE, (_node("VEXTRACT128"), ANY), ADDRESS), CHAIN, asm, when=accesses(16))
    for type_ in (i8.with_lanes(32), f32.with_lanes(8)):
        b.table.sse((_node("SUBV_BROADCAST"), ANY), type_, "broadcastf128 {d:y}, {0:/16}")
    operands = "{d:y}, {0:y}, {0:x}, 1"
    b.either_domain("SUBV_BROADCAST", 16, twins("insert?128"), operands, [{0: (0, 0)}])
    b.permutes[-1].folds = 0
    operands = "{d:y}, {0:y}, {1:x/16}, 1"
    b.either_domain("VINSERT128", 16, twins("insert?128"), operands, [{0: (0, 2)}])
    halves = [_choice(2, half, 4 * half, range(4)) for half in (0, 1)]
    halves = [
        {**f, 8 << 4 * i: [ZERO if k == i else ELSEWHERE for k in (0, 1)]}
        for i, f in enumerate(halves)
    ]
    b.either_domain("VPERM2X128", 16, twins("perm2?128"), _WITH_IMMEDIATE, halves, cost=12)
    if b.has("avx2"):
        quads = [_choice(4, lane, 2 * lane, range(4)) for lane in range(4)]
        b.either_domain("VPERMI", 8, ("permq", "permpd"), _BY_IMMEDIATE, quads, cost=11)
