"""Has some version of opt rewrite a module, in as few runs as it will."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from difftest.findings import CompilerCrash
from difftest.llvm.command import split
from difftest.llvm.dialect import pointer_flags, respell
from difftest.llvm.process import output_of, run
from ir.copying import copied
from ir.errors import InputError, UnsupportedError
from ir.parser import parse_module
from ir.printer import print_module
from ir.values import Function, Module
from ir.walk import isolated

_TARGET_FLAGS = ("mtriple", "mcpu", "mattr")
_OUTPUT_FLAGS = ("S", "o", "disable-output")

Results = dict[str, Module | InputError]
"""For each function, a module that has its new body, or why there is none."""


@dataclass(frozen=True)
class Opt:
    words: tuple[str, ...]
    """Without the flags for the output, which each run adds."""
    version: int

    @property
    def name(self) -> str:
        return self.words[0]

    @property
    def settings(self) -> dict[str, str]:
        """The value of each flag, by its name."""
        parts = (word.lstrip("-").partition("=") for word in self.words[1:] if word[:1] == "-")
        return {name: value for name, _, value in parts}

    @property
    def attributes(self) -> tuple[tuple[str, str], ...]:
        """Those about floating point that its flags give to every function."""
        found = ((x.removeprefix("enable-"), y or "true") for x, y in self.settings.items())
        return tuple((x, "true" if y == "1" else y) for x, y in found if "-fp-math" in x)

    def with_flags(self, *flags: str) -> Opt:
        return replace(self, words=(*self.words, *flags))

    def takes_value(self, flag: str) -> bool:
        """Whether opt would read the word after this flag as its value."""
        return b"requires a value" in run([*self.words, flag], b"").stderr

    def optimize(self, module: Module, functions: Sequence[Function]) -> Results:
        """opt gets the file as it is, if it can read that. It raises if the command is bad."""
        public = [each for each in functions if not each.is_discardable]
        results: Results = {}
        try:
            if public:
                whole = self._run(module.text or self.text_for(module, public))
                results = {each.name: whole for each in public}
        except InputError:
            self._run("")
            results = self._in_parts(module, public)
        return results | self._in_parts(module, [x for x in functions if x.is_discardable])

    def text_for(self, module: Module, functions: Sequence[Function]) -> str:
        """These functions, made external, and what they need, in this version's dialect."""
        needed = isolated(module, *functions)
        for each in needed.functions.values():
            if each.error is not None:
                raise each.error
        copy = copied(needed)
        for each in functions:
            if each.is_discardable:
                copy.functions[each.name].linkage = "external"
        respell(copy, self.version)
        return print_module(copy)

    def _in_parts(self, module: Module, functions: Sequence[Function]) -> Results:
        """Halves them until each failure belongs to one function."""
        if not functions:
            return {}
        try:
            result: Module | InputError = self._run(self.text_for(module, functions))
        except InputError as error:
            if middle := len(functions) // 2:
                first = self._in_parts(module, functions[:middle])
                return first | self._in_parts(module, functions[middle:])
            result = error
        return {each.name: result for each in functions}

    def _run(self, text: str) -> Module:
        is_stated = any("opaque-pointers" in word for word in self.words[1:])
        flags = [] if is_stated else pointer_flags(re.sub(r"(?m);.*", "", text), self.version)
        done = run([*self.words, *flags, "-S", "-o", "-"], text.encode(errors="surrogateescape"))
        if b"Broken " in done.stderr and b"input module is broken" not in done.stderr:
            what = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise CompilerCrash(f"{self.name} makes IR that is not valid: {what[:300]}")
        if not (output := output_of(done)).strip():
            raise InputError(f"'{' '.join(self.words)}' prints no IR")
        try:
            return parse_module(output, f"<the output of {self.name}>")
        except InputError as error:
            message = f"the output of {self.name} cannot be read: {error.message}"
            raise UnsupportedError(message, error.location) from None


@cache
def find_opt(command: str) -> Opt:
    if not command.strip():
        raise InputError("--opt needs a command, such as 'opt-22 -passes=instcombine'")
    program, *flags = split(command)
    words, rest = [program], iter(flags)
    for word in rest:
        if re.fullmatch(r"@.+|[^-].*\.(ll|bc)", word):
            raise InputError(f"'{word}' cannot be in an opt command: dagsim must see all its input")
        name, equals, value = word.lstrip("-").partition("=") if word[:1] == "-" else ("", "", "")
        if name == "o" and (value if equals else next(rest, "")) != "-":
            raise InputError("opt's flag -o takes the IR away from dagsim")
        if name in _TARGET_FLAGS and not equals:
            word = f"{word}={next(rest, '')}"
        words += [word] * (name not in _OUTPUT_FLAGS)
    version = re.search(rb"LLVM version (\d+)", output_of(run([*words, "--version"], b"")))
    if version is None:
        raise InputError(f"'{command} --version' names no version of LLVM")
    return Opt(tuple(words), int(version[1]))
