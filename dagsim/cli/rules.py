"""`dagsim rules`: a line for each rewrite rule, or for how far it is proved."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

import dagsim
from dagsim.cli.common import flags as shared
from dagsim.cli.common.messages import Reporter
from dagsim.cli.common.progress import progress
from dagsim.cli.common.status import BAD_INPUT, MISMATCH
from dagsim.files import write_output

_TESTS = ("tests/codegen/*.ll", "tests/transforms/instcombine.ll")
_FOR_PROOFS = ("files", "rule", "function", "timeout", "disable_rule", "unsound")


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--prove", action="store_true", help="fire the rules, and prove each rewrite at its types")
    add("files", nargs="*", metavar="FILE", help="IR to fire them on; by default, dagsim's tests")
    add(
        "--rule",
        action="append",
        default=[],
        metavar="NAME",
        help="prove only this rule, with its near misses",
    )
    add("--function", action="append", default=[], metavar="NAME", help="only this function")
    shared.add_timeout(parser, None, "obligation")
    shared.add_rules(parser)
    shared.add_json(parser)
    shared.add_target_and_output(parser)


def run(flags: Namespace, reporter: Reporter) -> None:
    if flags.prove:
        _prove(flags, reporter)
    else:
        _list(flags)


def _list(flags: Namespace) -> None:
    for name in (name for name in _FOR_PROOFS if vars(flags)[name]):
        given = "a FILE" if name == "files" else f"--{name.replace('_', '-')}"
        raise dagsim.InputError(f"rules takes {given} only with --prove")
    is_chosen = flags.mtriple or flags.march or flags.mattr or flags.mcpu
    rules = dagsim.list_rules(shared.target_of(flags) if is_chosen else None)
    width = max(len(rule.name) for rule in rules)
    lines = (
        json.dumps({"rule": r.name, "sound": r.is_sound, "description": r.description})
        if flags.json
        else f"{r.name:{width}}  {'' if r.is_sound else '(unsound) '}{r.description}"
        for r in rules
    )
    write_output("".join(f"{line}\n" for line in lines), flags.output)


def _prove(flags: Namespace, reporter: Reporter) -> None:
    from dagsim.render.rule_proofs import format_proofs

    files = flags.files or [x.as_posix() for each in _TESTS for x in sorted(Path().glob(each))]
    if not files:
        raise dagsim.InputError(
            "rules --prove needs a FILE of IR to fire the rules on, except at the top of a "
            "checkout of dagsim, where it takes the tests"
        )
    modules = [dagsim.read_module(file) for file in files]
    with progress() as advance:
        found = dagsim.prove_rules(
            modules,
            shared.options_of(flags),
            rules=flags.rule,
            near_misses=bool(flags.rule),
            timeout=flags.timeout,
            progress=lambda share: advance("proving", share),
        )
    for failure in found.failures:
        reporter.error(failure.error, failure.function)
    verdicts = {proof.verdict for proof in found.proofs}
    # Only some rules will fire on a file of the user's, or for one of the targets.
    must_fire = flags.rule or not (flags.files or flags.function or flags.mattr or flags.mcpu)
    if "wrong" in verdicts:
        reporter.note(MISMATCH)
    if "not proved" in verdicts or "never fired" in verdicts and (must_fire or len(verdicts) == 1):
        reporter.note(BAD_INPUT)
    if flags.json:
        text = "".join(json.dumps(proof.to_json()) + "\n" for proof in found.proofs)
    else:
        text = format_proofs(found.proofs, lists_unfired=bool(must_fire))
    write_output(text, flags.output)
