"""Translates an x86 image: finds the rule for each instruction, and redirects control flow.

Return addresses and jump tables hold addresses in the image, as they would on hardware. An
indirect jump looks its target up in a table with an entry for each byte of code.
"""

from __future__ import annotations

import re
import struct

from difftest.emulator import layout
from difftest.emulator.backend import Ending, Translation, guest_label
from difftest.emulator.code import Jump, Label
from difftest.emulator.errors import UnsupportedInstruction
from difftest.emulator.image import Image, Instruction, is_evex
from difftest.emulator.probes import Probes
from difftest.emulator.red_zone import RedZone
from difftest.emulator.x86 import avx, floats, integer, sse, x87, xop
from difftest.emulator.x86.code import CONDITIONS, JUMP_BYTES, X86Code, with_absolute_address
from difftest.emulator.x86.emitter import LANE_BYTES, Emitter
from difftest.emulator.x86.operands import (
    GENERAL_NAMES,
    WHOLE_REGISTERS,
    Operand,
    absolute,
    parse_operand,
)
from difftest.emulator.x86.promotion import choose_homes, promote
from difftest.emulator.x86.scratch import (
    RESTORE_FLAGS,
    SAVE_FLAGS,
    SAVED,
    TARGET,
)

RULES = {**integer.RULES, **sse.RULES, **avx.RULES, **floats.RULES, **xop.RULES, **x87.RULES}
BRANCHES = frozenset(["jmp", "call", "ret", *(f"j{condition}" for condition in CONDITIONS)])

_PREFIX = re.compile(r"^(lock|rep|repz|notrack|bnd) ")
_NAMED_PREDICATE = re.compile(r"(v?cmp)[a-z_]+([ps][sd])|(vpcom)(?:[lg][te]|n?eq|false|true)(u?.)")
_ALIGNED_MOVES, _UNALIGNED_MOVES = sse.ALIGNED_MOVES.split(), sse.UNALIGNED_MOVES.split()
_VECTOR, _WORD = re.compile(r"[xy]mm\d"), re.compile(r"\w+")
_IMPLIED = ("rax", "rcx", "rdx", "rsi", "rdi")
"""An instruction may use these without naming them."""
_STACK_GUARD = "qword ptr fs:[0x28]"
_STEPS_LEFT = absolute(layout.STEPS_LEFT)
_SAVE_RCX, _RESTORE_RCX = f"mov {SAVED['rcx']}, rcx", f"mov rcx, {SAVED['rcx']}"
_COUNT_STEP = f"mov rcx, {_STEPS_LEFT}; loop .more; jmp timeout; .more:; mov {_STEPS_LEFT}, rcx"
_MOST_KEPT = 20_000
_translations: dict[bytes, list[str | bytes | Label | Jump]] = {}
"""Of instructions whose translations have no label or jump, and so are the same at any address."""


def base_mnemonic(instruction: Instruction) -> str:
    """Without prefixes, and without the predicate that Capstone puts into a comparison's name."""
    mnemonic = _PREFIX.sub("", instruction.mnemonic)
    if named := _NAMED_PREDICATE.fullmatch(mnemonic):
        return "".join(part for part in named.groups() if part)
    return mnemonic


def translate(image: Image, probes: Probes, red_zone: RedZone) -> Translation:
    return _Translator(image, probes, red_zone).translate()


class _Translator:
    def __init__(self, image: Image, probes: Probes, red_zone: RedZone) -> None:
        self.image, self.probes, self.red_zone = image, probes, red_zone
        self.code = X86Code()
        self.starts = [instruction.address for instruction in image.instructions]
        self.is_start = set(self.starts)

    def translate(self) -> Translation:
        for instruction in self.image.instructions:
            self.code.items.append(Label(guest_label(instruction.address)))
            self._mark(instruction, "before")
            self._record_operands(instruction)
            self._require_own_stack(instruction)
            self._translate_or_recall(instruction)
            self._mark_if_equal(instruction)
            self._mark(instruction, "after")
        self._jump(self.image.address + len(self.image.code), 0)
        self._emit_dispatch()
        self._emit_endings()
        promote(self.code, homes := choose_homes(self.code))
        driver = {"abandon": layout.DRIVER, "returned": layout.DRIVER + JUMP_BYTES}
        linked, labels = self.code.link(layout.TRANSLATION, driver)
        addresses = {start: labels[guest_label(start)] for start in self.starts}
        table = bytearray(struct.pack("<I", labels["fetch"]) * len(self.image.code))
        for start, translated in addresses.items():
            struct.pack_into("<I", table, 4 * (start - self.image.address), translated)
        return Translation(linked, addresses, bytes(table), _registers_of(self.image), homes)

    def _translate_or_recall(self, instruction: Instruction) -> None:
        items, start = self.code.items, len(self.code.items)
        if (known := _translations.get(instruction.encoding)) is not None:
            items += known
            return
        self._translate(instruction)
        made = items[start:]
        if "rip" not in instruction.operands and all(isinstance(x, (str, bytes)) for x in made):
            if len(_translations) > _MOST_KEPT:
                _translations.clear()
            _translations[instruction.encoding] = made

    def _translate(self, instruction: Instruction) -> None:
        mnemonic = base_mnemonic(instruction)
        if _STACK_GUARD in instruction.operands and mnemonic in ("mov", "cmp", "sub", "xor"):
            guard = str(absolute(layout.STACK_GUARD))
            self.code.emit(str(instruction).replace(_STACK_GUARD, guard))
            return
        operands = _operands(instruction, mnemonic)
        vectors = _VECTOR.search(instruction.operands)
        if mnemonic in BRANCHES:
            self._branch(instruction, mnemonic, operands)
        elif mnemonic in integer.PASSED_THROUGH and not vectors:
            self.code.items.append(_relocated(instruction, operands))
        elif mnemonic in RULES and _has_rule(instruction, mnemonic, bool(vectors)):
            emitter = Emitter(self.code, instruction, mnemonic, operands)
            for operand in operands:
                if vectors and operand.kind == "memory" and _must_be_aligned(emitter, operand):
                    emitter.require_alignment(operand)
            RULES[mnemonic](emitter)
        else:
            raise UnsupportedInstruction(str(instruction))

    def _require_own_stack(self, instruction: Instruction) -> None:
        """Finds out whether the address is up to 4 GiB too low, and leaves the flags alone."""
        zone = self.red_zone.to_check(instruction)
        if zone is None:
            return
        for operand in _operands(instruction, base_mnemonic(instruction)):
            if operand.kind == "memory":
                self.code.emit(
                    f"{_SAVE_RCX}; lea rcx, {operand.address}; mov {TARGET}, rcx; not rcx",
                    f"lea rcx, [rsp + rcx - {zone}]; bswap rcx; mov ecx, ecx; jrcxz .low",
                    f"jmp .fine; .low:; jmp stack; .fine:; {_RESTORE_RCX}",
                )

    def _mark(self, instruction: Instruction, way: str) -> None:
        if address := self.probes.mark(instruction, way):
            self.code.emit(f"mov {absolute(address, 1)}, 0")

    def _mark_if_equal(self, instruction: Instruction) -> None:
        if address := self.probes.mark(instruction, "equal"):
            self.code.emit(f"jne .apart; mov {absolute(address, 1)}, 0; .apart:")

    def _record_operands(self, instruction: Instruction) -> None:
        if not (address := self.probes.operands(instruction)):
            return
        operands = _operands(instruction, "cmp")
        size = operands[0].size
        for number, operand in enumerate(operands):
            slot, via = absolute(address + 8 * number, size), GENERAL_NAMES[size][1]
            if operand.kind == "general":
                self.code.emit(f"mov {slot}, {operand}")
            else:
                self.code.emit(_SAVE_RCX, f"mov {via}, {operand}; mov {slot}, {via}", _RESTORE_RCX)

    def _branch(self, instruction: Instruction, mnemonic: str, operands: list[Operand]) -> None:
        emit = self.code.emit
        push = f"push {instruction.end}" if mnemonic == "call" else ""
        if mnemonic == "ret":
            release = f"lea rsp, [rsp + {operands[0].value}]" if operands else ""
            emit(_SAVE_RCX, "pop rcx", release, "jmp dispatch")
        elif operands[0].kind != "immediate":
            if operands[0].size != 8:
                raise UnsupportedInstruction(str(instruction))
            emit(_SAVE_RCX, f"mov rcx, {operands[0]}", push, "jmp dispatch")
        elif mnemonic in ("jmp", "call"):
            emit(push)
            self._jump(operands[0].value, instruction.address)
        else:
            opposite = CONDITIONS[CONDITIONS.index(mnemonic[1:]) ^ 1]
            emit(f"j{opposite} after_{instruction.address}")
            self._mark(instruction, "taken")
            self._jump(operands[0].value, instruction.address)
            emit(f"after_{instruction.address}:")

    def _jump(self, target: int, origin: int) -> None:
        if target not in self.is_start:
            self.code.emit(f"mov rcx, {target}; mov {TARGET}, rcx; jmp fetch")
            return
        if target <= origin:
            self.code.emit(_SAVE_RCX, _COUNT_STEP, _RESTORE_RCX)
        self.code.emit(f"jmp {guest_label(target)}")

    def _emit_dispatch(self) -> None:
        """Jumps to the guest address in rcx, whose own value has been saved."""
        translated = SAVED["rdx"]
        self.code.emit(
            f".return:; {_RESTORE_RCX}; jmp returned",
            f"dispatch:; mov {TARGET}, rcx",
            f"lea rcx, [rcx - {layout.RETURN_ADDRESS}]; jrcxz .return",
            _COUNT_STEP,
        )
        self.code.emit(
            f"mov {SAVED['rax']}, rax; {SAVE_FLAGS}; mov rcx, {TARGET}",
            f"sub rcx, {self.image.address}; cmp rcx, {len(self.image.code)}; jae fetch",
            f"mov ecx, dword ptr [rcx*4 + {layout.JUMP_TABLE}]; mov {translated}, rcx",
            f"{RESTORE_FLAGS}; mov rax, {SAVED['rax']}; {_RESTORE_RCX}; jmp {translated}",
        )

    def _emit_endings(self) -> None:
        for ending in (Ending.TIMEOUT, Ending.FETCH, Ending.ALIGNMENT, Ending.TRAP, Ending.STACK):
            self.code.emit(f"{ending.name.lower()}:; mov ecx, {ending.value}; jmp record_ending")
        self.code.emit(
            f"record_ending:; mov rax, {absolute(layout.CURSOR)}; mov [rax], rcx",
            f"mov rcx, {TARGET}; mov [rax + 8], rcx; jmp abandon",
        )


def _registers_of(image: Image) -> frozenset[str]:
    words = _WORD.findall(" ".join(f"{x.mnemonic} {x.operands}" for x in image.instructions))
    named = {WHOLE_REGISTERS[each] for each in WHOLE_REGISTERS.keys() & words}
    return frozenset([*named, *_IMPLIED, *["rbp"] * ("leave" in words)])


def _operands(instruction: Instruction, mnemonic: str) -> list[Operand]:
    """With RIP-relative addresses made absolute, and a predicate made an immediate again."""
    operands = []
    for text in filter(None, instruction.operands.split(", ")):
        operand = parse_operand(text)
        if operand is None:
            raise UnsupportedInstruction(str(instruction))
        if operand.registers == "rip":
            operand = absolute(instruction.end + operand.value, operand.size)
        if operand.kind == "memory" and mnemonic.endswith(("comiss", "comisd")):
            operand = operand.resized(LANE_BYTES[mnemonic[-2:]])  # Capstone may say 16 bytes
        operands.append(operand)
    if _NAMED_PREDICATE.fullmatch(instruction.mnemonic):
        operands.append(Operand("immediate", 0, value=instruction.encoding[-1]))
    return operands


def _has_rule(instruction: Instruction, mnemonic: str, has_vectors: bool) -> bool:
    """AVX-512 and the string instruction `cmpsd` reuse mnemonics that have rules."""
    return not is_evex(instruction) and (has_vectors or mnemonic != "cmpsd")


def _must_be_aligned(e: Emitter, operand: Operand) -> bool:
    if e.is_vex:
        return e.name in _ALIGNED_MOVES
    return operand.size == 16 and e.name not in _UNALIGNED_MOVES


def _relocated(instruction: Instruction, operands: list[Operand]) -> bytes:
    if "[rip" not in instruction.operands:
        return instruction.encoding
    address = next(operand.value for operand in operands if operand.kind == "memory")
    return with_absolute_address(instruction.encoding, address - instruction.end, address)
