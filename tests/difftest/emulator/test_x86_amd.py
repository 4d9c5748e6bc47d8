"""XOP, FMA4 and SSE4A, which most processors lack, against independent references."""

import ctypes
import random
import re
import subprocess

import numpy as np
import pytest

from difftest.emulator import assemble
from difftest.emulator.x86 import floats, xop
from tests.difftest.emulator import host
from tests.difftest.emulator.values import with_one_nan
from tests.difftest.emulator.x86_cases import RDI, build
from tests.difftest.emulator.x86_forms import forms
from tests.needs import SIMDE, require

SSE4A = ["extrq", "insertq", "movntss", "movntsd"]
XOP = sorted(set(xop.RULES) - set(SSE4A))
FMA4 = sorted(name for name in floats.RULES if re.fullmatch(r"vf\D+", name))
BITS = {"b": 8, "w": 16, "d": 32, "q": 64}
PREDICATES = ["lt", "le", "gt", "ge", "eq", "neq", "false", "true"]
ROWS_EACH = 32
MULTIPLIES = {"ww": "_epi16", "wd": "d_epi16", "dd": "_epi32", "dql": "lo_epi32", "dqh": "hi_epi32"}


def simde_expression(mnemonic):
    """The instruction on 128 bits, in terms of `a`, `b`, `c` and the immediate `n`."""
    name, bits = mnemonic[2:], BITS.get(mnemonic[-1])
    if name.startswith("com"):
        kind = "epu" if "u" in name else "epi"
        cases = (
            f"(n & 7) == {n} ? simde_mm_com{p}_{kind}{bits}(a, b) : "
            for n, p in enumerate(PREDICATES)
        )
        return "".join(cases) + "a"
    if name.startswith(("rot", "sh")):
        return f"simde_mm_{name[:3]}_epi{bits}(a, b)"
    if name.startswith("h"):
        return f"simde_mm_{name[:4]}{name[-1]}_ep{'u' if 'ddu' in name else 'i'}{BITS[name[-2]]}(a)"
    if product := re.fullmatch(r"ma(d?)cs(s?)(\w+)", name):
        stem = "madd" if product[1] else "macc"
        return f"simde_mm_{stem}{product[2]}{MULTIPLIES[product[3]]}(a, b, c)"
    if name.startswith(("ermil2", "rcz")):
        kind = f"p{name[-1]}"
        a, b = (f"simde_mm_castsi128_{kind}({each})" for each in "ab")
        call = f"frcz_{kind}({a})" if name[0] == "r" else f"permute2_{kind}({a}, {b}, c, n & 3)"
        return f"simde_mm_cast{kind}_si128(simde_mm_{call})"
    return {"cmov": "simde_mm_cmov_si128(a, b, c)", "perm": "simde_mm_perm_epi8(a, b, c)"}[name]


@pytest.fixture(scope="module")
def simde(tmp_path_factory):
    header = "#define SIMDE_NO_NATIVE\n#define SIMDE_NO_CHECK_IMMEDIATE_CONSTANT\n"
    header += "#include <simde/x86/xop.h>\n"
    require("gcc", SIMDE)
    functions = (
        f"void {name}(simde__m128i_private *v, int count, int n) {{"
        " for (; count--; v += 3) {"
        "  simde__m128i a = simde_mm_loadu_si128(v), b = simde_mm_loadu_si128(v + 1);"
        "  simde__m128i c = simde_mm_loadu_si128(v + 2);"
        f"  simde_mm_storeu_si128(v, {simde_expression(name)}); }} }}\n"
        for name in XOP
    )
    library = tmp_path_factory.mktemp("simde") / "xop.so"
    command = ["gcc", "-w", "-fwrapv", "-shared", "-fPIC", "-xc", "-", "-lm", "-o", library]
    subprocess.run(command, input=(header + "".join(functions)).encode(), check=True)
    return ctypes.CDLL(str(library))


def cases(mnemonic, adjust=lambda instruction, sources: None):
    """For each form: the instruction, its sources' values, and the states before and after it."""
    instructions = forms(mnemonic, random.Random(mnemonic))
    instructions = [each for each in instructions if "rip" not in each.operands]
    assert instructions
    rng = np.random.default_rng(list(mnemonic.encode()))
    image, states = build([each.encoding for each in instructions], rng, ROWS_EACH)
    states["general"][:, RDI] = host.MEMORY_END - 64
    groups = states.reshape(-1, ROWS_EACH)
    for instruction, before in zip(instructions, groups):
        adjust(instruction, operand_values(instruction, before))
    after = host.in_emulator(image, states)
    assert not after["signal"].any()
    return zip(instructions, groups, after.reshape(-1, ROWS_EACH))


def operand_values(instruction, states):
    """A view of 32 bytes for each operand but the immediates."""
    return [
        states["memory"][:, 64:96] if "[" in text else states["vector"][:, int(text[3:])]
        for text in instruction.operands.split(", ")
        if not text[0].isdigit()
    ]


def assert_wrote(instruction, before, after, expected, nan_size=None):
    """The destination holds `expected` and then zeros, and nothing else has changed."""
    wanted = before.copy()
    destination = operand_values(instruction, wanted)[0]
    destination[:] = 0
    destination[:, : expected.shape[1]] = expected
    vectors = [
        with_one_nan(s["vector"], nan_size) if nan_size else s["vector"] for s in (wanted, after)
    ]
    assert (vectors[0] == vectors[1]).all(), str(instruction)
    assert (wanted["memory"] == after["memory"]).all()
    assert (wanted["general"][:, :12] == after["general"][:, :12]).all()


def width_of(instruction):
    return 32 if instruction.operands.startswith("y") else 16


def keep_to_agreed_cases(instruction, values):
    """docs/emulator.md lists where the references disagree. The last test covers those cases."""
    name = instruction.mnemonic
    if name.startswith(("vpsh", "vprot")) and len(values) == 3:
        counts = values[2].view(f"i{BITS[name[-1]] // 8}")
        counts[:] = np.fmod(counts, BITS[name[-1]])
    elif name.startswith("vfrcz"):
        lanes = values[1].view("f4" if name[-1] == "s" else "f8")
        lanes[np.isinf(lanes)] = 1
    elif name == "vpmadcsswd":
        words = values[1].view(np.int16)[:, ::2]
        words[words == -32768] = -32767
    elif name in ("vpmacswd", "vpmacsswd"):
        for words in values[1:3]:
            words.view(np.uint16)[:, ::2] = words.view(np.uint16)[:, 1::2]


@pytest.mark.parametrize("mnemonic", XOP)
def test_xop_agrees_with_simde(mnemonic, simde):
    for instruction, before, after in cases(mnemonic, keep_to_agreed_cases):
        sources = np.zeros((ROWS_EACH, 2, 3, 16), np.uint8)
        immediate = instruction.encoding[-1]
        if mnemonic.startswith("vprot"):
            bits = BITS[mnemonic[-1]]
            sources.view(f"u{bits // 8}")[:, :, 1] = immediate % bits
        for n, values in enumerate(operand_values(instruction, before)[1:]):
            sources[:, :, n] = values.reshape(-1, 2, 16)
        simde[mnemonic](ctypes.c_void_p(sources.ctypes.data), 2 * ROWS_EACH, immediate)
        expected = sources[:, :, 0].reshape(-1, 32)[:, : width_of(instruction)]
        size = {"s": 4, "d": 8}[mnemonic[-1]] if "frcz" in mnemonic else None
        if mnemonic.startswith("vfrczs"):
            expected = expected[:, :size]
        assert_wrote(instruction, before, after, expected, size)


@pytest.mark.parametrize("mnemonic", FMA4)
def test_fma4_agrees_with_the_hosts_fma(mnemonic):
    host.require("fma")
    size, is_scalar = 4 if mnemonic[-1] == "s" else 8, mnemonic[-2] == "s"
    registers = ", ".join(f"{'x' if is_scalar else 'y'}mm{n}" for n in range(3))
    twin = assemble("x86-64", f"{mnemonic[:-2]}213{mnemonic[-2:]} {registers}").code
    image, states = build([twin], np.random.default_rng(0), ROWS_EACH)
    for instruction, before, after in cases(mnemonic):
        for n, values in enumerate(operand_values(instruction, before)[1:]):
            states["vector"][:, n] = values
        expected = host.on_host(image, states)["vector"][:, 0]
        width = size if is_scalar else width_of(instruction)
        assert_wrote(instruction, before, after, expected[:, :width], size)


def test_capstone_orders_operands_as_llvm_does():
    """The tests above take Capstone's word for which operand is which."""
    require("llvm-mc-22")
    instructions = [each for name in XOP + FMA4 for each in forms(name, random.Random(0))]
    text = "\n".join(" ".join(map(hex, each.encoding)) for each in instructions)
    command = ["llvm-mc-22", "--disassemble", "--triple=x86_64", "--output-asm-variant=1"]
    listing = subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout
    lines = [line.partition("#")[0] for line in listing.splitlines() if line.startswith("\tv")]
    shape = re.compile(r"v\w+|[xy]mm\d+|ptr").findall
    assert [shape(line) for line in lines] == [shape(str(each)) for each in instructions]


@pytest.mark.parametrize("mnemonic", ["extrq", "insertq"])
def test_bit_fields(mnemonic):
    for instruction, before, after in cases(mnemonic):
        values = [each.view(np.uint64).tolist() for each in operand_values(instruction, before)]
        got = operand_values(instruction, after)[0].view(np.uint64).tolist()
        for old, source, new in zip(values[0], values[-1], got):
            control = source[mnemonic == "insertq"]
            if instruction.operands.rpartition(" ")[2][0].isdigit():
                control = int.from_bytes(instruction.encoding[-2:], "little")
            length, start = control % 64 or 64, (control >> 8) % 64
            field = (1 << length) - 1 << start
            inserted = old[0] & ~field | source[0] << start & field
            assert new[0] == (
                (old[0] & field) >> start if mnemonic == "extrq" else inserted % 2**64
            )
            assert new[2:] == old[2:]


@pytest.mark.parametrize(("mnemonic", "size"), [("movntss", 4), ("movntsd", 8)])
def test_scalar_streaming_stores(mnemonic, size):
    for instruction, before, after in cases(mnemonic):
        memory, register = operand_values(instruction, before)
        memory[:, :size] = register[:, :size]
        assert (before["memory"] == after["memory"]).all()


@pytest.mark.parametrize(
    ("text", "dtype", "a", "b", "expected"),
    [
        ("vpshld xmm0, xmm1, xmm2", "i4", [-5] * 4, [32, -32, 127, 257], [0, 0, 0, -10]),
        ("vpshad xmm0, xmm1, xmm2", "i4", [-5, -5, 5, -5], [32, -32, -40, -128], [0, -1, 0, -1]),
        ("vpmacswd xmm0, xmm1, xmm1, xmm2", "i2", [2, 3] * 4, [1, 0] * 4, [10, 0] * 4),
        ("vprotw xmm0, xmm1, xmm2", "i2", [1] * 8, [17, -18, 258, 16] * 2, [2, 16384, 4, 1] * 2),
        ("vpmadcsswd xmm0, xmm1, xmm1, xmm2", "i2", [-32768] * 8, [0] * 8, [-1, 32767] * 4),
        ("vfrczpd xmm0, xmm1", "f8", [np.inf, -2.25], [0, 0], [np.nan, -0.25]),
    ],
)
@host.each_engine
def test_what_is_assumed_where_references_disagree(engine, text, dtype, a, b, expected):
    image, states = build([assemble("x86-64", text).code], np.random.default_rng(0), 8)
    states["vector"][:, 1:3, :16] = np.array([a, b], dtype).view(np.uint8)
    got = host.in_emulator(image, states, engine)["vector"][0, 0, :16].view(dtype)
    np.testing.assert_array_equal(got, expected)
