"""Blocks, the registers that carry values between them, and the ways in and out of a function."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import count, repeat

from dag import known_bits, ops
from dag.abi import Piece
from dag.attributes import Access, Branch, LiveBits, Phi, Register, Slot
from dag.builder import calls, values
from dag.builder.instructions import BlockBuilder
from dag.builder.long_arithmetic import SCRATCH
from dag.builder.passing import assemble, take_apart
from dag.builder.prepare import prepare
from dag.builder.sums import terms_of_sums
from dag.graph import Dag
from dag.history import History
from dag.machine import TERMS_OF_SUM, Machine
from dag.node import Node
from dag.types import CHAIN, ValueType, i64
from ir import cfg
from ir import types as ir_types
from ir.errors import UnsupportedError
from ir.values import Argument, Block, Function, Instruction, Scalar, Value

_MAKE_MASKS = ("icmp", "fcmp", "and", "or", "xor", "select", "phi", "freeze")
_MASK_SEARCH_DEPTH = 8


def _note_imports(history: History, builder: BlockBuilder, used: Iterable[Value]) -> None:
    """A value from another block gets its nodes when it is first used."""
    for value in used:
        if isinstance(value, Argument | Instruction):
            history.note(
                value, (x for x in builder.nodes.get(value, ()) if x not in history.origins)
            )


def _note(history: History, builder: BlockBuilder, instruction: Instruction, chain: Node) -> None:
    _note_imports(history, builder, instruction.operands)
    effects = [builder.chain] * (builder.chain is not chain)
    history.note(instruction, [*builder.nodes.get(instruction, ()), *effects])


class FunctionBuilder:
    def __init__(self, function: Function, machine: Machine) -> None:
        self.function = function
        self.blocks = prepare(function, machine)
        self.phis: list[Phi] = []
        self.outgoing: list[Slot] = []
        """The stack that calls take arguments in."""
        self._machine = machine
        self._loops = cfg.loops_around(self.blocks[0])
        self._sources = {
            phi: dict(zip(phi.blocks, phi.operands))
            for block in self.blocks
            for phi in block.instructions
            if phi.opcode == "phi"
        }
        self._incoming: dict[int, list[int]] = {}
        self._numbers = {block: number for number, block in enumerate(self.blocks)}
        self._slots, self._register_numbers = count(), count()
        self._registers: dict[Value, list[int]] = {}
        self._exports: list[tuple[int, Node, Value]] = []
        """Each register that the block hands on, with its node and the value that it is for."""
        self._allocations: dict[Value, Slot] = {}
        self._live_out = self._find_live_out()
        self._regroup = machine.improvements.get(TERMS_OF_SUM)
        self._terms = terms_of_sums(self.blocks) if self._regroup else set()
        self._result_pointer = Argument(ir_types.PTR, "")
        try:
            self._check_signature()
            parameters = [argument.attributes for argument in function.arguments]
            self.places = machine.places(function.signature, parameters, function.result_attributes)
        except UnsupportedError as error:
            raise UnsupportedError(error.message, function.location) from None

    def _check_signature(self) -> None:
        function = self.function
        for type_ in (function.signature.result, *function.signature.parameters):
            values.leaf_types(type_)

    def _find_live_out(self) -> set[Value]:
        home: dict[Value, Block] = {
            value: block for block in self.blocks for value in block.instructions
        }
        live: set[Value] = set()
        for block in self.blocks:
            for user in block.instructions:
                users = user.blocks if user.opcode == "phi" else [block] * (len(user.operands) + 1)
                for operand, where in zip([*user.operands, user.callee], users):
                    is_variable = isinstance(operand, Argument | Instruction)
                    if operand and is_variable and home.get(operand, self.blocks[0]) is not where:
                        live.add(operand)
        return live

    def dags(self, with_history: bool = False) -> Iterator[tuple[Block, Dag]]:
        """A block comes after those that dominate it."""
        for block in self.blocks:
            dag = Dag(self._machine, self._slots)
            dag.is_in_loop = bool(self._loops[block])
            builder = BlockBuilder(dag, self._import)
            self._exports.clear()
            known_phis = len(self.phis)
            if block is self.blocks[0]:
                self._receive_arguments(builder)
            if with_history:
                dag.history = History(dag.entry, block.name)
                for value, nodes in builder.nodes.items():
                    dag.history.note(value, nodes)
            for instruction in block.instructions:
                chain = builder.chain
                try:
                    self._build(builder, block, instruction)
                except UnsupportedError as error:
                    raise UnsupportedError(error.message, instruction.location) from None
                if dag.history is not None:
                    _note(dag.history, builder, instruction, chain)
                if builder.chain.op is ops.RET:
                    break
            if dag.history is not None:
                dag.history.phis = self.phis[known_phis:]
            dag.root = effect = builder.chain
            while effect.operands:
                self.outgoing += [effect.call.stack] if effect.op is ops.CALL else []
                effect = effect.operands[0]
            yield block, dag

    def merge_at_phis(self, number: int, live: LiveBits) -> None:
        """Adds what holds of every value that a phi of this block takes, if all are made yet."""
        block = self.blocks[number]
        for phi in block.instructions:
            for register in self._registers.get(phi, ()) if phi.opcode == "phi" else ():
                sources = [live.get(each, {}) for each in self._incoming.get(register, ())]
                if len(sources) == len(phi.blocks) and all(sources):
                    live[register] = {
                        part: reduce(known_bits.either, (source[part] for source in sources))
                        for part in sources[0]
                    }

    def _build(self, builder: BlockBuilder, block: Block, instruction: Instruction) -> None:
        if instruction.opcode == "alloca":
            self._allocate(builder.dag, block, instruction)
        elif instruction.opcode == "ret":
            self._return(builder, instruction)
        elif instruction.opcode == "br":
            self._branch(builder, block, instruction)
        elif instruction.opcode == "unreachable":
            calls.trap(builder, instruction)
        elif "musttail" in instruction.flags and not values.intrinsic_name(instruction):
            self._tail_call(builder, instruction)
        elif instruction.opcode == "call":
            self._define(builder, instruction, calls.build_call(builder, instruction))
        elif instruction.opcode != "phi":
            self._define(builder, instruction, builder.build(instruction))

    def _define(self, builder: BlockBuilder, value: Value, nodes: list[Node]) -> None:
        if self._regroup and value in self._terms:
            nodes = [self._regroup(node) or node for node in nodes]
        builder.nodes[value] = nodes
        if value in self._live_out:
            self._exports += zip(
                self._registers_of(value), self._carried(value, nodes), repeat(value)
            )

    def _registers_of(self, value: Value) -> list[int]:
        if value not in self._registers:
            leaves = values.leaf_types(value.type)
            self._registers[value] = [next(self._register_numbers) for _ in leaves]
        return self._registers[value]

    def _import(self, dag: Dag, value: Value) -> list[Node]:
        if value in self._allocations:
            return [dag.frame_index(self._allocations[value])]
        nodes = []
        for number, type_ in zip(self._registers_of(value), values.leaf_types(value.type)):
            bits = self._mask_bits(value) or type_.bits
            carrier = type_.with_bits(bits, type_.is_float)
            register = Register(number, may_be_asserted=True)
            node = dag.node(ops.COPY_FROM_REG, carrier, dag.entry, attr=register)
            if carrier is not type_:
                node = dag.resize(dag.apply(ops.ASSERT_SEXT, node, attr=1), 1)
            nodes.append(node)
        return nodes

    def _carried(self, value: Value, nodes: list[Node]) -> list[Node]:
        bits = self._mask_bits(value)
        return [x.dag.resize(x, bits, ops.SIGN_EXTEND) for x in nodes] if bits else nodes

    def _mask_bits(self, value: Value) -> int | None:
        """With no registers of its own, a vector of i1 goes from block to block in lanes as wide
        as those that were compared."""
        if not isinstance(value.type, ir_types.VectorType) or value.type.element != ir_types.I1:
            return None
        if self._machine.is_legal_type(values.lane_type(value.type)):
            return None
        for _ in range(_MASK_SEARCH_DEPTH):
            if not isinstance(value, Instruction) or value.opcode not in _MAKE_MASKS:
                break
            if value.opcode in ("icmp", "fcmp"):
                bits = values.lane_type(value.operands[0].type).bits
                return bits if bits in (8, 16, 32, 64) else None
            value = next(
                (x for x in value.operands if x.type == value.type and isinstance(x, Instruction)),
                value,
            )
        return None

    def _allocate(self, dag: Dag, block: Block, alloca: Instruction) -> None:
        copies = alloca.operands[0] if alloca.operands else Scalar(ir_types.I32, 1)
        if not isinstance(copies, Scalar) or (self._loops[block] and SCRATCH not in alloca.flags):
            raise UnsupportedError("an alloca needs a constant size, and a place outside any loop")
        assert alloca.element_type is not None
        size = max(1, ir_types.allocation_size(alloca.element_type) * copies.bits)
        if size >= 1 << 30:
            raise UnsupportedError("an alloca of 1 GiB or more is not supported")
        self._allocations[alloca] = dag.stack_slot(size, alloca.align).slot

    def _receive_arguments(self, builder: BlockBuilder) -> None:
        dag = builder.dag

        def read(piece: Piece, type_: ValueType) -> Node:
            if isinstance(piece.where, str):
                return dag.node(ops.COPY_FROM_REG, type_, dag.entry, attr=Register(piece.where))
            slot = Slot("incoming", piece.where, type_.bytes, 16)
            access = Access(type_.bytes, 16, invariant=True).part(piece.where, type_.bytes)
            return dag.load(type_, dag.entry, dag.frame_index(slot), access)

        for index, offset, size, align in self.places.copies:
            self._allocations[self.function.arguments[index]] = Slot(
                "incoming", offset, size, align
            )
        for argument, places in zip(self.function.arguments, self.places.arguments):
            if argument in self._allocations:
                continue
            leaves = zip(values.leaf_types(argument.type), places)
            nodes = [assemble(dag, type_, place, read) for type_, place in leaves]
            self._define(
                builder, argument, [values.assert_range(x, argument.attributes) for x in nodes]
            )
            if "sret" in argument.attributes:
                self._keep_result_pointer(builder, nodes[0])
        if self.places.result_pointer is not None:
            register = Register(self.places.result_pointer)
            self._keep_result_pointer(
                builder, dag.node(ops.COPY_FROM_REG, i64, dag.entry, attr=register)
            )

    def _keep_result_pointer(self, builder: BlockBuilder, pointer: Node) -> None:
        self._live_out.add(self._result_pointer)
        self._define(builder, self._result_pointer, [pointer])

    def _return(self, builder: BlockBuilder, instruction: Instruction) -> None:
        dag, results = builder.dag, instruction.operands
        if self.places.result_pointer is not None:
            address = builder.one(self._result_pointer)
            builder.store(results[0], address, ir_types.alignment(results[0].type))
        elif results:
            for node, place in zip(builder.leaves(results[0]), self.places.result):
                for piece, part, used in take_apart(dag, node, place):
                    builder.copy_to(Register(piece.where, used=used), part)
        if self._result_pointer in self._live_out and self._machine.returned_pointer is not None:
            pointer = builder.one(self._result_pointer)
            builder.copy_to(Register(self._machine.returned_pointer), pointer)
        builder.chain = dag.node(ops.RET, CHAIN, builder.chain)

    def _tail_call(self, builder: BlockBuilder, call: Instruction) -> None:
        memory = builder.one(self._result_pointer) if self.places.result_pointer else None
        calls.call_function(builder, call, memory)
        if builder.chain.call.stack.bytes > self.places.stack_bytes:
            raise UnsupportedError("this musttail call needs more stack than its caller was given")
        builder.chain = builder.dag.node(ops.RET, CHAIN, builder.chain)

    def _branch(self, builder: BlockBuilder, block: Block, instruction: Instruction) -> None:
        for successor in dict.fromkeys(instruction.blocks):
            for phi in (value for value in successor.instructions if value.opcode == "phi"):
                incoming = self._carried(phi, builder.leaves(self._sources[phi][block]))
                for register, node in zip(self._registers_of(phi), incoming):
                    number = next(self._register_numbers)
                    self._exports.append((number, node, phi))
                    self._incoming.setdefault(register, []).append(number)
                    self.phis.append(
                        Phi(self._numbers[successor], register, self._numbers[block], number)
                    )
        # In the order of the source, where a counter goes up after its last use. Constants go last.
        self._exports.sort(key=lambda export: (export[1].op is ops.CONSTANT, export[1].number))
        if history := builder.dag.history:
            _note_imports(history, builder, builder.nodes)
        for number, node, value in self._exports:
            builder.copy_to(Register(number), node)
            if history:
                history.note(value, [*[node] * (node.op is ops.CONSTANT), builder.chain])
        targets = tuple(self._numbers[successor] for successor in instruction.blocks)
        condition = [builder.one(operand) for operand in instruction.operands]
        op = ops.BRCOND if condition else ops.BR
        builder.chain = builder.dag.node(op, CHAIN, builder.chain, *condition, attr=Branch(targets))
