"""With any choices that they allow, the terms give what the interpreter accepts."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from difftest.fuzz.functions import random_function
from difftest.inputs.batch import Buffer, Inputs
from difftest.prove.behaviour import Unproved
from difftest.prove.ir.operations import INTRINSICS
from ir.errors import InputError
from ir.interpreter import Interpreter, Lanes, from_bytes, supported_intrinsics
from ir.parser import parse_module
from tests.difftest.prove.ir.agreement import Subject, compare
from tests.ir.interpreter import avx512_cases, oracle
from tests.ir.interpreter import test_generic_against_llc as generic
from tests.ir.interpreter import test_neon_intrinsics as neon
from tests.ir.interpreter import test_x86_intrinsics as x86

CODEGEN = sorted((Path(__file__).parents[3] / "codegen").glob("*.ll"))


def test_every_intrinsic_has_a_meaning():
    assert set(supported_intrinsics()) <= set(INTRINSICS)


def assert_few_are_missed(tally, share=0.03):
    """The interpreter counts what is poison for any choice, and the terms make only one."""
    assert tally["inputs"]
    assert tally["poison missed"] <= share * tally["poison"]
    assert tally["undefined missed"] <= 0.03 * tally["undefined"]


def case_disagreements(case, tally):
    records = oracle.records_for(case, np.random.default_rng(0))
    parameters = "".join(f", {type_} %a{n}" for n, type_ in enumerate(case.operands))
    prelude, text = (re.sub(r"%(\d)", r"%a\1", part) for part in (case.prelude, case.text))
    end = f"{text}\nret void" if case.result == "void" else f"%r = {text}\nret {case.result} %r"
    module = parse_module(f"define {case.result} @f(ptr %scratch{parameters}) {{{prelude}\n{end}}}")
    arguments = [Lanes.of(64, [[oracle.ADDRESS + oracle.SCRATCH + 32]] * len(records))]
    for n, (count, _, width) in enumerate(map(oracle.shape, case.operands)):
        arguments.append(Lanes.of(width, from_bytes(records[:, n * oracle.SLOT :], width, count)))
    buffers = (Buffer("scratch", oracle.ADDRESS, records),)
    inputs = Inputs(len(records), tuple((each,) for each in arguments), buffers)
    return [f"{text}: {x}" for x in compare(Interpreter(module.functions["f"]), inputs, tally)]


def x86_cases():
    """Every immediate of a narrow form, and the last of each other."""
    for name in x86.NAMES:
        cases = x86.cases_for(name)
        yield from cases[-1:] if re.search(r"256|avx2|cmp\.(p.|sd)", name) else cases


def neon_cases():
    names = [x.removeprefix(neon.PREFIX) for x in supported_intrinsics() if neon.PREFIX in x]
    yield from (case for name in names for case in neon.cases_for(name))
    for name in (x for x in supported_intrinsics() if "aarch64.crc32" in x):
        yield oracle.call("i32", name, "i32", "i64" if name[-1] == "x" else "i32")


def flagged_cases():
    t = "<2 x i8>"
    for opcode in ("add", "sub", "mul", "shl"):
        yield from (generic.binary(f"{opcode} {flag}", t) for flag in ("nsw", "nuw"))
    yield from (generic.binary(f"{x} exact", t) for x in ("udiv", "sdiv", "lshr", "ashr"))
    yield from (generic.binary(opcode, t) for opcode in ("or disjoint", "srem", "urem"))
    yield generic.binary("icmp samesign ult", t, "<2 x i1>")
    yield from (generic.cast(f"trunc {flag}", t, "i4") for flag in ("nsw", "nuw"))
    yield from (generic.cast("zext nneg", t, "i16"), generic.cast("uitofp nneg", t, "half"))
    yield from (oracle.call(t, f"llvm.{name}", t, "i1 true") for name in ("abs", "ctlz", "cttz"))
    yield from (oracle.call("i8", "llvm.experimental.cttz.elts", t, f"i1 {n}") for n in (0, 1))
    yield from (
        oracle.call("half", "llvm.canonicalize", "half"),
        oracle.Case(t, [t], f"freeze {t} %0"),
    )
    for flags in ("nsz", "nnan", "ninf"):
        for name in ("copysign", "minnum", "maximum"):
            yield oracle.call("half", f"llvm.{name}", "half", "half", flags=flags)
        yield from (generic.binary(f"{opcode} {flags}", "half") for opcode in ("fdiv", "fmul"))
    yield oracle.call("half", "llvm.vector.reduce.fmax", "<1 x half>")
    for text in ("fadd half %0, -0.0", "fmul half -1.0, %0", "fdiv half %0, 1.0"):
        yield oracle.Case("half", ["half"], text)


CASES = {
    "integers": lambda: [x for t in generic.INTEGERS[::2] for x in generic.integer_cases(t)],
    "floats": lambda: [x for t in generic.FLOATS for x in generic.float_cases(t)],
    "vectors": generic.vector_cases,
    "fast-math": lambda: [x for x in generic.relaxed_cases() if "float" in x.result],
    "flags": flagged_cases,
    "x86": x86_cases,
    "avx512": avx512_cases.narrowest,
    "neon": neon_cases,
}


@pytest.mark.parametrize("family", CASES)
def test_each_operation(family):
    cases, tally = [each for each in CASES[family]() if "frem" not in each.text], Counter()
    assert [x for case in cases for x in case_disagreements(case, tally)] == []
    # To the interpreter, a chain that could round may be a NaN, and a partial sum has no lanes.
    assert_few_are_missed(tally, {"fast-math": 0.4, "vectors": 0.05}.get(family, 0.03))


def module_disagreements(module, tally):
    for function in (each for each in module.functions.values() if each.blocks):
        try:
            subject = Subject(function)
            inputs = subject.inputs(module, 64, overlap=tally["functions"] % 2)
            found = compare(subject.interpreter, inputs, tally)
        except InputError:
            continue
        except Unproved:
            tally["unproved"] += 1
            continue
        tally["functions"] += 1
        yield from (f"@{function.name}: {each}" for each in found)


def test_fuzzed_functions():
    tally = Counter()
    for number in range(50):
        text = random_function(0, number)
        assert list(module_disagreements(parse_module(text), tally)) == [], text
    assert tally["unproved"] <= 3
    assert_few_are_missed(tally)


def test_the_functions_that_test_code_generation():
    tally = Counter()
    modules = (parse_module(path.read_text()) for path in CODEGEN)
    assert [x for module in modules for x in module_disagreements(module, tally)] == []
    assert tally["unproved"] <= 0.05 * tally["functions"]
    assert_few_are_missed(tally)
