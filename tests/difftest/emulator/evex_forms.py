"""The encodings of each mnemonic that only the model has, found by decoding the opcode space."""

from collections import defaultdict
from functools import cache
from itertools import product
from typing import NamedTuple

from difftest.emulator.x86.translator import RULES
from difftest.isa import NotModelled
from difftest.isa.x86.avx512 import DEFINITIONS
from difftest.isa.x86.decoding import decode
from difftest.isa.x86.disassembly import disassemble
from tests.difftest.emulator import x86_forms

INDEX = 5
"""The register that indexes a memory operand: rbp, or a vector."""
_IN_MEMORY = bytes([0x44, 0x80 | INDEX << 3 | 7, 0xFF])
"""`[rdi + INDEX*4 - 1 unit]`."""


class Opcode(NamedTuple):
    table: int
    prefix: int
    wide: int
    byte: int
    extension: int | None

    def encode(self, length, reg, vvvv, rm, mask=0, zeroes=0, special=0, immediate=0):
        """`rm` is a register, or ModRM and what follows it with the bits X and B."""
        reg = reg if self.extension is None else self.extension
        (modrm, *rest), high = rm if isinstance(rm, tuple) else ([0xC0 | rm & 7], rm >> 3)
        first = (15 - (reg & 8 | high << 1 | reg >> 4)) << 4 | self.table
        second = self.wide << 7 | (~vvvv & 15) << 3 | 4 | self.prefix
        third = zeroes << 7 | length << 5 | special << 4 | (~vvvv & 16) >> 1 | mask
        code = bytes(
            [0x62, first, second, third, self.byte, modrm | (reg & 7) << 3, *rest, immediate]
        )
        text = disassemble(code)
        return code[: text.size] if text else None


def form_of(encoding):
    try:
        return encoding and decode(encoding)
    except NotModelled:
        return None


@cache
def evex_opcodes():
    found = defaultdict(dict)
    for table, prefix, wide, byte in product((1, 2, 3), range(4), (0, 1), range(256)):
        for extension in range(8) if table == 1 and 0x71 <= byte <= 0x73 else [None]:
            opcode = Opcode(table, prefix, wide, byte, extension)
            for length, rm, mask in product((0, 2), (3, (_IN_MEMORY, 0)), (0, 1)):
                form = form_of(opcode.encode(length, 1, 0, rm, mask))
                if form and form.mnemonic in DEFINITIONS:
                    found[form.mnemonic][opcode] = None
    return found


def mnemonics():
    return sorted({*evex_opcodes(), *(x for x in DEFINITIONS if x not in RULES and x[0] == "v")}
                  | {x for x in DEFINITIONS if x.startswith(("k", "gf2p8"))})  # fmt: skip


def forms(mnemonic, rng):
    """Each length and kind of mask, from a register and from memory, with and without a broadcast
    or a rounding."""
    found = []
    for opcode in evex_opcodes().get(mnemonic, ()):
        masks = ((0, 0), (rng.randrange(1, 8), 0), (rng.randrange(1, 8), 1))
        for length, in_memory, mask, special in product(range(4), (0, 1), masks, (0, 1)):
            reg, vvvv, rm = (rng.choice([0, 1, 2, 10, 18, 26]) for _ in range(3))
            immediate = rng.choice([rng.randrange(16), rng.randrange(256)])
            # A field may have to be unused, or to name one of the eight mask registers.
            tries = (
                opcode.encode(
                    length, a, b, (_IN_MEMORY, 0) if in_memory else c, *mask, special, immediate
                )
                for a, b, c in (
                    (reg, vvvv, rm),
                    (reg, 0, rm),
                    (reg & 7, vvvv, rm),
                    (reg & 7, 0, rm & 7),
                )
            )
            found.append(next(filter(None, map(form_of, tries)), None))
    if mnemonic not in RULES:
        found += map(form_of, _without_evex(mnemonic, rng))
    return [each for each in found if each and each.mnemonic == mnemonic]


@cache
def _older_opcodes():
    found = defaultdict(list)
    for *fields, length in product(range(4), (1, 2, 3), range(256), (0, 1), (None, 0, 1)):
        opcode = x86_forms.Opcode(*fields, length)
        if length is not None or opcode.prefix == 1:
            texts = (disassemble(opcode.encode(x86_forms.Fields(1, 0, x))) for x in (3, "rdi"))
            for mnemonic in {each.mnemonic for each in texts if each}:
                found[mnemonic].append(opcode)
    return found


def _without_evex(mnemonic, rng):
    for opcode, rm, _ in product(_older_opcodes()[mnemonic], (3, 1, "rdi"), range(3)):
        tail = bytes([rng.choice([rng.randrange(9), rng.randrange(70), rng.randrange(256)])])
        codes = (opcode.encode(x86_forms.Fields(1, vvvv, rm, tail)) for vvvv in (2, 0))
        yield next((code[: text.size] for code in codes if (text := disassemble(code))), None)
