// A section of a side panel that takes files and shows them.

import { element, icon, setText, showEach } from "./dom.js";
import { acceptDrops, chooseFiles } from "./dropping.js";
import { showError } from "./toasts.js";
import { arriving, remove, upload } from "./uploads.js";
import { accepted, announce, filesIn, on, send } from "./workspace.js";

export const SUFFIXES = {
  pictures: accepted.pictures,
  media: [...accepted.pictures, ...accepted.videos],
  colorizer: [".retint"],
  map: [...accepted.models, ".png", ".tif", ".tiff"],
};

export class Slot {
  #tiles = new Map();

  /** A `single` slot holds one file. In one that `replaces`, each drop takes the place of the one before. */
  constructor(section, name, { label, takes = "pictures", single = false, replaces = single, selectable = false }) {
    Object.assign(this, { name, label, takes, single, replaces, selectable });
    this.isModel = takes === "colorizer" || takes === "map";
    this.list = element("ul", { class: "tiles" });
    this.text = element("span");
    const attributes = { class: this.isModel ? "" : "drop", onclick: () => this.choose() };
    this.button = element("button", attributes, icon(this.isModel ? "model" : "add"), this.text);
    this.clear = element("button", { class: "quiet clear", onclick: () => this.#remove(this.files) }, "Remove all");
    section.append(this.clear, this.list, this.button);
    acceptDrops(section, (found) => this.upload(found));
    on("change", () => this.#show());
    this.#show();
  }

  get files() {
    return filesIn(this.name);
  }

  /** Each browser tab has its own choice, which outlasts a reload. */
  get current() {
    return this.files.find((file) => file.id === sessionStorage[this.name]) ?? this.files[0];
  }

  choose() {
    chooseFiles({ suffixes: SUFFIXES[this.takes], multiple: !this.single }, (found) => this.upload(found));
  }

  async upload(found) {
    const added = await upload(this.name, found, { single: this.single, replace: this.replaces });
    if (this.selectable && added.length) this.#select(added[0]);
    return added;
  }

  #select(file) {
    sessionStorage[this.name] = file.id;
    announce();
  }

  async #remove(files) {
    await remove(files);
    this.button.focus();
  }

  #show() {
    const { files, current } = this;
    const progress = arriving(this.name);
    this.clear.hidden = files.length < 2;
    this.button.ariaBusy = Boolean(progress);
    setText(this.text, progress?.task ?? (this.replaces && files.length ? "Choose another" : this.label));
    this.list.classList.toggle("single", this.replaces && files.length === 1);
    showEach(this.list, this.#tiles, files, (file) => this.#tile(file));
    if (this.selectable) for (const [id, tile] of this.#tiles) tile.firstChild.ariaPressed = id === current.id;
  }

  #tile(file) {
    const name = element("span", { class: "name" }, file.name);
    const removing = removeButton(file, () => this.#remove([file]));
    if (this.isModel) return element("li", { class: "file", title: file.name }, icon("model"), name, removing);
    const face = this.selectable
      ? element("button", { class: "face", onclick: () => this.#select(file) }, thumbnail(file))
      : element("div", { class: "face" }, thumbnail(file));
    return element("li", { title: file.name }, face, name, removing);
  }
}

export const thumbnail = (file) =>
  element("img", { loading: "lazy", src: `uploads/${file.id}/thumbnail`, alt: file.name, draggable: false });

export const removeButton = (file, onclick) =>
  element("button", { class: "remove", "aria-label": `Remove ${file.name}`, onclick }, icon("close"));

/** Wire a button that adds a tab's sample photos. */
export function offerSample(button, tab) {
  button.onclick = async () => {
    if (button.ariaBusy === "true") return;
    button.ariaBusy = true;
    await send("POST", `sample/${tab}`).catch(showError);
    button.ariaBusy = false;
  };
}
