// One photo's strokes ({ color, size, points }): their history, their look, and which one lies at a place.

import { clamp, svgElement } from "./dom.js";

export class Strokes {
  #future = [];
  #past;

  constructor(photo) {
    this.photo = photo;
    photo.strokes ??= [];
    this.#past = photo.strokes.map((_, count) => photo.strokes.slice(0, count)); // undo outlives a reload
  }

  get all() {
    return this.photo.strokes;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** With `amend`, the change joins the previous one as one step to undo. */
  set(strokes, amend = false) {
    if (!amend) this.#past.push(this.all);
    this.#future = [];
    this.photo.strokes = strokes;
  }

  undo() {
    this.#move(this.#past, this.#future);
  }

  redo() {
    this.#move(this.#future, this.#past);
  }

  #move(from, to) {
    if (!from.length) return;
    to.push(this.all);
    this.photo.strokes = from.pop();
  }

  /** The topmost stroke within `slack` (a share of the photo's width) of a place. */
  at(place, slack) {
    const [x, y] = this.#inPixels(place);
    return this.all.findLast((stroke) => {
      const points = stroke.points.map((point) => this.#inPixels(point));
      return points.some(([x1, y1], index) => {
        const [dx, dy] = (points[index + 1] ?? [x1, y1]).map((end, axis) => end - [x1, y1][axis]);
        const along = clamp(((x - x1) * dx + (y - y1) * dy) / (dx * dx + dy * dy || 1), 0, 1);
        const distance = Math.hypot(x1 + along * dx - x, y1 + along * dy - y);
        return distance < this.#width(stroke) / 2 + slack * this.photo.width;
      });
    });
  }

  /** SVG lines, each with a white rim that sets it off from the colour that it spreads. */
  shapes() {
    return this.all.flatMap((stroke) => {
      const points = [stroke.points[0], ...stroke.points].map((point) => this.#inPixels(point)).join(" ");
      const line = (color, size) =>
        svgElement("polyline", { points, stroke: color, "stroke-width": this.#width({ size }) });
      return [line("#fff", stroke.size + 0.004), line(stroke.color, stroke.size)];
    });
  }

  #inPixels([across, down]) {
    return [across * this.photo.width, down * this.photo.height];
  }

  #width({ size }) {
    return size * Math.max(this.photo.width, this.photo.height);
  }
}
