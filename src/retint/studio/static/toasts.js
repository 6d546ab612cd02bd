// Messages and questions. They float at the foot of the window, so that none can lie out of sight.

import { element, icon } from "./dom.js";

const NOTE_MS = 8000;
const shelf = document.getElementById("toasts");

export class Toast {
  /** `kind` is "error", "notice", "note" or "question". `actions` maps each button's label to its function. */
  constructor(kind, lines, { actions = {}, onClose = () => this.close(), closeLabel = "Dismiss" } = {}) {
    this.text = element("div", { class: "text" });
    this.actions = element("div", { class: "row" });
    const close = element(
      "button",
      { class: "quiet icon", "aria-label": closeLabel, title: closeLabel },
      icon("close"),
    );
    close.onclick = onClose;
    // A cross could be taken for "hide", and the work of minutes would be lost.
    if (kind === "progress") Object.assign(close, { className: "quiet", textContent: "Cancel" });
    this.node = element("div", { class: `toast ${kind}`, role: kind === "error" ? "alert" : "status" });
    this.node.append(this.text, close, this.actions);
    this.offer(actions);
    lines.forEach((line) => this.add(line));
    shelf.prepend(this.node);
    if (kind === "note") setTimeout(() => this.close(), NOTE_MS);
  }

  add(line) {
    if (![...this.text.children].some((each) => each.textContent === line)) this.text.append(element("p", {}, line));
  }

  offer(actions) {
    const buttons = Object.entries(actions).map(([label, onclick]) => element("button", { onclick }, label));
    this.actions.replaceChildren(...buttons);
  }

  close() {
    this.node.remove();
  }
}

const latest = {};

/** Lines of one kind gather in one toast, so that a folder of bad files does not fill the window. */
export function show(kind, ...lines) {
  if (!lines.length) return;
  if (kind === "note" || !latest[kind]?.node.isConnected) {
    latest[kind]?.close();
    latest[kind] = new Toast(kind, []);
  }
  lines.forEach((line) => latest[kind].add(line));
}

/** The banner speaks for a studio that has stopped. */
export const showError = (error) => error.offline || show("error", error.message);

export const clearErrors = () => latest.error?.close();
