"""Known bits and sign bits, against every value that they allow, at a small width."""

import random
from itertools import product

import pytest

import dagsim
from dag import known_bits as known
from dag import ops
from dag.analysis.value_tracking import is_never_poison, known_bits, known_masks, sign_bits
from dag.attributes import Register
from dag.eval.evaluate import evaluate
from dag.graph import Dag
from dag.known_bits import KnownBits
from dag.node import UNDEF, ZERO, Bits, Node, Op
from dag.types import i8, i16, i32, i64, integer, signed
from dagsim.targets import choose
from ir.values import Module
from x86 import nodes

BITS = 4
NARROWING = (ops.TRUNCATE, ops.TRUNCATE_SSAT_S, ops.TRUNCATE_SSAT_U, ops.TRUNCATE_USAT_U)
WITH_WIDTH = (ops.SIGN_EXTEND_INREG, ops.ASSERT_ZEXT, ops.ASSERT_SEXT)
COPIES = (ops.BUILD_VECTOR, ops.EXTRACT, ops.INSERT)
UNARY = (ops.ABS, ops.CTPOP, ops.CTLZ, ops.CTTZ, ops.BITREVERSE, ops.BSWAP)
CONDITIONS = "eq ne ult ule ugt uge slt sle sgt sge".split()
COVERED = [op for op in vars(ops).values() if isinstance(op, Op) and op.known]


def count_sign_bits(value, bits):
    number = signed(value, bits)
    return bits - max(number, ~number).bit_length()


def allows(claim, value):
    fits = not value & claim.zero and value & claim.one == claim.one
    return fits and count_sign_bits(value, claim.bits) >= claim.sign_bits


def every_claim(bits):
    """With the values that each allows. Claims that allow the same values count once."""
    claims = {}
    for copies, zero, one in product(range(1, bits + 1), range(1 << bits), range(1 << bits)):
        claim = KnownBits(bits, zero, one, copies)
        values = tuple(value for value in range(1 << bits) if allows(claim, value))
        if values:
            claims.setdefault(values, claim)
    return [(claim, values) for values, claim in claims.items()]


def cases(op):
    """The widths of the lanes that it reads, the type of its result, and its attribute."""
    lane = integer(BITS)
    if op is ops.BSWAP:
        return []
    if op in NARROWING + ops.EXTENSIONS + COPIES:
        widths = [2, 3] * (op not in ops.EXTENSIONS) + [6] * (op not in NARROWING)
        return [([BITS], integer(width), None) for width in widths]
    if op in WITH_WIDTH:
        return [([BITS], lane, width) for width in range(1, BITS)]
    if op is ops.SETCC:
        return [([3, 3], type_, c) for c in CONDITIONS for type_ in (lane, lane.with_lanes(1))]
    if op.selects:
        return [([2, 3, 3], integer(3), None)]
    if op is ops.SIGN_MASK:
        return [([2, 2, 2], lane, None)]
    return [([BITS] * (1 if op in UNARY else 2), lane, None)]


def made_up(op, widths, type_, attr):
    operands = tuple(Node(None, ops.ENTRY, integer(width), (), None, 0) for width in widths)
    return Node(None, op, type_, operands, attr, 0)


def outcomes(op):
    for widths, type_, attr in cases(op):
        node = made_up(op, widths, type_, attr)
        results = {x: op.lane(node, *x) for x in product(*(range(1 << width) for width in widths))}
        for operands in product(*map(every_claim, widths)):
            claims, allowed = zip(*operands)
            values = {results[x] for x in product(*allowed)}
            yield (
                node,
                claims,
                {None if value is None else value & type_.lane_mask for value in values},
            )


@pytest.mark.parametrize("op", [op for op in COVERED if op is not ops.BSWAP], ids=str)
def test_claims_hold_for_every_value(op):
    tried = 0
    for node, claims, values in outcomes(op):
        claim = op.known(node, *claims)
        assert all(allows(claim, value) for value in values - {None}), (node.attr, claims, claim)
        assert None not in values or not op.is_safe(node, *claims)
        tried += 1
    assert tried > 50


@pytest.mark.parametrize(
    "op", [*ops.LOGIC, ops.ADD, ops.SUB, ops.ZERO_EXTEND, ops.TRUNCATE], ids=str
)
def test_known_bits_are_as_precise_as_can_be(op):
    for node, claims, values in outcomes(op):
        if all(claim.copies == 1 for claim in claims):
            best = [known.constant(node.type.bits, value) for value in values]
            shared = best[0]
            for other in best:
                shared = known.either(shared, other)
            assert op.known(node, *claims)[:3] == shared[:3]


def test_a_byte_swap_moves_each_known_bit():
    node = made_up(ops.BSWAP, [16], i16, None)
    for bit in range(16):
        assert ops.BSWAP.known(node, KnownBits(16, 1 << bit, 1 << (bit + 1) % 16)) == KnownBits(
            16, 1 << (bit ^ 8), 1 << ((bit + 1) % 16 ^ 8)
        )


@pytest.mark.parametrize(
    "op", [op for op in COVERED if op.demands and op is not ops.BSWAP], ids=str
)
def test_bits_that_are_not_demanded_change_nothing(op):
    for widths, type_, attr in cases(op):
        node = made_up(op, widths, type_, attr)
        for demanded in range(1, 1 << type_.bits):
            masks = [
                op.demands(node, min(i, 0) if op.reads else i, demanded) for i in range(len(widths))
            ]
            for lanes in product(*(range(1 << width) for width in widths)):
                cleared = [lane & mask for lane, mask in zip(lanes, masks)]
                assert not (op.lane(node, *lanes) ^ op.lane(node, *cleared)) & demanded


def partly_known(dag, type_, generator, number):
    """A register under masks and a shift, so that much is known about it."""
    whole = type_.integer
    value = dag.node(ops.COPY_FROM_REG, whole, dag.entry, attr=Register(number))
    value = value.sra(generator.randrange(whole.bits))
    kept = [
        generator.choice([-1, 7, 255, generator.getrandbits(whole.bits)])
        for _ in range(whole.lanes)
    ]
    return (value & dag.constant(whole, kept)).bitcast(type_)


def value_of(node, registers):
    if node.op is ops.COPY_FROM_REG:
        return Bits(registers[node.attr.name] & node.type.mask)
    if node.op is ops.CONSTANT:
        return node.attr
    return evaluate(node, [value_of(operand, registers) for operand in node.operands])


def assert_facts_hold(node, generator):
    zero, one, alike, poison, _ = known_masks(node)
    for _ in range(8):
        value, _, is_poison = value_of(node, [generator.getrandbits(256) for _ in range(3)])
        assert not is_poison & ~poison
        assert not (value & zero | ~value & one) & ~is_poison
        assert not (value ^ value >> 1) & alike & ~(is_poison | is_poison >> 1)


@pytest.fixture
def dag():
    return Dag(choose(dagsim.TargetFlags(), Module("")).target)


def test_facts_hold_across_shuffles_and_bitcasts(dag):
    generator = random.Random(1)
    for _ in range(300):
        node = partly_known(dag, generator.choice([i8, i16, i32]).with_size(64), generator, 0)
        for _ in range(3):
            node = node.recut(generator.choice([8, 16, 32]))
            lanes = [*range(node.type.lanes)] * 3 + [ZERO, UNDEF]
            node = dag.permute([node], generator.choices(lanes, k=node.type.lanes))
            other = partly_known(dag, node.type, generator, 1)
            node = dag.apply(generator.choice([ops.AND, ops.XOR, ops.ADD, ops.SRA]), node, other)
            assert_facts_hold(node, generator)


X86_CASES = [
    *[(op, [i64, i64], i64) for op in (nodes.PMULUDQ, nodes.PMULDQ)],
    (nodes.VPMADDWD, [i16, i16], i32),
    (nodes.PSADBW, [i8, i8], i64),
    *[(op, [i16, i16], i8) for op in (nodes.PACKSS, nodes.PACKUS)],
    *[(op, [i16, i16], i16) for op in (nodes.HADD, nodes.HSUB, nodes.HADDS, nodes.HSUBS)],
    *[(op, [i32, i64], i32) for op in nodes.SHIFT_ALL_BY.values()],
    *[(op, [i32, i32], i32) for op in nodes.SHIFT_EACH_BY.values()],
    (nodes.BLENDV, [i8, i8, i8], i8),
]


@pytest.mark.parametrize(("op", "operands", "result"), X86_CASES, ids=str)
def test_facts_hold_for_nodes_of_fixed_width(dag, op, operands, result):
    generator = random.Random(2)
    for _ in range(40):
        values = [partly_known(dag, x.with_size(128), generator, i) for i, x in enumerate(operands)]
        assert_facts_hold(dag.node(op, result.with_size(128), *values), generator)


def test_queries_heed_the_demanded_lanes(dag):
    x = dag.node(ops.COPY_FROM_REG, i32.with_lanes(4), dag.entry, attr=Register(0))
    shifted = x.sra(dag.constant(x.type, [31, 24, 0, 8])) & dag.constant(x.type, [-1, -1, 255, -1])
    assert [sign_bits(shifted, [lane]) for lane in range(4)] == [32, 25, 24, 9]
    assert sign_bits(shifted) == 9
    assert known_bits(shifted, [2]).zero == 0xFFFFFF00
    assert known_bits(shifted).zero == 0


def test_known_bits_pass_a_freeze_only_where_nothing_is_poison(dag):
    x = dag.node(ops.COPY_FROM_REG, i32, dag.entry, attr=Register(0))
    asserted, masked = dag.apply(ops.ASSERT_ZEXT, x, attr=8), x & 255
    assert known_bits(asserted).fits_unsigned(8) and not is_never_poison(asserted)
    assert known_bits(dag.apply(ops.FREEZE, asserted)).zero == 0
    assert is_never_poison(masked) and known_bits(dag.apply(ops.FREEZE, masked)).fits_unsigned(8)
