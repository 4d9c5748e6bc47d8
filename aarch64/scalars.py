"""The instructions on general registers, and those that jump. Only i32 and i64 are legal."""

from __future__ import annotations

from aarch64 import immediates, nodes
from aarch64.moves import add_accesses
from aarch64.table import COUNT, FLOATS, ONE, ONES, ZEROS, Table, splat_where
from dag import ops
from dag.analysis.pattern_match import is_zero, signed_splat, splat_value
from dag.node import Node
from dag.types import CHAIN, FLAGS, ValueType, i32, i64, is_power_of_two
from isel.patterns import (
    ADDRESS,
    ANY,
    ITSELF,
    Immediate,
    Pattern,
    Row,
    accesses,
    has_immediate,
    lane_of,
)

JUMP = Row((ops.BR,), CHAIN, "b {0}")
RETURN = Row((ops.RET,), CHAIN, "ret")
_TWO, _THREE = "{d:R}, {0:R}", "{d:R}, {0:R}, {1:R}"
_SHIFTS = {ops.SHL: "lsl", ops.SRL: "lsr", ops.SRA: "asr"}
_LOGIC = {ops.AND: "and", ops.OR: "orr", ops.XOR: "eor"}
_SUFFIXES = {1: "b", 2: "h", 4: "", 8: ""}


def _arithmetic(sign: int) -> Immediate:
    def leaf(node: Node) -> str | None:
        value = signed_splat(node)
        if value is None or not immediates.is_arithmetic(sign * value):
            return None
        return immediates.arithmetic(sign * value)

    return leaf


def _logical(node: Node) -> str | None:
    value = splat_value(node)
    return f"#{value:#x}" if value and immediates.is_logical(value, node.type.bits) else None


def _field_width(mask: Node) -> int | None:
    value = splat_value(mask)
    return value.bit_length() if value and is_power_of_two(value + 1) else None


def _field_fits(node: Node) -> bool:
    shift, mask = node.operands
    if shift.op is not ops.SRL:
        return False
    return (splat_value(shift.operands[1]) or 0) + (_field_width(mask) or 0) <= node.type.bits


def _complement(node: Node) -> int | None:
    value = splat_value(node)
    return None if value is None or not value % node.type.bits else -value % node.type.bits


def add_scalar_rows(t: Table) -> None:
    for type_ in (i32, i64):
        _add_arithmetic(t, type_)
        _add_bits(t, type_)
        _add_moves(t, type_)
        _add_flags(t, type_)
    _add_extensions(t)
    for type_ in FLOATS:
        t.add((nodes.CMP, type_, ZEROS), FLAGS, "fcmp {0:S}, #0.0", type_)
        t.add((nodes.CMP, type_, ANY), FLAGS, "fcmp {0:S}, {1:S}", type_)
        t.add((nodes.CSEL, ANY, ANY, ANY, _code), type_, "fcsel {d:S}, {1:S}, {2:S}, {3}")
    t.add((ops.MULHU, ANY, ANY), i64, f"umulh {_THREE}")
    t.add((ops.MULHS, ANY, ANY), i64, f"smulh {_THREE}")
    for op in (ops.FRAME_INDEX, ops.GLOBAL_ADDRESS):
        t.add((op, ITSELF), i64, "adr {d:x}, {0}")
    t.rows += [JUMP, RETURN]
    t.add((ops.TRAP,), CHAIN, "brk #1")
    t.add((nodes.BRCOND, ANY, lambda node: node.branch.condition), CHAIN, "b.{1} {2}")


def _add_extensions(t: Table) -> None:
    t.add((ops.TRUNCATE, ANY), i32, "")
    t.add((ops.ANY_EXTEND, ANY), i64, "")
    t.add((ops.ZERO_EXTEND, ANY), i64, "ldr {d:w}, {0:/4}")
    t.add((ops.ZERO_EXTEND, ANY), i64, "mov {d:w}, {0:w}")
    t.add((ops.ZERO_EXTEND, (ops.AND, ANY, _logical)), i64, "and {d:w}, {0:w}, {1}")
    t.add((ops.SIGN_EXTEND, ANY), i64, "ldrsw {d:x}, {0:/4}")
    t.add((ops.SIGN_EXTEND, ANY), i64, "sxtw {d:x}, {0:w}")
    t.add(
        (ops.SIGN_EXTEND, (ops.SIGN_EXTEND_INREG, ANY, lane_of)), i64, "sbfx {d:x}, {0:x}, #0, #{1}"
    )
    for extend, s in ((ops.ZERO_EXTEND, "u"), (ops.SIGN_EXTEND, "s")):
        word = (extend, ANY)
        t.add((ops.MUL, word, word), i64, f"{s}mull {{d:x}}, {{0:w}}, {{1:w}}")
        for op in (ops.ADD, ops.SUB):
            asm = f"{op} {_TWO}, {{1:w}}, {s}xtw"
            t.add((op, ANY, word), i64, asm)
            small = splat_where(lambda value, bits: value <= 4)
            t.add((op, ANY, (ops.SHL, word, small)), i64, asm + " #{2}")


def _add_arithmetic(t: Table, type_: ValueType) -> None:
    t.add((ops.ADD, ANY, _arithmetic(1)), type_, f"add {_TWO}, {{1}}")
    t.add((ops.ADD, ANY, _arithmetic(-1)), type_, f"sub {_TWO}, {{1}}")
    t.add((ops.SUB, ZEROS, ANY), type_, "neg {d:R}, {1:R}")
    for op, name in ((ops.ADD, "madd"), (ops.SUB, "msub")):
        t.add((op, ANY, (ops.MUL, ANY, ANY)), type_, f"{name} {{d:R}}, {{1:R}}, {{2:R}}, {{0:R}}")
    for op, name in {ops.ADD: "add", ops.SUB: "sub", **_LOGIC}.items():
        t.add((op, ANY, ANY), type_, f"{name} {_THREE}")
        for shift, kind in _SHIFTS.items():
            t.add((op, ANY, (shift, ANY, COUNT)), type_, f"{name} {_THREE}, {kind} #{{2}}")
    for op in (ops.MUL, ops.UDIV, ops.SDIV):
        t.add((op, ANY, ANY), type_, f"{op} {_THREE}")


def _add_bits(t: Table, type_: ValueType) -> None:
    t.add((ops.XOR, ANY, ONES), type_, f"mvn {_TWO}")
    for (op, name), inverting in zip(_LOGIC.items(), ("bic", "orn", "eon")):
        t.add((op, ANY, _logical), type_, f"{name} {_TWO}, {{1}}")
        t.add((op, ANY, (ops.XOR, ANY, ONES)), type_, f"{inverting} {_THREE}")
    every_count = splat_where(lambda value, bits: value == bits - 1)
    for op, name in _SHIFTS.items():
        t.add((op, ANY, COUNT), type_, f"{name} {_TWO}, #{{1}}")
        t.add((op, ANY, (ops.AND, ANY, every_count)), type_, f"{name} {_THREE}")
        t.add((op, ANY, ANY), type_, f"{name} {_THREE}")
    t.add((ops.ROTL, ANY, _complement), type_, f"ror {_TWO}, #{{1}}")
    t.add((ops.ROTL, ANY, (ops.SUB, ZEROS, ANY)), type_, f"ror {_TWO}, {{2:R}}")
    asm = f"neg {{d:R}}, {{1:R}}; ror {_TWO}, {{d:R}}"
    t.add((ops.ROTL, ANY, ANY), type_, asm, writes_early=True)
    t.add((ops.FSHL, ANY, ANY, _complement), type_, f"extr {_THREE}, #{{2}}")
    t.add((ops.FSHR, ANY, ANY, COUNT), type_, f"extr {_THREE}, #{{2}}")
    pattern = (ops.AND, (ops.SRL, ANY, COUNT), _field_width)
    t.add(pattern, type_, f"ubfx {_TWO}, #{{1}}, #{{2}}", when=_field_fits)
    for size in (1, 2):
        asm = f"ldrs{_SUFFIXES[size]} {{d:R}}, {{0:/{size}}}"
        t.add((ops.SIGN_EXTEND_INREG, ANY, lane_of), type_, asm, when=has_immediate(8 * size))
    t.add((ops.SIGN_EXTEND_INREG, ANY, lane_of), type_, f"sbfx {_TWO}, #0, #{{1}}")
    for op, name in ((ops.BSWAP, "rev"), (ops.BITREVERSE, "rbit"), (ops.CTLZ, "clz")):
        t.add((op, ANY), type_, f"{name} {_TWO}")
    t.add((ops.CTTZ, ANY), type_, f"rbit {_TWO}; clz {{d:R}}, {{d:R}}")


def _move_step(index: int, count: int) -> Immediate:
    def leaf(node: Node) -> str | None:
        steps = immediates.move_steps(node.constant.value, node.type.bits)
        return steps[index] if len(steps) == count else None

    return leaf


def _add_moves(t: Table, type_: ValueType) -> None:
    zero = "xzr" if type_ is i64 else "wzr"
    t.add((ops.CONSTANT, _move_step(0, 1)), type_, "mov {d:R}, {0}")
    t.add((ops.CONSTANT, _logical), type_, f"orr {{d:R}}, {zero}, {{0}}")
    for count in range(2, type_.bits // 16 + 1):
        asm = "; ".join(f"mov{'k' * (i > 0)} {{d:R}}, {{{i}}}" for i in range(count))
        steps = (_move_step(index, count) for index in range(count))
        t.add((ops.CONSTANT, *steps), type_, asm, when=lambda node: not _logical(node))
    for size in (size for size in _SUFFIXES if size <= type_.bytes):
        suffix, view, when = _SUFFIXES[size], "x" if size == 8 else "w", accesses(size)
        if type_ is i32 or size == 8:
            pattern = (ops.STORE, lambda node: 0 if is_zero(node) else None, ADDRESS)
            t.add(pattern, CHAIN, f"str{suffix} {view}zr, {{1:/{size}}}", when=when)
        add_accesses(t, type_, size, suffix, view)


def _code(node: Node) -> str:
    return node.condition


def _opposite_code(node: Node) -> str:
    return nodes.OPPOSITES[node.condition]


def _zero_test(node: Node) -> str | None:
    return {"eq": "z", "ne": "nz"}.get(node.branch.condition)


def _add_flags(t: Table, type_: ValueType) -> None:
    zero = "xzr" if type_ is i64 else "wzr"
    t.add((nodes.CMP, type_, _arithmetic(1)), FLAGS, "cmp {0:R}, {1}", type_)
    t.add((nodes.CMP, type_, _arithmetic(-1)), FLAGS, "cmn {0:R}, {1}", type_)
    t.add((nodes.CMP, type_, ANY), FLAGS, "cmp {0:R}, {1:R}", type_)
    t.add((nodes.TST, type_, _logical), FLAGS, "tst {0:R}, {1}", type_)
    t.add((nodes.TST, type_, ANY), FLAGS, "tst {0:R}, {1:R}", type_)
    pattern: Pattern = (nodes.BRCOND, (nodes.CMP, type_, ZEROS), _zero_test)
    t.add(pattern, CHAIN, "cb{2} {0:R}, {3}", type_)
    for op, true in ((ops.ADD, ONE), (ops.SUB, ONES)):
        pattern = (op, ANY, (nodes.CSEL, ANY, true, ZEROS, _code))
        t.add(pattern, type_, "cinc {d:R}, {0:R}, {4}")
    for a, b, code, asm in (
        (ONE, ZEROS, _code, "cset {d:R}, {3}"),
        (ONES, ZEROS, _code, "csetm {d:R}, {3}"),
        (ZEROS, ONES, _opposite_code, "csetm {d:R}, {3}"),
        (ZEROS, ONE, _opposite_code, "cset {d:R}, {3}"),
        (ANY, ZEROS, _code, f"csel {{d:R}}, {{1:R}}, {zero}, {{3}}"),
        (ZEROS, ANY, _code, f"csel {{d:R}}, {zero}, {{2:R}}, {{3}}"),
        (ONES, ANY, _opposite_code, f"csinv {{d:R}}, {{2:R}}, {zero}, {{3}}"),
        (ONE, ANY, _opposite_code, f"csinc {{d:R}}, {{2:R}}, {zero}, {{3}}"),
        (ANY, (ops.SUB, ZEROS, ANY), _code, "csneg {d:R}, {1:R}, {3:R}, {4}"),
        (ANY, ANY, _code, "csel {d:R}, {1:R}, {2:R}, {3}"),
    ):
        t.add((nodes.CSEL, ANY, a, b, code), type_, asm)
