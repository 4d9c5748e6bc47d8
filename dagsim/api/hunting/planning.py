"""Decides what each batch is made of. That depends only on the seed, and on earlier rounds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from random import Random

from dagsim.api.hunting.batches import Batch, Recipe, Settings
from dagsim.api.hunting.seeds import SeedFile
from dagsim.api.hunting.setups import Setups, scope_of, works
from dagsim.options import Options, command_line
from difftest.fuzz.steering import Parent, Steering
from difftest.llvm.process import in_scratch_folder

_BATCH = 32
_LEAST_IN_A_ROUND, _MOST_IN_A_ROUND = 4, 256
"""Batches. Short rounds learn sooner, and long ones keep more workers busy."""
_STEERED_SHARE, _STEERED_SHARE_FOR_A_RULE = 0.35, 0.6


def rounds() -> Iterator[range]:
    """The numbers of the functions in each."""
    start = 0
    while True:
        stop = start + min(max(start // 4, _LEAST_IN_A_ROUND), _MOST_IN_A_ROUND)
        yield range(start * _BATCH, stop * _BATCH)
        start = stop


@dataclass(frozen=True)
class Planner:
    settings: Settings
    setups: Setups
    seeds: list[SeedFile]
    steering: Mapping[str, Steering]

    def batches(self, numbers: range) -> Iterator[Batch]:
        for start in range(numbers.start - numbers.start % _BATCH, numbers.stop, _BATCH):
            batch = self._batch(start)
            yield batch._replace(recipes=[x for x in batch.recipes if x.number in numbers])

    def _batch(self, start: int) -> Batch:
        rng = Random(f"{self.settings.seed} batch {start}")
        options, seeds = self.setups.draw(rng), list[Parent]()
        scope = scope_of(options)
        # A function may use the target's intrinsics, so it is of use only with the same features.
        family = f"{scope.reader} {scope.version} {','.join(sorted(scope.features))}"
        if self.seeds:
            [file] = rng.choices(self.seeds, [len(each.parents) ** 0.5 for each in self.seeds])
            options, seeds = _with_run_line(options, file, rng), file.parents
            family = f"{command_line('fuzz', '', options)} {file.triple}"
        kept = self.steering[family].parents if family in self.steering else []
        share = _STEERED_SHARE_FOR_A_RULE if self.settings.rule else _STEERED_SHARE
        recipes = []
        for number in range(start, start + _BATCH):
            # A few parents should not have all the children.
            parents = kept if rng.random() < min(share, len(kept) / 20) else seeds
            pair = (rng.choice(parents), rng.choice(parents)) if parents else None
            recipes.append(Recipe(number, pair))
        return Batch(options, family, recipes)


def _with_run_line(options: Options, file: SeedFile, rng: Random) -> Options:
    """Any that can be checked, or else none."""
    lines = [*rng.sample(file.lines, len(file.lines)), ()]
    with in_scratch_folder():
        return next(filter(works, (file.setup(options, flags) for flags in lines)), options)
