"""Which outside functions the checker can stand in for, and how the machine code calls them."""

from __future__ import annotations

from collections.abc import Sequence

from dag.abi import Places
from difftest.emulator import player
from difftest.emulator.layout import IMAGE
from difftest.emulator.registers import AVX512
from difftest.emulator.runtime import routine
from difftest.program import Program, is_settled
from ir.interpreter import Interpreter, library
from ir.interpreter.effects import READ, WRITE, effects_of
from ir.interpreter.outside import can_be_modelled
from ir.types import FunctionType, leaves
from ir.values import Attributes, Function, Instruction


class Callees:
    def __init__(
        self, program: Program, interpreter: Interpreter, has_avx512: bool = False
    ) -> None:
        self._program, calls = program, interpreter.outside_calls
        self.places: dict[Instruction, Places] = {}
        self.numbers: dict[str, int] = {}
        """By symbol, for the player."""
        self.names: frozenset[str] = frozenset()
        """Those in IR, libm's aside."""
        self.has_math = any(library.math_function(_callee(call)) for call in calls)
        if calls and program.convention is not None:
            self._choose(calls)
        pieces = (
            piece
            for each in self.places.values()
            for parts in (*each.arguments, each.result)
            for place in parts
            for piece in place
        )
        wheres = {piece.where for piece in pieces}
        width = max(x for x in AVX512.prefixes if x == 16 or wheres & {*AVX512.names(x)})
        width = AVX512.width if has_avx512 else width
        self.code, self.addresses = player.player(program.architecture, self.numbers, width)
        self.has_routines = bool(interpreter.library_calls)
        # The linker supplies an object with these by itself.
        for name in dict.fromkeys(
            map(self.symbol, [] if program.file else interpreter.library_calls)
        ):
            self.addresses[name] = IMAGE.start + len(self.code)
            self.code += routine(program.architecture, name) or b""

    def _choose(self, calls: Sequence[Instruction]) -> None:
        program, sites = self._program, dict[str, list[Instruction]]()
        symbols = program.file.symbols if program.file else []
        defined = {each.name for each in symbols if each.section is not None}
        for call in calls:
            sites.setdefault(_callee(call).name, []).append(call)
        for name, some in sites.items():
            if name not in program.labels or program.labels[name] in defined:
                continue
            places = {call: self._places(call) for call in some}
            if all(can_be_modelled(x) and _is_usual(x, places[x]) for x in some):
                self.places |= places
                self.names |= {name}
                effects = (effects_of(_callee(x).attributes, x.attributes) for x in some)
                is_ordered = all(each.inaccessible == READ | WRITE for each in effects)
                self._number(name, player.IS_ORDERED * is_ordered)
        for name in sorted(library.SYMBOLS & {*(each.name for each in symbols), *sites} - defined):
            self._number(name, player.IS_MATH)

    def _number(self, name: str, kind: int) -> None:
        self.numbers[name] = 4 * (len(self.numbers) + 1) | kind

    def _places(self, call: Instruction) -> Places:
        callee, convention = _callee(call), self._program.convention
        assert convention is not None
        types = tuple(each.type for each in call.operands)
        signature = FunctionType(call.type, types, callee.signature.variadic)
        return convention(signature, _attributes(call), callee.result_attributes | call.attributes)

    def math_places(self, name: str, width: int) -> Places:
        signature, convention = library.signature_of(name, width), self._program.convention
        assert convention is not None
        return convention(signature, [{}] * len(signature.parameters), {})

    def places_at(self, symbol: str) -> list[Places]:
        """Of the calls that the player takes under this name."""
        found = [each for call, each in self.places.items() if self.symbol(call) == symbol]
        forms = ((x, width) for x in (*library.APPROXIMATE, "sincos") for width in (32, 64))
        return found or [self.math_places(*x) for x in forms if library.symbol_of(*x) == symbol]

    def symbol(self, call: Instruction) -> str:
        return _callee(call).name

    def returned_pointer(self, call: Instruction) -> int | None:
        """The argument that an x86 callee gives back in rax."""
        found = (n for n, each in enumerate(_attributes(call)) if "sret" in each)
        return next(found, None) if self._program.architecture == "x86-64" else None


def _callee(call: Instruction) -> Function:
    assert isinstance(call.callee, Function)
    return call.callee


def _attributes(call: Instruction) -> list[Attributes]:
    declared = [each.attributes for each in _callee(call).arguments] + [{}] * len(call.operands)
    return [own | given for own, given in zip(declared, call.argument_attributes)]


def _is_usual(call: Instruction, places: Places) -> bool:
    """Whether every compiler passes these types alike, and the result comes in registers."""
    parts = [leaf for each in (call, *call.operands) for _, leaf in leaves(each.type)]
    in_registers = all(piece.where in player.SLOTS for place in places.result for piece in place)
    return all(map(is_settled, parts)) and in_registers and places.result_pointer is None
