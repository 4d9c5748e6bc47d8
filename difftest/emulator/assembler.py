"""Text to bytes, by Keystone."""

from __future__ import annotations

from collections.abc import Mapping

from difftest.emulator.image import Architecture, Image


def assemble(
    architecture: Architecture, text: str, externals: Mapping[str, int] | None = None
) -> Image:
    raise NotImplementedError
