// The columns of dagsim's own code: the IR, a DAG for each phase, and the machine code.

const IN_GRAPH = { columns: 50, rows: 2 };
const IN_TEXT = { columns: 72, rows: 2 };
const CHAR = 6.63;
const LANE_CHAR = 6.03;
const LANE_ROW = 18;
const LONGEST_LABEL = 46;

class DagColumn extends Column {
  mark() {
    for (const item of this.items) {
      setClasses(item.element, { marked: this.view.isMarked(item), chosen: this.view.isChosen(item) });
    }
  }

  reveal() {
    this.revealFirst(".chosen", ".marked");
  }

  // A line that a guilty IR pass took away, or put in.
  changedLine(text, mark) {
    const line = html("div", "line", ...irText(text));
    const isChanged = this.view.recording.blame?.change?.some((each) => each[0] === mark && each[1] === text.trim());
    if (isChanged) line.classList.add(mark === "+" ? "added" : "removed");
    return line;
  }
}

class SourceColumn extends DagColumn {
  contents() {
    const { ir, blocks } = this.view.recording;
    const starts = new Map(blocks.map(({ row, number }) => [row, number]));
    const lines = ir.map((text, row) => {
      const line = this.changedLine(text, "+");
      return /^ {2}[^\]]/.test(text) ? this.item(line, row, { row }) : line;
    });
    return this.inBlocks(lines, (row) => starts.get(row) ?? (/^\S.*:$/.test(ir[row]) ? -1 : null));
  }

  reveal() {
    this.revealFirst(".chosen", ".marked", ...(this.view.chosen ? [] : [".added"]));
  }
}

class OriginalColumn extends DagColumn {
  constructor(view) {
    super(view, "IR before passes", Boolean(view.recording.blame?.change?.length));
  }

  contents() {
    return this.view.recording.original.map((text) => this.changedLine(text, "-"));
  }

  reveal() {
    const removed = this.body.querySelector(".removed");
    if (removed && !this.view.chosen) scrollWithin(this.body, [removed]);
  }
}

class ListingColumn extends DagColumn {
  constructor(view, { title, lines }, isOpen) {
    super(view, title, isOpen);
    this.lines = lines;
  }

  contents() {
    const lines = this.lines.map(([text, ids], row) => {
      const [code, comment = ""] = text.split(/(?= (?:#|\/\/) )/);
      const line = html(
        "div",
        /^\s+\./.test(text) ? "line code faint" : "line code",
        code,
        html("span", "faint", comment),
      );
      const nodes = ids.map((id) => this.view.recording.nodes[id]);
      const [node] = nodes;
      return node ? this.item(line, row, { node, nodes, block: node.block, time: node.block.steps.length }) : line;
    });
    return [html("div", "wide", ...this.inBlocks(lines, (row) => this.lines[row][2]))];
  }
}

class PhaseColumn extends DagColumn {
  constructor(view, title, phase) {
    const count = view.recording.rewrites.filter((step) => step.phase === phase).length;
    super(view, title, count > 0 || phase === 0);
    Object.assign(this, { phase, count, step: null });
    this.watcher = new IntersectionObserver(
      (entries) => {
        for (const { target } of entries.filter(({ isIntersecting }) => isIntersecting)) {
          this.watcher.unobserve(target);
          target.replaceWith(target.make());
        }
      },
      { root: this.body, rootMargin: "300px" },
    );
  }

  draw() {
    this.note.textContent = this.step
      ? `just after rewrite ${this.step.index + 1}`
      : this.phase
        ? counted(this.count, "rewrite")
        : "";
    this.element.classList.toggle("stepping", Boolean(this.step));
    this.tab.classList.toggle("stepping", Boolean(this.step));
    this.watcher.disconnect();
    super.draw();
  }

  reveal() {
    const { step, view } = this;
    if (step && (!view.chosen || view.isInLineage(step))) this.revealFirst(".result", ".added", ".removed");
    else super.reveal();
  }

  // A large DAG has tens of thousands of lanes, so they are made as they come into sight.
  whenSeen([width, height], make) {
    const holder = Object.assign(html("div", "pending"), { make });
    holder.style.cssText = `width: ${width}px; height: ${height}px`;
    this.watcher.observe(holder);
    return holder;
  }

  contents() {
    const { blocks } = this.view.recording;
    const parts = blocks.flatMap((block) => {
      const isStepping = this.step?.block === block;
      if (!isStepping && !block.roots[this.phase]) return [];
      const dag = isStepping ? this.view.stepDag : phaseView(block, this.phase);
      const drawn = this.view.asGraph ? this.graph(dag) : this.text(dag);
      return blocks.length > 1 ? [this.block(block.number, blockHeading(block), drawn)] : [drawn];
    });
    return [html("div", this.view.asGraph ? "wide" : "", ...parts)];
  }

  nodeItem(dag, node, classes, limits, ...text) {
    const { step, block, gone } = dag;
    const element = html("div", classes, ...text);
    const isResult = step?.results.includes(node) || step?.added.includes(node);
    if (gone.has(node)) element.classList.add("removed");
    else if (isResult) element.classList.add("added");
    if (dag.results?.includes(node)) element.classList.add("result");
    if (this.view.page.showsLanes && hasLanes(node)) {
      element.append(this.whenSeen(lanesSize(node, limits), () => this.view.lanesOf(node, limits, step)));
    }
    element.dataset.name = nameOf(node);
    return this.item(element, `${block.number} ${nameOf(node)} ${gone.has(node)}`, {
      node,
      block,
      time: dag.time - gone.has(node),
    });
  }

  text(dag) {
    const rows = dag.order.map((node) =>
      this.nodeItem(dag, node, "row", IN_TEXT, html("div", "line", ...nodeText(node, dag.operandsOf(node)))),
    );
    return html("div", "rows", ...rows);
  }

  graph(dag) {
    // Nearly everything hangs on the entry, and lines to it would only hide the others.
    const order = dag.order.filter((node) => node.op !== "EntryToken");
    const labels = new Map(order.map((node) => [node, boxLabel(node, dag.operandsOf(node))]));
    const { boxes, links, width, height } = layOut(order, dag.edgesOf, (node) => {
      const [lanesWidth, lanesHeight] = this.view.page.showsLanes ? lanesSize(node, IN_GRAPH) : [0, 0];
      const lines = labels.get(node);
      const longest = Math.max(...lines.map((parts) => parts.join("").length));
      return [Math.ceil(Math.max(longest * CHAR, lanesWidth)) + 14, 15 * lines.length + 9 + lanesHeight];
    });
    const edges = links.map(({ operand, user, path }) => {
      const operands = [...new Set(dag.edgesOf(user))].filter((each) => boxes.has(each));
      const place = operands.indexOf(operand);
      const entry = (place + 0.5) / operands.length - 0.5;
      const kind = dag.gone.has(operand) || dag.gone.has(user) ? "removed" : operand.type === "ch" ? "chain" : "";
      return svg("path", { d: edgePath(path, entry * 0.8), class: kind });
    });
    const canvas = html("div", "graph", svg("svg", { width, height }, ...edges));
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    for (const [node, box] of boxes) {
      const [head, ...more] = labels.get(node);
      const kinds = ["name", "op", "type"];
      const element = this.nodeItem(
        dag,
        node,
        "box",
        IN_GRAPH,
        html("div", "", ...head.map((part, index) => html("span", kinds[index], part))),
        ...more.map(([text]) => html("div", "", text)),
      );
      element.title = `${nameOf(node)}: ${node.type} = ${bodyOf(node, dag.operandsOf(node))}`;
      const place = { left: box.x - box.width / 2, top: box.y, width: box.width, height: box.height };
      for (const [name, pixels] of Object.entries(place)) element.style[name] = `${pixels}px`;
      canvas.append(element);
    }
    return canvas;
  }
}

function lanesSize(node, limits) {
  const { chars, perRow, rows } = laneShape(node, limits);
  return rows ? [perRow * (chars * LANE_CHAR + 10), rows * LANE_ROW - 1] : [0, 0];
}

// The name, the operation and the type; and below, whatever the edges do not tell.
function boxLabel(node, operands) {
  const rest = bodyOf(node, operands).slice(node.op.length).trim();
  const head = [`${nameOf(node)} `, node.op, ` ${node.type}`];
  if (/^(t\d+(, |$))*$/.test(rest)) return [head];
  return [head, [rest.length > LONGEST_LABEL ? `${rest.slice(0, LONGEST_LABEL - 1)}…` : rest]];
}

function blockHeading({ name, visits }) {
  const [shown, count] = visits ?? [0, 1];
  const note = count === 1 ? "" : count ? `lanes of visit ${shown} of ${count}` : "not reached by the input";
  return html("h3", "", html("span", "", name, html("span", "note", note)));
}
