"""Small changes to a function that is worth a closer look, since faults lie beside tested folds."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from random import Random

from difftest.fuzz.draft import MOST_BITS, Draft, Term
from difftest.fuzz.functions import FILE, advance
from difftest.fuzz.scope import Scope
from difftest.fuzz.steps import FLOAT_PREDICATES, INTEGER_PREDICATES, STEPS, shuffle_mask
from difftest.reduce.retype import Retyper, element_types, fixed_operands, lane_counts, redeclare
from difftest.reduce.tidy import instructions, replace_uses, tidy
from ir.errors import InputError
from ir.intrinsics import base_name
from ir.parser import parse_module
from ir.printer import print_module
from ir.types import (
    FloatType,
    IntType,
    LaneType,
    PointerType,
    ScalarType,
    VectorType,
    element_of,
    lane_count,
)
from ir.values import (
    Aggregate,
    Argument,
    Constant,
    Function,
    Instruction,
    Module,
    Poison,
    Scalar,
    Undef,
    Value,
    Zero,
)
from ir.walk import isolated

_TRIES = 8
_FAST = "nnan ninf nsz"
_FLAGS = {
    **dict.fromkeys(("add", "sub", "mul", "shl", "trunc"), "nuw nsw"),
    **dict.fromkeys(("lshr", "ashr", "udiv", "sdiv"), "exact"),
    **dict.fromkeys(("fadd", "fsub", "fmul", "fdiv", "fneg", "fcmp"), _FAST),
    **{"or": "disjoint", "zext": "nneg", "uitofp": "nneg", "icmp": "samesign"},
}
_KIN = [
    line.split()
    for line in """add sub mul and or xor
    shl lshr ashr
    udiv sdiv urem srem
    fadd fsub fmul fdiv
    zext sext
    fptosi fptoui
    sitofp uitofp
    smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat
    fshl fshr
    ctlz cttz abs
    ctpop bitreverse
    scmp ucmp
    fptosi.sat fptoui.sat
    minnum maxnum minimum maximum copysign
    fabs sqrt floor ceil trunc.float rint round roundeven""".splitlines()
]
_KIN += [[f"vector.reduce.{x}" for x in "add mul and or xor smin smax umin umax".split()]]
_KIN += [[f"{sign}{x}.with.overflow" for sign in "su" for x in ("add", "sub", "mul")]]


def mutated(text: str, donor: str, rng: Random, scope: Scope) -> Module:
    """Both texts define `@f`, and so does the result. It is valid, and differs if it can."""
    for _ in range(_TRIES):
        module = parse_module(text, "<seed>")
        mutator = _Mutator(module.functions["f"], donor, Draft(rng, scope))
        for _ in range(rng.choice([1, 1, 2, 2, 3])):
            mutator.draft.weighted(_MUTATIONS)(mutator)
        tidy(mutator.function)
        changed = print_module(isolated(module, mutator.function))
        with suppress(InputError):
            if changed != text and not (mutant := parse_module(changed, FILE)).functions["f"].error:
                return mutant
    return parse_module(text, FILE)


def _is_data(value: Value) -> bool:
    type_ = value.type
    return (
        isinstance(type_, LaneType)
        and not isinstance(element_of(type_), PointerType)
        and element_of(type_).bits <= (64 if isinstance(element_of(type_), FloatType) else 256)
        and str(element_of(type_)) != "bfloat"
        and not (isinstance(type_, VectorType) and type_.scalable)
        and type_.bits <= MOST_BITS
    )


class _Mutator:
    def __init__(self, function: Function, donor: str, draft: Draft) -> None:
        self.function, self.draft, self._donor, self._rng = function, draft, donor, draft.rng

    def _any(self, wanted: Callable[[Instruction], object]) -> list[Instruction]:
        """One, or none."""
        found = list(filter(wanted, instructions(self.function)))
        return self._rng.sample(found, min(1, len(found)))

    def _uses(self, wanted: Callable[[Value], bool]) -> list[tuple[Instruction, int]]:
        """Likewise, an operand that is data, and that any other of its type could replace."""
        found = [
            (each, n)
            for each in instructions(self.function)
            if each.opcode not in ("phi", "switch", "getelementptr")
            for n, x in enumerate(each.call_arguments)
            if _is_data(x) and wanted(x) and n not in fixed_operands(each)
        ]
        return self._rng.sample(found, min(1, len(found)))

    def lane_types(self) -> None:
        types = [
            x
            for x in element_types(self.function)
            if isinstance(x, IntType | FloatType) and x.bits > 1
        ]
        integers = [x for x in types if isinstance(x, IntType)]
        changes: dict[ScalarType, ScalarType] = {}
        if self.draft.chance(0.4):
            # Extensions and bitcasts stay valid only if all the widths change together.
            grows = self.draft.chance(0.5) and all(x.bits <= 64 for x in integers)
            changes = {x: IntType(2 * x.bits if grows else max(1, x.bits // 2)) for x in integers}
        elif types:
            old = self._rng.choice(types)
            changes = {
                old: self.draft.real() if isinstance(old, FloatType) else self.draft.integer()
            }
        Retyper(elements=changes).apply(self.function)

    def lane_counts(self) -> None:
        if counts := lane_counts(self.function):
            count = self._rng.choice(counts)
            choices = [{n: max(1, n // 2) for n in counts}]
            choices += [{n: 2 * n for n in counts}] * 2 * (counts[-1] <= 32)
            choices += [{count: self._rng.choice([1, 2, 3, 4, 5, 6, 8, count + 1])}]
            Retyper(self._rng.choice(choices)).apply(self.function)

    def constant(self) -> None:
        for user, n in self._uses(lambda x: isinstance(x, Scalar | Aggregate | Zero)):
            old = user.operands[n]
            if isinstance(old, Aggregate) and self.draft.chance(0.5):
                lanes = list(old.elements)
                lane = self._rng.randrange(len(lanes))
                holes = [Poison(lanes[0].type), Undef(lanes[0].type)]
                lanes[lane] = self._rng.choice([self._near(lanes[lane])] * 4 + holes)
                user.operands[n] = Aggregate(old.type, lanes)
            else:
                user.operands[n] = self._splat(old)

    def _splat(self, old: Value) -> Constant:
        if not isinstance(old.type, VectorType):
            return self._near(old)
        first = old.elements[0] if isinstance(old, Aggregate) else Scalar(old.type.element, 0)
        return Aggregate(old.type, [self._near(first)] * old.type.count)

    def _near(self, old: Value) -> Scalar:
        assert isinstance(old.type, ScalarType)
        width, n = old.type.bits, old.bits if isinstance(old, Scalar) else 0
        bit = 1 << self._rng.randrange(width)
        near = [n + 1, n - 1, n ^ 1 << width - 1, 0]
        if isinstance(old.type, IntType):
            near += [-n, ~n, 2 * n, n >> 1, n ^ bit, *(self.draft.number(width) for _ in range(4))]
        return Scalar(old.type, self._rng.choice(near) % (1 << width))

    def mask(self) -> None:
        for each in self._any(lambda x: x.opcode == "shufflevector" and _is_data(x)):
            source, mask = each.operands[0].type, list(each.indices)
            assert isinstance(source, VectorType)
            lanes, (i, j) = source.count, self._rng.choices(range(len(mask)), k=2)
            match self.draft.word("one one swap other new"):
                case "one":
                    mask[i] = self._rng.choice([-1, mask[j], self._rng.randrange(2 * lanes)])
                case "swap":
                    mask[i], mask[j] = mask[j], mask[i]
                case "other":
                    mask[i] = (mask[i] + lanes) % (2 * lanes)
                case "new":
                    mask = shuffle_mask(self.draft, lanes, len(mask))
            each.indices = tuple(mask)

    def index(self) -> None:
        for each in self._any(lambda x: x.opcode in ("extractelement", "insertelement")):
            vector = each.operands[0].type
            assert isinstance(vector, LaneType)
            fixed = Scalar(IntType(32), self._rng.randrange(lane_count(vector)))
            each.operands[-1] = fixed if self.draft.chance(0.8) else self._argument(IntType(32))

    def flag(self) -> None:
        for each in self._any(lambda x: x.opcode in _FLAGS):
            each.flags ^= {self.draft.word(_FLAGS[each.opcode])}

    def operation(self) -> None:
        for each in self._any(lambda x: x.predicate or any(_name(x) in kin for kin in _KIN)):
            if each.predicate:
                is_float = each.opcode == "fcmp"
                each.predicate = self.draft.word(
                    FLOAT_PREDICATES if is_float else INTEGER_PREDICATES
                )
                continue
            name = self._rng.choice(next(kin for kin in _KIN if _name(each) in kin))
            if each.callee is None:
                each.opcode, each.flags = name, each.flags & set(_FLAGS.get(name, "").split())
            else:
                redeclare(each, f"llvm.{name.removesuffix('.float')}")

    def operand(self) -> None:
        for user, n in self._uses(lambda _: True):
            old, operands = user.operands[n], user.operands
            assert isinstance(old.type, LaneType)
            twins = [i for i, x in enumerate(operands) if x.type == old.type and i != n]
            twins = [i for i in twins if i not in fixed_operands(user)]
            earlier = [x for x in self._before(user) if x.type == old.type and x is not old]
            if twins and self.draft.chance(0.4):
                other = self._rng.choice(twins)
                operands[n], operands[other] = operands[other], old
            elif earlier and self.draft.chance(0.6):
                operands[n] = self._rng.choice(earlier)
            else:
                operands[n] = (
                    self._splat(old) if self.draft.chance(0.6) else self._argument(old.type)
                )

    def _before(self, user: Instruction) -> list[Value]:
        block = next(x.instructions for x in self.function.blocks if user in x.instructions)
        return [*self.function.arguments, *block[: block.index(user)]]

    def _argument(self, type_: LaneType) -> Argument:
        self.function.arguments.append(Argument(type_, ""))
        return self.function.arguments[-1]

    def step(self) -> None:
        """An operand goes through a generated step."""
        for user, n in self._uses(lambda x: not isinstance(x, Constant)):
            old = user.operands[n]
            assert isinstance(old.type, LaneType)
            written = self._written(old.type, old.type, lambda d, x: advance(d, STEPS, x))
            user.operands[n] = self._inline(written, user, old)

    def splice(self) -> None:
        """An operand goes through the whole of another function."""
        donor = parse_module(self._donor, "<seed>").functions["f"]
        returned = donor.blocks[0].instructions[-1]
        takers = [x for x in donor.arguments if _is_data(x)]
        if returned.opcode != "ret" or not takers or not any(map(_is_data, returned.operands)):
            return
        for user, n in self._uses(lambda x: not isinstance(x, Constant)):
            old = user.operands[n]
            taker = self._rng.choice([x for x in takers if x.type == old.type] or takers)
            donor.arguments.sort(key=lambda x: x is not taker)
            result = self._inline(donor, user, self._coerced(old, taker, user))
            user.operands[n] = self._coerced(result, old, user)

    def _coerced(self, value: Value, like: Value, user: Instruction) -> Value:
        assert isinstance(value.type, LaneType) and isinstance(like.type, LaneType)
        return self._inline(self._written(value.type, like.type, lambda _, x: x), user, value)

    def _written(
        self, given: LaneType, wanted: LaneType, make: Callable[[Draft, Term], Term]
    ) -> Function:
        draft = Draft(self._rng, self.draft.scope)
        result = draft.coerce(make(draft, draft.parameter(given)), wanted)
        return parse_module(draft.text(result), "<step>").functions["f"]

    def _inline(self, callee: Function, user: Instruction, first: Value) -> Value:
        """The callee has one block. Its other arguments become the function's, or share theirs."""
        for each in callee.arguments[1:]:
            same = [x for x in self.function.arguments if x.type == each.type]
            if same and self.draft.chance(0.4):
                replace_uses(callee, each, self._rng.choice(same))
            else:
                self.function.arguments.append(each)
        replace_uses(callee, callee.arguments[0], first)
        *body, returned = callee.blocks[0].instructions
        block = next(x.instructions for x in self.function.blocks if user in x.instructions)
        block[block.index(user) : block.index(user)] = body
        return returned.operands[0]


def _name(instruction: Instruction) -> str:
    if not isinstance(instruction.callee, Function):
        return instruction.opcode
    name = base_name(instruction.callee.name)
    return "trunc.float" if name == "llvm.trunc" else name.removeprefix("llvm.")


_MUTATIONS = {
    _Mutator.lane_types: 2,
    _Mutator.lane_counts: 2,
    _Mutator.constant: 4,
    _Mutator.mask: 3,
    _Mutator.index: 1,
    _Mutator.flag: 2,
    _Mutator.operation: 3,
    _Mutator.operand: 3,
    _Mutator.step: 3,
    _Mutator.splice: 1,
}
