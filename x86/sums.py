"""Terms of which only the total over all lanes is wanted, so that neighbours can be added early."""

from __future__ import annotations

from dag import ops
from dag.analysis.value_tracking import known_bits
from dag.combines.idioms import difference_of_extremes, form_absolute_difference
from dag.node import ZERO, Node
from dag.types import is_power_of_two
from x86 import nodes
from x86.registers import XMM, integer_size


def regrouped(terms: Node) -> Node | None:
    """Other lanes with the same total, if psadbw or pmaddwd makes them sooner."""
    type_ = terms.type
    if type_.bits not in (16, 32, 64) or type_.size < XMM or not is_power_of_two(type_.lanes):
        return None
    sums = _of_bytes(terms) or _of_products(terms)
    return sums and _padded(sums.recut(type_.bits), type_.size)


def _padded(vector: Node, size: int) -> Node:
    lanes = range(max(vector.type.lanes, size // vector.type.bits))
    return vector.dag.permute([vector], (i if i < vector.type.lanes else ZERO for i in lanes))


def _is_one_extension(terms: Node, bits: int) -> bool:
    """Whether one instruction makes them from lanes of so many bits. Then none is saved."""
    dag = terms.dag
    is_unpack = terms.op is ops.ZERO_EXTEND and terms.type.bits == 2 * bits
    return terms.type.size <= integer_size(dag.features) and (is_unpack or "sse4.1" in dag.features)


def _of_bytes(terms: Node) -> Node | None:
    dag, x = terms.dag, terms
    while x.op in (ops.ZERO_EXTEND, ops.ABS, ops.SUB):
        if x.op is ops.ZERO_EXTEND:
            [x] = x.operands
        elif found := (difference_of_extremes, form_absolute_difference)[x.op is ops.ABS](dag, x):
            x = found
        else:
            break
    if x.type.bits != 8:
        return None
    if x.op is ops.ABDU:
        a, b = x.operands
    elif terms.type.lanes > 2 and not _is_one_extension(terms, 8):
        a, b = x, dag.constant(x.type, 0)
    else:
        return None
    a, b = _padded(a, XMM), _padded(b, XMM)
    return dag.node(nodes.PSADBW, a.type.recut(64), a, b)


def _of_products(terms: Node) -> Node | None:
    dag = terms.dag
    if terms.op is ops.MUL:
        factors = terms.operands
    elif terms.op is ops.SIGN_EXTEND and terms.operands[0].type.bits == 16:
        factors = terms, dag.constant(terms.type, 1)
    else:
        return None
    if terms.type.bits != 32 or not all(map(_is_made_of_words, factors)):
        return None
    # With a factor that is not negative, pmaddwd serves as it is for lanes of 32 bits.
    if any(known_bits(x).is_non_negative for x in factors) and _is_one_extension(terms, 16):
        return None
    a, b = (_padded(dag.resize(factor, 16), XMM) for factor in factors)
    return dag.node(nodes.VPMADDWD, a.type.recut(32), a, b)


def _is_made_of_words(factor: Node) -> bool:
    """Whether it fits a word, and combining will do away with its truncation."""
    leaves = factor.operands if factor.op in (ops.ADD, ops.SUB) else [factor]
    is_free = all(leaf.op in (ops.CONSTANT, *ops.EXTENSIONS) for leaf in leaves)
    return is_free and known_bits(factor).fits_signed(16)
