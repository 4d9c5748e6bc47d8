"""What the user asks for: which functions, for which machine, and from which compiler."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ir.errors import InputError
from ir.values import Module

DEFAULT_INPUTS = 4096
DEFAULT_TIMEOUT = 10
DEFAULT_VSCALE = 2

Names: TypeAlias = str | Iterable[str] | None
Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None


@dataclass(frozen=True, init=False)
class TargetFlags:
    """llc's `-mtriple`, `-mcpu`, `-mattr` and `-march`. With none, and none in the file, the target
    is x86-64 with SSE2."""

    triple: str | None
    cpu: str | None
    """For the functions that have no `"target-cpu"`."""
    features: tuple[str, ...] | None
    """`avx2`, `+avx2` or `-fma`. They are applied after a function's `"target-features"`."""
    arch: str | None
    """Replaces the first part of the triple."""

    def __init__(
        self,
        triple: str | None = None,
        cpu: str | None = None,
        features: Names = None,
        arch: str | None = None,
    ) -> None:
        """The features may be a list, or one string with commas."""
        for name, value in (("triple", triple), ("cpu", cpu), ("arch", arch)):
            if not isinstance(value, str | None):
                raise InputError(f"{name} must be a string, not {value!r}")
        listed = _listed(features, "features") or None
        vars(self).update(triple=triple, cpu=cpu, features=listed, arch=arch)

    @staticmethod
    def of(flags: Mapping[str, str | None]) -> TargetFlags:
        """From the values of llc's flags, by name."""
        triple, cpu, arch = (flags.get(name) or None for name in ("mtriple", "mcpu", "march"))
        return TargetFlags(triple, cpu, flags.get("mattr"), arch)

    @property
    def changes(self) -> tuple[str, ...]:
        given = self.features or ()
        return tuple(x.lower() if x[0] in "+-" else f"+{x.lower()}" for x in given)

    def then(self, later: TargetFlags) -> TargetFlags:
        """As on one command line."""
        return TargetFlags(
            later.triple or self.triple,
            later.cpu or self.cpu,
            (*(self.features or ()), *(later.features or ())),
            later.arch or self.arch,
        )

    def triple_for(self, module: Module) -> str | None:
        triple = self.triple or module.triple
        if self.arch:
            triple = f"{self.arch}-{(triple or '').partition('-')[2] or 'unknown-linux-gnu'}"
        return triple and re.sub("^x86-64", "x86_64", triple)


@dataclass(frozen=True, init=False)
class Options:
    """What to compile, and for which machine."""

    target: TargetFlags
    functions: tuple[str, ...]
    """With none, every function that the file defines."""
    disabled_rules: tuple[str, ...]
    unsound_rules: tuple[str, ...]
    llc: str | tuple[str, ...] | None
    """A command, with any flags, whose code is run or checked in place of dagsim's; or several."""
    object_file: str | tuple[str, ...] | None
    """Likewise, the path of an ELF object that holds the code."""
    engine: Literal["unicorn", "model", "native"] | None
    """By default Unicorn, or the model for code that Unicorn cannot run."""
    passes: str | None
    """IR passes to run first, as `opt` spells them."""
    force_vector_width: int | None
    tail_fold: bool
    asm_file: str | tuple[str, ...] | None
    """Like `object_file`, for assembly text."""
    opt: str | tuple[str, ...] | None
    """A command, with its flags, whose IR is compared with the function; or several."""

    def __init__(
        self,
        target: TargetFlags | None = None,
        functions: Names = (),
        disabled_rules: Names = (),
        unsound_rules: Names = (),
        llc: Paths = None,
        object_file: Paths = None,
        engine: Literal["unicorn", "model", "native"] | None = None,
        passes: Names = None,
        force_vector_width: int | None = None,
        tail_fold: bool = False,
        asm_file: Paths = None,
        opt: Paths = None,
    ) -> None:
        """Where several are allowed, one will do, and so will a list."""
        if not isinstance(target, TargetFlags | None):
            raise InputError(f"target must be like TargetFlags(features='avx2'), not {target!r}")
        vars(self).update(
            target=target or TargetFlags(),
            functions=_strings(functions, "functions"),
            disabled_rules=_listed(disabled_rules, "disabled_rules"),
            unsound_rules=_listed(unsound_rules, "unsound_rules"),
            llc=llc if isinstance(llc, str) else _strings(llc, "llc", shlex.quote) or None,
            object_file=_one_or_several(object_file, "object_file"),
            asm_file=_one_or_several(asm_file, "asm_file"),
            opt=opt if isinstance(opt, str) else _strings(opt, "opt", shlex.quote) or None,
            engine=engine,
            passes=None if passes is None else ",".join(_strings(passes, "passes")),
            force_vector_width=force_vector_width,
            tail_fold=tail_fold,
        )

    @property
    def llcs(self) -> tuple[str, ...]:
        return _strings(self.llc, "llc")

    @property
    def opts(self) -> tuple[str, ...]:
        return _strings(self.opt, "opt")

    @property
    def object_files(self) -> tuple[str, ...]:
        return _strings(self.object_file, "object_file")

    @property
    def asm_files(self) -> tuple[str, ...]:
        return _strings(self.asm_file, "asm_file")

    @property
    def code_files(self) -> tuple[str, ...]:
        """Those that hold code which is compiled already."""
        return (*self.object_files, *self.asm_files)


def _one_or_several(given: Paths, field: str) -> str | tuple[str, ...] | None:
    return given if isinstance(given, str) else _strings(given, field) or None


def _strings(given: Paths, field: str, of_path: Callable[[str], str] = str) -> tuple[str, ...]:
    if given is None:
        return ()
    every = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not all(isinstance(each, str | os.PathLike) for each in every):
        raise InputError(f"{field} must be a string or a list of strings, not {given!r}")
    strings = [x if isinstance(x, str) else of_path(os.fspath(x)) for x in every]
    return tuple(sorted(strings) if isinstance(given, set | frozenset) else strings)


def _listed(given: Names, field: str) -> tuple[str, ...]:
    """For names that never hold a comma, which may then separate them."""
    return tuple(filter(None, map(str.strip, ",".join(_strings(given, field)).split(","))))


def command_line(command: str, file: str, options: Options) -> str:
    """The command that stands for these options, quoted for a shell."""
    triple, cpu, features = options.target.triple, options.target.cpu, options.target.features
    settings = [
        ("mtriple", triple),
        ("march", options.target.arch),
        ("mcpu", cpu),
        ("mattr", None if features is None else ",".join(features)),
        *(("llc", command) for command in options.llcs),
        *(("opt", command) for command in options.opts),
        *(("object", path) for path in options.object_files),
        *(("asm", path) for path in options.asm_files),
        ("engine", options.engine),
        ("passes", options.passes),
        ("force-vector-width", options.force_vector_width),
    ]
    settings += [("function", name) for name in options.functions]
    settings += [("disable-rule", name) for name in options.disabled_rules]
    settings += [("unsound", name) for name in options.unsound_rules]
    words = [f"--{flag}={value}" for flag, value in settings if value is not None]
    words += ["--tail-fold"] * options.tail_fold
    return shlex.join(["dagsim", command, f"./{file}" if file[:1] == "-" != file else file, *words])
