"""Splits vector operations into scalars or shorter vectors, in the same fragments as LLVM.

Each instruction that splits gets its fragments beside it. The whole vector is put together again
at the end, and survives only if something that did not split still needs it.
"""

from __future__ import annotations

from dataclasses import dataclass

from ir.cfg import reverse_postorder
from ir.types import IntType, LaneType, StructType, Type, VectorType
from ir.values import Function, Instruction, Module, Poison, Scalar, Value
from transforms.constants import integer
from transforms.effects import is_lanewise
from transforms.scalarizer.fragments import Fragments, named
from transforms.scalarizer.splits import Split, split_of
from transforms.value_tracking import is_well_defined

_Parts = list[Value] | None


@dataclass(frozen=True)
class Settings:
    min_bits: int = 0
    load_store: bool = False
    variable_insert_extract: bool = True


def scalarize(module: Module, function: Function, settings: Settings) -> None:
    _Scalarizer(module, function, settings).run()


def _fields(type_: Type) -> tuple[Type, ...]:
    return type_.fields if isinstance(type_, StructType) else (type_,)


class _Scalarizer(Fragments):
    def __init__(self, module: Module, function: Function, settings: Settings) -> None:
        super().__init__(module, function)
        self._settings = settings
        self._order = dict.fromkeys(reverse_postorder(function))
        self._parts: dict[Instruction, list[Value]] = {}
        self._replaced: list[Instruction] = []

    def run(self) -> None:
        for each in [each for block in self._order for each in block.instructions]:
            self._visit(each)
        for phi in (each for each in self._parts if each.opcode == "phi"):
            self._fill_in(phi)
        for each, parts in self._parts.items():
            if self.body.is_used(each):
                self.body.replace(each, self._whole(each, parts))
        self.body.erase_dead([*self._replaced, *self._parts])
        self.body.commit()

    def _split(self, type_: Type) -> Split | None:
        return split_of(type_, self._settings.min_bits)

    def _alike(self, types: list[Type]) -> list[Split]:
        """Nothing, unless every one of them splits, and with the same packing."""
        splits = [split for type_ in types if (split := self._split(type_))]
        is_alike = len(splits) == len(types) and len({split.packed for split in splits}) == 1
        return splits if is_alike else []

    def _visit(self, each: Instruction) -> None:
        if each.opcode == "store":
            self._store(each)
        elif each.opcode == "extractelement":
            if lane := self._extract(each):
                self.body.replace(each, lane)
                self._replaced.append(each)
        elif splits := self._alike([*_fields(each.type)]):
            if parts := self._fragments_of(each, splits):
                self._parts[each] = parts
                self.record(each, splits[0], parts)

    def _fragments_of(self, each: Instruction, splits: list[Split]) -> _Parts:
        split = splits[0]
        if isinstance(each.type, StructType) and each.opcode != "call":
            return None
        match each.opcode:
            case "bitcast":
                return self._bitcast(each, split)
            case "insertelement":
                return self._insert(each, split)
            case "shufflevector":
                return self._shuffle(each, split)
            case "extractvalue":
                return self._field(each)
            case "load":
                return self._load(each, split)
            case "phi":
                return [self._like(each, split.type(n), [], n) for n in split.numbers]
        return self._lanewise(each, splits) if is_lanewise(each) else None

    def _like(self, model: Instruction, type_: Type, operands: list[Value], number: int) -> Value:
        made = self.build.like(model, type_, operands, named(model, f"i{number}"))
        made.flags -= {"tail", "musttail", "notail"}
        made.attributes, made.argument_attributes = {}, [{} for _ in made.argument_attributes]
        if model.align:
            size = self._size(model)
            made.align = min(model.align, size * number & -size * number or model.align)
        return self.place(made, model)

    def _lanewise(self, each: Instruction, splits: list[Split]) -> _Parts:
        vectors = [x for x in each.operands if isinstance(x.type, VectorType)]
        alike = self._alike([splits[0].vector, *(x.type for x in vectors)])
        if not alike:
            return None
        parts, cuts = [], dict(zip(vectors, alike[1:]))
        for n in splits[0].numbers:
            operands = [self.get(x, cuts[x], n, each) if x in cuts else x for x in each.operands]
            fields = tuple(split.type(n) for split in splits)
            type_ = StructType(fields) if isinstance(each.type, StructType) else fields[0]
            parts.append(self._like(each, type_, operands, n))
        return parts

    def _field(self, each: Instruction) -> _Parts:
        [struct], [index, *_] = each.operands, each.indices
        if not isinstance(struct, Instruction) or struct not in self._parts:
            return None
        name = named(each, f"elem{index}")
        return [self.place(self.build.field(x, index, name), each) for x in self._parts[struct]]

    def _fill_in(self, phi: Instruction) -> None:
        """Last of all, since a value that comes round a loop is split after its phi."""
        [split] = self._alike([phi.type])
        ends = {source: source.instructions[-1] for source in phi.blocks}
        for number, part in enumerate(self._parts[phi]):
            assert isinstance(part, Instruction)
            incoming = {
                source: self.get(self._if_reached(value), split, number, ends[source])
                for source, value in dict(zip(phi.blocks, phi.operands)).items()
            }
            self.body.set_operands(part, [incoming[source] for source in phi.blocks])

    def _if_reached(self, value: Value) -> Value:
        """Code that never runs may be its own operand."""
        is_lost = isinstance(value, Instruction) and self.body.block_of[value] not in self._order
        return Poison(value.type) if is_lost else value

    def _shuffle(self, each: Instruction, split: Split) -> _Parts:
        source = self._split(each.operands[0].type)
        if source is None or source.packed > 1 or split.packed > 1:
            return None
        count = source.vector.count
        return [
            self.get(each.operands[index // count], source, index % count, each)
            if index >= 0
            else Poison(split.vector.element)
            for index in each.indices
        ]

    def _insert(self, each: Instruction, split: Split) -> _Parts:
        vector, value, index = each.operands
        if not isinstance(index, Scalar):
            tests = self._lane_tests(each, split)
            if tests is None:
                return None
            parts = [self.get(vector, split, number, each) for number in split.numbers]
            for lane, test in enumerate(tests):
                made = self.build.select(test, value, parts[lane], named(each, f"i{lane}"))
                parts[lane] = self.place(made, each)
            return parts
        parts = []
        for number in split.numbers:
            lanes = split.lanes(number)
            if index.bits in lanes and len(lanes) == 1:
                parts.append(value)
                continue
            parts.append(self.get(vector, split, number, each))
            if index.bits in lanes:
                made = self.build.insert(parts[-1], value, index.bits - lanes[0])
                parts[-1] = self.place(made, each)
        return parts

    def _extract(self, each: Instruction) -> Value | None:
        vector, index = each.operands
        split = self._split(vector.type)
        if split is None:
            return None
        result: Value = Poison(each.type)
        if not isinstance(index, Scalar):
            tests = self._lane_tests(each, split)
            for lane, test in enumerate(tests or ()):
                value = self.get(vector, split, lane, each)
                made = self.build.select(test, value, result, named(each, f"upto{lane}"))
                result = self.place(made, each)
            return result if tests else None
        if index.bits >= split.vector.count:
            return result
        number, lane = divmod(index.bits, split.packed)
        part = self.get(vector, split, number, each)
        is_scalar = part.type == each.type
        return part if is_scalar else self.place(self.build.extract(part, lane), each)

    def _lane_tests(self, each: Instruction, split: Split) -> _Parts:
        """For each lane that the index can name, whether it does."""
        if split.packed > 1 or not self._settings.variable_insert_extract:
            return None
        index = each.operands[-1]
        assert isinstance(index.type, IntType)
        reach = 1 << index.type.bits
        # An undef index that is never out of range must still match one lane.
        if reach <= split.vector.count and not is_well_defined(index):
            frozen = Instruction(index.type, "freeze", [index])
            index = self.place(self.build.add(frozen, named(index, "frozen")), each)
        return [
            self.place(
                self.build.icmp("eq", index, integer(index.type, n), named(index, f"is.{n}")), each
            )
            for n in range(min(reach, split.vector.count))
        ]

    def _bitcast(self, each: Instruction, split: Split) -> _Parts:
        source = self._split(each.operands[0].type)
        if source is None or not source.is_even or not split.is_even:
            return None
        before, after = source.type(0).bits, split.type(0).bits
        if before % after and after % before:
            return None
        pieces = [self.get(each.operands[0], source, number, each) for number in source.numbers]
        if before > after:
            return [part for piece in pieces for part in self._recut(piece, split, each)]
        if (ratio := after // before) > 1:
            group = Split(VectorType(source.vector.element, ratio * source.packed), source.packed)
            starts = range(0, len(pieces), ratio)
            pieces = [self.join(pieces[at : at + ratio], group, each, each) for at in starts]
        return [
            self.place(self.build.cast("bitcast", x, split.type(0), named(each, f"i{n}")), each)
            for n, x in enumerate(pieces)
        ]

    def _recut(self, piece: Value, split: Split, user: Instruction) -> list[Value]:
        """One fragment as several of another kind."""
        while isinstance(piece, Instruction) and piece.opcode == "bitcast":
            piece = piece.operands[0]
        element = split.vector.element
        assert isinstance(piece.type, LaneType)
        group = Split(VectorType(element, piece.type.bits // element.bits), split.packed)
        cast = self.build.cast("bitcast", piece, group.vector, named(piece, "cast"))
        vector = self.place(cast, user)
        return [self.get(vector, group, number, user) for number in group.numbers]

    def _size(self, access: Instruction) -> int:
        """The bytes in each full fragment of a load or store, or 0 if it is not to be split."""
        split = self._split(access.type if access.opcode == "load" else access.operands[0].type)
        if split is None or not self._settings.load_store or access.flags:
            return 0
        first, last = split.type(0).bits, split.type(split.numbers[-1]).bits
        return 0 if first % 8 or last % 8 else first // 8

    def _load(self, each: Instruction, split: Split) -> _Parts:
        if not self._size(each):
            return None
        return [
            self._like(each, split.type(n), [self.address(each.operands[0], split, n, each)], n)
            for n in split.numbers
        ]

    def _store(self, each: Instruction) -> None:
        value, pointer = each.operands
        if self._size(each) and (split := self._split(value.type)):
            for n in split.numbers:
                operands = [self.get(value, split, n, each), self.address(pointer, split, n, each)]
                self._like(each, each.type, operands, n)
            self.body.erase(each)

    def _whole(self, each: Instruction, parts: list[Value]) -> Value:
        before = self.body.place_after(each) if each.opcode == "phi" else each
        splits = self._alike([*_fields(each.type)])
        if not isinstance(each.type, StructType):
            whole = self.join(parts, splits[0], each, before)
            if isinstance(whole, Instruction):
                whole.name = each.name
            return whole
        whole = Poison(each.type)
        for index, split in enumerate(splits):
            name = named(each, f"elem{index}")
            members = [self.place(self.build.field(part, index, name), before) for part in parts]
            operands = [whole, self.join(members, split, each, before)]
            made = Instruction(each.type, "insertvalue", operands, indices=(index,))
            whole = self.place(self.build.add(made, named(each, "insert")), before)
        return whole
