"""The SelectionDAG of one block: it interns nodes, and folds the trivial ones as they are made."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import count

from dag import floats, ops
from dag.analysis.pattern_match import is_undefined, splat_value
from dag.analysis.value_tracking import known_masks
from dag.attributes import Access, Slot
from dag.eval.evaluate import evaluate
from dag.history import History
from dag.machine import Machine
from dag.node import POISON, UNDEF, Bits, Node, Op, postorder
from dag.types import CHAIN, FLAGS, ValueType, i32, i64, next_power_of_two, ones

Lane = tuple[Node, int] | int
"""A lane of a vector, or one of UNDEF, POISON and ZERO."""


class Dag:
    def __init__(self, machine: Machine, slots: Iterator[int] | None = None) -> None:
        self.machine = machine
        self.features = machine.features
        self.uses: dict[Node, int] = {}
        """Kept by the pass that is running. A node that it has just made has no entry."""
        self.bound_for: dict[Node, str] = {}
        """While shuffles are lowered: the machine register that a value should be made in."""
        self.is_in_loop = self.has_legal_types = False
        self.simplified: Node | None = None
        """The last root below which bits that nothing reads were dropped."""
        self.history: History | None = None
        self._slots = slots or count()
        self._spilled: dict[Node, Node] = {}
        self._nodes: dict[Hashable, Node] = {}
        self.entry = self.intern(ops.ENTRY, CHAIN, (), None)
        self.root = self.entry
        self._order = [self.entry]

    def __len__(self) -> int:
        """How many nodes were ever made, which is also the number of the next one."""
        return len(self._nodes)

    def order(self) -> list[Node]:
        """The nodes in use, operands first. Many a pass changes nothing, so the list is shared."""
        if self._order[-1] is not self.root:
            self._order = list(postorder(self.root))
        return self._order

    def has_one_use(self, node: Node) -> bool:
        return self.uses.get(node, 1) <= 1

    def intern(self, op: Op, type_: ValueType, operands: tuple[Node, ...], attr: Hashable) -> Node:
        key = (op, type_, operands, attr)
        node = self._nodes.get(key)
        if node is None:
            node = self._nodes[key] = Node(self, op, type_, operands, attr, len(self._nodes))
        return node

    def node(self, op: Op, type_: ValueType, *operands: Node, attr: Hashable = None) -> Node:
        if op is ops.BITCAST:
            return self.bitcast(operands[0], type_)
        if op is ops.SHUFFLE:
            assert isinstance(attr, tuple)
            lanes = [(operand, lane) for operand in operands for lane in range(operand.type.lanes)]
            return self.shuffle(type_, [lanes[index] if index >= 0 else index for index in attr])
        # No instruction makes constant flags, so a comparison that sets them is never folded.
        if (op.lane or op.picks) and type_ is not FLAGS:
            kinds = [operand.op for operand in operands]
            if ops.CONSTANT not in kinds:
                return self.intern(op, type_, operands, attr)
            if kinds.count(ops.CONSTANT) == len(kinds):
                return self._fold(Node(self, op, type_, operands, attr, -1))
            if op.is_lanewise and not op.bitwise and not op.selects:
                operands = tuple(map(self._without_undef_in_splat, operands))
            if op.commutes and operands[0].op is ops.CONSTANT:
                operands = operands[::-1]
            if (
                op.identity is not None
                and splat_value(operands[1]) == op.identity & type_.lane_mask
            ):
                return operands[1] if operands[1].constant.poison == type_.mask else operands[0]
        return self.intern(op, type_, operands, attr)

    def _without_undef_in_splat(self, operand: Node) -> Node:
        """Rules take such lanes for the splat's value. Reusing the constant must not undo that."""
        if operand.op is not ops.CONSTANT or not operand.constant.undef or is_undefined(operand):
            return operand
        value = splat_value(operand)
        return operand if value is None else self.constant(operand.type, value)

    def rebuild(self, node: Node, operands: Sequence[Node]) -> Node:
        if tuple(operands) == node.operands:
            return node
        return self.node(node.op, node.type, *operands, attr=node.attr)

    def _fold(self, node: Node) -> Node:
        by_bits = node.op.picks or node.op.bitwise
        operands = [x.constant if by_bits else _undef_by_lanes(x) for x in node.operands]
        value, undef, poison = evaluate(node, operands)
        # Elsewhere, not every value is a possible result. Keep the one for undef as zero.
        keeps_undef = node.op.picks or node.op in _UNDEF_IN_UNDEF_OUT
        if node.op in (ops.ADD, ops.SUB, ops.FNEG, ops.FADD, ops.FSUB):
            keeps_undef = all(map(is_undefined, node.operands))
        elif node.op is ops.EXTRACT:
            keeps_undef = node.type.bits == node.operands[0].type.bits
        return self.bits(node.type, Bits(value, undef if keeps_undef else 0, poison))

    # Constants.

    def bits(self, type_: ValueType, bits: Bits) -> Node:
        value, undef, poison = bits
        canonical = Bits(value & ~undef & ~poison, undef & ~poison, poison)
        return self.intern(ops.CONSTANT, type_, (), canonical)

    def constant(self, type_: ValueType, value: int | Iterable[int | None]) -> Node:
        """One value for every lane, or one for each, where None is undef."""
        if isinstance(value, int):
            return self.intern(ops.CONSTANT, type_, (), Bits(type_.repeat(value)))
        lanes = list(value)
        undef = type_.join([-(lane is None) for lane in lanes])
        return self.bits(type_, Bits(type_.join([lane or 0 for lane in lanes]), undef))

    def real(self, type_: ValueType, number: float) -> Node:
        return self.constant(type_, floats.encode(number, type_.bits))

    def undef(self, type_: ValueType) -> Node:
        return self.bits(type_, Bits(0, undef=type_.mask))

    def poison(self, type_: ValueType) -> Node:
        return self.bits(type_, Bits(0, poison=type_.mask))

    # Arithmetic.

    def apply(self, op: Op, first: Node, *others: Node | int, attr: Hashable = None) -> Node:
        """An operation whose operands and result have one type."""
        rest = (self._like(first, other) for other in others)
        return self.node(op, first.type, first, *rest, attr=attr)

    def infix(self, symbol: str, left: Node, right: Node | int) -> Node:
        return self.node(ops.INFIX[symbol], left.type, left, self._like(left, right))

    def _like(self, model: Node, value: Node | int) -> Node:
        return self.constant(model.type, value) if isinstance(value, int) else value

    def compare(self, condition: str, a: Node, b: Node | int) -> Node:
        """A condition for `select`, of a type that is legal where the operands' type is."""
        type_ = a.type.integer if a.type.is_vector else i32
        return self.node(ops.SETCC, type_, a, self._like(a, b), attr=condition)

    def mask(self, condition: str, a: Node, b: Node | int) -> Node:
        """All ones where the condition holds, in lanes as wide as the operands'."""
        holds = self.compare(condition, a, b)
        return holds if a.type.is_vector else -self.resize(holds, a.type.bits)

    def select(self, condition: Node, a: Node | int, b: Node | int) -> Node:
        model = a if isinstance(a, Node) else b
        assert isinstance(model, Node)
        op = ops.VSELECT if condition.type.is_vector else ops.SELECT
        if condition.type.is_vector and condition.type.bits > 1:
            condition = self.resize(condition, model.type.bits, ops.SIGN_EXTEND)
        return self.node(op, model.type, condition, self._like(model, a), self._like(model, b))

    def resize(self, value: Node, bits: int, extension: Op = ops.ZERO_EXTEND) -> Node:
        if bits == value.type.bits:
            return value
        op = extension if bits > value.type.bits else ops.TRUNCATE
        return self.node(op, value.type.with_bits(bits), value)

    def sign_extend_in_register(self, value: Node, bits: int) -> Node:
        if bits == value.type.bits:
            return value
        return self.apply(ops.SIGN_EXTEND_INREG, value, attr=bits)

    def bitcast(self, value: Node, type_: ValueType) -> Node:
        assert value.type.size == type_.size, f"bitcast from {value.type} to {type_}"
        if value.op is ops.BITCAST:
            value = value.operands[0]
        if value.type is type_:
            return value
        if value.op is ops.CONSTANT:
            return self.intern(ops.CONSTANT, type_, (), value.attr)
        return self.intern(ops.BITCAST, type_, (value,), None)

    def freeze(self, value: Node) -> Node:
        """Keeps poison from spreading to lanes or bits that were defined regardless of it."""
        return self.apply(ops.FREEZE, value) if known_masks(value).poison else value

    # Vectors.

    def vector_holding(self, like: ValueType, size: int) -> ValueType:
        """The smallest register of such lanes that has at least so many bits."""
        return like.with_size(next(bits for bits in self.machine.vector_sizes if bits >= size))

    def shuffle(self, type_: ValueType, lanes: Sequence[Lane]) -> Node:
        offsets: dict[Node, int] = {}
        mask, total = [], 0
        for lane in lanes:
            if isinstance(lane, int):
                mask.append(lane)
                continue
            source, index = lane
            if source.op is ops.CONSTANT and (entry := _undefined_entry(source, index)):
                mask.append(entry)
                continue
            if source not in offsets:
                offsets[source] = total
                total += source.type.lanes
            mask.append(offsets[source] + index)
        operands = tuple(offsets)
        if all(operand.op is ops.CONSTANT for operand in operands):
            unused = (self.undef(type_),)
            return self._fold(Node(self, ops.SHUFFLE, type_, operands or unused, tuple(mask), -1))
        if len(operands) == 1 and operands[0].type is type_ and _is_identity(operands[0], mask):
            return operands[0]
        return self.intern(ops.SHUFFLE, type_, operands, tuple(mask))

    def permute(self, sources: Sequence[Node], mask: Iterable[int]) -> Node:
        """A shuffle by indices into the lanes of the sources, laid end to end."""
        indices = tuple(mask)
        return self.node(
            ops.SHUFFLE, sources[0].type.with_lanes(len(indices)), *sources, attr=indices
        )

    def subvector(self, vector: Node, start: int, lanes: int) -> Node:
        """Lanes past the end of the vector are undef."""
        indices = range(start, start + lanes)
        return self.permute([vector], (i if i < vector.type.lanes else UNDEF for i in indices))

    def concat(self, *vectors: Node) -> Node:
        return self.permute(vectors, range(sum(vector.type.lanes for vector in vectors)))

    def extract(self, vector: Node, lane: int) -> Node:
        return self.node(ops.EXTRACT, vector.type.scalar, vector, attr=lane)

    def build_vector(self, type_: ValueType, scalars: Iterable[Node]) -> Node:
        return self.node(ops.BUILD_VECTOR, type_, *scalars)

    def splat(self, scalar: Node, lanes: int) -> Node:
        return self.build_vector(scalar.type.with_lanes(lanes), [scalar] * lanes)

    def sign_mask(self, vector: Node) -> Node:
        """For at most 64 lanes. Poison in one of them is kept from the bits of the others."""
        return self.node(ops.SIGN_MASK, i64 if vector.type.lanes > 32 else i32, self.freeze(vector))

    def bit_lanes(self, type_: ValueType, scalar: Node) -> Node:
        bits = self.resize(scalar, 64 if type_.lanes > 32 else 32, ops.ANY_EXTEND)
        return self.node(ops.BIT_LANES, type_, bits)

    # Memory.

    def load(self, type_: ValueType, chain: Node, address: Node, access: Access) -> Node:
        return self.intern(ops.LOAD, type_, (chain, address), access)

    def load_as(self, load: Node, type_: ValueType) -> Node:
        return self.intern(ops.LOAD, type_, load.operands, load.attr)

    def load_part(self, load: Node, type_: ValueType, offset: int, size: int) -> Node:
        chain, address = load.operands
        return self.load(type_, chain, address + offset, load.access.part(offset, size))

    def store(self, chain: Node, value: Node, address: Node, access: Access) -> Node:
        return self.intern(ops.STORE, CHAIN, (chain, value, address), access)

    def frame_index(self, slot: Slot) -> Node:
        return self.intern(ops.FRAME_INDEX, i64, (), slot)

    def stack_slot(self, size: int, align: int | None = None) -> Node:
        align = align or min(16, next_power_of_two(size))
        return self.frame_index(Slot("local", next(self._slots), size, align))

    def spill(self, vector: Node, index: Node, shared: bool) -> tuple[Node, Node]:
        """Stores a vector in a slot with a chain of its own. Gives that, and a lane's address."""
        type_ = vector.type
        lanes, width = next_power_of_two(type_.lanes), type_.bits // 8
        store = self._spilled.get(vector) if shared else None
        if store is None:
            slot = self.stack_slot(lanes * width)
            store = self.store(self.entry, vector, slot, Access(type_.bytes, slot.slot.align))
            if shared:
                self._spilled[vector] = store
        return store, self.lane_address(store.operands[2], index, lanes, width)

    def lane_address(self, start: Node, index: Node, lanes: int, width: int) -> Node:
        """An index out of range makes poison, but the address must still be that of some lane."""
        lane = self.resize(self.resize(self.freeze(index), 32) & lanes - 1, 64)
        return start + (lane << width.bit_length() - 1)


_UNDEF_IN_UNDEF_OUT = (ops.BUILD_VECTOR, ops.INSERT, ops.ANY_EXTEND, ops.XOR)


def _undef_by_lanes(constant: Node) -> Bits:
    """A lane that is partly undef gets zeros there, lest the whole of it be taken for undef."""
    type_, (value, undef, poison) = constant.type, constant.constant
    if undef:
        undef = type_.join([-(lane == type_.lane_mask) for lane in type_.split(undef)])
    return Bits(value, undef, poison)


def _undefined_entry(constant: Node, lane: int) -> int | None:
    bits = constant.type.bits
    _, undef, poison = (plane >> lane * bits & ones(bits) for plane in constant.constant)
    if undef | poison != ones(bits):
        return None
    return UNDEF if undef else POISON


def _is_identity(source: Node, mask: list[int]) -> bool:
    """An undef lane may become any value, but it may not become poison."""
    if any(entry not in (index, UNDEF, POISON) for index, entry in enumerate(mask)):
        return False
    if UNDEF not in mask:
        return True
    return not known_masks(source).poison & source.type.join([-(entry == UNDEF) for entry in mask])
