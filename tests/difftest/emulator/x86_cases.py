"""Puts many instructions into one image, of which each input runs one."""

import struct

import numpy as np

from difftest.emulator import Image, assemble
from tests.difftest.emulator.host import CODE_ADDRESS, MEMORY_BYTES, MEMORY_END, STATE
from tests.difftest.emulator.values import operands

FLAGS = {**{flag: flag for flag in "ocpzs"}, "be": "cz", "l": "so", "le": "soz"}
"""The conditions that are left in the bytes of r14, and the flags that each reads."""
RCX, RBP, RSI, RDI, R12, R14, R15 = 1, 5, 6, 7, 12, 14, 15

# The stack is moved into the compared memory, and r12 decides the flags.
_BEFORE = assemble("x86-64", "mov r13, rsp\nmov rsp, rdi\nadd r12b, r14b\njmp r15").code
_SET_FLAGS = "".join(f"set{flag} byte ptr [rsp + {n - 8}]\n" for n, flag in enumerate(FLAGS))
_AFTER = assemble("x86-64", f"xchg r13, rsp\n{_SET_FLAGS}mov r14, [rsp - 8]\nret").code
_DISTANCES_TO_GUARD = [1, 2, 4, 8, 16, 32, 40, 49]


def build(encodings, rng, rows_each):
    """The image, and states that run each encoding in turn."""
    data_at = -(-(len(_BEFORE + _AFTER) + sum(len(each) + 5 for each in encodings)) // 32) * 32
    code, starts = _BEFORE + _AFTER, []
    for encoding in encodings:
        starts.append(CODE_ADDRESS + len(code))
        code += encoding.replace(b"\xaa" * 4, struct.pack("<i", data_at - len(code + encoding)), 1)
        code += b"\xe9" + struct.pack("<i", len(_BEFORE) - len(code) - 5)
    data = bytes(data_at - len(code)) + operands(rng, 1, 1).tobytes()
    image = Image("x86-64", code, data, {"f": CODE_ADDRESS}, CODE_ADDRESS)

    states = np.zeros(len(encodings) * rows_each, STATE)
    values = operands(rng, len(states), 24)
    states["vector"] = values[:, :16]
    states["general"] = values[:, 16:20].reshape(len(states), -1).view(np.uint64)
    states["memory"] = values[:, 20:].reshape(len(states), MEMORY_BYTES)
    distances = _DISTANCES_TO_GUARD + [64] * (rows_each - len(_DISTANCES_TO_GUARD))
    states["general"][:, RDI] = MEMORY_END - np.tile(distances, len(encodings))
    states["general"][:, RBP] = 4
    states["general"][:, R15] = np.repeat(starts, rows_each)
    return image, states
