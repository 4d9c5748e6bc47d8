"""The flags that give a function its arguments and its memory."""

from __future__ import annotations

import argparse
import re
from argparse import ArgumentParser, Namespace
from functools import partial
from typing import NamedTuple

from dagsim.files import read_bytes
from difftest import hexadecimal
from ir.errors import InputError

_MAX_BUFFER_TEXT = 3 * hexadecimal.MAX_BYTES
"""Two digits and a space for each byte."""


class Buffer(NamedTuple):
    name: str
    data: bytes
    file: str | None


def _buffer(text: str) -> Buffer:
    match = re.fullmatch(r"(.+?)=(?:@(.+)|([^=]*))", text, re.DOTALL)
    if match is None:
        raise argparse.ArgumentTypeError("write NAME=HEX or NAME=@FILE")
    name, file, digits = match.groups()
    try:
        if file is not None:
            digits = read_bytes(file, _MAX_BUFFER_TEXT).decode(errors="replace")
            if len(digits) > _MAX_BUFFER_TEXT:
                raise InputError(f"{file} is too long for {hexadecimal.MAX_BYTES >> 20} MiB")
        return Buffer(name, hexadecimal.parse(digits), file)
    except InputError as error:
        raise argparse.ArgumentTypeError(error.message) from None


def add_one_input(parser: ArgumentParser) -> None:
    add = partial(parser.add_argument, action="append", default=[])
    add("--arg", metavar="'TYPE VALUE'", help="one for each parameter")
    add(
        "--buffer",
        type=_buffer,
        metavar="NAME=HEX",
        help="memory for 'ptr @NAME', such as p=00ff+ab01*65536, or p=@FILE",
    )


def buffers_of(flags: Namespace) -> dict[str, bytes]:
    return {each.name: each.data for each in flags.buffer}
