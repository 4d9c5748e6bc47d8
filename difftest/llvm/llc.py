"""Has some version of llc compile a function for the checker."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from dag.abi import Places
from difftest.elf import read_object
from difftest.llvm.caller import add_caller, has_settled_convention
from difftest.llvm.command import Command, read_command
from difftest.llvm.dialect import adapt, drop_unnamed_features, pointer_flags
from difftest.llvm.process import output_of, run
from difftest.program import Convention, Program, places_of
from ir.errors import InputError
from ir.parser import parse_module
from ir.printer import print_module
from ir.semantics import Semantics
from ir.values import Attributes, Function, Module
from ir.walk import isolated

_PACKS_LANES_SINCE = 18
_WARNING = re.compile(r"(?m)^(?:.*\bwarning: (.*)|('-.*' is not a recognized .*))$")


class Request(NamedTuple):
    """How llc is to compile."""

    flags: Sequence[str]
    """Those for the target."""
    attributes: Callable[[Function], Attributes]
    """Those that name a function's own target."""
    convention: Convention
    warn: Callable[[str], None]


@dataclass(frozen=True)
class Llc:
    command: Command
    version: int
    triple: str
    """The one that it uses when it is given none."""

    @property
    def name(self) -> str:
        return self.command.words[0]

    def program(self, module: Module, function: Function, request: Request) -> Program:
        module, entry, where = self._prepare(module, function, request)
        output = self._run(module, request, "-filetype=obj")
        if not output.startswith(b"\x7fELF"):
            raise InputError(f"'{' '.join(self.command.words)}' writes no ELF object")
        file = read_object(output, f"the output of {self.name}")
        semantics = Semantics(self.command.fast_math, self.version < _PACKS_LANES_SINCE)
        program = Program.of_object(file, module, entry.name, where)
        return replace(program, convention=request.convention, semantics=semantics)

    def assembly(self, module: Module, function: Function, request: Request) -> str:
        """With the caller, if there is one, since the fault may lie there."""
        output = self._run(self._prepare(module, function, request)[0], request)
        return re.sub(
            r"(?m)^\s*(\.file|\.cfi_|# kill|// kill).*\n", "", output.decode(errors="replace")
        )

    def bodies(
        self, module: Module, functions: Sequence[Function], request: Request
    ) -> dict[str, str]:
        """The assembly of each function, by name, from one run."""
        copy = self._adapted(module, functions, request)
        names = [name for name, each in copy.functions.items() if each.is_definition]
        output = self._run(copy, request).decode(errors="replace")
        *texts, _ = re.split(r"(?m)^\.Lfunc_end\d+:", output)
        if len(texts) != len(names):
            raise InputError(f"{self.name} prints {len(texts)} functions for {len(names)}")
        return dict(zip(names, texts))

    def takes_value(self, flag: str) -> bool:
        """Whether llc would read the word after this flag as its value."""
        return b"requires a value" in run([*self.command.words, flag], b"").stderr

    def host(self) -> tuple[str, list[str]]:
        """The processor and features that `-mcpu=native` gives a function."""
        words = [*self.command.words, "-mcpu=native", "-stop-after=verify", "-o", "-"]
        text = output_of(run(words, b"define void @f() { ret void }")).decode(errors="replace")
        found = dict(re.findall(r'"target-(cpu|features)"="(.*?)"', text))
        if "cpu" not in found:
            raise InputError(f"{self.name} does not say what -mcpu=native is; name the processor")
        return found["cpu"], re.findall(r"[+-][^,]+", found.get("features", ""))

    def _adapted(self, module: Module, functions: Sequence[Function], request: Request) -> Module:
        needed = isolated(module, *functions)
        copy = parse_module(print_module(needed), module.file)
        adapt(copy, self.version)
        for name, each in copy.functions.items():
            each.attributes.pop("tune-cpu", None)
            if each.is_definition:
                self._set_target(each, request.attributes(needed.functions[name]))
        return copy

    def _set_target(self, function: Function, attributes: Attributes) -> None:
        function.attributes.update(attributes)
        drop_unnamed_features(function.attributes, self.version)

    def _prepare(
        self, module: Module, function: Function, request: Request
    ) -> tuple[Module, Function, Places]:
        """A copy for llc to read, what to call in it, and how."""
        copy = self._adapted(module, [function], request)
        entry = copy.functions[function.name]
        if has_settled_convention(entry):
            return copy, entry, places_of(entry, request.convention)
        caller, places = add_caller(copy, entry, request.convention)
        self._set_target(caller, request.attributes(function))
        return copy, caller, places

    def _run(self, module: Module, request: Request, *flags: str) -> bytes:
        text = print_module(module)
        words = [*self.command.words, *request.flags, *pointer_flags(text, self.version), *flags]
        done = run([*words, "-o", "-"], text.encode())
        output = output_of(done)
        for warning in _WARNING.finditer(done.stderr.decode(errors="replace")):
            request.warn(f"{self.name} says: {warning[1] or warning[2]}")
        return output


@cache
def find_llc(text: str) -> Llc:
    command = read_command(text)
    banner = output_of(run([*command.words, "--version"], b""))
    version = re.search(rb"LLVM version (\d+)", banner)
    if version is None:
        raise InputError(f"'{text} --version' names no version of LLVM")
    triple = re.search(rb"Default target: *(\S*)", banner)
    return Llc(command, int(version[1]), triple[1].decode(errors="replace") if triple else "")
