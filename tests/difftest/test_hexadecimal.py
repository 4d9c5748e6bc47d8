import random

import pytest

from difftest.hexadecimal import MAX_BYTES, parse, spell
from ir.errors import InputError


def test_pieces_are_joined_and_repeated():
    assert parse("00Ff+ab01*3+07\n") == bytes.fromhex("00ffab01ab01ab0107")
    assert parse("") == parse("12*0") == b""


@pytest.mark.parametrize("text", ["123", "0g", "00+", "+00", "00*", "*4", "00*-1", "00*2*2"])
def test_bad_notation_is_refused(text):
    with pytest.raises(InputError, match="two hexadecimal digits"):
        parse(text)


@pytest.mark.parametrize("text", [f"00*{10**17}", f"00+ff*{MAX_BYTES}"])
def test_too_much_is_refused(text):
    with pytest.raises(InputError, match="64 MiB"):
        parse(text)


def test_a_short_buffer_is_plain_digits():
    assert spell(bytes(4096)) == "00" * 4096


@pytest.mark.parametrize("period", [1, 2, 7, 256, 1000, 4096, 4100])
def test_periodic_stretches_are_found_wherever_they_start(period):
    noise = random.Random(period).randbytes
    data = noise(37) + (noise(period) * 300_000)[:300_001] + noise(5) + bytes(70_000) + noise(3)
    text = spell(data)
    assert parse(text) == data and len(text) < 4 * period + 200


def test_any_mixture_is_read_back():
    generator = random.Random(0)
    for _ in range(200):
        units = (bytes(generator.choices(b"\0\1", k=generator.randint(1, 40))) for _ in range(12))
        data = b"".join(unit * generator.choice([1, 2, 3, 50, 700]) for unit in units)
        assert parse(spell(data)) == data
