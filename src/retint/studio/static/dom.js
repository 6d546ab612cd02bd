// Making and finding elements. Text only ever goes in as text.

export function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svgElement(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export const icon = (name) => svgElement("svg", {}, svgElement("use", { href: `icons.svg#${name}` }));

export const fromTemplate = (id) => document.importNode(document.getElementById(id).content.firstElementChild, true);

/** The elements below `root`, by their data-ref. */
export const refs = (root) =>
  Object.fromEntries([...root.querySelectorAll("[data-ref]")].map((node) => [node.dataset.ref, node]));

export function colored(node, color) {
  node.style.setProperty("--color", color);
  return node;
}

/** "#rrggbb" from three numbers up to 255. */
export const hex = (channels) =>
  `#${channels.map((value) => Math.round(value).toString(16).padStart(2, "0")).join("")}`;

export const percent = (share) => `${Math.round(share * 100)}%`;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Set a text only if it differs, or a screen reader would announce it again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** A few names, and how many more there are. */
export function listed(names, most = 6) {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

/** Keep one child of `list` for each file. `make` is called only for new ones. */
export function showEach(list, nodes, files, make) {
  const ids = new Set(files.map((file) => file.id));
  for (const [id, node] of nodes) if (!ids.has(id) && nodes.delete(id)) node.remove();
  for (const file of files) if (!nodes.has(file.id)) nodes.set(file.id, list.appendChild(make(file)));
}

/** A line of text over a progress bar. */
export class Meter {
  constructor(parent) {
    this.text = element("p", { role: "status" });
    this.bar = element("div", { class: "meter", role: "progressbar", "aria-label": "Progress" });
    parent.append(this.text, this.bar);
  }

  show({ task, done, total, unit }) {
    setText(this.text, unit ? `${task}: ${done} of ${total} ${unit}` : task);
    const share = total > 1 ? done / total : null;
    this.bar.ariaValueNow = share === null ? null : Math.round(share * 100);
    this.bar.style.setProperty("--done", percent(share));
  }
}
