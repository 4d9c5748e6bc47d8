"""AArch64 instructions do the same in the emulator as under qemu-aarch64."""

import re
import struct
import subprocess

import capstone
import numpy as np

from difftest.emulator import GLOBALS, Batch, Image, Machine, Region, assemble
from difftest.emulator.aarch64.translator import REFUSED
from difftest.emulator.layout import IMAGE
from tests.difftest.emulator.values import operands
from tests.needs import require

STATE = np.dtype(
    [("general", np.uint64, 8), ("vector", np.uint8, (8, 16)), ("memory", np.uint8, 256)]
)
"""Instructions name only registers 0 to 7. x6 is an index, and x7 points into `memory`."""
INDEX, BASE = 6, 7
MEMORY = GLOBALS.start
ROWS_EACH = 8


def words_to_try(rng):
    """Every SIMD and floating-point opcode, and a sample of the integer and memory ones."""
    opcodes = np.arange(1 << 19, dtype=np.uint32)
    simd = (opcodes >> 15) << 28 | 0b111 << 25 | (opcodes & 0x7FFF) << 10
    noise = rng.integers(0, 1 << 32, (3, 150_000), np.uint32)
    others = noise[0] & (noise[1] | 0xFF00_0000 | np.where(noise[2] & 1, noise[2], 0))
    group = others >> 25 & 0xF
    integer, memory = others[(group >> 1 == 0b100) | (group & 7 == 0b101)], others[group & 5 == 4]
    words = np.concatenate([simd, integer]) & ~np.uint32(0x3FF)
    words |= rng.integers(0, 3, len(words), np.uint32) << 5 | rng.integers(
        0, 3, len(words), np.uint32
    )
    memory = memory & ~np.uint32(0x3FC) | BASE << 5
    indexed = memory & ~np.uint32(0x1F << 16) | INDEX << 16
    return rng.permutation(np.concatenate([words, memory, indexed]))


def is_testable(mnemonic, text):
    if re.search(r"sp\b|\b[bhsdqvwx]([89]|\d\d)\b", text) or mnemonic.startswith(("adr", ".")):
        return False
    if "[x" not in text:
        return not mnemonic.startswith(("ld", "prf"))
    data, _, address = text.partition("[x")
    offsets = [abs(int(each, 0)) for each in re.findall(r"#(-?\w+)", address)]
    indices = re.findall(r"[wx](\d+)", address)
    in_bounds = max(offsets, default=0) <= 64 and set(indices) <= {str(INDEX)}
    if mnemonic.startswith(("ldapur", "stlur")) and any(offset % 8 for offset in offsets):
        return False  # these have to be aligned
    named = re.findall(r"\b[bhsdqvwx](\d)", data)
    return in_bounds and str(BASE) not in named and len(set(named)) == len(named)


def find_forms(rng):
    """Up to two instructions for each mnemonic and shape of operands."""
    decoder = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    decoder.skipdata = True
    found = {}
    for words in np.array_split(words_to_try(rng), 64):
        code = words.tobytes()
        for at, _, mnemonic, text in decoder.disasm_lite(code, 0):
            if (
                mnemonic != ".byte"
                and is_testable(mnemonic, text)
                and not REFUSED.fullmatch(mnemonic)
            ):
                shape = re.sub(r"#[-+.\w]+|(?<=[a-z\[])\d+", "", text)
                same = found.setdefault((mnemonic, shape), [])
                if len(same) < 2:
                    same.append((code[at : at + 4], f"{mnemonic} {text}"))
    return [each for same in found.values() for each in same]


def case_code(encodings):
    """`f` sets the flags from x0 and x1, runs case x8, and leaves the flags in x8."""
    flags = [f"cset x9, {name}\norr x8, x9, x8, lsl #1" for name in ("mi", "eq", "cs", "vs")]
    tail = assemble("aarch64", "mov x8, #0\n" + "\n".join(flags) + "\nret").code
    head = "cmp x0, x1\nadr x9, cases\nadd x9, x9, x8, lsl #3\nbr x9\ncases:"
    jumps = (struct.pack("<I", 0x1400_0000 | 2 * n - 1) for n in range(len(encodings), 0, -1))
    return assemble("aarch64", head).code + b"".join(map(bytes.__add__, encodings, jumps)) + tail


def under_qemu(code, states, directory):
    """A static program with the states in its one segment. It writes them out afterwards."""
    at_states = MEMORY + 4096

    def copy(source, to):
        return [
            f"ldp q16, q17, [{source}, #{n}]\nstp q16, q17, [{to}, #{n}]" for n in range(0, 256, 32)
        ]

    def registers(pair):
        general = [f"{pair} x{n}, x{n + 1}, [x19, #{8 * n}]" for n in range(0, 8, 2)]
        return general + [f"{pair} q{n}, q{n + 1}, [x19, #{64 + 16 * n}]" for n in range(0, 8, 2)]

    lines = [
        *("ldr x19, first", "mov x20, #0", f"mov x21, #{MEMORY}", "again:", "add x22, x19, #192"),
        *copy("x22", "x21"),
        *registers("ldp"),
        *(f"mov x9, #{ROWS_EACH}", "udiv x8, x20, x9", "clrex", "bl code"),
        f"eor x{BASE}, x{BASE}, x8, lsl #60",
        *registers("stp"),
        *copy("x21", "x22"),
        *(f"add x19, x19, #{STATE.itemsize}", "add x20, x20, #1"),
        *("ldr x9, count", "cmp x20, x9", "b.lo again"),
        *("mov x0, #1", "ldr x1, first", "sub x2, x19, x1", "mov x8, #64", "svc #0"),
        *("mov x0, #0", "mov x8, #93", "svc #0"),
        *(".p2align 3", f"first: .quad {at_states}", f"count: .quad {len(states)}", "code:"),
    ]
    harness = assemble("aarch64", "\n".join(lines))
    # Code that shares a page with data is slow under qemu.
    data = bytes(4096) + states.tobytes() + bytes(4096 + -states.nbytes % 4096)
    segment = data + harness.code + harness.data + code
    header = b"\x7fELF\x02\x01\x01".ljust(16, b"\0")
    header += struct.pack("<HHIQQQI6H", 2, 183, 1, MEMORY + len(data), 64, 0, 0, 64, 56, 1, 0, 0, 0)
    header += struct.pack("<II6Q", 1, 7, 4096, MEMORY, MEMORY, len(segment), len(segment), 4096)
    program, output = directory / "program", directory / "output"
    program.write_bytes(header.ljust(4096, b"\0") + segment)
    program.chmod(0o755)
    with output.open("wb") as file:
        subprocess.run(
            ["qemu-aarch64", "-cpu", "max", program], stdout=file, check=True, cwd=directory
        )
    return np.fromfile(output, STATE)


def in_emulator(code, states):
    after = states.copy()
    registers = {f"x{n}": after["general"][:, n, None].view(np.uint8) for n in range(8)}
    registers |= {f"v{n}": after["vector"][:, n] for n in range(8)}
    registers["x8"] = (np.arange(len(states)) // ROWS_EACH)[:, None].view(np.uint8)
    batch = Batch(len(states), registers, regions=[Region(MEMORY, states["memory"])])
    image = Image("aarch64", code, symbols={"f": IMAGE.start})
    outcome = Machine(image).call("f", batch, list(registers))
    assert not outcome.status.any()
    for name, values in outcome.registers.items():
        registers[name][:] = values
    after["general"][:, BASE] ^= registers["x8"].view(np.uint64)[:, 0] << 60
    after["memory"] = outcome.memory[0]
    return after


def test_agrees_with_qemu(tmp_path):
    require("qemu-aarch64")
    rng = np.random.default_rng(0)
    encodings, texts = zip(*find_forms(rng))
    mnemonics = {text.split()[0] for text in texts}
    assert {"tbl", "sqrdmulh", "fcvtzu", "ld4", "st1", "ldp", "umulh", "csel", "ccmp"} <= mnemonics
    rows = len(encodings) * ROWS_EACH
    states = operands(rng, rows, STATE.itemsize // 32).reshape(rows, -1).view(STATE)[:, 0]
    states["general"][:, INDEX] %= 4
    states["general"][:, BASE] = MEMORY + 128
    code = case_code(encodings)

    expected, got = under_qemu(code, states, tmp_path), in_emulator(code, states)

    differs = (expected != got).reshape(-1, ROWS_EACH).any(axis=1)
    assert [text for text, wrong in zip(texts, differs) if wrong] == []
