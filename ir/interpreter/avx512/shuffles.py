"""Operations that move lanes, in registers and through memory."""

from __future__ import annotations

from bv.arrays import ones
from ir.interpreter.avx512.expansion import Vector, join, pick
from ir.types import I8


def permute_two(a: Vector, index: Vector, b: Vector) -> Vector:
    return join(a, b).look_up(index)


def compress(a: Vector, rest: Vector, mask: Vector) -> Vector:
    return a.apply("llvm.vector.compress", mask[: a.count], rest)


def expand(a: Vector, rest: Vector, mask: Vector) -> Vector:
    """Each lane takes the one whose number is that of the active lanes below it."""
    mask = mask[: a.count]
    below = a.expansion.constant(a.count, map(ones, range(a.count)))
    ranks = (mask.recut(a.count).repeated(a.count) & below).apply("llvm.ctpop")
    return mask.select(a.look_up(ranks), rest)


def within_fours(a: Vector, control: Vector) -> Vector:
    return a[(n & ~3 | control.immediate >> n % 4 * 2 & 3 for n in range(a.count))]


def shuffle_words(start: int, a: Vector, control: Vector) -> Vector:
    """The four from `start` on, in each 128 bits."""
    lanes = (n + a.count * (n & 4 == start) for n in range(a.count))
    return pick(lanes, a, within_fours(a, control))


def shuffle_floats(a: Vector, b: Vector, control: Vector) -> Vector:
    bits, lanes = control.immediate, range(a.count)
    if a.width == 64:
        return pick((n % 2 * a.count + (n & ~1 | bits >> n & 1) for n in lanes), a, b)
    return pick((n // 2 % 2 * a.count + (n & ~3 | bits >> n % 4 * 2 & 3) for n in lanes), a, b)


def shuffle_blocks(a: Vector, b: Vector, control: Vector) -> Vector:
    """Of 128 bits. The lower half comes from `a`."""
    size = 128 // a.width
    blocks = a.count // size
    chosen = [control.immediate // blocks**n % blocks for n in range(blocks)]
    starts = (size * block + a.count * (2 * n >= blocks) for n, block in enumerate(chosen))
    return pick((start + n for start in starts for n in range(size)), a, b)


def unpack(is_high: bool, a: Vector, b: Vector) -> Vector:
    size = 128 // a.width
    lanes = (n - n % size + (n % size + size * is_high) // 2 for n in range(a.count))
    return pick((lane + n % 2 * a.count for n, lane in enumerate(lanes)), a, b)


def duplicate(parity: int, a: Vector) -> Vector:
    return a[(n & ~1 | parity for n in range(a.count))]


def align_lanes(high: Vector, low: Vector, amount: Vector) -> Vector:
    start = amount.immediate % low.count
    return pick(range(start, start + low.count), low, high)


def _slid_bytes(high: Vector, low: Vector, amount: int) -> Vector:
    def source(lane: int) -> int:
        part, byte = divmod(lane % 16 + amount, 16)
        return min(part, 2) * low.count + lane - lane % 16 + byte

    return pick(map(source, range(low.count)), low, high, low.like(0))


def align_bytes(high: Vector, low: Vector, amount: Vector) -> Vector:
    if amount.immediate >= 32:
        raise ValueError("LLVM then drops the mask, which the instruction does not")
    return _slid_bytes(high, low, amount.immediate)


def shift_bytes(is_left: bool, a: Vector, amount: Vector) -> Vector:
    data, by = a.recut(8), min(amount.immediate, 16)
    zeros = data.like(0)
    return _slid_bytes(data, zeros, 16 - by) if is_left else _slid_bytes(zeros, data, by)


def extract(a: Vector, place: Vector) -> Vector:
    start = place.immediate * a.expansion.count % a.count
    return a[start : start + a.expansion.count]


def insert(a: Vector, part: Vector, place: Vector) -> Vector:
    start = place.immediate * part.count % a.count
    inside = range(start, start + part.count)
    return pick((a.count + n - start if n in inside else n for n in range(a.count)), a, part)


def broadcast(a: Vector) -> Vector:
    return a[:1].resized(a.expansion.width).repeated(a.expansion.count)


def _number(like: Vector, value: int) -> Vector:
    return like.expansion.constant(32, [value])


def _alignment(is_aligned: bool, a: Vector) -> Vector:
    return _number(a, a.width * a.count // 8 if is_aligned else 1)


def load(is_aligned: bool, pointer: Vector, rest: Vector, mask: Vector) -> Vector:
    operands = _alignment(is_aligned, rest), mask[: rest.count], rest
    return pointer.apply("llvm.masked.load", *operands, width=rest.width, count=rest.count)


def store(is_aligned: bool, pointer: Vector, a: Vector, mask: Vector) -> Vector:
    operands = pointer, _alignment(is_aligned, a), mask[: a.count]
    return a.apply("llvm.masked.store", *operands, count=0)


def all_lanes(a: Vector) -> Vector:
    return a.expansion.constant(1, [1] * a.count)


def load_repeated(count: int | None, pointer: Vector) -> Vector:
    """So many lanes, or all, aligned to their size."""
    expansion = pointer.expansion
    zeros = expansion.constant(expansion.width, [0] * (count or expansion.count))
    return load(True, pointer, zeros, all_lanes(zeros)).repeated(expansion.count)


def expanding_load(pointer: Vector, rest: Vector, mask: Vector) -> Vector:
    operands = mask[: rest.count], rest
    return pointer.apply("llvm.masked.expandload", *operands, width=rest.width, count=rest.count)


def compressing_store(pointer: Vector, a: Vector, mask: Vector) -> Vector:
    return a.apply("llvm.masked.compressstore", pointer, mask[: a.count], count=0)


def _addresses(base: Vector, index: Vector, scale: Vector) -> Vector:
    offsets = index.resized(64, is_signed=True) * scale.immediate
    if base.known == 0:
        # With no base, the indices are addresses, and may point into any object.
        return offsets.apply("inttoptr")
    return base.apply("getelementptr", offsets, count=index.count, element_type=I8)


def gather(rest: Vector, base: Vector, index: Vector, mask: Vector, scale: Vector) -> Vector:
    lanes = slice(min(rest.count, index.count))
    operands = _number(rest, 1), mask[lanes], rest[lanes]
    pointers = _addresses(base, index[lanes], scale)
    return pointers.apply("llvm.masked.gather", *operands, width=rest.width)


def scatter(base: Vector, mask: Vector, index: Vector, a: Vector, scale: Vector) -> Vector:
    lanes = slice(min(a.count, index.count))
    operands = _addresses(base, index[lanes], scale), _number(a, 1), mask[lanes]
    return a[lanes].apply("llvm.masked.scatter", *operands, count=0)
