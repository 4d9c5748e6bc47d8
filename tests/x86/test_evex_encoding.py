"""dagsim's own encoder of AVX-512, and both syntaxes of the printer, are held to llvm-mc."""

import re
import subprocess

import pytest

from difftest.emulator import AssemblyError, assemble
from difftest.emulator.encoders.evex import directives, is_avx512
from difftest.emulator.encoders.evex_opcodes import opcodes
from tests.x86.evex_lines import lines
from x86.evex import forms


def by_llvm(text, syntax):
    command = ["llvm-mc-22", "--triple=x86_64", f"--x86-asm-syntax={syntax}", "--show-encoding"]
    done = subprocess.run(command, input="\n".join(text), capture_output=True, text=True)
    assert not done.stderr, done.stderr[:2000]
    listed = re.findall(r"encoding: \[(.*)\]", done.stdout)
    return [bytes(int(byte, 16) for byte in each.split(",")) for each in listed]


def by_dagsim(line):
    [data] = directives(line, "end")
    return bytes(map(int, data.removeprefix(".byte ").split(", ")))


@pytest.fixture(scope="module")
def intel():
    return lines("intel")


@pytest.mark.needs("llvm-mc-22")
def test_every_form_has_the_bytes_that_llvm_gives_it(intel):
    encodings = by_llvm(intel, "intel")
    assert len(encodings) == len(intel) > 10_000
    for line, expected in zip(intel, encodings):
        is_needed = expected[0] == 0x62 or line[0] == "k"
        assert is_avx512(line) == is_needed, line
        assert not is_needed or by_dagsim(line) == expected, line
    assert by_llvm(lines("default"), "att") == encodings


def test_the_tables_list_just_the_mnemonics_that_rows_have(intel):
    used = {line.split()[0] for line in intel if is_avx512(line)}
    assert used == set(opcodes())
    assert {name for name in used if name[0] == "v"} == set(forms())


def test_a_label_is_reached_from_the_end_of_its_instruction():
    operands = (
        "vpaddd zmm0, zmm1, zmmword ptr [rip + a]",
        "vpternlogd zmm0, zmm1, dword ptr [rip + a + 8]{1to16}, 7",
    )
    image = assemble("x86-64", "\n".join(["f:", *operands, "ret", "a:", ".zero 64"]))
    for instruction, offset in zip(image.instructions, (0, 8)):
        distance = int(re.search(r"rip \+ (\w+)", instruction.operands)[1], 0)
        assert instruction.end + distance == image.symbols["a"] + offset


def test_an_instruction_that_dagsim_never_writes_is_refused():
    with pytest.raises(AssemblyError, match="cannot assemble `vrcp14ps zmm0, zmm1`"):
        directives("vrcp14ps zmm0, zmm1", "end")
