"""Does as little with a failure as it takes to know that it is an old one, and saves the rest."""

from __future__ import annotations

from functools import partial

from dagsim.api.hunting.batches import Attempt, Settings, shrunk
from dagsim.api.hunting.diagnosis import cause_of
from dagsim.api.hunting.folder import Finding, Folder, label
from dagsim.api.hunting.setups import where
from dagsim.options import Options
from difftest.findings import Verdict
from difftest.fuzz.causes import sketch
from difftest.reduce import symptom_of
from difftest.reduce.edits import EDITS, SHAPING_EDITS
from ir.errors import InputError
from ir.values import Module


class Unsaved(InputError):
    """Its message holds the report, so that the finding is not lost."""

    verdict: Verdict
    cause: str


class Keeper:
    def __init__(self, settings: Settings, folder: Folder, aliases: dict[str, str]) -> None:
        self._settings, self._folder, self._aliases = settings, folder, aliases

    def keep(self, attempt: Attempt, options: Options) -> tuple[Verdict, Finding]:
        with self._settings.running(options):
            return self._keep(attempt, options)

    def _keep(self, attempt: Attempt, options: Options) -> tuple[Verdict, Finding]:
        rough, folder = attempt.rough, self._folder
        assert rough is not None
        checker = self._settings.checker(options, rough.verdict)
        reduced, sketches = rough, tuple[str, ...]()
        for edits in ((), SHAPING_EDITS, EDITS):
            reduced = shrunk(reduced, checker, edits)
            latest = sketch(reduced, where(options))
            if known := folder.with_sketch(latest := self._aliases.get(latest, latest)):
                self._aliases |= dict.fromkeys(sketches, latest)
                return reduced.verdict, known
            sketches = tuple(dict.fromkeys([*sketches, latest]))
        cause = cause_of(reduced, checker)

        def shows(other: Module) -> bool:
            return symptom_of(checker(other, other.functions["f"])) == cause.symptom

        if known := folder.adopt(cause, sketches, shows):
            return reduced.verdict, known
        seed, like = self._settings.seed, folder.with_cause(cause)
        first = like.first if like else None
        origin = f"Reduced from function {attempt.number} of `dagsim fuzz --seed={seed}`"
        origin += f", a mutant of {attempt.made.origin}" * bool(attempt.made.origin)
        report = partial(
            checker.report, reduced, origin=f"{origin}.\n{label(cause, sketches, first)}"
        )
        file = folder.place(cause.file_name(seed, attempt.number), first)
        try:
            return reduced.verdict, folder.save(
                Finding(file, cause, sketches, first or file), report
            )
        except InputError as error:
            unsaved = Unsaved(f"{error.message}; it would have held:\n{report(str(file))}")
            unsaved.verdict, unsaved.cause = reduced.verdict, cause.title
            raise unsaved from None
