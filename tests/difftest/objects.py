"""Checks the IR of some C against an object that is built from it, perhaps with other flags."""

import subprocess

import dagsim

TARGETS = {
    "avx2": ["--target=x86_64-linux", "-march=x86-64-v3"],
    "neon": ["--target=aarch64-linux"],
}
PRELUDE = """
#include <stddef.h>
#include <stdint.h>
#ifdef WRONG
#define PICK(right, wrong) wrong
#else
#define PICK(right, wrong) right
#endif
"""


def build(folder, source, target="avx2", ir_flags=(), object_flags=()):
    """The module, and options for its function `f` in the object."""
    steps = {"f.ll": ["-S", "-emit-llvm", *ir_flags], "f.o": ["-c", *object_flags]}
    for name, flags in steps.items():
        command = ["clang-22", *TARGETS[target], "-O2", "-nostdlibinc", *flags, "-xc", "-"]
        subprocess.run(
            [*command, "-o", folder / name], input=(PRELUDE + source).encode(), check=True
        )
    options = dagsim.Options(functions=("f",), object_file=str(folder / "f.o"))
    return dagsim.read_module(folder / "f.ll"), options


def verdict_of(module, options, inputs=4096):
    """A mismatch has to repeat."""
    [checked] = dagsim.check_module(module, options, inputs=inputs)
    if example := checked.verdict.counterexample:
        given = {"buffers": example.buffers, "seed": example.seed}
        assert (
            dagsim.run_function(module, example.args, options, **given).mismatch == example.mismatch
        )
    return checked.verdict
