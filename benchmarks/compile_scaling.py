"""How much longer a function ten times as long takes to compile.

python benchmarks/compile_scaling.py [FEATURE]
"""

from __future__ import annotations

import gc
import random
import sys
import time
from collections.abc import Callable, Iterator

import dagsim

_TYPE = "<8 x i32>"
_OPERATIONS = ("add", "xor", "mul")
Shape = Callable[[int, random.Random], Iterator[str]]


def arithmetic(number: int, generator: random.Random) -> Iterator[str]:
    """One long chain, whose values also live on for a while."""
    earlier = max(0, number - generator.randrange(2, 24))
    yield f"%v{number} = {_OPERATIONS[number % 3]} {_TYPE} %v{number - 1}, %v{earlier}"


def mixed(number: int, generator: random.Random) -> Iterator[str]:
    previous, earlier = f"%v{number - 1}", f"%v{max(0, number - generator.randrange(2, 9))}"
    if number % 8 == 0:
        mask = ", ".join(f"i32 {generator.randrange(16)}" for _ in range(8))
        yield f"%v{number} = shufflevector {_TYPE} {previous}, {_TYPE} {earlier}, {_TYPE} <{mask}>"
    elif number % 8 == 4:
        yield f"%v{number} = lshr {_TYPE} {previous}, splat (i32 {generator.randrange(1, 5)})"
    else:
        yield f"%v{number} = {_OPERATIONS[number % 2]} {_TYPE} {previous}, {earlier}"


def memory(number: int, generator: random.Random) -> Iterator[str]:
    yield f"%p{number} = getelementptr {_TYPE}, ptr %p, i64 {generator.randrange(500)}"
    yield f"%m{number} = load {_TYPE}, ptr %p{number}"
    yield f"%v{number} = add {_TYPE} %v{number - 1}, %m{number}"
    yield f"store {_TYPE} %v{number}, ptr %p{number}"


def _branch(number: int, *body: str) -> Iterator[str]:
    """The body runs or not, and makes `%w` of the last value."""
    yield from (f"br label %a{number}", f"a{number}:", f"%c{number} = icmp ugt i64 %n, {number}")
    yield from (f"br i1 %c{number}, label %b{number}, label %d{number}", f"b{number}:", *body)
    yield from (f"br label %d{number}", f"d{number}:")
    yield f"%v{number} = phi {_TYPE} [%v{number - 1}, %a{number}], [%w{number}, %b{number}]"


def branches(number: int, generator: random.Random) -> Iterator[str]:
    """Values from anywhere before, so that a share of them all is alive in every block."""
    yield from _branch(number, f"%w{number} = add {_TYPE} %v{number - 1}, %v{number // 2}")


def calls(number: int, generator: random.Random) -> Iterator[str]:
    yield from _branch(number, f"%w{number} = call {_TYPE} %p({_TYPE} %v{number // 2})")


def loops(number: int, generator: random.Random) -> Iterator[str]:
    ways = f"%a{number}], [{{}}, %b{number}]"
    yield from (f"br label %a{number}", f"a{number}:", f"br label %b{number}", f"b{number}:")
    yield f"%i{number} = phi i64 [0, " + ways.format(f"%j{number}")
    yield f"%w{number} = phi {_TYPE} [%v{number - 1}, " + ways.format(f"%v{number}")
    yield f"%v{number} = add {_TYPE} %w{number}, %v{number // 2}"
    yield from (f"%j{number} = add i64 %i{number}, 1", f"%c{number} = icmp ult i64 %j{number}, %n")
    yield from (f"br i1 %c{number}, label %b{number}, label %d{number}", f"d{number}:")


def function(shape: Shape, size: int, seed: int) -> str:
    generator, lines, number = random.Random(seed), list[str](), 0
    while len(lines) < size:
        number += 1
        lines += shape(number, generator)
    header = f"define {_TYPE} @f({_TYPE} %v0, ptr %p, i64 %n) {{"
    return "\n".join([header, *lines, f"ret {_TYPE} %v{number}", "}"])


def seconds(text: str, options: dagsim.Options) -> float:
    gc.collect()  # Or a function pays for freeing the one before it.
    start = time.process_time()
    output = dagsim.compile_module(dagsim.parse_module(text), options)
    assert not output.failures
    return time.process_time() - start


def main() -> None:
    options = dagsim.Options(dagsim.TargetFlags(features=tuple(sys.argv[1:] or ["avx2"])))
    for shape in (arithmetic, mixed, memory, branches, calls, loops):
        seconds(function(shape, 100, 0), options)
        turns = [
            [seconds(function(shape, size, seed), options) for size in (1_000, 10_000)]
            for seed in (1, 2, 3)
        ]
        short, long = map(min, zip(*turns))
        print(f"{shape.__name__:10} {short:5.2f} s → {long:5.2f} s, {long / short:4.1f} times")


if __name__ == "__main__":
    main()
