"""Instructions that only rearrange lanes."""

from __future__ import annotations

import bv
from bv import Term
from difftest.isa.x86.step import BLOCK, LANE_BITS, Definitions, Step
from difftest.isa.x86.vectors import by_blocks, by_lanes, chosen, whole

define = Definitions()


@define("v?punpck{l,h}{bw,wd,dq,qdq} v?unpck{l,h}{ps,pd}")
@by_blocks(2)
def interleave(step: Step, a: Term, b: Term, block: int) -> Term:
    suffix = step.name.partition("unpck")[2]
    lane = LANE_BITS[suffix[1]] if step.name.startswith("p") else step.lane
    a, b = (x[:64] if suffix[0] == "l" else x[64:] for x in (a, b))
    return bv.concat(x for pair in zip(bv.lanes(a, lane), bv.lanes(b, lane)) for x in pair)


define("v?movlhps")(whole(2)(lambda step, a, b: bv.concat([a[:64], b[:64]])))
define("v?movhlps")(whole(2)(lambda step, a, b: bv.concat([b[64:], a[64:]])))
define("v?movsldup")(by_lanes(1, lane=64)(lambda step, x: bv.concat([x[:32]] * 2)))
define("v?movshdup")(by_lanes(1, lane=64)(lambda step, x: bv.concat([x[32:]] * 2)))


@define("v?movddup")
def duplicate_doubles(step: Step) -> None:
    """The 128-bit form reads only 64."""
    lanes = bv.lanes(step.read(step.operands[1], 64 if step.width == BLOCK else step.width), 64)
    step.result(bv.concat(x for even in lanes[::2] for x in (even, even)))


def _four_of(vector: Term, control: int) -> Term:
    return bv.concat(chosen(bv.lanes(vector, vector.width // 4), control, 2, 4))


@define("v?pshufd")
@by_blocks(1)
def shuffle_doublewords(step: Step, x: Term, block: int) -> Term:
    return _four_of(x, step.immediate)


@define("v?pshuf{l,h}w")
@by_blocks(1)
def shuffle_words(step: Step, x: Term, block: int) -> Term:
    halves, which = bv.lanes(x, 64), step.name == "pshufhw"
    halves[which] = _four_of(halves[which], step.immediate)
    return bv.concat(halves)


@define("vperm{q,pd}")
def permute_quadwords(step: Step) -> None:
    """An immediate serves each 256 bits."""
    if step.form.immediates:
        by_lanes(1, lane=256)(lambda step, x: _four_of(x, step.immediate))(step)
    else:
        permute(step)


@define("v?shuf{ps,pd}")
@by_blocks(2)
def shuffle_floats(step: Step, a: Term, b: Term, block: int) -> Term:
    if step.lane == 32:
        return bv.concat([_four_of(a, step.immediate)[:64], _four_of(b, step.immediate)[64:]])
    control = step.immediate >> 2 * block
    return bv.concat([bv.lanes(a, 64)[control & 1], bv.lanes(b, 64)[control >> 1 & 1]])


@define("v?pshufb")
@by_blocks(2)
def shuffle_bytes(step: Step, table: Term, selectors: Term, block: int) -> Term:
    entries = bv.lanes(table, 8)
    return bv.concat(bv.select(x[7], 0, bv.pick(x[:4], entries)) for x in bv.lanes(selectors, 8))


def index_in_block(selector: Term) -> Term:
    """The bits of a `vpermil` selector that name a lane."""
    return selector[:2] if selector.width == 32 else selector[1]


@by_blocks(2)
def _permute_by_vector(step: Step, table: Term, selectors: Term, block: int) -> Term:
    entries = bv.lanes(table, step.lane)
    return bv.concat(bv.pick(index_in_block(x), entries) for x in bv.lanes(selectors, step.lane))


@by_blocks(1)
def _permute_by_immediate(step: Step, x: Term, block: int) -> Term:
    if step.lane == 32:
        return _four_of(x, step.immediate)
    return bv.concat(chosen(bv.lanes(x, 64), step.immediate >> 2 * block, 1, 2))


@define("vpermil{ps,pd}")
def permute_within_blocks(step: Step) -> None:
    (_permute_by_immediate if step.form.immediates else _permute_by_vector)(step)


@define("vperm{d,ps}")
@whole(2)
def permute(step: Step, selectors: Term, table: Term) -> Term:
    return looked_up(selectors, bv.lanes(table, step.lane))


def looked_up(selectors: Term, entries: list[Term]) -> Term:
    bits = len(entries).bit_length() - 1
    return bv.concat(bv.pick(x[:bits], entries) for x in bv.lanes(selectors, entries[0].width))


@define("vperm2{f,i}128")
@whole(2)
def permute_blocks(step: Step, a: Term, b: Term) -> Term:
    entries = (bv.lanes(a, BLOCK) + bv.lanes(b, BLOCK)) * 2 + [bv.constant(0, BLOCK)] * 8
    return bv.concat(chosen(entries, step.immediate, 4, 2))


@define("v?palignr")
@by_blocks(2)
def align(step: Step, high: Term, low: Term, block: int) -> Term:
    return (bv.concat([low, high]) >> 8 * step.immediate)[:BLOCK]


define("v?pslldq")(by_blocks(1)(lambda step, x, block: x << 8 * step.immediate))
define("v?psrldq")(by_blocks(1)(lambda step, x, block: x >> 8 * step.immediate))


@define("v?blend{ps,pd} v?pblendw vpblendd")
@whole(2)
def blend(step: Step, a: Term, b: Term) -> Term:
    columns = zip(bv.lanes(a, step.lane), bv.lanes(b, step.lane))
    return bv.concat(pair[step.immediate >> n % 8 & 1] for n, pair in enumerate(columns))


@define("v?blendv{ps,pd} v?pblendvb")
@by_lanes(3)
def blend_by_signs(step: Step, a: Term, b: Term, mask: Term) -> Term:
    return bv.select(mask[-1], b, a)
