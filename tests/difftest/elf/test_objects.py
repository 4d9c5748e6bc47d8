"""The ELF loader, and the host processor as an engine."""

import platform
import random
import subprocess

import numpy as np
import pytest

import dagsim
from dag.abi import Piece, Places
from difftest.check.function import check_function
from difftest.check.linker import link
from difftest.elf import read_object
from difftest.emulator import (
    BUFFERS,
    GLOBALS,
    Batch,
    Machine,
    NativeMachine,
    Region,
    Status,
    UnsupportedInstruction,
    assemble,
)
from difftest.emulator.x86 import translator
from difftest.program import Program
from tests.needs import needs

needs_host = pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"),
    reason="the host is not x86-64 Linux",
)
SOURCE = """
static int counter;
int shared[4] = {1, 2, 3, 4};
static const short table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
__attribute__((noinline)) static int twice(int x) { return 2 * x + counter++; }
void elsewhere(void) { __asm__ volatile(SYSTEM_CALL); }
int f(unsigned x, float y) {
  switch (x & 7) {
    case 0: return twice(x >> 9);
    case 1: return table[x >> 29];
    case 2: return shared[x >> 30]++;
    case 3: return y * 1.75f > 3.5f;
    case 4: return x * x;
    default: return x >> 3;
  }
}
"""


def clang(tmp_path, triple, *flags):
    call = '"syscall"' if triple == "x86_64" else '"svc 0"'
    paths = tmp_path / "f.ll", tmp_path / "f.o"
    for path, step in zip(paths, (["-S", "-emit-llvm"], ["-c"])):
        command = ["clang-22", f"--target={triple}-linux", f"-DSYSTEM_CALL={call}", "-O1", *flags]
        subprocess.run([*command, *step, "-xc", "-", "-o", path], input=SOURCE.encode(), check=True)
    return paths


def verdict_on(source, object_file):
    options = dagsim.Options(functions=("f",), object_file=str(object_file))
    [checked] = dagsim.check_module(dagsim.read_module(source), options)
    return checked.verdict


@needs("clang-22")
@pytest.mark.parametrize("triple", ["x86_64", "aarch64"])
@pytest.mark.parametrize("model", ["-fPIC", "-fno-pic"])
def test_an_object_with_tables_variables_and_calls(tmp_path, triple, model):
    source, object_file = clang(tmp_path, triple, model)
    verdict = verdict_on(source, object_file)
    assert (verdict.verdict, verdict.reason) == ("pass", None)
    source.write_text(source.read_text().replace("1.750000e+00", "1.250000e+00"))
    assert verdict_on(source, object_file).verdict == "mismatch"


@needs("clang-22")
@pytest.mark.parametrize("triple", ["x86_64", "aarch64"])
def test_damaged_objects_give_only_clear_errors(tmp_path, triple):
    whole, rng = clang(tmp_path, triple, "-fPIC")[1].read_bytes(), random.Random(0)
    externals, loaded = dict.fromkeys(("counter", "shared", "table"), GLOBALS.start), 0
    for _ in range(120):
        data = bytearray(whole[: rng.choice([len(whole)] * 9 + [rng.randrange(len(whole))])])
        for _ in range(rng.choice([1, 2, 8]) * bool(data)):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 127, 255, rng.randrange(256)])
        try:
            Machine(link(read_object(bytes(data), "f.o"), ["f"], externals))
            loaded += 1
        except (dagsim.InputError, UnsupportedInstruction):
            pass
    assert 10 < loaded < 110


@needs_host
@pytest.mark.parametrize(
    ("code", "status", "cause"),
    [
        ("mov byte ptr [rdi], 7", Status.FINISHED, None),
        ("mov al, [rdi - 1]", Status.FAULT, "read"),
        ("mov byte ptr [rdi + 100], 7", Status.FAULT, "write"),
        ("movaps xmm0, [rdi + 1]", Status.FAULT, "protection"),
        ("xor ecx, ecx\n div ecx", Status.FAULT, "divide"),
        ("ud2", Status.FAULT, "trap"),
        ("mov eax, 39\n syscall", Status.FAULT, "trap"),
        ("inc rbx", Status.CLOBBER, None),
        ("again: jmp again", Status.TIMEOUT, None),
    ],
)
def test_the_host_survives_each_ending(code, status, cause):
    image = assemble("x86-64", f"f: test sil, sil\n je done\n {code}\n done: ret")
    pointer = np.array([[BUFFERS.start]], np.uint64).view(np.uint8)
    registers = {"rdi": pointer, "rsi": np.array([[0], [1], [0]], np.uint8)}
    region = Region(BUFFERS.start, np.zeros((1, 32), np.uint8))
    outcome = NativeMachine(image).call("f", Batch(3, registers, regions=[region]))
    assert outcome.status.tolist() == [0, status, status * (status == Status.TIMEOUT)]
    assert [fault.cause for fault in outcome.faults.values()] == [cause] * bool(cause)
    assert outcome.memory[0][1, 0] == 7 * (status == Status.FINISHED)


def check(text, code, places, **settings):
    module = dagsim.parse_module(text)
    program = Program("x86-64", f"f: {code}\n ret", "f", places, {})
    return check_function(module, module.functions["f"], program, inputs=256, **settings)


def scalar(where):
    return (Piece(where, 32, 0, 1, 32),)


@needs_host
def test_a_mismatch_is_confirmed_or_else_blamed_on_the_emulator(monkeypatch):
    text = "define i32 @f(i32 %a) { ret i32 %a }"
    places = Places(((scalar("rdi"),),), (scalar("rax"),), 0)
    assert check(text, "lea eax, [rdi + 1]", places).confirmed
    assert check(text, "mov eax, edi\n nop", places, engine="native").verdict == "pass"
    monkeypatch.setattr(translator, "_translations", {})
    monkeypatch.setitem(translator.RULES, "nop", lambda emitter: emitter.emit("not eax"))
    verdict = check(text, "mov eax, edi\n nop", places)
    assert verdict.verdict == "error" and "this processor gives a right result" in verdict.reason


def test_the_result_pointer_must_come_back_in_rax():
    text, places = "define i32 @f() { ret i32 5 }", Places((), (), 0, "rdi")
    assert check(text, "mov dword ptr [rdi], 5\n mov rax, rdi", places).verdict == "pass"
    assert "rax" in check(text, "mov dword ptr [rdi], 5", places).counterexample.mismatch.reason


def test_x87_may_quieten_a_nan_and_change_nothing_else():
    text = "define float @f(float %a) { ret float %a }"
    places = Places(((scalar("rdi"),),), (scalar("st0"),), 0)
    load = "mov [rsp - 4], edi\n fld dword ptr [rsp - 4]"
    assert check(text, load, places).verdict == "pass"
    assert check(text, f"or edi, 0x400000\n {load}", places).verdict == "mismatch"


@needs("clang-22")
def test_the_address_of_a_string_is_no_mismatch(tmp_path):
    source, text, code = (tmp_path / name for name in ("s.c", "s.ll", "s.o"))
    source.write_text(
        'const char *name(int x) { return x ? "one" : "none"; }\n'
        'char letter(unsigned x) { return "abcd"[x & 3]; }\n'
    )
    clang = ["clang-22", "--target=x86_64-linux", "-O1"]
    subprocess.run([*clang, "-S", "-emit-llvm", source, "-o", text], check=True)
    subprocess.run([*clang, "-c", source, "-o", code], check=True)
    checks = dagsim.check_module(dagsim.read_module(text), dagsim.Options(object_file=str(code)))
    name, letter = (checked.verdict for checked in checks)
    assert (name.verdict, letter.verdict) == ("unsupported", "pass")
    assert "has no symbol" in name.reason
