"""The stack frame, and the ways into and out of a function.

From the top, a frame has the saved registers, with x29 and x30 last, and then the locals.
"""

from __future__ import annotations

from dataclasses import replace

from aarch64.addresses import SCRATCH, add_offset
from aarch64.copies import instruction
from aarch64.registers import SAVED_GENERAL, SAVED_VECTORS
from dag.attributes import Slot
from ir.types import align_up
from isel.mir import frames, layout
from isel.mir.frames import CANARY_SLOT, unwinding
from isel.mir.machine import Block, Function, Instruction, Memory

_SP = 31
_UNPROBED_BYTES = 1024
"""A callee may take it that the stack was touched within this distance."""
_HINTS = {"paciasp": 25, "pacibsp": 27, "autiasp": 29, "autibsp": 31, "bti c": 34, "bti j": 36}


def add_frame(function: Function) -> None:
    exits, policy = frames.exits_of(function), function.policy
    for block in exits:
        block.instructions[-1:-1] = _hand_over(block.instructions[-1])
    if policy.has_canary:
        _add_canary(function, exits)
    frame = _Frame(function)
    layout.place_slots(function, frame.locate)
    frames.add_epilogues(function, exits, lambda _: frame.epilogue())
    frame.add_prologue(function)
    if policy.has_bti:
        frames.mark_second_returns(function, lambda: _hint("bti j"))


def _hint(name: str) -> Instruction:
    """Spelled so, it needs no feature of the assembler, and an older processor passes over it."""
    return instruction(f"hint #{_HINTS[name]}")


def _hand_over(exit_: Instruction) -> list[Instruction]:
    """v31 holds no argument, and cannot be reserved."""
    code = []
    for source, to in frames.handed_over(exit_):
        code.append(instruction("ldr {d:d}, {0:/8}", source, result="v31"))
        code.append(instruction("str {0:d}, {1:/8}", "v31", to))
    return code


def _add_canary(function: Function, exits: list[Block]) -> None:
    """x30 is free, between being saved and being restored."""

    def guard_to(name: str) -> Instruction:
        asm = "adr {d:x}, {0}; ldr {d:x}, [{d:x}]"
        return instruction(asm, Memory(symbol=frames.GUARD), result=name)

    smashed = Block("", [instruction("bl {0}", frames.SMASHED), instruction("brk #1")])
    keep = instruction("str {0:x}, {1:/8}", "x30", CANARY_SLOT)
    function.blocks[0].instructions[:0] = [guard_to("x30"), keep]
    for block in exits:
        block.instructions[-1:-1] = [
            instruction("ldr {d:x}, {0:/8}", CANARY_SLOT, result="x30"),
            guard_to(SCRATCH),
            replace(instruction(f"cmp x30, {SCRATCH}; b.ne {{0}}"), targets=[smashed]),
        ]
    function.blocks += [smashed] * bool(exits)


def _in_pairs(names: list[str]) -> list[list[str]]:
    return [names[start : start + 2] for start in range(0, len(names), 2)]


def _dwarf(name: str) -> int:
    return int(name[1:]) + 64 * (name[0] == "d")


class _Frame:
    def __init__(self, function: Function) -> None:
        self._policy = policy = function.policy
        self._offsets, size = layout.lay_out_locals(function)
        self._size = align_up(size, layout.frame_alignment(function))
        self._alignment = layout.frame_alignment(function) * layout.realigns(function)
        has_calls = policy.has_canary or bool(frames.calls_of(function))
        self._has_pointer = bool(self._alignment) or policy.keeps_frame_pointer(has_calls)
        written = {step.result for step in layout.instructions_of(function)}
        self._groups = _in_pairs(["d" + name[1:] for name in SAVED_VECTORS if name in written])
        self._groups += _in_pairs([name for name in SAVED_GENERAL if name in written])
        saves_link = self._has_pointer or has_calls
        self._groups += [["x29", "x30"]] * saves_link
        self._pushed = 16 * len(self._groups)
        self._signs = policy.signs_return == "all" or (saves_link and policy.signs_return != "none")

    def locate(self, slot: Slot) -> tuple[str, int]:
        if slot.area != "incoming":
            return "sp", self._offsets[slot]
        if self._alignment:
            return "x29", self._pushed + slot.position
        return "sp", self._size + self._pushed + slot.position

    def _move_sp(self, offset: int, depth: int) -> list[Instruction]:
        """From so far below the caller's. A move of two additions has a rule for each."""
        code = list(map(instruction, add_offset("sp", "sp", offset))) if offset else []
        if code and not self._has_pointer:
            if len(code) == 2 and code[0].row.asm[4:6] == "sp":
                pages = abs(offset) & ~0xFFF
                unwinding(code[0], f"def_cfa_offset {depth + (pages if offset < 0 else -pages)}")
            unwinding(code[-1], f"def_cfa_offset {depth - offset}")
        return code

    def _entry(self) -> list[Instruction]:
        """Signing the return address also marks the entry as a target."""
        key = self._policy.signing_key
        if self._signs:
            rules = ["b_key_frame"] * (key == "b") + ["negate_ra_state"]
            return [unwinding(_hint(f"paci{key}sp"), *rules)]
        return [_hint("bti c")] * self._policy.has_bti

    def add_prologue(self, function: Function) -> None:
        code = self._entry()
        for count, group in enumerate(self._groups, 1):
            push = instruction(f"st{'rp'[len(group) - 1]} {', '.join(group)}, [sp, #-16]!")
            rules = (f"offset {_dwarf(x)}, {8 * i - 16 * count}" for i, x in enumerate(group))
            code.append(unwinding(push, f"def_cfa_offset {16 * count}", *rules))
        if self._has_pointer:
            code.append(unwinding(instruction("mov x29, sp"), "def_cfa_register 29"))
        interval, most = self._policy.probe_interval, self._size + max(0, self._alignment - 16)
        if interval and most > interval:
            function.blocks[:0] = self._probing(code, interval)
            return
        if self._alignment:
            code += self._goal(SCRATCH, "sp")
        else:
            code += self._move_sp(-self._size, self._pushed)
        if interval and most > _UNPROBED_BYTES:
            code.append(instruction("str xzr, [sp]"))
        function.blocks[0].instructions[:0] = code

    def _goal(self, through: str, to: str) -> list[Instruction]:
        """Works out the bottom of the frame."""
        lines = add_offset(through, "sp", -self._size)
        if self._alignment:
            lines.append(f"and {to}, {through}, #{-self._alignment % (1 << 64):#x}")
        return list(map(instruction, lines))

    def _probing(self, code: list[Instruction], interval: int) -> list[Block]:
        """sp steps down until it is within one interval of its goal. x17 marks that point."""
        depth = self._pushed + self._size
        code += [*self._goal("x17", "x17"), *map(instruction, add_offset("x17", "x17", interval))]
        [settle] = map(instruction, add_offset("sp", "x17", -interval))
        if not self._has_pointer:
            unwinding(code[-1], f"def_cfa 17, {depth - interval}")
            unwinding(settle, f"def_cfa {_SP}, {depth}")
        lines = [*add_offset("sp", "sp", -interval), "str xzr, [sp]", "cmp sp, x17"]
        loop = Block("", list(map(instruction, lines)))
        loop.instructions.append(replace(instruction("b.hi {0}"), targets=[loop]))
        return [Block("", code), loop, Block("", [settle, instruction("str xzr, [sp]")])]

    def epilogue(self) -> list[Instruction]:
        if self._alignment:
            code = [instruction("mov sp, x29")]
        else:
            code = self._move_sp(self._size, self._pushed + self._size)
        for count, group in reversed(list(enumerate(self._groups))):
            pop = instruction(f"ld{'rp'[len(group) - 1]} {', '.join(group)}, [sp], #16")
            rules = (f"restore {_dwarf(name)}" for name in group)
            code.append(unwinding(pop, f"def_cfa {_SP}, {16 * count}", *rules))
        if self._signs:
            code.append(unwinding(_hint(f"auti{self._policy.signing_key}sp"), "negate_ra_state"))
        return code
