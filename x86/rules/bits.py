"""Counting and reversing bits."""

from __future__ import annotations

from collections.abc import Callable

from dag import ops
from dag.analysis.value_tracking import known_bits
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import FLAGS, i32, i64, next_power_of_two
from x86 import nodes
from x86.registers import XMM

rules = Rules()


def _by_nibbles(
    x: Node, low: Callable[[int], int], high: Callable[[int], int]
) -> tuple[Node, Node]:
    """Looks up both nibbles of each byte."""
    dag, bytes_ = x.dag, x.dag.freeze(x).recut(8)
    tables = (
        dag.constant(bytes_.type, (f(i % 16) for i in range(bytes_.type.lanes)))
        for f in (low, high)
    )
    first, second = (
        dag.apply(nodes.PSHUFB, t, n) for t, n in zip(tables, (bytes_ & 15, bytes_ >> 4))
    )
    return first, second


@rules.on(ops.CTPOP, at=Stage.LOWER)
def count_bits_in_bytes(dag: Dag, node: Node) -> Node | None:
    """ctpop of a vector → a count for each byte, by table with SSSE3, and sums of those."""
    [x], bits = node.operands, node.type.bits
    if not node.type.is_vector:
        return None
    if bits == 8:
        if "ssse3" in dag.features:
            low, high = _by_nibbles(x, int.bit_count, int.bit_count)
            return low + high
        # The even bits are there twice, so the average halves only the odd ones.
        pairs = dag.apply(ops.AVGCEILU, x, x & 0x55)
        nibbles = (pairs & 0x33) + (pairs >> 2 & 0x33)
        return nibbles + (nibbles >> 4) & 15
    counts = dag.apply(ops.CTPOP, x.recut(8))
    if "xop" in dag.features and x.type.size == XMM:
        return dag.node(nodes.VPHADDU, node.type, counts)
    if bits == 64 and "ssse3" in dag.features:
        # psadbw can add the two nibbles too, if the count of one is negated.
        sides = _by_nibbles(x, lambda n: 4 + n.bit_count(), lambda n: 4 - n.bit_count())
        return dag.apply(ops.ASSERT_ZEXT, dag.node(nodes.PSADBW, node.type, *sides), attr=7)
    if bits == 64:
        return dag.node(nodes.PSADBW, node.type, counts, dag.constant(counts.type, 0))
    if "ssse3" in dag.features:
        words = dag.node(nodes.VPMADDUBSW, x.type.recut(16), counts, dag.constant(counts.type, 1))
    else:
        words = counts.recut(16) * 0x0101 >> 8
    return (
        words
        if bits == 16
        else dag.node(nodes.VPMADDWD, x.type, words, dag.constant(words.type, 1))
    )


@rules.on(ops.CTLZ, at=Stage.LOWER)
def count_leading_zeros_by_table(dag: Dag, node: Node) -> Node | None:
    """ctlz of a vector → a table for each byte, and then the first byte that is not zero."""
    [x] = node.operands
    if not node.type.is_vector or "ssse3" not in dag.features:
        return None
    bits = node.type.bits

    def leading(base: int) -> Callable[[int], int]:
        """A zero nibble counts as the whole lane, so that the least count is the right one."""
        return lambda nibble: base - nibble.bit_length() if nibble else bits

    low, high = _by_nibbles(x, leading(8), leading(4))
    counts = dag.apply(ops.UMIN, low, high)
    width = bits // 8
    counts += dag.constant(
        counts.type, (8 * (width - 1 - byte % width) for byte in range(counts.type.lanes))
    )
    for step in reversed(range(width.bit_length() - 1)):
        counts = dag.apply(ops.UMIN, counts, (counts.bitcast(node.type) >> (8 << step)).recut(8))
    return counts.bitcast(node.type)


@rules.on(ops.CTLZ, ops.CTTZ, at=Stage.LOWER)
def count_zeros_by_scanning(dag: Dag, node: Node) -> Node | None:
    """Scalar ctlz and cttz → bsr and bsf, which leave their destination alone for zero."""
    [x], bits = node.operands, node.type.bits
    if node.type.is_vector:
        return None
    if node.op is ops.CTTZ:
        return dag.apply(nodes.BSF, dag.constant(x.type, bits), x)
    return dag.apply(nodes.BSR, dag.constant(x.type, 2 * bits - 1), x) ^ bits - 1


def _reversed_nibble(nibble: int) -> int:
    return int(f"{nibble:04b}"[::-1], 2)


@rules.on(ops.BITREVERSE, at=Stage.LOWER)
def reverse_bits_by_table(dag: Dag, node: Node) -> Node | None:
    """bitreverse of a vector → vpperm with XOP, or a table for each nibble with SSSE3."""
    [x] = node.operands
    if not node.type.is_vector:
        return None
    if "xop" in dag.features:
        bytes_ = x.recut(8)
        selectors = dag.constant(
            bytes_.type, (0x40 | byte ^ x.type.bits // 8 - 1 for byte in range(16))
        )
        return dag.apply(nodes.VPPERM, dag.freeze(bytes_), dag.freeze(bytes_), selectors).bitcast(
            node.type
        )
    if node.type.bits > 8 or "ssse3" not in dag.features:
        return None
    low, high = _by_nibbles(x, lambda nibble: _reversed_nibble(nibble) << 4, _reversed_nibble)
    return low | high


@rules.on(ops.CTPOP, at=Stage.DEMANDED)
def parity_from_flag(dag: Dag, node: Node, demanded: int) -> Node | None:
    """The lowest bit of a scalar ctpop → the parity flag, of the bytes xored together."""
    [x] = node.operands
    if demanded != 1 or node.type not in (i32, i64) or "popcnt" in dag.features:
        return None
    width = next_power_of_two(max(8, known_bits(x).umax.bit_length()))
    while width > 16:
        width //= 2
        x ^= x >> width
    flags = dag.node(nodes.PARITY_OF, FLAGS, dag.resize(x, 32), attr=width)
    return dag.resize(
        dag.node(nodes.SETCC_BYTE, i32, flags, attr="np"), node.type.bits, ops.ANY_EXTEND
    )
