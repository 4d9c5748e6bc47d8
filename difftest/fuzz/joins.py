"""Steps that join two values which were made alike, or a value and constants.

Many folds move an operation across such a join, and go wrong where the sides differ a little.
"""

from __future__ import annotations

from difftest.fuzz.draft import MOST_BITS, Draft, Term
from difftest.fuzz.expressions import Writer, random_tree
from difftest.fuzz.rare_steps import condition
from difftest.fuzz.steps import STEPS, reduce, shuffle_mask, step
from ir.types import IntType, VectorType, element_of

_OPERATIONS = "and,and,or,xor,add,mul,add nuw,add nsw,sub nuw,sub nsw,mul nuw,mul nsw,or disjoint"


def _joined(draft: Draft, a: Term, b: Term) -> Term:
    b = draft.cast("bitcast", b, a.type) if a.type.bits == b.type.bits else draft.coerce(b, a.type)
    is_vector = isinstance(a.type, VectorType)
    match draft.word("shuffle shuffle blend concatenate select combine combine"):
        case "shuffle" if is_vector:
            return draft.shuffle(a, b, shuffle_mask(draft, a.lanes, a.lanes))
        case "blend" if is_vector:
            run = max(1, a.lanes // draft.rng.choice([2, 4, 8, 64]))
            return draft.shuffle(a, b, [i + i // run % 2 * a.lanes for i in range(a.lanes)])
        case "concatenate" if is_vector and a.lanes <= 32 and 2 * a.type.bits <= MOST_BITS:
            return draft.shuffle(a, b, range(2 * a.lanes))
        case "select":
            return draft.select(condition(draft, a.type), a, b)
    return draft.binary(draft.word("fadd fsub fmul" if a.is_float else "add sub and or xor"), a, b)


@step("any", 8)
def twin_steps(draft: Draft, x: Term) -> Term:
    """One step, taken twice with the same choices."""
    excluded = ["integer" if x.is_float else "float"]
    excluded += ["vector"] * (not isinstance(x.type, VectorType))
    steps = {s: n for s, n in STEPS.items() if s.takes not in excluded and s.make is not twin_steps}
    make, seed, sides = draft.weighted(steps).make, draft.rng.getrandbits(64), []
    for each in (x, draft.variable(x.type)):
        draft.rng.seed(seed)
        sides.append(make(draft, each))
    return _joined(draft, *sides)


@step("any", 10)
def twin_trees(draft: Draft, x: Term) -> Term:
    """One tree, on values that may be shared, or cut into lanes of another width."""
    tree = random_tree(draft, x.type, 2, draft.rng.choice([1, 1, 1, 2]))
    shared, type_ = draft.variable(x.type), x.type
    width = x.width * 2 if draft.chance(0.5) else x.width // 2
    is_recut = not x.is_float and 8 <= width <= 64 and type_.bits % width == 0 and x.lanes > 1
    if is_recut and draft.chance(0.4):
        type_ = VectorType(IntType(width), type_.bits // width)
    is_shared = type_ == x.type and draft.chance(0.6)
    others = [draft.argument(type_), shared if is_shared else draft.argument(type_)]
    first = Writer(draft, [x, shared]).write(tree, x.type)
    second = Writer(draft, others, draft.rng.choice([0, 0, 0.15])).write(tree, type_)
    return _joined(draft, first, second)


@step("vector", 5)
def halves(draft: Draft, x: Term) -> Term:
    """The two halves of a vector, or one of them twice, most often widened alike."""
    if x.lanes % 2:
        return x
    half, nothing = x.lanes // 2, Term(x.type, "poison")
    starts = draft.rng.choice([(0, half), (0, half), (half, 0), (0, 0), (half, half)])
    parts = {at: draft.shuffle(x, nothing, range(at, at + half)) for at in dict.fromkeys(starts)}
    if not x.is_float and x.width <= 32 and draft.chance(0.7):
        wide, signed = IntType(2 * x.width), draft.chance(0.5)
        parts = {at: draft.convert(y, wide, signed ^ draft.chance(0.1)) for at, y in parts.items()}
    a, b = (parts[at] for at in starts)
    opcode = "f" * x.is_float + draft.word("add add add sub mul")
    joined = draft.binary(opcode, a, b) if draft.chance(0.7) else _joined(draft, a, b)
    return reduce(draft, joined) if draft.chance(0.4) else joined


@step("vector", 8)
def pinned_lanes(draft: Draft, x: Term) -> Term:
    """Some lanes are constants, so that an operation is known there, and may be overwritten."""
    element = element_of(x.type)
    chosen = draft.rng.sample(range(x.lanes), draft.rng.choice([1, 1, max(1, x.lanes - 1)]))

    def pinned(y: Term) -> Term:
        constant = draft.splat(y.type, 0) if draft.chance(0.4) else draft.constant(y.type)
        if len(chosen) > 1 or draft.chance(0.2):
            return draft.shuffle(y, constant, [i + y.lanes * (i in chosen) for i in range(y.lanes)])
        lane = draft.splat(element, 0) if draft.chance(0.5) else draft.constant(element)
        return draft.emit(y.type, f"insertelement {y}, {lane}, i32 {chosen[0]}")

    x = pinned(x)
    opcodes = "fadd,fmul,fmul nnan,fadd ninf" if x.is_float else _OPERATIONS
    for _ in range(draft.rng.choice([1, 1, 2])):
        x = draft.binary(draft.rng.choice(opcodes.split(",")), x, draft.constant(x.type))
    if draft.chance(0.5):
        return pinned(x)
    return reduce(draft, x) if draft.chance(0.5) else x
