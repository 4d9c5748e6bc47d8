"""IR values, and the blocks, functions and modules that hold them. Values compare by identity."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from ir.errors import InputError, Location
from ir.types import FunctionType, Type

_T = TypeVar("_T")
Attributes = dict[str, "int | str | Type | tuple[Any, ...] | None"]
"""By name: `noundef` → None, `align` → 16, `sret` → a type, `range` → (low, high) as unsigned
bits, `"target-features"` → its text, under a key with no quotes. Where `!range` has several
intervals, `range` covers them and `intervals` lists their bounds."""


@dataclass(eq=False)
class Value:
    type: Type


class Constant(Value):
    pass


@dataclass(eq=False)
class Scalar(Constant):
    """An integer, a floating-point number or a null pointer, as its unsigned bits."""

    bits: int


@dataclass(eq=False)
class Aggregate(Constant):
    """A vector, array or struct. A splat of a scalable vector has one element."""

    elements: list[Constant]


class Zero(Constant):
    """`zeroinitializer` of a vector, array or struct. That of a scalar is a `Scalar`."""


class Undef(Constant):
    pass


class Poison(Constant):
    pass


@dataclass(eq=False)
class Expression(Constant):
    """A constant expression: an instruction on constants that belongs to no block."""

    instruction: Instruction


@dataclass(eq=False)
class Aliased(Expression):
    """A use of an alias that the linker may part from its aliasee. It is a cast of the aliasee."""

    alias: Alias


@dataclass(eq=False)
class Opaque(Constant):
    """An operand that is carried as text: a metadata string, inline assembly, a block address."""

    text: str


@dataclass(eq=False)
class Metadata(Constant):
    """A node. In a module, those with equal operands are one object unless they are distinct."""

    text: str
    """How its file refers to it: `!5`, or `!{i32 1}`."""
    operands: tuple[MetadataOperand, ...] | None = field(default=None, repr=False)
    """None if it is debug information, or leads to that or to a global. Only its file keeps it."""
    is_distinct: bool = False


MetadataOperand = Metadata | Scalar | str | None
Attachments = tuple[tuple[str, Metadata], ...]
"""Each with its kind, such as `!tbaa`."""


@dataclass(eq=False)
class Argument(Value):
    name: str
    attributes: Attributes = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class Instruction(Value):
    """Operands stand in the order of the text, except where a field below says otherwise."""

    opcode: str
    operands: list[Value]
    name: str = ""
    """Without `%` or quotes. An unnamed value has its number, and a void one has no name."""
    flags: frozenset[str] = frozenset()
    """`nsw`, `exact`, `inbounds`, `volatile`, `atomic` and the like. `fast` is spelled out."""
    predicate: str = ""
    """Of `icmp` and `fcmp`."""
    indices: tuple[int, ...] = ()
    """Of `extractvalue` and `insertvalue`; or a shuffle's mask, where -1 is a poison lane."""
    element_type: Type | None = None
    """What `getelementptr` indexes, or `alloca` allocates. The operand of `alloca` is the count."""
    align: int = 0
    """Of `load`, `store` and `alloca`, with the default filled in."""
    blocks: list[Block] = field(default_factory=list)
    """A terminator's successors (a switch's default first, then one for each operand after the
    condition); or for a `phi`, the block that each operand comes from."""
    callee: Value | None = None
    """Of `call`, which does not count it among its operands."""
    argument_attributes: list[Attributes] = field(default_factory=list)
    attributes: Attributes = field(default_factory=dict)
    """Those of a call and its result; or what a load's metadata promises about its value."""
    location: Location | None = None
    metadata: Attachments = ()
    """The attachments that are not among the attributes."""
    has_default_align: bool = False
    """Whether the text gave no alignment, and so left it to the data layout."""
    bundles: tuple[tuple[str, int], ...] = ()
    """Of `llvm.assume`: each tag, and how many operands it has. These follow the arguments."""
    convention: str = "ccc"
    """The one that a call names."""
    variadic_type: FunctionType | None = None
    """Of an indirect call that is variadic."""
    alias: Alias | None = None
    """What a call names in place of its callee, if the linker may part the two."""

    @property
    def call_arguments(self) -> list[Value]:
        return self.operands[: len(self.operands) - sum(count for _, count in self.bundles)]

    def bundled(self, operands: Sequence[_T]) -> Iterator[tuple[str, Sequence[_T]]]:
        """Each bundle's tag and its share of these, which end as the operands do."""
        start = len(operands) - sum(count for _, count in self.bundles)
        for tag, count in self.bundles:
            yield tag, operands[start : start + count]
            start += count

    def __repr__(self) -> str:
        """Following the operands would print the whole function, many times over."""
        return f"<%{self.name} = {self.opcode} {self.type}>"


@dataclass(eq=False)
class Block:
    name: str
    instructions: list[Instruction] = field(default_factory=list)

    @property
    def successors(self) -> list[Block]:
        return self.instructions[-1].blocks


class Comdat(NamedTuple):
    name: str
    selection: str


@dataclass(eq=False)
class Global(Constant):
    """Something with an address. Its `type` is a pointer."""

    name: str
    linkage: str = "external"
    location: Location | None = None
    scope: str = ""
    """`hidden`, `protected` or `dso_local`, if it is any of them."""
    placement: dict[str, str] = field(default_factory=dict)
    """Its `section` and `code_model`, if it names them."""
    metadata: Attachments = ()
    comdat: Comdat | None = None
    properties: Attributes = field(default_factory=dict)
    """Its `gc`, `personality`, `partition` and sanitizer words, and a variable's attributes."""

    @property
    def is_replaceable(self) -> bool:
        """Whether the linker may take a different definition in place of this one."""
        return self.linkage in ("weak", "linkonce")

    @property
    def is_discardable(self) -> bool:
        """Whether a pass may drop it, and then what is left of it lies in its users."""
        return self.linkage.startswith(("private", "internal", "linkonce", "available"))

    @property
    def is_preemptible(self) -> bool:
        """Whether it may turn out to lie in another shared object, or nowhere."""
        is_local = self.scope or self.linkage in ("private", "internal")
        return not is_local or self.linkage == "extern_weak"


@dataclass(eq=False, kw_only=True)
class Variable(Global):
    value_type: Type
    initializer: Constant | None = None
    constant: bool = False
    thread_local: bool = False
    externally_initialized: bool = False
    align: int = 1
    has_default_align: bool = False


@dataclass(eq=False, kw_only=True)
class Alias(Global):
    value_type: Type
    aliasee: Constant | None = None
    is_ifunc: bool = False
    """Then the aliasee is the resolver, and code sees a declared function of the same name."""


class Spelling(NamedTuple):
    """How a function was written, with all that dagsim does not look into."""

    before_parameters: str
    after_parameters: str
    whole: str | None = None
    """Only for a body that could not be written out again from its blocks."""
    obstacle: str = ""
    """What such a body holds."""


@dataclass(eq=False, kw_only=True)
class Function(Global):
    signature: FunctionType
    arguments: list[Argument]
    blocks: list[Block] = field(default_factory=list)
    """The entry block comes first. A declaration has none."""
    convention: str = "ccc"
    result_attributes: Attributes = field(default_factory=dict)
    attributes: Attributes = field(default_factory=dict)
    """With attribute groups filled in."""
    error: InputError | None = None
    """Why a definition's body could not be read or verified. It then has no blocks."""
    spelling: Spelling | None = None

    @property
    def is_definition(self) -> bool:
        return bool(self.blocks) or self.error is not None


@dataclass(eq=False)
class Module:
    file: str
    triple: str | None = None
    data_layout: str | None = None
    functions: dict[str, Function] = field(default_factory=dict)
    variables: dict[str, Variable] = field(default_factory=dict)
    flags: list[Metadata] = field(default_factory=list)
    """The operands of `!llvm.module.flags`."""
    aliases: dict[str, Alias] = field(default_factory=dict)
    assembly: list[str] = field(default_factory=list)
    """The text of each `module asm`."""
    locations: dict[Metadata | str, Location] = field(default_factory=dict)
    """Of each flag, and of each named metadata node that has operands, such as `!llvm.ident`."""
    outline: list[str | Function] = field(default_factory=list)
    """The file in order: its functions, and the text of everything else."""
    text: str = field(default="", init=False, repr=False)
    """The IR that it was read from. A copy, which may differ from that, has none."""
