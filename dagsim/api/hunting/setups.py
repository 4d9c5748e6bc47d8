"""The compilers and flags that a campaign ranges over."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from random import Random

from dagsim.api.reduce import Checker, one_source
from dagsim.options import Options, TargetFlags
from dagsim.sources import only_source
from dagsim.targets import ALL_TARGETS, choose
from difftest.fuzz.scope import Scope
from difftest.llvm.command import split
from difftest.llvm.llc import find_llc
from difftest.llvm.opt import find_opt
from ir.errors import InputError, UnsupportedError
from ir.parser import parse_module
from ir.suggestions import nearest
from ir.values import Module

AXES = ("targets", "cpus", "levels", "selectors", "passes")
_SIMPLEST = "define i32 @f(i32 %a) {\n  ret i32 %a\n}\n"
_TARGETS = [TargetFlags(features=name) for name in ALL_TARGETS if name != "avx512"]
_TARGETS += [TargetFlags(cpu="x86-64-v4")] * 2 + [TargetFlags(features="neon")] * 2
_CPUS = {
    "x86-64": "x86-64-v2 x86-64-v3 atom slm btver2 bdver2 sandybridge haswell alderlake znver1 "
    "znver3 skylake-avx512 icelake-server znver4",
    "aarch64": "cortex-a53 cortex-a55 cortex-a57 cortex-a76 neoverse-n1 exynos-m5 apple-a14 falkor",
}
_LEVELS = {"": 7, "-O0": 2, "-O1": 0.5, "-O3": 0.5}
_SELECTORS = {"": 8, "-global-isel -global-isel-abort=0": 2, "-fast-isel": 0.5}
_PIPELINES = {
    "default<O2>": 1,
    "default<O3>": 2,
    "instcombine<no-verify-fixpoint>": 3,
    "vector-combine": 3,
    "slp-vectorizer": 4,
    "loop-vectorize": 0.3,
    "aggressive-instcombine,instsimplify": 1,
    "sroa,early-cse<memssa>,gvn,memcpyopt,dse": 1,
    "sccp,correlated-propagation,bdce,constraint-elimination,float2int": 1,
    "reassociate,nary-reassociate,slsr,div-rem-pairs,newgvn": 0.5,
    "jump-threading,simplifycfg<switch-to-lookup;hoist-common-insts;sink-common-insts>": 0.5,
    "loop-mssa(licm,indvars,loop-idiom,loop-deletion),loop-unroll,loop-reduce": 0.2,
    "scalarizer<load-store>,load-store-vectorizer,expand-reductions": 0.5,
}
_OWN_PIPELINES = {"": 2, "instcombine": 2, "scalarizer": 1, "loop-vectorize,instcombine": 1}


class Setups:
    """Each is a set of options with one source of code."""

    def __init__(self, options: Options, vary: Sequence[str]) -> None:
        for name in (name for name in vary if name not in (*AXES, "all")):
            raise InputError(
                f"--vary takes {', '.join(AXES)} or all, not '{name}'{nearest(name, AXES)}"
            )
        if options.llcs and options.opts:
            raise InputError("a campaign takes llcs or opts, and not both")
        possible = {"targets", "cpus", *(["levels", "selectors"] if options.llcs else ["passes"])}
        for name in sorted(set(vary) - possible - {"all"}):
            raise InputError(f"--vary={name} needs {'--opt' if name == 'passes' else '--llc'}")
        self._axes = possible if "all" in vary else set(vary)
        if "targets" in self._axes and options.target != TargetFlags():
            raise InputError("--vary=targets cannot be combined with a target")
        if "passes" in self._axes and options.passes:
            raise InputError("--vary=passes cannot be combined with --passes")
        sources = [replace(options, llc=each) for each in options.llcs]
        sources += [replace(options, opt=each) for each in options.opts]
        self.given = [_working(each) for each in sources or [options]]

    def draw(self, rng: Random) -> Options:
        """What a compiler refuses, such as a processor newer than it, is left as it was given."""
        options = rng.choice(self.given)
        if "targets" in self._axes:
            options = _if_works(options, replace(options, target=rng.choice(_TARGETS)))
        if "cpus" in self._axes and rng.random() < (0.4 if "targets" in self._axes else 1):
            cpu = rng.choice(_CPUS[scope_of(options).architecture].split())
            target = TargetFlags() if "targets" in self._axes else options.target
            options = _if_works(options, replace(options, target=target.then(TargetFlags(cpu=cpu))))
        for axis, flags in (("levels", _LEVELS), ("selectors", _SELECTORS)):
            if axis in self._axes:
                options = _if_works(options, with_flags(options, _drawn(flags, rng).split()))
        if "passes" in self._axes:
            passes = _drawn(_PIPELINES if options.opts else _OWN_PIPELINES, rng)
            if (scope_of(options).version or 22) < 18:
                passes = passes.replace("<no-verify-fixpoint>", "")
            options = _if_works(options, replace(options, passes=passes or None))
        return options


def _drawn(weights: dict[str, float] | dict[str, int], rng: Random) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


def with_flags(options: Options, flags: Sequence[str]) -> Options:
    command = shlex.join([*split((*options.llcs, *options.opts)[0]), *flags])
    return replace(options, opt=command) if options.opts else replace(options, llc=command)


def _working(options: Options) -> Options:
    """Flags with which not even the simplest function can be checked would waste the campaign."""
    module = parse_module(_SIMPLEST, "<generated>")
    options = one_source(module, options, "fuzz")
    checked = Checker(options, 1, 0, proves=False).checked(module, module.functions["f"])
    if checked.verdict.verdict == "unsupported":
        error = checked.error
        raise UnsupportedError(
            error.message if isinstance(error, InputError) else checked.verdict.reason or ""
        )
    return options


@cache
def works(options: Options) -> bool:
    try:
        _working(options)
    except InputError:
        return False
    return True


def _if_works(old: Options, new: Options) -> Options:
    return new if new == old or works(new) else old


@cache
def scope_of(options: Options) -> Scope:
    flags = " ".join([*options.llcs, *options.opts, options.passes or ""])
    if not options.opts:
        choice = only_source(Module(""), options, "fuzz").compiler.choice(None)
        if not options.llcs:
            return Scope("dagsim", choice.architecture, choice.features, None, flags)
        return Scope(
            "llc", choice.architecture, choice.features, find_llc(options.llcs[0]).version, flags
        )
    opt = find_opt(options.opts[0])
    try:
        choice = choose(TargetFlags.of(opt.settings).then(options.target), Module(""), None)
    except UnsupportedError:  # opt knows more targets than dagsim does.
        return Scope("opt", "x86-64", version=opt.version, flags=flags)
    return Scope("opt", choice.architecture, choice.features, opt.version, flags)


def where(options: Options) -> str:
    """Faults in one of these places have nothing to do with those in another."""
    scope = scope_of(options)
    return "opt" if scope.reader == "opt" else f"{scope.reader} {scope.architecture}"
