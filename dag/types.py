"""The types of DAG values. They are interned, so `is` compares them."""

from __future__ import annotations

from functools import cache


class ValueType:
    """A row of integer or floating-point lanes, or something with no bits, such as a chain."""

    def __init__(self, name: str, is_float: bool, bits: int, lanes: int | None) -> None:
        self.name = name
        self.is_float = is_float
        self.is_vector = lanes is not None
        self.bits = bits
        self.lanes = lanes or 1
        self.size = bits * self.lanes
        self.lane_mask = (1 << bits) - 1
        self.mask = (1 << self.size) - 1
        self.bytes = (self.size + 7) // 8
        self.has_regular_lanes = bits >= 8 and is_power_of_two(bits)
        self._lowest_bits = bits and self.mask // self.lane_mask

    def __repr__(self) -> str:
        return self.name

    @property
    def sign_bit(self) -> int:
        return 1 << (self.bits - 1)

    @property
    def scalar(self) -> ValueType:
        return value_type(self.is_float, self.bits, None)

    @property
    def integer(self) -> ValueType:
        return self.with_bits(self.bits)

    def with_bits(self, bits: int, is_float: bool = False) -> ValueType:
        """The same shape, with other lanes."""
        return value_type(is_float, bits, self.lanes if self.is_vector else None)

    def with_lanes(self, lanes: int) -> ValueType:
        return value_type(self.is_float, self.bits, lanes)

    def with_size(self, size: int) -> ValueType:
        return self.with_lanes(size // self.bits)

    def recut(self, bits: int, is_float: bool = False) -> ValueType:
        """A vector of the same size, cut into other lanes."""
        return value_type(is_float, bits, self.size // bits)

    def repeat(self, lane: int) -> int:
        """The bits of a value that holds `lane` in every lane."""
        return (lane & self.lane_mask) * self._lowest_bits

    def split(self, value: int) -> list[int]:
        if not value:
            return [0] * self.lanes
        mask = self.lane_mask
        return [value >> shift & mask for shift in range(0, self.size, self.bits)]

    def join(self, lanes: list[int]) -> int:
        value = 0
        for lane in reversed(lanes):
            value = value << self.bits | lane & self.lane_mask
        return value


@cache
def value_type(is_float: bool, bits: int, lanes: int | None) -> ValueType:
    name = f"{'f' if is_float else 'i'}{bits}"
    return ValueType(name if lanes is None else f"v{lanes}{name}", is_float, bits, lanes)


def integer(bits: int) -> ValueType:
    return value_type(False, bits, None)


def signed(value: int, bits: int) -> int:
    return value - (value >> (bits - 1) << bits)


def ones(bits: int) -> int:
    return (1 << bits) - 1


def is_power_of_two(value: int) -> bool:
    return value > 0 and value & (value - 1) == 0


def next_power_of_two(value: int) -> int:
    return 1 << (value - 1).bit_length()


CHAIN = ValueType("ch", False, 0, None)
FLAGS = ValueType("flags", False, 8, None)
"""The processor's condition flags. A target says what its bits mean."""
i1, i8, i16, i32, i64 = map(integer, (1, 8, 16, 32, 64))
f32, f64 = value_type(True, 32, None), value_type(True, 64, None)
