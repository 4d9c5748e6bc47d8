"""The constants that instructions can hold, against their definitions."""

import random

import pytest

from aarch64 import immediates
from aarch64.addresses import add_offset


@pytest.mark.parametrize(("bits", "total"), [(32, 1302), (64, 5334)])
def test_logical_immediates_are_the_repeated_rotated_runs(bits, total):
    runs = set()
    for size in (size for size in (2, 4, 8, 16, 32, 64) if size <= bits):
        for length in range(1, size):
            text = ("1" * length).ljust(size, "0") * (bits // size)
            runs |= {int(text[turn:] + text[:turn], 2) for turn in range(size)}
    assert len(runs) == total
    near = {value ^ 1 << bit for value in runs for bit in (0, 5, bits - 1)}
    candidates = {0, 2**bits - 1} | runs | near
    assert {value for value in candidates if immediates.is_logical(value, bits)} == runs


def test_move_steps_build_the_value():
    rng = random.Random(0)
    for bits in (32, 64) * 200:
        parts = [rng.choice([0, 0xFFFF, rng.getrandbits(16)]) for _ in range(bits // 16)]
        value = sum(part << 16 * index for index, part in enumerate(parts))
        first, *rest = immediates.move_steps(value, bits)
        built = int(first[1:]) % 2**bits
        for step in rest:
            part, shift = map(int, step[1:].split(", lsl #"))
            built = built & ~(0xFFFF << shift) | part << shift
        assert built == value
        assert len(rest) < max(1, len(parts) - max(map(parts.count, (0, 0xFFFF))))


def test_offsets_of_every_size():
    assert add_offset("sp", "sp", -0x12340) == ["sub sp, sp, #18, lsl #12", "sub sp, sp, #832"]
    assert add_offset("x0", "sp", 0x1000010) == [
        "mov x16, #16",
        "movk x16, #256, lsl #16",
        "add x0, sp, x16",
    ]
