"""A single input takes shortcuts. They must give just what a batch gives."""

import numpy as np
import pytest

from difftest.check.refinement import Pair
from difftest.fuzz.functions import random_function
from difftest.inputs.generator import InputMaker
from ir.interpreter import Status
from ir.interpreter.context import rows_of
from ir.interpreter.progress import Limits
from ir.parser import parse_module

WRAPS = ["", "nsw", "nuw", "nsw nuw"]
INTEGER = [
    *(f"{name} {flags} T %a, %b" for name in ("add", "sub", "mul", "shl") for flags in WRAPS),
    *(f"{name} {x} T %a, %b" for name in ("lshr", "ashr", "udiv", "sdiv") for x in ("", "exact")),
    *(f"{name} T %a, %b" for name in ("urem", "srem", "and", "or", "or disjoint", "xor")),
    *(
        f"call T @llvm.{name}(T %a, T %b)"
        for name in "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat".split()
    ),
    *(f"call T @llvm.{name}(T %a, T %b, T %c)" for name in ("fshl", "fshr")),
    *(f"call T @llvm.{name}(T %a, i1 true)" for name in ("abs", "ctlz", "cttz")),
    "call range(T 1, 5) T @llvm.ctpop(T %a)",
    "freeze T %a",
]
FLOAT = [
    *(f"{name} T %a, %b" for name in ("fadd", "fsub", "fmul", "fdiv", "fadd nsz")),
    *(f"call T @llvm.{name}(T %a, T %b, T %c)" for name in ("fma", "fmuladd")),
    "fneg T %a",
    "call T @llvm.fabs(T %a)",
]
CASTS = [
    *(f"trunc {flags} i64 %a to i9" for flags in WRAPS),
    *(f"{name} i9 %a to i70" for name in ("zext", "zext nneg", "sext")),
    *(f"{name} i64 %a to {to}" for name in ("sitofp", "uitofp") for to in ("float", "double")),
    *(f"{name} {of} %a to i8" for name in ("fptosi", "fptoui") for of in ("float", "double")),
    *("fptrunc double %a to float", "fpext float %a to double", "fptosi double %a to i64"),
]
PREDICATES = {
    "icmp": "eq,ne,ugt,uge,ult,ule,sgt,sge,slt,sle,samesign ult",
    "fcmp": "oeq,ogt,oge,olt,ole,one,ord,ueq,ugt,uge,ult,ule,une,uno",
}
LIMITS = Limits(1000, 10**6)


def looped(text):
    """Only a function with a loop is worth the shortcuts, so this gives it one."""
    head, brace, body = text.partition("{\n")
    loop = "br label %idle\nidle: br i1 false, label %idle, label %busy\nbusy: br label "
    first = body.split(":")[0].strip() if ":" in body.split("\n")[0] else None
    return head + brace + (f"{loop}%{first}\n" if first else f"{loop}%start\nstart:\n") + body


def assert_alone_as_in_a_batch(text, count):
    module = parse_module(looped(text))
    function = module.functions["f"]
    assert function.error is None
    pair = Pair(function, function)
    inputs = pair.spoiled(InputMaker(module, pair, 1).make(count), np.random.default_rng(0))
    batch = inputs.interpret(pair.interpreter, LIMITS)
    for row in map(np.array, zip(range(count))):
        alone = inputs.take(row).interpret(pair.interpreter, LIMITS)
        assert alone.stop(0) == batch.stop(row[0]), text
        if alone.status[0] != Status.FINISHED:
            continue
        assert (alone.trace.edges == batch.trace.edges[row]).all()
        pairs = [*zip(alone.result, batch.result)]
        for ours, theirs in zip(alone.memory, batch.memory):
            pairs.append((ours.bytes, theirs.bytes))
            assert (ours.read == theirs.read[row]).all() and (
                ours.written == theirs.written[row]
            ).all()
        for ours, theirs in ((x, rows_of(y, row)) for x, y in pairs):
            same = (ours.least == theirs.least) & (ours.unknown_bits == theirs.unknown_bits)
            assert (ours.poison == theirs.poison).all() and (same | ours.poison).all(), (text, row)


def single(result, operand, line):
    head = f"define {result} @f({operand} %a, {operand} %b, {operand} %c)"
    return f"{head} {{\n%r = {line}\nret {result} %r\n}}"


@pytest.mark.parametrize("type_", ["i5", "i32", "i64", "i128", "float", "double"])
def test_scalar_operations(type_):
    is_integer = type_[0] == "i"
    lines = INTEGER + ["call T @llvm.bswap(T %a)"] * (type_ != "i5") if is_integer else FLOAT
    for line in lines:
        assert_alone_as_in_a_batch(single(type_, type_, line.replace("T", type_)), 80)
    opcode = "icmp" if is_integer else "fcmp"
    for predicate in PREDICATES[opcode].split(","):
        assert_alone_as_in_a_batch(single("i1", type_, f"{opcode} {predicate} {type_} %a, %b"), 40)


@pytest.mark.parametrize("line", CASTS)
def test_casts(line):
    words = line.split()
    assert_alone_as_in_a_batch(single(words[-1], words[-4], line), 200)


@pytest.mark.parametrize("flags", ["", "inbounds", "nuw", "inbounds nuw"])
@pytest.mark.parametrize("type_", ["i16", "float", "<4 x i8>", "ptr", "i1"])
def test_memory(flags, type_):
    text = f"""define {type_} @f(ptr %p, i8 %i, i32 %j, {type_} %x) {{
      %local = alloca [4 x {type_}]
      %to = getelementptr {flags} {{ i8, [4 x {type_}] }}, ptr %p, i8 %i, i32 1, i32 %j
      %old = load {type_}, ptr %to
      store {type_} %x, ptr %to
      store {type_} %old, ptr %local
      %low = and i8 %i, 1
      %from = getelementptr {flags} {type_}, ptr %local, i8 %low
      %r = load {type_}, ptr %from
      ret {type_} %r
    }}"""
    assert_alone_as_in_a_batch(text, 100)


def test_random_functions():
    for number in range(150):
        assert_alone_as_in_a_batch(random_function(7, number), 6)
