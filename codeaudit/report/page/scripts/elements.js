// Building the page. Strings become text nodes: nothing from a repository is parsed as markup.

const byId = (id) => document.getElementById(id);

// The security policy allows no style attributes, so a style is set through its object.
function dress(node, { style = {}, ...properties }, children) {
  for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  for (const [name, value] of Object.entries(properties)) {
    if (typeof value === "function") node[name] = value;
    else if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  return fill(node, children);
}

// Children that are empty or false are left out, so that each can stand behind a condition.
function fill(node, children) {
  node.replaceChildren();
  for (const child of children) if (child) node.append(child);
  return node;
}

const element = (tag, properties, ...children) =>
  dress(document.createElement(tag), properties, children);
const drawing = (tag, properties, ...children) =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

const tag = (text, kind = "") => element("span", { class: `tag ${kind}` }, text);
const hint = (text) => element("p", { class: "hint" }, text);

// Colour that carries meaning is drawn, since a printer leaves backgrounds out.
const swatch = (colour) =>
  drawing(
    "svg",
    { class: `swatch ${colour}`, "aria-hidden": true },
    drawing("rect", { width: "100%", height: "100%", rx: 3 }),
  );

const legend = (series) =>
  element(
    "ul",
    { class: "legend" },
    ...series.map(({ colour, title }) => element("li", {}, swatch(colour), title)),
  );

// The parts are pairs of a colour and an amount. The bar is full when they add up to `whole`.
function bar(parts, whole = sum(parts, ([, amount]) => amount)) {
  let start = 0;
  const rects = parts
    .filter(([, amount]) => amount)
    .map(([colour, amount]) => {
      const [x, width] = [start, (100 * amount) / whole];
      start += width;
      return drawing("rect", { class: colour, x: `${x}%`, width: `${width}%`, height: "100%" });
    });
  return drawing("svg", { class: "bar", "aria-hidden": true }, ...rects);
}

// A long path breaks after its slashes.
const breakable = (path) => path.split(/(?<=\/)/).flatMap((piece) => [piece, element("wbr", {})]);

// Buttons of which one is pressed. The first is the default, and is left out of the address.
function choice(key, names, alsoChanges = {}) {
  const chosen = names.find((name) => name.toLowerCase() === state().get(key)) ?? names[0];
  const buttons = names.map((name, at) =>
    element(
      "button",
      {
        "aria-pressed": name === chosen,
        "data-focus": name,
        onclick: () => go({ [key]: at && name.toLowerCase(), ...alsoChanges }),
      },
      name,
    ),
  );
  return { chosen, buttons: names.length > 1 ? buttons : [] };
}
