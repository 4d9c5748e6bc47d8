"""AArch64 with NEON, under Linux: `FPCR` is zero, and `sp` must be aligned when it is used."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Any

import capstone

from difftest.isa.aarch64 import control, crypto, floats, integer, lanes, memory, moves
from difftest.isa.aarch64.flags import FLAGS
from difftest.isa.aarch64.operands import parse_operands
from difftest.isa.aarch64.step import Step
from difftest.isa.processor import InstructionSet, Meaning, NotModelled

_ON_GENERAL = {**integer.RULES, **control.RULES, **memory.RULES}
_ON_VECTORS = {**lanes.RULES, **moves.RULES, **floats.RULES, **crypto.RULES, **memory.RULES}


@cache
def _decoder() -> Any:
    return capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)


@lru_cache(maxsize=8192)
def _meaning(encoding: bytes, address: int) -> Meaning:
    decoded = list(_decoder().disasm_lite(encoding, address))
    if len(decoded) != 1:
        raise NotModelled(encoding.hex())
    [(_, _, mnemonic, text)] = decoded
    if mnemonic in control.HINTS:
        return lambda cpu: None
    operands = parse_operands(text)
    has_vectors = any(each.kind in ("vector", "list") for each in operands)
    if (rule := (_ON_VECTORS if has_vectors else _ON_GENERAL).get(mnemonic)) is None:
        raise NotModelled(f"{mnemonic} {text}")
    return lambda cpu: rule(Step(cpu, address, mnemonic, operands))


_WHOLE = {**{f"x{n}": 64 for n in range(31)}, "sp": 64, **{f"v{n}": 128 for n in range(32)}}

INSTRUCTION_SET = InstructionSet(
    registers={**_WHOLE, **dict.fromkeys(FLAGS, 1), **memory.MONITOR},
    views={
        **{name: (name, width) for name, width in _WHOLE.items()},
        **{f"d{n}": (f"v{n}", 64) for n in range(32)},
    },
    stack_pointer="sp",
    link_register="x30",
    callee_saved=(*(f"x{n}" for n in range(19, 30)), *(f"d{n}" for n in range(8, 16))),
    meaning=_meaning,
)
