"""The claim that one IR function refines another.

The target is given at least every behaviour that IR allows it, and the source at most. The claim is
made in two rounds: for inputs that are values or poison, and then for inputs that may be undef.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import bv
from bv import FALSE, TRUE, Term, ops
from bv.slices import parts
from bv.solver import Solver
from difftest.prove.behaviour import Choice, Datum, Lane, Obligation, Unproved
from difftest.prove.claim import Claim
from difftest.prove.effects import content_obligations
from difftest.prove.ir.lanes import flat
from difftest.prove.memory import Memory
from difftest.prove.pair.allocations import Allocations, World
from difftest.prove.pair.calls import Event, PairedExecution
from difftest.prove.pair.draws import Draws
from difftest.prove.pair.matching import instances, matched
from difftest.prove.pair.runs import Application, PairedRun, Shared, with_signals
from difftest.prove.pair.vetting import vet, vet_as_written
from difftest.prove.passing import unknown_datum
from difftest.prove.settling import open_gap
from difftest.prove.statics import Statics, variables_of
from ir.interpreter import Interpreter
from ir.values import Function

__all__ = ["claim_of", "vet_as_written"]


def claim_of(
    source: Interpreter, target: Function, addresses: Mapping[str, int], solver: Solver
) -> Claim:
    """`addresses` has the globals of both. The interpreter must accept the target too."""
    function = source.function
    may_use_null = "null_pointer_is_valid" in function.attributes
    if may_use_null and "null_pointer_is_valid" not in target.attributes:
        raise Unproved("it is no longer null_pointer_is_valid")
    lasting = [n for n, x in enumerate(function.arguments) if "dereferenceable" in x.attributes]
    world = World(addresses, vet(function, target), may_use_null, lasting)
    arguments = [_argument(function, position) for position in range(len(function.arguments))]

    def round_of(name: str, never_undef: set[Term] | None = None) -> _Round:
        shared = Shared(name, never_undef is not None, Draws(solver.budget))
        return _Round(shared, world, function, target, arguments, never_undef or set())

    first = round_of("first")
    rounds = [part := first.part()]
    try:
        if reason := open_gap(part.gaps, part.assumed & world.assumed(), part.choices, solver):
            raise Unproved(reason)
        second = round_of("second", first.never_undef())
        rounds += [second.part()] if second.is_needed() else []
    except Unproved as obstacle:
        # The first round may still show a fault.
        rounds.append(_Part([], TRUE, [], [(str(obstacle), bv.variable("an input is undef", 1))]))
    execution = first.source.execution
    return Claim(
        arguments,
        [access for memory in first.source.objects.epochs for access in memory.accesses],
        Statics(variables_of(source)),
        [choice for part in rounds for choice in part.choices],
        bv.all_of([world.assumed(), *(part.assumed for part in rounds)]),
        [obligation for part in rounds for obligation in part.obligations],
        [gap for part in rounds for gap in part.gaps],
        {block: bv.any_of(execution.reached.get(block, ())) for block in function.blocks},
    )


def _argument(function: Function, position: int) -> Datum:
    parameter, name = function.arguments[position], f"argument {position}"
    may_be_poison = "noundef" not in parameter.attributes
    return tuple(
        tuple(
            Lane(bits, bv.variable(f"{name}.{leaf}.{index} is poison", 1) & may_be_poison)
            for index, (bits, _) in enumerate(row)
        )
        for leaf, row in enumerate(unknown_datum(name, parameter.type))
    )


class _Side(NamedTuple):
    run: PairedRun
    objects: Allocations
    execution: PairedExecution
    result: Sequence[Lane]


class _Part(NamedTuple):
    choices: list[Choice]
    assumed: Term
    obligations: list[Obligation]
    gaps: list[tuple[str, Term]]


class _Round:
    def __init__(
        self,
        shared: Shared,
        world: World,
        source: Function,
        target: Function,
        arguments: Sequence[Datum],
        never_undef: set[Term],
    ) -> None:
        self._shared, self._draws, self._events = shared, shared.draws, list[Event]()

        def side(function: Function, is_target: bool) -> _Side:
            run = PairedRun(shared, is_target)
            objects = Allocations(run, world, function)
            execution = PairedExecution(run, objects, self._events)

            def given(lane: Lane) -> Lane:
                return lane if lane.bits in never_undef else Lane(run.input(lane.bits), lane.poison)

            own = [tuple(tuple(map(given, row)) for row in each) for each in arguments]
            return _Side(run, objects, execution, flat(execution.start(function, own)))

        self.target, self.source = side(target, True), side(source, False)
        self._obligations = [*self._of_calls(), *self._of_endings()]
        self._obligations += self._of_applications()

    def never_undef(self) -> set[Term]:
        """Inputs that the source is undefined for if any of their bits is undef."""
        always = [bits for when, bits in self.source.run.definitions if when is TRUE]
        # A pointer has a tag above its address.
        addresses = [part for bits in always for part in parts(bits)[:1] if part.width == 64]
        return {each for bits in always + addresses for each in _recoverable(bits)}

    def _of_calls(self) -> Iterator[Obligation]:
        for event in self._events:
            what, (_, when, arguments) = f"a call of @{event.name}", event.target
            if event.source is None:
                yield Obligation.never(f"{what}, which only the target makes,", when)
                continue
            yield Obligation(what, when if event.is_pure else TRUE, event.source.when, when)
            for expected, got in zip(event.source.arguments, arguments):
                yield from _refines(f"an argument of {what}", when, expected, got)

    def _of_endings(self) -> Iterator[Obligation]:
        source, target = self.source, self.target
        for fault in dict.fromkeys(target.run.faults):
            yield Obligation.never("where behaviour is defined", fault)
        for number, (expected, got) in enumerate(zip(source.result, target.result)):
            yield from _refines(f"lane {number}", source.run.path, expected, got)
        yield Obligation("whether it returns", TRUE, source.run.path, target.run.path)
        epochs = list(source.objects.epochs)
        while len(epochs) < len(target.objects.epochs):
            epochs.append(Memory(epochs[-1].byte, budget=source.run.budget))
        if len(epochs) > len(target.objects.epochs):
            raise Unproved("the two make different calls")
        for old, new in zip(epochs, target.objects.epochs):
            yield from content_obligations(old, new)
        for epoch, stores in enumerate(source.objects.stores):
            if any(byte.bits.width > 8 for _, data, _ in stores for byte in data):
                for each in content_obligations(
                    *(x.objects.bases(epoch) for x in (source, target))
                ):
                    yield each._replace(what="what a stored pointer is based on", is_result=False)

    def _of_gaps(self) -> list[Obligation]:
        return [Obligation.never(x, bv.any_of(y)) for x, y in self.target.run.gaps.items()]

    def _of_applications(self) -> list[Obligation]:
        """For those whose results matter."""
        every = {x.result: x for listed in self._shared.applications.values() for x in listed}
        found, pending = list[Obligation](), [*self._obligations, *self._of_gaps()] * bool(every)
        while pending:
            terms = [x for each in pending for x in (each.when, each.expected, each.got)]
            origins = [self._draws.every[x].origin for x in self._draws.within(terms, True)]
            used = [every.pop(x) for x in (*bv.variables_of(terms), *origins) if x in every]
            pending = [each for application in used for each in _of_operands(application)]
            found += pending
        return found

    def is_needed(self) -> bool:
        """Not if the target uses each undef once, since the source can then take it for a value."""
        every = (*self._obligations, *self._of_gaps())
        uses = (self._draws.by_origin([x.when, x.expected, x.got], True) for x in every)
        is_linear = all(len(y) == 1 or isinstance(x, int) for each in uses for x, y in each.items())
        return not is_linear or self.source.run.has_pinned or self.target.run.has_pinned

    def part(self) -> _Part:
        draws, source = self._draws, self.source.run
        suffix = ", if an input is undef," * self._shared.has_undef_inputs
        obligations = [matched(each, draws) for each in self._obligations]
        gaps = [(each.what, each.got) for each in self._of_gaps()]
        gaps += ((why, draws.pinned(bv.any_of(when))) for why, when in source.gaps.items())
        others = dict.fromkeys([*(x.got for x in obligations), *(x for _, x in gaps)])
        faults = list[Term]()
        for fault in dict.fromkeys(source.faults):
            inputs = (x for x in draws.within([fault]) if isinstance(draws.every[x].origin, Term))
            faults += draws.replaced([fault], {x: draws.pin(x) for x in inputs})
            if draws.within([fault]):
                draws.spend(len(others) // 8)
                faults += (x for other in others for x in instances(fault, other, draws))
        # Each question is held against each fact.
        draws.budget.spend(len(faults) * len(others) // 8)
        terms = [~bv.any_of(faults), *(x for _, x in gaps)]
        terms += (x for each in obligations for x in (each.when, each.expected, each.got))
        assumed, *rest = terms = with_signals(terms)
        closed = iter(rest)
        return _Part(
            self._in_time(source.choices_behind(terms)),
            assumed,
            gaps=[(reason + suffix.rstrip(","), next(closed)) for reason, _ in gaps],
            obligations=[
                Obligation(x.what + suffix, next(closed), next(closed), next(closed), x.is_result)
                for x in obligations
            ],
        )

    def _in_time(self, choices: list[Choice]) -> list[Choice]:
        """What is chosen once cannot follow what the target draws anew at each use. But arithmetic
        may choose again for each value that an undef input has."""
        draws, freezes = self._draws, self.source.run.freezes
        later = {x: draws.pin(x) for x, y in draws.every.items() if y.is_target and not y.is_fixed}
        constants = {x: y for x, y in later.items() if y.value is not None}
        return [
            each
            if each.variable in draws.every
            else replace(each, precedes=later if each.variable in freezes else constants)
            for each in choices
        ]


def _recoverable(whole: Term) -> Iterator[Term]:
    """Terms that cannot change unless it does."""
    yield whole
    for term, weight in zip(whole.operands, whole.detail[1:]) if whole.op is ops.SUM else ():
        others = bv.variables_of(x for x in whole.operands if x is not term)
        if weight % 2 and set(others).isdisjoint(bv.variables_of([term])):
            yield term


def _refines(what: str, when: Term, expected: Lane, got: Lane) -> Iterator[Obligation]:
    if (when := when & ~expected.poison) is not FALSE:
        yield Obligation(what, when, expected.bits, got.bits, is_result=True)
        yield Obligation(f"the poison of {what}", when, FALSE, got.poison)


def _of_operands(application: Application) -> Iterator[Obligation]:
    if application.by_source is None:
        raise Unproved(f"{application.name} is modelled only where it is unchanged")
    for expected, got in zip(application.by_source, application.operands):
        yield Obligation(f"an operand of {application.name}", TRUE, expected.bits, got.bits)
