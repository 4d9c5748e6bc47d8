"""The machines whose code can be run."""

from typing import Literal, TypeAlias

Architecture: TypeAlias = Literal["x86-64", "aarch64"]
