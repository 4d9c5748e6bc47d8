"""If-conversion: a copy of a loop's body as one list of scalar instructions.

A branch becomes the `i1` values that say which blocks run, and a phi becomes selects. So the later
steps treat a mask like any other value. The function itself is not touched.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce

from ir.intrinsics import is_generic
from ir.printer import format_value
from ir.types import I1, PTR, VOID, FloatType, IntType, Type
from ir.values import Block, Function, Instruction, Scalar, Value
from transforms.constants import integer
from transforms.editing import clone
from transforms.effects import intrinsic_of, is_lanewise
from transforms.vectorize.loops import Loop, Refusal, live_successors, mention

_HINTS = ("assume", "experimental.noalias.scope.decl", "prefetch", "donothing")
"""Intrinsics that the vector loop can do without."""


def could_trap(instruction: Instruction) -> bool:
    """Whether it is a division that some operands make undefined."""
    if instruction.opcode not in ("udiv", "urem", "sdiv", "srem"):
        return False
    divisor = instruction.operands[1]
    if not isinstance(divisor, Scalar) or not isinstance(divisor.type, IntType):
        return True
    is_minus_one = divisor.bits + 1 == 1 << divisor.type.bits
    return divisor.bits == 0 or (is_minus_one and instruction.opcode[0] == "s")


def is_speculatable(instruction: Instruction) -> bool:
    return instruction.opcode not in ("load", "store", "phi") and not could_trap(instruction)


class FlatBody:
    """The header's phis come first, each with two operands: its start and its next value."""

    def __init__(self, loop: Loop) -> None:
        self.loop = loop
        self.steps: list[Instruction] = []
        self.guards: dict[Instruction, Value] = {}
        """For a step that is not speculatable and does not always run, when it does."""
        self.origins: dict[Instruction, Instruction] = {}
        self.twins: dict[Value, Value] = {}
        """What stands for each instruction of the loop."""
        self.entry_phis: list[Instruction] = []
        """Starts that depend on the way in. They are in no block yet."""
        self.conditions: dict[Block, Value] = {}
        """When each block runs, but for those that always do."""
        self._edges: dict[tuple[Block, Block], Value | None] = {}
        self._hoistable: set[Value] = set()
        self._flatten()

    @property
    def phis(self) -> list[Instruction]:
        return [step for step in self.steps if step.opcode == "phi"]

    def twin(self, value: Value) -> Value:
        return self.twins.get(value, value)

    def is_invariant(self, value: Value) -> bool:
        """Whether it is known before the loop, or can be computed there."""
        return value not in self.origins or value in self._hoistable

    def leading_to(self, value: Value) -> list[Instruction]:
        """The steps of one iteration that compute it, in order."""
        needed = {value}
        for step in reversed(self.steps):
            if step in needed and step.opcode != "phi":
                needed.update(step.operands)
        return [step for step in self.steps if step in needed]

    def add(
        self, origin: Instruction, step: Instruction, before: Instruction | None = None
    ) -> Instruction:
        self.steps.insert(self.steps.index(before) if before else len(self.steps), step)
        self.origins[step] = origin
        if is_speculatable(step) and all(map(self.is_invariant, step.operands)):
            self._hoistable.add(step)
        return step

    def _flatten(self) -> None:
        loop, sources = self.loop, self._sources()
        before = _always_met(loop.blocks, sources.__getitem__)
        after = _always_met(loop.blocks[::-1], self._successors)
        if loop.exiting not in before[loop.latch]:
            raise Refusal("some iterations do not test its exit")
        for block in loop.blocks:
            peer = next(x for x in loop.blocks if x in before[block] and block in after[x])
            if peer is block and block is not loop.header:
                ways = [self._edge(source, block) for source in sources[block]]
                self.conditions[block] = self._any(sources[block][0], filter(None, ways))
            elif peer in self.conditions:
                self.conditions[block] = self.conditions[peer]
            for each in block.instructions[:-1]:
                if intrinsic_of(each) not in _HINTS:
                    _check_lanewise(each)
                    self.twins[each] = self._copy(each, block)
        for phi in self.phis:
            phi.operands[1] = self.twin(phi.operands[1])

    def _successors(self, block: Block) -> list[Block]:
        """Within an iteration that runs to its end."""
        beyond = (self.loop.header, self.loop.exit)
        return [each for each in live_successors(block) if each not in beyond]

    def _sources(self) -> dict[Block, list[Block]]:
        sources: dict[Block, list[Block]] = {block: [] for block in self.loop.blocks}
        for block in self.loop.blocks:
            for successor in self._successors(block):
                sources[successor].append(block)
        return sources

    def _copy(self, original: Instruction, block: Block) -> Value:
        if original.opcode == "phi":
            is_header = block is self.loop.header
            return self._carried(original) if is_header else self._blend(original, block)
        step = clone(original)
        step.operands = list(map(self.twin, original.operands))
        # What these promise need not hold in a lane that the loop would not have run.
        step.attributes, step.metadata = {}, ()
        step.argument_attributes = [{} for _ in step.argument_attributes]
        if block in self.conditions and not is_speculatable(step):
            self.guards[step] = self.conditions[block]
        return self.add(original, step)

    def _carried(self, phi: Instruction) -> Instruction:
        incoming, entries = dict(zip(phi.blocks, phi.operands)), self.loop.entries
        starts = [incoming[entry] for entry in entries]
        start = starts[0]
        if len({x.bits if isinstance(x, Scalar) else x for x in starts}) > 1:
            start = Instruction(phi.type, "phi", starts, blocks=list(entries))
            self.entry_phis.append(start)
        operands = [start, incoming[self.loop.latch]]
        return self.add(phi, Instruction(phi.type, "phi", operands, phi.name))

    def _blend(self, phi: Instruction, block: Block) -> Value:
        incoming = dict(zip(phi.blocks, map(self.twin, phi.operands)))
        # One edge needs no mask, so let it be one whose condition would have to be inverted.
        default, *others = sorted(incoming, key=lambda source: source.successors[-1] is not block)
        value = incoming[default]
        for source in others:
            mask = self._edge(source, block)
            assert mask is not None
            operands = [mask, incoming[source], value]
            value = self.add(phi, Instruction(phi.type, "select", operands, phi.name, phi.flags))
        return value

    def _edge(self, source: Block, target: Block) -> Value | None:
        if (source, target) not in self._edges:
            taken = self.conditions.get(source)
            if len(self._successors(source)) > 1:
                chosen = self._chosen(source, target)
                # Unlike `and`, a select hides a condition that is poison where it was not reached.
                never = integer(I1, 0)
                taken = self._mask(source, "select", taken, chosen, never) if taken else chosen
            self._edges[source, target] = taken
        return self._edges[source, target]

    def _chosen(self, source: Block, target: Block) -> Value:
        """Whether the terminator of `source` would choose `target`."""
        jump = source.instructions[-1]
        value, *cases = map(self.twin, jump.operands)
        is_default = target is jump.blocks[0 if cases else 1]
        if cases:
            listed = [x for x, to in zip(cases, jump.blocks[1:]) if (to is target) != is_default]
            tests = [self._mask(source, "icmp", value, case, predicate="eq") for case in listed]
            value = self._any(source, tests)
        return self._mask(source, "xor", value, integer(I1, 1)) if is_default else value

    def _any(self, source: Block, masks: Iterable[Value]) -> Value:
        return reduce(lambda a, b: self._mask(source, "or", a, b), masks)

    def _mask(self, source: Block, opcode: str, *operands: Value, predicate: str = "") -> Value:
        step = Instruction(I1, opcode, list(operands), "mask", predicate=predicate)
        return self.add(source.instructions[-1], step)


def _always_met(
    order: list[Block], earlier: Callable[[Block], list[Block]]
) -> dict[Block, set[Block]]:
    """For each block, those on every path to it from the first, itself included."""
    met: dict[Block, set[Block]] = {}
    for block in order:
        paths = [met[each] for each in earlier(block)] or [set()]
        met[block] = {block, *set.intersection(*paths)}
    return met


def _check_lanewise(instruction: Instruction) -> None:
    callee = instruction.callee
    if callee is not None:
        is_known = isinstance(callee, Function) and is_generic(callee.name)
        if not is_known or not is_lanewise(instruction):
            raise Refusal(f"it calls {format_value(callee)}, which has no vector form")
    for flag in ("volatile", "atomic"):
        if flag in instruction.flags:
            raise Refusal(f"{mention(instruction)} is {flag}")
    if instruction.opcode == "alloca":
        raise Refusal(f"{mention(instruction)} is an alloca")
    for value in (instruction, *instruction.operands):
        if value.type != VOID and not _is_lane(value.type):
            raise Refusal(f"{mention(instruction)} works on {value.type}, which cannot be a lane")


def _is_lane(type_: Type) -> bool:
    return isinstance(type_, IntType | FloatType) or type_ == PTR
