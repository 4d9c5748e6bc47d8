"""The instructions on general registers, and those that jump. Only i32 and i64 are legal."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import is_zero, signed_splat, splat_value
from dag.node import Node
from dag.types import CHAIN, FLAGS, ValueType, i32, i64
from isel.patterns import (
    ADDRESS,
    ANY,
    ITSELF,
    RESULT,
    Fixed,
    Immediate,
    Row,
    accesses,
    has_immediate,
    symbol,
)
from x86 import nodes
from x86.addresses import is_far_symbol, is_worth_lea
from x86.instructions import all_ones, wrapped_count
from x86.table import Table, suffix

JUMP = Row((ops.BR,), CHAIN, "jmp {0}")
RETURN = Row((ops.RET,), CHAIN, "ret")
_VIEWS = {1: "b", 2: "w", 4: "d", 8: "q"}


def imm32(node: Node) -> int | None:
    value = signed_splat(node)
    return value if value is not None and -(1 << 31) <= value < 1 << 31 else None


def _exactly(wanted: int) -> Immediate:
    return lambda node: wanted if splat_value(node) == wanted else None


def _signed(bits: int) -> Immediate:
    def leaf(node: Node) -> int | None:
        value = signed_splat(node)
        return value if value is not None and -1 <= value >> bits - 1 <= 0 else None

    return leaf


def _extends(bits: int) -> Immediate:
    return lambda node: bits if node.immediate == bits else None


def _code(node: Node) -> str:
    return node.condition


def add_scalar_rows(t: Table) -> None:
    for type_ in (i32, i64):
        _add_arithmetic(t, type_)
        _add_moves(t, type_)
        _add_flags(t, type_)
    t.add((ops.TRUNCATE, ANY), i32, "")
    t.add((ops.ANY_EXTEND, ANY), i64, "")
    t.add((ops.ZERO_EXTEND, ANY), i64, "mov {d:d}, {0:d/4}")
    t.add((ops.SIGN_EXTEND, ANY), i64, "movsxd {d:q}, {0:d/4}")
    t.add((ops.SIGN_EXTEND_INREG, ANY), i64, "movsxd {d:q}, {0:d/4}", when=has_immediate(32))
    t.add((ops.AND, ANY, _exactly(0xFFFFFFFF)), i64, "mov {d:d}, {0:d/4}")
    t.add((ops.CONSTANT,), i64, "movabs {d:q}, {0}", immediate=signed_splat, keeps_flags=True)
    for op, name in ((ops.MULHU, "mul"), (ops.MULHS, "imul")):
        fixed: Fixed = {0: "rax", RESULT: "rdx"}
        t.add((op, ANY, ANY), i64, f"{name} {{1:q/8}}", fixed=fixed, clobbers=("rax", "rdx"))
    for op in (ops.FRAME_INDEX, ops.GLOBAL_ADDRESS):
        asm = "lea {d:q}, {0}"
        t.add((op, ITSELF), i64, asm, when=lambda n: not is_far_symbol(n), keeps_flags=True)
    t.add((ops.GLOBAL_ADDRESS,), i64, "mov {d:q}, {0:got}", immediate=symbol, keeps_flags=True)
    t.rows += [JUMP, RETURN]
    t.add((ops.TRAP,), CHAIN, "ud2")
    t.add((nodes.BRCOND, ANY), CHAIN, "j{1} {2}", immediate=lambda node: node.branch.condition)
    for size in (4, 8):
        t.add((nodes.FLD, ADDRESS), CHAIN, f"fld {{0:/{size}}}", when=accesses(size))


def _add_arithmetic(t: Table, type_: ValueType) -> None:
    view = suffix(type_)
    result, first, second = (f"{{{leaf}:{view}}}" for leaf in "d01")
    from_first, from_second = (f"{{{leaf}:{view}/{type_.bytes}}}" for leaf in "01")
    t.add((ops.ADD, ITSELF), type_, f"lea {result}, {{0}}", when=is_worth_lea)
    for op in (ops.ADD, ops.SUB, *ops.LOGIC):
        t.add((op, ANY, ANY), type_, f"{op} {result}, {from_second}", tied=0, commutes=op.commutes)
    t.add((ops.XOR, ANY, all_ones), type_, f"not {result}", tied=0)
    t.add((ops.SUB, _exactly(0), ANY), type_, f"neg {result}", tied=1)
    for size in (1, 2):
        source = f"{{0:{_VIEWS[size]}/{size}}}"
        t.add((ops.AND, ANY, _exactly(256**size - 1)), type_, f"movzx {{d:d}}, {source}")
        t.add(
            (ops.SIGN_EXTEND_INREG, ANY),
            type_,
            f"movsx {result}, {source}",
            when=has_immediate(8 * size),
        )
    for op in (ops.ADD, *ops.LOGIC):
        t.add((op, ANY, imm32), type_, f"{op} {result}, {{1}}", tied=0)
    t.add((ops.MUL, ANY, imm32), type_, f"imul {result}, {from_first}, {{1}}")
    t.add((ops.MUL, ANY, ANY), type_, f"imul {result}, {from_second}", tied=0, commutes=True)
    for op, name in ((ops.SHL, "shl"), (ops.SRL, "shr"), (ops.SRA, "sar"), (ops.ROTL, "rol")):
        t.add((op, ANY, wrapped_count), type_, f"{name} {result}, {{1}}", tied=0)
        t.add((op, ANY, ANY), type_, f"{name} {result}, {{1:b}}", tied=0, fixed={1: "rcx"})
    for op, asm, tied in (
        (ops.FSHL, f"shld {result}, {second}", 0),
        (ops.FSHR, f"shrd {result}, {first}", 1),
    ):
        t.add((op, ANY, ANY, wrapped_count), type_, f"{asm}, {{2}}", tied=tied)
        t.add((op, ANY, ANY, ANY), type_, f"{asm}, {{2:b}}", tied=tied, fixed={2: "rcx"})
    for op in ops.DIVISIONS:
        divide = (
            "xor edx, edx; div"
            if op.name[0] == "u"
            else f"{'cdq' if type_ is i32 else 'cqo'}; idiv"
        )
        fixed: Fixed = {0: "rax", RESULT: "rax" if "div" in op.name else "rdx"}
        t.add(
            (op, ANY, ANY), type_, f"{divide} {from_second}", fixed=fixed, clobbers=("rax", "rdx")
        )
    t.add((ops.BSWAP, ANY), type_, f"bswap {result}", tied=0)
    for op, name, feature in (
        (ops.CTPOP, "popcnt", "popcnt"),
        (ops.CTLZ, "lzcnt", "lzcnt"),
        (ops.CTTZ, "tzcnt", "bmi"),
    ):
        t.add((op, ANY), type_, f"{name} {result}, {from_first}", feature)
    for op, name, better in ((nodes.BSR, "bsr", "lzcnt"), (nodes.BSF, "bsf", "bmi")):
        if better not in t.features:
            t.add((op, ANY, ANY), type_, f"{name} {result}, {from_second}", tied=0)


def _add_moves(t: Table, type_: ValueType) -> None:
    def unsigned(node: Node) -> int | None:
        return node.constant.value if node.constant.value < 1 << 32 else None

    t.add((ops.CONSTANT,), type_, "xor {d:d}, {d:d}", when=is_zero)
    if type_ is i64:
        t.add((ops.CONSTANT,), type_, "mov {d:d}, {0}", immediate=unsigned, keeps_flags=True)
    t.add(
        (ops.CONSTANT,),
        type_,
        f"mov {{d:{suffix(type_)}}}, {{0}}",
        immediate=imm32,
        keeps_flags=True,
    )
    for size in (size for size in _VIEWS if size <= type_.bytes):
        load = (
            f"movzx {{d:d}}, {{0:/{size}}}"
            if size < 4
            else f"mov {{d:{_VIEWS[size]}}}, {{0:/{size}}}"
        )
        t.add((ops.LOAD, ADDRESS), type_, load, when=accesses(size))
        store = f"mov {{1:/{size}}}, {{0:{_VIEWS[size]}}}"
        t.add((ops.STORE, type_, ADDRESS), CHAIN, store, when=accesses(size))
        if type_ is i64:
            t.add(
                (ops.STORE, _stored(size), ADDRESS),
                CHAIN,
                f"mov {{1:/{size}}}, {{0}}",
                when=accesses(size),
            )


def _stored(size: int) -> Immediate:
    def immediate(node: Node) -> int | None:
        if node.op is not ops.CONSTANT or node.type.is_vector or node.type.is_float:
            return None
        return imm32(node) if size == 8 else node.constant.value % 256**size

    return immediate


def _add_flags(t: Table, type_: ValueType) -> None:
    view = suffix(type_)
    first, either = f"{{0:{view}}}", f"{view}/{type_.bytes}"
    t.add((nodes.CMP, (ops.AND, type_, imm32), _exactly(0)), FLAGS, f"test {first}, {{1}}")
    t.add((nodes.CMP, type_, _exactly(0)), FLAGS, f"test {first}, {first}")
    t.add((nodes.CMP, type_, imm32), FLAGS, f"cmp {{0:{either}}}, {{1}}")
    t.add((nodes.CMP, type_, ANY), FLAGS, f"cmp {first}, {{1:{either}}}")
    asm = f"cmov{{3}} {{d:{view}}}, {{1:{view}}}"
    t.add((nodes.CMOV, ANY, ANY, ANY), type_, asm, tied=2, immediate=_code, keeps_flags=True)
    t.add((nodes.SETCC_CARRY, ANY), type_, f"sbb {{d:{view}}}, {{d:{view}}}")
    for size in (1, 2) if type_ is i32 else ():
        part, narrow = _VIEWS[size], (ops.SIGN_EXTEND_INREG, i32, _extends(8 * size))
        asm = f"cmp {{0:{part}/{size}}}, {{2}}"
        t.add((nodes.CMP, narrow, _signed(8 * size)), FLAGS, asm)
        t.add((nodes.CMP, narrow, narrow), FLAGS, f"cmp {{0:{part}}}, {{2:{part}/{size}}}")
        asm = f"movsx {{d:q}}, {{0:{part}/{size}}}"
        t.add((ops.SIGN_EXTEND, narrow), i64, asm)
    if type_ is i32:
        t.add((nodes.PARITY_OF, ANY), FLAGS, "test {0:b}, {0:b}", when=has_immediate(8))
        t.add(
            (nodes.PARITY_OF, ANY),
            FLAGS,
            "xor {0:b}, ah",
            when=has_immediate(16),
            fixed={0: "rax"},
            clobbers=("rax",),
        )
        for op, rest in ((nodes.SETCC, "; movzx {d:d}, {d:b}"), (nodes.SETCC_BYTE, "")):
            t.add((op, ANY), i32, "set{1} {d:b}" + rest, immediate=_code, keeps_flags=True)
