"""The values that a function's promises leave to an argument or a load, and how to get there."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from bv.arrays import Array, dtype_of, ones, sign_bit, wrap
from ir.intervals import pairs

Spans = tuple[tuple[int, int], ...]
"""Each has the first and the last of a run of unsigned values."""


@dataclass(frozen=True)
class Allowed:
    width: int
    spans: Spans
    modulus: int = 1
    residue: int = 0
    mask: int = 0
    """The bits that are known."""
    pattern: int = 0

    @staticmethod
    def anything(width: int) -> Allowed:
        return Allowed(width, ((0, ones(width)),))

    def within(self, spans: Spans) -> Allowed:
        both = ((max(a, c), min(b, d)) for a, b in self.spans for c, d in spans)
        return replace(self, spans=tuple(sorted((low, high) for low, high in both if low <= high)))

    def with_bits(self, mask: int, pattern: int) -> Allowed:
        return replace(self, mask=self.mask | mask, pattern=self.pattern & ~mask | pattern & mask)

    def with_residue(self, modulus: int, residue: int) -> Allowed:
        if modulus.bit_count() == 1:
            return self.with_bits(modulus - 1, residue)
        common = math.lcm(modulus, self.modulus)
        is_shared = residue == self.residue == 0 and common <= ones(self.width)
        return replace(self, modulus=common if is_shared else modulus, residue=residue)

    def __and__(self, other: Allowed) -> Allowed:
        both = self.within(other.spans).with_bits(other.mask, other.pattern)
        return both.with_residue(other.modulus, other.residue)

    @property
    def step(self) -> int:
        """The least distance between two values."""
        return math.lcm(self.modulus, ~self.mask & self.mask + 1)

    @property
    def least(self) -> int:
        return self.spans[0][0] if self.spans else 0

    def has(self, bits: Array) -> Array:
        inside = np.zeros(bits.shape, bool)
        for low, high in self.spans:
            inside |= (bits >= low) & (bits <= high)
        return inside & (bits % self.modulus == self.residue) & (bits & self.mask == self.pattern)

    def nearest(self, number: int) -> int:
        """At or below the number if there is one. It stays as it is if none is found."""
        below = [min(high, number) for low, high in self.spans if low <= number]
        found = self._rounded(np.array([max(below, default=self.least)], dtype_of(self.width)))
        return int(found[0]) if self.has(found)[0] else number

    def mended(self, bits: Array, rng: np.random.Generator) -> Array:
        """Lanes that are allowed stay. Of the others, the small ones land near the start of a span,
        which suits a count, and a few land on its very ends."""
        wrong = ~self.has(bits)
        if not self.spans or not wrong.any():
            return bits
        lanes = bits[wrong]
        sizes = np.minimum(lanes, wrap(-lanes, self.width))
        choices, luck = rng.integers(0, len(self.spans), len(lanes)), rng.random(len(lanes))
        for number, (low, high) in enumerate(self.spans):
            # Negative numbers are small at the top of their span.
            offsets = sizes % (high - low + 1) if high - low < ones(self.width) else sizes
            is_negative = low >= sign_bit(self.width) and high == ones(self.width)
            moved = high - offsets if is_negative else low + offsets
            moved[luck < 0.1], moved[luck < 0.04] = high, low
            is_outside = ~replace(Allowed.anything(self.width), spans=self.spans).has(lanes)
            lanes = np.where(is_outside & (choices == number), moved, lanes)
        bits = bits.copy()
        bits[wrong] = self._rounded(lanes)
        return bits

    def _rounded(self, lanes: Array) -> Array:
        """Down, or else up, to have the residue and the known bits."""
        step = self.step
        if step > ones(self.width):
            return lanes & (ones(self.width) ^ self.mask) | self.pattern
        residues = range(self.residue, step, self.modulus)[:4096]
        low_bits = step // math.gcd(step, self.modulus) - 1
        residue = next((x for x in residues if not (x ^ self.pattern) & low_bits), self.residue)
        down: Array = wrap(lanes - lanes % step + residue, self.width)
        down = np.where(down > lanes, wrap(down - step, self.width), down)
        down, up = (
            each & (ones(self.width) ^ self.mask) | self.pattern
            for each in (down, wrap(down + step, self.width))
        )
        return np.where(self.has(down) & (down <= lanes), down, np.where(self.has(up), up, down))


def spans_of(bounds: tuple[int, ...], width: int) -> Spans:
    """From half-open intervals that may wrap, as `range` has them."""
    found = []
    for start, stop in pairs(bounds):
        low, high = start & ones(width), stop - 1 & ones(width)
        found += [(low, high)] if low <= high else [(0, high), (low, ones(width))]
    return tuple(found)


def integers_where(predicate: str, constant: int, width: int, added: int = 0) -> Spans:
    """Those for which `icmp predicate (x + added), constant` is true."""
    first = sign_bit(width) if predicate[0] == "s" else 0
    start, stop = {
        "eq": (constant, constant + 1),
        "ne": (constant + 1, constant),
        "lt": (first, constant),
        "le": (first, constant + 1),
        "gt": (constant + 1, first),
        "ge": (constant, first),
    }[predicate[-2:]]
    is_empty = predicate[-1] == "t" and (start - stop) & ones(width) == 0
    return () if is_empty else spans_of((start - added, stop - added), width)


def floats_where(predicate: str, constant: int, width: int, of_size: bool = False) -> Spans:
    """Likewise for `fcmp`, of x or else `of_size`, its absolute value. NaNs are at each end."""
    sign, infinity = sign_bit(width), int(np.array(np.inf, f"f{width // 8}").view(f"u{width // 8}"))
    rank = -(constant - sign) if constant >= sign else constant
    runs = {
        "eq": [(rank, rank)],
        "ne": [(-infinity, rank - 1), (rank + 1, infinity)],
        "lt": [(-infinity, rank - 1)],
        "le": [(-infinity, rank)],
        "gt": [(rank + 1, infinity)],
        "ge": [(rank, infinity)],
        "rd": [(-infinity, infinity)],
    }.get(predicate[1:], [])
    runs += [(infinity + 1, sign - 1), (1 - sign, -infinity - 1)] * (predicate[0] == "u")
    positive = [(max(low, 0), high) for low, high in runs if high >= 0]
    negative = positive if of_size else [(max(-b, 0), -a) for a, b in runs if a <= 0]
    return (*positive, *((sign + low, sign + high) for low, high in negative))
