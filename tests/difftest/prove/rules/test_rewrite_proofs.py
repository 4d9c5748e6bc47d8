"""Right rewrites are proved, and wrong ones never are."""

import math
from functools import cache
from pathlib import Path
from random import Random

import pytest

import dagsim
from dag import ops
from dag.analysis.pattern_match import splat_value
from dag.analysis.value_tracking import is_never_poison, known_bits
from dag.attributes import Access, Register
from dag.graph import Dag
from dag.known_bits import KnownMasks
from dag.node import UNDEF, ZERO, postorder
from dag.rules import Rewrite, Rule, Stage
from dag.types import CHAIN, f32, i8, i32, i64
from dagsim.api.prove_rules import MEANINGS
from dagsim.driver.compiler import Compiler
from dagsim.targets import choose
from difftest.prove.rules.outcomes import PROVED, TOO_HARD, Attempts
from difftest.prove.rules.rewrites import RewriteProver
from difftest.prove.rules.weakening import OPERAND
from ir.values import Module
from tests.dag.eval.judge import Judge
from tests.dag.eval.test_rewrites import SLIPS, rewrites_of

CODEGEN = Path(dagsim.__file__).parents[1] / "tests/codegen"


def outcomes(rewrite, work=100_000, **settings):
    return list(RewriteProver(MEANINGS, Attempts(work, math.inf)).prove(rewrite, **settings))


def verdict(before, after, demanded=-1):
    rule = Rule.step("made-up", verdict)
    [outcome] = outcomes(Rewrite(rule, before, after, demanded & before.type.mask))
    return "wrong" if outcome.counterexample else outcome.reason or "proved"


@pytest.fixture
def dag():
    return Dag(choose(dagsim.TargetFlags(), Module("")).target)


def registers(dag, *types):
    return [
        dag.node(ops.COPY_FROM_REG, x, dag.entry, attr=Register(n)) for n, x in enumerate(types)
    ]


def test_one_wrong_value_is_found(dag):
    [x] = registers(dag, i64)
    assert verdict(x + x, x << 1) == "proved"
    assert (
        verdict(x + x, dag.select(dag.compare("eq", x * 3, 0x1234_5678_9ABC), x, x << 1)) == "wrong"
    )


def test_only_the_demanded_bits_count(dag):
    [x] = registers(dag, i32)
    assert [verdict(x | 0x100, x, demanded) for demanded in (0xFF, 0x1FF)] == ["proved", "wrong"]


def test_poison_may_go_and_may_not_come(dag):
    x, y = registers(dag, i32, i32)
    assert (verdict(x << y, x << (y & 31)), verdict(x << (y & 31), x << y)) == ("proved", "wrong")


def test_undef_may_become_a_value_and_not_the_reverse(dag):
    [x] = registers(dag, i8)
    loose, exact = dag.resize(x, 32, ops.ANY_EXTEND), dag.resize(x, 32)
    assert (verdict(loose, exact), verdict(exact, loose)) == ("proved", "wrong")
    assert verdict(loose, dag.poison(i32)) == "wrong"


def test_arithmetic_on_undef_does_not_allow_everything(dag):
    x, y = registers(dag, i8, i32)
    assert verdict(dag.resize(x, 32, ops.ANY_EXTEND) + 1, y) != "proved"


def test_each_use_of_undef_may_differ(dag):
    undef = dag.undef(i32)
    pair = dag.intern(ops.BUILD_VECTOR, i32.with_lanes(2), (undef, undef), None)
    zero = dag.intern(ops.FREEZE, i32, (dag.constant(i32, 0),), None)
    assert verdict(zero, dag.extract(pair, 0) - dag.extract(pair, 1)) != "proved"


def test_the_users_of_a_freeze_see_one_value(dag):
    x, y = registers(dag, i32, i32)
    frozen, masked = dag.freeze(x << y), x << (y & 31)
    assert verdict(frozen, masked) == "proved"
    assert verdict(frozen + 1, masked + 1) != "proved"


def test_known_zeros_do_not_stand_in_for_a_zero_in_a_mask(dag):
    [x] = registers(dag, i32.with_lanes(1))
    for source, expected in ((x & 255, "proved"), (dag.apply(ops.ASSERT_ZEXT, x, attr=8), "wrong")):
        bytes_ = source.recut(8)
        assert verdict(dag.permute([bytes_], (0, ZERO, UNDEF, ZERO)), bytes_) == expected


def test_sign_bits_hold_in_a_lane_whose_neighbour_is_poison(dag):
    known = KnownMasks(alike=2**63 - 1, poison=2**64 - 1)
    x = dag.intern(OPERAND, i32.with_lanes(2), (), known)
    x.known_masks = known
    assert verdict(x.sra(31), x) == "proved"


def test_arithmetic_may_give_any_nan_and_a_move_may_not(dag):
    [x] = registers(dag, f32)
    product, twice = (
        dag.apply(ops.FMUL, x, dag.real(f32, 1)),
        dag.apply(ops.FNEG, dag.apply(ops.FNEG, x)),
    )
    assert verdict(product, x) == "proved"
    assert verdict(twice, product) != "proved"
    assert verdict(dag.apply(ops.FADD, x, dag.real(f32, 0)), x) == "wrong"


def test_pointers_may_overlap(dag):
    x, y, p, q = registers(dag, i32, i32, i64, i64)
    access = Access(4, 1)
    for other, expected in ((p + 4, "proved"), (p + 3, "wrong"), (q, "wrong")):
        chain = dag.store(dag.store(dag.entry, x, p, access), y, other, access)
        assert verdict(dag.load(i32, chain, p, access), x) == expected
        swapped = dag.store(dag.store(dag.entry, y, other, access), x, p, access)
        assert verdict(chain, swapped) == expected


def test_only_a_new_slot_may_be_written_at_will(dag):
    x, p = registers(dag, i32, i64)
    local, access = dag.stack_slot(4), Access(4, 1)
    old = dag.store(dag.store(dag.entry, x + 1, local, access), x, p, access)
    assert verdict(old, dag.store(old, x, dag.stack_slot(4), access)) == "proved"
    assert verdict(old, dag.store(old, x, local, access)) == "wrong"
    later = dag.store(old, x, p + 4, access)
    assert verdict(later, dag.store(dag.store(old, x, local, access), x, p + 4, access)) == "wrong"


def test_a_load_may_not_fault_where_the_old_one_did_not(dag):
    [p] = registers(dag, i64)

    def widened(align, new_align):
        old = dag.load(i64, dag.entry, p, Access(4, align))
        return verdict(old, dag.load(i64, dag.entry, p, Access(8, new_align)), 0xFFFF_FFFF)

    assert widened(8, 8) == "proved"
    assert "what memory is touched" in widened(4, 4)
    assert "an alignment" in widened(8, 16)


def test_floats_may_be_summed_in_any_order_but_each_once(dag):
    [v] = registers(dag, f32.with_lanes(4))
    total, (a, b, c, d) = (
        dag.node(ops.VECREDUCE, f32, v, attr=ops.FADD),
        (dag.extract(v, i) for i in range(4)),
    )

    def add(x, y):
        return dag.apply(ops.FADD, x, y)

    assert verdict(total, add(add(a, c), add(b, d))) == "proved"
    assert verdict(total, add(add(a, c), add(b, b))) != "proved"
    assert verdict(add(add(add(a, b), c), d), total) != "proved"


def test_a_hard_obligation_is_not_proved(dag):
    x, y = registers(dag, i64, i64)
    rewrite = Rewrite(
        Rule.step("", verdict), x * y, (x | y) * (x & y) + (x & ~y) * (~x & y), i64.mask
    )
    assert [each.reason for each in outcomes(rewrite, work=2000)] == [TOO_HARD]


def shift_of_byte(width):
    return lambda dag, node: (
        dag.constant(i32, 0) if known_bits(node.operands[0]).fits_unsigned(width) else None
    )


def zeros_from_source(asks):
    return lambda dag, node: (
        node.operands[0]
        if known_bits(node.operands[0], [1]).umax == 0
        and (is_never_poison(node.operands[0]) or not asks)
        else None
    )


@pytest.mark.parametrize(
    ("function", "is_right"),
    [
        (shift_of_byte(8), True),
        (shift_of_byte(9), False),
        (zeros_from_source(True), True),
        (zeros_from_source(False), False),
    ],
)
def test_a_rule_that_asks_too_little_is_refuted_by_a_case_that_it_gets_right(
    dag, function, is_right
):
    x, v = registers(dag, i32, i32.with_lanes(2))
    before = (x & 15) >> 8
    if "shift" not in function.__qualname__:
        before = dag.permute([v & dag.constant(v.type, [-1, 0])], (0, ZERO))
    rule = Rule("made-up", function, (), Stage.COMBINE, True)
    first, *weaker = outcomes(Rewrite(rule, before, function(dag, before), before.type.mask))
    assert first == PROVED
    assert any(each.counterexample for each in weaker) != is_right
    assert not any(each.reason for each in weaker)


def sign_by_shift(amounts, conditions):
    def rule(dag, node):
        x, y = node.operands
        fits = splat_value(y) in amounts and node.condition in conditions
        return x >> 31 if fits else None

    return rule


@pytest.mark.parametrize(
    ("amounts", "conditions", "is_right"),
    [([0], ["slt"], True), ([0, 1], ["slt"], False), ([0], ["slt", "sle"], False)],
)
def test_a_rule_that_matches_too_much_is_refuted_by_a_near_miss(dag, amounts, conditions, is_right):
    before, function = (
        dag.compare("slt", *registers(dag, i32), 0),
        sign_by_shift(amounts, conditions),
    )
    rule = Rule("made-up", function, (ops.SETCC,), Stage.COMBINE, True)
    prover = RewriteProver(MEANINGS, Attempts(100_000), varies=True)
    first, *others = prover.prove(Rewrite(rule, before, function(dag, before), i32.mask))
    assert first == PROVED and any(each.counterexample for each in others) != is_right


@pytest.mark.parametrize(("rule", "feature", "function", "slip", "_"), SLIPS)
def test_no_slip_in_a_chain_is_proved(rule, feature, function, slip, _):
    rewrite = [each for each in rewrites_of(function, feature) if each.rule.name == rule][-1]
    assert PROVED not in outcomes(rewrite._replace(after=slip(rewrite.before, rewrite.after)))


@cache
def fired(file, features):
    rewrites, module = [], dagsim.read_module(CODEGEN / file)
    compiler = Compiler(
        module, dagsim.Options(dagsim.TargetFlags(features=features)), rewrites.append
    )
    for function in compiler.functions():
        compiler.compile(function)
    return rewrites


def mutated(rewrite, random):
    """With one of the new nodes changed a little."""
    dag, old = rewrite.before.dag, set(postorder(rewrite.before))
    made = list(postorder(rewrite.after, old.__contains__))
    victim, done = random.choice(made or [None]), {}
    for node in made:
        operands, attr = tuple(done.get(x, x) for x in node.operands), node.attr
        if node is victim and node.op is ops.CONSTANT:
            flip = 1 << random.randrange(node.type.size)
            attr = attr._replace(value=attr.value ^ flip & ~attr.undef & ~attr.poison)
        elif node is victim and node.op is ops.SHUFFLE:
            attr = tuple(random.sample(attr, len(attr)))
        elif node is victim and len({x.type for x in operands}) == 1:
            operands = operands[1:] + operands[:1]
        done[node] = dag.intern(node.op, node.type, operands, attr)
    return rewrite._replace(after=done.get(rewrite.after, rewrite.after))


@pytest.mark.parametrize("features", ["sse2", "neon"])
def test_no_mutant_that_a_run_refutes_is_proved(features):
    random, rewrites = Random(0), fired("idioms.ll", features)
    judge, prover = Judge(rewrites), RewriteProver(MEANINGS, Attempts(20_000))
    mutants = (
        mutated(x, random) for x in random.sample(rewrites, 100) if x.before.type is not CHAIN
    )
    wrong = [each for each in mutants if judge.difference(each)]
    found = [outcome for each in wrong for outcome in prover.prove(each, weakens=False)]
    assert len(found) > 15 and PROVED not in found
    assert sum(bool(each.counterexample) for each in found) > 0.9 * len(found)
