"""Turns scheduled nodes into machine instructions on virtual registers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count

from dag import ops
from dag.attributes import Phi, Register
from dag.node import Node
from dag.types import CHAIN, FLAGS, ValueType
from ir.values import Global
from isel.mir.machine import NOTHING, Block, Instruction, Memory, Operand, Text, Virtual
from isel.patterns import Row
from isel.selected import IMMEDIATE, IMPLICIT_DEF, MEMORY, Form, Selected, bytes_moved
from isel.target import Target


class Emitter:
    def __init__(self, target: Target, names: Iterable[str]) -> None:
        self.blocks = [Block(name) for name in names]
        self._target = target
        self._numbers = count()
        self._carried: dict[Register, Virtual] = {}
        """What the DAGs' virtual registers stand for."""

    def fresh(self, type_: ValueType) -> Virtual:
        return Virtual(next(self._numbers), self._target.register_file(type_), bytes_moved(type_))

    def emit(self, number: int, nodes: Sequence[Node], values: dict[Node, Virtual]) -> None:
        """`values` has the registers of any nodes that are made elsewhere, and gains the rest."""
        code = self.blocks[number].instructions
        made_by: dict[Node, Instruction] = {}
        outgoing: list[tuple[Virtual, str]] = []
        flags: Node | None = None
        shared: dict[tuple[object, ...], Instruction] = {}
        for node in nodes:
            if node.op is ops.ENTRY:
                code.append(made_by.setdefault(node, Instruction(NOTHING)))
            elif node.op is ops.COPY_FROM_REG:
                values[node] = self._copy_from(node, made_by)
            elif node.op is ops.COPY_TO_REG and node.register.is_virtual:
                self._carried[node.register] = values[node.operands[1]]
                if node.operands[1].op is IMPLICIT_DEF:
                    # A later block may freeze it, and must then see the same bits at every use.
                    made_by[node.operands[1]].is_constant = False
            elif node.op is ops.COPY_TO_REG:
                outgoing.append(
                    (values[node.operands[1]], self._target.allocatable(node.register.physical))
                )
            elif node.op is ops.KEEP:
                code.append(Instruction(NOTHING, operands=[values[node.operands[1]]]))
            elif node.op is IMPLICIT_DEF:
                values[node] = self.fresh(node.type)
                made_by[node] = Instruction(NOTHING, values[node], is_constant=True)
                code.append(made_by[node])
            elif isinstance(node.attr, Selected) and _has_several_results(node.attr.row):
                values[node] = self._one_result(node, values, shared, code)
            elif isinstance(node.attr, Selected) and node.type is not FLAGS:
                # Flags cannot be kept, so they are made just before each use.
                needed = next((x for x in node.operands if x.type is FLAGS), None)
                if needed is not None and needed is not flags:
                    code.append(self._instruction(needed, values))
                flags = needed if node.attr.row.keeps_flags else None
                code.append(made_by.setdefault(node, self._instruction(node, values)))
                if node.type is CHAIN and code[-1].op in (ops.RET, ops.CALL):
                    code[-1].uses, outgoing = outgoing, []
                for other in node.attr.targets[1:]:
                    jump = Instruction(self._target.jump, targets=[self.blocks[other]], origin=node)
                    code.append(jump)

    def _one_result(
        self,
        node: Node,
        values: dict[Node, Virtual],
        shared: dict[tuple[object, ...], Instruction],
        code: list[Instruction],
    ) -> Virtual:
        """The first node to need the instruction emits it. It leaves the flags alone."""
        row = node.attr_as(Selected).row
        assert row.group is not None and row.keeps_flags
        key = (row.asm, *node.operands)
        if key not in shared:
            operands = [_operand(operand, values) for operand in node.operands]
            results = [(self.fresh(node.type), name) for name in row.group.choices[0]]
            code.append(
                shared.setdefault(
                    key, Instruction(row, None, operands, defines=results, origin=node)
                )
            )
        return shared[key].defines[row.group.result][0]

    def _copy_from(self, node: Node, made_by: dict[Node, Instruction]) -> Virtual:
        if node.register.is_virtual:
            if node.register not in self._carried:
                self._carried[node.register] = self.fresh(node.type)
            return self._carried[node.register]
        maker = node.operands[0]
        while maker.op is not ops.ENTRY and made_by[maker].op is not ops.CALL:
            maker = maker.operands[0]
        defines, name = made_by[maker].defines, self._target.allocatable(node.register.physical)
        defines.append((self.fresh(node.type), name))
        return defines[-1][0]

    def _instruction(self, node: Node, values: dict[Node, Virtual]) -> Instruction:
        row, targets, mask, _ = node.attr_as(Selected)
        leaves = [x for x in node.operands if x.type is not CHAIN]
        if mask is not None and row.tied is None and row.group is None:
            leaves = [_in_place_of_undef(x, leaves) for x in leaves]
        operands = [_operand(x, values) for x in leaves]
        instruction = Instruction(
            row,
            None,
            operands,
            targets=[self.blocks[n] for n in targets[:1]],
            mask=mask,
            origin=node,
        )
        if node.type not in (CHAIN, FLAGS):
            instruction.result = values[node] = self.fresh(node.type)
            reads_pool = any(
                isinstance(x, Memory) and isinstance(x.symbol, bytes) for x in operands
            )
            is_leaf = row.root is not None and row.root.is_leaf and row.keeps_flags
            instruction.is_constant = is_leaf or (
                reads_pool and row.keeps_flags and not instruction.reads()
            )
            instruction.is_constant |= row.root is ops.LOAD and reads_pool
        return instruction

    def connect(self, phis: Iterable[Phi]) -> None:
        """Once every block is emitted. A phi that nothing reads has no register, and is dropped."""
        parts: dict[int | str, list[Register]] = {}
        for register in self._carried:
            parts.setdefault(register.name, []).append(register)
        for phi in phis:
            for register in parts.get(phi.register, ()):
                incoming = self._carried[Register(phi.incoming, register.part)]
                sources = self.blocks[phi.block].phis.setdefault(self._carried[register], {})
                sources[self.blocks[phi.source]] = incoming


def _in_place_of_undef(leaf: Node, leaves: list[Node]) -> Node:
    """A stray register may hold the last iteration's result. One read anyway adds no wait."""
    if leaf.op is not IMPLICIT_DEF:
        return leaf
    vectors = (x for x in leaves if x.type.is_vector and x.type.bits > 1)
    return next((x for x in vectors if x.op is not IMPLICIT_DEF), leaf)


def _has_several_results(row: Row) -> bool:
    return row.group is not None and row.group.first_leaf is None


def _operand(node: Node, values: dict[Node, Virtual]) -> Operand:
    if node.op is IMMEDIATE:
        return node.attr if isinstance(node.attr, int | Global) else Text(node.attr_as(str))
    if node.op is MEMORY:
        form, registers = node.attr_as(Form), (values[operand] for operand in node.operands)
        base = next(registers) if form.has_base else None
        index = next(registers) if form.has_index else None
        return Memory(base, index, form.scale, form.offset, form.symbol)
    return Text(FLAGS.name) if node.type is FLAGS else values[node]
