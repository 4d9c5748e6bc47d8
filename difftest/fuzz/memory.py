"""Loads and stores of every kind, at addresses close enough to overlap."""

from __future__ import annotations

from difftest.fuzz.draft import Draft, Term
from difftest.fuzz.rare_steps import condition
from ir.types import (
    I1,
    I8,
    I32,
    I64,
    PTR,
    VOID,
    IntType,
    LaneType,
    VectorType,
    element_of,
    store_size,
    with_element,
)

_BYTE_ALIGNED = Term(I32, "1")
_MOST_POINTERS = 3


def pointer(draft: Draft) -> Term:
    known = [each for each in draft.arguments if each.type == PTR]
    if known and (len(known) >= _MOST_POINTERS or draft.chance(0.5)):
        return draft.rng.choice(known)
    return draft.argument(PTR)


def moved(draft: Draft, base: Term, offset: int) -> Term:
    flags = draft.flags("inbounds")
    return draft.address(f"getelementptr{flags} i8, {base}, i64 {offset}") if offset else base


def address(draft: Draft, type_: LaneType) -> tuple[Term, int]:
    """With an alignment that it can have."""
    size, lane = store_size(type_), store_size(element_of(type_))
    if draft.chance(0.1):
        index = draft.binary("and", draft.variable(draft.rng.choice([I8, I32, I64])), 3)
        return draft.address(f"getelementptr {type_}, {pointer(draft)}, {index}"), 1
    offset = draft.rng.choice([0, 0, 0, 0, 1, 4, 8, 16, 32, size, size, lane, -lane])
    align = draft.rng.choice([n for n in (1, 1, 4, 16, 32) if offset % n == 0])
    return moved(draft, pointer(draft), offset), align


def _form(draft: Draft, type_: LaneType) -> str:
    can_mask = isinstance(type_, VectorType) and type_.element.bits in (8, 16, 32, 64)
    if isinstance(type_, VectorType) and can_mask and type_.count <= 16 and draft.chance(0.35):
        return draft.word("masked masked spread packed")
    return "plain"


def _addresses(draft: Draft, type_: LaneType) -> Term:
    """A pointer for each lane, a few elements to either side of one base."""
    indices = with_element(type_, IntType(draft.rng.choice([8, 16, 32, 32, 64])))
    if draft.chance(0.3):
        index = draft.patterned(indices, range(-2, 9), 0)
    else:
        index = draft.binary("and", draft.variable(indices), draft.rng.choice([3, 7, 15]))
        if draft.chance(0.4):
            index = draft.binary(draft.word("add sub shl xor"), index, draft.rng.choice([1, 2, 3]))
        if draft.chance(0.3):
            index = draft.convert(index, I64)
    scale = draft.rng.choice([element_of(type_), element_of(type_), I8, I64])
    text = f"getelementptr {scale}, {pointer(draft)}, {index}"
    return draft.address(text, with_element(type_, PTR))


def load(draft: Draft, type_: LaneType) -> Term:
    if type_.bits % 8:
        # IR defines such a load only after a store of the same type.
        return draft.convert(load(draft, with_element(type_, I8)), element_of(type_))
    if (form := _form(draft, type_)) == "plain":
        place, align = address(draft, type_)
        volatile = " volatile" * draft.chance(0.03)
        return draft.emit(type_, f"load{volatile} {type_}, {place}, align {align}")
    place = _addresses(draft, type_) if form == "spread" else address(draft, type_)[0]
    rest = condition(draft, type_), draft.operand(type_)
    if form == "packed":
        return draft.call("masked.expandload", type_, place, *rest)
    name = "masked.gather" if form == "spread" else "masked.load"
    return draft.call(name, type_, place, _BYTE_ALIGNED, *rest)


def store(draft: Draft, x: Term) -> None:
    if (form := _form(draft, x.type)) == "plain":
        place, align = address(draft, x.type)
        draft.write(f"store {x}, {place}, align {align}")
        return
    place = _addresses(draft, x.type) if form == "spread" else address(draft, x.type)[0]
    name = {"masked": "store", "spread": "scatter", "packed": "compressstore"}[form]
    operands = [x, place, *[_BYTE_ALIGNED] * (form != "packed"), condition(draft, x.type)]
    draft.write(draft.invocation(f"masked.{name}", VOID, operands))


def store_and_load(draft: Draft, x: Term) -> Term:
    """What was loaded earlier is still wanted afterwards, so the load must not pass the store."""
    store(draft, x if draft.chance(0.7) else draft.operand(draft.any_type()))
    return (
        x if draft.chance(0.4) else load(draft, x.type if draft.chance(0.6) else draft.any_type())
    )


def update(draft: Draft, x: Term) -> Term:
    """Changes a value in memory, or a part of one."""
    if x.type.bits % 8:
        return x
    place, align = address(draft, x.type)
    new = old = draft.emit(x.type, f"load {x.type}, {place}, align {align}")
    if draft.chance(0.25):
        store(draft, draft.operand(x.type))
    if isinstance(x.type, VectorType) and draft.chance(0.4):
        lane = draft.operand(x.type.element)
        new = draft.emit(x.type, f"insertelement {old}, {lane}, {draft.index(old)}")
    elif x.is_float or draft.chance(0.3):
        new = draft.select(condition(draft, x.type), x, old)
    else:
        if draft.chance(0.4):
            shift = draft.binary("and", x, x.width - 1)
            x = draft.binary("shl", draft.splat(x.type, draft.rng.choice([1, 1, 255])), shift)
        elif draft.chance(0.5):
            new = draft.binary("and", old, draft.number(x.width))
        new = draft.binary(draft.word("add sub and or or xor"), new, x)
    draft.write(f"store {new}, {place}, align {align}")
    return draft.rng.choice([old, new])


def in_pieces(draft: Draft, x: Term) -> Term:
    """Stores a value piece by piece, or puts one together so, in nearly the right order."""
    rng, piece = draft.rng, IntType(draft.rng.choice([8, 8, 16, 32]))
    count = rng.choice([n for n in (2, 2, 3, 4, 4, 8) if n * piece.bits <= 128])
    whole, base = IntType(piece.bits << (count - 1).bit_length()), pointer(draft)
    shifts = [n * piece.bits for n in range(count)][:: rng.choice([1, 1, -1])]
    if draft.chance(0.3):
        shifts[rng.randrange(count)] = rng.choice(shifts)
    x, stores = draft.coerce(x, whole), draft.chance(0.5)
    result = None
    for n in rng.sample(range(count), count) if draft.chance(0.4) else range(count):
        place = moved(draft, base, n * piece.bits // 8)
        if stores:
            part = draft.convert(draft.binary("lshr", x, shifts[n]) if shifts[n] else x, piece)
            draft.write(
                f"store {draft.constant(piece) if draft.chance(0.1) else part}, {place}, align 1"
            )
        else:
            part = draft.emit(piece, f"load {piece}, {place}, align 1")
            part = draft.convert(part, whole, draft.chance(0.08))
            part = draft.binary("shl", part, shifts[n]) if shifts[n] else part
            result = draft.binary("or", result, part) if result else part
        if draft.chance(0.08):
            store(draft, draft.operand(piece))
    return result or x


def block(draft: Draft, x: Term) -> Term:
    name = draft.word("memcpy memmove memset")
    source = draft.operand(I8) if name == "memset" else address(draft, x.type)[0]
    size = Term(I64, str(draft.rng.choice([store_size(x.type), draft.rng.randrange(70)])))
    operands = [address(draft, x.type)[0], source, size, Term(I1, "false")]
    draft.write(draft.invocation(name, VOID, operands))
    return x if draft.chance(0.5) else load(draft, x.type)


def through_stack(draft: Draft, x: Term) -> Term:
    """Writes a local variable, overwrites a part, and reads some of it as another type."""
    if x.type.bits % 8:
        return x
    size = store_size(x.type)
    slot = Term(PTR, "%" + draft.name())
    draft.lines.insert(0, f"  {slot.text} = alloca {x.type}, align 16")
    draft.write(f"store {x}, {slot}, align 16")
    for is_store in [True] * draft.rng.randrange(3) + [False]:
        kinds = (draft.any_type(), element_of(x.type), draft.integer(), x.type)
        type_ = draft.rng.choice([t for t in kinds if t.bits % 8 == 0 and t.bits <= 8 * size])
        step = draft.rng.choice([1, store_size(type_), store_size(type_)])
        place = moved(draft, slot, draft.rng.randrange(0, size - store_size(type_) + 1, step))
        if is_store:
            draft.write(f"store {draft.operand(type_)}, {place}, align 1")
    return draft.emit(type_, f"load {type_}, {place}, align 1")


ACCESSES = {store_and_load: 6, update: 3, in_pieces: 2, block: 1, through_stack: 2}
