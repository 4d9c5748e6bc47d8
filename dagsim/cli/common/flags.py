"""The flags that several commands take, and the options that they stand for."""

from __future__ import annotations

import argparse
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial

from dagsim.options import DEFAULT_INPUTS, Options, TargetFlags


def at_least(least: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not re.fullmatch(r"-?\d{1,30}", text, re.ASCII) or int(text) < least:
            raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of at least {least}")
        return int(text)

    return integer


def add_files(parser: ArgumentParser, kind: str = "textual LLVM IR") -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help=f"{kind}; with none or '-', standard input")
    add("--function", action="append", default=[], metavar="NAME", help="only this function")


def add_rules(parser: ArgumentParser) -> None:
    add = partial(parser.add_argument, action="append", default=[], metavar="RULE")
    add("--disable-rule", help="turn a rule off")
    add("--unsound", help="turn on a rule that is known to be wrong")


def add_target_and_output(parser: ArgumentParser) -> None:
    """Every command has these."""
    add = parser.add_argument
    add("--mtriple", metavar="TRIPLE", help="x86_64 or aarch64; by default, the file's")
    add("--march", metavar="NAME", help="x86-64 or aarch64, with the rest of the triple kept")
    add(
        "--mattr", action="append", metavar="FEATURE,…", help="such as avx2, or +avx2,-fma, or neon"
    )
    add("--mcpu", metavar="NAME", help="such as haswell, or native")
    add("-o", dest="output", default="-", metavar="OUT", help="write the results here")
    add("--debug", action="store_true", help="show the traceback of an error")


def add_basics(parser: ArgumentParser) -> None:
    """For a command that compiles a file."""
    add_files(parser)
    add_rules(parser)
    add_target_and_output(parser)


def add_inputs(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--inputs",
        type=at_least(1),
        default=DEFAULT_INPUTS,
        metavar="N",
        help="for each function (default %(default)s)",
    )


def seconds(text: str) -> float:
    if not re.fullmatch(r"\d{0,9}\.?\d{1,9}", text, re.ASCII) or not float(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of seconds above 0")
    return float(text)


def add_no_prove(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--no-prove", dest="prove", action="store_false", help="only test, and try no proof"
    )


def add_timeout(parser: ArgumentParser, default: float | None, of: str = "function") -> None:
    usual = "%(default)s" if default else "a fixed amount of work"
    parser.add_argument(
        "--timeout",
        type=seconds,
        default=default,
        metavar="SECONDS",
        help=f"for the proof of each {of} (default {usual})",
    )


def add_jobs(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", "-j", type=at_least(1), default=1, metavar="N", help="processes to use"
    )


def add_scheduler(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="spread the work over this Dask cluster"
    )


def add_llc(
    parser: ArgumentParser, help: str = "test this llc's code; it gets unknown flags"
) -> None:
    parser.add_argument("--llc", action="append", default=[], metavar="COMMAND", help=help)


def add_opt(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--opt",
        action="append",
        default=[],
        metavar="COMMAND",
        help="test the IR that this opt makes; it gets unknown flags, and --passes",
    )


def add_vscale(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--vscale", type=at_least(1), metavar="N", help="for running scalable vectors"
    )


def add_engine(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--engine",
        choices=("unicorn", "model", "native"),
        help="what runs the code (default: unicorn, or model for what that cannot run)",
    )


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=at_least(0), default=0, metavar="N")


def add_object(parser: ArgumentParser) -> None:
    add = partial(parser.add_argument, action="append", default=[], metavar="FILE")
    add("--object", help="test the code in this ELF object")
    add("--asm", help="test the code in this file of assembly")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_passes(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--passes", "-p", metavar="LIST", help="IR passes, such as instcombine,scalarizer"
    )
    add_vectorizer(parser)


def add_vectorizer(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--force-vector-width", type=at_least(1), metavar="N", help="for loop-vectorize")
    add("--tail-fold", action="store_true", help="mask a loop's last lanes, with no epilogue")


def target_of(flags: Namespace) -> TargetFlags:
    return TargetFlags.of(vars(flags) | {"mattr": ",".join(flags.mattr or ())})


def options_of(flags: Namespace) -> Options:
    optional = ("engine", "passes", "force_vector_width", "tail_fold")
    given = {name: value for name, value in vars(flags).items() if name in optional}
    for name, flag in (("llc", "llc"), ("object_file", "object"), ("asm_file", "asm")):
        given[name] = vars(flags).get(flag)
    given["opt"] = vars(flags).get("opt")
    functions = vars(flags).get("function")
    return Options(target_of(flags), functions, flags.disable_rule, flags.unsound, **given)
