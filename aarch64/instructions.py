"""The vector instructions that compute, `floats` aside."""

from __future__ import annotations

from collections.abc import Callable

from aarch64 import nodes
from aarch64.moves import byte_among_zeros
from aarch64.registers import D_BITS
from aarch64.table import (
    COUNT,
    FLOATS,
    INTEGERS,
    NARROW,
    ONE,
    ONES,
    UNARY,
    WIDE,
    ZEROS,
    Table,
    duplicate,
    immediate,
    splat_where,
    vector_types,
)
from dag import conditions, ops
from dag.analysis.pattern_match import signed_splat, splat_value
from dag.analysis.value_tracking import known_masks
from dag.node import Node, Op
from dag.types import ValueType, i8, i16, i32
from isel.patterns import ANY, Group, Pattern, Subpattern

SIGNS = tuple(enumerate("us"))
_MULTIPLIED = (i16, i32)
_LOW_REGISTERS = tuple((f"v{number}",) for number in range(8))
_ACCUMULATE = "{d:V}, {1:V}, {2:V}"
_BYTES = "{d:B}, {0:B}, {1:B}"
_NARROWED = "{d:D}, {0:W}"


def by_element(lane: ValueType) -> Pattern:
    """Two leaves: a vector, and the number of the lane that is used throughout."""
    return duplicate(lane.bits), ANY, immediate


def _low_register(lane: ValueType, leaf: int) -> Group | None:
    """An element of 16 bits cannot come from the upper sixteen registers."""
    return Group(_LOW_REGISTERS, leaf) if lane is i16 else None


def add_integer_rows(t: Table) -> None:
    for op, name, lanes in (
        (ops.ADD, "add", INTEGERS),
        (ops.SUB, "sub", INTEGERS),
        (ops.UADDSAT, "uqadd", INTEGERS),
        (ops.SADDSAT, "sqadd", INTEGERS),
        (ops.USUBSAT, "uqsub", INTEGERS),
        (ops.SSUBSAT, "sqsub", INTEGERS),
        *((op, op.name, NARROW) for op in (ops.UMIN, ops.UMAX, ops.SMIN, ops.SMAX, ops.MUL)),
        (ops.ABDU, "uabd", NARROW),
        (ops.ABDS, "sabd", NARROW),
        (ops.AVGFLOORU, "uhadd", NARROW),
        (ops.AVGFLOORS, "shadd", NARROW),
        (ops.AVGCEILU, "urhadd", NARROW),
        (ops.AVGCEILS, "srhadd", NARROW),
        (nodes.HSUB[False], "uhsub", NARROW),
        (nodes.HSUB[True], "shsub", NARROW),
        (nodes.SQDMULH, "sqdmulh", _MULTIPLIED),
        (nodes.SQRDMULH, "sqrdmulh", _MULTIPLIED),
        (nodes.PMUL, "pmul", [i8]),
        (ops.ABS, f"abs {UNARY}", INTEGERS),
        (nodes.SQABS, f"sqabs {UNARY}", INTEGERS),
        (ops.CTLZ, f"clz {UNARY}", NARROW),
        (nodes.CLS, f"cls {UNARY}", NARROW),
        (ops.CTPOP, f"cnt {UNARY}", [i8]),
        (ops.BITREVERSE, f"rbit {UNARY}", [i8]),
    ):
        t.packed(op, lanes, name)
    for op, name in ((ops.SUB, "neg"), (ops.SSUBSAT, "sqneg")):
        t.packed((op, ZEROS, ANY), INTEGERS, f"{name} {{d:V}}, {{1:V}}")
    for op, name in ((nodes.SUQADD, "suqadd"), (nodes.USQADD, "usqadd")):
        t.packed(op, INTEGERS, f"{name} {{d:V}}, {{1:V}}", tied=0)
    for op, name in ((ops.ABDU, "uaba"), (ops.ABDS, "saba")):
        t.packed((ops.ADD, ANY, (op, ANY, ANY)), NARROW, f"{name} {_ACCUMULATE}", tied=0)
    for op, name in ((ops.ADD, "mla"), (ops.SUB, "mls")):
        t.packed((op, ANY, (ops.MUL, ANY, ANY)), NARROW, f"{name} {_ACCUMULATE}", tied=0)
        for lane in _MULTIPLIED:
            pattern = (op, ANY, (ops.MUL, ANY, by_element(lane)))
            asm = f"{name} {{d:V}}, {{1:V}}, {{2:E}}[{{3}}]"
            t.packed(pattern, [lane], asm, tied=0, group=_low_register(lane, 2))
    for op, name in ((ops.MUL, "mul"), (nodes.SQDMULH, "sqdmulh"), (nodes.SQRDMULH, "sqrdmulh")):
        for lane in _MULTIPLIED:
            asm = f"{name} {{d:V}}, {{0:V}}, {{1:E}}[{{2}}]"
            t.packed((op, ANY, by_element(lane)), [lane], asm, group=_low_register(lane, 1))


def add_logic_rows(t: Table) -> None:
    for op, name in ((ops.AND, "and"), (ops.OR, "orr"), (ops.XOR, "eor")):
        t.packed(op, INTEGERS, f"{name} {_BYTES}")
    t.packed((ops.XOR, ANY, ONES), INTEGERS, "mvn {d:B}, {0:B}")
    for op, name in ((ops.AND, "bic"), (ops.OR, "orn")):
        t.packed((op, ANY, (ops.XOR, ANY, ONES)), INTEGERS, f"{name} {_BYTES}")
    for op, name in ((ops.AND, "bic"), (ops.OR, "orr")):
        for lane in _MULTIPLIED:
            pattern = (op, ANY, byte_among_zeros(lane.bits, inverts=op is ops.AND))
            for type_ in vector_types(INTEGERS):
                t.add(pattern, type_, f"{name} {{d:V}}, {{1}}", type_.recut(lane.bits), tied=0)
    for op in (ops.VSELECT, nodes.BSL):
        # The printer, which knows the registers, writes this as bsl, bit or bif.
        asm = f"bsp {_BYTES}, {{2:B}}"
        t.packed((op, ANY, ANY, ANY), INTEGERS + FLOATS, asm, overwrites_any=True)


def _right_count(node: Node) -> int | None:
    count = signed_splat(node)
    return -count if count is not None and -node.type.bits <= count < 0 else None


def _is_disjoint(node: Node) -> bool:
    """Whether an `or` is also a sum. The bits of poison could carry into others."""
    a, b = map(known_masks, node.operands)
    return a.zero | b.zero == node.type.mask and not a.poison | b.poison


def add_shift_rows(t: Table) -> None:
    t.packed(ops.SHL, INTEGERS, "ushl")
    # Most processors have more units that add and compare than units that shift.
    t.packed((ops.SHL, ANY, ONE), INTEGERS, f"add {UNARY}, {{0:V}}")
    last = splat_where(lambda value, bits: value == bits - 1)
    t.packed((ops.SRA, ANY, last), INTEGERS, f"cmlt {UNARY}, #0")
    left = splat_where(lambda value, bits: value < bits)
    for op, name, count in (
        (ops.SHL, "shl", COUNT),
        (nodes.QSHL[False], "uqshl", left),
        (nodes.QSHL[True], "sqshl", left),
        (nodes.SQSHLU, "sqshlu", left),
    ):
        t.packed((op, ANY, count), INTEGERS, f"{name} {UNARY}, #{{1}}")
    for is_signed, s in SIGNS:
        for kind in (nodes.SHL, nodes.RSHL, nodes.QSHL, nodes.QRSHL):
            t.packed(kind[is_signed], INTEGERS, nodes.mnemonic(kind[is_signed]))
        for shift, name in (
            ((ops.SRA if is_signed else ops.SRL, ANY, COUNT), s),
            ((nodes.RSHL[is_signed], ANY, _right_count), s + "r"),
        ):
            t.packed(shift, INTEGERS, f"{name}shr {UNARY}, #{{1}}")
            t.packed((ops.ADD, ANY, shift), INTEGERS, f"{name}sra {{d:V}}, {{1:V}}, #{{2}}", tied=0)
    pattern: Pattern = (ops.OR, ANY, (ops.SRL, ANY, COUNT))
    t.packed(pattern, INTEGERS, "usra {d:V}, {1:V}, #{2}", tied=0, when=_is_disjoint)
    for op, name in ((ops.SHL, "sli"), (ops.SRL, "sri")):
        pattern = (nodes.BSL, splat_value, (op, ANY, COUNT), ANY, _inserts_all)
        t.packed(pattern, INTEGERS, f"{name} {{d:V}}, {{1:V}}, #{{2}}", tied=3)


def _inserts_all(select: Node) -> int | None:
    """Whether the mask is just those bits that the shift fills."""
    mask, shift, _ = select.operands
    if shift.op not in ops.SHIFTS:
        return None
    every = select.dag.constant(mask.type, -1)
    return 0 if mask is select.dag.apply(shift.op, every, shift.operands[1]) else None


def _has_condition(name: str, operand: ValueType) -> Callable[[Node], bool]:
    return lambda node: node.condition == name and node.operands[0].type is operand


def add_compare_rows(t: Table) -> None:
    integers = {"eq": "cmeq", "sgt": "cmgt", "sge": "cmge", "ugt": "cmhi", "uge": "cmhs"}
    reals = {"oeq": "fcmeq", "ogt": "fcmgt", "oge": "fcmge"}
    for type_ in vector_types(INTEGERS + FLOATS):

        def add(
            condition: str, a: Subpattern, b: Subpattern, asm: str, type_: ValueType = type_
        ) -> None:
            t.add((ops.SETCC, a, b), type_.integer, asm, when=_has_condition(condition, type_))

        zero, size = "#0.0" if type_.is_float else "#0", (ops.FABS, ANY)
        for condition, name in (reals if type_.is_float else integers).items():
            swapped = conditions.swapped(condition)
            ways = {swapped: "{d:V}, {1:V}, {0:V}", condition: "{d:V}, {0:V}, {1:V}"}
            for way, operands in ways.items():
                add(way, ANY, ANY, f"{name} {operands}")
                if way[0] != "u":
                    add(way, ANY, ZEROS, f"{name[:-2]}{way[-2:]} {UNARY}, {zero}")
                if type_.is_float and way != "oeq":
                    add(way, size, size, f"fac{name[-2:]} {operands}")
        if not type_.is_float:
            add("sgt", ANY, ONES, f"cmge {UNARY}, #0")
            add("slt", ANY, ONE, f"cmle {UNARY}, #0")
            add("ne", ANY, ZEROS, f"cmtst {UNARY}, {{0:V}}")
            add("ne", (ops.AND, ANY, ANY), ZEROS, f"cmtst {UNARY}, {{1:V}}")


def add_long_rows(t: Table) -> None:
    for is_signed, s in SIGNS:
        _add_extending_rows(t, s, nodes.XTL[is_signed])
        _add_long_product(t, nodes.MULL[is_signed], s, WIDE, (ops.ADD, ops.SUB))
        _add_long_differences(t, s, nodes.ABDL[is_signed])
        pairs = (nodes.ADDLP[is_signed], ANY)
        for type_ in vector_types(WIDE):
            view = "1d" if type_.lanes == 1 else "V"
            t.add(pairs, type_, f"{s}addlp {{d:{view}}}, {{0:P}}")
            t.add((ops.ADD, ANY, pairs), type_, f"{s}adalp {{d:{view}}}, {{1:P}}", tied=0)
    _add_long_product(t, nodes.SQDMULL, "sqd", WIDE[1:], (ops.SADDSAT, ops.SSUBSAT))
    t.long(lambda x: (nodes.PMULL, x, x), [i16], "pmull {d:Q}, {0:N}, {1:N}")


def _add_extending_rows(t: Table, s: str, extend: Op) -> None:
    within = splat_where(lambda value, bits: value < bits // 2)
    whole = splat_where(lambda value, bits: value == bits // 2)
    t.long(lambda x: (extend, x), WIDE, f"{s}shll {{d:Q}}, {{0:N}}, #0")
    t.long(lambda x: (ops.SHL, (extend, x), within), WIDE, f"{s}shll {{d:Q}}, {{0:N}}, #{{1}}")
    t.long(lambda x: (ops.SHL, (extend, x), whole), WIDE, "shll {d:Q}, {0:N}, #{1}")

    def add(op: Op) -> None:
        asm = f"{s}{op}l {{d:Q}}, {{0:N}}, {{1:N}}"
        t.long(lambda x: (op, (extend, x), (extend, x)), WIDE, asm)
        t.long(lambda x: (op, ANY, (extend, x)), WIDE, f"{s}{op}w {{d:Q}}, {{0:Q}}, {{1:N}}")

    add(ops.ADD)
    add(ops.SUB)


def _add_long_differences(t: Table, s: str, op: Op) -> None:
    t.long(lambda x: (op, x, x), WIDE, f"{s}abdl {{d:Q}}, {{0:N}}, {{1:N}}")
    t.long(lambda x: (ops.ADD, ANY, (op, x, x)), WIDE, f"{s}abal {{d:Q}}, {{1:N}}, {{2:N}}", tied=0)


def _add_long_product(
    t: Table, product: Op, stem: str, lanes: tuple[ValueType, ...], sums: tuple[Op, Op]
) -> None:
    def add(name: str, total: Op | None, lane: ValueType) -> None:
        def pattern(a: Subpattern, b: Subpattern) -> Pattern:
            return (total, ANY, (product, a, b)) if total else (product, a, b)

        first, tied = (1, 0) if total else (0, None)
        start, half = f"{stem}{name} {{d:Q}}, {{{first}:N}}, ", lane.with_bits(lane.bits // 2)
        if half is not i8:
            asm, group = (
                f"{start}{{{first + 1}:H}}[{{{first + 2}}}]",
                _low_register(half, first + 1),
            )
            t.long(lambda x: pattern(x, by_element(half)), [lane], asm, tied=tied, group=group)
        t.long(lambda x: pattern(x, x), [lane], f"{start}{{{first + 1}:N}}", tied=tied)

    for name, total in zip(("mull", "mlal", "mlsl"), (None, *sums)):
        for lane in lanes:
            add(name, total, lane)


def _rounds(shift: Node) -> int | None:
    """Whether the constant that is added before a shift is half of what the shift drops."""
    total, count = shift.operands
    return 0 if splat_value(total.operands[1]) == 1 << (splat_value(count) or 0) >> 1 else None


def add_narrow_rows(t: Table) -> None:
    count = splat_where(lambda value, bits: 0 < value <= bits // 2)
    half = splat_where(lambda value, bits: value == bits // 2)

    def rounding(node: Node) -> int | None:
        amount = _right_count(node)
        return amount if amount is not None and amount <= node.type.bits // 2 else None

    for op, stem, ending, is_signed in (
        (nodes.XTN, "", "n", False),
        (ops.TRUNCATE_USAT_U, "uq", "n", False),
        (ops.TRUNCATE_SSAT_S, "sq", "n", True),
        (ops.TRUNCATE_SSAT_U, "sq", "un", True),
    ):
        t.narrow((op, ANY), NARROW, f"{stem}xt{ending} {_NARROWED}")
        shift, operands = ops.SRA if is_signed else ops.SRL, f"{_NARROWED}, #{{1}}"
        t.narrow((op, (shift, ANY, count)), NARROW, f"{stem}shr{ending} {operands}")
        pattern: Pattern = (op, (nodes.RSHL[is_signed], ANY, rounding))
        t.narrow(pattern, NARROW, f"{stem}rshr{ending} {operands}")
    pattern = (nodes.XTN, (ops.SRL, (ops.ADD, ANY, splat_value), count, _rounds))
    t.narrow(pattern, NARROW, f"rshrn {_NARROWED}, #{{2}}")
    for op in (ops.ADD, ops.SUB):
        exact, asm = (op, ANY, ANY), f"{op}hn {_NARROWED}, {{1:W}}"
        t.narrow((nodes.XTN, (ops.SRL, exact, half)), NARROW, asm)
        pattern = (nodes.XTN, (ops.SRL, (ops.ADD, exact, splat_value), half, _rounds))
        t.narrow(pattern, NARROW, "r" + asm)


def add_across_rows(t: Table) -> None:
    for like, name in nodes.FOLDS.items():
        lanes = FLOATS if name[0] == "f" else INTEGERS if like is ops.ADD else NARROW
        for type_ in (type_ for type_ in vector_types(lanes) if type_.lanes > 1):
            t.add((nodes.PAIRWISE[like], ANY, ANY), type_, f"{name}p {UNARY}, {{1:V}}")
            if type_.lanes > 2:
                asm = f"{name}v {{d:S}}, {{0:V}}"
            elif type_.is_float or type_.bits == 64:
                asm = f"{name}p {{d:S}}, {{0:V}}"
            else:
                asm = f"{name}p {UNARY}, {{0:V}}"
            if asm.startswith("faddv"):
                asm = f"faddp {UNARY}, {{0:V}}; faddp {{d:S}}, {{d:D}}"
            t.add((nodes.ACROSS[like], type_), type_.with_size(D_BITS), asm, type_)
    for is_signed, s in SIGNS:
        for type_ in (type_ for type_ in vector_types(NARROW) if type_.lanes > 2):
            result = type_.recut(2 * type_.bits).with_size(D_BITS)
            asm = f"{s}addlv {{d:S}}, {{0:P}}"
            t.add((nodes.ADDLV[is_signed], type_), result, asm, result.with_size(type_.size))
