"""The x86 loop that calls the function once for each record."""

from __future__ import annotations

from functools import cache, lru_cache

from difftest.emulator import layout
from difftest.emulator.backend import (
    Driver,
    Plan,
    Register,
    Translation,
    garbage_address,
    link_driver,
)
from difftest.emulator.registers import X86
from difftest.emulator.x86.code import X86Code
from difftest.emulator.x86.operands import (
    GENERAL,
    GENERAL_NAMES,
    Operand,
    absolute,
    vector_register,
    x87_register,
)
from difftest.emulator.x86.promotion import promote

_VECTORS = {name: vector_register(n) for n, name in enumerate(X86.names())}
_X87_RESULTS = {f"st{n}": x87_register(n) for n in range(2)}
REGISTERS = {
    **{name: Register(name, 8) for name in (*GENERAL, *_X87_RESULTS)},
    **{
        name: Register(whole, width)
        for width in reversed(X86.prefixes)
        for name, whole in zip(X86.names(width), _VECTORS)
    },
}
_CURSOR = absolute(layout.CURSOR)
_BLOCK = 64
"""The bytes that one turn of a copying loop moves."""


def _in_record(offset: int, size: int = 8) -> Operand:
    return Operand("memory", size, "rax", offset)


def drive(plan: Plan, translation: Translation) -> Driver:
    code = X86Code()
    code.emit("jmp next; returned:")
    _save_results(code, plan)
    code.emit(
        f"next:; add {_CURSOR}, {plan.record_bytes}",
        f"start:; mov rax, {_CURSOR}; cmp rax, {absolute(layout.RECORDS_END)}; jae stop",
    )
    _restore_memory(code, plan)
    _load_registers(code, plan, translation)
    code.emit("jmp entry")
    promote(code, translation.homes)
    return link_driver(code, plan)


def _restore_memory(code: X86Code, plan: Plan) -> None:
    code.emit(f"mov esi, {layout.FRESH_STACK}; mov rdi, {plan.stack_arguments - plan.stack_depth}")
    _copy(code, plan.stack_depth)
    for address, offset, size in plan.copies_in:
        code.emit(f"lea rsi, [rax + {offset}]; mov rdi, {address}")
        _copy(code, size)
    code.emit(
        f"mov rcx, {plan.step_limit + 1}; mov {absolute(layout.STEPS_LEFT)}, rcx",
        f"mov rsp, {plan.stack_arguments}; push {layout.RETURN_ADDRESS}",
    )


def _load_registers(code: X86Code, plan: Plan, translation: Translation) -> None:
    def source(name: str) -> Operand:
        size = REGISTERS[name].size
        if name in plan.arguments:
            return _in_record(plan.arguments[name], size)
        return absolute(garbage_address(REGISTERS, name), size)

    wanted = translation.registers.union(plan.results) - {"rsp"}
    for name, register in _VECTORS.items():
        if name in wanted:
            code.emit(_vector_move(register, source(name)))
    for name, register in _X87_RESULTS.items():
        if name in plan.results:
            code.emit(f"movq xmm0, {source(name)}; movq {register}, xmm0")
    # The flags hold garbage too, and rax is the last to stop pointing at the record.
    code.emit(f"mov rcx, {absolute(garbage_address(REGISTERS, 'rsp'))}; add ecx, ecx")
    code.emit(*(f"mov {name}, {source(name)}" for name in reversed(GENERAL) if name in wanted))


def _save_results(code: X86Code, plan: Plan) -> None:
    code.emit(f"movq xmm1, rax; mov rax, {_CURSOR}")
    for name, offset in plan.results.items():
        if name in _VECTORS:
            code.emit(_vector_move(_in_record(offset, X86.width), _VECTORS[name]))
        elif name in _X87_RESULTS:
            code.emit(f"movq xmm0, {_X87_RESULTS[name]}; movq {_in_record(offset)}, xmm0")
        elif name == "rax":
            code.emit(f"movq {_in_record(offset)}, xmm1")
        else:
            code.emit(f"mov {_in_record(offset)}, {name}")
    for address, offset, size in plan.copies_out:
        code.emit(f"mov rsi, {address}; lea rdi, [rax + {offset}]")
        _copy(code, size)


@lru_cache(maxsize=1024)
def _vector_move(to: Operand, source: Operand) -> str:
    return ";".join(f"movups xmm0, {source.half(n)}; movups {to.half(n)}, xmm0" for n in (0, 1))


def _copy(code: X86Code, size: int) -> None:
    """From rsi to rdi."""
    if size >= 2 * _BLOCK:
        code.emit(
            f"mov edx, {size // _BLOCK}; .more:",
            *_moves(_BLOCK),
            f"add rsi, {_BLOCK}; add rdi, {_BLOCK}; dec edx; jne .more",
        )
        size %= _BLOCK
    code.emit(*_moves(size))


@cache
def _moves(size: int) -> list[str]:
    moves, at = [], 0
    for step in (16, 8, 4, 2, 1):
        move, via = ("movups", "xmm0") if step == 16 else ("mov", GENERAL_NAMES[step][1])
        while size - at >= step:
            moves.append(f"{move} {via}, [rsi + {at}]; {move} [rdi + {at}], {via}")
            at += step
    return moves
