"""SSE to SSE4.2, and the VEX forms of the same instructions."""

from __future__ import annotations

from difftest.emulator.x86.emitter import LANE_BYTES, Emitter, Rules, spell
from difftest.emulator.x86.scratch import (
    sign_bits,
)

RULES = Rules()

ALIGNED_MOVES = "movaps movapd movdqa movntps movntpd movntdq movntdqa"
UNALIGNED_MOVES = "movups movupd movdqu lddqu"

# How many bits of the immediate the low half uses up, where the high half has bits of its own.
_IMMEDIATE_BITS = {"blendps": 4, "blendpd": 2, "shufpd": 2, "mpsadbw": 3}


@RULES.add_with_vex(ALIGNED_MOVES, UNALIGNED_MOVES)
def move(e: Emitter) -> None:
    e.by_halves([e.source], "")


@RULES.add_with_vex(
    spell("padd psub pcmpeq pcmpgt", "b w d q"),
    spell("padds paddus psubs psubus pavg", "b w"),
    spell("pmins pminu pmaxs pmaxu psign", "b w d"),
    spell("phadd phsub", "w d sw"),
    spell("punpckl punpckh", "bw wd dq qdq"),
    spell("packss packus", "wb dw"),
    "pand pandn por pxor pmullw pmulld pmulhw pmulhuw pmulhrsw pmuldq pmuludq pmaddwd pmaddubsw",
    "psadbw mpsadbw pshufb palignr pblendw movhlps movlhps cvtss2sd cvtsd2ss pclmulqdq",
    spell("add sub mul div min max", "ps pd ss sd"),
    spell("and andn or xor unpckl unpckh shuf blend hadd hsub addsub", "ps pd"),
    spell("sqrt round", "ss sd"),
)
def binary(e: Emitter) -> None:
    """The sources are always in two registers: Unicorn's `phadd` is wrong if they are in one."""

    def operation(half: int) -> str:
        if not e.immediates:
            return f"{e.name} xmm1, xmm2"
        return f"{e.name} xmm1, xmm2, {e.immediate >> half * _IMMEDIATE_BITS.get(e.name, 0)}"

    e.by_halves(e.sources(2), operation)


@RULES.add_with_vex(
    "pabsb pabsw pabsd pshufd pshuflw pshufhw phminposuw movshdup movsldup movddup",
    "sqrtps sqrtpd roundps roundpd cvtdq2ps cvtps2dq cvttps2dq",
)
def unary(e: Emitter) -> None:
    e.by_halves([e.source], e.with_immediate(f"{e.name} xmm2, xmm1") + "; movaps xmm1, xmm2")


@RULES.add_with_vex(spell("psll psrl", "w d q dq"), "psraw psrad")
def shift(e: Emitter) -> None:
    if e.immediates:
        e.by_halves([e.source], f"{e.name} xmm1, {e.immediate}")
    else:
        binary(e)


@RULES.add_with_vex("pblendvb blendvps blendvpd")
def blend_by_mask(e: Emitter) -> None:
    e.by_halves(e.sources(3), f"movaps xmm0, xmm3; {e.name} xmm1, xmm2")


def widen(e: Emitter, ratio: int, body: str) -> None:
    """Each half of the result comes from its share of the source, which `body` finds in xmm1."""
    share = 16 // ratio

    def convert(half: int) -> str:
        e.load("xmm1", e.source.part(half * share, share))
        return body

    e.by_halves([], convert)


@RULES.add_with_vex(spell("pmovsx pmovzx", "bw bd bq wd wq dq"), "cvtps2pd cvtdq2pd")
def extend_lanes(e: Emitter) -> None:
    ratio = 2 if e.name.startswith("cvt") else LANE_BYTES[e.name[-1]] // LANE_BYTES[e.name[-2]]
    widen(e, ratio, f"{e.name} xmm2, xmm1; movaps xmm1, xmm2")


def narrow(e: Emitter, body: str) -> None:
    """`body` turns 128 bits in xmm1 into 64, with zeros above them."""
    e.load("xmm1", e.source.half(0))
    e.emit(body, "movaps xmm15, xmm1")
    if e.source.size == 32:
        e.load("xmm1", e.source.half(1))
        e.emit(body, "punpcklqdq xmm15, xmm1")
    e.write("xmm15")


@RULES.add_with_vex("cvtpd2ps cvtpd2dq cvttpd2dq")
def narrow_doubles(e: Emitter) -> None:
    narrow(e, f"{e.name} xmm2, xmm1; movaps xmm1, xmm2")


@RULES.add_with_vex("pinsrb pinsrw pinsrd pinsrq insertps cvtsi2ss cvtsi2sd")
def insert(e: Emitter) -> None:
    into, value = e.sources(2)
    e.load("xmm1", into)
    if value.kind == "vector":
        e.load("xmm2", value)
    e.emit(e.with_immediate(f"{e.name} xmm1, {'xmm2' if value.kind == 'vector' else value}"))
    e.write("xmm1")


@RULES.add_with_vex("pextrb pextrw pextrd pextrq extractps", spell("cvt cvtt", "ss2si sd2si"))
def extract(e: Emitter) -> None:
    e.load("xmm1", e.source)
    e.emit(e.with_immediate(f"{e.name} {e.destination}, xmm1"))


@RULES.add_with_vex("movlps movlpd movhps movhpd")
def move_half(e: Emitter) -> None:
    (extract if e.destination.kind == "memory" else insert)(e)


@RULES.add("movntss movntsd")
@RULES.add_with_vex("movd movq movss movsd")
def move_scalar(e: Emitter) -> None:
    sizes = [each.size for each in e.operands if each.kind != "vector"]
    if not sizes and e.name != "movq":
        binary(e)
        return
    e.load("xmm1", e.source.resized(sizes[0] if sizes else 8))
    e.write("xmm1")


@RULES.add_with_vex("pmovmskb movmskps movmskpd")
def move_mask(e: Emitter) -> None:
    result = e.destination.resized(4)
    e.load("xmm1", e.source.half(0))
    e.emit(f"{e.name} {result}, xmm1")
    if e.source.size == 32:
        e.load("xmm1", e.source.half(1))
        e.emit(
            f"movd xmm2, {result}; {e.name} {result}, xmm1; movd xmm1, {result}",
            f"pslld xmm1, {16 // e.lane_bytes}; por xmm1, xmm2; movd {result}, xmm1",
        )


@RULES.add_with_vex(spell("comi ucomi", "ss sd"))
def compare_to_flags(e: Emitter) -> None:
    e.load("xmm1", e.destination)
    e.load("xmm2", e.source)
    e.emit(f"{e.name} xmm1, xmm2")


@RULES.add("ptest vptest vtestps vtestpd")
def test_bits(e: Emitter) -> None:
    """Folds `a & b` and `~a & b` into 64 bits each, for one `ptest` to look at."""
    e.emit("pxor xmm4, xmm4; pxor xmm5, xmm5")
    for half in range(e.destination.size // 16):
        e.load("xmm1", e.destination.half(half))
        e.load("xmm2", e.source.half(half))
        e.emit(
            "movaps xmm3, xmm1; pand xmm1, xmm2; pandn xmm3, xmm2; por xmm4, xmm1; por xmm5, xmm3"
        )
    e.emit("movaps xmm1, xmm4; punpcklqdq xmm1, xmm5; punpckhqdq xmm4, xmm5; por xmm4, xmm1")
    if e.name != "ptest":
        e.emit(sign_bits("xmm1", e.lane_bytes), "pand xmm4, xmm1")
    e.emit("pcmpeqd xmm1, xmm1; psrldq xmm1, 8; ptest xmm1, xmm4")


# Unicorn has predicates 0 to 7. Those from 16 up differ from those below only in what they signal.
_SWAPPED = "cmp{0} xmm2, xmm1, %d; movaps xmm1, xmm2"
_BOTH = "movaps xmm3, xmm1; cmp{0} xmm1, xmm2, %d; cmp{0} xmm3, xmm2, %d; %s xmm1, xmm3"
_PREDICATES = (
    *(f"cmp{{0}} xmm1, xmm2, {predicate}" for predicate in range(8)),
    _BOTH % (0, 3, "por"),
    _SWAPPED % 6,
    _SWAPPED % 5,
    "pxor xmm1, xmm1",
    _BOTH % (4, 7, "pand"),
    _SWAPPED % 2,
    _SWAPPED % 1,
    "pcmpeqd xmm1, xmm1",
)


@RULES.add_with_vex(spell("cmp", "ps pd ss sd"))
def compare(e: Emitter) -> None:
    suffix = e.name[-2:]
    body = _PREDICATES[e.immediate % (16 if e.is_vex else 8)].format(suffix)
    if suffix.startswith("s"):
        body = f"movaps xmm4, xmm1; {body}; mov{suffix} xmm4, xmm1; movaps xmm1, xmm4"
    e.by_halves(e.sources(2), body)


@RULES.add_with_vex("dpps dppd")
def dot_product(e: Emitter) -> None:
    """Adds in pairs, as hardware does and Unicorn does not."""
    suffix = e.name[-2:]
    add_pairs = f"movaps xmm2, xmm3; hadd{suffix} xmm3, xmm2;"
    e.by_halves(
        e.sources(2),
        f"mul{suffix} xmm1, xmm2; pxor xmm3, xmm3; blend{suffix} xmm3, xmm1, {e.immediate >> 4};"
        + add_pairs * (2 if suffix == "ps" else 1)
        + f"pxor xmm1, xmm1; blend{suffix} xmm1, xmm3, {e.immediate & 15}",
    )
