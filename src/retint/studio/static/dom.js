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

export const fromTemplate = (id) =>
  document.importNode(document.getElementById(id).content.firstElementChild, true);

/** The elements below `root`, by their data-ref. */
export const refs = (root) =>
  Object.fromEntries([...root.querySelectorAll("[data-ref]")].map((node) => [node.dataset.ref, node]));

export function colored(node, color) {
  node.style.setProperty("--color", color);
  return node;
}

export const percent = (share) => `${Math.round(share * 100)}%`;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Set a slider and the percentage in its label. */
export function showSlider(input, share) {
  input.value = share;
  input.setAttribute("aria-valuetext", (input.previousElementSibling.textContent = percent(share)));
}

/** A place for errors and notices, which screen readers announce. */
export class Messages {
  constructor(parent) {
    this.node = parent.appendChild(element("div", { class: "messages", role: "alert" }));
  }

  add(kind, text) {
    this.node.append(element("p", { class: kind }, text));
  }

  show(kind, texts) {
    this.clear();
    for (const text of texts) this.add(kind, text);
  }

  clear() {
    this.node.replaceChildren();
  }
}
