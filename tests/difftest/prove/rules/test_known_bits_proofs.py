"""What the analyses say is proved, and an analysis that says too much is refuted."""

from dataclasses import replace

import pytest

import dagsim
from dag import known_bits, ops
from dag.attributes import Register
from dag.graph import Dag
from dag.types import i8, i32
from dagsim.api.prove_rules import MEANINGS
from dagsim.targets import choose
from difftest.prove.rules.known_bits import AnalysisProver
from difftest.prove.rules.outcomes import PROVED, Attempts
from ir.values import Module
from x86.nodes import VPCMOV


def node_of(op, type_, *masks):
    dag = Dag(choose(dagsim.TargetFlags(), Module("")).target)
    registers = (dag.node(ops.COPY_FROM_REG, type_, dag.entry, attr=Register(n)) for n in (0, 1))
    return dag.intern(op, type_, tuple(x & mask for x, mask in zip(registers, masks)), None)


def prover():
    return AnalysisProver(MEANINGS, Attempts(300_000), Attempts(300_000))


@pytest.mark.parametrize("op", [ops.ADD, ops.XOR, ops.UMIN], ids=str)
def test_a_transfer_function_is_proved_for_all_claims(op):
    assert list(prover().of_operation(node_of(op, i8, -1, -1))) == [PROVED]


def test_a_bitwise_choice_does_not_keep_sign_bits():
    node = node_of(ops.AND, i8, -1, -1)
    choice = node.dag.intern(VPCMOV, i8, (node, *node.operands), None)
    assert list(prover().of_operation(choice)) == [PROVED]


@pytest.mark.parametrize("op", ops.SHIFTS, ids=str)
def test_a_shift_by_any_known_amount_is_proved_for_all_claims(op):
    """The whole function loops over the amounts, which has too many branches."""

    def known(node, a, amount):
        by = getattr(known_bits, f"{op}_by")
        return (
            by(a, amount.one) if amount.is_constant and amount.one < 8 else known_bits.KnownBits(8)
        )

    assert list(prover().of_operation(node_of(replace(op, known=known), i8, -1, -1))) == [PROVED]


@pytest.mark.parametrize("op", [ops.MUL, ops.SHL, ops.SRA, ops.UREM, ops.ABDS], ids=str)
def test_an_instance_is_proved(op):
    assert list(prover().of_node(node_of(op, i32.with_lanes(2), 0xFF0, 7))) == [PROVED]


def without_carry(node, a, b):
    return known_bits.between(a.bits, 0, max(a.umax, b.umax))


def with_all_sign_bits(node, a, b):
    return known_bits.add(a, b)._replace(copies=min(a.sign_bits, b.sign_bits))


WRONG = [
    replace(ops.ADD, known=without_carry),
    replace(ops.ADD, known=with_all_sign_bits),
    replace(ops.SHL, known=None, is_safe=lambda node, a, amount: amount.umax <= 15),
]


@pytest.mark.parametrize("op", WRONG)
def test_a_wrong_transfer_function_is_refuted_though_the_instance_is_right(op):
    node = node_of(op, i8, 0x70, 0x07) if op.known is not without_carry else node_of(op, i8, 4, 1)
    assert list(prover().of_node(node)) == [PROVED]
    [outcome] = prover().of_operation(node)
    assert "is said" in outcome.counterexample


@pytest.mark.parametrize("op", WRONG)
def test_a_wrong_instance_is_refuted(op):
    [outcome] = prover().of_node(node_of(op, i8, 0x0F, 0x0F))
    assert "are not as they are said to be" in outcome.counterexample
