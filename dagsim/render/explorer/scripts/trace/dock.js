// Below the listings: what went wrong, what each side ends with, and the lanes of the chosen step.

function remarksPanel(view) {
  const { remarks } = view.trace;
  if (!remarks.length)
    return [html("p", "hint", "Click a lane to mark what fed it, or press → to step through the code.")];
  return remarks.map(({ text, step }, number) => {
    // A quoted name may have a backtick of its own.
    const parts = text
      .split(/("[^"]*"|`[^`]*`)/)
      .map((part) => (part.startsWith("`") ? html("code", "", part.slice(1, -1)) : part));
    const remark = html("p", number === 1 && step?.line.isSuspect ? "remark is-advice" : "remark", ...parts);
    if (step) Object.assign(remark, { onclick: () => view.goTo(step) }).classList.add("goes");
    return remark;
  });
}

function endingPanel(view) {
  const { ir, code } = view.trace;
  const names = new Set([...ir.ending, ...code.ending].map(({ name }) => name));
  return [...names].flatMap((name) => {
    const pair = [ir, code].map(({ ending }) => ending.find((value) => value.name === name));
    const strips = ["expected", "got"].map(
      (title, side) => pair[side] && valueStrip(view, pair[side], title, pair.filter(Boolean)),
    );
    return [html("h4", "", name), ...strips];
  });
}

function stepPanel(view) {
  const { step } = view;
  if (!step) return [];
  const visit = step.line.visits > 1 ? html("span", "note", `visit ${step.visit + 1} of ${step.line.visits}`) : null;
  const operands = new Set(
    step.values.flatMap(({ sources }) => sources).filter((value) => value.isShown && value.step !== step),
  );
  return [
    html("div", "line subject", step.line.text.trim(), visit),
    ...[...operands].slice(0, 4).map((value) => valueStrip(view, value, value.name)),
    ...step.values.map((value) => valueTable(view, value)),
  ];
}

function valueTable(view, value) {
  const fed = view.fed.get(value) ?? 0n;
  const rows = value.texts.map((text, lane) => {
    const classes = value.wrong.includes(lane) ? "wrong" : fed & laneMask(value, lane) ? "fed" : "";
    const holds = value.garbage.includes(lane) ? "garbage" : heldIn(value, lane).slice(0, 4).join(", ");
    return laneRow(classes, lane, text, html("td", "faint", otherSpelling(value, lane)), html("td", "name", holds));
  });
  return table(["lane", value.name, value.isFloat ? "bits" : "signed", "holds"], rows);
}

// The bits of a float, and an integer in decimal.
function otherSpelling(value, lane) {
  const text = value.texts[lane];
  const bits = (value.bits & laneMask(value, lane)) >> BigInt(lane * value.lane);
  if (value.isFloat) return /poison|undef|any/.test(text) ? "" : bits.toString(16).padStart(value.lane / 4, "0");
  return /^[\da-f]+$/.test(text) && value.lane > 1 ? `${BigInt.asIntN(value.lane, BigInt(`0x${text}`))}` : "";
}
