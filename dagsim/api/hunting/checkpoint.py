"""How far a campaign has come, kept beside its findings so that it can go on."""

from __future__ import annotations

import hashlib
import json
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from dagsim.files import write_output
from difftest.fuzz.steering import Parent, Steering
from ir.errors import InputError

_PATTERN = ".campaign-{}.json"


@dataclass
class Checkpoint:
    file: Path
    done: int = 0
    """The number of the next function."""
    times: Counter[str] = field(default_factory=Counter)
    """How often each cause was met, by the name of its file."""
    aliases: dict[str, str] = field(default_factory=dict)
    """For a sketch that is in no file, the one that it was reduced to."""
    steering: defaultdict[str, Steering] = field(default_factory=lambda: defaultdict(Steering))

    @staticmethod
    def start(folder: Path, identity: object, resumes: bool) -> Checkpoint:
        """Campaigns that differ in their `identity` share a folder and nothing else."""
        file = folder / _PATTERN.format(hashlib.sha256(ascii(identity).encode()).hexdigest()[:12])
        return _read(file) if resumes and file.exists() else Checkpoint(file)

    def save(self) -> None:
        steering = {x: [sorted(y.seen), y.parents, y.fresh] for x, y in self.steering.items()}
        fields = {"done": self.done, "times": self.times, "aliases": self.aliases}
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot write {self.file}: {error.strerror}") from None
        write_output(json.dumps(fields | {"steering": steering}), str(self.file))

    def all_times(self) -> Counter[str]:
        """With those of the other campaigns in the folder."""
        total = self.times.copy()
        for file in set(self.file.parent.glob(_PATTERN.format("*"))) - {self.file}:
            with suppress(InputError):
                total += _read(file).times
        return total


def _read(file: Path) -> Checkpoint:
    try:
        fields = json.loads(file.read_bytes())
        times = Counter({name: int(n) for name, n in fields["times"].items()})
        found = Checkpoint(file, int(fields["done"]), times, dict(fields["aliases"]))
        for family, (seen, *lists) in fields["steering"].items():
            found.steering[family] = Steering(
                set(seen), *([Parent(*x) for x in each] for each in lists)
            )
    except (OSError, ValueError, TypeError, LookupError, AttributeError):
        raise InputError(
            f"cannot resume from {file}, which is damaged; without --resume it starts again"
        ) from None
    return found
