"""What the comparison with qemu cannot show: the form of terms, refusals, and the monitor."""

import pytest

import bv
from difftest.emulator import BUFFERS, Batch, Fault, ModelMachine, Region, assemble
from difftest.emulator.model.block import Recorder
from difftest.isa import NotModelled, instruction_set
from tests.difftest.emulator.values import as_bytes

ISA = instruction_set("aarch64")
a, b = bv.variable("x0", 64)[:32], bv.variable("x1", 64)[:32]
x, y = bv.variable("v0", 128)[:32], bv.variable("v1", 128)[:32]


def after(text):
    cpu = Recorder(ISA.registers, b"", 0)
    for each in assemble("aarch64", text.replace(";", "\n")).instructions:
        ISA.meaning(each.encoding, each.address)(cpu)
    return cpu.registers


@pytest.mark.parametrize(
    ("comparison", "condition", "term"),
    [
        ("cmp w0, w1", "hi", bv.ult(b, a)),
        ("cmp w0, w1", "ls", bv.ule(a, b)),
        ("cmp w0, w1", "ge", bv.sle(b, a)),
        ("cmp w0, w1", "gt", bv.slt(b, a)),
        ("cmp w0, #7", "hi", bv.ult(7, a)),
        ("cmn w0, #7", "lt", bv.slt(a, -7)),
        ("tst w0, w1", "ne", bv.ne(a & b, 0)),
        ("fcmp s0, s1", "ls", bv.fle(x, y)),
        ("fcmp s0, s1", "gt", bv.flt(y, x)),
    ],
)
def test_a_condition_is_the_plain_comparison(comparison, condition, term):
    assert after(f"{comparison}; cset w2, {condition}")["x2"] is bv.zext(term, 64)


@pytest.mark.parametrize(
    "word",
    [
        0xA940_0020,  # ldp x0, x0, [x1]
        0xF840_8400,  # ldr x0, [x0], #8
        0xC800_7C20,  # stxr w0, x0, [x1]
        0x04A2_0020,  # add z0.s, z1.s, z2.s
        0xD51B_4400,  # msr fpcr, x0
        0xFFFF_FFFF,
    ],
)
def test_what_is_unpredictable_or_unknown_is_refused(word):
    with pytest.raises(NotModelled):
        ISA.meaning(word.to_bytes(4, "little"), 0)(Recorder(ISA.registers, b"", 0))


def test_an_exclusive_store_needs_an_aligned_load_of_its_address():
    image = assemble("aarch64", "f: ldxr x3, [x0]\nadd x3, x3, #1\nstxr w2, x3, [x1]\nret")
    loaded, stored = (as_bytes([BUFFERS.start + n for n in ns]) for ns in ((0, 8, 4), (0, 0, 0)))
    batch = Batch(
        3, {"x0": loaded, "x1": stored}, regions=[Region(BUFFERS.start, as_bytes([[5, 7]]))]
    )
    outcome = ModelMachine(image).call("f", batch, ["x2"])
    assert outcome.registers["x2"][:2, 0].tolist() == [0, 1]
    assert outcome.memory[0][:2, 0].tolist() == [6, 5]
    assert outcome.faults == {2: Fault("alignment", BUFFERS.start + 4)}


def test_addresses_are_relative_to_the_instruction():
    cpu = Recorder(ISA.registers, b"", 0)
    for word in (0xF0FF_FFE0, 0x70FF_FFE1, 0xD63F_03C0):  # adrp x0, -1; adr x1, -1; blr x30
        ISA.meaning(word.to_bytes(4, "little"), 0x5008)(cpu)
    assert [cpu.registers[name].value for name in ("x0", "x1", "x30")] == [0x4000, 0x5007, 0x500C]
    assert cpu.leaves == (bv.variable("x30", 64), bv.TRUE)
