// Below the columns: the list of rewrites, the current one, and the chosen node.

const IN_DOCK = { columns: 80, rows: 8 };
const byId = (id) => document.getElementById(id);

class RewriteList {
  constructor(page) {
    const { rewrites, phases, blocks, guilty } = page.recording;
    this.page = page;
    this.groups = [];
    this.rows = rewrites.map((step, index) => {
      const last = rewrites[index - 1];
      if (last?.phase !== step.phase || last.block !== step.block) {
        const place = blocks.length > 1 ? `, ${step.block.name}` : "";
        this.groups.push(html("div", "", html("h4", "", phases[step.phase] + place)));
      }
      const subject = step.before.leaf ? "constant" : `${nameOf(step.before)} ${step.before.op}`;
      const row = html("div", step === guilty ? "entry guilty" : "entry",
        html("span", "faint count", index + 1), html("span", "rule", step.rule), html("span", "faint", subject));
      row.onclick = () => page.stepTo(step);
      this.groups.at(-1).append(row);
      return row;
    });
    byId("rewrite-list").replaceChildren(...this.groups);
    this.filter();
  }

  get listed() {
    return this.page.recording.rewrites.filter((step) => !this.rows[step.index].hidden);
  }

  filter() {
    const wanted = byId("filter").value.trim().toLowerCase();
    for (const step of this.page.recording.rewrites) this.rows[step.index].hidden = !step.rule.includes(wanted);
    for (const group of this.groups) group.hidden = !group.querySelector(".entry:not([hidden])");
  }

  mark() {
    const { step, recording: { rewrites } } = this.page;
    for (const each of rewrites) {
      this.rows[each.index].classList.toggle("current", each === step);
      this.rows[each.index].classList.toggle("marked", this.page.isInLineage(each));
    }
    byId("position").textContent = step ? `${step.index + 1} of ${rewrites.length}` : `${rewrites.length} rewrites`;
    const shown = step ? this.rows[step.index] : this.rows.find((row) => row.matches(".marked"));
    if (shown && !shown.hidden) scrollWithin(byId("rewrite-list"), [shown]);
  }
}

function rewritePanel(page) {
  const { step, recording } = page;
  if (!step) return [html("p", "hint", "Press → or pick a rewrite, to see the DAG just after it.")];
  const line = (node, classes, time) => {
    const row = html("div", `row item ${classes}`, html("div", "line", ...nodeText(node)),
      hasLanes(node) ? page.lanesOf(node, IN_DOCK, step) : null);
    row.onclick = () => page.select({ node, block: step.block, time });
    return row;
  };
  const changed = [...step.removed, ...step.results];
  const operands = changed.flatMap((node) => node.operands)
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

function inspectorPanel(page) {
  const node = page.inspected;
  if (!node) return [html("p", "hint", "Click a value, to follow it through the columns and see its lanes.")];
  return [
    html("div", "line subject", ...nodeText(node)),
    node.picks ? html("div", "diagram", shuffleDiagram(node.picks)) : null,
    node.known.length ? laneTable(node) : null,
  ];
}
