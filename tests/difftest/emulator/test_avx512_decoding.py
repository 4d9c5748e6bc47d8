"""The model reads each AVX-512 encoding as llvm-mc and Zydis do."""

import random
import re
import subprocess

import pytest

from difftest.check.extensions import features_of
from difftest.emulator import UnsupportedInstruction, assemble, decode
from difftest.emulator.registers import AVX512, MASKS
from difftest.emulator.x86.wide_moves import wide_move
from difftest.isa.x86.avx512.step import suppresses_faults
from difftest.isa.x86.evex import ROUNDINGS
from difftest.isa.x86.operands import Memory
from difftest.isa.x86.registers import PARTS
from tests.difftest.emulator.evex_forms import evex_opcodes, form_of, forms, mnemonics
from tests.needs import needs

NAMES = {part: name for name, part in PARTS.items()}
SIZES = dict(enumerate("byte word dword qword xmmword ymmword zmmword".split(), 4))
WAYS = dict(zip(ROUNDINGS, "nduz"))
NF_IN_THE_MANUAL = ("vdbpsadbw", "vgf2p8affine")


def read_by_llvm(encodings):
    """The text of each, or None."""
    text = "\n".join(f"[{' '.join(map(hex, each))}]" for each in encodings)
    command = ["llvm-mc-22", "--disassemble", "--triple=x86_64", "--output-asm-variant=1"]
    done = subprocess.run(command, input=text, text=True, capture_output=True)
    invalid = {int(each) - 1 for each in re.findall(r"<stdin>:(\d+):", done.stderr)}
    lines = iter(re.findall(r"(?m)^\t(?:\{e?vex\}\s+)?([a-z][^#\n]*)", done.stdout))
    return [None if n in invalid else " ".join(next(lines).split()) for n in range(len(encodings))]


def spelled(operand):
    if not isinstance(operand, Memory):
        return NAMES[operand]
    terms = [f"{scale}*" * (scale > 1) + NAMES[x] for x, scale in operand.terms]
    terms = ["rip"] * operand.is_relative + terms
    terms += [str(operand.displacement)] * bool(operand.displacement or not terms)
    size = SIZES[(operand.width // operand.copies).bit_length()]
    address = " + ".join(terms).replace("+ -", "- ")
    return f"{size} ptr [{address}]" + f"{{1to{operand.copies}}}" * (operand.copies > 1)


def assert_read_alike(form, text):
    plain = re.sub(r"( \+ )?(\d\*)?riz(?(1)|( \+ )?)|\b1\*", "", text).replace("[ - ", "[-")
    mnemonic, _, rest = plain.replace("[]", "[0]").partition(" ")
    operands = [x for x in rest.split(", ") if not re.fullmatch(r"-?\d+|\{.*sae\}", x)]
    ours = list(map(spelled, form.operands))
    if form.evex and form.evex.mask:
        ours[0] += f" {{{form.evex.mask.whole}}}" + " {z}" * form.evex.zeroes
    assert ours == operands, form.encoding.hex()
    way = re.search(r"r(.)-sae|$", text)[1] or "n"
    assert WAYS[form.evex.rounding if form.evex else "roundeven"] == way, text
    if form.immediates:
        assert form.immediates[0] & 0xFF == form.encoding[-1], text
        mnemonic = re.sub(r"(?<=vcmp)\w*(?=[ps][sd]$)|(?<=vpcmp)(n?(eq|l[te]))", "", mnemonic)
    assert form.mnemonic == mnemonic, text


def random_address(rng):
    mode, base = rng.randrange(3), rng.choice([4, 4, 4, 5, rng.randrange(8)])
    sib = [rng.choice([0x24, 0x25, 0x65, rng.randrange(256)])] * (base == 4)
    size = 4 if (mode, [base, *sib][-1] & 7) == (0, 5) else (0, 1, 4)[mode]
    return [mode << 6 | base, *sib, *rng.randbytes(size)], rng.randrange(4)


@needs("llvm-mc-22")
def test_every_form_is_read_as_llvm_reads_it():
    rng = random.Random(0)
    found = {name: forms(name, rng) for name in mnemonics()}
    assert [name for name, some in found.items() if not some] == []
    every = [form for some in found.values() for form in some]
    for opcode in (each for some in evex_opcodes().values() for each in some):
        for _ in range(12):
            length, mask, special = rng.randrange(3), rng.randrange(8), rng.random() < 0.3
            vvvv = rng.choice([0, 16, rng.randrange(32)])
            fields = length, rng.randrange(32), vvvv, random_address(rng), mask, 0, special
            every += filter(None, [form_of(opcode.encode(*fields, rng.randrange(256)))])
    texts = read_by_llvm([each.encoding for each in every])
    assert len(every) > 10_000 and texts.count(None) < len(every) // 500
    for form, text in zip(every, texts):
        if text:
            assert_read_alike(form, text)


@needs("ZydisInfo")
def test_suppression_of_faults_and_features_are_as_zydis_lists_them():
    """Its tables are made from Intel's."""
    rng, wrong, chosen = random.Random(0), [], {}
    for form in (each for name in mnemonics() for each in forms(name, rng)):
        in_memory = any(isinstance(each, Memory) for each in form.operands)
        if form.evex and form.evex.mask and in_memory:
            chosen.setdefault((form.mnemonic, len(form.operands), "masked"), form)
        elif form.evex or form.mnemonic[0] == "k":
            chosen.setdefault(form.mnemonic, form)
    for key, form in chosen.items():
        command = ["ZydisInfo", "-64", form.encoding.hex()]
        listing = subprocess.run(command, text=True, capture_output=True).stdout
        facts = dict(
            re.findall(r"(ISA-SET|EXCEPTIONS): (\w+)", re.sub(r"\x1b\[[\d;]*m", "", listing))
        )
        if not facts:
            continue
        touches_all = "NF" in facts["EXCEPTIONS"] or form.mnemonic.startswith(NF_IN_THE_MANUAL)
        if "masked" in key and suppresses_faults(form) == touches_all:
            wrong.append((form.text, facts["EXCEPTIONS"]))
        name, _, length = facts["ISA-SET"].lower().rpartition("_")
        name = re.sub("avx512_(?=gfni|vpclmul)|_", "", name)
        expected = {"avx512f", name, *["avx512vl"] * (length in ("128", "256"))}
        if {*features_of("x86-64", *decode("x86-64", form.encoding))} - {""} != expected:
            wrong.append((form.text, facts["ISA-SET"]))
        chosen[key] = None
    assert wrong == [] and sum(map(bool, chosen.values())) < len(chosen) // 20


def test_the_moves_that_keystone_is_spared():
    for name in (*AVX512.names(), *MASKS):
        text = f"{wide_move(name, 64)}\n{wide_move(name, 0x800, stores=True)}"
        move, size = ("kmovq", "qword") if name in MASKS else ("vmovups", "zmmword")
        assert [str(each) for each in assemble("x86-64", text).instructions] == [
            f"{move} {name}, {size} ptr [r11 + 0x40]",
            f"{move} {size} ptr [r11 + 0x800], {name}",
        ]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("c4e27550c2", "vpdpbusd ymm0, ymm1, ymm2"),
        ("c4e2f1b507", "vpmadd52huq xmm0, xmm1, xmmword ptr [rdi]"),
        ("62f1fc085bc1", "vcvtqq2ps xmm0, xmm1"),
    ],
)
def test_what_capstone_lacks_is_decoded_among_other_code(encoding, text):
    code = decode("x86-64", bytes.fromhex(f"90{encoding}c3"), 64)
    assert [str(each) for each in code] == ["nop", text, "ret"]
    assert code[2].address == 65 + len(encoding) // 2


def test_a_mask_register_past_the_eighth_is_refused():
    assert form_of(bytes.fromhex("62f26e4026d1")).text == "vptestnmb k2, zmm18, zmm1"
    assert form_of(bytes.fromhex("62e26e4026d1")) is None


@pytest.mark.parametrize(
    ("encoding", "extension"),
    [
        ("62f5744858c2", "FP16"),
        ("62f2764852c2", "BF16"),
        ("c4e26b5ec1", "AMX"),
        ("62f3754852c201", "AVX10.2"),
    ],
)
def test_later_extensions_are_refused_by_name(encoding, extension):
    with pytest.raises(UnsupportedInstruction, match=extension):
        decode("x86-64", bytes.fromhex(encoding))
