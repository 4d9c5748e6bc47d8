"""Sorts a command's words into flags and files. A RUN line for llc or opt can be pasted."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from typing import NoReturn

from dagsim.cli.common import foreign_flags
from ir.errors import InputError


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see '{self.prog} --help')")


def _sorted(words: Sequence[str], parser: Parser) -> tuple[list[str], list[str], list[str]]:
    """dagsim's own flags, each with two dashes and its value; the other words; those after `--`."""
    flags = parser._option_string_actions
    own, others, rest = list[str](), list[str](), iter(words)
    for word in rest:
        name, equals, value = word.lstrip("-").partition("=")
        flag = next((flag for flag in (f"--{name}", f"-{name}") if flag in flags), None)
        if word == "--":
            break
        if re.fullmatch(r"-j\d+", word):
            own.append(word)
        elif word.startswith("-") and flag is not None:
            following = value if equals else next(rest, None) if flags[flag].nargs != 0 else None
            own.append(flag if following is None else f"{flag}={following}")
        else:
            others.append(word)
    return own, others, list(rest)


def parse(command: str, parser: Parser, words: Sequence[str]) -> argparse.Namespace:
    """A command that always runs an llc sets `default_llc`, a function that finds one."""
    own, others, last = _sorted(words, parser)
    flags = parser.parse_args(own, argparse.Namespace(command=command))
    llcs = vars(flags).get("llc")
    has_objects = bool(vars(flags).get("object") or vars(flags).get("asm"))
    needs_llc = "default_llc" in flags and not (llcs or has_objects or vars(flags).get("opt"))
    if needs_llc and any(map(foreign_flags.is_flag, others)):
        llcs = [flags.default_llc()]
    if opts := vars(flags).get("opt"):
        if llcs:
            parser.error("--opt cannot be combined with --llc")
        files, flags.opt = foreign_flags.forward(others, opts, to_opt=True)
    elif llcs:
        files, flags.llc = foreign_flags.forward(others, llcs)
    else:
        try:
            files = foreign_flags.dismiss(others, parser._option_string_actions, has_objects)
        except InputError as error:
            parser.error(error.message)
    if "files" in flags:
        flags.files = files + last
    elif files + last:
        parser.error(f"{command} takes no file, and was given '{(files + last)[0]}'")
    return flags
