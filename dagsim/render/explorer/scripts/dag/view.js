// dagsim's own code, phase by phase: what is shown, what is chosen, and the keys that change that.

const MOST_NODES_AS_GRAPH = 80;
// What to look at, for a phase that has no rewrites.
const BLAMED_COLUMNS = {
  Emission: ["Before register allocation"],
  "Machine cleanup": ["Before register allocation"],
  "Register allocation": ["Before register allocation", "After register allocation"],
  Finishing: ["After register allocation"],
};

class DagView {
  constructor(page, data) {
    const recording = new Recording(data);
    Object.assign(this, {
      page,
      recording,
      step: null,
      chosen: null,
      inspected: null,
      lineages: new Map(),
      rows: new Set(),
    });
    const sizes = recording.blocks.flatMap(({ roots }) =>
      roots.map((root) => postorder([root], (node) => node.operands).length),
    );
    this.isSmall = sizes.every((size) => size <= MOST_NODES_AS_GRAPH);
    this.blocks = recording.blocks.map(({ name, number }) => ({ name, key: number }));
    this.column = new SourceColumn(this, "IR");
    this.phaseColumns = recording.phases.map((title, phase) => new PhaseColumn(this, title, phase));
    const original = recording.original ? [new OriginalColumn(this)] : [];
    const listings = recording.listings.map(
      (each, place, all) => new ListingColumn(this, each, place === all.length - 1),
    );
    this.columns = [this.column, ...original, ...this.phaseColumns, ...listings];
    page.arrange([this.column], [...original, ...this.phaseColumns, ...listings.slice(0, -1)], listings.slice(-1));
    this.list = new RewriteList(this);
  }

  get asGraph() {
    return this.page.wantsGraph ?? this.isSmall;
  }

  get commands() {
    const { page, list } = this;
    return [
      [["ArrowRight", "j"], "next", () => this.move(1)],
      [["ArrowLeft", "k"], "previous", () => this.move(-1)],
      [["n"], null, () => this.move(1, true)],
      [["p"], null, () => this.move(-1, true)],
      [["Home"], null, () => this.stepTo(list.listed[0])],
      [["End"], null, () => this.stepTo(list.listed.at(-1))],
      [["b"], "banner", () => this.showGuilty()],
      [["Escape"], null, () => this.stepTo(null)],
      [["/"], null, () => byId("filter").focus()],
      [["g"], null, () => this.change({ wantsGraph: !this.asGraph })],
      [[], "as-graph", () => this.change({ wantsGraph: true })],
      [[], "as-text", () => this.change({ wantsGraph: false })],
      [["v"], "show-lanes", () => this.change({ showsLanes: !page.showsLanes })],
      [["+", "="], "zoom-in", () => this.zoom(1.25)],
      [["-"], "zoom-out", () => this.zoom(0.8)],
    ];
  }

  get place() {
    const {
      page: { wantsGraph, showsLanes },
      step,
      chosen,
      recording,
    } = this;
    const isOwnChoice = chosen && !chosen.isOfStep;
    return {
      rewrite: step ? step.index + 1 : 0,
      row: isOwnChoice ? chosen.row : null,
      node: isOwnChoice && chosen.node ? recording.nodes.indexOf(chosen.node) : null,
      time: isOwnChoice ? chosen.time : null,
      column: this.columns.indexOf(this.column) || null,
      seen: this.columnInSight?.title,
      block: chosen ? null : this.block,
      filter: byId("filter").value,
      graph: wantsGraph,
      lanes: showsLanes ? null : false,
    };
  }

  restore({ rewrite, row, node, time, column, seen, block, filter, graph, lanes }) {
    const { page, recording } = this;
    const found = recording.nodes[Number(node)];
    if (graph) page.wantsGraph = graph === "true";
    if (lanes) page.showsLanes = lanes === "true";
    byId("filter").value = filter ?? "";
    this.list.filter();
    this.draw();
    if (rewrite === undefined) return this.showGuilty();
    this.stepTo(recording.rewrites[rewrite - 1]);
    if (found?.block) this.select({ node: found, block: found.block, time: Number(time) || 0 });
    else if (recording.ir[Number(row)] !== undefined) this.select({ row: Number(row) });
    if (block) this.showBlock(Number(block));
    if (this.columns[Number(column)] && !this.step) this.columns[Number(column)].tab.click();
    this.columns.find(({ title }) => title === seen)?.show();
  }

  showGuilty() {
    const { guilty, blame, blocks } = this.recording;
    const block = blocks[blame?.block];
    if (guilty) this.stepTo(guilty);
    else if (block) this.select({ node: block.steps[blame.step].before, block, time: blame.step });
    else if (blame) {
      this.stepTo(null);
      for (const title of BLAMED_COLUMNS[blame.phase] ?? [])
        this.columns.find((each) => each.title === title)?.tab.click();
    }
  }

  showBlock(number) {
    if (!this.blocks[number]) return;
    byId("blocks").selectedIndex = (this.block = number) + 1;
    for (const column of this.columns) column.showBlock(number);
  }

  draw() {
    for (const [id, isOn] of [
      ["as-graph", this.asGraph],
      ["as-text", !this.asGraph],
      ["show-lanes", this.page.showsLanes],
    ]) {
      byId(id).setAttribute("aria-pressed", isOn);
    }
    byId("zoom-in").disabled = byId("zoom-out").disabled = !this.asGraph;
    for (const column of this.columns) column.draw();
    this.mark();
  }

  // Of the columns that scroll sideways, the one that the reader is most likely looking at.
  get columnInSight() {
    const middle = byId("middle");
    const frame = boxOf({ element: middle });
    const seen = (column) => Math.min(boxOf(column).right, frame.right) - Math.max(boxOf(column).left, frame.left);
    const open = this.columns.filter((column) => column.isOpen && middle.contains(column.element) && seen(column) > 0);
    return (
      open.find((column) => column.step) ??
      open.find((column) => column === this.column) ??
      open.sort((a, b) => seen(b) - seen(a))[0]
    );
  }

  // The columns change size, and the same phase and nodes stay in sight.
  keepingPlace(change) {
    const kept = this.columnInSight;
    const left = kept && boxOf(kept).left;
    const anchors = this.columns.map((column) => column.anchor());
    change();
    if (kept) byId("middle").scrollLeft += boxOf(kept).left - left;
    kept?.bringIntoView();
    for (const restore of anchors) restore();
  }

  change(settings) {
    this.keepingPlace(() => {
      Object.assign(this.page, settings);
      this.draw();
    });
  }

  zoom(factor) {
    const { style } = byId("columns");
    const wanted = (style.getPropertyValue("--zoom") || 1) * factor;
    this.keepingPlace(() => style.setProperty("--zoom", Math.min(1.6, Math.max(0.2, wanted))));
  }

  // The lanes that a guilty step spoils are pointed out, and an instruction shows what it gave.
  judged(node) {
    const { guilty, blame } = this.recording;
    if (!guilty || (node !== guilty.before && node !== guilty.after)) return { wrong: [], lanes: node.lanes };
    return { wrong: blame.lanes, lanes: node === guilty.after && blame.got?.length ? blame.got : node.lanes };
  }

  lanesOf(node, limits, step) {
    return laneStrip(node, limits, step && step === this.recording.guilty ? this.judged(node) : undefined);
  }

  // A rewrite that has nothing to do with the chosen value is left, so that its phase shows that.
  choose(item, column) {
    this.column = column;
    this.select(item, column);
    if (this.step && column.step !== this.step && !this.isInLineage(this.step)) {
      this.showStep(null);
      this.select(item, column);
    }
  }

  // An item is a line of IR, or a node of a block at some time.
  select(item, clickedColumn = null) {
    const { recording } = this;
    this.chosen = item;
    [this.lineages, this.rows] = item ? recording.follow(item) : [new Map(), new Set()];
    this.inspected = item && (item.shown ?? item.node ?? recording.nodeFor(item.row));
    this.mark();
    for (const column of this.columns) if (column !== clickedColumn) column.reveal();
  }

  isMarked({ row, node, nodes = [node], time }) {
    if (!node) return this.rows.has(row);
    return nodes.some((each) => this.lineages.get(each.block)?.has(each, each === node ? time : Infinity));
  }

  isChosen({ row, node, element }) {
    const { chosen } = this;
    // In the column that was clicked, several lines may stand for one node.
    if (chosen?.element?.closest(".body")?.contains(element)) return chosen.element === element;
    return Boolean(chosen) && (node ? node === chosen.node : row === chosen.row);
  }

  isInLineage(step) {
    return Boolean(this.lineages.get(step.block)?.steps.has(step));
  }

  mark() {
    for (const column of this.columns) column.mark();
    this.list.mark();
    fillPanel("rewrite", rewritePanel(this));
    fillPanel("inspector", inspectorPanel(this));
  }

  showStep(step) {
    const [left, entered] = [this.step, step].map((each) => this.phaseColumns[each?.phase]);
    [this.step, this.stepDag] = [step, step && stepView(step)];
    for (const column of new Set([left, entered].filter(Boolean))) {
      Object.assign(column, column === entered ? { step, isOpen: true } : { step: null });
      column.draw();
    }
    entered?.bringIntoView();
  }

  // With `keepsMarks`, the value that is being followed stays as it is.
  stepTo(step, keepsMarks = false) {
    if (step === undefined) return;
    this.showStep(step);
    const own = step && {
      node: step.before,
      shown: subjectOf(step),
      block: step.block,
      time: step.time,
      isOfStep: true,
    };
    this.select(keepsMarks ? this.chosen : own);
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
