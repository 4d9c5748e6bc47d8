"""Shuffles, inserts and extracts. A lane may become poison only if it was poison before."""

from __future__ import annotations

from collections.abc import Sequence

from ir import keywords
from ir.types import I64, LaneType, VectorType, element_of, lane_count, with_element
from ir.values import Constant, Instruction, Poison, Scalar, Undef, Value
from transforms.constants import integer, splat_bits
from transforms.effects import BINARY, DIVISIONS, is_lanewise
from transforms.instcombine.rules import Rules, Site
from transforms.value_tracking import is_same, is_well_defined

rules = Rules()
_Lane = tuple[Value, int] | None
"""A vector and a position in it, or poison."""


def _count(value: Value) -> int:
    """For a scalable vector, the lanes that it is sure to have."""
    assert isinstance(value.type, LaneType)
    return lane_count(value.type)


def _is_fixed(value: Value) -> bool:
    return isinstance(value.type, VectorType) and not value.type.scalable


def _position(access: Instruction) -> int | None:
    """The lane of an insert or extract, if it is a constant in range."""
    index = access.operands[-1]
    if isinstance(index, Scalar) and index.bits < _count(access.operands[0]):
        return index.bits
    return None


def _picked(shuffle: Instruction, lane: int) -> _Lane:
    index, count = shuffle.indices[lane], _count(shuffle.operands[0])
    source = shuffle.operands[index >= count]
    return None if index < 0 or isinstance(source, Poison) else (source, index % count)


def _extracted(value: Value) -> _Lane:
    match value:
        case Instruction(_, "extractelement", [vector, _]) if _is_fixed(vector):
            return None if (lane := _position(value)) is None else (vector, lane)
    return None


def _picks(shuffle: Instruction) -> list[_Lane]:
    return [_picked(shuffle, lane) for lane in range(len(shuffle.indices))]


def _gathered(at: Site, lanes: Sequence[_Lane], like: Value) -> Value | None:
    """One shuffle that gives these lanes, or none at all if a vector has them already."""
    sources = list(dict.fromkeys(lane[0] for lane in lanes if lane))
    if not sources:
        return Poison(like.type)
    if len(sources) > 2 or sources[0].type != sources[-1].type:
        return None
    sources.sort(key=lambda source: isinstance(source, Constant))
    first, count = sources[0], _count(sources[0])
    mask = [-1 if lane is None else lane[1] + count * (lane[0] is not first) for lane in lanes]
    if first.type == like.type and all(index in (-1, lane) for lane, index in enumerate(mask)):
        return first
    return at.shuffle(first, sources[1] if sources[1:] else None, mask)


@rules.on("extractelement", "insertelement")
def lane_out_of_range(at: Site, access: Instruction) -> Value | None:
    """An insert or extract past the last lane, or at an undef index that may be → poison."""
    vector, index = access.operands[0], access.operands[-1]
    assert isinstance(index.type, LaneType)
    highest = (1 << index.type.bits) - 1 if isinstance(index, Undef) else splat_bits(index) or 0
    is_beyond = _is_fixed(vector) and highest >= _count(vector)
    return Poison(access.type) if is_beyond or isinstance(index, Poison) else None


@rules.on("extractelement", "insertelement")
def lane_index_as_i64(at: Site, access: Instruction) -> Value | None:
    """A constant index gets the type i64, so that equal lanes look alike."""
    *others, index = access.operands
    if index.type == I64 or (position := _position(access)) is None:
        return None
    return at.update(access, *others, integer(I64, position))


@rules.on("extractelement")
def extract_after_insert(at: Site, extract: Instruction) -> Value | None:
    """extract (insert v, x, i), j → x if i is j, and extract v, j if it is another constant."""
    match extract.operands:
        case [Instruction(_, "insertelement", [vector, x, index]) as insert, wanted]:
            positions = {_position(insert), _position(extract)}
            if index is wanted or (len(positions) == 1 and None not in positions):
                return x
            return None if None in positions else at.update(extract, vector, wanted)
    return None


@rules.on("extractelement")
def extract_after_shuffle(at: Site, extract: Instruction) -> Value | None:
    """extract (shuffle v, w, mask), i → that lane of v or w. For a splat, i may be anything."""
    shuffle, position = extract.operands[0], _position(extract)
    if not isinstance(shuffle, Instruction) or shuffle.opcode != "shufflevector":
        return None
    if position is None and len(set(shuffle.indices)) > 1:
        return None
    lane = _picked(shuffle, position or 0)
    return Poison(extract.type) if lane is None else at.extract(*lane)


@rules.on("extractelement")
def extract_after_operation(at: Site, extract: Instruction) -> Value | None:
    """extract (op v, w), i → op (extract v, i), (extract w, i), if that adds no extract."""
    operation, position = extract.operands[0], _position(extract)
    if position is None or not isinstance(operation, Instruction):
        return None
    if operation.opcode not in {*BINARY, *keywords.CASTS, "icmp", "fcmp", "fneg"}:
        return None
    if not is_lanewise(operation) or not at.body.has_one_use(operation):
        return None
    if len(operation.operands) == 2 and not any(map(_has_lanes_at_hand, operation.operands)):
        return None
    # It could otherwise move into a loop.
    if at.body.block_of[operation] is not at.body.block_of[extract]:
        return None
    return at.like(operation, extract.type, [at.extract(x, position) for x in operation.operands])


def _has_lanes_at_hand(vector: Value) -> bool:
    match vector:
        case Instruction(_, "insertelement", [_, _, Scalar()]):
            return True
        case Instruction(_, "shufflevector", [Instruction(_, "insertelement"), Poison()]):
            return True
    return isinstance(vector, Constant)


@rules.on("insertelement")
def insert_that_changes_nothing(at: Site, insert: Instruction) -> Value | None:
    """insert v, (extract v, i), i → v, and so does an insert of poison."""
    vector, value, index = insert.operands
    match value:
        case Instruction(_, "extractelement", [source, lane]) if source is vector:
            return vector if is_same(lane, index) else None
        case Undef():
            return vector if isinstance(vector, Undef) or is_well_defined(vector) else None
    return vector if isinstance(value, Poison) else None


def _chain(at: Site, last: Instruction) -> tuple[list[Instruction], Value]:
    """The inserts at known lanes that only lead up to this one, last first, and what they fill."""
    users = at.body.users(last)
    if len(users) == 1 and users[0].opcode == "insertelement" and _position(users[0]) is not None:
        return [], last
    chain: list[Instruction] = []
    link: Value = last
    while isinstance(link, Instruction) and link.opcode == "insertelement":
        if _position(link) is None or (chain and not at.body.has_one_use(link)):
            break
        chain.append(link)
        link = link.operands[0]
    return chain, link


@rules.on("insertelement")
def insert_that_is_overwritten(at: Site, insert: Instruction) -> Value | None:
    """Of two inserts into one lane, the first goes. So does a vector of which no lane is left."""
    chain, base = _chain(at, insert)
    written: set[int | None] = set()
    for later, link in zip([insert, *chain], chain):
        if _position(link) in written:
            at.update(later, link.operands[0], *later.operands[1:])
            return insert
        written.add(_position(link))
    if _is_fixed(insert) and len(written) == _count(insert) and not isinstance(base, Poison):
        at.update(chain[-1], Poison(insert.type), *chain[-1].operands[1:])
        return insert
    return None


@rules.on("insertelement")
def inserts_of_extracts(at: Site, insert: Instruction) -> Value | None:
    """Inserts of lanes that come from at most two vectors → a shuffle."""
    chain, base = _chain(at, insert)
    found: dict[int | None, _Lane] = {}
    for link in chain:
        if (lane := _extracted(link.operands[1])) is None:
            base = link
            break
        found.setdefault(_position(link), lane)
    if not found or not _is_fixed(insert):
        return None
    rest = [None if isinstance(base, Poison) else (base, n) for n in range(_count(insert))]
    return _gathered(at, [found.get(n, lane) for n, lane in enumerate(rest)], insert)


@rules.on("insertelement")
def inserts_of_one_value(at: Site, insert: Instruction) -> Value | None:
    """Inserts of the same value into every lane → a splat."""
    chain, _ = _chain(at, insert)
    value, lanes = insert.operands[1], {_position(link) for link in chain}
    if not _is_fixed(insert) or not 1 < len(lanes) == _count(insert):
        return None
    assert isinstance(insert.type, VectorType)
    is_splat = all(link.operands[1] is value for link in chain)
    return at.splat(value, insert.type) if is_splat else None


@rules.on("shufflevector")
def shuffle_of_one_vector(at: Site, shuffle: Instruction) -> Value | None:
    """A shuffle that reads one vector gets poison for the other, and goes if it moves nothing."""
    if not _is_fixed(shuffle):
        return None
    lanes = _picks(shuffle)
    if len({lane[0] for lane in lanes if lane}) > 1:
        return None
    match result := _gathered(at, lanes, shuffle):
        case Instruction(_, "shufflevector", [first, _], indices=shuffle.indices) if at.output:
            if first is shuffle.operands[0] and isinstance(shuffle.operands[1], Poison):
                return None
    return result


@rules.on("shufflevector")
def shuffle_after_shuffle(at: Site, shuffle: Instruction) -> Value | None:
    """Shuffles of shuffles → one shuffle or none, if their lanes come from at most two vectors."""
    inner: dict[Value, list[_Lane]] = {
        x: _picks(x)
        for x in shuffle.operands
        if isinstance(x, Instruction) and x.opcode == "shufflevector" and _is_fixed(x)
    }
    for opened in dict.fromkeys([tuple(inner), *zip(inner)]) if inner else ():
        lanes = [inner[x[0]][x[1]] if x and x[0] in opened else x for x in _picks(shuffle)]
        at.output = []
        result = _gathered(at, lanes, shuffle)
        # A new mask may be dearer than the old, so it has to do away with a shuffle, or with lanes.
        is_simple = not at.output or len(set(lanes)) == 1 or len(lanes) < _count(opened[0])
        if result and (is_simple or all(at.body.users(x) == [shuffle] for x in opened)):
            return result
    return None


@rules.on("shufflevector")
def shuffle_past_unread_insert(at: Site, shuffle: Instruction) -> Value | None:
    """shuffle (insert v, x, i) → shuffle v, if lane i is not picked."""
    operands = list(shuffle.operands)
    for side, insert in enumerate(operands if _is_fixed(shuffle) else ()):
        if isinstance(insert, Instruction) and insert.opcode == "insertelement":
            lane = _position(insert)
            if lane is not None and lane + side * _count(insert) not in shuffle.indices:
                operands[side] = insert.operands[0]
                return at.update(shuffle, *operands)
    return None


@rules.on("shufflevector")
def shuffle_of_one_insert(at: Site, shuffle: Instruction) -> Value | None:
    """A shuffle that puts one inserted value into another vector → an insert into that."""
    lanes = _picks(shuffle) if _is_fixed(shuffle) else []
    for insert, other in (shuffle.operands, shuffle.operands[::-1]):
        if not isinstance(insert, Instruction) or insert.opcode != "insertelement":
            continue
        changed = [n for n, lane in enumerate(lanes) if lane not in (None, (other, n))]
        if other.type == shuffle.type and len(changed) == 1 and not isinstance(other, Poison):
            if lanes[changed[0]] == (insert, _position(insert)):
                return at.insert(other, insert.operands[1], changed[0])
    return None


@rules.on(BINARY - {*DIVISIONS}, "icmp", "fcmp")
def operation_before_shuffle(at: Site, each: Instruction) -> Value | None:
    """op (shuffle v, mask), (shuffle w, mask) → shuffle (op v, w), mask. A splat may stand in."""
    shuffles = [
        x
        for x in each.operands
        if isinstance(x, Instruction) and x.opcode == "shufflevector"
        if isinstance(x.operands[1], Poison) and at.body.block_of[x] is at.body.block_of[each]
    ]
    if not any(at.body.users(x) == [each] for x in shuffles):
        return None
    mask, source = shuffles[0].indices, shuffles[0].operands[0]
    if _count(source) > len(mask):
        return None
    operands: list[Value] = []
    for x in each.operands:
        if isinstance(x, Instruction) and x in shuffles and x.indices == mask:
            operands.append(x.operands[0])
        elif (bits := splat_bits(x)) is not None:
            operands.append(integer(source.type, bits))
    if [x.type for x in operands] != [source.type] * 2:
        return None
    assert isinstance(each.type, LaneType)
    early = at.like(each, with_element(source.type, element_of(each.type)), operands)
    return at.shuffle(early, None, mask)
