"""`--asm`: text as compilers print it, and as people write, save and paste it."""

import json
import subprocess

import pytest

import dagsim
from difftest.elf import assembling
from tests.needs import needs

pytestmark = needs("llvm-mc-22")

ADD = "define i32 @f(i32 %a, i32 %b) {\n  %r = add i32 %a, %b\n  ret i32 %r\n}\n"
MASK = """define <4 x i32> @f(<4 x i32> %a) {
  %r = and <4 x i32> %a, <i32 1, i32 2, i32 3, i32 4>
  ret <4 x i32> %r
}"""
SUM = "f:\n  leal (%rdi,%rsi), %eax\n  ret\n"
NEON = "--mtriple=aarch64"


@pytest.fixture
def verdict(check, file):
    def run(ir, assembly, *flags, name="f.s"):
        _, *found = check(ir, "--asm", file(assembly, name), "--no-prove", *flags)
        return found[0]["verdict"] if found else None

    return run


@pytest.mark.parametrize(
    "text",
    [
        SUM.rstrip(),
        SUM.removeprefix("f:\n"),
        b"\xef\xbb\xbf" + SUM.replace("\n", "\r\n").encode(),
        SUM.encode("utf-16"),
        SUM.replace(" ", "\xa0"),
        f"Try this:\n```c\nint f();\n```\n```asm\n{SUM}```\nDoes it work?",
        f"# Compilation provided by Compiler Explorer\n{SUM}Compiler returned: 0",
        "/* sum,\n of two */\nf: // the entry\n  leal (%rdi,%rsi), %eax # define the result\n ret",
        "f: leal (%rdi,%rsi), %eax; ret",
        "f:\n  lea eax, [rdi + rsi]\n  ret",
        "f:\n  LEA EAX, [RDI + RSI] ; the sum, in %eax\n  ; that's all\n  RET",
        ".intel_syntax noprefix\nf:\n  lea eax, [rdi + rsi] ; ret",
        "sum:\n  leal (%rdi,%rsi), %eax\n  ret\nf:\n  jmp sum",
        "f:\n  movl %edi, %eax\n.globl g\ng:\n  addl %esi, %eax\n  ret\n.p2align 4",
        "f:\n  .byte 0x90\n  jmp 1f\n1:\n  .byte 0x8d, 0x04, 0x37 # leal\n  ret",
        ".macro entry name\n\\name:\n.endm\nentry f\n  leal (%rdi,%rsi), %eax\n  ret",
    ],
    ids=range(16),
)
def test_spellings_of_one_function(text, verdict):
    assert verdict(ADD, text) == "pass"
    assert verdict(ADD.replace("add", "sub"), text) == "mismatch"


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("f: pand m(%rip), %xmm0\nret\n.p2align 4\nm: .long 1, 2\n.long 3, 4", []),
        (".data\n.balign 16\nm: .long 1, 2, 3, 4\n.text\nf: pand m(%rip), %xmm0\nret", []),
        (".LC1: .byte 0\n.LC0:\n.long 1, 2, 3, 4\nf: pand xmm0, XMMWORD PTR .LC0[rip]\nret", []),
        (
            "f: jmp 1f\n.p2align 4\nm:\n.irpc n,1234\n.long \\n\n.endr\n1: pand m(%rip),%xmm0\nret",
            [],
        ),
        ("f: ldr q1, m\nand v0.16b, v0.16b, v1.16b\nret\nm: .word 1, 2, 3, 4", [NEON]),
        ("f: ldr x0, =m\nldr q1, [x0]\nand v0.16b,v0.16b,v1.16b\nret\nm: .word 1, 2, 3, 4", [NEON]),
    ],
    ids=range(6),
)
def test_constants_among_the_code(text, flags, verdict):
    assert verdict(MASK, text, *flags) == "pass"
    assert verdict(MASK.replace("i32 4>", "i32 5>"), text, *flags) == "mismatch"


def test_a_constant_stays_as_badly_aligned_as_it_was(verdict):
    assert verdict(MASK, "f: pand m(%rip), %xmm0\nret\nm: .long 1, 2, 3, 4") == "mismatch"


def test_a_write_to_its_own_data_is_no_mismatch(verdict):
    text = ".data\nt: .long 0\n.text\nf: movl %edi, t(%rip)\nleal (%rdi,%rsi), %eax\nret"
    assert verdict(ADD, text) == "unsupported"


C = """static int total;
int f(const int *p, int n, int k) {
  int sum = 0;
  for (int i = 0; i < (n & 31); i++) sum += p[i] & 77;
  switch (k & 7) {
    case 0: return sum; case 1: return sum * n; case 2: return sum ^ 9; case 3: return n / 7;
    case 4: return total ^= sum; case 5: return n >> 1; default: return -1;
  }
}"""


@needs("clang-22", "gcc")
@pytest.mark.parametrize(
    "compiler",
    ["clang-22", "clang-22 -masm=intel -g", "gcc", "gcc -masm=intel -fno-pic", "clang-22 {}"],
)
def test_what_compilers_print(compiler, verdict):
    def output(command):
        words = [*command.split(), "-O2", "-fwrapv", "-S", "-xc", "-", "-o", "-"]
        return subprocess.run(words, input=C, capture_output=True, text=True, check=True).stdout

    target = "--target=aarch64-linux-gnu" * ("{}" in compiler)
    assert (
        verdict(output(f"clang-22 -emit-llvm {target}"), output(compiler.format(target))) == "pass"
    )


@needs("clang-22")
def test_the_preprocessor_sees_headers_and_the_target(verdict, file, cli):
    file("#define RESULT %eax\n", "names.h")
    text = '#include "names.h"\nf:\n#ifdef __AVX2__\n leal (%rdi,%rsi), RESULT\n#endif\n ret\n'
    assert verdict(ADD, text, "--mattr=avx2", name="f.S") == "pass"
    assert verdict(ADD, text, name="f.S") == "mismatch"
    assert "f.S:7:3: error" in cli("check", file(ADD), "--asm", file(f"{text}  oops", "f.S"))[2]


@needs("as")
def test_gnu_as_alone_will_do(verdict, monkeypatch, cli, file):
    monkeypatch.setattr(assembling, "assembler_for", lambda architecture: None)
    assert verdict(ADD, SUM) == "pass"
    errors = cli("check", file(ADD), "--asm", file("f:\n  oops %eax", "f.s"))[2]
    assert "f.s:2:3: error: no such instruction" in errors


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("f:\r\n  lea eax, [rdi]\r\n  oops eax\r\n", "3:3: error: invalid instruction mnemonic"),
        ("f:\n  movl %edi, %eex\n", "2:14: error: invalid register name\n  movl %edi, %eex\n"),
        (".macro m\n oops\n.endm\nf:\n  m\n", "5:3: error: invalid instruction mnemonic 'oops'"),
        ("f:\n movl %edi, %eax\n addl esi, %eax\n", "3:7: error: this register has no '%'"),
        ("f:\n lea eax, [rdi+rsi]\n ; inc eax\n ret", "3:2: error: this ';' may start a comment"),
        ("f:\n mov eax, edi ; copy it\n add eax, esi; ret", "3:14: error: this ';' may start"),
        ("section .text\nglobal f\nf: ret", "1:1: error: this is NASM's dialect"),
        ("f(int, int):\n lea eax, [rdi+rsi]", "1:1: error: this name is demangled"),
        ("\t.section\t__TEXT,__text\n_f: ret", "1:2: error: this is for Apple or Windows"),
        ("0000000000000000 <f>:\n 0: c3 ret", "1:1: error: this is a disassembler's listing"),
        (ADD, "1:1: error: this is LLVM IR"),
        ("# nothing\n", "holds no assembly"),
        (b"\x7fELF\0", "give it to --object"),
        ("f: add w0, w0, w1\nret", "choose with --mtriple=aarch64"),
        ("g: ret", "has no function `f`"),
    ],
    ids=range(15),
)
def test_errors_name_the_line_and_the_cause(text, message, cli, file):
    status, _, errors = cli("check", file(ADD), "--asm", file(text, "f.s"))
    assert status == 2 and message in errors


def test_run_and_python(cli, file):
    ir, text = file(ADD), file(SUM.replace("rsi", "rdi"), "f.s")
    status, output, _ = cli("run", ir, "--asm", text, "--arg=i32 1", "--arg=i32 5", "--json")
    assert (status, json.loads(output)["got"]) == (1, [2])
    assert f"--asm={text}" in cli("check", ir, "--asm", text)[1]
    assert cli("check", ir, "--asm", text, "-o", text)[0] == 2
    [checked] = dagsim.check_module(dagsim.read_module(ir), dagsim.Options(asm_file=text))
    assert (checked.verdict.verdict, checked.verdict.source) == ("mismatch", str(text))
