// The tools that mark the open photo: hints on one that is colorized, and objects to recolour on one in colour.

import { call, query } from "./api.js";
import { colored, element, setText } from "./dom.js";
import { markAt, newMark, outlineShapes, shapesOf } from "./marks.js";
import { Picker } from "./picker.js";
import { showError } from "./toasts.js";
import { editsOf, keepChange, send, tryChange } from "./workspace.js";

const ADVICE = {
  stroke: {
    point: "Click a spot that looks wrong, then choose its colour.",
    brush: "Choose a colour, then paint inside an object. It spreads to the edges.",
    erase: "Click a hint, or drag across it, to remove it.",
  },
  recoloring: {
    point: "Click an object to see its outline, then choose its new colour.",
    erase: "Click an object's dot to give it its own colour back.",
  },
};
const STOCK_COLORS = ["#b3261e", "#e0a526", "#2f6b3c", "#1f3a68", "#6a3d8a"];
const SLACK_PIXELS = 6;

export class Hints {
  #photo = null;
  /** The kind of mark that a click makes. */
  #kind = "stroke";
  #tool = "point";
  #color = "#b5523b";
  /** The chosen place. With the point tool, a chosen colour goes there. */
  #spot = null;
  #outlines = [];
  #drawn = null;
  /** The change that a drag has made so far. It is kept, as one step to undo, when the drag ends. */
  #drag = null;

  constructor(ui, viewer) {
    Object.assign(this, { ui, viewer, picker: new Picker(ui.picker) });
    ui.tool.onchange = (event) => this.#take(event.target.value);
    ui.color.onclick = () => (this.picker.isOpen ? this.picker.leave() : this.#openPicker());
    ui.again.onclick = () => this.choose(this.#color);
    for (const direction of ["undo", "redo"]) ui[direction].onclick = () => this.#step(direction);
    ui.clear.onclick = () => {
      this.picker.cancel();
      keepChange([this.#photo], { remove: this.marks.map((mark) => mark.id) });
    };
    ui.showMarks.onchange = () => this.show(this.#photo);
    viewer.onClick = (place) => this.#click(place);
    viewer.onDragEnd = () => this.#endDrag();
    addEventListener("keydown", (event) => this.#key(event));
  }

  get marks() {
    const isRecoloring = (kind) => kind === "recoloring";
    return editsOf(this.#photo).marks.filter((mark) => isRecoloring(mark.kind) === isRecoloring(this.#kind));
  }

  open(photo, kind) {
    [this.#photo, this.#kind, this.#drawn] = [photo, kind, null];
    this.ui.brush.hidden = kind === "recoloring";
    this.#take(this.#tool in ADVICE[kind] ? this.#tool : "point");
  }

  close() {
    this.picker.leave();
    this.#photo = this.#spot = null;
  }

  /** Follow the state. `photo` is its latest description. */
  show(photo) {
    if (photo?.id !== this.#photo?.id || !photo) return;
    const { ui, marks } = this;
    this.#photo = photo;
    const shown = ui.showMarks.checked ? marks : [];
    const drawing = JSON.stringify([this.#outlines, shown]);
    if (drawing !== this.#drawn) {
      this.viewer.ui.marks.replaceChildren(...outlineShapes(this.#outlines, photo), ...shapesOf(shown, photo));
    }
    this.#drawn = drawing;
    ui.undo.disabled = !photo.can_undo && !("saving" in document.body.dataset);
    ui.redo.disabled = !photo.can_redo;
    ui.clear.disabled = ui.saveHints.disabled = !marks.length;
    colored(ui.marking, this.#color);
  }

  choose(color) {
    this.picker.cancel();
    this.#color = color;
    const change = this.#coloring(color);
    if (change) keepChange([this.#photo], change);
    this.show(this.#photo);
  }

  #openPicker() {
    const { ui } = this;
    const photo = this.#photo;
    const end = () => {
      ui.color.ariaExpanded = false;
      ui.color.focus({ preventScroll: true });
    };
    ui.color.ariaExpanded = true;
    this.picker.open(this.#color, {
      onTry: (color) => tryChange(photo, this.#coloring(color)),
      onUse: (color) => {
        end();
        this.choose(color);
      },
      onCancel: () => {
        end();
        tryChange(photo, null);
      },
    });
  }

  /** The change that gives the chosen spot this colour, or null if none is chosen. */
  #coloring(color) {
    if (this.#tool !== "point" || !this.#spot) return null;
    this.viewer.reveal(this.#spot);
    this.#outlines = []; // it would hide the edge, where the result is judged
    return { put: [{ ...(this.#dotAt(this.#spot) ?? newMark(this.#kind, color, this.#spot)), color }] };
  }

  #take(tool) {
    const { ui, viewer } = this;
    this.picker.leave();
    this.#tool = tool;
    ui.tool.querySelector(`[value=${tool}]`).checked = true;
    ui.sizing.hidden = tool !== "brush";
    ui.choosing.hidden = tool === "erase";
    viewer.onDrag = tool === "point" ? null : (place) => this.#dragTo(place);
    this.#select(null);
    if (tool !== "point") viewer.split = 0;
  }

  #click(place) {
    if (!this.#photo) return;
    this.picker.leave();
    if (this.#tool === "point") return this.#select([...(this.#dotAt(place)?.points[0] ?? place)]);
    this.#dragTo(place);
    this.#endDrag();
  }

  #dragTo(place) {
    this.picker.leave();
    const point = place.map((share) => Number(share.toFixed(4)));
    if (this.#tool === "erase") {
      const found = this.#markAt(point);
      if (found) this.#drag = { remove: [...(this.#drag?.remove ?? []), found.id] };
    } else if (this.#drag) {
      const [stroke] = this.#drag.put;
      this.#drag = { put: [{ ...stroke, points: [...stroke.points, point] }] };
    } else {
      this.#select(point);
      this.#drag = { put: [newMark("stroke", this.#color, point, this.ui.size.valueAsNumber)] };
    }
    this.viewer.reveal(point);
    tryChange(this.#photo, this.#drag);
  }

  #endDrag() {
    if (this.#drag) keepChange([this.#photo], this.#drag);
    this.#drag = null;
  }

  #markAt(place) {
    return markAt(this.marks, this.#photo, place, (SLACK_PIXELS * devicePixelRatio) / this.viewer.shownWidth);
  }

  #dotAt(place) {
    const found = this.#markAt(place);
    return found?.points?.length === 1 ? found : undefined;
  }

  async #select(place) {
    const { ui } = this;
    [this.#spot, this.#outlines] = [place, []];
    this.viewer.mark(this.#tool === "point" && place);
    ui.suggested.hidden = true;
    ui.again.hidden = !(this.#tool === "point" && place);
    this.show(this.#photo);
    const isObject = this.#kind === "recoloring";
    setText(ui.toolAdvice, place && isObject ? "Finding the object's outline…" : ADVICE[this.#kind][this.#tool]);
    if (!place) return;
    const route = `photos/${this.#photo.id}/${isObject ? "outline" : "suggestions"}`;
    const answer = await call("POST", `${route}?${query({ across: place[0], down: place[1] })}`).catch(showError);
    if (place !== this.#spot) return;
    setText(ui.toolAdvice, ADVICE[this.#kind][this.#tool]);
    if (!Array.isArray(answer)) return isObject && this.#select(null);
    if (isObject && !this.#dotAt(place)) this.#outlines = answer;
    const swatch = (color) =>
      colored(
        element("button", { "aria-label": `Use ${color}`, title: color, onclick: () => this.choose(color) }),
        color,
      );
    ui.suggestions.replaceChildren(...(isObject ? STOCK_COLORS : answer).map(swatch));
    setText(ui.suggestedTitle, isObject ? "Or one of these" : "Suggested for this spot");
    ui.suggested.hidden = false;
    this.show(this.#photo);
  }

  async #step(direction) {
    this.picker.cancel();
    await send("POST", `edits/${this.#photo.id}/${direction}`).catch(showError);
  }

  #key(event) {
    if (!this.#photo || !this.ui.marking.checkVisibility() || document.querySelector("dialog[open]")) return;
    const key = event.key.toLowerCase();
    if (key === "escape") return this.picker.isOpen ? this.picker.cancel() : this.#select(null);
    if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || event.target.type === "text") return;
    event.preventDefault();
    this.#step(key === "y" || event.shiftKey ? "redo" : "undo");
  }
}
