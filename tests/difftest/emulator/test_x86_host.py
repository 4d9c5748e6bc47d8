"""Every x86 form that the emulator accepts does what the host processor does."""

import random
import re
import signal

import numpy as np
import pytest

from difftest.emulator import assemble, decode
from difftest.emulator.x86 import x87
from difftest.emulator.x86.code import CONDITIONS
from difftest.emulator.x86.integer import PASSED_THROUGH
from difftest.emulator.x86.translator import RULES
from tests.difftest.emulator import host
from tests.difftest.emulator.values import with_one_nan
from tests.difftest.emulator.x86_cases import FLAGS, R14, RBP, RCX, RDI, RSI, build
from tests.difftest.emulator.x86_forms import forms

UNDEFINED_FLAGS = {
    "mul imul": "pzs",
    "div idiv": "ocpzs",
    "bsf bsr": "ocps",
    "lzcnt tzcnt": "ops",
    "bt bts btr btc": "ops",
    "shl sal shr sar rol ror rcl rcr shld shrd": "o",
    "andn blsi blsr blsmsk bzhi": "p",
    "bextr": "ps",
}
# Without the feature, these run as other instructions. The rest are then invalid.
SILENT_WITHOUT = {"lzcnt": "abm", "tzcnt": "bmi1"}
# Which of two NaN operands survives is not modelled.
ANY_NAN = re.compile(r"v?(?:h?add|h?sub|addsub|mul|div|dp|fn?m\w+?)[ps]([sd])")
# Their opcodes hold no operand field to vary, so the search does not reach them.
WHOLE_ENCODINGS = {
    "endbr64": "f30f1efa",
    "lfence": "0faee8",
    "mfence": "0faef0",
    "sfence": "0faef8",
}
SIXTEEN_BITS = re.compile(r"^([a-d]x|[sd]i|[sb]p|r\d+w|word)\b")


def instructions_of(mnemonic):
    if mnemonic in WHOLE_ENCODINGS:
        return decode("x86-64", bytes.fromhex(WHOLE_ENCODINGS[mnemonic]))
    found = forms(mnemonic, random.Random(mnemonic))
    # r13 holds the real stack pointer.
    return [each for each in found if not is_undefined(each) and "r13" not in each.operands]


def is_undefined(instruction):
    if not SIXTEEN_BITS.match(instruction.operands):
        return False
    count = instruction.operands.rpartition(" ")[2]
    if instruction.mnemonic in ("shld", "shrd"):
        return count != "cl" and int(count, 0) % 32 > 16
    return instruction.mnemonic in ("bswap", "movsxd")


def keep_defined(mnemonic, instructions, states, rng):
    """Keeps addresses near the compared memory, and counts in the range that has a meaning."""
    general = states["general"]
    each = len(states) // len(instructions)
    texts = np.repeat([instruction.operands for instruction in instructions], each)
    if "gather" in mnemonic:
        size = 4 if "gatherd" in mnemonic else 8
        indices = rng.integers(-4, 18, (len(states), 32 // size))
        states["vector"][:, 5] = indices.astype(f"i{size}").view(np.uint8)
    elif re.fullmatch("bt[src]?", mnemonic):
        in_memory = np.char.find(texts, "[") >= 0
        offsets = rng.integers(-200, 200, (in_memory.sum(), 3))
        general[in_memory, :3] = offsets.astype(np.uint64)
    elif re.fullmatch("(mov|sto)s[bwdq]", mnemonic):
        general[:, RSI] = host.MEMORY_END - rng.integers(60, 120, len(states))
        general[:, RCX] %= 8
    elif mnemonic in ("shld", "shrd"):
        general[[bool(SIXTEEN_BITS.match(text)) for text in texts], RCX] &= ~np.uint64(16)
    elif mnemonic == "leave":
        general[:, RBP] = general[:, RDI]
    elif mnemonic.endswith("maskmovdqu"):
        general[:, RDI] -= 16  # whether a byte that is masked off can fault is left open


def comparable(mnemonic, states, texts):
    states = states.copy()
    if mnemonic in ("extrq", "insertq"):
        # AMD leaves the destination's upper 64 bits undefined, and the emulator spoils them.
        destinations = [int(re.match(r"xmm(\d+)", text)[1]) for text in texts]
        states["vector"][np.arange(len(states)), destinations, 8:16] = 0
    undefined = next((f for names, f in UNDEFINED_FLAGS.items() if mnemonic in names.split()), "")
    for flag in undefined:
        states["general"][:, R14] &= ~np.uint64(0xFF << 8 * FLAGS.index(flag))
    if arithmetic := ANY_NAN.fullmatch(mnemonic):
        states["vector"] = with_one_nan(states["vector"], 4 if arithmetic[1] == "s" else 8)
    if "avx" not in host.features():
        states["vector"][:, :, 16:] = 0
    for field in ("general", "vector", "memory"):
        states[field][states["signal"] != 0] = 0
    return states.view(np.uint8).reshape(len(states), -1), states


def describe(instruction, before, expected, got):
    lines = [f"{instruction} ({instruction.encoding.hex()}), rdi={before['general'][RDI]:#x}"]
    if expected["signal"] != got["signal"]:
        return f"{lines[0]}: signal {expected['signal']} on the host, {got['signal']} emulated"
    for field in ("general", "vector"):
        for n in range(16):
            values = [state[field][n].tobytes()[::-1].hex() for state in (before, expected, got)]
            if values[1] != values[2]:
                lines.append(f"{field} {n}: from {values[0]}\n host {values[1]}\n  got {values[2]}")
    return "\n".join(lines)


@pytest.mark.parametrize("mnemonic", sorted({*RULES, *PASSED_THROUGH} - set(x87.RULES)))
def test_agrees_with_the_host(mnemonic):
    instructions = instructions_of(mnemonic)
    assert instructions, "the opcode space has no such instruction"
    host.require(SILENT_WITHOUT.get(mnemonic, "sse2"))
    rng = np.random.default_rng(list(mnemonic.encode()))
    rows_each = max(20, 600 // len(instructions))
    image, states = build([each.encoding for each in instructions], rng, rows_each)
    keep_defined(mnemonic, instructions, states, rng)
    texts = np.repeat([each.operands for each in instructions], rows_each)

    expected_bytes, expected = comparable(mnemonic, host.on_host(image, states), texts)
    supported = (expected["signal"] != signal.SIGILL) | (mnemonic in ("ud2", "int3"))
    if not supported.any():
        pytest.skip("the host lacks the feature; XOP, FMA4 and SSE4A have tests of their own")
    got_bytes, got = comparable(mnemonic, host.in_emulator(image, states), texts)

    assert (expected["signal"] == 0).any() or mnemonic in ("ud2", "int3")
    wrong = np.flatnonzero((expected_bytes != got_bytes).any(axis=1) & supported)
    for row in wrong[:1]:
        pytest.fail(describe(instructions[row // rows_each], states[row], expected[row], got[row]))


@pytest.mark.parametrize("mnemonic", x87.RULES)
def test_x87_agrees_with_the_host(mnemonic):
    """Each form runs on a stack of four values, all of which are then stored."""
    growth = {"fstp": -1, "fxch": 0, "fchs": 0}.get(mnemonic, 1)
    before = "".join(f"fld qword ptr [rsi + {8 * n}]\n" for n in range(4))
    after = "".join(f"fstp qword ptr [rsi + {8 * n}]\n" for n in range(4 + growth))
    operands = {"fxch": ["st(1)", "st(3)"], "fldz": [""], "fld1": [""], "fchs": [""]}
    operands = operands.get(
        mnemonic, ["st(0)", "st(2)", "dword ptr [rsi + 48]", "qword ptr [rsi + 48]"]
    )
    cases = [assemble("x86-64", f"{before}{mnemonic} {each}\n{after}").code for each in operands]
    image, states = build(cases, np.random.default_rng(0), 400)
    states["general"][:, RSI] = host.MEMORY_END - host.MEMORY_BYTES
    assert (
        host.on_host(image, states)["memory"] == host.in_emulator(image, states)["memory"]
    ).all()


@pytest.mark.parametrize("condition", CONDITIONS)
def test_conditional_jumps_agree_with_the_host(condition):
    forward = f"cmp rax, rcx\nj{condition} over\nnot rdx\nover:"
    backward = f"cmp al, cl\njmp test_\nback: jmp over\ntest_: j{condition} back\nnot rdx\nover:"
    cases = [assemble("x86-64", text).code for text in (forward, backward)]
    image, states = build(cases, np.random.default_rng(0), 200)
    assert (
        host.on_host(image, states)["general"] == host.in_emulator(image, states)["general"]
    ).all()
