// Another compiler's code beside the IR: the chosen step, the marked lanes, and the keys for those.

class TraceView {
  constructor(page, data) {
    const trace = new Trace(data.trace);
    Object.assign(this, { page, trace, step: null, origin: null, partners: new Set(), wantsFocus: true });
    this.columns = [new SideColumn(this, "IR", trace.ir), new SideColumn(this, "Machine code", trace.code)];
    this.column = this.columns[1];
    const labels = [...trace.ir.lines, ...trace.code.lines].filter(({ isLabel }) => isLabel);
    this.blocks = labels.map((line) => ({
      name: line.text.startsWith("define") ? line.owner : line.text,
      key: this.keyOf(line),
    }));
    page.arrange([this.columns[0]], [this.columns[1]], []);
    byId("ending").onclick = byId("inspector").onclick = ({ target }) => target.place && this.follow(...target.place);
  }

  keyOf({ owner, text }) {
    return `${owner} ${text}`;
  }

  get isFocused() {
    return this.wantsFocus && this.fed.size > 0;
  }

  get commands() {
    return [
      [["ArrowRight", "j"], "next-step", () => this.move(1)],
      [["ArrowLeft", "k"], "previous-step", () => this.move(-1)],
      [["n"], null, () => this.move(1, (step) => this.isFed(step))],
      [["p"], null, () => this.move(-1, (step) => this.isFed(step))],
      [["."], null, () => this.move(1, ({ line }) => line === this.column.cursor.line)],
      [[","], null, () => this.move(-1, ({ line }) => line === this.column.cursor.line)],
      [["Shift+ArrowRight"], null, () => this.moveLane(1)],
      [["Shift+ArrowLeft"], null, () => this.moveLane(-1)],
      [["Home"], null, () => this.goTo(this.column.side.steps[0])],
      [["End"], null, () => this.goTo(this.column.side.steps.at(-1))],
      [["b"], "show-wrong", () => this.showWrong()],
      [["f"], "focus", () => this.focus(!this.wantsFocus)],
      [["Escape"], null, () => this.setMarks("none", new Map())],
    ];
  }

  get place() {
    const { origin, step } = this;
    return {
      side: step?.side === this.trace.ir ? "ir" : null,
      step: step?.index,
      marks: Array.isArray(origin) ? `${origin[0].id}.${origin[1]}` : origin,
      all: this.wantsFocus ? null : true,
    };
  }

  restore({ side, step, marks = "", all }) {
    const { trace } = this;
    const [id, lane] = marks.split(".").map(Number);
    const value = marks && trace.values[id];
    this.wantsFocus = !all;
    byId("show-wrong").disabled = !trace.code.start.length;
    for (const column of this.columns) column.draw();
    this.showWrong();
    if (marks === "none") this.setMarks("none", new Map());
    else if (value && lane < value.count) this.follow(value, lane);
    this.goTo((side === "ir" ? trace.ir : trace.code).steps[Number(step)]);
  }

  showWrong() {
    const { ir, code, suspects } = this.trace;
    this.setMarks(null, new Map([...ir.start, ...code.start]));
    // The IR starts at the first value that is not matched, or else at the last that fed the lane.
    const marked = ir.steps.filter((step) => this.isFed(step) && step.line.owner);
    this.columns[0].cursor =
      marked.find(({ values }) => values.some(({ wrong }) => wrong.length)) ?? marked.at(-1) ?? ir.steps[0];
    this.goTo(suspects.at(-1) ?? code.steps[0], Boolean(marked.length));
    for (const column of this.columns) column.revealMarks();
  }

  showBlock(key) {
    if (this.columns.some(({ blocks }) => blocks.get(key)?.hidden)) this.focus(false);
    for (const column of this.columns) column.showBlock(key);
  }

  focus(wantsFocus) {
    const anchors = this.columns.map((column) => column.anchor());
    this.wantsFocus = wantsFocus;
    for (const column of this.columns) column.draw();
    this.mark();
    for (const restore of anchors) restore();
  }

  // `origin` is the lane that the marks lead to, if the reader chose one.
  setMarks(origin, start) {
    const anchors = this.columns.map((column) => column.anchor());
    this.origin = origin;
    this.fed = this.trace.fed(start);
    this.steered = this.trace.steered(this.fed);
    this.mark();
    for (const restore of anchors) restore();
  }

  follow(value, lane) {
    this.goTo(value.step);
    this.setMarks([value, lane], this.trace.startAt(value, lane));
  }

  isFedValue(value, marks = this.fed) {
    return Boolean((marks.get(value) ?? 0n) & ones(value.count * value.lane));
  }

  isFed(step) {
    return step.values.some((value) => this.isFedValue(value));
  }

  isSteering(step) {
    return step.values.some((value) => this.isFedValue(value, this.steered));
  }

  choose({ line }, column, target) {
    if (target?.place) this.follow(...target.place);
    else this.goTo(column.rows[line.row].step);
  }

  // The other side follows, to the nearest step of the same pass that is linked to it.
  goTo(step, leavesOther = false) {
    if (!step) return;
    const [own, other] = step.side === this.trace.ir ? this.columns : this.columns.toReversed();
    const pass = step.side.passOf(step).sort((a, b) => Math.abs(a.index - step.index) - Math.abs(b.index - step.index));
    const partners = pass.flatMap(partnersOf);
    const inLoop = step.line.visits > 1 && partners.find((value) => value.step.line.visits > 1);
    if (!leavesOther) other.cursor = (inLoop || partners[0])?.step ?? other.cursor;
    [this.column, this.step, own.cursor, this.partners] = [own, step, step, new Set(partnersOf(step))];
    this.mark();
    for (const column of this.columns) column.reveal();
  }

  move(direction, accepts = () => true) {
    const {
      side: { steps },
      cursor,
    } = this.column;
    this.goTo(
      direction > 0 ? steps.slice(cursor.index + 1).find(accepts) : steps.slice(0, cursor.index).findLast(accepts),
    );
  }

  moveLane(direction) {
    const lanes = this.column.cursor.values.flatMap((value) => value.texts.map((_, lane) => [value, lane]));
    const now = lanes.findIndex(([value, lane]) => value === this.origin?.[0] && lane === this.origin[1]);
    const next = lanes[now < 0 ? 0 : now + direction];
    if (next) this.follow(...next);
  }

  mark() {
    const { step } = this;
    for (const column of this.columns) column.mark();
    byId("focus").setAttribute("aria-pressed", this.wantsFocus);
    byId("step-position").textContent = step ? `step ${step.index + 1} of ${step.side.steps.length}` : "";
    fillPanel("remarks", remarksPanel(this));
    fillPanel("ending", endingPanel(this));
    fillPanel("inspector", stepPanel(this));
  }
}
