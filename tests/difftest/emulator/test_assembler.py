"""Each encoder gives the same code. Keystone's faults are avoided or reported, never passed on."""

import struct

import pytest

from difftest.emulator import (
    GLOBALS,
    AssemblyError,
    UnsupportedInstruction,
    assemble,
    assembler,
    decode,
)
from difftest.emulator.assembler import encode_each
from difftest.emulator.encoders import llvm
from ir.errors import UnsupportedError
from tests.needs import lacks, require_keystone


@pytest.fixture(autouse=True, params=["keystone", "llvm"])
def each_encoder(request, monkeypatch):
    if request.param == "keystone":
        require_keystone()
        from difftest.emulator.encoders import keystone as chosen
    else:
        chosen = llvm
        try:
            chosen.require()
        except UnsupportedError:
            lacks("llvm-mc or clang")
    monkeypatch.setattr(assembler, "encoder", lambda: chosen)


def listing(architecture, text):
    return [str(instruction) for instruction in assemble(architecture, text).instructions]


def test_code_data_and_symbols():
    image = assemble(
        "x86-64",
        """
        f:  mov eax, 10  # decimal, which a syntax option or a resolver would spoil
            .p2align 4
        again:
            movaps xmm0, xmmword ptr [rip + table]
            lea rax, [rip + counter + 4]
            jmp again
            .p2align 4
        table:
            .quad again
            .byte 1, 2
        """,
        {"counter": GLOBALS.start, "f": 0},
    )
    first, load, address, jump = image.instructions
    symbols = image.symbols
    assert (str(first), first.encoding) == ("mov eax, 0xa", b"\xb8\x0a\0\0\0")
    assert (symbols["f"], symbols["again"]) == (image.address, load.address)
    assert load.end + struct.unpack("<i", load.encoding[-4:])[0] == symbols["table"]
    assert address.end + struct.unpack("<i", address.encoding[-4:])[0] == GLOBALS.start + 4
    assert symbols["table"] % 16 == 0
    assert image.data[symbols["table"] - jump.end :] == struct.pack("<Q2B", load.address, 1, 2)


def test_aarch64_labels():
    text = "f: ldr q0, c\nadr x0, c // near\nbl g\nret\n.p2align 4\nc: .quad g, f"
    image = assemble("aarch64", text, {"g": GLOBALS.start})
    c = image.symbols["c"]
    expected = [f"ldr q0, #{c:#x}", f"adr x0, #{c:#x}", f"bl #{GLOBALS.start:#x}", "ret"]
    assert list(map(str, image.instructions)) == expected
    assert image.data == struct.pack("<2Q", GLOBALS.start, image.address)


@pytest.mark.parametrize(
    "text",
    [
        "vcvtss2si eax, dword ptr [rax + 8]",
        "vcvtsd2si r9, qword ptr [r8 + 8]",
        "vcvtsd2si eax, xmm1",
        "vextractps eax, xmm1, 1",
        "vextractps dword ptr [rax + 8], xmm9, 1",
        "vcvtpd2ps xmm0, xmmword ptr [rax]",
        "vcvtpd2dq xmm0, xmmword ptr [rax]",
        "vcvttpd2dq xmm0, xmmword ptr [rax]",
        "vcvttpd2dq xmm0, ymmword ptr [rax]",
    ],
)
def test_forms_that_keystone_gets_wrong(text):
    (instruction,) = assemble("x86-64", text).instructions
    assert str(instruction) == text
    assert instruction.encoding[0] in (0xC4, 0xC5)


def test_lines_are_encoded_one_by_one():
    lines = ["movaps xmm1, xmmword ptr [rip + 4096]", "ret"]
    assert encode_each("x86-64", lines) == [bytes.fromhex("0f280d00100000"), b"\xc3"]
    assert encode_each("aarch64", ["nop", "ret"]) == [b"\x1f\x20\x03\xd5", b"\xc0\x03\x5f\xd6"]


def test_rsp_is_not_lost():
    assert listing("x86-64", "mov eax, [rax+rsp]") == ["mov eax, dword ptr [rsp + rax]"]


@pytest.mark.parametrize(
    ("architecture", "text", "message"),
    [
        ("x86-64", ".text\nret", "`.text`"),
        ("x86-64", ".section .rodata", "`.section"),
        ("x86-64", ".Lname:\nret", "without a dot"),
        ("x86-64", "add eax,", "well-formed"),
        ("x86-64", "nop; nop", "well-formed"),
        ("x86-64", "lock\nadd dword ptr [rax], 1", "2 instructions were assembled into 1"),
        ("x86-64", "mov eax, [rax + 0x100000000]", "32 bits"),
        ("x86-64", "vrcp14ss xmm0, xmm1, xmm2", "AVX-512"),
        ("x86-64", "f: jmp f\nfrobnicate eax\nret", "`frobnicate eax`"),
        ("x86-64", "jmp nowhere", "`jmp nowhere`"),
        ("x86-64", "f: nop\nf: ret", "defined twice"),
        ("x86-64", ".byte 1\nret", "after all instructions"),
        ("aarch64", ".inst 0xd503201f", "`.inst"),
        ("aarch64", "c: add x0, x0, :lo12:c", "literal load"),
        ("aarch64", "c: adrp x0, c", "literal load"),
        ("aarch64", "ldr x0, c\nret\n.byte 0\nc: .quad 1", "`ldr x0, c`"),
    ],
)
def test_errors_name_their_cause(architecture, text, message):
    with pytest.raises(AssemblyError, match=message):
        assemble(architecture, text)


def test_bytes_that_do_not_decode():
    with pytest.raises(UnsupportedInstruction, match=".byte 0x6"):
        decode("x86-64", b"\x90\x06")
