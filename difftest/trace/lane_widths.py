"""Cuts into lanes the values whose instructions do not say how."""

from __future__ import annotations

from difftest.trace.links import layout_of
from difftest.trace.values import Kind, Side, Value

_USUAL = 32


def settle_lanes(code: Side) -> None:
    """As the IR value that it holds, or else its source, or else its user. A shuffle of wide lanes
    is shown in the narrower ones that it moves."""
    ending = {each for each in code.steps[-1].values if each.lane}
    values = [each for each in code.values() if each not in ending]
    for value in values:
        if value.lane == 1 and value.width > 1:
            used = max([value.bits.bit_length(), *(x.low + x.width for x in value.flows)])
            value.width = min(value.width, max(8, 1 << (used - 1).bit_length()))
        is_moved = all(flow.kind == Kind.COPY for flow in value.flows)
        strides = ((layout_of(value, x.to.lane, x.cells)[0].stride, x.to) for x in value.links)
        models = [(stride, to.is_float and stride == to.lane) for stride, to in strides]
        if not models and (is_moved or not value.lane):
            sources = value.shown_sources
            models = [(x.lane, x.is_float) for x in sources if x.lane and _is_like(x, value)]
        for lane, is_float in models[:1]:
            if is_moved and value.width > 64 and 8 <= lane < value.lane:
                value.lane = 0
            _adopt(value, lane, is_float)
    for value in reversed(values):
        for source in (each for each in value.sources if not each.lane):
            _adopt(source, value.lane, value.is_float)
    for value in values:
        value.lane = value.lane or (value.width if value.width <= 64 else _USUAL)
        value.lane = value.lane if value.width % value.lane == 0 else 8


def _is_like(source: Value, value: Value) -> bool:
    """A scalar says nothing of how a wider scalar is cut."""
    return source.count > 1 or value.width > 64 or source.width == value.width


def _adopt(value: Value, lane: int, is_float: bool) -> None:
    if not value.lane and 8 <= lane <= 64 and value.width % lane == 0:
        value.lane = lane
    value.is_float |= is_float and value.lane == lane and value.name[:1] not in ("e", "r", "w")
