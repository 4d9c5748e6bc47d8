"""What a proof needs of the x86 definitions, and running them cannot show."""

import pytest

import bv
from difftest.emulator import assemble
from difftest.emulator.x86.integer import PASSED_THROUGH
from difftest.emulator.x86.translator import BRANCHES, RULES
from difftest.isa import NotModelled, Processor
from difftest.isa.x86 import DEFINITIONS, INSTRUCTION_SET, products
from difftest.isa.x86.flags import condition

RAX, RCX = bv.variable("rax", 64), bv.variable("rcx", 64)


class Symbols(Processor):
    def __init__(self, **known):
        widths = INSTRUCTION_SET.registers
        self.registers = {name: bv.variable(name, width) for name, width in widths.items()}
        self.registers |= {name: bv.constant(x, widths[name]) for name, x in known.items()}
        self.open_bits, self.accesses = [], []

    def load(self, address, size, when=bv.TRUE):
        self.accesses.append((size, when))
        return bv.read(address, size)

    def store(self, address, value, when=bv.TRUE):
        self.accesses.append((value.width // 8, when))

    def require_aligned(self, address, alignment, when=bv.TRUE):
        pass

    def fault(self, cause, when=bv.TRUE):
        pass

    def jump(self, target, when=bv.TRUE):
        pass

    def unspecified(self, width):
        self.open_bits.append(bv.variable(f"open {len(self.open_bits)}", width))
        return self.open_bits[-1]

    def is_open(self, term):
        return bool({*bv.variables_of([term])} & {*self.open_bits})


def after(text, **known):
    processor = Symbols(**known)
    for each in assemble("x86-64", text).instructions:
        INSTRUCTION_SET.meaning(each.encoding, each.address)(processor)
    return processor


def test_the_model_has_what_the_translator_has():
    """The tests against the host go by the translator's tables."""
    assert {*DEFINITIONS} - {*products.define} == {*RULES, *PASSED_THROUGH, *BRANCHES}


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "e": bv.eq,
        "b": bv.ult,
        "be": bv.ule,
        "l": bv.slt,
        "le": bv.sle,
        "a": lambda a, b: bv.ult(b, a),
        "ge": lambda a, b: bv.sle(b, a),
    }.items(),
)
def test_a_condition_is_the_plain_comparison(name, expected):
    assert condition(after("cmp eax, ecx"), name) is expected(RAX[:32], RCX[:32])
    assert condition(after("cmp rax, 8"), name) is expected(RAX, 8)


@pytest.mark.parametrize(
    ("text", "width", "quotient", "remainder"),
    [
        ("xor edx, edx\ndiv rcx", 64, bv.udiv, bv.urem),
        ("cqo\nidiv rcx", 64, bv.sdiv, bv.srem),
        ("cdq\nidiv ecx", 32, bv.sdiv, bv.srem),
        ("cwd\nidiv cx", 16, bv.sdiv, bv.srem),
        ("movsx eax, al\nidiv cl\nmovsx edx, ah", 8, bv.sdiv, bv.srem),
    ],
)
def test_a_division_is_no_wider_than_its_operands(text, width, quotient, remainder):
    registers, operands = after(text).registers, (RAX[:width], RCX[:width])
    assert registers["rax"][:width] is quotient(*operands)
    assert registers["rdx"][:width] is remainder(*operands)


@pytest.mark.parametrize(
    ("text", "undefined"),
    [
        ("add eax, ecx", ""),
        ("imul eax, ecx", "sep"),
        ("mul ecx", "sep"),
        ("div ecx", "obsep"),
        ("bsr rax, rcx", "obsp"),
        ("tzcnt eax, ecx", "osp"),
        ("bt eax, ecx", "osp"),
        ("andn eax, eax, ecx", "p"),
        ("bextr eax, eax, ecx", "sp"),
        ("shl eax, 0", ""),
        ("shl eax, 1", ""),
        ("shl eax, 2", "o"),
        ("shr al, 8", "ob"),
        ("rol eax, cl", "o"),
        ("shld ax, cx, 16", "o"),
        ("shld ax, cx, 17", "obsep"),
    ],
)
def test_undefined_flags_are_open(text, undefined):
    processor = after(text)
    assert "".join(x for x in "obsep" if processor.is_open(condition(processor, x))) == undefined


@pytest.mark.parametrize(
    ("text", "known", "register", "first_open_bit"),
    [
        ("bsf eax, ecx", {"rcx": 0}, "rax", 32),
        ("bsf eax, ecx", {"rax": 32}, "rax", None),
        ("shrd ax, cx, 17", {}, "rax", 0),
        ("vpshld xmm0, xmm1, xmm2", {"vector2": 31 | (2**32 - 31) << 32}, "vector0", None),
        ("vpshld xmm0, xmm1, xmm2", {"vector2": 32 << 32}, "vector0", 32),
        ("vpshad xmm0, xmm1, xmm2", {"vector2": 2**32 - 32}, "vector0", 0),
        ("vprotd xmm0, xmm1, xmm2", {"vector2": 257 << 64}, "vector0", None),
        ("vprotd xmm0, xmm1, 31", {}, "vector0", None),
        ("vpmacswd xmm0, xmm1, xmm2, xmm3", {}, "vector0", 0),
        ("vpmadcsswd xmm0, xmm1, xmm1, xmm3", {"vector1": 0x8000_8000 << 32}, "vector0", 32),
        ("vfrczps xmm0, xmm1", {"vector1": 0x7F80_0000 << 96}, "vector0", 96),
        ("vfrczsd xmm0, xmm1", {"vector1": 0}, "vector0", 64),
        ("vfmaddss xmm0, xmm1, xmm2, xmm3", {}, "vector0", 32),
        ("insertq xmm0, xmm1, 8, 56", {}, "vector0", 64),
        ("insertq xmm0, xmm1, 9, 56", {}, "vector0", 0),
        ("fld1", {}, "st0", 0),
        ("dppd xmm0, xmm1, 0x32", {}, "vector0", 64),
    ],
)
def test_what_is_undefined_or_only_assumed_is_open(text, known, register, first_open_bit):
    processor = after(text, **known)
    words = enumerate(bv.lanes(processor.registers[register], 32))
    assert next((32 * n for n, word in words if processor.is_open(word)), None) == first_open_bit


def test_maskmovdqu_may_touch_the_bytes_that_are_masked_off():
    processor = after("maskmovdqu xmm0, xmm1", vector1=0)
    assert any(size == 16 and processor.is_open(when) for size, when in processor.accesses)


def test_the_stack_guard_is_not_in_memory():
    """`mov rax, fs:[0x28]` and then `cmp`, which Keystone cannot encode."""
    processor = Symbols()
    for encoding in ("64488b042528000000", "64483b042528000000"):
        INSTRUCTION_SET.meaning(bytes.fromhex(encoding), 0)(processor)
    assert condition(processor, "e") is bv.TRUE
    assert not processor.accesses


REFUSED = {
    "no instruction": "06",
    "two instructions": "9090",
    "rcpps": "0f53c1",
    "the string cmpsd": "a7",
    "MMX's paddd": "0ffec1",
    "EVEX's vpaddd": "62f17508fec2",
    "TBM's bextr": "8fea7810c104040000",
    "an 80-bit fld": "db2f",
    "a far jump": "ff2f",
    "a 16-bit jump": "66ffe0",
    "a 16-bit return": "66c3",
    "a move to a segment": "8ed8",
    "another place in fs": "64488b042530000000",
    "fs before another segment": "643e8b07",
    "an address from eip": "678b0500000000",
    "a string at edi": "67a4",
    "repne on a move": "f2a4",
    "lock on a move": "f08907",
    "REX before a prefix": "486601c8",
    "a prefix before VEX": "66c5f1fec2",
    "a prefix that makes movhlps invalid": "66480f12cb",
    "a prefix that makes movnti invalid": "f3480fc307",
    "a push whose immediate Capstone cuts": "664868c21e66bd",
    "a cmov whose width Capstone mistakes": "66f20f4707",
    "an invalid extrq": "660f78cb1f2f",
}


@pytest.mark.parametrize("name", REFUSED)
def test_refuses(name):
    with pytest.raises(NotModelled):
        INSTRUCTION_SET.meaning(bytes.fromhex(REFUSED[name]), 0)(Symbols())
