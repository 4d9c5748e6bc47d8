"""Has some version of llc compile a function for the checker."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from dag.abi import Places
from difftest.elf import read_object
from difftest.elf.excerpt import excerpt
from difftest.findings import CompilerCrash, CompilerHang
from difftest.llvm import systems
from difftest.llvm.caller import add_caller, has_settled_convention
from difftest.llvm.command import Command, read_command
from difftest.llvm.dialect import adapt, drop_unnamed_features, pointer_flags
from difftest.llvm.process import output_of, run
from difftest.program import Convention, Program, places_of
from ir.copying import copied
from ir.errors import InputError, UnsupportedError
from ir.printer import print_module
from ir.semantics import Semantics
from ir.values import Attributes, Function, Global, Module
from ir.walk import isolated, reachable

_PACKS_LANES_SINCE = 18
_ACROSS_FUNCTIONS = re.compile(r"outlin|ipra|merge-func|bisect|counter|sections|split-machine")
_WARNING = re.compile(r"(?m)^(?:.*\bwarning: (.*)|('-.*' is not a recognized .*))$")
_WHICH_FUNCTION = re.compile(r"(?<=fallback path) for .*")
_CALLER_NOT_SELECTED = re.compile(rb"LLVM ERROR: .*\(in function: call\.")
_UNNAMED = "dagsim.unnamed."
_FALL_BACK = "-global-isel-abort=0"


class Request(NamedTuple):
    """How llc is to compile."""

    flags: Sequence[str]
    """Those for the target."""
    attributes: Callable[[Function], Attributes]
    """Those that name a function's own target."""
    convention: Convention
    warn: Callable[[str], None]
    system: str | None = None
    """The triple, if it is Apple's or one for Windows."""

    def for_elf(self) -> Request:
        if self.system is None:
            return self
        others = (flag for flag in self.flags if not flag.startswith("-mtriple="))
        return self._replace(flags=[f"-mtriple={systems.elf_triple(self.system)}", *others])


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
        [program] = self._programs(module, {function: request.convention}, request)
        if isinstance(program, InputError):
            raise program
        return program

    def programs(
        self, module: Module, conventions: Mapping[Function, Convention], request: Request
    ) -> dict[Function, Program | InputError]:
        """From one run if all goes well, for those whose code cannot depend on their company."""
        if any(map(_ACROSS_FUNCTIONS.search, self.command.words[1:])):
            return {}
        outlines = not any(flag.startswith("-mtriple=x86_64") for flag in request.flags)
        apart = {each: x for each, x in conventions.items() if _stands_apart(each, outlines)}
        return self._in_parts(module, apart, request)

    def _in_parts(
        self, module: Module, conventions: Mapping[Function, Convention], request: Request
    ) -> dict[Function, Program | InputError]:
        """After a failure, goes on without the function that llc names, or else halves them.
        One that is left out gets its error later."""
        if len(conventions) < 2:
            return {}
        try:
            return dict(zip(conventions, self._programs(module, conventions, request)))
        except CompilerHang:
            return {}
        except InputError as error:
            if isinstance(error, CompilerCrash):
                named = (error.function, error.function.removeprefix("call."))
                rest = {each: x for each, x in conventions.items() if each.name not in named}
                if len(rest) < len(conventions):
                    return self._in_parts(module, rest, request)
            pairs, middle = list(conventions.items()), len(conventions) // 2
            first = self._in_parts(module, dict(pairs[:middle]), request)
            return first | self._in_parts(module, dict(pairs[middle:]), request)

    def _programs(
        self, module: Module, conventions: Mapping[Function, Convention], request: Request
    ) -> list[Program | InputError]:
        are_several = len(conventions) > 1
        copy, entries = self._prepare(module, conventions, request)
        # Code may refer to a variable by its section, which must then say which one is meant.
        flags = ["-filetype=obj", "-data-sections", *["-function-sections"] * are_several]
        output = self._without("data-sections")._run(copy, request.for_elf(), *flags)
        if not output.startswith(b"\x7fELF"):
            raise InputError(f"'{' '.join(self.command.words)}' writes no ELF object")
        whole = read_object(output, f"the output of {self.name}")
        semantics = Semantics(self.command.fast_math, self.version < _PACKS_LANES_SINCE)
        different = self._changed_by_elf(copy, request) if request.system else set()
        found: list[Program | InputError] = []
        for (function, convention), (entry, where) in zip(conventions.items(), entries):
            own = isolated(copy, entry) if are_several else copy
            program = Program.of_object(whole, own, entry.name, where)
            labels = {name.removeprefix(_UNNAMED): x for name, x in program.labels.items()}
            try:
                file = excerpt(whole, program.entry) if are_several else whole
                if request.system:
                    _require_same(function, different, request.system)
                    systems.require_usual_routines(file, request.system)
                    if file.architecture == "aarch64":
                        convention = systems.narrowed(convention, request.system)
            except InputError as error:
                found.append(error)
            else:
                found.append(
                    replace(
                        program,
                        labels=labels,
                        file=file,
                        convention=convention,
                        semantics=semantics,
                    )
                )
        return found

    def _changed_by_elf(self, module: Module, request: Request) -> set[str]:
        names = [x.name.removeprefix(_UNNAMED) for x in module.functions.values() if x.blocks]
        verbose = self._without("asm-verbose", "show-mc-encoding")
        own, elf = (
            systems.instructions(
                verbose._run(module, each, *systems.LISTING_FLAGS).decode(errors="replace")
            )
            for each in (request, request.for_elf())
        )
        if not len(names) == len(own) == len(elf):
            return set(names)
        return {name for name, first, second in zip(names, own, elf) if first != second}

    def assembly(self, module: Module, function: Function, request: Request) -> str:
        """With the caller, if there is one, since the fault may lie there."""
        copy, _ = self._prepare(module, {function: request.convention}, request)
        text = self._run(copy, request).decode(errors="replace")
        return re.sub(r"(?m)^\s*(\.file|\.cfi_|# kill|// kill).*\n", "", text)

    def bodies(
        self, module: Module, functions: Sequence[Function], request: Request
    ) -> dict[str, str]:
        """The assembly of each function, by name, from one run."""
        copy = self.adapted(module, functions, request)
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

    def adapted(self, module: Module, functions: Sequence[Function], request: Request) -> Module:
        """A copy of these functions and what they need, in this llc's dialect."""
        needed = isolated(module, *functions)
        copy = copied(needed)
        adapt(copy, self.version)
        for name, each in copy.functions.items():
            each.attributes.pop("tune-cpu", None)
            if each.is_definition:
                self.set_target(each, request.attributes(needed.functions[name]))
        return copy

    def set_target(self, function: Function, attributes: Attributes) -> None:
        function.attributes.update(attributes)
        drop_unnamed_features(function.attributes, self.version)

    def _prepare(
        self, module: Module, conventions: Mapping[Function, Convention], request: Request
    ) -> tuple[Module, list[tuple[Function, Places]]]:
        """A copy for llc to read; and for each function, what to call in it, and how."""
        copy, entries = self.adapted(module, list(conventions), request), []
        for function, convention in conventions.items():
            entry = copy.functions[function.name]
            if has_settled_convention(entry) and _is_as_on_linux(entry, convention, request):
                entries.append((entry, places_of(entry, convention)))
            else:
                entries.append(add_caller(copy, entry, convention))
                self.set_target(entries[-1][0], request.attributes(function))
        if request.system:
            systems.bind_locally(copy, request.system)
        _name_the_unnamed(copy)
        return copy, entries

    def _without(self, *names: str) -> Llc:
        """An older llc refuses a flag that is given twice."""
        words = (x for x in self.command.words if x.lstrip("-").partition("=")[0] not in names)
        return replace(self, command=self.command._replace(words=tuple(words)))

    def _run(self, module: Module, request: Request, *flags: str) -> bytes:
        text = print_module(module)
        words = [*self.command.words, *request.flags, *pointer_flags(text, self.version), *flags]
        done = run([*words, "-o", "-"], text.encode())
        if done.returncode and _CALLER_NOT_SELECTED.search(done.stderr) and _FALL_BACK not in flags:
            # The callers come last, so GlobalISel has managed all that is under test.
            return self._without("global-isel-abort")._run(module, request, *flags, _FALL_BACK)
        output = output_of(done)
        for warning in _WARNING.finditer(done.stderr.decode(errors="replace")):
            request.warn(f"{self.name} says: {_WHICH_FUNCTION.sub('', warning[1] or warning[2])}")
        return output


def _name_the_unnamed(module: Module) -> None:
    """llc would make up a symbol for `@0`."""
    for symbol in (*module.functions.values(), *module.variables.values()):
        if symbol.name.isdecimal():
            symbol.name = _UNNAMED + symbol.name
    module.functions = {each.name: each for each in module.functions.values()}
    module.variables = {each.name: each for each in module.variables.values()}


def _stands_apart(function: Function, outlines: bool) -> bool:
    """llc may merge variables, fit a call to its callee, or outline from `minsize` functions."""
    symbols = (each for each in reachable(function) if isinstance(each, Global))
    return (
        not (outlines and "minsize" in function.attributes)
        and not function.placement
        and all(x is function or (isinstance(x, Function) and not x.is_definition) for x in symbols)
    )


def _is_as_on_linux(function: Function, convention: Convention, request: Request) -> bool:
    if request.system is None or not request.system.startswith(("aarch64", "arm64")):
        return True
    return systems.as_on_linux(function.signature, places_of(function, convention), [])


def _require_same(function: Function, different: Set[str], triple: str) -> None:
    if any(isinstance(x, Function) and x.name in different for x in reachable(function)):
        raise UnsupportedError(
            f"llc's code for '{triple}' differs from that for '{systems.elf_triple(triple)}', "
            "and dagsim can run only the second; a Linux --mtriple would work",
            function.location,
        )


@cache
def find_llc(text: str) -> Llc:
    command = read_command(text)
    banner = output_of(run([*command.words, "--version"], b""))
    version = re.search(rb"LLVM version (\d+)", banner)
    if version is None:
        raise InputError(f"'{text} --version' names no version of LLVM")
    triple = re.search(rb"Default target: *(\S*)", banner)
    return Llc(command, int(version[1]), triple[1].decode(errors="replace") if triple else "")
