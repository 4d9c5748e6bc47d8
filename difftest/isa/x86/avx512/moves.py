"""Moves and permutations."""

from __future__ import annotations

from collections.abc import Iterator

import bv
from bv import FALSE, Term
from difftest.isa.x86 import moves, shuffles
from difftest.isa.x86.avx512.step import MaskedStep
from difftest.isa.x86.operands import Memory
from difftest.isa.x86.registers import Register
from difftest.isa.x86.step import BLOCK, LANE_BITS, Definitions, Step
from difftest.isa.x86.vectors import by_lanes, chosen, convert_lanes, whole

define = Definitions()

_PARTS = "{f,i}{32x4,64x2,32x8,64x4}"

define("vmovdqa{32,64}")(moves.move_aligned)
define("vmovdqu{8,16,32,64}")(moves.move_unaligned)
define(f"vinsert{_PARTS}")(moves.insert)
define(f"vextract{_PARTS}")(moves.extract)
define(f"vbroadcast{_PARTS} vbroadcast{{f,i}}32x2")(moves.broadcast)
define("vperm{b,w}")(shuffles.permute)


@define("vpmov{,s,us}{wb,db,dw,qb,qw,qd}")
def narrow(step: Step) -> None:
    kind, width = step.name[4:-2], step.lane

    def narrowed(x: Term) -> Term:
        return bv.saturate(x, width, kind == "s", kind == "s") if kind else x[:width]

    convert_lanes(step, LANE_BITS[step.name[-2]], width, narrowed)


@define("vpblendm{b,w,d,q} vblendm{ps,pd}")
def blend(step: Step) -> None:
    assert isinstance(step, MaskedStep) and step.form.evex is not None
    off, on = (bv.lanes(each, step.lane) for each in step.sources(2))
    off = [x & 0 for x in off] if step.form.evex.zeroes else off
    step.unmasked_result(bv.concat(map(bv.select, step.enabled(len(on)), on, off)))


@define("vperm{i,t}2{b,w,d,q,ps,pd}")
@whole(3)
def permute_two(step: Step, first: Term, second: Term, high: Term) -> Term:
    """The letter says whether the destination holds the indices or a table."""
    selectors, low = (first, second) if step.name[4] == "i" else (second, first)
    return shuffles.looked_up(selectors, bv.lanes(low, step.lane) + bv.lanes(high, step.lane))


@define("valign{d,q}")
@whole(2)
def align(step: Step, high: Term, low: Term) -> Term:
    return bv.concat([low, high])[step.immediate * step.lane % low.width :][: low.width]


@define("vshuf{f,i}{32x4,64x2}")
@whole(2)
def shuffle_blocks(step: Step, a: Term, b: Term) -> Term:
    """Each source fills half of the result, and an index has a bit for each block of a half."""
    half = a.width // BLOCK // 2
    low = chosen(bv.lanes(a, BLOCK), step.immediate, half, half)
    return bv.concat(low + chosen(bv.lanes(b, BLOCK), step.immediate >> half * half, half, half))


@define("vpmultishiftqb")
@by_lanes(2, lane=64)
def pick_bytes(step: Step, starts: Term, word: Term) -> Term:
    return bv.concat(bv.funnel_right(word, word, x[:6])[:8] for x in bv.lanes(starts, 8))


def _packed_addresses(step: Step, enabled: list[Term]) -> Iterator[tuple[Term, Term]]:
    address = step.address()
    for is_on in enabled:
        yield address, is_on
        address += bv.zext(is_on, 64) * (step.lane // 8)


def _count(enabled: list[Term], width: int) -> Term:
    return bv.total([bv.constant(0, width), *(bv.zext(each, width) for each in enabled)])


@define("vpcompress{b,w,d,q} vcompress{ps,pd}")
def compress(step: Step) -> None:
    assert isinstance(step, MaskedStep)
    lanes = bv.lanes(step.source(), step.lane)
    enabled = step.enabled(len(lanes))
    if isinstance(step.destination, Memory):
        for (address, is_on), lane in zip(_packed_addresses(step, enabled), lanes):
            step.processor.store(address, lane, is_on)
        return
    packed = kept = bv.lanes(step.kept(step.width), step.lane)
    for lane, is_on in zip(reversed(lanes), reversed(enabled)):
        packed = [bv.select(is_on, *pair) for pair in zip([lane, *packed], packed)]
    count = _count(enabled, len(lanes).bit_length())
    are_filled = (bv.ult(bv.constant(n, count.width), count) for n in range(len(lanes)))
    step.unmasked_result(bv.concat(map(bv.select, are_filled, packed, kept)))


@define("vpexpand{b,w,d,q} vexpand{ps,pd}")
def expand(step: Step) -> None:
    assert isinstance(step, MaskedStep)
    enabled = step.enabled(step.width // step.lane)
    if isinstance(step.operands[1], Memory):
        lanes = [step.load(at, step.lane, x) for at, x in _packed_addresses(step, enabled)]
    else:
        table = bv.lanes(step.source(), step.lane)
        lanes = [
            bv.pick(_count(enabled[:n], max(n.bit_length(), 1)), table[: n + 1])
            for n in range(len(table))
        ]
    step.result(bv.concat(lanes))


def _scattered(step: MaskedStep, memory: Memory, data: Register) -> list[tuple[Term, Term]]:
    """The address of each lane, and whether it is enabled. The mask is then cleared."""
    if step.mask is None:
        step.refuse()
    indices, scale = memory.terms[-1]
    width = LANE_BITS[step.name.removeprefix("p").removeprefix("gather").removeprefix("scatter")[0]]
    offsets = (bv.sext(index, 64) * scale for index in bv.lanes(step.read(indices), width))
    places = list(zip(map(step.address, offsets), step.enabled(data.width // step.lane)))
    step.registers[step.mask.whole] = bv.zext(FALSE, step.mask.width)
    return places


@define("vpgather{d,q}{d,q} vgather{d,q}{ps,pd}")
def gather(step: Step) -> None:
    if not isinstance(step, MaskedStep):
        moves.gather(step)
        return
    destination, memory = step.operands
    assert isinstance(destination, Register) and isinstance(memory, Memory)
    if destination.whole == memory.terms[-1][0].whole:
        step.processor.fault("trap")
        return
    places, kept = (
        _scattered(step, memory, destination),
        bv.lanes(step.read(destination), step.lane),
    )
    step.unmasked_result(
        bv.concat(
            bv.select(x, step.load(at, step.lane, x), old) for (at, x), old in zip(places, kept)
        )
    )


@define("vpscatter{d,q}{d,q} vscatter{d,q}{ps,pd}")
def scatter(step: Step) -> None:
    memory, source = step.operands
    assert isinstance(step, MaskedStep)
    assert isinstance(source, Register) and isinstance(memory, Memory)
    lanes = bv.lanes(step.read(source), step.lane)
    for (address, is_on), lane in zip(_scattered(step, memory, source), lanes):
        step.processor.store(address, lane, is_on)
