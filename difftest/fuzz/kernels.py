"""Whole scalar functions, in the shapes that the SLP and loop vectorisers take."""

from __future__ import annotations

from functools import reduce

from difftest.fuzz.draft import Draft, Term
from difftest.fuzz.expressions import Writer, random_tree
from difftest.fuzz.memory import moved, pointer
from difftest.fuzz.steps import compare, shuffle_mask
from ir.types import (
    DOUBLE,
    FLOAT,
    I8,
    I16,
    I32,
    I64,
    PTR,
    FloatType,
    ScalarType,
    VectorType,
    element_of,
)

_INTEGERS = (I8, I16, I32, I32, I64)


def _elements(draft: Draft, count: int) -> list[ScalarType]:
    """Of one kind, and most often of one width."""
    kinds: tuple[ScalarType, ...] = (FLOAT, DOUBLE) if draft.chance(0.2) else _INTEGERS
    usual = draft.rng.choice(kinds)
    return [usual if draft.chance(0.6) else draft.rng.choice(kinds) for _ in range(count)]


def _combine(draft: Draft, name: str, x: Term, y: Term) -> Term:
    return (
        draft.call(name, x.type, x, y)
        if "min" in name or "max" in name
        else draft.binary(name, x, y)
    )


def _reduction(draft: Draft, element: ScalarType) -> str:
    if isinstance(element, FloatType):
        return draft.word("fadd minnum maxnum minimum maximum")
    name = draft.word("add add add sub mul and or xor smin smax umin umax")
    return name + draft.flags("nuw nsw") * (name in ("add", "mul"))


def lanes(draft: Draft) -> Term | None:
    """One expression for each of several lanes, not quite alike in all."""
    rng, count = draft.rng, draft.rng.choice([2, 2, 2, 3, 4, 4, 4, 4, 4, 6, 8])
    work, out, *read = _elements(draft, rng.choice([3, 4, 4, 5]))
    tree = random_tree(draft, work, len(read), rng.choice([1, 2, 2, 3] if count < 6 else [1, 2]))
    columns, drift = [_column(draft, x, count) for x in read], rng.choice([0, 0.1, 0.2, 0.3])
    order = rng.sample(range(count), count) if draft.chance(0.3) else range(count)
    ending, signed = draft.word("store store vector vector reduce"), draft.chance(0.5)
    base, results = pointer(draft) if ending == "store" else None, []
    for row in zip(*columns):
        results.append(draft.convert(Writer(draft, row, drift).write(tree, work), out, signed))
    if draft.chance(0.2):
        results[rng.randrange(count)] = rng.choice(results)
    if base is not None:
        for lane in order:
            draft.write(
                f"store {results[lane]}, {moved(draft, base, lane * out.bits // 8)}, align 1"
            )
        return rng.choice(draft.values) if draft.values and draft.chance(0.3) else None
    if ending == "reduce":
        name, terms = (
            _reduction(draft, out),
            results + rng.choices(results, k=rng.choice([0, 0, 3])),
        )
        return reduce(lambda x, y: _combine(draft, name, x, y), terms)
    vector = Term(VectorType(out, count), "poison")
    vector = draft.operand(vector.type) if draft.chance(0.2) else vector
    for lane in order:
        vector = draft.emit(vector.type, f"insertelement {vector}, {results[lane]}, i32 {lane}")
    return vector


def _column(draft: Draft, element: ScalarType, count: int) -> list[Term]:
    """One operand for each lane."""
    is_straight = draft.chance(0.6)
    mask = range(count) if is_straight else [max(0, i) for i in shuffle_mask(draft, count, count)]
    match draft.word("load load vector vector scalars"):
        case "load":
            base = pointer(draft)
            places = {i: moved(draft, base, i * element.bits // 8) for i in dict.fromkeys(mask)}
            found = {
                i: draft.emit(element, f"load {element}, {x}, align 1") for i, x in places.items()
            }
            return [found[i] for i in mask]
        case "vector":
            pair = [
                draft.argument(VectorType(element, count)) for _ in range(1 + max(mask) // count)
            ]
            places_ = (f"{pair[i // count]}, i32 {i % count}" for i in mask)
            return [draft.emit(element, f"extractelement {place}") for place in places_]
    few = [draft.argument(element), draft.operand(element), draft.operand(element)]
    return [few[i % len(few)] for i in mask]


def counted_loop(draft: Draft) -> Term | None:
    """Over arrays that may overlap, with strides, conditions, recurrences and reductions."""
    rng, (work, out, *read) = draft.rng, _elements(draft, draft.rng.choice([3, 3, 4]))
    counter = rng.choice([I64, I64, I32])
    trips = Term(counter, str(rng.choice([3, 8, 16, 17, 31, 40])))
    if draft.chance(0.6):
        trips = draft.binary("add", draft.binary("and", draft.argument(counter), 63), 1)
    bases, starts = (
        [draft.argument(PTR) for _ in (out, *read)],
        [draft.operand(work) for _ in range(2)],
    )
    invariant, before = draft.argument(work), draft.block
    body, after = draft.name("loop"), draft.name("after")
    draft.write(f"br label %{body}")
    draft.start_block(body)
    index = draft.phi(Term(counter, "0"), before)
    total, previous = (draft.phi(start, before) for start in starts)
    position = index if draft.chance(0.8) else draft.binary("sub", trips, index)
    values = [
        draft.emit(x, f"load {x}, {_element(draft, base, x, position)}, align {x.bits // 8}")
        for x, base in zip(read, bases[1:])
    ]
    first = draft.convert(values[0], work)
    values += rng.sample([invariant, previous, index], rng.randrange(3))
    value = Writer(draft, values).write(
        random_tree(draft, work, len(values), rng.randint(1, 2)), work
    )
    stores = draft.chance(0.6)
    for _ in range(stores * rng.choice([1, 1, 2])):
        _store(draft, draft.convert(value, out), bases[0], position, first)
    following = (
        _accumulate(draft, total, value, index) if not stores or draft.chance(0.3) else value
    )
    step = draft.binary("add" + draft.flags("nuw nsw"), index, 1)
    again = draft.compare("icmp " + draft.word("ult ne slt"), step, trips)
    if draft.chance(0.08):
        again = draft.binary("and", again, compare(draft, first))
    for phi, new in ((index, step), (total, following), (previous, rng.choice([first, value]))):
        draft.close(phi, new)
    draft.write(f"br {again}, label %{body}, label %{after}")
    draft.start_block(after)
    return rng.choice([following] * 5 + [total, previous, *[None] * (5 * stores)])


def _element(draft: Draft, base: Term, element: ScalarType, index: Term) -> Term:
    if (stride := draft.rng.choice([1, 1, 1, 1, 2, 2, 3])) > 1:
        index = draft.binary("mul nsw", index, stride)
    if offset := draft.rng.choice([0, 0, 0, 1, 1, 2, 5]):
        index = draft.binary("add nsw", index, offset)
    return draft.address(f"getelementptr inbounds {element}, {base}, {index}")


def _store(draft: Draft, x: Term, base: Term, index: Term, tested: Term) -> None:
    taken, joined, is_conditional = draft.name("then"), draft.name("join"), draft.chance(0.3)
    if is_conditional:
        draft.write(f"br {compare(draft, tested)}, label %{taken}, label %{joined}")
        draft.start_block(taken)
    visible = len(draft.values)
    place = base if draft.chance(0.08) else _element(draft, base, element_of(x.type), index)
    draft.write(f"store {x}, {place}, align {x.width // 8}")
    del draft.values[visible:]
    if is_conditional:
        draft.write(f"br label %{joined}")
        draft.start_block(joined)


def _accumulate(draft: Draft, total: Term, value: Term, index: Term) -> Term:
    element = element_of(total.type)
    if draft.chance(0.3):
        # The last value or index for which a test holds, or whether there is any.
        found = draft.rng.choice([value, draft.convert(index, element), draft.constant(element)])
        return draft.select(compare(draft, value), *draft.rng.sample([found, total], 2))
    new = _combine(draft, _reduction(draft, element), total, value)
    if draft.chance(0.2):
        new = _combine(draft, _reduction(draft, element), new, draft.operand(element))
    return draft.select(compare(draft, value), new, total) if draft.chance(0.25) else new
