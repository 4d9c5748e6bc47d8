"""What the flags in an llc command mean for a check of its code."""

from __future__ import annotations

import re
import shlex
import shutil
from typing import NamedTuple

from ir.errors import InputError

_TARGET = ("mtriple", "march", "mcpu", "mattr")
_FAST_MATH = {
    "enable-no-nans-fp-math": "nnan",
    "enable-no-infs-fp-math": "ninf",
    "enable-no-signed-zeros-fp-math": "nsz",
    "enable-approx-func-fp-math": "afn",
    "enable-unsafe-fp-math": "reassoc nsz arcp contract afn",
    "fp-contract": "contract",
}
_OFF = ("0", "false", "off", "on")
"""`-fp-contract=on` fuses only what the IR allows."""

_PARTIAL = "runs only a part of llc, so there is no code to check"
_INEXACT = "changes floating-point results in a way that dagsim does not model"
_CONVENTION = "changes the calling convention"
_REFUSED = {
    **dict.fromkeys(
        "run-pass passes start-before start-after stop-before stop-after".split(), ("", _PARTIAL)
    ),
    "o": ("-", "takes the code away from dagsim"),
    "filetype": ("asm obj", "leaves no code to check"),
    "denormal-fp-math": ("ieee", _INEXACT),
    "denormal-fp-math-f32": ("ieee", _INEXACT),
    "limit-float-precision": ("0", _INEXACT),
    "target-abi": ("aapcs", _CONVENTION),
    "stack-alignment": ("0 16", _CONVENTION),
}
"""For each flag, its harmless values, and what is wrong with the rest."""
_WITH_VALUE = {*_TARGET, *_REFUSED, "fp-contract"}
_BACKSLASHES = re.compile(r"""(?<![^\s"'=])\\\\(?=[\w.?])|(\\\\)|\\(?=[\w.+-])""")
"""The pair that starts a network path; an escaped one; one before the name of a file."""


class Command(NamedTuple):
    words: tuple[str, ...]
    """Without the flags for the target and the output, which each run adds."""
    target: dict[str, str]
    """By the names of llc's flags."""
    fast_math: frozenset[str]


def split(command: str) -> list[str]:
    """As a shell would split it, but no shell runs it, and a Windows path is kept whole."""
    program, *rest = re.split(r"(?=\s-)", command.strip(), maxsplit=1)
    if " " in program and shutil.which(program):
        command = shlex.quote(program) + "".join(rest)
    # No argument can hold a NUL, so it can stand in for the backslashes that escape nothing.
    hidden = _BACKSLASHES.sub(lambda found: found[1] or "\0" * len(found[0]), command)
    try:
        words = [word.replace("\0", "\\") for word in shlex.split(hidden)]
    except ValueError as error:
        raise InputError(f"cannot read the command '{command}': {str(error).lower()}") from None
    if not words:
        raise InputError("--llc needs a command, such as llc-22")
    return words


def read_command(command: str) -> Command:
    program, *flags = split(command)
    words, target, settings = [program], dict[str, str](), dict[str, str]()
    rest = iter(flags)
    for word in rest:
        if re.fullmatch(r"@.+|[^-].*\.(ll|bc|mir)", word):
            raise InputError(f"'{word}' cannot be in an llc command: dagsim must see all its input")
        name, equals, value = word.lstrip("-").partition("=") if word[:1] == "-" else ("", "", "")
        if name in _WITH_VALUE and not equals:
            value = next(rest, "")
            word = f"{word}={value}"
        if name in _REFUSED and value not in _REFUSED[name][0].split():
            raise InputError(f"llc's flag {word} {_REFUSED[name][1]}")
        if name in _TARGET:
            target[name] = f"{target[name]},{value}" if name == "mattr" in target else value
        elif name not in ("o", "filetype"):
            settings[name] = value.lower()
            words.append(word)
    relaxed = (x for name, x in _FAST_MATH.items() if settings.get(name, "0") not in _OFF)
    return Command(tuple(words), target, frozenset(" ".join(relaxed).split()))
