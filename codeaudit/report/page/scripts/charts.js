// The trend, the agents, and the ways in which code arrived.

const MONTHS_SHOWN = 36;
const AGENT_COLOURS = 5;

const kindSeries = (lines) =>
  SCORED_KINDS.filter((kind) => lines[kind]).map((kind) => ({
    colour: kind,
    title: KINDS[kind],
    amountOf: (tally) => tally.lines[kind],
  }));
const kindLegend = (lines) => legend(kindSeries(lines));
const mostFirst = (rows) => rows.sort((a, b) => found(b.lines) - found(a.lines));
const byAgent = (tallies) => mostFirst(totalBy(tallies, ({ agent }) => (agent ? [agent] : [])));

// An agent keeps its colour when the page is narrowed.
const leadingAgents = byAgent(report.changes.flatMap(({ tallies }) => tallies))
  .slice(0, AGENT_COLOURS)
  .map(({ name }) => name);
const agentColour = (agent) => `agent-${leadingAgents.indexOf(agent) + 1}`;

function agentSeries(tallies) {
  const title = (agent) => (leadingAgents.includes(agent) ? agent : "others");
  return [...Map.groupBy(byAgent(tallies), ({ name }) => title(name))].map(([own, [{ name }]]) => ({
    colour: agentColour(name),
    title: own,
    amountOf: ({ agent, lines }) => (agent && title(agent) === own ? lines.declared : 0),
  }));
}

// The months up to the last, including those in which nothing happened.
function recentMonths(months) {
  const ordinal = (month) => Number(month.slice(0, -3)) * 12 + Number(month.slice(-2)) - 1;
  const [first, last] = [Math.min(...months.map(ordinal)), Math.max(...months.map(ordinal))];
  const length = Math.min(last - first + 1, MONTHS_SHOWN);
  return Array.from({ length }, (_, at) => last - length + 1 + at).map(
    (own) => `${Math.floor(own / 12)}-${String((own % 12) + 1).padStart(2, "0")}`,
  );
}

// Round numbers from zero to just above the highest bar.
function ticks(highest) {
  const power = 10 ** Math.floor(Math.log10(Math.max(highest / 4, 1)));
  const step = power * [1, 2, 5, 10].find((factor) => 4 * factor * power >= highest);
  return Array.from({ length: Math.max(Math.ceil(highest / step), 1) + 1 }, (_, at) => at * step);
}

// All positions are percentages, so the chart fits any screen or paper while its text keeps its size.
function stackedColumns(series, columns) {
  const marks = ticks(Math.max(...columns.map(({ amounts }) => sum(amounts, Number))));
  const height = (amount) => (100 * amount) / marks.at(-1);
  const labels = narrowScreen.matches ? 3 : 8;
  const slot = 100 / Math.max(columns.length, labels);
  const short = new Intl.NumberFormat("en", { notation: "compact" }).format;
  const grid = marks.flatMap((amount) => {
    const y = `${100 - height(amount)}%`;
    return [
      drawing("line", { x2: "100%", y1: y, y2: y }),
      drawing("text", { y, dx: -8, dy: 4, "text-anchor": "end" }, short(amount)),
    ];
  });
  const labelEvery = Math.ceil(columns.length / labels);
  const inWords = ({ month, amounts }) => [
    month,
    ...amounts.map((amount, own) => `${series[own].title} ${number(amount)}`),
  ];
  const bars = columns.map(({ month, amounts }, at) => {
    let top = 100;
    const rects = amounts.map((amount, own) =>
      drawing("rect", {
        class: series[own].colour,
        x: `${(at + 0.12) * slot}%`,
        y: `${(top -= height(amount))}%`,
        width: `${0.76 * slot}%`,
        height: `${height(amount)}%`,
      }),
    );
    const label =
      (columns.length - 1 - at) % labelEvery === 0 &&
      drawing(
        "text",
        { x: `${(at + 0.5) * slot}%`, y: "100%", dy: 18, "text-anchor": "middle" },
        month,
      );
    return drawing(
      "g",
      {},
      drawing("title", {}, inWords({ month, amounts }).join("\n")),
      ...rects,
      label,
    );
  });
  const description = columns
    .map(inWords)
    .map((parts) => parts.join(", "))
    .join("; ");
  return element(
    "div",
    { class: "columns" },
    drawing("svg", { role: "img", "aria-label": description }, ...grid, ...bars),
  );
}

// Each way to count lines over time that the selection has figures for.
function trends({ tallies, changes, isPart }) {
  if (!isAudit && changes.length < 2) return [];
  const dated = tallies.filter(({ month }) => month);
  const added = "Scored lines added in each month, whether or not they remain.";
  const all = [
    {
      name: "Written",
      dated,
      text: isAudit ? "Today's scored lines, by the month in which they were written." : added,
    },
    {
      name: "Agents",
      dated: dated.some(({ agent }) => agent) ? dated : [],
      text: "Declared lines, by agent and month.",
    },
    { name: "Added", dated: isPart ? [] : changes.flatMap((change) => change.added), text: added },
  ];
  return all.filter((own) => own.dated.length);
}

function showTrend(selection) {
  const offered = trends(selection);
  const { chosen, buttons } = choice(
    "trend",
    offered.map(({ name }) => name),
  );
  const { dated, text } = offered.find(({ name }) => name === chosen) ?? {};
  fill(byId("trends"), buttons);
  byId("trend-hint").textContent = text;
  showSection("trend", offered.length > 0, () => {
    const series = chosen === "Agents" ? agentSeries(dated) : kindSeries(total(dated));
    const byMonth = Map.groupBy(dated, ({ month }) => month);
    const months = recentMonths([...byMonth.keys()]);
    const columns = months.map((month) => ({
      month,
      amounts: series.map(({ amountOf }) => sum(byMonth.get(month) ?? [], amountOf)),
    }));
    const older = total(dated.filter(({ month }) => month < months[0]));
    const rest = `Before ${months[0]}: ${count(scored(older), "more line")}, with ${number(found(older))} found.`;
    return [legend(series), stackedColumns(series, columns), scored(older) > 0 && hint(rest)];
  });
}

// Each row has a `name`, its `lines`, the `parts` of its bar, and perhaps a `note`.
function barList(rows) {
  const amounts = rows.map(({ lines }) => found(lines));
  const shares = percentsAddingUp(amounts);
  return element(
    "ul",
    { class: "bars" },
    ...rows.map(({ name, parts, note }, at) =>
      element(
        "li",
        {},
        element("span", {}, name),
        element("span", { class: "number" }, `${number(amounts[at])} · ${shares[at]}`),
        bar(parts, sum(amounts, Number)),
        note && hint(note),
      ),
    ),
  );
}

function showAgents({ tallies }) {
  const models = (members) =>
    mostFirst(totalBy(members, ({ model }) => (model ? [model] : [])))
      .map(({ name, lines }) => `${name} (${number(lines.declared)})`)
      .join(", ");
  const rows = byAgent(tallies).map((row) => ({
    ...row,
    parts: [[agentColour(row.name), row.lines.declared]],
    note: models(row.members),
  }));
  showSection("agents", rows.length > 0, () => [barList(rows)]);
}

function showArrival({ tallies }) {
  const known = tallies.filter(({ arrival, lines }) => arrival && found(lines));
  const series = kindSeries({ ...total(known), ignored: 0, no_signal: 0 });
  const rows = mostFirst(totalBy(known, ({ arrival }) => [arrival])).map((row) => ({
    ...row,
    parts: series.map(({ colour, amountOf }) => [colour, amountOf(row)]),
  }));
  showSection("arrival", rows.length > 0, () => [barList(rows), legend(series)]);
}
