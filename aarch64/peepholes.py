"""Choices that can be made only once the registers are known."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from aarch64.copies import instruction
from aarch64.moves import not_volatile
from aarch64.registers import TEMPORARIES
from dag import ops
from isel.mir import layout
from isel.mir.machine import Function, Instruction, Memory
from isel.passes.live_ranges import REACH, Ranges, may_store, memory_of, touches, writes
from isel.patterns import PLACEHOLDER

_LONG_MULTIPLY_ADD = re.compile(r"[su]?m(add|sub)l? \{d:x\}")
_POOL_BYTES = 256


def drop_needless_extensions(ranges: Ranges) -> None:
    """Writing the lower half of a general register clears the upper half already."""
    code, cleared, kept = ranges.code, set[object](), []
    for step in code:
        if step.op is ops.ZERO_EXTEND and step.operands == [step.result] and step.result in cleared:
            continue
        kept.append(step)
        cleared -= {step.result, *step.row.clobbers}
        cleared |= {step.result} if "{d:w}" in step.row.asm else set()
    code[:] = kept


def part_multiplies_from_accesses(function: Function) -> None:
    """An early Cortex-A53 may get a 64-bit multiply-add wrong just after a load or a store."""
    before = ""
    for block in function.blocks:
        code = []
        for step in block.instructions:
            if _LONG_MULTIPLY_ADD.match(step.row.asm) and before[:2] in ("ld", "st"):
                code.append(instruction("nop"))
            code.append(step)
            before = step.row.asm.rpartition("; ")[2]
        block.instructions = code


def share_pool_address(ranges: Ranges, spare: list[str]) -> None:
    """Constants that a block loads are laid side by side, so that one address serves for all."""
    code = ranges.code
    loads = {
        position: memory.symbol
        for position, step in enumerate(code)
        if (memory := memory_of(step)) and isinstance(memory.symbol, bytes)
        if step.row.asm.startswith("ldr {d:q}") or step.row.asm.startswith("ldr {d:d}")
    }
    # The largest go first, which keeps each aligned.
    constants = sorted(dict.fromkeys(loads.values()), key=lambda data: -len(data))
    base = next((name for name in spare if name[0] == "x"), None)
    if len(loads) < 2 or base is None or sum(map(len, constants)) > _POOL_BYTES:
        return
    if any(step.op is ops.CALL for step in code):
        return
    offsets = dict(zip(constants, accumulate(map(len, constants), initial=0)))
    for position, data in loads.items():
        code[position] = replace(
            code[position],
            operands=[Memory(base, offset=offsets[data]), *code[position].operands[1:]],
        )
    pool = Memory(symbol=b"".join(constants))
    code.insert(min(loads), instruction("adr {d:x}, {0}", pool, result=base))
    spare.remove(base)


class _Access(NamedTuple):
    """A load or store of a whole register, at a constant offset."""

    mnemonic: str
    view: str
    size: int
    register: str
    memory: Memory

    @staticmethod
    def of(step: Instruction) -> _Access | None:
        is_plain = not step.row.pattern or step.row.pattern[-1] is not_volatile
        mnemonic, memory = step.row.asm.partition(" ")[0], memory_of(step)
        if mnemonic not in ("ldr", "str") or not is_plain or memory is None:
            return None
        (_, view, _), (_, _, size) = PLACEHOLDER.findall(step.row.asm)
        if memory.symbol is not None or memory.index is not None or int(size) < 4:
            return None
        return _Access(mnemonic, view, int(size), str(step.result or step.operands[0]), memory)

    def pairs_with(self, other: _Access) -> bool:
        low, high = sorted((self.memory.offset, other.memory.offset))
        fits = low % self.size == 0 and -64 <= low // self.size < 64
        is_alike = self[:3] == other[:3] and self.memory.base == other.memory.base
        return is_alike and high - low == self.size and fits

    def passes(self, step: Instruction) -> bool:
        """Whether it may change places with an instruction, as far as memory goes."""
        if not may_store(step) and (self.mnemonic == "ldr" or memory_of(step) is None):
            return True
        other = _Access.of(step)
        if other is None or other.memory.base != self.memory.base:
            return False
        return not -other.size < other.memory.offset - self.memory.offset < self.size


def pair_accesses(ranges: Ranges, spare: Sequence[str]) -> None:
    """Two neighbouring loads → ldp, where the first was; two stores → stp, where the second was.

    The allocator has left the `spare` registers unused.
    """
    position = 0
    while position < len(ranges.code):
        first = _Access.of(ranges.code[position])
        found = first and _partner(ranges.code, position, first)
        is_paired = bool(found and _pair(ranges, position, found, spare))
        position += not is_paired


def _partner(code: list[Instruction], position: int, first: _Access) -> int | None:
    for index in range(position + 1, min(position + REACH, len(code))):
        if writes(code[index - 1], str(first.memory.base)):
            break
        if (second := _Access.of(code[index])) and first.pairs_with(second):
            moved = second if first.mnemonic == "ldr" else first
            return index if all(map(moved.passes, code[position + 1 : index])) else None
    return None


def _pair(ranges: Ranges, early: int, late: int, spare: Sequence[str]) -> bool:
    code = ranges.code
    is_load = code[early].result is not None
    moved = _Access.of(code[late if is_load else early])
    assert moved is not None
    name = moved.register
    if is_load and touches(code[early:late], name):
        start: int | None = late
    elif not is_load and any(writes(step, name) for step in code[early:late]):
        start = ranges.start(name, early)
    else:
        return _join(code, early, late)
    # The value needs a register that is free for its longer life.
    end = None if start is None else ranges.end(name, start)
    if start is None or end is None or not ranges.can_rename(name, start, end):
        return False
    if not is_load and any(
        step.result == name for step in code[early : end + 1] if step.row.tied is not None
    ):
        return False
    first, last = min(early, start), max(late, end)
    near = code[first : last + 1]
    for other in spare:
        if other[0] == name[0] and not touches(near, other) and ranges.is_unread(other, last):
            ranges.rename(name, other, start, end)
            return _join(code, early, late)
    return False


def _join(code: list[Instruction], early: int, late: int) -> bool:
    accesses = filter(None, map(_Access.of, (code[early], code[late])))
    low, high = sorted(accesses, key=lambda access: access.memory.offset)
    is_load = low.mnemonic == "ldr"
    asm = f"{low.mnemonic[:2]}p {{0:{low.view}}}, {{1:{low.view}}}, {{2:/{low.size}}}"
    pair = instruction(asm, low.register, high.register, low.memory)
    if is_load:
        pair = instruction(
            f"ldp {{d:{low.view}}}, {low.view}{high.register[1:]}, {{0:/{low.size}}}",
            low.memory,
            result=low.register,
        )
        pair.row = replace(pair.row, clobbers=(high.register,), fixed={0: high.register})
    pair.origin = code[early].origin
    code[early if is_load else late] = pair
    del code[late if is_load else early]
    return True


def unused_registers(function: Function) -> list[str]:
    written = {step.result for step in layout.instructions_of(function)}
    return [name for name in TEMPORARIES if name not in written]
