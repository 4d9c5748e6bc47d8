// The frame around either view: the function, its outcome, the keys, and the page's address.
// A view has `columns`, the `column` that the keys act on, `blocks`, `commands`, and a `place`
// that it can `restore`.

class Page {
  constructor(functions) {
    Object.assign(this, { functions, showsLanes: true, wantsGraph: null });
    const options = functions.map(({ name, verdict }) =>
      html("option", "", verdict === "pass" ? name : `${name} (${verdict})`),
    );
    byId("functions").replaceChildren(...options);
  }

  get firstWrong() {
    const blamed = this.functions.findIndex(({ blame }) => blame?.step !== undefined);
    const wrong = this.functions.findIndex(({ verdict }) => verdict === "mismatch");
    return blamed >= 0 ? blamed : Math.max(0, wrong);
  }

  open(index, place = {}) {
    const data = this.functions[index];
    if (!data) return;
    byId("functions").selectedIndex = this.index = index;
    document.body.dataset.view = data.trace ? "trace" : "dag";
    this.showOutcome(data);
    this.view = data.trace ? new TraceView(this, data) : new DagView(this, data);
    const { blocks } = this.view;
    byId("blocks").replaceChildren(
      html("option", "", "Go to block…"),
      ...blocks.map(({ name }) => html("option", "", name)),
    );
    byId("blocks").hidden = blocks.length < 2;
    this.view.restore(place);
    this.remember();
  }

  showOutcome({ target, verdict, summary, blame, input, error }) {
    const banner = byId("banner");
    byId("target").textContent = target;
    Object.assign(byId("verdict"), { textContent: verdict, className: `badge ${verdict}` });
    byId("summary").textContent = summary;
    byId("show-input").disabled = !input;
    byId("input").firstChild.textContent = input ?? "";
    banner.hidden = !blame && !error;
    banner.replaceChildren(
      ...(blame ? [html("strong", "", `Blame: ${blame.title}. `), `Why: ${blame.summary}.`] : [error]),
    );
  }

  // The columns between the first and the last scroll, and those two stay in sight.
  arrange(first, middle, last) {
    for (const [id, columns] of Object.entries({ first, middle, last })) {
      byId(id).replaceChildren(...columns.map(({ element }) => element));
      byId(id).hidden = !columns.length;
    }
    byId("right-splitter").hidden = !last.length;
    byId("middle").scrollLeft = 0;
    byId("tabs").replaceChildren(...[...first, ...middle, ...last].map(({ tab }) => tab));
  }

  // The address holds the place, so that it can be reloaded and shared.
  remember() {
    const place = Object.entries({ function: this.index, ...this.view.place }).filter(
      ([, value]) => (value ?? "") !== "",
    );
    const hash = `#${new URLSearchParams(place)}`;
    if (hash !== location.hash) history.replaceState(null, "", hash);
  }

  recall() {
    const { function: index, ...place } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    if (/^\d+$/.test(index) && this.functions[index]) this.open(Number(index), place);
    else this.open(this.firstWrong);
  }

  moveChoice(direction) {
    const { view } = this;
    const item = view.column.neighbour(direction);
    if (!item) return;
    view.column.bringIntoView();
    view.choose(item, view.column);
    scrollWithin(view.column.body, [item.element], item.element.matches(".box"));
  }

  // Each has its keys, and the button that does the same.
  get commands() {
    return [
      ...this.view.commands,
      [["ArrowDown"], null, () => this.moveChoice(1)],
      [["ArrowUp"], null, () => this.moveChoice(-1)],
      [["]"], null, () => this.open(this.index + 1)],
      [["["], null, () => this.open(this.index - 1)],
      [["t"], "theme", () => setTheme(document.documentElement.dataset.theme !== "dark")],
      [["i"], "show-input", () => this.functions[this.index].input && byId("input").showModal()],
      [["?"], "show-help", () => byId("help").showModal()],
    ];
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    if (event.target === byId("filter")) return this.view.list.onKey(event);
    if (event.target.matches("select") && /^Arrow(Up|Down)/.test(event.key)) return;
    const key = event.shiftKey && event.key.startsWith("Arrow") ? `Shift+${event.key}` : event.key;
    const command = this.commands.find(([keys]) => keys.includes(key));
    if (!command) return;
    event.preventDefault();
    command[2]();
  }
}

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  byId("theme").textContent = isDark ? "Light" : "Dark";
}

function start() {
  setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
  const page = new Page(JSON.parse(byId("data").textContent));
  document.onkeydown = (event) => page.onKey(event);
  document.onclick = ({ target }) => page.commands.find(([, id]) => id && byId(id).contains(target))?.[2]();
  byId("filter").oninput = () => page.view.list.filter();
  byId("functions").onchange = ({ target }) => page.open(target.selectedIndex);
  byId("blocks").onchange = ({ target }) =>
    target.selectedIndex && page.view.showBlock(page.view.blocks[target.selectedIndex - 1].key);
  // A browser limits how often the address may change, and a held key repeats faster than that.
  let timer;
  const rememberSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(() => page.remember(), 50);
  };
  byId("middle").onscroll = rememberSoon;
  for (const kind of ["keydown", "click", "input", "change"]) addEventListener(kind, rememberSoon);
  onhashchange = () => page.recall();
  makeDraggable(byId("splitter"), (_, y) => (byId("dock").style.height = `${innerHeight - y}px`));
  makeDraggable(byId("left-splitter"), (x) => (byId("first").style.width = `${x - 10}px`));
  makeDraggable(byId("right-splitter"), (x) => (byId("last").style.width = `${innerWidth - x - 10}px`));
  page.recall();
}

start();
