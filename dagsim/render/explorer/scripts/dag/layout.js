// Places a DAG in layers, with operands above their users.

const LAYER_GAP = 22, NODE_GAP = 14, WIRE_GAP = 9, MARGIN = 10, SWEEPS = 6;

// Gives a box for each node, and the points of each edge.
function layOut(order, edgesOf, sizeOf) {
  const boxes = new Map(order.map((node, rank) => [node, newBox(sizeOf(node), rank)]));
  const links = order.flatMap((user) =>
    [...new Set(edgesOf(user))]
      .filter((operand) => boxes.get(operand)?.rank < boxes.get(user).rank)
      .map((operand) => ({ operand, user, from: boxes.get(operand), to: boxes.get(user) })));
  for (const { from, to } of [...links].reverse()) from.depth = Math.max(from.depth, to.depth + 1);
  const layers = [];
  const put = (box) => (layers[box.depth] ??= []).push(box);
  boxes.forEach(put);
  for (const link of links) link.path = route(link, put);
  arrange(layers);
  let height = MARGIN;
  for (const layer of [...layers].reverse()) {
    const tallest = Math.max(...layer.map((box) => box.height));
    for (const box of layer) [box.y, box.end] = [height, height + tallest];
    height += tallest + LAYER_GAP;
  }
  const all = layers.flat();
  const left = all.reduce((least, box) => Math.min(least, box.x - box.width / 2), Infinity);
  for (const box of all) box.x += MARGIN - left;
  const width = all.reduce((most, box) => Math.max(most, box.x + box.width / 2), 0) + MARGIN;
  return { boxes, links, width, height: height - LAYER_GAP + MARGIN };
}

function newBox([width, height], rank, depth = 0) {
  return { width, height, rank, depth, x: 0, above: [], below: [], wires: [] };
}

// An edge that passes a layer gets a place in it. The edges from one node share those places.
function route({ from, to }, put) {
  const join = (upper, lower) => {
    upper.below.push(lower);
    lower.above.push(upper);
  };
  const passed = from.depth - to.depth - 1;
  while (from.wires.length < passed) {
    const last = from.wires.at(-1) ?? from, wire = newBox([0, 0], from.rank, last.depth - 1);
    join(last, wire);
    put(wire);
    from.wires.push(wire);
  }
  join(from.wires[passed - 1] ?? from, to);
  return [from, ...from.wires.slice(0, passed), to];
}

// Each box moves towards its neighbours in the layer above, and then in the one below.
function arrange(layers) {
  for (const layer of layers) for (const box of layer) box.wish = box.rank * 1e-3;
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    const side = sweep % 2 ? "above" : "below";
    for (const layer of sweep % 2 ? [...layers].reverse() : layers) {
      for (const box of layer) {
        const others = box[side], sum = others.reduce((total, other) => total + other.x, 0);
        box.wish = (others.length ? sum / others.length : box.x) + box.rank * 1e-3;
      }
      if (sweep < SWEEPS - 1) layer.sort((a, b) => a.wish - b.wish);
      spread(layer);
    }
  }
}

// Keeps the order, and moves boxes from their wishes as little as it can.
function spread(layer) {
  const runs = [];
  let offset = 0;
  layer.forEach((box, index) => {
    const last = layer[index - 1];
    if (last) offset += (last.width + box.width) / 2 + (last.width && box.width ? NODE_GAP : WIRE_GAP);
    box.offset = offset;
    const run = { first: index, count: 1, sum: box.wish - offset };
    while (runs.length && runs.at(-1).sum / runs.at(-1).count > run.sum / run.count) {
      const { first, count, sum } = runs.pop();
      Object.assign(run, { first, count: run.count + count, sum: run.sum + sum });
    }
    runs.push(run);
  });
  for (const { first, count, sum } of runs) {
    for (const box of layer.slice(first, first + count)) box.x = sum / count + box.offset;
  }
}

// `entry` says where along the top of its user the edge ends, from -0.5 to 0.5.
// An edge may pass hundreds of layers, so it is drawn with one line for as long as it is straight.
function edgePath([from, ...rest], entry) {
  let [x, y] = [Math.round(from.x), from.end], path = `M${x},${from.y + from.height}`;
  for (const box of rest) {
    const toX = Math.round(box.x + entry * box.width), middle = (y + box.y) / 2;
    if (toX !== x) path += `V${y}C${x},${middle} ${toX},${middle} ${toX},${box.y}`;
    [x, y] = [toX, box.end];
  }
  return `${path}V${rest.at(-1).y}`;
}
