"""What `compile` prints for AArch64 is the code that `check` runs, addresses aside."""

import re
import subprocess
from pathlib import Path

import pytest

import dagsim
from dagsim.driver.compiler import Compiler
from difftest.emulator import GLOBALS, assemble, decode
from tests.codegen import generated, generated_aarch64
from tests.needs import needs

pytestmark = needs("llvm-mc-22", "llvm-objcopy-22")
FEATURES = ("neon", "crc", "aes", "dotprod")
OPTIONS = dagsim.Options(dagsim.TargetFlags(features=FEATURES))
CODEGEN = Path(__file__).parent.parent / "codegen"
SYMBOLS = """
@far = external global i32
@near = internal global i32 7
declare void @outside(ptr)

define i32 @globals(i32 %x) {
  store i32 %x, ptr @near
  call void @outside(ptr @near)
  %y = load i32, ptr @far
  ret i32 %y
}
"""
JUMP = re.compile(r"bl?|b\.\w+|[ct]bn?z")


def comparable(instructions):
    """An object has two instructions for a symbol's address, and checked code one and a `nop`."""
    found, page = [], None
    for step in instructions:
        mnemonic, operands = step.mnemonic, step.operands
        is_literal = mnemonic == "ldr" and "[" not in operands
        if mnemonic in ("adr", "adrp") or is_literal:
            page = operands.partition(",")[0]
            found.append(("address", page))
            continue
        completing = (("add", f"{page}, {page}, #0"), ("ldr", f"{page}, [{page}]"), ("nop", ""))
        if page and (mnemonic, operands) in completing:
            found.append(("rest of address", page))
        elif JUMP.fullmatch(mnemonic):
            found.append((mnemonic, operands.rpartition("#")[0]))
        else:
            found.append((mnemonic, operands))
        page = None
    return found


def checked(module):
    compiler, found = Compiler(module, OPTIONS), []
    for function in compiler.functions():
        compiled = compiler.compile(function)
        program = compiler.link(function, [compiled.function], compiled.places)
        outside = (label for label in program.labels.values() if f"{label}:" not in program.text)
        image = assemble("aarch64", program.text, dict.fromkeys(outside, GLOBALS.start))
        found += comparable(image.instructions)
    return found


def printed(module, file):
    output = dagsim.compile_module(module, OPTIONS)
    assert not output.failures
    subprocess.run(
        ["llvm-mc-22", "-triple=aarch64", "-filetype=obj", "-o", file],
        input=output.text.replace("\t.p2align\t4\n", "").encode(),
        check=True,
    )
    subprocess.run(["llvm-objcopy-22", "-Obinary", "-j.text", file], check=True)
    return comparable(decode("aarch64", file.read_bytes()))


def operations():
    parts = (
        generated.integer_operations(),
        generated.float_operations(),
        generated.conversions(),
        generated.lanes_and_memory(),
    )
    return "".join([text for part in parts for text in part][::7])


SOURCES = {
    "operations": operations,
    "own instructions": lambda: "\n".join([*generated_aarch64.functions(frozenset(FEATURES))][::3]),
    "vectors": (CODEGEN / "neon.ll").read_text,
    "branches": (CODEGEN / "control.ll").read_text,
    "symbols": lambda: SYMBOLS,
}


@pytest.mark.parametrize("source", SOURCES)
def test_the_printed_assembly_is_the_code_that_is_checked(tmp_path, source):
    module = dagsim.parse_module(SOURCES[source]())
    code = checked(module)
    assert code
    assert printed(module, tmp_path / "out.o") == code
