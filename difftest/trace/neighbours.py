"""Inputs that are like a given one, so that many of them take the same path."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from bv.arrays import Array, to_bytes
from difftest.check.harness import Harness
from difftest.inputs.batch import Buffer, Inputs
from difftest.inputs.sampler import Sampler
from ir.interpreter import Lanes
from ir.types import I8, PointerType, VectorType, element_of, leaves

_LONGEST_PATTERN = 256


def neighbours(harness: Harness, given: Inputs, count: int, seed: int) -> Inputs:
    """The given input comes first. Each other one has new lanes in some arguments and buffers, and
    the same pointers."""
    inputs = given.take(np.zeros(count, np.intp))
    sampler = Sampler(harness.usage, seed)
    sampler.start(count)
    rng = sampler.rng
    boldness = rng.choice([0.4, 0.7, 1], (count, 1))

    def changes(lanes: int) -> Array:
        share = rng.choice([0.3, 1, 1], (count, 1)) * (rng.random((count, 1)) < boldness)
        share[0] = 0
        return rng.random((count, lanes)) < share

    arguments = []
    for argument, parts in zip(harness.function.arguments, inputs.arguments):
        varied = []
        for part, (offset, type_) in zip(parts, leaves(argument.type)):
            if not isinstance(element_of(type_), PointerType):
                is_fixed = _near_any(given, part.bits) if part.width == 64 else np.False_
                new = sampler.draw((argument, offset), type_, None)
                part = Lanes(part.width, np.where(changes(part.count) & ~is_fixed, new, part.bits))
            varied.append(part)
        arguments.append(tuple(varied))
    loaded = (element_of(x) for each in harness.usage.footprints.values() for _, x in each.loads)
    elements = [x for x in dict.fromkeys(loaded) if not isinstance(x, PointerType)] or [I8]

    def varied_buffer(buffer: Buffer) -> Buffer:
        types = (VectorType(each, min(buffer.size, _LONGEST_PATTERN)) for each in elements)
        drawn = [to_bytes(sampler.draw(buffer.name, x, None), x.element.bits) for x in types]
        new = np.stack([np.resize(drawn[n % len(drawn)][n], buffer.size) for n in range(count)])
        words = np.resize(buffer.data[0], -(-buffer.size // 8) * 8).view(np.uint64)
        is_new = (changes(len(words)) & ~_near_any(given, words)).repeat(8, axis=1)
        return replace(buffer, data=np.where(is_new[:, : buffer.size], new, buffer.data))

    return Inputs(count, tuple(arguments), tuple(map(varied_buffer, inputs.buffers)))


def _near_any(inputs: Inputs, words: Array) -> Array:
    """Which are addresses in a buffer."""
    found = np.zeros(words.shape, bool)
    for buffer in inputs.buffers:
        found |= buffer.is_near(words)
    return found
