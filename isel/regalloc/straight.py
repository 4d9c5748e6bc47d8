"""A second try at a short function of one block, if its registers cost copies that may be needless.

The order of its instructions decides which of them can overwrite an operand, and which results can
be made where they are returned. So order and registers are chosen together, from the last
instruction up. That is greedy, and is done a few times over with other ways to break ties.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from dag import ops
from dag.types import CHAIN, FLAGS
from isel.mir.machine import NOTHING, Instruction, Memory, Operand, Text, Virtual
from isel.patterns import Row
from isel.target import Target

_LONGEST, _STEPS, _MOST_TRIES = 64, 120, 10
"""In instructions: of a function, and of all its tries together."""
_RETURNED = Row(None, CHAIN, "", tied=0, keeps_flags=True)
"""Hands a value over to the register that it is returned in."""


@dataclass(eq=False)
class _Web:
    """Values that overwrite one another in one register. Time runs from the return upwards."""

    value: Virtual
    last_read: int
    name: str | None = None
    made: int = sys.maxsize

    def overlaps(self, other: _Web) -> bool:
        return self.last_read < other.made and other.last_read < self.made


def with_fewer_copies(
    code: Sequence[Instruction],
    allocated: Sequence[Instruction],
    target: Target,
    reserved: set[str],
) -> list[Instruction] | None:
    """`code` is in virtual registers, and `allocated` is the result to beat."""
    least, best = sum(map(_is_or_needs_copy, allocated)), None
    if not least or len(code) > _LONGEST or code[-1].op is not ops.RET:
        return None
    if not all(map(_takes_any_register, code[1:-1])) or code[-1].operands:
        return None
    problem, random = _Problem(code, target, reserved), Random(0)
    for turn in range(min(_MOST_TRIES, 1 + _STEPS // len(code))):
        if least <= problem.unavoidable:
            break
        attempt = _Attempt(problem, random, 1.2 * bool(turn))
        if (found := attempt.allocated(least)) is not None:
            least, best = attempt.copies, found
    return best


def _is_or_needs_copy(step: Instruction) -> bool:
    if step.row.overwrites_any:
        return step.result not in step.operands
    return step.row.pattern is None and step.result is not None and bool(step.operands)


def _takes_any_register(step: Instruction) -> bool:
    row = step.row
    is_bound = row.fixed or row.clobbers or row.group or row.writes_early
    return not (is_bound or step.uses or step.defines or step.op is ops.CALL)


def _overwritable(step: Instruction) -> Sequence[int]:
    """The leaves of which the result must take over one's register."""
    row = step.row
    if row.overwrites_any:
        return range(len(step.operands))
    if row.tied is None:
        return ()
    may_swap = row.commutes and row.tied == 0 and isinstance(step.operands[1], Virtual)
    return (0, 1) if may_swap else (row.tied,)


def _keeps_its_turn(step: Instruction, has_flags: bool) -> bool:
    if any(isinstance(x, Memory) and not isinstance(x.symbol, bytes) for x in step.operands):
        return True
    uses_flags = not step.row.keeps_flags or Text(FLAGS.name) in step.operands
    return step.result is None or (has_flags and uses_flags)


class _Problem:
    def __init__(self, code: Sequence[Instruction], target: Target, reserved: set[str]) -> None:
        self.entry, *body, self.exit = code
        self.target, self.arguments = target, dict(self.entry.defines)
        self.barred = reserved.union(*(step.row.out_of_reach for step in body))
        self.undefined = {step.result for step in body if step.row is NOTHING}
        self.results = {
            replace(value): (value, name)
            for value, name in self.exit.uses
            if value not in self.undefined
        }
        self.steps = [step for step in body if step.row is not NOTHING or step.result is None]
        self.steps += (Instruction(_RETURNED, x, [value]) for x, (value, _) in self.results.items())
        self.reads = {
            step: [x for x in dict.fromkeys(step.reads()) if x not in self.undefined]
            for step in self.steps
        }
        self.leaves = {step: _overwritable(step) for step in self.steps}
        self.overwriters = Counter[Operand]()
        """How many instructions have no choice but to overwrite each value."""
        self.follows: dict[Instruction, list[Instruction]] = {}
        makers, previous = {step.result: step for step in self.steps}, list[Instruction]()
        has_flags = any(Text(FLAGS.name) in step.operands for step in body)
        for step in self.steps:
            self.follows[step] = [makers[x] for x in self.reads[step] if x in makers]
            if _keeps_its_turn(step, has_flags):
                self.follows[step], previous = self.follows[step] + previous, [step]
            if len(choices := self._choices(step)) == 1:
                self.overwriters.update(choices - self.undefined)
        self.followers = Counter(x for before in self.follows.values() for x in before)
        self.unavoidable = sum(count - 1 for count in self.overwriters.values())
        self.origins: dict[object, set[str]] = {x: {name} for x, name in self.arguments.items()}
        """The registers that a value can be in without a copy, unless that is any."""
        for step in self.steps:
            choices = self._choices(step)
            if choices and all(x in self.origins and self.overwriters[x] < 2 for x in choices):
                self.origins[step.result] = {name for x in choices for name in self.origins[x]}

    def _choices(self, step: Instruction) -> set[Operand]:
        return {step.operands[leaf] for leaf in self.leaves[step]}


class _Attempt:
    def __init__(self, problem: _Problem, random: Random, noise: float) -> None:
        self._problem, self._random, self._noise = problem, random, noise
        self._live = {x: _Web(x, -1, name) for x, (_, name) in problem.results.items()}
        self._results = {web.name: web for web in self._live.values()}
        self._webs = list(self._live.values())
        self._placed: list[tuple[Instruction | None, _Web | None, dict[Operand, _Web], int]] = []
        """An instruction or a copy, its result, its operands, and the leaf that it overwrites."""
        self._waiting = problem.overwriters.copy()
        self.copies = 0
        followers = problem.followers.copy()
        ready = [step for step in problem.steps if not followers[step]]
        order = {step: place for place, step in enumerate(problem.steps)}
        while ready:
            ways = ((step, *way) for step in ready for way in self._ways(step))
            step, _, leaf, is_copied = min(ways, key=lambda x: (self._shaken(x[1]), -order[x[0]]))
            self._place(step, leaf, is_copied)
            ready.remove(step)
            for other in problem.follows[step]:
                followers[other] -= 1
                ready += [other] * (not followers[other])

    def _shaken(self, harm: float) -> float:
        return harm + self._noise * self._random.random()

    def _misfit(self, value: Operand, name: str | None, last_read: int) -> bool:
        """Whether the value would have to be copied, to be in such a web."""
        origins = self._problem.origins.get(value)
        if origins is None or name is not None:
            return origins is not None and name not in origins
        return all(x in self._results and self._results[x].made > last_read for x in origins)

    def _ways(self, step: Instruction) -> Iterator[tuple[float, int, bool]]:
        """The copies that it is likely to cause, the leaf to overwrite, and whether by a copy."""
        time, leaves = len(self._placed), self._problem.leaves[step]
        harms: dict[Operand, float] = {
            x: max(self._waiting[x] > 0, self._misfit(x, None, time))
            for x in self._problem.reads[step]
            if x not in self._live
        }
        total = sum(harms.values())
        if not leaves:
            yield total, -1, False
        for leaf in leaves:
            assert isinstance(step.result, Virtual)
            value, web = step.operands[leaf], self._live[step.result]
            if value in self._live:
                yield total + (len(leaves) > 1), leaf, True
                continue
            is_wanted = len(leaves) > 1 and self._waiting[value] > 0
            harm = is_wanted + self._misfit(value, web.name, web.last_read)
            yield total - harms.get(value, 0) + harm, leaf, False
            if step.row is _RETURNED:
                yield 1, leaf, True

    def _web_of(self, value: Virtual) -> _Web:
        if value not in self._live:
            self._webs.append(_Web(value, len(self._placed)))
            self._live[value] = self._webs[-1]
        return self._live[value]

    def _place(self, step: Instruction, leaf: int, is_copied: bool) -> None:
        web = self._live.pop(step.result) if isinstance(step.result, Virtual) else None
        taken = step.operands[leaf] if leaf >= 0 else None
        if isinstance(taken, Virtual) and web is not None:
            self._waiting[taken] -= len(self._problem.leaves[step]) == 1
            if taken not in self._problem.undefined and not is_copied:
                self._live[taken] = web
        operands: dict[Operand, _Web] = {x: self._web_of(x) for x in self._problem.reads[step]}
        if web is not None and taken not in operands:
            web.made = len(self._placed)
        self._placed.append((step, web, operands, leaf))
        if is_copied:
            assert isinstance(taken, Virtual) and web is not None
            # Either of the two registers can be the one that had the value first.
            source, copy = sorted(
                (self._live[taken], web),
                key=lambda x: self._shaken(
                    self._misfit(taken, x.name, x.last_read) + (x.name is not None) / 4
                ),
            )
            self._live[taken], copy.made, copy.value = source, len(self._placed), taken
            self._placed.append((None, copy, {taken: source}, -1))
            self.copies += 1

    def allocated(self, limit: int) -> list[Instruction] | None:
        """If it takes fewer copies than the limit, and the registers suffice."""
        problem, moves = self._problem, []
        for value, web in self._live.items():
            home = problem.arguments[value]
            if web.name is None and not (
                home in self._results and self._results[home].overlaps(web)
            ):
                web.name = home
            if web.name != home:
                moves.append((value, web, home))
        self.copies += len(moves)
        if self.copies >= limit or not all(map(self._name, reversed(self._webs))):
            return None
        code = [Instruction(NOTHING)]
        while moves:
            sources = {home for _, _, home in moves}
            if (move := next((x for x in moves if x[1].name not in sources), None)) is None:
                return None
            moves.remove(move)
            code.append(problem.target.move(move[0], str(move[1].name), move[2]))
        for step, result, operands, leaf in reversed(self._placed):
            if step is None:
                [source] = operands.values()
                assert result is not None
                code.append(problem.target.move(result.value, str(result.name), str(source.name)))
            elif step.row is not _RETURNED:
                code.append(_in_registers(step, result.name if result else None, operands, leaf))
        return [*code, replace(problem.exit, uses=[])]

    def _name(self, web: _Web) -> bool:
        if web.name is None:
            file = web.value.file
            taken = {other.name for other in self._webs if other.name and other.overlaps(web)}
            taken.update(self._problem.barred, file.callee_saved)
            web.name = next((name for name in file.names if name not in taken), None)
        return web.name is not None


def _in_registers(
    step: Instruction, result: str | None, webs: dict[Operand, _Web], leaf: int
) -> Instruction:
    placed = replace(step, result=result, operands=[*step.operands], is_constant=False)

    def register(value: Virtual) -> str:
        if value in webs:
            return str(webs[value].name)
        # It is undefined, so any will do.
        return result if result in value.file.names and result else value.file.names[0]

    for index, operand in enumerate(step.operands):
        if isinstance(operand, Memory):
            base, scaled = (register(x) if isinstance(x, Virtual) else x for x in operand[:2])
            placed.operands[index] = operand._replace(base=base, index=scaled)
        elif isinstance(operand, Virtual):
            placed.operands[index] = str(result) if index == leaf else register(operand)
    if step.row.tied is not None and leaf != step.row.tied:
        placed.operands[:2] = placed.operands[1::-1]
    return placed
