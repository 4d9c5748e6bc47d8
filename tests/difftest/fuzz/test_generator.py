"""What is generated and mutated is valid, varied, and fit for the compiler that gets it."""

import re
import subprocess
from random import Random

import pytest

import dagsim
from dagsim.api.hunting.setups import scope_of
from difftest.fuzz.draft import Draft
from difftest.fuzz.functions import random_function
from difftest.fuzz.intrinsics import available, call_intrinsic
from difftest.fuzz.mutation import mutated
from difftest.fuzz.scope import Scope
from difftest.fuzz.signatures import Immediate, signatures
from ir.interpreter import Interpreter
from ir.parser import parse_module
from tests.needs import needs

EVERY_FEATURE = frozenset().union(*(each.features for each in signatures()))
SEED = """define <4 x i32> @f(<4 x i32> %a, <4 x i32> %b) {
  %sum = add <4 x i32> %a, <i32 1, i32 2, i32 3, i32 4>
  %moved = shufflevector <4 x i32> %sum, <4 x i32> %b, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x i32> %moved
}
"""
DONOR = """define i16 @f(i16 %a) {
  %odd = mul i16 %a, 12345
  ret i16 %odd
}
"""


def joined(texts):
    renamed = (re.sub(r"@(f|outside\d+)\(", rf"@\1.{n}(", x) for n, x in enumerate(texts))
    lines = [line for text in renamed for line in text.splitlines()]
    declarations = dict.fromkeys(line for line in lines if line.startswith("declare"))
    return "\n".join([*(line for line in lines if line not in declarations), *declarations])


def llvm(text, *command):
    done = subprocess.run(command, input=text, text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def call_of(signature):
    draft = Draft(Random(signature.name), Scope())
    first = next(each for each in signature.operands if not isinstance(each, Immediate))
    return draft.text(call_intrinsic(draft, draft.parameter(first), signature))


@needs("opt-22")
@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        ("", "x86.avx512 aarch64.neon masked.gather compressstore freeze undef switch @outside"),
        ("slp-vectorizer", "insertelement store"),
        ("loop-vectorize", "phi inbounds"),
    ],
)
def test_functions_have_much_in_them_and_llvm_accepts_them(flags, wanted):
    scope = Scope("opt" if flags else "llc", "", EVERY_FEATURE, 22, flags)
    texts = [random_function(9, number, scope) for number in range(100 if flags else 2000)]
    assert [word for word in wanted.split() if not any(word in text for text in texts)] == []
    llvm(joined(texts), "opt-22", "-disable-output")


@needs("llc-22")
@pytest.mark.parametrize(
    ("prefix", "flags"),
    [
        ("x86", ["-mtriple=x86_64", "-mcpu=icelake-server", "-mattr=+xop"]),
        ("aarch64", ["-mtriple=aarch64", "-mattr=+dotprod"]),
    ],
)
def test_llc_and_the_interpreter_know_every_target_intrinsic(prefix, flags):
    texts = [call_of(each) for each in signatures() if each.name.startswith(prefix)]
    module = parse_module(joined(texts))
    for function in (each for each in module.functions.values() if each.is_definition):
        Interpreter(function)
    # An unknown name would be called like any other function.
    assert not re.search(r"(call\w*|bl|jmp)\s+llvm", llvm(joined(texts), "llc-22", *flags))


@pytest.mark.parametrize("features", ["sse2", "avx2,fma,f16c,bmi,bmi2,gfni,xop", "neon"])
def test_dagsim_is_given_only_intrinsics_that_it_compiles(features):
    options = dagsim.Options(dagsim.TargetFlags(features=features))
    families = {each.name.rpartition(".")[0]: each for each in available(scope_of(options))}
    module = parse_module(joined(map(call_of, families.values())))
    assert families and dagsim.compile_module(module, options).failures == ()


def test_an_old_llvm_is_given_no_newer_intrinsic():
    old, new = (
        "".join(random_function(1, n, Scope("llc", version=version)) for n in range(600))
        for version in (16, 22)
    )
    for name in ("cmp.", "vector.compress", "interleave2", "clmul"):
        assert name in new and name not in old


def test_each_kind_of_mutation_happens_and_leaves_valid_ir():
    texts = [mutated(SEED, DONOR, Random(number), Scope()).text for number in range(300)]
    assert {parse_module(text).functions["f"].error for text in texts} == {None}
    assert SEED not in texts and texts[7] == mutated(SEED, DONOR, Random(7), Scope()).text
    kinds = {
        "lane type": r"add <4 x i16>",
        "lane count": r"add <8 x i32> %a, <i32 1, i32 2, i32 3, i32 4, i32 1,",
        "constant": r"%a, <i32 1, i32 2, i32 (?!3,)[^,]+, i32 4>",
        "mask": r"<i32 0, i32 5, i32 (?!2,)\w+, i32 7>",
        "flag": r"add nsw",
        "operation": r"%sum = xor",
        "operand": r"shufflevector <4 x i32> %b, <4 x i32> %sum",
        "splice": r"12345",
    }
    assert [x for x, y in kinds.items() if not any(re.search(y, text) for text in texts)] == []


@needs("opt-22")
def test_llvm_accepts_mutants_of_generated_functions():
    scope = Scope("llc", "", EVERY_FEATURE, 22)
    texts = [random_function(4, number, scope) for number in range(300)]
    texts = [text for text in texts if "@outside" not in text]
    mutants = [mutated(x, texts[n - 1], Random(n), scope).text for n, x in enumerate(texts)]
    llvm(joined(mutants), "opt-22", "-disable-output")
