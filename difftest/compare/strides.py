"""How many elements one iteration of a loop handles, from how far its addresses advance."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

from ir.cfg import loops_around
from ir.types import LaneType, allocation_size, element_of
from ir.values import Function, Instruction, Value

_Sum: TypeAlias = dict[str, int]
"""Multiples of what registers held when the iteration began. The key of the constant is empty."""
_OPERAND = re.compile(r"(?:\([^)]*\)|\[[^]]*\]|\{[^}]*\}|[^,])+")
_X86_ADDRESS = re.compile(r"([^(]*)\((%\w+)?(?:, ?(%\w+)(?:, ?(\d))?)?\).*")
_X86_SLOT = re.compile(r"-?\w*\(%r[sb]p\)")
_ARM_ADDRESS = re.compile(r"\[(.*?)\](!?)")
_READS_ONLY = re.compile(r"cmp|cmn|test|tst|ccmp|fcmp|j|b\.|b$|[ct]bn?z|st|prfm|prefetch|nop")


def element_bytes(function: Function) -> int:
    """The size of the smallest element that the IR's loops load or store in order."""
    loops = loops_around(function.blocks[0])
    blocks = [block for block, around in loops.items() if around] or function.blocks
    code = {each for block in blocks for each in block.instructions}
    sizes = []
    for each in code:
        name = each.callee.name if isinstance(each.callee, Function) else each.opcode
        if access := re.match(r"(?:llvm\.masked\.)?(load|store)\b", name):
            is_load = access[1] == "load"
            type_ = each.type if is_load else each.operands[0].type
            if isinstance(type_, LaneType) and _is_in_order(each.operands[not is_load], code):
                sizes.append(allocation_size(element_of(type_)))
    return min(sizes, default=1)


def _is_in_order(address: Value, loop: set[Instruction]) -> bool:
    """Whether it changes in the loop, and not by what is loaded there."""
    parts = [each for each in [address] if each in loop and not _is_local(each)]
    for part in parts:
        assert isinstance(part, Instruction)
        if part.opcode == "load" and not _is_local(part.operands[0]):
            return False
        parts += [each for each in part.operands if each in loop and each not in parts]
    return bool(parts)


def _is_local(value: Value) -> bool:
    return isinstance(value, Instruction) and value.opcode == "alloca"


def elements_per_iteration(body: Sequence[str], element_bytes: int) -> float | None:
    """By the address that advances least. If none is seen to, by the loop's counter."""
    walk, is_x86 = _Walk(), any("%" in line for line in body)
    for line in body:
        mnemonic, _, rest = line.partition(" ")
        operands = [each.strip() for each in _OPERAND.findall(rest)]
        (walk.x86 if is_x86 else walk.aarch64)(mnemonic, operands)
    if strides := [abs(x) for x in map(walk.step, walk.addresses) if x]:
        whole, rest_ = divmod(min(strides), element_bytes)
        return min(strides) / element_bytes if rest_ else whole
    return min((abs(x) for name in walk.values if (x := walk.step({name: 1}))), default=None)


class _Walk:
    """Follows one iteration, for as long as each register is a sum."""

    def __init__(self) -> None:
        self.values: dict[str, _Sum] = {}
        self.addresses: list[_Sum] = []

    def step(self, value: _Sum) -> int | None:
        """What each iteration adds to it."""
        total = 0
        for name, factor in value.items():
            after = dict(self.values.get(name, {name: 1}))
            constant = after.pop("", 0) if name else 0
            if name == "?" or (name and after != {name: 1}):
                return None
            total += factor * constant
        return total

    def _sum(self, *terms: tuple[str | None, int]) -> _Sum:
        total = Counter[str]()
        for operand, factor in terms:
            if number := re.fullmatch(r"[$#]?(-?(?:0x[\da-f]+|\d+))", operand or "0"):
                total[""] += factor * ((int(number[1], 0) + 2**31) % 2**32 - 2**31)
            else:
                name = _name(operand or "")
                total.update({x: n * factor for x, n in self.values.get(name, {name: 1}).items()})
        return {name: factor for name, factor in total.items() if factor}

    def x86(self, mnemonic: str, operands: list[str]) -> None:
        value: _Sum = {"?": 1}
        for found in filter(None, map(_X86_ADDRESS.fullmatch, operands)):
            address = self._sum((found[1], 1), (found[2], 1), (found[3], int(found[4] or 1)))
            if mnemonic.startswith("lea"):
                value = address
            elif not mnemonic.startswith(("nop", "prefetch")):
                self.addresses.append(address)
        if not operands or _READS_ONLY.match(mnemonic):
            return
        first, last = operands[0], operands[-1]
        if re.fullmatch(r"(inc|dec)[lq]?", mnemonic):
            value = self._sum((last, 1), ("1", 1 if mnemonic[0] == "i" else -1))
        elif re.fullmatch(r"(add|sub)[lq]?", mnemonic):
            value = self._sum((last, 1), (first, 1 if mnemonic[0] == "a" else -1))
        elif re.fullmatch(r"mov(slq|[lq])?", mnemonic):
            value = self._sum((first, 1))
        elif re.fullmatch(r"s[ha]l[lq]?", mnemonic) and first[0] == "$":
            value = self._sum((last, 1 << int(first[1:], 0)))
        if _name(last) != "?":
            self.values[_name(last)] = value

    def aarch64(self, mnemonic: str, operands: list[str]) -> None:
        for index, found in enumerate(map(_ARM_ADDRESS.fullmatch, operands)):
            if found and mnemonic != "prfm":
                base, *offset = found[1].split(", ")
                self.addresses.append(self._sum((base, 1), *_shifted(offset)))
                if moved := offset if found[2] else operands[index + 1 :]:
                    self.values[_name(base)] = self._sum((base, 1), (moved[0], 1))
        if not operands or _READS_ONLY.match(mnemonic):
            return
        value: _Sum = {"?": 1}
        if re.fullmatch(r"(add|sub)s?", mnemonic):
            sign = 1 if mnemonic[0] == "a" else -1
            value = self._sum((operands[1], 1), *((x, n * sign) for x, n in _shifted(operands[2:])))
        elif mnemonic in ("mov", "sxtw"):
            value = self._sum((operands[1], 1))
        elif mnemonic == "lsl" and operands[2][0] == "#":
            value = self._sum(*_shifted(operands[1:]))
        for each in operands[: 2 if mnemonic.startswith("ldp") else 1]:
            if _name(each) != "?":
                self.values[_name(each)] = value


def _shifted(operands: list[str]) -> list[tuple[str, int]]:
    """An operand of AArch64, which `lsl #2` or the like may follow."""
    if len(operands) > 1 and operands[1].startswith(("lsr", "asr")):
        return [("?", 1)]
    amount = operands[1].partition("#")[2] if len(operands) > 1 else ""
    return [(each, 1 << int(amount or "0", 0)) for each in operands[:1]]


def _name(operand: str) -> str:
    """The same for each width of a general register. A slot in the stack counts as one too."""
    if found := re.fullmatch(
        r"%[er]?([a-d])[xl]|%[er]?([sd]i|[sb]p)l?|(?:%r|[xw])(\d+)[dwb]?", operand
    ):
        return "%" + (found[1] or found[2] or found[3])
    is_fixed = re.fullmatch(r"[\w.+-]{4,}|sp|[xw]zr|%rip", operand) and not re.match(
        r"v\d+\.", operand
    )
    return operand if is_fixed or _X86_SLOT.fullmatch(operand) else "?"
