"""Guest code that stands in for outside functions, by playing a script that each input brings.

A script is a ring of entries. A call plays the first, from a cursor on, whose checks all hold.
An entry is three 32-bit words (the offsets of the next entry and of the cursor afterwards, and
whether it was played), then operations, then a zero byte. An operation is its kind and its length
in a byte each, the 16-bit offset of a pointer in the state, a 32-bit size, and a 64-bit distance
from that pointer. After that, a check has each byte beside its mask, and a write has the bytes,
which repeat after 16.

It is plain code, so the host processor runs it as the emulator does.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

from difftest.architecture import Architecture
from difftest.emulator.aarch64.code import constant
from difftest.emulator.assembler import assemble
from difftest.emulator.image import Image
from difftest.emulator.layout import SCRIPT
from difftest.emulator.registers import AARCH64, AVX512, MASKS, X86
from difftest.emulator.x86.wide_moves import wide_move

CHECK, WRITE = 1, 2
ENTRY_HEAD, OPERATION_HEAD, PLAYED = 12, 16, 8
IS_MATH, IS_ORDERED = 1, 2
"""The low bits of a callee's number, which say what it means if no entry fits."""

# The state, which leads the script.
NULL, CALLEE, PLACE, CURSOR, ENTRIES, STRAYED, _MISSES, STACK_POINTER = 0, 8, 12, 16, 20, 24, 28, 32
_MOST_MISSES = 32
"""Each costs a whole search, so after this many a call to libm gets garbage at once."""
_GENERAL, _VECTORS = 40, 128
_SAVED_BYTES = _VECTORS + AVX512.width * AVX512.passed
MISSED = _SAVED_BYTES
"""A copy of all that comes before, from the first ordered call that no entry fitted."""
RESULTS = 2 * _SAVED_BYTES
"""Laid out as the start of the state is. It begins as garbage."""
STATE_BYTES = 3 * _SAVED_BYTES

_X86_GENERAL = "rdi rsi rdx rcx r8 r9 rax".split()
SLOTS = {
    **{name: _GENERAL + 8 * n for n, name in enumerate(_X86_GENERAL)},
    **{f"x{n}": _GENERAL + 8 * n for n in range(9)},
    **{
        name: _VECTORS + AVX512.width * n
        for file in (AVX512, AARCH64)
        for width in file.prefixes
        for n, name in enumerate(file.names(width)[: file.passed])
    },
}
"""Where the state holds each register that can carry an argument or a result."""


def _x86_move(name: str, offset: int, stores: bool = False) -> str:
    if name[0] in "zk":
        return wide_move(name, offset, stores)
    move, place = {"x": "movups", "y": "vmovups"}.get(name[0], "mov"), f"[r11 + {offset}]"
    return f"{move} {place}, {name}" if stores else f"{move} {name}, {place}"


def _x86(width: int) -> str:
    vectors = [*AVX512.names(), *MASKS] if width == AVX512.width else X86.names(width)
    passed, others = _X86_GENERAL + vectors[: X86.passed], vectors[X86.passed :]
    return f"""
        {";".join(_x86_move(name, SLOTS[name], stores=True) for name in passed)}
        lea rax, [rsp + 8]; mov [r11 + {STACK_POINTER}], rax
        mov r8d, [r11 + {CURSOR}]; mov r9d, [r11 + {ENTRIES}]
        cmp dword ptr [r11 + {_MISSES}], {_MOST_MISSES}; jb player_entry
        test byte ptr [r11 + {CALLEE}], {IS_MATH}; jne player_leave
        player_entry: sub r9d, 1; jb player_miss
        lea r10, [r11 + r8]; mov r8d, [r10]; lea rsi, [r10 + {ENTRY_HEAD}]
        player_step: movzx eax, byte ptr [rsi]; test eax, eax; je player_hit
        movzx edi, word ptr [rsi + 2]; mov rdi, [r11 + rdi]; add rdi, [rsi + 8]
        mov edx, [rsi + 4]; xor ecx, ecx; test edx, edx; je player_next
        cmp eax, {CHECK}; jne player_write
        player_check: mov al, [rdi + rcx]; xor al, [rsi + rcx*2 + {OPERATION_HEAD}]
        test [rsi + rcx*2 + {OPERATION_HEAD + 1}], al; jne player_entry
        inc ecx; cmp ecx, edx; jb player_check; jmp player_next
        player_write: mov eax, ecx; and eax, 15; mov al, [rsi + rax + {OPERATION_HEAD}]
        mov [rdi + rcx], al; inc ecx; cmp ecx, edx; jb player_write
        player_next: movzx eax, byte ptr [rsi + 1]; add rsi, rax; jmp player_step
        player_hit: mov byte ptr [r10 + {PLAYED}], 1; mov eax, [r10 + 4]
        mov [r11 + {CURSOR}], eax; jmp player_leave
        player_miss: mov eax, [r11 + {CALLEE}]; mov ecx, eax; and ecx, {IS_MATH}
        add [r11 + {_MISSES}], ecx; mov ecx, [r11 + {STRAYED}]
        or [r11 + {STRAYED}], eax; not ecx; and eax, ecx; test al, {IS_ORDERED}; je player_leave
        mov rsi, r11; lea rdi, [r11 + {MISSED}]; mov ecx, {_SAVED_BYTES}; rep movsb
        player_leave:
        {";".join(_x86_move(name, RESULTS + SLOTS[name]) for name in passed)}
        {";".join(_x86_move(name, RESULTS) for name in others)}
        mov r10, [r11 + {RESULTS}]; add r11, r10; ret
    """


def _aarch64() -> str:
    registers = [(f"x{n}", SLOTS[f"x{n}"]) for n in range(9)]
    registers += [(f"q{n}", SLOTS[f"v{n}"]) for n in range(AARCH64.passed)]
    return f"""
        {";".join(f"str {name}, [x9, #{slot}]" for name, slot in registers)}
        mov x0, sp; str x0, [x9, #{STACK_POINTER}]
        ldr w1, [x9, #{CURSOR}]; ldr w2, [x9, #{ENTRIES}]; ldr w11, [x9, #{STRAYED}]
        ldr w13, [x9, #{_MISSES}]; cmp w13, #{_MOST_MISSES}; b.lo player_entry
        tst w10, #{IS_MATH}; b.ne player_leave
        player_entry: subs w2, w2, #1; b.lo player_miss
        add x3, x9, x1; ldr w1, [x3]; add x4, x3, #{ENTRY_HEAD}
        player_step: ldrb w0, [x4]; cbz w0, player_hit
        ldrh w5, [x4, #2]; ldr x5, [x9, x5]; ldr x6, [x4, #8]; add x5, x5, x6
        ldr w6, [x4, #4]; mov x7, #0; add x8, x4, #{OPERATION_HEAD}; cbz w6, player_next
        cmp w0, #{CHECK}; b.ne player_write
        player_check: ldrb w0, [x5, x7]; ldrh w12, [x8, x7, lsl #1]; eor w0, w0, w12
        tst w0, w12, lsr #8; b.ne player_entry
        add x7, x7, #1; cmp x7, x6; b.lo player_check; b player_next
        player_write: and x0, x7, #15; ldrb w0, [x8, x0]; strb w0, [x5, x7]
        add x7, x7, #1; cmp x7, x6; b.lo player_write
        player_next: ldrb w0, [x4, #1]; add x4, x4, x0; b player_step
        player_hit: mov w0, #1; strb w0, [x3, #{PLAYED}]; ldr w0, [x3, #4]
        str w0, [x9, #{CURSOR}]; b player_leave
        player_miss: and w0, w10, #{IS_MATH}; add w13, w13, w0; str w13, [x9, #{_MISSES}]
        orr w0, w11, w10; str w0, [x9, #{STRAYED}]
        bic w0, w10, w11; tst w0, #{IS_ORDERED}; b.eq player_leave
        mov x7, #0; add x5, x9, #{MISSED}
        player_copy: ldr x0, [x9, x7]; str x0, [x5, x7]; add x7, x7, #8
        cmp x7, #{_SAVED_BYTES}; b.lo player_copy
        player_leave:
        {";".join(f"ldr {name}, [x9, #{RESULTS + slot}]" for name, slot in registers)}
        {";".join(f"ldr q{n}, [x9, #{RESULTS}]" for n in range(16, AARCH64.size))}
        ldr x9, [x9, #{RESULTS}]
        {";".join(f"mov v{n}.d[1], x9" for n in range(8, 16))}
        {";".join(f"mov x{n}, x9" for n in range(10, 18))}
        cmp x9, x0; ret
    """


@lru_cache(maxsize=16)
def _assembled(architecture: Architecture, numbers: tuple[int, ...], width: int) -> Image:
    if architecture == "x86-64":
        start = f"mov r11, {SCRIPT}; mov dword ptr [r11 + {CALLEE}], {{}}; jmp player"
        body = _x86(width)
    else:
        start = f"{constant('x9', SCRIPT)}; mov w10, #{{}}; str w10, [x9, #{CALLEE}]; b player"
        body = _aarch64()
    stubs = [f"callee_{number}: {start.format(number)}" for number in numbers]
    return assemble(architecture, ";".join([*stubs, "player:", body]).replace(";", "\n"))


def player(
    architecture: Architecture, numbers: Mapping[str, int], width: int
) -> tuple[bytes, dict[str, int]]:
    """Code for the start of an image, and the address in it of each callee. On x86, it touches
    `width` bytes of each vector register."""
    if not numbers:
        return b"", {}
    image = _assembled(architecture, tuple(numbers.values()), width)
    return image.code, {name: image.symbols[f"callee_{n}"] for name, n in numbers.items()}
