"""What a loop's `!llvm.loop` metadata asks of the vectoriser."""

from __future__ import annotations

import re
from functools import cached_property

from ir.values import Module
from transforms.vectorize.loops import Loop

_OBJECTIONS = {
    r'"llvm\.loop\.isvectorized",\s*i32 1\b': "its metadata says that it is vectorised already",
    r'"llvm\.loop\.vectorize\.(enable",\s*i1 (false|0)|width",\s*i32 1)\b': (
        "its metadata turns vectorisation off"
    ),
}


class Hints:
    def __init__(self, module: Module) -> None:
        self._module = module

    @cached_property
    def _nodes(self) -> dict[str, str]:
        texts = (item for item in self._module.outline if isinstance(item, str))
        return {text.partition("=")[0].strip(): text for text in texts if text.startswith("!")}

    def objection(self, loop: Loop) -> str | None:
        node = dict(loop.latch.instructions[-1].metadata).get("!llvm.loop")
        names = re.findall(r"!\d+", self._nodes.get(node, node)) if node else []
        text = " ".join(self._nodes.get(name, "") for name in names)
        return next((why for hint, why in _OBJECTIONS.items() if re.search(hint, text)), None)
