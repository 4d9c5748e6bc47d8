"""Instructions on general registers. Unicorn is trusted with most of them as they are."""

from __future__ import annotations

from difftest.emulator.x86.code import CONDITIONS
from difftest.emulator.x86.emitter import Emitter, Rules, spell
from difftest.emulator.x86.scratch import (
    TARGET,
    accumulator,
)

RULES = Rules()

PASSED_THROUGH = frozenset(
    " ".join(
        [
            "mov movabs movzx movsx movsxd movbe movnti lea xchg xadd bswap push pop leave",
            "add adc sub sbb cmp neg inc dec mul imul div idiv and or xor not test",
            "shl sal shr sar rol ror rcl rcr shld shrd bt bts btr btc popcnt lzcnt tzcnt",
            "cbw cwde cdqe cwd cdq cqo clc stc cmc cld crc32",
            "andn blsr blsmsk pext mulx rorx sarx shlx shrx",
            spell("cmov set", " ".join(CONDITIONS)),
            spell("movs stos", "b w d q"),
        ]
    ).split()
)


@RULES.add("nop endbr64 pause lfence mfence sfence clflush", spell("prefetch", "t0 t1 t2 nta w"))
def do_nothing(e: Emitter) -> None:
    pass


@RULES.add("ud2 int3")
def trap(e: Emitter) -> None:
    e.trap()


@RULES.add("bsf bsr")
def scan_bits(e: Emitter) -> None:
    """Given zero, hardware leaves the whole destination alone. Unicorn clears its upper half."""
    whole = e.destination.resized(8)
    e.emit(
        f"mov {TARGET}, {whole}; {e.name} {e.destination}, {e.source.resized(e.destination.size)}",
        f"jne .found; mov {whole}, {TARGET}; .found:",
    )


def _compute(e: Emitter, body: str, keep_flags: bool = False) -> None:
    """`body` finds the sources in rax and rdx, extended with zeros, and leaves a result in rax."""
    for number, source in enumerate(e.operands[1:], 1):
        e.load(f"xmm{number}", source)
    second = f"mov edx, {e.immediates[0] & 0xFFFF}" if e.immediates else "movq rdx, xmm2"
    with e.borrowing(keep_flags):
        e.emit("movq rax, xmm1", second, body, "movq xmm1, rax")
    e.store(e.destination, "xmm1")


def _set_flags(e: Emitter) -> str:
    result = accumulator(e.destination.size)
    return f"test {result}, {result}"


_KEEP_LOW_CL_BITS = "cmp cl, 64; jae .all; mov rsi, -1; shl rsi, cl; not rsi; and rax, rsi; .all:"


@RULES.add("bzhi")
def zero_high_bits(e: Emitter) -> None:
    _compute(
        e,
        f"mov ecx, edx; {_KEEP_LOW_CL_BITS}; cmp cl, {8 * e.destination.size}; jb .within;"
        f"{_set_flags(e)}; stc; jmp .done; .within:; {_set_flags(e)}; .done:",
    )


@RULES.add("bextr")
def extract_bits(e: Emitter) -> None:
    _compute(
        e,
        "mov ecx, edx; shr rax, cl; cmp cl, 64; jb .within; xor eax, eax; .within:;"
        f"mov cl, dh; {_KEEP_LOW_CL_BITS}; {_set_flags(e)}",
    )


@RULES.add("blsi")
def lowest_set_bit(e: Emitter) -> None:
    _compute(e, f"mov rdx, rax; neg rdx; and rax, rdx; {_set_flags(e)}; je .zero; stc; .zero:")


@RULES.add("pdep")
def deposit_bits(e: Emitter) -> None:
    """Only Unicorn's 64-bit form is right."""
    _compute(e, "pdep rax, rax, rdx", keep_flags=True)
