"""Prepares a function and all that it calls, and refuses what could not be run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from ir import cfg
from ir.errors import InputError, UnsupportedError
from ir.interpreter import flow
from ir.interpreter.aliasing import Promises
from ir.interpreter.assumptions import assumed_flags, relaxed
from ir.interpreter.attributes import copied_size
from ir.interpreter.constants import LARGEST_OBJECT, Constants, evaluate_alone, require_supported
from ir.interpreter.context import Operation
from ir.interpreter.idle_assembly import idle_operation
from ir.interpreter.lanes import Datum, leaves_of
from ir.interpreter.library import exact_operation, math_function
from ir.interpreter.operations import CONTROL_FLOW, is_intrinsic, operation_for
from ir.interpreter.partial_sums import lane_readers
from ir.keywords import FAST_MATH, FLOAT_BINARY
from ir.semantics import Semantics
from ir.types import IntType, LaneType, Type, allocation_size, element_of, lane_count, leaves
from ir.values import Block, Constant, Function, Instruction, Scalar, Value, Variable

_MOST_COMPARISONS = 256
_FLOAT_INTRINSICS = ("llvm.fm", "llvm.min", "llvm.max", "llvm.vector.reduce.f")


@dataclass(frozen=True, slots=True)
class Step:
    value: Instruction
    instruction: Instruction
    """The same, with the flags that it is taken to have."""
    operation: Operation | None
    """None for a call to an ordinary function."""
    last_uses: list[Value]
    work: int = 1
    """About how long it takes, beside an integer operation."""


@dataclass(frozen=True, slots=True)
class Edge:
    number: int
    target: int
    """A position in the running order."""
    sources: dict[Value, Value]
    """Each value that the target needs, and which value it is on this side."""
    totals: list[Value]
    """If it leaves a loop, those among them that are integers from there."""


@dataclass(frozen=True, slots=True)
class Stage:
    """A block, ready to run."""

    steps: list[Step]
    terminator: Instruction
    edges: list[Edge]


class Program:
    def __init__(self, entry: Function, addresses: Mapping[str, int], semantics: Semantics) -> None:
        self.entry, self.semantics = entry, semantics
        self.destinations: list[tuple[Function, Block]] = []
        """Where each edge leads. A function's entry has one too."""
        self.entrances: dict[Function, int] = {}
        self.outside_calls: list[Instruction] = []
        self.library_calls: list[Instruction] = []
        """To functions of the C library that have one right result."""
        self.has_cycles = False
        self.symbols = Constants(addresses, semantics)
        self.constants: dict[Value, Datum] = {}
        self.stages: dict[Function, list[Stage]] = {}
        self.assumed: dict[Function, frozenset[str]] = {}
        """The fast-math flags that hold throughout each function."""
        self.lane_readers: dict[Instruction, list[int]] = {}
        self.local_bytes = 0
        self._pending = [entry]
        while self._pending:
            function = self._pending.pop()
            if function not in self.stages:
                self.stages[function] = self._prepare(function)
        self.promises = Promises(list(self.stages))
        self.comparisons = list(islice(self._comparisons(), _MOST_COMPARISONS))
        # An initializer may mention more globals, which lengthens the list as it is read.
        self.variables = {
            symbol: self.symbols.initial_bytes(symbol)
            for symbol in self.symbols.globals
            if isinstance(symbol, Variable)
        }

    def _comparisons(self) -> Iterator[Instruction]:
        for stage in (stage for stages in self.stages.values() for stage in stages):
            for each in (step.value for step in stage.steps):
                if each.opcode in ("icmp", "fcmp") and (parts := leaves(each.operands[0].type)):
                    yield from [each] * (element_of(parts[0][1]).bits <= 64)
        yield from (x for x in self.library_calls if getattr(x.callee, "name", "").endswith("cmp"))

    def _edge_to(self, function: Function, block: Block) -> int:
        self.destinations.append((function, block))
        return len(self.destinations) - 1

    def _prepare(self, function: Function) -> list[Stage]:
        if function.error is not None:
            raise function.error
        if not function.blocks:
            raise InputError(f"@{function.name} has no body", function.location)
        self.assumed[function] = assumed_flags(function) | self.semantics.fast_math
        loops = cfg.loops_around(function.blocks[0])
        # Inputs that leave a loop early wait at its exit for the rest.
        order = cfg.loops_before_exits(loops)
        location = function.location
        try:
            for type_ in (function.signature.result, *function.signature.parameters):
                require_supported(type_)
            for argument in function.arguments:
                self._reserve(copied_size(argument.attributes))
            for block in order:
                for instruction in block.instructions:
                    location = instruction.location
                    self._admit(instruction, function, in_loop=bool(loops[block]))
        except UnsupportedError as error:
            raise UnsupportedError(error.message, error.location or location) from None

        self.entrances[function] = self._edge_to(function, order[0])
        self.has_cycles |= any(loops.values())
        self.lane_readers |= lane_readers(function)
        copies = relaxed(function, self.assumed[function])
        live_in, live_out = flow.liveness(order)
        positions = {block: position for position, block in enumerate(order)}

        def edge(source: Block, target: Block) -> Edge:
            sources = {value: value for value in live_in[target]}
            sources.update(flow.phi_sources(source, target).items())
            made = set(source.instructions) if len(loops[target]) < len(loops[source]) else set()
            totals = [x for x, y in sources.items() if y in made and _is_integer(y.type)]
            return Edge(self._edge_to(function, target), positions[target], sources, totals)

        return [
            Stage(
                _steps(function, block, live_out[block], copies),
                block.instructions[-1],
                [edge(block, successor) for successor in block.successors],
            )
            for block in order
        ]

    def _admit(self, instruction: Instruction, function: Function, in_loop: bool) -> None:
        require_supported(instruction.type)
        for operand in instruction.operands:
            if isinstance(operand, Constant) and operand not in self.constants:
                require_supported(operand.type)
                self.constants[operand] = self.symbols.value(operand)
        if idle_operation(instruction):
            return
        if _has_operation(instruction):
            self._try_intrinsic(instruction)
        elif exact_operation(instruction, function):
            self.library_calls.append(instruction)
        elif instruction.opcode == "call":
            self._admit_call(instruction)
        elif instruction.opcode == "alloca":
            self._admit_alloca(instruction, in_loop)
        elif instruction.opcode not in CONTROL_FLOW:
            operation_for(instruction)

    def _try_intrinsic(self, call: Instruction) -> None:
        """Tries it on zeros, since a file may declare an intrinsic with any signature."""
        assert isinstance(call.callee, Function)
        operands = [self.symbols.value(operand) for operand in call.operands]
        expected = [(element_of(leaf).bits, lane_count(leaf)) for _, leaf in leaves(call.type)]
        try:
            result = leaves_of(evaluate_alone(call, operands, self.semantics))
            fits = [(leaf.width, leaf.count) for leaf in result] == expected
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError):
            fits = False
        if not fits:
            raise UnsupportedError(f"@{call.callee.name} is not supported with these types")

    def _admit_call(self, call: Instruction) -> None:
        callee = call.callee
        if not isinstance(callee, Function):
            raise UnsupportedError("the interpreter runs no indirect calls or inline assembly")
        if callee.is_definition:
            types = tuple(operand.type for operand in call.operands[: len(callee.arguments)])
            if (call.type, types) != (callee.signature.result, callee.signature.parameters):
                raise UnsupportedError(f"the call does not match the type of @{callee.name}")
            self.has_cycles |= callee in self.assumed
            self._pending.append(callee)
        else:
            self.outside_calls.append(call)

    def _admit_alloca(self, alloca: Instruction, in_loop: bool) -> None:
        counts = [operand.bits for operand in alloca.operands if isinstance(operand, Scalar)]
        if in_loop or len(counts) != len(alloca.operands):
            raise UnsupportedError(
                "the interpreter supports no alloca in a loop or of varying size"
            )
        assert alloca.element_type is not None
        self._reserve(allocation_size(alloca.element_type) * (counts[0] if counts else 1))

    def _reserve(self, size: int) -> None:
        if size > LARGEST_OBJECT:
            raise UnsupportedError(f"a local object is larger than {LARGEST_OBJECT} bytes")
        self.local_bytes += size


def _is_integer(type_: Type) -> bool:
    return (
        isinstance(type_, LaneType) and isinstance(element_of(type_), IntType) and type_.bits < 1024
    )


def _work(instruction: Instruction) -> int:
    name = instruction.callee.name if isinstance(instruction.callee, Function) else ""
    if instruction.opcode not in FLOAT_BINARY and not name.startswith(_FLOAT_INTRINSICS):
        return 1
    return (8 if name else 3) + 6 * bool(instruction.flags & FAST_MATH)


def _has_operation(call: Instruction) -> bool:
    """The other intrinsics stand for functions of libm."""
    callee = call.callee
    if idle_operation(call):
        return True
    return is_intrinsic(call) and not (isinstance(callee, Function) and math_function(callee))


def _steps(
    function: Function, block: Block, live_out: set[Value], copies: dict[Instruction, Instruction]
) -> list[Step]:
    live = live_out | flow.variables_in(block.instructions[-1].operands)
    steps = []
    for instruction in reversed(block.instructions[:-1]):
        if instruction.opcode == "phi":
            break
        last_uses = flow.variables_in([instruction, *instruction.operands]) - live
        live |= last_uses
        is_call = instruction.opcode == "call" and not _has_operation(instruction)
        copy = copies.get(instruction, instruction)
        operation = exact_operation(copy, function) if is_call else operation_for(copy)
        steps.append(Step(instruction, copy, operation, list(last_uses), _work(copy)))
    return steps[::-1]
