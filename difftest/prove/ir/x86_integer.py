"""The integer, shuffle and memory intrinsics of SSE to AVX2."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial, reduce

import bv
from bv import Term
from difftest.prove.behaviour import Lane
from difftest.prove.ir import accesses, integers, lanes
from difftest.prove.ir.context import Context, Operation, lanewise, nothing, pure
from difftest.prove.ir.lanes import (
    Formula,
    Row,
    apply,
    deinterleaved,
    each,
    field,
    flat,
    groups,
    immediate,
    sign_of,
    width_of,
)
from difftest.prove.ir.pointers import advanced
from difftest.prove.ir.vectors import replaced


def by_halves(function: Callable[..., Row], *rows: Row) -> Row:
    """A 256-bit instruction works on each 128 bits apart."""
    return flat(map(function, *(groups(row, 128 // width_of(rows[0])) for row in rows)))


def neighbours(a: Row, b: Row) -> tuple[Row, ...]:
    """The operands of a horizontal operation."""
    return deinterleaved(by_halves(operator.add, a, b))


def _horizontal(formula: Formula) -> Operation:
    return lambda at, a, b: each(formula, *neighbours(a, b))


def _pack(to_signed: bool, at: Context, a: Row, b: Row) -> Row:
    return each(lambda x: bv.saturate(x, at.width, True, to_signed), by_halves(operator.add, a, b))


def _shifts(mnemonic: str, name: str, sizes: str) -> dict[str, Operation]:
    variable = "d{,.256}" if name == "ashr" else "{d,q}{,.256}"
    return {
        f"{{sse2,avx2}}.{mnemonic}i.{sizes} avx2.{mnemonic}v.{variable}": pure(_shift, name),
        f"{{sse2,avx2}}.{mnemonic}.{sizes}": (
            lambda at, a, count: _shift(name, a, lanes.recut(count, 64)[:1])
        ),
    }


def _shift(name: str, row: Row, counts: Row) -> Row:
    """Not even poison is left of a lane that is shifted out."""

    def one(lane: Lane, count: Lane) -> Lane:
        stays = bv.TRUE if name == "ashr" else bv.ult(count.bits, lane.bits.width)
        return Lane(
            integers.shifted(name, lane.bits, count.bits), lane.poison & stays | count.poison
        )

    return tuple(one(*pair) for pair in lanes.across(row, counts))


def _rounded_high_product(a: Term, b: Term) -> Term:
    return (integers.long_product("ss", 32, a, b) + 0x4000)[15:31]


def _apply_sign(a: Term, sign: Term) -> Term:
    return bv.select(sign[-1], -a, bv.select(bv.eq(sign, 0), 0, a))


def _multiply_add(signs: str, add: Formula, at: Context, a: Row, b: Row) -> Row:
    return each(add, *deinterleaved(each(partial(integers.long_product, signs, at.width), a, b)))


def _sum_of_distances(a: Row, b: Row, width: int) -> Lane:
    distances = each(partial(bv.difference, is_signed=False), a, b)
    total = apply(partial(integers.long_sum, False, 16), *distances)
    return Lane(bv.zext(total.bits, width), total.poison)


def _sliding_distances(a: Row, b: Row, control: Row) -> Row:
    found = []
    for half, (x, y) in enumerate(zip(groups(a, 16), groups(b, 16))):
        bits = immediate(control) >> 3 * half
        block = groups(y, 4)[bits & 3]
        found += [_sum_of_distances(x[(bits & 4) + n :][:4], block, 16) for n in range(8)]
    return tuple(found)


def _least_and_position(*words: Term) -> Term:
    least = reduce(bv.umin, [bv.concat([bv.constant(n, 16), x]) for n, x in enumerate(words)])
    return bv.concat([least[16:], least[:16]])


def _shuffle_bytes(a: Row, control: Row) -> Row:
    zero = lanes.number(0, 8)
    return tuple(lanes.select(sign_of(x), zero, lanes.look_up(a, field(x, 0, 4))) for x in control)


def _permute(a: Row, control: Row) -> Row:
    """Doubles are chosen by the second bit."""
    low, bits = int(width_of(a) == 64), len(a).bit_length() - 1
    return tuple(lanes.look_up(a, field(index, low, bits)) for index in control)


def zeroed(row: Row, bits: int) -> Row:
    """But for the lanes whose bits are set."""
    return tuple(x if bits >> n & 1 else lanes.number(0, x.bits.width) for n, x in enumerate(row))


def _insert_float(a: Row, b: Row, control: Row) -> Row:
    bits = immediate(control)
    return zeroed(replaced(a, (b[bits >> 6],), bits >> 4 & 3), ~bits)


def _move_mask(row: Row) -> Row:
    return (apply(lambda *terms: bv.zext(bv.concat(x[-1] for x in terms), 32), *row),)


def _test(flag: str, signs_only: bool, a: Row, b: Row) -> Row:
    def formula(x: Term, y: Term) -> Term:
        zero, carry = bv.eq(x & y, 0), bv.eq(~x & y, 0)
        return bv.zext({"z": zero, "c": carry, "nzc": ~(zero | carry)}[flag], 32)

    rows = (tuple(map(sign_of, row)) if signs_only else row for row in (a, b))
    return (apply(formula, *map(lanes.joined, rows)),)


def _bit_field(at: Context, a: Lane, length: Lane, start: Lane, *inserted: Lane) -> Row:
    """`extrq` or `insertq`. They define neither the upper half nor a field that ends past it."""

    def formula(low: Term, size: Term, place: Term, new: Term | None = None) -> Term:
        spare, place = -size[:6], place[:6]
        mask = bv.constant(-1, 64) >> spare
        bits = (
            low >> place & mask if new is None else low & ~(mask << place) | (new & mask) << place
        )
        return at.run.anything_if(bv.ult(spare, place), bits)

    return apply(formula, a, length, start, *inserted), lanes.undef(64)


def _carryless_product(a: Row, b: Row, control: Row) -> Row:
    x, y = a[immediate(control) & 1 :: 2], b[immediate(control) >> 4 & 1 :: 2]
    return lanes.recut(each(bv.carryless_product, x, y), 64)


def _deposit(a: Term, mask: Term) -> Term:
    bits = []
    for is_named in bv.lanes(mask, 1):
        bits.append(is_named & a[0])
        a = bv.select(is_named, a >> 1, a)
    return bv.concat(bits)


def _extract(a: Term, mask: Term) -> Term:
    found = bv.constant(0, a.width)
    for bit in reversed(range(a.width)):
        found = bv.select(mask[bit], bv.concat([a[bit], found[:-1]]), found)
    return found


def _low_bits(a: Term, count: Term) -> Term:
    return a & ~(bv.constant(-1, a.width) << count[:8])


def _places(pointer: Row, like: Row) -> Row:
    return accesses.consecutive(pointer[0], len(like), width_of(like) // 8)


def _masked_load(at: Context, pointer: Row, mask: Row) -> Row:
    signs = tuple(map(sign_of, mask))
    return accesses.gather(at, _places(pointer, mask), signs, zeroed(mask, 0))


def _masked_store(at: Context, pointer: Row, mask: Row, row: Row) -> None:
    accesses.scatter(at, row, _places(pointer, mask), tuple(map(sign_of, mask)))


def _store_bytes(at: Context, row: Row, mask: Row, pointer: Row) -> None:
    # Unlike the later masked stores, it may fault on a byte that is switched off.
    at.objects.require(pointer[0], 16, 1)
    _masked_store(at, pointer, mask, row)


def _gather(at: Context, old: Row, base: Row, indices: Row, mask: Row, scale: Row) -> Row:
    pointers = tuple(
        advanced(lanes.poisoned(base[0], x.poison), bv.sext(x.bits, 64) * immediate(scale))
        for x in indices
    )
    loaded = accesses.gather(at, pointers, tuple(map(sign_of, mask)), old)
    return lanes.zero_padded(loaded, len(old))


_SATURATING_SUM = partial(bv.add_saturated, is_signed=True)
_FLAGS = ("z", "c", "nzc")

TABLE: dict[str, Operation] = {
    "{sse2,avx2}.pavg.{b,w}": lanewise(integers.average, False),
    "{sse2,avx2}.pmulh.w": lanewise(bv.multiply_high, is_signed=True),
    "{sse2,avx2}.pmulhu.w": lanewise(bv.multiply_high, is_signed=False),
    "ssse3.pmul.hr.sw.128 avx2.pmul.hr.sw": lanewise(_rounded_high_product),
    "ssse3.psign.{b,w,d}.128 avx2.psign.{b,w,d}": lanewise(_apply_sign),
    "{sse2,avx2}.pmadd.wd": partial(_multiply_add, "ss", operator.add),
    "ssse3.pmadd.ub.sw.128 avx2.pmadd.ub.sw": partial(_multiply_add, "us", _SATURATING_SUM),
    "{sse2,avx2}.psad.bw": lambda at, a, b: tuple(
        _sum_of_distances(x, y, 64) for x, y in zip(groups(a, 8), groups(b, 8))
    ),
    "{sse41,avx2}.mpsadbw": pure(_sliding_distances),
    "sse41.phminposuw": lambda at, a: lanes.zero_padded(
        lanes.recut([apply(_least_and_position, *a)], 16), 8
    ),
    "ssse3.phadd.{w,d}.128 avx2.phadd.{w,d}": _horizontal(operator.add),
    "ssse3.phsub.{w,d}.128 avx2.phsub.{w,d}": _horizontal(operator.sub),
    "ssse3.phadd.sw.128 avx2.phadd.sw": _horizontal(_SATURATING_SUM),
    "ssse3.phsub.sw.128 avx2.phsub.sw": _horizontal(partial(bv.sub_saturated, is_signed=True)),
    "sse2.packss{wb,dw}.128 avx2.packss{wb,dw}": partial(_pack, True),
    "sse2.packuswb.128 sse41.packusdw avx2.packus{wb,dw}": partial(_pack, False),
    **_shifts("psll", "shl", "{w,d,q}"),
    **_shifts("psrl", "lshr", "{w,d,q}"),
    **_shifts("psra", "ashr", "{w,d}"),
    "ssse3.pshuf.b.128 avx2.pshuf.b": pure(by_halves, _shuffle_bytes),
    "avx.vpermilvar.{ps,pd}{,.256}": pure(by_halves, _permute),
    "avx2.perm{d,ps}": pure(_permute),
    "sse41.insertps": pure(_insert_float),
    "{sse41,avx2}.pblendvb sse41.blendv{ps,pd} avx.blendv.{ps,pd}.256": (
        lambda at, a, b, mask: tuple(map(lanes.select, map(sign_of, mask), b, a))
    ),
    "sse.movmsk.ps sse2.movmsk.pd avx.movmsk.{ps,pd}.256": pure(_move_mask),
    "sse2.pmovmskb.128 avx2.pmovmskb": pure(_move_mask),
    **{f"sse41.ptest{flag} avx.ptest{flag}.256": pure(_test, flag, False) for flag in _FLAGS},
    **{f"avx.vtest{flag}.{{ps,pd}}{{,.256}}": pure(_test, flag, True) for flag in _FLAGS},
    "sse4a.extrqi": lambda at, a, length, start: _bit_field(at, a[0], *length, *start),
    "sse4a.extrq": lambda at, a, control: _bit_field(at, a[0], *control[:2]),
    "sse4a.insertqi": lambda at, a, b, length, start: _bit_field(at, a[0], *length, *start, b[0]),
    "sse4a.insertq": lambda at, a, b: _bit_field(at, a[0], b[1], field(b[1], 8, 6), b[0]),
    "sse42.crc32.{32.8,32.16,32.32,64.64}": lanewise(integers.checksum, integers.CASTAGNOLI),
    "pclmulqdq{,.256}": pure(_carryless_product),
    "bmi.pdep.{32,64}": lanewise(_deposit),
    "bmi.pext.{32,64}": lanewise(_extract),
    "bmi.bzhi.{32,64}": lanewise(_low_bits),
    "bmi.bextr.{32,64}": lanewise(lambda a, control: _low_bits(a >> control[:8], control[8:])),
    "sse3.ldu.dq avx.ldu.dq.256": lambda at, pointer: accesses.read_lanes(at, pointer[0], at.count),
    "avx.maskload.{ps,pd}{,.256} avx2.maskload.{d,q}{,.256}": _masked_load,
    "avx.maskstore.{ps,pd}{,.256} avx2.maskstore.{d,q}{,.256}": _masked_store,
    "sse2.maskmov.dqu": _store_bytes,
    "avx2.gather.{d,q}.{d,q,ps,pd}{,.256}": _gather,
    "sse.sfence sse2.{lfence,mfence,pause} avx.vzero{all,upper}": nothing,
    "sse2.clflush": lambda at, pointer: at.objects.require(*pointer, 1, 1),
}
