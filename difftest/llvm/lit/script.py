"""Follows the IR through a test's RUN lines, to each llc and opt that reads it."""

from __future__ import annotations

import os
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence, Set
from typing import Literal, NamedTuple

from difftest.llvm.lit.directives import PERCENT, run_lines
from difftest.llvm.lit.flags import read_invocation
from difftest.llvm.lit.sed import Sed, read_sed
from difftest.llvm.lit.shell import Call, pipelines
from ir.errors import InputError

_TOOLS = ("llc", "%llc_dwarf", "opt")
_WRAPPERS = ("not", "env", "timeout", "xargs")
_CONVERTERS = ("llvm-as", "llvm-dis")
_HOUSEKEEPING = """FileCheck cat cd cmp count cp diff echo grep head ls mkdir mv rm sed sort tail
    test touch true wc split-file llvm-as llvm-dis llvm-dwarfdump llvm-nm llvm-objdump llvm-readelf
    llvm-readobj""".split()
_MOST_STEPS = 16
_PART = re.compile(r"(?m)^(?:.|//)--- (.*)\n")


class Tool(NamedTuple):
    program: Literal["llc", "opt"]
    flags: tuple[str, ...]


class Stream(NamedTuple):
    """IR as a program gets it."""

    file: str
    text: str
    """The file's, or that of its `lines`."""
    lines: range | None = None
    """For a part that `split-file` cuts out."""
    steps: tuple[Tool | Sed, ...] = ()
    """What it has been through since."""

    def then(self, step: Tool | Sed) -> Stream:
        if len(self.steps) >= _MOST_STEPS:
            raise InputError(f"the IR goes through more than {_MOST_STEPS} programs")
        return self._replace(steps=(*self.steps, step))

    def producers(self, opt: str) -> list[str]:
        """Commands that print it when they are piped together; none if it is just the file."""
        commands = [
            ["sed", *x.flags] if isinstance(x, Sed) else [opt, *x.flags, "-S"] for x in self.steps
        ]
        if self.lines is not None:
            commands.insert(0, ["sed", "-n", f"{self.lines.start},{self.lines.stop - 1}p"])
        joined = list(map(shlex.join, commands))
        return [*(f"{first} < {shlex.quote(self.file)}" for first in joined[:1]), *joined[1:]]


class Step(NamedTuple):
    """One llc or opt of a RUN line."""

    line: int
    tool: Tool
    input: Stream


class Omission(NamedTuple):
    """A RUN line, or a part of one, that gives nothing to check."""

    line: int | None
    reason: str
    is_housekeeping: bool = False
    """Whether it only prepares files, or looks at what other lines have made."""


def read_script(
    file: str, text: str, features: Set[str], read: Callable[[str], str]
) -> list[Step | Omission]:
    """`read` gives the text of another file that the test names."""
    script, found = _Script(Stream(file, text), read), list[Step | Omission]()
    for number, line, obstacle in run_lines(text, features):
        try:
            if obstacle is not None:
                raise InputError(obstacle)
            commands = pipelines(line)
        except InputError as error:
            found.append(Omission(number, error.message))
            continue
        steps = [step for calls in commands for step in script.follow(number, calls)]
        found += steps or [_idle(number, [_command(x)[0] for calls in commands for x in calls])]
    return found


def _idle(number: int, programs: Sequence[str]) -> Omission:
    for name in (name for name in programs if name not in _HOUSEKEEPING):
        return Omission(number, f"it runs {name}, and neither llc nor opt")
    return Omission(number, "it only prepares files, or looks at output", is_housekeeping=True)


def _command(call: Call) -> list[str]:
    """The words from the program's name on, past `not` and the like."""
    if call.words[0] not in _WRAPPERS:
        return call.words
    starts = (
        n for n, x in enumerate(call.words) if not (x in _WRAPPERS or re.search(r"^[-\d]|=", x))
    )
    return call.words[next(starts, 0) :]


class _Script:
    """Files are known by their names in the test, such as `%t/a.ll`, and none is ever written.

    A pipe or a file holds a `Stream`, or else the reason why its contents are not known.
    """

    def __init__(self, test: Stream, read: Callable[[str], str]) -> None:
        self._test, self._read = test, read
        self._files: dict[str, Stream | str] = {"%s": test}
        self._folder = "."

    def follow(self, line: int, calls: Sequence[Call]) -> Iterator[Step | Omission]:
        piped: Stream | str = "it has no input"
        for call in calls:
            name, *arguments = _command(call)
            given = piped if call.input is None else self._contents(call.input)
            output = _output(arguments)
            try:
                if name in _TOOLS:
                    step = self._step(line, call, given)
                    yield step
                    is_ir = step.tool.program == "opt"
                    piped = step.input.then(step.tool) if is_ir else "its input comes from llc"
                else:
                    piped = self._filtered(name, arguments, given)
            except InputError as error:
                piped = error.message
                if name in _TOOLS:
                    yield Omission(line, error.message)
            if output != "-":
                self._files[self._path(output)], piped = piped, "it has no input"
            if call.output is not None:
                held = "its input is joined from several files" if call.appends else piped
                self._files[self._path(call.output)] = held

    def _step(self, line: int, call: Call, given: Stream | str) -> Step:
        name, *arguments = _command(call)
        program: Literal["llc", "opt"] = "opt" if name == "opt" else "llc"
        if call.words[0] == "not":
            raise InputError(f"{program} is expected to fail")
        if call.words[0] != name:
            raise InputError(f"{program} is run through {call.words[0]}")
        flags, inputs = read_invocation(program, arguments)
        return Step(line, Tool(program, flags), self._only(inputs, given))

    def _filtered(self, name: str, arguments: list[str], given: Stream | str) -> Stream | str:
        """What a program other than llc and opt prints."""
        output = _output(arguments)
        operands = [x for x in arguments if not x.startswith("-") and x != output]
        match name, operands:
            case "sed", _:
                sed = read_sed([word.replace(PERCENT, "%") for word in arguments])
                return self._only(sed.files, given).then(sed._replace(files=()))
            case "cat", _:
                return self._only(arguments, given)
            case _ if name in _CONVERTERS:
                return self._only(operands, given)
            case "cd", [folder]:
                self._folder = self._path(folder)
            case "cp" | "mv", [source, destination]:
                self._files[self._path(destination)] = self._contents(source)
            case "split-file", [source, folder]:
                self._split(self._only([source], given), self._path(folder))
        return f"its input comes from {name}, which dagsim does not run"

    def _split(self, whole: Stream, folder: str) -> None:
        if whole.steps:
            raise InputError("split-file is given another program's output")
        head, *pieces = _PART.split(whole.text)
        first = head.count("\n") + 2
        for name, body in zip(pieces[::2], pieces[1::2]):
            count = body.count("\n")
            lines = range(first, first + count + (not body.endswith("\n")))
            part = Stream(whole.file, body, lines)
            self._files[posixpath.normpath(f"{folder}/{name.strip()}")] = part
            first += count + 1

    def _only(self, names: Sequence[str], given: Stream | str) -> Stream:
        for unknown in (x for x in names if re.match(r"%(?![sSptT])", x)):
            raise InputError(f"the substitution {unknown} is not known")
        if len(names) > 1:
            raise InputError("its input is joined from several files")
        found = given if not names or names[0] == "-" else self._contents(names[0])
        if isinstance(found, str):
            raise InputError(found)
        return found

    def _path(self, name: str) -> str:
        return posixpath.normpath(name if name[:1] in ("%", "/") else f"{self._folder}/{name}")

    def _contents(self, name: str) -> Stream | str:
        path = self._path(name)
        if path not in self._files and (beside := re.fullmatch(r"%[Sp]/(.*\.ll)", name)):
            file = os.path.join(os.path.dirname(self._test.file), beside[1])
            try:
                if not os.path.isfile(file):
                    raise InputError(f"there is no file {name}")
                return Stream(file, self._read(file))
            except InputError as error:
                return error.message
        return self._files.get(path, f"no line that dagsim follows makes {name}")


def _output(arguments: Sequence[str]) -> str:
    for word, following in zip(arguments, [*arguments[1:], "-"]):
        if flag := re.fullmatch(r"--?o(?:=(.*))?", word):
            return flag[1] or following
    return "-"
