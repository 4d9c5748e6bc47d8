"""Builds the code that Unicorn runs. Few of its lines are new, so their encodings are kept."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import ClassVar, NamedTuple

from difftest.architecture import Architecture
from difftest.emulator.assembler import encode_each

_MOST_KEPT_ENCODINGS = 50_000


class Label(NamedTuple):
    name: str


class Jump(NamedTuple):
    label: str
    size: int
    encode: Callable[[int], bytes]
    """Given the distance from the start of the jump to its label."""
    model: str | None = None
    """A line whose encoding `encode` needs. It is made with the others, in one run."""


def _localized(item: str | Label | Jump, number: int) -> str | Label | Jump:
    if isinstance(item, Label) and item.name[0] == ".":
        return Label(f"{item.name}{number}")
    if isinstance(item, Jump) and item.label[0] == ".":
        return Jump(f"{item.label}{number}", *item[1:])
    return item


class Code(ABC):
    architecture: ClassVar[Architecture]
    _encodings: ClassVar[dict[str, bytes]]
    _statements: ClassVar[dict[str, list[str | Label | Jump]]]

    def __init_subclass__(cls) -> None:
        cls._encodings, cls._statements = {}, {}

    def __init__(self) -> None:
        self.items: list[str | bytes | Label | Jump] = []

    def emit(self, *texts: str) -> None:
        """Adds statements, separated by `;`. A label that starts with `.` is local to the call."""
        text = ";".join(texts)
        if (items := self._statements.get(text)) is None:
            items = self._statements[text] = list(self._read(text))
        self.items += [_localized(x, len(self.items)) for x in items] if "." in text else items

    def _read(self, text: str) -> Iterator[str | Label | Jump]:
        for line in filter(None, map(str.strip, text.split(";"))):
            head, _, label = line.rpartition(" ")
            yield Label(line[:-1]) if line.endswith(":") else self.jump(head, label) or line

    @abstractmethod
    def jump(self, head: str, label: str) -> Jump | None:
        """The jump that `head label` spells, if it is one."""

    def make_movable(self, line: str, encoding: bytes) -> bytes:
        """An encoding of the line that means the same at any address."""
        return encoding

    def link(self, address: int, outside: Mapping[str, int]) -> tuple[bytes, dict[str, int]]:
        """The bytes to put at `address`, and the addresses of their labels."""
        self._encode_new_lines()
        labels: dict[str, int] = {}
        jumps: list[tuple[int, Jump]] = []
        code = bytearray()
        for item in self.items:
            if isinstance(item, str):
                code += self._encodings[item]
            elif isinstance(item, bytes):
                code += item
            elif isinstance(item, Label):
                labels[item.name] = address + len(code)
            else:
                jumps.append((len(code), item))
                code += bytes(item.size)
        for at, jump in jumps:
            target = labels[jump.label] if jump.label in labels else outside[jump.label]
            code[at : at + jump.size] = jump.encode(target - address - at)
        return bytes(code), labels

    def _encode_new_lines(self) -> None:
        known = self._encodings
        if len(known) > _MOST_KEPT_ENCODINGS:
            known.clear()
        if len(self._statements) > _MOST_KEPT_ENCODINGS:
            self._statements.clear()
        lines = (item.model if isinstance(item, Jump) else item for item in self.items)
        new = list({line: 0 for line in lines if isinstance(line, str) and line not in known})
        if new:
            for line, encoding in zip(new, encode_each(self.architecture, new)):
                known[line] = self.make_movable(line, encoding)
