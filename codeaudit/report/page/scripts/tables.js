// A table that sorts and grows. Its order and its length stand in the address, under its name.

const MORE_ROWS = 100;
// A printed page has no button for more rows.
let isPrinting = false;

const tableKeys = (name) => [`${name}-sort`, `${name}-rows`];

// A column has a `title`, and a `value` to sort by, a `cell` to show, or both. Text sorts upwards
// at first, and numbers downwards. On a narrow screen the second column stands beside the first,
// and the others below, so the second is the one that a reader decides by.
function table(name, columns, rows, { length, sort = "", printsWhole = false, empty = "None." }) {
  if (!rows.length) return [element("p", { class: "empty" }, empty)];
  const [sortKey, rowsKey] = tableKeys(name);
  const order = orderOf(columns, state().get(sortKey)) ?? orderOf(columns, sort);
  const shown =
    isPrinting && printsWhole ? rows.length : Math.max(+state().get(rowsKey) || 0, length);
  const body = fill(
    element("tbody", {}),
    sorted(rows, order)
      .slice(0, shown)
      .map((row) => element("tr", {}, ...columns.map((column) => cell(column, row)))),
  );
  const head = element("tr", {}, ...columns.map((column) => heading(column, order, sortKey)));
  const showMore = () => {
    adjust({ [rowsKey]: shown + MORE_ROWS });
    const firstNew = byId(name).querySelector("tbody").rows[shown];
    focusOn(firstNew.querySelector("a") ?? firstNew);
  };
  const left = number(rows.length - shown);
  return [
    element("table", { "aria-labelledby": `${name}-title` }, element("thead", {}, head), body),
    rows.length > shown &&
      element("button", { class: "more", onclick: showMore }, `Show more (${left} left)`),
    rows.length > shown &&
      element("p", { class: "hint on-paper" }, `${left} more are not printed.`),
  ];
}

const slug = (column) => column.title.toLowerCase().replaceAll(" ", "-");

// A minus before a column's name makes the order descend.
function orderOf(columns, text) {
  const column = columns.find((own) => own.value && slug(own) === text?.replace(/^-/, ""));
  return column && { column, descends: text.startsWith("-") };
}

function sorted(rows, order) {
  if (!order) return rows;
  const compare = order.column.isText ? compareNames : (a, b) => a - b;
  const sign = order.descends ? -1 : 1;
  return rows
    .map((row) => [order.column.value(row), row])
    .sort(([a], [b]) => sign * compare(a, b))
    .map(([, row]) => row);
}

const alignment = (column) => column.class ?? (column.isText ? "text" : "number");

function heading(column, order, sortKey) {
  const isSorted = order?.column === column;
  const descends = isSorted ? !order.descends : !column.isText;
  const onclick = () => adjust({ [sortKey]: `${descends ? "-" : ""}${slug(column)}` });
  return element(
    "th",
    {
      scope: "col",
      class: alignment(column),
      "aria-sort": isSorted ? (order.descends ? "descending" : "ascending") : null,
    },
    column.value
      ? element("button", { onclick, "data-focus": slug(column) }, column.title)
      : element("span", {}, column.title),
  );
}

function cell(column, row) {
  const content = column.cell ? column.cell(row) : number(column.value(row));
  return element(
    "td",
    { class: alignment(column), "data-title": column.title },
    ...[content].flat(),
  );
}

// The columns that every table of lines has.
const foundColumn = {
  title: "AI found",
  value: ({ lines }) => (scored(lines) ? foundShare(lines) : -1),
  cell: ({ lines }) => (scored(lines) ? percent(foundShare(lines)) : "–"),
};
const barColumn = {
  title: "Make-up",
  class: "picture",
  cell: ({ lines }) => bar(SCORED_KINDS.map((kind) => [kind, lines[kind]])),
};
// What could not be read has no count, and a zero would pass for one.
const kindColumn = (kind) => ({
  title: KINDS[kind],
  value: ({ lines }) => lines[kind],
  cell: ({ lines, error }) => (error ? "–" : number(lines[kind])),
});

function kindColumns(rows) {
  const isOptional = (kind) => kind === "ignored" || kind === "not_scored";
  const isShown = (kind) => !isOptional(kind) || rows.some(({ lines }) => lines[kind]);
  return Object.keys(KINDS).filter(isShown).map(kindColumn);
}

function pathLink(to, path) {
  if (!to) return element("span", { class: "path" }, ...breakable(path));
  return link(to, { class: "path" }, ...breakable(path));
}
