"""memcpy, memmove and memset, with no call of a library: a few accesses, or else loops."""

from __future__ import annotations

from dag.attributes import Access
from dag.builder.instructions import BlockBuilder
from dag.builder.values import intrinsic_name, stated_alignment
from dag.builder.writer import Writer, number
from dag.graph import Dag
from dag.machine import COMMON_VECTOR
from dag.node import Node
from dag.types import ValueType, i8, i64, integer
from ir.types import I8, I32, I64, VOID, IntType, VectorType
from ir.values import Instruction, Poison, Scalar, Value

NAMES = ("memcpy", "memcpy.inline", "memmove", "memset", "memset.inline")
_MAX_UNROLLED_BYTES = 128
_CHUNK = VectorType(I8, COMMON_VECTOR // 8)


def needs_loop(call: Instruction) -> bool:
    length = call.operands[2]
    return not isinstance(length, Scalar) or length.bits > _MAX_UNROLLED_BYTES


def _is_volatile(call: Instruction) -> bool:
    return isinstance(flag := call.operands[3], Scalar) and bool(flag.bits)


def _cover(dag: Dag, size: int) -> list[tuple[int, ValueType]]:
    """Offsets and types that cover so many bytes. The last may overlap the one before it."""
    if not size:
        return []
    widest = min(dag.machine.vector_sizes[-1] // 8, 1 << size.bit_length() - 1)
    parts = [(offset, widest) for offset in range(0, size - widest + 1, widest)]
    if size % widest:
        last = 1 << (size % widest - 1).bit_length()
        parts.append((size - last, last))
    return [(at, i8.with_lanes(part) if part > 8 else integer(8 * part)) for at, part in parts]


def copy_bytes(
    block: BlockBuilder, to: Node, source: Node, written: Access, read: Access, overlaps: bool
) -> None:
    dag, before = block.dag, block.chain
    for offset, type_ in _cover(dag, written.bytes):
        chain = before if overlaps else block.chain
        value = dag.load(type_, chain, source + offset, read.part(offset, type_.bytes))
        block.chain = dag.store(block.chain, value, to + offset, written.part(offset, type_.bytes))


def build(block: BlockBuilder, call: Instruction) -> list[Node]:
    dag, name, length = block.dag, intrinsic_name(call), call.operands[2]
    assert isinstance(length, Scalar)
    to, source = map(block.one, call.operands[:2])
    written, read = (
        Access(length.bits, stated_alignment(call, index), _is_volatile(call)) for index in (0, 1)
    )
    if not name.startswith("memset"):
        # The two blocks of a memcpy are apart or the same, so order makes no difference there.
        copy_bytes(block, to, source, written, read, overlaps=name == "memmove")
        return []
    word = dag.resize(source, 64) * (i64.mask // 255)
    for offset, type_ in _cover(dag, length.bits):
        value = dag.splat(source, type_.lanes) if type_.is_vector else dag.resize(word, type_.bits)
        block.chain = dag.store(block.chain, value, to + offset, written.part(offset, type_.bytes))
    return []


def write_loops(writer: Writer, call: Instruction) -> None:
    """Whole chunks, and then single bytes. A memmove to a higher address goes backwards."""
    name, (to, source, length, _) = intrinsic_name(call), call.operands
    flags, fills = frozenset(["volatile"] * _is_volatile(call)), name.startswith("memset")
    if isinstance(length, Scalar):
        length, whole = number(I64, length.bits), number(I64, length.bits & -_CHUNK.count)
        ends: list[Value] = [number(I64, 0), whole, length]
    else:
        length = writer.add("zext", I64, length)
        ends = [number(I64, 0), writer.binary("and", length, -_CHUNK.count), length]
    filling: dict[VectorType | IntType, Value] = {I8: source}
    if fills:
        lane = writer.add("insertelement", _CHUNK, Poison(_CHUNK), source, number(I32, 0))
        filling[_CHUNK] = writer.add(
            "shufflevector", _CHUNK, lane, lane, indices=(0,) * (COMMON_VECTOR // 8)
        )

    def run(start: Value, end: Value, type_: VectorType | IntType, direction: int) -> None:
        def move(offset: Value) -> None:
            value = (
                filling[type_]
                if fills
                else writer.add("load", type_, writer.advance(source, offset), align=1, flags=flags)
            )
            writer.add("store", VOID, value, writer.advance(to, offset), align=1, flags=flags)

        writer.count(start, end, direction * type_.bits // 8, move)

    if name == "memmove":
        down, up, after = map(writer.new_block, ("backwards", "forwards", "moved"))
        writer.branch(writer.compare("ugt", to, source), down, up)
        writer.block = down
        run(ends[2], ends[1], I8, -1)
        run(ends[1], ends[0], _CHUNK, -1)
        writer.jump(after)
        writer.block = up
    run(ends[0], ends[1], _CHUNK, 1)
    run(ends[1], ends[2], I8, 1)
    if name == "memmove":
        writer.jump(after)
        writer.block = after
