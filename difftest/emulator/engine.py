"""Unicorn, with an address space that is cheap to replace. One engine serves every function."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import unicorn
from unicorn import arm64_const, x86_const
from unicorn import unicorn_const as const

from difftest.architecture import Architecture
from difftest.emulator.backend import Ending
from difftest.emulator.batch import Bytes
from difftest.emulator.errors import EmulatorError
from difftest.emulator.layout import PAGE, STACK

READ: int = const.UC_PROT_READ
READ_WRITE: int = const.UC_PROT_READ | const.UC_PROT_WRITE
EXECUTE: int = const.UC_PROT_READ | const.UC_PROT_EXEC

_MEMORY_BYTES = 128 << 20
_NOWHERE = 2 * _MEMORY_BYTES
"""A physical page with no memory. Forbidden accesses are sent there, because the hook that
translates addresses is told only the page, and the hook for unmapped memory learns the rest."""

_ACCESSES = {
    const.UC_MEM_READ: (const.UC_PROT_READ, Ending.READ),
    const.UC_MEM_WRITE: (const.UC_PROT_WRITE, Ending.WRITE),
    const.UC_MEM_FETCH: (const.UC_PROT_EXEC, Ending.FETCH),
}
_X86_DIVIDE_ERROR = 0


class Stop(NamedTuple):
    """Why a run ended early. With no `ending`, Unicorn rejected the instruction at `address`."""

    ending: Ending | None
    address: int


class _Window(NamedTuple):
    start: int
    stop: int
    physical: int
    permissions: int


class Engine:
    def __init__(self, architecture: Architecture) -> None:
        self._is_x86 = architecture == "x86-64"
        self._unicorn = uc = self._create()
        self._memory = np.zeros(_MEMORY_BYTES, np.uint8)
        self._windows: list[_Window] = []
        self._used = 0
        self._code: list[tuple[_Window, bytes]] = []
        self._translated: list[tuple[_Window, bytes]] = []
        self.stack_bottom = STACK.stop
        """The lowest page of the stack that has been touched. Those below are not filled yet."""
        self._stack = self._stack_page = self._memory[:0]
        self._forbidden = Stop(None, 0)
        self._stop: Stop | None = None
        # The order matters: Unicorn ignores a buffer size that comes after any other use.
        uc.ctl_set_tcg_buffer_size(16 << 20)
        uc.ctl_set_tlb_mode(const.UC_TLB_VIRTUAL)
        uc.mem_map_ptr(0, _MEMORY_BYTES, const.UC_PROT_ALL, self._memory.ctypes.data)
        uc.hook_add(const.UC_HOOK_TLB_FILL, self._translate_page)
        uc.hook_add(const.UC_HOOK_MEM_UNMAPPED, self._on_forbidden, None, _NOWHERE, _NOWHERE + PAGE)
        uc.hook_add(const.UC_HOOK_INTR, self._on_exception)
        if self._is_x86:
            uc.reg_write(x86_const.UC_X86_REG_MXCSR, 0x1F80)
        self._fresh_processor = uc.context_save()

    def _create(self) -> Any:
        create: Any = unicorn.Uc  # type: ignore[attr-defined]
        if self._is_x86:
            return create(const.UC_ARCH_X86, const.UC_MODE_64)
        uc = create(const.UC_ARCH_ARM64, const.UC_MODE_ARM)
        uc.ctl_set_cpu_model(arm64_const.UC_CPU_ARM64_MAX)  # for half-precision arithmetic
        return uc

    def clear(self) -> None:
        """Unmaps everything."""
        self._windows.clear()
        self._used = 0
        self._code.clear()
        self._forget_pages()

    def map(self, address: int, size: int, permissions: int) -> Bytes:
        """Maps whole pages from the start of one, and gives their bytes, which hold anything."""
        size = -(-size // PAGE) * PAGE
        if self._used + size > _MEMORY_BYTES:
            raise EmulatorError(f"one input needs more than {_MEMORY_BYTES >> 20} MiB of memory")
        self._windows.append(_Window(address, address + size, self._used, permissions))
        self._used += size
        return self._memory[self._used - size : self._used]

    def map_stack(self, page: Bytes) -> Bytes:
        """Each page of it starts as `page`. Most are never touched, and so never filled."""
        self._stack, self._stack_page = self.map(STACK.start, len(STACK), READ_WRITE), page
        self.stack_bottom = STACK.stop
        return self._stack

    def alias(self, address: int, original: int, permissions: int) -> None:
        """Maps the pages that were mapped at `original` a second time."""
        start, stop, physical, _ = next(each for each in self._windows if each.start == original)
        self._windows.append(_Window(address, address + stop - start, physical, permissions))

    def load(self, address: int, contents: bytes, permissions: int) -> None:
        """Maps `contents`, with zeros in the rest of their pages."""
        before = address % PAGE
        memory = self.map(address - before, before + len(contents), permissions)
        memory[:] = 0
        if permissions == EXECUTE:
            self._code.append((self._windows[-1], contents))
        memory[before : before + len(contents)] = np.frombuffer(contents, np.uint8)

    def run(self, start: int, stop: int) -> Stop | None:
        """Runs until control reaches `stop`, or else says why it did not."""
        self._stop = None
        # Unicorn would go on running the code that used to be there.
        if self._code != self._translated:
            self._unicorn.ctl_flush_tb()
            self._translated = list(self._code)
        try:
            self._unicorn.emu_start(start, stop)
        except unicorn.UcError:  # type: ignore[attr-defined]
            self._stop = self._stop or Stop(None, self._program_counter())
        if self._stop:
            # Unicorn would take a second division error for a double fault, and halt at a third.
            self._unicorn.context_restore(self._fresh_processor)
            self._forget_pages()
        return self._stop

    def _forget_pages(self) -> None:
        self._unicorn.ctl(const.UC_CTL_TLB_FLUSH, const.UC_CTL_IO_WRITE)

    def _program_counter(self) -> int:
        register = x86_const.UC_X86_REG_RIP if self._is_x86 else arm64_const.UC_ARM64_REG_PC
        return int(self._unicorn.reg_read(register))

    def _translate_page(self, _uc: Any, page: int, access: int, entry: Any, _data: None) -> bool:
        needed, ending = _ACCESSES[access]
        for start, stop, physical, permissions in self._windows:
            if start <= page < stop and permissions & needed:
                entry.paddr, entry.perms = physical + page - start, permissions
                if STACK.start <= page < self.stack_bottom:
                    self._fill_stack(page // PAGE * PAGE)  # AArch64 has smaller pages.
                return True
        self._forbidden = Stop(ending, page)
        entry.paddr, entry.perms = _NOWHERE, needed
        return ending != Ending.FETCH

    def _fill_stack(self, bottom: int) -> None:
        fresh = self._stack[bottom - STACK.start : self.stack_bottom - STACK.start]
        fresh.reshape(-1, PAGE)[:] = self._stack_page
        self.stack_bottom = bottom

    def _on_forbidden(self, _uc: Any, _access: int, physical: int, *_rest: Any) -> bool:
        ending, page = self._forbidden
        self._stop = self._stop or Stop(ending, page + physical % PAGE)
        return False

    def _on_exception(self, uc: Any, number: int, _data: None) -> None:
        divides = self._is_x86 and number == _X86_DIVIDE_ERROR
        self._stop = Stop(Ending.DIVIDE if divides else None, self._program_counter())
        uc.emu_stop()


@cache
def engine_for(architecture: Architecture) -> Engine:
    return Engine(architecture)
