"""Jumps and constants in generated AArch64 code."""

from __future__ import annotations

from difftest.emulator.code import Code, Jump

# Where the distance lies in an instruction, in words: its lowest bit, and its width.
_DISTANCE_FIELDS = {"b": (0, 26), "tbz": (5, 14), "tbnz": (5, 14)}
_USUAL_FIELD = (5, 19)
_JUMPS = ("b", "cbz", "cbnz", "tbz", "tbnz")


def with_distance(mnemonic: str, encoding: bytes, distance: int) -> bytes:
    """Points a branch or literal load somewhere else."""
    shift, width = _DISTANCE_FIELDS.get(mnemonic, _USUAL_FIELD)
    field = ((1 << width) - 1) << shift
    word = int.from_bytes(encoding, "little") & ~field | (distance // 4 << shift) & field
    return word.to_bytes(4, "little")


def constant(register: str, value: int) -> str:
    """Sets a 64-bit register."""
    parts = [(value >> shift & 0xFFFF, shift) for shift in (0, 16, 32, 48)]
    (part, shift), *rest = [each for each in parts if each[0]] or parts[:1]
    keeps = (f"; movk {register}, #{part}, lsl #{shift}" for part, shift in rest)
    return f"movz {register}, #{part}, lsl #{shift}" + "".join(keeps)


class AArch64Code(Code):
    architecture = "aarch64"

    def jump(self, head: str, label: str) -> Jump | None:
        mnemonic = head.partition(" ")[0]
        if mnemonic not in _JUMPS:
            return None
        model = f"{head} #0"
        return Jump(label, 4, lambda to: with_distance(mnemonic, self._encodings[model], to), model)
