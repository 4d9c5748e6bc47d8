"""The part of `check_tests` that runs in another process, or on another machine."""

from __future__ import annotations

import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import UUID

from dagsim.api.check import Checked, Checks, check_module
from dagsim.api.tv import Validations, validate_module
from dagsim.options import Options, command_line
from dagsim.output import InternalError
from dagsim.sources.llc import LlcSource
from difftest.findings import CompilerCrash, Verdict
from difftest.llvm.build import Build
from difftest.llvm.lit.script import Step, Stream
from difftest.llvm.lit.sed import Sed
from difftest.llvm.process import in_scratch_folder, output_of, run
from ir.errors import InputError
from ir.parser import parse_module
from ir.parser.lexer import name_of
from ir.values import Function, Module

_DEFINITION = re.compile(r'(?m)^[ \t]*define\b[^@;\n]*(@(?:[-\w$.]+|"[^"\n]*"))')


class Settings(NamedTuple):
    build: Build
    options: Options
    checking: tuple[tuple[str, Any], ...]
    """The keywords that `check_module` and `validate_module` both take."""
    identity: UUID
    """A worker outlives a run, and must not keep for the next what an older build made."""


class Task(NamedTuple):
    """One of several equal shares of the functions, for each llc and opt of a test."""

    steps: tuple[Step, ...]
    part: int
    parts: int

    def share(self, count: int) -> slice:
        return slice(count * self.part // self.parts, count * (self.part + 1) // self.parts)


class Found(NamedTuple):
    """The verdict on one function, for one llc or opt."""

    verdict: Verdict
    command: str = ""
    """With the flags of a counterexample added, it repeats a mismatch."""
    is_reused: bool = False
    """Whether an earlier line gave the same code, so that this is that line's verdict."""
    error: Exception | None = None
    warnings: tuple[str, ...] = ()


def defined_names(text: str) -> list[str]:
    """Even where the IR cannot be parsed."""
    return [name_of(token) for token in _DEFINITION.findall(text)]


def run_task(settings: Settings, task: Task) -> list[list[Found] | str]:
    """For each step, the verdicts, or else why it has no input."""
    test = _test(settings, task.steps)
    seen: dict[object, Checked] = {}
    with in_scratch_folder():
        return [test.check(step, task, seen) for step in task.steps]


@lru_cache(maxsize=1)
def _test(settings: Settings, steps: tuple[Step, ...]) -> _Test:
    """The tasks of one file come in a row, and share its parsing and the runs of opt."""
    return _Test(settings)


@dataclass
class _Test:
    settings: Settings
    _texts: dict[Stream, str] = field(default_factory=dict)
    _modules: dict[Stream, Module] = field(default_factory=dict)
    _checks: dict[Step, Checks | Validations | Exception | None] = field(default_factory=dict)

    def check(self, step: Step, task: Task, seen: dict[object, Checked]) -> list[Found] | str:
        try:
            text = self._text(step.input)
        except InputError as error:
            return error.message
        if step not in self._checks:
            try:
                self._checks[step] = self._prepared(step)
            except Exception as error:
                self._checks[step] = error
        checks = self._checks[step]
        if isinstance(checks, Exception):
            names = [name for name in defined_names(text) if self._is_wanted(name)]
            return [self._failed(step, name, checks) for name in names[task.share(len(names))]]
        if checks is None:
            return []
        share, found = task.share(len(checks)), []
        if isinstance(checks, Checks):
            results = _compiled(checks, share, seen)
        else:
            results = _rewritten(checks, share, seen)
        for checked, is_reused in results:
            warnings = (*checks.warnings, *checked.warnings)
            command = self._repeating(step.input, checked.options)
            found.append(Found(checked.verdict, command, is_reused, checked.error, warnings))
        return found

    def _is_wanted(self, name: str) -> bool:
        return name in self.settings.options.functions or not self.settings.options.functions

    def _text(self, stream: Stream) -> str:
        if not stream.steps:
            # Errors then name the lines of the file.
            return "\n" * (stream.lines.start - 1 if stream.lines else 0) + stream.text
        if stream not in self._texts:
            last, before = stream.steps[-1], self._text(stream._replace(steps=stream.steps[:-1]))
            if isinstance(last, Sed):
                self._texts[stream] = last.apply(before)
            else:
                words = [self.settings.build.opt, *last.flags, "-S", "-o", "-"]
                output = output_of(run(words, before.encode(errors="surrogateescape")))
                self._texts[stream] = output.decode(errors="surrogateescape")
        return self._texts[stream]

    def _module(self, stream: Stream) -> Module:
        if stream not in self._modules:
            is_rewritten = any(not isinstance(each, Sed) for each in stream.steps)
            name = "<the output of opt>" if is_rewritten else stream.file
            text = self._text(stream).encode(errors="surrogateescape")
            self._modules[stream] = parse_module(text, name)
        return self._modules[stream]

    def _words(self, step: Step) -> list[str]:
        build = self.settings.build
        return [build.llc if step.tool.program == "llc" else build.opt, *step.tool.flags]

    def _prepared(self, step: Step) -> Checks | Validations | None:
        words, given = self._words(step), self.settings.options
        if not shutil.which(words[0]):
            raise CompilerCrash(f"cannot run {words[0]}: there is no such program")
        module = self._module(step.input)
        names = [name for name, each in module.functions.items() if each.is_definition]
        if not (names := list(filter(self._is_wanted, names))):
            return None
        options = replace(given, functions=tuple(names) if given.functions else ())
        if step.tool.program == "opt":
            options = replace(options, opt=shlex.join(words))
            return validate_module(module, options, **dict(self.settings.checking))
        if not any(re.match(r"--?mtriple=.", word) for word in words):
            # Without it, check would let the features choose the architecture, as llc does not.
            words.append(f"-mtriple={module.triple or self.settings.build.triple}")
        options = replace(options, llc=shlex.join(words))
        return check_module(module, options, blame=False, **dict(self.settings.checking))

    def _failed(self, step: Step, name: str, error: Exception) -> Found:
        if not isinstance(error, InputError | InternalError):
            error = InternalError.of(error)
        is_foreign = isinstance(error, CompilerCrash)
        is_refusal = isinstance(error, InputError) and not is_foreign
        verdict = Verdict(
            name, "unknown", "unsupported" if is_refusal else "error", reason=str(error)
        )
        source = shlex.join(self._words(step))
        return Found(replace(verdict, is_foreign=is_foreign, source=source), error=error)

    def _repeating(self, stream: Stream, options: Options) -> str:
        before = stream.producers(self.settings.build.opt)
        return " | ".join([*before, command_line("run", "-" if before else stream.file, options)])


def _compiled(
    checks: Checks, share: slice, seen: dict[object, Checked]
) -> Iterator[tuple[Checked, bool]]:
    pairs = checks.pairs[share]
    source = checks.pairs[0][0]
    assert isinstance(source, LlcSource)
    source.compile_ahead([function for _, function in pairs])
    return (_once(checks, source, function, seen) for _, function in pairs)


def _once(
    checks: Checks, source: LlcSource, function: Function, seen: dict[object, Checked]
) -> tuple[Checked, bool]:
    key = None
    with suppress(Exception):  # The check meets it again, and reports it.
        key = source.fingerprint(function)
    if key is None or key not in seen:
        seen[key] = checks.check(source, function)
        return seen[key], False
    verdict = replace(seen[key].verdict, target=source.label(function), source=source.name)
    options = replace(source.options, functions=(function.name,))
    return Checked(verdict, options, seen[key].error, source.warnings()), True


def _rewritten(
    checks: Validations, share: slice, seen: dict[object, Checked]
) -> Iterator[tuple[Checked, bool]]:
    for rewrite in checks.rewrites[share]:
        key = None
        with suppress(Exception):  # The check meets it again, and reports it.
            key = rewrite.before.name, rewrite.fingerprint
        if not (is_reused := key is not None and key in seen):
            seen[key] = checks.check(rewrite)
        verdict = replace(seen[key].verdict, target=rewrite.target, source=rewrite.source)
        yield seen[key]._replace(verdict=verdict, options=rewrite.options), is_reused
