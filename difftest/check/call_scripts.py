"""Writes the interpreter's calls as scripts for the emulator's player, and reads how they went."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bv.arrays import Array, dtype_of, sign_bit, spread
from bv.ieee import FORMATS
from dag.abi import Piece, Place, Places
from difftest.check.callees import Callees
from difftest.check.convention import known_bytes
from difftest.emulator import Bytes, player
from difftest.emulator.layout import SCRIPT
from difftest.findings import Mismatch
from difftest.inputs.interesting_values import random_bytes
from ir.interpreter import Lanes, floats, library, vectors
from ir.interpreter.calls import Call, MathCall, Window
from ir.interpreter.context import rows_of
from ir.interpreter.lanes import EITHER, NAN
from ir.interpreter.memory import windows
from ir.printer import quote_name

_PAYLOAD = 16
_LAG = 16
"""A compiler may put calls in another order, so the search for one begins this far back."""
_LAST = 1 << 40


class _Entry:
    """One entry for each of some inputs, built an operation at a time."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._columns = [np.zeros((count, player.ENTRY_HEAD), np.uint8)]

    def _operation(
        self, kind: int, pointer: int, offsets: Array, sizes: Array, data: Bytes
    ) -> None:
        head = np.empty((self._count, 2), np.int64)
        length = player.OPERATION_HEAD + data.shape[1]
        head[:, 0] = kind | length << 8 | pointer << 16 | np.asarray(sizes, np.int64) << 32
        head[:, 1] = offsets
        self._columns += [head.view(np.uint8), np.broadcast_to(data, (self._count, data.shape[1]))]

    def check(
        self, pointer: int, offsets: Array, data: Bytes, mask: Bytes, sizes: Array = None
    ) -> None:
        pairs = np.stack(np.broadcast_arrays(data, mask), axis=2).reshape(len(data), -1)
        size = data.shape[1] if sizes is None else sizes
        self._operation(player.CHECK, pointer, offsets, size, pairs)

    def write(self, pointer: int, offsets: Array, data: Bytes, sizes: Array = None) -> None:
        self._operation(
            player.WRITE, pointer, offsets, data.shape[1] if sizes is None else sizes, data
        )

    def check_state(self, offset: int, words: Array, mask: int = 255) -> None:
        data = np.ascontiguousarray(np.broadcast_to(words, (self._count, words.shape[1]))).view(
            np.uint8
        )
        self.check(player.NULL, SCRIPT + offset, data, np.full((1, 1), mask, np.uint8))

    def check_argument(self, place: Place, leaf: Lanes) -> None:
        for piece in place:
            data, mask = known_bytes(piece, leaf)
            if isinstance(piece.where, str):
                self.check(player.NULL, SCRIPT + player.SLOTS[piece.where], data, mask)
            else:
                self.check(player.STACK_POINTER, piece.where, data, mask)

    def give(self, place: Place, leaf: Lanes) -> None:
        for piece in place:
            data, mask = known_bytes(piece, Lanes(leaf.width, leaf.bits))
            data = data & mask | ~mask & np.uint8(0xA5)
            address = SCRIPT + player.RESULTS + _slot(piece)
            for start in range(0, data.shape[1], _PAYLOAD):
                self.write(player.NULL, address + start, data[:, start : start + _PAYLOAD])

    def finished(self) -> Bytes:
        return np.hstack([*self._columns, np.zeros((self._count, 1), np.uint8)])


class _Entries(NamedTuple):
    """Arrays have an element or a row for each entry."""

    data: Bytes
    inputs: Array
    order: Array
    identity: Array
    call: Call | None
    """None for a function of libm."""
    is_required: bool


def _one_value(value: Lanes) -> Lanes:
    """Or else any quiet NaN. An entry for several numbers would catch the calls of others."""
    is_nan = value.marked(NAN) & ~value.marked(EITHER)
    if not is_nan.any():
        return Lanes(value.width, value.bits)
    lanes, quiet = spread(is_nan, value.width), FORMATS[value.width].quiet
    unknown = lanes & (sign_bit(value.width) | quiet - 1)
    return Lanes(value.width, value.bits | lanes & quiet, unknown, is_nan * NAN)


def _slot(piece: Piece) -> int:
    assert isinstance(piece.where, str)
    return player.SLOTS[piece.where]


class Script:
    """For these rows of a batch. Arrays here have an element for each of those."""

    def __init__(
        self, callees: Callees, calls: Sequence[Call | MathCall], rows: Array, count: int, seed: int
    ) -> None:
        self._callees, self._count = callees, len(rows)
        self._positions = np.full(count, -1)
        self._positions[rows] = np.arange(len(rows))
        self._groups: list[_Entries] = []
        by_name: dict[tuple[str, int], list[tuple[int, MathCall]]] = {}
        for order, call in enumerate(calls):
            if isinstance(call, MathCall):
                by_name.setdefault((call.name, call.result.width), []).append((order, call))
            elif len(call.inputs):
                self._add(self._unknown(call, order))
        for (name, width), some in by_name.items():
            for group in self._math(name, width, some):
                self._add(group)
        self._lay_out(seed)

    def _add(self, group: _Entries) -> None:
        positions = self._positions[group.inputs]
        kept = positions >= 0
        arrays = group.data[kept], positions[kept], group.order[kept], group.identity[kept]
        self._groups.append(_Entries(*arrays, group.call, group.is_required))

    def _start(
        self, symbol: str, places: Places, arguments: Sequence[Sequence[Lanes]], count: int
    ) -> _Entry:
        entry = _Entry(count)
        # A stack argument or a pointer can be trusted only once the callee is known.
        entry.check_state(
            player.CALLEE, np.array([[self._callees.numbers.get(symbol, 0)]], np.uint16)
        )
        for parts, leaves in zip(places.arguments, arguments):
            for place, leaf in zip(parts, leaves):
                entry.check_argument(place, leaf)
        return entry

    def _unknown(self, call: Call, order: int) -> _Entries:
        places, count = self._callees.places[call.instruction], len(call.inputs)
        entry = self._start(self._callees.symbol(call.instruction), places, call.arguments, count)

        def pointer(window: Window) -> int:
            return (
                player.NULL
                if window.argument is None
                else _slot(places.arguments[window.argument][0][0])
            )

        if call.place is not None:
            entry.check_state(player.PLACE, call.place.astype(np.uint32)[:, None])
        entry.check_state(player.STACK_POINTER, np.zeros((1, 1), np.uint8), 15)
        for each in call.seen:
            entry.check(
                pointer(each), each.offsets, each.data.bits, ~each.data.unknown_bits, each.sizes
            )
        for each in call.clobbered:
            entry.write(pointer(each), each.offsets, each.data.bits, each.sizes)
        if call.is_ordered:
            assert call.place is not None
            following = (call.place + 1).astype(np.uint32)[:, None]
            entry.write(player.NULL, SCRIPT + player.PLACE, following.view(np.uint8))
        for place, leaf in zip(places.result, call.result):
            entry.give(place, leaf)
        if (returned := self._callees.returned_pointer(call.instruction)) is not None:
            entry.give((Piece("rax", 64, 0, 1, 64),), call.arguments[returned][0])
        return _Entries(
            entry.finished(),
            call.inputs,
            np.full(count, order),
            call.identity,
            call,
            call.is_required,
        )

    def _math(self, name: str, width: int, calls: list[tuple[int, MathCall]]) -> Iterator[_Entries]:
        """An entry for each lane, and others for the calls that LLVM may make in its place."""

        def flat(values: Sequence[Lanes]) -> Lanes:
            return vectors.stack(*(x.moved(lambda plane: plane.reshape(-1, 1)) for x in values))

        inputs = np.concatenate([x.inputs.repeat(x.result.count) for _, x in calls])
        order = np.concatenate([np.full(x.result.bits.size, number) for number, x in calls])
        arguments = [_one_value(flat(each)) for each in zip(*(call.arguments for _, call in calls))]
        result, x = flat([call.result for _, call in calls]), arguments[0]
        family = "sincos" if name in ("sin", "cos") else name
        identity = np.full(
            len(inputs), int.from_bytes(family.encode()[:8]) * width % 2**64, np.uint64
        )
        for each in arguments:
            bits = each.least[:, 0] & ~dtype_of(width).type(
                sign_bit(width) * (name in library.SYMMETRIC)
            )
            identity = (identity ^ bits) * 0x9E37_79B9_7F4A_7C15

        def entries(
            name: str, arguments: list[Lanes], results: list[Lanes], later: int
        ) -> _Entries:
            places = self._callees.math_places(name, width)
            entry = self._start(
                library.symbol_of(name, width), places, [[x] for x in arguments], len(inputs)
            )
            for (place,), each in zip(places.arguments[len(arguments) :], results):
                entry.write(_slot(place[0]), 0, vectors.as_bytes(each).bits)
            for place in places.result:
                entry.give(place, results[0])
            return _Entries(entry.finished(), inputs, order + later, identity, None, True)

        def value(name: str, of: Lanes) -> Lanes:
            with np.errstate(all="ignore"):
                return floats.compute(lambda number: library.approximate(name, number), of)

        yield entries(name, arguments, [result], 0)
        if family == "sincos" and library.symbol_of(family, width) in self._callees.numbers:
            yield entries(family, [x], [value("sin", x), value("cos", x)], 0)
        if name in library.SYMMETRIC:
            yield entries(name, [floats.negate(x)], [value(name, floats.negate(x))], _LAST)

    def _lay_out(self, seed: int) -> None:
        groups = self._groups
        sizes = [len(each.inputs) for each in groups]

        def joined(arrays: Sequence[Array], dtype: type) -> Array:
            parts = (np.broadcast_to(array, size) for array, size in zip(arrays, sizes))
            return np.concatenate([np.zeros(0, dtype), *parts]).astype(dtype)

        self._inputs = joined([each.inputs for each in groups], np.int64)
        self._order = joined([each.order for each in groups], np.int64)
        self._group = joined(range(len(groups)), np.int64)
        self._identity = joined([each.identity for each in groups], np.uint64)
        self._is_required = joined([each.is_required for each in groups], bool)
        self._is_math = joined([each.call is None for each in groups], bool)
        is_ordered = joined([bool(x.call and x.call.is_ordered) for x in groups], bool)
        ranking = np.lexsort((self._order, self._inputs))
        lengths = joined([each.data.shape[1] for each in groups], np.int64)[ranking]
        self.entries = np.bincount(self._inputs, minlength=self._count)
        first = (self.entries.cumsum() - self.entries)[self._inputs[ranking]]
        starts = lengths.cumsum() - lengths
        offsets, ranks = player.STATE_BYTES + starts - starts[first], np.arange(len(ranking))
        following = np.where(
            ranks + 1 - first < self.entries[self._inputs[ranking]], ranks + 1, first
        )
        resumed = np.where(is_ordered[ranking], following, np.maximum(ranks - _LAG, first))
        heads, self._offsets = np.zeros((len(ranks), 2), np.uint32), np.zeros(len(ranks), np.int64)
        heads[ranking], self._offsets[ranking] = (
            np.stack([offsets[following], offsets[resumed]], 1),
            offsets,
        )

        width = int((offsets + lengths).max(initial=player.STATE_BYTES))
        self.data: Bytes = np.zeros((self._count, width), np.uint8)
        garbage = random_bytes(np.random.default_rng(seed), 1, player.STATE_BYTES - player.RESULTS)
        self.data[:, player.RESULTS : player.STATE_BYTES] = garbage
        state = np.stack([np.full(self._count, player.STATE_BYTES), self.entries], 1).astype(
            np.uint32
        )
        self.data[:, player.CURSOR : player.ENTRIES + 4] = state.view(np.uint8)
        for group, size, stop in zip(groups, sizes, np.cumsum(sizes)):
            if size:
                own = slice(stop - size, stop)
                group.data[:, :8] = heads[own].view(np.uint8)
                windows(self.data, group.data.shape[1])[group.inputs, self._offsets[own]] = (
                    group.data
                )

    def most_steps(self, calls: int) -> int:
        """A bound on the player's backward branches for one input, of so many calls at most."""
        entries = int(self.entries.max())
        made = (each.call for each in self._groups if each.call)
        written = sum(int(each.sizes.max(initial=0)) for call in made for each in call.clobbered)
        return (entries + calls + 16) * (16 * entries + 1024) + 2 * written

    def played(self, after: Bytes, has_returned: Array) -> Played:
        """Nothing is known of an input that did not return."""
        was_played = after[self._inputs, self._offsets + player.PLAYED] != 0
        keys = self._identity * 0xD6E8_FEB8_6659_FD93 + self._inputs.astype(np.uint64)
        is_missing = self._is_required & ~np.isin(keys, keys[was_played])

        def any_of(mask: Array) -> Array:
            return np.bincount(self._inputs[mask], minlength=self._count) != 0

        strayed = after[:, player.STRAYED]
        counted = np.bincount(
            self._inputs[self._is_required & ~self._is_math], minlength=self._count
        )
        return Played(
            has_returned
            & (any_of(is_missing & ~self._is_math) | (strayed & player.IS_ORDERED != 0)),
            any_of(is_missing & self._is_math) | (strayed & player.IS_MATH != 0) | ~has_returned,
            counted,
            lambda index: self._explain(index, after[index], is_missing & ~self._is_math),
        )

    def _explain(self, index: int, state: Bytes, is_missing: Array) -> Mismatch:
        missed = state[player.MISSED : player.RESULTS]
        number = int(missed[player.CALLEE : player.CALLEE + 2].view(np.uint16)[0])
        made = next((name for name, each in self._callees.numbers.items() if each == number), None)
        candidates = (is_missing & (self._inputs == index)).nonzero()[0]
        if not len(candidates):
            return Mismatch(
                "call", f"the machine code calls @{quote_name(made or '')}, and the IR does not"
            )
        call = self._groups[self._group[candidates[self._order[candidates].argmin()]]].call
        assert call is not None
        symbol, location = self._callees.symbol(call.instruction), call.instruction.location
        wanted = f"@{quote_name(symbol)}" + (f" (line {location.line})" if location else "")
        if made is None:
            return Mismatch("call", f"the machine code does not make the IR's call to {wanted}")
        if made != symbol:
            return Mismatch(
                "call", f"the machine code calls @{quote_name(made)}, where the IR calls {wanted}"
            )
        row = (self._positions[call.inputs] == index).nonzero()[0]
        places = self._callees.places[call.instruction]
        for position, (parts, leaves) in enumerate(zip(places.arguments, call.arguments), 1):
            for piece, leaf in ((x, leaf) for place, leaf in zip(parts, leaves) for x in place):
                data, mask = (each[0] for each in known_bytes(piece, rows_of(leaf, row)))
                held = missed[_slot(piece) :][: len(data)] if isinstance(piece.where, str) else data
                if ((held ^ data) & mask).any():
                    expected, got = (
                        int.from_bytes((x & mask).tobytes(), "little") for x in (data, held)
                    )
                    reason = f"argument {position} of the call to {wanted} is wrong"
                    return Mismatch("call", reason, expected=expected, got=got)
        if missed[player.STACK_POINTER] % 16:
            return Mismatch("call", f"the stack is misaligned at the call to {wanted}")
        stack = ", or an argument on the stack," * bool(places.stack_bytes)
        return Mismatch("call", f"memory{stack} differs at the call to {wanted}")


class Played(NamedTuple):
    wrong: Array
    strayed: Array
    """The inputs for which the machine code did not make just the IR's calls to libm."""
    calls: Array
    """How many each had to make."""
    explain: Callable[[int], Mismatch]
