"""The steps that a random function is made of. Each takes a value, and makes another from it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple

from difftest.fuzz.draft import MOST_BITS, Draft, Term
from ir.types import (
    DOUBLE,
    FLOAT,
    I1,
    I32,
    IntType,
    ScalarType,
    StructType,
    VectorType,
    element_of,
    with_element,
)

Make = Callable[[Draft, Term], Term]
Takes = Literal["any", "integer", "float", "vector"]


class Step(NamedTuple):
    make: Make
    takes: Takes


STEPS: dict[Step, float] = {}
INTEGER_PREDICATES = "eq ne eq ne ult ule ugt uge slt sle sgt sge"
FLOAT_PREDICATES = "oeq one olt ole ogt oge ord uno ueq une ult ule ugt uge"


def step(takes: Takes, weight: float) -> Callable[[Make], Make]:
    def register(make: Make) -> Make:
        STEPS[Step(make, takes)] = weight
        return make

    return register


def pair_with(draft: Draft, x: Term) -> tuple[Term, Term]:
    other = draft.operand(x.type)
    return (x, other) if draft.chance(0.7) else (other, x)


@step("integer", 10)
def arithmetic(draft: Draft, x: Term) -> Term:
    return draft.binary(draft.word("add sub mul") + draft.flags("nuw nsw"), *pair_with(draft, x))


@step("integer", 10)
def logic(draft: Draft, x: Term) -> Term:
    if draft.chance(0.2):
        x = draft.binary("xor", x, -1)
    opcode = draft.rng.choice(["and", "and", "xor", "or" + draft.flags("disjoint")])
    return draft.binary(opcode, *pair_with(draft, x))


def shift_amount(draft: Draft, x: Term) -> Term:
    if draft.chance(0.65):
        inside = [draft.rng.randrange(x.width) for _ in range(5)] + [x.width // 2, x.width - 1]
        return draft.patterned(x.type, inside + [x.width] * (draft.holes > 0), draft.holes)
    if isinstance(x.type, VectorType) and draft.chance(0.3):
        amount = draft.shuffle(draft.variable(x.type), x, [draft.rng.randrange(x.lanes)] * x.lanes)
    else:
        amount = draft.variable(x.type)
    return draft.binary("and", amount, x.width - 1) if draft.chance(0.6) else amount


@step("integer", 10)
def shift(draft: Draft, x: Term) -> Term:
    opcode = draft.word("shl lshr ashr")
    flags = draft.flags("nuw nsw" if opcode == "shl" else "exact")
    if draft.chance(0.1):
        return draft.binary(opcode, draft.constant(x.type), draft.binary("and", x, x.width - 1))
    return draft.binary(opcode + flags, x, shift_amount(draft, x))


@step("integer", 3)
def funnel_shift(draft: Draft, x: Term) -> Term:
    pair = (x, x) if draft.chance(0.5) else pair_with(draft, x)
    amount = draft.operand(x.type) if draft.chance(0.4) else shift_amount(draft, x)
    return draft.call(draft.word("fshl fshr"), x.type, *pair, amount)


@step("integer", 3)
def divide(draft: Draft, x: Term) -> Term:
    opcode, rng, top = draft.word("udiv sdiv urem srem"), draft.rng, 1 << x.width - 1
    if x.lanes <= 8 and draft.chance(0.2):
        return draft.binary(opcode, x, draft.binary("or", draft.variable(x.type), 1))
    powers = [1 << rng.randrange(x.width) for _ in range(3)]
    others = [1, 3, 5, 6, 7, 14, -1, -3, -powers[0], top, top - 1, rng.getrandbits(x.width)]
    choices = [n if n % (2 * top) else 1 for n in rng.choice([powers, powers + others])]
    flags = draft.flags("exact") * opcode.endswith("div")
    result = draft.binary(opcode + flags, x, draft.patterned(x.type, choices, 0))
    if opcode.endswith("rem") and draft.chance(0.4):
        return draft.compare("icmp " + draft.word("eq ne"), result, draft.splat(x.type, 0))
    return result


@step("integer", 6)
def limit(draft: Draft, x: Term) -> Term:
    name = draft.word("smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat")
    if draft.chance(0.06):
        return draft.call(draft.word("sshl.sat ushl.sat"), x.type, x, shift_amount(draft, x))
    return draft.call(name, x.type, *pair_with(draft, x))


@step("integer", 4)
def count_bits(draft: Draft, x: Term) -> Term:
    name = draft.word("abs abs ctlz cttz ctpop bitreverse" + " bswap" * (x.width % 16 == 0))
    poisons = [Term(I1, draft.word("false true"))] * (name in ("abs", "ctlz", "cttz"))
    return draft.call(name, x.type, x, *poisons)


@step("integer", 1.5)
def overflow(draft: Draft, x: Term) -> Term:
    flag = with_element(x.type, I1)
    name = draft.word("sadd uadd ssub usub smul umul") + ".with.overflow"
    both = StructType((x.type, flag))
    value, overflows = draft.members(both, draft.invocation(name, both, pair_with(draft, x)))
    return draft.select(overflows, draft.operand(x.type), value) if draft.chance(0.6) else overflows


def widened(draft: Draft, x: Term) -> tuple[Term, Term]:
    """Two operands with room to spare, most often extended alike."""
    factor = draft.rng.choice([2, 2, 2, 4]) if x.width <= 32 else 2 if x.width <= 128 else 1
    wide, signed = IntType(x.width * factor), draft.chance(0.5)
    first = draft.convert(x, wide, signed)
    if draft.chance(0.2):
        return first, draft.constant(first.type)
    return first, draft.convert(draft.variable(x.type), wide, signed ^ draft.chance(0.15))


def _near(draft: Draft, number: int) -> int:
    """An idiom that is slightly off must not be taken for the real one."""
    return number + draft.rng.choice([-1, 1]) * draft.chance(0.12)


def _clamp(draft: Draft, x: Term, width: int) -> Term:
    top = 1 << width - 1
    signed, unsigned = [("smax", -top), ("smin", top - 1)], [("smax", 0), ("smin", 2 * top - 1)]
    bounds = draft.rng.choice([signed, unsigned, [("umin", 2 * top - 1)]])
    for name, bound in draft.rng.sample(bounds, len(bounds)):
        edge = draft.splat(x.type, _near(draft, bound))
        if draft.chance(0.6):
            x = draft.call(name, x.type, x, edge)
        else:
            test = f"icmp {name[0]}{'gt' if name[1:] == 'max' else 'lt'}"
            x = draft.select(draft.compare(test, x, edge), x, edge)
    return draft.convert(x, IntType(width))


@step("integer", 3)
def saturate(draft: Draft, x: Term) -> Term:
    if draft.chance(0.6):
        return _clamp(draft, x, max(1, x.width // draft.rng.choice([2, 2, 4])))
    return _clamp(draft, draft.binary(draft.word("add sub mul"), *widened(draft, x)), x.width)


@step("integer", 5)
def widened_idiom(draft: Draft, x: Term) -> Term:
    """An average, the high half of a product, or an absolute difference."""
    opcode = draft.word("add mul sub")
    y = draft.binary(opcode, *widened(draft, x))
    if opcode == "sub":
        y = draft.call("abs", y.type, y, Term(I1, "false"))
    else:
        amount = 1 if opcode == "add" else x.width - draft.chance(0.25)
        if amount and draft.chance(0.6 if opcode == "add" else 0.2):
            y = draft.binary("add", y, _near(draft, 1 << amount - 1))
        y = draft.binary(draft.word("lshr ashr"), y, _near(draft, amount))
    if draft.chance(0.15):
        return reduce(draft, draft.vector(y))
    return draft.convert(y, element_of(x.type)) if draft.chance(0.8) else y


@step("vector", 4)
def horizontal(draft: Draft, x: Term) -> Term:
    """Combines neighbouring lanes, of products as often as not."""
    if not x.is_float and draft.chance(0.5):
        x = draft.binary("mul", *widened(draft, x))
    other = draft.operand(x.type)
    pairs = [[2 * i, 2 * i + 1] for i in range(draft.rng.choice([x.lanes, -(-x.lanes // 2)]))]
    if draft.chance(0.3):
        draft.rng.shuffle(pairs)
    if draft.chance(0.3):
        draft.rng.choice(pairs).reverse()
    even, odd = (draft.shuffle(x, other, mask) for mask in zip(*pairs))
    return draft.binary("f" * x.is_float + draft.word("add add sub"), even, odd)


@step("any", 5)
def compare(draft: Draft, x: Term) -> Term:
    return any_compare(draft, *pair_with(draft, x))


def any_compare(draft: Draft, x: Term, y: Term) -> Term:
    if x.is_float:
        return draft.compare(f"fcmp{draft.float_flags()} {draft.word(FLOAT_PREDICATES)}", x, y)
    return draft.compare(f"icmp{draft.flags('samesign')} {draft.word(INTEGER_PREDICATES)}", x, y)


@step("any", 8)
def select(draft: Draft, x: Term) -> Term:
    if x.width == 1 and draft.chance(0.8):
        type_ = with_element(x.type, draft.integer(x.lanes))
        return draft.select(x, draft.operand(type_), draft.operand(type_))
    pair = pair_with(draft, x)
    if draft.chance(0.4):
        return draft.select(any_compare(draft, *pair), *draft.rng.sample(pair, 2))
    if draft.chance(0.4):
        condition = compare(draft, draft.variable(with_element(x.type, draft.integer(x.lanes))))
    else:
        condition = draft.operand(I1 if draft.chance(0.25) else with_element(x.type, I1))
    return draft.select(condition, *pair)


@step("any", 14)
def convert(draft: Draft, x: Term) -> Term:
    element = draft.real(x.lanes) if draft.chance(0.2) else draft.integer(x.lanes)
    if x.is_float and isinstance(element, IntType) and draft.chance(0.25):
        return draft.call(draft.word("fptosi.sat fptoui.sat"), with_element(x.type, element), x)
    return draft.convert(x, element)


@step("any", 10)
def bitcast(draft: Draft, x: Term) -> Term:
    bits = x.type.bits
    elements: list[ScalarType] = [FLOAT, DOUBLE, draft.integer()]
    elements += map(IntType, (1, 8, 8, 16, 16, 32, 32, 64, 64, min(bits, 128)))
    fitting = [each for each in elements if bits % each.bits == 0 and bits <= 64 * each.bits]
    element = draft.rng.choice(fitting or [element_of(x.type)])
    is_scalar = element.bits == bits and draft.chance(0.8)
    type_ = element if is_scalar else VectorType(element, bits // element.bits)
    return draft.cast("bitcast", x, type_)


def shuffle_mask(draft: Draft, lanes: int, count: int) -> list[int]:
    rng = draft.rng
    start, stride, group = rng.randrange(lanes), rng.choice([2, 2, 3, 4]), rng.choice([2, 4, 8])
    few = [rng.randrange(group) + lanes * draft.chance(0.3) for _ in range(group)]
    groups = [rng.randrange(2 * lanes) // group * group for _ in range(count)]
    patterns: list[Callable[[int], int]] = [
        lambda i: rng.randrange(2 * lanes),
        lambda i: rng.randrange(lanes),
        lambda i: i + lanes * draft.chance(0.5),
        lambda i: i,
        lambda i: i + start,
        lambda i: i + lanes // 2,
        lambda i: start,
        lambda i: i ^ group - 1,
        lambda i: i * stride + start % stride,
        lambda i: i // 2 + i % 2 * lanes + start % 2 * (lanes // 2),
        lambda i: lanes if i % stride else i // stride,
        lambda i: i // group * group + few[i % group],
        lambda i: groups[i // group] + i % group,
    ]
    mask = [index % (2 * lanes) for index in map(rng.choice(patterns), range(count))]
    if draft.chance(0.2):
        mask[rng.randrange(count)] = rng.randrange(2 * lanes)
    return [-1 if draft.chance(draft.holes) else index for index in mask]


@step("vector", 18)
def shuffle(draft: Draft, x: Term) -> Term:
    counts = [x.lanes] * 5 + [-(-x.lanes // 2), 2 * x.lanes, draft.lane_count(x.width)]
    count = draft.rng.choice([n for n in counts if n <= 64 and n * x.width <= MOST_BITS] or [2])
    if draft.chance(0.35):
        other = Term(x.type, draft.word("zeroinitializer zeroinitializer undef poison"))
        return draft.shuffle(x, other, shuffle_mask(draft, x.lanes, count))
    return draft.shuffle(*pair_with(draft, x), shuffle_mask(draft, x.lanes, count))


@step("vector", 4)
def overwrite_known_parts(draft: Draft, x: Term) -> Term:
    """Zeros go where known bits say that zeros are, which holds only for lanes that are defined."""
    part = draft.rng.choice([n for n in (8, 16, 32) if n * x.lanes <= MOST_BITS // 2] or [8])
    ratio = draft.rng.choice([2, 2, 4]) if part * x.lanes <= 128 and part < 32 else 2
    if draft.chance(0.5):
        x = draft.convert(x, FLOAT)
    x = draft.convert(draft.convert(x, IntType(part), False), IntType(part * ratio), False)
    x = draft.cast("bitcast", x, VectorType(IntType(part), x.lanes * ratio))
    mask = [i + x.lanes * (i % ratio > 0) for i in range(x.lanes)]
    return draft.shuffle(x, Term(x.type, "zeroinitializer"), mask)


@step("vector", 6)
def insert(draft: Draft, x: Term) -> Term:
    element = element_of(x.type)
    for _ in range(draft.rng.choice([1, 1, 2, 3])):
        lane = draft.splat(element, 0) if draft.chance(0.3) else draft.operand(element)
        x = draft.emit(x.type, f"insertelement {x}, {lane}, {draft.index(x)}")
    return x


@step("vector", 3)
def extract(draft: Draft, x: Term) -> Term:
    return draft.emit(element_of(x.type), f"extractelement {x}, {draft.index(x)}")


@step("vector", 2.5)
def reduce(draft: Draft, x: Term) -> Term:
    element = element_of(x.type)
    integer_names = "add add mul and or xor smin smax umin umax"
    name = draft.word("fadd fmul fmin fmax fminimum fmaximum" if x.is_float else integer_names)
    if not draft.scope.has(f"vector.reduce.{name}"):
        name = name.removesuffix("imum")
    start = [draft.operand(element)] if name in ("fadd", "fmul") else []
    return draft.call(f"vector.reduce.{name}", element, *start, x)


@step("any", 3)
def freeze(draft: Draft, x: Term) -> Term:
    return draft.emit(x.type, f"freeze {x}")


@step("float", 16)
def float_arithmetic(draft: Draft, x: Term) -> Term:
    if draft.chance(0.2):
        return draft.emit(x.type, f"fneg {x}")
    opcode = draft.word("fadd fsub fmul fmul fdiv") + draft.float_flags()
    return draft.binary(opcode, *pair_with(draft, x))


@step("float", 12)
def float_intrinsic(draft: Draft, x: Term) -> Term:
    name = draft.word("fabs sqrt floor ceil trunc rint nearbyint round roundeven")
    if draft.chance(0.45):
        return draft.call(name, x.type, x)
    if draft.chance(0.15) and draft.scope.has("is.fpclass"):
        classes = Term(I32, str(draft.rng.getrandbits(10)))
        return draft.call("is.fpclass", with_element(x.type, I1), x, classes)
    if draft.chance(0.2):
        return draft.call(
            draft.word("fmuladd fma"), x.type, *pair_with(draft, x), draft.operand(x.type)
        )
    name = draft.word("copysign minnum maxnum minimum maximum")
    return draft.call(name, x.type, *pair_with(draft, x))
