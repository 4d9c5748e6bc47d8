"""What the library routines that compilers call of their own accord must give.

A proof rests on these, and not on the code that the emulator runs in their place.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import bv
from bv import Rounding, Term
from difftest.architecture import Architecture
from difftest.isa import InstructionSet, Processor
from difftest.prove.behaviour import Unproved

_MOST_BYTES = 4096
_ARGUMENTS: dict[Architecture, dict[str, list[str]]] = {
    "x86-64": {"i": ["rdi", "rsi", "rdx", "rcx"], "f": ["xmm0", "xmm1", "xmm2"]},
    "aarch64": {"i": ["x0", "x1", "x2", "x3"], "f": ["v0", "v1", "v2"]},
}
_RESULTS: dict[Architecture, dict[str, list[str]]] = {
    "x86-64": {"i": ["rax", "rdx"], "f": ["xmm0"]},
    "aarch64": {"i": ["x0", "x1"], "f": ["v0"]},
}


class Routine(NamedTuple):
    types: str
    """Those of the parameters and then of the result, such as `f32 i128`."""
    compute: Callable[..., Term]
    """From the processor and the arguments."""


def call(name: str, processor: Processor, architecture: Architecture, isa: InstructionSet) -> None:
    """It leaves garbage in every register that it may."""
    if name not in _ROUTINES:
        raise Unproved(f"the code calls {name}, which is not modelled")
    routine, registers = _ROUTINES[name], processor.registers
    *parameters, result = routine.types.split()
    free = {kind: iter(names) for kind, names in _ARGUMENTS[architecture].items()}
    arguments = [
        bv.concat(registers[isa.views[next(free[each[0]])][0]][:width] for width in _words(each))
        for each in parameters
    ]
    value = routine.compute(processor, *arguments)
    kept = [isa.views[each] for each in (*isa.callee_saved, isa.stack_pointer)]
    lows = {whole: registers[whole][:width] for whole, width in kept}
    lows |= {name: registers[name] for name in isa.unchanging}
    for view, word in zip(_RESULTS[architecture][result[0]], bv.lanes(value, _words(result)[0])):
        lows[isa.views[view][0]] = word
    for whole, width in isa.registers.items():
        parts = [lows[whole]] if whole in lows else []
        if rest := width - sum(each.width for each in parts):
            parts.append(processor.unspecified(rest))
        registers[whole] = bv.concat(parts)


def _words(type_: str) -> list[int]:
    return [64, 64] if type_ == "i128" else [int(type_[1:])]


def _any_nan(operation: Callable[..., Term]) -> Callable[..., Term]:
    def compute(processor: Processor, *arguments: Term) -> Term:
        result = operation(*arguments)
        return bv.with_nan(result, processor.unspecified(result.width))

    return compute


def _extreme(is_greatest: bool, processor: Processor, a: Term, b: Term) -> Term:
    """C leaves open which zero it is, and whether a signalling NaN is passed over."""
    prefers_a = bv.flt(b, a) if is_greatest else bv.flt(a, b)
    prefers_a |= bv.is_nan(b) | bv.feq(a, b) & processor.unspecified(1)
    signals = (bv.is_signalling(a) | bv.is_signalling(b)) & processor.unspecified(1)
    chosen = bv.select(signals, bv.quiet_nan(a), bv.select(prefers_a, a, b))
    return bv.with_nan(chosen, processor.unspecified(a.width))


def _to_int(width: int, is_signed: bool, rounding: Rounding, processor: Processor, x: Term) -> Term:
    x = x if rounding == "trunc" else bv.fround(x, rounding)
    fits = bv.fits_int(x, width, is_signed)
    return bv.select(fits, bv.to_int(x, width, is_signed), processor.unspecified(width))


def _divide(
    operation: Callable[[Term, Term], Term], processor: Processor, a: Term, b: Term
) -> Term:
    processor.fault("divide", bv.eq(b, 0))
    return operation(a, b)


def _shift(operation: Callable[[Term, Term], Term], processor: Processor, a: Term, n: Term) -> Term:
    return bv.select(bv.ult(n, 128), operation(a, n), processor.unspecified(128))


def _size(size: Term) -> int:
    if size.value is None or not 0 < size.value <= _MOST_BYTES:
        raise Unproved("a block of memory has no small fixed size")
    return size.value


def _move(may_overlap: bool, processor: Processor, to: Term, source: Term, size: Term) -> Term:
    if not may_overlap:
        distance = bv.absolute(to - source)
        processor.fault("trap", bv.ne(distance, 0) & bv.ult(distance, size))
    processor.store(to, processor.load(source, _size(size)))
    return to


def _fill(processor: Processor, to: Term, byte: Term, size: Term) -> Term:
    processor.store(to, bv.concat([byte] * _size(size)))
    return to


def _of_floats(suffix: str, width: int) -> Iterator[tuple[str, Routine]]:
    f = f"f{width} "
    roundings: dict[str, Rounding] = {"rint": "roundeven", "nearbyint": "roundeven"}
    roundings |= {x: x for x in ("floor", "ceil", "trunc", "round", "roundeven")}
    for name, rounding in roundings.items():
        yield name + suffix, Routine(f * 2, _any_nan(partial(bv.fround, rounding=rounding)))
        if name in ("rint", "round"):
            whole = Routine(f + "i64", partial(_to_int, 64, True, rounding))
            yield from ((long + name + suffix, whole) for long in ("l", "ll"))
    yield f"sqrt{suffix}", Routine(f * 2, _any_nan(bv.fsqrt))
    yield f"fma{suffix}", Routine(f * 4, _any_nan(bv.fma))
    yield f"fmin{suffix}", Routine(f * 3, partial(_extreme, False))
    yield f"fmax{suffix}", Routine(f * 3, partial(_extreme, True))


def _of_i128(letters: str, width: int) -> Iterator[tuple[str, Routine]]:
    for is_signed in (False, True):
        convert = _any_nan(partial(bv.from_int, width=width, is_signed=is_signed))
        yield f"__float{'un' * (not is_signed)}ti{letters}", Routine(f"i128 f{width}", convert)
        back = partial(_to_int, 128, is_signed, "trunc")
        yield f"__fix{'uns' * (not is_signed)}{letters}ti", Routine(f"f{width} i128", back)


_TO_HALF, _TO_FLOAT = (_any_nan(partial(bv.fconvert, width=width)) for width in (16, 32))
_DIVISIONS = {"udiv": bv.udiv, "div": bv.sdiv, "umod": bv.urem, "mod": bv.srem}
_SHIFTS: dict[str, Callable[[Term, Term], Term]] = {
    "ashl": Term.__lshift__,
    "lshr": Term.__rshift__,
    "ashr": bv.ashr,
}
_ROUTINES = {
    "memcpy": Routine("i64 i64 i64 i64", partial(_move, False)),
    "memmove": Routine("i64 i64 i64 i64", partial(_move, True)),
    "memset": Routine("i64 i8 i64 i64", _fill),
    "__extendhfsf2": Routine("f16 f32", _TO_FLOAT),
    "__gnu_h2f_ieee": Routine("i16 f32", _TO_FLOAT),
    "__truncsfhf2": Routine("f32 f16", _TO_HALF),
    "__gnu_f2h_ieee": Routine("f32 i16", _TO_HALF),
    "__truncdfhf2": Routine("f64 f16", _TO_HALF),
    **{f"__{x}ti3": Routine("i128 i128 i128", partial(_divide, f)) for x, f in _DIVISIONS.items()},
    **{f"__{x}ti3": Routine("i128 i32 i128", partial(_shift, f)) for x, f in _SHIFTS.items()},
    **dict((*_of_floats("f", 32), *_of_floats("", 64))),
    **dict((*_of_i128("hf", 16), *_of_i128("sf", 32), *_of_i128("df", 64))),
}
