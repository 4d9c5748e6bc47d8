"""The `dagsim` command. Each subcommand is a thin layer over a function of the package.

It is the module of the same name, which has `add_flags` and `run` and is loaded when it is chosen.
"""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import dagsim
from dagsim.cli.common.arguments import Parser, parse
from dagsim.cli.common.files import guard_output
from dagsim.cli.common.messages import Reporter
from dagsim.files import write_output
from dagsim.output import InternalError
from ir.errors import InputError
from ir.suggestions import nearest

_INTERRUPTED, _BROKEN_PIPE = 130, 141
_SUMMARY = "A SelectionDAG code generator that can be watched and checked."
_COMMANDS = {
    "compile": "print assembly",
    "run": "run one function on given arguments, in the interpreter and as machine code",
    "check": "compare machine code with the interpreter, on many generated inputs",
    "prove": "check, and insist on a proof for all inputs",
    "tv": "check IR against IR: two functions, two files, or before and after an opt",
    "lit": "check what llc and opt make of LLVM's tests, with the flags of each RUN line",
    "fuzz": "check generated functions, and save reduced findings",
    "reduce": "shrink a function that goes wrong, and print it",
    "triage": "from a miscompile to a report: reduced case, versions, guilty pass, lit test",
    "compare": "show dagsim's code beside llc's, or old code beside new, with costs",
    "shorten": "search for shorter instructions than those that dagsim chose, and prove them",
    "dump": "print the DAG after each phase",
    "explore": "write a page that shows every phase and rewrite",
    "rules": "list the rewrite rules, or prove them",
    "opt": "run IR passes, and print IR",
    "cost": "explain the vectoriser's choice for each loop",
}


def main(words: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Little becomes garbage while modules load, and by default it is searched for often.
    gc.set_threshold(50_000)
    # As it exits, Python would search again, and free one by one what the system frees at once.
    atexit.register(gc.freeze)
    # NumPy would start a thread for each core, for linear algebra that dagsim never does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    reporter = Reporter()
    try:
        first, *rest = (sys.argv[1:] if words is None else words) or [""]
        if first in _COMMANDS:
            _run(first, rest, reporter)
        else:
            _help_or_version(first)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _BROKEN_PIPE
    except InputError as error:
        reporter.error(error)
    except Exception as error:
        reporter.error(error if isinstance(error, InternalError) else InternalError.of(error))
    return reporter.status


def _run(name: str, words: Sequence[str], reporter: Reporter) -> None:
    command = import_module(f"dagsim.cli.{name}")
    summary = f"{_COMMANDS[name][0].upper()}{_COMMANDS[name][1:]}."
    parser = Parser(f"dagsim {name}", description=summary, allow_abbrev=False)
    command.add_flags(parser)
    flags = parse(name, parser, words)
    reporter.debug = flags.debug
    guard_output(flags)
    command.run(flags, reporter)


def _help_or_version(word: str) -> None:
    listing = "\n".join(f"  {name:9}{text}" for name, text in _COMMANDS.items())
    parser = Parser(
        "dagsim",
        usage="dagsim COMMAND [FILE] [flags]",
        description=f"{_SUMMARY}\n\ncommands:\n{listing}",
        epilog="'dagsim COMMAND --help' lists a command's flags.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    if not word:
        parser.error("no command given")
    if word not in ("-h", "--help", "--version"):
        parser.error(f"unknown command '{word}'{nearest(word, _COMMANDS)}")
    parser.parse_args([word])
    write_output(f"dagsim {dagsim.__version__}\n", "-")
