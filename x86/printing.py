"""Instructions as text, in AT&T or Intel syntax."""

from __future__ import annotations

import re
from functools import cache
from itertools import groupby
from typing import NamedTuple

from dag.node import ZERO
from ir.values import Global
from isel.asm.assembly import Line, Namer, Syntax
from isel.mir.machine import Block, Instruction, Memory, Operand, Text, Virtual
from isel.patterns import PLACEHOLDER, RESULT
from x86.registers import MASKS, WIDTHS, XMM, YMM, is_vector, view_for

_POINTERS = {1: "byte", 2: "word", 4: "dword", 8: "qword"}
_POINTERS |= {size // 8: f"{width.view}mmword" for size, width in WIDTHS.items()}
_VIEW_BYTES = {"b": 1, "w": 2, "d": 4, "q": 8, "k": 8, "m": 8}
_VIEW_BYTES |= {width.view: size // 8 for size, width in WIDTHS.items()}
_SUFFIXES = {1: "b", 2: "w", 4: "l", 8: "q"}
_ATT_NAMES = {"cdq": "cltd", "cqo": "cqto", "ret": "retq", "call": "callq"}
_TAKES_SUFFIX = re.compile(
    r"mov|movabs|add|sub|sbb|and|x?or|not|neg|i?mul|i?div|lea|cmp|test|push|pop|sh[lr]d?|sar|rol"
    r"|bs[rf]|bswap|popcnt|[lt]zcnt|pdep|pext|bzhi|bextr|cmov\w+"
)
_NARROWING = re.compile(r"vcvt(t?pd2(ps|u?dq)|u?qq2ps)")
_DECORATED = re.compile(r"(.+?)(\{\d:m\})?(\{z\})?(\{1to\d+\})?")


class _Operand(NamedTuple):
    text: str
    bytes: int = 0
    is_memory: bool = False


@cache
def _decorations(template: str) -> tuple[str, ...]:
    found = _DECORATED.fullmatch(template)
    assert found is not None
    return found.groups("")


@cache
def _register(name: str, view: str) -> str:
    if is_vector(name):
        return view + name[1:]
    if name in MASKS:
        return name
    if name[1].isdigit():
        return name + view.replace("q", "")
    stem = name[1:]
    return {"q": name, "d": "e" + stem, "w": stem, "b": stem.removesuffix("x") + "l"}[view]


class Printer:
    comment = "#"
    loop_alignment = 5

    def lines(self, instruction: Instruction, syntax: Syntax, name: Namer) -> list[Line]:
        writer = _Writer(instruction, syntax, name)
        return [writer.line(text.strip()) for text in instruction.row.asm.split(";")]


class _Writer:
    def __init__(self, instruction: Instruction, syntax: Syntax, name: Namer) -> None:
        self._instruction, self._name = instruction, name
        self._is_att = syntax == "default"

    def _leaf(self, leaf: str) -> Operand | Block:
        instruction = self._instruction
        if leaf == RESULT:
            assert instruction.result is not None
            return instruction.result
        leaves: list[Operand | Block] = [*instruction.operands, *instruction.targets]
        return leaves[int(leaf)]

    def line(self, template: str) -> Line:
        mnemonic, _, rest = template.partition(" ")
        if mnemonic == "notrack":
            return Line(mnemonic, " ".join(self.line(rest)[:2]))
        if "{" in mnemonic:
            mnemonic = PLACEHOLDER.sub(lambda found: self._operand(found[0]).text, mnemonic)
        operands = [self._decorated(text) for text in rest.split(", ") if text]
        if self._is_att:
            mnemonic = _att_mnemonic(mnemonic, operands)
            operands.reverse()
            if mnemonic in ("callq", "jmp") and operands[0].bytes:
                mnemonic, operands = (
                    mnemonic.removesuffix("q") + "q",
                    [_Operand("*" + operands[0].text)],
                )
        return Line(
            mnemonic, ", ".join(operand.text for operand in operands), self._comment(template)
        )

    def _decorated(self, template: str) -> _Operand:
        """With what EVEX adds: a mask, zeroing, or a broadcast."""
        plain, mask, zeroes, repeats = _decorations(template)
        operand = self._operand(plain)
        if plain == template:
            return operand
        masking = f" {{{self._operand(mask).text}}}" if mask else ""
        return operand._replace(text=f"{operand.text}{masking}{zeroes and ' {z}'}{repeats}")

    def _operand(self, template: str) -> _Operand:
        found = PLACEHOLDER.fullmatch(template)
        if found is None and template.lstrip("-").isdigit():
            return _Operand("$" * self._is_att + template)
        if template.startswith("fs:"):
            text = f"%{template}" if self._is_att else f"qword ptr fs:[{template[3:]}]"
            return _Operand(text, 8, True)
        if found is None:
            return _Operand("%" * self._is_att + template, 4 if template[0] == "e" else 8)
        value, view, size = self._leaf(found[1]), found[2], int(found[3] or 0)
        if isinstance(value, Memory):
            if is_vector(str(value.index)):
                value = value._replace(index=_register(str(value.index), view))
            where = self._name(value.symbol) if isinstance(value.symbol, Global | bytes) else ""
            return _Operand(self._memory(value, size, where), size, True)
        if isinstance(value, Text):
            return _Operand(value.text)
        if isinstance(value, int):
            return _Operand("$" * self._is_att + str(value))
        if isinstance(value, Global) and view == "got":
            entry = f"{self._name(value)}@GOTPCREL"
            return _Operand(self._memory(Memory(), 8, entry), 8, True)
        if isinstance(value, Block | Global):
            is_far = isinstance(value, Global) and value.is_preemptible
            return _Operand(self._name(value) + "@PLT" * is_far)
        text = (
            str(value)
            if isinstance(value, Virtual)
            else "%" * self._is_att + _register(value, view)
        )
        return _Operand(text, _VIEW_BYTES[view])

    def _memory(self, memory: Memory, size: int, where: str) -> str:
        """`where` is a label, which is reached from the instruction pointer."""
        base, (_, index, scale, offset, _) = "rip" if where else memory.base, memory
        shift = f"{offset:+}" if offset else ""
        if self._is_att:
            scaled = f",%{index}" + f",{scale}" * (scale > 1) if index else ""
            return f"{(where + shift).removeprefix('+')}(%{base}{scaled})"
        scaled = (f"{scale}*" * (scale > 1) + str(index)) if index else ""
        address = " + ".join(filter(None, (str(base), scaled, where)))
        pointer = f"{_POINTERS[size]} ptr " if size else ""
        return f"{pointer}[{address}{f' {shift[0]} {shift[1:]}' if offset else ''}]"

    def _comment(self, template: str) -> str:
        """Which elements a shuffle picks, as in `xmm0 = xmm1[0,1],zero,mem[2]`."""
        instruction = self._instruction
        if instruction.mask is None or not isinstance(instruction.result, str):
            return ""
        views = {leaf: view for leaf, view, _ in PLACEHOLDER.findall(template)}
        lanes = len(instruction.mask)

        def source(entry: int) -> str:
            if entry < 0:
                return "zero" if entry == ZERO else "u"
            operand = instruction.operands[entry // lanes]
            view = views.get(str(entry // lanes), views[RESULT])
            return _register(operand, view) if isinstance(operand, str) else "mem"

        runs = []
        for name, run in groupby(instruction.mask, source):
            indices = [str(entry % lanes) for entry in run]
            runs += (
                [name] * len(indices) if name in ("zero", "u") else [f"{name}[{','.join(indices)}]"]
            )
        return f"{_register(instruction.result, views[RESULT])} = {','.join(runs)}"


def _att_mnemonic(mnemonic: str, operands: list[_Operand]) -> str:
    if mnemonic in ("movzx", "movsx", "movsxd"):
        return mnemonic[:4] + _SUFFIXES[operands[1].bytes] + _SUFFIXES[operands[0].bytes]
    if _TAKES_SUFFIX.fullmatch(mnemonic):
        return mnemonic + _SUFFIXES[operands[0].bytes]
    if mnemonic in ("fld", "fstp"):
        return mnemonic + ("s" if operands[0].bytes == 4 else "l")
    if operands and operands[-1].is_memory and re.match("v?cvtu?si2", mnemonic):
        return mnemonic + _SUFFIXES[operands[-1].bytes]
    if _NARROWING.fullmatch(mnemonic) and operands[-1].is_memory:
        # A broadcast, or a result of 256 bits, says how long the source is.
        size = 8 * operands[-1].bytes
        return mnemonic + (view_for(size) if size in (XMM, YMM) else "")
    return _ATT_NAMES.get(mnemonic, mnemonic)
