"""The stack frame, and the ways into and out of a function.

From the top, a frame has rbp if that points to it, the other saved registers, and the locals.
"""

from __future__ import annotations

from dataclasses import replace

from dag import ops
from dag.abi import Places
from dag.attributes import Slot
from ir.types import align_up
from isel.mir import frames, layout
from isel.mir.frames import CANARY_SLOT, unwinding
from isel.mir.machine import Block, Function, Instruction, Memory
from isel.patterns import PLACEHOLDER, RESULT
from x86.copies import instruction
from x86.registers import SAVED, WIDTHS, XMM, is_wide

_WIDE_VIEWS = [width.view for size, width in WIDTHS.items() if size > XMM]
_RED_ZONE = 128
_DWARF = {"rbx": 3, "rbp": 6, "rsp": 7, **{f"r{n}": n for n in range(11, 16)}}
_GUARD = "fs:40"


def add_frame(function: Function, places: Places) -> None:
    exits, policy = frames.exits_of(function), function.policy
    for block in exits:
        block.instructions[-1:-1] = _hand_over(block.instructions[-1])
    if policy.has_canary:
        _add_canary(function, exits)
    clears_upper = _settle_vzeroupper(function) and not _returns_wide(places)
    frame = _Frame(function)
    layout.place_slots(function, frame.locate)

    def epilogue(exit_: Instruction) -> list[Instruction]:
        clears = clears_upper and exit_.op is ops.RET
        return frame.epilogue() + [instruction("vzeroupper")] * clears

    frames.add_epilogues(function, exits, epilogue)
    frame.add_prologue(function)
    if policy.marks_targets:
        _exempt_untracked_calls(function)
        frames.mark_second_returns(function, lambda: instruction("endbr64"))
    if policy.marks_entry:
        function.blocks[0].instructions.insert(0, instruction("endbr64"))


def _hand_over(exit_: Instruction) -> list[Instruction]:
    """r10 holds no argument, no result and no callee."""
    pairs = frames.handed_over(exit_)
    return [step for source, to in pairs for step in (_load(source), _store(to))]


def _load(source: Memory) -> Instruction:
    return instruction("mov r10, {0:/8}", source)


def _store(to: Memory) -> Instruction:
    return instruction("mov {0:/8}, r10", to)


def _add_canary(function: Function, exits: list[Block]) -> None:
    smashed = Block("", [instruction("call {0}", frames.SMASHED), instruction("ud2")])
    function.blocks[0].instructions[:0] = [instruction(f"mov r10, {_GUARD}"), _store(CANARY_SLOT)]
    for block in exits:
        leave = replace(instruction("jne {0}"), targets=[smashed])
        block.instructions[-1:-1] = [_load(CANARY_SLOT), instruction(f"sub r10, {_GUARD}"), leave]
    function.blocks += [smashed] * bool(exits)


def _exempt_untracked_calls(function: Function) -> None:
    for step in layout.instructions_of(function):
        if (call := frames.call_of(step)) and call.is_untracked and step.row.fixed:
            *before, last = step.row.asm.split("; ")
            step.row = replace(step.row, asm="; ".join([*before, f"notrack {last}"]))


def _names_wide_register(step: Instruction) -> bool:
    """A gather names one in its address. Any other operand in memory is none."""
    return any(
        leaf == RESULT or not size or not isinstance(step.operands[int(leaf)], Memory)
        for leaf, view, size in PLACEHOLDER.findall(step.row.asm)
        if view in _WIDE_VIEWS
    )


def _settle_vzeroupper(function: Function) -> bool:
    """Says whether it uses a ymm register. If not, its calls lose their vzeroupper."""
    code = layout.instructions_of(function)
    if any(map(_names_wide_register, code)):
        return True
    for call in (step for step in code if step.op is ops.CALL):
        call.row = replace(call.row, asm=call.row.asm.removeprefix("vzeroupper; "))
    return False


def _returns_wide(places: Places) -> bool:
    return any(is_wide(str(piece.where)) for place in places.result for piece in place)


class _Frame:
    def __init__(self, function: Function) -> None:
        policy, written = function.policy, layout.written_registers(function)
        self._offsets, size = layout.lay_out_locals(function)
        self._alignment = layout.frame_alignment(function) * layout.realigns(function)
        has_calls = policy.has_canary or bool(frames.calls_of(function))
        self._has_pointer = bool(self._alignment) or policy.keeps_frame_pointer(has_calls)
        first = ["rbp"] * self._has_pointer
        self._saved = first + [name for name in SAVED if name in written and name not in first]
        self._pushed = pushed = 8 + 8 * len(self._saved)
        if self._alignment:
            size = align_up(size, self._alignment)
        elif size or has_calls:
            size = align_up(size + pushed, 16) - pushed
        fits_below = (
            size <= _RED_ZONE and policy.has_red_zone and not (has_calls or self._alignment)
        )
        self._size, self._reserved = size, 0 if fits_below else size

    def locate(self, slot: Slot) -> tuple[str, int]:
        if slot.area != "incoming":
            return "rsp", self._offsets[slot] + self._reserved - self._size
        if self._alignment:
            return "rbp", slot.position + 16
        return "rsp", slot.position + self._pushed + self._reserved

    def _moved(self, step: Instruction, depth: int) -> Instruction:
        """For a step that leaves rsp so far below the caller's."""
        return step if self._has_pointer else unwinding(step, f"def_cfa_offset {depth}")

    def add_prologue(self, function: Function) -> None:
        code = []
        for count, name in enumerate(self._saved, 2):
            push, rule = instruction("push {0:q}", name), f"offset {_DWARF[name]}, {-8 * count}"
            if self._has_pointer and name == "rbp":
                point = unwinding(instruction("mov rbp, rsp"), f"def_cfa_register {_DWARF[name]}")
                code += [unwinding(push, "def_cfa_offset 16", rule), point]
            else:
                code.append(unwinding(self._moved(push, 8 * count), rule))
        interval, entry = function.policy.probe_interval, function.blocks[0]
        if interval and self._reserved + self._alignment >= interval:
            function.blocks[:0] = self._probing(code, interval)
            return
        if self._alignment:
            code.append(instruction("and rsp, {0}", -self._alignment))
        if self._reserved:
            grow = instruction("sub rsp, {0}", self._reserved)
            code.append(self._moved(grow, self._pushed + self._reserved))
        entry.instructions[:0] = code

    def _probing(self, code: list[Instruction], interval: int) -> list[Block]:
        """rsp steps down until it is within one interval of its goal. r11 marks that point."""
        touch, depth = Memory("rsp"), self._pushed + self._reserved
        code.append(instruction("lea r11, {0}", Memory("rsp", offset=-self._reserved)))
        if self._alignment:
            code.append(instruction("and r11, {0}", -self._alignment))
        code.append(instruction("add r11, {0}", interval))
        settle = instruction("lea rsp, {0}", Memory("r11", offset=-interval))
        if not self._has_pointer:
            unwinding(code[-1], f"def_cfa {_DWARF['r11']}, {depth - interval}")
            unwinding(settle, f"def_cfa {_DWARF['rsp']}, {depth}")
        loop = Block("", [instruction("sub rsp, {0}", interval)])
        loop.instructions += [instruction("mov {0:/8}, 0", touch), instruction("cmp rsp, r11")]
        loop.instructions.append(replace(instruction("ja {0}"), targets=[loop]))
        return [Block("", code), loop, Block("", [settle, instruction("mov {0:/8}, 0", touch)])]

    def epilogue(self) -> list[Instruction]:
        code = []
        if self._alignment and self._pushed > 16:
            code.append(instruction("lea rsp, {0}", Memory("rbp", offset=16 - self._pushed)))
        elif self._alignment:
            code.append(instruction("mov rsp, rbp"))
        elif self._reserved:
            code.append(self._moved(instruction("add rsp, {0}", self._reserved), self._pushed))
        for count, name in reversed(list(enumerate(self._saved, 1))):
            code.append(self._moved(instruction("pop {0:q}", name), 8 * count))
        if self._has_pointer:
            unwinding(code[-1], f"def_cfa {_DWARF['rsp']}, 8")
        return code
