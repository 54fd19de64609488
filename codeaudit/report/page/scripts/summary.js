// The top of the page: where the reader is, and the figures for that place.

function showPlace(selection) {
  const { change, directory, onlyFiles, isPart, files } = selection;
  const steps = [[report.subject, without(PLACE)]];
  if (change && report.changes.length > 1) steps.push([change.key, toChange(change)]);
  const folders = directory ? directory.split("/") : [];
  steps.push(...folders.map((name, at) => [name, toDirectory(folders.slice(0, at + 1).join("/"))]));
  if (onlyFiles) steps.push(["own files", {}]);
  fill(
    byId("trail"),
    steps.map(([name, to], at) =>
      element(
        "li",
        {},
        at < steps.length - 1
          ? link(to, {}, name)
          : element("span", { "aria-current": "location" }, name),
      ),
    ),
  );

  const whole = change?.title ?? report.subject;
  const part = onlyFiles ? `Files directly in ${directory || "the top folder"}` : `${directory}/`;
  const paths = count(new Set(files.map(({ path }) => path)).size, "file");
  fill(byId("title"), breakable(isPart ? part : whole));
  byId("lead").textContent = isPart
    ? `The page is narrowed to ${paths} of ${whole}.`
    : (change ?? report).headline;
  byId("identity").textContent = (change ?? report).identity;
  document.title = `codeaudit: ${isPart ? `${part} · ` : ""}${whole}`;
}

function showMissing(selection) {
  const name = selection.missing ?? (openEntries(selection).length ? null : state().get("file"));
  byId("missing").hidden = !name;
  byId("missing").textContent =
    name && `The address names ${name}, which this report does not hold.`;
}

function tile(id, title, figure, note) {
  return element(
    "div",
    { class: "card tile", id },
    element("h2", {}, id in KINDS && swatch(id), title),
    element("p", { class: "figure" }, figure),
    element("p", {}, note),
  );
}

function showTiles({ change, files, isPart }) {
  const lines = total(files);
  const estimate = !isPart && (change ?? report).estimate;
  const kinds = SCORED_KINDS.filter((kind) => kind !== "ignored" || lines.ignored);
  const shares = percentsAddingUp(kinds.map((kind) => lines[kind]));
  const note = (kind) => count(lines[kind], "line") + (kind === "inferred" ? ", not declared" : "");
  fill(byId("tiles"), [
    estimate
      ? tile("estimate", "Estimated AI share", estimate.share, `90% interval: ${estimate.interval}`)
      : tile("scored", "Scored lines", number(scored(lines)), "the basis of every share"),
    ...kinds.map((kind, at) =>
      tile(kind, KINDS[kind], scored(lines) ? shares[at] : "–", note(kind)),
    ),
    isAudit &&
      tile("not_scored", KINDS.not_scored, number(lines.not_scored), "lines, outside every share"),
  ]);
}
