"""Bytes as text: pieces of hexadecimal joined by `+`, each repeated by an optional `*COUNT`.

A buffer of megabytes would not fit in a command as plain digits.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ir.errors import InputError

MAX_BYTES = 64 << 20
_PLAIN_BYTES = 4096
_LONGEST_PERIODS = (4224, 288, 18)
"""A search sees only stretches a few times its longest period, so finer ones take what is left."""
_PIECE = re.compile(r"([0-9a-fA-F]+)(?:\*([0-9]{1,18}))?")


def parse(text: str) -> bytes:
    """`00ff+ab01*3+07` is `00ffab01ab01ab0107`. White space is ignored."""
    text, data = "".join(text.split()), bytearray()
    for piece in text.split("+") if text else ():
        match = _PIECE.fullmatch(piece)
        if match is None or len(match[1]) % 2:
            raise InputError(
                "write two hexadecimal digits for each byte, as in 00ff or 00ff+ab01*65536+07"
            )
        count = int(match[2] or 1)
        if len(data) + len(match[1]) // 2 * count > MAX_BYTES:
            raise InputError(f"a buffer holds at most {MAX_BYTES >> 20} MiB")
        data += bytes.fromhex(match[1]) * count
    return bytes(data)


def spell(data: bytes) -> str:
    """The inverse of `parse`. A short buffer is plain digits."""
    return "+".join(_pieces(data, _LONGEST_PERIODS if len(data) > _PLAIN_BYTES else ()))


def _pieces(data: bytes, periods: Sequence[int]) -> Iterator[str]:
    if not periods:
        yield from [data.hex()] * bool(data)
        return
    longest, *finer = periods
    done = at = 0
    while at + longest < len(data):
        again = data.find(data[at : at + longest], at + 1, at + 2 * longest)
        if again < 0:
            at += longest
            continue
        period = again - at
        while at > done and data[at - 1] == data[at - 1 + period]:
            at -= 1
        unit, stop = data[at : at + period], at
        for step in (unit * (longest // period), unit):
            while data.startswith(step, stop):
                stop += len(step)
        yield from _pieces(data[done:at], finer)
        yield f"{unit.hex()}*{(stop - at) // period}"
        done = at = stop
    yield from _pieces(data[done:], finer)
