"""Runs an x86 image on the host processor, and in an engine, from the same states."""

import ctypes
import mmap
import platform
import signal
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from difftest.emulator import BUFFERS, PAGE, Batch, Machine, ModelMachine, Region, assemble
from difftest.emulator.layout import IMAGE
from difftest.emulator.x86.operands import GENERAL

CODE_ADDRESS = 0x5000_0000
MEMORY_BYTES = 128
MEMORY_END = BUFFERS.start + 2 * PAGE
"""The memory operand lies just before this, where an unmapped page begins."""

STATE = np.dtype(
    [
        ("general", np.uint64, 16),
        ("vector", np.uint8, (16, 32)),
        ("memory", np.uint8, MEMORY_BYTES),
        ("signal", np.uint64),
    ]
)
_SIGNALS = {"divide": signal.SIGFPE, "trap": signal.SIGILL}
_CAUGHT = (signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGTRAP)
_MAP_FIXED_NOREPLACE, _SA_SIGINFO_ONSTACK, _UCONTEXT_RIP = 0x100000, 0x0800_0004, 168
_CODE_BYTES = 64 * PAGE

each_engine = pytest.mark.parametrize("engine", [Machine, ModelMachine], ids=["unicorn", "model"])


@cache
def features():
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        return frozenset()
    return frozenset(Path("/proc/cpuinfo").read_text().split())


def require(feature):
    if feature not in features():
        pytest.skip(f"the host is not an x86-64 Linux machine with {feature}")


def _harness_text():
    """`run(states, end)`. A signal is noted in the state, and ends only that input."""
    move, vector = ("vmovups", "ymm") if "avx" in features() else ("movups", "xmm")
    kept = ["rbx", "rbp", "r12", "r13", "r14", "r15"]
    general = [(name, 8 * n) for n, name in enumerate(GENERAL) if name not in ("rax", "rsp")]
    vectors = [(f"{vector}{n}", STATE.fields["vector"][1] + 32 * n) for n in range(16)]
    memory = f"[rax + {STATE.fields['memory'][1]}]"
    copy = [f"mov ecx, {MEMORY_BYTES}", "rep movsb"]
    lines = [
        "run:",
        *(f"push {name}" for name in kept),
        *("mov [rip + cursor], rdi", "mov [rip + limit], rsi", "mov [rip + stack], rsp"),
        *("again:", "mov rax, [rip + cursor]"),
        *(f"lea rsi, {memory}", f"mov rdi, {MEMORY_END - MEMORY_BYTES}", *copy),
        *(f"{move} {name}, [rax + {at}]" for name, at in vectors),
        *(f"mov {name}, [rax + {at}]" for name, at in general),
        *("mov rax, [rax]", "call qword ptr [rip + entry]"),
        *("push rax", "mov rax, [rip + cursor]", "pop qword ptr [rax]"),
        *(f"mov [rax + {at}], {name}" for name, at in general),
        *(f"{move} [rax + {at}], {name}" for name, at in vectors),
        *(f"lea rdi, {memory}", f"mov rsi, {MEMORY_END - MEMORY_BYTES}", *copy),
        *("advance:", "mov rsp, [rip + stack]", "mov rax, [rip + cursor]"),
        *(f"add rax, {STATE.itemsize}", "mov [rip + cursor], rax"),
        *("cmp rax, [rip + limit]", "jb again"),
        *(f"pop {name}" for name in reversed(kept)),
        "ret",
        *("handler:", "mov rax, [rip + cursor]", f"mov [rax + {STATE.fields['signal'][1]}], edi"),
        *("lea rax, [rip + advance]", f"mov [rdx + {_UCONTEXT_RIP}], rax", "ret"),
    ]
    return "\n".join(lines)


class _Host:
    def __init__(self):
        self.libc = ctypes.CDLL(None)
        self.libc.mmap.restype = ctypes.c_void_p
        everything = mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC
        start = CODE_ADDRESS - 2 * PAGE
        self._map(start, 2 * PAGE + _CODE_BYTES, everything)
        self._map(MEMORY_END - PAGE, PAGE, everything)
        for guard in (MEMORY_END - 2 * PAGE, MEMORY_END):
            self._map(guard, PAGE, 0)
        names = ["entry", "cursor", "limit", "stack"]
        variables = {name: IMAGE.start + PAGE + 8 * n for n, name in enumerate(names)}
        harness = assemble("x86-64", _harness_text(), variables)
        ctypes.memmove(start, harness.code, len(harness.code))
        ctypes.c_uint64.from_address(start + PAGE).value = CODE_ADDRESS
        self.handler = start + harness.symbols["handler"] - IMAGE.start
        self.call = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_uint64)(start)
        self.signal_stack = ctypes.create_string_buffer(1 << 17)

    def _map(self, address, size, protection):
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_FIXED_NOREPLACE
        assert self.libc.mmap(ctypes.c_void_p(address), size, protection, flags, -1, 0) == address

    @contextmanager
    def _catching_signals(self):
        action, stack = ctypes.c_uint64 * 19, ctypes.c_uint64 * 3
        ours = action(self.handler, *[0] * 16, _SA_SIGINFO_ONSTACK)
        earlier, earlier_stack = {number: action() for number in _CAUGHT}, stack()
        our_stack = stack(ctypes.addressof(self.signal_stack), 0, len(self.signal_stack))
        assert self.libc.sigaltstack(our_stack, earlier_stack) == 0
        for number, saved in earlier.items():
            self.libc.sigaction(number, ours, saved)
        try:
            yield
        finally:
            for number, saved in earlier.items():
                self.libc.sigaction(number, saved, None)
            self.libc.sigaltstack(earlier_stack, None)

    def run(self, image, states):
        contents, code = image.code + image.data, ctypes.c_void_p(CODE_ADDRESS)
        assert image.address == CODE_ADDRESS and len(contents) <= _CODE_BYTES
        self.libc.mprotect(code, _CODE_BYTES, mmap.PROT_READ | mmap.PROT_WRITE)
        ctypes.memmove(code, contents, len(contents))
        self.libc.mprotect(code, _CODE_BYTES, mmap.PROT_READ | mmap.PROT_EXEC)
        after = states.copy()
        with self._catching_signals():
            self.call(after.ctypes.data, after.ctypes.data + after.nbytes)
        after["signal"][after["signal"] == signal.SIGBUS] = signal.SIGSEGV
        after["signal"][after["signal"] == signal.SIGTRAP] = signal.SIGILL
        return after


_host = cache(_Host)


def on_host(image, states):
    require("sse2")
    return _host().run(image, states)


def in_emulator(image, states, engine=Machine):
    after = states.copy()
    general = after["general"][:, :, None].view(np.uint8)
    registers = {name: general[:, n] for n, name in enumerate(GENERAL) if name != "rsp"}
    registers |= {f"ymm{n}": after["vector"][:, n] for n in range(16)}
    region = Region(MEMORY_END - MEMORY_BYTES, states["memory"])
    batch = Batch(len(states), registers, regions=[region])
    outcome = engine(image).call("f", batch, list(registers))
    for name, values in outcome.registers.items():
        registers[name][:] = values
    after["memory"] = outcome.memory[0]
    for row, fault in outcome.faults.items():
        after["signal"][row] = _SIGNALS.get(fault.cause, signal.SIGSEGV)
    return after
