// The map: a treemap in which area is lines, for the tiles and for the colours within them.

// The map is laid out in pixels for a phone, a desktop or paper, and then stretches to its place.
const narrowScreen = matchMedia("screen and (max-width: 700px)");
const screenWidth = () => (narrowScreen.matches ? 330 : 1100);
const mapSize = () => ({ x: 0, y: 0, width: isPrinting ? 690 : screenWidth(), height: 420 });
const HEADER = 24;
const SMALLEST_TILE = 2600;
const SMALLEST_OPENED = { width: 150, height: 110 };

// Squarified, as by Bruls, Huizing and van Wijk: fill the shorter side with a row of tiles for as
// long as that brings them nearer to squares. The tiles come with their areas, the largest first.
function squarify(tiles, box) {
  if (!tiles.length) return [];
  const isWide = box.width >= box.height;
  const side = isWide ? box.height : box.width;
  const depthOf = (row) => sum(row, ({ area }) => area) / side;
  const worst = (row) =>
    Math.max(...row.map(({ area }) => Math.abs(Math.log(area / depthOf(row) ** 2))));
  let length = 1;
  while (
    length < tiles.length &&
    worst(tiles.slice(0, length + 1)) <= worst(tiles.slice(0, length))
  )
    length++;
  const depth = depthOf(tiles.slice(0, length));
  let offset = 0;
  const row = tiles.slice(0, length).map((tile) => {
    const [start, extent] = [offset, tile.area / depth];
    offset += extent;
    return isWide
      ? { ...tile, x: box.x, y: box.y + start, width: depth, height: extent }
      : { ...tile, x: box.x + start, y: box.y, width: extent, height: depth };
  });
  const rest = isWide
    ? { ...box, x: box.x + depth, width: box.width - depth }
    : { ...box, y: box.y + depth, height: box.height - depth };
  return [...row, ...squarify(tiles.slice(length), rest)];
}

// Nodes too small to point at share one tile.
function layOut(nodes, box) {
  const perLine = (box.width * box.height) / sum(nodes, ({ lines }) => scored(lines));
  const sized = (node) => ({ ...node, area: scored(node.lines) * perLine });
  const tiles = nodes
    .map(sized)
    .filter(({ area }) => area)
    .sort((a, b) => b.area - a.area);
  const small = tiles.filter(({ area }) => area < SMALLEST_TILE);
  if (small.length < 2) return squarify(tiles, box);
  const name = `${number(small.length)} smaller`;
  return squarify(
    [
      ...tiles.slice(0, -small.length),
      sized({ name, path: name, lines: total(small), isRest: true }),
    ],
    box,
  );
}

// A directory shows what it holds if there is room to tell most of that apart.
function innerPlots(tile) {
  if (!tile.children || tile.width < SMALLEST_OPENED.width || tile.height < SMALLEST_OPENED.height)
    return null;
  const box = { x: 0, y: 0, width: tile.width, height: tile.height - HEADER };
  const tiles = layOut(tile.children(), box);
  return tiles.some(({ isRest, area }) => isRest && area > tile.area / 2)
    ? null
    : plots(tiles, box);
}

function plots(tiles, box) {
  return tiles.map((tile) => {
    const style = {
      left: `${(100 * tile.x) / box.width}%`,
      top: `${(100 * tile.y) / box.height}%`,
      width: `${(100 * tile.width) / box.width}%`,
      height: `${(100 * tile.height) / box.height}%`,
    };
    const inside = innerPlots(tile);
    return element(
      "div",
      { class: inside ? "plot opened" : "plot", style },
      tileLabel(tile, !inside),
      inside && element("div", { class: "inside" }, ...inside),
    );
  });
}

function tileLabel({ name, path, lines, to }, isFilled) {
  const shares = ["inferred", "declared"].map(
    (kind) => `${percent(lines[kind] / scored(lines))} ${kind}`,
  );
  const properties = {
    class: "label",
    title: [path, count(scored(lines), "scored line"), ...shares].join("\n"),
  };
  const content = [
    isFilled && bar(SCORED_KINDS.map((kind) => [kind, lines[kind]])),
    element("span", { class: "name" }, name),
    found(lines) > 0 && element("span", { class: "share" }, percent(foundShare(lines))),
  ];
  return to ? link(to, properties, ...content) : element("div", properties, ...content);
}

function showMap(selection) {
  const lines = total(selection.files);
  const nodes = () => tree(selection, (file) => scored(file.lines));
  showSection("map", scored(lines) > 0, () => [
    kindLegend(lines),
    element("div", { class: "map" }, ...plots(layOut(nodes(), mapSize()), mapSize())),
  ]);
}
