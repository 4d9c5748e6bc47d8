"""Every x86 form that an engine accepts does what the host processor does."""

import random
import re
import signal
from functools import lru_cache

import numpy as np
import pytest

from difftest.emulator import Machine, ModelMachine, assemble, decode
from difftest.emulator.x86 import x87
from difftest.emulator.x86.code import CONDITIONS
from difftest.emulator.x86.integer import PASSED_THROUGH
from difftest.emulator.x86.translator import RULES, base_mnemonic
from difftest.isa.x86.decoding import decode as decode_form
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
    "andn blsi blsr blsmsk bzhi": "p",
    "bextr": "ps",
}
SHIFTS = re.compile(r"s[ah][lr]d?|r[oc][lr]")
# Without the feature, these run as other instructions. The rest are then invalid.
SILENT_WITHOUT = {"lzcnt": "abm", "tzcnt": "bmi1"}
# Unicorn does not know which of two NaN operands survives. Of a dot product, nobody does, and
# FMA4's reference is Unicorn.
ANY_NAN = {
    Machine: re.compile(r"v?(?:h?add|h?sub|addsub|mul|div|dp|fn?m\w+?)[ps]([sd])"),
    ModelMachine: re.compile(r"v?(?:dp|fn?m\D+?)[ps]([sd])"),
}
# Their opcodes hold no operand field to vary, so the search does not reach them.
WHOLE_ENCODINGS = {
    "endbr64": "f30f1efa",
    "lfence": "0faee8",
    "mfence": "0faef0",
    "sfence": "0faef8",
}
TRAPS = ("ud2", "int3")
# Two prefixes, other addresses, the stack pointer, and the ways in which compilers divide.
UNSEARCHED = [
    *(f"{name} ax, {x}" for name in ("popcnt", "lzcnt", "tzcnt") for x in ("cx", "[rdi]")),
    *("crc32 eax, cx", "crc32 eax, word ptr [rdi]", "xchg eax, eax", "xchg ax, ax", "xchg ah, al"),
    *("lock xadd [rdi], eax", "lock or dword ptr [rdi], 0", "xchg [rdi], rdi", "xadd [rdi], rdi"),
    *("lea rax, [ecx + edx*8 - 9]", "lea rax, [rcx*2 - 0x80000000]", "lea rax, [rip - 9]"),
    *("#488d042500000080", "#67488d042500000080", "#488d0421", "vpaddb ymm1, ymm2, [rdi]"),
    *("push rsp", "push qword ptr [rsp - 8]", "pop qword ptr [rsp - 16]", "push rsp\npop rsp"),
    *("movzx eax, al\ndiv cl", "movsx eax, al\nidiv cl", "cwd\nidiv cx", "cdq\nidiv ecx"),
    *("cqo\nidiv rcx", *(f"xor edx, edx\n{x}div {y}" for x in ("", "i") for y in ("ecx", "rcx"))),
    *("or rcx, -1\ncdq\nidiv ecx", "shr rdx, 40\ndiv rcx", "sar rdx, 40\nidiv rcx"),
    *("call on\non: pop rax", "call on\njmp over\non: ret 8\nover: nop"),
    *("lea rax, [rip + on]\nmov [rdi], rax\ncall [rdi]\nnot rcx\non: nop",),
]
SIXTEEN_BITS = re.compile(r"^([a-d]x|[sd]i|[sb]p|r\d+w|word)\b")


@lru_cache(maxsize=1)
def instructions_of(mnemonic):
    if mnemonic in WHOLE_ENCODINGS:
        return decode("x86-64", bytes.fromhex(WHOLE_ENCODINGS[mnemonic]))
    found = forms(mnemonic, random.Random(mnemonic))
    # r13 holds the real stack pointer.
    return [each for each in found if not is_undefined(each) and "r13" not in each.operands]


def is_out_of_the_model(instruction):
    """A prefix for 16 bits where it has no place, or an invalid form that Capstone takes for
    `extrq`."""
    encoding, mnemonic = instruction.encoding, instruction.mnemonic
    if mnemonic == "extrq":
        return instruction.operands.count(",") == 2 and encoding[-3] & 0x38
    is_wide = re.match(rb"\x66[\x48-\x4f]", encoding)
    return is_wide and ("mm" not in instruction.operands or mnemonic in ("movhlps", "movlhps"))


def sample_of(instructions):
    """The model takes milliseconds over each form. These have each shape of operands, each
    predicate, a repeated register, and a few more immediates."""
    shuffled = random.Random(0).sample(instructions, len(instructions))
    chosen = {}
    for n, each in enumerate(shuffled):
        operands = each.operands.split(", ")
        repeats = len({*operands}) < len(operands)
        has_immediate = re.match(r"-?\d", operands[-1])
        for kind in (shape_of(each), each.mnemonic, repeats, has_immediate and str(n % 6)):
            chosen.setdefault(kind, each)
    return list(dict.fromkeys(chosen.values()))


def shape_of(instruction):
    form = decode_form(instruction.encoding)
    return *((type(each), each.width) for each in form.operands), len(form.immediates)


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


def shifts_by_more_than_one(texts, before):
    last = [text.rpartition(", ")[2] for text in texts]
    fixed = [int(each, 0) if each[0].isdigit() else 1 for each in last]
    counts = np.where(np.equal(last, "cl"), before["general"][:, RCX].astype(np.uint8), fixed)
    return counts % 64 > 1


def comparable(engine, mnemonic, texts, before, states):
    states = states.copy()
    if mnemonic in ("extrq", "insertq"):
        # AMD leaves the destination's upper 64 bits undefined, and the emulator spoils them.
        destinations = [int(re.match(r"xmm(\d+)", text)[1]) for text in texts]
        states["vector"][np.arange(len(states)), destinations, 8:16] = 0
    undefined = next((f for names, f in UNDEFINED_FLAGS.items() if mnemonic in names.split()), "")
    rows = slice(None)
    if SHIFTS.fullmatch(mnemonic):
        undefined, rows = "o", shifts_by_more_than_one(texts, before)
    for n, flags in enumerate(FLAGS.values()):
        if {*flags} & {*undefined}:
            states["general"][rows, R14] &= ~np.uint64(0xFF << 8 * n)
    if arithmetic := ANY_NAN[engine].fullmatch(mnemonic):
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


def cases_of(mnemonic, instructions):
    rng = np.random.default_rng(list(mnemonic.encode()))
    rows_each = max(20, 600 // len(instructions))
    image, states = build([each.encoding for each in instructions], rng, rows_each)
    keep_defined(mnemonic, instructions, states, rng)
    return image, states


def assert_agree(engine, mnemonic, instructions, states, expected, got):
    rows_each = len(states) // len(instructions)
    texts = np.repeat([each.operands for each in instructions], rows_each)
    supported = (expected["signal"] != signal.SIGILL) | (mnemonic in TRAPS)
    assert (expected["signal"] == 0).any() or mnemonic in TRAPS
    expected_bytes, expected = comparable(engine, mnemonic, texts, states, expected)
    got_bytes, got = comparable(engine, mnemonic, texts, states, got)
    wrong = np.flatnonzero((expected_bytes != got_bytes).any(axis=1) & supported)
    for row in wrong[:1]:
        pytest.fail(describe(instructions[row // rows_each], states[row], expected[row], got[row]))


@host.each_engine
@pytest.mark.parametrize("mnemonic", sorted({*RULES, *PASSED_THROUGH} - set(x87.RULES)))
def test_agrees_with_the_host(engine, mnemonic, pytestconfig):
    """For what the host lacks, the model is compared with the translator."""
    instructions = instructions_of(mnemonic)
    assert instructions, "the opcode space has no such instruction"
    host.require(SILENT_WITHOUT.get(mnemonic, "sse2"))
    if engine is ModelMachine:
        instructions = [each for each in instructions if not is_out_of_the_model(each)]
        instructions = instructions if pytestconfig.option.every_form else sample_of(instructions)
    image, states = cases_of(mnemonic, instructions)
    expected = host.on_host(image, states)
    if (expected["signal"] == signal.SIGILL).all() and mnemonic not in TRAPS:
        if engine is Machine:
            pytest.skip("the host lacks the feature; XOP, FMA4 and SSE4A have tests of their own")
        expected = host.in_emulator(image, states)
    got = host.in_emulator(image, states, engine)
    assert_agree(engine, mnemonic, instructions, states, expected, got)


@host.each_engine
@pytest.mark.parametrize("text", UNSEARCHED)
def test_what_the_search_misses_agrees_with_the_host(engine, text):
    code = bytes.fromhex(text[1:]) if text[0] == "#" else assemble("x86-64", text).code
    last = decode("x86-64", code)[-1]._replace(encoding=code)
    mnemonic = base_mnemonic(last)
    host.require(SILENT_WITHOUT.get(mnemonic, "sse2"))
    image, states = cases_of(mnemonic, [last])
    expected, got = host.on_host(image, states), host.in_emulator(image, states, engine)
    assert_agree(engine, mnemonic, [last], states, expected, got)


@pytest.mark.parametrize("mnemonic", x87.RULES)
@host.each_engine
def test_x87_agrees_with_the_host(engine, mnemonic):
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
        host.on_host(image, states)["memory"] == host.in_emulator(image, states, engine)["memory"]
    ).all()


@pytest.mark.parametrize("condition", CONDITIONS)
@host.each_engine
def test_conditional_jumps_agree_with_the_host(engine, condition):
    forward = f"cmp rax, rcx\nj{condition} over\nnot rdx\nover:"
    backward = f"cmp al, cl\njmp test_\nback: jmp over\ntest_: j{condition} back\nnot rdx\nover:"
    cases = [assemble("x86-64", text).code for text in (forward, backward)]
    image, states = build(cases, np.random.default_rng(0), 200)
    assert (
        host.on_host(image, states)["general"] == host.in_emulator(image, states, engine)["general"]
    ).all()
