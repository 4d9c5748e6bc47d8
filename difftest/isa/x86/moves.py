"""Moves into, out of and between vector registers."""

from __future__ import annotations

import re

import bv
from bv import FALSE, Term
from difftest.isa.x86.control import move_string
from difftest.isa.x86.decoding import ADDRESS_SIZE
from difftest.isa.x86.operands import Memory, is_vector
from difftest.isa.x86.registers import OLDER_VECTORS, Register
from difftest.isa.x86.step import BLOCK, LANE_BITS, Definitions, Step
from difftest.isa.x86.vectors import convert_lanes, replace_lowest

define = Definitions()


@define("v?mov{aps,apd,dqa,ntps,ntpd,ntdq,ntdqa}")
def move_aligned(step: Step) -> None:
    step.write(step.destination, step.read(step.operands[1], aligned=True), aligned=True)


@define("v?mov{ups,upd,dqu} v?lddqu")
def move_unaligned(step: Step) -> None:
    step.write(step.destination, step.read(step.operands[1], aligned=False), aligned=False)


@define("v?mov{d,q} movnt{ss,sd}")
def move_lowest(step: Step) -> None:
    step.result(step.read(step.operands[1], step.lane))


@define("v?mov{ss,sd}")
def move_scalar(step: Step) -> None:
    if all(map(is_vector, step.operands)):
        replace_lowest(step, step.read(step.operands[-1], step.lane))
    elif any(map(is_vector, step.operands)):
        move_lowest(step)
    else:
        move_string(step)


@define("v?mov{l,h}{ps,pd}")
def move_half(step: Step) -> None:
    index = int(step.name[3] == "h")
    if isinstance(step.destination, Memory):
        step.result(bv.lanes(step.source(), 64)[index])
    else:
        _insert(step, index, step.read(step.operands[-1], 64))


def _insert(step: Step, index: int, value: Term) -> None:
    lanes = bv.lanes(step.read(step.operands[-2]), value.width)
    lanes[index % len(lanes)] = value
    step.result(bv.concat(lanes))


def _element_width(step: Step) -> int:
    if part := re.search(r"(32|64)x(\d)", step.name):
        return int(part[1]) * int(part[2])
    return BLOCK if step.name.endswith("128") else step.lane


@define("v?pinsr{b,w,d,q} vinsert{f,i}128")
def insert(step: Step) -> None:
    _insert(step, step.immediate, step.read(step.operands[-1], _element_width(step)))


@define("v?insertps")
def insert_float(step: Step) -> None:
    control, source = step.immediate, step.operands[-1]
    lanes = bv.lanes(step.read(step.operands[-2]), 32)
    if isinstance(source, Memory):
        lanes[control >> 4 & 3] = step.read(source, 32)
    else:
        lanes[control >> 4 & 3] = bv.lanes(step.read(source), 32)[control >> 6]
    step.result(bv.concat(x & 0 if control >> n & 1 else x for n, x in enumerate(lanes)))


@define("v?pextr{b,w,d,q} v?extractps vextract{f,i}128")
def extract(step: Step) -> None:
    lanes = bv.lanes(step.read(step.operands[1]), _element_width(step))
    step.result(lanes[step.immediate % len(lanes)])


@define("vpbroadcast{b,w,d,q} vbroadcast{ss,sd,f128,i128}")
def broadcast(step: Step) -> None:
    value = step.read(step.operands[1], _element_width(step))
    step.result(bv.concat([value] * (step.width // value.width)))


@define("v?pmov{s,z}x{bw,bd,bq,wd,wq,dq}")
def extend_lanes(step: Step) -> None:
    narrow, wide, is_signed = LANE_BITS[step.name[-2]], step.lane, step.name[4] == "s"
    convert_lanes(step, narrow, wide, lambda x: bv.extend(x, wide, is_signed))


@define("v?pmovmskb v?movmsk{ps,pd}")
def move_signs(step: Step) -> None:
    step.result(bv.concat(_signs(step.source(), step.lane)))


def _signs(vector: Term, lane: int) -> list[Term]:
    return [vector[end - 1] for end in range(lane, vector.width + 1, lane)]


@define("vzeroupper vzeroall")
def clear_registers(step: Step) -> None:
    for name in OLDER_VECTORS:
        kept = step.registers[name][:BLOCK] if step.name == "zeroupper" else FALSE
        step.registers[name] = bv.zext(kept, step.registers[name].width)


@define("vmaskmov{ps,pd} vpmaskmov{d,q}")
def move_masked(step: Step) -> None:
    size, processor = step.lane // 8, step.processor
    enabled = _signs(step.read(step.operands[1]), step.lane)
    places = [(step.address(bv.constant(n * size, 64)), when) for n, when in enumerate(enabled)]
    if isinstance(step.destination, Memory):
        for (address, when), value in zip(places, bv.lanes(step.source(), step.lane)):
            processor.store(address, value, when)
    else:
        step.result(bv.concat(bv.select(x, processor.load(at, size, x), 0) for at, x in places))


@define("v?maskmovdqu")
def store_masked_bytes(step: Step) -> None:
    """A processor is free to fault on a byte that is masked off."""
    if ADDRESS_SIZE in step.form.prefixes:
        step.refuse()
    (values, mask), start, processor = step.sources(2), step.registers["rdi"], step.processor
    touches_all = processor.assumed(FALSE)
    processor.store(start, processor.load(start, BLOCK // 8, touches_all), touches_all)
    for n, (value, when) in enumerate(zip(bv.lanes(values, 8), _signs(mask, 8))):
        processor.store(start + n, value, when)


@define("vpgather{d,q}{d,q} vgather{d,q}{ps,pd}")
def gather(step: Step) -> None:
    destination, memory, mask = step.operands
    assert isinstance(destination, Register) and isinstance(mask, Register)
    assert isinstance(memory, Memory)
    indices, scale = memory.terms[-1]
    if len({destination.whole, mask.whole, indices.whole}) < 3:
        step.processor.fault("trap")
        return
    index_width = LANE_BITS[step.name.partition("gather")[2][0]]
    lanes = []
    for old, when, index in zip(
        bv.lanes(step.read(destination), step.lane),
        _signs(step.read(mask), step.lane),
        bv.lanes(step.read(indices), index_width),
    ):
        address = step.address(bv.sext(index, 64) * scale)
        lanes.append(bv.select(when, step.processor.load(address, step.lane // 8, when), old))
    step.result(bv.concat(lanes))
    step.write(mask, FALSE)
