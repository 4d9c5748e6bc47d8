"""Where the IR under test comes from: an opt, dagsim's passes, another file, or the same one."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from dagsim.driver.compiler import chosen_functions
from dagsim.driver.passes import pipeline_for
from dagsim.host_cpu import without_native
from dagsim.options import Options, TargetFlags
from dagsim.output import InternalError
from dagsim.targets import check_names, choose, label_of
from difftest.check.refinement import Reading
from difftest.findings import CompilerCrash
from difftest.llvm.opt import Opt, find_opt
from ir.errors import InputError, UnsupportedError
from ir.printer import print_module, quote_name
from ir.suggestions import nearest
from ir.values import Function, Module
from ir.walk import isolated

Warn = Callable[[str], None]


@dataclass(frozen=True)
class Rewrite:
    """A function, and the one that is to do nothing that it could not."""

    source: str
    """What made the second."""
    options: Options
    """They select this pair and no other."""
    module: Module
    before: Function
    after: tuple[Module, Function] | Exception
    reading: Reading
    target: str = "ir"

    @property
    def fingerprint(self) -> str:
        """Two rewrites that agree in this get the same verdict."""
        texts = [repr(self.reading), print_module(isolated(self.module, self.before))]
        if isinstance(self.after, Exception):
            texts.append(str(self.after))
        else:
            texts.append(print_module(isolated(*self.after)))
        texts.append(str(self.before.error))
        return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()


def rewrites_of(
    module: Module, options: Options, after: Module | None, warn: Warn
) -> list[Rewrite]:
    """In the order of the file. Each opt has run by the time that this returns."""
    if options.llcs or options.code_files:
        raise InputError("IR is compared with IR, so there can be no other source of code")
    if after is not None and (options.opts or options.passes):
        raise InputError("a second file cannot be combined with --opt or --passes")
    if options.opts:
        return _by_opts(module, options, warn)
    if options.passes:
        return list(_by_own_passes(module, options))
    if after is not None:
        return list(_across_files(module, options, after, warn))
    return list(_within_file(module, options))


def only_rewrite(module: Module, options: Options, after: Module | None, command: str) -> Rewrite:
    require_one_opt(options, command)
    rewrites = rewrites_of(module, options, after, lambda _: None)
    if len(rewrites) != 1:
        raise must_choose([each.before for each in rewrites])
    return rewrites[0]


def require_one_opt(options: Options, command: str) -> None:
    if len(options.opts) > 1:
        raise InputError(
            f"{command} takes one --opt, and was given {len(options.opts)}; tv takes more"
        )


def must_choose(functions: list[Function]) -> InputError:
    names = ", ".join(f"@{each.name}" for each in functions[:5]) + ", …" * (len(functions) > 5)
    return InputError(f"choose one function with --function: {names or 'the file defines none'}")


def named_pairs(module: Module) -> dict[str, str]:
    """For each `@src` and `@src_X`, and each such `@tgt`, the names of the two."""
    names = (name for name, each in module.functions.items() if each.is_definition)
    endings = (
        x[3:]
        for x in names
        if x[:4] in ("src", "tgt", "src_", "tgt_") or x[3:].isdigit() and x[:3] in ("src", "tgt")
    )
    return {f"src{ending}": f"tgt{ending}" for ending in endings}


def _within_file(module: Module, options: Options) -> Iterator[Rewrite]:
    pairs = named_pairs(module)
    if not pairs:
        raise InputError(
            f"{module.file} has no @src and @tgt; give a second file, or say what makes the new "
            "IR, as with --opt 'opt-22 -passes=instcombine'"
        )
    known = {x: old for old, new in pairs.items() for x in (old[4:], old, new) if x}
    wanted = [name.removeprefix("@") for name in options.functions]
    for name in (name for name in wanted if name not in known):
        raise InputError(f"{module.file} has no pair for @{name}{nearest(name, known)}")
    for old, new in pairs.items():
        if wanted and old not in map(known.get, wanted):
            continue
        before = module.functions.get(old)
        after = _definition(module, new)
        if before is None or not before.is_definition:
            before, after = module.functions[new], _definition(module, old)
        own = replace(options, functions=(old,))
        yield Rewrite(
            f"@{quote_name(new)}", own, module, before, after, Reading(module.data_layout)
        )


def _definition(module: Module, name: str) -> tuple[Module, Function] | InputError:
    function = module.functions.get(name)
    if function is None or not function.is_definition:
        return InputError(f"{module.file} defines no function @{quote_name(name)}")
    return module, function


def _across_files(module: Module, options: Options, after: Module, warn: Warn) -> Iterator[Rewrite]:
    reading = Reading(module.data_layout or after.data_layout)
    if reading.layout != (after.data_layout or reading.layout):
        raise UnsupportedError(f"{module.file} and {after.file} have different data layouts")
    reading = reading.across(module, after)
    for before in chosen_functions(module, options):
        found, own = _definition(after, before.name), replace(options, functions=(before.name,))
        is_gone = isinstance(found, Exception) or found[1].signature != before.signature
        if is_gone and before.is_discardable and not options.functions:
            warn(f"@{quote_name(before.name)} is gone or has a new type; its callers are checked")
        else:
            yield Rewrite(after.file, own, module, before, found, reading)


def _by_own_passes(module: Module, options: Options) -> Iterator[Rewrite]:
    check_names(options.target, module)
    pipeline = pipeline_for(module, options)
    for before in chosen_functions(module, options):
        after: tuple[Module, Function] | Exception
        try:
            after = before.error or (pipeline.module, pipeline.result(before))
        except Exception as error:
            after = error if isinstance(error, InputError) else InternalError.of(error)
        own, label = replace(options, functions=(before.name,)), _label(options, module, before)
        yield Rewrite("dagsim", own, module, before, after, Reading(module.data_layout), label)


def _by_opts(module: Module, options: Options, warn: Warn) -> list[Rewrite]:
    if options.disabled_rules or options.unsound_rules or options.tail_fold:
        raise InputError("dagsim's rules and --tail-fold cannot change what --opt does")
    options = replace(options, target=without_native(options.target))
    functions, columns, faults = chosen_functions(module, options), [], list[InputError]()
    if any("optnone" in each.attributes for each in functions):
        warn("most passes skip an optnone function; clang's -Xclang -disable-O0-optnone avoids it")
    for command in options.opts:
        own, reading = replace(options, opt=command), Reading()
        try:
            opt = opt_for(module, own)
            reading = Reading(version=opt.version, attributes=opt.attributes)
            results = opt.optimize(module, functions)
        except InputError as error:
            faults.append(error)
            results = {x.name: CompilerCrash(error.message) for x in functions}
        columns.append([_from_opt(module, own, x, results[x.name], reading) for x in functions])
    if len(faults) == len(options.opts):
        raise faults[0]
    return [each for row in zip(*columns) for each in row]


def _from_opt(
    module: Module,
    options: Options,
    before: Function,
    result: Module | InputError,
    reading: Reading,
) -> Rewrite:
    [command], label = options.opts, _label(options, module, before)
    own = replace(options, functions=(before.name,))
    if isinstance(result, InputError):
        return Rewrite(command, own, module, before, result, reading, label)
    # To opt, no layout means LLVM's defaults, which are those of no real machine.
    reading = replace(reading, layout=result.data_layout or "e").across(module, result)
    return Rewrite(command, own, module, before, _definition(result, before.name), reading, label)


def opt_for(module: Module, options: Options) -> Opt:
    """The one opt of the options, with the flags for their target and their passes."""
    [command], target = options.opts, options.target
    opt, triple = find_opt(command), target.triple_for(module)
    whole = TargetFlags.of(opt.settings).then(target)
    if whole != TargetFlags() and "mtriple" not in opt.settings:
        # With no triple, opt would pass over a processor and its features.
        with suppress(InputError):  # It knows more targets than dagsim does.
            triple = choose(whole, module, None).triple
        triple = triple or "x86_64-unknown-linux-gnu"
    settings = {
        "mtriple": triple if triple != module.triple else None,
        "mcpu": target.cpu,
        "mattr": ",".join(target.changes),
        "passes": options.passes,
        "force-vector-width": options.force_vector_width,
    }
    return opt.with_flags(*(f"-{flag}={value}" for flag, value in settings.items() if value))


def _label(options: Options, module: Module, function: Function) -> str:
    """Without a triple, an opt rewrites IR for no target."""
    stated = dict[str, str]()
    for command in options.opts:
        with suppress(InputError):
            stated = find_opt(command).settings
    target = TargetFlags.of(stated).then(options.target)
    if target == TargetFlags() and not module.triple:
        return "ir"
    return label_of(target, module, function)
