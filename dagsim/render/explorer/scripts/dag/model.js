// A function's recording: its nodes, the DAG at any step, and what each value became.
// Time is counted in each block, as the number of its steps that are done.

class Recording {
  constructor(data) {
    Object.assign(this, data);
    const pool = data.pool;
    this.nodes = data.nodes.map(([number, operands, shape, known, lanes, picks]) => ({
      number,
      operands,
      ...pool[shape],
      known: pool[known] ?? [],
      lanes: pool[lanes],
      picks: pool[picks],
    }));
    for (const node of this.nodes) node.operands = node.operands.map((id) => this.nodes[id]);
    this.rewrites = [];
    this.blocks = data.blocks.map((block, number) => this.readBlock(block, number));
    const guilty = this.blocks[data.blame?.block]?.steps[data.blame.step];
    // A node that gets no instruction is blamed on a step that is not listed.
    this.guilty = guilty?.rule ? guilty : null;
  }

  readBlock(data, number) {
    const many = (ids) => ids.map((id) => this.nodes[id]);
    const block = { ...data, number, roots: many(data.roots) };
    for (const node of this.nodes.slice(...data.nodes)) node.block = block;
    block.built = data.built.map(([row, id]) => [row, this.nodes[id]]);
    block.steps = data.steps.map((each, time) => {
      const [root, before, after] = many([each.root, each.before, each.after]);
      const step = { ...each, block, time, root, before, after };
      step.removed = many(each.removed ?? [each.before]);
      step.results = many(each.results ?? [each.after]);
      step.added = many(each.added);
      // What a rewrite adds on the way to its result, such as a bitcast of an operand, is a helper.
      const ends = after.op === "parts" ? after.operands : [after];
      for (const node of step.added) node.isHelper = before.isHelper || !ends.includes(node);
      for (const node of ends) node.isHelper &&= Boolean(before.isHelper);
      if (each.rule !== undefined) {
        [step.rule, step.source, step.description] = this.pool[each.rule];
        step.index = this.rewrites.push(step) - 1;
      }
      return step;
    });
    return block;
  }

  builtFor(block, rows) {
    return block.built.filter(([row]) => rows.has(row)).map(([, node]) => node);
  }

  // The node that has the value of a line: not a call's chain, nor a copy to another block.
  nodeFor(row) {
    const nodes = this.blocks.map((block) => this.builtFor(block, new Set([row]))).filter(({ length }) => length);
    const values = nodes.map((own) => own.findLast((node) => node.known.length && !node.leaf));
    return values.find(Boolean) ?? nodes[0]?.at(-1);
  }

  // The lineage of an item in each block, and its lines of IR. Only those lead to other blocks.
  follow({ row, node, block, time }) {
    const own = node && new Lineage(block, [node], time);
    const rows = new Set(node ? block.built.filter(([, each]) => own.has(each, 0)).map(([each]) => each) : [row]);
    const isWhole = !node || node.op === "CopyFromReg";
    const lineages = this.blocks.map((each) => {
      if (each === block && !(isWhole && rows.size)) return [each, own];
      return [each, new Lineage(each, this.builtFor(each, rows), 0)];
    });
    return [new Map(lineages), rows];
  }

  // The last phase that has anything of these lineages, or -1.
  lastPhaseOf(lineages) {
    const isIn = (phase) =>
      [...lineages].some(([block, lineage]) => {
        const nodes = block.roots[phase] ? phaseView(block, phase).order : [];
        return nodes.some((node) =>
          [node, ...node.operands.filter(({ leaf }) => leaf)].some((x) => lineage.has(x, block.ends[phase])),
        );
      });
    return this.phases.findLastIndex((_, phase) => isIn(phase));
  }
}

// Each node once, operands first. Where rules undo each other there may be a cycle, which is cut.
function postorder(roots, operandsOf) {
  const order = [];
  const seen = new Set();
  const stack = [[null, [...roots].reverse()]];
  while (stack.length) {
    const [node, waiting] = stack.at(-1);
    const next = waiting.pop();
    if (next === undefined) {
      stack.pop();
      if (node) order.push(node);
    } else if (!seen.has(next) && !next.leaf) {
      seen.add(next);
      stack.push([next, [...operandsOf(next)].reverse()]);
    }
  }
  return order;
}

// A view is a DAG to draw: its nodes in order, and the operands that each has in it.
function phaseView(block, phase) {
  const operandsOf = (node) => node.operands;
  const order = postorder([block.roots[phase]], operandsOf);
  return { block, time: block.ends[phase], order, operandsOf, edgesOf: operandsOf, gone: new Set() };
}

// The DAG just after a rewrite, with the nodes that it took away still in their places.
function stepView(step) {
  const { block, root, before } = step;
  const replaced = new Map();
  const settled = new Set();
  const trail = (node) => {
    const found = [node];
    while (replaced.has(node) && !found.includes((node = replaced.get(node)))) found.push(node);
    return found;
  };
  let first = step.time;
  while (first && block.steps[first - 1].root === root) first--;
  for (const each of block.steps.slice(first, step.time + 1)) {
    if (trail(each.after).includes(each.before)) replaced.delete(each.after);
    replaced.set(each.before, each.after);
    if (each.final) for (const node of [each.after, ...each.added]) settled.add(node);
  }
  const current = (node) => trail(node).at(-1);
  const liveOperands = (node) => (settled.has(node) ? node.operands : node.operands.map(current));
  const live = new Set(postorder([current(root)], liveOperands));
  const gone = new Set(step.removed.filter((node) => !live.has(node) && !node.leaf));
  const operandsOf = (node) =>
    gone.has(node) ? node.operands.map((x) => (gone.has(x) ? x : current(x))) : liveOperands(node);
  const withOld = (node) => (gone.has(before) && trail(node).includes(before) ? [before] : []);
  const edgesOf = (node) => {
    if (gone.has(node)) return operandsOf(node).filter((x) => gone.has(x) || live.has(x));
    return [...(settled.has(node) ? [] : node.operands.flatMap(withOld)), ...operandsOf(node)];
  };
  const order = postorder([...withOld(root), current(root)], edgesOf);
  const ends = step.after.op === "parts" ? step.after.operands : [step.after];
  return { block, time: step.time + 1, results: ends.map(current), order, operandsOf, edgesOf, gone, step };
}

// What some nodes of one block came from and what they became, starting at one time.
class Lineage {
  constructor(block, nodes, time) {
    // A constant is shared, so it belongs only to the step that first needs it.
    const made = (step) => [...step.added, ...step.results.filter((node) => !node.leaf)];
    this.time = time;
    this.steps = new Set();
    this.since = new Map(nodes.map((node) => [node, time]));
    this.until = new Map(this.since);
    for (const step of block.steps.slice(time)) {
      this.follow(step, step.removed, made(step), this.since, step.time + 1);
    }
    for (const step of block.steps.slice(0, time).reverse()) {
      this.follow(step, made(step), step.removed, this.until, step.time);
    }
  }

  follow(step, from, to, marked, time) {
    // A helper that needs no instruction has not become the instruction of its operand.
    const isDropped = !step.rule && !step.added.length && step.before.isHelper;
    if (isDropped || !from.some((node) => marked.has(node))) return;
    this.steps.add(step);
    for (const node of to) if (!marked.has(node)) marked.set(node, time);
  }

  has(node, time) {
    return time >= this.time ? this.since.get(node) <= time : this.until.get(node) >= time;
  }
}
