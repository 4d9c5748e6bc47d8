"""Prices each kind of step, by handing the target a small function that does just that."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy

from ir.types import I1, I8, I64, PTR, VOID, FunctionType, IntType, Type, VectorType
from ir.values import Argument, Block, Function, Instruction, Module, Scalar, Value
from transforms.builder import Builder
from transforms.constants import integer, splat
from transforms.vectorize import idioms
from transforms.vectorize.groups import Group
from transforms.vectorize.idioms import vector_of
from transforms.vectorize.memory import Access
from transforms.vectorize.target import Costs

_SLOT_BYTES = 4096


class _Sample:
    """Operands come from memory and results go there, so that nothing is known of either."""

    def __init__(self, costs: Costs, lane_bits: int) -> None:
        self._costs, self._lane = costs, IntType(lane_bits)
        self._blocks = [Block("before"), Block("priced"), Block("after")]
        signature, self._memory = FunctionType(VOID, (PTR,)), Argument(PTR, "memory")
        self._function = Function(
            PTR, "sample", signature=signature, arguments=[self._memory], blocks=self._blocks
        )
        self.builder = Builder(Module(""), self._function)
        self.builder.at_end(self._blocks[1])
        self._outside = copy(self.builder)
        self._outside.at_end(self._blocks[0])
        self._slots = 0

    def _slot(self) -> Value:
        self._slots += 1
        return self._outside.address(I8, self._memory, integer(I64, self._slots * _SLOT_BYTES))

    def input(self, type_: Type) -> Value:
        if not isinstance(type_, VectorType) or type_.element != I1:
            return self._outside.load(type_, self._slot(), 1)
        # A mask is as wide as the lanes that were compared to make it.
        lanes = vector_of(self._lane, type_.count)
        return self._outside.icmp("sgt", self.input(lanes), self.input(lanes))

    def stand_in(self, value: Value, type_: Type, is_uniform: bool) -> Value:
        """An input that selection can know as much about as it could about the value."""
        if isinstance(value, Scalar):
            return splat(type_, value)
        if is_uniform and isinstance(type_, VectorType) and type_.element != I1:
            return self._outside.splat(self.input(type_.element), type_)
        return self.input(type_)

    def price(self, *results: Value, sums: Collection[Value] = ()) -> float:
        outside, (_, priced, after) = self._outside, self._blocks
        outside.jump(priced)
        self.builder.jump(after)
        outside.at_end(after)
        for result in results:
            if isinstance(result.type, VectorType) and result.type.element == I1:
                result = outside.cast("sext", result, vector_of(self._lane, result.type.count))
            elif isinstance(result.type, VectorType) and result in sums:
                result = outside.intrinsic("llvm.vector.reduce.add", result.type.element, [result])
            outside.store(result, self._slot(), 1)
        outside.add(Instruction(VOID, "ret", []))
        return self._costs.price(self._function)


class Prices:
    """At one width. `lane_bits` is the size of the lanes that masks are taken to have."""

    def __init__(self, costs: Costs, width: int, lane_bits: int) -> None:
        self.costs, self.width, self.lane_bits = costs, width, lane_bits

    def _sample(self) -> _Sample:
        return _Sample(self.costs, self.lane_bits)

    def _vector(self, element: Type) -> VectorType:
        return vector_of(element, self.width)

    def _of(self, make: Callable[..., Value], *types: Type) -> float:
        sample = self._sample()
        return sample.price(make(sample.builder, *map(sample.input, types)))

    def steps(
        self,
        steps: Sequence[Instruction],
        is_uniform: Callable[[Value], bool] | None = None,
        results: Sequence[Instruction] | None = None,
        sums: Collection[Value] = (),
        groups: Mapping[Instruction, Group] = {},
    ) -> float:
        """With `is_uniform`, they are widened. Only `results` are used afterwards, or else the last
        step, and of `sums` only the total."""
        sample = self._sample()
        builder = sample.builder
        made: dict[Value | Group, Value] = {}
        for step in steps:
            if group := groups.get(step):
                if group not in made:
                    wide = vector_of(step.type, group.factor * self.width)
                    made[group] = builder.load(wide, sample.input(PTR), 1)
                made[step] = group.member(builder, made[group], step)
                continue
            for index, value in enumerate(step.operands):
                is_same = is_uniform is None or is_uniform(value)
                is_address = step.opcode in ("load", "store") and index == len(step.operands) - 1
                is_wide = is_uniform is not None and not is_address
                is_wide = is_wide and not idioms.stays_scalar(step, index, is_same)
                if value not in made:
                    type_ = self._vector(value.type) if is_wide else value.type
                    made[value] = sample.stand_in(value, type_, is_same)
            type_ = self._vector(step.type) if is_uniform and step.type != VOID else step.type
            made[step] = builder.like(step, type_, [made[each] for each in step.operands])
        used = steps[-1:] if results is None else results
        return sample.price(*(made[x] for x in used), sums=[made[x] for x in used if x in sums])

    def counter(self, type_: Type) -> float:
        """Of stepping a vector of counters."""
        vector = self._vector(I64 if type_ == PTR else type_)
        return self._of(lambda builder, a, b: builder.binary("add", a, b), vector, vector)

    def splat(self, type_: Type) -> float:
        return self._of(lambda builder, value: builder.splat(value, self._vector(type_)), type_)

    def pack(self, type_: Type) -> float:
        types = [type_] * self.width
        return self._of(lambda builder, *lanes: idioms.packed(builder, lanes), *types)

    def unpack(self, type_: Type, lanes: Iterable[int] | None = None) -> float:
        sample = self._sample()
        vector = sample.input(self._vector(type_))
        return sample.price(
            *(sample.builder.extract(vector, x) for x in lanes or range(self.width))
        )

    def select(self, type_: Type) -> float:
        return self._of(Builder.select, *map(self._vector, (I1, type_, type_)))

    def splice(self, type_: Type) -> float:
        return self._of(idioms.spliced, self._vector(type_), self._vector(type_))

    def reverse(self, type_: Type) -> float:
        return self._of(idioms.reverse, self._vector(type_))

    def mask_bits(self) -> float:
        return self._of(idioms.mask_bits, self._vector(I1))

    def both_masks(self) -> float:
        return self._of(idioms.both, self._vector(I1), self._vector(I1))

    def tail_mask(self) -> float:
        width, bits = self.width, self.lane_bits
        return self._of(lambda builder, last: idioms.lanes_up_to(builder, last, width, bits), I64)

    def access(self, access: Access, is_masked: bool, index: Type | None = None) -> float:
        """A consecutive one, or with the type of its indices, a gather or a scatter."""
        sample, type_ = self._sample(), self._vector(access.type)
        builder, pointer = sample.builder, sample.input(PTR)
        if index is not None:
            pointer = builder.address(access.type, pointer, sample.input(self._vector(index)))
        mask = sample.input(self._vector(I1)) if is_masked else None
        if not access.is_store:
            return sample.price(idioms.wide_load(builder, type_, pointer, 1, mask, ""))
        idioms.wide_store(builder, sample.input(type_), pointer, 1, mask)
        return sample.price()

    def lane_accesses(self, access: Access) -> float:
        """An access for each lane, with packing or unpacking, which it may absorb."""
        sample = self._sample()
        builder, base = sample.builder, sample.input(PTR)
        offsets = (integer(I64, 3 * lane) for lane in range(self.width))
        pointers = [builder.address(access.type, base, offset) for offset in offsets]
        if not access.is_store:
            lanes = [builder.load(access.type, pointer, 1) for pointer in pointers]
            return sample.price(idioms.packed(builder, lanes))
        vector = sample.input(self._vector(access.type))
        for lane, pointer in enumerate(pointers):
            builder.store(builder.extract(vector, lane), pointer, 1)
        return sample.price()

    def group(self, group: Group) -> float:
        sample, element, factor = self._sample(), group.lowest.type, group.factor
        builder, pointer = sample.builder, sample.input(PTR)
        if group.lowest.is_store:
            vectors = [sample.input(self._vector(element)) for _ in group.members]
            builder.store(idioms.interleaved(builder, vectors, group.is_reversed), pointer, 1)
            return sample.price()
        wide = builder.load(vector_of(element, factor * self.width), pointer, 1)
        return sample.price(*(group.member(builder, wide, x.step) for x in group.members.values()))
