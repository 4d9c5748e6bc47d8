"""AMD's XOP and SSE4A. docs/emulator.md lists what is assumed where the references disagree."""

from __future__ import annotations

from difftest.emulator.x86.avx import index_within_half, shift_by_rcx
from difftest.emulator.x86.emitter import LANE_BYTES, Emitter, Rules, spell
from difftest.emulator.x86.scratch import (
    RESULT,
    A,
    B,
    C,
    accumulator,
    extend,
    lane,
    sign_bits,
)

RULES = Rules()


@RULES.add("vpcmov")
def select_bits(e: Emitter) -> None:
    e.by_halves(e.sources(3), "pand xmm1, xmm3; pandn xmm3, xmm2; por xmm1, xmm3")


@RULES.add("vpperm")
def permute_bytes(e: Emitter) -> None:
    """A selector's top bits ask for the byte, its reversal, zero or its sign. Bit 5 inverts."""
    e.by_lanes(
        e.sources(3),
        1,
        f"movzx edx, {lane(C, 1)}; mov eax, edx; and eax, 15; mov ecx, edx; and ecx, 16",
        f"lea eax, [rax + rcx*2]; movzx eax, {lane(A, 1, 'rax')}",
        "cmp edx, 0x40; jb .picked; cmp edx, 0x80; jb .reverse",
        "sar al, 7; cmp edx, 0xc0; jae .picked; xor eax, eax; jmp .picked",
        ".reverse:; mov edi, eax",
        *["shr edi, 1; adc eax, eax"] * 8,
        ".picked:; shl edx, 26; sar edx, 31; xor eax, edx",
    )


@RULES.add("vpermil2ps vpermil2pd")
def permute_two_sources(e: Emitter) -> None:
    """Bit 2 of a selector picks the source. Bit 3 can clear the lane, if the immediate lets it."""
    size = e.lane_bytes
    clears = e.immediate & 2
    e.by_lanes(
        e.sources(3),
        size,
        index_within_half(C, size),
        f"mov edx, {lane(C, size).resized(4)}; lea ecx, [rax + {32 // size}]",
        "test edx, 4; cmovne eax, ecx",
        extend("rax", lane(A, size, "rax"), signed=False),
        f"xor ecx, ecx; test edx, 8; cmov{'e' if e.immediate & 1 else 'ne'} rax, rcx"
        * bool(clears),
    )


_LESS = "pcmpgt{0} xmm2, xmm1; movaps xmm1, xmm2"
_GREATER, _EQUAL, _FALSE = "pcmpgt{0} xmm1, xmm2", "pcmpeq{0} xmm1, xmm2", "pxor xmm1, xmm1"
_NOT = "; pcmpeqd xmm2, xmm2; pxor xmm1, xmm2"
_PREDICATES = (
    *(_LESS, _GREATER + _NOT, _GREATER, _LESS + _NOT),
    *(_EQUAL, _EQUAL + _NOT, _FALSE, _FALSE + _NOT),
)


@RULES.add(spell("vpcom vpcomu", "b w d q"))
def compare(e: Emitter) -> None:
    body = _PREDICATES[e.immediate & 7].format(e.name[-1])
    if e.name.startswith("pcomu"):
        body = f"{sign_bits('xmm3', e.lane_bytes)}; pxor xmm1, xmm3; pxor xmm2, xmm3; {body}"
    e.by_halves(e.sources(2), body)


@RULES.add(spell("vprot", "b w d q"))
def rotate(e: Emitter) -> None:
    size = e.lane_bytes
    e.by_lanes(
        e.sources(1 if e.immediates else 2),
        size,
        extend("rax", lane(A, size), signed=False),
        f"mov cl, {e.immediate if e.immediates else lane(B, size).resized(1)}",
        f"rol {accumulator(size)}, cl",
    )


@RULES.add(spell("vpshl vpsha", "b w d q"))
def shift(e: Emitter) -> None:
    """The count is the lane's low byte, and a negative one shifts right."""
    size, signed = e.lane_bytes, e.name.startswith("psha")
    e.by_lanes(
        e.sources(2),
        size,
        extend("rax", lane(A, size), signed),
        f"movsx rcx, {lane(B, size).resized(1)}; test ecx, ecx; js .right",
        shift_by_rcx("shl"),
        "jmp .shifted; .right:; neg rcx",
        shift_by_rcx("sar" if signed else "shr"),
        ".shifted:",
    )


@RULES.add(spell("vphadd vphaddu", "bw bd bq wd wq dq"), spell("vphsub", "bw wd dq"))
def add_neighbours(e: Emitter) -> None:
    narrow, size = LANE_BYTES[e.name[-2]], e.lane_bytes
    signed, operation = not e.name.startswith("phaddu"), e.name[2:5]
    first, *rest = (lane(A, size).part(at, narrow) for at in range(0, size, narrow))
    e.by_lanes(
        [e.source],
        size,
        extend("rax", first, signed),
        *(f"{extend('rcx', each, signed)}; {operation} rax, rcx" for each in rest),
    )


# The size of a result lane, the size of a factor, and where in the lane the factors lie.
_PRODUCTS = {
    "vpmacs{}ww": (2, 2, [0]),
    "vpmacs{}wd": (4, 2, [2]),
    "vpmacs{}dd": (4, 4, [0]),
    "vpmacs{}dql": (8, 4, [0]),
    "vpmacs{}dqh": (8, 4, [4]),
    "vpmadcs{}wd": (4, 2, [0, 2]),
}
_ACCUMULATIONS = {
    pattern.format("s" * saturates): (*shape, saturates)
    for pattern, shape in _PRODUCTS.items()
    for saturates in (False, True)
}


def _saturate(size: int) -> str:
    """Clamps rax to a signed lane. For 64 bits, the last addition says if it overflowed."""
    if size == 8:
        return "jno .fits; sar rax, 63; btc rax, 63; .fits:"
    limit = 1 << (8 * size - 1)
    return (
        f"mov rcx, {limit - 1}; cmp rax, rcx; cmovg rax, rcx;not rcx; cmp rax, rcx; cmovl rax, rcx"
    )


@RULES.add(*_ACCUMULATIONS)
def multiply_accumulate(e: Emitter) -> None:
    size, factor, offsets, saturates = _ACCUMULATIONS[f"v{e.name}"]
    steps = [extend("rax", lane(C, size), signed=True)]
    for at in offsets:
        steps.append(extend("rcx", lane(A, size).part(at, factor), signed=True))
        steps.append(extend("rdx", lane(B, size).part(at, factor), signed=True))
        steps.append("imul rcx, rdx; add rax, rcx")
    e.by_lanes(e.sources(3), size, *steps, _saturate(size) if saturates else "")


@RULES.add(spell("vfrcz", "ps pd ss sd"))
def fraction(e: Emitter) -> None:
    suffix = e.name[-2:]
    source = e.source.resized(e.lane_bytes) if suffix.startswith("s") else e.source
    e.by_halves(
        [source],
        f"{sign_bits('xmm3', e.lane_bytes)}; pand xmm3, xmm1;"
        f"round{suffix} xmm2, xmm1, 3; sub{suffix} xmm1, xmm2; por xmm1, xmm3",
    )


@RULES.add("extrq insertq")
def bit_field(e: Emitter) -> None:
    """The upper 64 bits are undefined. They are spoiled, so that code which needs them fails."""
    e.spill([e.destination, e.source])
    control = B.part(8 if e.name == "insertq" else 0, 1)
    length, start = e.immediates or (control, control.part(1, 1))
    with e.borrowing():
        # A length of 0 means 64.
        e.emit(f"mov cl, {length}; neg cl; mov rdx, -1; shr rdx, cl; mov cl, {start}")
        e.emit(f"mov rax, {A.resized(8)}")
        if e.name == "extrq":
            e.emit("shr rax, cl; and rax, rdx")
        else:
            e.emit(f"mov rsi, {B.resized(8)}; and rsi, rdx; shl rsi, cl")
            e.emit("shl rdx, cl; not rdx; and rax, rdx; or rax, rsi")
        e.emit(f"mov {RESULT.resized(8)}, rax; mov rax, 0x5ad0bad15ad0bad1")
        e.emit(f"mov {RESULT.part(8, 8)}, rax")
    e.write_result()
