"""A studied function, as the JSON that the page's script reads."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate

from dag import ops
from dag.dump import step_lines
from dag.history import History, Step
from dag.node import Node
from dagsim.escaping import printable
from dagsim.render.explorer.nodes import Json, Nodes
from dagsim.render.explorer.study import Study
from difftest.blame import Values
from difftest.check.report import blame_lines, blame_title, format_run
from ir import values as ir
from ir.printer import format_value, print_function, quote_name
from isel.asm.assembly import function_text
from isel.mir.listing import listing
from isel.mir.machine import Instruction
from isel.pipeline import MACHINE_PHASES, PHASES

_SPLAT = re.compile(r"<(\w+ [^ ,<>]+)(?:, \1)+>")
_STEPS = {
    "fold": "With its new operands, the node is trivial.",
    "promote": "Lanes of an illegal width → wider ones, whose new bits hold garbage.",
    "halve": "Lanes of more than 64 bits → their low and high halves.",
    "split": "A vector of an illegal length → whole registers.",
    "select": "Legal nodes → the instruction whose row matches them.",
}


def describe_function(study: Study) -> Json:
    nodes, source = Nodes(), _Source(study.recording.source or study.function)
    blocks = [_block(study, number, nodes, source) for number in range(len(study.recording.blocks))]
    return {
        "name": f"@{quote_name(study.function.name)}",
        "target": study.target,
        **_outcome(study),
        "ir": source.lines,
        "phases": PHASES,
        "blocks": blocks,
        "listings": list(_listings(study, nodes)),
        "nodes": nodes.rows,
        "pool": nodes.pool,
    }


def _outcome(study: Study) -> Json:
    verdict, example, blame = study.verdict, study.example, study.blame
    if verdict is None:
        return {"verdict": "error", "summary": printable(str(study.error))}
    found: Json = {"verdict": verdict.verdict, "summary": verdict.reason or ""}
    if verdict.verdict == "pass":
        found["summary"] = f"{verdict.inputs} input{'s' * (verdict.inputs > 1)} tried"
    if example is not None:
        found["input"] = printable(f"{format_run(example)}\n\n{example.flags()}")
    if example is not None and example.mismatch is not None:
        found["summary"] = example.mismatch.reason
    if blame is not None:
        found["blame"] = {"title": blame_title(blame), "summary": blame.summary}
        found["input"] += printable("\n".join(["", *blame_lines(blame)]))
        if blame.site is not None and blame.site.function == study.function.name:
            lanes = next((node.wrong for node in blame.nodes if node.wrong), ())
            found["blame"] |= {"block": blame.site.block, "step": blame.site.step, "lanes": lanes}
            found["blame"]["got"] = None if blame.source else blame.nodes[-1].lanes
    return found


class _Source:
    """The lines of a function, with one for each argument."""

    def __init__(self, function: ir.Function) -> None:
        arguments = [f"    {x.type} {format_value(x)}" for x in function.arguments]
        head = f"define {function.signature.result} {format_value(function)}("
        body = _SPLAT.sub(r"splat (\1)", print_function(function)).splitlines()[1:]
        self.lines = [head, *(f"{x}," for x in arguments[:-1]), *arguments[-1:], ") {", *body]
        self._rows: dict[object, int] = {x: row for row, x in enumerate(function.arguments, 1)}
        first = len(self.lines) - len(body)
        starts = (row for row, x in enumerate(body, first) if x[:2] == "  " and x[2] not in " ]")
        for row, value in zip(starts, (x for block in function.blocks for x in block.instructions)):
            for key in _keys(value):
                self._rows.setdefault(key, row)

    def row_of(self, value: ir.Value) -> int | None:
        return next((self._rows[key] for key in _keys(value) if key in self._rows), None)


def _keys(value: ir.Value) -> list[object]:
    """The builder may work on a copy of an instruction, or on what that was expanded to."""
    if not isinstance(value, ir.Instruction):
        return [value]
    return [value, (value.location, value.opcode, value.name), *filter(None, [value.location])]


def _block(study: Study, number: int, nodes: Nodes, source: _Source) -> Json:
    history, site = study.recording.blocks[number], study.blame.site if study.blame else None
    visits = study.run.visits(history) if study.run else []
    is_guilty = site is not None and site[:2] == (study.function.name, number)
    shown = site.visit if site and is_guilty else 0
    values = Values(visits[shown]) if visits else None
    for node, meaning in _meanings(history):
        nodes.add(node, meaning, values)
    rows = ((source.row_of(value), node) for value, node in history.built)
    counts = [sum(step.phase == phase for step in history.steps) for phase in history.roots]
    return {
        "name": f"%bb.{number}" + f" {quote_name(history.name)}" * (not history.name.isdigit()),
        "visits": [shown + 1, len(visits)] if study.run else None,
        "roots": nodes.of(list(history.roots.values())),
        "ends": list(accumulate(counts)),
        "built": [[row, nodes.ids[node]] for row, node in rows if row is not None],
        "steps": [_step(step, nodes) for step in history.steps],
    }


def _meanings(history: History) -> Iterator[tuple[Node, Node | None]]:
    """Every node, with the legal one that it computes. Selection also makes some with no value."""
    selections = history.selections()
    made = {node for step in selections.values() for node in step.added}
    for node in history.origins:
        if node in selections:
            yield node, selections[node].before
        else:
            has_value = node not in made and (node.op is ops.CONSTANT or not node.op.is_leaf)
            yield node, node if has_value else None


def _step(step: Step, nodes: Nodes) -> Json:
    before, after = nodes.of([step.before, step.after])
    found: Json = {"before": before, "after": after, "final": step.is_final}
    found |= {"root": nodes.ids[step.root], "added": nodes.of(step.added)}
    if step.rule is None:
        return found
    rule, lines, type_ = step.rule, step_lines(step), step.before.type
    found["rule"] = nodes.pooled([rule.name, rule.source, _STEPS.get(rule.name, rule.description)])
    found["phase"] = PHASES.index(step.phase)
    found["removed"] = nodes.of([node for mark, node in lines if mark == "-"])
    found["results"] = nodes.of([node for mark, node in lines if mark == "+"])
    if step.demanded != type_.mask:
        found["demanded"] = list(map(hex, type_.split(step.demanded)))
    return found


def _listings(study: Study, nodes: Nodes) -> Iterator[Json]:
    def of(title: str, lines: list[tuple[str, Node | None]]) -> Json:
        return {"title": title, "lines": [[text, node and nodes.ids[node]] for text, node in lines]}

    for phase in (phase for phase in MACHINE_PHASES if phase in study.recording.code):
        yield of(phase, [*listing(study.recording.code[phase])])
    if study.code is not None:
        origins: dict[int, Instruction] = {}
        text = function_text(study.code[0], 0, study.code[1], "default", origins=origins)
        lines = enumerate(re.sub(r"(?m)^\t", "  ", text).replace("\t", " ").splitlines())
        yield of("Assembly", [(x, origins[n].origin if n in origins else None) for n, x in lines])
