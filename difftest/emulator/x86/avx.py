"""What AVX and AVX2 add that has no SSE twin."""

from __future__ import annotations

import re

from difftest.emulator.x86.emitter import LANE_BYTES, Emitter, Rules, spell
from difftest.emulator.x86.operands import Operand, parse_operand, vector_register
from difftest.emulator.x86.scratch import (
    RESULT,
    A,
    B,
    C,
    accumulator,
    extend,
    lane,
    splat,
)

RULES = Rules()


@RULES.add("vzeroupper vzeroall")
def zero_registers(e: Emitter) -> None:
    halves = (0, 1) if e.name == "zeroall" else (1,)
    e.emit("pxor xmm0, xmm0")
    e.emit(*(f"movups {vector_register(n).half(half)}, xmm0" for n in range(16) for half in halves))


@RULES.add(spell("vpbroadcast", "b w d q"), "vbroadcastss vbroadcastsd")
def broadcast(e: Emitter) -> None:
    size = e.lane_bytes
    e.load("xmm1", e.source.resized(size))
    e.emit(splat("xmm2", int.from_bytes(range(size), "little"), size), "pshufb xmm1, xmm2")
    e.write("xmm1", "xmm1")


@RULES.add("vbroadcastf128 vbroadcasti128")
def broadcast_half(e: Emitter) -> None:
    e.by_halves([e.source], "")


@RULES.add("vextractf128 vextracti128")
def extract_half(e: Emitter) -> None:
    e.by_halves([e.source.half(e.immediate & 1)], "")


@RULES.add("vinsertf128 vinserti128")
def insert_half(e: Emitter) -> None:
    e.by_halves(e.sources(2), lambda half: "movaps xmm1, xmm2" * (half == e.immediate & 1))


@RULES.add("vperm2f128 vperm2i128")
def permute_halves(e: Emitter) -> None:
    def pick(half: int) -> str:
        selector = e.immediate >> 4 * half
        return "pxor xmm1, xmm1" if selector & 8 else f"movups xmm1, {A.half(selector & 3)}"

    e.spill(e.sources(2))
    e.by_halves([], pick)


@RULES.add("vpermq vpermpd")
def permute_quadwords(e: Emitter) -> None:
    def pick(half: int) -> str:
        low, high = (A.part(8 * (e.immediate >> 4 * half + shift & 3), 8) for shift in (0, 2))
        return f"movq xmm1, {low}; movhps xmm1, {high}"

    e.spill([e.source])
    e.by_halves([], pick)


@RULES.add("vpermd vpermps")
def permute_doublewords(e: Emitter) -> None:
    e.by_lanes(e.sources(2), 4, f"mov eax, {lane(A, 4)}; and eax, 7; mov eax, {lane(B, 4, 'rax')}")


def index_within_half(selectors: Operand, size: int) -> str:
    """Sets rax to the lane of its own half that lane rsi of a `vpermil` selector picks."""
    lanes = 16 // size
    return (
        f"mov eax, {lane(selectors, size).resized(4)}; shr eax, {size // 8}; and eax, {lanes - 1};"
        f"mov ecx, esi; and ecx, {lanes}; add eax, ecx"
    )


@RULES.add("vpermilps vpermilpd")
def permute_within_halves(e: Emitter) -> None:
    size = e.lane_bytes
    if not e.immediates:
        pick = extend("rax", lane(A, size, "rax"), signed=False)
        e.by_lanes(e.sources(2), size, index_within_half(B, size), pick)
    elif size == 4:
        e.by_halves([e.source], f"movaps xmm2, xmm1; pshufd xmm1, xmm2, {e.immediate}")
    else:
        e.by_halves(
            [e.source],
            lambda half: f"movaps xmm2, xmm1; shufpd xmm1, xmm2, {e.immediate >> 2 * half}",
        )


@RULES.add("vpblendd")
def blend_doublewords(e: Emitter) -> None:
    e.by_halves(e.sources(2), lambda half: f"blendps xmm1, xmm2, {e.immediate >> 4 * half}")


def shift_by_rcx(operation: str) -> str:
    """Shifts rax by any count: past 63, everything is shifted out."""
    return (
        f"cmp rcx, 64; jb .{operation}; {operation} rax, 1; mov ecx, 63;"
        f".{operation}:; {operation} rax, cl"
    )


@RULES.add("vpsllvd vpsllvq vpsrlvd vpsrlvq vpsravd")
def shift_each_lane(e: Emitter) -> None:
    size, operation = e.lane_bytes, {"sll": "shl", "srl": "shr", "sra": "sar"}[e.name[1:4]]
    e.by_lanes(
        e.sources(2),
        size,
        extend("rax", lane(A, size), signed=operation == "sar"),
        extend("rcx", lane(B, size), signed=False),
        shift_by_rcx(operation),
    )


def _if_enabled(size: int, to: Operand, source: Operand) -> str:
    """Copies a lane if its mask in A is set. Otherwise it touches neither operand."""
    value = accumulator(size)
    return f"cmp {lane(A, size)}, 0; jns .next; mov {value}, {source}; mov {to}, {value}"


def _store_masked(e: Emitter, size: int, mask: Operand, values: Operand, to: Operand) -> None:
    e.spill([mask, values])
    element = Operand("memory", size, f"rdi + rsi*{size}")
    e.each_lane(mask.size // size, _if_enabled(size, element, lane(B, size)), address=to)


@RULES.add("vmaskmovps vmaskmovpd vpmaskmovd vpmaskmovq")
def move_masked(e: Emitter) -> None:
    size, mask = e.lane_bytes, e.operands[1]
    if e.destination.kind == "memory":
        _store_masked(e, size, mask, e.source, e.destination)
        return
    e.spill([mask])
    e.clear_result()
    element = Operand("memory", size, f"rdi + rsi*{size}")
    e.each_lane(mask.size // size, _if_enabled(size, lane(RESULT, size), element), address=e.source)
    e.write_result()


@RULES.add_with_vex("maskmovdqu")
def store_masked_bytes(e: Emitter) -> None:
    _store_masked(e, 1, e.source, e.destination, Operand("memory", 16, "rdi"))


@RULES.add(spell("vpgatherd vpgatherq", "d q"), spell("vgatherd vgatherq", "ps pd"))
def gather(e: Emitter) -> None:
    destination, memory, mask = e.operands
    base, index_name, scale = re.split(r"(?: \+ )?([xy]mm\d+)\*?", memory.registers)
    indices = parse_operand(index_name)
    assert indices is not None
    if len({destination.value, mask.value, indices.value}) < 3:
        e.trap()
        return
    size, index_size = e.lane_bytes, LANE_BYTES[e.name.partition("gather")[2][0]]
    e.spill([mask, indices, destination])
    e.clear_result()
    e.each_lane(
        min(destination.size // size, indices.size // index_size),
        extend("rax", lane(C, size), signed=False),
        f"mov {lane(RESULT, size)}, {accumulator(size)}",
        extend("rcx", lane(B, index_size), signed=True),
        _if_enabled(size, lane(RESULT, size), Operand("memory", size, f"rdi + rcx*{scale or 1}")),
        address=memory._replace(registers=base),
    )
    e.write_result()
    e.emit("pxor xmm1, xmm1")
    e.write("xmm1", "xmm1", to=mask)
