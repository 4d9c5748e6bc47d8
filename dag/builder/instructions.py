"""The instructions within a block, calls aside.

Flags such as `nsw` are dropped: without them a value is only more defined.
"""

from __future__ import annotations

from collections.abc import Callable

from dag import ops
from dag.analysis.pattern_match import is_undefined, splat_value
from dag.attributes import Access, Register
from dag.builder import values
from dag.builder.values import lane_type, to_format, to_real
from dag.graph import Dag
from dag.node import POISON, Bits, Node
from dag.types import CHAIN, i64, integer, next_power_of_two
from ir import types as ir_types
from ir import values as ir
from ir.errors import UnsupportedError

_INTEGER = {"lshr": ops.SRL, "ashr": ops.SRA} | {
    op.name: op for op in (ops.ADD, ops.SUB, ops.MUL, ops.SHL, *ops.LOGIC, *ops.DIVISIONS)
}
_FLOAT = {op.name: op for op in (ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV, ops.FREM)}
_RESIZES = ("trunc", "zext", "sext", "ptrtoint", "ptrtoaddr", "inttoptr")


class BlockBuilder:
    def __init__(self, dag: Dag, import_value: Callable[[Dag, ir.Value], list[Node]]) -> None:
        self.dag = dag
        self.chain = dag.entry
        self.nodes: dict[ir.Value, list[Node]] = {}
        self._import = import_value

    def leaves(self, value: ir.Value) -> list[Node]:
        if value not in self.nodes:
            is_constant = isinstance(value, ir.Constant)
            self.nodes[value] = (
                self._constant(value) if is_constant else self._import(self.dag, value)
            )
        return self.nodes[value]

    def one(self, value: ir.Value) -> Node:
        lane_type(value.type)
        return self.leaves(value)[0]

    def copy_to(self, register: Register, value: Node) -> None:
        self.chain = self.dag.node(ops.COPY_TO_REG, CHAIN, self.chain, value, attr=register)

    def _constant(self, value: ir.Value) -> list[Node]:
        dag, types = self.dag, values.leaf_types(value.type)
        match value:
            case ir.Scalar():
                return [dag.constant(types[0], value.bits)]
            case ir.Zero():
                return [dag.constant(type_, 0) for type_ in types]
            case ir.Undef():
                return [dag.undef(type_) for type_ in types]
            case ir.Poison():
                return [dag.poison(type_) for type_ in types]
            case ir.Aggregate(ir_types.VectorType()):
                return [self._constant_vector(value)]
            case ir.Aggregate():
                return [leaf for element in value.elements for leaf in self.leaves(element)]
            case ir.Aliased():
                return self.leaves(value.alias)
            case ir.Expression():
                return self.build(value.instruction)
            case ir.Variable(thread_local=True):
                raise UnsupportedError("thread-local variables are not supported")
            case ir.Global():
                return [dag.node(ops.GLOBAL_ADDRESS, i64, attr=value)]
        raise UnsupportedError("this kind of constant is not supported")

    def _constant_vector(self, vector: ir.Aggregate) -> Node:
        type_ = lane_type(vector.type)
        numbers = [lane.bits for lane in vector.elements if isinstance(lane, ir.Scalar)]
        if len(numbers) == type_.lanes:
            return self.dag.bits(type_, Bits(type_.join(numbers)))
        return self.dag.build_vector(type_, map(self.one, vector.elements))

    def build(self, instruction: ir.Instruction) -> list[Node]:
        opcode, operands = instruction.opcode, instruction.operands
        if "atomic" in instruction.flags:
            raise UnsupportedError(f"atomic {opcode} is not supported")
        if opcode == "load":
            access = Access(0, instruction.align, "volatile" in instruction.flags)
            loaded = self.load(instruction.type, self.one(operands[0]), access)
            return [values.assert_range(leaf, instruction.attributes) for leaf in loaded]
        if opcode == "store":
            volatile = "volatile" in instruction.flags
            self.store(operands[0], self.one(operands[1]), instruction.align, volatile)
            return []
        if opcode in ("extractvalue", "insertvalue"):
            return self._member(instruction)
        if opcode == "freeze":
            return [self.dag.apply(ops.FREEZE, leaf) for leaf in self.leaves(operands[0])]
        if opcode == "select":
            arms = zip(self.leaves(operands[1]), self.leaves(operands[2]))
            return [self._select(self.one(operands[0]), a, b) for a, b in arms]
        if opcode not in _ON_LANES:
            raise UnsupportedError(f"the instruction '{opcode}' is not supported")
        return [_ON_LANES[opcode](self.dag, instruction, *map(self.one, operands))]

    def _select(self, condition: Node, a: Node, b: Node) -> Node:
        if a.type.is_vector and not condition.type.is_vector:
            mask = self.dag.resize(condition, a.type.bits, ops.SIGN_EXTEND)
            condition = self.dag.splat(mask, a.type.lanes)
        return self.dag.select(condition, a, b)

    def _member(self, instruction: ir.Instruction) -> list[Node]:
        whole, *inserted = instruction.operands
        type_, start = whole.type, 0
        for index in instruction.indices:
            if isinstance(type_, ir_types.StructType):
                start += sum(map(values.leaf_count, type_.fields[:index]))
                type_ = type_.fields[index]
            elif isinstance(type_, ir_types.ArrayType):
                type_ = type_.element
                start += index * values.leaf_count(type_)
        leaves, end = self.leaves(whole), start + values.leaf_count(type_)
        return (
            leaves[:start] + self.leaves(inserted[0]) + leaves[end:]
            if inserted
            else leaves[start:end]
        )

    def load(self, whole_type: ir_types.Type, address: Node, whole: Access) -> list[Node]:
        dag, leaves = self.dag, zip(values.leaf_types(whole_type), ir_types.leaves(whole_type))
        results = []
        for type_, (offset, _) in leaves:
            access = whole.part(offset, type_.bytes)
            load = dag.load(values.memory_type(type_), self.chain, address + offset, access)
            if whole.volatile:
                self.chain = dag.node(ops.KEEP, CHAIN, self.chain, load)
            value = load if load.type is type_ else dag.resize(load, type_.size).bitcast(type_)
            results.append(value)
        return results

    def store(self, value: ir.Value, address: Node, align: int, volatile: bool = False) -> None:
        for leaf, (offset, _) in zip(self.leaves(value), ir_types.leaves(value.type)):
            access = Access(0, align, volatile).part(offset, leaf.type.bytes)
            if (type_ := values.memory_type(leaf.type)) is not leaf.type:
                packed = self.dag.freeze(leaf).bitcast(integer(leaf.type.size))
                leaf = self.dag.resize(packed, type_.size)
            self.chain = self.dag.store(self.chain, leaf, address + offset, access)


def _integer(dag: Dag, instruction: ir.Instruction, a: Node, b: Node) -> Node:
    if "disjoint" in instruction.flags and a.type is i64 and b.op is ops.CONSTANT:
        return a + b  # An addressing mode can take this.
    return dag.apply(_INTEGER[instruction.opcode], a, b)


def _float(dag: Dag, instruction: ir.Instruction, a: Node, b: Node) -> Node:
    return to_format(dag.apply(_FLOAT[instruction.opcode], to_real(a), to_real(b)), a.type.bits)


def _negate(dag: Dag, instruction: ir.Instruction, a: Node) -> Node:
    return dag.apply(ops.FNEG, a) if a.type.is_float else a ^ a.type.sign_bit


def _compare(dag: Dag, instruction: ir.Instruction, a: Node, b: Node) -> Node:
    type_, condition = lane_type(instruction.type), instruction.predicate
    if condition in ("true", "false"):
        return dag.constant(type_, int(condition == "true"))
    if instruction.opcode == "fcmp":
        a, b = to_real(a), to_real(b)
    elif "samesign" in instruction.flags and type_.is_vector:
        condition = condition.replace("u", "s")  # Every target compares signed lanes.
    return dag.node(ops.SETCC, type_, a, b, attr=condition)


def _resize(dag: Dag, instruction: ir.Instruction, value: Node) -> Node:
    extension = ops.SIGN_EXTEND if instruction.opcode == "sext" else ops.ZERO_EXTEND
    bits = lane_type(instruction.type).bits
    if instruction.flags & {"nuw", "nsw"} and value.type.is_vector and bits >= 8:
        assertion = ops.ASSERT_SEXT if "nsw" in instruction.flags else ops.ASSERT_ZEXT
        value = dag.apply(assertion, value, attr=bits)
    return dag.resize(value, bits, extension)


def _convert(dag: Dag, instruction: ir.Instruction, value: Node) -> Node:
    type_, opcode = lane_type(instruction.type), instruction.opcode
    if opcode == "bitcast":
        return value.bitcast(type_)
    if opcode in ("fpext", "fptrunc"):
        return to_format(to_real(value), type_.bits)
    if opcode in ("fptosi", "fptoui"):
        return dag.node(
            ops.FP_TO_SINT if opcode == "fptosi" else ops.FP_TO_UINT, type_, to_real(value)
        )
    # An integer that a float must round is too large for a half either way.
    real = type_.with_bits(max(32, type_.bits), True)
    op = ops.SINT_TO_FP if opcode == "sitofp" or "nneg" in instruction.flags else ops.UINT_TO_FP
    return to_format(dag.node(op, real, value), type_.bits)


def _extract(dag: Dag, instruction: ir.Instruction, vector: Node, index: Node) -> Node:
    if vector.type.lanes == 1:
        return dag.extract(vector, 0)
    lane = splat_value(index)
    if lane is None:
        return dag.node(ops.EXTRACT_AT, vector.type.scalar, vector, dag.resize(index, 32))
    return dag.extract(vector, lane) if lane < vector.type.lanes else dag.poison(vector.type.scalar)


def _insert(dag: Dag, instruction: ir.Instruction, vector: Node, scalar: Node, index: Node) -> Node:
    lane, type_ = splat_value(index), vector.type
    if lane is not None and lane >= type_.lanes:
        return dag.poison(type_)
    if lane is not None and vector.op in (ops.CONSTANT, ops.BUILD_VECTOR) and type_.lanes <= 256:
        # At once, so that no rule sees the vector while it is half built.
        lanes = list(vector.operands or (dag.extract(vector, i) for i in range(type_.lanes)))
        lanes[lane] = scalar
        return dag.build_vector(type_, lanes)
    if lane is not None:
        return dag.node(ops.INSERT, type_, vector, scalar, attr=lane)
    if is_undefined(vector):
        # An undef lane may take any value, but not poison.
        return dag.splat(dag.freeze(scalar) if vector.constant.undef else scalar, type_.lanes)
    bits = max(8, next_power_of_two(type_.bits))
    vector, scalar = (dag.resize(value, bits, ops.ANY_EXTEND) for value in (vector, scalar))
    spilled, address = dag.spill(vector, index, shared=False)
    chain = dag.store(spilled, scalar, address, Access(bits // 8, 1))
    return dag.resize(dag.load(vector.type, chain, spilled.operands[2], spilled.access), type_.bits)


def _shuffle(dag: Dag, instruction: ir.Instruction, a: Node, b: Node) -> Node:
    return dag.permute([a, b], (index if index >= 0 else POISON for index in instruction.indices))


def _address(dag: Dag, instruction: ir.Instruction, base: Node, *indices: Node) -> Node:
    result_type = lane_type(instruction.type)

    def spread(value: Node, like: Node) -> Node:
        return (
            dag.splat(value, like.type.lanes)
            if like.type.is_vector > value.type.is_vector
            else value
        )

    assert instruction.element_type is not None
    type_: ir_types.Type = ir_types.ArrayType(instruction.element_type, 0)
    for index in indices:
        if isinstance(type_, ir_types.StructType):
            field = splat_value(index) or 0
            base += ir_types.field_offsets(type_)[field]
            type_ = type_.fields[field]
        elif isinstance(type_, ir_types.ArrayType | ir_types.VectorType):
            stride, type_ = ir_types.element_stride(type_), type_.element
            if isinstance(type_, ir_types.VectorType) and type_.scalable:
                lane_type(type_)
            offset = dag.resize(index, 64, ops.SIGN_EXTEND) * stride
            base = spread(base, offset) + spread(offset, base)
    return spread(base, dag.undef(result_type))


_ON_LANES: dict[str, Callable[..., Node]] = {
    **dict.fromkeys(_INTEGER, _integer),
    **dict.fromkeys(_FLOAT, _float),
    **dict.fromkeys(_RESIZES, _resize),
    **dict.fromkeys(
        ("bitcast", "fpext", "fptrunc", "fptosi", "fptoui", "sitofp", "uitofp"), _convert
    ),
    "fneg": _negate,
    "icmp": _compare,
    "fcmp": _compare,
    "extractelement": _extract,
    "insertelement": _insert,
    "shufflevector": _shuffle,
    "getelementptr": _address,
}
