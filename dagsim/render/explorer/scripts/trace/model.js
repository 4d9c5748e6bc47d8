// One input's run through the IR and through the machine code, as values that know their sources.
// Marks map each value to a mask of its bits. difftest/trace/values.py has the same flows.

const COPY = 0;
const CARRY = 1;
const ones = (width) => (1n << BigInt(width)) - 1n;
const bitsAt = (low, width) => ones(width) << BigInt(low);
const laneMask = (value, lane) => bitsAt(lane * value.lane, value.lane);
const addMark = (marks, value, mask) => mask && marks.set(value, (marks.get(value) ?? 0n) | mask);

class Trace {
  constructor({ ir, code, values, remarks, suspects, pool }) {
    this.values = values.map(([shape, texts, bits, sources, flows, steers, links], id) => ({
      id,
      ...pool[shape],
      texts: pool[texts],
      bits: BigInt(bits),
      sources,
      flows: pool[flows],
      steers,
      links,
    }));
    for (const value of this.values) {
      value.sources = value.sources.map((id) => this.values[id]);
      value.steers = value.steers.map(([id, mask]) => [this.values[id], BigInt(mask)]);
      value.links = value.links.map(([id, label, cells]) => ({
        holder: value,
        to: this.values[id],
        label,
        cells: pool[cells],
      }));
      value.holders = [];
    }
    [this.ir, this.code] = [ir, code].map((side) => new Side(side, this.values));
    for (const expected of this.ir.ending)
      this.pair(
        expected,
        this.code.ending.find(({ name }) => name === expected.name),
      );
    for (const link of this.values.flatMap(({ links }) => links)) link.to.holders.push(link);
    this.remarks = remarks.map(([text, step]) => ({ text, step: this.code.steps[step] }));
    this.suspects = suspects.map((index) => this.code.steps[index]);
    for (const { line } of this.suspects) line.isSuspect = true;
  }

  pair(expected, got) {
    if (!got) return;
    const cells = got.texts.map((_, lane) => [lane * got.lane, got.lane, lane, 0]);
    got.links = [{ holder: got, to: expected, cells }];
  }

  // A lane, and the places on the other side that are linked to it.
  startAt(value, lane) {
    const mask = laneMask(value, lane);
    const marks = new Map([[value, mask]]);
    for (const { to, cells } of value.links) {
      for (const [low, width, own] of cells) if (bitsAt(low, width) & mask) addMark(marks, to, laneMask(to, own));
    }
    // Later holders are mostly copies of the first.
    const holder = value.holders.find(({ cells }) => cells.some((cell) => cell[2] === lane));
    for (const [low, width, own] of holder?.cells ?? [])
      if (own === lane) addMark(marks, holder.holder, bitsAt(low, width));
    return marks;
  }

  // These bits, and all that they were made from.
  fed(start) {
    const marks = new Map(start);
    for (const value of this.values.toReversed()) {
      for (const flow of marks.has(value) ? value.flows : [])
        addMark(marks, value.sources[flow[0]], back(flow, marks.get(value)));
    }
    return marks;
  }

  // What chose the addresses of those values, and the path to them.
  steered(fed) {
    const start = new Map();
    for (const value of fed.keys()) for (const [source, mask] of value.steers) addMark(start, source, mask);
    return this.fed(start);
  }
}

// The names of the lanes of IR that lie in one of a register's. The ending's links have no label.
function heldIn(value, lane) {
  const [start, stop] = [lane * value.lane, (lane + 1) * value.lane];
  const names = new Set();
  for (const { to, label, cells } of value.links) {
    for (const [low, width, own] of label ? cells : []) {
      if (low < stop && low + width > start) names.add(to.count > 1 ? `${to.name}[${own}]` : to.name);
    }
  }
  return [...names];
}

// The values on the other side that are linked to those of a step.
function partnersOf({ values }) {
  return values.flatMap(({ links, holders }) => [...links.map(({ to }) => to), ...holders.map(({ holder }) => holder)]);
}

// The bits of a flow's source that these depend on.
function back([, sourceLow, sourceWidth, low, width, kind], mask) {
  const part = (mask >> BigInt(low)) & ones(width);
  if (!part || kind === COPY) return part << BigInt(sourceLow);
  return bitsAt(sourceLow, kind === CARRY ? Math.min(part.toString(2).length, sourceWidth) : sourceWidth);
}

class Side {
  constructor({ lines, steps, start }, values) {
    this.lines = lines.map(([text, owner, isLabel, isCaller, visits], row) => ({
      row,
      text,
      owner,
      isLabel,
      isCaller,
      visits,
      steps: [],
    }));
    this.steps = steps.map(([row, visit, ids, followsGap], index) => {
      const step = { side: this, index, line: this.lines[row], visit, followsGap };
      for (const id of ids) values[id].step = step;
      step.values = ids.map((id) => values[id]).filter(({ isShown }) => isShown);
      step.line.steps.push(step);
      return step;
    });
    this.ending = this.steps.at(-1).values;
    this.start = start.map(([id, mask]) => [values[id], BigInt(mask)]);
  }

  // The steps around this one that run straight down the listing: one trip round a loop, say.
  passOf(step) {
    const goesOn = (index) =>
      this.steps[index]?.line.row > this.steps[index - 1]?.line.row && !this.steps[index].followsGap;
    let [first, last] = [step.index, step.index];
    while (goesOn(first)) first--;
    while (goesOn(last + 1)) last++;
    return this.steps.slice(first, last + 1);
  }
}
