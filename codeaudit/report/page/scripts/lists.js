// The lists of repositories and of commits, the review queue, and the breakdown of all lines.

const VERDICTS = {
  "likely-ai": ["Likely AI", "inferred"],
  findings: ["Has findings", "inferred"],
  declared: ["Declared", "declared"],
  "no-signal": ["No signal"],
  "too-small": ["Too small"],
  together: ["Judged together"],
  none: ["No verdict"],
};

function showSection(id, isShown, content) {
  byId(id).hidden = !isShown;
  fill(byId(id).querySelector(".content"), isShown ? content() : []);
}

const identifier = (commit) => commit && element("code", {}, commit.slice(0, 12));

function showRepositories({ spansRepositories, changes }) {
  const name = (change) => [
    change.error ? pathLink(null, change.key) : pathLink(toChange(change), change.key),
    hint(change.error ?? identifier(change.commit) ?? "no history"),
  ];
  const estimate = ({ estimate: own }) => (own ? [own.share, hint(own.interval)] : "–");
  showSection("repositories", spansRepositories, () =>
    table(
      "repositories",
      [
        { title: "Repository", isText: true, value: ({ key }) => key, cell: name },
        { title: "Estimate", value: (change) => change.estimate?.value ?? -1, cell: estimate },
        foundColumn,
        ...kindColumns(changes),
        barColumn,
      ],
      changes,
      { length: 15, sort: "-estimate", printsWhole: true },
    ),
  );
}

function showCommits({ change, files, isPart }) {
  const linesByChange = new Map(
    totalBy(files, (file) => [file.change]).map((own) => [own.name, own.lines]),
  );
  const isHistory = report.scope === "history";
  const rows = report.commits
    .map((commit) => ({ ...commit, change: changesByKey.get(commit.change) }))
    .filter(
      (row) => (!change || row.change === change) && (!isPart || linesByChange.has(row.change)),
    )
    .map((row) => ({
      ...row,
      error: row.change.error,
      lines: linesByChange.get(row.change) ?? named([]),
    }));
  const name = ({ commit, subject, change: own }) => [
    isHistory
      ? link(toChange(own), {}, subject || identifier(commit))
      : subject || identifier(commit),
    subject && hint(identifier(commit)),
    own.error && hint(own.error),
  ];
  const rank = ({ verdict }) => -Object.keys(VERDICTS).indexOf(verdict);
  showSection("commits", rows.length > 0 && !(isHistory && change), () =>
    table(
      "commits",
      [
        { title: "Commit", isText: true, value: ({ subject }) => subject, cell: name },
        { title: "Verdict", value: rank, cell: ({ verdict }) => tag(...VERDICTS[verdict]) },
        { title: "Date", value: ({ date }) => Date.parse(date) || 0, cell: ({ date }) => date },
        ...(isHistory ? kindColumns(rows) : []),
      ],
      rows,
      { length: 10, printsWhole: true },
    ),
  );
}

function showQueue(selection) {
  const files = selection.files
    .filter(({ review }) => review)
    .sort((a, b) => a.review.rank - b.review.rank);
  const quoted = (file) => file.marks[file.review.mark];
  const name = (file) => [
    pathLink(quoted(file) && toFile(file, file.review.mark + 1), placeOf(file, selection)),
    ...file.review.topics.map((topic) => tag(topic)),
    report.scope === "history" &&
      !selection.change &&
      hint(joined(file.change.title, file.change.key)),
  ];
  const evidence = (file) =>
    quoted(file) && [
      element("p", {}, swatch(MARKS[quoted(file).status].kind), markSummary(quoted(file))),
      quoted(file).reasons?.length > 0 && hint(quoted(file).reasons[0]),
    ];
  showSection("queue", true, () =>
    table(
      "queue",
      [
        { title: "File", isText: true, value: (file) => placeOf(file, selection), cell: name },
        { title: "Lines", value: ({ review }) => review.lines },
        { title: "Findings", value: ({ marks }) => marks.filter(isFinding).length },
        { title: "Start with", class: "prose", cell: evidence },
      ],
      files,
      { length: 8, printsWhole: true, empty: "Nothing to review." },
    ),
  );
}

function directoryRows(selection, isFiltered) {
  const nodes = tree(selection, ({ lines }) => scored(lines) + lines.not_scored);
  // A filter looks at every depth.
  const folders = (among) =>
    among
      .filter(({ children }) => children)
      .flatMap((node) => [node, ...(isFiltered ? folders(node.children()) : [])]);
  const inFleet = (node) => selection.spansRepositories && node.to.directory;
  const rows = folders(nodes).map((node) => ({
    ...node,
    name: inFleet(node) ? `${node.to.repository}/${node.path}` : node.path,
  }));
  const files = nodes.filter(({ children }) => !children);
  if (!files.length || !rows.length) return rows;
  const name = `(files in ${selection.directory ? `${selection.directory}/` : "the top folder"})`;
  return [...rows, { name, lines: total(files), to: toDirectory(selection.directory, "files") }];
}

function fileRows(selection) {
  return totalBy(selection.files, (file) => [placeOf(file, selection)]).map((row) => ({
    ...row,
    to: leadToFile(row.members),
    skipped: row.members[0].skipped,
  }));
}

function showBreakdown(selection) {
  const { files, spansRepositories, directory } = selection;
  const typed = state().get("filter") ?? "";
  const words = typed.toLowerCase().split(/\s+/).filter(Boolean);
  const hasFolders = spansRepositories || files.some(({ folder }) => folder !== directory);
  const months = totalBy(selection.tallies, ({ month }) => (month ? [month] : []));
  const views = {
    ...(hasFolders && { Directories: () => directoryRows(selection, words.length > 0) }),
    Files: () => fileRows(selection),
    Languages: () => totalBy(files, ({ language }) => [language]),
    ...(months.length > 0 && { Months: () => months }),
    ...(files.some(({ owners }) => owners.length) && {
      Owners: () => totalBy(files, ({ owners }) => owners),
    }),
  };
  const { chosen, buttons } = choice("view", Object.keys(views), { "breakdown-rows": null });
  const all = views[chosen]();
  const rows = all.filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)));
  const name = (row) => [pathLink(row.to, row.name), row.skipped && tag(row.skipped)];
  // Owners may be people, and people are not ranked.
  const isRanked = chosen !== "Owners";
  const counts = [foundColumn, ...kindColumns(all)].map((column) =>
    isRanked ? column : { ...column, value: null },
  );
  fill(byId("views"), buttons);
  if (byId("filter").value !== typed) byId("filter").value = typed;
  byId("matches").textContent = words.length
    ? `${number(rows.length)} of ${number(all.length)}`
    : "";
  showSection("breakdown", files.length > 0, () =>
    table(
      "breakdown",
      [{ title: "Name", isText: true, value: (row) => row.name, cell: name }, ...counts, barColumn],
      rows,
      {
        length: 15,
        sort: { Owners: "name", Months: "-name" }[chosen] ?? "-inferred",
        empty: "Nothing matches.",
      },
    ),
  );
}
