"""A tiny static program for x86-64 Linux, which calls a function once for each record.

It reads the registers and every page in use from standard input, makes the call, and writes them
all to standard output. A signal ends only that call.
"""

from __future__ import annotations

import signal
import struct
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from difftest.emulator import layout
from difftest.emulator.assembler import assemble
from difftest.emulator.image import Image
from difftest.emulator.layout import PAGE
from difftest.emulator.registers import AVX512, MASKS, X86
from difftest.emulator.x86.operands import GENERAL
from difftest.emulator.x86.wide_moves import wide_move

STACK_SHIFT = 1 << 44
"""The stack lies this far below the emulator's, clear of where Linux puts the process's own."""

OFFSETS = {
    **{name: 32 + 8 * n for n, name in enumerate((*GENERAL, "st0", "st1", *MASKS))},
    **{
        name: 256 + AVX512.width * n
        for width in AVX512.prefixes
        for n, name in enumerate(AVX512.names(width))
    },
}
"""In the state that leads each record. Before them, a signal leaves four words: its number, its
address, and the processor's error code and trap number."""
STATE_BYTES = 256 + AVX512.bytes

_SIGNAL_STACK = range(layout.STATE + PAGE, layout.STATE + 32 * PAGE)
_CAUGHT = "SIGSEGV SIGBUS SIGFPE SIGILL SIGTRAP SIGSYS SIGVTALRM".split()
_MMAP, _SIGACTION, _READV, _WRITEV, _SETITIMER, _EXIT = 9, 13, 19, 20, 38, 60
_SIGALTSTACK, _PRCTL, _SET_SECCOMP, _NO_NEW_PRIVILEGES = 131, 157, 22, 38
_SIGINFO_RESTORER_ONSTACK_NODEFER = 0x4C00_0004
_PRIVATE_ANONYMOUS_FIXED_NOREPLACE = 0x10_0022


@cache
def host_has(feature: str) -> bool:
    return feature in Path("/proc/cpuinfo").read_text().split()


def _system_call(number: int, *arguments: int | str) -> str:
    moves = (
        f"lea {register}, [rip + {value}]" if isinstance(value, str) else f"mov {register}, {value}"
        for register, value in zip(("rdi", "rsi", "rdx", "r10", "r8", "r9"), arguments)
    )
    return ";".join([*moves, f"mov eax, {number}; syscall"])


def _filter() -> list[int]:
    """A seccomp program that turns any system call but the driver's own into a signal."""
    load, jump_if_equal, give, allow, trap = 0x20, 0x15, 0x06, 0x7FFF_0000, 0x0003_0000
    allowed = (_READV, _WRITEV, _SETITIMER, _EXIT)
    steps = [(load, 0, 0, 4), (jump_if_equal, 0, len(allowed) + 1, 0xC000_003E), (load, 0, 0, 0)]
    steps += [(jump_if_equal, len(allowed) - n, 0, call) for n, call in enumerate(allowed)]
    steps += [(give, 0, 0, trap), (give, 0, 0, allow)]
    return [code | yes << 16 | no << 24 | value << 32 for code, yes, no, value in steps]


def _set_up(spans: Sequence[range]) -> Iterator[str]:
    stack = range(layout.STACK.start - STACK_SHIFT, layout.STACK.stop - STACK_SHIFT)
    for span in (range(layout.STATE, _SIGNAL_STACK.stop), stack, *spans[1:]):
        yield _system_call(
            _MMAP, span.start, len(span), 3, _PRIVATE_ANONYMOUS_FIXED_NOREPLACE, -1, 0
        )
        yield "cmp rax, rdi; jne stop"
    yield _system_call(_SIGALTSTACK, "signal_stack", 0)
    for name in _CAUGHT:
        yield _system_call(_SIGACTION, signal.Signals[name].value, "action", 0, 8)
    yield _system_call(_PRCTL, _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    yield _system_call(_PRCTL, _SET_SECCOMP, 2, "filter", 0, 0)


def _wide_moves(stores: bool) -> list[str]:
    moves = (wide_move(name, OFFSETS[name], stores) for name in (*AVX512.names(), *MASKS))
    return ["lea r11, [rip + state]", *moves]


def _text(
    entry: int, has_avx512: bool, stack_pointer: int, spans: Sequence[range], microseconds: int
) -> str:
    move, width = ("vmovups", X86.width) if host_has("avx") else ("movups", min(X86.prefixes))
    registers = [("mov", name) for name in GENERAL]
    registers += [] if has_avx512 else [(move, name) for name in X86.names(width)]
    buffers = [range(layout.STATE, layout.STATE + STATE_BYTES), *spans]
    transfer = "buffers", len(buffers)
    lines = [
        *_set_up(spans),
        f"next: {_system_call(_READV, 0, *transfer)}; test rax, rax; jle stop",
        _system_call(_SETITIMER, 1, "timer", 0),
        "fninit; ldmxcsr [rip + control]; cld",
        *(_wide_moves(stores=False) if has_avx512 else ()),
        *(f"{op} {name}, [rip + state + {OFFSETS[name]}]" for op, name in registers),
        "mov rsp, [rip + stack_pointer]; call qword ptr [rip + entry]",
        *(f"{op} [rip + state + {OFFSETS[name]}], {name}" for op, name in registers),
        *(_wide_moves(stores=True) if has_avx512 else ()),
        *(f"fstp qword ptr [rip + state + {OFFSETS[name]}]" for name in ("st0", "st1")),
        f"report: {_system_call(_SETITIMER, 1, 'no_timer', 0)}",
        _system_call(_WRITEV, 1, *transfer),
        f"cmp dword ptr [rip + state], {signal.SIGVTALRM.value}; jne next",
        f"stop: {_system_call(_EXIT, 0)}",
        # Leaving the signal stack lets the next signal start from its top again.
        "handler: mov [rip + state], edi; mov rax, [rsi + 16]; mov [rip + state + 8], rax",
        "movups xmm0, [rdx + 192]; movups [rip + state + 16], xmm0; xor esp, esp; jmp report",
        f".p2align 3; entry: .quad {entry}; stack_pointer: .quad {stack_pointer}",
        f"timer: .quad 0, 0, {microseconds // 10**6}, {microseconds % 10**6}; no_timer: .zero 32",
        f"signal_stack: .quad {_SIGNAL_STACK.start}, 0, {len(_SIGNAL_STACK)}; control: .quad 8064",
        "action: .quad handler + shift",
        f".quad {_SIGINFO_RESTORER_ONSTACK_NODEFER}, {layout.DRIVER}, 0",
        f"filter: .quad {len(_filter())}, steps + shift; steps:",
        *(f".quad {step}" for step in _filter()),
        "buffers:",
        *(f".quad {span.start}, {len(span)}" for span in buffers),
    ]
    return "\n".join(lines).replace(";", "\n").replace("shift", str(_SHIFT))


_SHIFT = layout.DRIVER - layout.IMAGE.start
"""The driver is assembled as an image, and then moved."""


def executable(
    image: Image, entry: int, stack_pointer: int, spans: Sequence[range], microseconds: int
) -> bytes:
    """`spans` are the pages of a record, those of the stack first. A call has so long to return."""
    text = _text(entry, image.has_avx512, stack_pointer, spans, microseconds)
    driver = assemble("x86-64", text, {"state": layout.STATE - _SHIFT})
    segments = [
        (image.address, image.code + image.data),
        (layout.DRIVER, driver.code + driver.data),
    ]
    identity = b"\x7fELF\x02\x01\x01".ljust(16, b"\0")
    header = identity + struct.pack(
        "<HHIQQQI6H", 2, 62, 1, layout.DRIVER, 64, 0, 0, 64, 56, 3, 0, 0, 0
    )
    body = b""
    for address, data in segments:
        offset = PAGE + len(body)
        header += struct.pack("<II6Q", 1, 5, offset, address, address, len(data), len(data), PAGE)
        body += data + bytes(-len(data) % PAGE)
    # Without a PT_GNU_STACK header, an older kernel makes all that can be read executable.
    header += struct.pack("<II6Q", 0x6474_E551, 6, 0, 0, 0, 0, 0, 0)
    return header.ljust(PAGE, b"\0") + body
