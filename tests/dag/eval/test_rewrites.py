"""Rules that are hard to judge, each with a slip that its author could have made."""

from functools import cache

import pytest

import dagsim
from aarch64.nodes import STORE_WAYS
from dag.attributes import Branch
from dag.types import CHAIN
from dagsim.driver.compiler import Compiler
from tests.dag.eval.judge import Judge

MODULE = """
%four = type { float, double, float, double }
declare %four @callee()
declare void @touch()

define void @branch(i32 %x, ptr %p) {
  %small = icmp ult i32 %x, 100
  br i1 %small, label %yes, label %no
yes:
  store i32 1, ptr %p
  ret void
no:
  ret void
}

define i32 @inverted(i32 %x) {
  %odd = trunc i32 %x to i1
  %even = xor i1 %odd, true
  br i1 %even, label %yes, label %no
yes:
  call void @touch()
  ret i32 1
no:
  ret i32 2
}

define i32 @decided(i32 %x) {
  %never = icmp ult i32 %x, 0
  br i1 %never, label %yes, label %no
yes:
  call void @touch()
  ret i32 1
no:
  ret i32 2
}

define void @interleaved(ptr %p, <4 x i32> %a, <4 x i32> %b) {
  %both = shufflevector <4 x i32> %a, <4 x i32> %b,
                        <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 2, i32 6, i32 3, i32 7>
  store <8 x i32> %both, ptr %p
  ret void
}

define void @dead(ptr %p) {
  call void @touch()
  store i32 poison, ptr %p
  ret void
}

define double @wide(i128 %x) {
  %real = uitofp i128 %x to double
  ret double %real
}

define double @receives() {
  %all = call %four @callee()
  %last = extractvalue %four %all, 3
  ret double %last
}

define %four @returns(float %x, double %y) {
  %third = insertvalue %four zeroinitializer, float %x, 2
  %all = insertvalue %four %third, double %y, 3
  ret %four %all
}
"""


def with_attr(node, attr):
    return node.dag.node(node.op, node.type, *node.operands, attr=attr)


def with_operand(node, index, operand):
    operands = list(node.operands)
    operands[index] = operand
    return node.dag.rebuild(node, operands)


def swapped_targets(_, after):
    return with_attr(after, after.attr._replace(targets=after.attr.targets[::-1]))


def with_condition(code):
    return lambda _, after: with_attr(after, after.attr._replace(condition=code))


def other_target(before, after):
    return with_attr(after, Branch(tuple({*before.attr.targets} - {*after.attr.targets})))


def poison_condition(_, after):
    return with_operand(after, 1, after.dag.poison(after.operands[1].type))


def swapped_vectors(_, after):
    chain, first, second, address = after.operands
    return after.dag.node(STORE_WAYS[2], CHAIN, chain, second, first, address, attr=after.attr)


def without_last_effect(_, after):
    return after.operands[0]


def over_the_first_result(_, after):
    slot = after.operands[1].attr._replace(position=0)
    return with_operand(after, 1, after.dag.frame_index(slot))


def half_as_wide(_, after):
    return with_attr(after, after.attr._replace(bytes=after.attr.bytes // 2))


def from_the_other_slot(_, after):
    slot = after.operands[1].attr
    return with_operand(after, 1, after.dag.frame_index(slot._replace(position=slot.position ^ 8)))


def pushed_in_the_other_order(_, after):
    second_store = after.operands[0]
    first = second_store.operands[0]
    second = with_operand(after, 0, with_operand(second_store, 0, first.operands[0]))
    return with_operand(first, 0, second)


def unscaled(_, after):
    return after.operands[0]


SLIPS = [
    ("branch-on-flags", "sse2", "branch", swapped_targets, "goes to block"),
    ("branch-on-flags", "sse2", "branch", with_condition("l"), "goes to block"),
    ("branch-on-condition-code", "neon", "branch", swapped_targets, "goes to block"),
    ("branch-on-condition-code", "neon", "branch", with_condition("lt"), "goes to block"),
    ("branch-on-inverted", "sse2", "inverted", swapped_targets, "goes to block"),
    ("branch-on-inverted", "sse2", "inverted", poison_condition, "became poison"),
    ("decided-branch", "sse2", "decided", other_target, "goes to block"),
    ("store-interleaved", "neon", "interleaved", swapped_vectors, "at address"),
    ("dead-store", "sse2", "dead", without_last_effect, "the calls"),
    ("pop-x87-results", "sse2", "receives", without_last_effect, "of results"),
    ("pop-x87-results", "sse2", "receives", over_the_first_result, "of results"),
    ("pop-x87-results", "sse2", "receives", half_as_wide, "of results"),
    ("read-x87-result", "sse2", "receives", from_the_other_slot, "became"),
    ("return-on-x87-stack", "sse2", "returns", pushed_in_the_other_order, "in $st"),
    ("return-on-x87-stack", "sse2", "returns", half_as_wide, "in $st"),
    ("convert-from-wide-integer", "sse2", "wide", unscaled, "became"),
]


@cache
def rewrites_of(function, feature):
    rewrites, module = [], dagsim.parse_module(MODULE)
    options = dagsim.Options(dagsim.TargetFlags(features=feature))
    Compiler(module, options, rewrites.append).compile(module.functions[function])
    return rewrites


@pytest.mark.parametrize(("rule", "feature", "function", "slip", "message"), SLIPS)
def test_the_slip_is_reported_and_the_rule_is_not(rule, feature, function, slip, message):
    rewrites = rewrites_of(function, feature)
    judge, rewrite = Judge(rewrites), [each for each in rewrites if each.rule.name == rule][-1]
    assert judge.difference(rewrite) is None
    wrong = rewrite._replace(after=slip(rewrite.before, rewrite.after))
    assert message in (judge.difference(wrong) or "")
