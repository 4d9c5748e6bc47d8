"""Which integers and pointers go up by a fixed step in each iteration, as in LLVM's SCEV.

A value equals its form unless it is poison. So an extension passes through arithmetic that has
`nsw` or `nuw`, and the form also gives an address to a lane in which the loop computes none.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple

from ir.types import PTR, ArrayType, IntType, StructType, allocation_size, field_offsets
from ir.values import Expression, Instruction, Scalar, Value
from transforms.vectorize.sums import Hazard, Sum, Symbol, extended, limits, quotient, wrapped

Reading = Literal["bits", "signed", "unsigned"]
"""What a form must get right: just the bits that the type has, or their extension to 64."""
_FLAGS: dict[Reading, str] = {"signed": "nsw", "unsigned": "nuw"}
_MAX_DEPTH, _MAX_TERMS, _MAX_ASSUMPTIONS = 24, 12, 4
_LEAST_COUNTER_BITS = 32
"""An `and` or a shift that keeps fewer bits is meant to wrap, so none is assumed not to."""


class NoWrap(NamedTuple):
    """The assumption that a narrow counter stays in range. It is tested before the loop."""

    start: Sum
    step: int
    bits: int
    is_signed: bool

    def hazard(self, last_iteration: Sum) -> Hazard:
        least, most = limits(self.bits, self.is_signed)
        room = -self.start + most if self.step > 0 else self.start - least
        steps = quotient(room, Sum.of(abs(self.step)))
        return Hazard(steps, last_iteration, f"a counter of {self.bits} bits wraps")


class Affine(NamedTuple):
    """start + step × iteration."""

    start: Sum
    step: Sum = Sum()
    assumptions: tuple[NoWrap, ...] = ()

    def plus(self, other: Affine) -> Affine:
        return Affine(self.start + other.start, self.step + other.step, self._with(other))

    def times(self, other: Affine) -> Affine | None:
        if self.step and other.step:
            return None
        step = self.step * other.start + self.start * other.step
        return Affine(self.start * other.start, step, self._with(other))

    def scaled(self, factor: int) -> Affine:
        return Affine(self.start * factor, self.step * factor, self.assumptions)

    def narrowed(self, bits: int, is_signed: bool) -> Affine | None:
        """Its low bits, extended, on the assumption that they do not wrap."""
        if self.step.constant is None:
            return None
        start, step = extended(self.start, bits, is_signed), wrapped(self.step.constant, bits)
        assumed = (NoWrap(start, step, bits, is_signed),) if step else ()
        return Affine(start, Sum.of(step), self.assumptions + assumed)

    def _with(self, other: Affine) -> tuple[NoWrap, ...]:
        return tuple(dict.fromkeys(self.assumptions + other.assumptions))


def bits_of(value: Value) -> int | None:
    """The width of a value that can have a form."""
    if isinstance(value.type, IntType):
        return value.type.bits if value.type.bits <= 64 else None
    return 64 if value.type == PTR else None


class Evolution:
    def __init__(self, is_invariant: Callable[[Value], bool]) -> None:
        self._is_invariant = is_invariant
        self._forms: dict[tuple[Value, Reading], Affine | None] = {}
        self._depth = 0

    def add_induction(self, phi: Instruction) -> bool:
        """Learns the form of a header's phi, if it has one. Call it before asking about others."""
        if bits_of(phi) is None or self._step(phi, "bits") is None:
            return False
        for reading in ("bits", *_FLAGS):
            step, start = self._step(phi, reading), self.of(phi.operands[0], reading)
            if step is not None and start is not None:
                self._forms[phi, reading] = Affine(start.start, step)
        return True

    def _step(self, phi: Instruction, reading: Reading) -> Sum | None:
        """With the phi in the place of the iteration, its next value must be step + 1 × phi."""
        trial = Evolution(self._is_invariant)
        trial._forms[phi, "bits"] = trial._forms[phi, reading] = Affine(Sum(), Sum.of(1))
        form = trial.of(phi.operands[1], reading)
        return form.start if form and form.step.constant == 1 and not form.assumptions else None

    def of(self, value: Value, reading: Reading = "bits") -> Affine | None:
        bits = bits_of(value)
        if bits is None:
            return None
        reading = "bits" if bits == 64 else reading
        if (value, reading) not in self._forms:
            self._depth += 1
            self._forms[value, reading] = self._find(value, bits, reading)
            self._depth -= 1
        return self._forms[value, reading]

    def _find(self, value: Value, bits: int, reading: Reading) -> Affine | None:
        is_signed = reading != "unsigned"
        if isinstance(value, Scalar) and value.type != PTR:
            return Affine(Sum.of(wrapped(value.bits, bits, is_signed)))
        made = value.instruction if isinstance(value, Expression) else value
        if isinstance(made, Instruction) and self._depth < _MAX_DEPTH:
            form = self._derive(made, bits, reading)
            if form is not None and _is_small(form):
                return form
        if self._is_invariant(value):
            return Affine(Sum.of(Symbol(value, is_signed)))
        low_bits = self.of(value) if reading != "bits" else None
        return low_bits and low_bits.narrowed(bits, is_signed)

    def _derive(self, made: Instruction, bits: int, reading: Reading) -> Affine | None:
        is_exact = reading == "bits" or _FLAGS[reading] in made.flags
        match made.opcode, made.operands:
            case "getelementptr", _:
                return self._address(made)
            case "zext", [narrow]:
                form = self.of(narrow, "unsigned")
                if "nneg" in made.flags and (form is None or form.assumptions):
                    return self.of(narrow, "signed")
                return form
            case "sext", [narrow] if reading != "unsigned":
                return self.of(narrow, "signed")
            case "trunc", [wide] if is_exact:
                return self.of(wide, reading)
            case "select", [_, first, second]:
                form = self.of(first, reading)
                return form if form == self.of(second, reading) else None
            case "shl", [left, Scalar(bits=count)] if is_exact and count < bits:
                return (form := self.of(left, reading)) and form.scaled(1 << count)
            case "xor", [left, Scalar(bits=mask)] if mask + 1 == 1 << bits:
                ones = Affine(Sum.of(mask if reading == "unsigned" else -1))
                return (form := self.of(left, reading)) and ones.plus(form.scaled(-1))
            case "and" | "lshr" | "ashr", [left, Scalar(bits=number)] if bits == 64:
                form = self.of(left)
                return _field(made.opcode, form, number) if form and form.step else None
            case "add" | "sub" | "mul", _ if is_exact:
                return self._arithmetic(made, reading)
            case "or", _ if "disjoint" in made.flags:
                return self._arithmetic(made, reading)
        return None

    def _arithmetic(self, made: Instruction, reading: Reading) -> Affine | None:
        left, right = (self.of(operand, reading) for operand in made.operands)
        if left is None or right is None:
            return None
        if made.opcode == "mul":
            return left.times(right)
        return left.plus(right.scaled(-1) if made.opcode == "sub" else right)

    def _address(self, address: Instruction) -> Affine | None:
        assert address.element_type is not None
        base, *indices = address.operands
        total, outer = self.of(base), ArrayType(address.element_type, 0)
        inside: object = outer
        for index in indices:
            form = self.of(index, "signed")
            if total is None or form is None:
                return None
            if isinstance(inside, StructType):
                total = total.plus(Affine(Sum.of(field_offsets(inside)[form.start.offset])))
                inside = inside.fields[form.start.offset]
            elif isinstance(inside, ArrayType):
                total = total.plus(form.scaled(allocation_size(inside.element)))
                inside = inside.element
            else:
                return None
        return total


def _is_small(form: Affine) -> bool:
    products = [*form.start.terms, *form.step.terms]
    is_short = sum(map(len, products)) <= _MAX_TERMS
    return is_short and len(form.assumptions) <= _MAX_ASSUMPTIONS


def _field(opcode: str, form: Affine, number: int) -> Affine | None:
    """An `and` or a right shift, which is how instcombine spells a trunc and an extension."""
    if opcode == "and":
        is_mask = number & (number + 1) == 0 and _LEAST_COUNTER_BITS <= number.bit_length() < 64
        return form.narrowed(number.bit_length(), False) if is_mask else None
    if not 0 < number <= 64 - _LEAST_COUNTER_BITS:
        return None
    if not all(part.is_multiple_of(1 << number) for part in form[:2]):
        return None
    start, step = (Sum((x, n >> number) for x, n in part.terms.items()) for part in form[:2])
    return Affine(start, step, form.assumptions).narrowed(64 - number, opcode == "ashr")
