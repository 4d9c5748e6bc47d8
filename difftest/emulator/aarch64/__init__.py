"""AArch64. Unicorn runs its instructions well, so only what depends on addresses is rewritten."""

from difftest.emulator.aarch64.driver import REGISTERS, drive
from difftest.emulator.aarch64.translator import translate
from difftest.emulator.backend import Backend

_CALLEE_SAVED = (*(f"x{n}" for n in range(19, 30)), *(f"v{n}" for n in range(8, 16)))

BACKEND = Backend(REGISTERS, "sp", _CALLEE_SAVED, translate, drive)
