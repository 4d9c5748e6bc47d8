"""Finds the pass of llc or opt that first makes the code wrong, by the name that LLVM gives it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from difftest.findings import CompilerCrash
from difftest.triage.invocation import Invocation

IsWrong = Callable[[str], bool]
"""Whether some IR shows the fault, beside the IR that went in."""
Fails = Callable[..., bool | None]
"""Whether the fault shows with these flags added. None if that gives no code to judge."""

_BANNER = re.compile(r"(?m)^([;#] )?\*\*\* IR Dump (?:After|Before) (.*?) \*\*\*(:?).*\n")
_DUMPS = ("-print-after-all", "-print-module-scope")
_SELECTORS = {
    "X86 DAG->DAG Instruction Selection": "x86-isel",
    "AArch64 Instruction Selection": "aarch64-isel",
}
"""Older versions give these no name, or that of AMDGPU's."""
_ALLOCATOR_SWAPS = {"greedy": "-regalloc=basic", "coalesc": "-join-liveintervals=false"}
"""Part of the name of each pass that cannot be skipped, with a flag that does without it."""


class Guilt(NamedTuple):
    name: str | None
    evidence: str
    """A sentence of Markdown."""
    before: str | None = None
    """The IR that the pass was given, in opt."""


class _Dump(NamedTuple):
    title: str
    name: str
    is_machine: bool
    text: str


def _dumps(log: str) -> list[_Dump]:
    banners, found = list(_BANNER.finditer(log)), []
    for banner, stop in zip(banners, [*(each.start() for each in banners[1:]), len(log)]):
        if named := re.fullmatch(r"(.*) \(([\w-]+)\)", banner[2]):
            title, name = named.groups()
        else:
            title = name = banner[2]
        text = log[banner.end() : stop]
        found.append(_Dump(title, _SELECTORS.get(title, name), bool(banner[3]), text))
    return found


def _first_wrong(texts: Sequence[str], is_wrong: IsWrong) -> int | None:
    """The index of one that is wrong though the one before is not. Most passes change nothing."""
    changes = [n for n, text in enumerate(texts) if n == 0 or text != texts[n - 1]]
    if not changes or not is_wrong(texts[changes[-1]]):
        return None
    return changes[
        bisect_left(changes, True, hi=len(changes) - 1, key=lambda n: is_wrong(texts[n]))
    ]


def _modules(dumps: list[_Dump]) -> list[_Dump]:
    """Each without its first comment, and without the remarks or warnings that may follow it."""
    found = []
    for each in dumps:
        if module := re.search(r"(?s); ModuleID = [^\n]*\n(.*)", each.text):
            text = re.sub(r"(?m)^(\S+: )?(warning|remark): .*\n", "", module[1])
            found.append(each._replace(text=text.strip() + "\n"))
    return found


def guilty_in_opt(run: Invocation, is_wrong: IsWrong) -> Guilt:
    """By the IR after each pass, which also covers those that `-opt-bisect-limit` cannot skip."""
    dumps = _modules(_dumps(run.log(*_DUMPS)))
    index = _first_wrong([each.text for each in dumps], is_wrong)
    if index is None:
        return Guilt(None, "No dump of `-print-after-all` shows the fault.")
    name = _name_in_pipelines(run, dumps[index])
    evidence = (
        f"In the dumps of `-print-after-all`, the IR is right before `{name}` and wrong after it."
    )
    return Guilt(name, evidence, dumps[index - 1].text if index else run.text)


def _name_in_pipelines(run: Invocation, dump: _Dump) -> str:
    """A dump names a class. `-print-before` takes the other name, so halving finds that."""
    if dump.name != dump.title:
        return dump.name
    kind = dump.title.partition(" on ")[0]
    listing = run._replace(text="").output("-print-passes").decode(errors="replace")
    names = list(dict.fromkeys(re.findall(r"(?m)^  ([\w-]+)(?:<.*>)?$", listing)))

    def is_among_first(count: int) -> bool:
        log = run.log(f"-print-before={','.join(names[: count + 1])}")
        return f"IR Dump Before {kind} on " in log

    index = bisect_left(range(len(names)), True, key=is_among_first)
    return names[index] if index < len(names) else kind


def guilty_of_crash(run: Invocation) -> Guilt:
    try:
        log = run.log("-print-before-all")
    except CompilerCrash:
        return Guilt(None, "It does not finish, so it does not say which pass it is in.")
    if not (dumps := _dumps(log)):
        return Guilt(None, "It stops before the first pass.")
    # llc prints nothing before instruction selection, but its stack dump names the pass.
    running = re.findall(r"Running pass '(.*)' on function", log)
    name = _SELECTORS.get(running[-1] if running else "", dumps[-1].name)
    name = _name_in_pipelines(run, dumps[-1]) if run.tool == "opt" else name
    return Guilt(name, f"`{name}` is the last pass to start.")


def guilty_in_llc(run: Invocation, is_wrong: IsWrong, fails: Fails) -> Guilt:
    """IR passes are judged by their output. Later ones are skipped, or swapped for others."""
    dumps = _dumps(run.log(*_DUMPS))
    modules = _modules([each for each in dumps if not each.is_machine])
    if (index := _first_wrong([each.text for each in modules], is_wrong)) is not None:
        name = modules[index].name
        return Guilt(name, f"The IR is right before `{name}`, and wrong after it.")
    machine = [each for each in dumps if each.is_machine]
    if not machine:
        return Guilt(None, "llc prints no dumps for `-print-after-all`.")
    names = {key: each.name for each in machine for key in (each.title, each.name)}
    steps = re.findall(r"BISECT: running pass \(\d+\) (.*?) on ", run.log("-opt-bisect-limit=-1"))
    limit = bisect_left(
        range(len(steps)), True, key=lambda n: bool(fails(f"-opt-bisect-limit={n}"))
    )
    if limit and (name := names.get(steps[limit - 1], "")):
        evidence = f"The fault shows with `-opt-bisect-limit={limit}`, and not with {limit - 1}"
        return Guilt(name, f"The IR is right up to instruction selection. {evidence}.")
    return _among_required(machine, f"-opt-bisect-limit={limit}", fails)


def _among_required(machine: list[_Dump], limit: str, fails: Fails) -> Guilt:
    start = f"The IR is right up to instruction selection, and the fault shows with `{limit}`, "
    start += "which skips the optional machine passes."
    fast = fails(limit, "-regalloc=fast", "-optimize-regalloc=0")
    for part, flag in _ALLOCATOR_SWAPS.items() if fast is False else ():
        name = next((each.name for each in machine if part in each.name), None)
        if name and fails(limit, flag) is False:
            return Guilt(name, f"{start} It goes with `{flag}`, and with the fast allocator.")
    start += " It shows with the fast register allocator too." * bool(fast)
    selector = next((each for each in machine if each.title in _SELECTORS), None)
    is_global = any(each.name == "instruction-select" for each in machine)
    if selector is None or (is_global and not any("FailedISel" in x.text for x in machine)):
        passes = "`irtranslator`, `legalizer`, `regbankselect` and `instruction-select`"
        return Guilt("global-isel", f"{start} That leaves {passes}, none of which can be skipped.")
    return Guilt(selector.name, f"{start} So `{selector.name}` is named by elimination.")
