"""What each kind of relocation computes, and which bits it goes into."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple


class Kind(NamedTuple):
    value: Callable[[int, int], int]
    """From the address that is referred to, and that of the reference."""
    fields: tuple[tuple[int, int], ...]
    """The position and width of each run of bits, from the value's lowest up."""
    is_checked: bool = True
    """Whether the value must fit, as a signed number."""
    is_indirect: bool = False
    """Whether it refers to the symbol's slot in the global offset table."""

    @property
    def bytes(self) -> int:
        return 8 if self.fields == _QUAD else 4

    def patched(self, word: int, target: int, place: int) -> int | None:
        """None if the target is out of reach."""
        value = self.value(target, place)
        limit = 1 << sum(width for _, width in self.fields) - 1
        if self.is_checked and not -limit <= value < limit:
            return None
        for position, width in self.fields:
            mask = (1 << width) - 1
            word = word & ~(mask << position) | (value & mask) << position
            value >>= width
        return word


_LONG, _QUAD, _ADR = ((0, 32),), ((0, 64),), ((29, 2), (5, 19))
_ABSOLUTE, _RELATIVE = Kind(lambda at, _: at, _LONG), Kind(lambda at, here: at - here, _LONG)
_PAGES = Kind(lambda at, here: (at >> 12) - (here >> 12), _ADR)


def _words(position: int, width: int) -> Kind:
    return Kind(lambda at, here: at - here >> 2, ((position, width),))


def _within_page(size: int) -> Kind:
    return Kind(lambda at, _: at % 4096 // size, ((10, 12),), is_checked=False)


def _sixteen_bits(group: int) -> Kind:
    return Kind(lambda at, _: at >> 16 * group, ((5, 16),), is_checked=False)


_X86 = {
    "64": _ABSOLUTE._replace(fields=_QUAD),
    "32 32S": _ABSOLUTE,
    "PC32 PLT32": _RELATIVE,
    "PC64": _RELATIVE._replace(fields=_QUAD),
    "GOTPCREL GOTPCRELX REX_GOTPCRELX": _RELATIVE._replace(is_indirect=True),
}
_AARCH64 = {
    "ABS64": _X86["64"],
    "ABS32": _ABSOLUTE,
    "PREL32": _RELATIVE,
    "PREL64": _X86["PC64"],
    "CALL26 JUMP26": _words(0, 26),
    "CONDBR19 LD_PREL_LO19": _words(5, 19),
    "TSTBR14": _words(5, 14),
    "ADR_PREL_LO21": _RELATIVE._replace(fields=_ADR),
    "ADR_PREL_PG_HI21 ADR_PREL_PG_HI21_NC": _PAGES,
    "ADD_ABS_LO12_NC": _within_page(1),
    "ADR_GOT_PAGE": _PAGES._replace(is_indirect=True),
    "LD64_GOT_LO12_NC": _within_page(8)._replace(is_indirect=True),
    **{f"LDST{8 * size}_ABS_LO12_NC": _within_page(size) for size in (1, 2, 4, 8, 16)},
    **{f"MOVW_UABS_G{group} MOVW_UABS_G{group}_NC": _sixteen_bits(group) for group in range(4)},
}
KINDS = {
    prefix + name: kind
    for prefix, table in (("R_X86_64_", _X86), ("R_AARCH64_", _AARCH64))
    for names, kind in table.items()
    for name in names.split()
}
