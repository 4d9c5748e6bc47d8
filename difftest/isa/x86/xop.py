"""AMD's XOP and SSE4A. What no processor has confirmed is `assumed`: see docs/emulator.md."""

from __future__ import annotations

import bv
from bv import FALSE, Term
from difftest.isa.x86.bits import low_bits
from difftest.isa.x86.floats import cleared_lanes, with_first_nan
from difftest.isa.x86.shuffles import index_in_block
from difftest.isa.x86.step import LANE_BITS, Definitions, Step
from difftest.isa.x86.vectors import by_blocks, by_lanes, is_scalar, whole

define = Definitions()

define("vpcmov")(whole(3)(lambda step, a, b, mask: a & mask | b & ~mask))


@define("vpperm")
@whole(3)
def permute_bytes(step: Step, a: Term, b: Term, selectors: Term) -> Term:
    """A selector's top bits ask for the byte, its reversal, zero or its sign. Bit 5 inverts."""
    entries, results = bv.lanes(a, 8) + bv.lanes(b, 8), []
    for selector in bv.lanes(selectors, 8):
        byte = bv.pick(selector[:5], entries)
        ways = [byte, bv.reverse(byte, 1), bv.constant(0, 8), bv.repeat(byte[7], 8)]
        results.append(bv.pick(selector[6:], ways) ^ bv.repeat(selector[5], 8))
    return bv.concat(results)


@define("vpermil2{ps,pd}")
@by_blocks(3)
def permute_two_sources(step: Step, a: Term, b: Term, selectors: Term, block: int) -> Term:
    """Bit 2 of a selector picks the source. Bit 3 can clear the lane, if the immediate lets it."""
    entries, results = bv.lanes(a, step.lane) + bv.lanes(b, step.lane), []
    for selector in bv.lanes(selectors, step.lane):
        clears = selector[3] ^ step.immediate & 1 if step.immediate & 2 else FALSE
        index = bv.concat([index_in_block(selector), selector[2]])
        results.append(bv.select(clears, 0, bv.pick(index, entries)))
    return bv.concat(results)


@define("vpcom{,u}{b,w,d,q}")
@by_lanes(2)
def compare(step: Step, a: Term, b: Term) -> Term:
    less, predicate = bv.ult if step.name[4] == "u" else bv.slt, step.immediate & 7
    if predicate < 4:
        holds = less(a, b) if predicate in (0, 3) else less(b, a)
    else:
        holds = bv.eq(a, b) if predicate < 6 else FALSE
    return bv.repeat(holds ^ predicate & 1, a.width)


def _is_within_lane(count: Term) -> Term:
    return bv.ult(count + (count.width - 1), 2 * count.width - 1)


def _rotated(step: Step, x: Term, count: Term) -> Term:
    """Every reading of a large count gives the same, since only its low bits matter."""
    return bv.funnel_left(x, x, bv.urem(count, x.width))


@by_lanes(1)
def _rotate_by_immediate(step: Step, x: Term) -> Term:
    return _rotated(step, x, bv.sext(bv.constant(step.immediate, 8), x.width))


@define("vprot{b,w,d,q}")
def rotate(step: Step) -> None:
    (_rotate_by_immediate if step.form.immediates else by_lanes(2)(_rotated))(step)


@define("vpsh{l,a}{b,w,d,q}")
@by_lanes(2)
def shift(step: Step, x: Term, count: Term) -> Term:
    """The count is the lane's low byte, and a negative one shifts right."""
    byte = count[:8]
    right = bv.ashr(x, -byte) if step.name[3] == "a" else x >> -byte
    return step.assumed_unless(_is_within_lane(count), bv.select(byte[7], right, x << byte))


@define("vphadd{,u}{bw,bd,bq,wd,wq,dq} vphsub{bw,wd,dq}")
@by_lanes(1)
def combine_neighbours(step: Step, x: Term) -> Term:
    is_signed = not step.name.startswith("phaddu")
    parts = [bv.extend(part, x.width, is_signed) for part in bv.lanes(x, LANE_BITS[step.name[-2]])]
    return bv.total(parts) if "add" in step.name else parts[0] - parts[1]


def _accumulated(step: Step, addend: Term, *factors: tuple[Term, Term]) -> Term:
    saturates, width = "css" in step.name, addend.width
    if saturates and width == 64:
        [(a, b)] = factors
        return bv.add_saturated(bv.sext(a, 64) * bv.sext(b, 64), addend, True)
    room = width << saturates
    products = (bv.sext(a, room) * bv.sext(b, room) for a, b in factors)
    total = bv.total([bv.sext(addend, room), *products])
    return bv.saturate(total, width, True, True) if saturates else total


define("vpmacs{,s}{ww,dd}")(by_lanes(3)(lambda step, a, b, c: _accumulated(step, c, (a, b))))


@define("vpmacs{,s}dq{l,h}")
@by_lanes(3, lane=64)
def accumulate_doublewords(step: Step, a: Term, b: Term, addend: Term) -> Term:
    half = step.name.endswith("h")
    return _accumulated(step, addend, (bv.lanes(a, 32)[half], bv.lanes(b, 32)[half]))


@define("vpmacs{,s}wd")
@by_lanes(3)
def accumulate_odd_words(step: Step, a: Term, b: Term, addend: Term) -> Term:
    return step.processor.assumed(_accumulated(step, addend, (a[16:], b[16:])))


@define("vpmadcs{,s}wd")
@by_lanes(3)
def accumulate_pairs(step: Step, a: Term, b: Term, addend: Term) -> Term:
    """Only one pair of products overflows before the addend is reached."""
    total = _accumulated(step, addend, (a[:16], b[:16]), (a[16:], b[16:]))
    if step.name == "pmadcswd":
        return total
    return step.assumed_unless(bv.ne(a, 0x8000_8000) | bv.ne(b, 0x8000_8000), total)


def _fraction(step: Step, x: Term) -> Term:
    size = bv.fsub(x, bv.fround(x, "trunc"))
    fraction = with_first_nan(bv.concat([size[:-1], x[-1]]), x)
    return step.assumed_unless(~bv.is_infinite(x), fraction)


@define("vfrcz{ps,pd,ss,sd}")
def fraction(step: Step) -> None:
    if is_scalar(step):
        x = step.read(step.operands[1], step.lane)
        step.result(bv.concat([_fraction(step, x), cleared_lanes(step)]))
    else:
        by_lanes(1)(_fraction)(step)


@define("extrq insertq")
def move_field(step: Step) -> None:
    """A length of 0 means 64. A field past bit 63 is undefined, as is the upper half."""
    if len(step.operands) == 1 and step.form.encoding[-3] & 0x38:
        step.refuse()  # Capstone ignores the bits of the opcode that are in ModRM
    old, source = step.read(step.destination, 64), step.read(step.operands[-1])
    if step.form.immediates:
        length, start = (bv.constant(each, 6) for each in step.form.immediates)
    else:
        control = bv.lanes(source, 64)[step.name == "insertq"]
        length, start = control[:6], control[8:14]
    count = bv.zext(length - 1, 8) + 1
    if step.name == "extrq":
        new = low_bits(old >> start, count)
    else:
        field = low_bits(bv.constant(-1, 64), count) << start
        new = old & ~field | source[:64] << start & field
    new = step.assumed_unless(bv.ule(count + bv.zext(start, 8), 64), new)
    step.result(bv.concat([new, step.processor.unspecified(64)]))
