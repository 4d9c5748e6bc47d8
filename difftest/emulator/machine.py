"""Calls a function of an image on a batch of inputs."""

from __future__ import annotations

from collections.abc import Sequence

from difftest.emulator.batch import Batch, Outcome
from difftest.emulator.image import Image


class Machine:
    def __init__(self, image: Image) -> None:
        self.image = image

    def call(self, entry: str, batch: Batch, results: Sequence[str] = ()) -> Outcome:
        """Calls the symbol `entry` on each input, and reads the registers named in `results`."""
        raise NotImplementedError
