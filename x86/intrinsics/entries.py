"""What a line of the intrinsic tables means.

A line has names, a signature and a builder. In the signature, the result comes first:

    b w d q f g   a vector of i8, i16, i32, i64, float or double, of the size that the name gives
    t m           a vector of the lanes that the name ends in, and one of as many integers
    B W D ...     the same, but always of 128 bits
    v16i1 ...     a vector, spelled out
    i8 i32 ...    an integer; after a `#`, a constant one, which the builder gets as a number
    ch            the chain, which is also the result of an intrinsic that has no other
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from dag.analysis.pattern_match import splat_value
from dag.machine import Intrinsic
from dag.node import Node, Op
from dag.types import CHAIN, ValueType, f32, f64, i8, i16, i32, i64, integer, value_type
from ir.errors import UnsupportedError
from ir.intrinsics import spellings
from x86.registers import XMM, YMM

Line = tuple[str, str, Intrinsic]
_LANES = {"b": i8, "w": i16, "d": i32, "q": i64, "f": f32, "g": f64}
_ENDINGS = _LANES | {"ps": f32, "ss": f32, "pd": f64, "sd": f64}
_FEATURES = {
    "sse": ("sse2",),
    "sse41": ("sse4.1",),
    "sse42": ("sse4.2", "crc32"),
    "fma": ("fma", "fma4"),
    "vcvtps2ph": ("f16c",),
    "pclmulqdq": ("pclmul",),
    **dict.fromkeys(("bmi.bzhi", "bmi.pdep", "bmi.pext"), ("bmi2",)),
}


class Entry(NamedTuple):
    name: str
    words: list[str]
    build: Intrinsic
    needs: tuple[str, ...] = ()
    """Its features, if its name does not tell."""

    def missing(self, features: frozenset[str]) -> str | None:
        if self.needs:
            return next((name for name in self.needs if name not in features), None)
        return None if features.intersection(self.features) else self.features[0]

    @property
    def features(self) -> tuple[str, ...]:
        """Any one of them will do."""
        _, family, member, *_ = *self.name.split("."), ""
        return _FEATURES.get(f"{family}.{member}") or _FEATURES.get(family, (family,))

    def type_of(self, word: str) -> ValueType:
        if vector := re.fullmatch(r"v(\d+)([if])(\d+)", word):
            return value_type(vector[2] == "f", int(vector[3]), int(vector[1]))
        if len(word) > 1:
            return CHAIN if word == "ch" else integer(int(word.lstrip("#i")))
        lane = _LANES.get(word.lower())
        if lane is None:
            ending = re.findall(r"([ps][sd]|\w)(?:\.\d+)?$", self.name)[0]
            lane = _ENDINGS[ending].integer if word in "mM" else _ENDINGS[ending]
        is_wide = re.search(r"\.256$|avx2\.(?!ps..v\.)", self.name) and word.islower()
        return lane.with_size(YMM if is_wide else XMM)

    def call(self, type_: ValueType, *operands: Node) -> Node | list[Node]:
        if [type_, *(x.type for x in operands)] != list(map(self.type_of, self.words)):
            raise UnsupportedError(f"@llvm.{self.name} is not supported with these types")
        values = [splat_value(x) if w[0] == "#" else x for w, x in zip(self.words[1:], operands)]
        if None in values:
            raise UnsupportedError(
                f"operand {values.index(None) + 1} of @llvm.{self.name} must be a constant"
            )
        return self.build(type_, *values)


def entries(names: str, signature: str, build: Intrinsic) -> Iterator[Entry]:
    return (Entry(f"x86.{name}", signature.split(), build) for name in spellings(names))


def as_node(op: Op) -> Intrinsic:
    """The node itself. A constant operand becomes its attribute."""

    def build(type_: ValueType, first: Node, *others: Node | int) -> Node:
        attr = next((x for x in others if isinstance(x, int)), None)
        nodes = (x for x in others if isinstance(x, Node))
        return first.dag.node(op, type_, first, *nodes, attr=attr)

    return build


def frozen(build: Intrinsic) -> Intrinsic:
    """For a node that spreads poison to more lanes than the intrinsic does."""
    return lambda type_, *operands: build(
        type_, *(x.dag.freeze(x) if isinstance(x, Node) else x for x in operands)
    )
