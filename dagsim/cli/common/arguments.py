"""The command line's flags. A RUN line written for llc or opt can be pasted."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, NoReturn

from dagsim.cli.common import foreign_flags
from dagsim.files import read_bytes
from difftest import hexadecimal
from ir.errors import InputError
from ir.suggestions import nearest

_MAX_BUFFER_TEXT = 3 * hexadecimal.MAX_BYTES
"""Two digits and a space for each byte."""
_SUMMARY = "A SelectionDAG code generator that can be watched and checked."
_COMMANDS = {
    "compile": "print assembly",
    "run": "run one function on given arguments, in the interpreter and as machine code",
    "check": "compare machine code with the interpreter, on many generated inputs",
    "fuzz": "check generated functions, and save reduced findings",
    "reduce": "shrink a function that goes wrong, and print it",
    "compare": "show dagsim's code beside llc's, with costs",
    "dump": "print the DAG after each phase",
    "explore": "write a page that shows every phase and rewrite",
    "rules": "list the rewrite rules",
    "opt": "run IR passes, and print IR",
    "cost": "explain the vectoriser's choice for each loop",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see '{self.prog} --help')")


def _at_least(least: int) -> type[int]:
    def integer(text: str) -> int:
        if not re.fullmatch(r"-?\d{1,30}", text, re.ASCII) or int(text) < least:
            raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of at least {least}")
        return int(text)

    return integer  # type: ignore[return-value]


class Buffer(NamedTuple):
    name: str
    data: bytes
    file: str | None


def _buffer(text: str) -> Buffer:
    match = re.fullmatch(r"(.+?)=(?:@(.+)|([^=]*))", text, re.DOTALL)
    if match is None:
        raise argparse.ArgumentTypeError("write NAME=HEX or NAME=@FILE")
    name, file, digits = match.groups()
    try:
        if file is not None:
            digits = read_bytes(file, _MAX_BUFFER_TEXT).decode(errors="replace")
            if len(digits) > _MAX_BUFFER_TEXT:
                raise InputError(f"{file} is too long for {hexadecimal.MAX_BYTES >> 20} MiB")
        return Buffer(name, hexadecimal.parse(digits), file)
    except InputError as error:
        raise argparse.ArgumentTypeError(error.message) from None


def _command_parser(command: str) -> _Parser:
    parser = _Parser(
        f"dagsim {command}", description=_COMMANDS[command].capitalize() + ".", allow_abbrev=False
    )
    add = parser.add_argument
    add_source = partial(add, action="append", default=[])
    if command not in ("rules", "fuzz"):
        add(
            "files",
            nargs="*",
            metavar="FILE",
            help="textual LLVM IR; with none or '-', standard input",
        )
        add("--function", action="append", default=[], metavar="NAME", help="only this function")
    if command != "rules":
        add("--disable-rule", action="append", default=[], metavar="RULE", help="turn a rule off")
        add(
            "--unsound",
            action="append",
            default=[],
            metavar="RULE",
            help="turn on a rule that is known to be wrong",
        )
    add("--mtriple", metavar="TRIPLE", help="x86_64 or aarch64; by default, the file's")
    add("--march", metavar="NAME", help="x86-64 or aarch64, with the rest of the triple kept")
    add(
        "--mattr", action="append", metavar="FEATURE,…", help="such as avx2, or +avx2,-fma, or neon"
    )
    add("--mcpu", metavar="NAME", help="such as haswell, or native")
    add("-o", dest="output", default="-", metavar="OUT", help="write the results here")
    add("--debug", action="store_true", help="show the traceback of an error")
    if command == "compile":
        add("--keep-going", action="store_true", help="emit the other functions when one fails")
        add("--x86-asm-syntax", choices=("att", "intel"), default="att")
        add("--show-mc-encoding", action="store_true", help="show the bytes of each instruction")
    if command in ("run", "explore"):
        add(
            "--arg",
            action="append",
            default=[],
            metavar="'TYPE VALUE'",
            help="one for each parameter",
        )
        add(
            "--buffer",
            action="append",
            default=[],
            type=_buffer,
            metavar="NAME=HEX",
            help="memory for 'ptr @NAME', such as p=00ff+ab01*65536, or p=@FILE",
        )
    if command in ("check", "compare", "reduce", "opt", "explore"):
        add("--inputs", type=_at_least(1), metavar="N", help="for each function (default 4096)")
    if command == "check":
        add("--all-targets", action="store_true", help="check on each of the targets in turn")
    if command == "fuzz":
        add("--count", type=_at_least(1), metavar="N", help="functions to try (default 1000)")
        add("--seconds", type=_at_least(1), metavar="N", help="stop after this long")
        add("--scheduler", metavar="ADDRESS", help="spread the work over this Dask cluster")
        add("--out", default="findings", metavar="DIR", help="for findings (default: findings)")
    if command in ("check", "fuzz", "opt"):
        add("--jobs", "-j", type=_at_least(1), default=1, metavar="N", help="processes to use")
    if command in ("run", "check", "fuzz", "reduce"):
        add_source("--llc", metavar="COMMAND", help="test this llc's code; it gets unknown flags")
        add("--engine", choices=("unicorn", "native"), default="unicorn", help="what runs the code")
    if command in ("run", "check", "fuzz", "reduce", "compare", "opt", "explore"):
        add("--seed", type=_at_least(0), default=0, metavar="N")
    if command in ("run", "check"):
        add_source("--object", metavar="FILE", help="test the code in this ELF object")
    if command in ("run", "check", "fuzz", "compare", "cost"):
        add("--json", action="store_true", help="print JSON")
    if command == "compare":
        add_source("--llc", metavar="COMMAND", help="by default, the newest on PATH")
    if command == "dump":
        add("--phase", action="append", default=[], metavar="NAME", help="only this phase")
        add("--format", choices=("text", "json", "dot", "svg"), default="text")
        add("--known-bits", action="store_true", help="show what is known of each node's bits")
        add("--trace", action="store_true", help="list each rewrite")
    if command == "opt":
        add("-S", action="store_true", help="accepted, as the output is always text")
        add(
            "--disable-output",
            action="store_const",
            const=os.devnull,
            dest="output",
            help="print no IR",
        )
        add("--verify", action="store_true", help="run each function before and after each pass")
        add("--vscale", type=_at_least(1), metavar="N", help="for running scalable vectors")
    if command not in ("rules", "cost"):
        add("--passes", "-p", metavar="LIST", help="IR passes, such as instcombine,scalarizer")
    if command != "rules":
        add("--force-vector-width", type=_at_least(1), metavar="N", help="for loop-vectorize")
        add("--tail-fold", action="store_true", help="mask a loop's last lanes, with no epilogue")
    return parser


def _top_parser() -> _Parser:
    listing = "\n".join(f"  {name:9}{text}" for name, text in _COMMANDS.items())
    parser = _Parser(
        "dagsim",
        usage="dagsim COMMAND [FILE] [flags]",
        description=f"{_SUMMARY}\n\ncommands:\n{listing}",
        epilog="'dagsim COMMAND --help' lists a command's flags.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    return parser


def _sorted(words: Sequence[str], parser: _Parser) -> tuple[list[str], list[str], list[str]]:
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


def _parse_command(command: str, words: Sequence[str]) -> argparse.Namespace:
    parser = _command_parser(command)
    own, others, last = _sorted(words, parser)
    flags = parser.parse_args(own, argparse.Namespace(command=command))
    llcs = vars(flags).get("llc")
    if command == "compare" and not llcs and any(map(foreign_flags.is_flag, others)):
        from dagsim.api.compare import default_llc

        llcs = [default_llc()]
    if llcs:
        files, flags.llc = foreign_flags.forward(others, llcs)
    else:
        try:
            has_objects = bool(vars(flags).get("object"))
            files = foreign_flags.dismiss(others, parser._option_string_actions, has_objects)
        except InputError as error:
            parser.error(error.message)
    if "files" in flags:
        flags.files = files + last
    elif files + last:
        parser.error(f"{command} takes no file, and was given '{(files + last)[0]}'")
    return flags


def parse(words: Sequence[str]) -> argparse.Namespace:
    """With no command, there is only `version`."""
    command, *rest = words or [""]
    if command in _COMMANDS:
        return _parse_command(command, rest)
    parser = _top_parser()
    if not command:
        parser.error("no command given")
    if command not in ("-h", "--help", "--version"):
        parser.error(f"unknown command '{command}'{nearest(command, _COMMANDS)}")
    return parser.parse_args([command], argparse.Namespace(command=None))
