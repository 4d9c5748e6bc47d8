// A node as text, its lanes, its known bits, and a shuffle as arrows.

const nameOf = (node) => (node.leaf ? node.text[0] : `t${node.number}`);
const shortLane = (text) => text.replace(/^0x/, "");

// What follows `t1: type =`.
function bodyOf(node, operands = node.operands) {
  return node.text.map((part, index) => part + (operands[index] ? nameOf(operands[index]) : "")).join("");
}

function nodeText(node, operands) {
  if (node.leaf) return [html("span", "", nameOf(node))];
  const rest = bodyOf(node, operands).slice(node.op.length);
  const parts = [nameOf(node), `: ${node.type} = `, node.op, rest];
  return ["name", "type", "op", ""].map((classes, index) => html("span", classes, parts[index]));
}

function knownGradient(bits) {
  const colours = { 0: "var(--zero)", 1: "var(--one)" };
  const stops = [...bits.matchAll(/(.)\1*/g)].map(({ 0: run, index }) => {
    const [from, to] = [index, index + run.length].map((at) => `${(100 * at) / bits.length}%`);
    return `${colours[run[0]] ?? "var(--unknown)"} ${from} ${to}`;
  });
  return `linear-gradient(to right, ${stops.join()})`;
}

const hasLanes = (node) => Boolean(node.lanes) || node.known.some(([bits, , risky]) => risky || /[01]/.test(bits));

// How a node's lanes are cut into rows: characters in a cell, cells in a row, and cells shown.
function laneShape(node, { columns, rows }, lanes = node.lanes) {
  const count = hasLanes(node) ? node.known.length : 0;
  const numbers = (lanes ?? []).filter((text) => !isWord(text));
  const chars = Math.max(
    2,
    ...numbers.map((text) => shortLane(text).length),
    lanes?.some(isWord) && count <= 4 ? 6 : 0,
  );
  const fitting = 2 ** Math.floor(Math.log2(Math.max(1, columns / (chars + 1))));
  const perRow = Math.min(count, fitting);
  const shown = Math.min(count, perRow * rows);
  return { chars, perRow, shown, rows: count && Math.ceil(shown / perRow) };
}

function laneStrip(node, limits, { wrong = [], lanes = node.lanes } = {}) {
  const { chars, perRow, shown } = laneShape(node, limits, lanes);
  const cells = node.known.slice(0, shown).map(([bits, , mayBePoison], lane) => {
    const text = lanes?.[lane] ?? "·";
    const isCut = lane === shown - 1 && shown < node.known.length;
    const label = isWord(text) && chars < text.length ? text[0].toUpperCase() : shortLane(text);
    const cell = html("span", "lane", isCut ? "…" : label);
    if (isWord(text) && !isCut) cell.classList.add(text);
    if (mayBePoison) cell.classList.add("risky");
    if (wrong.includes(lane)) cell.classList.add("wrong");
    if (/[01]/.test(bits)) cell.style.setProperty("--known", knownGradient(bits));
    return cell;
  });
  const strip = html("div", "lanes", ...cells);
  strip.style.gridTemplateColumns = `repeat(${perRow}, minmax(calc(${chars}ch + 8px), auto))`;
  return strip;
}

function knownBits(bits) {
  const classes = { 0: "bit-zero", 1: "bit-one" };
  return html("td", "bits", ...bits.match(/(.)\1*/g).map((run) => html("span", classes[run[0]], run)));
}

function laneTable(node, { wrong, lanes }) {
  const titles = ["lane", "value", "known bits", "sign bits", "poison"];
  const isAlike = !lanes && node.known.every((known) => `${known}` === `${node.known[0]}`);
  const rows = node.known.slice(0, isAlike ? 1 : undefined).map(([bits, signBits, mayBePoison], lane) => {
    const poison = html("td", mayBePoison ? "is-poison" : "faint", mayBePoison ? "may be" : "never");
    const facts = [knownBits(bits), html("td", "", signBits), poison];
    return laneRow(wrong.includes(lane) ? "wrong" : "", isAlike ? "all" : lane, lanes?.[lane] ?? "", ...facts);
  });
  return table(titles, rows);
}

// The result in the middle, the operands above and below it, and an arrow to each picked cell.
function shuffleDiagram({ unit, mask, operands, result }) {
  const texts = [result, ...operands].flatMap(({ cells }) => cells.filter((text) => !isWord(text)));
  const chars = Math.max(2, ...texts.map((text) => shortLane(text).length));
  const step = 7 * chars + 9;
  const height = 20;
  const middle = 74;
  const parts = [];
  const sources = [];
  const rights = [0, 0];
  const cell = (x, y, text, classes) => {
    const label = isWord(text) && chars < text.length ? text[0].toUpperCase() : shortLane(text);
    parts.push(
      svg(
        "g",
        { class: `cell ${classes} ${isWord(text) ? text : ""}` },
        svg("rect", { x, y, width: step - 2, height, rx: 3 }),
        svg("text", { x: x + step / 2 - 1, y: y + 14 }, label),
      ),
    );
  };
  const label = (x, y, text) => parts.push(svg("text", { x, y, class: "caption" }, text));
  operands.forEach(({ name, cells }, index) => {
    const side = index % 2;
    const y = middle + (side ? 58 : -58);
    const colour = `from-${index % 4}`;
    label(rights[side], side ? y + height + 12 : y - 5, name);
    cells.forEach((text, lane) => {
      const x = rights[side] + lane * step;
      cell(x, y, text || `${lane}`, mask.includes(sources.length) ? colour : "unused");
      sources.push({ x, y: side ? y : y + height, side, colour, lane });
    });
    rights[side] += Math.max(cells.length * step, 7 * name.length) + 12;
  });
  mask.forEach((entry, lane) => {
    const x = lane * step;
    const source = sources[entry];
    const fallback = source ? `${source.lane}` : ({ zero: "0", computed: "*" }[entry] ?? entry);
    cell(x, middle, result.cells[lane] || fallback, source ? source.colour : `is-${entry}`);
    if (!source) return;
    const [from, to] = [source.x, x].map((edge) => edge + step / 2 - 1);
    const [end, back] = source.side ? [middle + height + 1, 5] : [middle - 1, -5];
    const bend = (source.y + end) / 2;
    const d = `M${from},${source.y}C${from},${bend} ${to},${bend + back} ${to},${end}m-3,${back}l3,${-back}l3,${back}`;
    parts.push(svg("path", { d, class: `arrow ${source.colour}` }));
  });
  label(mask.length * step + 3, middle + 8, result.name);
  label(mask.length * step + 3, middle + 20, `${unit} bits`);
  const width = Math.max(...rights, mask.length * step + 62) + 2;
  const bottom = middle + height + (operands.length > 1 ? 76 : 4);
  return svg(
    "svg",
    { class: "shuffle", width, height: bottom, viewBox: `-1 0 ${width} ${bottom}`, role: "img" },
    ...parts,
  );
}
