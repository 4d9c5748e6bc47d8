// A listing in which each line has the values of one of its visits.

const SHORT_FUNCTION = 16;
const CHARS_IN_LISTING = 74;
const CHARS_IN_DOCK = 50;

const isInstruction = ({ text }) => /^ {2}[^ \]]/.test(text);

class SideColumn extends Column {
  constructor(view, title, side) {
    super(view, title);
    Object.assign(this, { side, cursor: side.steps.at(-1) });
    const sizes = Map.groupBy(side.lines, ({ owner }) => owner);
    this.isLong = ({ owner, isCaller }) => isCaller || sizes.get(owner).length > SHORT_FUNCTION;
  }

  contents() {
    const { lines } = this.side;
    const isIr = this.side === this.view.trace.ir;
    this.rows = lines.map((line) => {
      const text = html("div", line.owner ? "line" : "line faint", ...(isIr ? irText(line.text) : [line.text]));
      if (line.isLabel && line.isCaller)
        text.append(html("span", "note", "added to the IR, to pass the lanes in and out"));
      const element = html("div", line.isLabel ? "" : "step", text);
      const values = html("div", "values");
      setClasses(element, { unreached: isInstruction(line) && !line.visits });
      if (!line.steps.length) return { line, element };
      element.append(values);
      return { line, values, element: this.item(element, line.row, { line }) };
    });
    // The ending is in no block.
    const elements = this.rows.map(({ element }) => element);
    const keyOf = (row) => (lines[row].isLabel ? this.view.keyOf(lines[row]) : null);
    return [...this.inBlocks(elements.slice(0, -1), keyOf), elements.at(-1)];
  }

  // The visit in the same pass as the cursor; or else the nearest, and one that is marked if any is.
  visitOf(line, pass) {
    const marked = line.steps.filter((step) => this.view.isFed(step));
    const steps = marked.length ? marked : line.steps;
    return pass.get(line) ?? steps.findLast(({ index }) => index < this.cursor.index) ?? steps[0];
  }

  mark() {
    if (!this.isOpen) return;
    const { view } = this;
    const pass = new Map(this.side.passOf(this.cursor).map((step) => [step.line, step]));
    let skipped = 0;
    for (const row of this.rows) {
      const { line, element } = row;
      const step = (row.step = this.visitOf(line, pass));
      const classes = {
        marked: step && view.isFed(step),
        steering: step && !line.isCaller && view.isSteering(step),
        chosen: step && step === view.step,
        suspect: line.isSuspect,
        linked: step?.values.some((value) => view.partners.has(value)),
      };
      setClasses(element, classes);
      const matters =
        line.isLabel || Object.values(classes).some(Boolean) || line.steps.some((each) => view.isFed(each));
      element.hidden = view.isFocused && !matters && this.isLong(line);
      element.classList.toggle("after-skipped", !element.hidden && !line.isLabel && skipped > 0);
      if (skipped && !element.hidden) element.dataset.skipped = `⋯ ${counted(skipped, "line")}`;
      if (!line.isLabel) skipped = element.hidden ? skipped + isInstruction(line) : 0;
      if (step && !element.hidden && (row.drawn !== step || row.marks !== view.fed)) this.fill(row);
    }
    for (const block of this.body.querySelectorAll(".block")) {
      block.hidden =
        view.isFocused && Boolean(block.querySelector(".step")) && !block.querySelector(".step:not([hidden])");
    }
  }

  fill(row) {
    const { view } = this;
    const { step, line } = row;
    const isFed = (value) => view.isFedValue(value);
    const isThinned = view.isFocused && !line.owner && step.values.length > 4 && step.values.some(isFed);
    const values = step.values.filter((value) => !isThinned || isFed(value)).map((value) => valueStrip(view, value));
    row.values.replaceChildren(...(line.visits > 1 ? [this.visitButtons(step)] : []), ...values);
    Object.assign(row, { drawn: step, marks: view.fed });
  }

  visitButtons(step) {
    const go = (direction) => (event) => {
      event.stopPropagation();
      this.view.goTo(step.line.steps[step.line.steps.indexOf(step) + direction]);
    };
    return html(
      "span",
      "visits",
      button("‹", "Previous visit", go(-1)),
      `${step.visit + 1}/${step.line.visits}`,
      button("›", "Next visit", go(1)),
    );
  }

  reveal() {
    this.revealFirst(".chosen", ".linked", ".suspect:not(.chosen)");
  }

  // With as much of what came just before as fits.
  revealMarks() {
    const rows = this.rows?.filter(({ element }) => element.matches(".marked")) ?? [];
    const anchor = this.rows?.find(({ step }) => step === this.cursor);
    if (!anchor || anchor.element.hidden) return;
    const distance = ({ line }) => (line.row > anchor.line.row ? 3 : 1) * Math.abs(line.row - anchor.line.row);
    scrollWithin(
      this.body,
      [anchor, ...rows.sort((a, b) => distance(a) - distance(b))].map(({ element }) => element),
    );
  }
}

function labelsOf({ texts, count, lane }) {
  return texts.map((text) => (count > 4 && lane <= 16 && isWord(text) ? text[0].toUpperCase() : text));
}

// Its name, its lanes, and what it is linked to. In the dock it has a `title`, and its lanes
// line up with those of its `peers`.
function valueStrip(view, value, title = null, peers = []) {
  const name = title ?? value.name;
  const strip = html("span", "lanes", ...laneCells(view, value));
  const chars = Math.max(...[value, ...peers].flatMap(labelsOf).map(({ length }) => length));
  const fitting = Math.max(1, (title ? CHARS_IN_DOCK : CHARS_IN_LISTING) / (chars + 1));
  const perRow = Math.min(value.count, 2 ** Math.floor(Math.log2(fitting)));
  strip.style.gridTemplateColumns = `repeat(${perRow}, calc(${chars}ch + 6px))`;
  // A line of IR names its own value.
  const isNamed = title || !/^(%|ret$)/.test(name) || value.step.values.length > 1;
  const head = isNamed ? html("span", "register", value.isRead ? `[${name}]` : name) : null;
  const origin = value.origin ? html("span", "faint", `from ${value.origin}`) : null;
  return html("div", "value", head, strip, origin, ...linkLabels(value).map((text) => html("span", "link", text)));
}

function laneCells(view, value) {
  const fed = view.fed.get(value) ?? 0n;
  return labelsOf(value).map((label, lane) => {
    const cell = Object.assign(html("span", "lane", label), { title: `lane ${lane}`, place: [value, lane] });
    setClasses(cell, {
      fed: fed & laneMask(value, lane),
      held: heldIn(value, lane).length,
      wrong: value.wrong.includes(lane),
      garbage: value.garbage.includes(lane),
      poison: value.texts[lane] === "poison",
      undef: value.texts[lane] === "undef",
    });
    return cell;
  });
}

// The IR values that a register holds, or the first registers that hold an IR value.
function linkLabels({ links, holders }) {
  const own = holders.filter(({ label, holder }) => label && !holder.step.line.isCaller);
  const places = [...new Set(own.map(({ holder }) => holder.name))].slice(0, 3);
  return [...links.map(({ label }) => label), places.length && `in ${places.join(", ")}`].filter(Boolean);
}
