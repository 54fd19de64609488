// The address holds all of the page's state, so Back, a reload and a pasted link all work.

const OPEN_FILE = ["file", "in", "finding"];
const PLACE = ["repository", "commit", "directory", "only"];

const state = () => new URLSearchParams(location.hash.slice(1));
const without = (keys) => Object.fromEntries(keys.map((key) => [key, null]));

function address(changes, start) {
  for (const [key, value] of Object.entries(changes)) {
    if (value) start.set(key, value);
    else start.delete(key);
  }
  return `#${String(start).replaceAll("%2F", "/")}`;
}

function go(changes) {
  const next = address(changes, state());
  if (next !== (location.hash || "#")) history.pushState(null, "", next);
  render();
}

// A small step, such as a letter typed into a filter, is not worth a press of Back.
function adjust(changes) {
  history.replaceState(null, "", address(changes, state()));
  render();
}

// Followed here, a link keeps each table's order and filter. Copied, it names only the place.
function link(changes, properties, ...children) {
  const place = new URLSearchParams([...state()].filter(([key]) => PLACE.includes(key)));
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  };
  return element("a", { href: address(changes, place), onclick, ...properties }, ...children);
}
