// Below the listings: what went wrong, what each side ends with, and the lanes of the chosen step.

function remarksPanel(view) {
  const { remarks } = view.trace;
  if (!remarks.length) return [html("p", "hint", "Click a lane to mark what fed it, or press → to step through the code.")];
  return remarks.map(({ text, step }, number) => {
    const parts = text.split("`").map((part, index) => (index % 2 ? html("code", "", part) : part));
    const remark = html("p", step && step === view.trace.parting && number ? "remark is-parting" : "remark", ...parts);
    if (step) Object.assign(remark, { onclick: () => view.goTo(step) }).classList.add("goes");
    return remark;
  });
}

function endingPanel(view) {
  const { ir, code } = view.trace;
  const names = new Set([...ir.ending, ...code.ending].map(({ name }) => name));
  return [...names].flatMap((name) => {
    const pair = [ir, code].map(({ ending }) => ending.find((value) => value.name === name));
    const strips = ["expected", "got"].map((title, side) => pair[side] && valueStrip(view, pair[side], title, pair.filter(Boolean)));
    return [html("h4", "", name), ...strips];
  });
}

function stepPanel(view) {
  const { step } = view;
  if (!step) return [];
  const visit = step.line.visits > 1 ? html("span", "note", `visit ${step.visit + 1} of ${step.line.visits}`) : null;
  const operands = new Set(step.values.flatMap(({ sources }) => sources).filter((value) => value.isShown && value.step !== step));
  return [
    html("div", "line subject", step.line.text.trim(), visit),
    ...[...operands].slice(0, 4).map((value) => valueStrip(view, value, value.name)),
    ...step.values.map((value) => valueTable(view, value)),
  ];
}

function valueTable(view, value) {
  const fed = view.fed.get(value) ?? 0n, titles = ["lane", value.name, value.isFloat ? "bits" : "signed", "holds"];
  const rows = value.texts.map((text, lane) => {
    const mask = laneMask(value, lane), low = BigInt(lane * value.lane);
    const number = /^[\da-f]+$/.test(text) && value.lane > 1 ? `${BigInt.asIntN(value.lane, BigInt(`0x${text}`))}` : "";
    const bits = /poison|undef|any/.test(text) ? "" : ((value.bits & mask) >> low).toString(16).padStart(value.lane / 4, "0");
    const holds = value.links.filter(({ label }) => label).flatMap(({ to, cells }) =>
      cells.filter(([at, width]) => bitsAt(at, width) & mask).map((cell) => (to.count > 1 ? `${to.name}[${cell[2]}]` : to.name)));
    const classes = value.wrong.includes(lane) ? "wrong" : fed & mask ? "fed" : "";
    const note = value.garbage.includes(lane) ? "garbage" : [...new Set(holds)].slice(0, 4).join(", ");
    return html("tr", classes, html("td", "faint", lane), html("td", "", text), html("td", "faint", value.isFloat ? bits : number), html("td", "name", note));
  });
  return html("table", "", html("tr", "", ...titles.map((title) => html("th", "", title))), ...rows);
}
