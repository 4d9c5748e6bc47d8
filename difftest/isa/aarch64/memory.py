"""Loads and stores, as one thread sees them."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import bv
from bv import Term
from difftest.isa.aarch64.operands import Operand
from difftest.isa.aarch64.step import Rules, Step, spell
from difftest.isa.processor import NotModelled

RULES = Rules()
MONITOR = {"monitored": 64, "is_monitored": 1}
"""The address of the last exclusive load, and whether a store there may still succeed."""

_SUFFIX = re.compile(r"(s?)([bhw])$")
_SUFFIX_BYTES = {"b": 1, "h": 2, "w": 4}
_ORDERED = re.compile(r"ld(a|la)|stl")


def _size(step: Step, operand: Operand) -> int:
    suffix = _SUFFIX.search(step.mnemonic)
    return _SUFFIX_BYTES[suffix[2]] if suffix else operand.width // 8


def _data(step: Step) -> Sequence[Operand]:
    """The operands before the address, which for a literal is a number."""
    kinds = [each.kind for each in step.operands]
    return step.operands[: kinds.index("memory") if "memory" in kinds else -1]


@contextmanager
def _address(step: Step, alignment: int = 1) -> Iterator[Term]:
    """Writes the base back, before the access or after it as the instruction says."""
    data = _data(step)
    place, *later = step.operands[len(data) :]
    if place.kind == "integer":
        yield step.read(place, 64)
        return
    base, *offset = place.parts
    if (later or place.modifier) and any(each.name == base.name for each in data):
        raise NotModelled("writing back to a register that is loaded or stored is unpredictable")
    start = step.read(base)
    if base.name == "sp":
        step.cpu.require_aligned(start, 16)
    address = bv.total([start, *(step.read(each, 64) for each in offset)])
    updated = bv.total([address, *(step.read(each, 64) for each in later)])
    if alignment > 1:
        step.cpu.require_aligned(address, alignment)
    if place.modifier:
        step.write(base, updated)
    yield address
    if later:
        step.write(base, updated)


def _load(step: Step, address: Term) -> None:
    registers = _data(step)
    if len({each.name for each in registers}) < len(registers):
        raise NotModelled("loading one register twice is unpredictable")
    size, suffix = _size(step, registers[0]), _SUFFIX.search(step.mnemonic)
    values = [step.cpu.load(address + n * size, size) for n in range(len(registers))]
    for register, value in zip(registers, values):
        step.write(register, bv.extend(value, register.width, bool(suffix and suffix[1])))


def _alignment(step: Step) -> int:
    return _size(step, step.operands[0]) if _ORDERED.match(step.mnemonic) else 1


@RULES.add(
    spell("ldr ldur ldtr ldapur", "_ b h sb sh sw"),
    spell("ldar ldapr ldlar", "_ b h"),
    "ldp ldnp ldpsw",
)
def load(step: Step) -> None:
    with _address(step, _alignment(step)) as address:
        _load(step, address)


@RULES.add(spell("str stur sttr stlr stllr stlur", "_ b h"), "stp stnp")
def store(step: Step) -> None:
    size = _size(step, step.operands[0])
    with _address(step, _alignment(step)) as address:
        for n, register in enumerate(_data(step)):
            step.cpu.store(address + n * size, step.read(register)[: 8 * size])


def _positions(step: Step) -> tuple[Sequence[Operand], list[list[int]]]:
    """For each register of the list, where its lanes lie in memory, counted in lanes."""
    registers = step.operands[0].parts
    count, lanes = len(registers), registers[0].lanes
    if step.mnemonic[2] == "1":
        return registers, [list(range(n * lanes, (n + 1) * lanes)) for n in range(count)]
    return registers, [list(range(n, count * lanes, count)) for n in range(count)]


@RULES.add("ld1 ld2 ld3 ld4")
def load_structures(step: Step) -> None:
    registers, positions = _positions(step)
    width = registers[0].width
    with _address(step) as address:
        loaded = step.cpu.load(address, sum(map(len, positions)) * width // 8)
    for register, own in zip(registers, positions):
        step.write(register, bv.concat(loaded[n * width : (n + 1) * width] for n in own))


@RULES.add("ld1r ld2r ld3r ld4r")
def load_and_replicate(step: Step) -> None:
    registers = step.operands[0].parts
    with _address(step) as address:
        loaded = step.cpu.load(address, len(registers) * registers[0].width // 8)
    for register, lane in zip(registers, bv.lanes(loaded, registers[0].width)):
        step.write(register, bv.concat([lane] * register.lanes))


@RULES.add("st1 st2 st3 st4")
def store_structures(step: Step) -> None:
    registers, positions = _positions(step)
    placed = {
        position: lane
        for register, own in zip(registers, positions)
        for position, lane in zip(own, bv.lanes(step.read(register), register.width))
    }
    with _address(step) as address:
        step.cpu.store(address, bv.concat(placed[n] for n in range(len(placed))))


@RULES.add(spell("ldx ldax", "r rb rh p"))
def load_exclusive(step: Step) -> None:
    with _address(step, _size(step, step.operands[0]) * len(_data(step))) as address:
        _load(step, address)
        step.cpu.registers.update(monitored=address, is_monitored=bv.TRUE)


@RULES.add(spell("stx stlx", "r rb rh p"))
def store_exclusive(step: Step) -> None:
    """It may fail for no reason that the program can see."""
    cpu, (status, *data) = step.cpu, _data(step)
    if status.name in [each.name for each in (*data, step.operands[-1].parts[0])]:
        raise NotModelled("a status register that is also an operand is unpredictable")
    value = bv.concat(step.read(each)[: 8 * _size(step, each)] for each in data)
    with _address(step, value.width // 8) as address:
        is_open = cpu.registers["is_monitored"] & bv.eq(cpu.registers["monitored"], address)
        succeeds = is_open & cpu.unspecified(1)
        cpu.store(address, value, succeeds)
    step.give(bv.zext(~succeeds, 32))
    clear_monitor(step)


@RULES.add("clrex")
def clear_monitor(step: Step) -> None:
    step.cpu.registers["is_monitored"] = bv.FALSE


def _atomic(mnemonics: str, function: Callable[[Term, Term], Term]) -> None:
    @RULES.add(mnemonics)
    def rule(step: Step) -> None:
        source, *destination = _data(step)
        size = _size(step, source)
        with _address(step, size) as address:
            old = step.cpu.load(address, size)
            step.cpu.store(address, function(old, step.read(source)[: 8 * size]))
        for each in destination:
            step.write(each, bv.zext(old, each.width))


_UPDATES: dict[str, Callable[[Term, Term], Term]] = {
    "add": operator.add,
    "clr": lambda old, mask: old & ~mask,
    "eor": operator.xor,
    "set": operator.or_,
    "smax": bv.smax,
    "smin": bv.smin,
    "umax": bv.umax,
    "umin": bv.umin,
}
_atomic(spell("swp", "_ a l al", "_ b h"), lambda old, new: new)
for _name, _function in _UPDATES.items():
    _atomic(spell("ld", _name, "_ a l al", "_ b h"), _function)
    _atomic(spell("st", _name, "_ l", "_ b h"), _function)


@RULES.add(spell("cas", "_ a l al", "_ b h"), spell("casp", "_ a l al"))
def compare_and_swap(step: Step) -> None:
    """The old value is written back if they differ, so read-only memory always faults."""
    data = _data(step)
    width, half = 8 * _size(step, data[0]), len(data) // 2
    expected, new = (
        bv.concat(step.read(x)[:width] for x in xs) for xs in (data[:half], data[half:])
    )
    with _address(step, new.width // 8) as address:
        old = step.cpu.load(address, new.width // 8)
        step.cpu.store(address, bv.select(bv.eq(old, expected), new, old))
    for register, value in zip(data, bv.lanes(old, width)):
        step.write(register, bv.zext(value, register.width))
