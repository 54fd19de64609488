// One file: the list of its findings, and its source with exactly their lines shaded.

const MARKS = {
  undeclared: { kind: "inferred", title: "Likely AI-written, not declared" },
  baselined: { kind: "inferred", title: "Flagged, accepted in the baseline" },
  ignored: { kind: "ignored", title: "Flagged, and set aside" },
  declared: { kind: "declared", title: "Declared as AI-written" },
};
const RANGES_NAMED = 3;
// A browser lays out only the blocks in view, so a block is kept short.
const LINES_A_BLOCK = 100;

// A control or direction override would hide or reorder the code around it.
const visible = (text) =>
  text.replace(
    /[\x00-\x08\x0b-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

function linesOf({ ranges }) {
  const [start, end] = [ranges[0][0], ranges.at(-1)[1]];
  if (start === end) return `Line ${start}`;
  if (ranges.length > RANGES_NAMED) return `Within lines ${start}–${end}`;
  const names = ranges.map(([first, last]) => (last > first ? `${first}–${last}` : first));
  return `Lines ${names.join(", ")}`;
}

function originOf(at) {
  const [date, commit, agent, model] = report.origins[at] ?? [];
  return joined(date, commit, agent && (model ? `${agent} (${model})` : agent));
}

const markSummary = (mark) => joined(linesOf(mark), originOf(mark.origin));

function note(mark, { change }) {
  const { kind, title } = MARKS[mark.status];
  const reasons = [isFinding(mark) && change.strength, ...(mark.reasons ?? [])].filter(Boolean);
  return element(
    "div",
    { class: `note ${kind}` },
    element("p", {}, element("b", {}, title), ` · ${markSummary(mark)}`),
    reasons.length > 0 && element("ul", {}, ...reasons.map((reason) => element("li", {}, reason))),
  );
}

function byLine(pairs) {
  const values = [];
  for (const [[first, last], value] of pairs)
    for (let line = first; line <= last; line++) values[line] = value;
  return values;
}

// Cut the code that the page holds into runs of lines that share their mark and their origin.
function* blocks(file) {
  const marks = byLine(file.marks.flatMap((mark) => mark.ranges.map((range) => [range, mark])));
  const origins = byLine(file.origins.map(([first, last, origin]) => [[first, last], origin]));
  for (const [start, text] of file.code) {
    let block = null;
    for (const [at, line] of text.split("\n").entries()) {
      const [mark, origin] = [marks[start + at], origins[start + at] ?? marks[start + at]?.origin];
      if (
        !block ||
        block.mark !== mark ||
        block.origin !== origin ||
        block.lines.length === LINES_A_BLOCK
      ) {
        if (block) yield block;
        block = { mark, origin, start: start + at, lines: [], followsGap: !block && start > 1 };
      }
      block.lines.push(line);
    }
    yield block;
  }
}

function codeBlock({ mark, origin, start, lines }) {
  const properties = {
    class: `block ${MARKS[mark?.status]?.kind ?? ""}`,
    style: { "--lines": lines.length },
  };
  const numbered = lines.map((text, at) =>
    element("div", { class: "line", "data-number": start + at }, visible(text)),
  );
  const [date, commit, agent] = report.origins[origin] ?? [];
  return element(
    "div",
    properties,
    element(
      "div",
      { class: "origin", title: originOf(origin) || null },
      joined(date, commit, agent),
    ),
    element("div", { class: "lines" }, ...numbered),
  );
}

// A mark's lines may lie scattered among others, so it is introduced at its longest run.
const mainLine = ({ ranges }) =>
  ranges.reduce((best, own) => (own[1] - own[0] > best[1] - best[0] ? own : best))[0];

// Yield each node of a file's source with its mark, and whether it introduces that mark.
function* sourceNodes(file) {
  const unseen = new Set(file.marks);
  for (const block of blocks(file)) {
    const { mark, start, followsGap } = block;
    if (followsGap) yield { node: element("hr", {}) };
    const isMain = unseen.has(mark) && start >= mainLine(mark) && unseen.delete(mark);
    // The margin says all that a note could about declared lines.
    if (isMain && mark.status !== "declared") yield { node: note(mark, file), mark, isMain };
    yield { node: codeBlock(block), mark, isMain };
  }
  for (const mark of unseen) yield { node: note(mark, file), mark, isMain: true };
}

function extent({ code, isWhole }) {
  if (!code.length) return "The page does not hold its source.";
  return isWhole ? "" : "The page holds only an extract.";
}

// The marks of the open file, each with its parts of the source and its button in the list.
let stops = [];

function showFile(selection) {
  const entries = openEntries(selection);
  const dialog = byId("source");
  stops = [];
  if (!entries.length) {
    dialog.close();
    return;
  }
  const nodes = entries.flatMap((file) => {
    const own = [...sourceNodes(file)];
    const byMark = Map.groupBy(own, ({ mark }) => mark);
    stops.push(...file.marks.map((mark) => ({ mark, parts: byMark.get(mark) })));
    const header =
      report.changes.length > 1 &&
      element("h3", {}, joined(file.change.title, file.change.identity));
    return [header, ...own.map(({ node }) => node)];
  });
  for (const [at, stop] of stops.entries()) stop.button = stopButton(stop.mark, at);
  const lines = total(entries);
  fill(byId("source-title"), breakable(entries[0].path));
  byId("source-counts").textContent = [
    `${number(lines.inferred)} inferred and ${number(lines.declared)} declared, of ${count(scored(lines), "scored line")}.`,
    extent(entries.find(({ code }) => code.length) ?? entries[0]),
  ].join(" ");
  fill(byId("code"), nodes);
  fill(
    byId("marks"),
    stops.map(({ button }) => element("li", {}, button)),
  );
  dialog.classList.toggle("has-marks", stops.length > 0);
  dialog.classList.toggle(
    "has-origins",
    entries.some(({ origins }) => origins.length),
  );
  if (!dialog.open) dialog.showModal();
  byId("code").scrollTop = 0;
}

function stopButton(mark, at) {
  const { kind, title } = MARKS[mark.status];
  return element(
    "button",
    { onclick: () => adjust({ finding: at + 1 }) },
    element("span", {}, swatch(kind), linesOf(mark)),
    element(
      "span",
      { class: "hint" },
      mark.status === "declared" ? originOf(mark.origin) || title : title,
    ),
  );
}

const currentStop = () => (stops[state().get("finding") - 1] ? state().get("finding") - 1 : 0);
const step = (by) =>
  stops.length && adjust({ finding: ((currentStop() + by + stops.length) % stops.length) + 1 });

function showStop() {
  if (!stops.length) return;
  const current = currentStop();
  for (const [at, { parts, button }] of stops.entries()) {
    button.setAttribute("aria-current", at === current);
    for (const { node } of parts) node.classList.toggle("current", at === current);
  }
  byId("position").textContent = `${number(current + 1)} of ${number(stops.length)}`;
  stops[current].button.scrollIntoView({ block: "nearest", inline: "nearest" });
  stops[current].parts.find(({ isMain }) => isMain).node.scrollIntoView({ block: "start" });
}
