"""A studied function, as the JSON that the page's script reads."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate

from dag import ops
from dag.dump import step_lines
from dag.history import History, Step
from dag.node import Node
from dagsim.escaping import printable
from dagsim.render.explorer.listings import describe_listings
from dagsim.render.explorer.nodes import Json, Nodes
from dagsim.render.explorer.study import Study
from dagsim.render.explorer.traces import describe_trace
from difftest.blame import Values
from difftest.check.report import blame_lines, blame_title, format_run
from ir.listing import IrListing
from ir.printer import quote_name
from isel.pipeline import PHASES

_STEPS = {
    "fold": "With its new operands, the node is trivial.",
    "promote": "Lanes of an illegal width → wider ones, whose new bits hold garbage.",
    "halve": "Lanes of more than 64 bits → their low and high halves.",
    "split": "A vector of an illegal length → whole registers.",
    "select": "Legal nodes → the instruction whose row matches them.",
}


def describe_function(study: Study) -> Json:
    head = {
        "name": f"@{quote_name(study.function.name)}",
        "target": study.target,
        **_outcome(study),
    }
    if study.trace is not None:
        return head | {"trace": describe_trace(study.trace)}
    compiled = study.recording.source or study.function
    nodes, source = Nodes(), IrListing(compiled)
    blocks = [_block(study, number, nodes, source) for number in range(len(study.recording.blocks))]
    return head | {
        "ir": source.lines,
        "original": None if compiled is study.function else IrListing(study.function).lines,
        "interpreted": study.interpreted,
        "phases": PHASES,
        "blocks": blocks,
        "listings": list(describe_listings(study, nodes)),
        "nodes": nodes.rows,
        "pool": nodes.pool.items,
    }


def _outcome(study: Study) -> Json:
    verdict, example, blame = study.verdict, study.example, study.blame
    if verdict is None or study.error is not None:
        name = verdict.verdict if verdict else "error"
        return {"verdict": name, "summary": "", "error": printable(str(study.error))}
    found: Json = {"verdict": verdict.verdict, "summary": verdict.reason or ""}
    if verdict.verdict == "pass":
        found["summary"] = f"{verdict.inputs} input{'s' * (verdict.inputs > 1)} tried"
    if example is not None:
        found["input"] = printable(f"{format_run(example)}\n\n{example.flags()}")
    if example is not None and example.mismatch is not None:
        found["summary"] = example.mismatch.reason
    if blame is not None:
        found["blame"] = {"title": blame_title(blame), "summary": blame.summary}
        found["blame"]["phase"] = blame.phase
        if blame.site is None:
            found["blame"]["change"] = [[each.mark, each.text] for each in blame.nodes]
        found["input"] += printable("\n".join(["", *blame_lines(blame)]))
        if blame.site is not None and blame.site.function == study.function.name:
            lanes = next((node.wrong for node in blame.nodes if node.wrong), ())
            found["blame"] |= {"block": blame.site.block, "step": blame.site.step, "lanes": lanes}
            found["blame"]["got"] = None if blame.source else blame.nodes[-1].lanes
    return found


def _block(study: Study, number: int, nodes: Nodes, source: IrListing) -> Json:
    history, site = study.recording.blocks[number], study.blame.site if study.blame else None
    visits = study.run.visits(history) if study.run else []
    is_guilty = site is not None and site[:2] == (study.function.name, number)
    shown = site.visit if site and is_guilty else 0
    values = Values(visits[shown]) if visits else None
    first, label = len(nodes.rows), f"{quote_name(history.name)}:"
    for node, meaning in _meanings(history):
        nodes.add(node, meaning, values)
    rows = ((source.row_of(value), node) for value, node in history.built)
    counts = [sum(step.phase == phase for step in history.steps) for phase in history.roots]
    return {
        "name": f"%bb.{number}" + f" {quote_name(history.name)}" * (not history.name.isdigit()),
        "row": source.lines.index(label) if label in source.lines else None,
        "nodes": [first, len(nodes.rows)],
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
    found["rule"] = nodes.pool.add(
        [rule.name, rule.source, _STEPS.get(rule.name, rule.description)]
    )
    found["phase"] = PHASES.index(step.phase)
    found["removed"] = nodes.of([node for mark, node in lines if mark == "-"])
    found["results"] = nodes.of([node for mark, node in lines if mark == "+"])
    if step.demanded != type_.mask:
        found["demanded"] = list(map(hex, type_.split(step.demanded)))
    return found
