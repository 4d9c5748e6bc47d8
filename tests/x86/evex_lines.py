"""Every form of an AVX-512 instruction that the tables have, as the printer writes it."""

import random

from dag import ops
from dag.types import i8, i16, i32, i64
from dagsim import TargetFlags
from dagsim.targets import choose
from ir.values import Module
from isel.mir.machine import Block, Function, Instruction, Memory, Virtual
from isel.patterns import PLACEHOLDER, RESULT
from x86 import copies, evex, registers
from x86.peepholes import respell_for_upper_registers

FLAGS = TargetFlags(cpu="icelake-server")
WITHOUT_DQ = TargetFlags(features=("avx512vl",))
OFFSETS = (0, 1, 2, 4, 8, 16, 64, -64, 127, 128, 508, 512, -8192, 8128, 8192, 100000)
GENERAL = (*registers.GENERAL.names, "rsp")


def forms_of(row):
    types = [lane.with_size(size) for lane in (i8, i16, i32, i64) for size in registers.WIDTHS]
    masked = [evex.masked(row, type_, zeroes) for type_ in types for zeroes in (False, True)]
    plain = [row, *filter(None, [*masked, evex.within_mask(row)])]
    repeated = (
        evex.broadcasting(each, leaf, size)
        for each in plain
        for leaf in each.memory_bytes
        for size in (4, 8)
    )
    return [*plain, *filter(None, repeated)]


def instance(row, rng, turn):
    """With random registers, which are all upper or all lower ones, or else mixed."""
    with_memory, kind = turn % 2, turn // 2 % 3
    names = (registers.UPPER, registers.VECTORS, registers.VECTORS + registers.UPPER)[kind]
    vectors, values = rng.sample(names, 8), {}
    views = {leaf: (view, size) for leaf, view, size in PLACEHOLDER.findall(row.asm)}
    for leaf, (view, size) in views.items():
        is_indexed = {ops.MGATHER: "0", ops.MSCATTER: "1"}.get(row.root) == leaf
        if is_indexed or size and (with_memory or not view):
            index = vectors.pop() if is_indexed else rng.choice([None, *registers.GENERAL.names])
            scale = rng.choice((1, 2, 4, 8)) if index else 1
            values[leaf] = Memory(rng.choice(GENERAL), index, scale, rng.choice(OFFSETS))
        elif view in ("k", "m"):
            values[leaf] = rng.choice(registers.MASKS)
        elif view in ("x", "y", "z"):
            values[leaf] = vectors.pop()
        else:
            values[leaf] = rng.choice(registers.GENERAL.names) if view else rng.randrange(32)
    return Instruction(row, values.get(RESULT), [values.get(str(i), 0) for i in range(8)])


def moves(target):
    for file, sizes in (
        (target.register_file(i8.with_lanes(16)), (4, 8, 16, 32, 64)),
        (target.register_file(i8.with_lanes(16).with_bits(1)), (2, 4, 8)),
    ):
        for size in sizes:
            name, slot = file.names[-1], Memory("rsp", offset=64)
            for pair in ((name, file.names[0]), (name, slot), (slot, name)):
                yield copies.move(Virtual(0, file, size), *pair, has_avx=True)


def instructions():
    rng = random.Random(0)
    for flags in (FLAGS, WITHOUT_DQ):
        target = choose(flags, Module("")).target
        rows = (x for x in target.rows() if x.asm[:1] in ("v", "k") and not x.out_of_reach)
        for form in {
            x.asm: x for row in rows if "vzero" not in row.asm for x in forms_of(row)
        }.values():
            for turn in range(6):
                yield target, instance(form, rng, turn)
        yield from ((target, step) for step in moves(target))


def lines(syntax):
    found = []
    for target, step in instructions():
        respell_for_upper_registers(Function(None, [Block("", [step])]))
        found += (f"{x.mnemonic} {x.operands}" for x in target.printer.lines(step, syntax, str))
    return found
