"""x86-64, up to AVX2 and XOP, translated to the SSE4.2 and integer code that Unicorn runs well."""

from difftest.emulator.backend import Backend
from difftest.emulator.x86.driver import REGISTERS, drive
from difftest.emulator.x86.translator import translate

BACKEND = Backend(REGISTERS, "rsp", ("rbx", "rbp", "r12", "r13", "r14", "r15"), translate, drive)
