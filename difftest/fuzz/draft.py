"""A random function as it is being written: its types, constants, operands and text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple, TypeVar

from ir.floats import parse_float
from ir.intrinsics import full_name
from ir.printer import format_value
from ir.types import (
    DOUBLE,
    FLOAT,
    HALF,
    I1,
    I32,
    VOID,
    FloatType,
    FunctionType,
    IntType,
    LaneType,
    ScalarType,
    Type,
    VectorType,
    element_of,
    lane_count,
    with_element,
)
from ir.values import Scalar

Item = TypeVar("Item")

MOST_BITS = 1024
_WIDTHS = {1: 6, 8: 22, 16: 22, 32: 26, 64: 16, 128: 0.6}
_WIDTHS |= dict.fromkeys((2, 3, 4, 7, 9, 12, 17, 24, 31, 33, 48, 63), 0.6) | {65: 0.2, 96: 0.2}
_FLOATS = {FLOAT: 12, DOUBLE: 7, HALF: 1}
_NUMBERS = "0 -0.0 1 -1 2 0.5 -0.25 3 0.1 255 256 32768 65504 2147483648 1e-40 inf -inf nan"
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


class Draft:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.lines: list[str] = []
        self.parameters: list[str] = []
        self.arguments: list[Term] = []
        self.values: list[Term] = []
        """The results that dominate the place being written."""
        self.block = "entry"
        self._declarations: dict[str, None] = {}
        self._names = 0
        # Were every function to have them, few lanes would be left to compare.
        self.holes = rng.choice([0, 0, 0.1, 0.25])
        self._flag_share = rng.choice([0, 0, 0.15, 0.5])

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def weighted(self, weights: Mapping[Item, float]) -> Item:
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def word(self, words: str) -> str:
        return self.rng.choice(words.split())

    def flags(self, words: str) -> str:
        return "".join(f" {word}" for word in words.split() if self.chance(self._flag_share))

    def integer(self, lanes: int = 1) -> IntType:
        return IntType(self.weighted({w: n for w, n in _WIDTHS.items() if w * lanes <= MOST_BITS}))

    def real(self, lanes: int = 1) -> FloatType:
        fitting = {type_: n for type_, n in _FLOATS.items() if type_.bits * lanes <= MOST_BITS}
        return self.weighted(fitting) if fitting else FLOAT

    def lane_count(self, width: int) -> int:
        if self.chance(0.25):
            odd = (1, 2, 3, 3, 3, 5, 6, 7, 9, 12, 15, 17, 24)
            return self.rng.choice([n for n in odd if n * width <= MOST_BITS])
        if width < 8:
            return self.rng.choice([2, 4, 4, 8, 8, 16, 16, 32])
        bits = self.weighted({32: 1, 64: 3, 128: 10, 256: 6, 512: 1})
        return min(32, max(2, bits >> (width - 1).bit_length()))

    def any_type(self) -> LaneType:
        element = self.real() if self.chance(0.22) else self.integer()
        return element if self.chance(0.08) else VectorType(element, self.lane_count(element.bits))

    def name(self, prefix: str = "v") -> str:
        self._names += 1
        return f"{prefix}{self._names}"

    def emit(self, type_: LaneType, text: str) -> Term:
        self.values.append(Term(type_, "%" + self.name()))
        self.lines.append(f"  {self.values[-1].text} = {text}")
        return self.values[-1]

    def start_block(self, label: str) -> None:
        self.block = label
        self.lines.append(f"{label}:")

    def invocation(self, name: str, result: Type, operands: Sequence[Term]) -> str:
        """The text of a call to a generic intrinsic, which is declared too."""
        types = tuple(operand.type for operand in operands)
        callee = f"{result} @{full_name(f'llvm.{name}', FunctionType(result, types))}"
        self._declarations[f"declare {callee}({', '.join(map(str, types))})"] = None
        return f"call {callee}({', '.join(map(str, operands))})"

    def call(self, name: str, result: LaneType, *operands: Term) -> Term:
        return self.emit(result, self.invocation(name, result, operands))

    def binary(self, opcode: str, x: Term, y: Term | int) -> Term:
        other = self.splat(x.type, y) if isinstance(y, int) else y
        return self.emit(x.type, f"{opcode} {x}, {other.text}")

    def compare(self, opcode: str, x: Term, y: Term) -> Term:
        return self.emit(with_element(x.type, I1), f"{opcode} {x}, {y.text}")

    def select(self, condition: Term, x: Term, y: Term) -> Term:
        return self.emit(x.type, f"select {condition}, {x}, {y}")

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
        element, attribute = element_of(type_), ""
        if isinstance(element, IntType) and element.bits > 2 and self.chance(0.08):
            limit = 1 << self.rng.randrange(1, element.bits - 1)
            attribute = f" range({element} {self.rng.choice([0, 0, -limit])}, {limit})"
        elif isinstance(type_, IntType) and type_.bits in (1, 8, 16) and self.chance(0.3):
            attribute = " " + self.word("zeroext signext")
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
        return self.constant(type_) if self.chance(0.4) else self.variable(type_)

    def splat(self, type_: LaneType, bits: int) -> Term:
        return self.of_lanes(type_, [bits] * lane_count(type_), self.holes * self.chance(0.3))

    def of_lanes(self, type_: LaneType, lanes: Sequence[int], holes: float = 0) -> Term:
        element = element_of(type_)
        texts = [format_value(Scalar(element, bits % (1 << element.bits))) for bits in lanes]
        if not isinstance(type_, VectorType):
            return Term(type_, texts[0])
        texts = [self.word("undef poison") if self.chance(holes) else text for text in texts]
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
            numbers = [parse_float(text, element, rounded=True) for text in _NUMBERS.split()]
            return self.patterned(type_, [bits or 0 for bits in numbers], self.holes)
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

    def text(self, result: Term | None) -> str:
        head = f"define {result.type if result else VOID} @f({', '.join(self.parameters)}) {{"
        body = [head, "entry:", *self.lines, f"  ret {result or VOID}", "}"]
        return "\n".join([*body, *self._declarations]) + "\n"
