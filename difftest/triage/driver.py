"""A C program that calls llc's code with one input, and says what is wrong with the result."""

from __future__ import annotations

import json
import platform
import shutil
import signal
import subprocess
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

from difftest.architecture import Architecture
from difftest.elf.assembling import installed
from difftest.emulator import PAGE
from difftest.findings import RunResult
from difftest.inputs.batch import buffer_address
from difftest.inputs.notation import parse_arguments
from difftest.llvm.caller import has_settled_convention
from difftest.triage.invocation import Invocation
from ir.errors import InputError
from ir.interpreter import Lanes
from ir.types import (
    DOUBLE,
    FLOAT,
    PTR,
    VOID,
    IntType,
    LaneType,
    Type,
    VectorType,
    align_up,
    allocation_size,
    element_of,
    lane_count,
)
from ir.values import Function, Module

_MOST_BYTES_CHECKED, _BYTES_IN_A_ROW = 8, 16
_SECONDS = 20
_VECTOR_FLAGS = {256: "-mavx", 512: "-mavx512f"}
_EXPECT = """\
static int expect(const char *what, uint64_t got, uint64_t right) {
  printf("%s: got %#" PRIx64 ", expected %#" PRIx64 "\\n", what, got, right);
  return got != right;
}
"""
_REJECT = """\
static int reject(const char *what, uint64_t got, uint64_t wrong) {
  printf("%s: got %#" PRIx64 "%s\\n", what, got, got == wrong ? ", which is not allowed" : "");
  return got == wrong;
}
"""
_DIRTY = """\
/* So that a stale slot in the stack does not hold the right value by luck. */
__attribute__((noinline)) static void dirty_stack(void) {
  volatile unsigned char stack[4096];
  for (int i = 0; i < 4096; i++) stack[i] = 0xa5;
}
"""


class Driver(NamedTuple):
    text: str
    commands: tuple[str, ...]
    """They build it from `reduced.ll` and `driver.c`, and run it. It fails if the fault shows."""
    output: str | None = None
    """What it printed, if it was run here and showed the fault."""


def can_call_directly(function: Function, architecture: Architecture, widest: int) -> bool:
    """Whether C passes its types as llc does, in registers of up to `widest` bits."""
    types = [
        each for each in (function.signature.result, *function.signature.parameters) if each != VOID
    ]
    sizes = range(64 if architecture == "aarch64" else 128, widest + 1)
    return has_settled_convention(function) and all(
        isinstance(each, LaneType)
        and element_of(each).bits in (8, 16, 32, 64)
        and (not isinstance(each, VectorType) or each.bits in sizes)
        for each in types
    )


def write_driver(
    run: Invocation,
    module: Module,
    function: Function,
    caller: Function | None,
    example: RunResult,
    architecture: Architecture,
    garbage: int = 0,
) -> Driver:
    """The `caller`, if there is one, is in the IR too. It passes each lane in words of its own,
    whose spare bits are zero, or random with `garbage` as the seed."""
    places = [name for name in example.buffers if name not in module.variables]
    addresses = {name: buffer_address(index) for index, name in enumerate(places)}
    arguments = parse_arguments(function, example.args, addresses)
    call = _through(caller, arguments, example, garbage) if caller else _direct(function, arguments)
    checks = list(_checks(example, call.lanes))
    body = [*_memory(example, addresses), *call.setup, "dirty_stack();", call.statement]
    if checks:
        body += ["int wrong = 0;", *(f"wrong |= {each};" for each in checks), "return wrong;"]
    else:
        body = ["alarm(5);", *body, 'puts("it returned, as it should");', "return 0;"]
    headers = [
        "inttypes",
        "stdio",
        "string",
        *["sys/mman"] * bool(places),
        *["unistd"] * (not checks),
    ]
    parts = [
        "".join(f"#include <{each}.h>\n" for each in headers),
        "".join(f"{each}\n" for each in (*call.declarations, *_variables(module, example))),
        *(x for x, name in ((_EXPECT, "expect("), (_REJECT, "reject(")) if name in "".join(checks)),
        _DIRTY,
        "int main(void) {\n" + "".join(f"  {each}\n" for each in body) + "}\n",
    ]
    build = ["clang", *_flags(architecture, call.flags), "driver.c", "reduced.o", "-lm"]
    start = "qemu-aarch64 " * (architecture == "aarch64") + "./a.out"
    commands = (run.plain("-filetype=obj", "reduced.ll", "-o", "reduced.o"), " ".join(build), start)
    return Driver("\n".join(parts), commands)


def _flags(architecture: Architecture, more: Sequence[str]) -> list[str]:
    cross = ["--target=aarch64-linux-gnu", "-fuse-ld=lld"] * (architecture == "aarch64")
    return [*cross, "-static", *more]


def tried(driver: Driver, run: Invocation, architecture: Architecture) -> Driver:
    """With its output, if this machine can build it and run it, and the fault shows."""
    clang = next(filter(shutil.which, installed("clang")), None)
    machine = {"x86-64": "x86_64"}.get(architecture, architecture)
    emulator = [f"qemu-{machine}"] * (platform.machine() != machine)
    with TemporaryDirectory() as folder:

        def start(*words: str) -> subprocess.CompletedProcess[bytes]:
            return subprocess.run(words, cwd=folder, capture_output=True, timeout=_SECONDS)

        try:
            Path(folder, "reduced.o").write_bytes(run.output("-filetype=obj"))
            Path(folder, "driver.c").write_text(driver.text)
            if clang is None or start(clang, *driver.commands[1].split()[1:]).returncode:
                return driver
            done = start(*emulator, "./a.out")
        except (InputError, OSError, subprocess.TimeoutExpired):
            return driver
    if "int wrong" in driver.text:
        return driver._replace(output=done.stdout.decode()) if done.returncode == 1 else driver
    deaths = {-signal.SIGSEGV, -signal.SIGBUS, -signal.SIGFPE, -signal.SIGALRM}
    is_dead = done.returncode in deaths
    return driver._replace(output=f"{signal.strsignal(-done.returncode)}\n") if is_dead else driver


class _Call(NamedTuple):
    declarations: list[str]
    setup: list[str]
    statement: str
    lanes: list[list[str]]
    """For each lane of the result, an expression for each of its words."""
    flags: list[str]


def _symbol(name: str) -> str:
    return f"__asm__({json.dumps(name.removeprefix(chr(1)), ensure_ascii=False)})"


def _direct(function: Function, arguments: Sequence[Sequence[Lanes]]) -> _Call:
    """Each value is a union of the type that is passed and the bits of its lanes."""
    result, typedefs = function.signature.result, dict[str, None]()
    is_signed = [("signext" in each.attributes) for each in function.arguments]

    def spelled(type_: Type, signed: bool = False) -> str:
        if isinstance(type_, VectorType):
            name, lane = f"v{type_.count}{type_.element}", spelled(type_.element)
            lane = "uint64_t" if type_.element == PTR else lane
            typedefs[f"typedef {lane} {name} __attribute__((vector_size({type_.bits // 8})));"] = (
                None
            )
            return name
        if isinstance(type_, IntType):
            return f"{'u' * (not signed)}int{type_.bits}_t"
        return {FLOAT: "float", DOUBLE: "double", PTR: "void *", VOID: "void"}[type_]

    def union(type_: Type, signed: bool = False) -> str:
        assert isinstance(type_, LaneType)
        size, bits = lane_count(type_), element_of(type_).bits
        return f"union {{ uint{bits}_t bits[{size}]; {spelled(type_, signed)} value; }}"

    setup = [
        f"{union(each.type, signed)} a{n} = {{{{{', '.join(hex(int(x)) for x in leaf.bits[0])}}}}};"
        for n, (each, signed, (leaf,)) in enumerate(zip(function.arguments, is_signed, arguments))
    ]
    statement, lanes = f"tested({', '.join(f'a{n}.value' for n in range(len(setup)))});", []
    if isinstance(result, LaneType):
        setup.append(f"{union(result)} result;")
        statement, lanes = (
            f"result.value = {statement}",
            [[f"result.bits[{n}]"] for n in range(lane_count(result))],
        )
    parameters = ", ".join(map(spelled, function.signature.parameters, is_signed)) or "void"
    prototype = f"{spelled(result)} tested({parameters}) {_symbol(function.name)};"
    widest = max(
        8 * allocation_size(x) for x in (PTR, result, *function.signature.parameters) if x != VOID
    )
    flags = [_VECTOR_FLAGS[widest]] if widest in _VECTOR_FLAGS else []
    return _Call([*typedefs, prototype], setup, statement, lanes, flags)


def _through(
    caller: Function, arguments: Sequence[Sequence[Lanes]], example: RunResult, garbage: int
) -> _Call:
    rng = Random(garbage)
    words = [
        hex((int(lane) | rng.getrandbits(64 * bool(garbage)) << leaf.width) >> shift & 2**64 - 1)
        for leaves in arguments
        for leaf in leaves
        for lane in leaf.bits[0]
        for shift in range(0, leaf.width, 64)
    ]
    numbers = count()
    lanes = [
        [f"result.words[{next(numbers)}]" for _ in range(0, lane.type.bits, 64)]
        for lane in example.lanes
    ]
    parameters = ", ".join(["uint64_t"] * len(words)) or "void"
    declarations = [
        f"struct result {{ uint64_t words[{allocation_size(caller.signature.result) // 8}]; }};",
        f"struct result tested({parameters}) {_symbol(caller.name)};",
    ]
    return _Call(declarations, [], f"struct result result = tested({', '.join(words)});", lanes, [])


def _variables(module: Module, example: RunResult) -> Iterator[str]:
    for index, (name, data) in enumerate(example.buffers.items()):
        if variable := module.variables.get(name):
            start = "extern" if variable.initializer else f"_Alignas({variable.align})"
            yield f"{start} unsigned char memory{index}[{len(data)}] {_symbol(name)};"


def _memory(example: RunResult, addresses: dict[str, int]) -> Iterator[str]:
    """Buffers lie where the checker had them, so nothing is mapped around them here either."""
    for index, (name, data) in enumerate(example.buffers.items()):
        if name in addresses:
            yield (
                f"unsigned char *memory{index} = mmap((void *){addresses[name]:#x}, "
                f"{align_up(len(data), PAGE)}, PROT_READ | PROT_WRITE,"
            )
            yield "    MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);"
        for start in range(0, len(data), _BYTES_IN_A_ROW):
            if any(row := data[start : start + _BYTES_IN_A_ROW]) or name not in addresses:
                spelled = "".join(f"\\x{each:02x}" for each in row)
                yield f'memcpy(memory{index} + {start}, "{spelled}", {len(row)});'


def _checks(example: RunResult, lanes: list[list[str]]) -> Iterator[str]:
    """Where more than one value is right, it looks for the wrong one that the checker saw."""
    for number, (lane, words) in enumerate(zip(example.lanes, lanes)):
        value = lane.got if lane.expected is None else lane.expected
        for index, word in enumerate(words if lane.wrong and value is not None else ()):
            what = f"lane {number}" + f", word {index}" * (len(words) > 1)
            check, bits = (
                "reject" if lane.expected is None else "expect",
                (value or 0) >> 64 * index,
            )
            yield f'{check}("{what}", {word}, {bits & 2**64 - 1:#x})'
    for buffer in example.memory:
        index = list(example.buffers).index(buffer.name)
        for at in buffer.wrong[:_MOST_BYTES_CHECKED]:
            right, got = buffer.expected[at], buffer.got[at]
            check, value = ("reject", got) if right is None else ("expect", right)
            if value is not None:
                yield f'{check}("memory{index}[{at}]", memory{index}[{at}], {value:#x})'
