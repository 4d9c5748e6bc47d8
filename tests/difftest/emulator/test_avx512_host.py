"""Every AVX-512, GFNI, VNNI and IFMA form does what the host processor does, if it has them."""

import random
import re
from contextlib import suppress

import numpy as np
import pytest

from difftest.emulator import (
    BUFFERS,
    PAGE,
    Batch,
    HostCannotRun,
    Image,
    ModelMachine,
    NativeMachine,
    Region,
    UnsupportedInstruction,
    assemble,
)
from difftest.emulator.image import is_avx512
from difftest.emulator.layout import IMAGE
from difftest.emulator.registers import AVX512, MASKS, X86
from difftest.isa.x86.avx512 import DEFINITIONS
from difftest.isa.x86.operands import is_vector
from tests.difftest.emulator import host
from tests.difftest.emulator.evex_forms import INDEX, forms, mnemonics
from tests.difftest.emulator.values import operands

END, BYTES, ROWS = BUFFERS.start + 2 * PAGE, 256, 48
"""An unmapped page follows the memory."""
GENERAL = ["rax", "rcx", "rdx", "rbx", "r11"]
KEEP_FLAGS = assemble("x86-64", "setc r8b\nsetz r9b\nseto r10b\nsets sil\nsetp dil\nret").code
FLAGS = ["r8", "r9", "r10", "rsi", "rdi"]


def words(values):
    return np.asarray(values).astype(np.uint64)[:, None].view(np.uint8)


def case_of(form, rng):
    """An image, a batch for it, and the registers to compare. In a third of the inputs the memory
    operand ends at the unmapped page, or lies across it."""
    code = b"\x39\xc0" + form.encoding + KEEP_FLAGS  # cmp eax, eax
    image = Image("x86-64", code, symbols={"f": IMAGE.start})
    is_wide = is_avx512(image.instructions[1])
    values, names = operands(rng, ROWS, 76), AVX512.names() if is_wide else X86.names()
    vectors = values[:, :64].reshape(ROWS, 32, 64)[:, :, : 64 if is_wide else 32]
    registers = dict(zip(names, vectors.swapaxes(0, 1)))
    registers |= {
        name: values[:, 64 + n // 4, n % 4 * 8 :][:, :8] for n, name in enumerate(GENERAL)
    }
    for name in MASKS * is_wide:
        noise = rng.integers(0, 2**64, (2, ROWS), np.uint64)
        low = (np.uint64(1) << (noise[1] % np.uint64(20))) - np.uint64(1)
        registers[name] = words(
            np.choose(rng.integers(0, 4, ROWS), [noise[0], noise[0] & low, low, ~low])
        )
    past = np.where(np.arange(ROWS) % 3, -64, rng.choice([0, 1, 2, 4, 8, 16, 24, 32, 48, 64], ROWS))
    registers |= {"rdi": words(END + past), "rbp": words(np.zeros(ROWS))}
    if indexed := re.search("(?:gather|scatter)([dq])", form.mnemonic):
        size = 4 if indexed[1] == "d" else 8
        for name in names[INDEX::16]:
            registers[name] = rng.integers(-18, 2, (ROWS, 64 // size)).astype(f"i{size}").view("u1")
    batch = Batch(
        ROWS, registers, regions=[Region(END - BYTES, values[:, 68:].reshape(ROWS, BYTES))]
    )
    return image, batch, [*names, *MASKS * is_wide, *GENERAL, *FLAGS]


def assert_same(form, batch, expected, got):
    where = f"{form.text} ({form.encoding.hex()})"
    faults = [each.status == 1 for each in (expected, got)]
    is_compared = np.ones(ROWS, bool)
    if re.match("vmov(ap|dqa)", form.mnemonic) and form.evex.mask:
        # With no lane enabled, the manual leaves a misaligned access in doubt.
        is_compared = batch.registers[form.evex.mask.whole][:, 0] & 3 != 0
    assert (faults[0] == faults[1])[is_compared].all(), f"{where}: the faults differ"
    rows = ~faults[0] & ~faults[1]
    assert (expected.memory[0] == got.memory[0])[rows].all(), f"{where}: memory differs"
    for name, values in expected.registers.items():
        assert (values == got.registers[name])[rows].all(), f"{where}: {name} differs"


def chosen_forms(mnemonic, count):
    rng = random.Random(mnemonic)
    found = forms(mnemonic, rng)
    return found if count is None else rng.sample(found, min(count, len(found)))


@pytest.mark.parametrize("letter", sorted({name.lstrip("vp")[0] for name in DEFINITIONS}))
def test_agrees_with_the_host(letter, pytestconfig):
    if not {"avx512bw", "gfni", "avx_vnni"} & host.features():
        pytest.skip("the host has none of AVX-512, GFNI and AVX-VNNI")
    rng = np.random.default_rng(0)
    for mnemonic in (each for each in mnemonics() if each.lstrip("vp")[0] == letter):
        for form in chosen_forms(mnemonic, None if pytestconfig.option.every_form else 3):
            image, batch, results = case_of(form, rng)
            with suppress(HostCannotRun, UnsupportedInstruction):
                expected = NativeMachine(image).call("f", batch, results)
                assert_same(form, batch, expected, ModelMachine(image).call("f", batch, results))


def test_every_mnemonic_runs_and_only_some_roundings_are_refused():
    rng = np.random.default_rng(0)
    for mnemonic in mnemonics():
        [form] = chosen_forms(mnemonic, 1)
        image, batch, results = case_of(form, rng)
        try:
            outcome = ModelMachine(image).call("f", batch, results)
        except UnsupportedInstruction:
            assert re.match(r"v(fn?m|scalef|(mul|div|sqrt).d).*r[duz]-sae", form.text)
            continue
        vectors = [x for x in results if "mm" in x]
        changed = [x for x in vectors if (outcome.registers[x] != batch.registers[x]).any()]
        assert len(changed) <= is_vector(form.operands[0]), form.text
