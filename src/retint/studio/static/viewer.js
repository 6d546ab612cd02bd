// A picture to zoom, pan, compare with its original, and point at. Places are [across, down] in 0..1.

import { clamp, fromTemplate, percent, refs } from "./dom.js";

const MARGIN = 20;
const ZOOM_STEP = 1.5;
const MOST_SCALE = 8;
const CLICK_SLACK = 4;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Viewer {
  /** Called when the picture is clicked, with the place. */
  onClick = null;
  /** If set, dragging calls this with the place, and whether the drag starts there, in place of panning. */
  onDrag = null;
  onDragEnd = null;
  onZoom = null;

  #size = [1, 1];
  #zoom = 1;
  #centre = [0.5, 0.5];
  #cursor = [0.5, 0.5];
  #split = 0.5;
  #box = { left: 0, top: 0, width: 0, height: 0 };

  constructor(parent) {
    const ui = (this.ui = refs(parent.appendChild(fromTemplate("viewer"))));
    new ResizeObserver(() => this.#layOut()).observe(ui.viewport);
    ui.zoomIn.onclick = () => this.#zoomBy(ZOOM_STEP);
    ui.zoomOut.onclick = () => this.#zoomBy(1 / ZOOM_STEP);
    ui.fit.onclick = () => this.#zoomBy(0);
    ui.viewport.onpointerdown = (event) => this.#press(event);
    ui.viewport.onkeydown = (event) => this.#key(event);
    ui.viewport.onwheel = (event) => {
      if (!event.ctrlKey && document.documentElement.scrollHeight > innerHeight) return; // the page scrolls
      event.preventDefault();
      this.#zoomBy(Math.exp(-clamp(event.deltaY, -40, 40) / 160), this.#placeOf(event));
    };
    ui.divider.onpointerdown = (event) => this.#pressDivider(event);
    ui.divider.onkeydown = (event) => {
      const step = { ArrowLeft: -0.05, ArrowDown: -0.05, ArrowRight: 0.05, ArrowUp: 0.05, Home: -1, End: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      this.split = this.#split + step;
    };
  }

  /** Start on a picture of this size, fitted to the window. */
  open(width, height, caption) {
    this.#size = [width, height];
    this.ui.caption.textContent = caption;
    this.ui.marks.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.#zoomBy(0);
  }

  /** `layer` is "after", or "before" to get a divider between the two. */
  draw(layer, image) {
    this.ui[layer].replaceWith(Object.assign(image, { className: layer, alt: "" }));
    this.ui[layer] = image;
    this.ui.divider.hidden = this.ui.before.hidden;
    this.#layOut();
  }

  /** How many screen pixels the picture's width covers. */
  get shownWidth() {
    return this.#box.width * devicePixelRatio;
  }

  /** The share of the visible picture that shows the original. */
  set split(share) {
    this.#split = clamp(share, 0, 1);
    this.#layOut();
  }

  /** Move the divider away if it hides the result at this place. */
  reveal([across]) {
    if (this.#box.left + across * this.#box.width < this.ui.divider.offsetLeft + 2 * MARGIN) this.split = 0;
  }

  mark(place) {
    this.ui.spot.hidden = !place;
    if (place) putAt(this.ui.spot, place);
  }

  #layOut() {
    const { viewport, frame, divider, before, after, cursor, zoom } = this.ui;
    const room = [viewport.clientWidth, viewport.clientHeight];
    if (!room[0]) return;
    const fitted = Math.min(...room.map((length, axis) => (length - 2 * MARGIN) / this.#size[axis]));
    this.#zoom = clamp(this.#zoom, 1, Math.max(MOST_SCALE / fitted, 1));
    const [width, height] = this.#size.map((length) => length * fitted * this.#zoom);
    const [left, top] = [width, height].map((length, axis) => {
      const edge = Math.min((room[axis] / 2 - MARGIN) / length, 0.5);
      this.#centre[axis] = clamp(this.#centre[axis], edge, 1 - edge);
      return room[axis] / 2 - this.#centre[axis] * length;
    });
    this.#box = { left, top, width, height };
    setPixels(frame, this.#box);
    putAt(cursor, this.#cursor);
    viewport.classList.toggle("zoomed", this.#zoom > 1);
    viewport.classList.toggle("pointing", Boolean(this.onClick));
    zoom.textContent = percent(fitted * this.#zoom);

    const [from, to] = this.#visible();
    const at = from + this.#split * (to - from);
    const upper = Math.max(top, 0);
    setPixels(divider, { left: at, top: upper, height: Math.min(top + height, room[1]) - upper });
    const atEdge = this.#split % 1 === 0;
    const share = 100 * (atEdge ? this.#split : (at - left) / width);
    before.style.clipPath = `inset(0 ${100 - share}% 0 0)`;
    after.style.clipPath = before.hidden ? "" : `inset(0 0 0 ${share}%)`;
    divider.classList.toggle("at-edge", atEdge);
    divider.ariaValueNow = Math.round(this.#split * 100);
  }

  #visible() {
    const { left, width } = this.#box;
    return [Math.max(left, MARGIN), Math.min(left + width, this.ui.viewport.clientWidth - MARGIN)];
  }

  #splitAt(clientX) {
    const [from, to] = this.#visible();
    this.split = (clientX - this.ui.viewport.getBoundingClientRect().left - from) / (to - from);
  }

  /** The place `around` stays where it is on the screen. */
  #zoomBy(factor, around = this.#centre) {
    const [earlier, centre, fixed] = [this.#zoom, [...this.#centre], [...around]];
    this.#zoom *= factor;
    this.#zoom ||= 1;
    this.#layOut();
    this.#centre = fixed.map((place, axis) => place + ((centre[axis] - place) * earlier) / this.#zoom);
    this.#layOut();
    this.onZoom?.();
  }

  #placeOf({ clientX, clientY }) {
    const { left, top, width, height } = this.ui.frame.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map((share) => clamp(share, 0, 1));
  }

  #press(down) {
    if (down.button === 2 || !down.isPrimary) return;
    const acts = down.button === 0 && !down.shiftKey && down.target === this.ui.frame;
    if (acts && this.onDrag) {
      this.onDrag(this.#placeOf(down), true);
      return follow(down, (moved) => this.onDrag(this.#placeOf(moved), false), this.onDragEnd);
    }
    const start = [...this.#centre];
    let panned = false;
    const pan = ({ clientX, clientY }) => {
      const [right, lower] = [clientX - down.clientX, clientY - down.clientY];
      panned ||= Math.hypot(right, lower) > CLICK_SLACK;
      this.#centre = [start[0] - right / this.#box.width, start[1] - lower / this.#box.height];
      this.#layOut();
    };
    follow(down, pan, () => acts && !panned && this.onClick?.(this.#placeOf(down)));
  }

  /** A drag moves the divider, and a click reaches the picture beneath it. */
  #pressDivider(down) {
    if (down.button !== 0) return;
    let dragged = false;
    const drag = ({ clientX }) => {
      dragged ||= Math.abs(clientX - down.clientX) > CLICK_SLACK;
      if (dragged) this.#splitAt(clientX);
    };
    follow(down, drag, () => {
      if (dragged || !this.onClick) return;
      this.split = 0;
      this.onClick(this.#placeOf(down));
    });
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP, 0: 0 }[event.key];
    if (event.key in ARROWS) {
      const step = (event.shiftKey ? 0.1 : 0.02) / this.#zoom;
      this.#cursor = this.#cursor.map((share, axis) => clamp(share + ARROWS[event.key][axis] * step, 0, 1));
      this.#centre = [...this.#cursor];
      this.#layOut();
    } else if (factor !== undefined) this.#zoomBy(factor, this.#cursor);
    else if (event.key === "Enter" || event.key === " ") this.onClick?.(this.#cursor);
    else return;
    event.preventDefault();
  }
}

/** Follow the pointer that went down until it is let go. */
function follow(down, onMove, onEnd) {
  const node = down.currentTarget;
  node.setPointerCapture(down.pointerId);
  node.onpointermove = (moved) => moved.pointerId === down.pointerId && onMove(moved);
  node.onlostpointercapture = () => {
    node.onpointermove = node.onlostpointercapture = null;
    onEnd?.();
  };
}

function setPixels(node, lengths) {
  for (const [name, length] of Object.entries(lengths)) node.style[name] = `${length}px`;
}

function putAt(node, [across, down]) {
  Object.assign(node.style, { left: `${across * 100}%`, top: `${down * 100}%` });
}
