import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ir import limits
from ir.errors import InputError, UnsupportedError
from ir.parser import parse_constant, parse_module
from ir.printer import format_constant, print_module, quote_name
from ir.types import allocation_size
from tests.needs import needs

SAMPLE = Path(__file__).with_name("sample.ll").read_text()
GOOD = "define i8 @good() {\n  ret i8 1\n}\n"


def test_reads_every_construct():
    module = parse_module(SAMPLE)
    assert [f.error for f in module.functions.values() if f.error] == []
    vectors = module.functions["vectors"]
    assert [argument.name for argument in vectors.arguments] == ["a", "0", "i"]
    assert vectors.arguments[2].attributes == {"zeroext": None, "range": (0, 250)}
    assert vectors.attributes["target-features"] == "+avx2"
    assert vectors.blocks[0].instructions[6].indices == (3, -1, 0, 7)
    assert "llvm.uadd.with.overflow.v4i32" in module.functions
    phi, address, load, store, step, _ = module.functions["flow"].blocks[1].instructions
    assert phi.operands[1] is step
    assert allocation_size(address.element_type) == 32
    assert load.align == 4
    assert load.attributes == {"range": (0, 9), "intervals": (0, 3, 5, 9), "noundef": None}
    assert store.operands[1] is module.variables["table"]
    assert bytes(e.bits for e in module.variables["text"].initializer.elements) == b'a"\\\0'


def test_printed_text_reads_back_the_same():
    printed = print_module(parse_module(SAMPLE))
    assert print_module(parse_module(printed)) == printed
    assert printed.count("define") == 3


@needs("opt-22")
def test_llvm_sees_the_same_instructions_in_printed_text():
    def instructions(text):
        done = subprocess.run(["opt-22", "-S"], input=text, text=True, capture_output=True)
        assert done.returncode == 0, done.stderr
        return [line for line in done.stdout.splitlines() if line.startswith("  ")]

    original = SAMPLE.replace("ptr @other", "ptr @table")
    assert instructions(print_module(parse_module(SAMPLE))) == instructions(original)


@pytest.mark.parametrize(
    "source",
    [
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("  ", "\t").rstrip(),
        "\ufeff" + SAMPLE,
        SAMPLE.encode("utf-16"),
        "; café\n".encode("latin-1") + SAMPLE.encode(),
        "; →\u2028 x\n/* two\nlines */" + SAMPLE,
    ],
    ids=["crlf", "tabs", "bom", "utf-16", "latin-1", "comments"],
)
def test_encodings_change_nothing(source):
    assert print_module(parse_module(source)) == print_module(parse_module(SAMPLE))


def test_debug_information_is_dropped():
    module = parse_module("""
        define void @f(i32 %x) !dbg !1 {
            #dbg_value(i32 %x, !2, !DIExpression(DW_OP_deref), !3)
          call void @llvm.dbg.value(metadata i32 %x, metadata !2, metadata !DIExpression()), !dbg !3
          ret void, !dbg !3
        }
        !1 = distinct !DISubprogram(name: "f)", flags: A | B, retainedNodes: !{})
    """)
    assert [i.opcode for i in module.functions["f"].blocks[0].instructions] == ["ret"]


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("<2 x i32> <i32 1, i32 4294967289>", "<2 x i32> <i32 1, i32 -7>"),
        ("<2 x i1> splat (i1 1)", "<2 x i1> <i1 true, i1 true>"),
        ("float 0.1", "float 0x3FB99999A0000000"),
        ("float 0x7FF0000020000000", "float 0x7FF0000020000000"),
        ("float 0x36A0000000000000", "float 0x36A0000000000000"),
        ("float 1e39", "float 0x7FF0000000000000"),
        ("double -3", "double -3.000000e+00"),
        ("double nan", "double 0x7FF8000000000000"),
        ("half 65504.0", "half 0xH7BFF"),
        ("half 2049.0", "half 0xH6800"),
        ("bfloat -0.0", "bfloat 0xR8000"),
        ("{ i8, ptr } { i8 poison, ptr null }", "{ i8, ptr } { i8 poison, ptr null }"),
    ],
)
def test_constants(text, printed):
    assert format_constant(parse_constant(text)) == printed


@pytest.mark.parametrize("text", ["i8 256", "i8 1 2", "<2 x i8> <i8 1>", "float x", "i8", ""])
def test_bad_constants(text):
    with pytest.raises(InputError):
        parse_constant(text)


def test_quote_name():
    assert [quote_name(n) for n in ("a.b", "12", "1a", 'é"')] == [
        *("a.b", "12"),
        *('"1a"', '"\\C3\\A9\\22"'),
    ]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%r = sel i32 %x, 1", "did you mean"),
        ("%r = add i32 %x, %nowhere", "%nowhere is not defined"),
        ("%r = add i64 %x, 1", "%x has type i32, not i64"),
        ("%x = add i32 1, 1", "defined twice"),
        ("%r = add i32 %r, 1", "does not dominate"),
        ("%r = fadd i32 %x, %x", "needs floating-point"),
        ("%r = fadd float 0.1, 0.5", "not an exact float"),
        ("%r = zext i32 %x to i8", "must be wider"),
        ("%r = bitcast i32 %x to <2 x i8>", "sizes differ"),
        ("%r = sitofp <2 x i8> %v to float", "numbers of lanes"),
        ("%r = select <2 x i8> %v, i32 %x, i32 %x", "condition"),
        ("%r = shufflevector <2 x i8> %v, <2 x i8> %v, <1 x i32> <i32 4>", "out of range"),
        ("%r = shufflevector <2 x i8> %v, <2 x i8> %v, <2 x i8> %v", "constant vector of i32"),
        ("%r = insertelement <2 x i8> %v, i32 %x, i32 0", "cannot insert"),
        ("%r = extractvalue { i8 } undef, 1", "no member"),
        ("%r = getelementptr { i8 }, ptr null, i32 0, i32 %x", "names a field"),
        ("%r = load i8, i32 %x", "needs a pointer"),
        ("%r = load i8, ptr null, align 3", "power of two"),
        ("%r = call i32 @llvm.smax.i32(i32 %x, i8 1)", "llvm.smax cannot have"),
        ("%r = call i8 @llvm.bswap.i8(i8 1)", "llvm.bswap cannot have"),
        ("%r = call i32 @llvm.abs.i32(i32 %x, i1 undef)", "must be a constant"),
        ("call void @missing()", "@missing is not declared"),
        ("ret i32 %x", "returns void, not i32"),
        ("br label %gone", "no block named %gone"),
        ("br label %0", "entry block"),
        ("%r = add i32 %x, 1 next:", "terminator"),
        ("br label %b b: %p = phi i32 [ 1, %b ]", "each edge"),
        ("switch i32 %x, label %b [ i32 1, label %b i32 1, label %b ] b:", "distinct"),
        (
            "br i1 0, label %a, label %b a: %y = or i8 1, 1 br label %b b: %z = or i8 %y, 1",
            "does not dominate",
        ),
        ("%r = add <2 x i8> %v, <i8 1, { {", "expected"),
        ("fence seq_cst", "not supported"),
        ("%r = add <99999 x i8> undef, undef", "limit"),
        ("%r = add i99999 0, 0", "limit"),
        ("%r = load [9999999 x i8], ptr null", "limit"),
        ("%r = alloca " + "[1 x " * 5000, "limit"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_body_stops_only_its_function(body, message):
    source = f"define void @bad(i32 %x, <2 x i8> %v) {{\n{body} ret void\n}}\n{GOOD}"
    bad, good, *_ = parse_module(source, "x.ll").functions.values()
    assert message in bad.error.message
    assert isinstance(bad.error, UnsupportedError) == (message in ("limit", "not supported"))
    assert bad.error.location[:2] == ("x.ll", 2)
    assert good.blocks and not bad.blocks


def test_a_signature_past_the_limits_stops_only_its_function():
    module = parse_module("define void @f(<99999 x i8> %x) { ret void }\n" + GOOD)
    assert "limit" in module.functions["f"].error.message
    assert module.functions["good"].blocks


def test_an_error_points_at_its_token():
    error = parse_module("define i8 @f() {\n\tret i8 %y\n}", "x.ll").functions["f"].error
    assert error.location == ("x.ll", 2, 9, "\tret i8 %y")


DOUBLING = "".join(f"%t{n + 1} = type {{ %t{n}, %t{n} }}\n" for n in range(50))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"BC\xc0\xde\x35\x14", "llvm-dis"),
        (b"\x7fELF\x02\x01\0", "binary"),
        ("int main() {}", "expected LLVM IR"),
        (GOOD + GOOD, "defined twice"),
        ("define i8 @f(", "end of the input"),
        ('target triple = "x86', "no closing quote"),
        ("%a = type { %a }\n@g = external global %a", "contains itself"),
        ("@a = alias i8, ptr @a", "limit"),
        (f"%t0 = type {{ i8 }}\n{DOUBLING}@g = external global %t50", "parts"),
    ],
    ids=lambda text: text[:20],
)
def test_errors_outside_bodies_are_raised(source, message):
    with pytest.raises(InputError, match=message):
        parse_module(source)


def test_a_huge_file_is_refused():
    with pytest.raises(InputError, match="limit"):
        parse_module(bytes(limits.MAX_FILE_BYTES + 1))


def test_a_long_chain_of_blocks_needs_no_recursion():
    blocks = "".join(f"b{n}: br i1 %c, label %b{n + 1}, label %b3000\n" for n in range(3000))
    module = parse_module(f"define void @f(i1 %c) {{ {blocks} b3000: ret void }}")
    assert len(module.functions["f"].blocks) == 3001


def test_mutated_input_gives_only_input_errors():
    rng, words = random.Random(0), re.findall(r"[\w.%@!#]+|\s+|.", SAMPLE)
    read = 0
    for _ in range(500):
        mutant = list(words)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(mutant))
            mutant[at : at + rng.choice((0, 1, 1, 4, 9999))] = [rng.choice(words)]
        try:
            print_module(parse_module("".join(mutant)))
        except InputError:
            continue
        read += 1
    assert read > 100


def test_reading_does_not_load_numpy():
    code = "import sys, ir.parser, ir.printer; sys.exit('numpy' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).returncode == 0
    )


def test_an_intrinsic_with_no_suffix_serves_several_types():
    module = parse_module("""
    define void @f(<4 x i16> %a, <8 x i8> %b) {
      call <4 x i16> @llvm.aarch64.neon.uabd(<4 x i16> %a, <4 x i16> %a)
      call <8 x i8> @llvm.aarch64.neon.uabd(<8 x i8> %b, <8 x i8> %b)
      ret void
    }""")
    *calls, _ = module.functions["f"].blocks[0].instructions
    assert [call.callee.signature.result for call in calls] == [call.type for call in calls]


def test_an_indirect_call_keeps_its_convention_and_type():
    call = "call win64cc void (i8, ...) %g(i8 1, i8 2)"
    assert call in print_module(parse_module(f"define void @f(ptr %g) {{ {call} ret void }}"))
