// The columns: the IR, a DAG for each phase, and the machine code.
// A column's `items` are its elements that can be marked, each with what it stands for.

const IN_GRAPH = { columns: 50, rows: 2 }, IN_TEXT = { columns: 72, rows: 2 };
const CHAR = 6.63, LANE_CHAR = 6.03, LANE_ROW = 18, LONGEST_LABEL = 46;

class Column {
  constructor(page, title, isOpen = true) {
    Object.assign(this, { page, title, isOpen, items: [] });
    this.note = html("span", "note");
    const head = html("button", "head", html("span", "title", title), this.note);
    head.title = "Fold or unfold this column";
    head.onclick = () => this.open(!this.isOpen);
    this.body = html("div", "body");
    this.body.onclick = (event) => {
      const item = this.items.find(({ element }) => element.contains(event.target));
      if (item && getSelection().isCollapsed) page.select(item, this);
    };
    this.watcher = new IntersectionObserver((entries) => {
      for (const { target } of entries.filter(({ isIntersecting }) => isIntersecting)) {
        this.watcher.unobserve(target);
        target.replaceWith(target.make());
      }
    }, { root: this.body, rootMargin: "300px" });
    this.element = html("section", "column", head, this.body);
    this.element.dataset.title = title;
    this.tab = html("button", "", title);
    this.tab.onclick = () => {
      this.open(true);
      this.bringIntoView();
    };
  }

  open(isOpen) {
    if (isOpen === this.isOpen) return;
    this.isOpen = isOpen;
    this.draw();
    this.mark();
    this.reveal();
  }

  draw() {
    this.element.classList.toggle("folded", !this.isOpen);
    this.tab.classList.toggle("faint", !this.isOpen);
    this.items = [];
    this.watcher.disconnect();
    this.body.replaceChildren(...(this.isOpen ? this.contents() : []));
  }

  mark() {
    for (const item of this.items) {
      item.element.classList.toggle("marked", this.page.isMarked(item));
      item.element.classList.toggle("chosen", this.page.isChosen(item));
    }
  }

  // Scrolls to what is changed, or else to what is marked.
  reveal() {
    const found = [".added, .item.removed", ".chosen", ".marked"]
      .map((selector) => [...this.body.querySelectorAll(`.item${selector}`)]).find(({ length }) => length);
    if (found) scrollWithin(this.body, found, found[0].matches(".box"));
  }

  bringIntoView() {
    const [outer, own] = [this.element.parentNode, this.element].map((x) => x.getBoundingClientRect());
    if (own.left < outer.left || own.right > outer.right) {
      this.element.parentNode.scrollLeft += own.left - outer.left - Math.max(0, outer.width - own.width) / 2;
    }
  }

  // A large DAG has tens of thousands of lanes, so they are made as they come into sight.
  whenSeen([width, height], make) {
    const holder = Object.assign(html("div", "pending"), { make });
    holder.style.cssText = `width: ${width}px; height: ${height}px`;
    this.watcher.observe(holder);
    return holder;
  }

  item(element, meaning) {
    element.classList.add("item");
    this.items.push({ element, ...meaning });
    return element;
  }
}

// Brings the first element into sight, with as many of the others as fit.
function scrollWithin(outer, elements, sideways = false) {
  const frame = outer.getBoundingClientRect(), boxes = elements.map((x) => x.getBoundingClientRect());
  const scroll = (start, end) => {
    const room = frame[end] - frame[start] - 12;
    let [from, to] = [boxes[0][start], boxes[0][end]];
    for (const box of boxes) {
      const wider = [Math.min(from, box[start]), Math.max(to, box[end])];
      if (wider[1] - wider[0] <= room) [from, to] = wider;
    }
    const isSeen = from >= frame[start] && to <= frame[start] + room;
    return isSeen ? 0 : from - frame[start] - Math.max(0, room - (to - from)) / 2;
  };
  outer.scrollBy(sideways ? scroll("left", "right") : 0, scroll("top", "bottom"));
}

class SourceColumn extends Column {
  contents() {
    const rows = new Set(this.page.recording.blocks.flatMap(({ built }) => built.map(([row]) => row)));
    return this.page.recording.ir.map((text, row) => {
      const [, indent, name = "", rest] = /^( *)(%\S+(?= = ))?(.*)/.exec(text);
      const line = html("div", "line", indent, html("span", "name", name), rest);
      return rows.has(row) ? this.item(line, { row }) : line;
    });
  }
}

class ListingColumn extends Column {
  constructor(page, { title, lines }, isOpen) {
    super(page, title, isOpen);
    this.lines = lines;
  }

  contents() {
    const { nodes, blockOf } = this.page.recording;
    return this.lines.map(([text, id]) => {
      const [code, comment = ""] = text.split(/(?= (?:#|\/\/) )/);
      const line = html("div", /^\s+\./.test(text) ? "line code faint" : "line code", code, html("span", "faint", comment));
      const node = nodes[id], block = blockOf.get(node);
      return block ? this.item(line, { node, block, time: block.steps.length }) : line;
    });
  }
}

class PhaseColumn extends Column {
  constructor(page, title, phase) {
    const count = page.recording.rewrites.filter((step) => step.phase === phase).length;
    super(page, title, count > 0 || phase === 0);
    Object.assign(this, { phase, count, step: null });
  }

  draw() {
    const plural = `${this.count || "no"} rewrite${this.count === 1 ? "" : "s"}`;
    this.note.textContent = this.step ? `just after rewrite ${this.step.index + 1}` : this.phase ? plural : "";
    this.element.classList.toggle("stepping", Boolean(this.step));
    this.tab.classList.toggle("stepping", Boolean(this.step));
    super.draw();
  }

  contents() {
    const { blocks } = this.page.recording;
    return blocks.flatMap((block) => {
      const isStepping = this.step?.block === block;
      if (!isStepping && !block.roots[this.phase]) return [];
      const view = isStepping ? stepView(this.step) : phaseView(block, this.phase);
      const drawn = this.page.asGraph ? this.graph(view) : this.text(view);
      return blocks.length > 1 ? [blockHeading(block), drawn] : [drawn];
    });
  }

  nodeItem(view, node, classes, limits, ...text) {
    const { step, block, gone } = view, element = html("div", classes, ...text);
    const isResult = step?.results.includes(node) || step?.added.includes(node);
    if (gone.has(node)) element.classList.add("removed");
    else if (isResult) element.classList.add("added");
    if (this.page.showsLanes && hasLanes(node)) {
      element.append(this.whenSeen(lanesSize(node, limits), () => this.page.lanesOf(node, limits, step)));
    }
    element.dataset.name = nameOf(node);
    return this.item(element, { node, block, time: view.time - gone.has(node) });
  }

  text(view) {
    const rows = view.order.map((node) => this.nodeItem(view, node, "row", IN_TEXT,
      html("div", "line", ...nodeText(node, view.operandsOf(node)))));
    return html("div", "rows", ...rows);
  }

  graph(view) {
    // Nearly everything hangs on the entry, and lines to it would only hide the others.
    const order = view.order.filter((node) => node.op !== "EntryToken");
    const labels = new Map(order.map((node) => [node, boxLabel(node, view.operandsOf(node))]));
    const { boxes, links, width, height } = layOut(order, view.edgesOf, (node) => {
      const [lanesWidth, lanesHeight] = this.page.showsLanes ? lanesSize(node, IN_GRAPH) : [0, 0];
      const lines = labels.get(node), longest = Math.max(...lines.map((parts) => parts.join("").length));
      return [Math.ceil(Math.max(longest * CHAR, lanesWidth)) + 14, 15 * lines.length + 9 + lanesHeight];
    });
    const edges = links.map(({ operand, user, path }) => {
      const operands = [...new Set(view.edgesOf(user))].filter((each) => boxes.has(each));
      const place = operands.indexOf(operand);
      const entry = (place + 0.5) / operands.length - 0.5;
      const kind = view.gone.has(operand) || view.gone.has(user) ? "removed" : operand.type === "ch" ? "chain" : "";
      return svg("path", { d: edgePath(path, entry * 0.8), class: kind });
    });
    const canvas = html("div", "graph", svg("svg", { width, height }, ...edges));
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    for (const [node, box] of boxes) {
      const [head, ...more] = labels.get(node), kinds = ["name", "op", "type"];
      const element = this.nodeItem(view, node, "box", IN_GRAPH,
        html("div", "", ...head.map((part, index) => html("span", kinds[index], part))),
        ...more.map(([text]) => html("div", "", text)));
      element.title = `${nameOf(node)}: ${node.type} = ${bodyOf(node, view.operandsOf(node))}`;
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
  return html("h3", "", name, html("span", "note", note));
}
