"""What translations of single instructions are written with.

The guest's vector registers are in memory, so every xmm register is free. Its general registers
and flags are the real ones: a translation that needs them borrows them. None touches the stack.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from difftest.emulator.image import Instruction
from difftest.emulator.x86.code import X86Code
from difftest.emulator.x86.operands import Operand
from difftest.emulator.x86.scratch import (
    RESTORE_FLAGS,
    RESULT,
    SAVE_FLAGS,
    SAVED,
    TARGET,
    A,
    B,
    C,
    accumulator,
    lane,
)

LANE_BYTES = {"b": 1, "w": 2, "d": 4, "q": 8, "ps": 4, "pd": 8, "ss": 4, "sd": 8}
_LOADS = {1: "pinsrb {}, {}, 0", 2: "pinsrw {}, {}, 0", 4: "movd {}, {}", 8: "movq {}, {}"}
_STORES = {4: "movd", 8: "movq", 16: "movups"}


class Emitter:
    """One instruction, and the code that its translation is added to."""

    def __init__(
        self, code: X86Code, instruction: Instruction, mnemonic: str, operands: Sequence[Operand]
    ) -> None:
        self.code, self.instruction, self.emit = code, instruction, code.emit
        self.is_vex = mnemonic.startswith("v")
        self.name = mnemonic.removeprefix("v")
        self.operands = [each for each in operands if each.kind != "immediate"]
        self.immediates = [each.value for each in operands if each.kind == "immediate"]

    @property
    def destination(self) -> Operand:
        return self.operands[0]

    @property
    def source(self) -> Operand:
        return self.operands[-1]

    def sources(self, count: int) -> list[Operand]:
        """In a legacy encoding, the first of them may be the destination."""
        return self.operands[-count:]

    @property
    def immediate(self) -> int:
        return self.immediates[0] & 0xFF

    @property
    def lane_bytes(self) -> int:
        """By the mnemonic's suffix."""
        is_float = not self.name.startswith("p") or self.name.startswith("permil")
        return LANE_BYTES[self.name[-2:] if is_float else self.name[-1]]

    def with_immediate(self, text: str) -> str:
        return f"{text}, {self.immediate}" if self.immediates else text

    def load(self, register: str, operand: Operand) -> None:
        """Reads exactly the operand's bytes, which Unicorn's own instructions do not always."""
        self.emit(_LOADS.get(operand.size, "movups {}, {}").format(register, operand))

    def store(self, operand: Operand, register: str) -> None:
        self.emit(f"{_STORES[operand.size]} {operand}, {register}")

    def write(self, low: str, high: str = "", to: Operand | None = None) -> None:
        """Sets the destination. A VEX instruction clears the rest of an xmm register's ymm."""
        to = to or self.destination
        self.store(to.half(0), low)
        if to.size == 32:
            self.store(to.half(1), high)
        elif to.kind == "vector" and self.is_vex:
            self.emit("pxor xmm0, xmm0")
            self.store(to.part(16, 16), "xmm0")

    def by_halves(self, sources: Sequence[Operand], body: str | Callable[[int], str]) -> None:
        """For each 128 bits, `body` finds the sources from xmm1 up, and leaves a result in xmm1."""
        for half in range(2 if self.destination.size == 32 else 1):
            if half:
                self.emit("movaps xmm15, xmm1")
            for number, source in enumerate(sources, 1):
                self.load(f"xmm{number}", source.half(half))
            self.emit(body if isinstance(body, str) else body(half))
        self.write("xmm15" if self.destination.size == 32 else "xmm1", "xmm1")

    def spill(self, sources: Iterable[Operand]) -> None:
        """Copies the sources to A, B and C."""
        for source, copy in zip(sources, (A, B, C)):
            for half in range(2 if source.size == 32 else 1):
                self.load("xmm1", source.half(half))
                self.store(copy.half(half), "xmm1")

    def clear_result(self) -> None:
        self.emit(f"pxor xmm1, xmm1; movups {RESULT.half(0)}, xmm1; movups {RESULT.half(1)}, xmm1")

    def write_result(self) -> None:
        self.by_halves([RESULT], "")

    @contextmanager
    def borrowing(self, keep_flags: bool = True, address: Operand | None = None) -> Iterator[None]:
        """Frees rax, rcx, rdx, rsi and rdi. The last starts as `address`, if there is one."""
        self.emit(*(f"mov {slot}, {name}" for name, slot in SAVED.items()))
        self.emit(f"lea rdi, {address.address}" if address else "", SAVE_FLAGS * keep_flags)
        yield
        self.emit(RESTORE_FLAGS * keep_flags)
        self.emit(*(f"mov {name}, {slot}" for name, slot in SAVED.items()))

    def each_lane(self, count: int, *body: str, address: Operand | None = None) -> None:
        """Runs `body` with each lane's number in rsi. It may jump to `.next`."""
        with self.borrowing(address=address):
            self.emit("xor esi, esi; .lane:", *body, f".next:; inc esi; cmp esi, {count}; jb .lane")

    def by_lanes(self, sources: Sequence[Operand], size: int, *body: str) -> None:
        """`body` finds the sources in A, B and C, and leaves lane rsi of the result in rax."""
        self.spill(sources)
        keep = f"mov {lane(RESULT, size)}, {accumulator(size)}"
        self.each_lane(self.destination.size // size, *body, keep)
        self.write_result()

    def require_alignment(self, operand: Operand) -> None:
        """Unicorn never checks. Shifting by `lea` and testing by `jrcxz` leave the flags alone."""
        if not operand.registers and operand.value % operand.size == 0:
            return
        self.emit(
            f"mov {SAVED['rcx']}, rcx; lea rcx, {operand.address}; mov {TARGET}, rcx",
            "lea ecx, [rcx*8]",
            "lea ecx, [rcx + rcx]" if operand.size == 16 else "",
            f"movzx ecx, cl; jrcxz .aligned; jmp alignment; .aligned:; mov rcx, {SAVED['rcx']}",
        )

    def trap(self) -> None:
        self.emit(f"mov {TARGET}, {self.instruction.address}; jmp trap")


Rule: TypeAlias = Callable[[Emitter], None]


class Rules(dict[str, Rule]):
    """Translations by mnemonic."""

    def add(self, *mnemonics: str) -> Callable[[Rule], Rule]:
        """Each argument holds one mnemonic or more, separated by spaces."""

        def register(rule: Rule) -> Rule:
            self.update(dict.fromkeys(" ".join(mnemonics).split(), rule))
            return rule

        return register

    def add_with_vex(self, *mnemonics: str) -> Callable[[Rule], Rule]:
        names = " ".join(mnemonics).split()
        return self.add(*names, *(f"v{name}" for name in names))


def spell(stems: str, suffixes: str) -> str:
    """Each stem with each suffix."""
    return " ".join(stem + suffix for stem in stems.split() for suffix in suffixes.split())
