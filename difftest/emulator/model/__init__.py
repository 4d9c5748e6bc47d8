"""Runs the definitions of `difftest.isa`, on NumPy batches."""

from __future__ import annotations

from collections.abc import Sequence

from difftest.emulator.batch import Batch, Outcome
from difftest.emulator.errors import EmulatorError
from difftest.emulator.image import Image
from difftest.emulator.model.call import call
from difftest.emulator.model.code import Code
from difftest.emulator.probes import Probes
from difftest.emulator.red_zone import RedZone


class ModelMachine:
    """Is made and called like a `Machine`."""

    def __init__(self, image: Image, without_red_zone: Sequence[range] = ()) -> None:
        self.image = image
        self.probes = Probes(image)
        self._code = Code(image, self.probes, RedZone(image, without_red_zone))
        self._code.require_modelled()

    def call(self, entry: str, batch: Batch, results: Sequence[str] = ()) -> Outcome:
        address = self.image.symbols.get(entry, -1)
        if address not in self._code.instructions:
            raise EmulatorError(f"the image has no code labelled `{entry}`")
        return call(self._code, address, batch, results)
