"""A trace, as the page's script reads it. Values are numbered through both sides, IR first."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dagsim.render.explorer.nodes import Json, Pool
from difftest.llvm.caller import CALLER
from difftest.trace import Trace
from difftest.trace.values import Marks, Side, Value


def describe_trace(trace: Trace) -> Json:
    pool, values = Pool(), [*trace.ir.values(), *trace.code.values()]
    ids = {value: number for number, value in enumerate(values)}
    steps = {step: number for number, step in enumerate(trace.code.steps)}
    return {
        "ir": _side(trace.ir, trace.ir_start, ids),
        "code": _side(trace.code, trace.code_start, ids),
        "values": [_value(value, ids, pool) for value in values],
        "remarks": [[text, step and steps[step]] for text, step in trace.remarks],
        "suspects": [steps[each] for each in trace.suspects],
        "pool": pool.items,
    }


def _side(side: Side, start: Marks, ids: Mapping[Value, int]) -> Json:
    lines = [
        [text, function, is_label, function.startswith(CALLER), side.visits.get(number, 0)]
        for number, (text, function, is_label) in enumerate(side.lines)
    ]
    steps = [[x.line, x.visit, [ids[y] for y in x.values], x.follows_gap] for x in side.steps]
    return {"lines": lines, "steps": steps, "start": [[ids[x], hex(y)] for x, y in start.items()]}


def _value(value: Value, ids: Mapping[Value, int], pool: Pool) -> list[Any]:
    """A loop has the same shapes, flows and links on each visit, so those are written once."""
    shape = {"name": value.name, "lane": value.lane, "count": value.count, "origin": value.origin}
    shape |= {"isShown": value.is_shown, "isRead": value.is_read, "isFloat": value.is_float}
    lanes = range(value.count if value.is_shown else 0)
    shape["garbage"] = [n for n in lanes if not value.mask(n) & ~value.garbage]
    shape["wrong"] = value.lanes_in(value.wrong)
    return [
        pool.add(shape),
        pool.add([value.text(lane) for lane in lanes]),
        hex(value.bits) if value.is_shown and value.is_float else 0,
        [ids[each] for each in value.sources],
        pool.add(value.flows),
        [[ids[each], hex(mask)] for each, mask in value.steers],
        [[ids[link.to], link.label, pool.add(link.cells)] for link in value.links],
    ]
