// Making elements, and scrolling to them.

const SVG = "http://www.w3.org/2000/svg";
const byId = (id) => document.getElementById(id);
const boxOf = ({ element }) => element.getBoundingClientRect();
const isWord = (text) => text === "poison" || text === "undef";
const counted = (count, noun) => `${count || "no"} ${noun}${count === 1 ? "" : "s"}`;

// Text only ever goes into the page as text.
function html(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  element.append(...children.filter((child) => child !== null));
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function button(text, title, onclick, classes = "") {
  return Object.assign(html("button", classes, text), { title, ariaLabel: title, onclick });
}

function setClasses(element, classes) {
  for (const [name, isOn] of Object.entries(classes)) element.classList.toggle(name, Boolean(isOn));
}

function table(titles, rows) {
  return html("table", "", html("tr", "", ...titles.map((title) => html("th", "", title))), ...rows);
}

// The number of a lane, its value, and any more cells.
function laneRow(classes, lane, text, ...more) {
  return html("tr", classes, html("td", "faint", lane), html("td", isWord(text) ? `is-${text}` : "", text), ...more);
}

// A line of IR, with the name that it defines set off.
function irText(text) {
  const [, indent, name = "", rest] = /^( *)(%(?:"[^"]*"|[^\s"]+)(?= = ))?(.*)/.exec(text);
  return [indent, html("span", "name", name), rest];
}

// A panel starts from its top whenever its contents change, and then shows what is wrong in them.
function fillPanel(id, children) {
  const panel = byId(id);
  const before = panel.textContent;
  panel.replaceChildren(...children.filter(Boolean));
  if (panel.textContent === before) return;
  panel.scrollTo(0, 0);
  const wrong = panel.querySelector("tr.wrong, tr.fed");
  if (wrong) scrollWithin(panel, [wrong]);
}

// Brings the first element into sight, with as many of the others as fit.
function scrollWithin(outer, elements, sideways = false) {
  const frame = outer.getBoundingClientRect();
  const boxes = elements.map((x) => x.getBoundingClientRect());
  // A block's heading stays at the top, and hides what is under it.
  const heading = elements[0].closest(".block")?.querySelector(":scope > .label");
  const scroll = (start, end, hidden) => {
    const first = frame[start] + hidden;
    const room = frame[end] - first - 12;
    let [from, to] = [boxes[0][start], boxes[0][end]];
    for (const box of boxes) {
      const wider = [Math.min(from, box[start]), Math.max(to, box[end])];
      if (wider[1] - wider[0] <= room) [from, to] = wider;
    }
    const isSeen = from >= first && to <= first + room;
    return isSeen ? 0 : from - first - Math.max(0, room - (to - from)) / 2;
  };
  outer.scrollBy(sideways ? scroll("left", "right", 0) : 0, scroll("top", "bottom", heading?.offsetHeight ?? 0));
}

// `onDrag` gets the pointer's position.
function makeDraggable(handle, onDrag) {
  handle.onpointerdown = (event) => {
    event.preventDefault();
    handle.setPointerCapture(event.pointerId);
  };
  handle.onpointermove = (event) => handle.hasPointerCapture(event.pointerId) && onDrag(event.clientX, event.clientY);
}
