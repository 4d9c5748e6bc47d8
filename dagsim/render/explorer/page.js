// What is shown and what is chosen, and the keys and buttons that change that.

const MOST_NODES_AS_GRAPH = 80;

class Page {
  constructor(functions) {
    Object.assign(this, { functions, showsLanes: true, wantsGraph: null });
    const options = functions.map(({ name, verdict }) =>
      html("option", "", verdict === "pass" ? name : `${name} (${verdict})`));
    byId("functions").replaceChildren(...options);
    const isBlamed = functions.map(({ blame }) => blame?.step !== undefined);
    const wrong = functions.findIndex(({ verdict }) => verdict === "mismatch");
    this.open(isBlamed.includes(true) ? isBlamed.indexOf(true) : Math.max(0, wrong));
  }

  open(index) {
    if (!this.functions[index]) return;
    const recording = (this.recording = new Recording(this.functions[index]));
    byId("functions").selectedIndex = this.index = index;
    Object.assign(this, { step: null, chosen: null, inspected: null, lineages: new Map(), rows: new Set() });
    const sizes = recording.blocks.flatMap(({ roots }) =>
      roots.map((root) => postorder([root], (node) => node.operands).length));
    this.isSmall = sizes.every((size) => size <= MOST_NODES_AS_GRAPH);
    this.phaseColumns = recording.phases.map((title, phase) => new PhaseColumn(this, title, phase));
    const listings = recording.listings.map((each, place, all) => new ListingColumn(this, each, place === all.length - 1));
    this.columns = [new SourceColumn(this, "IR"), ...this.phaseColumns, ...listings];
    // The IR and the assembly stay in sight, and the other columns scroll between them.
    const elements = this.columns.map(({ element }) => element);
    byId("first").replaceChildren(elements.shift());
    byId("last").replaceChildren(...(listings.length ? [elements.pop()] : []));
    byId("middle").replaceChildren(...elements);
    byId("middle").scrollLeft = 0;
    byId("tabs").replaceChildren(...this.columns.map(({ tab }) => tab));
    this.list = new RewriteList(this);
    this.showOutcome();
    this.draw();
    this.showGuilty();
  }

  get asGraph() {
    return this.wantsGraph ?? this.isSmall;
  }

  showOutcome() {
    const { target, verdict, summary, blame, input } = this.recording, banner = byId("banner");
    byId("target").textContent = target;
    Object.assign(byId("verdict"), { textContent: verdict, className: `badge ${verdict}` });
    byId("summary").textContent = verdict === "error" ? "" : summary;
    byId("show-input").disabled = !input;
    byId("input").firstChild.textContent = input ?? "";
    banner.hidden = !blame && verdict !== "error";
    banner.replaceChildren(...(blame ? [html("strong", "", `Blame: ${blame.title}. `), `Why: ${blame.summary}.`] : [summary]));
    banner.onclick = () => this.showGuilty();
  }

  showGuilty() {
    const { guilty, blame, blocks } = this.recording, block = blocks[blame?.block];
    if (guilty) this.stepTo(guilty);
    else if (block) this.select({ node: block.steps[blame.step].before, block, time: blame.step });
  }

  draw() {
    for (const [id, isOn] of [["as-graph", this.asGraph], ["as-text", !this.asGraph], ["show-lanes", this.showsLanes]]) {
      byId(id).setAttribute("aria-pressed", isOn);
    }
    byId("zoom-in").disabled = byId("zoom-out").disabled = !this.asGraph;
    for (const column of this.columns) column.draw();
    this.mark();
  }

  change(settings) {
    Object.assign(this, settings);
    this.draw();
  }

  // The lanes that a guilty step spoils are pointed out, and an instruction shows what it gave.
  lanesOf(node, limits, step) {
    const { guilty, blame } = this.recording;
    if (!step || step !== guilty || (node !== step.before && node !== step.after)) return laneStrip(node, limits);
    const got = node === step.after && blame.got?.length ? blame.got : node.lanes;
    return laneStrip(node, limits, blame.lanes, got);
  }

  // An item is a line of IR, or a node of a block at some time.
  select(item, clickedColumn = null) {
    const { blocks } = this.recording;
    const builtFor = (block) => block.built.filter(([row]) => row === item.row).map(([, node]) => node);
    this.chosen = item;
    this.lineages = new Map(!item ? [] : item.node
      ? [[item.block, new Lineage(item.block, [item.node], item.time)]]
      : blocks.map((block) => [block, new Lineage(block, builtFor(block), 0)]));
    this.inspected = item && (item.shown ?? item.node ?? blocks.map(builtFor).find((nodes) => nodes.length).at(-1));
    const rows = [...this.lineages].flatMap(([block, lineage]) =>
      block.built.filter(([, node]) => lineage.has(node, 0)).map(([row]) => row));
    this.rows = new Set(item && !item.node ? [item.row] : rows);
    this.mark(clickedColumn);
  }

  isMarked({ row, node, block, time }) {
    return node ? Boolean(this.lineages.get(block)?.has(node, time)) : this.rows.has(row);
  }

  isChosen({ row, node }) {
    return Boolean(this.chosen) && (node ? node === this.chosen.node : row === this.chosen.row);
  }

  isInLineage(step) {
    return Boolean(this.lineages.get(step.block)?.steps.has(step));
  }

  mark(clickedColumn = null) {
    for (const column of this.columns) column.mark();
    this.list.mark();
    for (const [id, panel] of [["rewrite", rewritePanel], ["inspector", inspectorPanel]]) {
      byId(id).replaceChildren(...panel(this).filter(Boolean));
    }
    for (const column of this.columns) if (column !== clickedColumn) column.reveal();
  }

  // With `keepsMarks`, the value that is being followed stays as it is.
  stepTo(step, keepsMarks = false) {
    if (step === undefined) return;
    const [left, entered] = [this.step, step].map((each) => this.phaseColumns[each?.phase]);
    this.step = step;
    for (const column of new Set([left, entered].filter(Boolean))) {
      Object.assign(column, column === entered ? { step, isOpen: true } : { step: null });
      column.draw();
    }
    byId("rewrite").scrollTop = 0;
    entered?.bringIntoView();
    if (keepsMarks) return this.mark();
    this.select(step && { node: step.before, shown: subjectOf(step), block: step.block, time: step.time });
  }

  move(direction, followsMarks = false) {
    const steps = this.list.listed.filter((step) => !followsMarks || this.isInLineage(step));
    const now = this.step?.index ?? (direction > 0 ? -1 : Infinity);
    const next = direction > 0 ? steps.find(({ index }) => index > now) : steps.findLast(({ index }) => index < now);
    this.stepTo(next, followsMarks);
  }
}

// The new node is the one to look at, unless only the old one is a shuffle or the new is no node.
function subjectOf({ before, after }) {
  return after.leaf || after.op === "parts" || (before.picks && !after.picks) ? before : after;
}

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  byId("theme").textContent = isDark ? "Light" : "Dark";
}

function start() {
  setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
  const page = new Page(JSON.parse(byId("data").textContent));
  const zoom = (factor) => {
    const { style } = byId("columns"), wanted = (style.getPropertyValue("--zoom") || 1) * factor;
    style.setProperty("--zoom", Math.min(1.6, Math.max(0.2, wanted)));
    for (const column of page.columns) column.reveal();
  };
  // Each has its keys, and the button that does the same.
  const commands = [
    [["ArrowRight", "j"], "next", () => page.move(1)],
    [["ArrowLeft", "k"], "previous", () => page.move(-1)],
    [["n"], null, () => page.move(1, true)],
    [["p"], null, () => page.move(-1, true)],
    [["Home"], null, () => page.stepTo(page.list.listed[0])],
    [["End"], null, () => page.stepTo(page.list.listed.at(-1))],
    [["b"], null, () => page.showGuilty()],
    [["Escape"], null, () => page.stepTo(null)],
    [["]"], null, () => page.open(page.index + 1)],
    [["["], null, () => page.open(page.index - 1)],
    [["/"], null, () => byId("filter").focus()],
    [["g"], null, () => page.change({ wantsGraph: !page.asGraph })],
    [[], "as-graph", () => page.change({ wantsGraph: true })],
    [[], "as-text", () => page.change({ wantsGraph: false })],
    [["v"], "show-lanes", () => page.change({ showsLanes: !page.showsLanes })],
    [["+", "="], "zoom-in", () => zoom(1.25)],
    [["-"], "zoom-out", () => zoom(0.8)],
    [["t"], "theme", () => setTheme(document.documentElement.dataset.theme !== "dark")],
    [["i"], "show-input", () => page.recording.input && byId("input").showModal()],
    [["?"], "show-help", () => byId("help").showModal()],
  ];
  for (const [, id, run] of commands) if (id) byId(id).onclick = run;
  document.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    if (event.target === byId("filter")) return void (/Enter|Escape/.test(event.key) && event.target.blur());
    const command = commands.find(([keys]) => keys.includes(event.key));
    if (!command) return;
    event.preventDefault();
    command[2]();
  };
  byId("filter").oninput = () => page.list.filter();
  byId("functions").onchange = (event) => page.open(event.target.selectedIndex);
  const splitter = byId("splitter");
  splitter.onpointerdown = (event) => splitter.setPointerCapture(event.pointerId);
  splitter.onpointermove = (event) => {
    if (splitter.hasPointerCapture(event.pointerId)) byId("dock").style.height = `${innerHeight - event.clientY}px`;
  };
}

start();
