"""What a loop's `!llvm.loop` metadata asks of the vectoriser."""

from __future__ import annotations

from ir.values import Metadata, Scalar
from transforms.vectorize.loops import Loop

_TURNED_OFF = "its metadata turns vectorisation off"
_OBJECTIONS = {
    ("llvm.loop.isvectorized", 1): "its metadata says that it is vectorised already",
    ("llvm.loop.vectorize.enable", 0): _TURNED_OFF,
    ("llvm.loop.vectorize.width", 1): _TURNED_OFF,
}


def objection_to(loop: Loop) -> str | None:
    node = dict(loop.latch.instructions[-1].metadata).get("!llvm.loop")
    hints = set()
    for each in node.operands or () if node else ():
        match each:
            case Metadata(operands=(str(name), Scalar(bits=value))):
                hints.add((name, value))
    return next((why for hint, why in _OBJECTIONS.items() if hint in hints), None)
