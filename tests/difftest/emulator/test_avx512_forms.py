"""Every AVX-512, GFNI, VNNI and IFMA form does what it does on Bochs, and on a host that has it."""

import random
import re

import numpy as np
import pytest

from difftest.check.extensions import features_of
from difftest.emulator import (
    Batch,
    Image,
    ModelMachine,
    NativeMachine,
    Region,
    Status,
    UnsupportedInstruction,
    assemble,
    decode,
)
from difftest.emulator.layout import IMAGE
from difftest.emulator.registers import MASKS
from difftest.isa.x86.operands import Memory, is_vector
from difftest.isa.x86.registers import VECTORS
from tests.difftest.emulator import bochs, host
from tests.difftest.emulator.bochs import BYTES, END, GENERAL
from tests.difftest.emulator.evex_forms import forms, mnemonics
from tests.difftest.emulator.values import operands
from tests.needs import needs

ROWS, PARTS = 48, 32
KEEP_FLAGS = assemble("x86-64", "setc r8b\nsetz r9b\nseto r12b\nsets sil\nsetp dil\nret").code


WRONG_ON_BOCHS = re.compile(
    r"v?gf2p8affine|vp(conflict|shufbitqmb|multishift|broadcastm|expand|compress[bw])|vexpand"
    r"|vgetmant.d|vp?gatherq(d|ps)|vcvt(t?.[sd]2u|u)|vcvtps2ph|vp(extrw|insrb).*ptr"
    r"|(vpmov[sz]x|vcvt|vextract|vbroadcast[fi]).*(\{k.*ptr|ptr.*\{k)|v(rndscale|reduce).*sae"
)
"""Version 2.7 departs from the manual on these, or on which lanes of memory they touch."""


def words(values):
    return np.asarray(values).astype(np.uint64)[:, None].view(np.uint8)


def masks(rng):
    noise, counts = rng.integers(0, 2**64, ROWS, np.uint64), rng.integers(0, 20, ROWS, np.uint64)
    low = (np.uint64(1) << counts) - np.uint64(1)
    return words(np.choose(rng.integers(0, 4, ROWS), [noise, noise & low, low, ~low]))


def case_of(form):
    """In a third of the inputs, the memory operand ends at the unmapped page or lies across it."""
    rng = np.random.default_rng(list(form.encoding))
    code = b"\x39\xc0" + form.encoding + KEEP_FLAGS  # cmp eax, eax
    image = Image("x86-64", code, symbols={"f": IMAGE.start})
    letter, size = ("z", 64) if image.has_avx512 else ("y", 32)
    values = operands(rng, ROWS, 20).reshape(ROWS, -1)
    registers = {name: values[:, 512 + 8 * n :][:, :8] for n, name in enumerate(GENERAL)}
    registers |= {name: masks(rng) for name in MASKS * image.has_avx512}
    past = np.where(np.arange(ROWS) % 3, -64, rng.choice([0, 1, 2, 4, 8, 16, 24, 32, 48, 64], ROWS))
    registers |= {"rdi": words(END + past), "rbp": words(np.zeros(ROWS))}
    for n, each in enumerate(form.operands):
        if is_vector(each):
            registers[f"{letter}mm{VECTORS.index(each.whole)}"] = values[:, 64 * n :][:, :size]
        elif isinstance(each, Memory) and is_vector(index := each.terms[-1][0]):
            lane = 4 if re.search("(gather|scatter)d", form.mnemonic) else 8
            indices = rng.integers(-18, 2, (ROWS, 64 // lane)).astype(f"i{lane}")
            registers[f"zmm{VECTORS.index(index.whole)}"] = indices.view(np.uint8)
    return image, Batch(ROWS, registers, regions=[Region(END - BYTES, values[:, 256:512])])


def suits_bochs(form):
    """It also lets the bit X, which processors ignore there, extend a general register."""
    has_general = any(getattr(each, "whole", "") in GENERAL for each in form.operands)
    sets_x = form.evex and not form.encoding[1] & 64
    return not WRONG_ON_BOCHS.match(form.text) and not (has_general and sets_x)


def difference(form, image, batch, expected):
    """How the model's outcome differs, if it does."""
    try:
        got = ModelMachine(image).call("f", batch, list(batch.registers))
    except UnsupportedInstruction:
        assert re.match(r"v(fn?m|scalef|(mul|div|sqrt).d).*r[duz]-sae", form.text)
        return None
    faults = [each.status == Status.FAULT for each in (expected, got)]
    wrong, ran = {"the fault": faults[0] != faults[1]}, ~faults[0] & ~faults[1]
    if re.match("vmov(ap|dqa)", form.mnemonic) and form.evex.mask:
        # With no lane enabled, the manual leaves a misaligned access in doubt.
        wrong["the fault"] &= batch.registers[form.evex.mask.whole][:, 0] & 3 != 0
    wrong["memory"] = (expected.memory[0] != got.memory[0]).any(axis=1) & ran
    wrong |= {x: (y != got.registers[x]).any(axis=1) & ran for x, y in expected.registers.items()}
    found = (f"{what} in input {rows.argmax()}" for what, rows in wrong.items() if rows.any())
    return next((f"{form.text} ({form.encoding.hex()}): {each}" for each in found), None)


def chosen_forms(part, count):
    for mnemonic in mnemonics()[part::PARTS]:
        found = forms(mnemonic, rng := random.Random(mnemonic))
        yield from rng.sample(found, min(count or len(found), len(found)))


def groups(pytestconfig):
    if pytestconfig.option.every_form:
        return ([*chosen_forms(part, None)] for part in range(PARTS))
    return [[form for part in range(PARTS) for form in chosen_forms(part, 1)]]


def host_has_features_of(form):
    """The native engine needs AVX512BW for the masks."""
    needed = {*features_of("x86-64", *decode("x86-64", form.encoding))} - {""}
    needed |= {"avx512bw"} if "avx512f" in needed else set()
    return needed <= {each.replace("_", "") for each in host.features()}


def test_agrees_with_the_host(pytestconfig):
    if not {"avx512bw", "gfni", "avx_vnni"} & host.features():
        pytest.skip("the host has none of AVX-512, GFNI and AVX-VNNI")
    found = []
    for form in (form for group in groups(pytestconfig) for form in group):
        image, batch = case_of(form)
        if host_has_features_of(form):
            expected = NativeMachine(image).call("f", batch, list(batch.registers))
            found.append(difference(form, image, batch, expected))
    assert found and list(filter(None, found)) == []


@needs("bochs", "llvm-mc-22")
def test_agrees_with_bochs(pytestconfig, tmp_path):
    for group in groups(pytestconfig):
        group = list(filter(suits_bochs, group))
        cases = list(map(case_of, group))
        found = [
            difference(form, *case, expected)
            for form, case, expected in zip(group, cases, bochs.run(cases, tmp_path))
            if bochs.INVALID not in expected.status
        ]
        assert len(found) > 0.9 * len(group) and list(filter(None, found)) == []
