"""The claim that machine code does only what its IR allows."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import islice

import bv
from bv import TRUE, Term
from bv.solver import Facts, Solver
from dag.abi import Piece, Places
from difftest.emulator import PAGE
from difftest.emulator.layout import STACK
from difftest.isa import instruction_set
from difftest.program import Program
from difftest.prove import effects, passing
from difftest.prove.addresses import Spellings
from difftest.prove.behaviour import Datum, Obligation, Unproved
from difftest.prove.claim import Claim
from difftest.prove.ir import meaning
from difftest.prove.machine.execution import RETURN_ADDRESS, Code, Execution
from difftest.prove.machine.frames import Area, Misplaced
from difftest.prove.machine.state import Record, State
from difftest.prove.memory import Memory
from difftest.prove.separation import Separation
from difftest.prove.settling import blaming, open_gap
from difftest.prove.statics import Static, Statics, variables_of
from difftest.prove.unseen import unseen
from difftest.prove.witnesses import without_choices
from ir.interpreter import Interpreter
from ir.types import alignment, allocation_size, element_of, leaves
from ir.values import Block

_MOST_REALIGNMENT = 128
_LOOP = "a loop in the machine code has no small fixed trip count"


def claim_of(interpreter: Interpreter, program: Program, code: Code, solver: Solver) -> Claim:
    comparison = _Comparison(interpreter, program, code, solver, separates=True)
    claim = comparison.claim()
    if comparison.is_separate():
        return claim
    return _Comparison(interpreter, program, code, solver, separates=False).claim()


class _Comparison:
    def __init__(
        self,
        interpreter: Interpreter,
        program: Program,
        code: Code,
        solver: Solver,
        separates: bool,
    ) -> None:
        self._function = function = interpreter.function
        self._places, self._code, self._solver = program.places, code, solver
        if program.places.copies:
            raise Unproved("a byval argument is not modelled")
        image = code.image
        self._isa = instruction_set(image.architecture, image.has_avx512)
        own = Static("", image.address, image.code + image.data, True, False, PAGE)
        self._statics = Statics([*variables_of(interpreter), own])
        self._arguments = [
            passing.unknown_datum(f"argument {number}", each.type)
            for number, each in enumerate(function.arguments, 1)
        ]
        self._separation = Separation.of(function, self._arguments) if separates else Separation()
        self._memory = self._new_memory()
        self._source = source = meaning(
            function, self._arguments, self._memory, interpreter.addresses, program.semantics
        )
        self._facts = Facts(without_choices(~source.undefined & ~source.unmodelled, source.choices))
        self._sure = Facts(without_choices(~source.undefined, source.choices))
        self._spellings = Spellings(self._memory.accesses, solver, self._facts)

    def _new_memory(self) -> Memory:
        budget = self._solver.budget
        return Memory(partial(self._statics.byte, budget), True, self._separation, budget)

    def is_separate(self) -> bool:
        return self._separation.holds(self._sure, self._solver)

    def claim(self) -> Claim:
        source = self._source
        # These may matter on any input, and yet every input is to be searched for a fault.
        gaps = [(x, bv.variable("it matters", 1)) for x in islice(unseen(self._function), 1)]
        gaps += source.gaps.items()
        gap = open_gap(gaps, ~source.undefined, source.choices, self._solver)
        with blaming(gap):
            runs = self._runs()
        reaching = dict[Block | int, Term](source.blocks.items())
        reaching |= {at: bv.any_of(paths) for at, paths in runs[0][0].paths.items()}
        return Claim(
            self._arguments,
            self._memory.accesses,
            self._statics,
            source.choices,
            ~source.undefined,
            list(dict.fromkeys(each for _, obligations in runs for each in obligations)),
            [*gaps, *((_LOOP, execution.unfinished) for execution, _ in runs)],
            reaching,
        )

    def _runs(self) -> list[tuple[Execution, list[Obligation]]]:
        """Code that aligns its frame is followed once for each way in which that can turn out."""
        promised = known = _stack_alignment(self._places)
        while known <= _MOST_REALIGNMENT:
            try:
                return [self._run(Area("stack", known, x)) for x in range(0, known, promised)]
            except Misplaced:
                known *= 2
        raise Unproved("an address on the stack is not understood")

    def _run(self, stack: Area) -> tuple[Execution, list[Obligation]]:
        """The stack arguments start at offset 0."""
        places, result_type = self._places, self._function.signature.result
        areas, room = {stack: range(-len(STACK) // 2, places.stack_bytes)}, None
        if places.result_pointer is not None:
            size = places.result_bytes or allocation_size(result_type)
            room = Area("result", min(alignment(result_type), size & -size))
            areas[room] = range(size)
        memory = self._new_memory()
        record = Record(memory, self._statics, stack, areas, self._spellings.respelled)
        state = self._entry(record, room)
        before, execution = dict(state.registers), Execution(self._code, self._solver, self._facts)
        execution.run(state)
        found = [] if execution.returned is None else self._exit(execution.returned, before, room)
        found += effects.content_obligations(self._memory, memory)
        trapped = self._source.trapped
        return execution, [
            Obligation("whether it traps", TRUE, trapped, record.trapped),
            *record.obligations,
            *effects.access_obligations(
                self._memory.accesses, memory.accesses, self._statics, memory.budget
            ),
            *effects.alignment_obligations(self._memory.accesses, record.aligned, self._statics),
            *(each._replace(when=each.when & ~trapped) for each in found),
        ]

    def _entry(self, record: Record, room: Area | None) -> State:
        isa, stack = self._isa, record.stack
        registers = {name: bv.variable(name, width) for name, width in isa.registers.items()}
        state = State(record, registers, self._code.entry)
        for places, datum in zip(self._places.arguments, self._arguments, strict=True):
            for place, lanes in zip(places, datum, strict=True):
                for piece in place:
                    if isinstance(piece.where, str):
                        whole = isa.views[piece.where][0]
                        registers[whole] = passing.packed(piece, lanes, registers[whole])
                    else:
                        garbage = record.garbage(-(-piece.bits // 8) * 8)
                        state.write(stack, piece.where, passing.packed(piece, lanes, garbage))
        if room is not None and self._places.result_pointer is not None:
            registers[self._places.result_pointer] = room.origin
        registers[isa.stack_pointer] = stack.origin
        if isa.link_register is None:
            registers[isa.stack_pointer] -= 8
            state.write(stack, -8, RETURN_ADDRESS)
        else:
            registers[isa.link_register] = RETURN_ADDRESS
        state.floor = -8 * (isa.link_register is None)
        return state

    def _exit(self, state: State, before: dict[str, Term], room: Area | None) -> list[Obligation]:
        isa, after = self._isa, state.registers
        kept = [(isa.stack_pointer, state.record.stack.origin, after[isa.stack_pointer])]
        for name in isa.callee_saved:
            whole, width = isa.views[name]
            kept.append((name, before[whole][:width], after[whole][:width]))
        if (pointer := self._code.returned_pointer) is not None:
            kept.append(("rax", before[pointer], after["rax"]))
        return [
            *self._result(state, room, self._source.result),
            *(Obligation(f"what is left in {name}", TRUE, a, b) for name, a, b in kept),
        ]

    def _result(self, state: State, room: Area | None, expected: Datum) -> Iterator[Obligation]:
        first, types = 0, leaves(self._function.signature.result)
        for number, ((offset, leaf), lanes) in enumerate(zip(types, expected, strict=True)):
            if self._places.result or room is None:
                place = self._places.result[number]
            else:
                width = element_of(leaf).bits
                place = (Piece(offset, width * len(lanes), 0, len(lanes), width),)
            contents = partial(self._contents, state, room)
            yield from passing.result_obligations(place, lanes, first, contents)
            first += len(lanes)

    def _contents(self, state: State, room: Area | None, piece: Piece) -> Term:
        if isinstance(piece.where, int):
            assert room is not None
            return state.read(room, piece.where, -(-piece.lanes * piece.stride // 8))
        if piece.is_x87:
            raise Unproved("a result on the x87 stack is not modelled")
        return state.registers[self._isa.views[piece.where][0]]


def _stack_alignment(places: Places) -> int:
    """A vector on the stack has to be aligned by the caller."""
    pieces = (piece for argument in places.arguments for place in argument for piece in place)
    return max([16, *(each.bits // 8 for each in pieces if isinstance(each.where, int))])
