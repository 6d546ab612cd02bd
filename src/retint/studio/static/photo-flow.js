// What Colorize and Match share: photos, references or a saved model, and a preview that follows the sliders.

import { call, oneAtATime, picture } from "./api.js";
import { fromTemplate, refs } from "./dom.js";
import { offerDownloads } from "./downloads.js";
import { acceptDrops } from "./dropping.js";
import { Slot } from "./slot.js";
import { Stage } from "./stage.js";
import { keepWork, work } from "./work.js";

const SETTLE_MS = 350;

/** A subclass has `inputs` for the slow step, `settings` for the quick one, `showResult` and `clearResult`. */
export class PhotoFlow {
  #version = 0;
  #settling;
  #sharpBefore = false;
  #sharpVersion = null;

  constructor(root, name, words, { modelKind, singleReference }) {
    refs(root).stage.append(fromTemplate("invitation"));
    const ui = refs(root);
    ui.art.setAttribute("href", `icons.svg#${name}`);
    const state = (work[name] ??= { photos: {}, references: {}, model: {} });
    const slot = (role, options) =>
      new Slot(ui[role], state[role], { label: words[role], onChange: () => this.refresh(), ...options });
    Object.assign(this, { name, words, ui });
    this.photos = slot("photos", { selectable: true });
    this.references = slot("references", { single: singleReference });
    this.model = slot("model", { kind: modelKind, single: true });
    this.stage = new Stage(ui.stage, name, [this.photos, this.references, this.model], ui.tools);
    this.viewer = this.stage.viewer;
    this.viewer.onZoom = () => this.#sharpenSoon();
    this.downloadMessages = offerDownloads(ui.saving, name, () => this.recipe);
    acceptDrops(ui.stage, (files) => this.#wanted.upload(files));
    ui.choose.onclick = () => this.#wanted.choose();
    ui.sample.onclick = () => this.#loadSample();
  }

  get photo() {
    return this.photos.current;
  }

  get recipe() {
    return { ...this.inputs, ...this.settings };
  }

  get #hasSource() {
    return Boolean(this.references.current ?? this.model.current);
  }

  get #wanted() {
    return this.photo && !this.#hasSource ? this.references : this.photos;
  }

  /** The inputs have changed. */
  refresh() {
    const { ui, photo, words } = this;
    const prompt = this.#wanted === this.photos ? words.noPhoto : words.noReference;
    [ui.title.textContent, ui.advice.textContent, ui.choose.textContent] = prompt;
    ui.sample.hidden = ui.credit.hidden = Boolean(photo) || this.#hasSource;
    ui.references.hidden = Boolean(this.model.current);
    this.downloadMessages.clear();
    const load = (answer) => this.#load(photo, answer);
    const onSkip = () => {
      photo.recolor = true;
      keepWork();
      this.refresh();
    };
    this.stage.run(
      photo && this.#hasSource ? { inputs: this.inputs, file: photo, task: words.task, load, onSkip } : null,
    );
    if (!this.stage.ready) this.clearResult();
  }

  /** The settings have changed. */
  update() {
    this.#version++;
    this.ui.stage.ariaBusy = true;
    this.#render().then(() => (this.ui.stage.ariaBusy = false));
  }

  async #load(photo, answer) {
    const [before, after] = await Promise.all([
      picture(`uploads/${photo.id}/preview`),
      picture(`${this.name}/preview`, this.recipe),
    ]);
    return () => {
      this.#version++;
      this.#sharpBefore = false;
      this.viewer.open(photo.width, photo.height, `${photo.name}  ·  ${photo.width} × ${photo.height}`);
      this.viewer.draw("before", before);
      this.viewer.draw("after", after);
      this.viewer.split = 0.5;
      this.showResult(answer);
    };
  }

  #render = oneAtATime(() =>
    this.#whileShown(async (stillShown) => {
      const after = await picture(`${this.name}/preview`, this.recipe);
      if (stillShown()) this.viewer.draw("after", after);
      this.#sharpenSoon();
    }),
  );

  // A quick preview is small. Once the user rests, a larger one replaces it if the screen can show more.
  #sharpenSoon() {
    clearTimeout(this.#settling);
    this.#settling = setTimeout(this.#sharpen, SETTLE_MS);
  }

  #sharpen = oneAtATime(() =>
    this.#whileShown(async (stillShown) => {
      const { viewer, photo } = this;
      const version = this.#version;
      const wanted = Math.min(viewer.shownWidth, photo.width);
      if (version === this.#sharpVersion || wanted < 1.15 * viewer.ui.after.naturalWidth) return;
      const [before, after] = await Promise.all([
        !this.#sharpBefore && picture(`uploads/${photo.id}/preview?sharp=1`),
        picture(`${this.name}/preview?sharp=1`, this.recipe),
      ]);
      if (!stillShown() || version !== this.#version) return;
      if (before) viewer.draw("before", before);
      viewer.draw("after", after);
      [this.#sharpBefore, this.#sharpVersion] = [true, version];
    }),
  );

  /** Run `task` for the result on the stage. It can ask whether that is still the one there. */
  async #whileShown(task) {
    if (!this.stage.ready) return;
    const inputs = JSON.stringify(this.inputs);
    const stillShown = () => this.stage.ready && inputs === JSON.stringify(this.inputs);
    await task(stillShown).catch(
      (error) => stillShown() && this.stage.messages.show("error", [error.message]),
    );
  }

  async #loadSample() {
    const { sample } = this.ui;
    if (sample.ariaBusy === "true") return;
    sample.ariaBusy = true;
    try {
      const { photos, references } = await call("POST", `sample/${this.name}`);
      this.references.add(references);
      this.photos.add(photos);
    } catch (error) {
      this.stage.messages.show("error", [error.message]);
    }
    sample.ariaBusy = false;
  }
}
