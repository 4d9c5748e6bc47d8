"""The library functions that have one right result, and that compilers call of their own accord.

Each stands alone and can lie at any address. None sets `errno`.
"""

from __future__ import annotations

from functools import cache

from difftest.architecture import Architecture
from difftest.emulator.assembler import assemble
from difftest.emulator.runtime import aarch64, x86

ROUTINES: dict[Architecture, dict[str, str]] = {"x86-64": x86.ROUTINES, "aarch64": aarch64.ROUTINES}


@cache
def routine(architecture: Architecture, name: str) -> bytes | None:
    text = ROUTINES[architecture].get(name)
    return None if text is None else assemble(architecture, text.replace(";", "\n") + "\nret").code
