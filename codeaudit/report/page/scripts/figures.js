// Counting lines, and putting numbers into words.

const KINDS = {
  declared: "Declared",
  inferred: "Inferred",
  ignored: "Set aside",
  no_signal: "No signal",
  not_scored: "Not scored",
};
const SCORED_KINDS = Object.keys(KINDS).filter((kind) => kind !== "not_scored");

const sum = (items, amountOf) => items.reduce((total, item) => total + amountOf(item), 0);
const named = (counts) =>
  Object.fromEntries(Object.keys(KINDS).map((kind, at) => [kind, counts[at] ?? 0]));
const scored = (lines) => lines.declared + lines.inferred + lines.ignored + lines.no_signal;
const found = (lines) => lines.declared + lines.inferred;
const foundShare = (lines) => found(lines) / (scored(lines) || 1);

function total(items) {
  const lines = named([]);
  for (const item of items) for (const kind in lines) lines[kind] += item.lines[kind];
  return lines;
}

// An item counts under each of its names, as a file with two owners does.
function totalBy(items, namesOf) {
  const groups = new Map();
  for (const item of items) {
    for (const name of namesOf(item)) {
      if (!groups.has(name)) groups.set(name, []);
      groups.get(name).push(item);
    }
  }
  return Array.from(groups, ([name, members]) => ({ name, members, lines: total(members) }));
}

const number = new Intl.NumberFormat("en").format;
const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
const compareNames = new Intl.Collator("en", { numeric: true, sensitivity: "accent" }).compare;
const joined = (...parts) => parts.filter(Boolean).join(" · ");

function percent(share) {
  if (share === 0 || share === 1) return `${share * 100}%`;
  if (share < 0.001) return "<0.1%";
  return share > 0.999 ? ">99.9%" : `${(share * 100).toFixed(1)}%`;
}

// Rounded one by one, shares can miss 100%. The tenths that are left go to the largest remainders.
function percentsAddingUp(amounts) {
  const whole = sum(amounts, Number) || 1;
  const parts = amounts.map((amount) => ({
    amount,
    tenths: Math.floor((1000 * amount) / whole),
    rest: (1000 * amount) % whole,
  }));
  const left = 1000 - sum(parts, (part) => part.tenths);
  const neediest = parts.filter((part) => part.rest).sort((a, b) => b.rest - a.rest);
  for (const part of neediest.slice(0, left)) part.tenths += 1;
  return parts.map(({ amount, tenths }) => percent(tenths % 1000 ? tenths / 1000 : amount / whole));
}
