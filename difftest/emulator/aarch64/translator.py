"""Translates an AArch64 image: counts steps, redirects control flow, and checks `sp`.

No register is free, so added code keeps x16 in the thread pointer, and x17 in memory.
"""

from __future__ import annotations

import re

from difftest.emulator import layout
from difftest.emulator.aarch64.code import AArch64Code, constant, with_distance
from difftest.emulator.aarch64.driver import RESTORE_X16, SAVED_X17, STATE_TO_X16, in_state
from difftest.emulator.backend import Ending, Translation, guest_label
from difftest.emulator.errors import UnsupportedInstruction
from difftest.emulator.image import Image, Instruction
from difftest.emulator.probes import Probes
from difftest.emulator.red_zone import RedZone

_TARGET, _STEPS_LEFT = in_state(layout.SCRATCH.start + 8), in_state(layout.STEPS_LEFT)
_SAVE_X16 = "msr tpidr_el0, x16"
_BORROW = f"{_SAVE_X16}; {STATE_TO_X16}; str x17, {SAVED_X17}"
_GIVE_BACK = f"ldr x17, {SAVED_X17}; {RESTORE_X16}"
_COUNT_STEP = (
    f"ldr x17, {_STEPS_LEFT}; sub x17, x17, #1; str x17, {_STEPS_LEFT};"
    "cbnz x17, .more; b timeout; .more:"
)
_ADR_X16_PAST_TWO_INSTRUCTIONS = (0x1000_0070).to_bytes(4, "little")
_SKIP_ONE_IF_EQUAL = (0x5400_0040).to_bytes(4, "little")

_COMPARED = re.compile(r"([wx]\d+), ([wx]\d+|#\w+)(?:, lsl #(\d+))?")
_CONDITIONAL = re.compile(r"b\.\w\w|[ct]bn?z")
_HINTS = (
    "nop",
    "bti",
    "yield",
    "dmb",
    "dsb",
    "isb",
    "prfm",
    "prfum",
    "paciasp",
    "autiasp",
    "pacibsp",
    "autibsp",
)
REFUSED = re.compile(
    # Pointer authentication and memory tags depend on what the kernel has set up.
    r"(x?pac|aut|ldra|ldg|stz?2?g)\w*|irg|gmi|addg|subg|subps?|cmpp"
    # Unicorn has no bfloat16, 8-bit matrices or 64-byte accesses, and gets atomic extremes wrong.
    r"|bf(cvt|dot|mlal)\w*|\w+mmla|(us|su)dot|(ld|st)[su]m(in|ax)\w*|(ld|st)64b\w*"
)
_LITERAL_BYTES = {"w": 4, "s": 4, "x": 8, "d": 8, "q": 16}
_VECTOR_REGISTER = re.compile(r"\b[bhsdqv](\d+)\b")
_GENERAL_REGISTER = re.compile(r"\b[wx](\d+)\b")
_CHANGES_SP = re.compile(r"^w?sp,|\[sp.*\](!|, )")
_KEEPS_SP_ALIGNED = re.compile(r"(^sp, sp, |\[sp, |\[sp\], )#-?0x\w*0(\]!|, lsl #12)?$")


def translate(image: Image, probes: Probes, red_zone: RedZone) -> Translation:
    return _Translator(image, probes, red_zone).translate()


def _is_data_processing_or_memory(instruction: Instruction) -> bool:
    """By the top-level group of the encoding: not SVE, SME, a branch or a system instruction."""
    group = instruction.encoding[3] >> 1 & 0xF
    return group >= 0b0100 and group not in (0b1010, 0b1011)


def compared_operands(instruction: Instruction) -> tuple[str, str | int] | None:
    """What the probes record of a comparison, without any shift of a register."""
    found = _COMPARED.match(instruction.operands)
    if not found or re.search(r"[wx]1[67]\b", instruction.operands):
        return None
    first, second, shift = found.groups()
    return first, int(second[1:], 0) << int(shift or 0) if second[0] == "#" else second


def _target(instruction: Instruction) -> int:
    return int(instruction.operands.rpartition("#")[2], 0) % 2**64


class _Translator:
    def __init__(self, image: Image, probes: Probes, red_zone: RedZone) -> None:
        self.image, self.probes, self.red_zone = image, probes, red_zone
        self.code = AArch64Code()
        self.starts = range(image.address, image.address + len(image.code), 4)
        self.may_misalign_sp = any(
            _CHANGES_SP.search(each.operands) and not _KEEPS_SP_ALIGNED.search(each.operands)
            for each in image.instructions
        )

    def translate(self) -> Translation:
        for instruction in self.image.instructions:
            self.code.emit(f"{guest_label(instruction.address)}:")
            self._mark(instruction, "before")
            self._record_operands(instruction)
            self._require_own_stack(instruction)
            self._translate(instruction)
            self._mark_if_equal(instruction)
            self._mark(instruction, "after")
        self._jump(self.starts.stop, 0)
        self._emit_dispatch()
        driver = {"abandon": layout.DRIVER, "returned": layout.DRIVER + 4}
        linked, labels = self.code.link(layout.TRANSLATION, driver)
        operands = " ".join(instruction.operands for instruction in self.image.instructions)
        named = {f"v{n}" for n in _VECTOR_REGISTER.findall(operands)}
        named |= {f"x{n}" for n in _GENERAL_REGISTER.findall(operands)}
        return Translation(
            linked,
            {start: labels[guest_label(start)] for start in self.starts},
            registers=frozenset(named),
        )

    def _translate(self, instruction: Instruction) -> None:
        mnemonic, code = instruction.mnemonic, self.code
        first = instruction.operands.partition(",")[0]
        if mnemonic in _HINTS:
            return
        if mnemonic in ("b", "bl"):
            code.emit(constant("x30", instruction.end) if mnemonic == "bl" else "")
            self._jump(_target(instruction), instruction.address)
        elif _CONDITIONAL.fullmatch(mnemonic):
            code.items.append(with_distance(mnemonic, instruction.encoding, 8))
            code.emit(f"b after_{instruction.address}")
            self._mark(instruction, "taken")
            self._jump(_target(instruction), instruction.address)
            code.emit(f"after_{instruction.address}:")
        elif mnemonic in ("ret", "br", "blr"):
            code.emit(
                _BORROW, "mrs x17, tpidr_el0" if first == "x16" else f"mov x17, {first or 'x30'}"
            )
            code.emit(constant("x30", instruction.end) if mnemonic == "blr" else "", "b dispatch")
        elif mnemonic in ("brk", "udf"):
            self._end("trap", instruction.address)
        elif mnemonic in ("adr", "adrp"):
            code.emit(constant(first, _target(instruction)))
        elif mnemonic in ("ldr", "ldrsw") and "[" not in instruction.operands:
            self._load_literal(instruction, 4 if mnemonic == "ldrsw" else _LITERAL_BYTES[first[0]])
        elif _is_data_processing_or_memory(instruction) and not REFUSED.fullmatch(mnemonic):
            if self.may_misalign_sp and "[sp" in instruction.operands:
                self._require_aligned_sp()
            code.items.append(instruction.encoding)
            if mnemonic == "fcvtzs" and first[0] == "h":
                # With a fraction, Unicorn leaves copies of the sign above the result.
                code.emit(f"dup {first}, v{first[1:]}.h[0]")
        else:
            raise UnsupportedInstruction(str(instruction))

    def _mark(self, instruction: Instruction, way: str) -> None:
        if address := self.probes.mark(instruction, way):
            self.code.emit(_SAVE_X16, constant("x16", address), "strb wzr, [x16]", RESTORE_X16)

    def _mark_if_equal(self, instruction: Instruction) -> None:
        if self.probes.mark(instruction, "equal"):
            self.code.items.append(_SKIP_ONE_IF_EQUAL)
            self.code.emit(f"b apart_{instruction.address}")
            self._mark(instruction, "equal")
            self.code.emit(f"apart_{instruction.address}:")

    def _record_operands(self, instruction: Instruction) -> None:
        address = self.probes.operands(instruction)
        if not address or (operands := compared_operands(instruction)) is None:
            return
        first, second = operands
        via = f"{first[0]}17"
        if isinstance(second, int):
            value = constant("x17", second)
        else:
            value = f"mov {second[0]}17, {second}"
        self.code.emit(
            _BORROW,
            value,
            f"neg {via}, {via}" * instruction.mnemonic.endswith("cmn"),
            f"{constant('x16', address)}; str {first}, [x16]; str {via}, [x16, #8]",
            STATE_TO_X16,
            _GIVE_BACK,
        )

    def _load_literal(self, instruction: Instruction, size: int) -> None:
        """The image is read-only and out of reach, so the literal is copied beside the load."""
        offset = _target(instruction) - self.image.address
        literal = (self.image.code + self.image.data)[offset : offset + size]
        if offset < 0 or len(literal) < size:
            self._end("read", _target(instruction))
            return
        self.code.items.append(with_distance("ldr", instruction.encoding, 8))
        self.code.emit(f"b after_{instruction.address}")
        self.code.items.append(literal)
        self.code.emit(f"after_{instruction.address}:")

    def _require_aligned_sp(self) -> None:
        """Linux has the processor check this, and Unicorn does not."""
        self.code.emit(
            f"{_BORROW}; mov x17, sp; str x17, {_TARGET}; and x17, x17, #15",
            f"cbz x17, .aligned; b alignment; .aligned:; {_GIVE_BACK}",
        )

    def _require_own_stack(self, instruction: Instruction) -> None:
        """Finds out whether the address is up to 4 GiB below `sp`, and leaves the flags alone."""
        if self.red_zone.to_check(instruction) is None:
            return
        base, _, addend = instruction.operands.rpartition("[")[2].partition("]")[0].partition(", ")
        if addend[:1] in ("w", "x"):
            address = f"add x17, {base}, {addend}"
        else:
            offset = int(addend.removeprefix("#") or "0", 0)
            name, (pages, rest) = "sub" if offset < 0 else "add", divmod(abs(offset), 4096)
            address = f"{name} x17, {base}, #{rest}; {name} x17, x17, #{pages}, lsl #12"
        self.code.emit(
            f"{_BORROW}; {RESTORE_X16}; {address}",
            "sub x16, sp, #1; sub x16, x16, x17; lsr x16, x16, #32; cbnz x16, .fine",
            f"{STATE_TO_X16}; str x17, {_TARGET}; b stack; .fine:; {STATE_TO_X16}; {_GIVE_BACK}",
        )

    def _end(self, ending: str, address: int) -> None:
        self.code.emit(STATE_TO_X16, constant("x17", address), f"str x17, {_TARGET}; b {ending}")

    def _jump(self, target: int, origin: int) -> None:
        if target not in self.starts:
            self._end("fetch", target)
            return
        if target <= origin:
            self.code.emit(_BORROW, _COUNT_STEP, _GIVE_BACK)
        self.code.emit(f"b {guest_label(target)}")

    def _emit_dispatch(self) -> None:
        """Jumps to the guest address in x17, by way of a 16-byte stub that restores both."""
        for ending in (
            Ending.TIMEOUT,
            Ending.READ,
            Ending.FETCH,
            Ending.ALIGNMENT,
            Ending.TRAP,
            Ending.STACK,
        ):
            self.code.emit(f"{ending.name.lower()}:; mov x0, #{ending.value}; b record_ending")
        self.code.emit(
            f"record_ending:; ldr x1, {_TARGET}; ldr x2, {in_state(layout.CURSOR)}",
            "stp x0, x1, [x2]; b abandon",
            f"dispatch:; str x17, {_TARGET}; {constant('x16', layout.RETURN_ADDRESS)}",
            f"sub x17, x17, x16; {STATE_TO_X16}; cbnz x17, .inside; b returned; .inside:",
            _COUNT_STEP,
            f"ldr x17, {_TARGET}; tbnz x17, #0, .outside; tbnz x17, #1, .outside",
            f"{constant('x16', self.starts.stop)}; sub x16, x17, x16; tbz x16, #63, .outside",
            f"{constant('x16', self.starts.start)}; sub x17, x17, x16; tbz x17, #63, .found",
            f".outside:; {STATE_TO_X16}; b fetch; .found:",
        )
        self.code.items.append(_ADR_X16_PAST_TWO_INSTRUCTIONS)
        self.code.emit("add x16, x16, x17, lsl #2; br x16")
        for start in self.starts:
            self.code.emit(STATE_TO_X16, _GIVE_BACK, f"b {guest_label(start)}")
