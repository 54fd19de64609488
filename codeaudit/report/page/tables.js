// The review queue, and the sortable breakdown.

const tag = (text) => element("span", { className: "tag" }, text);

function fileLink(file) {
  const pieces = file.path.split(/(?<=\/)/).flatMap((piece) => [piece, element("wbr", {})]);
  const name = file.groups.length
    ? element("button", { className: "link path", onclick: () => showSource(file) }, ...pieces)
    : element("span", { className: "path" }, ...pieces);
  const notes = [file.skipped, file.commit?.slice(0, 12)].filter(Boolean);
  return element("div", {}, name, ...notes.map(tag));
}

// A column has a title and a `value` to sort by, a `cell` to show, or both.
function fillTable(container, columns, rows, { page, sortBy = null, ascending = false, limit = page }) {
  const again = (changes) => fillTable(container, columns, rows, { page, sortBy, ascending, limit, ...changes });
  const compare = (a, b) => (a > b) - (a < b);
  const sorted = !sortBy ? rows : rows.toSorted(
    (a, b) => compare(sortBy.value(a), sortBy.value(b)) * (ascending ? 1 : -1),
  );
  const align = (column) => (column.cell && !column.isNumber ? "" : "number");
  const heading = (column, at) => {
    const onclick = () => {
      again({ sortBy: column, ascending: column === sortBy ? !ascending : align(column) === "" });
      container.querySelectorAll("th")[at].firstChild.focus();
    };
    const ariaSort = column === sortBy ? (ascending ? "ascending" : "descending") : null;
    const title = sortBy && column.value ? element("button", { onclick }, column.title) : column.title;
    return element("th", { className: align(column), ariaSort }, title);
  };
  const row = (item) => element("tr", {}, ...columns.map((column) => element(
    "td", { className: align(column) }, column.cell?.(item) ?? number(column.value(item)),
  )));
  container.replaceChildren(element(
    "table", {},
    element("thead", {}, element("tr", {}, ...columns.map(heading))),
    element("tbody", {}, ...sorted.slice(0, limit).map(row)),
  ));
  if (!rows.length) container.replaceChildren(element("p", {}, "None."));
  if (rows.length > limit) {
    const onclick = () => again({ limit: limit + 100 });
    container.append(element("button", { onclick }, `Show more (${number(rows.length - limit)} left)`));
  }
}

function fillQueue() {
  const rows = files
    .filter((file) => findings(file).length)
    .map((file) => ({ file, best: findings(file).reduce((a, b) => (b.score > a.score ? b : a)) }))
    .sort((a, b) => a.file.rank - b.file.rank || b.best.score - a.best.score);
  const signs = ({ file, best }) => element(
    "span", { className: "hint" }, visible([file.strength, ...best.reasons.slice(0, 1)].join(" ").trim()),
  );
  fillTable(document.querySelector("#queue .listing"), [
    { title: "File", cell: ({ file }) => fileLink(file) },
    { title: "Touches", cell: ({ file }) => element("div", {}, ...file.topics.map(tag)) },
    { title: "Findings", value: ({ file }) => findings(file).length },
    { title: "What weighs most", cell: signs },
  ], rows, { page: 8 });
}

function bar({ lines }) {
  const parts = Object.keys(KINDS).filter((kind) => lines[kind]);
  return element("div", { className: "bar" }, ...parts.map((kind) => element(
    "i", { className: kind, title: KINDS[kind], style: `flex: ${lines[kind]}` },
  )));
}

function fillBreakdown() {
  const section = document.getElementById("breakdown");
  const filter = section.querySelector("input");
  const views = {
    Files: files.map((file) => ({ name: file.path, lines: file.lines, file })),
    Directories: totalBy(files, (file) => directoriesOf(file.path)),
    Languages: totalBy(files, (file) => [file.language]),
    Owners: totalBy(files, (file) => file.owners).sort((a, b) => a.name.localeCompare(b.name)),
    Repositories: totalBy(files, (file) => [file.repository]),
  };
  if (views.Repositories.length < 2) views.Repositories = [];
  const counts = Object.entries(KINDS)
    .filter(([kind]) => kind !== "ignored" || files.some((file) => file.lines.ignored))
    .map(([kind, title]) => ({ title, value: (row) => row.lines[kind] }));
  const found = ({ lines }) => share(lines, "declared") + share(lines, "inferred");
  const columns = [
    { title: "Name", value: (row) => row.name, cell: (row) => (row.file ? fileLink(row.file) : row.name) },
    ...counts,
    { title: "AI found", isNumber: true, value: found, cell: (row) => (scored(row.lines) ? percent(found(row)) : "–") },
    { title: "", cell: bar },
  ];
  const offered = Object.keys(views).filter((view) => view === "Files" || views[view].length);
  fillSwitch(section.querySelector(".switch"), offered, (view) => {
    filter.oninput = () => {
      const wanted = filter.value.toLowerCase();
      const rows = views[view].filter((row) => row.name.toLowerCase().includes(wanted));
      // Owners may be people, and people are not ranked.
      const sortBy = view === "Owners" ? null : counts[1];
      fillTable(section.querySelector(".listing"), columns, rows, { page: 15, sortBy });
    };
    filter.oninput();
  });
}
