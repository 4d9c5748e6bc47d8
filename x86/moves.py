"""The instructions that load, store, make constants, and move lanes in and out of vectors."""

from __future__ import annotations

from collections.abc import Callable

from dag import ops
from dag.analysis.pattern_match import is_all_ones, is_zero
from dag.node import Node
from dag.types import CHAIN, ValueType, f32, f64, i8, i16, i32, i64
from isel.patterns import ADDRESS, ANY, accesses, lane_of
from x86 import nodes
from x86.registers import WIDTHS, XMM, ZMM, integer_size, vector_sizes, view_for
from x86.table import FLOATS, INTEGERS, Table, suffix

_FLOAT_TWINS = {"movdqa": "movaps", "movdqu": "movups"}


def _is_first(node: Node) -> bool:
    return lane_of(node) == 0


def vector_types(t: Table) -> list[ValueType]:
    sizes = vector_sizes(t.features)
    return [lane.with_size(size) for lane in (*INTEGERS, *FLOATS) for size in sizes]


def _vector_moves(is_float: bool, size: int) -> list[tuple[str, int, int]]:
    """The mnemonic, size and alignment of each way between memory and a register of `size`."""
    short = ("movss", "movsd") if is_float else ("movd", "movq")
    whole = ("movaps", "movups") if is_float else ("movdqa", "movdqu")
    moves = [(short[0], 4, 1), (short[1], 8, 1)]
    for part in (bits // 8 for bits in WIDTHS if bits <= 8 * size):
        moves += [(whole[0], part, part), (whole[1], part, 1)]
    return moves


def add_memory_rows(t: Table) -> None:
    for type_ in (*vector_types(t), f32, f64):
        for name, size, align in _vector_moves(type_.is_float, type_.bytes):
            view, when = view_for(8 * size), accesses(size, align)
            if type_.is_vector or size == type_.bytes:
                t.sse((ops.LOAD, ADDRESS), type_, f"{name} {{d:{view}}}, {{0:/{size}}}", when=when)
                # A store has no domain, and some processors are slow at `vmovdqa` from a ymm.
                name = _FLOAT_TWINS[name] if 8 * size > XMM and not type_.is_float else name
                asm = f"{name} {{1:/{size}}}, {{0:{view}}}"
                t.sse((ops.STORE, type_, ADDRESS), CHAIN, asm, when=when)
        zero = "xorps" if type_.is_float else "pxor"
        sources = "{d:x}, " * ("avx" in t.features)
        t.sse((ops.CONSTANT,), type_, f"{zero} {{d:x}}, {sources}{{d:x}}", when=is_zero)
        if type_.is_vector and type_.size <= integer_size(t.features):
            asm = f"pcmpeqd {{d:v}}, {sources.replace('x', 'v')}{{d:v}}"
            asm = "pternlogd {d:z}, {d:z}, {d:z}, 255" if type_.size == ZMM else asm
            t.sse((ops.CONSTANT,), type_, asm, when=is_all_ones)


def _stores_lane(size: int, lanes: range) -> Callable[[Node], bool]:
    def holds(store: Node) -> bool:
        value = store.operands[1]
        return store.access.bytes == size and value.op is ops.EXTRACT and value.immediate in lanes

    return holds


def add_lane_rows(t: Table) -> None:
    for real, whole in ((f32, i32), (f64, i64)):
        view, floats, ints = suffix(whole), real.with_size(XMM), whole.with_size(XMM)
        t.add((ops.EXTRACT, ANY), real, "", when=_is_first)
        t.add((ops.SCALAR_TO_VECTOR, ANY), floats, "")
        t.sse((ops.SCALAR_TO_ZEROED_VECTOR, ANY), ints, f"mov{view} {{d:x}}, {{0:{view}}}")
        t.sse((ops.BITCAST, whole), real, f"mov{view} {{d:x}}, {{0:{view}}}")
        t.sse((ops.BITCAST, real), whole, f"mov{view} {{d:{view}}}, {{0:x}}")
        t.sse((ops.EXTRACT, ints), whole, f"mov{view} {{d:{view}}}, {{0:x}}", when=_is_first)
        pattern, memory = (ops.STORE, (ops.EXTRACT, ints), ADDRESS), f"{{1:/{whole.bytes}}}"
        t.sse(
            pattern, CHAIN, f"mov{view} {memory}, {{0:x}}", when=_stores_lane(whole.bytes, range(1))
        )
    pattern = (ops.STORE, (ops.EXTRACT, i64.with_lanes(2)), ADDRESS)
    t.sse(pattern, CHAIN, "movhps {1:/8}, {0:x}", when=_stores_lane(8, range(1, 2)))
    for lane in INTEGERS:
        kind, type_, size = suffix(lane), lane.with_size(XMM), lane.bytes
        scalar, feature = i64 if lane is i64 else i32, "sse2" if lane is i16 else "sse4.1"
        view = suffix(scalar)
        asm = f"pextr{kind} {{d:{view}}}, {{0:x}}, {{1}}"
        t.sse((ops.EXTRACT, type_), scalar, asm, feature, immediate=lane_of)
        asm = f"pinsr{kind} {{d:x}}, {{0:x!}}, {{1:{view}/{size}}}, {{2}}"
        t.sse((ops.INSERT, ANY, ANY), type_, asm, feature, immediate=lane_of)
        if lane is not i64:
            t.sse(
                (ops.STORE, (ops.EXTRACT, type_), ADDRESS),
                CHAIN,
                f"pextr{kind} {{1:/{size}}}, {{0:x}}, {{2}}",
                "sse4.1",
                when=_stores_lane(size, range(16)),
                immediate=lambda store: lane_of(store.operands[1]),
            )


def add_broadcast_rows(t: Table) -> None:
    """The first row of each pair loads. The second is for a scalar that ends up in a register."""
    pattern = (nodes.BROADCAST, ANY)
    for lane in (i8, i16):
        name = f"pbroadcast{suffix(lane)} {{d:v}}"
        t.packed(pattern, lane, f"{name}, {{0:/{lane.bytes}}}", "avx2")
        t.packed(pattern, lane, f"movd {{d:x}}, {{0:d}}; {name}, {{d:x}}", "avx2")
    join = "insertf128 {d:y}, {d:y}, {d:x}, 1"
    t.packed(pattern, f32, "broadcastss {d:v}, {0:/4}", "avx")
    t.sse(pattern, f32.with_lanes(4), "permilps {d:x}, {0:x}, 0", "avx")
    t.sse(pattern, f32.with_lanes(8), f"permilps {{d:x}}, {{0:x}}, 0; {join}", "avx")
    t.sse(pattern, f64.with_lanes(2), "movddup {d:x}, {0:x/8}", "sse3")
    for lane in FLOATS:
        t.sse(
            pattern, lane.with_size(ZMM), f"broadcasts{suffix(lane)} {{d:z}}, {{0:x/{lane.bytes}}}"
        )
    t.sse(pattern, f64.with_lanes(4), "broadcastsd {d:y}, {0:/8}", "avx")
    t.sse(pattern, f64.with_lanes(4), f"movddup {{d:x}}, {{0:x}}; {join}", "avx")
