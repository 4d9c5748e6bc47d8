"""Carry-less multiplication: of polynomials whose coefficients are bits."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce
from itertools import count

from dag.analysis.value_tracking import known_bits
from dag.node import ZERO, Node, Op
from dag.types import ones

ETHERNET, CASTAGNOLI = 0xEDB88320, 0x82F63B78
"""The polynomials of CRC-32 and CRC-32C, with their bits reversed."""
LongProduct = Callable[[Node, Node, int], Node]
"""From two vectors of two words, and a lane, to the whole product of the words in that lane."""


def product(a: int, b: int) -> int:
    return reduce(operator.xor, (a * (b & 1 << bit) for bit in range(b.bit_length())), 0)


def checksum(polynomial: int, start: int, data: int, bits: int) -> int:
    state = start & ones(32) ^ data & ones(bits)
    for _ in range(bits):
        state = state >> 1 ^ (state & 1) * polynomial
    return state


def long_product(name: str, choice: Callable[[Node], tuple[int, int]]) -> Op:
    """Declares the product of one word from each operand's pair, which fills a pair."""

    def reads(node: Node, lane: int) -> list[tuple[int, int]]:
        words = [(index, lane & ~1 | word) for index, word in enumerate(choice(node))]
        # A lane's function is not told its place, so an upper half reads them twice.
        return words * (1 + lane % 2)

    return Op(name, lambda n, a, b, *again: product(a, b) >> 64 * bool(again), reads=reads)


def by_multiplying(a: Node, b: Node) -> Node:
    """Ordinary products of every nth bit, where n leaves room for the carries between them."""
    bits = a.type.bits
    gap = next(n for n in count(1) if (bits - 1) // n < 1 << n)
    combs = [sum(1 << bit for bit in range(first, bits, gap)) for first in range(gap)]
    sums = (
        reduce(operator.xor, ((a & combs[i]) * (b & combs[place - i]) for i in range(gap)))
        for place in range(gap)
    )
    return reduce(Node.__or__, map(Node.__and__, sums, combs))


def by_words(multiply: LongProduct, a: Node, b: Node) -> Node | None:
    """With an instruction for 64 bits, unless the lanes are too many or too wide for that."""
    dag, type_ = a.dag, a.type
    if not type_.is_vector and 64 < type_.bits <= 128:
        return dag.resize(_of_two_words(multiply, a, b), type_.bits)
    if type_.bits > 64 or (type_.is_vector and type_.bits <= 16):
        return None
    x, y = (dag.resize(v if type_.is_vector else dag.splat(v, 1), 64) for v in (a, b))
    products = [
        multiply(dag.subvector(x, lane & ~1, 2), dag.subvector(y, lane & ~1, 2), lane & 1)
        for lane in range(type_.lanes)
    ]
    low = dag.shuffle(x.type, [(each, 0) for each in products])
    return dag.resize(low if type_.is_vector else dag.extract(low, 0), type_.bits)


def _of_two_words(multiply: LongProduct, a: Node, b: Node) -> Node:
    dag = a.dag
    if all(known_bits(v).fits_unsigned(64) for v in (a, b)):
        x, y = (dag.subvector(dag.splat(dag.resize(v, 64), 1), 0, 2) for v in (a, b))
        result = multiply(x, y, 0)
    else:
        x, y = (dag.resize(v, 128).recut(64) for v in (a, b))
        crossed = dag.permute([y], (1, 0))
        middle = multiply(x, crossed, 0) ^ multiply(x, crossed, 1)
        result = multiply(x, y, 0) ^ dag.permute([middle], (ZERO, 0))
    return result.bitcast(a.type.with_bits(128))
