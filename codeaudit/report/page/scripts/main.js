// Draw the page for its address, and again whenever that changes.

// Each part is drawn for the place that is selected, and for these further keys of the address.
const PARTS = new Map([
  [showPlace, []],
  [showMissing, ["file", "in"]],
  [showTiles, []],
  [showRepositories, tableKeys("repositories")],
  [showCommits, tableKeys("commits")],
  [showQueue, tableKeys("queue")],
  [showMap, []],
  [showTrend, ["trend"]],
  [showAgents, []],
  [showArrival, []],
  [showBreakdown, [...tableKeys("breakdown"), "view", "filter"]],
  [showFile, ["file", "in"]],
  [showStop, OPEN_FILE],
]);
const drawnFor = new Map();
let selection;

function isOutdated(part, keys) {
  const values = JSON.stringify([...PLACE, ...keys].map((key) => state().get(key)));
  return drawnFor.get(part) !== values && drawnFor.set(part, values);
}

function render() {
  const focused = document.activeElement;
  const section = focused.closest("section");
  const wasReading = byId("source").open;
  if (isOutdated(select, [])) selection = select();
  for (const [part, keys] of PARTS) if (isOutdated(part, keys)) part(selection);
  if (!focused.isConnected) refocus(focused, section);
  else if (wasReading && !byId("source").open && !document.activeElement.closest("main"))
    focusOn(byId("title"));
}

// The focus goes to the control that replaced its own, or else to the nearest heading that is left.
function refocus(lost, section) {
  if (byId("source").open) return focusOn(byId("code"));
  if (!section || section.hidden) return focusOn(byId("title"));
  const twin = [...section.querySelectorAll("[data-focus]")].find(
    (own) => own.dataset.focus === lost.dataset.focus,
  );
  return focusOn(twin ?? section.querySelector("h2"));
}

function focusOn(node) {
  if (node.tabIndex < 0) node.tabIndex = -1;
  node.focus();
}

function redraw(...parts) {
  for (const part of parts) drawnFor.delete(part);
  render();
}

function setPrinting(value) {
  if (isPrinting === value) return;
  isPrinting = value;
  redraw(showRepositories, showCommits, showQueue, showMap);
}

const closeFile = () => go(without(OPEN_FILE));

addEventListener("hashchange", render);
addEventListener("popstate", render);
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("print").onchange = ({ matches }) => setPrinting(matches);
narrowScreen.onchange = () => redraw(showMap, showTrend);
byId("filter").oninput = ({ target }) => adjust({ filter: target.value, "breakdown-rows": null });
byId("close").onclick = closeFile;
byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
byId("source").oncancel = (event) => {
  event.preventDefault();
  closeFile();
};
// A browser may close a dialog without asking, as on a second Escape.
byId("source").onclose = ({ target }) => !target.open && stops.length && closeFile();
byId("source").onkeydown = ({ key, ctrlKey, metaKey, altKey }) => {
  if (!ctrlKey && !metaKey && !altKey && (key === "n" || key === "p")) step(key === "n" ? 1 : -1);
};
render();
