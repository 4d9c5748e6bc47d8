"""Draws the lanes of arguments and of memory, and learns which styles are worth drawing."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache

import numpy as np

from bv.arrays import Array, dtype_of, ones, sign_bit, wrap
from difftest.inputs.allowed import Allowed
from difftest.inputs.interesting_values import POOL, Style, pools, random_bits, random_bytes
from difftest.inputs.usage import Usage
from ir.types import FloatType, LaneType, ScalarType, VectorType, element_of, lane_count

_WEIGHTS = {Style.RANDOM: 2.0, Style.EXTREME: 2.0, Style.MIXED: 5.0, Style.CONSTANT: 2.0}
_PRIOR = np.array([_WEIGHTS.get(style, 1.0) for style in Style])
_QUANTILES = (np.arange(1024) + 0.5) / 1024
_STYLES = np.arange(len(Style))
_INPUTS_PER_POOL = 16384
_SHARED = "the style of the inputs that have one style throughout"


@cache
def _single_bits(width: int) -> Array:
    return wrap(np.array([1 << bit for bit in range(width)], object), width)


class Sampler:
    """A source is an argument, or what some load reads. In each input it has one `Style`."""

    def __init__(self, usage: Usage, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self._usage = usage
        self._prior = _PRIOR.copy()
        self._prior[Style.TIE] *= 4 if usage.rounds else 1
        self._seed = seed
        self.counts_are_negative = False
        self.tame_counts = Style.COUNT
        self._made = self._generation = 0
        self._renewal = _INPUTS_PER_POOL
        """When to make new pools. A long run has seen many, and so waits longer."""
        self._pools: dict[ScalarType, Array] = {}
        self._tallies: dict[Hashable, Array] = {}
        self._styles: dict[Hashable, Array] = {}
        self._drawn: dict[ScalarType, list[Array]] = {}
        self.start(0)

    def start(self, count: int, tame: bool = False) -> None:
        """Begins a batch. A `tame` one has only integers that make fair indices and counts."""
        self._count, self._tame = count, tame
        self._styles, self._drawn = {}, {}
        if self._made >= self._renewal:
            self._pools, self._generation = {}, self._generation + 1
            self._renewal = self._made + max(_INPUTS_PER_POOL, self._made // 4)
        self._made += count
        self._shared = self._choose(_SHARED, self._prior)
        self._together = self.some(0.25)
        self._styles[_SHARED] = np.where(self._together, self._shared, len(Style))

    def learn(self, scores: Array) -> None:
        """Takes the worth, from 0 to 1, of each input of the last batch."""
        for source, styles in self._styles.items():
            tally = [np.bincount(styles, each, len(Style) + 1)[:-1] for each in (scores, None)]
            self._tallies[source] = self._tallies.get(source, 0) + np.array(tally)

    def some(self, share: float) -> Array:
        """A mask of about that share of the inputs."""
        return self.rng.random(self._count, np.float32) < share

    def draw(self, source: Hashable, type_: LaneType, allowed: Allowed | None) -> Array:
        element, lanes = element_of(type_), lane_count(type_)
        styles = self._styles[source] = self._styles_for(source, type_)
        places = self._below(POOL, self._count * lanes).reshape(-1, lanes)
        bits = self._pool(element).take(places + (styles * POOL).astype(np.uint16)[:, None])
        fresh = (styles == Style.RANDOM.value).nonzero()[0]
        bits[fresh] = random_bits(self.rng, element.bits, len(fresh) * lanes).reshape(-1, lanes)
        if self.counts_are_negative and not isinstance(element, FloatType):
            bits = np.where((styles == Style.COUNT)[:, None], wrap(-bits, element.bits), bits)
        if lanes > 1:
            self._repeat_lanes(bits)
        earlier = self._drawn.setdefault(element, [])
        if earlier:
            self._echo(bits, earlier, element)
        earlier.append(bits)
        if self._usage.divides and not isinstance(element, FloatType):
            # One zero among a vector's divisors would waste the whole input.
            zeros = (bits == 0) & self.some(0.7)[:, None]
            bits = np.where(
                zeros, wrap(places % min(7, ones(element.bits)) + 1, element.bits), bits
            )
        if allowed is not None:
            # A few break the promise, since the result need not depend on what is then poison.
            bits = np.where(self.some(0.98)[:, None], allowed.mended(bits, self.rng), bits)
        return bits

    def _below(self, power_of_two: int, count: int) -> Array:
        return random_bytes(self.rng, 1, 2 * count)[0].view(np.uint16) & power_of_two - 1

    def _machine_lanes(self, width: int) -> Array:
        """The machine code's own constants, and their neighbours."""
        numbers, data, _ = self._usage.immediates
        lanes = [number for number in numbers if not 0 <= number < 8]
        if width in (8, 16, 32, 64):
            lanes += set(np.frombuffer(data, dtype_of(width), len(data) * 8 // width).tolist())
        return wrap(np.array([x + step for x in lanes for step in (0, 0, 1, -1)], object), width)

    def integers(self) -> list[int]:
        """The constants of both sides."""
        own = (each for each in self._usage.constants if isinstance(each, int))
        return list(dict.fromkeys([*own, *self._usage.immediates.numbers]))

    def _pool(self, element: ScalarType) -> Array:
        if element not in self._pools:
            seed = (self._seed << 32) + self._generation
            is_float, usage = isinstance(element, FloatType), self._usage
            table = pools(element.bits, is_float, seed, usage.constants, usage.most_trips)
            if len(extra := self._machine_lanes(element.bits)):
                theirs = np.resize(self.rng.permutation(extra), POOL // 4)
                table[Style.CONSTANT, -len(theirs) :] = theirs
                table[Style.MIXED, -len(theirs) // 8 :] = theirs[: len(theirs) // 8]
            self._pools[element] = table
        return self._pools[element]

    def _styles_for(self, source: Hashable, type_: LaneType) -> Array:
        may_count = self._usage.has_loops and not isinstance(type_, VectorType | FloatType)
        if self._tame:
            if isinstance(element_of(type_), FloatType):
                return np.full(self._count, Style.SMALL)
            return np.full(self._count, self.tame_counts if may_count else Style.INDEX)
        prior = self._prior.copy()
        prior[Style.COUNT] = 12 if may_count else 0.5
        own = self._choose(source, prior)
        return own if may_count else np.where(self._together, self._shared, own)

    def _choose(self, source: Hashable, prior: Array) -> Array:
        weights = prior
        if source in self._tallies:
            worth, uses = self._tallies[source]
            means = (worth + worth.sum() / max(uses.sum(), 1) + 1e-9) / (uses + 1)
            # No style dies out: the inputs that are mostly poison find faults that no others do.
            weights = prior * (means / means.max() + 0.04)
        bounds = weights.cumsum()
        ends = _QUANTILES.searchsorted(bounds / bounds[-1], "right")
        ends[1:] -= ends[:-1].copy()
        table = _STYLES.repeat(ends)
        return table.take(self._below(1024, self._count))

    def _repeat_lanes(self, bits: Array) -> None:
        """Makes some rows splats, and some splats but for one lane, as reductions need."""
        rows = self.some(0.16).nonzero()[0]
        odd_rows = rows[::2]
        odd_lanes = self.rng.integers(0, bits.shape[1], len(odd_rows))
        odd = bits[odd_rows, -1]
        bits[rows] = bits[rows, :1]
        bits[odd_rows, odd_lanes] = odd

    def _echo(self, bits: Array, earlier: list[Array], element: ScalarType) -> None:
        """Makes some rows equal to those of an earlier source, or nearly so."""
        rng, width = self.rng, element.bits
        for other in earlier[-3:]:
            rows = self.some(0.2 / len(earlier[-3:])).nonzero()[0]
            lanes = min(bits.shape[1], other.shape[1])
            own, copy = bits[rows, :lanes], other[rows, :lanes]
            variants = [
                own,
                copy + wrap(rng.integers(-1, 2, copy.shape, np.int8), width),
                copy ^ _single_bits(width)[rng.integers(0, width, (len(rows), 1))],
                copy ^ sign_bit(width) if isinstance(element, FloatType) else -copy,
            ]
            variant = np.array(variants)[rng.integers(0, 4, len(rows)), np.arange(len(rows))]
            chance = np.array([0, 1 / lanes, 0.5, 0.5])[rng.integers(0, 4, (len(rows), 1))]
            differs = rng.random(copy.shape, np.float32) < chance
            bits[rows, :lanes] = np.where(differs, wrap(variant, width), copy)
