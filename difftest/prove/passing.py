"""Arguments as unknowns, and where a calling convention has them and the result."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import bv
from bv import Term
from dag.abi import Piece, Place
from difftest.prove.behaviour import Datum, Lane, Obligation
from ir.types import Type, element_of, lane_count, leaves


def unknown_datum(name: str, type_: Type) -> Datum:
    found = []
    for number, (_, leaf) in enumerate(leaves(type_)):
        width = element_of(leaf).bits
        whole = bv.variable(f"{name}.{number}", width * lane_count(leaf))
        found.append(tuple(map(Lane, bv.lanes(whole, width))))
    return tuple(found)


def _promised(lane: Term, piece: Piece) -> Term:
    """The low bits of the lane's place that are not garbage."""
    part = lane[piece.shift :][: min(piece.stride, lane.width - piece.shift)]
    return bv.extend(part, piece.stride, piece.extension == "sign") if piece.extension else part


def packed(piece: Piece, lanes: Sequence[Lane], garbage: Term) -> Term:
    """The garbage, with the piece's lanes in it."""
    parts, end = [], 0
    for index, lane in enumerate(lanes[piece.first_lane : piece.first_lane + piece.lanes]):
        if end < (start := index * piece.stride):
            parts.append(garbage[end:start])
        parts.append(_promised(lane.bits, piece))
        end = start + parts[-1].width
    return bv.concat([*parts, garbage[end:]] if end < garbage.width else parts)


def result_obligations(
    place: Place, expected: Sequence[Lane], first: int, contents: Callable[[Piece], Term]
) -> Iterator[Obligation]:
    """For one scalar or vector, whose lanes are numbered from `first`."""
    held: list[list[tuple[Piece, Term]]] = [[] for _ in expected]
    for piece in sorted(place, key=lambda each: each.shift):
        whole = contents(piece)
        for index in range(piece.lanes):
            slot = whole[index * piece.stride : (index + 1) * piece.stride]
            held[piece.first_lane + index].append((piece, slot))
    for number, (lane, slots) in enumerate(zip(expected, held), first):
        if lane.poison is bv.TRUE:
            continue
        got = bv.concat(slot for _, slot in slots)[: lane.bits.width]
        yield Obligation(f"lane {number}", ~lane.poison, lane.bits, got, is_result=True)
        for piece, slot in slots:
            if piece.extension:
                what = f"the extension of lane {number}"
                yield Obligation(what, ~lane.poison, _promised(got, piece), slot)
