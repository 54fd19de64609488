// One file's source, shaded by score, with the reasons above each finding.

const STATUSES = {
  undeclared: "Likely AI-written, not declared",
  declared: "Flagged, and declared",
  baselined: "Flagged, accepted in the baseline",
  ignored: "Flagged, and set aside",
  clear: "Flagged only beside declared code",
};

function findingNote(group, file) {
  const place = group.ranges.map(([first, last]) => (last > first ? `${first}–${last}` : first));
  return element(
    "div", { className: `finding is-${group.status}` },
    element("b", {}, STATUSES[group.status]),
    ` · lines ${place.join(", ")}. ${file.strength}`,
    element("ul", {}, ...group.reasons.map((reason) => element("li", {}, visible(reason)))),
  );
}

function sourceLine(text, lineNumber, group) {
  const line = element("div", { className: "line" }, visible(text));
  line.dataset.number = lineNumber;
  if (group) {
    Object.assign(line.dataset, { score: group.score, status: group.status });
    line.style.setProperty("--score", group.score);
  }
  return line;
}

function* wholeSource(file) {
  const groups = [];
  const declared = [];
  for (const group of file.groups) {
    for (const [first, last] of group.ranges) for (let n = first; n <= last; n++) groups[n] = group;
  }
  for (const [first, last] of file.declared) for (let n = first; n <= last; n++) declared[n] = true;
  for (const [at, text] of file.source.split("\n").slice(0, -1).entries()) {
    const group = groups[at + 1];
    if (group?.reasons && group.ranges[0][0] === at + 1) yield findingNote(group, file);
    const line = sourceLine(text, at + 1, group);
    if (declared[at + 1]) line.dataset.status = "declared";
    else if (file.declared.length && group?.status === "declared") line.dataset.status = "clear";
    yield line;
  }
}

function* excerpts(file) {
  for (const group of file.groups.filter(({ excerpt }) => excerpt)) {
    yield findingNote(group, file);
    yield* group.excerpt.map((text, at) => sourceLine(text, group.excerptStart + at, group));
  }
}

function showSource(file) {
  const dialog = document.getElementById("source");
  const code = dialog.querySelector(".code");
  const isWhole = file.source !== null;
  dialog.querySelector("h2").textContent = file.path;
  dialog.querySelector(".hint").textContent = [
    `${number(file.lines.inferred)} inferred and ${number(file.lines.declared)} declared, of ${number(scored(file.lines))} scored lines.`,
    isWhole ? "Orange deepens with the score; blue is declared." : "This page holds only the first lines of each finding.",
  ].join(" ");
  code.replaceChildren();
  for (const part of isWhole ? wholeSource(file) : excerpts(file)) code.append(part);
  dialog.showModal();
  code.scrollTop = 0;
  code.querySelector(".is-undeclared")?.scrollIntoView({ block: "center" });
}
