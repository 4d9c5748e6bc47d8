"""Steps with the rarer generic intrinsics, and with vectors of `i1`."""

from __future__ import annotations

from difftest.fuzz.draft import MOST_BITS, Draft, Term
from difftest.fuzz.steps import compare, pair_with, reduce, shuffle_mask, step, widened
from ir.types import (
    I1,
    I32,
    I64,
    IntType,
    LaneType,
    StructType,
    VectorType,
    element_of,
    lane_count,
    with_element,
)


def condition(draft: Draft, type_: LaneType) -> Term:
    """An `i1` for each lane of the type."""
    bools, lanes = with_element(type_, I1), lane_count(type_)
    match draft.word("compare compare compare bits constant constant prefix any"):
        case "compare":
            element = element_of(type_) if draft.chance(0.6) else draft.integer(lanes)
            return compare(draft, draft.variable(with_element(type_, element)))
        case "bits":
            return draft.cast("bitcast", draft.variable(IntType(lanes)), bools)
        case "constant":
            edge = draft.rng.randrange(lanes + 1)
            shapes = [lambda i: i < edge, lambda i: i == edge, lambda i: draft.chance(0.5)]
            return draft.of_lanes(bools, list(map(draft.rng.choice(shapes), range(lanes))))
        case "prefix" if isinstance(type_, VectorType):
            index = IntType(draft.rng.choice([8, 32, 64]))
            return draft.call("get.active.lane.mask", bools, *map(draft.operand, [index] * 2))
    return draft.variable(bools)


@step("any", 7)
def masks(draft: Draft, x: Term) -> Term:
    """Conditions are combined and moved about, and then used or counted."""
    mask = x if x.width == 1 else compare(draft, x)
    for _ in range(draft.rng.randrange(3)):
        other = condition(draft, x.type)
        if isinstance(x.type, VectorType) and draft.chance(0.3):
            mask = draft.shuffle(mask, other, shuffle_mask(draft, x.lanes, x.lanes))
        elif draft.chance(0.3):
            arms = [other, draft.splat(mask.type, draft.rng.randrange(2))]
            mask = draft.select(mask, *draft.rng.sample(arms, 2))
        else:
            mask = draft.binary(draft.word("and or xor and or add"), mask, other)
    match draft.word("select select extend bits reduce first"):
        case "extend" if not x.is_float:
            extended = draft.convert(mask, element_of(x.type))
            return draft.binary(draft.word("and add sub or xor"), x, extended)
        case "bits":
            bits = draft.cast("bitcast", mask, IntType(x.lanes))
            return compare(draft, bits) if draft.chance(0.4) else bits
        case "reduce" if isinstance(x.type, VectorType):
            return reduce(draft, draft.convert(mask, draft.rng.choice([I1, I1, IntType(8)])))
        case "first" if isinstance(x.type, VectorType) and draft.scope.has(
            "experimental.cttz.elts"
        ):
            zero_is_poison = Term(I1, draft.word("false true"))
            return draft.call("experimental.cttz.elts", I32, mask, zero_is_poison)
    return draft.select(mask, *pair_with(draft, x))


@step("integer", 3)
def rare_integer(draft: Draft, x: Term) -> Term:
    name = draft.word("scmp ucmp scmp ucmp clmul smul.fix umul.fix smul.fix.sat umul.fix.sat")
    if not draft.scope.has(name) or (name == "clmul" and x.type.bits > 256):
        return x
    if name.endswith("cmp"):
        result = with_element(x.type, IntType(max(2, draft.integer(x.lanes).bits)))
        return draft.call(name, result, *pair_with(draft, x))
    scale = [Term(I32, str(draft.rng.randrange(x.width + (name[0] == "u"))))] * (name != "clmul")
    return draft.call(name, x.type, *pair_with(draft, x), *scale)


@step("float", 6)
def rare_float(draft: Draft, x: Term) -> Term:
    name = draft.word("minimumnum maximumnum ldexp frexp canonicalize lrint llrint lround frem")
    integers = with_element(x.type, I32)
    if not draft.scope.has(name):
        return x
    match name:
        case "ldexp":
            return draft.call(name, x.type, x, draft.operand(integers))
        case "frexp":
            both = StructType((x.type, integers))
            return draft.rng.choice(draft.members(both, draft.invocation(name, both, [x])))
        case "frem":
            return draft.binary(name, *pair_with(draft, x)) if x.lanes <= 2 else x
        case "minimumnum" | "maximumnum":
            return draft.call(name, x.type, *pair_with(draft, x))
    # Most versions of llc cannot select these for most types.
    if x.width == 16 or (draft.scope.version or 22) < 20:
        return x
    if name == "canonicalize":
        return draft.call(name, x.type, x)
    if name == "lround" and isinstance(x.type, VectorType):
        return x
    return draft.call(name, with_element(x.type, draft.rng.choice([I32, I64])), x)


@step("vector", 5)
def move_lanes(draft: Draft, x: Term) -> Term:
    element, rng = element_of(x.type), draft.rng
    name = "vector." + draft.word("reverse splice compress compress extract insert interleave2")
    part = rng.choice([n for n in range(1, x.lanes + 1) if x.lanes % n == 0])
    piece, start = VectorType(element, part), Term(I64, str(rng.randrange(0, x.lanes, part)))
    name = name.replace("vector.compress", "experimental.vector.compress")
    if not draft.scope.has(name):
        return x
    match name.rpartition(".")[2]:
        case "splice" if x.lanes > 1:
            offset = Term(I32, str(rng.randrange(1, x.lanes)))
            return draft.call("vector.splice.left", x.type, *pair_with(draft, x), offset)
        case "compress" if x.lanes <= 16:
            rest = Term(x.type, "undef") if draft.chance(0.3) else draft.operand(x.type)
            return draft.call(name, x.type, x, condition(draft, x.type), rest)
        case "extract":
            return draft.call(name, piece, x, start)
        case "insert":
            return draft.call(name, x.type, x, draft.operand(piece), start)
        case "interleave2" if x.lanes % 2 == 0 and draft.chance(0.5):
            both = StructType((VectorType(element, x.lanes // 2),) * 2)
            return rng.choice(
                draft.members(both, draft.invocation("vector.deinterleave2", both, [x]))
            )
        case "interleave2" if x.type.bits <= MOST_BITS // 2:
            return draft.call(name, VectorType(element, 2 * x.lanes), *pair_with(draft, x))
    return draft.call("vector.reverse", x.type, x)


@step("integer", 2)
def dot_product(draft: Draft, x: Term) -> Term:
    """Sums of extended lanes, of their products, or of their distances."""
    if x.width > 32 or x.lanes % 4 or x.lanes > 32:
        return x
    first, second = widened(draft, x)
    terms = draft.binary(opcode := draft.word("mul mul sub add"), first, second)
    if opcode == "sub":
        terms = draft.call("abs", terms.type, terms, Term(I1, "false"))
    elif draft.chance(0.2):
        terms = draft.select(condition(draft, x.type), first, draft.splat(first.type, 0))
    if x.lanes > 4 and draft.chance(0.5) and draft.scope.has(name := "vector.partial.reduce.add"):
        sums = VectorType(element_of(terms.type), x.lanes // draft.rng.choice([2, 4]))
        terms = draft.call(name, sums, draft.operand(sums), terms)
    return draft.call("vector.reduce.add", element_of(terms.type), terms)


@step("vector", 2)
def shuffle_reduction(draft: Draft, x: Term) -> Term:
    """A reduction as it is written without the intrinsic, now and then with a stage left out."""
    opcode = "fadd" if x.is_float else draft.word("add add or and xor mul smin umax")
    half = x.lanes // 2
    while half:
        mask = [i + half if i < half else -1 for i in range(x.lanes)]
        if not draft.chance(0.08):
            upper = draft.shuffle(x, Term(x.type, "poison"), mask)
            is_call = opcode in ("smin", "umax")
            x = draft.call(opcode, x.type, x, upper) if is_call else draft.binary(opcode, x, upper)
        half //= 2
    return draft.emit(element_of(x.type), f"extractelement {x}, i32 0")


@step("vector", 3)
def rebuild(draft: Draft, x: Term) -> Term:
    """Lanes are taken out, worked on alike, and put into another vector."""
    if x.lanes > 8:
        return x
    element, other = element_of(x.type), draft.variable(x.type)
    opcodes = draft.word("fadd fsub,fadd fmul fsub" if x.is_float else "add sub,add mul and xor,or")
    new = element if draft.chance(0.7) else draft.integer(x.lanes)
    masks = [shuffle_mask(draft, x.lanes, x.lanes) for _ in range(draft.rng.choice([1, 2, 2]))]
    result, signed = Term(with_element(x.type, new), "poison"), draft.chance(0.5)
    for lane, indices in enumerate(zip(*masks)):
        if min(indices) < 0:
            continue
        places = (f"{(x, other)[i // x.lanes]}, i32 {i % x.lanes}" for i in indices)
        value, *rest = (draft.emit(element, f"extractelement {place}") for place in places)
        for each in rest:
            value = draft.binary((opcodes.split(",") * x.lanes)[lane], value, each)
        value = draft.convert(value, new, signed)
        result = draft.emit(result.type, f"insertelement {result}, {value}, i32 {lane}")
    return x if result.text == "poison" else result
