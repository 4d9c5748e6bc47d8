"""What an instruction calls its registers, and how it cuts them into lanes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from difftest.architecture import Architecture
from difftest.isa.x86.registers import PARTS


class Shape(NamedTuple):
    name: str
    width: int
    lane: int = 0
    """Zero if the instruction does not care."""
    is_float: bool = False


_BITS = {"b": 8, "h": 16, "w": 32, "s": 32, "d": 64, "x": 64, "q": 128}
_ARM_REGISTER = re.compile(r"\b([wxbhsdqv])(\d+)\b(?:\.(\d*)([bhsdq]))?")
_ARM_UNTYPED = re.compile(r"and|bi[cft]|bsl|eor|or[rn]|mvn|not|ext|f?mov|movi|(ld|st)(u?r|n?p|1)")
_ARM_FLOATS = re.compile(r"f(?!cm|ac|cvt[azmnp][su]|mov)\w+|[su]cvtf")
_X86_BITS = {"b": 8, "w": 16, "d": 32, "q": 64, "ph": 16, "dq": 32, "qq": 64}
_X86_BITS |= {"ps": 32, "ss": 32, "pd": 64, "sd": 64}
_X86_LANES = [
    r"p?(?:andn?|x?or)(?:p?[sdq])?|pternlog.|mov[aul]p.|mov[hl]+p.|movdq.*|movnt.*|lddqu",
    r"movq|.*[if](?:128|\d\dx\d)|palignr|ps[lr]ldq|pcmov|pclmul.*|zero.*",
    r"cvt.*2u?(p[sdh]|s[sd]|[dq]q)",
    r"punpck[lh](.).+|(?:pmovm2|pmov[sz]x.|pack...|pmovu?s?.)(.)",
    r"pmaddubs(w)|psadb(w)|.*(q)dq|pmulu?d(q)",
    r"(?:perm|[^p]).*([ps][sd])|p.*([bwdq])|(?:mov|valign)([dq])",
]
"""The first that fits the mnemonic says which letters name the lanes of its result, if any do."""
_X86_KEEPS_TYPE = re.compile(r"cmp.*|mov.*|shuf.*|unpck.*|blend.*|perm.*|insert.*|broadcast.*")


@lru_cache(maxsize=4096)
def shapes_in(architecture: Architecture, mnemonic: str, operands: str) -> dict[str, Shape]:
    """By whole register, as the first operand that names it has it."""
    found = (_x86 if architecture == "x86-64" else _aarch64)(mnemonic, operands)
    return dict(reversed([*found]))


def _aarch64(mnemonic: str, operands: str) -> Iterator[tuple[str, Shape]]:
    for found in _ARM_REGISTER.finditer(operands):
        letter, number, count, element = found.groups()
        if letter in "wx":
            yield f"x{number}", Shape(found[0], _BITS[letter], _BITS[letter])
            continue
        lane = _BITS[element or letter] if element or letter != "v" else 0
        width = lane * int(count) if count else 128 if letter == "v" else lane
        is_untyped = lane == 128 or _ARM_UNTYPED.fullmatch(mnemonic) and (count or not element)
        is_float = bool(_ARM_FLOATS.fullmatch(mnemonic))
        yield f"v{number}", Shape(letter + number, width, 0 if is_untyped else lane, is_float)


def _x86(mnemonic: str, operands: str) -> Iterator[tuple[str, Shape]]:
    for name in re.findall(r"\w+", operands):
        if (part := PARTS.get(name)) is None:
            continue
        if part.whole.startswith("vector"):
            yield part.whole, Shape(name, part.width, *_x86_lane(mnemonic.removeprefix("v")))
        elif name[0] == "k":
            yield part.whole, Shape(name, part.width, 1)
        else:
            width = part.low + part.width
            yield part.whole, Shape(name[0] + "x" if part.low else name, width, part.width)


def _x86_lane(name: str) -> tuple[int, bool]:
    for pattern in _X86_LANES:
        if found := re.fullmatch(pattern, name):
            letters = found[found.lastindex] if found.lastindex else ""
            is_float = letters[:1] in ("p", "s") and not _X86_KEEPS_TYPE.fullmatch(name)
            return _X86_BITS.get(letters, 0), is_float
    return 0, False
