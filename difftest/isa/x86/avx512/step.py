"""Masks and broadcasts, for any definition: they happen as it reads and writes its operands."""

from __future__ import annotations

import re
from functools import cache, cached_property

import bv
from bv import FALSE, TRUE, Term, ops
from difftest.isa.x86.decoding import Form
from difftest.isa.x86.operands import Memory, Operand, is_mask
from difftest.isa.x86.registers import Register
from difftest.isa.x86.step import LANE_BITS, Step, converted_widths

_SCALAR = re.compile(r"(?!p|broadcast)\w+s[sd]")
_TOUCHES_ALL = re.compile(
    r"p?unpck\w+|pack\w+|perm\w+|shuf\w+|pshuf(b|d|[lh]w)|p?align\w+|(insert|extract)\w+"
    r"|mov(d|s[lh])dup|pmadd(wd|ubsw)|dbpsadbw|pconflict.|pmultishiftqb|gf2p8affine\w+"
)
"""These can fault on memory that is masked off: their exception classes end in NF."""
_SHIFT = re.compile(r"ps(ll|rl|ra)[wdq]")
_RESULT_LANES = {
    r"palignr|punpck.bw|pshufbitqmb|movdqu8|pmovb2m": 8,
    r"punpck.wd|movdqu16|pmovw2m": 16,
    r"punpck.dq|movs[lh]dup|pdp\w+|movdq[au]32|\w+32x\d|pmovd2m": 32,
    r"movddup|movdq[au]64|\w+64x\d|pmovq2m": 64,
}
"""Where the end of the mnemonic does not say."""


@cache
def _lane_widths(name: str) -> tuple[int, int] | None:
    """Of a lane in memory that is read, and of one that a bit of the mask governs."""
    if name.startswith("cvt"):
        return converted_widths(name)
    if re.fullmatch(r"pmov[sz]x..", name):
        return LANE_BITS[name[-2]], LANE_BITS[name[-1]]
    return next(((x, x) for each, x in _RESULT_LANES.items() if re.fullmatch(each, name)), None)


def suppresses_faults(form: Form) -> bool:
    """Whether it leaves alone the lanes of memory that are masked off."""
    name = form.mnemonic.removeprefix("v")
    is_count = _SHIFT.fullmatch(name) and not form.immediates
    return not is_count and not _TOUCHES_ALL.fullmatch(name)


class MaskedStep(Step):
    """For an instruction with an EVEX prefix."""

    @cached_property
    def lane_widths(self) -> tuple[int, int]:
        return _lane_widths(self.name) or (self.lane, self.lane)

    @property
    def mask(self) -> Register | None:
        assert self.form.evex is not None
        return self.form.evex.mask

    def enabled(self, count: int) -> list[Term]:
        """Whether each of the first lanes is."""
        return [TRUE] * count if self.mask is None else bv.lanes(self.read(self.mask, count), 1)

    def kept(self, width: int) -> Term:
        """What the lanes of the destination that are masked off will hold."""
        assert self.form.evex is not None
        return (
            bv.constant(0, width) if self.form.evex.zeroes else self.read(self.destination, width)
        )

    def read(self, operand: Operand, width: int | None = None, aligned: bool | None = None) -> Term:
        if isinstance(operand, Register):
            return super().read(operand, width)
        size = (width or operand.width) // operand.copies
        if self.mask is None or not suppresses_faults(self.form):
            return bv.concat([super().read(operand, size, aligned)] * operand.copies)
        lane = self.lane_widths[0]
        count = size // lane
        uses = self.width // lane if "broadcast" in self.name else count * operand.copies
        enabled = self.enabled(uses)
        self._require_aligned(aligned, size, enabled)
        lanes = [
            self.load(self.address() + n * lane // 8, lane, bv.any_of(enabled[n::count]))
            for n in range(count)
        ]
        return bv.concat(lanes * operand.copies)

    def load(self, address: Term, width: int, when: Term) -> Term:
        """For a lane that is used only `when` it is loaded. What else it might be is dropped, so
        that arithmetic on it is the term that IR has."""
        value = self.processor.load(address, width // 8, when)
        if value.op is ops.SELECT and value.operands[0] in (when, ~when):
            return value.operands[1 if value.operands[0] is when else 2]
        return value

    def write(self, operand: Operand, value: Term, aligned: bool | None = None) -> None:
        if self.mask is None and not is_mask(operand):
            super().write(operand, value, aligned)
            return
        lane = self.lane_widths[1]
        lanes = bv.lanes(value, lane)
        enabled = self.enabled(1 if _SCALAR.fullmatch(self.name) else len(lanes))
        if is_mask(operand):
            value = bv.concat(x[-1] & is_on for x, is_on in zip(lanes, enabled))
        elif isinstance(operand, Memory) and suppresses_faults(self.form):
            self._require_aligned(aligned, value.width, enabled)
            for n, (x, is_on) in enumerate(zip(lanes, enabled)):
                self.processor.store(self.address() + n * lane // 8, x, is_on)
            return
        else:
            merged = list(map(bv.select, enabled, lanes, bv.lanes(self.kept(value.width), lane)))
            value = bv.concat(merged + lanes[len(merged) :])
        super().write(operand, value)

    def unmasked_result(self, value: Term) -> None:
        """For an instruction that has its own use for the mask."""
        super().write(self.destination, value)

    def _require_aligned(self, aligned: bool | None, width: int, enabled: list[Term]) -> None:
        """With no lane enabled, the manual leaves it in doubt."""
        if aligned:
            matters = bv.any_of(enabled) | self.processor.assumed(FALSE)
            self.processor.require_aligned(self.address(), width // 8, matters)
