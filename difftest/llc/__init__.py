"""Has some version of llc compile a function for the checker."""

from __future__ import annotations

import re
import shlex
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from dag.places import Places
from difftest.elf import read_object
from difftest.findings import CompilerCrash
from difftest.llc.caller import CallingConvention, add_caller, has_settled_convention
from difftest.llc.dialect import adapt, pointer_flags
from difftest.program import Program
from ir.errors import InputError
from ir.parser import parse_module
from ir.printer import print_module
from ir.values import Function, Module
from ir.walk import isolated

TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Llc:
    words: tuple[str, ...]
    version: int

    def program(
        self, module: Module, function: Function, target: Sequence[str], places: CallingConvention
    ) -> Program:
        """`target` is llc's flags for it."""
        module, entry, where = self._prepare(module, function, places)
        output = self._run(module, [*target, "-filetype=obj"])
        file = read_object(output, f"the output of {self.words[0]}")
        return Program.of_object(file, module, entry.name, where)

    def assembly(
        self, module: Module, function: Function, target: Sequence[str], places: CallingConvention
    ) -> str:
        """With the caller, if there is one, since the fault may lie there."""
        output = self._run(self._prepare(module, function, places)[0], target)
        return re.sub(
            r"(?m)^\s*(\.file|\.cfi_|# kill|// kill).*\n", "", output.decode(errors="replace")
        )

    def bodies(
        self, module: Module, functions: Sequence[Function], target: Sequence[str]
    ) -> dict[str, str]:
        """The assembly of each function, by name, from one run."""
        copy = self._adapted(module, *functions)
        names = [name for name, each in copy.functions.items() if each.is_definition]
        output = self._run(copy, target).decode(errors="replace")
        *texts, _ = re.split(r"(?m)^\.Lfunc_end\d+:", output)
        if len(texts) != len(names):
            raise InputError(f"{self.words[0]} prints {len(texts)} functions for {len(names)}")
        return dict(zip(names, texts))

    def _adapted(self, module: Module, *functions: Function) -> Module:
        copy = parse_module(print_module(isolated(module, *functions)), module.file)
        adapt(copy, self.version)
        return copy

    def _prepare(
        self, module: Module, function: Function, places: CallingConvention
    ) -> tuple[Module, Function, Places]:
        """A copy for llc to read, what to call in it, and how."""
        copy = self._adapted(module, function)
        entry = copy.functions[function.name]
        changes_target = any(re.match(r"--?m(attr|cpu)", word) for word in self.words)
        if has_settled_convention(entry) and not changes_target:
            return copy, entry, places(entry)
        return copy, *add_caller(copy, entry, places)

    def _run(self, module: Module, flags: Sequence[str]) -> bytes:
        text = print_module(module)
        own = {word.lstrip("-").partition("=")[0] for word in self.words} - {"mattr", "filetype"}
        flags = [flag for flag in flags if flag[1:].partition("=")[0] not in own]
        words = [self.words[0], *flags, *pointer_flags(text, self.version), *self.words[1:]]
        return output_of([*words, "-o", "-"], text.encode())


@cache
def find_llc(command: str) -> Llc:
    """The command is split as a shell would split it, but no shell runs it."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"cannot read the command '{command}': {str(error).lower()}") from None
    if not words:
        raise InputError("--llc needs a command, such as llc-22")
    version = re.search(rb"LLVM version (\d+)", output_of([*words, "--version"], b""))
    if version is None:
        raise InputError(f"'{command} --version' names no version of LLVM")
    return Llc(tuple(words), int(version[1]))


def output_of(words: Sequence[str], source: bytes) -> bytes:
    try:
        done = subprocess.run(words, input=source, capture_output=True, timeout=TIMEOUT_SECONDS)
    except OSError as error:
        raise InputError(f"cannot run {words[0]}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        message = f"{words[0]} hangs: it did not finish in {TIMEOUT_SECONDS} seconds"
        raise CompilerCrash(message) from None
    if done.returncode == 0:
        return done.stdout
    lines = done.stderr.decode(errors="replace").strip().splitlines() or ["no message"]
    telling = (x for x in lines if re.search("error:|ERROR|Assertion|Running pass '.*@", x))
    message = re.sub(r"0x[0-9a-f]{8,}|^\d+\.\s+", "", next(telling, lines[0]))[:300]
    if done.returncode < 0:
        name = signal.strsignal(-done.returncode)
        raise CompilerCrash(f"{words[0]} crashes ({name}): {message}")
    raise InputError(f"{words[0]} fails: {message}")
