"""What a function assumes of its inputs, so that few inputs are wasted by breaking that.

The interpreter still enforces every promise, so a wrong guess here costs inputs, never truth.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from bv.arrays import Array, ones
from difftest.inputs.allowed import Allowed, floats_where, integers_where, spans_of
from ir.cfg import Dominators, predecessors, reverse_postorder
from ir.interpreter import Interpreter, Lanes, Status
from ir.interpreter.provenance import has_pointers
from ir.intervals import exact_bounds
from ir.types import I1, PTR, VOID, FloatType, FunctionType, LaneType, VectorType, element_of
from ir.values import (
    Aggregate,
    Argument,
    Block,
    Constant,
    Function,
    Instruction,
    Poison,
    Scalar,
    Undef,
    Value,
    Zero,
)

_OPPOSITES = {"eq": "ne", "ne": "eq", "lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_EXTREMES = {
    "ul": "vector.reduce.umax",
    "ug": "vector.reduce.umin",
    "sl": "vector.reduce.smax",
    "sg": "vector.reduce.smin",
}
"""For the start of a predicate, the reduction that is bounded only if each lane is."""
_MOST_DRAWS, _ENOUGH = 16, 0.97
_IMPURE = ("load", "alloca", "phi")


def callee_name(instruction: Instruction) -> str:
    return instruction.callee.name if isinstance(instruction.callee, Function) else ""


class Preconditions:
    def __init__(self, entry: Function, instructions: Sequence[Instruction]) -> None:
        self.allowed: dict[Value, Allowed] = {}
        """For arguments, loads and `ptrtoint`s."""
        self._entry, self._held = entry, _held_in_locals(instructions)
        self._conditions = list(_always_assumed(entry))
        inputs: list[Argument | Instruction] = [*entry.arguments, *instructions]
        for value in inputs:
            if (bounds := exact_bounds(value.attributes)) and (known := self._known(value)):
                self.allowed[value] = known.within(spans_of(bounds, known.width))
        for condition, truth in self._conditions:
            self._note(condition, truth)
        # What is assumed further on may hold on just one path, which matters little for a load.
        of_arguments = {x: each for x, each in self.allowed.items() if isinstance(x, Argument)}
        for each in (x for x in instructions if callee_name(x) == "llvm.assume"):
            self._note(each.operands[0], True)
        later = {x: each for x, each in self.allowed.items() if not isinstance(x, Argument)}
        self.allowed = later | of_arguments

    def plain(self, value: Value) -> Value:
        """Seen through the local variables that unoptimised code keeps its arguments in."""
        if isinstance(value, Instruction) and value.opcode == "load":
            return self._held.get(value.operands[0], value)
        return value

    def _known(self, value: Value) -> Allowed | None:
        is_input = isinstance(value, Argument) or getattr(value, "opcode", "") in (
            "load",
            "ptrtoint",
        )
        if not is_input or not isinstance(value.type, LaneType) or has_pointers(value.type):
            return None
        return self.allowed.get(value) or Allowed.anything(element_of(value.type).bits)

    def _note(self, condition: Value, truth: bool) -> None:
        """Every lane of the condition has this truth."""
        pending = {(condition, truth): None}
        for value, holds in (queue := list(pending)):
            for part in self._parts(self.plain(value), holds):
                queue += [part] * (part not in pending)
                pending[part] = None

    def _parts(self, value: Value, truth: bool) -> list[tuple[Value, bool]]:
        if not isinstance(value, Instruction):
            return []
        operands, numbers = value.operands, [_splat(each) for each in value.operands]
        whole = "and" if truth else "or"
        if value.opcode == whole or callee_name(value).startswith(f"llvm.vector.reduce.{whole}."):
            return [(each, truth) for each in operands]
        if value.opcode == "select" and numbers[1 + truth] == (not truth):
            return [(operands[0], truth), (operands[2 - truth], truth)]
        if value.opcode == "xor" and numbers[1] == 1:
            return [(operands[0], not truth)]
        if value.opcode not in ("icmp", "fcmp") or numbers.count(None) != 1:
            return []
        predicate = value.predicate if truth else _opposite(value.predicate, value.opcode)
        if numbers[1] is None:
            predicate = predicate[:-2] + _MIRRORED.get(predicate[-2:], predicate[-2:])
        [constant] = (each for each in numbers if each is not None)
        left = self.plain(operands[numbers.index(None)])
        match left:
            case Instruction(opcode="bitcast", operands=[flags]) if _element_bits(flags) == 1:
                is_all = predicate == "eq" and constant in (0, ones(_element_bits(left)))
                return [(flags, constant != 0)] * is_all
        self._compared(left, predicate, constant)
        return []

    def _compared(self, left: Value, predicate: str, constant: int) -> None:
        operation, number = "", 0
        if isinstance(left, Instruction) and self._known(left) is None and left.operands:
            operation = callee_name(left).removeprefix("llvm.").rpartition(".")[0] or left.opcode
            number, left = _splat(left.operands[-1]) or 0, self.plain(left.operands[0])
        if (known := self._known(left)) is None:
            return
        width, is_equal = known.width, predicate == "eq"
        if isinstance(left.type, LaneType) and isinstance(element_of(left.type), FloatType):
            if operation in ("", "fabs") and str(element_of(left.type)) in (
                "half",
                "float",
                "double",
            ):
                known = known.within(floats_where(predicate, constant, width, bool(operation)))
        elif operation == "" or (operation == "add" and number):
            known = known.within(integers_where(predicate, constant, width, number))
        elif operation in ("zext", "sext") and constant < 1 << width - (operation == "sext"):
            unsigned = predicate.replace("s", "u") if operation == "zext" else predicate
            known = known.within(integers_where(unsigned, constant, width))
        elif operation == _EXTREMES.get(predicate[:2]):
            known = known.within(integers_where(predicate, constant, width))
        elif operation == "and" and is_equal:
            known = known.with_bits(number, constant)
        elif operation in ("urem", "srem") and is_equal and constant < number:
            known = known.with_residue(number, constant)
        if known != Allowed.anything(width):
            self.allowed[left] = known

    @cached_property
    def _test(self) -> Function | None:
        """A function of some of the arguments, which returns if they keep the assumptions."""
        copies: dict[Value, Value] = {}
        code = list[Instruction]()
        for block in self._entry.blocks if self._conditions else ():
            for each in block.instructions:
                operands = [
                    copies.get(x, x if _is_plain_input(x) else None)
                    for x in map(self.plain, each.operands)
                ]
                name = callee_name(each)
                is_pure = each.opcode not in _IMPURE and (
                    each.callee is None or name[:5] == "llvm."
                )
                if is_pure and each.type != VOID and None not in operands:
                    code.append(replace(each, operands=list(filter(None, operands))))
                    copies[each] = code[-1]
        tests = [(copies[x], truth) for x, truth in self._conditions if x in copies]
        needed = {value for value, _ in tests}
        for each in reversed(code):
            needed.update(each.operands if each in needed else ())
        if not (arguments := [each for each in self._entry.arguments if each in needed]):
            return None
        code = [each for each in code if each in needed]
        passed: Value = Scalar(I1, 1)
        for value, truth in tests:
            arms = [value, Scalar(I1, 0)] if truth else [Scalar(I1, 0), passed]
            code.append(Instruction(I1, "select", [passed, *arms] if truth else [value, *arms]))
            passed = code[-1]
        block = Block("")
        block.instructions = [*code, Instruction(VOID, "ret", [passed])]
        signature = FunctionType(I1, tuple(each.type for each in arguments))
        return Function(PTR, "assumed", signature=signature, arguments=arguments, blocks=[block])

    @property
    def tested(self) -> list[Argument]:
        """The arguments that the assumptions are about, if they need nothing else."""
        return self._test.arguments if self._test else []

    @cached_property
    def _interpreter(self) -> Interpreter:
        assert self._test is not None
        return Interpreter(self._test)

    def kept(self, draw: Callable[[], list[Lanes]], rng: np.random.Generator) -> list[Lanes]:
        """A batch of the `tested` arguments, drawn again where they break an assumption of any
        form. In the end, rows that still do are copies of those that do not."""
        batch = draw()
        passed = self._passes(batch)
        for _ in range(_MOST_DRAWS):
            if passed.mean() > _ENOUGH:
                return batch
            fresh = draw()
            batch = [
                Lanes(a.width, np.where(passed[:, None], a.bits, b.bits))
                for a, b in zip(batch, fresh)
            ]
            passed = self._passes(batch)
        if not passed.any():
            return batch
        rows = np.where(
            passed, np.arange(len(passed)), rng.choice(passed.nonzero()[0], len(passed))
        )
        return [Lanes(each.width, each.bits[rows]) for each in batch]

    def _passes(self, arguments: Sequence[Lanes]) -> Array:
        outcome = self._interpreter.run(len(arguments[0].bits), arguments)
        [result] = outcome.result
        return (outcome.status == Status.FINISHED) & ((result.bits == 1) & ~result.poison)[:, 0]


def _element_bits(value: Value) -> int:
    return element_of(value.type).bits if isinstance(value.type, LaneType) else 0


def _is_plain_input(value: Value) -> bool:
    is_data = isinstance(value.type, LaneType) and not has_pointers(value.type)
    return is_data and isinstance(value, Argument | Scalar | Aggregate | Poison | Undef | Zero)


def _splat(value: Value) -> int | None:
    if isinstance(value, Zero):
        return 0
    is_vector = isinstance(value, Aggregate) and isinstance(value.type, VectorType)
    lanes: Sequence[Value] = (
        value.elements if isinstance(value, Aggregate) and is_vector else [value]
    )
    numbers = {each.bits if isinstance(each, Scalar) else None for each in lanes}
    return numbers.pop() if len(numbers) == 1 else None


def _opposite(predicate: str, opcode: str) -> str:
    if opcode == "icmp":
        return predicate[:-2] + _OPPOSITES[predicate[-2:]]
    if predicate[1:] in _OPPOSITES:
        return "ou"[predicate[0] == "o"] + _OPPOSITES[predicate[1:]]
    return {"uno": "ord", "ord": "uno"}.get(predicate, "false")


def _held_in_locals(instructions: Sequence[Instruction]) -> dict[Value, Value]:
    """For each local that is stored to just once, with an argument, that argument."""
    stored: dict[Value, list[Value]] = {}
    for each in (x for x in instructions if x.opcode == "store"):
        if getattr(each.operands[1], "opcode", "") == "alloca":
            stored.setdefault(each.operands[1], []).append(each.operands[0])
    return {
        x: first for x, (first, *more) in stored.items() if isinstance(first, Argument) and not more
    }


def _always_assumed(function: Function) -> Iterator[tuple[Value, bool]]:
    """Each condition and its truth, in the blocks that every input with a result goes through."""
    order = reverse_postorder(function)
    dead = {x for x in order if x.instructions[-1].opcode == "unreachable" and not _calls_out(x)}
    if not dead and all(callee_name(x) != "llvm.assume" for b in order for x in b.instructions):
        return
    tree, sources = Dominators(function), predecessors(function)
    exits = [each for each in order if not each.successors and each not in dead]
    for block in (x for x in order if all(tree.dominates(x, each) for each in exits)):
        for each in block.instructions:
            if callee_name(each) == "llvm.assume" and not isinstance(each.operands[0], Constant):
                yield from _conjuncts(each.operands[0], sources)
        live = [each for each in block.successors if each not in dead]
        yield from _on_edge(block, live[0]) if len(live) == 1 else ()


def _on_edge(block: Block, target: Block) -> list[tuple[Value, bool]]:
    last = block.instructions[-1]
    return [(each, last.blocks[0] is target) for each in last.operands if last.opcode == "br"]


def _conjuncts(condition: Value, sources: dict[Block, list[Block]]) -> Iterator[tuple[Value, bool]]:
    """Unoptimised, `a && b` is a phi that is false but for the end of a chain of branches."""
    arms = list[tuple[Value, Block]]()
    if isinstance(condition, Instruction) and condition.opcode == "phi":
        arms = list(zip(condition.operands, condition.blocks))
    ways = [(value, block) for value, block in arms if _splat(value) != 0]
    if len(ways) != 1:
        yield condition, True
        return
    [(last, block)] = ways
    yield last, True
    for _ in arms[1:]:
        if len(sources[block]) == 1:
            yield from _on_edge(sources[block][0], block)
            [block] = sources[block]


def _calls_out(block: Block) -> bool:
    """A call that does not return, such as `abort`, is no undefined behaviour."""
    return any(x.callee and not callee_name(x).startswith("llvm.") for x in block.instructions)
