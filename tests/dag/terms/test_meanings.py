"""Every operation means the same as a term as it does to `dag.eval`."""

import re
from random import Random

import numpy as np
import pytest

import bv
import dagsim
from aarch64 import nodes as arm
from bv.arrays import dtype_of
from dag import floats, ops
from dag.attributes import Access, Branch, Register
from dag.eval.evaluate import evaluate
from dag.eval.rewrites import RewriteRunner
from dag.graph import Dag
from dag.node import POISON, UNDEF, ZERO, Bits, Op
from dag.state import State
from dag.terms.integers import Unmodelled
from dag.terms.runner import TermRunner
from dag.terms.state import Effects, Value
from dag.types import CHAIN, FLAGS, i8, i64, value_type
from dagsim.api.prove_rules import MEANINGS
from dagsim.targets import choose
from ir.values import Module
from x86 import nodes as x86
from x86.avx512 import float_nodes
from x86.avx512 import nodes as evex
from x86.intrinsics import nodes as extra

INPUTS = 48
MODULES = {"": ops, "x86.": x86, "extra.": extra, "arm.": arm}
MODULES |= {"evex.": evex, "real.": float_nodes}
INTEGERS = "eq ne ult ule ugt uge slt sle sgt sge".split()
FLOATS = [*(x + y for x in "ou" for y in "eq ne lt le gt ge".split()), "ord", "uno"]
ON_X86_FLAGS, ON_ARM_FLAGS = list(x86.OPPOSITES), [x for x in arm.OPPOSITES if "z" not in x]
REDUCTIONS = [ops.ADD, ops.MUL, *ops.LOGIC, ops.UMIN, ops.UMAX, ops.SMIN, ops.SMAX]
FLOAT_FOLDS = [ops.FADD, ops.FMINNUM, ops.FMAXNUM, ops.FMINIMUM, ops.FMAXIMUM]

SHAPES = [
    ("ABS CTPOP CTLZ CTTZ BITREVERSE FREEZE arm.CLS arm.SQABS", "v2i8*2, i13*2, i64*2"),
    ("BSWAP", "v2i32*2"),
    (
        "ADD SUB MUL AND OR XOR MULHU MULHS UDIV SDIV UREM SREM UMIN UMAX SMIN SMAX UADDSAT "
        "SADDSAT USUBSAT SSUBSAT AVGFLOORU AVGFLOORS AVGCEILU AVGCEILS ABDU ABDS SHL SRL SRA ROTL",
        "v2i8*3, i1*3, i13*3, i64*3, i128*3",
    ),
    ("FSHL FSHR x86.VPCMOV arm.BSL", "v2i8*4, i13*4, i64*4"),
    ("SELECT VSELECT x86.BLENDV", "v4i8*4, v2f32 v2i32 v2f32*2"),
    ("TRUNCATE TRUNCATE_SSAT_S TRUNCATE_SSAT_U TRUNCATE_USAT_U arm.XTN", "v4i8 v2i16, i32 i64"),
    ("ZERO_EXTEND SIGN_EXTEND ANY_EXTEND arm.XTL", "v2i16 v4i8, i64 i1"),
    ("SIGN_EXTEND_INREG ASSERT_ZEXT ASSERT_SEXT", "v2i16*2", 1, 8),
    ("BITCAST", "v2i16 v4i8"),
    ("SHUFFLE", "v5i8 v2i8*2", (3, UNDEF, ZERO, POISON, 0)),
    ("SCALAR_TO_VECTOR SCALAR_TO_ZEROED_VECTOR x86.BROADCAST arm.DUP", "v4i32 i32"),
    ("BUILD_VECTOR", "v2i8 i32*2"),
    ("EXTRACT", "i32 v4i8", 2),
    ("INSERT", "v4i8*2 i32", 2),
    ("EXTRACT_AT", "i8 v5i8 i32"),
    ("SETCC", "v2i8*3, i32 i64*2", *INTEGERS),
    ("SETCC", "v2i32 v2f32*2", *FLOATS),
    ("SIGN_MASK", "i32 v4i8"),
    ("VECREDUCE", "i8 v5i8", *REDUCTIONS),
    ("VECREDUCE", "f32 v3f32", ops.FMUL, *FLOAT_FOLDS),
    ("FNEG FABS FSQRT FFLOOR FCEIL FTRUNC FROUND FROUNDEVEN extra.VFRCZ", "v2f32*2, f64*2"),
    (
        "FADD FSUB FMUL FDIV FCOPYSIGN FMINIMUM FMAXIMUM x86.FMIN x86.FMAX x86.FHADD x86.FHSUB "
        "x86.ADDSUB x86.ON_FIRST_LANE extra.FMINS extra.FMAXS arm.FMULX arm.FRECPS arm.FRSQRTS",
        "v4f32*3, v2f64*3",
    ),
    ("FMINNUM FMAXNUM", "v2f32*3", False, True),
    ("x86.FUSED", "v2f32*4, v2f64*4"),
    ("FP_EXTEND", "v2f64 v4f32"),
    ("FP_ROUND arm.FCVTXN extra.VFPROUND", "v4f32 v2f64"),
    ("FP16_TO_FP", "v2f32 v2i16, f32 i32"),
    ("FP_TO_FP16", "v2i16 v2f32, i32 f64"),
    ("SINT_TO_FP UINT_TO_FP", "v2f32 v2i32, f32 i64, f64 i64, f32 i128"),
    ("FP_TO_SINT FP_TO_UINT", "v2i8 v2f32, v2i32 v2f32, i64 f64"),
    ("FP_TO_SINT_SAT FP_TO_UINT_SAT", "v2i32 v2f32, i32 f64", 8, 32),
    ("x86.PMULUDQ x86.PMULDQ", "v2i64*3"),
    ("x86.VPMADDWD", "v2i32 v4i16*2"),
    ("x86.VPMADDUBSW", "v2i16 v4i8*2"),
    ("x86.MULHRS x86.PSIGN x86.HADD x86.HSUB x86.HADDS x86.HSUBS", "v8i16*3"),
    ("x86.PSADBW", "v2i64 v16i8*2"),
    ("x86.PACKSS x86.PACKUS", "v16i8 v8i16*2"),
    ("x86.VPHADD x86.VPHADDU x86.VPHSUB arm.ADDLP arm.ADDLV", "v2i16 v4i8"),
    ("x86.PHMINPOS", "v4i32 v8i16"),
    ("x86.SHIFT_ALL_BY", "v4i32*2 v2i64"),
    (
        "x86.SHIFT_EACH_BY x86.VPSHL x86.VPSHA arm.SHL arm.RSHL arm.QSHL arm.QRSHL arm.SQSHLU "
        "arm.HSUB arm.SUQADD arm.USQADD arm.SQDMULH arm.SQRDMULH arm.PMUL",
        "v2i8*3, v1i64*3",
    ),
    ("x86.PSHUFB", "v16i8*3"),
    ("x86.VPERMILPV x86.VPERMV", "v8i32*3"),
    ("x86.VPERMIL2", "v2i64*4", 0, 2, 3),
    ("x86.VPPERM", "v16i8*4"),
    ("x86.CVTTP2SI x86.CVTP2SI", "v2i32 v2f32, i64 f64"),
    ("extra.CVTPD2DQ extra.CVTTPD2DQ", "v4i32 v2f64"),
    ("x86.CMP arm.CMP", "flags i32*2, flags f32*2"),
    ("arm.TST", "flags i32*2"),
    ("x86.PTEST x86.TESTP", "flags v2i8*2"),
    ("x86.SETCC x86.SETCC_BYTE", "i32 flags", *ON_X86_FLAGS),
    ("x86.SETCC_CARRY", "i32 flags, i64 flags"),
    ("x86.CMOV", "i32 flags i32*2", *ON_X86_FLAGS),
    ("arm.CSEL", "i32 flags i32*2", *ON_ARM_FLAGS),
    ("x86.PARITY_OF", "flags i32", 8, 16),
    ("x86.BSR x86.BSF extra.BIT_FIELDS", "i32*3, i64*3"),
    ("extra.FSETCC", "v2f32*3", *range(11), *range(12, 15)),
    ("extra.ROUNDS", "v2f32*3", *range(5)),
    ("extra.VFPROUNDS", "v4f32*2 v2f64"),
    ("extra.CVTPS2PH", "v8i16 v4f32", *range(5)),
    ("extra.DPP", "v4f32*3", 0xF1, 0x56),
    ("extra.MPSADBW", "v8i16 v16i8*2", 5),
    ("extra.CRC32 arm.CRC32 arm.CRC32C", "i32*3", 8, 32),
    ("extra.PCLMULQDQ arm.PMULL64", "v2i64*3", 1),
    ("extra.EXTRQ", "v2i64*2 v16i8"),
    ("extra.INSERTQ", "v2i64*3"),
    ("extra.VPMACS_ODD extra.VPMACSS extra.VPMACSS_ODD extra.VPMADCSS", "v2i32 v4i16*2 v2i32"),
    ("BIT_LANES", "v4i8 i32, v8i1 i32"),
    ("evex.KEXTEND", "v8i1 v2i1"),
    ("evex.KUNPCK", "v16i1 v8i1*2"),
    ("evex.KSHIFTL evex.KSHIFTR", "v8i1*2", 3),
    ("evex.KORTEST", "flags v2i1"),
    ("evex.VPTERNLOG", "v2i8*4", 0, 0x96, 0xCA),
    ("evex.VPERMV3", "v4i32*4"),
    ("evex.COMPRESS evex.EXPAND", "v4i8*4, v4i8*2 v4i1 v4i8"),
    ([evex.DOT_PRODUCTS[x] for x in ("pdpbusd", "pdpbusds")], "v2i32*2 v8i8*2"),
    ([evex.DOT_PRODUCTS[x] for x in ("pdpwssd", "pdpwssds")], "v2i32*2 v4i16*2"),
    ("evex.PRODUCTS_OF_52_BITS", "v2i64*4"),
    ("evex.CONFLICT", "v4i8*2"),
    ("evex.MULTISHIFT", "v8i8*3"),
    ("real.CVTTP2UI real.CVTP2UI", "v2i32 v2f32, v2i64 v2f64"),
    ("arm.MULL arm.ABDL arm.SQDMULL arm.PMULL", "v2i16 v2i8*2"),
    ("arm.DOT", "v2i32*2 v8i8*2"),
    *(([arm.ACROSS[op]], f"v4{'if'[op in FLOAT_FOLDS]}32*2") for op in arm.FOLDS),
    *(([arm.PAIRWISE[op]], f"v2{'if'[op in FLOAT_FOLDS]}32*3") for op in arm.FOLDS),
    *(([arm.TBL[n]], f"v2i8 v16i8*{n} v2i8") for n in arm.TBL),
    *(([arm.TBX[n]], f"v2i8*2 v16i8*{n} v2i8") for n in arm.TBX),
]
"""Operations, the types of a result and its operands, and any attributes."""


def operations_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [op for each in value for op in operations_in(each)]
    return [value] if isinstance(value, Op) else []


def named(names):
    if not isinstance(names, str):
        return names
    places = (re.fullmatch(r"(\w+\.|)(\w+)", name).groups() for name in names.split())
    return operations_in([getattr(MODULES[module], name) for module, name in places])


def types_of(text):
    for name, lanes, kind, bits, times in re.findall(r"(flags|(?:v(\d+))?(.)(\d+))\*?(\d*)", text):
        type_ = (
            FLAGS
            if name == "flags"
            else value_type(kind == "f", int(bits), int(lanes or 0) or None)
        )
        yield from [type_] * int(times or 1)


CASES = {}
for names, shapes, *attrs in SHAPES:
    for op in named(names):
        CASES.setdefault(op, []).extend((x, y) for x in shapes.split(", ") for y in attrs or [None])


def random_lane(type_, random):
    if type_.is_float and random.random() < 0.8:
        numbers = [0.0, 0.5, 1.0, 2.5, 127.5, 255.9, 2.0**31, 2.0**63, 65519.9, 1e-40, 1e38, 1e308]
        number = random.choice([*numbers, random.uniform(0, 9), float("inf"), float("nan")])
        return floats.encode(random.choice([number, -number]), type_.bits)
    near = random.choice([0, 0, type_.sign_bit, type_.bits, 1 << type_.bits // 2])
    bits = random.getrandbits(type_.bits)
    return random.choice([near + random.randrange(-2, 2), bits, bits, bits % 8, bits & 0x1F1F])


def random_bits(type_, random):
    value = type_.join([random_lane(type_, random) for _ in range(type_.lanes)])
    return Bits(value, 0, (random.random() < 0.15) << random.randrange(type_.size))


def noise(address):
    return address * 167 % 251


class Trial:
    """Runs nodes both ways, on the same random registers."""

    def __init__(self):
        self.dag = Dag(choose(dagsim.TargetFlags(), Module("")).target)
        self.terms, self.random = TermRunner("open", MEANINGS, {}), Random(0)
        self.terms.give(self.dag.entry, Effects(bv.constant(0, 64)))
        self.values = bv.Values(INPUTS, lambda at: noise(at.astype(object)).astype(np.uint8))
        self.runners = [RewriteRunner(lambda key, type_: 0) for _ in range(INPUTS)]
        for runner in self.runners:
            runner.give({self.dag.entry: State(noise)})

    def _assign(self, variable, numbers):
        self.values.assign(variable, np.array(list(numbers), dtype_of(variable.width)))

    def register(self, type_, make=random_bits):
        node = self.dag.intern(ops.COPY_FROM_REG, type_, (), Register(len(self.dag)))
        value = Value(*(bv.variable(f"{x}{node.number}", type_.size) for x in Value._fields))
        given = [make(type_, self.random) for _ in self.runners]
        self.terms.give(node, value)
        self._assign(value.bits, (each.value for each in given))
        self._assign(value.poison, (each.poison for each in given))
        for runner, bits in zip(self.runners, given):
            runner.give({node: bits})
        return node

    def numbers(self, term):
        for variable in self.terms.open:
            self._assign(variable, (self.random.getrandbits(variable.width) for _ in self.runners))
        return self.values.numbers(term).tolist()

    def compare(self, node):
        for runner, value, poison in zip(self.runners, *map(self.numbers, self.terms.value(node))):
            expected = runner.value(node)
            operands = [runner.value(each) for each in node.operands if each.type is not CHAIN]
            if node.op is ops.VECREDUCE and node.type.is_float:
                exact, bits = evaluate(node, operands), node.type.bits
                is_open = floats.is_nan(exact.value, bits) or floats.decode(exact.value, bits) == 0
                expected = exact._replace(undef=~floats.infinity(bits) * is_open)
            if node.op is extra.CVTPS2PH:
                are_nans = (floats.is_nan(lane, 16) for lane in node.type.split(expected.value))
                expected = expected._replace(undef=node.type.join([0x83FF * x for x in are_nans]))
            assert poison == expected.poison, (node, node.attr, operands)
            defined = ~expected.undef & ~expected.poison
            assert value & defined == expected.value & defined, (node, node.attr, operands)


@pytest.mark.parametrize("op", CASES, ids=str)
def test_a_value_is_the_same_as_a_term(op):
    for shape, attr in CASES[op]:
        trial, (type_, *operands) = Trial(), types_of(shape)
        trial.compare(trial.dag.intern(op, type_, tuple(map(trial.register, operands)), attr))


def test_no_operation_is_left_out():
    """One that is added needs a line in SHAPES. A few on floats are unknown functions."""
    declared = operations_in([list(vars(module).values()) for module in MODULES.values()])
    assert {op for op in declared if op.lane or op.picks} - set(CASES) == {
        ops.FREM,
        *float_nodes.ON_EXPONENTS,
    }


def test_an_operation_that_does_not_run_on_terms_is_refused():
    trial, op = Trial(), Op("fdouble", ops.on_floats(lambda x: 2 * x))
    [type_] = types_of("f32")
    with pytest.raises(Unmodelled, match="fdouble needs a meaning as a term"):
        trial.terms.value(trial.dag.intern(op, type_, (trial.register(type_),), None))


def near(type_, random):
    """Addresses that overlap, and small indices."""
    return Bits(type_.join([random.randrange(-6, 6) for _ in range(type_.lanes)]))


def plain(type_, random):
    return random_bits(type_, random)._replace(poison=0)


@pytest.mark.parametrize("load", [ops.LOAD, *ops.MASKED_LOADS, *arm.LOAD_WAY[3]], ids=str)
def test_loads_see_the_stores_that_they_overlap(load):
    trial, [type_], access = Trial(), types_of("v2i16"), Access(4, 1)
    dag, address, vector = (
        trial.dag,
        lambda: trial.register(i64, near),
        lambda: trial.register(type_),
    )
    chain = dag.store(dag.entry, vector(), address(), Access(3, 1))
    chain = dag.node(ops.MSTORE, CHAIN, chain, vector(), address(), trial.register(type_, plain))
    for op in (ops.COMPRESS_STORE, ops.MSCATTER):
        indices = trial.register(i8.with_lanes(2), near)
        indexed = dag.node(ops.LANE_ADDRESSES, i64, address(), indices, attr=1)
        to, mask = indexed if op is ops.MSCATTER else address(), trial.register(type_, plain)
        chain = dag.node(op, CHAIN, chain, vector(), to, mask)
    chain = dag.node(arm.STORE_WAYS[2], CHAIN, chain, vector(), vector(), address())
    operands = [address(), trial.register(type_, plain)][: 1 + (load in ops.MASKED_LOADS)]
    if load is ops.MGATHER:
        indices = trial.register(i8.with_lanes(2), near)
        operands[0] = dag.node(ops.LANE_ADDRESSES, i64, operands[0], indices, attr=2)
        operands.append(vector())
    trial.compare(dag.node(load, type_, chain, *operands, attr=access))


@pytest.mark.parametrize(
    ("op", "type_", "conditions"),
    [(ops.BRCOND, i8, [""]), (x86.BRCOND, FLAGS, ON_X86_FLAGS), (arm.BRCOND, FLAGS, ON_ARM_FLAGS)],
)
def test_a_branch_goes_the_same_way(op, type_, conditions):
    trial = Trial()
    for condition in conditions:
        operands = trial.dag.entry, trial.register(type_, plain)
        node = trial.dag.node(op, CHAIN, *operands, attr=Branch((3, 5), condition))
        expected = [runner.state(node).successor(node) for runner in trial.runners]
        assert trial.numbers(trial.terms.effects(node).successor) == expected
