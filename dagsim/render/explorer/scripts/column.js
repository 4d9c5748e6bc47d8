// A column that can be folded. Its `items` are the elements that can be chosen, each with what it
// stands for, and with a `key` that stays the same when the column is drawn again.

class Column {
  constructor(view, title, isOpen = true) {
    Object.assign(this, { view, title, isOpen, items: [], blocks: new Map() });
    this.note = html("span", "note");
    const head = html("button", "head", html("span", "title", title), this.note);
    head.title = "Fold or unfold this column";
    head.onclick = () => this.open(!this.isOpen);
    this.body = Object.assign(html("div", "body"), { tabIndex: 0, ariaLabel: title });
    this.body.onfocus = () => (view.column = this);
    this.body.onclick = (event) => {
      const item = this.items.find(({ element }) => element.contains(event.target));
      if (item && getSelection().isCollapsed) view.choose(item, this, event.target);
    };
    this.element = html("section", "column", head, this.body);
    this.element.dataset.title = title;
    this.tab = html("button", "", title);
    this.tab.onclick = () => {
      this.show();
      this.body.focus({ preventScroll: true });
    };
  }

  open(isOpen) {
    if (isOpen === this.isOpen) return;
    this.isOpen = isOpen;
    this.draw();
    this.mark();
    this.reveal();
  }

  show() {
    this.open(true);
    this.bringIntoView();
  }

  draw() {
    this.element.classList.toggle("folded", !this.isOpen);
    this.tab.classList.toggle("faint", !this.isOpen);
    this.items = [];
    this.blocks.clear();
    this.body.replaceChildren(...(this.isOpen ? this.contents() : []));
  }

  item(element, key, meaning) {
    element.classList.add("item");
    this.items.push({ element, key, ...meaning });
    return element;
  }

  // Its label stays in sight for as long as any of it does.
  block(key, label, ...children) {
    label.classList.add("label");
    label.onclick = () => this.view.showBlock(key);
    const element = html("div", "block", label, ...children);
    if (!this.blocks.has(key)) this.blocks.set(key, element);
    return element;
  }

  // `keyOf` gives the block that a line starts, if any.
  inBlocks(lines, keyOf) {
    const groups = [[null, []]];
    lines.forEach((line, row) =>
      keyOf(row) === null ? groups.at(-1)[1].push(line) : groups.push([keyOf(row), [line]]),
    );
    return groups.flatMap(([key, own]) => (key === null ? own : [this.block(key, ...own)]));
  }

  showBlock(key) {
    const block = this.blocks.get(key);
    if (block) this.body.scrollTop += block.getBoundingClientRect().top - this.body.getBoundingClientRect().top;
  }

  // Scrolls to the first of these kinds of item that it has, with the others if they fit.
  revealFirst(...selectors) {
    const found = selectors.flatMap((selector) => [...this.body.querySelectorAll(`.item${selector}:not([hidden])`)]);
    if (found.length) scrollWithin(this.body, found, found[0].matches(".box"));
  }

  bringIntoView() {
    const [outer, own] = [this.element.parentNode, this.element].map((x) => x.getBoundingClientRect());
    if (own.left < outer.left || own.right > outer.right) {
      this.element.parentNode.scrollLeft += own.left - outer.left - Math.max(0, outer.width - own.width) / 2;
    }
  }

  // The item above or below the chosen one; or with none chosen, the first in sight.
  neighbour(direction) {
    const items = this.items.filter(({ element }) => !element.hidden);
    const now = [".chosen", ".marked"].map((selector) => items.findIndex(({ element }) => element.matches(selector)));
    if (now[0] >= 0) return items[now[0] + direction];
    return items[now[1]] ?? items.find(({ element }) => this.isInSight(element));
  }

  isInSight(element) {
    const [frame, box] = [this.body, element].map((x) => x.getBoundingClientRect());
    return box.bottom > frame.top && box.top < frame.bottom && box.right > frame.left && box.left < frame.right;
  }

  // Gives a function that scrolls back to the item that matters most among those in sight now.
  anchor() {
    const frame = this.body.getBoundingClientRect();
    const seen = this.items.filter(({ element }) => this.isInSight(element));
    const distance = (item) => Math.abs(boxOf(item).top + boxOf(item).bottom - frame.top - frame.bottom);
    const kept =
      [".result", ".chosen", ".marked"].map((x) => seen.find(({ element }) => element.matches(x))).find(Boolean) ??
      seen.sort((a, b) => distance(a) - distance(b))[0];
    const top = kept && boxOf(kept).top;
    return () => {
      const item = kept && this.items.find(({ key }) => key === kept.key);
      if (!item) return;
      this.body.scrollTop += boxOf(item).top - top;
      scrollWithin(this.body, [item.element], item.element.matches(".box"));
    };
  }
}
