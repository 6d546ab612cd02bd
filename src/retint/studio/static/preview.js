// A photo and its result in a viewer. The result follows the settings: quickly at first, and sharply once they rest.

import { oneAtATime, picture } from "./api.js";
import { showError } from "./toasts.js";
import { Viewer } from "./viewer.js";

const SETTLE_MS = 350;
const LEAST_GAIN = 1.15; // how much more of the screen a sharp preview must fill to be worth fetching

export class Preview {
  #photo = null;
  #shown = null;
  #sharpFor = null;
  #hasSharpBefore = false;
  #opening = 0;
  #settling;

  /** `settings(photo)` gives what the result depends on, and `fetch(photo, settings, sharp)` its image. */
  constructor(stage, { settings, fetch }) {
    Object.assign(this, { stage, settings, fetch });
    this.viewer = new Viewer(stage.node);
    this.viewer.onZoom = () => this.#sharpenSoon();
  }

  /** Resolves to a function that shows the photo. */
  async load(photo) {
    this.#opening++;
    const settings = this.settings(photo);
    const [before, after] = await Promise.all([
      picture("GET", `uploads/${photo.id}/preview`),
      this.fetch(photo, settings, false),
    ]);
    return () => {
      const { viewer } = this;
      [this.#photo, this.#shown, this.#sharpFor, this.#hasSharpBefore] = [photo, JSON.stringify(settings), null, false];
      viewer.open(photo.width, photo.height, `${photo.name}  ·  ${photo.width} × ${photo.height}`);
      viewer.draw("before", before);
      viewer.draw("after", after);
      viewer.split = 0.5;
      this.update();
    };
  }

  /** Catch up with the settings, if they have changed. */
  update() {
    if (!this.stage.ready || this.#wanted === this.#shown) return;
    this.stage.node.ariaBusy = true;
    this.#render().then(() => (this.stage.node.ariaBusy = false));
  }

  get #wanted() {
    return JSON.stringify(this.settings(this.#photo));
  }

  #render = oneAtATime(() =>
    this.#whileShown(async (isStillShown) => {
      const wanted = this.#wanted;
      if (wanted === this.#shown) return;
      const after = await this.fetch(this.#photo, JSON.parse(wanted), false);
      if (!isStillShown()) return;
      this.viewer.draw("after", after);
      [this.#shown, this.#sharpFor] = [wanted, null];
      this.#sharpenSoon();
      this.update(); // the settings may have gone back meanwhile to those that were shown
    }),
  );

  #sharpenSoon() {
    clearTimeout(this.#settling);
    this.#settling = setTimeout(this.#sharpen, SETTLE_MS);
  }

  #sharpen = oneAtATime(() =>
    this.#whileShown(async (isStillShown) => {
      const { viewer } = this;
      const [photo, wanted] = [this.#photo, this.#wanted];
      const useful = Math.min(viewer.shownWidth, photo.width);
      if (wanted === this.#sharpFor || useful < LEAST_GAIN * viewer.ui.after.naturalWidth) return;
      const [before, after] = await Promise.all([
        !this.#hasSharpBefore && picture("GET", `uploads/${photo.id}/preview?sharp=true`),
        this.fetch(photo, JSON.parse(wanted), true),
      ]);
      if (!isStillShown() || wanted !== this.#wanted) return;
      if (before) viewer.draw("before", before);
      viewer.draw("after", after);
      [this.#hasSharpBefore, this.#sharpFor] = [true, wanted];
    }),
  );

  /** Run `task` for the result on the stage. It can ask whether that is still the one there. */
  async #whileShown(task) {
    if (!this.stage.ready) return;
    const opening = this.#opening;
    const isStillShown = () => this.stage.ready && opening === this.#opening;
    await task(isStillShown).catch((error) => isStillShown() && showError(error));
  }
}
