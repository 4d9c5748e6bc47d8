"""Sorts the words of an llc or opt command, and keeps the flags that can bear on the code.

A test may come from a stranger's patch. So no flag is passed on that loads a plugin, starts
another program, or names a path: what is left can write only in the working folder.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from difftest.llvm.lit.directives import PERCENT
from ir.errors import InputError

_PATH = re.compile(r"%[sSptT]|[/\\]|\.\.|=[A-Za-z]:\D")
_INPUT = re.compile(r"-|%[sSptT].*|.*\.(ll|bc|mir)")
_WRITES = (
    r"o|(.*remarks|split-dwarf)-output|(info-output|.*stats|time-trace|thin-link-bitcode)-file"
    r"|(debugify|verify-di-preserve)-export|split-dwarf-file"
)
_REPORTS = re.compile(
    rf"""{_WRITES} | S | f | filetype | disable-output | debug(-only|-pass|-pass-manager)?
    | (.*-)?(print|view|viewbfi|dot|dump|stats)(-.*)? | time-.* | pass-remarks.* | remarks-section
    | crash-diagnostics-dir""",
    re.VERBOSE,
)
"""They only say where the output goes, or ask for more of it."""
_LOADS = re.compile(r"load|.*plugin.*|exec-on-ir-change|test-changed|.*interactive.*")
_QUESTIONS = re.compile(r"h|help.*|version|print-passes|print-pipeline-passes")
_SPILLING_PASSES = re.compile(r"\b(dot(?!prod|\d)|view|jscop|gcov|polly-(export|dump|show))")
"""They start a viewer, or write files with names that come from the IR."""
_ANALYSES = re.compile(r"(print|verify|require|invalidate)\b.*|.*-(print|printer)|aa-eval|lint")
_ADAPTORS = "module cgscc function loop loop-mssa machine-function".split()
_PARTIAL = "run-pass start-before start-after stop-before stop-after".split()


class Invocation(NamedTuple):
    flags: tuple[str, ...]
    """Each holds its value."""
    inputs: tuple[str, ...]


def read_invocation(program: str, arguments: Sequence[str]) -> Invocation:
    """Raises the reason, if the command makes no code or must not be run."""
    flags, inputs, values = list[str](), list[str](), dict[str, str]()
    for word in _joined(arguments):
        if not word.startswith("-") or word == "-":
            inputs.append(word)
            continue
        name, _, value = word.lstrip("-").partition("=")
        values["passes" if name == "p" else name] = value
        if _QUESTIONS.fullmatch(name) or (name in ("mattr", "mcpu") and "help" in value):
            raise InputError(f"{program} -{name} makes no code")
        if _LOADS.fullmatch(name):
            raise InputError(f"-{name} would run code other than {program}'s")
        if name in _PARTIAL or (name, value) == ("x", "mir"):
            raise InputError(f"-{name} runs only a part of {program}")
        if _REPORTS.fullmatch(name):
            continue
        if unknown := re.search(r"%(?![sSptT])[\w{}-]+", word):
            raise InputError(f"the substitution {unknown[0]} is not known")
        if _PATH.search(word):
            raise InputError(f"-{name} names a file, and {program} is given none but the IR")
        flags.append(word.replace(PERCENT, "%"))
    _require_transformation(program, values, flags)
    return Invocation(tuple(flags), tuple(inputs))


def _joined(arguments: Sequence[str]) -> Iterator[str]:
    """A word that is no flag, and looks like no input, is the value of the flag before it."""
    words = list(reversed(arguments))
    while words:
        word = words.pop()
        if word.startswith("@") or word == "--":
            raise InputError("a response file, or '--', hides the words of the command")
        if words and re.fullmatch(r"--?\w[^=]*", word):
            name, following = word.lstrip("-"), words[-1]
            is_value = not (_INPUT.fullmatch(following) or re.match(r"-\D|%", following))
            if is_value or re.fullmatch(_WRITES, name):
                word += f"={words.pop()}"
        yield word


def _require_transformation(program: str, values: dict[str, str], flags: Sequence[str]) -> None:
    if spilling := _SPILLING_PASSES.search(" ".join(flags)):
        raise InputError(f"a {spilling[0]} pass writes files or starts a viewer")
    if "passes" in values and program == "llc":
        raise InputError("-passes runs only a part of llc")
    pipeline = re.sub(r"<[^<>]*>", "", values.get("passes", ""))
    passes = [name for name in re.findall(r"[^,()\s]+", pipeline) if name not in _ADAPTORS]
    analyses = [name for name in passes if _ANALYSES.fullmatch(name)]
    only_prints = any("print" in name for name in analyses) and analyses == passes
    is_discarded = "disable-output" in values or "analyze" in values
    if only_prints or (is_discarded and analyses == passes and not _has_level(values)):
        raise InputError("opt only analyses the IR")


def _has_level(values: dict[str, str]) -> bool:
    return any(re.fullmatch(r"O[0-3sz]", name) for name in values)
