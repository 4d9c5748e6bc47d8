"""The result and the memory that each side leaves, as a last step, and the bits that are wrong."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from bv.arrays import ones, to_bytes
from dag.abi import Place, Places
from difftest.check.compare import JudgedBatch
from difftest.emulator import Batch
from difftest.findings import RunResult
from difftest.trace.code_side import CodeSide
from difftest.trace.ir_side import IrSide, value_of
from difftest.trace.values import Flow, Kind, Line, Marks, Step, Value
from ir.interpreter import Lanes
from ir.printer import quote_name
from ir.types import I8, LaneType, Type, leaves

_ROW_BYTES, _MOST_ROWS = 16, 8


class Ending:
    """A value has the same name on both sides."""

    def __init__(self, judged: JudgedBatch, result: RunResult, ir: IrSide, code: CodeSide) -> None:
        self._judged, self._result, self._ir, self._code = judged, result, ir, code
        for side in (ir.side, code.side):
            side.steps.append(Step(len(side.lines), 0, []))
            side.visits[len(side.lines)] = 1
            side.lines.append(Line("at the end"))
        self.ir_start: Marks = {}
        self.code_start: Marks = {}
        """With `ir_start`, the lane or byte that the mismatch names."""

    def _pair(
        self, name: str, lanes: Lanes, type_: LaneType, numbers: Sequence[int | None]
    ) -> tuple[Value, Value]:
        """What was expected, and what was got. One that does not exist is in no step."""
        expected = value_of(name, lanes, type_)
        bits = sum((each or 0) << lane * expected.lane for lane, each in enumerate(numbers))
        got = Value(name, bits, expected.width, expected.lane, expected.is_float)
        self._ir.side.steps[-1].values += [expected] * (self._result.skipped is None)
        self._code.side.steps[-1].values += [got] * (numbers[0] is not None)
        return expected, got

    def _start_at(self, expected: Value, got: Value, lanes: Lanes, lane: int) -> None:
        """Of a lane that is wide or partly undef, the first word of known bits that differs."""
        unknown = int.from_bytes(to_bytes(lanes.unknown_bits, lanes.width).tobytes(), "little")
        known = got.mask(lane) & ~unknown
        words = (known & ones(64) << lane * got.lane + low for low in range(0, got.lane, 64))
        mask = next((each for each in words if (got.bits ^ expected.bits) & each), got.mask(lane))
        self.ir_start, self.code_start = {expected: mask}, {got: mask}

    def add_result(self, type_: Type, places: Places, batch: Batch) -> None:
        mismatch, parts, first = self._result.mismatch, leaves(type_), 0
        pointer = batch.registers.get(places.result_pointer or "")
        address = 0 if pointer is None else int.from_bytes(pointer[0].tobytes(), "little")
        for number, ((offset, leaf), lanes) in enumerate(zip(parts, self._judged.expected.result)):
            own = self._result.lanes[first : first + lanes.count]
            name = "result" + f".{number}" * (len(parts) > 1)
            expected, got = self._pair(name, lanes, leaf, [each.got for each in own])
            got.wrong = expected.wrong = sum(got.mask(n) for n, x in enumerate(own) if x.wrong)
            expected.draw_on(self._ir.result[number:] or [None], [Flow.copy(0, 0, 0, got.width)])
            if places.result:
                self._collect(got, places.result[number], address)
            else:
                self._code.state.load(address + offset, got)
            if mismatch and mismatch.lane is not None and 0 <= mismatch.lane - first < len(own):
                self._start_at(expected, got, lanes, mismatch.lane - first)
            first += len(own)

    def _collect(self, got: Value, place: Place, address: int) -> None:
        for piece in place:
            if isinstance(piece.where, str):
                source = self._code.state.result(piece.where)
            else:
                source = Value("", 0, piece.bits, is_shown=False)
                self._code.state.load(address + piece.where, source)
                self._code.side.steps[-1].values.insert(0, source)
            width = min(piece.stride, got.lane - piece.shift)
            for lane in range(piece.lanes):
                low = (piece.first_lane + lane) * got.lane + piece.shift
                got.draw_on([source], [Flow.copy(0, lane * piece.stride, low, width)])

    def add_memory(self) -> None:
        """The rows that are wrong, or else some that were written."""
        judged, mismatch = self._judged, self._result.mismatch
        shadows = self._ir.memory.shadow, self._code.state.shadow
        for given, contents, buffer in zip(
            judged.inputs.buffers, judged.expected.memory, self._result.memory
        ):
            named = mismatch.offset if mismatch and mismatch.buffer == buffer.name else None
            for shadow in shadows if named is not None else ():
                shadow.recall(given.address + (named or 0))
            starts = dict.fromkeys(x - x % _ROW_BYTES for x in buffer.wrong or buffer.written)
            for start in islice(starts, _MOST_ROWS):
                row = range(start, min(start + _ROW_BYTES, given.size))
                name = f"@{quote_name(buffer.name)}" + f"+{start}" * bool(start)
                lanes = contents.bytes[row.start : row.stop]
                pair = self._pair(name, lanes, I8, buffer.got[row.start : row.stop])
                for value, shadow in zip(pair, shadows):
                    value.draw_on(*shadow.load(given.address + start, len(row)))
                    value.wrong = sum(value.mask(x - start) for x in buffer.wrong if x in row)
                if named is not None and named in row:
                    self._start_at(*pair, lanes, named - start)
                    masked = Flow(0, 0, 1, 8 * (named - start), 8, Kind.MIX)
                    pair[1].draw_on([self._code.masked_off], [masked])
