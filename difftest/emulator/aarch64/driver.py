"""The AArch64 loop that calls the function once for each record."""

from __future__ import annotations

from difftest.emulator import layout
from difftest.emulator.aarch64.code import AArch64Code, constant
from difftest.emulator.backend import (
    Driver,
    Plan,
    Register,
    Translation,
    garbage_address,
    link_driver,
)
from difftest.emulator.registers import AARCH64

REGISTERS = {
    **{name: Register(name, 8) for name in [*(f"x{n}" for n in range(31)), "sp"]},
    **{name: Register(name, AARCH64.width) for name in AARCH64.names()},
}
_MOVES = {16: ("", "q0"), 8: ("", "x4"), 4: ("", "w4"), 2: ("h", "w4"), 1: ("b", "w4")}


def in_state(address: int) -> str:
    """An operand in the state page, to which x16 points."""
    return f"[x16, #{address - layout.STATE}]"


STATE_TO_X16 = constant("x16", layout.STATE)
SAVED_X17 = in_state(layout.SCRATCH.start)
RESTORE_X16 = "mrs x16, tpidr_el0"


def drive(plan: Plan, translation: Translation) -> Driver:
    code = AArch64Code()
    code.emit("b next; returned:")
    _save_results(code, plan)
    code.emit(
        f"next:; {STATE_TO_X16}; ldr x17, {in_state(layout.CURSOR)}",
        f"{constant('x0', plan.record_bytes)}; add x17, x17, x0",
        f"str x17, {in_state(layout.CURSOR)}",
        f"start:; {STATE_TO_X16}; ldr x17, {in_state(layout.CURSOR)}",
        f"ldr x0, {in_state(layout.RECORDS_END)}; sub x0, x0, x17; cbz x0, stop",
    )
    _restore_memory(code, plan)
    _load_registers(code, plan, translation)
    code.emit("b entry")
    return link_driver(code, plan)


def _access(operation: str, register: str, offset: int) -> str:
    """Loads or stores a register in the record at x17, whose slots are aligned to 8 bytes only."""
    if register.startswith("x"):
        return f"{operation} {register}, [x17, #{offset}]"
    return f"add x15, x17, #{offset}; {operation} q{register[1:]}, [x15]"


def _restore_memory(code: AArch64Code, plan: Plan) -> None:
    frames = plan.stack_arguments - plan.stack_depth
    code.emit(constant("x1", layout.FRESH_STACK), constant("x2", frames))
    _copy(code, plan.stack_depth)
    for address, offset, size in plan.copies_in:
        code.emit(constant("x1", offset), "add x1, x1, x17", constant("x2", address))
        _copy(code, size)
    code.emit(constant("x0", plan.step_limit + 1), f"str x0, {in_state(layout.STEPS_LEFT)}")
    code.emit(constant("x0", plan.stack_arguments), "mov sp, x0")


def _load_registers(code: AArch64Code, plan: Plan, translation: Translation) -> None:
    def load(name: str, into: str) -> str:
        if name in plan.arguments:
            return _access("ldr", into, plan.arguments[name])
        return f"ldr {into.replace('v', 'q')}, {in_state(garbage_address(REGISTERS, name))}"

    wanted = translation.registers.union(plan.results)
    code.emit(*(load(name, name) for name in REGISTERS if name[0] == "v" and name in wanted))
    code.emit(load("sp", "x0"), "adds w0, w0, w0")  # garbage in the flags too
    general = (f"x{n}" for n in range(30) if n not in (16, 17))
    code.emit(*(load(name, name) for name in general if name in wanted))
    code.emit(load("x16", "x30"), load("x17", "x17"), "mov x16, x30")
    code.emit(constant("x30", layout.RETURN_ADDRESS))


def _save_results(code: AArch64Code, plan: Plan) -> None:
    """The function has returned with x16 and x17 saved, and with x16 pointing at the state."""
    code.emit(f"ldr x17, {in_state(layout.CURSOR)}")
    elsewhere = {"sp": "mov x0, sp", "x16": "mrs x0, tpidr_el0", "x17": f"ldr x0, {SAVED_X17}"}
    # Storing the others needs x0 and x15, so the plain general registers go first.
    for name in sorted(plan.results, key=lambda name: name in elsewhere or name[0] == "v"):
        stored = "x0" if name in elsewhere else name
        code.emit(elsewhere.get(name, ""), _access("str", stored, plan.results[name]))
    for address, offset, size in plan.copies_out:
        code.emit(constant("x1", address), constant("x2", offset), "add x2, x2, x17")
        _copy(code, size)


def _copy(code: AArch64Code, size: int) -> None:
    """From x1 to x2."""
    if size >= 64:
        code.emit(
            constant("x3", size // 32),
            ".more:; ldp q0, q1, [x1], #32; stp q0, q1, [x2], #32; sub x3, x3, #1; cbnz x3, .more",
        )
        size %= 32
    for step, (suffix, via) in _MOVES.items():
        move = f"ldr{suffix} {via}, [x1], #{step}; str{suffix} {via}, [x2], #{step}"
        code.emit(*[move] * (size // step))
        size %= step
