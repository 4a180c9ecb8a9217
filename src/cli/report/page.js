"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const lastListing = data.listings.findLast((listing) => listing.text !== null);

// An origin is "line:column" in the source. Each element that can be chosen has some.
const originsOf = new Map();
let chosen = new Set();

/** Strings among `children` become text nodes, never markup. */
function element(tag, attributes = {}, children = []) {
  const isSvg = ["svg", "path", "rect"].includes(tag);
  const node = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children) node.append(child);
  return node;
}

function choosable(node, origins) {
  origins = origins.filter(Boolean);
  if (origins.length > 0) {
    originsOf.set(node, origins);
    node.classList.add("choice");
  }
  return node;
}

/** Lights up what is chosen, and brings it into sight in each view but the one that holds `clicked`. */
function light(clicked) {
  for (const [node, origins] of originsOf) node.classList.toggle("lit", origins.some((origin) => chosen.has(origin)));
  for (const body of document.querySelectorAll(".body")) {
    const first = body.querySelector(".line.lit, td.lit, tr.lit");
    if (first === null || body.contains(clicked)) continue;
    const offset = first.getBoundingClientRect().top - body.getBoundingClientRect().top;
    if (offset < 0 || offset > body.clientHeight - 20) body.scrollTop += offset - body.clientHeight / 3;
  }
}

function sourceView() {
  const byLine = new Map();
  for (const origin of new Set(data.listings.flatMap((listing) => Object.values(listing.origins)))) {
    const number = parseInt(origin);
    byLine.set(number, [...(byLine.get(number) ?? []), origin]);
  }
  const line = (text, index) =>
    choosable(element("div", { class: "line", "data-number": index + 1 }, [text]), byLine.get(index + 1) ?? []);
  return data.source.split("\n").map(line);
}

function listingView({ text, origins, difference }) {
  const lines = text.trimEnd().split("\n");
  // Each function numbers its values afresh.
  let scope = new Map();
  const scopes = lines.map((line, index) => {
    if (/^  \w/.test(line)) scope = new Map();
    for (const name of line.match(/^ *(%[^=]*) =/)?.[1].match(/%\w+/g) ?? []) scope.set(name, origins[index]);
    return scope;
  });
  const added = new Set(difference?.added);
  const removed = (index) => (difference?.removed[index] ?? []).map((line) => element("del", { class: "line" }, [line]));
  const rows = lines.flatMap((line, index) => {
    const part = (word, at) =>
      at % 2 ? choosable(element("span", { class: "value" }, [word]), [scopes[index].get(word)]) : word;
    const row = element("div", { class: added.has(index) ? "line added" : "line" }, line.split(/(%\w+)/).map(part));
    return [...removed(index), choosable(row, [origins[index]])];
  });
  return [...rows, ...removed(lines.length)];
}

/** Machine code gives its places as "path:line:column". */
const originOf = (place) => (place?.startsWith(data.path + ":") ? place.slice(data.path.length + 1) : null);

function assemblyView() {
  return data.assembly.map(([text, place]) => choosable(element("div", { class: "line" }, [text]), [originOf(place)]));
}

function table(attributes, headings, rows) {
  const head = element("tr", {}, headings.map((heading) => element("th", {}, [heading])));
  return element("table", attributes, [head, ...rows]);
}

const figure = (text) => element("td", { class: "figure" }, [String(text)]);

function rulesView() {
  const row = ({ name, matched, extracted, origins }) =>
    choosable(element("tr", {}, [element("td", {}, [name]), figure(matched), figure(extracted)]), origins ?? []);
  const rules = data.rules.toSorted((a, b) => b.extracted - a.extracted);
  return [table({}, ["rule", "matched", "extracted"], rules.map(row))];
}

function loopsView() {
  const row = ({ kernel, label, instructions, waits, registers, sources }) => {
    const names = [kernel, label].map((text) => element("td", {}, [text]));
    return choosable(element("tr", {}, [...names, ...[instructions, waits, registers].map(figure)]), sources.map(originOf));
  };
  return [table({}, ["kernel", "loop", "instructions", "waits", "registers"], data.loops.map(row))];
}

function timesView() {
  const most = Math.max(...data.times.map((time) => time.ms));
  const row = ({ name, depth, ms }) => {
    const bar = element("div", { class: "bar", style: `width: ${(120 * ms) / most}px` });
    return element("tr", {}, [element("td", {}, ["  ".repeat(depth) + name]), figure(ms.toFixed(3)), element("td", {}, [bar])]);
  };
  return [table({}, ["pass", "ms", ""], data.times.map(row))];
}

function pressurePlot({ rows, pressure }) {
  const peaks = pressure.map(([, live]) => live.reduce((a, b) => Math.max(a, b), 0));
  const top = Math.max(...peaks) + 1;
  const stripe = (cells, x) =>
    choosable(element("rect", { x, width: 1, height: top }), cells.map((cell) => lastListing.origins[cell.line]));
  const curve = ([, live], index) =>
    element("path", { class: `series${index}`, d: `M0 ${top}` + live.map((dwords) => `V${top - dwords}h1`).join("") });
  const legend = ([name], index) => element("span", { class: `series${index}` }, [`${name}: at most ${peaks[index]}. `]);
  const frame = { viewBox: `0 0 ${rows.length} ${top}`, preserveAspectRatio: "none", role: "img", "aria-label": "Register pressure" };
  return [
    element("div", {}, ["Live after each row. ", ...pressure.map(legend)]),
    element("svg", frame, [...rows.map(stripe), ...pressure.map(curve)]),
  ];
}

function grid({ columns, rows, pressure }, lines) {
  const slot = (cell, attributes) => {
    const node = element("td", { title: lines[cell.line]?.trim() ?? "", ...attributes }, [cell.name]);
    return choosable(node, [lastListing.origins[cell.line]]);
  };
  const row = (cells, index) => {
    const inColumn = (_, column) => cells.find((cell) => cell.column === column);
    const slots = cells.some((cell) => cell.column !== null)
      ? columns.map(inColumn).map((cell) => (cell ? slot(cell, { class: "op" }) : element("td")))
      : cells.slice(0, 1).map((cell) => slot(cell, { colspan: columns.length }));
    return element("tr", {}, [element("th", {}, [String(index)]), ...slots, ...pressure.map(([, live]) => figure(live[index]))]);
  };
  return table({ class: "grid" }, ["", ...columns, ...pressure.map(([name]) => name)], rows.map(row));
}

function scheduleView() {
  const lines = lastListing.text.split("\n");
  return data.schedules.flatMap((kernel) => [element("h3", {}, [kernel.name]), ...pressurePlot(kernel), grid(kernel, lines)]);
}

/** A view is built when it is first shown, so that a large module opens quickly. */
function addView(name, build, { isOpen = false, isWide = false } = {}) {
  const body = element("div", { class: "body", tabindex: 0 });
  const section = element("section", { "aria-label": name, class: isWide ? "wide" : "" }, [element("h2", {}, [name]), body]);
  const button = element("button", build ? {} : { disabled: "", title: "There is nothing to show, or the pass changed nothing" }, [name]);
  const show = (isShown) => {
    section.hidden = !isShown;
    button.setAttribute("aria-pressed", isShown);
    if (isShown && !body.hasChildNodes()) for (const node of build()) body.append(node);
  };
  button.addEventListener("click", () => {
    show(section.hidden);
    light(null);
    if (!section.hidden) section.scrollIntoView({ inline: "nearest" });
  });
  show(isOpen);
  document.getElementById("views").append(button);
  document.getElementById("columns").append(section);
}

document.title = document.getElementById("title").textContent = data.path + (data.chip && ` for ${data.chip}`);
document.getElementById("summary").textContent = data.summary.join("\n");
addView("source", data.source ? sourceView : null, { isOpen: data.source !== "" });
for (const listing of data.listings) {
  addView(listing.pass, listing.text === null ? null : () => listingView(listing), { isOpen: listing === lastListing });
}
addView("schedule", scheduleView, { isOpen: true, isWide: true });
addView("assembly", data.assembly.length > 0 ? assemblyView : null);
addView("loops", data.loops.length > 0 ? loopsView : null, { isWide: true });
addView("rules", rulesView, { isWide: true });
addView("times", timesView, { isWide: true });

document.getElementById("columns").addEventListener("click", (event) => {
  chosen = new Set(originsOf.get(event.target.closest(".choice")));
  light(event.target.closest("svg") ? null : event.target);
});
document.getElementById("differences").addEventListener("change", (event) => {
  document.body.classList.toggle("differences", event.target.checked);
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  chosen = new Set();
  light(null);
});
