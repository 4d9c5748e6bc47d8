"""The operation of each opcode, other than calls, phis and terminators."""

from __future__ import annotations

import operator
from functools import partial

import bv
from bv import FALSE
from difftest.prove.behaviour import Datum, Lane
from difftest.prove.ir import accesses, float_bits, floats, integers, lanes, vectors
from difftest.prove.ir.context import Context, Operation, flagged, lanewise, nothing, pure, sized
from difftest.prove.ir.floats import per_lane
from difftest.prove.ir.lanes import Row, Undef, each
from difftest.prove.ir.pointers import address_of
from ir.types import PointerType


def _onto(operation: Operation) -> Operation:
    """For an operation that can give any value if one operand can."""

    def absorbing(at: Context, *rows: Row) -> Row | Datum | None:
        found = operation(at, *rows)
        if at.flags or not any(Undef in map(type, row) for row in rows):
            return found
        return tuple(
            lanes.undef(at.width) if lane.poison is FALSE and Undef in map(type, sources) else lane
            for lane, *sources in zip(found, *rows)  # type: ignore[arg-type]
        )

    return absorbing


def _divide(at: Context, a: Row, b: Row) -> Row:
    name, faults = at.instruction.opcode, []
    for x, y in zip(a, b):
        faults += [y.poison, bv.eq(y.bits, 0), bv.constant(type(y) is Undef, 1)]
        if name[0] == "s":
            faults.append(bv.eq(y.bits, -1) & (x.poison | bv.eq(x.bits, 1 << (at.width - 1))))
    at.run.forbid(bv.any_of(faults))
    return each(partial(integers.divide, name, at.flags), a, b)


def _compare(at: Context, a: Row, b: Row) -> Row:
    if isinstance(at.operand_element(0), PointerType):
        for pair in zip(a, b):
            at.objects.require_comparable(*pair)
        a, b = (tuple(map(address_of, row)) for row in (a, b))
    return each(partial(integers.compare, at.instruction.predicate, at.flags), a, b)


def _non_negative(at: Context, row: Row) -> Row:
    return each(lambda x: Lane(x, x[-1]), row) if "nneg" in at.flags else row


def _from_integer(is_signed: bool, at: Context, row: Row) -> Row:
    return each(lambda x: bv.from_int(x, at.width, is_signed), _non_negative(at, row))


def _to_integer(at: Context, row: Row) -> Row:
    return each(lambda x: bv.zext(x, at.width), tuple(map(at.objects.exposed, row)))


def _to_pointer(at: Context, row: Row) -> Row:
    return tuple(map(at.objects.from_address, each(lambda x: bv.zext(x, 64), row)))


def _remainder(at: Context, a: Lane, b: Lane) -> Lane:
    return floats.result(at, (a, b), at.run.unknown("frem", (a, b), at.width))


INSTRUCTIONS: dict[str, Operation] = {
    **{name: _onto(flagged(integers.arithmetic, name)) for name in ("add", "sub")},
    "mul": flagged(integers.arithmetic, "mul"),
    **{name: flagged(integers.shift, name) for name in ("shl", "lshr", "ashr")},
    **dict.fromkeys(("udiv", "sdiv", "urem", "srem"), _divide),
    "and": lanewise(operator.and_),
    "or": flagged(integers.or_),
    "xor": _onto(lanewise(operator.xor)),
    "icmp": _compare,
    "fneg": _onto(per_lane(lambda at, a: floats.finished(at, floats.negated(a)))),
    "fadd": per_lane(floats.add),
    "fsub": per_lane(floats.subtract),
    "fmul": per_lane(floats.multiply),
    "fdiv": per_lane(floats.divide),
    "frem": per_lane(_remainder),
    "fcmp": lambda at, a, b: each(partial(float_bits.compare, at.instruction.predicate), a, b),
    "trunc": _onto(lambda at, a: each(partial(integers.truncate, at.flags, at.width), a)),
    "zext": lambda at, a: each(partial(integers.extend, False, at.width), _non_negative(at, a)),
    "sext": sized(integers.extend, True),
    **dict.fromkeys(("fptrunc", "fpext"), per_lane(floats.convert)),
    "fptosi": sized(float_bits.to_integer, True),
    "fptoui": sized(float_bits.to_integer, False),
    "sitofp": partial(_from_integer, True),
    "uitofp": partial(_from_integer, False),
    **dict.fromkeys(("ptrtoint", "ptrtoaddr"), _to_integer),
    "inttoptr": _to_pointer,
    "bitcast": vectors.bitcast,
    "select": vectors.select,
    "freeze": vectors.freeze,
    "extractelement": vectors.extract_element,
    "insertelement": pure(vectors.insert_element),
    "shufflevector": vectors.shuffle,
    "extractvalue": vectors.extract_value,
    "insertvalue": vectors.insert_value,
    "getelementptr": accesses.element_address,
    "alloca": accesses.alloca,
    "load": accesses.load,
    "store": accesses.store,
    "fence": nothing,
}
