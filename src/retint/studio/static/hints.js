// The tools for hints: point, brush and eraser, with the colour to use and suggestions for it.

import { colored, element } from "./dom.js";
import { Strokes } from "./strokes.js";
import { keepWork } from "./work.js";

const ADVICE = {
  point: "Click a spot that looks wrong, then choose its colour.",
  brush: "Choose a colour, then paint inside an object. It spreads to the edges.",
  erase: "Click a hint, or drag across it, to remove it.",
};
const POINT_SIZE = 0.012;
const SLACK_PIXELS = 6;

export class Hints {
  #histories = new WeakMap();
  #strokes = null;
  #tool;
  /** The place that the suggestions are for. With the point tool, a chosen colour goes there. */
  #spot = null;
  /** Whether a drag, or a stay in the colour picker, has made its one step to undo. */
  #amending = false;

  constructor(ui, viewer, { onChange, suggest }) {
    Object.assign(this, { ui, viewer, onChange, suggest });
    ui.tool.onchange = (event) => this.#take(event.target.value);
    ui.color.oninput = () => this.#recolor();
    ui.color.onchange = viewer.onDragEnd = () => this.#finish();
    ui.undo.onclick = () => this.#step(() => this.#strokes.undo());
    ui.redo.onclick = () => this.#step(() => this.#strokes.redo());
    ui.clear.onclick = () => this.#step(() => this.#strokes.set([]));
    ui.showHints.onchange = () => this.#show();
    viewer.onClick = (place) => this.#click(place);
    addEventListener("keydown", (event) => this.#key(event));
    this.#take(ui.tool.querySelector(":checked").value);
  }

  open(photo) {
    if (!this.#histories.has(photo)) this.#histories.set(photo, new Strokes(photo));
    this.#strokes = this.#histories.get(photo);
    this.#select(null);
    this.#show();
  }

  choose(color) {
    this.ui.color.value = color;
    this.#recolor();
    this.#finish();
  }

  #take(tool) {
    this.#tool = tool;
    this.ui.toolAdvice.textContent = ADVICE[tool];
    this.ui.sizing.hidden = tool !== "brush";
    this.viewer.onDrag = tool === "point" ? null : (place, starts) => this[tool](place, starts);
    this.#select(null);
    if (tool !== "point") this.viewer.split = 0;
  }

  #click(place) {
    if (this.#tool === "point") return this.#select(this.#dotAt(place)?.points[0] ?? place);
    this[this.#tool](place, true);
    this.#finish();
  }

  brush(place, starts) {
    const { all } = this.#strokes;
    const point = place.map((share) => Number(share.toFixed(4)));
    this.viewer.reveal(point);
    if (starts) {
      this.#select(point);
      this.#change([
        ...all,
        { color: this.ui.color.value, size: this.ui.size.valueAsNumber, points: [point] },
      ]);
    } else if (this.#amending) {
      this.#change(all.with(-1, { ...all.at(-1), points: [...all.at(-1).points, point] }));
    }
  }

  erase(place) {
    const found = this.#strokeAt(place);
    if (found) this.#change(this.#strokes.all.filter((stroke) => stroke !== found));
  }

  #recolor() {
    if (this.#tool !== "point" || !this.#spot) return;
    const earlier = this.#dotAt(this.#spot);
    const dot = { color: this.ui.color.value, size: POINT_SIZE, points: [this.#spot] };
    this.viewer.reveal(this.#spot);
    this.#change([...this.#strokes.all.filter((stroke) => stroke !== earlier), dot]);
  }

  #strokeAt(place) {
    return this.#strokes.at(place, (SLACK_PIXELS * devicePixelRatio) / this.viewer.shownWidth);
  }

  #dotAt(place) {
    const found = this.#strokeAt(place);
    return found?.points.length === 1 ? found : undefined;
  }

  async #select(place) {
    this.#spot = place;
    this.viewer.mark(this.#tool === "point" && place);
    const colors = place ? await this.suggest(place).catch(() => []) : [];
    if (place !== this.#spot) return;
    const swatch = (color) =>
      colored(
        element("button", { "aria-label": `Use ${color}`, title: color, onclick: () => this.choose(color) }),
        color,
      );
    this.ui.suggestions.replaceChildren(...colors.map(swatch));
    this.ui.suggested.hidden = !colors.length;
  }

  #change(strokes) {
    this.#strokes.set(strokes, this.#amending);
    this.#amending = true;
    this.#show();
    this.onChange();
  }

  #finish() {
    this.#amending = false;
    keepWork();
  }

  #step(action) {
    action();
    this.#show();
    this.onChange();
    this.#finish();
  }

  #show() {
    const { ui } = this;
    const strokes = this.#strokes;
    this.viewer.ui.marks.replaceChildren(...(ui.showHints.checked ? strokes.shapes() : []));
    ui.undo.disabled = !strokes.canUndo;
    ui.redo.disabled = !strokes.canRedo;
    ui.clear.disabled = ui.saveHints.disabled = !strokes.all.length;
  }

  #key(event) {
    if (this.ui.tools.disabled || !this.ui.tools.checkVisibility() || document.querySelector("dialog[open]"))
      return;
    const key = event.key.toLowerCase();
    if (key === "escape") this.#select(null);
    if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key)) return;
    event.preventDefault();
    (key === "y" || event.shiftKey ? this.ui.redo : this.ui.undo).click();
  }
}
