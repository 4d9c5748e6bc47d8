// Below the columns: the list of rewrites, the current one, and the chosen node.

const IN_DOCK = { columns: 80, rows: 8 };

class RewriteList {
  constructor(view) {
    const { rewrites, phases, blocks, guilty } = view.recording;
    this.view = view;
    this.groups = [];
    this.rows = rewrites.map((step, index) => {
      const last = rewrites[index - 1];
      if (last?.phase !== step.phase || last.block !== step.block) {
        const place = blocks.length > 1 ? `, ${step.block.name}` : "";
        this.groups.push(html("div", "", html("h4", "", phases[step.phase] + place)));
      }
      const subject = step.before.leaf ? "constant" : `${nameOf(step.before)} ${step.before.op}`;
      const row = html(
        "div",
        step === guilty ? "entry guilty" : "entry",
        html("span", "faint count", index + 1),
        html("span", "rule", step.rule),
        html("span", "faint", subject),
      );
      row.onclick = () => view.stepTo(step);
      this.groups.at(-1).append(row);
      return row;
    });
    this.empty = html("p", "hint");
    byId("rewrite-list").replaceChildren(...this.groups, this.empty);
  }

  get listed() {
    return this.view.recording.rewrites.filter((step) => !this.rows[step.index].hidden);
  }

  filter() {
    const wanted = byId("filter").value.trim().toLowerCase();
    for (const { index, rule, block } of this.view.recording.rewrites) {
      this.rows[index].hidden = !rule.includes(wanted) && !block.name.toLowerCase().includes(wanted);
    }
    for (const group of this.groups) group.hidden = !group.querySelector(".entry:not([hidden])");
    this.empty.hidden = this.listed.length > 0;
    this.empty.textContent = wanted ? `No rule or block with rewrites matches “${wanted}”.` : "There are no rewrites.";
    this.showPosition();
  }

  // Enter keeps the filter, and Esc clears it.
  onKey({ key, target }) {
    if (key === "Escape") target.value = "";
    if (key !== "Escape" && key !== "Enter") return;
    this.filter();
    target.blur();
  }

  showPosition() {
    const {
      step,
      recording: { rewrites },
    } = this.view;
    byId("position").textContent = step
      ? `${step.index + 1} of ${rewrites.length}`
      : counted(this.listed.length, "rewrite");
  }

  mark() {
    const {
      step,
      recording: { rewrites },
    } = this.view;
    for (const each of rewrites) {
      this.rows[each.index].classList.toggle("current", each === step);
      this.rows[each.index].classList.toggle("marked", this.view.isInLineage(each));
    }
    this.showPosition();
    const shown = step ? this.rows[step.index] : this.rows.find((row) => row.matches(".marked"));
    if (shown && !shown.hidden) scrollWithin(byId("rewrite-list"), [shown]);
  }
}

function rewritePanel(view) {
  const { step, stepDag, recording } = view;
  if (!step && recording.blame?.change?.length) return changePanel(recording.blame);
  if (!step) return [html("p", "hint", "Press → or pick a rewrite, to see the DAG just after it.")];
  const line = (node, classes, time) => {
    const row = html(
      "div",
      `row item ${classes}`,
      html("div", "line", ...nodeText(node, stepDag.operandsOf(node))),
      hasLanes(node) ? view.lanesOf(node, IN_DOCK, step) : null,
    );
    row.onclick = () => view.select({ node, block: step.block, time });
    return row;
  };
  const changed = [...step.removed, ...step.results];
  const operands = changed
    .flatMap((node) => stepDag.operandsOf(node))
    .filter((node) => !node.leaf && node.known.length && !changed.includes(node));
  const inputs = [...new Map(operands.map((node) => [nameOf(node), node])).values()];
  return [
    html("h2", "", step.rule, html("span", "note", step.source)),
    step.description ? html("p", "", step.description) : null,
    step.demanded ? html("p", "faint", `Only these bits are read: ${step.demanded.join(", ")}`) : null,
    step === recording.guilty ? html("p", "is-poison", `Wrong: ${recording.blame.summary}.`) : null,
    ...step.removed.map((node) => line(node, "removed", step.time)),
    ...step.results.map((node) => line(node, "added", step.time + 1)),
    inputs.length ? html("h4", "", "Operands") : null,
    ...inputs.map((node) => line(node, "", step.time)),
  ];
}

function changePanel({ title, summary, change }) {
  const line = ([mark, text]) =>
    html("div", `row ${mark === "+" ? "added" : "removed"}`, html("div", "line", ...irText(text)));
  return [html("h2", "", title), html("p", "is-poison", `Wrong: ${summary}.`), ...change.map(line)];
}

function inspectorPanel(view) {
  const { inspected: node, chosen, recording } = view;
  if (!chosen)
    return [html("p", "hint", "Click a value, or press ↓, to follow it through the columns and see its lanes.")];
  const interpreted = recording.interpreted[chosen.row];
  const operands = chosen.isOfStep ? view.stepDag?.operandsOf(node) : undefined;
  const subject = node ? nodeText(node, operands) : irText(recording.ir[chosen.row].trim());
  const hasOwnLanes = node?.known.length && (node.lanes || !interpreted?.length);
  return [
    html("div", "line subject", ...subject),
    fateOf(view),
    node?.picks ? html("div", "diagram", shuffleDiagram(node.picks)) : null,
    hasOwnLanes ? laneTable(node, view.judged(node)) : interpreted?.length ? interpretedTable(interpreted) : null,
  ];
}

// Where the DAGs call a function with no body, they have no lanes, but the interpreter does.
function interpretedTable(lanes) {
  const rows = lanes.map((text, lane) => laneRow("", lane, text));
  return table(["lane", "value in the IR"], rows);
}

// What became of a value that does not get as far as the machine code.
function fateOf({ recording, lineages, inspected, chosen }) {
  const note = (text) => html("p", "fate", text);
  if (!inspected) return note("This is removed before the DAGs are built, or needs no node.");
  const last = recording.lastPhaseOf(lineages);
  const { phases, rewrites } = recording;
  if (last === phases.length - 1 || !inspected.block.roots[last + 1]) {
    const by = !chosen.isOfStep && rewrites.find((step) => step.before === chosen.node && step.time === chosen.time);
    return by ? note(`This node is removed by rewrite ${by.index + 1}, ${by.rule}.`) : null;
  }
  if (last < 0) return note("This value is removed at once, since nothing uses it.");
  return note(`This value is removed in the phase ${phases[last + 1]}: nothing is left that uses it.`);
}
