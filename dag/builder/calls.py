"""Calls: of functions, and of the intrinsics that touch memory or only leave a mark."""

from __future__ import annotations

from collections.abc import Callable

from dag import ops
from dag.abi import Piece, Places
from dag.attributes import BREAKPOINT, Access, Call, Register, Slot
from dag.builder import intrinsics, masked, transfers, values
from dag.builder.instructions import BlockBuilder
from dag.builder.passing import assemble, take_apart
from dag.node import Node
from dag.types import CHAIN, ValueType, i32
from ir import types as ir_types
from ir import values as ir
from ir.errors import UnsupportedError

_MAX_COPIED_BYTES = 1 << 14


def build_call(block: BlockBuilder, call: ir.Instruction) -> list[Node]:
    name = values.intrinsic_name(call)
    if not name:
        return call_function(block, call)
    return _EFFECTS.get(name, intrinsics.build_call)(block, call)


def call_function(
    block: BlockBuilder, call: ir.Instruction, memory: Node | None = None
) -> list[Node]:
    """A tail call gives no values, and is handed any `memory` for its caller's result."""
    dag, callee = block.dag, call.callee
    if callee is None or isinstance(callee, ir.Opaque):
        raise UnsupportedError("inline assembly is not supported")
    parameters, result = [dict(each) for each in call.argument_attributes], call.attributes
    is_variadic, is_tail = call.variadic_type is not None, "musttail" in call.flags
    marks = set(call.attributes)
    if isinstance(callee, ir.Function):
        marks.update(callee.attributes)
        for stated, argument in zip(parameters, callee.arguments):
            stated.update(argument.attributes)
        result, is_variadic = callee.result_attributes | result, callee.signature.variadic
    types = tuple(operand.type for operand in call.operands)
    for type_ in (call.type, *types):
        values.leaf_types(type_)
    signature = ir_types.FunctionType(call.type, types, is_variadic)
    places = dag.machine.places(signature, parameters, result)
    registers, align = _pass_arguments(block, call, places)
    if places.vector_count and is_variadic:
        name, count = places.vector_count
        registers.append((Register(name), dag.constant(i32, count)))
    if places.result_pointer is not None:
        boundary = ir_types.alignment(call.type)
        memory = memory or dag.stack_slot(ir_types.allocation_size(call.type), boundary)
        registers.append((Register(places.result_pointer), memory))
    for register, value in registers:
        block.copy_to(register, value)
    attr = Call(
        tuple(str(register.name) for register, _ in registers),
        tuple(piece for place in places.result for piece in place if not is_tail),
        Slot("outgoing", 0, places.stack_bytes, align),
        is_tail,
        "returns_twice" in marks,
        "nocf_check" in marks,
    )
    target = block.one(call.alias or callee)
    block.chain = dag.node(ops.CALL, CHAIN, block.chain, target, attr=attr)
    if is_tail:
        return []
    if memory is not None:
        return block.load(call.type, memory, Access(0, boundary))

    def read(piece: Piece, type_: ValueType) -> Node:
        return dag.node(ops.COPY_FROM_REG, type_, block.chain, attr=Register(piece.where))

    leaves = zip(values.leaf_types(call.type), places.result)
    return [values.assert_range(assemble(dag, *leaf, read), result) for leaf in leaves]


def _pass_arguments(
    block: BlockBuilder, call: ir.Instruction, places: Places
) -> tuple[list[tuple[Register, Node]], int]:
    """Stores what goes on the stack. Gives what goes in registers, and the stack's alignment."""
    dag, registers, align = block.dag, [], 16

    def outgoing(offset: int, size: int) -> tuple[Node, Access]:
        address = dag.frame_index(Slot("outgoing", offset, size, 16))
        return address, Access(size, 16).part(offset, size)

    for index, offset, size, boundary in places.copies:
        if size > _MAX_COPIED_BYTES:
            raise UnsupportedError(f"a byval argument may take at most {_MAX_COPIED_BYTES} bytes")
        (to, access), source = outgoing(offset, size), block.one(call.operands[index])
        transfers.copy_bytes(block, to, source, access, Access(size, 1), overlaps=False)
        align = max(align, boundary)
    for operand, argument in zip(call.operands, places.arguments):
        for leaf, place in zip(block.leaves(operand), argument):
            for piece, part, used in take_apart(dag, leaf, place):
                if isinstance(piece.where, str):
                    registers.append((Register(piece.where, used=used), part))
                else:
                    to, access = outgoing(piece.where, part.type.bytes)
                    block.chain = dag.store(block.chain, part, to, access)
                    align = max(align, part.type.bytes)
    return registers, align


def trap(block: BlockBuilder, _: ir.Instruction) -> list[Node]:
    if block.chain.op is not ops.TRAP or block.chain.attr == BREAKPOINT:
        block.chain = block.dag.node(ops.TRAP, CHAIN, block.chain)
    return []


def _debug_trap(block: BlockBuilder, _: ir.Instruction) -> list[Node]:
    block.chain = block.dag.node(ops.TRAP, CHAIN, block.chain, attr=BREAKPOINT)
    return []


def _load_relative(block: BlockBuilder, call: ir.Instruction) -> list[Node]:
    """From a table of 32-bit distances, which clang makes of a switch that picks an address."""
    dag, (table, offset) = block.dag, map(block.one, call.operands)
    entry = table + dag.resize(offset, 64, ops.SIGN_EXTEND)
    return [
        table + dag.resize(dag.load(i32, block.chain, entry, Access(4, 4)), 64, ops.SIGN_EXTEND)
    ]


def _mark(block: BlockBuilder, call: ir.Instruction) -> list[Node]:
    return [block.dag.constant(type_, 0) for type_ in values.leaf_types(call.type)]


_MARKERS = """
    assume lifetime.start lifetime.end invariant.start invariant.end donothing sideeffect prefetch
    var.annotation pseudoprobe fake.use is.constant experimental.noalias.scope.decl
"""
_IDENTITIES = """
    expect expect.with.probability ssa.copy annotation ptr.annotation arithmetic.fence
    launder.invariant.group strip.invariant.group
"""
_EFFECTS: dict[str, Callable[[BlockBuilder, ir.Instruction], list[Node]]] = {
    **dict.fromkeys(_MARKERS.split(), _mark),
    **dict.fromkeys(_IDENTITIES.split(), lambda block, call: block.leaves(call.operands[0])),
    **dict.fromkeys(("trap", "ubsantrap"), trap),
    "debugtrap": _debug_trap,
    **dict.fromkeys(transfers.NAMES, transfers.build),
    **dict.fromkeys(masked.NAMES, masked.build),
    "load.relative": _load_relative,
    "get.active.lane.mask": masked.active_lanes,
}
