"""One function and one llc or opt, as triage questions them."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, product

from dagsim.api.reduce import Checker
from dagsim.api.run import run_function
from dagsim.options import DEFAULT_VSCALE, Options
from dagsim.sources.llc import LlcSource
from dagsim.sources.rewrites import opt_for
from difftest.check.proof import Effort
from difftest.check.refinement import Pair, Reading, check_refinement, run_refinement
from difftest.findings import RunResult, Verdict
from difftest.llvm.caller import add_caller, has_settled_convention
from difftest.llvm.command import split
from difftest.llvm.dialect import pointer_flags
from difftest.triage import driver
from difftest.triage.invocation import Invocation, Tool
from ir.errors import InputError
from ir.parser import parse_module
from ir.printer import print_module
from ir.values import Function, Module
from ir.walk import reachable

_DRIVER_SEEDS, _KINDS_OF_GARBAGE = 3, 5


@dataclass(frozen=True)
class Suspect:
    module: Module
    options: Options
    """They name the function, and the one llc or opt."""
    inputs: int
    seed: int
    proves: bool = True
    guides: bool = True

    @property
    def tool(self) -> Tool:
        return "opt" if self.options.opts else "llc"

    @property
    def command(self) -> str:
        return (*self.options.opts, *self.options.llcs)[0]

    @property
    def function(self) -> Function:
        return self.module.functions[self.options.functions[0]]

    def using(self, command: str) -> Suspect:
        llc, opt = (command, None) if self.tool == "llc" else (None, command)
        return replace(self, options=replace(self.options, llc=llc, opt=opt))

    def with_flags(self, *flags: str) -> Suspect:
        return self.using(shlex.join([*split(self.command), *flags]))

    def judge(self, example: RunResult | None = None) -> Verdict:
        """An input that went wrong elsewhere is tried first, since fresh ones might miss it."""
        name = self.function.name
        if example is not None:
            with suppress(InputError):  # The check gives the reason.
                args, buffers, seed = example.args, example.buffers, example.seed
                again = run_function(self.module, args, self.options, buffers=buffers, seed=seed)
                if again.mismatch is not None:
                    return Verdict(name, "", "mismatch", 1, counterexample=again)
        try:
            checker = Checker(self.options, self.inputs, self.seed, self.proves, self.guides)
            return checker(self.module, self.function)
        except InputError as error:
            return Verdict(name, "", "unsupported", reason=str(error))

    def is_wrong(self, dump: str, example: RunResult, version: int) -> bool:
        """Whether the function, as it stands in a dump of IR, is wrong for the example."""
        with suppress(InputError):
            module = parse_module(dump, "<dump>")
            after = module.functions.get(self.function.name)
            if after is None or after.error or not after.blocks:
                return False
            reading = Reading(module.data_layout or "e", version)
            pair = Pair(self.function, after, reading)
            if run_refinement(pair, example.args, example.buffers, example.seed).mismatch:
                return True
            if self.tool == "opt":  # Where the IR has choices to make, one run may not show it.
                verdict = check_refinement(
                    self.module,
                    self.function,
                    after,
                    reading=reading,
                    vscale=DEFAULT_VSCALE,
                    inputs=self.inputs,
                    seed=self.seed,
                    effort=Effort.of(self.proves, None),
                    guides=self.guides,
                )
                return verdict.verdict == "mismatch"
        return False

    def invocation(self) -> tuple[Invocation, int]:
        """The run that a check makes, with the program's major version."""
        if self.tool == "llc":
            run, _ = self._for_llc(not has_settled_convention(self.function))
            return run, LlcSource(self.module, self.options).llc.version
        opt = opt_for(self.module, self.options)
        text = opt.text_for(self.module, [self.function])
        is_stated = any("opaque-pointers" in word for word in opt.words[1:])
        words = [*opt.words, *([] if is_stated else pointer_flags(text, opt.version))]
        return Invocation.of("opt", words, text), opt.version

    def _for_llc(self, has_caller: bool) -> tuple[Invocation, Function | None]:
        source = LlcSource(self.module, self.options)
        llc, request = source.llc, source.request(source.compiler.choice(self.function))
        copy, caller = llc.adapted(self.module, [self.function], request), None
        if has_caller:
            caller, _ = add_caller(copy, copy.functions[self.function.name], request.convention)
            llc.set_target(caller, request.attributes(self.function))
        text = print_module(copy)
        words = [*llc.command.words, *request.flags, *pointer_flags(text, llc.version)]
        return Invocation.of("llc", words, text), caller

    def drivers(self, example: RunResult) -> Iterator[tuple[driver.Driver, Invocation, RunResult]]:
        """The plainest first, each after a trial. An input may need garbage that C cannot pass, so
        others are tried. It raises if there can be no driver."""
        choice = LlcSource(self.module, self.options).compiler.choice(self.function)
        callees = (x for x in reachable(self.function) if isinstance(x, Function) and not x.blocks)
        if outside := next((x.name for x in callees if not x.name.startswith("llvm.")), None):
            raise InputError(f"it would have to stand in for `{outside}`")
        if not choice.is_linux:
            raise InputError("the code is not for Linux")
        widest = choice.avx512.vector if choice.avx512 else 128 << ("avx" in choice.features)
        is_plain = driver.can_call_directly(self.function, choice.architecture, widest)
        forms = [(self._for_llc(False), 0)] if is_plain else []
        forms += product([self._for_llc(True)], range(_KINDS_OF_GARBAGE))
        seeds = range(self.seed + 1, self.seed + _DRIVER_SEEDS)
        others = (replace(self, seed=seed).judge().counterexample for seed in seeds)
        for each in filter(None, chain([example], others)):
            if each.mismatch and each.mismatch.kind in ("clobber", "call"):
                raise InputError(f"C cannot see that {each.mismatch.reason}")
            for (run, caller), garbage in forms:
                made = driver.write_driver(
                    run, self.module, self.function, caller, each, choice.architecture, garbage
                )
                yield driver.tried(made, run, choice.architecture), run, each
