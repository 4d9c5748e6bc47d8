"""The machine code after each phase, with the nodes and the block that each line stands for."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from dag.node import Node
from dagsim.render.explorer.nodes import Json, Nodes
from dagsim.render.explorer.study import Study
from ir.printer import quote_name
from isel.asm.assembly import Printer, function_text
from isel.mir.listing import Line, listing
from isel.mir.machine import Function, Instruction, Virtual
from isel.pipeline import MACHINE_PHASES


def describe_listings(study: Study, nodes: Nodes) -> Iterator[Json]:
    recording, holders = study.recording, defaultdict[Virtual, list[Node]](list)
    for node, register in recording.registers.items():
        holders[register].append(node)
    numbers = {each.name: number for number, each in enumerate(recording.blocks) if each.name}

    def described(title: str, lines: Iterable[Line]) -> Json:
        rows = []
        for text, origin, values, block in lines:
            own = [*filter(None, [origin]), *(node for each in values for node in holders[each])]
            label = block and numbers.get(block.name, -1)
            rows.append([text, nodes.of(list(dict.fromkeys(own))), label])
        return {"title": title, "lines": rows}

    for phase in (phase for phase in MACHINE_PHASES if phase in recording.code):
        yield described(phase, listing(recording.code[phase]))
    if study.code is not None:
        yield described("Assembly", _assembly(*study.code))


def _assembly(function: Function, printer: Printer) -> Iterator[Line]:
    """As in llc's, each block is named in a comment, and has one even if it needs no label."""
    origins: dict[int, Instruction] = {}
    text = function_text(function, 0, printer, "default", origins=origins)
    blocks = function.blocks if len(function.blocks) > 1 else []
    starts = {block.instructions[0]: block for block in blocks if block.instructions}
    label = ""
    for number, line in enumerate(re.sub(r"(?m)^\t", "  ", text).replace("\t", " ").splitlines()):
        step = origins.get(number)
        if line.startswith(".LBB"):
            label += f"{line} "
            continue
        if block := step and starts.pop(step, None):
            name = f"%{quote_name(block.name)}" if block.name else "an added block"
            yield Line(f"{label}{printer.comment} {name}", block=block)
        elif label:
            yield Line(label.rstrip())
        label = ""
        yield Line(line, step.origin, step.moves) if step else Line(line)
