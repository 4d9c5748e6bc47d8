"""GFNI, VNNI and IFMA, which have forms both with EVEX and without."""

from __future__ import annotations

from functools import cache, reduce
from operator import xor

import bv
from bv import Term
from difftest.isa.x86.step import Definitions, Step
from difftest.isa.x86.vectors import by_lanes

define = Definitions()

_POLYNOMIAL = 0x11B
"""Of the field that AES uses."""


@define("vpdp{busd,wssd}{,s}")
@by_lanes(3, lane=32)
def dot_product(step: Step, total: Term, a: Term, b: Term) -> Term:
    """A sum that saturates does so once, at the end."""
    is_words, saturates = step.name[3] == "w", step.name.endswith("ds")
    columns = zip(*(bv.lanes(each, 16 if is_words else 8) for each in (a, b)))
    terms = [total, *(bv.extend(x, 32, is_words) * bv.sext(y, 32) for x, y in columns)]
    if not saturates:
        return bv.total(terms)
    return bv.saturate(bv.total(bv.sext(each, 64) for each in terms), 32, True, True)


@define("vpmadd52{l,h}uq")
@by_lanes(3)
def multiply_52_bits(step: Step, total: Term, a: Term, b: Term) -> Term:
    product = bv.zext(a[:52], 128) * bv.zext(b[:52], 128)
    return total + bv.zext(product[:52] if step.name[-3] == "l" else product[52:104], 64)


@define("v?gf2p8mulb")
@by_lanes(2)
def multiply_in_field(step: Step, a: Term, b: Term) -> Term:
    product = a & 0
    for bit in bv.lanes(b, 1):
        product ^= a & bv.repeat(bit, 8)
        a = a << 1 ^ bv.repeat(a[7], 8) & _POLYNOMIAL & 0xFF
    return product


@cache
def _inverses() -> list[Term]:
    """The powers of 3 are all of the field but zero, which stays as it is."""
    powers = [1]
    while len(powers) < 255:
        tripled = powers[-1] ^ powers[-1] << 1
        powers.append(tripled ^ _POLYNOMIAL if tripled >> 8 else tripled)
    inverses = {x: powers[-n] for n, x in enumerate(powers)}
    return [bv.constant(inverses.get(x, 0), 8) for x in range(256)]


@define("v?gf2p8affine{,inv}qb")
@by_lanes(2, lane=64)
def transform(step: Step, values: Term, matrix: Term) -> Term:
    """The last byte of the matrix gives the first bit of each result."""
    rows, results = bv.lanes(matrix, 8)[::-1], []
    columns = [bv.concat(row[n] for row in rows) for n in range(8)]
    for x in bv.lanes(values, 8):
        bits = bv.lanes(bv.pick(x, _inverses()) if "inv" in step.name else x, 1)
        if matrix.value is None:
            parts = (column & bv.repeat(bit, 8) for column, bit in zip(columns, bits))
            results.append(reduce(xor, parts) ^ step.immediate)
        else:
            # Bit by bit, a shift or a reversal comes out as the term that IR has.
            sums = (reduce(xor, (row[n] & bit for n, bit in enumerate(bits))) for row in rows)
            results.append(bv.concat(sums) ^ step.immediate)
    return bv.concat(results)
