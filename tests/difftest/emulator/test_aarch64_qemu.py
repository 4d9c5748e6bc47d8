"""AArch64 instructions do the same in each engine as under qemu-aarch64."""

import re
import struct
import subprocess
from contextlib import suppress

import numpy as np
import pytest

from difftest.emulator import GLOBALS, Batch, Image, Machine, ModelMachine, Region, assemble
from difftest.emulator.aarch64.translator import REFUSED
from difftest.emulator.layout import IMAGE
from difftest.isa import NotModelled, instruction_set
from tests.difftest.emulator.aarch64_forms import BASE, INDEX, find_forms, random_forms
from tests.difftest.emulator.values import as_bytes, operands
from tests.needs import require

STATE = np.dtype(
    [("general", np.uint64, 8), ("vector", np.uint8, (8, 16)), ("memory", np.uint8, 256)]
)
MEMORY = GLOBALS.start
NOP = 0xD503_201F
NOT_MODELLED = {"frecpe", "frsqrte", "urecpe", "ursqrte", "aese", "aesd", "sm4e", "sm4ekey"}
"""Their definitions would be tables."""


def case_code(forms, mend=lambda form: NOP):
    """`f` sets the flags from x0 and x1, and runs case x8 with `sp` at x7. It adds `sp` to x6, and
    leaves the conditions in x8. A branch that is not taken changes x5."""
    conditions = ("mi", "eq", "cs", "vs", "hi", "lt", "gt")
    flags = "".join(f"cset x9, {name};orr x8, x9, x8, lsl #1;" for name in conditions)
    texts = (
        "mov x10, sp;mov sp, x7;cmp x0, x1;adr x9, cases;add x9, x9, x8, lsl #4;br x9;cases:",
        "add x5, x5, #1",
        f"add x6, sp, x6;mov sp, x10;mov x8, #0;{flags}ret",
    )
    head, skipped, tail = (assemble("aarch64", each.replace(";", "\n")).code for each in texts)
    cases = (
        form.encoding + skipped + struct.pack("<2I", mend(form), 0x1400_0000 | 4 * left - 3)
        for form, left in zip(forms, range(len(forms), 0, -1))
    )
    return head + b"".join(cases) + tail


def mend_qemu(form):
    """It leaves copies of the sign above a half, where every scalar write should leave zeros."""
    found = re.match(r"fcvtzs h(\d), h\d, #", str(form))
    return 0x5E02_0400 | 33 * int(found[1]) if found else NOP


def under_qemu(code, states, rows_each, directory):
    """A static program with the states in its one segment. It writes them out afterwards."""
    at_states = MEMORY + 4096

    def copy(source, to):
        return [
            f"ldp q16, q17, [{source}, #{n}]\nstp q16, q17, [{to}, #{n}]" for n in range(0, 256, 32)
        ]

    def registers(pair):
        general = [f"{pair} x{n}, x{n + 1}, [x19, #{8 * n}]" for n in range(0, 8, 2)]
        return general + [f"{pair} q{n}, q{n + 1}, [x19, #{64 + 16 * n}]" for n in range(0, 8, 2)]

    lines = [
        *("ldr x19, first", "mov x20, #0", f"mov x21, #{MEMORY}", "again:", "add x22, x19, #192"),
        *copy("x22", "x21"),
        *registers("ldp"),
        *(f"mov x9, #{rows_each}", "udiv x8, x20, x9", "clrex", "bl code"),
        f"eor x{BASE}, x{BASE}, x8, lsl #57",
        *registers("stp"),
        *copy("x21", "x22"),
        *(f"add x19, x19, #{STATE.itemsize}", "add x20, x20, #1"),
        *("ldr x9, count", "cmp x20, x9", "b.lo again"),
        *("mov x0, #1", "ldr x1, first", "sub x2, x19, x1", "mov x8, #64", "svc #0"),
        *("mov x0, #0", "mov x8, #93", "svc #0"),
        *(".p2align 3", f"first: .quad {at_states}", f"count: .quad {len(states)}", "code:"),
    ]
    harness = assemble("aarch64", "\n".join(lines))
    # Code that shares a page with data is slow under qemu.
    data = bytes(4096) + states.tobytes() + bytes(4096 + -states.nbytes % 4096)
    segment = data + harness.code + harness.data + code
    header = b"\x7fELF\x02\x01\x01".ljust(16, b"\0")
    header += struct.pack("<HHIQQQI6H", 2, 183, 1, MEMORY + len(data), 64, 0, 0, 64, 56, 1, 0, 0, 0)
    header += struct.pack("<II6Q", 1, 7, 4096, MEMORY, MEMORY, len(segment), len(segment), 4096)
    program, output = directory / "program", directory / "output"
    program.write_bytes(header.ljust(4096, b"\0") + segment)
    program.chmod(0o755)
    with output.open("wb") as file:
        subprocess.run(
            ["qemu-aarch64", "-cpu", "max", program], stdout=file, check=True, cwd=directory
        )
    return np.fromfile(output, STATE)


def in_engine(engine, code, states, rows_each):
    after = states.copy()
    registers = {f"x{n}": after["general"][:, n, None].view(np.uint8) for n in range(8)}
    registers |= {f"v{n}": after["vector"][:, n] for n in range(8)}
    registers["x8"] = (np.arange(len(states)) // rows_each)[:, None].view(np.uint8)
    batch = Batch(len(states), registers, regions=[Region(MEMORY, states["memory"])])
    # With nothing under test, there is no rule against using what lies below `sp`.
    image = Image("aarch64", code, symbols={"f": IMAGE.start}, tested=range(0))
    outcome = engine(image).call("f", batch, list(registers))
    assert not outcome.status.any()
    for name, values in outcome.registers.items():
        registers[name][:] = values
    after["general"][:, BASE] ^= registers["x8"].view(np.uint64)[:, 0] << 57
    after["memory"] = outcome.memory[0]
    return after


def disagreements(engine, forms, rows_each, rng, directory):
    rows = len(forms) * rows_each
    states = operands(rng, rows, STATE.itemsize // 32).reshape(rows, -1).view(STATE)[:, 0]
    states["general"][:, INDEX] %= 4
    states["general"][:, BASE] = MEMORY + 128
    expected = under_qemu(case_code(forms, mend_qemu), states, rows_each, directory)
    got = in_engine(engine, case_code(forms), states, rows_each)
    differs = (expected != got).reshape(-1, rows_each)
    return [str(form) for form, wrong in zip(forms, differs.any(axis=1)) if wrong]


def is_modelled(form):
    with suppress(NotModelled):
        return instruction_set("aarch64").meaning(form.encoding, 0)


@pytest.fixture(scope="module")
def shapes():
    found = find_forms(np.random.default_rng(0), most=2)
    mnemonics = {same[0].mnemonic for same in found}
    assert {"tbl", "sqrdmulh", "fcvtzu", "ld4", "st1", "ldp", "umulh", "csel", "ccmp"} <= mnemonics
    assert {"cmp", "tst", "cset", "bfi", "sxtw", "ldar", "stlxp", "casp", "tbnz"} <= mnemonics
    return found


def test_unicorn_agrees_with_qemu(shapes, tmp_path):
    require("qemu-aarch64")
    forms = [form for same in shapes for form in same if not REFUSED.fullmatch(form.mnemonic)]
    assert disagreements(Machine, forms, 8, np.random.default_rng(0), tmp_path) == []


def test_the_model_agrees_with_qemu(shapes, tmp_path):
    require("qemu-aarch64")
    forms = [same[0] for same in shapes if is_modelled(same[0])]
    assert disagreements(ModelMachine, forms, 24, np.random.default_rng(0), tmp_path) == []


def test_all_that_unicorn_runs_has_a_definition(shapes):
    missing = {same[0].mnemonic for same in shapes if not is_modelled(same[0])}
    assert {each for each in missing if not REFUSED.fullmatch(each)} == NOT_MODELLED


def test_the_engines_agree_on_all_registers(count=400, seed=0):
    """The program for qemu has only eight of each kind. Here x29 picks the case."""
    rng = np.random.default_rng(seed)
    forms = [x for x in random_forms(rng, count) if is_modelled(x) and not REFUSED.fullmatch(x[1])]
    head = assemble("aarch64", "adr x28, cases\nadd x28, x28, x29, lsl #3\nbr x28\ncases:").code
    ret = assemble("aarch64", "ret").code
    code = head + b"".join(form.encoding + ret for form in forms)
    image = Image("aarch64", code, symbols={"f": IMAGE.start}, tested=range(0))
    values = operands(rng, 4 * len(forms), 32)
    registers = {f"v{n}": values[:, n, :16] for n in range(32)}
    registers |= {f"x{n}": values[:, n, 16:24] for n in range(29)}
    registers["x29"] = as_bytes(np.arange(len(values)) // 4)
    expected, got = (
        np.hstack(
            [
                *engine(image)
                .call("f", Batch(len(values), registers), [*registers])
                .registers.values()
            ]
        )
        for engine in (Machine, ModelMachine)
    )
    assert {str(forms[row // 4]) for row in (expected != got).any(axis=1).nonzero()[0]} == set()
