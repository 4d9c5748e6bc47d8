"""The integer, shuffle and memory intrinsics of SSE to AVX2."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial

import numpy as np

from bv.arrays import Array, ones
from ir.interpreter import accesses, bit_fields, idioms, integers, vectors
from ir.interpreter.context import Context, Operation, immediate, nothing, pure
from ir.interpreter.idioms import field, formula, masked, sign_of
from ir.interpreter.lanes import UNDEF, Lanes, opaque


def by_halves(function: Callable[..., Lanes], *operands: Lanes) -> Lanes:
    """A 256-bit instruction works on each 128 bits apart."""
    step = 128 // operands[0].width
    starts = range(0, operands[0].count, step)
    return vectors.join(*(function(*(x[at : at + step] for x in operands)) for at in starts))


def horizontal(combine: Callable[[Lanes, Lanes], Lanes]) -> Operation:
    return pure(by_halves, partial(idioms.pairwise, combine))


def _pack(clamp: str) -> Operation:
    def narrow(a: Lanes, b: Lanes) -> Lanes:
        both = vectors.join(a, b)
        return integers.formula(operator.pos, both, signs="s", width=a.width // 2, clamp=clamp)

    return pure(by_halves, narrow)


def _shift(name: str, a: Lanes, count: Lanes) -> Lanes:
    """A count past the width shifts everything out."""
    count = vectors.splat(count, a.count)
    beyond = integers.compare("uge", count, count.like(a.width))
    amount = masked(integers.resize(count, a.width), a.width - 1)
    emptied = integers.shift(name, a, a.like(a.width - 1)) if name == "ashr" else a.like(0)
    return vectors.select(beyond, emptied, integers.shift(name, a, amount))


def _shifts(mnemonic: str, name: str, sizes: str) -> dict[str, Operation]:
    variable = "{d,d.256}" if name == "ashr" else "{d,q}{,.256}"
    return {
        f"{{sse2,avx2}}.{mnemonic}i.{sizes} avx2.{mnemonic}v.{variable}": pure(_shift, name),
        f"{{sse2,avx2}}.{mnemonic}.{sizes}": lambda at, a, n: _shift(name, a, _low_quad(n)),
    }


def _low_quad(value: Lanes) -> Lanes:
    return vectors.bitcast(value, 64)[:1]


def _multiply_add_words(a: Lanes, b: Lanes) -> Lanes:
    return integers.add(*vectors.deinterleave(idioms.products(a, b, 32, "ss")))


def _multiply_add_bytes(a: Lanes, b: Lanes) -> Lanes:
    return integers.saturating("add", True, *vectors.deinterleave(idioms.products(a, b, 16, "us")))


def _sums_of_distances(a: Lanes, b: Lanes, group: int, width: int) -> Lanes:
    distances = integers.formula(lambda x, y: abs(x - y), a, b, signs="u")
    return idioms.widened_sums(distances, group, width, is_signed=False)


def _sliding_distances(a: Lanes, b: Lanes, control: Lanes) -> Lanes:
    lane = np.arange(2 * a.count)
    half, window, byte = lane // 32, lane // 4 % 8, lane % 4
    choice = immediate(control) >> (3 * half)
    left, right = 16 * half + (choice & 4) + window + byte, 16 * half + (choice & 3) * 4 + byte
    return _sums_of_distances(a[left], b[right], 4, 16)


def _minimum_and_position(a: Lanes) -> Lanes:
    keys = integers.move_bits(32, lambda bits: bits.astype(np.uint32) << 16, a)
    keys = integers.or_(keys, Lanes.of(32, np.tile(np.arange(8), (len(a.bits), 1))))
    least = vectors.fold(partial(integers.extreme, "umin"), keys)
    return vectors.zero_padded(vectors.bitcast(least, 16)[::-1], 8)


def _shuffle_bytes(a: Lanes, control: Lanes) -> Lanes:
    picked = by_halves(vectors.look_up, a, masked(control, 15))
    return vectors.select(sign_of(control), a.like(0), picked)


def _permute_within_halves(a: Lanes, control: Lanes) -> Lanes:
    index = field(control, 0, 2) if a.width == 32 else field(control, 1, 1)
    return by_halves(vectors.look_up, a, index)


def _insert_float(a: Lanes, b: Lanes, control: Lanes) -> Lanes:
    bits = immediate(control)
    inserted = vectors.replace_lanes(a, b[[bits >> 6]], bits >> 4 & 3)
    return vectors.where(lanes_named_by(bits, 4), a.like(0), inserted)


def lanes_named_by(bits: int, count: int) -> Array:
    return (bits >> np.arange(count)) & 1 != 0


def _move_mask(a: Lanes) -> Lanes:
    return integers.resize(vectors.bitcast(sign_of(a), a.count), 32)


def _test(flag: str, signs_only: bool) -> Operation:
    def is_zero(value: Lanes) -> Lanes:
        merged = vectors.fold(integers.or_, sign_of(value) if signs_only else value)
        return integers.compare("eq", merged, merged.like(0))

    def operation(at: Context, a: Lanes, b: Lanes) -> Lanes:
        zero, carry = (is_zero(integers.and_(x, b)) for x in (a, integers.not_(a)))
        neither = integers.not_(integers.or_(zero, carry))
        return integers.resize({"z": zero, "c": carry, "nzc": neither}[flag], 32)

    return operation


def _bit_field(a: Lanes, length: Lanes, start: Lanes, inserted: Lanes | None = None) -> Lanes:
    """`extrq` or `insertq`. They define neither the upper half nor a field that ends past it."""
    length, start, low = field(length, 0, 6), field(start, 0, 6), a[:1]
    spare, shift = -length.bits.astype(np.uint64) & 63, start.bits.astype(np.uint64)
    mask = np.uint64(ones(64)) >> spare
    if inserted is None:
        result = opaque(64, low.bits >> shift & mask, low, length, start)
    else:
        bits = low.bits & ~(mask << shift) | (inserted.bits & mask) << shift
        result = opaque(64, bits, low, length, start, inserted)
    return vectors.join(result.with_unknown(shift > spare), Lanes.blank(64, low.bits.shape, UNDEF))


def _carryless_product(a: Lanes, b: Lanes, control: Lanes) -> Lanes:
    x, y = a[immediate(control) & 1 :: 2], b[immediate(control) >> 4 & 1 :: 2]
    return vectors.bitcast(bit_fields.carryless_product(x, y, 128), 64)


def _masked_load(at: Context, pointer: Lanes, mask: Lanes) -> Lanes:
    return accesses.gather(at, accesses.consecutive(pointer, mask), sign_of(mask), mask.like(0))


def _masked_store(at: Context, pointer: Lanes, mask: Lanes, value: Lanes) -> None:
    accesses.scatter(at, value, accesses.consecutive(pointer, mask), sign_of(mask))


def _store_bytes(at: Context, value: Lanes, mask: Lanes, pointer: Lanes) -> None:
    # Unlike the later masked stores, it may fault on a byte that is switched off.
    at.reach(pointer, 16, 1)
    _masked_store(at, pointer, mask, value)


def _gather(at: Context, old: Lanes, base: Lanes, index: Lanes, mask: Lanes, scale: Lanes) -> Lanes:
    count = min(old.count, index.count)
    wide = integers.resize(index[:count], 64, is_signed=True)
    offsets = integers.arithmetic("mul", wide, wide.like(immediate(scale)))
    pointers = integers.add(vectors.splat(base, count), offsets)
    loaded = accesses.gather(at, pointers, sign_of(mask[:count]), old[:count])
    return vectors.zero_padded(loaded, old.count)


TABLE: dict[str, Operation] = {
    "{sse2,avx2}.pavg.{b,w}": formula(lambda a, b: (a + b + 1) >> 1, "u"),
    "{sse2,avx2}.pmulh.w": formula(lambda a, b: a * b >> 16, "s"),
    "{sse2,avx2}.pmulhu.w": formula(lambda a, b: a * b >> 16, "u"),
    "ssse3.pmul.hr.sw.128 avx2.pmul.hr.sw": formula(lambda a, b: (a * b + 0x4000) >> 15, "s"),
    "ssse3.psign.{b,w,d}.128 avx2.psign.{b,w,d}": formula(lambda a, b: a * np.sign(b), "s"),
    "{sse2,avx2}.pmadd.wd": pure(_multiply_add_words),
    "ssse3.pmadd.ub.sw.128 avx2.pmadd.ub.sw": pure(_multiply_add_bytes),
    "{sse2,avx2}.psad.bw": pure(_sums_of_distances, group=8, width=64),
    "{sse41,avx2}.mpsadbw": pure(_sliding_distances),
    "sse41.phminposuw": pure(_minimum_and_position),
    "ssse3.phadd.{w,d}.128 avx2.phadd.{w,d}": horizontal(integers.add),
    "ssse3.phsub.{w,d}.128 avx2.phsub.{w,d}": horizontal(partial(integers.arithmetic, "sub")),
    "ssse3.phadd.sw.128 avx2.phadd.sw": horizontal(partial(integers.saturating, "add", True)),
    "ssse3.phsub.sw.128 avx2.phsub.sw": horizontal(partial(integers.saturating, "sub", True)),
    "sse2.packss{wb,dw}.128 avx2.packss{wb,dw}": _pack("s"),
    "sse2.packuswb.128 sse41.packusdw avx2.packus{wb,dw}": _pack("u"),
    **_shifts("psll", "shl", "{w,d,q}"),
    **_shifts("psrl", "lshr", "{w,d,q}"),
    **_shifts("psra", "ashr", "{w,d}"),
    "ssse3.pshuf.b.128 avx2.pshuf.b": pure(_shuffle_bytes),
    "avx.vpermilvar.{ps,pd}{,.256}": pure(_permute_within_halves),
    "avx2.perm{d,ps}": lambda at, a, index: vectors.look_up(a, masked(index, 7)),
    "sse41.insertps": pure(_insert_float),
    "{sse41,avx2}.pblendvb sse41.blendv{ps,pd} avx.blendv.{ps,pd}.256": (
        lambda at, a, b, mask: vectors.select(sign_of(mask), b, a)
    ),
    "sse.movmsk.ps sse2.movmsk.pd avx.movmsk.{ps,pd}.256": pure(_move_mask),
    "sse2.pmovmskb.128 avx2.pmovmskb": pure(_move_mask),
    **{f"sse41.ptest{flag} avx.ptest{flag}.256": _test(flag, False) for flag in ("z", "c", "nzc")},
    **{f"avx.vtest{flag}.{{ps,pd}}{{,.256}}": _test(flag, True) for flag in ("z", "c", "nzc")},
    "sse4a.extrqi": pure(_bit_field),
    "sse4a.extrq": lambda at, a, control: _bit_field(a, control[:1], control[1:2]),
    "sse4a.insertqi": lambda at, a, b, length, start: _bit_field(a, length, start, b[:1]),
    "sse4a.insertq": lambda at, a, b: _bit_field(a, b[1:], field(b[1:], 8, 6), b[:1]),
    "sse42.crc32.{32.8,32.16,32.32,64.64}": pure(bit_fields.checksum, bit_fields.CASTAGNOLI),
    "pclmulqdq{,.256}": pure(_carryless_product),
    "bmi.pdep.{32,64}": pure(bit_fields.move_by_mask, True),
    "bmi.pext.{32,64}": pure(bit_fields.move_by_mask, False),
    "bmi.bzhi.{32,64}": pure(bit_fields.low_bits),
    "bmi.bextr.{32,64}": pure(bit_fields.bit_field),
    "sse3.ldu.dq avx.ldu.dq.256": lambda at, pointer: at.read(pointer, at.count, 1),
    "avx.maskload.{ps,pd}{,.256} avx2.maskload.{d,q}{,.256}": _masked_load,
    "avx.maskstore.{ps,pd}{,.256} avx2.maskstore.{d,q}{,.256}": _masked_store,
    "sse2.maskmov.dqu": _store_bytes,
    "avx2.gather.{d,q}.{d,q,ps,pd}{,.256}": _gather,
    "sse.sfence sse2.{lfence,mfence,pause} avx.vzero{all,upper}": nothing,
    "sse2.clflush": lambda at, pointer: nothing(at, at.read(pointer, 1, 1)),
}
