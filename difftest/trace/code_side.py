"""Makes a value of each register and stretch of memory that machine code writes or loads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import bv
from bv.arrays import ones
from difftest.check.convention import result_registers
from difftest.check.harness import Harness
from difftest.emulator.model.block import Effect, Fail, Load
from difftest.emulator.model.state import State
from difftest.emulator.model.stepping import Access, Executed, Meaning
from difftest.emulator.player import SLOTS
from difftest.trace.addresses import Addresses
from difftest.trace.code_listing import CodeListing
from difftest.trace.code_run import Event, Outside
from difftest.trace.code_state import CodeState
from difftest.trace.excerpt import Excerpt
from difftest.trace.flows import Flows, Tracer, mixed, moved, used_by
from difftest.trace.shapes import Shape, shapes_in
from difftest.trace.values import Flow, Kind, Line, Shadow, Side, Step, Value, runs_of

JUMPS = "jumps"
Reader = Callable[[Event], int | None]
"""Finds a value in the same step of another input."""
_Sources = Sequence[Value | None]


class CodeSide:
    def __init__(
        self, harness: Harness, state: State, addresses: Addresses, watched: int | None
    ) -> None:
        """`watched` is the address of a wrong byte."""
        self._watched = watched
        self._harness, self._isa, self._addresses = harness, state.code.isa, addresses
        self.listing = CodeListing(harness.image, _functions(harness), addresses)
        self.side = Side([Line("on entry"), *self.listing.lines], [Step(0, 0, [])])
        self.state = CodeState(harness, state, self.side.steps[0])
        self.readers: dict[int, list[tuple[Value, Reader]]] = {}
        """By the number of their event."""
        self.branch: Value | None = None
        """The last that had a choice."""
        self.culprit: Value | None = None
        """What faulted, or the arguments of the first call that the IR does not make."""
        self.masked_off: Value | None = None
        """The mask of the last store that left out the watched byte, unless a later one made it."""
        self._tracers: dict[int, Tracer] = {}
        self._readers: list[tuple[Value, Reader]] = []
        self._unread: set[Value] = set()
        """Those that are shown only if an instruction reads them."""

    def add(self, events: Excerpt[Event]) -> None:
        rows, following = self.listing.rows, 0
        self.side.visits = {0: 1} | {row + 1: events.visits[at] for at, row in rows.items()}
        for number, visit, event in events.kept():
            step = Step(rows.get(event.address, -1) + 1, visit, [], number > following)
            if step.follows_gap:
                self.state.forget(step)
                self.branch = None
            following, self._readers = number + 1, self.readers.setdefault(number, [])
            branch = self.branch
            if event.outside:
                self._call(step, event, event.outside)
            else:
                self._instruction(step, event)
            for value in step.values:
                value.steers += [(branch, 1)] if branch else []
            if step.line or step.values:
                self.side.steps.append(step)
        for name in result_registers(self._harness.program.places):
            self._reveal(self.state.result(name), None)

    def cut(self) -> None:
        """The run goes on, unseen."""
        self.side.is_cut, self.state.shadow = True, Shadow()
        self.state.forget(self.side.steps[-1])

    def _tracer(self, meaning: Meaning) -> Tracer:
        if meaning.instruction.address not in self._tracers:
            loads = [each.value for each in meaning.effects if isinstance(each, Load)]
            roots = [x for each in meaning.effects for x in each if isinstance(x, bv.Term)]
            roots += [*meaning.writes.values(), meaning.jumps, meaning.target]
            tracer = Tracer([*meaning.reads.values(), *loads], roots)
            self._tracers[meaning.instruction.address] = tracer
        return self._tracers[meaning.instruction.address]

    def _instruction(self, step: Step, event: Event) -> None:
        meaning, reads, accesses, _, writes, following = event.executed
        done = {each.effect: each for each in accesses}
        loads = [done.get(each) for each in meaning.effects if isinstance(each, Load)]
        flows = self._tracer(meaning).on([*reads.values(), *(x.bits if x else 0 for x in loads)])
        shapes = shapes_in(self._harness.image.architecture, *meaning.instruction[2:])
        sources = [*(self._read(x, reads[x], shapes) for x in reads), *[None] * len(loads)]
        if following is None:
            self._fault(step, accesses[-1], sources, flows)
            return
        loaded = self._loads(step, [*filter(None, loads)], sources, flows)
        sources[len(reads) :] = [loaded[each.effect] if each else None for each in loads]
        self._stores(step, event.executed, sources, flows)
        for name, term in meaning.writes.items():
            value = self._write(step, name, writes[name], shapes.get(name))
            value.draw_on(sources, flows[term])
            if name not in (*shapes, self._isa.link_register) and value.width <= 64:
                self._unread.add(value)
        self._hide_plain_loads(step, meaning)
        if meaning.jumps.value is None or meaning.target.value is None and not _returns(meaning):
            self.branch = Value(JUMPS, following != meaning.instruction.end, 1, 1)
            self.branch.words[0] = "yes" if self.branch.bits else "no"
            self.branch.draw_on(sources, mixed([*flows[meaning.jumps], *flows[meaning.target]], 1))
            step.values.append(self.branch)

    def _read(self, name: str, bits: int, shapes: dict[str, Shape]) -> Value | None:
        if name == self._isa.stack_pointer:
            return None
        value = self.state.register(name, bits)
        if name in shapes or value.width <= 64:
            self._reveal(value, shapes.get(name))
        return value

    def _reveal(self, value: Value, shape: Shape | None) -> None:
        if value in self._unread:
            self._unread.remove(value)
            value.is_shown = True
            if shape is not None and value.width > 64:
                value.name, value.width = shape.name, shape.width

    def _write(self, step: Step, name: str, bits: int, shape: Shape | None) -> Value:
        if shape is None:
            value = self.state.unnamed(name, bits)
        else:
            value = Value(shape.name, bits, shape.width, shape.lane, shape.is_float)
        if name != self._isa.stack_pointer:
            self.state.registers[name] = value
            step.values.append(value)
            self._readers.append((value, lambda event: event.writes.get(name)))
        return value

    def _memory(
        self, step: Step, run: list[Access], sources: _Sources, flows: Flows | None
    ) -> Value:
        """The bytes of accesses that lie side by side."""
        start = run[0].address
        places = {each.effect: 8 * (each.address - start) for each in run}
        bits = sum(each.bits << 8 * (each.address - start) for each in run)
        value = Value(self._addresses.name(start), bits, sum(_width(each) for each in run))
        if flows is not None:
            used = used_by(flow for each in run for flow in flows[each.effect.address])
            value.steers += [(x, mask) for n, mask in used.items() if (x := sources[n])]
            self._readers.append((value, partial(_gathered, places)))
        step.values.append(value)
        return value

    def _loads(
        self, step: Step, loads: list[Access], sources: _Sources, flows: Flows
    ) -> dict[Effect, Value]:
        """What each gave."""
        found = {}
        for run in _adjacent(loads):
            value = self._memory(step, run, sources, flows)
            value.is_read = True
            self.state.load(run[0].address, value)
            for each in run if len(run) > 1 else ():
                found[each.effect] = part = Value("", each.bits, _width(each), is_shown=False)
                low = 8 * (each.address - run[0].address)
                part.draw_on([value], [Flow.copy(0, low, 0, part.width)])
                step.values.append(part)
            found.setdefault(run[0].effect, value)
        return found

    def _stores(self, step: Step, executed: Executed, sources: _Sources, flows: Flows) -> None:
        return_address = bv.constant(executed.meaning.instruction.end, 64)
        for run in _adjacent(x for x in executed.accesses if not isinstance(x.effect, Load)):
            value = self._memory(step, run, sources, flows)
            for effect, address, _ in run:
                assert not isinstance(effect, Fail)
                own = [*flows[effect.value], *mixed(flows[effect.when], effect.value.width)]
                value.draw_on(sources, moved(own, 8 * (address - run[0].address), 0, value.width))
                value.is_shown = effect.value is not return_address
            self.state.shadow.store(run[0].address, value)
        if any(each.covers(self._watched) for each in executed.accesses):
            self.masked_off = None
        for effect, address, _ in (each for each in executed.masked if each.covers(self._watched)):
            self.masked_off = Value(f"the mask for {self._addresses.name(address)}", 0, 1, 1)
            self.masked_off.draw_on(sources, mixed(flows[effect.when], 1))
            step.values.append(self.masked_off)

    def _hide_plain_loads(self, step: Step, meaning: Meaning) -> None:
        """They would show the same lanes twice, or a return address."""
        loads = [each for each in step.values if each.is_read]
        results = [x for x in step.values if x.is_shown and not {*loads}.isdisjoint(x.sources)]
        if len(loads) == 1 and _returns(meaning):
            loads[0].is_shown = False
        elif len(loads) == len(results) == 1:
            [load], [result] = loads, results
            whole = Flow.copy(result.sources.index(load), 0, 0, load.width)
            if [each for each in result.flows if each.low < result.width] == [whole]:
                load.is_shown, result.origin = False, load.name

    def _fault(self, step: Step, access: Access, sources: _Sources, flows: Flows) -> None:
        effect = access.effect
        if isinstance(effect, Fail) and effect.cause in ("divide", "trap"):
            self.culprit = Value("faults", 1, 1, 1, words={0: effect.cause})
        else:
            name = f"faults at {self._addresses.name(access.address)}"
            self.culprit = Value(name, access.address, 64, 64)
        used = [*flows[effect.address], *flows[effect.when]]
        self.culprit.draw_on(sources, mixed(used, self.culprit.width))
        step.values.append(self.culprit)

    def _call(self, step: Step, event: Event, outside: Outside) -> None:
        """Every bit that it gives is taken to come from every bit of its arguments."""
        name = self.listing.labels.get(outside.address, hex(outside.address))
        passed = Value(f"arguments of {name}", 0, 1, 1, words={0: "…"}, is_shown=False)
        for source, mask in self._arguments(name, outside):
            passed.draw_on([source], (Flow(0, *run, 0, 1, Kind.MIX) for run in runs_of(mask)))
        step.values.append(passed)
        for run in _adjacent(outside.stores):
            self.state.shadow.store(run[0].address, self._memory(step, run, [], None))
        for register, bits in outside.writes.items():
            self._unread.add(self._write(step, register, bits, None))
        for value in step.values[1:]:
            value.draw_on([passed], [Flow(0, 0, 1, 0, max(value.width, 512), Kind.MIX)])
        if self.culprit is None and (outside.is_unexpected or event.executed.next is None):
            self.culprit, passed.is_shown = passed, True

    def _arguments(self, name: str, outside: Outside) -> Iterator[tuple[Value, int]]:
        """A routine's are the registers that it reads before it writes them."""
        known = self._harness.callees.places_at(name)
        pieces = (x for each in known for parts in each.arguments for place in parts for x in place)
        widths = {x.where: x.lanes * x.stride for x in pieces if isinstance(x.where, str)}
        for register in widths if known else (x for x in SLOTS if x in self._isa.views):
            if (whole := self.state.whole(register)) in outside.reads:
                value = self.state.register(whole, outside.reads[whole])
                yield value, ones(widths[register]) if known else ones(value.width) & ~value.garbage


def _functions(harness: Harness) -> dict[str, int]:
    """Text for Keystone has made-up names, for its blocks too."""
    symbols, program = harness.image.symbols, harness.program
    labels = {**program.labels, harness.function.name: program.entry}
    own = symbols if program.file else {x: symbols[y] for x, y in labels.items() if y in symbols}
    return {**harness.callees.addresses, **own}


def _returns(meaning: Meaning) -> bool:
    return "ret" in meaning.instruction.mnemonic


def _width(access: Access) -> int:
    assert not isinstance(access.effect, Fail)
    return access.effect.value.width


def _adjacent(accesses: Iterable[Access]) -> list[list[Access]]:
    """Up to the length of the longest register."""
    runs: list[list[Access]] = []
    for each in accesses:
        follows = runs and runs[-1][-1].address + _width(runs[-1][-1]) // 8 == each.address
        if follows and each.address - runs[-1][0].address < 64:
            runs[-1].append(each)
        else:
            runs.append([each])
    return runs


def _gathered(places: dict[Effect, int], event: Event) -> int | None:
    parts = [each.bits << places[each.effect] for each in event.accesses if each.effect in places]
    return sum(parts) if len(parts) == len(places) else None
