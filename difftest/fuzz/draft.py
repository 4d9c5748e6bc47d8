"""A random function as it is being written: its types, constants, operands and text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from random import Random
from typing import NamedTuple, TypeVar

from difftest.fuzz.scope import Scope
from difftest.program import is_settled
from ir.floats import parse_float
from ir.intrinsics import full_name, overload_name
from ir.printer import format_value
from ir.types import (
    DOUBLE,
    FLOAT,
    HALF,
    I1,
    I32,
    PTR,
    VOID,
    FloatType,
    FunctionType,
    IntType,
    LaneType,
    ScalarType,
    StructType,
    Type,
    VectorType,
    element_of,
    lane_count,
    with_element,
)
from ir.values import Scalar

Item = TypeVar("Item")

MOST_BITS = 1024
_WIDTHS = {1: 6.0, 8: 22, 16: 22, 32: 26, 64: 18}
_ODD_WIDTHS = _WIDTHS | dict.fromkeys((2, 3, 4, 7, 9, 12, 17, 24, 31, 33, 48, 63), 2) | {128: 6}
_ODD_WIDTHS |= dict.fromkeys((65, 96, 100, 129, 200, 256), 0.7)
_FLOATS = {FLOAT: 12, DOUBLE: 8, HALF: 2}
_NUMBERS = "0 0 -0.0 1 1 -1 2 0.5 -0.25 3 0.1 255 256 32768 65504 2147483648 1e-40 inf -inf nan"
_MOST_ARGUMENTS = 10


class Term(NamedTuple):
    type: LaneType
    text: str

    def __str__(self) -> str:
        return f"{self.type} {self.text}"

    @property
    def width(self) -> int:
        return element_of(self.type).bits

    @property
    def lanes(self) -> int:
        return lane_count(self.type)

    @property
    def is_float(self) -> bool:
        return isinstance(element_of(self.type), FloatType)


@cache
def _reals(element: FloatType) -> list[int]:
    return [parse_float(text, element, rounded=True) or 0 for text in _NUMBERS.split()]


def _holder(type_: LaneType) -> LaneType | None:
    """The next larger type that every compiler passes alike."""
    element = element_of(type_)
    if element.bits > 64:
        return None
    if not is_settled(element) or isinstance(element, IntType):
        element = IntType(max(8, 1 << (element.bits - 1).bit_length()))
    if isinstance(type_, VectorType):
        return VectorType(element, max(2, 1 << (type_.count - 1).bit_length()))
    return element


class Draft:
    def __init__(self, rng: Random, scope: Scope) -> None:
        self.rng, self.scope = rng, scope
        self.lines: list[str] = []
        self.parameters: list[str] = []
        self.arguments: list[Term] = []
        self.values: list[Term] = []
        """The results that dominate the place being written."""
        self.block = "entry"
        self._declarations: dict[str, None] = {}
        self._names = 0
        # Were every function to have them, few lanes would be left to compare.
        self.holes = rng.choice([0, 0, 0, 0.1, 0.25])
        self._hole = self.word("poison poison undef")
        self._flag_share = rng.choice([0, 0, 0.15, 0.5])
        self._widths = _ODD_WIDTHS if self.chance(0.25) else _WIDTHS
        self._odd_counts = rng.choice([0, 0, 0.1, 0.7])
        self._floats = _FLOATS
        self.constant_share = 0.4
        self._numbers: list[int] = []
        self.attributes = self.word("optsize minsize") + " " if self.chance(0.08) else ""

    def prefer_odd_types(self) -> None:
        self._widths = {x: 1.5 if x in _WIDTHS else n for x, n in _ODD_WIDTHS.items()}
        self._widths |= dict.fromkeys((x for x in _ODD_WIDTHS if x > 64 and x != 128), 2)
        self._floats = _FLOATS | {HALF: 12}
        self._odd_counts = self.rng.choice([0, 0.9])

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def weighted(self, weights: Mapping[Item, float]) -> Item:
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def word(self, words: str) -> str:
        return self.rng.choice(words.split())

    def flags(self, words: str) -> str:
        return "".join(f" {word}" for word in words.split() if self.chance(self._flag_share))

    def float_flags(self) -> str:
        return self.flags("nnan ninf nsz" + " contract arcp reassoc" * self.chance(0.1))

    def integer(self, lanes: int = 1) -> IntType:
        fitting = {w: n for w, n in self._widths.items() if w * lanes <= MOST_BITS}
        return IntType(self.weighted(fitting or {1: 1}))

    def real(self, lanes: int = 1) -> FloatType:
        fitting = {type_: n for type_, n in self._floats.items() if type_.bits * lanes <= MOST_BITS}
        return self.weighted(fitting) if fitting else FLOAT

    def lane_count(self, width: int) -> int:
        if self.chance(self._odd_counts):
            odd = (1, 2, 3, 3, 3, 5, 6, 7, 9, 12, 15, 17, 24)
            return self.rng.choice([n for n in odd if n * width <= MOST_BITS] or [1])
        if width < 8:
            return self.rng.choice([2, 4, 4, 8, 8, 16, 16, 32])
        has_zmm = self.scope.register_bits == 512
        if width > 64:
            return self.rng.choice([n for n in (2, 2, 4) if n * width <= MOST_BITS] or [1])
        bits = self.weighted({32: 1, 64: 3, 128: 10, 256: 6, 512: 8 if has_zmm else 1})
        return min(64 if has_zmm else 32, max(2, bits >> (width - 1).bit_length()))

    def any_type(self) -> LaneType:
        element = self.real() if self.chance(0.22) else self.integer()
        is_scalar = self.chance(self.scope.scalar_share)
        return element if is_scalar else VectorType(element, self.lane_count(element.bits))

    def name(self, prefix: str = "v") -> str:
        self._names += 1
        return f"{prefix}{self._names}"

    def emit(self, type_: LaneType, text: str) -> Term:
        self.values.append(Term(type_, "%" + self.name()))
        self.lines.append(f"  {self.values[-1].text} = {text}")
        return self.values[-1]

    def write(self, text: str) -> None:
        self.lines.append(f"  {text}")

    def address(self, text: str, type_: LaneType = PTR) -> Term:
        """It is kept apart from the values, since the steps do no arithmetic on pointers."""
        self.emit(type_, text)
        return self.values.pop()

    def members(self, type_: StructType, text: str) -> list[Term]:
        whole = "%" + self.name()
        self.write(f"{whole} = {text}")
        fields = (each for each in type_.fields if isinstance(each, LaneType))
        return [self.emit(x, f"extractvalue {type_} {whole}, {n}") for n, x in enumerate(fields)]

    def phi(self, start: Term, before: str) -> Term:
        """At the head of a loop. It waits for `close`."""
        return self.emit(start.type, f"phi {start.type} [ {start.text}, %{before} ]")

    def close(self, phi: Term, value: Term) -> None:
        """The phi gets this value from the block that is being written."""
        line = next(n for n, text in enumerate(self.lines) if text.startswith(f"  {phi.text} = "))
        self.lines[line] += f", [ {value.text}, %{self.block} ]"

    def start_block(self, label: str) -> None:
        self.block = label
        self.lines.append(f"{label}:")

    def invocation(self, name: str, result: Type, operands: Sequence[Term]) -> str:
        """The text of a call to an intrinsic."""
        signature, name = FunctionType(result, tuple(x.type for x in operands)), f"llvm.{name}"
        if not name.startswith("llvm.aarch64.crc32"):
            name = full_name(overload_name(name, signature), signature)
        return self.call_text(name, result, operands)

    def call_text(self, name: str, result: Type, operands: Sequence[Term]) -> str:
        """The callee is declared too."""
        types = ", ".join(str(operand.type) for operand in operands)
        self._declarations[f"declare {result} @{name}({types})"] = None
        return f"call {result} @{name}({', '.join(map(str, operands))})"

    def call(self, name: str, result: LaneType, *operands: Term) -> Term:
        return self.emit(result, self.invocation(name, result, operands))

    def binary(self, opcode: str, x: Term, y: Term | int) -> Term:
        other = self.splat(x.type, y) if isinstance(y, int) else y
        return self.emit(x.type, f"{opcode} {x}, {other.text}")

    def compare(self, opcode: str, x: Term, y: Term) -> Term:
        return self.emit(with_element(x.type, I1), f"{opcode} {x}, {y.text}")

    def select(self, condition: Term, x: Term, y: Term) -> Term:
        flags = self.flags("nnan ninf nsz") * x.is_float
        return self.emit(x.type, f"select{flags} {condition}, {x}, {y}")

    def cast(self, opcode: str, x: Term, type_: LaneType) -> Term:
        return x if x.type == type_ else self.emit(type_, f"{opcode} {x} to {type_}")

    def shuffle(self, x: Term, y: Term, mask: Sequence[int]) -> Term:
        lanes = ", ".join("i32 undef" if i < 0 else f"i32 {i}" for i in mask)
        text = f"shufflevector {x}, {y}, {VectorType(I32, len(mask))} <{lanes}>"
        return self.emit(VectorType(element_of(x.type), len(mask)), text)

    def convert(self, x: Term, element: ScalarType, signed: bool | None = None) -> Term:
        """Lane by lane, with whichever cast leads there."""
        signed = self.chance(0.5) if signed is None else signed
        grows = element.bits > x.width
        if isinstance(element, FloatType):
            from_integer = "sitofp" if signed else "uitofp" + self.flags("nneg")
            opcode = ("fpext" if grows else "fptrunc") if x.is_float else from_integer
        elif x.is_float:
            opcode = "fptosi" if signed else "fptoui"
        elif grows:
            opcode = "sext" if signed else "zext" + self.flags("nneg")
        else:
            opcode = "trunc" + self.flags("nuw nsw")
        return self.cast(opcode, x, with_element(x.type, element))

    def coerce(self, x: Term, type_: LaneType) -> Term:
        if x.type.bits == type_.bits and self.chance(0.8):
            return self.cast("bitcast", x, type_)
        if not isinstance(type_, VectorType):
            if isinstance(x.type, VectorType):
                x = self.emit(x.type.element, f"extractelement {x}, {self.index(x)}")
        elif (x := self.vector(x)).lanes != type_.count:
            start = self.rng.choice([0, 0, x.lanes // 2])
            mask = [(start + i) % x.lanes for i in range(type_.count)]
            x = self.shuffle(x, Term(x.type, "poison"), mask)
        return self.convert(x, element_of(type_))

    def vector(self, x: Term) -> Term:
        """A scalar is put in a vector."""
        if isinstance(x.type, VectorType):
            return x
        type_ = VectorType(x.type, self.lane_count(x.width))
        if self.chance(0.5):
            into = self.operand(type_)
            return self.emit(type_, f"insertelement {into}, {x}, {self.index(into)}")
        first = self.emit(type_, f"insertelement {type_} poison, {x}, i32 0")
        return self.shuffle(first, Term(type_, "poison"), [0] * type_.count)

    def index(self, vector: Term) -> Term:
        if self.chance(0.85):
            return Term(I32, str(self.rng.choice([0, self.rng.randrange(vector.lanes)])))
        return self.argument(IntType(self.rng.choice([8, 32, 64])))

    def argument(self, type_: LaneType) -> Term:
        same = [each for each in self.arguments if each.type == type_]
        if same and (self.chance(0.3) or len(self.arguments) >= _MOST_ARGUMENTS):
            return self.rng.choice(same)
        if not is_settled(type_) and (holder := _holder(type_)) and self.chance(0.8):
            # Any other type needs a caller, which costs more to compile than the function does.
            whole = self.argument(holder)
            if isinstance(type_, VectorType) and whole.lanes != type_.count:
                whole = self.shuffle(whole, Term(holder, "poison"), range(type_.count))
            is_float = isinstance(element_of(type_), FloatType)
            return self.cast("bitcast" if is_float else "trunc", whole, type_)
        element, attribute = element_of(type_), ""
        if isinstance(element, IntType) and element.bits > 2 and self.chance(0.08):
            limit = 1 << self.rng.randrange(1, element.bits - 1)
            attribute = f" range({element} {self.rng.choice([0, 0, -limit])}, {limit})"
        elif isinstance(type_, IntType) and type_.bits in (1, 8, 16) and self.chance(0.3):
            attribute = " " + self.word("zeroext signext")
        if self.scope.reader == "opt" and self.chance(0.3):
            attribute += " noundef"
        return self.parameter(type_, attribute)

    def parameter(self, type_: LaneType, attribute: str = "") -> Term:
        self.arguments.append(Term(type_, f"%a{len(self.arguments)}"))
        self.parameters.append(f"{type_}{attribute} {self.arguments[-1].text}")
        return self.arguments[-1]

    def variable(self, type_: LaneType) -> Term:
        same = [each for each in self.values if each.type == type_]
        if same and self.chance(0.45):
            return self.rng.choice(same)
        if self.values and self.chance(0.2):
            return self.coerce(self.rng.choice(self.values), type_)
        return self.argument(type_)

    def operand(self, type_: LaneType) -> Term:
        return self.constant(type_) if self.chance(self.constant_share) else self.variable(type_)

    def splat(self, type_: LaneType, bits: int) -> Term:
        return self.of_lanes(type_, [bits] * lane_count(type_), self.holes * self.chance(0.3))

    def of_lanes(self, type_: LaneType, lanes: Sequence[int], holes: float = 0) -> Term:
        element = element_of(type_)
        texts = [format_value(Scalar(element, bits % (1 << element.bits))) for bits in lanes]
        if not isinstance(type_, VectorType):
            return Term(type_, texts[0])
        texts = [self._hole if self.chance(holes) else text for text in texts]
        return Term(type_, f"<{', '.join(f'{element} {text}' for text in texts)}>")

    def patterned(self, type_: LaneType, choices: Sequence[int], holes: float) -> Term:
        """A splat, a mixture of two values, a repeated pair, or any of the choices in each lane."""
        count, pair = lane_count(type_), self.rng.choices(choices, k=2)
        patterns = [
            pair[:1] * count,
            self.rng.choices(pair, k=count),
            (pair * count)[:count],
            self.rng.choices(choices, k=count),
        ]
        return self.of_lanes(type_, self.rng.choices(patterns, [4, 2, 1, 3])[0], holes)

    def constant(self, type_: LaneType) -> Term:
        element, rng = element_of(type_), self.rng
        if isinstance(element, FloatType):
            return self.patterned(type_, _reals(element), self.holes)
        top, power = 1 << element.bits - 1, 1 << rng.randrange(element.bits)
        part = 1 << element.bits // rng.choice([2, 2, 4])
        families = [
            [0, -1],
            [0, 0, 1, -1, top, top - 1],
            [power, power - 1, -power, part - 1, -part, part // 2 - 1, -part // 2],
            [1 << rng.randrange(element.bits) for _ in range(6)],
            [rng.randrange(-20, 40) for _ in range(8)],
            [rng.getrandbits(element.bits) for _ in range(8)],
        ]
        choices = rng.choice([*families, [bits for family in families for bits in family]])
        return self.patterned(type_, choices, self.holes)

    def real_constant(self, type_: LaneType, number: int) -> Term:
        element = element_of(type_)
        assert isinstance(element, FloatType)
        return self.splat(type_, _reals(element)[number % len(_reals(element))])

    def number(self, width: int) -> int:
        """Most are kin to an earlier one, since a fold asks that its constants fit together."""
        rng, top = self.rng, 1 << width - 1
        if self._numbers and self.chance(0.5):
            n = rng.choice(self._numbers)
            power = 1 << n % width
            kin = [n, n, ~n, -n, n + 1, n - 1, 2 * n, n >> 1, power, power - 1, -power, width - n]
            number = rng.choice(kin)
        else:
            power = 1 << rng.randrange(width)
            edges = [0, 0, 1, 1, -1, -1, 2, top, top - 1, width - 1, power, power - 1, -power]
            others = [rng.randrange(width), rng.randrange(-20, 40), rng.getrandbits(width)]
            number = rng.choice(edges + others * 2)
        self._numbers.append(number)
        return number

    def settled(self, x: Term) -> Term:
        """In a type that needs no caller, if there is one that holds it."""
        if is_settled(x.type) or (holder := _holder(x.type)) is None:
            return x
        opcode = "bitcast" if x.is_float else self.word("zext sext")
        x = self.cast(opcode, x, with_element(x.type, element_of(holder)))
        if x.type == holder:
            return x
        mask = [min(i, x.lanes) for i in range(lane_count(holder))]
        return self.shuffle(x, Term(x.type, self.word("poison zeroinitializer")), mask)

    def text(self, result: Term | None) -> str:
        signature = f"{result.type if result else VOID} @f({', '.join(self.parameters)})"
        head = f"define {signature} {self.attributes}{{"
        body = [head, "entry:", *self.lines, f"  ret {result or VOID}", "}"]
        return "\n".join([*body, *self._declarations]) + "\n"
