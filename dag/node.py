"""Nodes, and the declarations that give them meaning."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Concatenate, NamedTuple, ParamSpec, TypeVar

from dag.attributes import Access, Branch, Call, Permutation, Register, Slot
from dag.known_bits import KnownBits, KnownMasks
from dag.types import ValueType
from ir.values import Global

if TYPE_CHECKING:
    from dag.graph import Dag

Attribute = TypeVar("Attribute")
Fields = ParamSpec("Fields")

UNDEF, POISON, ZERO = -1, -2, -3
"""The entries of a shuffle mask that pick nothing."""
COMPUTED = -4
"""In what an operation `moves`: a byte that is not merely picked."""


class Bits(NamedTuple):
    """A value, with all its lanes in one integer. The masks mark bits that are not defined."""

    value: int
    undef: int = 0
    poison: int = 0


class Picks(NamedTuple):
    """Which units of the operands, laid end to end, make up a result."""

    unit: int
    """In bits."""
    mask: Sequence[int]


@dataclass(eq=False, repr=False, slots=True)
class Op:
    """All that dagsim knows about an operation. A value is declared by `lane` or by `picks`.

    A result lane is poison if any bit of a lane that it reads is, but `picks` and `bitwise`
    operations keep poison to the bits where it stands.
    """

    name: str
    lane: Callable[..., int | None] | None = None
    """From the node and the lanes that it reads to a result lane, or to None for poison."""
    known: Callable[..., KnownBits] | None = None
    """The same, on what is known about the lanes."""
    demands: Callable[[Node, int, int], int] | None = None
    """From the node, an operand's index and some bits of a result lane to the bits of that
    operand's lane which they depend on. By default, all of them."""
    reads: Callable[[Node, int], Sequence[tuple[int, int]]] | None = None
    """The operands and lanes that a result lane reads, if not the same lane of every operand."""
    picks: Callable[[Node], Picks] | None = None
    moves: Callable[[Node], Sequence[int] | None] | None = None
    """The bytes that it picks, for an operation that is a shuffle with certain operands."""
    offsets: Callable[[Node], Sequence[int]] | None = None
    """For a load that does not take the bytes of memory in order: where each of its own lies."""
    effect: Callable[..., None] | None = None
    """For a node on the chain: from it, a state and its other operands, changes that state."""
    garbage: int = 0
    """The bits of each lane that its instruction leaves as they happen to be."""
    is_leaf: bool = False
    """It is a constant or an address, and dumps show it where it is used."""
    bitwise: bool = False
    selects: bool = False
    """The first operand chooses between the others, and poison in the one not chosen is dropped."""
    commutes: bool = False
    identity: int | None = None
    """A second operand that leaves the first as it is."""
    is_safe: Callable[..., bool] | None = None
    """For an operation that can make poison: whether what is known about its lanes rules it out."""

    def __repr__(self) -> str:
        return self.name

    @property
    def is_lanewise(self) -> bool:
        return self.lane is not None and self.reads is None


def in_namespace(
    namespace: str, make: Callable[Concatenate[str, Fields], Op]
) -> Callable[Concatenate[str, Fields], Op]:
    """Declares a target's own operations, under names such as `X86ISD::PSHUFB`."""
    return lambda name, /, *fields, **more: make(f"{namespace}::{name}", *fields, **more)


class Node:
    """An immutable, interned value. Python's operators build the integer operations on it.

    `attr` is what it carries besides its operands. As such it can only be compared and handed on.
    To read it, use the property for its kind, which fails on a node that carries another.
    """

    __slots__ = ("attr", "dag", "known_masks", "number", "op", "operands", "type")
    __match_args__ = ("op", "operands", "attr")

    def __init__(
        self,
        dag: Dag,
        op: Op,
        type_: ValueType,
        operands: tuple[Node, ...],
        attr: Hashable,
        number: int,
    ) -> None:
        self.dag = dag
        self.op = op
        self.type = type_
        self.operands = operands
        self.attr = attr
        self.number = number
        self.known_masks: KnownMasks | None = None

    def __repr__(self) -> str:
        return f"t{self.number}: {self.type} = {self.op}"

    @property
    def constant(self) -> Bits:
        assert isinstance(self.attr, Bits)
        return self.attr

    @property
    def access(self) -> Access:
        assert isinstance(self.attr, Access)
        return self.attr

    @property
    def register(self) -> Register:
        assert isinstance(self.attr, Register)
        return self.attr

    @property
    def slot(self) -> Slot:
        assert isinstance(self.attr, Slot)
        return self.attr

    @property
    def symbol(self) -> Global:
        assert isinstance(self.attr, Global)
        return self.attr

    @property
    def call(self) -> Call:
        assert isinstance(self.attr, Call)
        return self.attr

    @property
    def branch(self) -> Branch:
        assert isinstance(self.attr, Branch)
        return self.attr

    @property
    def permutation(self) -> Permutation:
        assert isinstance(self.attr, Permutation)
        return self.attr

    @property
    def mask(self) -> tuple[int, ...]:
        """Of a shuffle: the lanes that it picks from its operands, laid end to end."""
        assert isinstance(self.attr, tuple)
        return self.attr

    @property
    def condition(self) -> str:
        """Of a comparison, or of a target's node that reads flags."""
        assert isinstance(self.attr, str)
        return self.attr

    @property
    def immediate(self) -> int:
        """A lane's number, a width in bits, a scale, or an instruction's control byte."""
        assert isinstance(self.attr, int)
        return self.attr

    @property
    def reduction(self) -> Op:
        """The operation that combines the lanes."""
        assert isinstance(self.attr, Op)
        return self.attr

    def attr_as(self, kind: type[Attribute]) -> Attribute:
        """For the kinds that later phases add."""
        assert isinstance(self.attr, kind)
        return self.attr

    def sources(self, lane: int) -> Sequence[tuple[int, int]]:
        """The operands and lanes that a result lane reads. With none, it is undef.

        Once vectors fill whole registers, a conversion has more lanes on one side than on the
        other. It converts the low ones.
        """
        if self.op.reads is not None:
            return self.op.reads(self, lane)
        if lane >= self.operands[0].type.lanes:
            return ()
        return [(index, lane) for index in range(len(self.operands))]

    def __add__(self, other: Node | int) -> Node:
        return self.dag.infix("+", self, other)

    def __sub__(self, other: Node | int) -> Node:
        return self.dag.infix("-", self, other)

    def __rsub__(self, other: int) -> Node:
        return self.dag.constant(self.type, other) - self

    def __neg__(self) -> Node:
        return 0 - self

    def __mul__(self, other: Node | int) -> Node:
        return self.dag.infix("*", self, other)

    def __and__(self, other: Node | int) -> Node:
        return self.dag.infix("&", self, other)

    def __or__(self, other: Node | int) -> Node:
        return self.dag.infix("|", self, other)

    def __xor__(self, other: Node | int) -> Node:
        return self.dag.infix("^", self, other)

    def __invert__(self) -> Node:
        return self ^ -1

    def __lshift__(self, other: Node | int) -> Node:
        return self.dag.infix("<<", self, other)

    def __rshift__(self, other: Node | int) -> Node:
        """A logical shift."""
        return self.dag.infix(">>", self, other)

    def sra(self, other: Node | int) -> Node:
        return self.dag.infix("sra", self, other)

    def bitcast(self, type_: ValueType) -> Node:
        return self.dag.bitcast(self, type_)

    def recut(self, bits: int, is_float: bool = False) -> Node:
        return self.bitcast(self.type.recut(bits, is_float))

    def as_integer(self) -> Node:
        return self.bitcast(self.type.integer)


def postorder(root: Node, stop: Callable[[Node], bool] | None = None) -> Iterator[Node]:
    """Each node below `root` once, operands before users, leaving out those where it stops."""
    if stop is not None and stop(root):
        return
    seen = {root}
    stack = [(root, iter(root.operands))]
    while stack:
        for operand in stack[-1][1]:
            if operand not in seen:
                seen.add(operand)
                if stop is None or not stop(operand):
                    stack.append((operand, iter(operand.operands)))
                    break
        else:
            yield stack.pop()[0]


def count_uses(nodes: Sequence[Node]) -> dict[Node, int]:
    uses = dict.fromkeys(nodes, 0)
    for node in nodes:
        for operand in node.operands:
            uses[operand] += 1
    return uses


def side_effects(root: Node) -> list[Node]:
    """The main chain, from the entry to the root."""
    chain = [root]
    while chain[-1].operands:
        chain.append(chain[-1].operands[0])
    return chain[::-1]
