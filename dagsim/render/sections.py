"""The pieces of a dump, each of which can be written as text or as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from dag import dump
from dag.history import History, Step
from dag.node import Node, postorder
from dag.rules import Rule
from dagsim.escaping import printable
from ir.values import Instruction
from isel.mir import machine
from isel.mir.listing import Line, listing
from isel.pipeline import MACHINE_PHASES, PHASES
from isel.recording import Recording
from isel.selected import MEMORY


def one_line(text: str) -> str:
    return printable(text.replace("\n", "\\n"))


@dataclass(frozen=True)
class _Section:
    function: str
    phase: str
    shows_known: bool = field(default=False, kw_only=True)

    def _head(self) -> dict[str, Any]:
        return {"function": self.function, "phase": dump.phase_name(self.phase)}


@dataclass(frozen=True)
class _OfBlock(_Section):
    number: int
    history: History
    meanings: dict[Node, Node]
    """The legal node that a selected one computes. The analyses know only those."""

    @property
    def place(self) -> str:
        block = "" if self.history.name.isdigit() else self.history.name
        return f"%bb.{self.number} '{one_line(f'{self.function}:{block}')}'"

    def _meaning(self, node: Node) -> Node | None:
        return self.meanings.get(node, node) if self.shows_known and node.op is not MEMORY else None

    def known(self, node: Node) -> list[str]:
        meaning = self._meaning(node)
        return dump.format_known(meaning) if meaning else []

    def line(self, node: Node) -> str:
        known = self.known(node)
        separator = "\n  ; " if len(known) > 1 else "  ; "
        return separator.join([one_line(dump.format_node(node)), *known])

    def _head(self) -> dict[str, Any]:
        return super()._head() | {"block": self.number, "block_name": self.history.name}

    def _node(self, node: Node) -> dict[str, Any]:
        found: dict[str, Any] = {
            "id": dump.format_operand(node),
            "op": node.op.name,
            "type": node.type.name,
            "operands": [dump.format_operand(operand) for operand in node.operands],
            "text": dump.format_node(node),
        }
        origin = self.history.origins.get(node)
        if isinstance(origin, Instruction) and origin.location is not None:
            found["line"] = origin.location.line
        if meaning := self._meaning(node):
            found["known"] = [
                {"zero": x.zero, "one": x.one, "sign_bits": x.sign_bits, "may_be_poison": poison}
                for x, poison in dump.known_of_lanes(meaning)
            ]
        return found


@dataclass(frozen=True)
class Graph(_OfBlock):
    root: Node

    @property
    def title(self) -> str:
        return f"{self.phase} selection DAG: {self.place}"

    @property
    def marked(self) -> Sequence[tuple[str, Node]]:
        return [("", node) for node in postorder(self.root) if not node.op.is_leaf]

    def text(self) -> str:
        return f"{self.title}\n{dump.format_dag(self.root, self.line)}"

    def to_json(self) -> dict[str, Any]:
        nodes = [self._node(node) for _, node in self.marked]
        return {"kind": "dag", **self._head(), "nodes": nodes}


@dataclass(frozen=True)
class Rewritten(_OfBlock):
    rule: Rule
    step: Step

    @property
    def title(self) -> str:
        return f"Rewrite by {self.rule.name} ({self.rule.source}): {self.place}"

    @property
    def marked(self) -> Sequence[tuple[str, Node]]:
        return dump.step_lines(self.step)

    def text(self) -> str:
        lines = [dump.indented(f"{mark} {self.line(node)}") for mark, node in self.marked]
        type_, demanded = self.step.before.type, self.step.demanded
        if demanded != type_.mask:
            lines.append(f"  demanded bits: {', '.join(map(hex, type_.split(demanded)))}")
        return "\n".join([self.title, *lines])

    def to_json(self) -> dict[str, Any]:
        found = {"kind": "rewrite", **self._head(), "rule": self.rule.name}
        found["source"] = self.rule.source
        for key, wanted in (("before", "-"), ("after", "+")):
            found[key] = [self._node(node) for mark, node in self.marked if mark == wanted]
        return found


@dataclass(frozen=True)
class Code(_Section):
    code: machine.Function

    @property
    def title(self) -> str:
        return f"{self.phase}: machine code for '{one_line(self.function)}'"

    @property
    def lines(self) -> list[Line]:
        return listing(self.code)

    def text(self) -> str:
        return "\n".join([self.title, *(line.text for line in self.lines)])

    def to_json(self) -> dict[str, Any]:
        return {"kind": "code", **self._head(), "lines": [line.text for line in self.lines]}


Section = Graph | Rewritten | Code


def sections_of(function: str, recording: Recording, trace: bool) -> Iterator[Section]:
    for number, history in enumerate(recording.blocks):
        meanings = {node: step.before for node, step in history.selections().items()}
        for phase in PHASES:
            place = (function, phase, number, history, meanings)
            for step in history.steps if trace else ():
                if step.phase == phase and step.rule is not None:
                    yield Rewritten(*place, step.rule, step)
            if phase in history.roots:
                yield Graph(*place, history.roots[phase])
    for phase in (phase for phase in MACHINE_PHASES if phase in recording.code):
        yield Code(function, phase, recording.code[phase])
