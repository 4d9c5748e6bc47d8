"""The flags of a pasted RUN line that are not dagsim's own."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ir.errors import InputError
from ir.suggestions import nearest

_IGNORED_SWITCHES = """verify-machineinstrs disable-peephole asm-verbose disable-post-ra fast-isel
    global-isel enable-misched x86-experimental-vector-widening-legalization opaque-pointers
    disable-cgp no-x86-call-frame-opt disable-block-placement verify-each verify-dom-info
    verify-loop-info verify-loop-lcssa verify-scev""".split()
_IGNORED_SETTINGS = "global-isel-abort fast-isel-abort pre-RA-sched debug-only aa-pipeline".split()
_LIBERTIES = """enable-unsafe-fp-math enable-no-nans-fp-math enable-no-infs-fp-math
    enable-no-signed-zeros-fp-math""".split()
"""dagsim's code need not take them."""
_HONOURED = {
    "aarch64-neon-syntax": "generic",
    "code-model": "small",
    "filetype": "asm",
    "float-abi": "default hard",
    "force-vector-interleave": "0 1",
    "fp-contract": "on fast",
    "frame-pointer": "none",
    "relocation-model": "pic static dynamic-no-pic",
}
"""The values that dagsim's code satisfies as it is."""


def is_flag(word: str) -> bool:
    return word.startswith("-") and word != "-"


def forward(
    words: Sequence[str], commands: Sequence[str], to_opt: bool = False
) -> tuple[list[str], list[str]]:
    """The files among the words, and each llc or opt command with the rest added to it."""
    from difftest.llvm.llc import find_llc
    from difftest.llvm.opt import find_opt

    def takes_value(command: str, flag: str) -> bool:
        if not to_opt:
            return find_llc(command).takes_value(flag)
        with suppress(InputError):  # A bad opt is reported with its verdicts.
            return find_opt(command).takes_value(flag)
        return False

    files, flags = list[str](), list[str]()
    for before, word in zip(["", *words], words):
        may_be_value = is_flag(before) and "=" not in before
        if is_flag(word) or (may_be_value and any(takes_value(x, before) for x in commands)):
            flags.append(word)
        else:
            files.append(word)
    return files, [f"{each} {shlex.join(flags)}" if flags else each for each in commands]


def dismiss(words: Sequence[str], own: Iterable[str], has_objects: bool) -> list[str]:
    """The files among the words. The flags have nowhere to go, so they must mean nothing here."""
    files, rest = [], iter(words)
    for word in rest:
        if not is_flag(word):
            files.append(word)
            continue
        name, equals, value = word.lstrip("-").partition("=")
        if not equals and (name in _HONOURED or name in _IGNORED_SETTINGS):
            value = next(rest, "")
        if has_objects and (name in _LIBERTIES or (name, value) == ("fp-contract", "fast")):
            raise InputError(f"{word} cannot reach an object; put fast-math flags in the IR")
        if name in _HONOURED:
            if value not in (values := _HONOURED[name].split()):
                raise InputError(f"only --{name}={' or '.join(values)} is supported, not '{value}'")
        elif name not in (*_IGNORED_SWITCHES, *_IGNORED_SETTINGS, *_LIBERTIES):
            if not re.fullmatch(r"O[0-3]?", name):
                llcs = (*_IGNORED_SWITCHES, *_IGNORED_SETTINGS, *_LIBERTIES, *_HONOURED)
                known = [*own, *(f"-{each}" for each in llcs)]
                raise InputError(f"unknown flag '{word}'{nearest(name, known)}")
    return files
