// The Match tab.

import { call, oneAtATime, picture } from "./api.js";
import { refs, setText } from "./dom.js";
import { offerDownloads } from "./downloads.js";
import { acceptDrops } from "./dropping.js";
import { showObjects } from "./objects.js";
import { Preview } from "./preview.js";
import { askIfReferences } from "./questions.js";
import { Slider } from "./sliders.js";
import { Slot, offerSample } from "./slot.js";
import { Stage } from "./stage.js";
import { showError } from "./toasts.js";
import { arriving } from "./uploads.js";
import { editsOf, on, state } from "./workspace.js";

const NO_PHOTO = [
  "Give one photo the look of another",
  "Drop a photo here. Retint pairs sky with sky and grass with grass, and moves each to the colours of your reference.",
  "Choose photos",
];
const NO_REFERENCE = ["Now add a reference", "Drop a photo here that has the colours you want.", "Choose a reference"];

export class Match {
  /** The address of the objects that are shown, which holds their photo and strength. */
  #objectsFrom = null;

  constructor(root) {
    const ui = (this.ui = refs(root));
    this.photos = new Slot(ui.photos, "match-photos", { label: "Add photos", takes: "media", selectable: true });
    this.references = new Slot(ui.references, "match-references", { label: "Choose a reference", replaces: true });
    this.look = new Slot(ui.model, "look", { label: "Load a look or LUT", takes: "map", single: true });
    this.stage = new Stage(ui.stage, "match", ui.tools);
    this.preview = new Preview(this.stage, {
      settings: (photo) => this.#strengthOf(photo),
      fetch: (photo, strength, sharp) =>
        picture("POST", `match/${photo.id}/preview?strength=${strength}&sharp=${sharp}`),
    });
    this.strength = new Slider(ui.strength, {
      settings: (share) =>
        this.look.current ? { look: this.look.current.digest, look_strength: share } : { match_strength: share },
      photo: () => this.photos.current,
      photos: () => this.photos.files,
    });
    offerDownloads(ui.saving, (what) => this.#address(`download/${what}`));
    offerSample(ui.sample, "match");
    acceptDrops(root, (found) => this.#add(found));
    ui.choose.onclick = () => this.#wanted.choose();
    on("change", () => this.#show());
    this.#show();
  }

  /** A saved look has its strength in it, so it starts at 100% of that. */
  #strengthOf(photo) {
    const [edits, look] = [editsOf(photo), this.look.current];
    if (!look) return edits.match_strength;
    return edits.look === look.digest ? edits.look_strength : 1;
  }

  #address(route) {
    const photo = this.photos.current;
    return `match/${photo.id}/${route}?strength=${this.#strengthOf(photo)}`;
  }

  get #hasSource() {
    return Boolean(this.references.current ?? this.look.current);
  }

  get #wanted() {
    return this.photos.current && !this.#hasSource ? this.references : this.photos;
  }

  async #add(found) {
    const [slot, hadPhotos] = [this.#wanted, Boolean(this.photos.current)];
    const added = await slot.upload(found);
    if (slot === this.photos && hadPhotos && added.length && !this.look.current) {
      const text = `Added to the photos to change. Or ${added.length > 1 ? "are they" : "is it"} meant to give the look?`;
      askIfReferences(added, text, "match-references", true);
    }
  }

  #show() {
    const { ui, stage } = this;
    const photo = this.photos.current;
    const words = this.#wanted === this.photos ? NO_PHOTO : NO_REFERENCE;
    [ui.title, ui.advice, ui.choose].forEach((node, index) => setText(node, words[index]));
    ui.sample.hidden = ui.credit.hidden = Boolean(photo) || this.#hasSource;
    ui.references.hidden = Boolean(this.look.current);
    stage.run(photo && this.#hasSource ? this.#job(photo) : null);
    this.strength.show(photo ? this.#strengthOf(photo) : 1);
    this.preview.update();
    if (stage.ready) return this.#updateObjects();
    this.#objectsFrom = null;
    setText(ui.pairing, "The things that were paired will show here.");
    ui.list.replaceChildren();
    this.references.list.querySelector("canvas")?.remove();
    this.preview.viewer.ui.overlay.hidden = true;
  }

  #job(photo) {
    return {
      key: [photo.id, this.look.current?.id ?? state.slots["match-references"]],
      waits: Boolean(arriving("match-references")),
      file: photo,
      task: "Pairing the objects",
      prepare: () => call("POST", `match/${photo.id}/prepare`),
      load: async () => {
        const showPreview = await this.preview.load(photo);
        return () => {
          showPreview();
          this.#show();
        };
      },
    };
  }

  #updateObjects = oneAtATime(async () => {
    const { ui, stage } = this;
    const address = stage.ready && this.#address("objects");
    if (!address || address === this.#objectsFrom) return;
    const isStillWanted = () => stage.ready && address === this.#address("objects");
    ui.objects.ariaBusy = true;
    const answer = await call("POST", address).catch((error) => void (isStillWanted() && showError(error)));
    ui.objects.ariaBusy = false;
    if (!answer || !isStillWanted()) return;
    this.#objectsFrom = address;
    showObjects(ui, answer, this.preview.viewer.ui.overlay, this.references.list.querySelector(".face"));
  });
}
