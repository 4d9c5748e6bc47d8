"""Finds the forms of AArch64 instructions by a search of the encodings."""

import re
from functools import reduce
from itertools import zip_longest
from typing import NamedTuple

import capstone
import numpy as np

INDEX, BASE = 6, 7
"""Instructions name only registers 0 to 7, `sp` and the zero register. x6 is an index, and x7 and
`sp` point into memory."""
_BRANCHES = [0x1400_0002, *(0x5400_0040 | condition for condition in range(16))]
_BRANCHES += [0x3400_0040 | top << 31 | kind << 24 for top in (0, 1) for kind in (0, 1)]
_BRANCHES += [0x3600_0040 | n << 31 | k << 24 | 31 * n << 19 for n in (0, 1) for k in (0, 1)]
"""Each skips one instruction."""
_ALIGNED = re.compile(r"ldapur|stlur")


class Form(NamedTuple):
    encoding: bytes
    mnemonic: str
    operands: str

    def __str__(self):
        return f"{self.mnemonic} {self.operands}"


def _every(*fields):
    """Each sum of one word from every field."""
    return reduce(np.add.outer, [np.array(each, np.uint32) for each in fields]).ravel()


def _words_to_try(rng):
    """Every opcode, with the registers and immediates that select an alias or a form."""

    def among(choices, like):
        return rng.choice(np.array(choices, np.uint32), len(like))

    simd = _every(np.arange(16) << 28, [0b111 << 25], np.arange(1 << 15) << 10)
    simd |= among([0, 1, 2], simd) << 5 | among([0, 1, 2], simd)
    tops, middles = np.arange(1 << 11), np.arange(64) << 10
    group = tops >> 4 & 0xF
    seconds = np.array([0, 2, INDEX, 31]) << 16
    integer_tops = tops[(group >> 1 == 0b100) | (group & 7 == 0b101)] << 21
    integer = _every(integer_tops, seconds, middles, [0x20, 0x3E0], [0, 31])
    integer += among([0, 1, 2], integer) * (integer & 31 == 0)
    memory = _every(tops[group & 5 == 4] << 21, seconds, middles, [0, 0])
    memory |= among([BASE, BASE, 31], memory) << 5 | among([0, 1, 2, 3, 4], memory)
    sizes, wide = np.arange(4) << 30, [0, 1 << 31]
    rare = [
        _BRANCHES,
        _every([0x1A81_0420, 0x5A81_0020], wide, [0, 11 << 12]),  # cinc and cinv
        _every([0x5AC0_0020], wide, middles[:6]),  # one source
        _every([0x1280_0000, 0x5280_0000], wide, [0, 1 << 21]),  # movn and movz of zero
        _every([0x3A00_082D], [0, 1 << 14]),  # setf8 and setf16
        _every([0x1E20_2008], [0, 1 << 22, 3 << 22], [0, 16]),  # fcmp with zero
        _every([0x1E22_0420], [0, 1 << 22, 3 << 22], np.arange(16) << 12, range(32)),  # fccmp
        _every([0x3A42_0020], wide, [0, 1 << 30], np.arange(32) << 11, range(16)),  # ccmp
        _every([0x0800_00E0], sizes, np.arange(8) << 21, seconds, middles[1::2]),
        _every([0x3820_00FF], sizes, [0, 1 << 22], np.arange(8) << 12),  # atomic stores
    ]
    return rng.permutation(np.concatenate([simd, integer, memory, *rare]).astype(np.uint32))


def _is_testable(mnemonic, text):
    if re.search(r"\b[bhsdqvwx]([89]|\d\d)\b|\b(fp|lr)\b", text) or mnemonic.startswith("adr"):
        return False
    found = re.fullmatch(r"(.*)\[(x7|sp)(.*)", text)
    if not found:
        return not mnemonic.startswith(("ld", "prf", "udf")) and "[x" not in text
    data, base, address = found.groups()
    offsets = [abs(int(each, 0)) for each in re.findall(r"#(-?\w+)", address)]
    in_bounds = max(offsets, default=0) <= 64 and set(re.findall(r"[wx](\d)", address)) <= {"6"}
    if _ALIGNED.match(mnemonic) and any(offset % 8 for offset in offsets):
        return False
    named = re.findall(r"\b[bhsdqvwx](\d|zr)", data)
    return in_bounds and str(BASE) not in named and len(set(named)) == len(named)


def find_forms(rng, most):
    """For each mnemonic and shape of operands, a list of up to so many instructions."""
    decoder = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    decoder.skipdata = True
    found = {}
    for words in np.array_split(_words_to_try(rng), 64):
        code = words.tobytes()
        for at, _, mnemonic, text in decoder.disasm_lite(code, 0):
            if mnemonic != ".byte" and _is_testable(mnemonic, text):
                shape = re.sub(r"#[-+.\w]+|(?<=[a-z\[])\d+", "", text)
                if mnemonic != "cset":
                    shape = re.sub(r", (?!sp)[a-z]{2}$", "", shape)
                same = found.setdefault((mnemonic, shape), [])
                if len(same) < most:
                    same.append(Form(code[at : at + 4], mnemonic, text))
    return list(found.values())


def random_forms(rng, count):
    """Data processing, with any registers but `sp`, x29 and x30, and any immediates."""
    decoder = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    decoder.skipdata = True
    words = rng.integers(0, 1 << 32, 40 * count, np.uint32)
    code = words[np.isin(words >> 25 & 0xF, [0b1000, 0b1001, 0b0101, 0b1101, 7, 15])].tobytes()
    by_mnemonic = {}
    for at, _, mnemonic, text in decoder.disasm_lite(code, 0):
        if mnemonic != ".byte" and not re.search(r"sp\b|\b([wx](29|30)|fp|lr)\b", text):
            by_mnemonic.setdefault(mnemonic, []).append(Form(code[at : at + 4], mnemonic, text))
    turns = zip_longest(*by_mnemonic.values())
    return [form for turn in turns for form in turn if form][:count]
